//! The fields of a Codex record that are read.

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;

use crate::json::{self, Content, Raw, Shape, Text, TextBlock};

#[derive(Deserialize, Default)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub(super) struct Line<'a> {
    pub timestamp: Text<'a>,
    pub r#type: Text<'a>,
    pub payload: Shape<'a, IgnoredAny, Payload<'a>>,
}

/// Payloads and items of every type, since the type need not come first.
#[derive(Deserialize, Default)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub(super) struct Payload<'a> {
    pub r#type: Text<'a>,
    pub id: Text<'a>,
    pub turn_id: Text<'a>,
    pub cwd: Text<'a>,
    pub model: Text<'a>,
    pub cli_version: Text<'a>,
    pub forked_from_id: Text<'a>,
    pub parent_thread_id: Text<'a>,
    pub source: Option<Raw<'a>>,
    pub git: Shape<'a, IgnoredAny, Git<'a>>,
    pub state: Option<Raw<'a>>,
    pub info: Option<Raw<'a>>,
    pub role: Text<'a>,
    pub content: Content<'a>,
    pub message: Text<'a>,
    pub name: Text<'a>,
    pub call_id: Text<'a>,
    pub arguments: Option<Raw<'a>>,
    pub input: Text<'a>,
    pub action: Option<Raw<'a>>,
    pub output: Shape<'a, TextBlock<'a>, Output<'a>>,
    pub item: Shape<'a, IgnoredAny, Box<Payload<'a>>>,
    pub command: Shape<'a, String>,
    pub aggregated_output: Text<'a>,
    pub stdout: Text<'a>,
    pub stderr: Text<'a>,
    pub exit_code: Option<i64>,
    pub status: Text<'a>,
    pub success: Option<Raw<'a>>,
    pub changes: Option<Raw<'a>>,
    pub num_turns: Option<Raw<'a>>,
    pub history_base: Option<IgnoredAny>,
}

/// The oldest rollouts may wrap a call's output.
#[derive(Deserialize, Default)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub(super) struct Output<'a> {
    pub content: Content<'a>,
}

impl Payload<'_> {
    pub fn is_subagent(&self) -> bool {
        self.parent_thread_id.get().is_some() || json::part::<Value>(self.source).get("subagent").is_some()
    }

    pub fn parent(&self) -> Option<String> {
        let source: Value = json::part(self.source);
        let spawned_by = source["subagent"]["thread_spawn"]["parent_thread_id"].as_str();
        self.parent_thread_id.get().or(spawned_by).map(str::to_owned)
    }
}

#[derive(Deserialize, Default)]
#[serde(default, bound(deserialize = "'de: 'a"))]
pub(super) struct Git<'a> {
    pub commit_hash: Text<'a>,
    pub branch: Text<'a>,
    pub repository_url: Text<'a>,
}

#[derive(Deserialize, Default)]
#[serde(default)]
pub(super) struct TokenInfo {
    pub last_token_usage: Tokens,
    pub total_token_usage: Tokens,
}

#[derive(Deserialize, Default)]
#[serde(default)]
pub(super) struct Tokens {
    pub input_tokens: u64,
    pub cached_input_tokens: u64,
    pub output_tokens: u64,
    pub total_tokens: u64,
}
