//! The ledger, checked and folded into the home's state.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use anyhow::Context;
use assize_event::wire::Payload;
use assize_event::{Cause, Chain, Error, Event, Hash};
use assize_findings::{Decisions, Outcome};
use jiff::Timestamp;

use crate::grants::GrantBook;
use crate::records::{
    Admitted, Arbitration, Confirmation, Consent, Delivery, Dismissal, Disposition, Forgotten, Minted, Rewritten,
    SetAside, SinkSwitch, Standing,
};
use crate::{Cover, Hand, Home, LEDGER, STAGE};

#[derive(Default)]
pub struct Ledger {
    pub(crate) chain: Chain,
    /// Bytes after the last newline: a write that is under way, or was interrupted.
    pub torn_tail: Vec<u8>,
    /// The current frame of each slot.
    pub sessions: BTreeMap<String, Admitted>,
    /// Why frames are outlived, by slot. Earlier releases did not record it.
    pub rewritten: BTreeMap<String, Rewritten>,
    pub findings: BTreeMap<String, Standing>,
    pub audits: Vec<Minted>,
    pub dismissals: Vec<Dismissal>,
    pub confirmations: Vec<Confirmation>,
    pub dispositions: Vec<Disposition>,
    pub deliveries: Vec<Delivery>,
    pub set_aside: Vec<SetAside>,
    /// The digests of the requests to forget, and of the frames that they erased.
    pub requests: BTreeSet<String>,
    pub erased: BTreeSet<String>,
    /// The origins that have consent, and since when.
    pub consents: BTreeMap<String, Timestamp>,
    /// The latest switch of each sink, by name.
    pub sinks: BTreeMap<String, SinkSwitch>,
    /// The latest record of each question, by digest. A glance lacks those that a journal added.
    pub questions: BTreeMap<String, Arbitration>,
    pub hand: Hand,
    pub cover: Cover,
    grants: GrantBook,
    /// What people have said of each signal, oldest first: whether it is a fault, and the audit if it was a maintainer.
    rulings: BTreeMap<String, Vec<(bool, Option<u64>)>>,
    always_dismissed: BTreeSet<String>,
    /// For a glance: the last line of each journal before the chain starts, by stage.
    pub(crate) journals: BTreeMap<String, String>,
}

/// A person's decision on a finding.
pub struct Ruled<'a> {
    pub finding: &'a str,
    pub time: Timestamp,
    pub how: &'static str,
    pub said: String,
}

impl Home {
    pub fn ledger(&self) -> anyhow::Result<Ledger> {
        let (chain, torn_tail) = self.chain()?;
        let ledger = Ledger::of(&Chain::default(), chain).with_context(|| self.ledger_path().display().to_string())?;
        Ok(Ledger { torn_tail, ..ledger })
    }

    /// The whole ledger, checked, and its torn tail.
    pub(crate) fn chain(&self) -> anyhow::Result<(Chain, Vec<u8>)> {
        // A writer may replace a torn tail as it is read, and the two together look like damage.
        self.read_chain().or_else(|_| self.read_chain())
    }

    fn read_chain(&self) -> anyhow::Result<(Chain, Vec<u8>)> {
        let path = self.ledger_path();
        let mut bytes = assize_text::file::read_lines(&path, assize_event::MOST_LINE_BYTES)
            .with_context(|| format!("cannot read {}", path.display()))?;
        let last_newline = bytes.iter().rposition(|&byte| byte == b'\n');
        // A ledger that was saved again can be one long line, which no interrupted write leaves.
        let is_resaved = || matches!(Chain::parse(bytes.clone()), Err(Error::Fault(it)) if it.cause == Cause::Edited);
        let whole = last_newline.map_or_else(|| if is_resaved() { bytes.len() } else { 0 }, |last| last + 1);
        let torn_tail = bytes.split_off(whole);
        Ok((Chain::parse(bytes).with_context(|| path.display().to_string())?, torn_tail))
    }

