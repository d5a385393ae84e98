//! Streams, opinions, and the files of a home.

use super::*;

#[test]
fn a_stream_has_no_endless_line() {
    for command in ["assize-verify /dev/zero", "assize-segment < /dev/zero"] {
        let ran = capped(&Machine::new(), command);
        assert_eq!(ran.code, 1);
        assert_names(&(ran.out + &ran.err), "line 1: the line is longer than 256 MiB");
    }
}

#[test]
fn small_inputs_have_an_end() {
    let machine = with_witness();
    machine.report();
    capped(&machine, "assize submit /dev/zero").fails(1, "it is over 4 MiB");
    capped(&machine, "assize run in --rules /dev/zero").fails(1, "it is over 16 MiB");
    pad(&machine, "state/config.toml", 100_000);
    capped(&machine, "assize run in").fails(1, "it is over 16 MiB");
}

#[test]
fn a_home_with_a_file_that_never_ends_is_refused() {
    let object = "$(ls state/objects/*)";
    for (damage, cause) in [
        ("truncate -s 100G state/ledger.ndjson".to_owned(), "is longer than 256 MiB"),
        ("rm state/ledger.ndjson; mkfifo state/ledger.ndjson".to_owned(), "ledger.ndjson"),
        ("mkfifo state/config.toml".to_owned(), "not a regular file"),
        (format!("ln -sf /dev/zero {object}"), "not a regular file"),
        (format!("cp endless {object}"), "does not match its digest"),
        ("rm state/audits/1.md; mkfifo state/audits/1.md".to_owned(), "not a regular file"),
    ] {
        let machine = with_witness();
        machine.report();
        machine.write("endless", packed("", &vec![0; 1 << 20], 10_000));
        machine.shell(&damage).ok();
        let ran = capped(&machine, "sh -c 'assize verify --home state && assize report'");
        assert!(matches!(ran.code, 1 | 3), "{damage}: exit {}", ran.code);
        assert_names(&(ran.out + &ran.err), cause);
    }
}
