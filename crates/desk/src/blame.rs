//! Which session made a commit.

use assize_authority::Commit;
use assize_event::Frame;
use assize_event::wire::Step;
use assize_findings::{Session, distinct};
use assize_home::{Home, Snapshot};
use assize_text::pattern;
use jiff::Timestamp;
use serde::Serialize;

/// git keeps whole seconds, and a client may record a call a moment late.
const SLACK_SECONDS: i64 = 3;

/// The stronger comes first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Proof {
    /// git printed the hash.
    Hash,
    /// The command has the commit's subject, and ran at its time. That holds for a quiet commit, and after a rebase.
    TimeAndSubject,
}

pub struct Blame<'s> {
    pub session: &'s Session,
    pub proof: Proof,
    pub made: assize_detect::Commit,
}

/// `hash` is whole, or its start. `commit` is there if a repository knows it.
pub fn find<'s>(
    home: &Home,
    snapshot: &'s Snapshot,
    hash: &str,
    commit: Option<&Commit>,
) -> anyhow::Result<Option<Blame<'s>>> {
    let was_open = |session: &Session| {
        commit
            .into_iter()
            .flat_map(|commit| commit.times)
            .any(|time| is_between(time, session.begin.started, session.begin.ended))
    };
    // The likely ones first, and among equals the oldest, so that a resume does not take the commits that it copied.
    let mut sessions = distinct(&snapshot.sessions);
    sessions.sort_by_key(|one| (!was_open(one), !was_open(one) && one.activity.commits.is_empty()));
    let mut best: Option<Blame> = None;
    for session in sessions {
        let frame = home.frame(snapshot.object_of(session))?;
        let may_have_it =
            was_open(session) || frame.events().any(|event| event.line().contains(assize_text::clip(hash, 7)));
        for made in if may_have_it { assize_detect::commits(&frame)? } else { Vec::new() } {
            match proof(&frame, &made, hash, commit)? {
                Some(Proof::Hash) => return Ok(Some(Blame { session, proof: Proof::Hash, made })),
                Some(proof) => drop(best.get_or_insert(Blame { session, proof, made })),
                None => {}
            }
        }
    }
    Ok(best)
}

fn is_between(second: i64, from: Option<Timestamp>, until: Option<Timestamp>) -> bool {
    from.zip(until).is_some_and(|(from, until)| {
        (from.as_second() - SLACK_SECONDS..=until.as_second() + SLACK_SECONDS).contains(&second)
    })
}

fn proof(
    frame: &Frame,
    made: &assize_detect::Commit,
    hash: &str,
    commit: Option<&Commit>,
) -> anyhow::Result<Option<Proof>> {
    let (mut line, mut ended) = ("", None);
    for step in frame.shared_steps()?.steps.iter() {
        match step {
            Step::Call(call) if call.id == made.command.step => line = call.command.as_deref().unwrap_or_default(),
            Step::Result(result)
                if [&result.call, &result.continues].into_iter().flatten().any(|id| *id == made.command.step) =>
            {
                // Not just any hash in the output: a `git log` on the same line shows earlier ones.
                let mut printed = pattern!(r"(?m)^\[[^\]\n]+ ([0-9a-f]{7,64})\] ").captures_iter(&result.output);
                if printed.any(|own| hash.starts_with(&own[1]) || own[1].starts_with(hash)) {
                    return Ok(Some(Proof::Hash));
                }
                ended = result.at.time;
            }
            _ => {}
        }
    }
    let letters = |text: &str| text.chars().filter(|one| one.is_alphanumeric()).collect::<String>();
    let fits = commit.is_some_and(|commit| {
        let subject = letters(&commit.subject);
        !subject.is_empty()
            && letters(line).contains(&subject)
            && commit.times.iter().any(|time| is_between(*time, made.command.at.time, ended))
    });
    Ok(fits.then_some(Proof::TimeAndSubject))
}
