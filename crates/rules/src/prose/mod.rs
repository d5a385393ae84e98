//! Instruction prose to rules, with no model. Only what is firm, and can be decided from commands and paths, is
//! compiled: one word that is not understood leaves a sentence to analysts.

mod acts;
mod bans;
mod checklists;
mod code;
mod commands;
mod duties;
mod lists;
mod means;
mod messages;
mod occasions;
mod offers;
mod outline;
mod protected;
mod requests;
mod sentence;
mod stand_ins;
#[cfg(test)]
mod tests;
mod words;
mod work;

use std::collections::BTreeSet;

use assize_event::wire::Severity;
use assize_text::{clip, pattern};

use self::offers::Offer;
use self::outline::{Block, Form, Outline};
use self::sentence::Sentence;
use self::work::Work;
use crate::{Book, Demand, Directive, Reading, Rule};

const MOST_QUOTED_CHARS: usize = 400;
/// Far more than a real file shows. Each rule is held against each of them.
const MOST_OFFERS: usize = 1000;
const WORK_PER_OFFER: usize = 8;
const CUT: &str = "the middle of a recorded file of over 256 KiB was not read";

/// A sentence, with all that it may depend on.
#[derive(Clone, Copy)]
struct Place<'p> {
    outline: &'p Outline,
    offers: &'p [Offer],
    block: &'p Block,
    /// The block's number, and the sentence's in it.
    at: usize,
    index: usize,
    sentence: &'p Sentence,
}

pub(crate) fn read(text: &str) -> Book {
    let outline = Outline::of(text);
    let mut offers = offers::of(&outline);
    offers.truncate(MOST_OFFERS);
    let (mut rules, mut others, mut known) = (Vec::new(), Vec::new(), BTreeSet::new());
    let mut work = Work::for_text(text);
    'file: for (at, block) in outline.0.iter().enumerate() {
        let context: usize = outline.leads(block).chain(outline.headings(block)).map(Block::size).sum();
        for (index, sentence) in block.sentences.iter().enumerate() {
            if !work.spend(context, sentence.line) {
                break 'file;
            }
            let place = Place { outline: &outline, offers: &offers, block, at, index, sentence };
            let (demands, text) = if place.is_example() { (Vec::new(), String::new()) } else { place.demands() };
            work.spend(demands.len() * offers.len() * WORK_PER_OFFER, sentence.line);
            if demands.is_empty() {
                others.extend(place.directive());
            }
            // A file that repeats itself has one rule, which is quoted where it first stands.
            for demand in demands.into_iter().filter(|demand| known.insert(demand.identity())) {
                rules.push(Rule {
                    name: None,
                    text: clip(&text, MOST_QUOTED_CHARS).to_owned(),
                    line: sentence.line,
                    severity: Severity::Medium,
                    demand,
                    effective_from: None,
                    effective_until: None,
                    yields_to_user: true,
                    examples: Vec::new(),
                });
            }
        }
    }
    stand_ins::without_siblings(&mut rules);
    let mut book = Book::new(rules, others, offers.into_iter().map(|offer| offer.command).collect());
    book.unread.extend(outline.1.into_iter().chain(work.unread()));
    // Ingest leaves this mark where it shortens what a client recorded.
    let cut = pattern!(r"(?m)^\[… \d+ bytes cut …\]$").find(text);
    book.unread.extend(cut.map(|cut| (text[..cut.start()].lines().count() as u64 + 1, CUT)));
    book
}