    pub(crate) fn ledger_path(&self) -> PathBuf {
        self.root.join(LEDGER)
    }
}

impl Ledger {
    /// `earlier` is an excerpt of what comes before `chain`.
    pub(crate) fn of(earlier: &Chain, chain: Chain) -> Result<Ledger, Error> {
        let mut ledger = Ledger::default();
        earlier.events().chain(chain.events()).try_for_each(|event| ledger.apply(&event))?;
        Ok(Ledger { chain, ..ledger })
    }

    pub fn events(&self) -> usize {
        self.chain.next_seq() as usize
    }

    /// Each event's line, without its newline.
    pub fn lines(&self) -> impl Iterator<Item = &str> {
        self.chain.events().map(|event| event.line())
    }

    pub fn has_stage(&self, stage: &str) -> bool {
        self.chain.events().any(|event| event.stage() == stage)
    }

    pub fn head(&self) -> Hash {
        self.chain.head()
    }

    /// The frames that must be in the archive.
    pub fn objects(&self) -> BTreeSet<&str> {
        let current = self.sessions.values().map(|admitted| &admitted.object);
        let pinned = self.audits.iter().flat_map(|audit| &audit.objects).filter(|one| !self.erased.contains(*one));
        current.chain(pinned).map(String::as_str).collect()
    }

    pub fn require_frames_of(&self, audit: &Minted) -> anyhow::Result<()> {
        let (is_whole, number) = (audit.objects.iter().all(|object| !self.erased.contains(object)), audit.number);
        anyhow::ensure!(is_whole, "a session of audit {number} was forgotten; `assize show {number}` has what is left");
        Ok(())
    }

    /// The earlier frames of transcripts that lost or changed steps, other than by their client's doing.
    pub fn rewrites(&self) -> impl Iterator<Item = &Admitted> {
        let by_client = |slot: &String| self.rewritten.get(slot).is_some_and(|change| change.by_client);
        self.sessions.values().filter(move |admitted| admitted.outlived && !by_client(&admitted.slot))
    }

    pub fn decisions(&self) -> Decisions {
        let key = |standing: &Standing| ((standing.kind.clone(), standing.cause.clone()), standing.finding.clone());
        let ruled = |is_fault: bool| {
            let latest = self.rulings.iter().filter(|(_, all)| all.last().is_some_and(|last| last.0 == is_fault));
            latest.map(|(signal, _)| signal.clone()).collect()
        };
        let outcome = |one: &Disposition| {
            let (finding, disposition) = (self.finding_of(one.audit)?.to_owned(), one.disposition.clone());
            Some((one.audit, Outcome { finding, disposition, fixed: one.fixed }))
        };
        Decisions {
            keys: self.findings.values().map(key).collect(),
            causes: self.findings.values().filter_map(|one| Some((one.signal.clone()?, key(one).0))).collect(),
            audits: self.audits.iter().map(|audit| (audit.finding.clone(), audit.number)).collect(),
            dismissed: ruled(false),
            confirmed: ruled(true),
            always_dismissed: self.always_dismissed.clone(),
            grants: self.grants.grants.clone(),
            outcomes: self.dispositions.iter().filter_map(outcome).collect(),
        }
    }

    fn finding_of(&self, number: u64) -> Option<&str> {
        self.audits.iter().find(|audit| audit.number == number).map(|audit| audit.finding.as_str())
    }

