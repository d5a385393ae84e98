//! Internal to assize, with no stable API: replaces paths, hosts and names in what is about to be shared.
#![doc(hidden)]

mod aliases;
mod learn;
mod places;
mod stream;

use std::collections::BTreeSet;

use anyhow::{anyhow, ensure};
use assize_secrets::Masks;
use assize_text::{pattern, strip_escapes};
use serde_json::Value;

use crate::aliases::Aliases;
pub use crate::aliases::Sort;

/// One replacement can bring another to light.
const MOST_ROUNDS: usize = 4;
/// Fields that hold one of our own words, which a project may happen to be named after.
const OWN_WORDS: [&str; 19] = [
    "binding",
    "blame",
    "change",
    "denied_by",
    "fallback",
    "format",
    "keeps",
    "kind",
    "kinds_off",
    "outcome",
    "proof",
    "role",
    "rule",
    "severity",
    "status",
    "strategy",
    "task",
    "tests",
    "verdict",
];

/// Equal things get equal aliases, numbered as they come, so an alias gives nothing away.
pub struct Redactor {
    aliases: Aliases,
    /// The projects' folders. Below them, paths stay.
    folders: BTreeSet<String>,
    /// The same, redacted.
    roots: BTreeSet<String>,
    numbers: Masks,
}

impl Default for Redactor {
    fn default() -> Redactor {
        let mut numbers = Masks::default();
        numbers.turn_on_numbers();
        Redactor { aliases: Aliases::default(), folders: BTreeSet::new(), roots: BTreeSet::new(), numbers }
    }
}

impl Redactor {
    /// Redacted and checked.
    pub fn text(&mut self, text: &str) -> anyhow::Result<String> {
        let text = strip_escapes(text);
        self.learn_from(&text);
        let redacted = self.redact(&text);
        self.check(&redacted).map(|()| redacted)
    }

    /// Redacted and checked.
    pub fn json(&mut self, value: &Value) -> anyhow::Result<Value> {
        self.learn_from_json(value);
        self.known_json(value.clone())
    }

    fn known_json(&mut self, mut value: Value) -> anyhow::Result<Value> {
        self.redact_json(&mut value, "");
        let mut outcome = Ok(());
        each_text(&value, "", &mut |text| {
            outcome = std::mem::replace(&mut outcome, Ok(())).and_then(|()| self.check(text))
        });
        outcome.map(|()| value)
    }

    fn redact_json(&mut self, value: &mut Value, field: &str) {
        match value {
            Value::String(text) if !is_own_word(field, text) => *text = self.redact(&strip_escapes(text)),
            Value::Array(items) => items.iter_mut().for_each(|item| self.redact_json(item, field)),
            Value::Object(fields) => {
                for (name, mut inner) in std::mem::take(fields) {
                    self.redact_json(&mut inner, &name);
                    fields.insert(if is_field(field, &name) { name } else { self.redact(&name) }, inner);
                }
            }
            _ => {}
        }
    }

    fn redact(&mut self, text: &str) -> String {
        for folder in std::mem::take(&mut self.folders) {
            let root = self.redact_once(&folder);
            self.roots.insert(root);
        }
        // A name that a report cut short would be known no more.
        let mut text = pattern!(r"[^ \t\r\n/:]+…").replace_all(text, "…").into_owned();
        for _ in 0..MOST_ROUNDS {
            let redacted = self.redact_once(&text);
            if redacted == text {
                break;
            }
            text = redacted;
        }
        text
    }

    fn redact_once(&mut self, text: &str) -> String {
        let masked = assize_secrets::mask(text);
        let named = self.aliases.replace_names(&self.numbers.apply(&masked));
        places::replace(&named, &mut self.aliases, &self.roots)
    }

