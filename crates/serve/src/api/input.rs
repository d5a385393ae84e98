//! Reads bodies and queries, with errors that name the field.

use axum::body::Bytes;
use axum::extract::rejection::BytesRejection;
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer};
use serde_path_to_error::Segment;

use crate::Failure;

/// The query of a route that takes none.
#[derive(Deserialize, JsonSchema)]
pub struct Nothing {}

/// A person's or an agent's own words.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Reason {
    /// Why, for the ledger.
    #[schemars(length(max = 500))]
    pub reason: String,
}

impl Reason {
    const MOST_BYTES: usize = 500;

    pub fn words(&self) -> Result<&str, Failure> {
        match self.reason.trim() {
            "" => Err(Failure::invalid("reason", "say why, in a few words")),
            long if long.len() > Reason::MOST_BYTES => {
                Err(Failure::invalid("reason", format!("it may have {} bytes at most", Reason::MOST_BYTES)))
            }
            words => Ok(words),
        }
    }
}

pub fn received(body: Result<Bytes, BytesRejection>) -> Result<Bytes, Failure> {
    body.map_err(|rejection| Failure::new(rejection.status(), rejection.body_text()))
}

pub fn body<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, Failure> {
    let value: serde_json::Value =
        serde_json::from_slice(bytes).map_err(|error| Failure::invalid("", format!("it is not JSON: {error}")))?;
    // serde would take a list for the fields in their order.
    if value.is_object() { read(value) } else { Err(Failure::invalid("", "it must be a JSON object")) }
}

pub fn query<T: DeserializeOwned>(text: &[u8]) -> Result<T, Failure> {
    read(serde_urlencoded::Deserializer::new(form_urlencoded::parse(text))).map_err(Failure::in_query)
}

pub fn read<'de, T: Deserialize<'de>>(input: impl Deserializer<'de>) -> Result<T, Failure> {
    serde_path_to_error::deserialize(input).map_err(|error| {
        let message = error.inner().to_string();
        let step = |segment: &Segment| match segment {
            Segment::Seq { index } => index.to_string(),
            other => other.to_string(),
        };
        let missing = message.strip_prefix("missing field `").and_then(|rest| rest.split('`').next());
        let way: Vec<String> = error.path().iter().map(step).chain(missing.map(str::to_owned)).collect();
        Failure::invalid(way.join("."), assize_text::clip(&message, 400))
    })
}

/// The number in a path.
pub fn number(id: &str) -> Result<u64, Failure> {
    id.parse().map_err(|_| Failure::not_found("the id in the path must be a number"))
}
