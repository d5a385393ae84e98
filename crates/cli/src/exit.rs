//! Exit codes, which are part of the contract.

use std::io::{self, ErrorKind};
use std::process::ExitCode;

use crate::output;

const FAILED: u8 = 1;
const USAGE: u8 = 2;
const NO_HOME: u8 = 3;
const FINDINGS: u8 = 4;
const UNKNOWN: u8 = 5;
const WAITING: u8 = 6;
const BRAKED: u8 = 7;

pub enum Done {
    Well,
    /// Findings are open at or above `--fail-on`, or a claim met CONFLICT under `--enforce-exit`.
    WithFindings,
    /// A claim met UNKNOWN under `--enforce-exit`.
    Unknown,
    /// A request waits for a person.
    Waiting,
    Braked,
}

pub type Outcome = anyhow::Result<Done>;

/// The command was typed wrongly, in a way that the parser of flags cannot see.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Usage(pub String);

pub fn finish(program: &str, outcome: Outcome) -> ExitCode {
    let error = match outcome {
        Ok(Done::Well) => return ExitCode::SUCCESS,
        Ok(Done::WithFindings) => return FINDINGS.into(),
        Ok(Done::Unknown) => return UNKNOWN.into(),
        Ok(Done::Waiting) => return WAITING.into(),
        Ok(Done::Braked) => return BRAKED.into(),
        // The reader has all that it wanted.
        Err(error) if is_closed_pipe(&error) => return ExitCode::SUCCESS,
        Err(error) => error,
    };
    output::message(&assize_text::with_suggestion(&format!("{program}: {error:#}{}", next_step(&error))));
    if error.is::<assize_home::NoHome>() {
        NO_HOME.into()
    } else if error.is::<Usage>() {
        USAGE.into()
    } else if error.is::<assize_hand::Queued>() {
        WAITING.into()
    } else if error.is::<assize_home::Braked>() {
        BRAKED.into()
    } else {
        FAILED.into()
    }
}

/// The system's own errors name their cause, and never the way out.
fn next_step(error: &anyhow::Error) -> &'static str {
    match error
        .chain()
        .find_map(|cause| cause.downcast_ref::<io::Error>())
        .and_then(|own| own.raw_os_error().map(|_| own.kind()))
    {
        Some(ErrorKind::NotFound | ErrorKind::NotADirectory | ErrorKind::IsADirectory) => {
            "; check the name and the path"
        }
        Some(ErrorKind::PermissionDenied | ErrorKind::ReadOnlyFilesystem) => "; check its owner and permissions",
        Some(ErrorKind::StorageFull | ErrorKind::QuotaExceeded | ErrorKind::FileTooLarge) => {
            "; make room, and run this again"
        }
        _ => "",
    }
}

pub fn is_closed_pipe(error: &anyhow::Error) -> bool {
    error.chain().any(|cause| {
        let in_stream = cause
            .downcast_ref()
            .and_then(|error| if let assize_event::Error::Io(error) = error { Some(error) } else { None });
        cause.downcast_ref::<io::Error>().or(in_stream).is_some_and(|error| error.kind() == ErrorKind::BrokenPipe)
    })
}
