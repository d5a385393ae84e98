//! Claims that agents declare. Each command is one turn at the home's lock, and a refusal writes nothing.

mod claim;
mod evaluate;
mod identity;
mod process;
mod rules;
mod sessions;
mod tables;
mod target;
mod views;

use std::path::Path;

use anyhow::{Context, bail, ensure};
use assize_event::short_id;
use assize_home::records::claims::{
    ClaimAct, ClaimUpdate, Claimed, Declaration, Evaluation, Light, Observation, Operation, Remark,
};
use assize_home::{Home, Journal};
use assize_text::path;
use jiff::Timestamp;

pub use self::claim::Claim;
use self::evaluate::Bench;
use self::identity::Located;
pub use self::rules::meaning;
pub use self::sessions::Recent;
use self::tables::Tables;
use self::target::Presence;
pub use self::target::Target;
pub use self::views::{Entry, Metrics, Standing, Status, held};

const ID_DIGITS: usize = 12;
const MOST_NOTE_CHARS: usize = 4000;

/// Holds the home's lock. Nothing counts until [`close`](Desk::close).
pub struct Desk<'h> {
    journal: Journal<'h, Tables>,
    pub now: Timestamp,
    /// The process that the caller says it works for.
    pub worker: Option<u32>,
}

/// What is said of a claim that exists.
#[derive(Default)]
pub struct Words {
    pub token: Option<String>,
    pub operator: Option<String>,
    pub note: Option<String>,
    pub relation: Option<String>,
    pub relates_to: Option<String>,
}

pub fn new_token() -> anyhow::Result<String> {
    let mut bytes = [0; 16];
    getrandom::fill(&mut bytes).map_err(|error| anyhow::anyhow!("cannot make a token: {error}"))?;
    Ok(format!("{:032x}", u128::from_le_bytes(bytes)))
}

fn instance_of(token: &str) -> String {
    short_id(&["instance", token])
}

fn masked(text: String) -> anyhow::Result<String> {
    ensure!(text.chars().count() <= MOST_NOTE_CHARS, "a name or a note may have {MOST_NOTE_CHARS} characters at most");
    Ok(assize_secrets::mask(&text).into_owned())
}

fn masked_if_any(text: Option<String>) -> anyhow::Result<Option<String>> {
    text.map(masked).transpose()
}

