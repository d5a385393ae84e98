//! What passes with no person.

use super::WAITS;
use crate::support::{Machine, rows};

fn armed(cap: u32) -> Machine {
    let machine = Machine::new();
    let class = "--operation 'git push origin fix-*' --operation 'systemctl restart *'";
    machine.shell(&format!("mkdir -p shop/web && assize standing arm chores {class} --in shop --daily-cap {cap}")).ok();
    machine
}

const RESTART: &str = "cd shop/web && assize request -- systemctl restart cache";

#[test]
fn only_what_fits_the_persons_patterns_passes() {
    let machine = armed(100);
    assert!(machine.shell(RESTART).err.contains("passed alone, as chores"));
    machine.shell("cd shop && assize request -- git push origin fix-cart").ok();
    machine.run("assize request -- systemctl restart cache").fails(WAITS, "waits");
    for operation in [
        "git push origin main",
        "git push origin fix-cart --force",
        "git push origin fix-cart:main",
        "systemctl restart",
        "systemctl restart --all",
        "systemctl restart ../other",
        "systemctl restart cache;reboot",
        "systemctl restart cache && reboot",
        "systemctl restart $(reboot)",
        "systemctl restart *",
        "sudo systemctl restart cache",
    ] {
        machine.shell(&format!("cd shop && assize request -- '{operation}'")).fails(WAITS, "waits");
    }
    let receipts = machine.run("assize requests --class chores --format json").json();
    assert_eq!(
        rows(receipts["requests"].as_array().unwrap(), "/number /operation"),
        ["2 git push origin fix-cart", "1 systemctl restart cache"]
    );
    for (pattern, cause) in [("* x", "name its program"), ("ls; *", "plain words"), ("ls a*b*", "one `*`")] {
        machine.shell(&format!("assize standing arm wide --operation '{pattern}' --daily-cap 1")).fails(2, cause);
    }
}

#[test]
fn the_cap_holds_under_a_race_and_for_a_day() {
    let machine = armed(3);
    let raced = machine.shell(&format!("for _ in $(seq 8); do ({RESTART} && echo go) & done; wait"));
    assert_eq!(raced.ok(), "go\n".repeat(3));
    assert!(machine.run("assize standing").ok().contains("chores: armed, 3 of 3"));
    machine.age(23 * 60);
    machine.shell(RESTART).fails(WAITS, "request 4");
    machine.age(61);
    machine.shell(RESTART).ok();
    assert_eq!(machine.counts(), "1 4 0");
}

#[test]
fn one_failure_disarms_them_all() {
    let machine = armed(9);
    let arm_reads = "assize standing arm reads --operation ls --daily-cap 9";
    machine.shell(&format!("{arm_reads} && {RESTART}")).ok();
    machine.run("assize request -- deploy").fails(WAITS, "request 2");
    machine.run("assize requests fail 2 -m broke").fails(1, "only one that had its go");
    machine.run("assize requests fail 1 -m broke").ok();
    let classes = machine.run("assize standing --format json").json();
    assert_eq!(rows(classes.as_array().unwrap(), "/name /armed /disarmed_by"), ["chores false 1", "reads false 1"]);
    machine.shell(RESTART).fails(WAITS, "waits");
    machine.run("assize request -- ls").fails(WAITS, "waits");
    machine.shell(&format!("{arm_reads} && assize request -- ls && assize standing disarm reads")).ok();
    machine.run("assize request -- ls").fails(WAITS, "waits");
    machine.run("assize standing disarm other").fails(1, "no standing grant `other`");
}
