//! JSON Schemas for the wire types.

use schemars::JsonSchema;
use serde_json::{Value, json};

use super::*;

/// A payload's type name and its schema.
pub fn schema_of<T: Payload + JsonSchema>() -> (&'static str, Value) {
    (T::TYPE, schemars::schema_for!(T).to_value())
}

/// The envelope, an analyst's case, and each payload of a stream.
pub fn schemas() -> Vec<(&'static str, Value)> {
    vec![
        ("envelope", schemars::schema_for!(Envelope).to_value()),
        ("case", schemars::schema_for!(Case).to_value()),
        schema_of::<SessionBegin>(),
        schema_of::<Message>(),
        schema_of::<Call>(),
        schema_of::<CallResult>(),
        schema_of::<Note>(),
        schema_of::<Gap>(),
        schema_of::<Fingerprint>(),
        schema_of::<Usage>(),
        schema_of::<Project>(),
        schema_of::<TaskFile>(),
        schema_of::<RuleFile>(),
        schema_of::<Episode>(),
        schema_of::<Rule>(),
        schema_of::<Signal>(),
        schema_of::<Coverage>(),
        schema_of::<Activity>(),
        schema_of::<Footprint>(),
        schema_of::<Opinion>(),
        schema_of::<Refusal>(),
        schema_of::<Verdict>(),
        schema_of::<Occurrence>(),
        schema_of::<Seal>(),
        schema_of::<StreamEnd>(),
    ]
}

/// One line of a stream or a ledger. `data` follows the schema that is named after `type`.
#[derive(JsonSchema)]
#[expect(dead_code, reason = "lines are written and read as text; this only describes them")]
struct Envelope {
    /// The format's version.
    #[schemars(extend("const" = json!(crate::envelope::VERSION)))]
    v: u64,
    /// The position in the frame or the ledger, from 0. In `stream.end`, the number of frames.
    seq: u64,
    /// The stage that wrote the line.
    stage: String,
    /// The payload's type.
    r#type: String,
    /// The payload.
    data: serde_json::Map<String, Value>,
    /// BLAKE3 of the previous hash and of this line without its last 75 bytes. Always the last field.
    #[schemars(pattern("^[0-9a-f]{64}$"))]
    hash: String,
}
