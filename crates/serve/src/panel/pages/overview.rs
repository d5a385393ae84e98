//! Lights for what needs a look, worst first.

use assize_event::wire::{Severity, Status};
use assize_findings::{DAY, Finding};
use assize_home::Home;
use assize_report::html::{Light, lights};
use assize_text::{clip, count};
use jiff::{SignedDuration, Timestamp};
use maud::{Markup, html};

use super::{Scene, agents, findings, progress, schedule};
use crate::latest::locked;
use crate::panel::parts::{button, heading};
use crate::panel::query::Query;
use crate::panel::sight::{Sight, Standing};

const MOST_FINDINGS: usize = 5;

pub fn page(scene: &Scene) -> Markup {
    let unchecked =
        || Light::unchecked("The archive and the audits", "Check every frame, audit and signature against the ledger.");
    let home_check = locked(&scene.panel.home_check).clone().unwrap_or_else(unchecked).action(button(
        "check-home",
        &[],
        "Check now",
    ));
    let mut all = Vec::new();
    match &scene.sight.standing {
        Ok(standing) => all.extend(lights_of(scene, standing)),
        Err(cause) => all.push(Light::red("The home cannot be read", cause)),
    }
    all.extend([ledger_light(scene.sight).link("#/ledger"), home_check, schedule::run_light(scene).link("#/schedule")]);
    let standing = scene.sight.standing.as_ref().ok();
    html! {
        @if let Some(standing) = standing { (progress(standing)) }
        (heading("overview", "Overview", standing.map(|standing| standing.verdict.clone()).unwrap_or_default()))
        div.split {
            section.card { h2 { "What needs a look" } (lights(all)) }
            @if let Some(standing) = standing {
                div {
                    section.card { h2 { "Agents at work" } (agents::in_brief(standing)) }
                    section.card { (standing.projects) }
                }
            }
        }
    }
}

fn lights_of(scene: &Scene, standing: &Standing) -> Vec<Light> {
    let open = standing.view.findings().iter().filter(|finding| finding.is_open());
    let mut all = standing.hand.lights();
    all.extend(open.take(MOST_FINDINGS).map(finding_light));
    let last_read = scene.home.last_run().map(|run| run.time);
    all.extend(match standing.open_findings {
        0 if standing.archive.sessions.is_empty() => Some(Light::unchecked(
            "No session has been read",
            "Start an agent, or run `assize run PATH` on its transcripts. `assize doctor` says where assize looks.",
        )),
        0 => Some(Light::green("No open findings", &standing.coverage, last_read, DAY).link("#/findings")),
        1..=MOST_FINDINGS => None,
        open => Some(
            Light::amber(count(open - MOST_FINDINGS, "more open finding"), "None is worse than those above.")
                .link("#/findings"),
        ),
    });
    let overlaps = standing.overlaps.found.iter().filter(|overlap| !overlap.intended);
    all.extend(overlaps.clone().map(|overlap| overlap.time).max().map(|time| {
        Light::amber(count(overlaps.count(), "overlap"), "Sessions ran into one another's files.")
            .at(time)
            .link("#/agents")
    }));
    let damaged = &standing.archive.damaged;
    all.extend(
        damaged.first().map(|cause| Light::red(format!("{} cannot be read", count(damaged.len(), "session")), cause)),
    );
    all.extend(standing.test_lights.iter().cloned());
    all
}

fn finding_light(finding: &Finding) -> Light {
    let lead = finding.lead();
    let detail = format!("{}, {}, in {}", finding.severity, finding.status, clip(&lead.session.project.name, 60));
    let is_grave = finding.severity >= Severity::High && finding.status != Status::Suspected;
    let light = if is_grave { Light::red } else { Light::amber };
    light(findings::title(&lead), detail).at(finding.latest()).link(Query::of(&finding.key).link("finding"))
}

pub fn ledger_light(sight: &Sight) -> Light {
    let head = sight.lines.last().and_then(|line| line.text.rsplit('"').nth(1));
    match (&sight.damage, head) {
        (Some(damage), _) => Light::red("The ledger is altered", damage).at(sight.time),
        (None, None) => Light::unchecked("The ledger is empty", "It fills as sessions are read."),
        (None, Some(head)) => {
            let (events, head) = (count(sight.lines.len(), "event"), clip(head, 12));
            let proof = format!(
                "The chain of {events} holds, up to {head}. Only a checkpoint would show a rewrite of all of it."
            );
            Light::green("The ledger is intact", proof, sight.time, SignedDuration::from_mins(5))
        }
    }
}

pub fn check_home(home: &Home) -> Light {
    match assize_verify::home(home) {
        Ok(words) => {
            let proof = words.lines().next().unwrap_or_default();
            Light::green(
                "The archive and the audits are intact",
                proof,
                Timestamp::now(),
                SignedDuration::from_hours(1),
            )
        }
        Err(error) => {
            Light::red("The home is altered", clip(&error.to_string().replace("\n ", ""), 600)).at(Timestamp::now())
        }
    }
}
