//! What a client tells the commands that it runs.

const SESSION_VARIABLES: [&str; 2] = ["CODEX_THREAD_ID", "CLAUDE_CODE_SESSION_ID"];
const AGENT_VARIABLES: [&str; 2] = ["CLAUDECODE", "GEMINI_CLI"];

fn first_of(names: &[&str]) -> Option<String> {
    names.iter().find_map(|name| std::env::var(name).ok().filter(|value| !value.is_empty()))
}

/// The session that this command belongs to.
pub fn session() -> Option<String> {
    first_of(&SESSION_VARIABLES)
}

/// False proves nothing.
pub fn is_agent() -> bool {
    session().or_else(|| first_of(&AGENT_VARIABLES)).is_some()
}
