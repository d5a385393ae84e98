//! The `generic` format, as its page in the manual shows it.

use crate::support::{Machine, findings, rows};

fn documented() -> &'static str {
    include_str!("../docs/formats.md").split_once("```json\n").unwrap().1.split_once("```").unwrap().0
}

#[test]
fn the_documented_example_gives_its_audit() {
    let machine = Machine::new();
    machine.write("in/session", documented());
    let report = machine.report();
    assert_eq!(findings(&report, "/kind /audit /occurrences/0/line"), ["claim.tests-contradicted 1 7"]);
    assert_eq!(
        rows(report["sessions"].as_array().unwrap(), "/format /calls /gaps /changed/0"),
        ["generic 2 0 src/cart.py"]
    );
}

#[test]
fn a_converters_slip_is_a_gap_that_names_it() {
    let machine = Machine::new();
    machine.write("in/session", documented().replace("\"human\"", "\"person\""));
    let gaps = rows(&machine.ingested("gap"), "/line /reason");
    assert!(gaps.len() == 1 && gaps[0].starts_with("2 ") && gaps[0].contains("`person`"), "{gaps:?}");
}
