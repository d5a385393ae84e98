//! `assize briefs`.

use std::path::Path;

use assize_home::records::requests::{BriefReport, Wording};
use assize_report::when;
use assize_requests::{Brief, BriefEvent, BriefQuery, NewReport};
use assize_text::visible;
use serde::Serialize;

use super::{folder, indented, lights, require_person};
use crate::args::requests::{Briefs, BriefsCommand as Command, Reach};
use crate::caller;
use crate::exit::Outcome;

#[derive(Serialize)]
struct InFull {
    #[serde(flatten)]
    brief: Brief,
    history: Vec<BriefEvent>,
}

pub fn briefs(Briefs { command, all, common }: Briefs) -> Outcome {
    let home = if matches!(command, Some(Command::Add { .. })) { common.open_or_make() } else { common.open() }?;
    let brief = match command {
        None => {
            let place = (!all).then(|| folder(Path::new("."))).transpose()?;
            return common.print(assize_requests::briefs(&home, &BriefQuery { place, all }), |found| list(found, all));
        }
        Some(Command::Show(one)) => {
            let brief = assize_requests::brief(&home, one.number)?;
            let whole = assize_requests::history_of_brief(&home, one.number).map(|history| InFull { brief, history });
            return common.print(whole, in_full);
        }
        Some(Command::Add { title, text, reach: Reach { place, light } }) => {
            let place = place.as_deref().map(folder).transpose()?;
            assize_requests::add_brief(&home, &Wording { title, text, place, light })
        }
        Some(Command::Edit { brief, title, text, reach: Reach { place, light } }) => {
            let place = place.as_deref().map(folder).transpose()?;
            assize_requests::edit_brief(&home, brief.number, |old| Wording {
                title: title.unwrap_or(old.title),
                text: text.unwrap_or(old.text),
                place: place.or(old.place),
                light: light.or(old.light),
            })
        }
        Some(Command::Start(one)) => {
            require_person(&home, "start a brief")?;
            assize_requests::start_brief(&home, one.number, None, None)
        }
        Some(Command::Pause(one)) => assize_requests::pause_brief(&home, one.number),
        Some(Command::Archive(one)) => assize_requests::archive_brief(&home, one.number),
        Some(Command::Report { brief, text, failed, session, agent }) => {
            let report = NewReport { text, session: session.or_else(caller::session), agent, failed };
            assize_requests::report_on_brief(&home, brief.number, report)
        }
    };
    common.print(brief, entry)
}

fn list(briefs: &[Brief], is_all: bool) -> String {
    match briefs {
        [] if is_all => "No briefs. `assize briefs add` writes one.\n".to_owned(),
        [] => "No brief is started for this folder.\n".to_owned(),
        _ => briefs.iter().map(entry).collect::<Vec<_>>().join("\n"),
    }
}

fn entry(Brief { written, lamp }: &Brief) -> String {
    let head = format!("brief {}, {}: {}", written.number, written.state.word(), wording(&written.wording));
    let report = written.report.as_ref().map(|one| format!("  {}", report(one))).unwrap_or_default();
    format!("{head}{report}  {}: {}\n", lamp.colour.word(), lights::proof(lamp))
}

fn wording(Wording { title, text, place, light }: &Wording) -> String {
    let place = place.as_ref().map(|place| format!("  in {}\n", visible(place))).unwrap_or_default();
    let light = light.as_ref().map(|light| format!("  shown done by the check {}\n", visible(light)));
    format!("{}\n{}{place}{}", visible(title), indented(text), light.unwrap_or_default())
}

fn report(report: &BriefReport) -> String {
    let (by, how) =
        (report.agent.as_deref().unwrap_or("an agent"), if report.failed { "a failure" } else { "it done" });
    format!("{} reported {how} at {}:\n{}", visible(by), when(Some(report.time)), indented(&report.text))
}

fn in_full(InFull { brief, history }: &InFull) -> String {
    let event = |event: &BriefEvent| match event {
        BriefEvent::Brief(one) => {
            format!("{} at {}: {}", one.state.word(), when(Some(one.time)), wording(&one.wording))
        }
        BriefEvent::Report(one) => report(one),
    };
    format!("{}\nHistory\n{}", entry(brief), history.iter().map(event).collect::<String>())
}
