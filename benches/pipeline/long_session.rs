//! One session of 1 GB, beside one of a tenth of that.

use crate::measure::{heading, race, ratio, row};
use crate::{Bench, generate};

pub fn bench(bench: &Bench) -> anyhow::Result<()> {
    let [short, long] = ["short", "long"].map(|name| bench.scratch.join(name).with_extension("jsonl"));
    generate::long_session(&short, 100_000_000)?;
    generate::long_session(&long, 1_000_000_000)?;
    let mut on_short = |round| Ok(vec![bench.run(&short, &format!("short-{round}"))]);
    let mut on_long = |round| Ok(vec![bench.run(&long, &format!("long-{round}"))]);
    let [short, long] = race(3, [&mut on_short, &mut on_long])?;
    heading("one session")?;
    row("run on 100 MB", short, "")?;
    Ok(ratio("run on 1 GB", long, (short, "that"))?)
}
