//! An earlier report, against which only what is new fails.

use std::collections::BTreeSet;

use assize_findings::Finding;
use serde_json::Value;

/// The kind and the step of each occurrence. A finding's id would not do: it depends on where the project lies, and a
/// written rule that is broken once more keeps it.
pub struct Baseline(BTreeSet<(String, String)>);

impl Baseline {
    /// `None` unless it is a report of ours, in JSON or SARIF.
    pub fn of(report: &Value) -> Option<Baseline> {
        let mut known = BTreeSet::new();
        let mut add = |kind: &Value, step: &Value| {
            kind.as_str().zip(step.as_str()).map(|(kind, step)| known.insert((kind.into(), step.into())))
        };
        match report["findings"].as_array() {
            Some(findings) => {
                for finding in findings {
                    for occurrence in finding["occurrences"].as_array()? {
                        add(&finding["kind"], &occurrence["evidence"][0]["step"])?;
                    }
                }
            }
            None => {
                for own in report["runs"][0]["results"].as_array()?.iter().map(|result| &result["properties"]) {
                    for step in own["steps"].as_array()? {
                        add(&own["kind"], step)?;
                    }
                }
            }
        }
        Some(Baseline(known))
    }

    /// Whether it has an occurrence that the baseline lacks.
    pub fn lacks(&self, finding: &Finding) -> bool {
        let mut steps = finding.occurrences.iter().map(|one| &one.signal().primary.step);
        steps.any(|step| !self.0.contains(&(finding.kind().to_owned(), step.clone())))
    }
}
