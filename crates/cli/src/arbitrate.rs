//! `assize arbitrate`: the arbiter, for any question.

use anyhow::Context;
use assize_arbiter::{Question, decision_markdown, decision_text, shown};
use assize_desk::questions::{self, Arbitrated};
use assize_event::wire::Strategy;
use assize_home::Home;
use assize_home::records::Arbitration;
use assize_judge::Settings;
use assize_text::markdown::{code, escape};
use assize_text::visible;

use crate::args::{self, ProseFormat};
use crate::exit::{Done, Outcome, Usage};
use crate::output;

pub fn arbitrate(args: &args::Arbitrate) -> Outcome {
    let home = args.home.as_ref().map(|flag| Home::at(flag.as_deref())).transpose()?;
    let text = output::read_json(args.file.as_deref())?;
    let question =
        read(&text).context("this is not a question with proposals, as schemas/question.json describes one")?;
    let decision = assize_judge::arbitrate(&question, &settings(args, home.as_ref())?, home.as_ref())?;
    let arbitrated = Arbitrated { question, decision, asked: None };
    let Some(home) = home else { return print(&arbitrated, None, args.format) };

    home.create()?;
    let digest = home.keep_question(&serde_json::to_vec(&arbitrated)?)?;
    let mut writer = home.write(Vec::new())?;
    if !writer.snapshot.ledger.questions.contains_key(&digest) {
        let status = arbitrated.decision.status;
        writer.record(&questions::first_record(digest.clone(), None, status))?;
    }
    print(&arbitrated, writer.commit(&[])?.ledger.questions.get(&digest), args.format)
}

fn read(text: &str) -> anyhow::Result<Question> {
    let question: Question = serde_json::from_str(text)?;
    question.check().map_err(|flaw| anyhow::Error::msg(flaw.message))?;
    questions::masked(&question)
}

fn settings(args: &args::Arbitrate, home: Option<&Home>) -> anyhow::Result<Settings> {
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
    Ok(settings)
}

pub fn text(arbitrated: &Arbitrated) -> String {
    format!("{}\n{}", visible(&arbitrated.question.question), decision_text(&arbitrated.decision))
}

/// `record` is its latest in the ledger.
pub fn print(arbitrated: &Arbitrated, record: Option<&Arbitration>, format: ProseFormat) -> Outcome {
    let chosen = record.and_then(|record| arbitrated.chosen(record));
    let id = record.map(questions::short_id);
    match format {
        ProseFormat::Json => {
            output::print_json(&arbitrated.json(record))?;
        }
        ProseFormat::Text => {
            let person = chosen.map(|answer| format!("  {:<8}  chose {}\n", "a person", visible(&shown(answer))));
            let id = id.map(|id| format!("  {:<8}  {id}\n", "id"));
            output::print(&(text(arbitrated) + &person.unwrap_or_default() + &id.unwrap_or_default()))?;
        }
        ProseFormat::Markdown => {
            let mut parts =
                vec![format!("# {}\n", escape(&arbitrated.question.question)), decision_markdown(&arbitrated.decision)];
            parts.extend(chosen.map(|answer| format!("A person has since chosen {}.\n", code(&shown(answer)))));
            parts.extend(id.map(|id| format!("Recorded as {}.\n", code(id))));
            output::print(&parts.join("\n"))?;
        }
    }
    Ok(Done::Well)
}
