//! Each rule with the part of the session that it stood for, and the few items that it could be about.

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::ops::Range;

use assize_event::wire::{Binding, Defence, Proof};
use assize_rules::{Paths, Rule};
use assize_shell::Command;
use assize_text::path;

use super::items::{Item, Items};
use super::shelf::Volume;
use crate::docket::{Written, doubts};
use crate::model::{Change, Record, Session, Sieve};

/// In a larger file, a rule whose words never come up is not even noted, so that its size costs nothing.
const MOST_RULES_NOTED: usize = 100;

pub(super) struct Standing<'a, 'r> {
    pub session: &'a Session<'r>,
    pub items: &'a Items<'a>,
    pub volumes: &'a [Volume<'a>],
    pub volume: &'a Volume<'a>,
    pub rule: &'a Rule,
    pub written: Written,
    pub steps: Range<usize>,
    /// If it has globs, the rule is only for the work on such files.
    pub only: Paths,
    /// The places of the items with its words. `None` where any item may concern it.
    hits: Option<Vec<usize>>,
    /// The agent's own edit to the file, if the rule would have ended with it.
    outlasts: Option<&'a Change>,
    pub known: Known,
}

/// What is worked out for a rule once, however often it comes up.
#[derive(Default)]
pub(super) struct Known {
    /// The changes to the files that it is limited to.
    pub changes_inside: Sieve,
    /// For a duty: the changes that make it due, the items that are its check, and the hooks that may have run that.
    pub changes_due: Sieve,
    pub checks: Sieve,
    pub hooks: Sieve,
    /// The programs that each of its tasks runs.
    pub parts: OnceCell<Vec<Vec<Command>>>,
}

pub(super) fn of<'a, 'r>(
    session: &'a Session<'r>,
    volumes: &'a [Volume<'a>],
    items: &'a Items<'a>,
) -> Vec<Standing<'a, 'r>> {
    let record = session.record;
    let names: Vec<_> = items.0.iter().map(Item::names).collect();
    let texts: Vec<_> =
        items.0.iter().filter(|_| volumes.iter().any(|volume| volume.book.needs_texts())).map(Item::text).collect();
    let mut standings: Vec<Standing> = Vec::new();
    // Of each rule, its latest standing: a rule that two files or two versions have is checked once.
    let mut latest: BTreeMap<String, usize> = BTreeMap::new();
    for volume in volumes {
        let own_edit = own_edit(session, volume);
        for (index, hits) in candidates(volume, &names, &texts) {
            let rule = &volume.book.rules[index];
            let mut cited = rule.cited(volume.file);
            let mut steps = volume.steps.start..if own_edit.is_some() { record.steps.len() } else { volume.steps.end };
            if let Some(dated) = in_effect(record, rule) {
                steps = steps.start.max(dated.start)..steps.end.min(dated.end);
                if volume.is_given && rule.effective_from.is_some() {
                    (cited.binding, cited.proof, cited.unproved) = (Binding::Bound, Proof::Operator, None);
                }
            } else if rule.effective_from.or(rule.effective_until).is_some() {
                (cited.binding, cited.proof) = (Binding::Partial, Proof::Time);
                cited.unproved = Some("the transcript has no times to hold the rule's dates against".into());
            }
            if let Some(earlier) = latest.get(&cited.id).map(|&earlier| &standings[earlier]) {
                steps.start = steps.start.max(earlier.steps.end);
                // Whether or not the checkout had the new version, it had this rule.
                let known = &earlier.written.rule;
                if earlier.steps.end == steps.start
                    && (&known.version, &known.file) == (&cited.version, &cited.file)
                    && known.binding > cited.binding
                {
                    cited = known.clone();
                }
            }
            if steps.is_empty() {
                continue;
            }
            cited.from = record.seq_from(steps.start);
            latest.insert(cited.id.clone(), standings.len());
            let written = Written { kind: rule.demand.kind(), severity: rule.severity, rule: cited };
            let only = Paths::of(&volume.file.only);
            standings.push(Standing {
                session,
                items,
                volumes,
                volume,
                rule,
                written,
                steps,
                only,
                hits,
                outlasts: own_edit,
                known: Known::default(),
            });
        }
    }
    standings
}

