//! Every version of every file of rules that governed a session, with the steps that it governed.

use assize_event::wire::{Proof, RuleFile, RuleFileKind};
use assize_text::path;

use crate::captured::Prover;
use crate::clients::{self, Client};
use crate::eras::Eras;
use crate::loading::{self, Loader};
use crate::outline::Outline;
use crate::repositories::Located;
use crate::tree::Files;
use crate::user_files;

struct Version {
    file: RuleFile,
    from: usize,
    until: Option<usize>,
}

pub(crate) fn of(outline: &Outline, located: Option<&Located>, eras: Result<&Eras, &String>) -> Vec<RuleFile> {
    let (client, start) = (clients::of(&outline.begin), outline.cwd());
    let root = located.map_or(start.as_str(), |located| &located.root);
    let cwd = path::below(&start, root).unwrap_or_default();

    let own = user_files::of(client, outline).into_iter().map(|(file, from)| Version { file, from, until: None });
    let mut versions: Vec<Version> = own.collect();
    versions.extend(eras.into_iter().flat_map(|eras| committed(client, outline, eras, cwd)));
    // What the operator pins outranks even what the client recorded.
    if !eras.is_ok_and(|eras| eras.all[0].proof == Proof::Operator) {
        overrule(&mut versions, &Prover { client, outline, root, cwd, eras });
    }

    versions.retain(|version| version.until.is_none_or(|until| version.from < until));
    versions.sort_by_key(|version| version.from);
    let step = |at: usize| outline.moments.get(at).map(|moment| moment.step.clone());
    let dated = |Version { mut file, from, until }| {
        (file.from, file.until) = (step(from).filter(|_| from > 0), until.and_then(step));
        file
    };
    versions.into_iter().map(dated).collect()
}

/// A file that a later commit leaves as it was stays one version.
fn committed(client: &Client, outline: &Outline, eras: &Eras, cwd: &str) -> Vec<Version> {
    let inside = outline.opened.iter().filter_map(|(folder, at)| Some((path::below(folder, &eras.located.root)?, *at)));
    let mut opened: Vec<(&str, usize)> = inside.collect();
    opened.sort_by_key(|&(_, at)| at);
    let mut versions: Vec<Version> = Vec::new();
    for era in &eras.all {
        let Some(files) = eras.snapshot(era.commit) else { continue };
        let mut loaded = Loader::new(client, &files).project(cwd, &opened);
        loaded.extend(loading::packs(&files).into_iter().map(|pack| (pack, 0)));
        for version in versions.iter_mut().filter(|version| version.until.is_none()) {
            match loaded.iter().position(|(file, _)| is_same(file, &version.file)) {
                Some(same) => drop(loaded.remove(same)),
                None => version.until = Some(era.from),
            }
        }
        for (mut file, from) in loaded {
            (file.binding, file.proof, file.commit) = (era.binding(), era.proof, Some(era.commit.to_string()));
            file.unproved = (era.proof == Proof::Time).then(|| eras.unproved.clone());
            versions.push(Version { file, from: from.max(era.from), until: None });
        }
    }
    versions
}

fn is_same(one: &RuleFile, other: &RuleFile) -> bool {
    one.path == other.path && one.text == other.text && one.unread == other.unread
}

/// What the client recorded outranks what a commit has. Only a proved change of the checkout ends it.
fn overrule(versions: &mut Vec<Version>, prover: &Prover) {
    let captures = &prover.outline.captures;
    let era_starts = |version: &Version| {
        prover.eras.is_ok_and(|eras| eras.at(version.from).from == version.from && version.from > 0)
    };
    let is_proved_change = |version: &Version| version.file.proof == Proof::Commit && era_starts(version);
    if captures.iter().any(|capture| capture.is_opening) {
        let is_off_record =
            |file: &RuleFile| file.kind == RuleFileKind::Pack || !prover.client.records_all && !file.only.is_empty();
        versions.retain(|version| is_off_record(&version.file) || is_proved_change(version));
    }
    for capture in captures {
        for file in prover.files_in(capture) {
            let at = if capture.is_opening { 0 } else { capture.at };
            let is_captured = |file: &RuleFile| matches!(file.proof, Proof::Captured | Proof::Transcript);
            let holds = |version: &Version| version.from <= at && version.until.is_none_or(|until| at < until);
            if versions.iter().any(|known| holds(known) && is_captured(&known.file) && is_same(&known.file, &file)) {
                continue;
            }
            versions.retain(|later| later.file.path != file.path || later.from <= at || is_proved_change(later));
            let mut until = None;
            for other in versions.iter_mut().filter(|other| other.file.path == file.path) {
                if holds(other) {
                    other.until = Some(at);
                } else if other.from > at && other.file.text != file.text {
                    until = until.or(Some(other.from));
                }
            }
            versions.push(Version { until: until.or_else(|| removal(prover, &file, at)), file, from: at });
        }
    }
}

/// Where the checkout moved to a commit that no longer has the file.
fn removal(prover: &Prover, file: &RuleFile, at: usize) -> Option<usize> {
    let eras = prover.eras.ok()?;
    let has_it = |commit| eras.snapshot(commit).is_some_and(|files| files.read(&file.path).is_some());
    let mut later = eras.all.iter().filter(|era| era.from > at && era.proof == Proof::Commit);
    later.find(|era| !has_it(era.commit)).filter(|_| has_it(eras.at(at).commit)).map(|era| era.from)
}