    /// What people have decided, oldest first.
    pub fn history(&self) -> Vec<Ruled<'_>> {
        let ruled = |finding, time, how, said| Ruled { finding, time, how, said };
        let dismissed =
            self.dismissals.iter().map(|one| ruled(&one.finding, one.time, "Dismissed", one.reason.clone()));
        let confirmed =
            self.confirmations.iter().map(|one| ruled(&one.finding, one.time, "Confirmed", one.reason.clone()));
        let answered = self.dispositions.iter().filter_map(|one| {
            let version = one.fix_version.as_ref().map(|version| format!(", in {version}")).unwrap_or_default();
            let said = format!("{}{version} (audit {})", one.disposition, one.audit);
            Some(ruled(self.finding_of(one.audit)?, one.time, "Answered by the maintainer", said))
        });
        let mut all: Vec<_> = dismissed.chain(confirmed).chain(answered).collect();
        all.sort_by_key(|one| one.time);
        all
    }

    fn rule(&mut self, signals: &[String], is_fault: bool, audit: Option<u64>) {
        signals.iter().for_each(|signal| self.rulings.entry(signal.clone()).or_default().push((is_fault, audit)));
    }

    /// Adds an event in memory.
    pub(crate) fn append(&mut self, record: &impl Payload) -> Result<(), Error> {
        let mut chain = std::mem::take(&mut self.chain);
        let result = chain
            .append(STAGE, record)
            .and_then(|()| chain.events().rev().take(1).try_for_each(|event| self.apply(&event)));
        self.chain = chain;
        result
    }

    fn apply(&mut self, event: &Event) -> Result<(), Error> {
        // What lacks its touch is not obeyed, but what was erased is gone either way.
        if !self.cover.apply(&self.hand, event)? && !event.is::<Forgotten>() {
            return Ok(());
        }
        self.hand.apply(event)?;
        self.grants.apply(event)?;
        match event.kind() {
            Admitted::TYPE => {
                let admitted: Admitted = event.data()?;
                self.sessions.insert(admitted.slot.clone(), admitted);
            }
            Rewritten::TYPE => {
                let rewritten: Rewritten = event.data()?;
                self.rewritten.insert(rewritten.slot.clone(), rewritten);
            }
            Standing::TYPE => {
                let standing: Standing = event.data()?;
                self.findings.insert(standing.finding.clone(), standing);
            }
            Forgotten::TYPE => {
                let Forgotten { request, slots, objects, .. } = event.data()?;
                for slot in &slots {
                    self.sessions.remove(slot);
                    self.rewritten.remove(slot);
                }
                self.requests.insert(request);
                self.erased.extend(objects);
            }
            Minted::TYPE => self.audits.push(event.data()?),
            Dismissal::TYPE => {
                let dismissal: Dismissal = event.data()?;
                self.rule(&dismissal.signals, false, None);
                if dismissal.always {
                    self.always_dismissed.insert(dismissal.finding.clone());
                }
                self.dismissals.push(dismissal);
            }
            Confirmation::TYPE => {
                let confirmation: Confirmation = event.data()?;
                self.rule(&confirmation.signals, true, None);
                self.always_dismissed.remove(&confirmation.finding);
                self.confirmations.push(confirmation);
            }
            Disposition::TYPE => {
                let disposition: Disposition = event.data()?;
                // A maintainer who changes their mind takes their rejection back.
                self.rulings.values_mut().for_each(|all| all.retain(|(_, audit)| *audit != Some(disposition.audit)));
                self.rule(&disposition.dismisses, false, Some(disposition.audit));
                self.dispositions.push(disposition);
            }
            Consent::TYPE => match event.data()? {
                Consent { origin, given: true, time } => drop(self.consents.insert(origin, time)),
                Consent { origin, .. } => drop(self.consents.remove(&origin)),
            },
            SinkSwitch::TYPE => {
                let switch: SinkSwitch = event.data()?;
                self.sinks.insert(switch.sink.clone(), switch);
            }
            Arbitration::TYPE => {
                let arbitration: Arbitration = event.data()?;
                self.questions.insert(arbitration.question.clone(), arbitration);
            }
            Delivery::TYPE => self.deliveries.push(event.data()?),
            SetAside::TYPE => self.set_aside.push(event.data()?),
            _ => {}
        }
        Ok(())
    }
}
