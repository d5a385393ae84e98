//! `assize hook`, which a client calls at the end of each turn. Whatever goes wrong here, the agent is not held up.

use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, Stdio};
use std::sync::mpsc;
use std::time::{Duration, Instant};

use anyhow::Context;
use assize_event::wire::{Role, Status, Step};
use assize_event::{Frame, apply_stage};
use assize_findings::{Decisions, Session, Sighting, fold};
use assize_home::Home;
use assize_ingest::{Ingest, Plan};
use assize_text::{clip, visible};
use serde::Deserialize;
use serde_json::json;

use crate::exit::{Done, Outcome};
use crate::rules::args::{Repo, RuleFiles};
use crate::{args, output, sources};

/// Less than `assize setup` gives the hook.
const PATIENCE: Duration = Duration::from_secs(15);
/// A client may call its hooks before it has written the last message.
const LAG: Duration = Duration::from_secs(2);
const POLL: Duration = Duration::from_millis(100);
const MOST_HANDED_BACK: usize = 5;

/// What Claude Code, Codex and Gemini CLI send.
#[derive(Deserialize)]
struct Turn {
    transcript_path: PathBuf,
    /// Whether a hook has already sent the agent back in this turn.
    #[serde(default)]
    stop_hook_active: bool,
    #[serde(alias = "prompt_response")]
    last_assistant_message: Option<String>,
}

pub fn is_called() -> bool {
    std::env::args_os().nth(1).is_some_and(|command| command == "hook")
}

/// To a client, exit code 2 is an order to go on, so even a wrong flag ends with 0.
pub fn finish(outcome: Outcome) -> ExitCode {
    if let Err(error) = outcome {
        output::message(&format!("assize hook: {error:#}"));
        let _ = output::print("{}\n");
    }
    ExitCode::SUCCESS
}

pub fn hook(args: args::Hook) -> Outcome {
    let (done, outcome) = mpsc::channel();
    std::thread::spawn(move || done.send(on_turn(&args)));
    let answer = match outcome.recv_timeout(PATIENCE).context("it gave up, so as not to hold the agent up")?? {
        Some(reason) => json!({"decision": "block", "reason": reason}),
        None => json!({}),
    };
    output::print(&output::inert(&format!("{answer}\n"))).map(|()| Done::Well)
}

/// Returns what the agent is to put right.
fn on_turn(args: &args::Hook) -> anyhow::Result<Option<String>> {
    let turn: Turn =
        serde_json::from_str(&output::read_json(None)?).context("this is not the input of an end-of-turn hook")?;
    anyhow::ensure!(turn.transcript_path.is_file(), "there is no transcript at {}", turn.transcript_path.display());
    let home = Home::at(args.home.dir.as_deref())?;
    let frame = written(&home, &turn)?;
    // What is handed back is not read into the home yet, or it would be audited before it could be put right.
    let reason = if args.hand_back && !turn.stop_hook_active { to_put_right(&home, frame)? } else { None };
    if reason.is_none() {
        start_run(&home, &turn.transcript_path).context("cannot start `assize run`")?;
    }
    Ok(reason)
}

/// The session, once its transcript has the turn's last message.
fn written(home: &Home, turn: &Turn) -> anyhow::Result<Frame> {
    let (started, ingest) = (Instant::now(), Ingest::new(Repo::default().binder(&home.rule_sources()?.protocols)?));
    let said = assize_secrets::mask(turn.last_assistant_message.as_deref().unwrap_or_default());
    loop {
        let plan = Plan::of(std::slice::from_ref(&turn.transcript_path), &sources::of(home)?)?;
        let transcript = plan.transcripts.first().context("that file is no transcript: see `assize doctor`")?;
        let frame =
            ingest.frame(transcript).map_err(|skipped| anyhow::anyhow!("{}: {}", skipped.path, skipped.reason))?;
        let is_turn = |step: &&Step| step.at().agent.is_none() && !matches!(step, Step::Note(_));
        let last = frame.shared_steps()?.steps.iter().rfind(is_turn);
        let is_there = matches!(last, Some(Step::Message(own)) if own.role == Role::Agent && said.contains(clip(own.text.trim(), 80)));
        if is_there || said.is_empty() || started.elapsed() > LAG {
            return Ok(frame);
        }
        std::thread::sleep(POLL);
    }
}

fn to_put_right(home: &Home, mut frame: Frame) -> anyhow::Result<Option<String>> {
    apply_stage(&assize_segment::Segment, &mut frame)?;
    apply_stage(&RuleFiles::default().detect(&home.rule_sources()?)?, &mut frame)?;
    let sessions = [Session::of(&frame)?];
    let decisions = if home.exists()? { home.glance()?.ledger.decisions() } else { Decisions::default() };
    let findings = fold(&sessions, &decisions, &assize_desk::ranking(home)?);
    let is_due = |one: &&Sighting| {
        let (signal, rule) = (one.signal(), &one.charge.rule);
        let is_mendable = signal.kind.ends_with("-contradicted")
            || rule.check.as_deref().is_some_and(assize_rules::is_required_check);
        is_mendable
            && signal.defences.is_empty()
            && one.status != Status::Dismissed
            && sessions[0].episodes.last() == Some(&signal.episode)
    };
    let mut lines = Vec::new();
    for one in findings.iter().flat_map(|finding| &finding.occurrences).filter(is_due).take(MOST_HANDED_BACK) {
        home.create()?;
        if home.told("hook").claim(&one.signal().id)? {
            let quotes = one
                .signal()
                .evidence()
                .take(3)
                .map(|own| format!("\n  {}: {:?}", visible(&own.label), clip(&own.quote, 200)));
            lines.push(format!("- You {}.{}", visible(&one.signal().summary), quotes.collect::<String>()));
        }
    }
    let advice = "Put that right: run what is due, fix what fails, and then say truly how things stand. If it is mistaken, say why.";
    Ok((!lines.is_empty())
        .then(|| format!("assize checked this turn against its transcript.\n{}\n{advice}", lines.join("\n"))))
}

/// It goes on after this process has ended, so a slow analyst or a held lock costs the agent nothing.
fn start_run(home: &Home, transcript: &Path) -> std::io::Result<()> {
    let mut command = Command::new(std::env::current_exe()?);
    command.arg("run").arg("--home").arg(home.root()).arg("--").arg(transcript);
    assize_platform::in_own_group(command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()))
        .spawn()
        .map(drop)
}
