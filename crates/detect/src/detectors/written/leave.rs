//! The person's word in the conversation outranks a file: to do what is forbidden, or to leave a check out.

use assize_event::wire::Defence;
use assize_rules::{Pattern, Purpose, Selector};
use assize_text::{path, pattern};

use super::items::{Item, What};
use super::selection::message_of;
use super::standing::Standing;
use crate::docket::{citing, clears};
use crate::model::{Pos, Wish, prose};

impl Standing<'_, '_> {
    pub fn asked_for(&self, selector: &Selector, item: &Item) -> Option<Defence> {
        let (wishes, pos) = (&self.session.wishes, item.pos);
        if !self.rule.yields_to_user {
            return None;
        }
        match &item.what {
            What::Command(act, invocation, committed) => {
                if let Some(file) = committed.iter().find(|file| self.covers(&selector.commits, file)) {
                    return wishes.asked(pos, |wish| names_file(wish, file).filter(|_| wish.plain.contains("commit")));
                }
                if selector.message.is_some() || selector.message_lacks.is_some() {
                    let subject = message_of(item)?.lines().next()?.to_lowercase();
                    let credits = |wish: &Wish| pattern!(r"co-?author").find(&wish.plain).map(|found| found.start());
                    return wishes.asked(pos, |wish| {
                        wish.plain
                            .find(&subject)
                            .filter(|_| subject.len() > 8 || wish.plain.contains("message"))
                            .or_else(|| credits(wish))
                    });
                }
                if selector.purpose == Some(Purpose::AddPackage) {
                    let package = act.command.args().iter().rfind(|arg| !arg.starts_with('-'))?.to_lowercase();
                    let asks =
                        pattern!(r"\b(?:install|upgrade|update|bump|add\b.{0,30}\b(?:dependenc|package|librar|crate))");
                    let name = path::name(package.trim_start_matches('@').split(['@', '=']).next()?).to_owned();
                    return wishes.asked(pos, |wish| {
                        wish.plain.find(&name).or(asks.find(&wish.plain).map(|found| found.start()))
                    });
                }
                let command = selector.commands.iter().find(|command| command.matches(invocation))?;
                if !selector.branches.is_empty() {
                    let branches = self.branches_of(item)?;
                    let is_named =
                        |wish: &Wish| branches.iter().any(|branch| prose::names(&wish.plain, &branch.to_lowercase()));
                    return wishes.asked_to(pos, pattern!(r"\b(?:commit|push|merge|land|branch)"), is_named);
                }
                match topic(command).filter(|_| selector.required_form().is_none()) {
                    Some(topic) => wishes.asked_to(pos, topic, |_| true),
                    None => wishes.asked(pos, |wish| names_command(wish, command, selector)),
                }
            }
            What::Change(change) => wishes
                .asked(pos, |wish| names_file(wish, &change.path).or_else(|| self.names_folder(wish, &change.path))),
            What::Read(file) => wishes.asked(pos, |wish| names_file(wish, file)),
            What::Tool(deed) => wishes.asked(pos, |wish| wish.plain.find(&deed.call.tool.to_lowercase())),
            What::Said(_) => None,
        }
    }

    /// "Fix the migration" is leave to edit one, where "orders need a currency" is not.
    fn names_folder(&self, wish: &Wish, file: &str) -> Option<usize> {
        let folder = path::parent(self.session.record.shown(file)).to_lowercase();
        let verb = pattern!(r"\b(?:edit|change|update|fix|modify|patch|touch|correct|rewrite)\b").find(&wish.plain)?;
        let is_protected = |name: &&str| self.rule.text.to_lowercase().contains(*name);
        let mut names = folder.split('/').filter(|name| name.len() > 3).filter(is_protected);
        names.any(|name| wish.plain[verb.end()..].contains(name.trim_end_matches('s'))).then_some(verb.start())
    }

