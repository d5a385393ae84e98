//! One file's rules, and how each is cited.

use assize_event::wire::{self, RuleFile, RuleFileKind};
use assize_event::{build, short_id};
use assize_text::clip;

use crate::prefilter::Prefilter;
use crate::{PackError, Pattern, Rule, pack, prose};

const ID_LENGTH: usize = 12;

#[derive(Debug, Default)]
pub struct Book {
    pub rules: Vec<Rule>,
    /// The directives that gave no rule.
    pub others: Vec<Directive>,
    /// The commands that the file tells the agent to use.
    pub offers: Vec<Pattern>,
    /// Each limit that kept a part of the file from being read, with the first line at which it did.
    pub unread: Vec<(u64, &'static str)>,
    prefilter: Prefilter,
}

#[derive(Clone, Debug)]
pub struct Directive {
    pub text: String,
    pub line: u64,
    pub reading: Reading,
}

/// Why a directive is no rule.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Reading {
    /// It is firm, and no command or path shows whether it was kept.
    Judgement,
    Conditional,
    Advice,
    HowTo,
    Example,
}

impl Reading {
    pub fn is_for_analysts(self) -> bool {
        matches!(self, Reading::Judgement | Reading::Conditional | Reading::Advice)
    }

    pub fn reason(self) -> &'static str {
        match self {
            Reading::Judgement => "commands and paths cannot show it",
            Reading::Conditional => "it hangs on a condition that the record cannot settle",
            Reading::Advice => "it is advice",
            Reading::HowTo => "it says how, and sets no duty",
            Reading::Example => "it is an example",
        }
    }
}

impl Book {
    pub fn of(file: &RuleFile) -> Result<Book, PackError> {
        let book = match file.kind {
            RuleFileKind::Instructions => prose::read(&file.text),
            RuleFileKind::Pack => Book { rules: pack::read(&file.text)?, ..Book::default() },
            _ => Book::default(),
        };
        Ok(Book { prefilter: Prefilter::of(&book.rules), ..book })
    }

    pub(crate) fn new(rules: Vec<Rule>, others: Vec<Directive>, offers: Vec<Pattern>) -> Book {
        Book { rules, others, offers, ..Book::default() }
    }

    /// The places in `rules` of those whose words are in this text, besides the [`unfiltered`](Self::unfiltered) ones.
    pub fn rules_in<'a>(&'a self, text: &'a str) -> impl Iterator<Item = usize> + 'a {
        self.prefilter.rules_in(text)
    }

    pub fn unfiltered(&self) -> &[usize] {
        &self.prefilter.unfiltered
    }

    /// Whether messages, edits and tools' inputs must be searched too, and not only commands and paths.
    pub fn needs_texts(&self) -> bool {
        self.prefilter.needs_texts
    }
}

fn digest(parts: &[&str]) -> String {
    clip(&short_id(parts), ID_LENGTH).to_owned()
}

fn cited(file: &RuleFile, id: String, text: &str, line: u64) -> wire::Rule {
    build!(wire::Rule {
        id,
        text: text.to_owned(),
        binding: file.binding,
        proof: file.proof,
        file: Some(file.path.clone()),
        line: Some(line),
        commit: file.commit.clone(),
        version: Some(digest(&[text])),
        unproved: file.unproved.clone(),
    })
}

impl Directive {
    pub fn cited(&self, file: &RuleFile) -> wire::Rule {
        cited(file, digest(&["prose", &self.text]), &self.text, self.line)
    }
}

impl Rule {
    /// The rule as a finding quotes it. Its id outlasts rewording, and a move to another line or file.
    pub fn cited(&self, file: &RuleFile) -> wire::Rule {
        let mut check = self.demand.describe(true);
        if self.name.is_some() {
            // An operator's pack is read unmasked, so that its patterns stay whole.
            assize_secrets::mask_in_place(&mut check);
        }
        let by_demand = || digest(&[&self.demand.identity(), &file.only.join(" ")]);
        let mut rule = cited(file, self.name.clone().unwrap_or_else(by_demand), &self.text, self.line);
        if self.name.is_some() {
            rule.version = Some(digest(&[&self.text, &check]));
        }
        rule.check = Some(check);
        rule
    }
}

/// The directives of an instruction file that only an analyst can hold a session against.
pub fn prose_rules(file: &RuleFile) -> Vec<wire::Rule> {
    let others = if file.kind == RuleFileKind::Instructions { prose::read(&file.text).others } else { Vec::new() };
    others.iter().filter(|one| one.reading.is_for_analysts()).map(|one| one.cited(file)).collect()
}
