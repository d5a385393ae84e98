//! Requests for a go, grants, briefs and lights. All words of agents and people are masked for secrets.

use jiff::{SignedDuration, Timestamp};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// An agent or a script asked for a go.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Requested {
    /// From 1, with none skipped.
    pub request: u64,
    pub operation: String,
    /// If a part of the operation or the place is masked: a digest of both as they were given, under the home's key.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub exact: Option<String>,
    /// The folder in which it is to run.
    pub place: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// Who asked, by its own word.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub agent: Option<String>,
    /// For how long it would like the go. Absent for one use.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub minutes: Option<u8>,
    #[schemars(with = "String")]
    pub time: Timestamp,
}

/// A request was granted, by a person or by a standing grant.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Granted {
    pub request: u64,
    pub operation: String,
    pub place: String,
    /// For how long it can be used again and again. Absent for one use.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub minutes: Option<u8>,
    /// The standing grant that passed it alone. This event is then its receipt.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub class: Option<String>,
    #[schemars(with = "String")]
    pub time: Timestamp,
}

impl Granted {
    /// No grant lasts longer, and one for a single use lapses then.
    pub const MOST_MINUTES: u8 = 60;

    pub fn until(&self) -> Timestamp {
        let minutes = self.minutes.unwrap_or(Self::MOST_MINUTES).min(Self::MOST_MINUTES);
        self.time.checked_add(SignedDuration::from_mins(minutes.into())).unwrap_or(self.time)
    }
}

/// A person ended a grant early.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Revoked {
    pub request: u64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
    #[schemars(with = "String")]
    pub time: Timestamp,
}

/// Something else became of a request.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct RequestUpdate {
    pub request: u64,
    pub act: RequestAct,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
    #[schemars(with = "String")]
    pub time: Timestamp,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum RequestAct {
    /// Its grant was used.
    Passed,
    Refused,
    /// A caller has learnt that it was refused or revoked.
    Told,
    /// It was made while the brake was on.
    Braked,
    /// The operation went wrong. That disarms every standing grant.
    Failed,
    /// One that this release does not know.
    #[serde(other)]
    Other,
}

/// A person armed a standing grant, or disarmed it.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct StandingGrant {
    pub class: String,
    /// What passes alone from now on. Absent when it is disarmed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub terms: Option<Terms>,
    #[schemars(with = "String")]
    pub time: Timestamp,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Terms {
    /// Patterns, in which `*` stands for a part of one plain word.
    pub operations: Vec<String>,
    /// It holds in this folder and below.
    pub place: String,
    /// How many pass in any 24 hours.
    pub daily_cap: u32,
}

/// A brief was written, edited, started, paused or archived. Each such event has all of it.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Briefed {
    /// From 1, with none skipped.
    pub brief: u64,
    pub state: BriefState,
    #[serde(flatten)]
    pub wording: Wording,
    #[schemars(with = "String")]
    pub time: Timestamp,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum BriefState {
    Paused,
    Started,
    Archived,
}

impl BriefState {
    pub fn word(self) -> &'static str {
        match self {
            BriefState::Paused => "paused",
            BriefState::Started => "started",
            BriefState::Archived => "archived",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Wording {
    pub title: String,
    pub text: String,
    /// It is for the agents that work in this folder or below. Absent if it is for all.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub place: Option<String>,
    /// The outside check that shows it done. Absent if the tests of the reporting session do.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub light: Option<String>,
}

/// An agent reported on a brief.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct BriefReport {
    pub brief: u64,
    pub text: String,
    /// Whether it says that the work could not be done.
    pub failed: bool,
    /// The session that it gives as evidence.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub session: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub agent: Option<String>,
    #[schemars(with = "String")]
    pub time: Timestamp,
}

/// An outside check posted its result, or its light was retired.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct LightPosted {
    pub light: String,
    /// Absent when it is retired.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub result: Option<CheckResult>,
    #[schemars(with = "String")]
    pub time: Timestamp,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct CheckResult {
    pub passed: bool,
    /// What the check saw, in its own words.
    pub proof: String,
    #[schemars(with = "String")]
    pub fresh_until: Timestamp,
}
