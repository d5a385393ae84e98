//! Decisions that a command has queued: what each would do, and doing it once a person has touched their key.

use assize_event::wire::Payload;
use assize_hand::{Decision, Intent, Proof, Refused, admit};
use assize_home::records::hand::{Brake, Key, SignedConfig};
use assize_home::records::requests::{Briefed, Granted, StandingGrant};
use assize_home::records::{Consent, Dismissal, Disposition, Forgotten, SinkSwitch};
use assize_home::{Home, Ledger, Request, Writer};
use assize_text::{clip, count, list};

use crate::{forgetting, ranking};

/// A request to forget is only stored. The caller has it carried out, as after an interruption.
pub fn approve(home: &Home, id: &str, proof: Option<&Proof>) -> anyhow::Result<()> {
    let (ranking, mut writer) = (ranking(home)?, home.write(Vec::new())?);
    let waiting = assize_hand::waiting(&writer.snapshot.ledger).into_iter().find(|(own, _)| *own == id);
    let decision = waiting.ok_or_else(|| Refused("that decision waits no longer".into()))?.1.decision.clone();
    let request = to_forget(home, &writer, &decision)?;
    admit(&mut writer, &decision, proof)?;
    if request.is_none() {
        decision.0.iter().try_for_each(|intent| record(&mut writer, intent))?;
    }
    assize_audit::settle(&mut writer, &ranking)?;
    // The touch must count before the request does.
    writer.flush()?;
    request.iter().try_for_each(|request| writer.request(request))?;
    writer.commit(&[]).map(drop)
}

fn to_forget(home: &Home, writer: &Writer, decision: &Decision) -> anyhow::Result<Option<Request>> {
    let Some(intent) = decision.0.iter().find(|intent| intent.kind == Forgotten::TYPE) else { return Ok(None) };
    let is_named = |(admitted, _): &forgetting::Stored| intent.list("named").any(|slot| slot == admitted.slot);
    let named = forgetting::stored(&writer.snapshot).filter(is_named).collect();
    match forgetting::request(home, &writer.snapshot, named)? {
        (request, now) if now == *decision && !home.is_forgetting() => Ok(Some(request)),
        _ => Err(Refused("the sessions have changed since: refuse this, and run `assize forget` again".into()).into()),
    }
}

fn record(writer: &mut Writer, intent: &Intent) -> anyhow::Result<()> {
    fn as_a<T: Payload>(writer: &mut Writer, intent: &Intent) -> Option<anyhow::Result<()>> {
        intent.event::<T>().map(|event| writer.record(&event))
    }
    let kinds = [as_a::<Dismissal>, as_a::<Disposition>, as_a::<SinkSwitch>, as_a::<Consent>, as_a::<Brake>];
    let recorded = kinds.iter().find_map(|kind| kind(writer, intent));
    recorded.unwrap_or_else(|| Err(Refused(format!("no command queues a `{}`: refuse it", intent.kind)).into()))
}

/// What a person is shown before they sign. It is made from the very bytes that they sign.
pub fn in_words(intent: &Intent, ledger: &Ledger) -> String {
    if let Some(Dismissal { finding, signals, always, reason, .. }) = intent.event() {
        let kind = ledger.findings.get(&finding).map_or("unknown", |standing| &standing.kind);
        let covers = if always { "for good".to_owned() } else { count(signals.len(), "occurrence") };
        format!("Dismiss finding {} ({kind}), {covers}. The reason given: {reason}", clip(&finding, 8))
    } else if let Some(Disposition { audit, disposition, dismisses, .. }) = intent.event() {
        let effect = if dismisses.is_empty() { "" } else { ", which dismisses its finding" };
        format!("Record audit {audit} as {disposition}{effect}")
    } else if let Some(SinkSwitch { sink, .. }) = intent.event() {
        format!("Enable the sink {sink}, so that audits leave the home")
    } else if let Some(Consent { origin, .. }) = intent.event() {
        format!("Let analysts send transcripts to {origin}")
    } else if let Some(Granted { request, operation, place, minutes, .. }) = intent.event() {
        let lasts = minutes.map_or("for one use".to_owned(), |minutes| format!("for {minutes} min"));
        format!("Grant request {request} {lasts}: {operation} (in {place})")
    } else if let Some(StandingGrant { class, terms: Some(terms), .. }) = intent.event() {
        let operations = terms.operations.join("; ");
        format!("Let {class} pass alone in {}, {} a day: {operations}", terms.place, terms.daily_cap)
    } else if let Some(Briefed { brief, wording, .. }) = intent.event() {
        format!("Put brief {brief} before the agents: {}", wording.title)
    } else if let Some(key) = intent.event::<Key>() {
        format!("{} the key {} ({})", if key.removed { "Remove" } else { "Enrol" }, key.name, key.fingerprint())
    } else if intent.kind == Forgotten::TYPE {
        let sessions: Vec<&str> = intent
            .list("slots")
            .map(|slot| ledger.sessions.get(slot).map_or(slot, |admitted| &admitted.session))
            .collect();
        format!("Forget {} for good: {}", count(sessions.len(), "session"), list(&sessions, 20))
    } else {
        match intent.kind.as_str() {
            Brake::TYPE => "Lift the brake".to_owned(),
            SignedConfig::TYPE => "Obey the config as it stands now".to_owned(),
            other => format!("Record a `{other}`"),
        }
    }
}
