//! What operators and maintainers decided, and what left the home.

use assize_event::wire::Resolution;
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A person confirmed a finding.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Confirmation {
    pub finding: String,
    /// The ids of the signals that it covers.
    pub signals: Vec<String>,
    /// The person's own words.
    pub reason: String,
    #[schemars(with = "String")]
    pub time: Timestamp,
}

/// The user allowed transcripts to go to an endpoint, or took that back.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Consent {
    /// Scheme, host and port.
    pub origin: String,
    pub given: bool,
    #[schemars(with = "String")]
    pub time: Timestamp,
}

/// The operator enabled a sink after its readiness check, or disabled it.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct SinkSwitch {
    /// Its name in the config.
    pub sink: String,
    /// A digest of the settings that were checked. Absent when it is disabled.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub enabled: Option<String>,
    #[schemars(with = "String")]
    pub time: Timestamp,
}

/// An audit is about to be placed in a sink, or has been.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Delivery {
    /// Its number in the home.
    pub audit: u64,
    pub sink: String,
    /// A digest of the folder's path, so that a sink that is renamed gets nothing twice.
    pub place: String,
    /// Its number there.
    pub number: u64,
    /// False while the number is only reserved.
    pub done: bool,
    #[schemars(with = "String")]
    pub time: Timestamp,
}

/// What the maintainer made of an audit. A later one takes the place of an earlier one.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Disposition {
    pub audit: u64,
    /// The maintainer's word, such as `harness-fix`.
    pub disposition: String,
    /// For a fix: when it took effect. The same fault after that is a regression.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<String>")]
    pub fixed: Option<Timestamp>,
    /// For a rejection: the ids of the signals that it dismisses.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub dismisses: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fix_version: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub work_id: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub receipt_id: Option<String>,
    #[schemars(with = "String")]
    pub time: Timestamp,
}

/// A question was put to the arbiter, or a person answered one that it had deferred.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Arbitration {
    /// The BLAKE3 of the question with the arbiter's decision, which names its file in `questions/`.
    pub question: String,
    /// Its place in `questions/log.ndjson`, if it has no file of its own.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub at: Option<Span>,
    pub status: Resolution,
    /// The answer that a person chose, by its place in the tally, from 1.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub chosen: Option<usize>,
    /// What that person said, if they answered through the HTTP API.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub response: Option<Response>,
    #[schemars(with = "String")]
    pub time: Timestamp,
}

/// A part of a file.
#[derive(Clone, Copy, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Span {
    pub start: u64,
    pub bytes: u64,
}

/// A person's words on a deferred question.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Response {
    /// The proposal that they chose, by its place in the question, from 1.
    pub proposal: usize,
    /// The name that they gave.
    pub operator: String,
    pub reason: String,
}
