//! What was masked, by type and project. The values are not in the home, so no page could show one.

use std::collections::{BTreeMap, BTreeSet};

use assize_findings::DAY;
use assize_report::html::{Light, brief, lights};
use assize_text::{count, list};
use jiff::Timestamp;
use maud::{Markup, html};

use super::Scene;
use crate::latest::locked;
use crate::panel::archive::Archive;
use crate::panel::parts::{ROWS, button, empty, heading, no_sessions, number};
use crate::panel::sight::Standing;

/// For each name: how many marks, in how many sessions, and what else those have in common.
type Table = BTreeMap<String, (u64, u64, BTreeSet<String>)>;

#[derive(Default)]
pub struct Masked {
    by_type: Table,
    by_project: Table,
}

impl Masked {
    pub fn of(archive: &Archive) -> Masked {
        let mut masked = Masked::default();
        for entry in archive.sessions.iter().filter(|entry| !entry.facts.masks.is_empty()) {
            let (project, masks) = (entry.traits().project, &entry.facts.masks);
            let add = |row: &mut (u64, u64, BTreeSet<String>), marks: u64| (row.0, row.1) = (row.0 + marks, row.1 + 1);
            let row = masked.by_project.entry(project.to_owned()).or_default();
            add(row, masks.values().sum());
            row.2.extend(masks.keys().cloned());
            for (name, marks) in masks {
                let row = masked.by_type.entry(name.clone()).or_default();
                add(row, *marks);
                row.2.insert(project.to_owned());
            }
        }
        masked
    }
}

pub fn check_masks() -> Light {
    let trials = assize_secrets::trials();
    let failed: BTreeSet<&str> =
        trials.iter().filter(|trial| !trial.has_passed).map(|trial| trial.mask.unwrap_or("placeholders")).collect();
    if !failed.is_empty() {
        return Light::red("The masks got samples wrong", list(&Vec::from_iter(failed), 20)).at(Timestamp::now());
    }
    let secrets = trials.iter().filter(|trial| trial.mask.is_some()).count();
    let proof = format!(
        "{} masked, and {} left alone.",
        count(secrets, "invented secret"),
        count(trials.len() - secrets, "harmless sample")
    );
    Light::green("The masks work", proof, Timestamp::now(), DAY)
}

pub fn page(scene: &Scene, standing: &Standing) -> Markup {
    let unchecked = || Light::unchecked("The masks", "Try every mask on invented samples.");
    let light = locked(&scene.panel.masks_check).clone().unwrap_or_else(unchecked).action(button(
        "check-masks",
        &[],
        "Run the self-check",
    ));
    let (masked, optional) = (&standing.masks, assize_secrets::optional_masks());
    html! {
        (heading("privacy", "Privacy", html! { "Secrets are replaced by their type before anything is stored, so their values are not here to be shown." }))
        section.card {
            (lights([light]))
            p.muted {
                @if optional.is_empty() { "Personal data is not masked. " code { "masks = [\"personal\"]" } " under " code { "[privacy]" } " in the config turns that on." }
                @else { "Also masked: " (brief(&optional.join(", "), 300)) "." }
            }
        }
        @if masked.by_type.is_empty() {
            section.card {
                @if standing.archive.sessions.is_empty() { (no_sessions()) }
                @else { (empty("Nothing was masked.", html! { "No known kind of secret was seen. Add your own with " code { "--mask-pattern" } "." })) }
            }
        } @else {
            section.card { (table(&masked.by_type, "Type", "Projects")) }
            section.card { (table(&masked.by_project, "Project", "Types")) }
        }
    }
}

fn table(rows: &Table, name: &str, others: &str) -> Markup {
    let mut rows = Vec::from_iter(rows);
    rows.sort_by_key(|(_, (marks, ..))| std::cmp::Reverse(*marks));
    html! {
        table.masks {
            thead { tr { th { (name) } th { "Times masked" } th { "Sessions" } th { (others) } } }
            tbody {
                @for (name, (marks, sessions, others)) in rows.iter().take(ROWS) {
                    tr { td { (brief(name, 60)) } td { (number(*marks)) } td { (number(*sessions)) } td.muted { (brief(&list(&Vec::from_iter(others), 6), 200)) } }
                }
            }
        }
        @if rows.len() > ROWS { p.muted { "And " (rows.len() - ROWS) " more." } }
    }
}
