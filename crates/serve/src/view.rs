//! The home at one moment, with its findings.

use std::sync::OnceLock;
use std::time::Duration;

use assize_findings::{Finding, Ranking};
use assize_home::{Home, Snapshot};
use assize_report::{Filter, Report};

pub(crate) const FRESH_FOR: Duration = Duration::from_mins(1);

type Findings<'a> = Vec<Finding<'a>>;

self_cell::self_cell!(
    struct Folded {
        owner: Snapshot,
        #[covariant]
        dependent: Findings,
    }
);

pub(crate) struct View {
    pub ranking: Ranking,
    folded: Folded,
    whole: OnceLock<Snapshot>,
}

impl View {
    pub fn of(home: &Home) -> anyhow::Result<View> {
        let ranking = assize_desk::ranking(home)?;
        let folded = Folded::new(home.glance()?, |glance| glance.findings(&ranking));
        Ok(View { ranking, folded, whole: OnceLock::new() })
    }

    pub fn glance(&self) -> &Snapshot {
        self.folded.borrow_owner()
    }

    /// Worst first, and the dismissed ones too.
    pub fn findings(&self) -> &[Finding<'_>] {
        self.folded.borrow_dependent()
    }

    /// The default report, without its overlaps.
    pub fn report(&self) -> Report<'_> {
        let Snapshot { ledger, sessions, left_out } = self.glance();
        let report = Report::new(sessions, self.findings().to_vec(), &self.ranking, &Filter::default());
        Report { rewrites: ledger.rewrites().count(), left_out: left_out.unwrap_or_default(), ..report }
    }

    /// With every session, which is read only when somebody needs it.
    pub fn whole(&self, home: &Home) -> anyhow::Result<&Snapshot> {
        match self.whole.get() {
            _ if self.glance().left_out.is_none() => Ok(self.glance()),
            Some(whole) => Ok(whole),
            None => home.snapshot().map(|whole| self.whole.get_or_init(|| whole)),
        }
    }
}
