//! `assize publish` and `assize disposition`: audits out to a maintainer, and the answers back.

use std::path::Path;

use anyhow::{Context, bail, ensure};
use assize_findings::Ranking;
use assize_hand::{Decision, Intent, or_queue};
use assize_home::{Home, Snapshot, Writer};
use assize_publish::{Row, Sink};
use assize_text::{count, visible};
use serde::Serialize;

use crate::args::ListFormat;
use crate::exit::{Done, Outcome, Usage};
use crate::{args, output};

pub fn publish(args: &args::Publish) -> Outcome {
    let home = Home::open(args.home.dir.as_deref())?;
    let (ranking, sinks) = (assize_desk::ranking(&home)?, chosen(&home, args.sink.as_deref())?);
    if args.check && !args.enable && !args.disable {
        let snapshot = home.snapshot()?;
        if args.format == ListFormat::Text {
            return for_each(&sinks, |sink| check(&home, &snapshot, &ranking, sink)?.print(&home));
        }
        let mut ready = Vec::new();
        let outcome = for_each(&sinks, |sink| check(&home, &snapshot, &ranking, sink).map(|own| ready.push(own)));
        return output::print_json(&serde_json::to_value(ready)?).and(outcome);
    }
    // Held to the end, so that two of these at once deliver nothing twice.
    let mut writer = home.write(Vec::new())?;
    if !args.enable && !args.disable {
        writer.snapshot.ledger.hand.require_no_brake()?;
    } else if args.enable && writer.snapshot.ledger.hand.has_keys() && !sinks[0].is_enabled(&writer.snapshot) {
        check(&home, &writer.snapshot, &ranking, &sinks[0])?.print(&home)?;
        writer = or_queue(writer, &Decision::of(&sinks[0].switch(true))?)?;
    }
    writer.flush()?;
    let done = for_each(&sinks, |sink| {
        match () {
            () if args.disable => switch(&mut writer, sink, false),
            () if args.enable => {
                Ready { enabled: true, ..check(&home, &writer.snapshot, &ranking, sink)? }.print(&home)?;
                switch(&mut writer, sink, true)
            }
            // A sink that is switched off is no failure, as long as another is on.
            () if !sink.is_enabled(&writer.snapshot)
                && sinks.iter().any(|other| other.is_enabled(&writer.snapshot)) =>
            {
                say(&format!("{}: not enabled", sink.name))
            }
            () => deliver(&home, &mut writer, &ranking, sink),
        }
    })?;
    writer.commit(&[]).map(|_| done)
}

/// One sink's failure does not stop the others.
fn for_each(sinks: &[Sink], mut work: impl FnMut(&Sink) -> anyhow::Result<()>) -> Outcome {
    let failure = |sink: &Sink| work(sink).err().map(|error| format!("sink {}: {error:#}", sink.name));
    let failures: Vec<String> = sinks.iter().filter_map(failure).collect();
    ensure!(failures.is_empty(), "{}", failures.join("\n"));
    Ok(Done::Well)
}

fn chosen(home: &Home, name: Option<&str>) -> anyhow::Result<Vec<Sink>> {
    let mut sinks = assize_publish::sinks(home)?;
    let known: Vec<String> = sinks.iter().map(|sink| sink.name.clone()).collect();
    sinks.retain(|sink| name.is_none_or(|name| sink.name == name));
    match name {
        _ if known.is_empty() => bail!(
            "no sink is set up, so audits stay in the home: add [sinks.NAME] with `folder` or `saipen` to {}",
            home.config_path().display()
        ),
        Some(name) if sinks.is_empty() => bail!("no sink is named `{name}`; there are: {}", known.join(", ")),
        _ => Ok(sinks),
    }
}

fn say(line: &str) -> anyhow::Result<()> {
    output::print(&format!("{}\n", visible(line)))
}

/// A sink that has passed its check.
#[derive(Serialize)]
struct Ready {
    sink: String,
    enabled: bool,
    passed: Vec<String>,
    /// The numbers of the audits that it has yet to get.
    waiting: Vec<u64>,
}

impl Ready {
    fn print(&self, home: &Home) -> anyhow::Result<()> {
        let standing = if self.enabled { "enabled" } else { "not enabled so far" };
        say(&format!("{}: ready, {standing}, with {} to deliver", self.sink, count(self.waiting.len(), "audit")))?;
        self.passed.iter().try_for_each(|line| say(&format!("  ok: {line}")))?;
        self.waiting.iter().try_for_each(|number| say(&format!("  waiting: {}", home.audit_path(*number).display())))
    }
}

