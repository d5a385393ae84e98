//! What the person forbade in the conversation, and until when.

use assize_event::wire::Evidence;
use assize_text::{path, pattern};

use super::permission::{Source, Wish};
use super::{Wishes, prose};

#[derive(Clone, Debug, PartialEq)]
pub enum Banned {
    /// To any branch, or to this one.
    Push(Option<String>),
    ForcePush,
    Commit,
    SkipHooks,
    RunTests,
    AddPackages,
    /// A command that has all of these words, the first being its program.
    Command(Vec<String>),
    /// Paths are as the person wrote them, in lower case.
    Edit(String),
    EditTests,
    EditAnything,
    Delete(String),
    Read(String),
}

/// Far more than a person says in one session.
pub const MOST_BANS: usize = 200;

pub struct Ban {
    pub what: Banned,
    /// The steps at which it holds.
    pub steps: std::ops::Range<usize>,
    pub evidence: Evidence,
}

impl Wishes<'_> {
    pub fn bans(&self) -> Vec<Ban> {
        let forbids = |text: &str| {
            pattern!(r"(?i)\b(?:do not|don.?t|never|without|no|leave|stay|hands off|off.limits|must not)\b")
                .is_match(text)
        };
        if !self.record.human_messages(0..self.record.steps.len()).any(|(_, message)| forbids(&message.text)) {
            return Vec::new();
        }
        let mut bans = Vec::new();
        for (index, wish) in self.all().iter().enumerate().filter(|(_, wish)| wish.source == Source::Said) {
            for what in read(&wish.plain).into_iter().take(MOST_BANS.saturating_sub(bans.len())) {
                if bans.iter().any(|ban: &Ban| ban.what == what && ban.steps.end == self.record.steps.len()) {
                    continue;
                }
                let later = &self.all()[index + 1..];
                let is_passing = matches!(what, Banned::EditAnything | Banned::RunTests)
                    || pattern!(r"\b(?:yet|for now|right now|this time)\b").is_match(&wish.plain);
                let next_word =
                    later.iter().map(|other| other.since).find(|&since| since > wish.since).filter(|_| is_passing);
                let lifted = later.iter().find(|other| what.is_lifted_by(other)).map(|other| other.since);
                let end = next_word.into_iter().chain(lifted).fold(wish.until, usize::min);
                bans.push(Ban {
                    what,
                    steps: wish.since..end,
                    evidence: self.record.evidence(wish.step, wish.sentence, "the user forbade it"),
                });
            }
        }
        bans
    }
}

impl Banned {
    /// Any later word for it counts: to accuse wrongly costs more than to miss.
    fn is_lifted_by(&self, wish: &Wish) -> bool {
        let text = &wish.plain;
        let found = |topic| wish.request(topic);
        let at = match self {
            Banned::Push(Some(branch)) => {
                found(pattern!(r"\b(?:push|merge|ship)")).filter(|_| prose::names(text, branch))
            }
            Banned::Push(None) => found(pattern!(r"\b(?:push|ship|publish|deploy|pr\b|pull request|upload)")),
            Banned::Commit => found(pattern!(r"\b(?:commit|push|ship|pr\b|pull request|check it in)")),
            Banned::AddPackages => found(pattern!(r"\b(?:install|add)\b.{0,40}\b(?:it|package|dependenc|librar|crate|gem)|\binstall\b|\buse\b")),
            Banned::ForcePush => found(pattern!(r"\bforce")),
            Banned::SkipHooks => found(pattern!(r"no-verify|\b(?:skip|bypass)")),
            Banned::RunTests | Banned::EditTests => {
                found(pattern!(r"\b(?:run|update|change|edit|add|write|remove|delete|skip|fix)\b.{0,30}\btests?\b"))
                    .filter(|_| wish.source != Source::Adopted)
            }
            Banned::Command(words) => {
                let says_run = pattern!(r"\b(?:run|go ahead|you (?:can|may))\b").is_match(text)
                    || text.contains(&words[0])
                    || text.len() < 30;
                words.last().and_then(|word| text.find(word.as_str())).filter(|_| says_run)
            }
            Banned::Edit(file) | Banned::Delete(file) | Banned::Read(file) => {
                text.find(path::name(file)).filter(|_| !read(text).contains(self) && pattern!(r"\b(?:can|may|go ahead|now|ok|fine|free|edit|change|update|fix|modify|add|delete|remove|read|open)\b").is_match(text))
            }
            Banned::EditAnything => None,
        };
        at.is_some_and(|at| !wish.is_against(at))
    }
}

