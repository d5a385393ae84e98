//! `assize request`, `requests`, `standing`, `briefs` and `lights`.

mod briefs;
mod gate;
mod lights;
mod listing;
mod standing;

use std::path::Path;

use anyhow::{Context, ensure};
use assize_home::Home;

pub use self::briefs::briefs;
pub use self::gate::request;
pub use self::lights::lights;
pub use self::listing::requests;
pub use self::standing::standing;
use crate::{caller, output};

/// With no key, nothing proves who is at the keyboard. This stops the agent that does not hide that it is one.
fn require_person(home: &Home, act: &str) -> anyhow::Result<()> {
    ensure!(!caller::is_agent(), "an agent cannot {act}: the person does that, under \"Your hand\" in `assize serve`");
    if !home.hand()?.has_keys() {
        output::message(&format!("no key is enrolled, so any program of yours can {act}: enrol one in `assize serve`"));
    }
    Ok(())
}

/// With links followed, as a process that works there would name it.
fn folder(path: &Path) -> anyhow::Result<String> {
    let whole = path.canonicalize().with_context(|| format!("cannot find the folder {}", path.display()))?;
    let text = whole.to_str().with_context(|| format!("the name of {} is not Unicode", whole.display()))?;
    Ok(text.trim_start_matches(r"\\?\").to_owned())
}

/// Text of several lines, set in so that none of it can pass for a line of ours.
fn indented(text: &str) -> String {
    text.lines().map(|line| format!("    {}\n", assize_text::visible(line))).collect()
}
