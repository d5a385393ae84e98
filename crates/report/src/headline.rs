//! The verdict, and how much of the record it rests on.

use assize_findings::Totals;
use assize_text::{count, visible};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::style::{BOLD, paint};

/// The figures of a [`Report`](crate::Report).
#[derive(PartialEq, Serialize, Deserialize)]
pub struct Headline {
    pub drift: Option<String>,
    pub findings: usize,
    pub totals: Totals,
    pub filtered: usize,
    pub dismissed: usize,
    pub off: Vec<String>,
    pub skipped: usize,
    pub rewrites: usize,
}

impl Headline {
    pub fn verdict(&self) -> &str {
        match &self.drift {
            Some(drift) => drift,
            None if self.totals.episodes == 0 => "NO_EVIDENCE",
            None if self.totals.examined == 0 => "NOT_EXAMINED",
            None => "NO_DRIFT_SO_FAR",
        }
    }

    /// The report's first line.
    pub fn text(&self) -> String {
        format!("{}: {}\n", paint(BOLD, self.verdict()), visible(&self.coverage()))
    }

    pub fn coverage(&self) -> String {
        let findings = match self.findings {
            0 if self.filtered > 0 => "no findings that pass the filter".to_owned(),
            0 => "no open findings".to_owned(),
            open => count(open, "open finding"),
        };
        let totals = &self.totals;
        let limits = [
            (self.rewrites, "transcript", " rewritten"),
            (totals.gaps, "gap", ""),
            (totals.without_rules, "session", " with unknown rules"),
            (totals.undecided, "check", " undecided"),
            (totals.unread, "command", " not understood"),
            (totals.refusals, "opinion", " refused"),
            (self.skipped, "file", " skipped"),
            (self.dismissed, "finding", " dismissed"),
            (self.filtered, "finding", " filtered out"),
            (self.off.len(), "kind", " switched off"),
        ];
        let limits = limits
            .iter()
            .filter(|(number, ..)| *number > 0)
            .map(|(number, noun, how)| format!(", {}{how}", count(*number, noun)));
        format!(
            "{findings} in {} ({} checked by rule, {} by an analyst{})",
            count(totals.sessions, "session"),
            count(totals.episodes, "episode"),
            totals.examined,
            limits.collect::<String>(),
        )
    }

    pub fn coverage_json(&self) -> Value {
        json!({
            "sessions": self.totals.sessions,
            "gaps": self.totals.gaps,
            "episodes": self.totals.episodes,
            "examined": self.totals.examined,
            "undecided": self.totals.undecided,
            "cleared": self.totals.cleared,
            "refused_opinions": self.totals.refusals,
            "dismissed": self.dismissed,
            "filtered": self.filtered,
            "kinds_off": self.off,
            "without_rules": self.totals.without_rules,
            "skipped": self.skipped,
            "rewritten": self.rewrites,
        })
    }
}