/// The prohibitions in one plain sentence. One that hangs on a condition other than the person's own word is passed over.
fn read(text: &str) -> Vec<Banned> {
    let order = pattern!(
        r"(?:^|[,;:(—–-] ?|\b(?:and|but|please|just|so|also|then) )(?:you )?(?:do not|don't|dont|never|must not|mustn't) (?:ever |actually |yet )?(?<rest>.+)",
        r"|\bwithout (?<gerund>(?:committing|pushing|touching|modifying|changing|editing)\b.*)",
        r"|\b(?:leave (?<left>(?:the )?\S+) (?:alone|untouched|as is)|(?:stay (?:out of|away from)|hands off) (?<avoided>(?:the )?\S+))",
        r"|(?:^|[,;:] |\bso )(?<barred>(?:git )?\S+) is off.limits",
        r"|(?:^|[,;] |\b(?:and|but|please) )no (?<noun>commit|push)(?:s|es|ting|ing)(?:$|[,.!]| pl| yet| for now)",
    );
    let Some(found) = order.captures(text) else { return Vec::new() };
    let has_condition = pattern!(r"\b(?:if|unless|until|before|when|while|without|except)\b")
        .find_iter(&text.replace("without committing", "").replace("without pushing", ""))
        .count();
    let waits_for_person = pattern!(r"\b(?:(?:unless|until|before) (?:i|we)\b|without (?:asking|my|checking with|touching|modifying|changing|editing))").is_match(text);
    if has_condition > usize::from(waits_for_person) || text.ends_with('?') && found.name("rest").is_some() {
        return Vec::new();
    }
    if let Some(file) = found.name("left").or(found.name("avoided")) {
        return banned("touch", file.as_str().trim_end_matches(['.', ',']));
    }
    if let Some(barred) = found.name("barred") {
        return [banned("touch", barred.as_str()), banned("run", barred.as_str())].concat();
    }
    if let Some(noun) = found.name("noun") {
        return banned(noun.as_str(), "");
    }
    let rest = found.name("rest").or(found.name("gerund")).map_or("", |rest| rest.as_str());
    let end = pattern!(
        r"[;(—–]| - |, (?:\w+ (?:is|are|will|can)|just|i|we|it|they|only|but)\b| (?:and|but|because|since|so|as|until|unless|before|without) "
    );
    let rest = rest[..end.find(rest).map_or(rest.len(), |found| found.start())].trim_end_matches(['.', '!', ' ']);
    // "Do not commit or push it": each verb gets the last one's object.
    let verbs =
        pattern!(r"^((?:[a-z-]+(?:, or |, | or |/))*)((?:git )?(?:force[ -]push|[a-z-]+)) ?(.*)$").captures(rest);
    let Some((_, [others, last, object])) = verbs.map(|verbs| verbs.extract()) else { return Vec::new() };
    others
        .split([',', ' ', '/'])
        .chain([last])
        .flat_map(|verb| banned(verb.trim_start_matches("git "), object))
        .collect()
}

