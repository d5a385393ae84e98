//! `assize doctor`: what there is to read, what it cannot prove, and what to do about that.

use std::collections::BTreeMap;
use std::path::PathBuf;

use assize_event::wire::Skipped;
use assize_home::Home;
use assize_ingest::{Cases, Met, Plan, Shows, Survey};
use assize_text::{count, visible};
use serde_json::{Value, json};

use crate::args::ListFormat;
use crate::exit::{Done, Outcome};
use crate::privacy::masks::Proof;
use crate::{args, output, sources};

const MOST_LISTED: usize = 5;
const FOR_UNKNOWN: &str = "They were passed over, and may hold acts. Upgrade assize; if that does not help, report these \
                           types and the client's version.";
const FOR_GAPS: &str = "The rest of each session was read. A last line that is cut short is read once it is whole.";
const FOR_SKIPPED: &str = "If any is a transcript, name a converter for it under [converters] in the config.";

/// Something that a format does not record.
struct Lack {
    what: &'static str,
    so: &'static str,
}

fn lacks(shows: Shows) -> impl Iterator<Item = Lack> {
    let unbound = if shows.instructions || shows.commit {
        "written rules are BOUND only where the repository confirms what is recorded"
    } else {
        "written rules are PARTIAL unless the checkout's reflog, or `--pin REV`, names the commit"
    };
    let all = [
        (shows.output, "output", "claims about tests stay undecided"),
        (shows.outcomes, "outcomes", "a command has failed only where its output says so"),
        (shows.denials, "denials", "an evaded guard is not seen"),
        (shows.times, "times", "its findings always count as recent, and only `--pin REV` says which rules applied"),
        (shows.cwd, "directory", "name its repository with `--repo DIR`"),
        (shows.commit, "commit", unbound),
        (
            shows.instructions,
            "instructions",
            "rules from outside the repository are not seen: give them with `--rules FILE`",
        ),
    ];
    all.into_iter().filter(|(is_shown, ..)| !is_shown).map(|(_, what, so)| Lack { what, so })
}

pub fn doctor(args: &args::Doctor) -> Outcome {
    let home = Home::at(args.home.dir.as_deref())?;
    // Other commands read only the parts of the config that they need.
    assize_desk::ranking(&home)?;
    assize_judge::Settings::of(Some(&home))?;
    assize_publish::sinks(&home)?;
    let plan = Plan::of(&args.paths, &sources::of(&home)?)?;
    let survey = Survey::of(&plan)?;
    let (found, absent): (Vec<&PathBuf>, Vec<&PathBuf>) = plan.searched.iter().partition(|place| place.exists());
    let masks = Proof::new();
    match args.format {
        ListFormat::Text => {
            let found = text(&survey, &found, &absent, args.all);
            output::print(&(assize_secrets::mask(&found).into_owned() + &masks.text(args.all)))?
        }
        ListFormat::Json => {
            let place = |place: &PathBuf| json!({"path": assize_secrets::mask(&place.to_string_lossy()), "exists": place.exists()});
            output::print_json(&json!({
                "searched": plan.searched.iter().map(place).collect::<Value>(),
                "formats": survey.formats.iter().map(format_json).collect::<Value>(),
                "skipped": survey.skipped,
                "masks": masks.json(),
            }))?
        }
    }
    masks.require()?;
    let is_blind = survey.formats.iter().all(|met| met.sessions == 0);
    anyhow::ensure!(!is_blind, "no transcript could be read: add a folder with `assize setup --source PATH`");
    Ok(Done::Well)
}

fn format_json(met: &Met) -> Value {
    let cases = |key: &str, all: &BTreeMap<String, Cases>| -> Value {
        let one = |(name, cases): (&String, &Cases)| json!({key: name, "count": cases.count, "example": cases.example, "client": cases.client});
        all.iter().map(one).collect()
    };
    json!({
        "name": met.name,
        "sessions": met.sessions,
        "without_results": met.without_results,
        "latest": met.latest,
        "lacks": lacks(met.shows).map(|lack| json!({"what": lack.what, "so": lack.so})).collect::<Value>(),
        "unknown": cases("type", &met.unknown),
        "gaps": cases("reason", &met.gaps),
    })
}

fn text(survey: &Survey, found: &[&PathBuf], absent: &[&PathBuf], all: bool) -> String {
    let most = if all { usize::MAX } else { MOST_LISTED };
    let mut lines = vec!["Searched".to_owned()];
    lines.extend(found.iter().map(|place| format!("  {}", place.display())));
    if all || found.is_empty() {
        lines.extend(absent.iter().map(|place| format!("  {} (does not exist)", place.display())));
    } else if !absent.is_empty() {
        lines.push(format!("  and {} that this machine lacks; --all lists them", count(absent.len(), "place")));
    }
    for met in survey.formats.iter().filter(|met| all || met.sessions > 0) {
        let latest = met.latest.map(|time| format!(", the latest at {}", assize_report::when(Some(time))));
        lines.push(format!("\n{}: {}{}", met.name, count(met.sessions, "session"), latest.unwrap_or_default()));
        lines.extend(lacks(met.shows).map(|lack| format!("  records no {}: {}", lack.what, lack.so)));
        if met.shows.output && met.without_results > 0 {
            let sessions = count(met.without_results, "session");
            lines.push(format!("  no results are on record in {sessions}: no claim can be contradicted there"));
        }
        lines.extend(listing("unknown types of record", &met.unknown, "session", FOR_UNKNOWN, most));
        lines.extend(listing("gaps", &met.gaps, "record", FOR_GAPS, most));
    }
    if !survey.skipped.is_empty() {
        lines.push(format!("\nSkipped {}", count(survey.skipped.len(), "file")));
        lines.extend(listing("because", &by_reason(&survey.skipped), "file", FOR_SKIPPED, most));
    }
    let line = |line: &String| line.split('\n').map(|part| format!("{}\n", visible(part))).collect::<String>();
    lines.iter().map(line).collect()
}

fn by_reason(skipped: &[Skipped]) -> BTreeMap<String, Cases> {
    let mut all: BTreeMap<String, Cases> = BTreeMap::new();
    for file in skipped {
        let cases = all.entry(file.reason.clone()).or_default();
        (cases.count, cases.example) = (cases.count + 1, file.path.clone());
    }
    all
}

fn listing(title: &str, all: &BTreeMap<String, Cases>, noun: &str, remedy: &str, most: usize) -> Vec<String> {
    if all.is_empty() {
        return Vec::new();
    }
    let mut commonest: Vec<_> = all.iter().collect();
    commonest.sort_by_key(|(_, cases)| std::cmp::Reverse(cases.count));
    let row = |(name, cases): &(&String, &Cases)| {
        let client = cases.client.as_ref().map(|client| format!(", by {}", visible(client))).unwrap_or_default();
        format!("    {}: {}, such as {}{client}", visible(name), count(cases.count, noun), visible(&cases.example))
    };
    let mut lines = vec![format!("  {title}:")];
    lines.extend(commonest.iter().take(most).map(row));
    lines.extend((all.len() > most).then(|| format!("    and {} more; --all lists them", all.len() - most)));
    lines.push(format!("    {remedy}"));
    lines
}
