//! A project's directives: what became of each, and how each version of each rule has fared.

use std::collections::{BTreeMap, BTreeSet};

use assize_event::wire::{Rule, RuleFile};
use assize_findings::Session;
use assize_rules::{Book, Reading};
use assize_text::{count, visible};
use jiff::Timestamp;
use serde_json::{Value, json};

use crate::Tally;
use crate::style::{BOLD, FAINT, GUTTER, one_line, paint, when};

const WIDTH: usize = 110;

pub struct Rulebook {
    project: Option<String>,
    /// Each file's name and directives, in the order of their lines.
    files: Vec<(String, Vec<Entry>)>,
    /// The rules that sessions were held against, and that none of the files has today.
    former: Vec<Entry>,
}

struct Entry {
    rule: Rule,
    /// Why it is not compiled.
    reading: Option<Reading>,
    /// Newest first.
    versions: Vec<Record>,
}

/// How one wording of a rule has fared.
#[derive(Clone, Default)]
struct Record {
    rule: Rule,
    sessions: usize,
    first: Option<Timestamp>,
    last: Option<Timestamp>,
    tally: Tally,
}

impl Record {
    fn text(&self) -> String {
        let counts = self.tally.named().into_iter().enumerate().filter(|(index, (_, count))| *index < 3 || *count > 0);
        let counts: Vec<String> = counts.map(|(_, (name, count))| format!("{name} {count}")).collect();
        let [first, last] =
            [self.first, self.last].map(|time| when(time).split(' ').next().unwrap_or_default().to_owned());
        let days = if self.first.is_some() { format!(", {first} to {last}") } else { String::new() };
        format!("{} ({}{days})", counts.join(", "), count(self.sessions, "session"))
    }

    fn json(&self) -> Value {
        let mut record = json!({"version": self.rule.version, "text": self.rule.text, "sessions": self.sessions, "first": self.first, "last": self.last});
        self.tally.named().into_iter().for_each(|(name, count)| record[name] = count.into());
        record
    }
}

/// By the rule's id, newest first. `sessions` are oldest first.
fn records(sessions: &[&Session]) -> BTreeMap<String, Vec<Record>> {
    let mut all: BTreeMap<String, Vec<Record>> = BTreeMap::new();
    for session in sessions {
        let mut seen = BTreeSet::new();
        for rule in session.rules.iter().filter(|rule| seen.insert((&rule.id, &rule.version))) {
            let versions = all.entry(rule.id.clone()).or_default();
            let known = versions.iter().position(|record| record.rule.version == rule.version);
            let mut record = known.map_or_else(
                || Record { first: session.begin.started, ..Record::default() },
                |known| versions.remove(known),
            );
            (record.rule, record.sessions, record.last) =
                (rule.clone(), record.sessions + 1, record.last.max(session.begin.ended));
            session
                .coverage
                .iter()
                .filter(|own| own.rule == rule.id && own.version == rule.version)
                .for_each(|own| record.tally.add(Tally::of(own)));
            versions.insert(0, record);
        }
    }
    all
}

impl Rulebook {
    pub fn new(books: &[(&RuleFile, Book)], sessions: &[&Session]) -> Rulebook {
        let mut records = records(sessions);
        let mut files = Vec::new();
        for (file, book) in books {
            let compiled = book.rules.iter().map(|rule| rule.cited(file));
            let compiled = compiled.map(|rule| Entry {
                versions: records.remove(&rule.id).unwrap_or_default(),
                rule,
                reading: None,
            });
            let others = book.others.iter().map(|one| Entry {
                rule: one.cited(file),
                reading: Some(one.reading),
                versions: Vec::new(),
            });
            let mut entries: Vec<Entry> = compiled.chain(others).collect();
            entries.sort_by_key(|entry| entry.rule.line);
            files.push((file.path.clone(), entries));
        }
        let former =
            records.into_values().map(|versions| Entry { rule: versions[0].rule.clone(), reading: None, versions });
        let mut former: Vec<Entry> = former.collect();
        former.sort_by_key(|entry| (entry.rule.file.clone(), entry.rule.line));
        Rulebook { project: None, files, former }
    }