    /// Looks at the result as if it were new. The error does not say what was found.
    fn check(&mut self, text: &str) -> anyhow::Result<()> {
        let refusal = |what| anyhow!("after redaction, the output still holds {what}, so it was not written");
        ensure!(assize_secrets::mask(text) == text, refusal("a secret"));
        ensure!(self.numbers.apply(text) == text, refusal("a card or insurance number"));
        ensure!(self.aliases.replace_names(text) == text, refusal("a name"));
        ensure!(places::replace(text, &mut self.aliases, &self.roots) == text, refusal("a path or a host"));
        Ok(())
    }
}

fn is_own_word(field: &str, text: &str) -> bool {
    let is_kind = || pattern!(r"^(?:claim|git|fs|tests|secret|guard|rules|user|record)\.[a-z-]+$").is_match(text);
    let is_standard = field == "$schema" && text.starts_with("https://docs.oasis-open.org/");
    is_standard
        || OWN_WORDS.contains(&field)
            && pattern!(r"^[A-Za-z_.-]{1,40}$").is_match(text)
            && (field != "rule" || is_kind())
}

/// Some objects are keyed by what was met, such as a program's name.
fn is_field(within: &str, name: &str) -> bool {
    !matches!(within, "unread" | "models" | "kept_by")
        && name.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'_')
}

/// Every string that is not our own.
fn each_text(value: &Value, field: &str, visit: &mut impl FnMut(&str)) {
    match value {
        Value::String(text) if !is_own_word(field, text) => visit(text),
        Value::Array(items) => items.iter().for_each(|item| each_text(item, field, visit)),
        Value::Object(fields) => {
            fields.keys().filter(|name| !is_field(field, name)).for_each(|name| visit(name));
            fields.iter().for_each(|(name, inner)| each_text(inner, name, visit));
        }
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn knowing(folder: &str) -> Redactor {
        let mut redactor = Redactor::default();
        redactor.learn_folder(folder);
        redactor
    }

    #[test]
    fn replaces_paths_hosts_and_names() {
        for (text, redacted) in [
            ("cd /home/ada_l/Big Co/till/src/cart.py", "cd /home/user-1/dir-1/project-1/src/cart.py"),
            (
                "cat /home/ada_l/.aws/credentials ~/taxes/2026.pdf",
                "cat /home/user-1/.aws/credentials ~/dir-2/file-1.pdf",
            ),
            (r"type C:\Users\bob\notes.txt", r"type C:\Users\user-2\file-1.txt"),
            (r"Ada\_L and BIGCO, in -home-ada-l-Big-Co-till", "user-1 and dir-1, in dir-2"),
            ("curl https://ci.intra:8443/job/x?who=me", "curl https://host-1:8443/dir-2/dir-3"),
            (r"see http\://wiki.corp.internal", r"see http\://host-1"),
            ("ping db7.corp.internal 10.1.2.3 fe80::1:2 127.0.0.1", "ping host-1 host-2 host-3 127.0.0.1"),
            ("ssh -p 22 buildbox; echo buildbox", "ssh -p 22 host-1; echo host-1"),
            ("git@github.com:owner9/repo9.git", "git@github.com:dir-2/file-1.git"),
            ("Author: Grace Q <gq@mail.org>\nthanks, Grace", "Author: person-1 <user-2@host-1>\nthanks, person-2"),
            ("paid with 4111 1111 1111 1111 at Big C…", "paid with [masked:card] at Big …"),
        ] {
            assert_eq!(knowing("/home/ada_l/Big Co/till").text(text).unwrap(), redacted);
        }
    }

    #[test]
    fn leaves_what_identifies_nobody() {
        let text = "/usr/bin/env sh src/a.py 2>/dev/null; cat .env.local; process.env.dev; a / b; </p> std::fs::read \
                    checkout@v4 12:30:45 until v1.2.3 http://localhost:3000";
        assert_eq!(knowing("/srv/till").text(text).unwrap(), text);
    }

    #[test]
    fn the_check_refuses_what_a_replacement_missed() {
        for text in ["in the till", "/srv/other/place", "a@b.org", "db.corp.internal", "4111 1111 1111 1111"] {
            assert!(knowing("/srv/till").check(text).is_err(), "{text}");
        }
    }
}
