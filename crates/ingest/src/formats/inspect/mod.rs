//! Logs of the Inspect evaluation framework, as JSON or as `.eval` archives. Each epoch of a sample is a session.

mod archive;
mod events;
mod messages;

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::Path;

use serde_json::Value;

use super::{Format, Head, Layout, Member, Shows, StoreFormat, folder_from};
use crate::api::{field, text_of};
use crate::draft::Draft;
use crate::recent::Recent;
use crate::source::Source;
use crate::whole::{Fields, Whole};

pub(super) static FORMAT: Format = Format {
    name: "inspect",
    version: 1,
    layouts: &[
        Layout::Store(StoreFormat { is_likely, list, read }),
        Layout::Store(StoreFormat { is_likely: archive::is_likely, list: archive::list, read: archive::read }),
    ],
    shows: Shows { cwd: false, ..Shows::ACTS },
    folders: |_| folder_from("INSPECT_LOG_DIR").into_iter().collect(),
    companions: |_| None,
    is_sidecar: |file| file.file_name().is_some_and(|name| name == ".eval-set-id" || name == "eval-set.json"),
};

static LOGS: Recent<Log> = Recent::new();

struct Log {
    whole: Whole,
    eval: Value,
    /// By the names that they would have in an archive.
    samples: BTreeMap<String, Range<usize>>,
}

impl Log {
    fn of(source: &Source) -> Result<Log, String> {
        let whole = Whole::of(source)?;
        let fields = Fields::of(&whole.text);
        let named = |text: &str| {
            let sample = Fields::of(text);
            let epoch = sample.value("epoch").as_u64().unwrap_or(1);
            (format!("{}_epoch_{epoch}", text_of(&sample.value("id"))), whole.range_of(text))
        };
        let (eval, samples) = (fields.value("eval"), fields.list("samples").into_iter().map(named).collect());
        Ok(Log { whole, eval, samples })
    }
}

fn is_likely(_: &Path, opening: &[u8]) -> bool {
    let opening = assize_text::decode::lossy_slice(opening);
    assize_text::pattern!(r#""eval"\s*:\s*\{"#).is_match(&opening) && opening.contains("\"task\"")
}

fn is_eval(eval: &Value) -> bool {
    eval["task"].is_string() && eval["model"].is_string()
}

fn list(source: &Source) -> Option<Result<Vec<(Head, Member)>, String>> {
    let log = match Log::of(source) {
        Ok(log) => log,
        Err(error) => return Some(Err(error)),
    };
    if !is_eval(&log.eval) {
        let is_ours = assize_text::pattern!(r#"^\s*\{\s*"version":\s*\d+,\s*"status":"#).is_match(&log.whole.text);
        let fault = log.whole.records().into_iter().find_map(|record| record.fault).filter(|_| is_ours)?;
        return Some(Err(format!("an Inspect log that cannot be read: {fault}")));
    }
    Some(Ok(log.samples.iter().map(|(name, range)| member(&log.eval, name, range.len() as u64, None)).collect()))
}

/// A retry keeps the task's id, and copies the samples that were done.
fn member(eval: &Value, name: &str, size: u64, stamp: Option<String>) -> (Head, Member) {
    let id = format!("{}_{name}", field(eval, &["task_id", "run_id", "task"]).unwrap_or_default());
    (Head { format: &FORMAT, id, parent: None, copies: None }, Member { key: name.to_owned(), size, stamp })
}

fn read(source: &Source, member: &Member, draft: &mut Draft) -> Result<(), String> {
    let log = LOGS.get(source, Log::of)?;
    let range = log.samples.get(&member.key).ok_or("the file changed while it was read")?;
    events::read(&log.eval, &log.whole.text[range.clone()], &|part| Some(log.whole.line_of(part)), draft);
    Ok(())
}