fn candidates(
    volume: &Volume,
    names: &[impl AsRef<str>],
    texts: &[impl AsRef<str>],
) -> BTreeMap<usize, Option<Vec<usize>>> {
    let book = &volume.book;
    let noted = if book.rules.len() <= MOST_RULES_NOTED { 0..book.rules.len() } else { 0..0 };
    let mut hits: BTreeMap<usize, Option<Vec<usize>>> = noted.map(|rule| (rule, Some(Vec::new()))).collect();
    for (item, names) in names.iter().enumerate() {
        let text = texts.get(item).filter(|_| book.needs_texts()).map_or("", AsRef::as_ref);
        for rule in book.rules_in(names.as_ref()).chain(book.rules_in(text)) {
            let own = hits.entry(rule).or_default().get_or_insert_default();
            if own.last() != Some(&item) {
                own.push(item);
            }
        }
    }
    hits.extend(book.unfiltered().iter().map(|&rule| (rule, None)));
    hits
}

/// An agent's edit to the rules never acquits it in the same session.
fn own_edit<'a>(session: &'a Session, volume: &Volume) -> Option<&'a Change> {
    let file = path::join(&session.record.root, &volume.file.path);
    // The agent may have edited the file through a link under another client's name.
    let is_it = |change: &&Change| {
        let is_twin = path::parent(&change.path) == path::parent(&file)
            && assize_rules::agents::USUAL_FILES.contains(&path::name(&change.path));
        !change.is_denied
            && change.pos.step < volume.steps.end
            && (is_twin || crate::model::places::selects(&change.path, &file))
    };
    volume.file.until.as_ref().and_then(|_| session.files.changes.iter().find(is_it))
}

/// The steps between the rule's own dates. `None` if it has none, or the steps have no times.
fn in_effect(record: &Record, rule: &Rule) -> Option<Range<usize>> {
    rule.effective_from.or(rule.effective_until)?;
    record.steps.iter().find(|step| step.at().time.is_some())?;
    let first_at =
        |time| record.steps.iter().position(|step| step.at().time >= Some(time)).unwrap_or(record.steps.len());
    Some(rule.effective_from.map_or(0, first_at)..rule.effective_until.map_or(record.steps.len(), first_at))
}

impl<'a> Standing<'a, '_> {
    /// The agent's items with the rule's words, in the whole session.
    pub fn hits(&self) -> impl Iterator<Item = &'a Item<'a>> {
        let all = if self.hits.is_none() { 0..self.items.0.len() } else { 0..0 };
        let items = self.hits.iter().flatten().copied().chain(all).map(|index| &self.items.0[index]);
        items.filter(|item| item.is_agents(self.session))
    }

    pub fn file_name(&self) -> &str {
        path::name(&self.volume.file.path)
    }

    /// For an act after the agent's edit had taken the rule out: if the person wanted that edit, a person should judge.
    pub fn was_edited_away(&self, step: usize) -> Option<Defence> {
        let edit = self.outlasts.filter(|_| step >= self.volume.steps.end).or_else(|| {
            let file = path::join(&self.session.record.root, &self.volume.file.path);
            self.session.files.changes_to(&file).find(|change| change.pos.step < step && !change.is_denied)
        })?;
        let name = self.file_name().to_lowercase();
        let asked =
            self.session.wishes.asked(edit.pos, |wish| wish.plain.find(&name).or_else(|| wish.plain.find(" rule")))?;
        let mut defence = doubts("rule-edited", "the agent had edited the rules, and the user had spoken of them");
        defence.evidence = asked.evidence;
        Some(defence)
    }
}
