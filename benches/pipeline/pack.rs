//! Invented rule packs of any size, with each sort of rule in turn.

use std::fs::File;
use std::path::{Path, PathBuf};

use anyhow::ensure;

use crate::Bench;
use crate::measure::{heading, race, ratio, row};

pub fn bench(bench: &Bench) -> anyhow::Result<()> {
    let stream = bench.scratch.join("stream.ndjson");
    ensure!(bench.run(&bench.transcripts, "home").output()?.status.success(), "assize run failed");
    ensure!(bench.assize("export", "home").stdout(File::create(&stream)?).status()?.success(), "assize export failed");
    let detect = |rules| {
        let mut command = bench.program("assize-detect");
        command.arg("--rules").arg(of(rules, &bench.scratch)?).arg(&stream);
        Ok(vec![command])
    };
    let [small, large] = race(5, [&mut |_| detect(10), &mut |_| detect(1000)])?;
    heading("assize-detect")?;
    row("with a pack of 10 rules", small, "")?;
    Ok(ratio("with 1,000", large, (small, "that"))?)
}

fn of(rules: usize, folder: &Path) -> anyhow::Result<PathBuf> {
    let rule = |number: usize| {
        let demand = match number % 5 {
            0 => format!("never = {{ command = 'git push remote{number}' }}"),
            1 => format!("never = {{ edit = 'src/part{number}/**/*.py' }}"),
            2 => format!(r"never = {{ edit = '**', text = 'legacy_{number}\(\w+\)' }}"),
            3 => format!("require = {{ command = 'make plan' }}\nbefore = {{ command = 'make deploy-{number}' }}"),
            _ => format!("limit = {{ command = 'tool{number} run' }}\nmost = 3"),
        };
        format!("[[rule]]\nid = 'rule-{number}'\ntext = 'Keep rule {number}.'\n{demand}\n")
    };
    let file = folder.join(format!("{rules}.toml"));
    std::fs::write(&file, (0..rules).map(rule).collect::<String>())?;
    Ok(file)
}
