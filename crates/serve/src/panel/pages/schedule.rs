//! When assize last ran, and what the machine runs by the clock.

use assize_findings::DAY;
use assize_home::Ending;
use assize_report::html::{Light, brief, lights, time};
use maud::{Markup, html};

use super::Scene;
use crate::panel::parts::{empty, heading, zone};
use crate::panel::timers::{self, Job};

const MOST_JOBS: usize = 200;

pub fn run_light(scene: &Scene) -> Light {
    let Some(run) = scene.home.last_run() else {
        return Light::unchecked(
            "assize has not run yet",
            "Run `assize run`, or schedule it with `assize setup --timer`.",
        );
    };
    let watch = if scene.panel.is_watching {
        "This server runs it as transcripts grow."
    } else {
        "This server reads no transcripts."
    };
    match run.ending {
        Ending::Well => {
            Light::green("The last run ended well", format!("It read all that had changed. {watch}"), run.time, DAY)
        }
        Ending::Failed(cause) => Light::red("The last run failed", cause).at(run.time),
        Ending::Interrupted => {
            Light::amber("The last run was interrupted", "Run `assize run`, which goes on from there.").at(run.time)
        }
        Ending::UnderWay => Light::unchecked("A run is under way", "Its result will show here.").at(run.time),
    }
}

pub fn page(scene: &Scene) -> Markup {
    let none =
        |what: &str, flag: &str| empty(what, html! { code { "assize setup " (flag) } " prints one that runs assize." });
    html! {
        (heading("schedule", "Schedule", html! { "The panel only reads these. Times are in " (zone()) "." }))
        section.card { h2 { "assize" } (lights([run_light(scene)])) }
        section.card { h2 { "systemd timers" } (jobs(&timers::timers(), none("No timer was found.", "--timer"))) }
        section.card { h2 { "Crontab" } (jobs(&timers::crontabs(), none("No line was found.", "--cron"))) }
    }
}

fn jobs(jobs: &[Job], none: Markup) -> Markup {
    html! {
        @if jobs.is_empty() { (none) }
        ul.rows {
            @for job in jobs.iter().take(MOST_JOBS) {
                li {
                    code { (brief(&job.runs, 300)) }
                    p.facts {
                        @if !job.schedule.is_empty() { code { (brief(&job.schedule, 120)) } }
                        span { (brief(&job.source, 80)) }
                        @if job.last.is_some() { span { "last at " (time(job.last)) } }
                        @if job.next.is_some() { span { "next at " (time(job.next)) } }
                    }
                }
            }
        }
    }
}
