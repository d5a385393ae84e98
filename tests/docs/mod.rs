//! The README and the manual say what the product really does.

mod commands;

use serde_json::Value;

use crate::support::{EXAMPLES, Machine, finish, rows};

#[test]
fn the_readme_shows_the_report_of_the_example() {
    let report = finish(Machine::new().command("assize").args(["run", EXAMPLES])).ok();
    let shown = report.replace(concat!(env!("CARGO_MANIFEST_DIR"), "/"), "");
    assert!(include_str!("../../README.md").contains(&shown), "the README should show:\n{shown}");
}

#[test]
fn the_table_of_formats_says_what_each_lacks() {
    let report: Value = serde_json::from_str(&Machine::new().run("assize doctor --format json").out).unwrap();
    let cells = |line: &str| line.split('|').map(|cell| cell.trim().to_lowercase()).collect::<Vec<_>>();
    let table = include_str!("../../docs/formats.md").lines().skip_while(|line| !line.starts_with("| Format"));
    let table: Vec<_> = table.take_while(|line| line.starts_with('|')).map(cells).collect();
    let documented = table[2..].iter().map(|row| {
        let lacks = table[0].iter().zip(row).filter(|(_, cell)| *cell == "no").map(|(what, _)| what.clone());
        (row[1].split('`').nth(1).unwrap().to_owned(), lacks.collect())
    });
    let known = report["formats"].as_array().unwrap().iter().map(|format| {
        (format["name"].as_str().unwrap().to_owned(), rows(format["lacks"].as_array().unwrap(), "/what"))
    });
    assert_eq!(documented.collect::<Vec<(String, Vec<String>)>>(), known.collect::<Vec<_>>());
}
