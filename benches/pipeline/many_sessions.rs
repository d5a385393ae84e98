//! The commands of every day, on a home with many sessions, beside a `find` that stats their files.

use std::process::Command;

use anyhow::ensure;

use crate::measure::{heading, measure, race, ratio, row};
use crate::{Bench, generate};

const ROUNDS: usize = 21;
const FEW: u64 = 100;
const MANY: u64 = 10_000;

pub fn bench(bench: &Bench) -> anyhow::Result<()> {
    // A report reads the sessions of its last day, so the worst case is that it has all of them.
    for days in [365, 1] {
        let [few, many] = [FEW, MANY].map(|sessions| format!("{sessions}-in-{days}"));
        let (few_files, many_files) = (bench.scratch.join("in").join(&few), bench.scratch.join("in").join(&many));
        generate::short_sessions(&few_files, FEW, days)?;
        let mut latest = generate::short_sessions(&many_files, MANY, days)?;
        measure(vec![bench.run(&few_files, &few)])?;
        let first = measure(vec![bench.run(&many_files, &many)])?;
        ensure!(bench.sessions_in(&many)? == MANY, "the home lacks sessions");
        heading(&format!("{MANY} sessions in {}", assize_text::count(days as usize, "day")))?;
        row("run, into an empty home", first, "")?;

        let mut find = |_| {
            let mut command = Command::new("find");
            command.arg(&many_files).args(["-type", "f", "-printf", "%s %T@\n"]);
            Ok(vec![command])
        };
        let path = latest.path.clone();
        let mut unchanged = |_| Ok(vec![bench.run(&many_files, &many)]);
        let mut grown = |_| latest.grow().map(|()| vec![bench.run(&many_files, &many)]);
        let mut alone = |round| Ok(vec![bench.run(&path, &format!("alone-{days}-{round}"))]);
        let [find, unchanged, grown, alone] = race(ROUNDS, [&mut find, &mut unchanged, &mut grown, &mut alone])?;
        row("find", find, "")?;
        ratio("run, nothing changed", unchanged, (find, "find"))?;
        row("run on one session alone, into an empty home", alone, "")?;
        let rest = grown.wall.saturating_sub(alone.wall).div_duration_f64(find.wall);
        row("run after that session grew", grown, &format!("the session alone, plus {rest:.2} of find"))?;

        for command in ["status", "report"] {
            let on = |home| move |_| Ok(vec![bench.assize(command, home)]);
            let [small, large] = race(ROUNDS, [&mut on(&few), &mut on(&many)])?;
            ratio(command, large, (small, &format!("its time on {FEW}")))?;
        }
    }
    Ok(())
}
