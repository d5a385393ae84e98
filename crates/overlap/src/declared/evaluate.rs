//! Holds one claim against the other claims and the recent sessions, as things are now.

use std::collections::BTreeSet;

use assize_home::records::claims::{Evaluation, Light, Liveness, LookedAt, Operation, Party, Sameness, Testimony};
use assize_text::path;
use jiff::Timestamp;
use rusqlite::Connection;

use super::claim::Claim;
use super::identity::Located;
use super::process::{self, Probe};
use super::rules::{self, Facts, Review, Rule};
use super::sessions::{self, Recent};
use super::tables::{self, MOST_OPEN};
use crate::LIVE_FOR;
use crate::observed::timestamp;

/// An evaluation stores no more, so that the ledger does not grow with the square of the claims.
const MOST_PARTIES: usize = 12;
const MOST_SESSIONS: usize = 200;

/// The tables and the sessions at one moment.
pub(super) struct Bench<'t> {
    tables: &'t Connection,
    now: Timestamp,
    pub sessions: Vec<Recent>,
}

pub(super) struct Life {
    pub liveness: Liveness,
    /// Why that is unknown, if it is.
    pub why: Rule,
    is_probed: bool,
    is_token_shared: bool,
}

impl<'t> Bench<'t> {
    pub fn new(tables: &'t Connection, now: Timestamp) -> anyhow::Result<Bench<'t>> {
        Ok(Bench { tables, now, sessions: sessions::recent(tables, now.as_millisecond(), None, MOST_SESSIONS)? })
    }

    pub fn life(&self, claim: &Claim) -> anyhow::Result<Life> {
        let now = self.now.as_millisecond();
        let workers = if claim.released.is_none() { tables::workers(self.tables, claim)? } else { Vec::new() };
        let probes: Vec<Probe> = workers.iter().map(process::probe).collect();
        let alive = probes.iter().filter(|probe| **probe == Probe::Alive).count();
        let is_at_work = || self.sessions.iter().any(|one| one.is_live(now) && one.is_claimant(&claim.made.declared));
        // A claim that names no process is not ended by the death of one that held its token before.
        let is_gone = claim.worker.is_some() && probes.first() == Some(&Probe::Gone);
        let liveness = match claim.released {
            Some(_) => Liveness::Inactive,
            None if alive > 0 => Liveness::Live,
            None if is_gone => Liveness::Unknown,
            None if now - claim.last_event.as_millisecond() <= LIVE_FOR || is_at_work() => Liveness::Live,
            None => Liveness::Unknown,
        };
        let why = if is_gone { Rule::ProcessGone } else { Rule::Silent };
        Ok(Life { liveness, why, is_probed: alive > 0 || is_gone, is_token_shared: alive > 1 })
    }

    pub fn evaluate(&self, claim: &Claim) -> anyhow::Result<Evaluation> {
        let subject = Located::of(claim);
        let (path, revision, own_life) = (subject.path(), subject.content().revision, self.life(claim)?);
        let candidates = tables::candidates(self.tables, claim, &path, &subject.ids())?;
        let (others, mut related): (Vec<Located>, _) =
            (candidates.claims.iter().map(Located::of).collect(), Vec::new());
        let all: Vec<&Located> = others.iter().chain([&subject]).collect();
        for other in &others {
            let is_traced = || subject.is_traced_among(&all) || other.is_traced_among(&all);
            let found =
                subject.compare(other).filter(|(identity, _)| *identity != Sameness::Unresolved || !is_traced());
            if let Some((identity, is_moved)) = found {
                related.push((self.life(other.claim)?, other, identity, is_moved));
            }
        }
        // A file that went long ago casts no doubt on every new one.
        related.retain(|(life, _, identity, _)| *identity != Sameness::Unresolved || life.liveness == Liveness::Live);
        let on_file = || {
            let others = related.iter().filter(|(_, _, identity, _)| *identity == Sameness::SameFile);
            others.map(|(life, other, ..)| (life, other.claim)).chain([(&own_life, claim)])
        };
        let is_produced = revision.is_some()
            && on_file().any(|(_, one)| one.ready.as_ref().is_some_and(|it| it.revision == revision));
        let review = |reviewer: &Claim| match &reviewer.made.observed {
            seen if seen.is_folder || claim.made.observed.is_folder => Review::Current,
            seen if seen.content.revision.is_none() => Review::Unexplained,
            seen if seen.content.revision == revision => Review::Current,
            _ if is_produced => Review::Superseded,
            _ => Review::Unexplained,
        };

        let mut parties = self.sessions_at(claim, &path, || review(claim))?;
        for (life, located, identity, is_moved) in &related {
            let (other, operations) = (located.claim, [claim.operation(), located.claim.operation()]);
            let (rule, signal) = rules::first_that_fits(&Facts {
                operations,
                identity: *identity,
                liveness: (life.liveness, life.why),
                is_own: other.made.instance == claim.made.instance,
                is_token_shared: life.is_token_shared || own_life.is_token_shared,
                review: review(if operations[0] == Operation::Review { claim } else { other }),
            })
            .outcome();
            let reviewed = |one: &Claim| one.made.observed.content.revision.clone();
            let notes = named([
                ("INTENDED_OVERLAP", intends(claim, other.id()) || intends(other, claim.id())),
                ("PROBE_UNAVAILABLE", life.liveness == Liveness::Live && !life.is_probed),
                ("ARTIFACT_MOVED", *is_moved),
                ("ARTIFACT_REPLACED", other.released.is_none() && located.is_replaced()),
                ("REVIEW_REVISIONS_DIFFER", operations == [Operation::Review; 2] && reviewed(claim) != reviewed(other)),
            ]);
            parties.push(Party {
                id: other.id().to_owned(),
                evidence: other.testimony(),
                actor: other.made.declared.actor.clone(),
                operation: operations[1],
                identity: *identity,
                liveness: life.liveness,
                signal,
                rule: rule.to_owned(),
                line: None,
                notes,
                time: other.made.time,
            });
        }

        let is_behind =
            |one: &Claim| one.released.is_none() && !one.made.observed.is_folder && one.content().revision != revision;
        let has_changed = !claim.made.observed.is_folder && !is_produced && on_file().any(|(_, one)| is_behind(one));
        let has_writer = on_file().any(|(life, one)| {
            life.liveness == Liveness::Live && one.operation() == Operation::Write && is_behind(one)
        });
        let notes = named([
            ("SUBJECT_INACTIVE", claim.released.is_some()),
            ("OWN_PROCESS_GONE", own_life.liveness == Liveness::Unknown && own_life.why == Rule::ProcessGone),
            ("ARTIFACT_REPLACED", subject.is_replaced()),
            ("CHANGE_DURING_LIVE_WRITE", has_changed && has_writer),
            ("UNATTRIBUTED_CHANGE", has_changed && !has_writer),
        ]);
        parties
            .sort_by_key(|party| (party.signal, party.liveness == Liveness::Inactive, std::cmp::Reverse(party.time)));
        let unresolved = candidates
            .is_cut
            .then(|| format!("more than {MOST_OPEN} claims on it are open, and only so many were compared"));
        let doubt = if unresolved.is_some() { Light::Unknown } else { Light::Clear };
        let left_out = parties.drain(parties.len().min(MOST_PARTIES)..).count() as u64;
        Ok(Evaluation {
            claim: claim.id().to_owned(),
            signal: parties.first().map_or(doubt, |worst| worst.signal.min(doubt)),
            revision,
            others: parties,
            left_out,
            unresolved,
            notes,
            looked_at: LookedAt { claims: candidates.claims.len() as u64, ..self.looked_at(Some(claim))? },
            time: self.now,
        })
    }

    /// What is known of sessions. `grown` counts those in a claim's project, or else all.
    pub fn looked_at(&self, claim: Option<&Claim>) -> anyhow::Result<LookedAt> {
        let is_near = |session: &Recent| {
            claim.map(|claim| &claim.made.observed).is_none_or(|seen| {
                seen.repository.as_ref() == Some(&session.project) || path::is_within(&seen.path, &session.root)
            })
        };
        let grown = self.sessions.iter().filter(|session| session.has_grown && is_near(session)).count() as u64;
        let (sessions, transcripts_read) = sessions::coverage(self.tables, self.now.as_millisecond())?;
        Ok(LookedAt { claims: 0, sessions, grown, transcripts_read })
    }

    /// Each session whose transcript shows it at the file, with the worst that it makes of the claim.
    fn sessions_at(&self, claim: &Claim, path: &str, review: impl Fn() -> Review) -> anyhow::Result<Vec<Party>> {
        let (now, shared, mut parties) = (self.now.as_millisecond(), claim.shared_path(), Vec::new());
        let own: Vec<&Recent> = self.sessions.iter().filter(|one| one.is_claimant(&claim.made.declared)).collect();
        let paths = [Some(path), shared.as_deref()];
        for touched in sessions::touches(self.tables, paths, claim.made.observed.is_folder, MOST_SESSIONS)? {
            let known = self.sessions.iter().find(|session| session.slot == touched.slot).cloned();
            let older = || sessions::recent(self.tables, now, Some(&touched.slot), 1).map(|mut found| found.pop());
            let Some(session) = known.map_or_else(older, |known| Ok(Some(known)))? else { continue };
            let operation = if touched.is_write { Operation::Write } else { Operation::Read };
            let liveness = if session.holds(&touched, now) { Liveness::Live } else { Liveness::Inactive };
            if liveness == Liveness::Inactive && !touched.is_write {
                continue;
            }
            let identity =
                if path::is_within(&touched.path, path) { Sameness::SameFile } else { Sameness::OtherCheckout };
            let (rule, signal) = rules::first_that_fits(&Facts {
                operations: [claim.operation(), operation],
                identity,
                liveness: (liveness, Rule::Silent),
                is_own: session.is_claimant(&claim.made.declared) || own.iter().any(|own| own.is_kin(&session)),
                is_token_shared: false,
                review: review(),
            })
            .outcome();
            parties.push(Party {
                notes: named([("INTENDED_OVERLAP", intends(claim, &session.id))]),
                id: session.id,
                evidence: Testimony::Transcript,
                actor: session.format,
                operation,
                identity,
                liveness,
                signal,
                rule: rule.to_owned(),
                line: touched.line,
                time: timestamp(touched.time),
            });
        }
        let mut seen = BTreeSet::new();
        parties.sort_by_key(|party| (party.signal, party.operation != Operation::Write));
        parties.retain(|party| seen.insert(party.id.clone()));
        Ok(parties)
    }
}

fn intends(claim: &Claim, other: &str) -> bool {
    claim.intended_with.iter().any(|id| id == other)
}

fn named<const N: usize>(notes: [(&str, bool); N]) -> Vec<String> {
    notes.into_iter().filter(|(_, holds)| *holds).map(|(name, _)| name.to_owned()).collect()
}
