//! Signed checkpoints: what they catch, where the key lives, and that other code agrees with ours.

use std::fs;

use crate::pipeline::busy_machine;
use crate::support::{Machine, Transcript, has_tool, rehashed};

const LEDGER: &str = "state/ledger.ndjson";

/// A home with an audit and a dismissal, and its checkpoint in `note`. `old/` is the home before the dismissal.
fn signed_machine() -> Machine {
    let machine = busy_machine();
    machine.report();
    machine.shell("cp -a state old && assize dismiss 1 -m mistaken && assize checkpoint > note").ok();
    machine
}

fn rewrite(machine: &Machine) {
    machine.write(LEDGER, rehashed(&machine.read(LEDGER).replace("mistaken", "approved")));
    machine.run("assize verify --home").ok();
}

#[test]
fn a_ledger_that_only_grew_passes_every_earlier_checkpoint() {
    let machine = signed_machine();
    let events = machine.read(LEDGER).lines().count();
    assert_eq!(machine.read("note").lines().nth(1).unwrap(), events.to_string());
    machine.save(&Transcript::with_lie("later")).report();
    let said = machine.run("assize verify --checkpoint note").ok();
    assert!(said.contains(&format!("{events} events unchanged, 3 since")) && !said.contains("No checkpoint"), "{said}");
    let both = machine.shell("assize checkpoint >> note && assize-verify --home state --checkpoint - < note").ok();
    assert!(both.contains("2 checkpoints") && both.contains("0 since"), "{both}");
}

#[test]
fn a_cut_a_rollback_and_a_rewrite_pass_the_chain_and_not_the_checkpoint() {
    let machine = signed_machine();
    let (whole, check) = (machine.read(LEDGER), || machine.run("assize verify --checkpoint note"));
    for (end, _) in whole.match_indices('\n').rev().skip(1) {
        machine.write(LEDGER, &whole[..=end]);
        check().fails(1, "cut short or rolled back");
    }
    machine.write(LEDGER, &whole);
    rewrite(&machine);
    check().fails(1, "rewritten");

    machine.shell("rm -r state && mv old state && assize verify --home").ok();
    check().fails(1, "cut short or rolled back");
    machine.save(&Transcript::with_lie("later")).report();
    check().fails(1, "rewritten");
}

#[test]
fn a_forger_who_swaps_the_key_is_caught_by_the_note_or_by_the_public_key() {
    let machine = signed_machine();
    let public = machine.shell("assize checkpoint --public-key | tee public").ok();
    machine.run(&format!("assize verify --checkpoint note --key {}", public.trim())).ok();
    rewrite(&machine);
    machine.shell("rm state/checkpoint.key* && assize checkpoint > forged").ok();
    machine.run("assize verify --checkpoint note").fails(1, "rewritten").fails(1, "not signed by");
    machine.run("assize verify --checkpoint note --key public").fails(1, "rewritten");
    machine.run("assize verify --checkpoint forged --key public").fails(1, "not signed by");
}

#[test]
fn nothing_is_signed_that_does_not_extend_the_last_checkpoint() {
    let machine = signed_machine();
    let (whole, last) = (machine.read(LEDGER), machine.read("state/checkpoint.key.last"));
    let refuses = |message| assert_eq!(machine.run("assize checkpoint").fails(1, message).out, "");
    rewrite(&machine);
    refuses("rewritten");
    machine.write(LEDGER, machine.read("old/ledger.ndjson"));
    refuses("cut short or rolled back");
    machine.write(LEDGER, whole.replace("mistaken", "approved"));
    refuses("edited");
    machine.write(LEDGER, whole.clone() + "{\"v\":1,");
    assert_eq!(machine.run("assize checkpoint").ok(), last, "a torn tail is no event");
    fs::remove_file(machine.path("state/checkpoint.key")).unwrap();
    refuses("is gone, though it has signed");
}

