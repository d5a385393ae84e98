//! Limits on the patterns in rules. A pattern that would not compile must be refused, or it would match nothing.

use regex_syntax::hir::{Class, Hir, HirKind};

use crate::{Demand, Expression, Selector, When};

const MOST_PATTERN_BYTES: usize = 16 << 10;
const MOST_BRACES_DEEP: usize = 16;
/// An expression below this size is sure to compile, so that can wait until it is needed.
const SURELY_SMALL: usize = 1 << 20;
const MOST_COMPILED_BYTES: usize = 256 << 20;
/// What a compiled expression takes for each byte or range of characters that it names.
const STATE_BYTES: usize = 64;

pub(crate) fn check_length(what: &str, pattern: &str) -> Result<(), String> {
    if pattern.len() > MOST_PATTERN_BYTES {
        return Err(format!("{what} is longer than {} KiB", MOST_PATTERN_BYTES >> 10));
    }
    Ok(())
}

pub(crate) fn check_glob(glob: &str) -> Result<(), String> {
    let mut depth = 0_usize;
    let is_too_deep = glob.bytes().any(|byte| {
        depth = (depth + usize::from(byte == b'{')).saturating_sub(usize::from(byte == b'}'));
        depth > MOST_BRACES_DEEP
    });
    if is_too_deep {
        return Err(format!("the braces of a glob are nested more than {MOST_BRACES_DEEP} deep"));
    }
    check_length("a glob", glob)
}

/// Roughly the bytes that it takes once it is compiled. The parser has bounded its depth.
pub(crate) fn compiled_size(expression: &Hir) -> usize {
    let own = match expression.kind() {
        HirKind::Literal(literal) => literal.0.len(),
        HirKind::Class(Class::Unicode(class)) => {
            class.ranges().iter().map(|range| range.end().len_utf8().div_ceil(3)).sum()
        }
        HirKind::Class(Class::Bytes(class)) => class.ranges().len(),
        HirKind::Repetition(repeat) => {
            return compiled_size(&repeat.sub).saturating_mul(repeat.max.unwrap_or(repeat.min).max(1) as usize);
        }
        _ => 1,
    };
    expression.kind().subs().iter().map(compiled_size).fold(own * STATE_BYTES, usize::saturating_add)
}

/// The size of a pack's large expressions so far.
#[derive(Default)]
pub(crate) struct Compiled(usize);

impl Compiled {
    pub fn add(&mut self, demand: &Demand) -> Result<(), String> {
        for expression in selectors(demand).into_iter().flat_map(expressions) {
            if expression.size > SURELY_SMALL {
                expression.check()?;
                self.0 = self.0.saturating_add(expression.size);
            }
            if self.0 > MOST_COMPILED_BYTES {
                return Err(format!(
                    "the pack's large expressions take over {} MiB once they are compiled",
                    MOST_COMPILED_BYTES >> 20
                ));
            }
        }
        Ok(())
    }
}

fn selectors(demand: &Demand) -> Vec<&Selector> {
    match demand {
        Demand::Never(act) => vec![act],
        Demand::AtMost(limit) => vec![&limit.act],
        Demand::Spell(grammar) => vec![&grammar.command],
        Demand::Follow(machine) => machine.entries.iter().map(|(act, _)| act).collect(),
        Demand::Do(duty) => match &duty.when {
            When::Before(act) | When::After(act) => vec![&duty.act, act],
            _ => vec![&duty.act],
        },
    }
}

fn expressions(act: &Selector) -> impl Iterator<Item = &Expression> {
    [&act.says, &act.text, &act.text_lacks, &act.message, &act.message_lacks].into_iter().flatten()
}
