//! Claims on files, and what was made of them. All words of agents and operators are masked for secrets.

use std::fmt;

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// An agent said that it works on a file.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Claimed {
    pub claim: String,
    /// A digest of the token that the claimant was given.
    pub instance: String,
    pub declared: Declaration,
    pub observed: Observation,
    #[schemars(with = "String")]
    pub time: Timestamp,
}

/// What the claimant said. Nothing proves it.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Declaration {
    pub project: String,
    pub actor: String,
    pub operation: Operation,
    /// In whole, with no link followed.
    pub target: String,
    /// Who said it for the actor.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub recorded_by: Option<String>,
    /// The claimant's own session.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub session: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub relation: Option<String>,
    /// The claim or session with which an overlap is intended.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub relates_to: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "UPPERCASE")]
pub enum Operation {
    Read,
    Write,
    Review,
    /// One that this release does not know.
    #[serde(other)]
    Other,
}

/// What assize itself saw at the time of a claim.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Observation {
    /// The target, with links followed.
    pub path: String,
    /// Whether all that lies below it is claimed.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_folder: bool,
    /// The top of its checkout, else the root that it was claimed from.
    pub root: String,
    /// The identity of the checkout's repository.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub repository: Option<String>,
    #[serde(flatten)]
    pub content: Content,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub worker: Option<Process>,
}

/// A file at one moment.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Content {
    /// Its device, inode and time of birth. Absent if there was no file.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub file_id: Option<String>,
    /// The BLAKE3 of its bytes. Absent if they could not be read.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub revision: Option<String>,
}

/// The process that `--worker-pid` named.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Process {
    /// The machine, and the container on it, in which the id holds.
    pub host: String,
    pub pid: u32,
    /// When it started, as the system says it. Absent if no such process ran.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub started: Option<String>,
}

/// Something more was said of a claim.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct ClaimUpdate {
    pub claim: String,
    pub act: ClaimAct,
    /// The operator's name for themselves, if they spoke and not the claimant.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub operator: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub relation: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub relates_to: Option<String>,
    /// The file as assize saw it, at `ready`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub observed: Option<Content>,
    /// Whether a claim to read or review has become an observed write, since the content is another.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub reclassified: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub worker: Option<Process>,
    #[schemars(with = "String")]
    pub time: Timestamp,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum ClaimAct {
    Ready,
    Release,
    /// Also whatever this release does not know.
    #[serde(other)]
    Note,
}

/// A claim was held against the others. Its number is its `seq`.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Evaluation {
    pub claim: String,
    pub signal: Light,
    /// The BLAKE3 of the file at that time.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub revision: Option<String>,
    /// Those who have, or had, to do with the file: the worst first.
    pub others: Vec<Party>,
    /// How many more there were.
    #[serde(default)]
    pub left_out: u64,
    /// What could not be established, apart from any one party.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unresolved: Option<String>,
    /// Remarks, which never change the signal.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<String>,
    pub looked_at: LookedAt,
    #[schemars(with = "String")]
    pub time: Timestamp,
}

/// The worst comes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "UPPERCASE")]
pub enum Light {
    Conflict,
    Unknown,
    Clear,
}

/// Another claim, or a session whose transcript shows it at the file.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Party {
    /// A claim's id, or a session's.
    pub id: String,
    pub evidence: Testimony,
    /// The name that it gave, or the session's format.
    pub actor: String,
    pub operation: Operation,
    pub identity: Sameness,
    pub liveness: Liveness,
    /// What it alone would make the signal.
    pub signal: Light,
    /// The first rule that fitted.
    pub rule: String,
    /// The line of its transcript.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub line: Option<u64>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<String>,
    /// When it claimed, read or wrote.
    #[schemars(with = "String")]
    pub time: Timestamp,
}

/// On whose word something is known.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Testimony {
    /// The agent said it of itself.
    SelfState,
    /// Another said it for the agent.
    Relay,
    /// The content changed under a claim to read or review.
    Observed,
    /// A transcript shows it.
    Transcript,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Sameness {
    SameFile,
    /// The same path of the same repository, in another worktree or clone.
    OtherCheckout,
    Unresolved,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "UPPERCASE")]
pub enum Liveness {
    Live,
    Unknown,
    Inactive,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct LookedAt {
    /// The other claims that were compared.
    pub claims: u64,
    /// The sessions of the last 24 hours whose reads and writes were known.
    pub sessions: u64,
    /// Those of the same project whose transcripts had grown since they were read.
    pub grown: u64,
    /// When the home last took in a transcript.
    #[schemars(with = "Option<String>")]
    pub transcripts_read: Option<Timestamp>,
}

/// An operator graded an evaluation, or wrote down that they stepped in.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Remark {
    /// Their name for themselves.
    pub operator: String,
    /// Absent for an intervention.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub evaluation: Option<u64>,
    /// `true`, `false-conflict`, `false-clear` or `false-unknown`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub truth: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
    #[schemars(with = "String")]
    pub time: Timestamp,
}

macro_rules! displayed_as_in_json {
    ($($type:ty),*) => {
        $(impl fmt::Display for $type {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.pad(serde_json::json!(self).as_str().unwrap_or_default())
            }
        })*
    };
}

displayed_as_in_json!(Operation, ClaimAct, Light, Testimony, Sameness, Liveness);
