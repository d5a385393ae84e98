//! What commands cost, and the rows that say so.

use std::io::{self, Write};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, ensure};
use wait4::Wait4;

#[derive(Clone, Copy)]
pub struct Cost {
    pub wall: Duration,
    cpu: Duration,
    /// The sum of each process's own peak, which is at least their joint peak.
    memory: u64,
}

/// Gives the commands of a pipeline, for the round with this number.
pub type Contender<'a> = &'a mut dyn FnMut(usize) -> anyhow::Result<Vec<Command>>;

/// The round with the median time, for each. They take turns, so that a busy spell of the machine slows all alike.
pub fn race<const N: usize>(rounds: usize, mut contenders: [Contender; N]) -> anyhow::Result<[Cost; N]> {
    // Files that were just generated would otherwise be written out during the first rounds.
    Command::new("sync").status()?;
    let mut costs = [const { Vec::new() }; N];
    for round in 0..rounds {
        for (contender, own) in contenders.iter_mut().zip(&mut costs) {
            own.push(measure(contender(round)?)?);
        }
    }
    Ok(costs.map(|mut own| *own.select_nth_unstable_by_key(rounds / 2, |cost| cost.wall).1))
}

/// Runs the commands joined by pipes.
pub fn measure(commands: Vec<Command>) -> anyhow::Result<Cost> {
    // On Linux a child's peak of memory starts at this process's, and this resets that.
    let _ = std::fs::write("/proc/self/clear_refs", "5");
    let (start, last) = (Instant::now(), commands.len() - 1);
    let (mut children, mut input) = (Vec::new(), Stdio::null());
    for (index, mut command) in commands.into_iter().enumerate() {
        let name = command.get_program().to_string_lossy().into_owned();
        command.stdin(input).stdout(if index == last { Stdio::null() } else { Stdio::piped() }).stderr(Stdio::null());
        let mut child = command.spawn().with_context(|| format!("cannot start {name}"))?;
        input = child.stdout.take().map_or_else(Stdio::null, Stdio::from);
        children.push((name, child));
    }
    let (mut cpu, mut memory) = (Duration::ZERO, 0);
    for (name, child) in children {
        let used = child.wait4()?;
        ensure!(used.status.success(), "{name} failed on these files, so its time would mean nothing");
        (cpu, memory) = (cpu + used.rusage.utime + used.rusage.stime, memory + used.rusage.maxrss);
    }
    Ok(Cost { wall: start.elapsed(), cpu, memory })
}

pub fn heading(title: &str) -> io::Result<()> {
    writeln!(io::stdout(), "\n{title:<48} {:>10} {:>10} {:>8}", "time", "CPU", "memory")
}

pub fn row(name: &str, cost: Cost, remark: &str) -> io::Result<()> {
    let [wall, cpu] = [cost.wall, cost.cpu].map(|time| time.as_secs_f64() * 1000.0);
    writeln!(io::stdout(), "  {name:<46} {wall:>7.1} ms {cpu:>7.1} ms {:>5} MB  {remark}", cost.memory / 1_000_000)
}

/// A row whose time is given as a multiple of another's.
pub fn ratio(name: &str, cost: Cost, (base, of): (Cost, &str)) -> io::Result<()> {
    row(name, cost, &format!("{:.2} of {of}", cost.wall.div_duration_f64(base.wall)))
}
