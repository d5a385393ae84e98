//! `assize review` and `assize confirm`: a person's decisions, which outrank every analyst's.

use anyhow::{Context, bail, ensure};
use assize_event::wire::{Binding, Resolution, Status};
use assize_findings::{Finding, Ranking, Sighting};
use assize_home::records::{Arbitration, Confirmation, Dismissal};
use assize_home::{Home, Snapshot};
use assize_text::{count, visible};
use jiff::Timestamp;

use crate::arbitrate::Arbitrated;
use crate::exit::{Done, Outcome};
use crate::keys::Keys;
use crate::lookup::{self, Found};
use crate::{args, inspect, output};

const CONTEXT_STEPS: usize = 3;

pub fn confirm(args: &args::Confirm) -> Outcome {
    let (home, snapshot, ranking) = inspect::open(&args.home)?;
    let findings = snapshot.findings(&ranking.with_all_on());
    let finding = match lookup::find(&args.id, &snapshot, &findings)? {
        Some(Found::Finding(finding)) => finding,
        Some(Found::Audit(audit)) => findings
            .iter()
            .find(|finding| finding.key == audit.finding)
            .context("that audit's finding was withdrawn")?,
        Some(Found::Withdrawn(_)) => bail!("finding `{}` was withdrawn, so there is nothing to confirm", args.id),
        _ => bail!("no finding has the id `{}`: `assize report --all` lists them", args.id),
    };
    if finding.occurrences.iter().all(|sighting| sighting.by_person && sighting.status == Status::Confirmed) {
        // The first attempt may have been cut off before the audit.
        let mut writer = home.write(Vec::new())?;
        let minted = assize_audit::settle(&mut writer, &ranking)?;
        writer.commit(&[])?;
        output::mention_audits(&home, &minted);
        output::message(&format!("finding {} was already confirmed", finding.key));
    } else {
        decide(&home, &ranking, finding, true, &assize_secrets::mask(&args.reason))?;
    }
    Ok(Done::Well)
}

pub fn review(args: &args::Review) -> Outcome {
    let (home, snapshot, ranking) = inspect::open(&args.home)?;
    let mut findings: Vec<Finding> = snapshot.findings(&ranking).into_iter().filter_map(undecided).collect();
    findings.sort_by_key(|finding| !finding.occurrences.iter().any(Sighting::waits_for_person));
    let questions: Vec<&Arbitration> =
        snapshot.ledger.questions.values().filter(|one| one.status == Resolution::Deferred).collect();
    let all = findings.len() + questions.len();
    let mut review = Review { home: &home, snapshot: &snapshot, ranking: &ranking, keys: Keys::default(), decided: 0 };
    for number in 0..all {
        output::print(&format!("[{} of {all}] ", number + 1))?;
        let goes_on = match findings.get(number) {
            Some(finding) => review.finding(finding)?,
            None => review.question(questions[number - findings.len()])?,
        };
        output::print("\n")?;
        if !goes_on {
            break;
        }
    }
    match all {
        0 => output::print("Nothing is suspected or deferred.\n")?,
        _ => output::print(&format!("{} decided, {} left.\n", review.decided, all - review.decided))?,
    }
    Ok(Done::Well)
}

/// The finding with only those of its occurrences that a person has yet to decide, if it has any.
fn undecided(mut finding: Finding) -> Option<Finding> {
    let is_suspected = finding.status == Status::Suspected;
    finding.occurrences.retain(|sighting| is_suspected || sighting.waits_for_person());
    (finding.is_open() && !finding.occurrences.is_empty()).then_some(finding)
}

struct Review<'a> {
    home: &'a Home,
    snapshot: &'a Snapshot,
    ranking: &'a Ranking,
    keys: Keys,
    decided: usize,
}

