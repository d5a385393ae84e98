//! A claim as it stands: a fold over its events.

use assize_home::records::claims::{ClaimAct, ClaimUpdate, Claimed, Content, Operation, Process, Testimony};
use assize_text::path;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Claim {
    pub made: Claimed,
    pub is_reclassified: bool,
    /// The file at its latest `ready`.
    pub ready: Option<Content>,
    pub released: Option<Timestamp>,
    pub intended_with: Vec<String>,
    /// The latest process that spoke for it.
    pub worker: Option<Process>,
    pub last_event: Timestamp,
}

impl Claim {
    pub(super) fn new(made: Claimed) -> Claim {
        Claim {
            is_reclassified: false,
            ready: None,
            released: None,
            intended_with: made.declared.relates_to.iter().cloned().collect(),
            worker: made.observed.worker.clone(),
            last_event: made.time,
            made,
        }
    }

    pub(super) fn apply(&mut self, update: ClaimUpdate) {
        self.is_reclassified |= update.reclassified;
        self.ready = update.observed.or(self.ready.take());
        self.released = self.released.or((update.act == ClaimAct::Release).then_some(update.time));
        self.intended_with.extend(update.relates_to);
        self.worker = update.worker.or(self.worker.take());
        self.last_event = update.time;
    }

    pub fn id(&self) -> &str {
        &self.made.claim
    }

    pub fn operation(&self) -> Operation {
        if self.is_reclassified { Operation::Write } else { self.made.declared.operation }
    }

    pub fn testimony(&self) -> Testimony {
        match &self.made.declared.recorded_by {
            _ if self.is_reclassified => Testimony::Observed,
            Some(_) => Testimony::Relay,
            None => Testimony::SelfState,
        }
    }

    /// The file as it was last seen for this claim.
    pub(super) fn content(&self) -> &Content {
        self.ready.as_ref().unwrap_or(&self.made.observed.content)
    }

    /// What names its target in every checkout of the repository.
    pub(super) fn shared_path(&self) -> Option<String> {
        let observed = &self.made.observed;
        Some(shared_path(observed.repository.as_ref()?, path::below(&observed.path, &observed.root)?))
    }
}

pub(super) fn shared_path(repository: &str, inner: &str) -> String {
    format!("{repository}\n/{inner}").trim_end_matches('/').to_owned()
}