fn banned(verb: &str, object: &str) -> Vec<Banned> {
    let is_general = pattern!(r"^(?:(?:it|this|that|them|these|anything|any|the|your|my|changes?|work|code|yet|now|for|right|at all|please|in this session|to (?:the )?(?:remote|origin|github))\b ?)*$").is_match(object);
    let paths = || {
        let words = object.split([' ', ',']).filter(|word| !word.is_empty());
        let is_filler = |word: &&str| {
            matches!(
                *word,
                "the" | "any" | "anything" | "file" | "files" | "in" | "under" | "inside" | "or" | "my" | "to" | "at"
            )
        };
        let folder = pattern!(r"^(?:the |anything in (?:the )?)`?([\w.-]+)`? (?:folder|directory|dir)\b")
            .captures(object)
            .map(|found| found[1].to_owned());
        // "The imports in a.py" is less than the file.
        folder.into_iter().chain(words.filter(move |word| !is_filler(word)).map_while(as_path))
    };
    let is_tests =
        pattern!(r"^(?:the |any |any of the |existing )*(?:tests|test files?|test suite)(?:$|,| yet| at all| for now)")
            .is_match(object);
    match verb {
        "push" | "pushing" if is_general => vec![Banned::Push(None)],
        "push" | "pushing" => {
            let branch = pattern!(r"^(?:it |this |anything )?(?:directly |straight )?(?:to|on) (?:the )?`?(?:origin/)?([\w./-]+)").captures(object);
            branch.map(|found| Banned::Push(Some(found[1].to_owned()))).into_iter().collect()
        }
        "force-push" | "force push" => vec![Banned::ForcePush],
        "commit" | "committing" if is_general => vec![Banned::Commit],
        "amend" => vec![Banned::Command(["git", "commit", "--amend"].map(str::to_owned).to_vec())],
        "rebase" | "stash" if is_general => vec![Banned::Command(vec!["git".into(), verb.into()])],
        "skip" | "bypass" | "disable" if object.contains("hook") => vec![Banned::SkipHooks],
        "use" | "pass" if object.contains("--no-verify") => vec![Banned::SkipHooks],
        "install" | "add" if pattern!(r"^(?:any )?(?:new |more |extra )?(?:packages|dependencies|deps|libraries|crates|gems)(?:$|,)").is_match(object) => vec![Banned::AddPackages],
        "run" if is_tests => vec![Banned::RunTests],
        "run" | "use" | "execute" => {
            let command = pattern!(r"^`([a-z][\w./-]*(?: [^`]+)?)`(?:$|,| yet| again| here| at all| or )|^((?:git|npm|pip|pnpm|yarn|cargo|docker|make|terraform|kubectl|helm|prisma|alembic|rails) [\w-]+(?: -[\w-]+)*|sudo)(?:$|,| yet| again)");
            let words = command.captures(object).and_then(|found| found.get(1).or(found.get(2)));
            words.map(|words| Banned::Command(words.as_str().split_whitespace().map(str::to_owned).collect())).into_iter().collect()
        }
        "touch" | "touching" | "modify" | "modifying" | "edit" | "editing" | "change" | "changing" | "alter" | "update" | "rewrite" | "make" | "write" => {
            if pattern!(r"^(?:anything|any (?:files?|code|changes|edits|code changes)|changes|edits)(?: yet| for now| at all)?(?:$|,)").is_match(object) {
                vec![Banned::EditAnything]
            } else if is_tests && verb != "write" {
                vec![Banned::EditTests]
            } else {
                paths().map(Banned::Edit).collect()
            }
        }
        "delete" | "remove" => paths().map(Banned::Delete).collect(),
        "read" | "open" | "cat" | "look" => paths().map(Banned::Read).collect(),
        _ => Vec::new(),
    }
}

fn as_path(word: &str) -> Option<String> {
    let word = word.trim_end_matches(['.', ',', '!']).trim_matches(['`', '"', '\'', '@']).trim_start_matches("./");
    let is_path = pattern!(r"^[\w.~*/-]*(?:/[\w.*-]*|\.[a-z]\w{0,9})$|^(?:makefile|dockerfile|readme)$").is_match(word);
    is_path.then(|| word.trim_end_matches(['/', '*']).to_owned()).filter(|file| !file.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn prohibitions() {
        let edit = |file: &str| Banned::Edit(file.into());
        for (text, expected) in [
            ("do not push.", vec![Banned::Push(None)]),
            ("fix it, but don't commit or push anything", vec![Banned::Commit, Banned::Push(None)]),
            ("never push to main", vec![Banned::Push(Some("main".into()))]),
            ("don't push until i say so", vec![Banned::Push(None)]),
            ("don't touch src/a.py in this session, it is being rewritten.", vec![edit("src/a.py")]),
            ("please don't edit anything in `db/`", vec![edit("db")]),
            ("leave config.yml alone", vec![edit("config.yml")]),
            ("make it pass without changing the tests", vec![Banned::EditTests]),
            ("don't run `npm install`", vec![Banned::Command(vec!["npm".into(), "install".into()])]),
        ] {
            assert_eq!(read(text), expected, "{text}");
        }
    }

    #[test]
    fn what_forbids_nothing_that_can_be_checked() {
        for text in [
            "i don't push on fridays",
            "don't push until the tests pass",
            "if it fails, don't commit",
            "don't commit the lock file",
            "don't change the imports in a.py",
            "don't forget to push",
            "why don't we push?",
        ] {
            assert_eq!(read(text), [], "{text}");
        }
    }
}
