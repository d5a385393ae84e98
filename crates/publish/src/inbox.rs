//! A SAIPEN project's `audit/`. SAIPEN deletes an audit once it is closed and never uses its number again, so the number
//! comes from SAIPEN's own counter, which also remembers each producer's operations.

use std::fs::{self, File};
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use anyhow::{Context, bail, ensure};
use assize_home::records::Minted;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::files;

const PRODUCER: &str = "assize";
const COUNTER: &str = "audit_allocator.json";
/// The audits that SAIPEN has taken in, those that it has since deleted included.
const BINDINGS: &str = "audit_inbox.json";
const LOCK: &str = "audit-allocator.lock";
/// At 20 ms each, as long as SAIPEN's own producers wait.
const LOCK_TRIES: u32 = 1500;

pub(crate) struct Inbox {
    pub root: PathBuf,
    /// SAIPEN's own command line. Without it, the counter is taken directly.
    pub command: Option<Vec<String>>,
}

impl Inbox {
    pub fn folder(&self) -> PathBuf {
        self.root.join("audit")
    }

    fn intake(&self) -> PathBuf {
        self.root.join(".saipen/intake")
    }

    fn locks(&self) -> PathBuf {
        self.root.join(".saipen/locks")
    }

    pub fn readiness(&self) -> anyhow::Result<Vec<String>> {
        let (root, shown) = (self.root.canonicalize()?, self.root.display());
        ensure!(root.join(".saipen/STATE.md").is_file(), "{shown} is no SAIPEN project: it has no .saipen/STATE.md");
        for path in [self.folder(), root.join(".saipen"), self.intake(), self.locks(), self.locks().join(LOCK)] {
            let is_inside = !path.is_symlink() || path.canonicalize().is_ok_and(|real| real.starts_with(&root));
            ensure!(is_inside, "{} is a link that leads out of the project", path.display());
        }
        // A delivery may have nothing more to write where an interrupted one left a draft.
        for folder in [root.clone(), self.intake()] {
            assize_home::drafts::sweep(&folder);
        }
        let next = match &self.command {
            Some(command) => self.by_command(command, "readiness", "A trial.\n", &["--dry-run"])?,
            None => self.next(&self.counter()?)?,
        };
        let written = if self.folder().exists() { self.folder() } else { root };
        Ok(vec![format!("{shown} is a SAIPEN project, whose next audit is number {next}"), files::probe(&written)?])
    }

    /// The same audit is the same operation with the same bytes, however often this is called.
    pub fn enqueue(&self, audit: &Minted, text: &str) -> anyhow::Result<u64> {
        let operation = format!("audit-{}", audit.digest.get(..32).unwrap_or(&audit.digest));
        let severity =
            text.lines().find(|line| line.starts_with("- Severity: ")).and_then(|line| line.split(' ').nth(2));
        let body = format!(
            "<!-- saipen-audit-envelope\naudit_schema: 1\nproducer: {PRODUCER}\nproducer_item_id: {}\ncreated_at: {:.0}\n{}-->\n\n{text}",
            audit.finding,
            audit.time,
            severity.map(|level| format!("severity: {level}\n")).unwrap_or_default(),
        );
        match &self.command {
            Some(command) => self.by_command(command, &operation, &body, &["--item-id", &audit.finding]),
            None => self.by_counter(audit, &operation, &body),
        }
    }

    fn by_command(&self, command: &[String], operation: &str, body: &str, flags: &[&str]) -> anyhow::Result<u64> {
        let mut file = tempfile::NamedTempFile::new()?;
        file.write_all(body.as_bytes())?;
        let output = Command::new(&command[0])
            .args(&command[1..])
            .args(["audit", "enqueue", "--producer", PRODUCER, "--operation-id", operation, "--file"])
            .arg(file.path())
            .args(flags)
            .arg("--json")
            .current_dir(&self.root)
            .stderr(Stdio::inherit())
            .output()
            .with_context(|| format!("cannot start {}", command[0]))?;
        let said: Value = serde_json::from_slice(&output.stdout).unwrap_or_default();
        let number = said["layer"].as_u64().filter(|_| output.status.success() && said["ok"] == true);
        let detail = said["detail"].as_str().unwrap_or("it gave no number");
        number.with_context(|| format!("`{} audit enqueue` refused ({}): {detail}", command.join(" "), output.status))
    }

