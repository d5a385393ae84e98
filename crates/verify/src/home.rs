//! Checks a whole home.

use anyhow::bail;
use assize_findings::Session;
use assize_home::{Home, Ledger};
use assize_text::{count, visible};
use rayon::prelude::*;

use crate::{Kept, Known};

/// Checks the ledger and its touches, every frame and audit that it names, and the index. The error lists every fault.
pub fn home(home: &Home) -> anyhow::Result<String> {
    home_against(home, None)
}

/// As [`home`], and that the ledger has only grown since these checkpoints were signed.
pub fn home_against(home: &Home, kept: Option<(&Kept, Option<&Known>)>) -> anyhow::Result<String> {
    let (ledger, unfinished) = settled(home)?;
    let (objects, indexed) = (ledger.objects(), home.indexed_sessions());
    let check_frame = |object: &&str| {
        let frame = home.frame(object)?;
        if indexed.get(*object).is_some_and(|summary| Session::of(&frame).ok().as_ref() != Some(summary)) {
            bail!("index.db: edited: it disagrees with frame {object}; delete it, and the next run builds it again");
        }
        Ok(())
    };
    let mut faults: Vec<String> =
        objects.par_iter().filter_map(|object| check_frame(object).err()).map(|error| format!("{error:#}")).collect();

    faults.extend(home.faults_of_forgetting(&ledger)?);
    for (audit, expected) in ledger.audits.iter().zip(1..) {
        faults.extend(
            (audit.number != expected)
                .then(|| format!("the ledger records audit {} where {expected} belongs", audit.number)),
        );
        faults.extend(home.audit(audit).err().map(|error| format!("{error:#}")));
    }
    faults.extend(
        ledger.questions.values().filter_map(|record| home.question(record).err()).map(|error| format!("{error:#}")),
    );
    let touches = assize_hand::review(home, &ledger);
    faults.extend(touches.faults);
    let mut notes: String = touches.notes.iter().map(|note| format!("{note}\n")).collect();
    match unfinished {
        Unfinished::Left(left) => faults.extend(left),
        Unfinished::UnderWay => notes += "a write is under way, and what it has yet to record was not checked\n",
    }
    let compared = match kept.map(|(kept, key)| kept.compare(&ledger, key)) {
        None => "No checkpoint was compared, so a ledger that was cut short or rewritten whole would pass too.".into(),
        Some(Ok(words)) => words,
        Some(Err(error)) => {
            faults.insert(0, format!("{error:#}"));
            String::new()
        }
    };
    if !faults.is_empty() {
        bail!("{} in {}:\n  {}", count(faults.len(), "fault"), home.root().display(), faults.join("\n  "));
    }
    for moved in &ledger.set_aside {
        notes += &format!("set aside from {}: aside/{}\n", visible(&moved.from), visible(&moved.digest));
    }
    Ok(format!(
        "intact: {}, {}, {}\n{notes}ledger head: {}\n{compared}",
        count(ledger.events(), "ledger event"),
        count(objects.len(), "frame"),
        count(ledger.audits.len(), "audit"),
        ledger.head(),
    ))
}

enum Unfinished {
    /// The faults, if any, that an interrupted write would leave.
    Left(Vec<String>),
    UnderWay,
}

/// A write that is under way looks like one that was interrupted. This tells them apart without waiting.
fn settled(home: &Home) -> anyhow::Result<(Ledger, Unfinished)> {
    let mut before = None;
    loop {
        // An audit's file comes before its line, so in this order no finished write is seen by half.
        let (files, ledger) = (home.audit_files()?, home.ledger()?);
        let unrecorded = files.into_iter().filter(|&number| number == 0 || number > ledger.audits.len() as u64);
        let cause = "not in the ledger: it was inserted, or the ledger was cut short, or a run was interrupted";
        let mut left: Vec<String> =
            unrecorded.map(|number| format!("{}: {cause}", home.audit_path(number).display())).collect();
        if !ledger.torn_tail.is_empty() {
            let line = ledger.events() + 1;
            left.push(format!(
                "ledger.ndjson: line {line}: cut short: if a run was interrupted, the next one sets this aside"
            ));
        }
        if left.is_empty() || before.as_ref() == Some(&left) {
            return Ok((ledger, Unfinished::Left(left)));
        }
        if home.is_being_written() {
            return Ok((ledger, Unfinished::UnderWay));
        }
        // Its writer may have finished just now.
        before = Some(left);
    }
}
