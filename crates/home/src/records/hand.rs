//! A person's keys, what they signed, and the brake.

use assize_event::short_id;
use assize_event::wire::Payload;
use jiff::{SignedDuration, Timestamp};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

/// A passkey or security key was enrolled or removed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Key {
    /// The credential's id, in base64url.
    pub id: String,
    /// The person's own name for it.
    pub name: String,
    /// Its SubjectPublicKeyInfo, in base64url.
    pub public_key: String,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub removed: bool,
    #[schemars(with = "String")]
    pub time: Timestamp,
}

impl Key {
    /// Unlike the name, nobody can choose this.
    pub fn fingerprint(&self) -> String {
        short_id(&[&self.public_key])
    }
}

/// A step on the way back from lost keys.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct KeyLoss {
    pub step: LossStep,
    /// The words of whoever reported the loss.
    pub reason: String,
    #[schemars(with = "String")]
    pub time: Timestamp,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum LossStep {
    Reported,
    CalledOff,
    /// All keys are removed. It counts only 24 hours or more after the report.
    Completed,
}

impl KeyLoss {
    /// For a report: when it can be completed. An agent can report a loss too, and a person needs time to see that.
    pub fn due(&self) -> Timestamp {
        self.time.checked_add(SignedDuration::from_hours(24)).unwrap_or(Timestamp::MAX)
    }
}

/// The events that a touch allows, each of them once.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Decision(pub Vec<Intent>);

/// An event that has yet to be written.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Intent {
    #[serde(rename = "type")]
    pub kind: String,
    /// Its data, without `time`. For `forgotten`: the `slots` that may go, and those that were `named`.
    pub data: Map<String, Value>,
}

impl Decision {
    pub fn of(event: &impl Payload) -> anyhow::Result<Decision> {
        Ok(Decision(vec![Intent::of(event)?]))
    }

    /// The text that is signed, as the ledger has it.
    pub fn json(&self) -> String {
        json!(self).to_string()
    }

    pub fn id(&self) -> String {
        short_id(&["decision", &self.json()])
    }
}

impl Intent {
    pub fn of<T: Payload>(event: &T) -> anyhow::Result<Intent> {
        Ok(Intent::new(T::TYPE, serde_json::from_value(serde_json::to_value(event)?)?))
    }

    pub fn new(kind: &str, mut data: Map<String, Value>) -> Intent {
        data.shift_remove("time");
        Intent { kind: kind.to_owned(), data }
    }

    /// The event as of now, if it is of this type.
    pub fn event<T: Payload>(&self) -> Option<T> {
        let mut data = (self.kind == T::TYPE).then(|| self.data.clone())?;
        data.insert("time".to_owned(), json!(Timestamp::now()));
        serde_json::from_value(data.into()).ok()
    }

    /// The strings in one of its lists.
    pub fn list(&self, field: &str) -> impl Iterator<Item = &str> {
        self.data.get(field).and_then(Value::as_array).into_iter().flatten().filter_map(Value::as_str)
    }
}

/// A WebAuthn assertion. All is in base64url.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Assertion {
    /// The credential's id.
    pub key: String,
    /// The random part of the challenge.
    pub nonce: String,
    pub client_data: String,
    pub authenticator_data: String,
    pub signature: String,
}

/// A person signed a decision. Its events follow.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Touch {
    pub decision: Decision,
    /// The panel's scheme, host and port.
    pub origin: String,
    pub assertion: Assertion,
    #[schemars(with = "String")]
    pub time: Timestamp,
}

/// A command asked for a decision that takes a touch, or somebody refused it.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Proposal {
    pub decision: Decision,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub refused: bool,
    #[schemars(with = "String")]
    pub time: Timestamp,
}

/// The brake was pulled or lifted.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Brake {
    pub pulled: bool,
    /// The words of whoever pulled it.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub reason: String,
    #[schemars(with = "String")]
    pub time: Timestamp,
}

/// A person signed the config. While a key is enrolled, no other is obeyed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct SignedConfig {
    /// The BLAKE3 of its text, which names its copy in `signed/`.
    pub digest: String,
    /// The same for each of its `[rules] files`, in order.
    pub rules: Vec<String>,
    /// Whether it has `retain`, so that sessions are forgotten with no further touch.
    pub expires_sessions: bool,
    #[schemars(with = "String")]
    pub time: Timestamp,
}
