//! Times a claim on a home with a long ledger.

use std::process::Command;

use anyhow::ensure;
use assize_home::Home;
use assize_home::records::claims::ClaimAct;
use assize_overlap::{Desk, Target, Words};

use crate::Bench;
use crate::measure::{heading, race, ratio, row};

const EVENTS: usize = 100_000;
const FILES: usize = 500;
const ROUNDS: usize = 21;

pub fn bench(bench: &Bench) -> anyhow::Result<()> {
    let (root, home) = (bench.scratch.join("claimed"), Home::at(Some(&bench.scratch.join("claims")))?);
    std::fs::create_dir_all(&root)?;
    let git = |args: &[&str]| Command::new("git").current_dir(&root).args(args).status();
    ensure!(git(&["init", "-q"])?.success() && git(&["config", "remote.origin.url", "git@git.example:a/b"])?.success());
    (0..FILES).try_for_each(|file| std::fs::write(root.join(format!("{file}.md")), "Some text.\n".repeat(1000)))?;
    home.create()?;

    // Each claim has four events. One in twenty is never released.
    let mut desk = Desk::open(&home)?;
    for number in 0..EVENTS / 4 {
        let (file, token) = (format!("{}.md", number % FILES), number.to_string());
        let declared = serde_json::json!({"project": "demo", "actor": "a", "operation": "WRITE", "target": file});
        let claim = desk.claim(serde_json::from_value(declared)?, &Target::new(&file, Some(&root))?, &token)?;
        let last = if (number / FILES).is_multiple_of(20) { ClaimAct::Note } else { ClaimAct::Release };
        for act in [ClaimAct::Note, ClaimAct::Ready, last] {
            desk.update(claim.id(), act, Words { token: Some(token.clone()), ..Words::default() })?;
        }
    }
    desk.close()?;
    ensure!(home.ledger()?.events() == EVENTS, "the home has another number of events");

    let mut claim = |round| {
        let mut command = bench.assize("overlap", "claims");
        command.args("claim --project demo --as b --op WRITE --root".split(' ')).arg(&root);
        command.arg("--target").arg(format!("{round}.md"));
        Ok(vec![command])
    };
    let mut version = |_| {
        let mut command = bench.program("assize");
        command.arg("--version");
        Ok(vec![command])
    };
    let [claim, version] = race(ROUNDS, [&mut claim, &mut version])?;
    heading(&format!("a home with {EVENTS} events"))?;
    row("assize --version", version, "")?;
    Ok(ratio("overlap claim", claim, (version, "--version"))?)
}
