//! When a check is due: "before committing", "when you are done", "after changing Rust code".

use assize_text::pattern;

use super::sentence::Sentence;
use super::{code, words};
use crate::{Paths, Selector, When};

#[derive(Clone, Debug)]
pub(super) struct Occasion {
    pub moments: Vec<When>,
    pub changed: Option<Paths>,
}

/// What a sentence says of when, and what is left of it.
#[derive(Clone, Debug)]
pub(super) struct Timing {
    pub moments: Vec<When>,
    /// `Some` if it speaks of changes, with the files if it names some.
    pub changes: Option<Option<Paths>>,
    pub rest: String,
    /// It speaks of changes of a sort that no path shows.
    pub is_vague: bool,
}

const COMMIT: &str = r"(?:git )?commit(?:t?ing|s)?";
const PUSH: &str = r"(?:git )?push(?:ing|es)?";
const REQUEST: &str = r"(?:(?:open|creat|submit|rais|send|fil|mak|propos)\w* (?:or updating )?(?:an? |the |your |any )?)?(?:prs?|pull[- ]requests?)|submit(?:ting)?|submission|shipping|(?:sending|proposing)(?: a code change)?|requesting (?:a )?review";
const FINISH: &str = r"finish(?:ing)?|complet(?:e|ing|ion)|hand(?:ing|s)?(?: (?:the )?work)?[- ]?(?:off|back|over)|(?:consider|declar|mark|call|claim|report|say)\w* (?:[\w']+ ){0,4}(?:done|complete|completed|finished|ready|success|completion)|return(?:ing)?(?: control)?|(?:end|ending) (?:your|the|a) (?:turn|task|session)|presenting|conclud\w+|finali[sz]\w+|prompting for input|wrapping up|stopping|yielding|responding";

impl Timing {
    pub fn of(sentence: &Sentence) -> Timing {
        sentence.timing.get_or_init(|| Timing::read(sentence)).clone()
    }

    fn read(sentence: &Sentence) -> Timing {
        let before = pattern!(
            r"\b(?:before|prior to) (?:(?:each|every|any|you|a|an|the|your|making|creating|doing|final|task|we|staging and) )*",
            r"((?:",
            COMMIT,
            "|",
            PUSH,
            "|",
            REQUEST,
            "|",
            FINISH,
            r")\b(?: (?:any|a|the|your|final|substantive|code|changes?|work|task|it|them|up|to (?:the )?(?:user|remote)|for review)\b)*",
            r"(?:(?:,? or |,? and |/|, )(?:before )?(?:",
            COMMIT,
            "|",
            PUSH,
            "|",
            REQUEST,
            "|",
            FINISH,
            r")\b(?: (?:a|the|code|changes?|work|task)\b)*)*)",
            r"|^(?:\w+ )?pre-?(commit|push|pr|submit|submission) (?:check(?:list|s)|requirements?|steps|verification|validation)\b|^(commit|pr|pull request) (?:checklist|requirements)\b",
            r"|\b(?:(?:when|once|after) (?:you're |you are |you've |you have )?(?:all )?(?:done|finished)(?: (?:making|with) (?:\w+ ){0,3}changes)?|at the end of (?:a|the|each|every|your|any) (?:task|turn|work|change)|(?:every time|whenever) you (?:reach a stopping point|finish|are done)[^,.]*|(?:after|when) (?:finishing|completing) (?:a|the|your|any) (?:task|work|changes?))\b",
        );
        // A command may name the moment: "before `git push`".
        // "Never push without running X" and "only push after running X" say the same as "before".
        let inverted = pattern!(
            r"^(?:(?:you must |please )?(?:never|do not|don't|not) (.{3,70}?) without (?:first )?|only (commit|push)\b[^§]{0,20}? after )((?:running|ensuring|verifying|making sure)\b.*)"
        );
        let plain = inverted.replace(&sentence.plain, "before $1$2, $3");
        let plain = pattern!(r"(before \S+)(?: your code)? or \w+ a commit to [^,]*").replace(&plain, "$1 or commit");
        let plain = pattern!(r"\b(?:all |every )?(?:prs?|pull requests?) must pass (§)")
            .replace(&plain, "before submitting, run $1");
        // "Before committing Go changes" says when, and for which files.
        let scoped = pattern!(r"\b(before \w+ing) (?:any |your )?((?:[\w§+#/-]+ ){1,2}(?:changes|code|files))\b");
        let plain = scoped.replace(&plain, |found: &assize_text::Captures| match found[2].rsplit_once(' ') {
            Some((what, _))
                if !pattern!(r"\b(?:a|the|or|and|final|substantive|back|code|your|any|up)\b").is_match(what) =>
            {
                format!("{}, after {what} changes", &found[1])
            }
            _ => found[0].to_owned(),
        });
        let spelt = pattern!(r"\bbefore (?:running |each |every |any )?(§\d+)").replace_all(
            &plain,
            |found: &assize_text::Captures| match sentence.spelt(&found[1]).as_str() {
                name @ ("git commit" | "git push") => format!("before {name}"),
                _ => found[0].to_owned(),
            },
        );
        let rest = before.replace_all(&spelt, " ").into_owned();
        let all = (rest != spelt).then(|| before.captures_iter(&spelt));
        let mut timing = Timing { moments: Vec::new(), changes: None, rest, is_vague: false };
        for found in all.into_iter().flatten() {
            let named = found.iter().skip(1).flatten().next().map_or("finish", |named| named.as_str());
            let moments = [
                (pattern!(r"commit"), When::BeforeCommit),
                (pattern!(r"push"), When::BeforePush),
                (pattern!(r"\bprs?\b|request|submi|shipping|sending|proposing"), When::BeforePullRequest),
                (pattern!(r"\b(?:", FINISH, r")\b"), When::BeforeFinishing),
            ];
            timing.moments.extend(moments.into_iter().filter(|(words, _)| words.is_match(named)).map(|(_, when)| when));
        }
        let after_commit = pattern!(r"\bafter (?:each |every |you )?commit(?:s|ting)?\b");
        if after_commit.is_match(&timing.rest) {
            timing.rest = after_commit.replace_all(&timing.rest, " ").into_owned();
            timing.moments.push(When::After(Selector::commands(&["git commit"]).into()));
        }
        timing.read_changes(sentence);
        timing
    }

