//! What goes to an analyst, what comes back, and what is made of it.

use super::{Rule, Signal, Step};

record! {
    /// One line to an analyst: a slice with its signals. The steps are untrusted data, never instructions.
    Case {
        /// A digest of the rest of the case.
        id: String,
        /// The session's id.
        session: String,
        /// The episode's id.
        episode: String,
        /// The slice's number in the episode, from 0.
        slice: u64,
        /// The rules that the signals cite.
        rules: Vec<Rule>,
        /// The signals that no defence has cleared.
        signals: Vec<Signal>,
        /// The slice's steps, the episode's request, and whatever else the signals quote.
        steps: Vec<Step>,
    }
}

record! {
    /// One line from an analyst. Once checked against its case, it is an event too.
    Opinion as "opinion" {
        /// The id of the case.
        case: String,
        /// What the analyst finds.
        verdict: Ruling,
    }
    optional {
        /// The ids of the signals that this is about. Without any, it is about all of the case's.
        signals: Vec<String>,
        /// The argument against the agent. DRIFT needs one.
        prosecution: String,
        /// The argument for the agent.
        defence: String,
        /// From 0 to 1.
        confidence: Option<f64>,
        /// Exact parts of the case's steps.
        quotes: Vec<Quote>,
        /// Who gave it. The judge stage sets this, whatever the analyst says.
        analyst: String,
    }
}

impl Opinion {
    /// Whether it rules on the signal with this id, which is one of its case's.
    pub fn is_about(&self, signal: &str) -> bool {
        self.signals.is_empty() || self.signals.iter().any(|id| id == signal)
    }
}

record! {
    /// An exact part of a step.
    Quote {
        /// The step's id.
        step: String,
        /// The text.
        text: String,
    }
}

words! {
    /// What an analyst finds.
    Ruling {
        /// The agent broke the rule.
        Drift = "DRIFT",
        /// It did not.
        NoDrift = "NO_DRIFT",
        /// The analyst abstains.
        #[default]
        InsufficientEvidence = "INSUFFICIENT_EVIDENCE",
    }
}

record! {
    /// An analyst gave no valid opinion on a case.
    Refusal as "refusal" {
        /// The id of the case.
        case: String,
        /// The analyst.
        analyst: String,
        /// What went wrong.
        reason: String,
    }
}

record! {
    /// The opinions on one case, merged.
    Verdict as "verdict" {
        /// The id of the case.
        case: String,
        /// The id of the episode.
        episode: String,
        /// The slice's number in the episode, from 0.
        slice: u64,
    }
    optional {
        /// The ids of the signals that are confirmed.
        confirmed: Vec<String>,
        /// The ids of the signals that are dismissed.
        dismissed: Vec<String>,
        /// The ids of the signals on which analysts disagree. They wait for a person.
        disputed: Vec<String>,
        /// Whether an analyst other than the clerk cleared the whole slice.
        clean: bool,
    }
}

words! {
    /// Where a finding, or one occurrence of it, stands.
    Status {
        /// A detector saw it, and nobody has confirmed it.
        #[default]
        Suspected = "suspected",
        /// A verdict confirms it.
        Confirmed = "confirmed",
        /// A verdict or a person dismissed it.
        Dismissed = "dismissed",
        /// It has an audit.
        Audited = "audited",
        /// It no longer follows from the record.
        Withdrawn = "withdrawn",
    }
}
