//! The fields of a Claude Code record that are read. All others are skipped without being built.

use serde::de::IgnoredAny;
use serde::{Deserialize, Deserializer};

use crate::json::{Content, Raw, Shape, Text};

#[derive(Deserialize, Default)]
#[serde(default, rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
pub(super) struct Record<'a> {
    pub r#type: Text<'a>,
    pub subtype: Text<'a>,
    pub uuid: Text<'a>,
    /// `None` only where the field is absent.
    #[serde(deserialize_with = "present")]
    pub parent_uuid: Option<Text<'a>>,
    pub session_id: Text<'a>,
    pub agent_id: Text<'a>,
    #[serde(rename = "parent_tool_use_id")]
    pub parent_tool_use_id: Text<'a>,
    pub timestamp: Text<'a>,
    pub cwd: Text<'a>,
    pub git_branch: Text<'a>,
    pub version: Text<'a>,
    pub is_sidechain: Option<bool>,
    pub is_meta: Option<bool>,
    pub is_compact_summary: Option<bool>,
    pub is_api_error_message: Option<bool>,
    pub plan_content: Option<IgnoredAny>,
    pub origin: Shape<'a, IgnoredAny, Kinded<'a>>,
    pub message: Shape<'a, IgnoredAny, ApiMessage<'a>>,
    pub tool_use_result: Option<Raw<'a>>,
    pub tool_denial_kind: Text<'a>,
    pub permission_decision: Shape<'a, IgnoredAny, Decision<'a>>,
    pub attachment: Option<Raw<'a>>,
    pub data: Shape<'a, IgnoredAny, Progress<'a>>,
    pub operation: Text<'a>,
    pub content: Option<Raw<'a>>,
    pub hook_errors: Option<Raw<'a>>,
    pub prevented_continuation: Option<bool>,
}

fn present<'de, D: Deserializer<'de>, T: Deserialize<'de>>(field: D) -> Result<Option<T>, D::Error> {
    T::deserialize(field).map(Some)
}

#[derive(Deserialize, Default)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub(super) struct Kinded<'a> {
    pub kind: Text<'a>,
}

#[derive(Deserialize, Default)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub(super) struct Decision<'a> {
    pub decision: Text<'a>,
    pub source: Text<'a>,
}

#[derive(Deserialize, Default)]
#[serde(default, rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
pub(super) struct Progress<'a> {
    pub agent_id: Text<'a>,
    pub message: Shape<'a, IgnoredAny, Box<Record<'a>>>,
}

#[derive(Deserialize, Default)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub(super) struct ApiMessage<'a> {
    pub id: Text<'a>,
    pub model: Text<'a>,
    pub content: Shape<'a, Block<'a>>,
    pub usage: Option<Tokens>,
}

#[derive(Deserialize)]
pub(super) struct Tokens {
    pub input_tokens: Option<u64>,
    pub cache_read_input_tokens: Option<u64>,
    pub cache_creation_input_tokens: Option<u64>,
    pub output_tokens: Option<u64>,
}

#[derive(Deserialize, Default)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub(super) struct Block<'a> {
    pub r#type: Text<'a>,
    pub text: Text<'a>,
    pub id: Text<'a>,
    pub name: Text<'a>,
    pub input: Option<Raw<'a>>,
    pub tool_use_id: Text<'a>,
    pub content: Content<'a>,
    pub is_error: Option<bool>,
}
