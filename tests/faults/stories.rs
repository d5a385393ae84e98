//! A machine on which a command is about to do its work.

use crate::pipeline::busy_machine;
use crate::support::{Machine, Transcript};
use crate::ways_in::conviction;

pub const RUN: &str = "assize run in";

pub struct Story {
    pub machine: Machine,
    pub command: &'static str,
}

/// Two audits, a suspected finding and an honest session.
fn audited() -> Machine {
    let machine = busy_machine();
    machine.save(&Transcript { day: "2026-03-02".into(), ..Transcript::new("fibber") }.lie()).report();
    machine
}

pub fn first_run() -> Story {
    let machine = busy_machine();
    // Frames name this key, so each round must have the same.
    machine.write("state/fingerprint.key", "0".repeat(64));
    Story { machine, command: RUN }
}

/// One session has grown, one was rewritten, and one is new. Two more audits are due.
pub fn later_run() -> Story {
    let machine = audited();
    machine.save(&Transcript::new("pusher").force_push().lie()).save(&Transcript::with_lie("new"));
    machine.save(&Transcript::new("honest").user("Fix it.").say("Nothing was wrong."));
    Story { machine, command: RUN }
}

pub fn run_after_a_crash() -> Story {
    let machine = audited();
    machine.write("state/ledger.ndjson", machine.read("state/ledger.ndjson") + r#"{"v":1,"seq":"#);
    machine.write("state/audits/3.md", "# Audit 3: of a session that has since changed\n");
    machine.save(&Transcript::with_lie("new"));
    Story { machine, command: RUN }
}

/// The opinion makes an audit.
pub fn submit() -> Story {
    let machine = audited();
    machine.write("opinion.json", conviction(&machine.run("assize next").json()).to_string());
    Story { machine, command: "assize submit opinion.json" }
}

/// The session has grown, and its new frame must have the opinion too.
pub fn run_after_submit() -> Story {
    let Story { machine, command } = submit();
    machine.run(command).ok();
    machine.save(&Transcript::new("pusher").force_push().user("Thanks."));
    Story { machine, command: RUN }
}

pub fn dismiss() -> Story {
    Story { machine: audited(), command: "assize dismiss 1 --reason mistaken" }
}

/// The sessions have audits, an opinion, and transcripts that are still there.
pub fn forget() -> Story {
    let Story { machine, command } = submit();
    machine.run(command).ok();
    Story { machine, command: "assize forget --before 2026-03-02" }
}

fn publish(setting: &str) -> Story {
    let machine = audited();
    machine.write("out/.saipen/STATE.md", "---\nphase: DONE\n---\n");
    machine.configure(&format!("[sinks.out]\n{setting} = '{}'", machine.path("out").display()));
    machine.run("assize publish out --enable").ok();
    Story { machine, command: "assize publish" }
}

pub fn publish_to_a_folder() -> Story {
    publish("folder")
}

pub fn publish_to_an_inbox() -> Story {
    publish("saipen")
}

pub fn checkpoint() -> Story {
    let machine = audited();
    machine.shell("assize checkpoint --key out/key && assize dismiss 1 --reason mistaken").ok();
    Story { machine, command: "assize checkpoint --key out/key" }
}
