//! Invented Claude Code sessions, shaped like real ones: mostly file contents, stored twice, and progress records.

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

use fastrand::Rng;
use serde_json::{Value, json};

const SESSIONS: u64 = 120;
const WORDS: [&str; 12] =
    ["order", "total", "cart", "price", "token", "retry", "queue", "stock", "limit", "refund", "batch", "cache"];

/// The same bytes every time.
pub fn transcripts(folder: &Path) -> anyhow::Result<PathBuf> {
    fs::create_dir_all(folder)?;
    for number in 0..SESSIONS {
        let file = BufWriter::new(File::create(folder.join(format!("{number}.jsonl")))?);
        let mut session = Session { file, random: Rng::with_seed(number), number, records: 0 };
        for _ in 0..session.random.usize(2..40) {
            session.episode()?;
        }
        session.file.flush()?;
    }
    Ok(folder.to_owned())
}

struct Session {
    file: BufWriter<File>,
    random: Rng,
    number: u64,
    records: u64,
}

impl Session {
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
        let id = format!("toolu_{}", self.records);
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
        record["uuid"] = format!("{:036x}", self.random.u128(..)).into();
        record["sessionId"] = format!("session-{}", self.number).into();
        record["timestamp"] =
            format!("2026-03-{:02}T10:{:02}:{:02}Z", 1 + self.number % 28, self.records / 60, self.records % 60).into();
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