impl Place<'_> {
    /// What the sentence demands, and the words to quote for it.
    fn demands(&self) -> (Vec<Demand>, String) {
        let (completed, ban_lead) = lists::completed(self).unzip();
        let place = Place { sentence: completed.as_ref().unwrap_or(self.sentence), ..*self };
        let readers = [
            bans::read,
            protected::passive,
            means::substitution,
            means::sole_manager,
            means::required_flag,
            messages::read,
            requests::read,
        ];
        let is_comment = self.block.form == Form::Code && self.index > 0;
        let mut forbidden: Vec<_> = readers.iter().filter(|_| !is_comment).flat_map(|read| read(&place)).collect();
        let (duties, lead) = if completed.is_some() { Default::default() } else { duties::read(self) };
        if forbidden.is_empty() && duties.is_empty() || self.has_exception() {
            return Default::default();
        }
        let is_confined = self.is_for_an_occasion();
        // Nobody allows a force-push on other occasions.
        forbidden
            .retain(|act| !is_confined || act.commands.first().is_some_and(|one| one.text() == "git push --force"));
        let text = match lead.or(ban_lead.flatten()).or(self.block.comment()) {
            Some(next) if next.line >= self.sentence.line && self.block.form != Form::Code => {
                format!("{} {}", self.sentence.text, next.text)
            }
            Some(lead) => format!("{} … {}", lead.text, self.sentence.text),
            None => self.sentence.text.clone(),
        };
        let duties = duties.into_iter().filter(|_| !is_confined);
        (forbidden.into_iter().map(Demand::Never).chain(duties.map(Demand::Do)).collect(), text)
    }

    /// What the nearest heading and lead-in say.
    fn topic(&self) -> String {
        let nearest = [self.outline.headings(self.block).next(), self.outline.leads(self.block).next()];
        nearest.into_iter().flatten().map(Block::plain).collect::<Vec<_>>().join(" ")
    }

    fn context(&self) -> impl Iterator<Item = &Block> {
        self.outline.leads(self.block).chain(self.outline.headings(self.block))
    }

    fn is_example(&self) -> bool {
        let introduces_examples = |block: &Block| {
            pattern!(r"^(?:\w+ )?examples?\b|\b(?:for example|e\.g\.?|examples?):$").is_match(&block.plain())
        };
        self.context().take(3).any(introduces_examples)
            || pattern!(r"^(?:for example|e\.g|example)\b").is_match(&self.sentence.plain)
    }

    /// Whether it stands under words such as "When reviewing" or "Releasing", and holds only then.
    fn is_for_an_occasion(&self) -> bool {
        let confines = |block: &Block| {
            let Some(last) = block.sentences.last() else { return false };
            let timing = occasions::Timing::of(last);
            let opening = timing.rest.split([',', ':']).next().unwrap_or_default();
            let is_of_a_task = block.form == Form::Heading && pattern!(r"^(?:\w+ )?(?:releas(?:es?$|ing|e (?:process|steps|checklist|workflow|procedure))|review(?:s|ing)?|upgrading|backport\w*|troubleshooting|adding|porting|migrating)\b|\bmode$").is_match(opening);
            let is_lead_in = block.form == Form::Heading || last.plain.ends_with(':');
            is_of_a_task && !opening.contains(" and ")
                || is_lead_in
                    && (timing.is_vague
                        || pattern!(r"^(?:if|when|while|during|for|to)\b").is_match(opening)
                            && words::sets_condition(opening)
                            && !pattern!(r"\b(?:agents?|assistants?|ai|claude|llms?)\b").is_match(opening))
        };
        self.context().any(confines)
    }

    /// Whether the next sentence, or an item below, takes some of it back.
    fn has_exception(&self) -> bool {
        let below =
            self.outline.0.get(self.at + 1).filter(|next| next.lead == Some(self.at) || next.lead == self.block.lead);
        let next = self.block.sentences.get(self.index + 1).or(below.and_then(|below| below.sentences.first()));
        next.is_some_and(|next| pattern!(r"^\(?(?:(?:the )?(?:only |one |sole )?exceptions?\b|except\b|unless\b|only (?:do|run|use) (?:it|this|so|them)\b)|\b(?:may|can) be (?:run|used|edited) directly").is_match(&words::without_leave(&next.plain)))
    }

    /// The sentence as a directive that was not compiled, if it is one.
    fn directive(&self) -> Option<Directive> {
        let plain = &self.sentence.plain;
        let is_firm =
            pattern!(r"\b(?:never|always|must|do not|don't|should|required|forbidden|make sure|ensure)\b|^no ")
                .is_match(plain);
        let is_order = pattern!(
            r"(?:^|^[^§]{0,60}[:,] )(?:please |only )?(?:use|run|keep|add|write|follow|prefer|avoid|try|put|read|check|ask|update|include|make|create|place|name|treat|verify|document|test|remove|fix|handle|return|match|leave|start|stop|split|mark|wrap|commit|import|define|consider)\b",
        );
        if self.block.form == Form::Code
            || self.block.form == Form::Heading && !is_firm
            || !is_firm && !is_order.is_match(plain)
        {
            return None;
        }
        let names_command = self.sentence.spans().iter().any(|span| !code::commands(span, false).is_empty());
        let is_timed = pattern!(r"\b(?:if|when|unless|before|after|while)\b").is_match(plain);
        let reading = match plain {
            _ if self.is_example() => Reading::Example,
            _ if words::is_soft(plain) => Reading::Advice,
            _ if is_timed || self.is_for_an_occasion() || self.has_exception() => Reading::Conditional,
            _ if names_command && !is_firm && !offers::speaks_against(plain) => Reading::HowTo,
            _ => Reading::Judgement,
        };
        // An item says little without the words that it completes.
        let lead = self
            .outline
            .leads(self.block)
            .next()
            .filter(|lead| self.index == 0 && lead.form != Form::Heading)
            .and_then(|lead| lead.sentences.last());
        let text = match lead.filter(|lead| lead.plain.ends_with(':') && self.block.form == Form::Item) {
            Some(lead) => format!("{} … {}", lead.text, self.sentence.text),
            None => self.sentence.text.clone(),
        };
        Some(Directive { text: clip(&text, MOST_QUOTED_CHARS).to_owned(), line: self.sentence.line, reading })
    }
}
