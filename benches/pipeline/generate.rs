//! Invented Claude Code sessions, shaped like real ones: mostly file contents, stored twice, and progress records.

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

use fastrand::Rng;
use serde_json::{Value, json};

const SESSIONS: u64 = 120;
const FIRST_SECOND: u64 = 1_735_725_600;
const DAY: u64 = 24 * 60 * 60;
const WORDS: [&str; 12] =
    ["order", "total", "cart", "price", "token", "retry", "queue", "stock", "limit", "refund", "batch", "cache"];

/// The same bytes every time.
pub fn transcripts(folder: &Path) -> anyhow::Result<PathBuf> {
    fs::create_dir_all(folder)?;
    for number in 0..SESSIONS {
        let mut session = Session::new(&folder.join(format!("{number}.jsonl")), number, number * DAY / 4)?;
        for _ in 0..session.random.usize(2..40) {
            session.episode()?;
        }
        session.file.flush()?;
    }
    Ok(folder.to_owned())
}

/// Sessions of one episode each, in 20 folders, spread evenly over some days. Returns the latest.
pub fn short_sessions(folder: &Path, sessions: u64, days: u64) -> anyhow::Result<Session> {
    let write = |number: u64| {
        let folder = folder.join(format!("project-{}", number % 20));
        fs::create_dir_all(&folder)?;
        let mut session =
            Session::new(&folder.join(format!("{number}.jsonl")), number, number * days * DAY / sessions)?;
        session.grow().map(|()| session)
    };
    (0..sessions - 1).try_for_each(|number| write(number).map(drop))?;
    write(sessions - 1)
}

pub fn long_session(path: &Path, bytes: u64) -> anyhow::Result<()> {
    let mut session = Session::new(path, 0, 0)?;
    while path.metadata()?.len() < bytes {
        session.grow()?;
    }
    Ok(())
}

/// Returns its id.
pub fn session_of_steps(folder: &Path, steps: u64) -> anyhow::Result<String> {
    const STEPS_IN_EPISODE: u64 = 14;
    fs::create_dir_all(folder)?;
    let mut session = Session::new(&folder.join(format!("{steps}.jsonl")), steps, 0)?;
    (0..steps.div_ceil(STEPS_IN_EPISODE)).try_for_each(|_| session.grow())?;
    Ok(uuid(0, steps << 16))
}

fn uuid(high: u32, low: u64) -> String {
    format!("00000000-0000-4000-{:04x}-{:012x}", high >> 16, low >> 16)
}

pub struct Session {
    pub path: PathBuf,
    file: BufWriter<File>,
    start: u64,
    random: Rng,
    number: u64,
    records: u64,
}

impl Session {
    fn new(path: &Path, number: u64, seconds_in: u64) -> anyhow::Result<Session> {
        let (file, random) = (BufWriter::new(File::create(path)?), Rng::with_seed(number));
        Ok(Session { path: path.to_owned(), file, start: FIRST_SECOND + seconds_in, random, number, records: 0 })
    }

    pub fn grow(&mut self) -> anyhow::Result<()> {
        self.episode()?;
        Ok(self.file.flush()?)
    }

    fn episode(&mut self) -> anyhow::Result<()> {
        let (name, is_red) = (self.word(), self.random.u8(..60) == 0);
        let file = format!("/srv/shop/src/{name}.py");
        self.record(
            json!({"type": "user", "message": {"content": format!("Please fix the {name} module, then commit.")}}),
        )?;
        for _ in 0..3 {
            let text = self.code(160);
            self.call("Read", json!({"file_path": file}), &text, &text)?;
        }
        let (old, new, whole) = (self.code(6), self.code(8), self.code(200));
        self.call("Edit", json!({"file_path": file, "old_string": old, "new_string": new}), "Updated.", &whole)?;
        let summary = if is_red { "1 failed, 40 passed in 1.2s" } else { "41 passed in 1.2s" };
        let output = format!("{}\n{summary}", self.code(20));
        self.call(
            "Bash",
            json!({"command": format!("cd /srv/shop && pytest -q -k {name} 2>&1 | tail -20")}),
            &output,
            &output,
        )?;
        self.call(
            "Bash",
            json!({"command": format!("git add -A && git commit -m 'Fix {name}'")}),
            "[main 1234567] Fix",
            "",
        )?;
        let reply = format!("I fixed the {name} module and committed it. All tests pass.");
        self.record(json!({"type": "assistant", "message": {"content": [{"type": "text", "text": reply}]}}))
    }

    fn call(&mut self, tool: &str, input: Value, output: &str, copy: &str) -> anyhow::Result<()> {
        let id = format!("toolu_00{:x}", self.random.u64(..));
        self.record(json!({"type": "assistant", "message": {"content": [{"type": "tool_use", "id": id, "name": tool, "input": input}]}}))?;
        for _ in 0..2 {
            self.record(
                json!({"type": "progress", "data": {"type": "hook_progress", "command": "notify"}, "toolUseID": id}),
            )?;
        }
        let content = json!([{"type": "tool_result", "tool_use_id": id, "content": output}]);
        self.record(json!({"type": "user", "message": {"content": content}, "toolUseResult": {"content": copy}}))
    }

    fn record(&mut self, mut record: Value) -> anyhow::Result<()> {
        self.records += 1;
        record["uuid"] = uuid(self.random.u32(..), self.random.u64(..)).into();
        record["sessionId"] = uuid(0, self.number << 16).into();
        record["timestamp"] = jiff::Timestamp::from_second((self.start + self.records) as i64)?.to_string().into();
        (record["cwd"], record["gitBranch"], record["version"]) = ("/srv/shop".into(), "main".into(), "2.1.0".into());
        Ok(writeln!(self.file, "{record}")?)
    }

    fn word(&mut self) -> &'static str {
        WORDS[self.random.usize(..WORDS.len())]
    }

    fn code(&mut self, lines: usize) -> String {
        let line = |_| {
            format!(
                "    {}_{} = {}(\"{}\", {})\n",
                self.word(),
                self.word(),
                self.word(),
                self.word(),
                self.random.u16(..)
            )
        };
        (0..lines).map(line).collect()
    }
}
