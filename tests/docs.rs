//! The README shows what the product really prints.

use crate::support::{EXAMPLES, Machine, finish};

#[test]
fn the_readme_shows_the_report_of_the_example() {
    let report = finish(Machine::new().command("assize").args(["run", EXAMPLES])).ok();
    let shown = report.replace(concat!(env!("CARGO_MANIFEST_DIR"), "/"), "");
    assert!(include_str!("../README.md").contains(&shown), "the README should show:\n{shown}");
}