impl<'h> Desk<'h> {
    pub fn open(home: &'h Home) -> anyhow::Result<Desk<'h>> {
        // The time is taken after the wait for the lock, so that it follows the order of the ledger.
        Ok(Desk { journal: home.journal()?, now: Timestamp::now(), worker: None })
    }

    pub fn close(self) -> anyhow::Result<()> {
        self.journal.commit()
    }

    pub fn find(&self, id: &str) -> anyhow::Result<Claim> {
        Ok(tables::find(self.journal.tables(), id)?.1)
    }

    /// The declaration's `target` is filled in here.
    pub fn claim(&mut self, declared: Declaration, target: &Target, token: &str) -> anyhow::Result<Claim> {
        let declared = Declaration {
            target: target.given.clone(),
            recorded_by: masked_if_any(declared.recorded_by.filter(|recorder| *recorder != declared.actor))?,
            project: masked(declared.project)?,
            actor: masked(declared.actor)?,
            session: masked_if_any(declared.session)?,
            relates_to: declared.relates_to.map(|id| self.party(&id)).transpose()?,
            note: masked_if_any(declared.note)?,
            ..declared
        };
        let checkout = assize_authority::checkout_of(Path::new(&target.path), |top| self.first_commit_of(top));
        let (root, repository) = checkout.unzip();
        let observed = Observation {
            path: target.path.clone(),
            is_folder: target.is_folder,
            root: root.unwrap_or_else(|| target.root.clone()),
            repository,
            content: Presence::of(&target.path).content(&target.path),
            worker: self.worker.map(process::named),
        };
        let id = short_id(&[token, &self.journal.next_seq().to_string(), &self.now.to_string()]);
        let (claim, instance) = (id[..ID_DIGITS].to_owned(), instance_of(token));
        let claimed = Claimed { claim, instance, declared, observed, time: self.now };
        self.journal.record(&claimed)?;
        Ok(Claim::new(claimed))
    }

    /// What an earlier claim found to be a checkout's identity, which may have taken a walk through all its history.
    fn first_commit_of(&self, top: &str) -> Option<String> {
        let query = "SELECT json FROM claims WHERE open = ?2 AND path > ?1 || '/' AND path < ?1 || '0' LIMIT 4";
        let select = |open| tables::select::<Claim>(self.journal.tables(), query, (top, open)).unwrap_or_default();
        let mut seen = [true, false].into_iter().flat_map(select).map(|claim| claim.made.observed);
        seen.find(|seen| seen.root == top)?.repository
    }

    /// The whole id of a claim, or of a recent session.
    fn party(&self, id: &str) -> anyhow::Result<String> {
        let query = "SELECT DISTINCT json_quote(id) FROM recent_sessions WHERE id = ?1 OR length(?1) >= 4 AND instr(id, ?1) = 1";
        match (self.find(id), tables::select::<String>(self.journal.tables(), query, [id])?.as_slice()) {
            (Ok(claim), _) => Ok(claim.made.claim),
            (_, [session]) => Ok(session.clone()),
            (Err(error), _) => Err(error.context("--relates-to names no one claim or recent session")),
        }
    }

    /// Records the evaluation, and returns it with its number.
    pub fn evaluate(&mut self, claim: &Claim) -> anyhow::Result<(u64, Evaluation)> {
        let (number, evaluation) = (self.journal.next_seq(), self.look(claim)?);
        self.journal.record(&evaluation)?;
        Ok((number, evaluation))
    }

    /// Evaluates, and records nothing.
    pub fn look(&self, claim: &Claim) -> anyhow::Result<Evaluation> {
        Bench::new(self.journal.tables(), self.now)?.evaluate(claim)
    }

    pub fn update(&mut self, id: &str, act: ClaimAct, words: Words) -> anyhow::Result<ClaimUpdate> {
        let claim = self.find(id)?;
        let id = claim.id().to_owned();
        if let Some(time) = claim.released {
            bail!("claim {id} was already released, at {time:.0}");
        }
        match (&words.operator, &words.token) {
            (Some(_), _) => {}
            (_, Some(token)) => {
                ensure!(instance_of(token) == claim.made.instance, "that is not the token of claim {id}")
            }
            _ => bail!("claim {id} answers only to its token: give --instance, which `claim` printed"),
        }
        let observed = (act == ClaimAct::Ready).then(|| Located::of(&claim).content());
        let before = &claim.made.observed.content;
        // A file that has no hash now and had one, or the reverse, is another only if it came or went.
        let has_changed = observed.as_ref().is_some_and(|now| match (&now.revision, &before.revision) {
            (Some(now), Some(before)) => now != before,
            _ => now.file_id.is_some() != before.file_id.is_some(),
        });
        let update = ClaimUpdate {
            claim: id,
            act,
            worker: self.worker.filter(|_| words.operator.is_none()).map(process::named),
            operator: masked_if_any(words.operator)?,
            note: masked_if_any(words.note)?,
            relation: words.relation,
            relates_to: words.relates_to.map(|id| self.party(&id)).transpose()?,
            observed,
            reclassified: has_changed && claim.operation() != Operation::Write,
            time: self.now,
        };
        self.journal.record(&update)?;
        Ok(update)
    }

    /// A grade of an evaluation, or with none an intervention. Returns the event's number.
    pub fn remark(
        &mut self,
        operator: String,
        grade: Option<(u64, String)>,
        note: Option<String>,
    ) -> anyhow::Result<u64> {
        if let Some((number, truth)) = &grade {
            let signal: Light = self.evaluation(*number)?.signal;
            let fits = truth.strip_prefix("false-").is_none_or(|said| said.eq_ignore_ascii_case(&signal.to_string()));
            ensure!(fits, "evaluation {number} said {signal}, so it cannot be {truth}");
        }
        let (number, (evaluation, truth)) = (self.journal.next_seq(), grade.unzip());
        let (operator, note) = (masked(operator)?, masked_if_any(note)?);
        self.journal.record(&Remark { operator, evaluation, truth, note, time: self.now })?;
        Ok(number)
    }

    pub fn evaluation(&self, number: u64) -> anyhow::Result<Evaluation> {
        let query = "SELECT line -> 'data' FROM claim_events WHERE seq = ? AND type = 'claim-evaluation'";
        let found = tables::select(self.journal.tables(), query, [i64::try_from(number).unwrap_or(-1)])?.pop();
        found.with_context(|| format!("there is no evaluation {number}: `assize overlap history` lists them"))
    }
}

impl Claim {
    /// Its target as a person would name it.
    pub fn shown(&self) -> String {
        let observed = &self.made.observed;
        format!("{}{}", path::shown_from(&observed.path, &observed.root), if observed.is_folder { "/**" } else { "" })
    }
}
