//! Asking for a go. This is the only way to use a grant, and it can give none but what a person has armed.

use std::time::{Duration, Instant};

use assize_findings::grant::spelling;
use assize_home::Home;
use assize_home::records::requests::{Granted, RequestAct, RequestUpdate, Requested};
use assize_secrets::mask;
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::signed::Subject;
use crate::tables::{self, Journal};
use crate::{Problem, Request, State, input, request, standing};

/// More would bury the one that matters.
const MOST_PENDING: usize = 100;
const POLL: Duration = Duration::from_millis(200);

/// A request for a go. To ask again is the way to learn the answer, and to use the grant.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Ask {
    /// The exact command, on one line.
    pub operation: String,
    /// The whole path of the folder in which it is to run.
    pub place: String,
    /// Why, for the person.
    pub reason: Option<String>,
    /// Who asks.
    pub agent: Option<String>,
    /// For how long the go is wanted. Without it, for one use.
    #[schemars(range(min = 1, max = 60))]
    pub minutes: Option<u8>,
}

#[derive(Debug, Serialize, JsonSchema)]
#[schemars(rename = "RequestAnswer")]
pub struct Answer {
    /// Act only if this is true.
    pub go: bool,
    /// Whether the brake is on.
    pub braked: bool,
    pub why: String,
    pub request: Request,
}

pub fn ask(home: &Home, ask: Ask) -> anyhow::Result<Answer> {
    let asked = checked(home, &ask)?;
    tables::write(home, |journal, time| {
        let (open, is_braked) = (request::open(journal.tables(), time)?, journal.hand().brake.is_some());
        let is_same = |known: &&Request| {
            (&known.operation, &known.place, &known.exact) == (&asked.operation, &asked.place, &asked.exact)
        };
        let mut known = None;
        for same in open.iter().filter(is_same) {
            if same.state == State::Pending && known.is_none() || is_usable(journal, same)? {
                known = Some(same);
            }
        }
        if let Some(known) = known.filter(|known| is_braked || known.state == State::Granted) {
            return take(journal, known.number, time);
        }
        // Whoever asks again to learn the answer must learn a no too, and not put the question anew.
        let denied = request::denied(journal.tables(), time)?;
        if let Some(denied) = denied.iter().filter(is_same).find(|one| one.has_untold_no() && !is_braked) {
            return take(journal, denied.number, time);
        }
        let class = if is_braked { None } else { standing::passing(journal, &asked, time)? };
        let pending = open.iter().filter(|one| one.state == State::Pending).count();
        let number = match known {
            Some(known) => known.number,
            None if pending >= MOST_PENDING && class.is_none() && !is_braked => {
                return Err(Problem::Conflict(format!("{pending} requests are pending: wait for some answers")).into());
            }
            None => {
                let number = tables::count(journal.tables(), "SELECT max(number) FROM requests", [])? + 1;
                journal.record(&Requested { request: number, time, ..asked.clone() })?;
                number
            }
        };
        let go = class.is_some();
        if go {
            let Requested { operation, place, .. } = asked;
            journal.record(&Granted { request: number, operation, place, minutes: None, class, time })?;
        } else if is_braked {
            journal.record(&RequestUpdate { request: number, act: RequestAct::Braked, note: None, time })?;
        }
        Ok(Answer::new(request::find(journal.tables(), number, time)?, go, is_braked))
    })
}

/// Waits for the answer to this one request. Of several that wait for a single-use grant, one gets the go.
pub fn ask_and_wait(
    home: &Home,
    asked: Ask,
    patience: Duration,
    on_pending: impl FnOnce(&Request),
) -> anyhow::Result<Answer> {
    let (started, answer) = (Instant::now(), ask(home, asked)?);
    if answer.request.state != State::Pending || answer.braked || patience.is_zero() {
        return Ok(answer);
    }
    on_pending(&answer.request);
    let number = answer.request.number;
    while let Some(left) = patience.checked_sub(started.elapsed()) {
        std::thread::sleep(left.min(POLL));
        if crate::request(home, number)?.state != State::Pending || home.hand()?.brake.is_some() {
            break;
        }
    }
    tables::write(home, |journal, time| take(journal, number, time))
}

/// Uses the request's grant, if it has one. The go counts only once the use is in the ledger.
fn take(journal: &mut Journal, number: u64, time: Timestamp) -> anyhow::Result<Answer> {
    let is_braked = journal.hand().brake.is_some();
    let request = request::find(journal.tables(), number, time)?;
    let go = !is_braked && is_usable(journal, &request)?;
    if go || !is_braked && request.has_untold_no() {
        let act = if go { RequestAct::Passed } else { RequestAct::Told };
        journal.record(&RequestUpdate { request: number, act, note: None, time })?;
    }
    Ok(Answer::new(request::find(journal.tables(), number, time)?, go, is_braked))
}

fn is_usable(journal: &Journal, request: &Request) -> anyhow::Result<bool> {
    let granted = request.grant(request.minutes, request.asked);
    Ok(request.state == State::Granted
        && Subject::Grant(request.number).is_signed(journal.tables(), journal.hand(), &granted)?)
}

/// With no number yet.
fn checked(home: &Home, ask: &Ask) -> anyhow::Result<Requested> {
    let (given, folder) = (input::line("operation", &ask.operation)?, input::folder("place", &ask.place)?);
    let (operation, place) = (mask(&spelling(&mask(given))).into_owned(), mask(&folder).into_owned());
    let mut exact = None;
    if operation != spelling(given) || place != folder {
        // Operations that differ only in a secret look the same, and a grant for one is none for the other.
        let key = blake3::derive_key("assize request", &home.fingerprint_key()?);
        exact = Some(blake3::keyed_hash(&key, format!("{}\n{folder}", spelling(given)).as_bytes()).to_string());
    }
    Ok(Requested {
        request: 0,
        operation,
        exact,
        place,
        reason: input::optional(input::note, "reason", ask.reason.as_deref())?,
        agent: input::optional(input::name, "agent", ask.agent.as_deref())?,
        minutes: input::minutes(ask.minutes)?,
        time: Timestamp::now(),
    })
}

impl Answer {
    fn new(request: Request, go: bool, braked: bool) -> Answer {
        let (number, state) = (request.number, request.in_words());
        let note = request.note.as_ref().map(|note| format!(": {note}")).unwrap_or_default();
        let why = match request.state {
            _ if go => format!("go: request {number}, {state}"),
            _ if braked => format!("no go: the brake is on, and stops request {number}"),
            State::Pending => format!("no go yet: request {number} waits for a person"),
            State::Granted => format!("no go: no enrolled key signed the grant of request {number}"),
            State::Passed => format!("no go: the grant of request {number} was used by another caller"),
            _ => format!("no go: request {number}, {state}{note}"),
        };
        Answer { go, braked, why, request }
    }
}