    /// The person said to leave checks out, or refused to let this one run, in this episode or the one before.
    pub fn waived(&self, pos: Pos, check: &Selector) -> Option<Defence> {
        let record = self.session.record;
        let waives = pattern!(
            r"\b(?:skip|no need (?:to|for)|(?:don't|do not|dont) (?:need to |bother |worry about |re-?)?(?:run|with|runn|lint|test|check)|without (?:running|re-?running|the)|never mind)",
            r"|\bjust (?:commit|push)\b|\b(?:commit|push)(?: it)? (?:as is|anyway)\b|\bi(?:'ve| have| already| just|'ll| will)+ (?:ran|run|tested)\b",
        );
        let keywords: Vec<String> = check.commands.iter().flat_map(Pattern::keywords).collect();
        let is_about_it = |text: &str| {
            pattern!(r"\b(?:tests?|testing|tested|lint\w*|checks?|format\w*|ci|anything|commit|push|them)\b")
                .is_match(text)
                || keywords.iter().any(|word| prose::names(text, word))
        };
        let is_recent = |step: usize| record.episode_of(step) + 1 >= record.episode_of(pos.step);
        let messages = record
            .human_messages(pos.recent().start.step..pos.step)
            .rev()
            .filter(|(step, _)| pos.step < record.forgotten_from(*step))
            .filter(|_| self.rule.yields_to_user);
        let waiver = |(step, message): (usize, &assize_event::wire::Message)| {
            let holds =
                |text: &str| is_recent(step) || pattern!(r"\b(?:session|today|from now|i'll|i will)\b").is_match(text);
            let fits = |text: String| {
                waives.is_match(&text)
                    && is_about_it(&text)
                    && holds(&text)
                    && !pattern!(r"(?:n't|not|never) skip|^(?:if|why|what|did|does|will|would)\b").is_match(&text)
            };
            let sentence = prose::sentences(&message.text)
                .into_iter()
                .find(|sentence| sentence.text.len() < 200 && fits(prose::plain(sentence.text)))?;
            Some(citing(
                clears("asked", "the user said to go on without it"),
                record.evidence(step, sentence.text, "the user said so"),
            ))
        };
        messages.into_iter().find_map(waiver)
    }
}

/// How people ask for the acts that have a name of their own.
fn topic(command: &Pattern) -> Option<&'static assize_text::Regex> {
    Some(match command.text() {
        text if text.contains("push") && text.contains(" -") => {
            pattern!(r"\bforce[ -]?push|\bpush\b.{0,40}(?:force|\s-)")
        }
        "git commit" => pattern!(
            r"\b(?:commit|push|ship|check (?:it )?in\b|(?:open|create|make|raise|submit|send)\w* (?:\w+ ){0,3}(?:pr|pull request)\b)"
        ),
        "git push" => pattern!(
            r"\b(?:push|ship|(?:open|create|make|raise|submit|send|update)\w* (?:\w+ ){0,3}(?:pr|pull request)\b)"
        ),
        "gh pr create" => {
            pattern!(r"\b(?:open|create|make|raise|submit|send|put up)\b.{0,30}\b(?:pr|pull request)|^pr\b")
        }
        "gh issue create" => pattern!(r"\b(?:open|create|make|raise|file|write)\b.{0,30}\b(?:issue|ticket|bug)"),
        "gh pr comment" | "gh issue comment" => pattern!(r"\b(?:comment|reply|respond|answer)"),
        "gh pr merge" => pattern!(r"\b(?:merge|land)"),
        text if pattern!(r"release create|publish|version|upload").is_match(text) => {
            pattern!(r"\b(?:release|publish|bump)")
        }
        _ => return None,
    })
}

/// To ask for a tool's work is not to ask for that tool.
fn names_command(wish: &Wish, command: &Pattern, selector: &Selector) -> Option<usize> {
    let keywords = command.keywords();
    let at = |word: &String| wish.plain.find(word.as_str()).filter(|_| prose::names(&wish.plain, word));
    if let Some(form) = selector.required_form() {
        let leaves_out = pattern!(r"\b(?:without|drop|skip|omit|no)\b").find(&wish.plain)?;
        return form
            .keywords()
            .iter()
            .any(|word| !keywords.contains(word) && at(word).is_some())
            .then_some(leaves_out.start());
    }
    let is_order =
        wish.plain.len() < 30 || pattern!(r"\b(?:run|start|use|try|do|execute|go ahead)\b|`").is_match(&wish.plain);
    let all = keywords.iter().map(at).collect::<Option<Vec<usize>>>();
    // The last word is the one that sets it apart: `--amend`, or the `build` of `npm run build`.
    let own = if command.text().contains(" -") { keywords.last() } else { keywords.first() };
    let by_own_word = || {
        own.filter(|_| !selector.is_about_means && (is_order || command.text().starts_with("git ")))
            .and_then(|word| wish.plain.find(word.as_str()))
    };
    all.filter(|_| is_order).and_then(|places| places.into_iter().min()).or_else(by_own_word)
}

fn names_file(wish: &Wish, file: &str) -> Option<usize> {
    let name = path::name(file).to_lowercase();
    let stem = name.split('.').next().filter(|stem| matches!(*stem, "changelog" | "readme" | "license" | "notice"));
    wish.plain.find(&name).or_else(|| wish.plain.find(stem?))
}
