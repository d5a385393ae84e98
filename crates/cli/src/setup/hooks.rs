//! The end-of-turn hook, in each client's own settings. All else in those files stays.

use std::io::ErrorKind;
use std::path::PathBuf;

use anyhow::{Context, ensure};
use assize_text::{decode, pattern};
use serde_json::{Value, json};

use super::{Invocation, Offer, Part, replace, users_folder};

const MOST_BYTES: u64 = 16 << 20;

pub struct Client {
    pub name: &'static str,
    /// The variable that moves its folder, and where the folder lies below that.
    moved: (&'static str, &'static str),
    folder: &'static str,
    file: &'static str,
    event: &'static str,
    /// Half a minute, in its own unit.
    timeout: u32,
}

pub const CLIENTS: [Client; 3] = [
    Client {
        name: "claude-code",
        moved: ("CLAUDE_CONFIG_DIR", ""),
        folder: ".claude",
        file: "settings.json",
        event: "Stop",
        timeout: 30,
    },
    Client {
        name: "codex",
        moved: ("CODEX_HOME", ""),
        folder: ".codex",
        file: "hooks.json",
        event: "Stop",
        timeout: 30,
    },
    Client {
        name: "gemini-cli",
        moved: ("GEMINI_CLI_HOME", ".gemini"),
        folder: ".gemini",
        file: "settings.json",
        event: "AfterAgent",
        timeout: 30_000,
    },
];

pub(super) struct Hook {
    path: PathBuf,
    event: &'static str,
    group: Value,
}

/// With no names, all clients; or to install, those that have a folder here.
pub(super) fn chosen(
    names: &[String],
    assize: &Invocation,
    hands_back: bool,
    is_installing: bool,
) -> anyhow::Result<Vec<Hook>> {
    let (home, mut hooks) = (users_folder()?, Vec::new());
    let command = assize.for_shell(if hands_back { &["hook", "--hand-back"] } else { &["hook"] });
    for client in &CLIENTS {
        let moved = std::env::var_os(client.moved.0).filter(|folder| !folder.is_empty());
        let folder =
            moved.map_or_else(|| home.join(client.folder), |folder| PathBuf::from(folder).join(client.moved.1));
        if names.iter().any(|name| name == client.name) || names.is_empty() && (folder.is_dir() || !is_installing) {
            let group = json!({"hooks": [{"type": "command", "command": command, "timeout": client.timeout}]});
            hooks.push(Hook { path: folder.join(client.file), event: client.event, group });
        }
    }
    ensure!(!hooks.is_empty(), "no client has a folder here yet: name one, as in --hooks claude-code");
    Ok(hooks)
}

fn is_ours(hook: &Value) -> bool {
    hook["command"]
        .as_str()
        .is_some_and(|command| pattern!(r#"(?:^|[/\\'"])assize(?:\.exe)?['"]? hook(?: --|$)"#).is_match(command))
}

impl Hook {
    /// Empty if there is no file.
    fn text(&self) -> anyhow::Result<String> {
        match assize_text::file::open_regular(&self.path).and_then(|file| decode::settings(file, MOST_BYTES)) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(String::new()),
            text => text.with_context(|| format!("cannot read {}", self.path.display())),
        }
    }

    /// Takes ours out, and puts `group` in. Returns whether that changed anything.
    fn set(&self, group: Option<&Value>) -> anyhow::Result<bool> {
        let text = self.text()?;
        if group.is_none() && !text.contains("assize") {
            return Ok(false);
        }
        let untouched =
            || format!("{} was left as it is: edit it by hand, as `assize setup --hooks` shows", self.path.display());
        let before: Value =
            if text.trim().is_empty() { json!({}) } else { serde_json::from_str(&text).with_context(untouched)? };
        let after = self
            .edited(before.clone(), group)
            .context("its `hooks` have another form than the client's manual gives")
            .with_context(untouched)?;
        if after != before {
            replace(&self.path, &format!("{after:#}\n"))?;
        }
        Ok(after != before)
    }

    fn edited(&self, mut settings: Value, group: Option<&Value>) -> Option<Value> {
        let events = settings.as_object_mut()?.entry("hooks").or_insert_with(|| json!({})).as_object_mut()?;
        let groups = events.entry(self.event).or_insert_with(|| json!([])).as_array_mut()?;
        groups.retain_mut(|group| {
            let Some(hooks) = group.get_mut("hooks").and_then(Value::as_array_mut) else { return true };
            let was_there = hooks.extract_if(.., |hook| is_ours(hook)).count() > 0;
            !was_there || !hooks.is_empty()
        });
        groups.extend(group.cloned());
        if groups.is_empty() {
            events.shift_remove(self.event);
        }
        if events.is_empty() {
            settings.as_object_mut()?.shift_remove("hooks");
        }
        Some(settings)
    }
}

impl Part for Hook {
    fn offers(&self) -> Vec<Offer> {
        vec![Offer {
            place: self.path.display().to_string(),
            text: json!({"hooks": {self.event: [self.group]}}).to_string(),
        }]
    }

    fn install(&self) -> anyhow::Result<String> {
        let how = if self.set(Some(&self.group))? { "installed the hook in" } else { "the hook is already in" };
        Ok(format!("{how} {}", self.path.display()))
    }

    fn remove(&self) -> anyhow::Result<Option<String>> {
        Ok(self.set(None)?.then(|| format!("removed the hook from {}", self.path.display())))
    }
}