#[test]
fn a_key_outside_the_home_leaves_the_home_alone_and_outlasts_a_rollback() {
    for (setting, prefix, flag) in
        [("", "", "--key keys/k"), ("", "ASSIZE_KEY=keys/k", ""), ("[checkpoint]\nkey = '~/keys/k'", "", "")]
    {
        let machine = busy_machine();
        machine.write("state/config.toml", setting);
        machine.report();
        machine.shell("cp -a state old && assize dismiss 1 -m mistaken").ok();
        let (files, with_key) = (machine.home_files(), |line| machine.shell(&format!("{prefix} assize {line} {flag}")));
        with_key("checkpoint > note").fails(0, "keys/k");
        assert!(with_key("verify --checkpoint note").ok().contains("signed by"));
        assert_eq!(machine.home_files(), files);
        assert_eq!(machine.shell("stat -c %a keys keys/*").ok(), "700\n600\n600\n");
        machine.shell("rm -r state && mv old state").ok();
        with_key("checkpoint").fails(1, "rolled back");
    }
}

#[test]
fn a_note_is_read_however_it_was_kept_and_refused_if_it_was_changed() {
    let machine = signed_machine();
    let note = machine.read("note");
    let check = |bytes: &[u8]| machine.feed("assize verify --checkpoint -", bytes);
    let utf16: Vec<u8> = format!("\u{feff}{note}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    check(&utf16).ok();
    for kept in [note.replace('\n', "\r\n"), note.trim().into(), format!("\n{note}").replace('\n', "\n    ")] {
        check(kept.as_bytes()).ok();
    }
    let lines: Vec<&str> = note.lines().collect();
    let changed = [
        (String::new(), "no checkpoint"),
        (format!("Nightly\n\n{note}"), "line 1: not a checkpoint"),
        (note.replace(&format!("\n{}\n", lines[1]), "\n1\n"), "does not match its signature"),
        (note.replace(&format!("\n{}\n", lines[1]), &format!("\n0{}\n", lines[1])), "line 2"),
        (note.replace("=\n\n", "=\nmore\n\n"), "does not match its signature"),
        (note.replace('\u{2014}', "-"), "no signature"),
        (note[..note.len() - 3].into(), "line 5: the signature is damaged"),
    ];
    for (text, message) in &changed {
        check(text.as_bytes()).fails(1, message);
    }

    fs::remove_file(machine.path("state/checkpoint.key")).unwrap();
    assert!(check(note.as_bytes()).ok().contains("taken on trust"));
    check(changed[2].0.as_bytes()).fails(1, "does not match its signature");
}

#[test]
fn signers_at_once_agree_on_one_key() {
    let machine = busy_machine();
    machine.run("assize checkpoint").fails(3, "no home at");
    machine.report();
    let notes = machine.shell("for n in 1 2 3 4; do assize checkpoint > note$n & done; wait; cat note?").ok();
    assert_eq!(notes, machine.run("assize checkpoint").ok().repeat(4));
}

#[test]
fn the_code_of_gos_checksum_database_agrees() {
    const GOPATH: &str = "${GOPATH:-/usr/share/gocode}";
    if !has_tool(&format!("command -v go && test -d {GOPATH}/src/golang.org/x/mod/sumdb")) {
        return;
    }
    let (machine, scratch) = (signed_machine(), env!("CARGO_TARGET_TMPDIR"));
    let source = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/checkpoints/check.go");
    let build = format!("GO111MODULE=off GOPATH={GOPATH} GOCACHE='{scratch}/go' go build -o check '{source}'");
    machine.shell(&build).ok();
    let check = "./check note $(assize checkpoint --public-key) note state/ledger.ndjson";
    for number in 1..=3 {
        machine.shell(&format!("assize checkpoint > note && {check}")).ok();
        machine
            .shell(&format!("assize bundle {number} > b && ./check bundle $(assize checkpoint --public-key) b"))
            .ok();
        machine.save(&Transcript::with_lie(&format!("s{number}"))).report();
    }

    machine.shell("./check key example.com/audits > pair && head -1 pair > key && tail -1 pair > public").ok();
    assert_eq!(machine.run("assize checkpoint --key key --public-key").ok(), machine.read("public"));
    machine.shell("assize checkpoint --key key > theirs && ./check note $(cat public) theirs state/ledger.ndjson").ok();
    machine.shell("assize bundle 2 --key key | assize verify --key public").ok();
    machine.run("assize verify --checkpoint theirs --key public").ok();
    rewrite(&machine);
    machine.shell(check).fails(1, "the roots differ");
}
