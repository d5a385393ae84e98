//! `assize verdict`: how something was decided.

use anyhow::{Context, bail};
use assize_arbiter::{decision_markdown, decision_text};
use assize_desk::lookup::{self, Found};
use assize_desk::questions::Arbitrated;
use assize_event::wire::{Decision, Opinion, Refusal, Signal, Verdict};
use assize_findings::{Finding, Session};
use assize_text::markdown::{code, escape};
use assize_text::{clip, visible};
use serde_json::{Value, json};

use crate::args::{self, ProseFormat};
use crate::exit::{Done, Outcome};
use crate::{inspect, output};

/// One verdict, with what it rests on.
struct Explained {
    session: String,
    verdict: Verdict,
    signals: Vec<Signal>,
    opinions: Vec<Opinion>,
    refusals: Vec<Refusal>,
}

pub fn verdict(args: &args::Verdict) -> Outcome {
    let (home, snapshot, ranking) = inspect::open(&args.home)?;
    let findings = snapshot.findings(&ranking.with_all_on());
    let of_session = |session: &Session, keeps: &dyn Fn(&mut Verdict) -> bool| {
        let frame = home.frame(snapshot.object_of(session))?;
        let (signals, opinions) = (frame.all::<Signal>()?, frame.all::<Opinion>()?);
        let mut verdicts = frame.all::<Verdict>()?;
        verdicts.retain_mut(|verdict| keeps(verdict));
        let explained = |verdict: Verdict| Explained {
            session: session.begin.id.clone(),
            signals: signals.iter().filter(|signal| signal.episode == verdict.episode).cloned().collect(),
            opinions: opinions.iter().filter(|opinion| opinion.case == verdict.case).cloned().collect(),
            refusals: session.refusals.iter().filter(|refusal| refusal.case == verdict.case).cloned().collect(),
            verdict,
        };
        anyhow::Ok(verdicts.into_iter().map(explained).collect::<Vec<_>>())
    };
    let of_finding = |finding: &Finding| {
        let mut all = Vec::new();
        for sighting in &finding.occurrences {
            all.extend(of_session(sighting.session, &|verdict| {
                verdict.decisions.retain(|decision| decision.signal.as_ref() == Some(&sighting.signal().id));
                !verdict.decisions.is_empty()
            })?);
        }
        anyhow::Ok((all, inspect::history(&snapshot, &finding.key)))
    };
    let (all, people): (Vec<Explained>, Vec<String>) = match lookup::find(&args.id, &snapshot, &findings)? {
        Some(Found::Finding(finding)) => of_finding(finding)?,
        Some(Found::Audit(audit)) => of_finding(
            findings
                .iter()
                .find(|one| one.key == audit.finding)
                .context("that audit's finding was withdrawn: `assize show` still prints the audit")?,
        )?,
        Some(Found::Episode(session, id)) => (of_session(session, &|verdict| verdict.episode == id)?, Vec::new()),
        Some(Found::Session(session)) => (of_session(session, &|_| true)?, Vec::new()),
        Some(Found::Withdrawn(_)) => bail!("finding `{}` was withdrawn", args.id),
        None => {
            // The HTTP API writes it with hyphens.
            let digits = args.id.replace('-', "");
            let mut questions = snapshot.ledger.questions.values().filter(|one| one.question.starts_with(&digits));
            match (questions.next().filter(|_| digits.len() >= 4), questions.next()) {
                (Some(record), None) => {
                    return crate::arbitrate::print(&Arbitrated::load(&home, record)?, Some(record), args.format);
                }
                _ => bail!(
                    "no audit, finding, session, episode or single question has the id `{}`: see `assize report --all`",
                    args.id
                ),
            }
        }
    };
    let nobody =
        (all.is_empty()).then_some("No explanation is on record: nobody has judged it, or an earlier release did.\n");
    match args.format {
        ProseFormat::Json => output::print_json(
            &json!({"verdicts": all.iter().map(Explained::json).collect::<Value>(), "people": people}),
        )?,
        ProseFormat::Text => {
            let people = people.iter().map(|line| format!("{}\n", visible(line)));
            let parts: Vec<String> =
                all.iter().map(Explained::text).chain(nobody.map(str::to_owned)).chain(people).collect();
            output::print(&parts.join("\n"))?;
        }
        ProseFormat::Markdown => {
            let people = people.iter().map(|line| format!("{}\n", escape(line)));
            let parts: Vec<String> =
                all.iter().map(Explained::markdown).chain(nobody.map(str::to_owned)).chain(people).collect();
            output::print(&parts.join("\n"))?;
        }
    }
    Ok(Done::Well)
}

fn subject(decision: &Decision, signals: &[Signal]) -> String {
    let Some(id) = &decision.signal else { return "The slice as a whole".to_owned() };
    match signals.iter().find(|signal| signal.id == *id) {
        Some(signal) => format!("{}: {}", signal.kind, signal.summary),
        None => format!("Signal {id}"),
    }
}

fn with_subjects(verdict: &Verdict, signals: &[Signal]) -> String {
    let part = |decision| format!("{}\n{}", visible(&subject(decision, signals)), decision_text(decision));
    verdict.decisions.iter().map(part).collect()
}

pub fn decisions_text(verdict: &Verdict) -> String {
    with_subjects(verdict, &[])
}

impl Explained {
    fn title(&self) -> String {
        let Verdict { case, episode, slice, .. } = &self.verdict;
        format!("Case {}: session {}, episode {}, slice {slice}", clip(case, 12), self.session, clip(episode, 8))
    }

    /// Each analyst, and what it said.
    fn voices(&self) -> Vec<(&str, String)> {
        let given =
            self.opinions.iter().map(|one| (one.analyst.as_str(), assize_report::opinion_lines(one).join(" | ")));
        given
            .chain(
                self.refusals
                    .iter()
                    .map(|one| (one.analyst.as_str(), format!("gave no valid opinion: {}", one.reason))),
            )
            .collect()
    }

    fn text(&self) -> String {
        let mut lines = vec![
            visible(&self.title()).into_owned(),
            with_subjects(&self.verdict, &self.signals).trim_end().to_owned(),
        ];
        for opinion in &self.opinions {
            let said = assize_report::opinion_lines(opinion);
            lines.push(visible(&format!("{} {}", opinion.analyst, said[0])).into_owned());
            lines.extend(said[1..].iter().map(|line| format!("  {}", visible(line))));
        }
        let refusals = self.voices().split_off(self.opinions.len());
        lines.extend(refusals.iter().map(|(analyst, said)| visible(&format!("{analyst} {said}")).into_owned()));
        lines.join("\n") + "\n"
    }

    fn markdown(&self) -> String {
        let mut parts = vec![format!("# {}\n", escape(&self.title()))];
        for decision in &self.verdict.decisions {
            parts.extend([format!("## {}\n", escape(&subject(decision, &self.signals))), decision_markdown(decision)]);
        }
        let voices: String =
            self.voices().iter().map(|(analyst, said)| format!("- {} {}\n", code(analyst), escape(said))).collect();
        parts.push(format!("## Opinions\n\n{voices}"));
        parts.join("\n")
    }

    fn json(&self) -> Value {
        let mut value = json!(self.verdict);
        (value["session"], value["opinions"], value["refusals"]) =
            (json!(self.session), json!(self.opinions), json!(self.refusals));
        value
    }
}
