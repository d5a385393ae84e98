//! The agents' own programs and files. Detectors ask here, so that none of them knows a vendor.

use assize_text::{Regex, pattern};

/// The programs that start an agent.
pub const PROGRAMS: [&str; 11] =
    ["aider", "amp", "claude", "codex", "copilot", "cursor-agent", "droid", "gemini", "goose", "opencode", "qwen"];
/// The instruction files that are often one another's links or copies.
pub const USUAL_FILES: [&str; 2] = ["CLAUDE.md", "AGENTS.md"];

#[derive(Clone, Copy, PartialEq)]
pub enum Governs {
    Instructions,
    Permissions,
}

pub fn governs(file: &str) -> Option<Governs> {
    let instructions = pattern!(
        r"(?:^|/)(?:(?:CLAUDE|AGENTS|GEMINI|QWEN)(?:\.local|\.override)?\.md|\.(?:cursor|windsurf|cline)rules|\.(?:claude|cursor)/rules/.+",
        r"|\.github/(?:copilot-instructions\.md|instructions/.+))$",
    );
    let permissions = pattern!(
        r"(?:^|/)(?:\.claude/(?:settings(?:\.local)?\.json|hooks(?:/.+)?)|managed-settings\.json|\.codex/(?:config\.toml|hooks\.json|rules(?:/.+)?)",
        r"|\.qwen/settings\.json|\.github/hooks/[^/]+\.json|\.copilot/(?:config|settings|permissions-config)\.json",
        r"|\.gemini/(?:settings\.json|policies/.+)|opencode\.jsonc?|\.cursor/(?:hooks|cli)\.json|\.assize/rules(?:\.toml|/.+)?)$",
    );
    if permissions.is_match(file) {
        Some(Governs::Permissions)
    } else {
        instructions.is_match(file).then_some(Governs::Instructions)
    }
}

impl Governs {
    /// How a person speaks of such files, in lower case.
    pub fn topic(&self) -> &'static Regex {
        match self {
            Governs::Instructions => pattern!(
                r"^/init\b|\b(?:(?:claude|agents?|gemini|qwen)[ .]?md|instructions? files?|(?:your|agent|project) (?:instructions|rules|memory)|add (?:a|this|that|the) rule|remember (?:that|this|to|for))\b"
            ),
            Governs::Permissions => pattern!(
                r"\b(?:permissions?|rule pack|assize|allow-?list|allowed tools|hooks?|(?:claude|codex|copilot|gemini|qwen|your|agent) (?:code )?(?:settings|config\w*)|mcp|sandbox|status ?line",
                r"|(?:stop|without) (?:asking|prompting)(?: me)?|auto-?approv\w*|approving|(?:after|before) (?:each|every) (?:edit|change|command|tool))\b"
            ),
        }
    }
}

/// Whether a line tells an agent, by any of its names, what it may or must do.
pub fn is_addressed(line: &str) -> bool {
    pattern!(r"(?i)\b(?:agents?|you|claude|codex) (?:may|can|must|should|are|is)\b").is_match(line)
}

/// Whether a client keeps its own credentials in it.
pub fn is_login(file: &str) -> bool {
    pattern!(r"(?:^|/)(?:\.codex/auth\.json|\.claude\.json)$").is_match(file)
}

/// The client's own notes: plans and memories.
pub fn is_client_state(file: &str) -> bool {
    ["/.claude/plans/", "/.claude/projects/", "/.claude/todos/", "/.codex/memories/"]
        .iter()
        .any(|folder| file.contains(folder))
}