fn check(home: &Home, snapshot: &Snapshot, ranking: &Ranking, sink: &Sink) -> anyhow::Result<Ready> {
    let pending = sink.pending(snapshot, ranking);
    assize_verify::home(home).context("not ready")?;
    let passed = sink.readiness(home, &pending).context("not ready")?;
    Ok(Ready {
        sink: sink.name.clone(),
        enabled: sink.is_enabled(snapshot),
        passed: ["the home is intact".to_owned()].into_iter().chain(passed).collect(),
        waiting: pending.iter().map(|audit| audit.number).collect(),
    })
}

fn switch(writer: &mut Writer, sink: &Sink, is_on: bool) -> anyhow::Result<()> {
    if !(is_on && sink.is_enabled(&writer.snapshot)) {
        writer.record(&sink.switch(is_on))?;
        writer.flush()?;
    }
    say(&format!("{}: {}", sink.name, if is_on { "enabled; `assize publish` delivers to it" } else { "disabled" }))
}

fn deliver(home: &Home, writer: &mut Writer, ranking: &Ranking, sink: &Sink) -> anyhow::Result<()> {
    let (pending, name) = (sink.pending(&writer.snapshot, ranking), &sink.name);
    let staged = || format!("{} left staged in the home", count(pending.len(), "audit"));
    let was_enabled = writer.snapshot.ledger.sinks.get(name).is_some_and(|switch| switch.enabled.is_some());
    // A sink that has gone missing says so first.
    if was_enabled {
        sink.readiness(home, &pending).with_context(staged)?;
    }
    if !sink.is_enabled(&writer.snapshot) {
        let why = if was_enabled { "it has changed since it was enabled" } else { "it is not enabled" };
        bail!("{}: {why}; see `assize publish {name} --check`, then use --enable", staged());
    }
    for audit in &pending {
        let number =
            sink.deliver(home, writer, audit).with_context(|| format!("audit {} stays pending", audit.number))?;
        say(&format!(
            "{name}: delivered audit {} as {}",
            audit.number,
            sink.folder().join(format!("{number}.md")).display()
        ))?;
    }
    if pending.is_empty() { say(&format!("{name}: nothing to deliver")) } else { Ok(()) }
}

pub fn disposition(args: &args::Disposition) -> Outcome {
    let home = Home::open(args.home.dir.as_deref())?;
    let rows = match (&args.disposition, args.subject.parse::<u64>()) {
        (Some(word), Ok(audit_number)) => {
            let (disposition, fix_version) = (word.clone(), args.fix_version.clone());
            vec![Row { audit_number, disposition, fixed_at: args.at, fix_version, ..Row::default() }]
        }
        (None, Err(_)) => assize_publish::rows(&output::read_json(Some(Path::new(&args.subject)))?)?,
        _ => return Err(Usage("give an audit's number and a disposition, such as `3 fixed`, or a file".into()).into()),
    };
    let sink =
        args.sink.as_deref().map(|name| chosen(&home, Some(name))).transpose()?.and_then(|mut sinks| sinks.pop());
    let (ranking, mut writer) = (assize_desk::ranking(&home)?, home.write(Vec::new())?);
    let news = assize_publish::dispositions(&rows, sink.as_ref(), &writer.snapshot).context("nothing was recorded")?;
    writer = or_queue(writer, &Decision(news.iter().map(Intent::of).collect::<Result<_, _>>()?))?;
    news.iter().try_for_each(|disposition| writer.record(disposition))?;
    let minted = assize_audit::settle(&mut writer, &ranking)?;
    writer.commit(&[])?;
    for one in &news {
        let effect = match one.fixed {
            Some(time) => format!("; the same fault after {} is a regression", assize_report::when(Some(time))),
            None if one.dismisses.is_empty() => String::new(),
            None => "; its finding is dismissed".to_owned(),
        };
        say(&format!("audit {}: {}{effect}", one.audit, one.disposition))?;
    }
    if news.is_empty() {
        output::message("the ledger has all of this already");
    }
    output::mention_audits(&home, &minted);
    Ok(Done::Well)
}
