//! `assize review` and `assize confirm`: a person's decisions, which outrank every analyst's.

use anyhow::ensure;
use assize_desk::lookup;
use assize_desk::questions::{self, Arbitrated};
use assize_event::wire::{Resolution, Status};
use assize_findings::{Finding, Ranking, Sighting};
use assize_hand::{Queued, Way};
use assize_home::records::Arbitration;
use assize_home::{Home, Snapshot};
use assize_text::visible;

use crate::exit::{Done, Outcome};
use crate::keys::Keys;
use crate::{args, inspect, output};

const CONTEXT_STEPS: usize = 3;

pub fn confirm(args: &args::Confirm) -> Outcome {
    let (home, snapshot, ranking) = inspect::open(&args.home)?;
    let findings = snapshot.findings(&ranking.with_all_on());
    let finding = lookup::finding(&args.id, &snapshot, &findings)?;
    if finding.occurrences.iter().all(|sighting| sighting.by_person && sighting.status == Status::Confirmed) {
        // The first attempt may have been cut off before the audit.
        let mut writer = home.write(Vec::new())?;
        let minted = assize_audit::settle(&mut writer, &ranking)?;
        writer.commit(&[])?;
        output::mention_audits(&home, &minted);
        output::message(&format!("finding {} was already confirmed", finding.key));
    } else {
        decide(&home, &ranking, finding, true, &args.reason)?;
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
                    match decide(self.home, self.ranking, finding, key == 'c', reason) {
                        Err(queued) if queued.is::<Queued>() => output::print(&format!("{queued}\n"))?,
                        decided => decided?,
                    }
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
        output::print(&crate::arbitrate::text(&arbitrated))?;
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
        let is_recorded = questions::answer(self.home, record, chosen, None)?.is_some();
        ensure!(is_recorded, "somebody else has just answered this question");
        self.decided += 1;
        output::print(&format!("chose {}\n", answers[chosen - 1])).map(|()| true)
    }
}

fn decide(home: &Home, ranking: &Ranking, finding: &Finding, confirms: bool, reason: &str) -> anyhow::Result<()> {
    let decided = assize_desk::decide::finding(home, ranking, finding, confirms, reason, Way::Queue)?;
    output::print(&(decided.receipt + "\n"))?;
    output::mention_audits(home, &decided.minted);
    decided.no_audit.into_iter().for_each(output::message);
    Ok(())
}