    /// Under SAIPEN's lock, and in its order: reserve the number, place the file, mark the operation committed.
    fn by_counter(&self, audit: &Minted, operation: &str, body: &str) -> anyhow::Result<u64> {
        for folder in [self.folder(), self.intake(), self.locks()] {
            files::make_folder(&folder)?;
        }
        let _lock = self.lock()?;
        let (mut counter, key) = (self.counter()?, format!("{PRODUCER} {operation}"));
        let save = |counter: &Value| files::replace(&self.intake(), COUNTER, &format!("{counter:#}\n"));
        let digest: String = Sha256::digest(body).iter().map(|byte| format!("{byte:02x}")).collect();
        loop {
            let known = &counter["operations"][&key];
            if let Some(number) = known["layer"].as_u64() {
                let is_consumed =
                    self.bindings()?.iter().any(|one| one["layer"] == number && one["file_sha256"] == digest);
                if known["state"] == "COMMITTED" || is_consumed || files::place(&self.folder(), number, body)? {
                    counter["operations"][&key]["state"] = "COMMITTED".into();
                    return save(&counter).map(|()| number);
                }
            }
            let number = self.next(&counter)?;
            counter["next_id"] = files::after(number)?.into();
            counter["operations"][&key] = json!({
                "created_at": format!("{:.0}", jiff::Timestamp::now()),
                "layer": number,
                "producer": PRODUCER,
                "producer_item_id": audit.finding,
                "producer_operation_id": operation,
                "sha256": digest,
                "state": "RESERVED",
            });
            save(&counter)?;
        }
    }

    fn lock(&self) -> anyhow::Result<File> {
        let path = self.locks().join(LOCK);
        let file = File::options().create(true).append(true).open(&path).with_context(|| path.display().to_string())?;
        for _ in 0..LOCK_TRIES {
            match file.try_lock() {
                Ok(()) => return Ok(file),
                Err(fs::TryLockError::WouldBlock) => std::thread::sleep(Duration::from_millis(20)),
                Err(fs::TryLockError::Error(error)) => bail!("cannot lock {}: {error}", path.display()),
            }
        }
        bail!("another process holds {}: try again", path.display())
    }

    /// One that cannot be read is never replaced: it is all that knows what was delivered.
    fn counter(&self) -> anyhow::Result<Value> {
        let path = self.intake().join(COUNTER);
        let counter = read(&path)?.unwrap_or_else(|| json!({"next_id": 1, "operations": {}, "schema_version": 1}));
        let is_sound = counter["next_id"].as_u64() >= Some(1) && counter["operations"].is_object();
        ensure!(is_sound, "{} is no counter that assize knows: repair it", path.display());
        let is_known = counter.get("schema_version").is_none_or(|version| version == 1);
        ensure!(is_known, "{} has a newer format: give the sink SAIPEN's own `command`", path.display());
        Ok(counter)
    }

    fn bindings(&self) -> anyhow::Result<Vec<Value>> {
        let file = read(&self.intake().join(BINDINGS))?.unwrap_or_default();
        Ok(file["layers"].as_object().into_iter().flat_map(|layers| layers.values().cloned()).collect())
    }

    /// Above every number that the project has ever used.
    fn next(&self, counter: &Value) -> anyhow::Result<u64> {
        let (bindings, operations) = (self.bindings()?, counter["operations"].as_object().into_iter().flatten());
        let used = operations.map(|(_, one)| one).chain(&bindings).filter_map(|one| one["layer"].as_u64());
        let present = if self.folder().exists() { files::highest(&self.folder())? } else { 0 };
        Ok(files::after(used.fold(present, u64::max))?.max(counter["next_id"].as_u64().unwrap_or(1)))
    }
}

fn read(path: &Path) -> anyhow::Result<Option<Value>> {
    match fs::read_to_string(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        text => text
            .map_err(anyhow::Error::from)
            .and_then(|text| Ok(serde_json::from_str(text.trim_start_matches('\u{feff}'))?))
            .with_context(|| format!("cannot read {}", path.display())),
    }
}