/// Each method returns whether to go on. No lock is held while a person thinks, and each decision is recorded at once.
impl Review<'_> {
    fn finding(&mut self, finding: &Finding) -> anyhow::Result<bool> {
        output::print(&assize_report::finding_for_review(finding))?;
        loop {
            output::print("[c]onfirm  [d]ismiss  [s]kip  [e]vidence  [q]uit\n")?;
            match self.keys.next()? {
                None | Some('q') => return Ok(false),
                Some('s') => return Ok(true),
                Some(key @ ('c' | 'd')) => {
                    let reason =
                        if Keys::are_typed() { "in review, at a terminal" } else { "in review, by piped keys" };
                    decide(self.home, self.ranking, finding, key == 'c', reason)?;
                    self.decided += 1;
                    return Ok(true);
                }
                Some('e') => {
                    let lead = finding.lead();
                    let seqs: Vec<u64> = lead.signal().evidence().map(|evidence| evidence.seq).collect();
                    let frame = self.home.frame(self.snapshot.object_of(lead.session))?;
                    output::print(&assize_report::window(&frame, &seqs, CONTEXT_STEPS)?)?;
                }
                Some(_) => {}
            }
        }
    }

    /// Only an answer that the policies admitted can be chosen.
    fn question(&mut self, record: &Arbitration) -> anyhow::Result<bool> {
        let arbitrated = Arbitrated::load(self.home, record)?;
        let answers: Vec<String> = arbitrated
            .decision
            .tally
            .iter()
            .take(9)
            .map(|one| visible(&assize_arbiter::shown(&one.answer)).into_owned())
            .collect();
        let menu: String = answers.iter().zip(1..).map(|(answer, key)| format!("[{key}] {answer}  ")).collect();
        output::print(&arbitrated.text())?;
        let chosen = loop {
            output::print(&format!("{menu}[s]kip  [q]uit\n"))?;
            match self.keys.next()? {
                None | Some('q') => return Ok(false),
                Some('s') => return Ok(true),
                Some(key) => match key.to_digit(10).map(|digit| digit as usize) {
                    Some(chosen) if (1..=answers.len()).contains(&chosen) => break chosen,
                    _ => {}
                },
            }
        };
        let mut writer = self.home.write(Vec::new())?;
        let is_open = writer.snapshot.ledger.questions.get(&record.question).is_some_and(|now| now.chosen.is_none());
        ensure!(is_open, "somebody else has just answered this question");
        writer.record(&Arbitration {
            status: Resolution::Resolved,
            chosen: Some(chosen),
            time: Timestamp::now(),
            ..record.clone()
        })?;
        writer.commit(&[])?;
        self.decided += 1;
        output::print(&format!("chose {}\n", answers[chosen - 1])).map(|()| true)
    }
}

/// It covers the occurrences that the person was told of, and none that have come since.
fn decide(home: &Home, ranking: &Ranking, finding: &Finding, confirms: bool, reason: &str) -> anyhow::Result<()> {
    let Dismissal { finding: key, signals, reason, time, .. } =
        assize_audit::dismiss(finding, reason.to_owned(), false);
    let done = format!(
        "{} {key} ({}): {}\n",
        if confirms { "confirmed" } else { "dismissed" },
        finding.kind(),
        count(signals.len(), "occurrence")
    );
    let mut writer = home.write(Vec::new())?;
    match confirms {
        true => writer.record(&Confirmation { finding: key, signals, reason, time })?,
        false => writer.record(&Dismissal { finding: key, signals, always: false, reason, time })?,
    }
    let minted = assize_audit::settle(&mut writer, ranking)?;
    writer.commit(&[])?;
    output::print(&done)?;
    output::mention_audits(home, &minted);
    if confirms && minted.is_empty() && finding.audit.is_none() {
        output::message(
            match finding
                .occurrences
                .iter()
                .filter(|one| one.charge.rule.binding == Binding::Bound)
                .map(|one| one.charge.is_finished)
                .max()
            {
                None => "no audit: its rule is not BOUND",
                Some(false) => "no audit until its episode is over",
                Some(true) => "no audit until it is confirmed in a second session, or its kind is ranked `high`",
            },
        );
    }
    Ok(())
}
