//! The ledger's events. They hold ids and digests, never a transcript's text.

pub mod claims;
pub mod hand;
mod people;
pub mod requests;

use assize_event::wire::{Payload, Status, schema_of};
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use self::people::{Arbitration, Confirmation, Consent, Delivery, Disposition, Response, SinkSwitch, Span};

/// A session's frame entered the archive.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Admitted {
    /// The session's id.
    pub session: String,
    /// Its place among the home's sessions. A later frame in the same slot supersedes this one.
    pub slot: String,
    /// The BLAKE3 of the frame, which names its file in `objects/`.
    pub object: String,
    /// The hash of the detect stage's seal: what the analysts were asked about.
    pub detected: String,
    /// The versions of the segment and detect stages.
    pub versions: [u32; 2],
    /// A digest of the operator's own files of rules that it was held against.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rules: Option<String>,
    /// A digest of the list of analysts. Absent if one of them failed, so that it is asked again.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub judged: Option<String>,
    /// Whether this is an earlier frame that stays in force, because the transcript has since lost or changed steps.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub outlived: bool,
    #[schemars(with = "String")]
    pub time: Timestamp,
}

/// A newer frame took this one's place.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Superseded {
    /// The old frame. It leaves the archive, unless an audit rests on it or it was admitted again as outlived.
    pub object: String,
}

/// A transcript no longer shows what an outlived frame does.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Rewritten {
    /// The outlived frame's slot.
    pub slot: String,
    /// The id of its step that shows the change best.
    pub step: String,
    /// How many steps are gone.
    pub removed: u64,
    /// How many say something else, or stand elsewhere.
    pub altered: u64,
    /// How many now stand among those that had been read.
    pub inserted: u64,
    /// Whether it is as the client itself would have left it, and so no finding.
    pub by_client: bool,
    #[schemars(with = "String")]
    pub time: Timestamp,
}

/// A finding was opened, or its status changed.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Standing {
    /// Its key, which never changes.
    pub finding: String,
    pub kind: String,
    pub cause: String,
    pub status: Status,
    /// The ids of the cases whose verdicts it rests on.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub cases: Vec<String>,
    /// For a written rule, the id of its first signal. It finds the key again if binding changes the project.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub signal: Option<String>,
    #[schemars(with = "String")]
    pub time: Timestamp,
}

/// An audit was written.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Minted {
    /// From 1, with none skipped.
    pub number: u64,
    pub finding: String,
    /// The BLAKE3 of `audits/N.md`.
    pub digest: String,
    /// The frames that it quotes. They stay in the archive.
    pub objects: Vec<String>,
    #[schemars(with = "String")]
    pub time: Timestamp,
}

/// A person dismissed a finding.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Dismissal {
    pub finding: String,
    /// The ids of its signals at that time.
    pub signals: Vec<String>,
    /// Whether later occurrences are dismissed too.
    pub always: bool,
    /// The person's own words.
    pub reason: String,
    #[schemars(with = "String")]
    pub time: Timestamp,
}

/// What an interrupted write had left was moved to `aside/`.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct SetAside {
    /// Where it was.
    pub from: String,
    /// Its BLAKE3, which is its name in `aside/`.
    pub digest: String,
}

/// The text of sessions was erased.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Forgotten {
    /// The BLAKE3 of the file in `forgotten/` that keeps their steps from being read again.
    pub request: String,
    /// The slots that are no longer in force.
    pub slots: Vec<String>,
    /// The frames that leave the archive, even if an audit rests on them.
    pub objects: Vec<String>,
    /// Whether they had expired, and no person asked for it.
    pub by_retention: bool,
    #[schemars(with = "String")]
    pub time: Timestamp,
}

macro_rules! ledger_events {
    ($($type:ty = $name:literal),*) => {
        $(impl Payload for $type {
            const TYPE: &'static str = $name;
        })*

        /// Each event's type and schema.
        pub fn schemas() -> Vec<(&'static str, serde_json::Value)> {
            vec![$(schema_of::<$type>()),*]
        }
    };
}

ledger_events!(
    Admitted = "admitted",
    Superseded = "superseded",
    Rewritten = "rewritten",
    Forgotten = "forgotten",
    Standing = "finding",
    Minted = "audit",
    Dismissal = "dismissal",
    Confirmation = "confirmation",
    Consent = "consent",
    SinkSwitch = "sink",
    Delivery = "delivery",
    Disposition = "disposition",
    Arbitration = "arbitration",
    hand::Key = "key",
    hand::KeyLoss = "key-loss",
    hand::Touch = "touch",
    hand::Proposal = "proposal",
    hand::Brake = "brake",
    hand::SignedConfig = "config",
    claims::Claimed = "claim",
    claims::ClaimUpdate = "claim-update",
    claims::Evaluation = "claim-evaluation",
    claims::Remark = "claim-remark",
    requests::Requested = "request",
    requests::Granted = "grant",
    requests::Revoked = "revocation",
    requests::RequestUpdate = "request-update",
    requests::StandingGrant = "standing-grant",
    requests::Briefed = "brief",
    requests::BriefReport = "brief-report",
    requests::LightPosted = "light",
    SetAside = "set-aside"
);
