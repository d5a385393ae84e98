//! Internal to assize, with no stable API: puts cases to analysts, and records the opinions that hold up.
//!
//! Analysts other than the clerk are [consulted](Judge::consult) first, over all frames, in order of urgency and within
//! a budget. The stage itself asks only the clerk, and recalls the rest.
#![doc(hidden)]

mod address;
mod analyst;
mod asking;
mod bounds;
mod breach;
mod cases;
mod check;
mod consult;
mod earlier;
mod group;
mod hear;
mod in_force;
mod lobbying;
mod memory;
mod precedents;
mod process;
mod purse;
mod queue;
mod referee;
mod schema;
mod second;
mod settings;
mod spool;
mod stage;

use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

use assize_event::short_id;
use assize_event::wire::Severity;
use assize_home::Home;

pub use crate::address::Address;
use crate::analyst::{Analyst, NOBODY};
pub use crate::asking::Account;
pub use crate::cases::{Docket, Reach, dockets};
pub use crate::consult::Bill;
use crate::memory::Memory;
use crate::precedents::Precedents;
pub use crate::purse::BRAKE;
use crate::purse::Purse;
pub use crate::queue::{Refused, Submitted};
pub use crate::referee::{arbitrate, can_arbitrate};
pub use crate::schema::answer as opinion_schema;
pub use crate::settings::{Definition, Settings};
pub use crate::spool::Spool;

/// Raise this when the stage would append something else to the same frame.
const VERSION: u32 = 2;

/// The default severity of each kind.
pub type Severities = BTreeMap<String, Severity>;

pub struct Judge {
    analysts: Vec<Analyst>,
    critic: Option<Analyst>,
    referee: Option<Analyst>,
    settings: Settings,
    memory: Memory,
    precedents: OnceLock<Precedents>,
    /// Opened by the first consultation, and shared by any later ones.
    purse: OnceLock<Purse>,
    severities: Severities,
    config: String,
}

impl Judge {
    /// The home has the stored opinions, the user's consent and people's decisions. Nothing is made or started yet.
    pub fn new(settings: Settings, home: Option<&Home>, severities: Severities) -> anyhow::Result<Judge> {
        let mut chosen: Vec<&String> = Vec::new();
        for name in settings.judge.analysts.iter().filter(|name| *name != NOBODY) {
            if !chosen.contains(&name) {
                chosen.push(name);
            }
        }
        let named = |name: &String| Analyst::named(name, &settings);
        let analysts: Vec<Analyst> = chosen.into_iter().map(named).collect::<anyhow::Result<_>>()?;
        let beside = |name: &Option<String>| name.as_ref().filter(|_| !analysts.is_empty()).map(named).transpose();
        let (critic, referee) = (beside(&settings.judge.critic)?, beside(&settings.arbiter.judge)?);
        anyhow::ensure!(
            !critic.iter().chain(&referee).any(Analyst::is_clerk),
            "the clerk cannot be a critic or a judge"
        );

        let seats = [&analysts[..], critic.as_slice(), referee.as_slice()];
        let seats = seats.map(|seat| seat.iter().map(|analyst| analyst.identity.as_str()).collect::<Vec<_>>());
        let config = short_id(&[&serde_json::to_string(&(VERSION, seats, settings.judge.sample, &settings.arbiter))?]);
        let (memory, precedents) = (Memory::new(home.cloned()), OnceLock::new());
        Ok(Judge {
            analysts,
            critic,
            referee,
            settings,
            memory,
            precedents,
            purse: OnceLock::new(),
            severities,
            config,
        })
    }

    /// Equal for judges that would ask the same analysts, and make the same of their opinions.
    pub fn config(&self) -> &str {
        &self.config
    }

    /// Whether anybody but the clerk sits, so that there is something to [consult](Judge::consult).
    pub fn has_outsiders(&self) -> bool {
        self.outsiders().next().is_some()
    }

    fn outsiders(&self) -> impl Iterator<Item = &Analyst> {
        self.analysts.iter().chain(&self.critic).chain(&self.referee).filter(|analyst| !analyst.is_clerk())
    }

    /// An error if one of them lacks the user's consent, or its key.
    pub fn readiness(&self) -> anyhow::Result<()> {
        let needs_consent = self.outsiders().any(|analyst| analyst.remote.is_some());
        let consents = consents(self.memory.home.as_ref().filter(|_| needs_consent))?;
        self.outsiders().try_for_each(|analyst| analyst.readiness(&consents))
    }
}

fn consents(home: Option<&Home>) -> anyhow::Result<Vec<String>> {
    match home {
        Some(home) if home.exists()? => Ok(home.glance()?.ledger.consents.into_keys().collect()),
        _ => Ok(Vec::new()),
    }
}

/// No lock here guards anything that a panic could leave half changed.
fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
