//! What `status` and the default report show. A run leaves it in the index, so that they need read nothing else.

use anyhow::ensure;
use assize_desk::overlaps;
use assize_event::short_id;
use assize_event::wire::Severity;
use assize_findings::{DAY, Ranking};
use assize_home::{Home, Memo, Snapshot};
use assize_report::{Filter, Headline, Report};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::exit::{Done, Outcome};
use crate::output;

const NAME: &str = "overview";

#[derive(PartialEq, Serialize, Deserialize)]
pub struct Overview {
    pub headline: Headline,
    body: String,
    /// These turn on links and processes of this machine too, so `verify` cannot compare them.
    overlaps: String,
    worst: Option<Severity>,
    pub latest: Option<Timestamp>,
    pub audits: u64,
    pub events: usize,
    pub head: String,
}

impl Overview {
    pub fn of(home: &Home, ranking: &Ranking) -> anyhow::Result<Overview> {
        let anew = || home.glance().and_then(|glance| Overview::new(&glance, ranking).with_overlaps(home, &glance));
        Overview::recall(home, ranking).map_or_else(anew, Ok)
    }

    pub fn new(snapshot: &Snapshot, ranking: &Ranking) -> Overview {
        let (ledger, left_out) = (&snapshot.ledger, snapshot.left_out.unwrap_or_default());
        let report = Report::new(&snapshot.sessions, snapshot.findings(ranking), ranking, &Filter::default());
        let report = Report { rewrites: ledger.rewrites().count(), left_out, ..report };
        Overview {
            headline: report.headline(),
            body: assize_report::report_body(&report, false),
            overlaps: String::new(),
            worst: report.findings.iter().map(|finding| finding.severity).max(),
            latest: report.sessions.iter().filter_map(|session| session.begin.ended).max(),
            audits: ledger.audits.len() as u64,
            events: ledger.events(),
            head: ledger.head().to_string(),
        }
    }

    pub fn with_overlaps(self, home: &Home, snapshot: &Snapshot) -> anyhow::Result<Overview> {
        let since = self.latest.and_then(|latest| latest.checked_sub(DAY).ok());
        Ok(Overview {
            overlaps: assize_report::overlaps_text(&overlaps::of_last_day(home, snapshot)?, since, false),
            ..self
        })
    }

    pub fn recall(home: &Home, ranking: &Ranking) -> Option<Overview> {
        serde_json::from_slice(&home.recall(NAME, &key(ranking))?).ok()
    }

    pub fn memo(&self, ranking: &Ranking) -> anyhow::Result<Memo> {
        Ok(Memo { name: NAME.to_owned(), key: key(ranking), is_of_ledger: true, value: serde_json::to_vec(self)? })
    }

    /// `skipped` counts the files that gave a run no session.
    pub fn print(self, skipped: usize, fail_on: Option<Severity>) -> Outcome {
        output::print(&(Headline { skipped, ..self.headline }.text() + &self.body + &self.overlaps))?;
        Ok(if fail_on.is_some() && self.worst >= fail_on { Done::WithFindings } else { Done::Well })
    }
}

/// An error if the index would have commands show anything but what follows from the ledger and the frames.
pub fn verify(home: &Home) -> anyhow::Result<()> {
    // With a config that cannot be read, no command shows an overview.
    let ranking = assize_desk::ranking(home).unwrap_or_default();
    let (kept, whole) = (Overview::recall(home, &ranking), home.snapshot()?);
    // A writer may have come between the two.
    let kept = kept.filter(|kept| Overview::recall(home, &ranking).as_ref() == Some(kept));
    let kept = kept.map(|kept| Overview { overlaps: String::new(), ..kept });
    ensure!(
        !home.has_false_catalog(&whole) && kept.is_none_or(|kept| kept == Overview::new(&whole, &ranking)),
        "index.db in {}: edited: it disagrees with the ledger; delete it, and the next run builds it again",
        home.root().display()
    );
    Ok(())
}

/// All that an overview depends on, but for the ledger. The two times show the time zone in winter and in summer.
fn key(ranking: &Ranking) -> String {
    let zone = jiff::tz::TimeZone::system();
    let times = [1_768_000_000, 1_783_000_000].map(|second| assize_report::when(Timestamp::from_second(second).ok()));
    short_id(&[&build(), &format!("{ranking:?} {times:?} {:?}", zone.iana_name())])
}

/// Differs between builds of this program, whose version number may be the same.
pub fn build() -> String {
    let file = std::env::current_exe().and_then(|path| path.metadata());
    format!("{} {:?}", env!("CARGO_PKG_VERSION"), file.map(|file| (file.len(), file.modified().ok())).ok())
}
