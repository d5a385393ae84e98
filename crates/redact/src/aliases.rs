//! What stands for each name, and how a name is known again however it is spelt.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;

use assize_text::pattern;

/// Words that identify nobody. A name or a folder made of these alone is left as it is.
const COMMON: &str = "a admin agent agents aider amp an and api app appdata application applications apps assize \
    audits aws backend bash bashrc bin build cache cargo claude cli client cline code codex com config copilot core \
    credentials cursor data demo desktop dev dir docker docs documents downloads ecdsa ed25519 email env etc example \
    file files folders for frontend gemini git gitconfig github gitlab go goose home host hosts id in io json jsonl \
    kube lib library local localhost log main masked master md media mnt my netrc new node npmrc null of opencode opt \
    org origin out passwd person pgpass plans private proc project projects pub python python3 qwen repo repos root \
    rsa rules run runner sbin secret server service session sessions settings sh share shared src srv ssh state stderr \
    stdin stdout subagents sys temp test testbed tests the tmp to tools unknown user users usr var volumes web work \
    workspace workspaces worktrees www zshrc";
/// A shorter word would be found everywhere.
const SHORTEST_NAME: usize = 3;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Sort {
    User,
    Person,
    Project,
    Host,
    Dir,
    File,
    Name,
}

#[derive(Default)]
pub(crate) struct Aliases {
    /// By the name's letters and digits, in lower case.
    given: HashMap<String, String>,
    counts: BTreeMap<Sort, usize>,
    /// The names that are replaced wherever they stand, and their starts, each with whether it is a whole name.
    sought: HashMap<String, bool>,
}

fn words(text: &str) -> impl Iterator<Item = Range<usize>> {
    let place = |word: &str| word.as_ptr().addr() - text.as_ptr().addr();
    text.split(|c: char| !c.is_alphanumeric())
        .filter(|word| !word.is_empty())
        .map(move |word| place(word)..place(word) + word.len())
}

fn letters(name: &str) -> String {
    words(name).map(|word| name[word].to_lowercase()).collect()
}

/// Whether it is an alias, or is made of common words.
pub(crate) fn is_harmless(name: &str) -> bool {
    let is_common =
        |word: Range<usize>| COMMON.split(' ').any(|common| common.eq_ignore_ascii_case(&name[word.clone()]));
    pattern!(r"^(?:user|person|project|host|dir|file|name)-\d+$").is_match(name) || words(name).all(is_common)
}

impl Aliases {
    pub fn of(&mut self, name: &str, sort: Sort) -> String {
        if is_harmless(name) {
            return name.to_owned();
        }
        let next = || {
            let count = self.counts.entry(sort).or_default();
            *count += 1;
            format!("{}-{count}", ["user", "person", "project", "host", "dir", "file", "name"][sort as usize])
        };
        // Without its dots, one address would be another.
        let key = if name.contains(char::is_alphabetic) { letters(name) } else { name.to_owned() };
        self.given.entry(key).or_insert_with(next).clone()
    }

    /// From now on, it is replaced wherever it stands.
    pub fn seek(&mut self, name: &str, sort: Sort) {
        let key = letters(name);
        let is_name = key.chars().count() >= SHORTEST_NAME && key.contains(char::is_alphabetic);
        if is_name && self.sought.get(&key) != Some(&true) && self.of(name, sort) != name {
            for end in words(name).map(|word| word.end) {
                self.sought.entry(letters(&name[..end])).or_default();
            }
            self.sought.insert(key, true);
        }
    }

    /// Whole words only, in any case, and with any short joint between a name's words.
    pub fn replace_names(&self, text: &str) -> String {
        let (mut replaced, mut done) = (String::with_capacity(text.len()), 0);
        for word in words(text) {
            let is_escaped = text[..word.start].ends_with('\\') && text[word.clone()].starts_with(['n', 'r', 't']);
            let is_encoded =
                text[..word.start].ends_with('%') && word.len() > 2 && text.is_char_boundary(word.start + 2);
            let starts = [Some(0), is_escaped.then_some(1), is_encoded.then_some(2)];
            let mut starts = starts.into_iter().flatten().map(|skipped| word.start + skipped);
            if word.start >= done
                && let Some((start, (length, alias))) = starts.find_map(|at| Some((at, self.name_at(&text[at..])?)))
            {
                replaced.extend([&text[done..start], alias]);
                done = start + length;
            }
        }
        replaced + &text[done..]
    }

    /// The length and the alias of the longest name that the text starts with.
    fn name_at(&self, text: &str) -> Option<(usize, &str)> {
        let (mut so_far, mut end, mut longest) = (String::new(), 0, None);
        for word in words(text) {
            if word.start - end > 2 || text[end..word.start].contains(['\n', '/', '"']) {
                break;
            }
            so_far.extend(text[word.clone()].chars().flat_map(char::to_lowercase));
            end = word.end;
            match self.sought.get(&so_far) {
                Some(true) => longest = self.given.get(&so_far).map(|alias| (end, alias.as_str())),
                Some(false) => {}
                None => break,
            }
        }
        longest
    }
}
