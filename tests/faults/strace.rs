//! Sees a command's calls to the system, and makes one of them fail.

use std::collections::BTreeMap;

use crate::support::{Machine, Ran, finish, has_tool};

/// All that can change a file. A `?` passes over one that this processor lacks.
const CALLS: &str = "write,pwrite64,writev,ftruncate,fsync,fdatasync,?rename,renameat,renameat2,?link,linkat,\
                     ?unlink,unlinkat,?mkdir,mkdirat,?open,openat";

pub fn is_there() -> bool {
    has_tool("strace -o /dev/null -e inject=fsync:error=EIO true")
}

#[derive(Debug)]
pub struct Call {
    pub name: String,
    /// With the path of each descriptor in angle brackets.
    pub arguments: String,
    pub has_failed: bool,
    is_of_worker: bool,
    /// Among its thread's calls of this name, from 1.
    number: usize,
}

impl Call {
    pub fn changes_a_file(&self) -> bool {
        let is_to_the_clerk = self.is_of_worker && self.arguments.contains("<pipe:");
        !is_to_the_clerk && (!self.name.starts_with("open") || self.arguments.contains("O_CREAT"))
    }

    pub fn reads_home_or_transcript(&self) -> bool {
        let path = self.arguments.split('"').nth(1).unwrap_or_default();
        self.name.starts_with("open")
            && !self.changes_a_file()
            && path.split('/').any(|part| part == "state" || part == "in")
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Harm {
    Kill,
    /// This call fails with EIO.
    Glitch,
    /// This call and every later one of its name fail with ENOSPC.
    FullDisk,
}

#[derive(Clone, Debug)]
pub struct Fault {
    pub call: String,
    pub number: usize,
    pub is_of_worker: bool,
    pub harm: Harm,
}

impl Fault {
    pub fn at(call: &Call, harm: Harm) -> Fault {
        Fault { call: call.name.clone(), number: call.number, is_of_worker: call.is_of_worker, harm }
    }
}

/// Each way in which each of these calls can go wrong.
pub fn faults(calls: &[Call]) -> Vec<Fault> {
    let changes = calls.iter().filter(|call| call.changes_a_file());
    let all = changes.flat_map(|call| [Harm::Kill, Harm::Glitch, Harm::FullDisk].map(|harm| Fault::at(call, harm)));
    // A full disk still opens the files that it has.
    let writes = all.filter(|fault| !(fault.harm == Harm::FullDisk && fault.call.starts_with("open")));
    let reads = calls.iter().filter(|call| call.reads_home_or_transcript()).map(|call| Fault::at(call, Harm::Glitch));
    writes.chain(reads).collect()
}

fn traced(machine: &Machine, flags: &[&str], line: &str) -> (Ran, String) {
    let mut command = machine.command("strace");
    // strace counts calls for each thread, so there is one worker. The clerk writes no file, and is left alone.
    command.env("RAYON_NUM_THREADS", "1").args(["-o", "trace", "--detach-on=execve"]).args(flags).args(line.split(' '));
    (finish(&mut command), machine.read("trace"))
}

pub fn calls(machine: &Machine, line: &str) -> (Ran, Vec<Call>) {
    let flags = ["-f", "-y", "-qq", "-s0", "--status=successful,failed", &format!("--trace={CALLS}")];
    let (ran, trace) = traced(machine, &flags, line);
    let (main, mut counts) = (trace.split(' ').next().unwrap(), BTreeMap::new());
    let parse = |line| {
        let (thread, rest) = str::split_once(line, ' ')?;
        let ((name, _), (rest, result)) = (rest.trim().split_once('(')?, rest.rsplit_once(" = ")?);
        let number = *counts.entry((thread, name)).and_modify(|count| *count += 1).or_insert(1);
        let (arguments, has_failed) = (rest.split_once('(')?.1.to_owned(), result.starts_with('-'));
        Some(Call { name: name.to_owned(), arguments, has_failed, is_of_worker: thread != main, number })
    };
    (ran, trace.lines().filter_map(parse).collect())
}

/// Also says whether the command came as far as the fault.
pub fn with_fault(machine: &Machine, line: &str, fault: &Fault) -> (Ran, bool) {
    let Fault { call, number, .. } = fault;
    let inject = match fault.harm {
        Harm::Kill => format!("--inject={call}:signal=KILL:when={number}"),
        Harm::Glitch => format!("--inject={call}:error=EIO:when={number}"),
        Harm::FullDisk => format!("--inject={call}:error=ENOSPC:when={number}+"),
    };
    let only = format!("--trace={call}");
    let flags: Vec<&str> = ["-y", &only, &inject].into_iter().chain(fault.is_of_worker.then_some("-f")).collect();
    let (ran, trace) = traced(machine, &flags, line);
    (ran, trace.contains("(INJECTED)") || trace.contains("killed by SIGKILL"))
}
