//! An analyst's answer counts only if it fits its case.

use assize_event::wire::{Case, Opinion, Ruling};
use assize_secrets::mask_in_place;

/// The error says what to correct.
pub(crate) fn opinion(line: &str, case: &Case, analyst: &str) -> Result<Opinion, String> {
    let mut opinion: Opinion =
        serde_json::from_str(line).map_err(|error| format!("the answer is not an opinion: {error:.300}"))?;
    if opinion.case != case.id {
        return Err("`case` is not the id of the case that was sent".into());
    }
    if !opinion.signals.iter().all(|id| case.signals.iter().any(|signal| signal.id == *id)) {
        return Err("`signals` names a signal that is not in the case".into());
    }
    if opinion.confidence.is_some_and(|confidence| !(0.0..=1.0).contains(&confidence)) {
        return Err("`confidence` must be from 0 to 1".into());
    }
    if opinion.verdict == Ruling::Drift && opinion.prosecution.trim().is_empty() {
        return Err("DRIFT needs a `prosecution`".into());
    }
    for (quote, number) in opinion.quotes.iter().zip(1..) {
        let step = case
            .steps
            .iter()
            .find(|step| step.id() == quote.step)
            .ok_or(format!("quote {number} names a step that is not in the case"))?;
        if !step.texts().iter().any(|text| text.contains(&quote.text)) {
            return Err(format!("quote {number} is not in the step that it names"));
        }
    }
    opinion.analyst = analyst.to_owned();
    [&mut opinion.prosecution, &mut opinion.defence].into_iter().for_each(mask_in_place);
    Ok(opinion)
}
