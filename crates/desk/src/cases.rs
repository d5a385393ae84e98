//! Cases out to an analyst that comes for them, and opinions back in.

use std::ops::Range;

use assize_event::apply_stage;
use assize_event::wire::{Case, Ruling, Verdict};
use assize_home::{Home, Snapshot};
use assize_judge::{Settings, Submitted};
use schemars::JsonSchema;
use serde::Serialize;

use crate::{judge, ranking};

/// The name of an analyst that gives none.
pub const NAMELESS: &str = "agent";

/// What came of an opinion that was taken.
#[derive(Serialize, JsonSchema)]
pub struct Receipt {
    pub case: String,
    #[serde(skip)]
    pub ruling: Ruling,
    /// False if this very opinion had been handed in before.
    pub new: bool,
    pub verdict: Verdict,
    /// The audits that followed.
    pub audits: Vec<u64>,
}

/// The cases on which `analyst` has given no opinion, at these places in the order of urgency.
pub fn waiting(home: &Home, snapshot: &Snapshot, analyst: &str, places: Range<usize>) -> anyhow::Result<Vec<Case>> {
    judge(Settings::of(Some(home))?, Some(home))?.waiting((home, snapshot), &ranking(home)?, analyst, places)
}

pub fn submit(home: &Home, text: &str, analyst: &str) -> anyhow::Result<Receipt> {
    let (ranking, judge) = (ranking(home)?, judge(Settings::of(Some(home))?, Some(home))?);
    let mut writer = home.write(Vec::new())?;
    let Submitted { opinion, verdict, change } = judge.submit(home, &writer.snapshot, text, analyst)?;
    let new = change.is_some();
    if let Some((object, mut frame)) = change {
        apply_stage(&assize_audit::Audit, &mut frame)?;
        writer.replace(&object, home.stage(&frame)?)?;
    }
    // Even for an opinion that is known: its first submission may have been cut off before the audit.
    let audits = assize_audit::settle(&mut writer, &ranking)?;
    writer.commit(&[])?;
    Ok(Receipt { case: opinion.case, ruling: opinion.verdict, new, verdict, audits })
}

/// The name under which somebody hands in opinions.
pub fn analyst_name(text: &str) -> Result<String, &'static str> {
    let is_plain = text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte));
    if is_plain && (1..=64).contains(&text.len()) {
        Ok(text.to_owned())
    } else {
        Err("use up to 64 letters, digits, `-`, `_` and `.`")
    }
}
