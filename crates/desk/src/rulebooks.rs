//! The rules of a project, with how each has fared.

use std::collections::BTreeMap;
use std::path::Path;

use assize_findings::{Session, distinct};
use assize_report::Rulebook;
use assize_rules::Book;

use crate::rule_files;

/// Those at `place`, else those of the current folder, else those of every project that has sessions. `mention` is told
/// what a limit kept from being read.
pub fn of(place: Option<&Path>, stored: &[Session], mut mention: impl FnMut(String)) -> anyhow::Result<Vec<Rulebook>> {
    let (project, found) = match place {
        Some(path) => rule_files::at(path)?,
        None if is_in_project() => rule_files::at(Path::new("."))?,
        None => (None, Vec::new()),
    };
    let compile = |file| Book::of(file).map(|book| (file, book)).map_err(|error| rule_files::fault(&file.path, &error));
    let books = found.iter().map(compile).collect::<anyhow::Result<Vec<_>>>()?;
    for (file, book) in &books {
        file.unread.iter().for_each(|limit| mention(format!("{}: {limit}", file.path)));
        book.unread.iter().for_each(|(line, limit)| mention(format!("{}:{line}: {limit}", file.path)));
    }
    let mut by_project: BTreeMap<&str, Vec<&Session>> = BTreeMap::new();
    for session in distinct(stored).into_iter().filter(|session| !session.rules.is_empty()) {
        by_project.entry(&session.project.id).or_default().push(session);
    }
    Ok(match project {
        _ if place.is_none() && books.is_empty() && !by_project.is_empty() => by_project
            .values()
            .map(|sessions| Rulebook::new(&[], sessions).of_project(&sessions[0].project.name))
            .collect(),
        Some(project) => vec![Rulebook::new(&books, &by_project.remove(&*project).unwrap_or_default())],
        None => vec![Rulebook::new(&books, &by_project.into_values().flatten().collect::<Vec<_>>()).without_former()],
    })
}

/// Anywhere else, such as in the user's own folder, a search would go through all of their files.
fn is_in_project() -> bool {
    let here = std::env::current_dir().unwrap_or_default();
    ["CLAUDE.md", "AGENTS.md", "GEMINI.md", ".assize"].iter().any(|name| here.join(name).exists())
        || here.ancestors().any(|top| top.join(".git").exists() && Some(top) != std::env::home_dir().as_deref())
}
