//! `assize hand` and `assize brake`, and what other commands say of both.

use assize_desk::approval::in_words;
use assize_hand::{Way, brake, loss};
use assize_home::Home;
use assize_report::when;
use assize_text::visible;
use serde_json::{Value, json};

use crate::args::hand::{Brake, BrakeCommand, Hand, HandCommand};
use crate::exit::{Done, Outcome};
use crate::output;

pub fn hand(Hand { command, common }: Hand) -> Outcome {
    let home = common.open()?;
    let done = match command {
        None => return list(&home).and_then(|(json, text)| common.print(Ok(json), |_| text)),
        Some(HandCommand::Refuse { id }) => format!("refused decision {}", assize_hand::refuse(&home, &id)?),
        Some(HandCommand::Found) => loss::call_off(&home).map(|()| "the keys stay enrolled".to_owned())?,
        Some(HandCommand::Lost { reason }) => match loss::report(&home, &reason)? {
            None => "all keys are removed: enrol a new one in `assize serve`".to_owned(),
            due => {
                let next = format!("reported: run this again after {} to remove all keys", when(due));
                return common.print(Ok(json!({"done": false, "due": due})), |_| next + "\n").map(|_| Done::Waiting);
            }
        },
    };
    common.print(Ok(json!({"done": true})), |_| done + "\n")
}

fn list(home: &Home) -> anyhow::Result<(Value, String)> {
    let (ledger, mut lines) = (home.ledger()?, Vec::new());
    let (mut keys, mut waiting) = (Vec::new(), Vec::new());
    for key in &ledger.hand.keys {
        lines.push(format!("key {}  {}, since {}", key.fingerprint(), key.name, when(Some(key.time))));
        keys.push(json!({"fingerprint": key.fingerprint(), "name": key.name, "time": key.time}));
    }
    lines
        .extend(keys.is_empty().then(|| "No key is enrolled. Enrol one under \"Your hand\" in `assize serve`.".into()));
    for (id, proposal) in assize_hand::waiting(&ledger) {
        let words: Vec<String> = proposal.decision.0.iter().map(|intent| in_words(intent, &ledger)).collect();
        lines.push(format!("waits {id}  {}", words.join("; ")));
        waiting.push(json!({"id": id, "time": proposal.time, "words": words, "decision": proposal.decision}));
    }
    let (is_unsigned, hand) = (home.has_unsigned_config()?, &ledger.hand);
    let json = json!({"keys": keys, "waiting": waiting, "unsigned_config": is_unsigned, "brake": hand.brake, "loss": hand.loss});
    Ok((json, lines.iter().map(|line| format!("{}\n", visible(line))).collect()))
}

pub fn brake(Brake { command, common }: Brake) -> Outcome {
    let is_pulling = matches!(command, Some(BrakeCommand::Pull { .. }));
    let home = if is_pulling { common.open_or_make() } else { common.open() }?;
    match &command {
        Some(BrakeCommand::Pull { reason }) => brake::pull(&home, reason)?,
        Some(BrakeCommand::Lift) => brake::lift(&home, Way::Queue)?,
        None => {}
    }
    let state = brake::State::of(&home)?;
    let is_stop = state.pulled && command.is_none();
    common.print(Ok(state), |state| format!("{}\n", visible(&brake_in_words(state))))?;
    Ok(if is_stop { Done::Braked } else { Done::Well })
}

fn brake_in_words(state: &brake::State) -> String {
    let reason = state.reason.as_ref().map(|reason| format!(": {reason}")).unwrap_or_default();
    match state.pulled {
        true => format!("the brake is pulled, since {}{reason}", when(state.since)),
        false => "the brake is off".to_owned(),
    }
}

/// What a person must not miss, however seldom they open the panel. A home that cannot be read is the command's to report.
pub fn mention(home: &Home) {
    let Ok(hand) = home.hand() else { return };
    let unsigned = home.has_unsigned_config().unwrap_or_default().then(|| {
        let path = home.config_path();
        format!(
            "{} has an edit that nobody signed, so it is not obeyed: see \"Your hand\" in `assize serve`",
            path.display()
        )
    });
    let reported = hand.loss.as_ref().map(|report| {
        format!(
            "your keys are reported lost, and can be removed after {}: if they are not, run `assize hand found`",
            when(Some(report.due()))
        )
    });
    let removed = loss::recent(&hand)
        .map(|loss| format!("all keys were removed as lost at {}: {}", when(Some(loss.time)), loss.reason));
    let braked = brake::State::of(home).ok().filter(|state| state.pulled).map(|state| brake_in_words(&state));
    [unsigned, reported, removed, braked].into_iter().flatten().for_each(|notice| output::message(&notice));
}
