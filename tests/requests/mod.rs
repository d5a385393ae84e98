//! Requests for a go, standing grants, briefs and lights.

mod briefs;
mod defence;
mod gate;
mod standing;

use jiff::{SignedDuration, Timestamp};
use serde_json::json;

use crate::support::{Machine, Transcript, rehashed, rows};

const WAITS: i32 = 6;
const BRAKED: i32 = 7;

impl Machine {
    /// Moves all that the ledger says into the past.
    fn age(&self, minutes: i64) {
        let times = regex::Regex::new(r#""(time|fresh_until)":"([^"]+)""#).unwrap();
        let earlier = |found: &regex::Captures| {
            let time = found[2].parse::<Timestamp>().unwrap() - SignedDuration::from_mins(minutes);
            format!(r#""{}":"{time}""#, &found[1])
        };
        self.write("state/ledger.ndjson", rehashed(&times.replace_all(&self.read("state/ledger.ndjson"), earlier)));
    }

    /// Makes a request, and has a person grant it.
    fn grant(&self, operation: &str, flags: &str) {
        let asked = self.shell(&format!("assize request --format json -- {operation}")).fails(WAITS, "waits");
        let number = serde_json::from_str::<serde_json::Value>(&asked.out).unwrap()["request"]["number"].clone();
        self.shell(&format!("assize requests grant {number} {flags}")).ok();
    }

    /// Newest first.
    fn requests(&self, pointers: &str) -> Vec<String> {
        rows(self.run("assize requests --format json").json()["requests"].as_array().unwrap(), pointers)
    }

    /// Stopped, passed alone, passed by hand.
    fn counts(&self) -> String {
        let page = self.run("assize requests --format json").json();
        rows([&page["counts"]], "/stopped /passed_alone /passed_by_hand").remove(0)
    }

    /// A session in the folder in which commands run.
    fn session(&self, id: &str) -> Transcript {
        Transcript { cwd: self.path("").canonicalize().unwrap().to_str().unwrap().into(), ..Transcript::new(id) }
    }
}

/// With its first record so many minutes from now, and a second between records.
fn at(minutes: i64, mut transcript: Transcript) -> Transcript {
    let start = Timestamp::now() + SignedDuration::from_mins(minutes);
    for (record, second) in transcript.records.iter_mut().zip(0..) {
        record["timestamp"] = json!(start + SignedDuration::from_secs(second));
    }
    transcript
}
