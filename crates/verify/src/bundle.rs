//! One audit, for somebody who has no home: a `bundle` line, then the frames that the audit quotes, as a stream.

mod check;
mod write;

use assize_event::wire::{Payload, schema_of};
use assize_home::records::Minted;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use self::check::{check, sniff};
pub use self::write::{Anchor, Draft};

const STAGE: &str = "home";

/// An audit, and the proof that a ledger records it. The frames that it quotes follow.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Bundle {
    /// The audit's Markdown.
    audit: String,
    /// The ledger's `audit` line, which has the digests of the audit and of its frames.
    record: String,
    /// How many of the ledger's lines the proof is over.
    size: u64,
    /// Their RFC 6962 root, in base64.
    root: String,
    /// The path from the record to the root, lowest first, in base64.
    proof: Vec<String>,
    /// A signed note with that size and root.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    checkpoint: Option<String>,
    /// The public key that signed it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    key: Option<String>,
}

impl Payload for Bundle {
    const TYPE: &'static str = "bundle";
}

pub fn schema() -> (&'static str, serde_json::Value) {
    schema_of::<Bundle>()
}

/// A line of the ledger, if it records an audit: its place, and what it says.
fn audit_in(line: &str) -> Option<(u64, Minted)> {
    #[derive(Deserialize)]
    struct Line {
        seq: u64,
        r#type: String,
        data: Minted,
    }
    let line: Line = serde_json::from_str(line).ok()?;
    (line.r#type == Minted::TYPE).then_some((line.seq, line.data))
}
