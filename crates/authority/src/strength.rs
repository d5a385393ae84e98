//! Proofs decay: checkouts are deleted and reflogs expire. What was once proved is kept.

use assize_event::wire::{Binding, Project, Proof, RuleFile, RuleFileKind, Seal, TaskFile, stage};
use assize_event::{Error, Frame};

/// Whether a flag has named a repository or a revision.
#[derive(Clone, Copy, PartialEq)]
pub enum Told {
    Nothing,
    /// Only a proof of another repository outranks it.
    Where,
    /// A key is enrolled, and anybody can give a flag: it may add rules to a session, and take none away.
    WhereUnsigned,
}

/// Gives a newly bound frame the binding of an earlier frame of its session, if that proved more.
pub fn keep_stronger(frame: &mut Frame, earlier: &Frame, told: Told) -> Result<(), Error> {
    let (Some(old), Some(new)) = (earlier.seal_of(stage::BIND), frame.seal_of(stage::BIND)) else { return Ok(()) };
    let (old, new): (Seal, Seal) = (old.data()?, new.data()?);
    let [was, is] = [earlier, frame].map(|frame| frame.all::<Project>().map(|mut all| all.pop().unwrap_or_default()));
    let (was, is, old_files) = (was?, is?, bound(earlier)?);
    let is_weaker = if was.unbound.is_none() && is.unbound.is_some() {
        true
    } else if told == Told::WhereUnsigned {
        let new_files = bound(frame)?;
        let is_kept = |old: &RuleFile| new_files.iter().any(|new| new.text == old.text && new.binding >= old.binding);
        !old_files.iter().all(is_kept)
    } else if told == Told::Where {
        was.id != is.id && old_files.iter().any(|file| matches!(file.proof, Proof::Commit | Proof::Captured))
    } else {
        // Another release may rightly find other files.
        old.version == new.version && has_lost_proof(&bound(frame)?, &old_files)
    };
    if !is_weaker {
        return Ok(());
    }
    frame.rewind_to(stage::INGEST)?;
    frame.append(stage::BIND, &was)?;
    earlier.all::<TaskFile>()?.iter().try_for_each(|file| frame.append(stage::BIND, file))?;
    old_files.iter().try_for_each(|file| frame.append(stage::BIND, file))?;
    frame.append(stage::BIND, &old)
}

fn bound(frame: &Frame) -> Result<Vec<RuleFile>, Error> {
    frame
        .events()
        .filter(|event| event.is::<RuleFile>() && event.stage() == stage::BIND)
        .map(|event| event.data())
        .collect()
}

fn has_lost_proof(new: &[RuleFile], old: &[RuleFile]) -> bool {
    // A better proof may show that a likely file was never there.
    let has_better = new.iter().any(|file| file.binding == Binding::Bound && file.kind != RuleFileKind::Protocol);
    let is_lost = |old: &RuleFile| {
        let is_outranked = has_better && old.binding < Binding::Bound && old.commit.is_some();
        !is_outranked && !new.iter().any(|new| new.path == old.path && new.binding >= old.binding)
    };
    old.iter().any(is_lost)
}
