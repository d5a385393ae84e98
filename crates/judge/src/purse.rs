//! What is left of a run's budget.

use std::sync::Mutex;
use std::time::{Duration, Instant};

use assize_home::Home;

use crate::locked;
use crate::settings::{Budget, bounded};

/// A history can have thousands of episodes with no signal. Nobody should pay for all of them without saying so.
const QUIET_CASES: u64 = 100;

/// The limit that stands for the brake.
pub const BRAKE: &str = "brake";

/// Two for five bytes: JSON, ids and code take more tokens than prose does.
pub(crate) fn tokens_in(bytes: usize) -> u64 {
    (bytes as u64 * 2).div_ceil(5)
}

pub(crate) struct Purse {
    left: Mutex<Left>,
    deadline: Option<Instant>,
    /// Its brake can be pulled at any moment.
    home: Option<Home>,
    /// Whether calls are only counted.
    pub is_dry: bool,
}

struct Left {
    cases: u64,
    quiet_cases: u64,
    tokens: u64,
    /// The first limit that kept a case from being asked.
    limit: Option<&'static str>,
}

/// One case's draw on the purse. The case counts once, however many analysts are asked.
pub(crate) struct Tab<'a> {
    pub purse: &'a Purse,
    is_quiet: bool,
    is_counted: bool,
}

impl Purse {
    pub fn new(budget: &Budget, is_dry: bool, home: Option<&Home>) -> Purse {
        let is_unset = budget.cases.is_none() && budget.tokens.is_none() && budget.time.is_none();
        let left = Left {
            cases: budget.cases.unwrap_or(u64::MAX),
            quiet_cases: budget.quiet_cases.unwrap_or(if is_unset { QUIET_CASES } else { u64::MAX }),
            tokens: budget.tokens.unwrap_or(u64::MAX),
            limit: None,
        };
        let deadline = budget.time.filter(|_| !is_dry).map(|time| Instant::now() + bounded(time));
        Purse { left: Mutex::new(left), deadline, home: home.filter(|_| !is_dry).cloned(), is_dry }
    }

    pub fn unlimited() -> Purse {
        Purse::new(&Budget::default(), false, None)
    }

    pub fn tab(&self, is_quiet: bool) -> Tab<'_> {
        Tab { purse: self, is_quiet, is_counted: false }
    }

    pub fn time_left(&self) -> Duration {
        self.deadline.map_or(Duration::MAX, |deadline| deadline.saturating_duration_since(Instant::now()))
    }

    pub fn run_out_of_time(&self) {
        locked(&self.left).limit.get_or_insert("time");
    }

    pub fn limit(&self) -> Option<&'static str> {
        locked(&self.left).limit
    }
}

impl Tab<'_> {
    /// Sets aside the most that one call can take, so that calls made at once cannot overdraw.
    pub fn reserve(&mut self, tokens: u64) -> bool {
        let is_braked = |home: &Home| !home.hand().is_ok_and(|hand| hand.brake.is_none());
        let is_braked = self.purse.home.as_ref().is_some_and(is_braked);
        let mut left = locked(&self.purse.left);
        let limits = [
            (is_braked, BRAKE),
            (!self.is_counted && left.cases == 0, "cases"),
            (!self.is_counted && self.is_quiet && left.quiet_cases == 0, "cases with no signal"),
            (left.tokens < tokens, "tokens"),
            (self.purse.time_left().is_zero(), "time"),
        ];
        if let Some((_, limit)) = limits.into_iter().find(|(is_reached, _)| *is_reached) {
            left.limit.get_or_insert(limit);
            return false;
        }
        if !std::mem::replace(&mut self.is_counted, true) {
            left.cases -= 1;
            left.quiet_cases -= u64::from(self.is_quiet);
        }
        left.tokens -= tokens;
        true
    }

    pub fn settle(&self, reserved: u64, used: u64) {
        let mut left = locked(&self.purse.left);
        left.tokens = left.tokens.saturating_add(reserved).saturating_sub(used);
    }
}
