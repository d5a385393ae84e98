//! Overlaps, with what this machine and a home know.

use assize_findings::{DAY, Session, distinct};
use assize_home::{Home, Ledger, Snapshot};
use assize_overlap::{Links, Overlaps};

/// The overlaps of distinct sessions with one another, and with the claims of a home.
pub fn among(sessions: &[&Session], home: Option<(&Home, &Ledger)>) -> anyhow::Result<Overlaps> {
    let first = sessions.iter().filter_map(|session| session.footprint.turns.first()).map(|turn| turn[0]).min();
    let claims = home.zip(first).map(|((home, ledger), since)| assize_overlap::held(home, ledger, since));
    let mut links = Links::default();
    Ok(assize_overlap::overlaps(sessions, &claims.transpose()?.unwrap_or_default(), &mut |file| links.resolve(file)))
}

/// Those of the default report, whose window ends at the latest step. It uses the sessions that any glance has.
pub fn of_last_day(home: &Home, snapshot: &Snapshot) -> anyhow::Result<Overlaps> {
    let mut sessions = distinct(&snapshot.sessions);
    let since = sessions.iter().filter_map(|session| session.begin.ended?.checked_sub(DAY).ok()).max();
    sessions.retain(|session| session.begin.ended >= since);
    among(&sessions, Some((home, &snapshot.ledger)))
}