    pub fn of_project(self, name: &str) -> Rulebook {
        Rulebook { project: Some(name.to_owned()), ..self }
    }

    pub fn without_former(self) -> Rulebook {
        Rulebook { former: Vec::new(), ..self }
    }

    pub fn text(&self, only_compiled: bool) -> String {
        let mut parts = Vec::new();
        for (file, entries) in &self.files {
            let with = |status| entries.iter().filter(|entry| entry.status() == status).count();
            let sums = format!(
                "{} compiled, {} left to analysts, {} ignored",
                with("compiled"),
                with("analysts"),
                with("ignored")
            );
            let shown = entries.iter().filter(|entry| entry.reading.is_none() || !only_compiled);
            parts.push(format!(
                "{}: {sums}\n{}",
                paint(BOLD, visible(file)),
                shown.map(|entry| entry.text(false)).collect::<String>()
            ));
        }
        if !self.former.is_empty() {
            let title = self.project.as_deref().map_or("Rules that stood earlier, or in other files".into(), visible);
            parts.push(format!(
                "{}\n{}",
                paint(BOLD, title),
                self.former.iter().map(|entry| entry.text(true)).collect::<String>()
            ));
        }
        if parts.is_empty() {
            parts.push(
                "No instruction file or rule pack: no CLAUDE.md, AGENTS.md or the like, and no .assize/rules.toml.\n"
                    .into(),
            );
        }
        parts.join("\n")
    }

    pub fn json(&self, only_compiled: bool) -> Vec<Value> {
        let current = self.files.iter().flat_map(|(_, entries)| entries).map(|entry| (entry, true));
        let all = current.chain(self.former.iter().map(|entry| (entry, false)));
        let json = |(entry, is_current): (&Entry, bool)| {
            let rule = &entry.rule;
            json!({
                "id": rule.id,
                "project": self.project,
                "file": rule.file,
                "line": rule.line,
                "text": rule.text,
                "status": entry.status(),
                "check": rule.check,
                "reason": entry.reading.map(Reading::reason),
                "current": is_current,
                "versions": entry.versions.iter().map(Record::json).collect::<Value>(),
            })
        };
        all.filter(|(entry, _)| entry.reading.is_none() || !only_compiled).map(json).collect()
    }
}

impl Entry {
    fn status(&self) -> &'static str {
        match self.reading {
            None => "compiled",
            Some(reading) if reading.is_for_analysts() => "analysts",
            Some(_) => "ignored",
        }
    }

    fn text(&self, names_file: bool) -> String {
        let (rule, status) = (&self.rule, format!("{:<8}", self.status()));
        let status = paint(if self.reading.is_none() { BOLD } else { FAINT }, status);
        let file =
            rule.file.as_ref().filter(|_| names_file).map(|file| format!(" ({})", visible(file))).unwrap_or_default();
        let why = self.reading.map(|reading| paint(FAINT, format!(" ({})", reading.reason()))).unwrap_or_default();
        let line = paint(GUTTER, format!("{:>5}", rule.line.unwrap_or_default()));
        let mut text = format!(
            "{line}  {status}  {}{file}{why}\n",
            one_line(&rule.text, if why.is_empty() { WIDTH } else { WIDTH - 30 })
        );
        let mut below = |line: String| text += &format!("{:17}{line}\n", "");
        rule.check.iter().for_each(|check| below(format!("= {}", visible(check))));
        for record in &self.versions {
            if record.rule.version != rule.version {
                below(paint(FAINT, format!("worded as: {}", one_line(&record.rule.text, WIDTH - 11))));
            }
            below(record.text());
        }
        text
    }
}
