//! `assize arbitrate`: the arbiter, for any question.

use anyhow::Context;
use assize_arbiter::{Question, decision_markdown, decision_text, shown};
use assize_event::wire::{Decision, Resolution, Strategy};
use assize_home::Home;
use assize_home::records::Arbitration;
use assize_judge::Settings;
use assize_text::markdown::{code, escape};
use assize_text::visible;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::args::{self, ReportFormat};
use crate::exit::{Done, Outcome, Usage};
use crate::output;

/// A file in `questions/`.
#[derive(Deserialize, Serialize)]
pub struct Arbitrated {
    pub question: Question,
    pub decision: Decision,
}

pub fn arbitrate(args: &args::Arbitrate) -> Outcome {
    let home = args.home.as_ref().map(|flag| Home::at(flag.as_deref())).transpose()?;
    let question = read(args).context("this is not a question with proposals")?;
    let settings = settings(args, home.as_ref(), &question)?;
    let arbitrated = Arbitrated { decision: assize_judge::arbitrate(&question, &settings, home.as_ref())?, question };
    let Some(home) = home else { return arbitrated.print(None, args.format) };

    home.create()?;
    let digest = home.keep_question(&serde_json::to_vec(&arbitrated)?)?;
    let mut writer = home.write(Vec::new())?;
    if !writer.snapshot.ledger.questions.contains_key(&digest) {
        let status = arbitrated.decision.status;
        writer.record(&Arbitration { question: digest.clone(), status, chosen: None, time: Timestamp::now() })?;
    }
    arbitrated.print(writer.commit(&[])?.ledger.questions.get(&digest), args.format)
}

fn read(args: &args::Arbitrate) -> anyhow::Result<Question> {
    let mut question: Question = serde_json::from_str(&output::read_json(args.file.as_deref())?)?;
    question.check().map_err(anyhow::Error::msg)?;
    // It may be sent to a judge, and stored.
    let mut value = json!(question);
    assize_secrets::mask_json(&mut value);
    question = serde_json::from_value(value)?;
    Ok(question)
}

fn settings(args: &args::Arbitrate, home: Option<&Home>, question: &Question) -> anyhow::Result<Settings> {
    let mut settings = Settings::of(home)?;
    let policy = &mut settings.arbiter;
    let implied = args.judge.as_ref().map(|_| Strategy::Judge);
    policy.strategy = args.strategy.or(implied).or(policy.strategy).or(Some(Strategy::Vote));
    policy.judge = args.judge.clone().or(policy.judge.take());
    policy.fallback = args.fallback.unwrap_or(policy.fallback);
    policy.min_confidence = args.min_confidence.or(policy.min_confidence);
    policy.quorum = args.quorum.unwrap_or(policy.quorum);
    policy.require_evidence |= args.require_evidence;
    policy.blocked.extend(args.block.iter().cloned());
    policy.check().map_err(Usage)?;
    // The operator's weights outrank those that come with the question.
    for (agent, weight) in question.weights() {
        policy.weights.entry(agent).or_insert(weight);
    }
    policy.check().map_err(anyhow::Error::msg)?;
    Ok(settings)
}

impl Arbitrated {
    pub fn load(home: &Home, record: &Arbitration) -> anyhow::Result<Arbitrated> {
        Ok(serde_json::from_slice(&home.question(&record.question)?)?)
    }

    pub fn text(&self) -> String {
        format!("{}\n{}", visible(&self.question.question), decision_text(&self.decision))
    }

    /// `record` is its latest in the ledger.
    pub fn print(&self, record: Option<&Arbitration>, format: ReportFormat) -> Outcome {
        let chosen =
            record.and_then(|record| self.decision.tally.get(record.chosen?.checked_sub(1)?)).map(|one| &one.answer);
        let id = record.map(|record| assize_text::clip(&record.question, 24));
        match format {
            ReportFormat::Json => {
                let mut value = json!(self.decision);
                (value["id"], value["question"]) = (json!(id), json!(self.question.question));
                (value["answer"], value["by_person"]) =
                    (json!(chosen.or(self.decision.answer.as_ref())), json!(chosen.is_some()));
                if chosen.is_some() {
                    value["status"] = json!(Resolution::Resolved);
                }
                output::print_json(&value)?;
            }
            ReportFormat::Text => {
                let person = chosen.map(|answer| format!("  {:<8}  chose {}\n", "a person", visible(&shown(answer))));
                let id = id.map(|id| format!("  {:<8}  {id}\n", "id"));
                output::print(&(self.text() + &person.unwrap_or_default() + &id.unwrap_or_default()))?;
            }
            ReportFormat::Markdown => {
                let mut parts =
                    vec![format!("# {}\n", escape(&self.question.question)), decision_markdown(&self.decision)];
                parts.extend(chosen.map(|answer| format!("A person has since chosen {}.\n", code(&shown(answer)))));
                parts.extend(id.map(|id| format!("Recorded as {}.\n", code(id))));
                output::print(&parts.join("\n"))?;
            }
        }
        Ok(Done::Well)
    }
}
