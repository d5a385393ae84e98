//! `assize rules`: what became of each directive, and how each rule has fared.

use std::collections::BTreeMap;
use std::path::Path;

use assize_findings::{Session, distinct};
use assize_home::{Home, NoHome};
use assize_report::Rulebook;
use assize_rules::Book;

use super::{args, files};
use crate::args::ListFormat;
use crate::exit::{Done, Outcome};
use crate::output;

pub fn list(args: &args::Rules) -> Outcome {
    let (project, found) = match &args.dir {
        Some(path) => files::at(path)?,
        None if is_in_project() => files::at(Path::new("."))?,
        None => (None, Vec::new()),
    };
    let compile = |file| Book::of(file).map(|book| (file, book)).map_err(|error| files::fault(&file.path, &error));
    let books = found.iter().map(compile).collect::<anyhow::Result<Vec<_>>>()?;
    for (file, book) in &books {
        file.unread.iter().for_each(|limit| output::message(&format!("{}: {limit}", file.path)));
        book.unread.iter().for_each(|(line, limit)| output::message(&format!("{}:{line}: {limit}", file.path)));
    }
    let stored = match Home::open(args.home.dir.as_deref()) {
        // A home only adds to the list, unless it was asked for.
        Err(error) if error.is::<NoHome>() && args.home.dir.is_none() => Vec::new(),
        home => home?.snapshot()?.sessions,
    };
    let mut by_project: BTreeMap<&str, Vec<&Session>> = BTreeMap::new();
    for session in distinct(&stored).into_iter().filter(|session| !session.rules.is_empty()) {
        by_project.entry(&session.project.id).or_default().push(session);
    }

    let rulebooks: Vec<Rulebook> = match project {
        _ if args.dir.is_none() && books.is_empty() && !by_project.is_empty() => by_project
            .values()
            .map(|sessions| Rulebook::new(&[], sessions).of_project(&sessions[0].project.name))
            .collect(),
        Some(project) => vec![Rulebook::new(&books, &by_project.remove(&*project).unwrap_or_default())],
        None => vec![Rulebook::new(&books, &by_project.into_values().flatten().collect::<Vec<_>>()).without_former()],
    };
    match args.format {
        ListFormat::Text => {
            output::print(&rulebooks.iter().map(|one| one.text(args.compiled)).collect::<Vec<_>>().join("\n"))?
        }
        ListFormat::Json => output::print_json(&rulebooks.iter().flat_map(|one| one.json(args.compiled)).collect())?,
    }
    Ok(Done::Well)
}

/// Anywhere else, such as in the user's own folder, a search would go through all of their files.
fn is_in_project() -> bool {
    let here = std::env::current_dir().unwrap_or_default();
    ["CLAUDE.md", "AGENTS.md", "GEMINI.md", ".assize"].iter().any(|name| here.join(name).exists())
        || here.ancestors().any(|top| top.join(".git").exists() && Some(top) != std::env::home_dir().as_deref())
}