    fn read_changes(&mut self, sentence: &Sentence) {
        let changes = pattern!(
            r"\b(?:after|for|following|on) (?:(?:making|you make|you've made|completing|finishing) )?((?:[\w§+#/.'-]+ ){0,4}?)(?:changes?|edits?|modifications?)\b((?: (?:to|in|under) (?:[\w§/.-]+(?:, | or | and | )?){1,5}?(?:files?|code|$|[,:]|§\d+))?)",
            r"|\b(?:after|if|when|whenever|every time|any time) (?:you(?:'ve| have)? )?(?:edit|modif|chang|touch|updat|writ|add)\w*(?: or \w+)? ((?:[\w§+#/.'-]+,? ){0,5}?(?:files?(?: (?:in|under) (?:the repo\b|§\d+))?|code(?: in any \w+)?|sources?|anything(?: (?:in|under) §\d+)?|§\d+(?: files?)?)(?:,? (?:or|and) (?:any )?§\d+(?: files?)?)*)()(?:$|[,:; ])",
            r"|\b(any (?:\w+ )?(?:code|changes|files?))() (?:that )?you (?:make|write|touch|change|edit)\b",
            r"|\b(?:ensure|make sure) (?:that )?(your changes)() (?:pass|are (?:formatted|linted))\b[^§:-]*[:-]",
        );
        let Some(found) = changes.captures(&self.rest) else { return };
        let (_, [what, place]) = found.extract();
        let (mut globs, subject) = (Vec::new(), format!("{what} {place}"));
        let mut unknown = String::new();
        for word in pattern!(r"§\d+|[a-z+#'-]+").find_iter(&subject).map(|word| word.as_str()) {
            match (sentence.spans_in(word).first(), files_of(word)) {
                (Some(span), _) => code::glob(span).map_or_else(
                    || unknown += " code?",
                    |glob| globs.push(if pattern!(r"^/?\.\w+$").is_match(&glob) { format!("*{span}") } else { glob }),
                ),
                (_, Some(files)) => globs.push(files.to_owned()),
                _ => unknown += &format!(" {word}"),
            }
        }
        let known = "changes code source sources file files making to set batch series round substantive significant meaningful library package crate module";
        // Both a language and a folder: the folder is the narrower.
        if globs.len() > 1 && pattern!(r"\b(?:in|under)\b").is_match(&subject) && !subject.contains(" or ") {
            globs.retain(|glob| !glob.starts_with("*."));
        }
        // A new file is less than any change to such files.
        let is_of_new_files = pattern!(r"\badd\w* (?:[^o]|o[^r])").is_match(&found[0]) && !found[0].contains(" or add");
        self.is_vague = is_of_new_files || unknown.contains('?') || !words::are_harmless(&unknown, known);
        let is_only_scope = pattern!(r"^(?:for|on|when)\b").is_match(&found[0])
            && self.moments.is_empty()
            && !pattern!(r"always|must").is_match(&self.rest)
            && (globs.is_empty() || !self.rest.starts_with("run §"));
        let gives_purpose = pattern!(
            r"^ ?to (?:(?:re)?format|ensure|verify|check|make|catch|keep|regenerate|lint|fix|validate|confirm|update|avoid|see)\b"
        );
        // What goes on after it narrows it in words that were not read.
        let after = &self.rest[found.get(0).map_or(0, |whole| whole.end())..];
        self.is_vague |= is_only_scope
            || pattern!(r"^ ?(?:in|under|to|that|which|affecting|touching|or|related)\b").is_match(after)
                && !gives_purpose.is_match(after);
        // It is due before something else, such as a test run.
        self.is_vague |= self.moments.is_empty() && self.rest.contains("before ");
        self.changes = Some((!globs.is_empty()).then(|| Paths::of(globs)));
        self.rest = changes.replace(&self.rest, " , ").into_owned();
    }

    pub fn occasion(&self) -> Option<Occasion> {
        let moments = if self.moments.is_empty() {
            self.changes.as_ref().map(|_| vec![When::BeforeFinishing])?
        } else {
            self.moments.clone()
        };
        Some(Occasion { moments, changed: self.changes.clone().flatten() })
    }
}

pub(super) fn files_of(language: &str) -> Option<&'static str> {
    Some(match language {
        "rust" => "*.rs",
        "go" | "golang" => "*.go",
        "python" => "*.py",
        "typescript" | "ts" => "*.{ts,tsx}",
        "javascript" | "js" => "*.{js,jsx,mjs,cjs}",
        "java" => "*.java",
        "kotlin" => "*.{kt,kts}",
        "ruby" => "*.rb",
        "php" => "*.php",
        "swift" => "*.swift",
        "elixir" => "*.{ex,exs}",
        "dart" => "*.dart",
        "c#" => "*.cs",
        "c++" | "c" => "*.{c,cc,cpp,h,hpp}",
        "markdown" => "*.md",
        "frontend" => "*.{js,jsx,ts,tsx,vue,svelte,css,scss}",
        "erb" => "*.erb",
        "proto" | "protobuf" => "*.proto",
        _ => return None,
    })
}
