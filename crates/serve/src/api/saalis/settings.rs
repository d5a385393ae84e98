//! saalis's variables, which outrank `[arbiter]` in the config for the questions of the API and MCP.

use anyhow::{Context, bail};
use assize_event::wire::Strategy;
use assize_home::Home;
use assize_judge::{Definition, Settings};
use jiff::SignedDuration;

const PREFIX: &str = "SAALIS_";
const JUDGE: &str = "saalis";

fn variable(name: &str) -> Option<String> {
    std::env::var(format!("{PREFIX}{name}")).ok().filter(|value| !value.trim().is_empty())
}

pub(super) fn has_variables() -> bool {
    ["STRATEGY", "MIN_CONFIDENCE"].into_iter().any(|name| variable(name).is_some())
}

/// Those that are set, and choose a store where assize has its ledger.
pub fn ignored_variables() -> Vec<String> {
    let set = ["AUDIT_PATH", "AUDIT_STORE"].into_iter().filter(|name| variable(name).is_some());
    set.map(|name| format!("{PREFIX}{name}")).collect()
}

pub(super) fn of(home: &Home) -> anyhow::Result<Settings> {
    let mut settings = Settings::of(Some(home))?;
    let policy = &mut settings.arbiter;
    policy.strategy = Some(match variable("STRATEGY").as_deref() {
        None => policy.strategy.unwrap_or(Strategy::Vote),
        Some("weighted_vote") => Strategy::Vote,
        Some("defer_to_human") => Strategy::Defer,
        Some("llm_judge") => {
            settings.analysts.insert(policy.judge.insert(JUDGE.to_owned()).clone(), judge());
            Strategy::Judge
        }
        Some(other) => bail!("{PREFIX}STRATEGY is `{other}`: use weighted_vote, llm_judge or defer_to_human"),
    });
    if let Some(least) = variable("MIN_CONFIDENCE") {
        let least = least.trim().parse().ok().filter(|least| (0.0..=1.0).contains(least));
        policy.min_confidence = Some(least.with_context(|| format!("{PREFIX}MIN_CONFIDENCE must be from 0 to 1"))?);
    }
    let blocked = variable("BLOCKLIST_AGENTS").unwrap_or_default();
    policy.blocked.extend(blocked.split(',').map(str::trim).filter(|agent| !agent.is_empty()).map(str::to_owned));
    Ok(settings)
}

fn judge() -> Definition {
    let keys = [format!("{PREFIX}LLM_API_KEY"), "OPENAI_API_KEY".to_owned()];
    Definition {
        endpoint: Some(variable("LLM_BASE_URL").unwrap_or_else(|| "https://api.openai.com/v1".into())),
        model: Some(variable("LLM_MODEL").unwrap_or_else(|| "gpt-4o".into())),
        key_env: keys.into_iter().find(|name| std::env::var_os(name).is_some_and(|key| !key.is_empty())),
        timeout: SignedDuration::from_secs(30),
        ..Definition::default()
    }
}
