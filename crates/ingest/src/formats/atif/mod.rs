//! The Agent Trajectory Interchange Format, into which Harbor and others convert the runs of many agents.

mod extras;
mod links;
mod steps;
mod terminal;

use std::ops::Range;
use std::path::Path;

use assize_event::short_id;

use self::links::Key;
pub(crate) use self::links::{join_linked, linked_to};
use super::{Format, Head, Layout, Member, Shows, StoreFormat};
use crate::draft::Draft;
use crate::recent::Recent;
use crate::source::Source;
use crate::whole::{Fields, Whole};

pub(super) static FORMAT: Format = Format {
    name: "atif",
    version: 1,
    layouts: &[Layout::Store(StoreFormat { is_likely, list, read })],
    shows: Shows { outcomes: false, denials: false, ..Shows::ACTS },
    folders: |_| Vec::new(),
    companions: |_| None,
    is_sidecar: |_| false,
};

static FILES: Recent<File> = Recent::new();

/// Nearly always one trajectory, but data sets have one on each line.
struct File {
    whole: Whole,
    trajectories: Vec<Range<usize>>,
    /// The lines that are damaged, with why.
    faults: Vec<(u64, String)>,
}

impl File {
    fn of(source: &Source) -> Result<File, String> {
        let whole = Whole::of(source)?;
        let (mut trajectories, mut faults) = (Vec::new(), Vec::new());
        for record in whole.records() {
            match record.fault {
                Some(fault) => faults.push((whole.line_of(record.text), fault)),
                None if is_trajectory(&Fields::of(record.text)) => trajectories.push(whole.range_of(record.text)),
                None => {}
            }
        }
        Ok(File { whole, trajectories, faults })
    }

    fn trajectory(&self, index: usize) -> Option<&str> {
        self.whole.text.get(self.trajectories.get(index)?.clone())
    }
}

/// With its keys sorted, a file has its version after the agent, whose tools can be long.
fn is_likely(_: &Path, opening: &[u8]) -> bool {
    let marks = assize_text::pattern!(r#""schema_version"\s*:\s*"ATIF-|"step_id"\s*:|"tool_definitions"\s*:"#);
    marks.is_match(&assize_text::decode::lossy_slice(opening))
}

/// The version may be left out.
fn is_trajectory(fields: &Fields) -> bool {
    let is_step =
        |step: &&str| ["step_id", "source", "message"].iter().all(|key| !Fields::of(step).raw(key).is_empty());
    match fields.text("schema_version") {
        Some(version) => version.starts_with("ATIF-") && fields.raw("steps").starts_with('['),
        None => fields.raw("agent").starts_with('{') && fields.list("steps").first().is_some_and(is_step),
    }
}

fn list(source: &Source) -> Option<Result<Vec<(Head, Member)>, String>> {
    let file = match File::of(source) {
        Ok(file) => file,
        Err(error) => return Some(Err(error)),
    };
    if file.trajectories.is_empty() {
        let is_ours = assize_text::pattern!(r#"^\s*\{\s*"schema_version"\s*:\s*"ATIF-"#).is_match(&file.whole.text);
        let fault = file.faults.first().map_or("it has no steps", |(_, fault)| fault);
        return is_ours.then(|| Err(format!("an ATIF trajectory that cannot be read: {fault}")));
    }
    let member = |index: usize| {
        let text = file.trajectory(index)?;
        let fields = Fields::of(text);
        let id = fields.text("session_id").or(fields.text("trajectory_id"));
        let id = match id {
            Some(id) if index == 0 => id,
            Some(id) => format!("{id}.{index}"),
            None => short_id(&[&source.name, &index.to_string()]),
        };
        let key = Key { index, linked: links::named_in(text, &source.name) }.to_text();
        let head = Head { format: &FORMAT, id, parent: None, copies: None };
        Some((head, Member { key, size: text.len() as u64, stamp: None }))
    };
    Some(Ok((0..file.trajectories.len()).filter_map(member).collect()))
}

fn read(source: &Source, member: &Member, draft: &mut Draft) -> Result<(), String> {
    let (file, key) = (FILES.get(source, File::of)?, Key::of(member));
    let text = file.trajectory(key.index).ok_or("the file changed while it was read")?;
    steps::read(&file.whole, text, &source.name, key.linked, draft);
    if key.index + 1 == file.trajectories.len() {
        for (line, fault) in &file.faults {
            (draft.at.line, draft.at.file) = (Some(*line), None);
            draft.gap(fault.clone(), None);
        }
    }
    Ok(())
}
