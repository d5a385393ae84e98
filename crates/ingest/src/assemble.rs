//! Puts a session's files together into one frame.

use std::collections::{BTreeMap, HashSet};

use anyhow::Context;
use assize_authority::Outline;
use assize_event::wire::{Fingerprint, Seal, SessionBegin, Step, Usage, stage};
use assize_event::{Frame, build};
use assize_secrets::{Seen, mask_in_place};

use crate::converter::Converter;
use crate::documents::Document;
use crate::draft::{Draft, Entry};
use crate::formats::{Opening, generic};
use crate::interleave::interleave;
use crate::plan::{Part, Transcript, Way};
use crate::source::{Source, plain_name};
use crate::{Keying, limits, records, sniff};

/// More come only from a dump of keys, and would swell every report's work.
const MOST_FINGERPRINTS: usize = 256;

/// The frame up to the ingest seal, and what binding needs to know of its steps.
pub(crate) fn frame(transcript: &Transcript, key: Option<&Keying>) -> anyhow::Result<(Frame, Outline)> {
    let with_own_file: Vec<&str> = transcript.subagents.iter().map(|part| part.head.id.as_str()).collect();
    let mut main = read(&transcript.main, false, &with_own_file).context("cannot read it")?;
    let mut subagents = Vec::new();
    for part in &transcript.subagents {
        let subagent = read(part, true, &with_own_file).unwrap_or_else(|error| {
            let mut draft = Draft::default();
            draft.at.file = Some(part.source.name.clone());
            draft.gap(format!("cannot read a subagent's transcript: {error}"), None);
            draft
        });
        main.usage.extend(subagent.usage);
        main.secrets.extend(subagent.secrets);
        subagent.begin.unknown.iter().for_each(|kind| main.unknown(kind));
        subagents.push((part.head.id.as_str(), subagent.entries));
    }
    let entries = interleave(std::mem::take(&mut main.entries), subagents);

    let format = transcript.main.head.format;
    let mut begin = main.begin;
    (begin.format, begin.source) = (format.name.to_owned(), transcript.source().to_owned());
    (begin.reader, begin.masks) = (transcript.main.reader(), assize_secrets::version());
    begin.subagents = with_own_file.iter().map(|id| assize_secrets::mask(id).into_owned()).collect();
    let times = || entries.iter().filter_map(|entry| entry.step()?.at().time);
    (begin.started, begin.ended) = (times().min(), times().max());
    mask_facts(&mut begin);
    let fingerprints = fingerprints(main.secrets, key, &mut begin)?;

    let outline = Outline::of(&begin, entries.iter().filter_map(Entry::step));
    let mut frame = Frame::new(&begin)?;
    frame.reserve(entries.iter().filter_map(Entry::step).map(room_for).sum());
    for entry in &entries {
        match entry {
            Entry::Step(step) => step.append_to(&mut frame, stage::INGEST)?,
            Entry::Gap(gap) => frame.append(stage::INGEST, gap)?,
        }
    }
    frame.hold_steps(entries.into_iter().filter_map(Entry::into_step).collect());
    fingerprints.iter().try_for_each(|fingerprint| frame.append(stage::INGEST, fingerprint))?;
    for usage in totals(main.usage.into_values()) {
        frame.append(stage::INGEST, &usage)?;
    }
    frame.append(stage::INGEST, &build!(Seal { version: format.version }))?;
    Ok((frame, outline))
}

/// A little more than its line will take, with escapes and envelope, and its share of what later stages add.
fn room_for(step: &Step) -> usize {
    limits::size_of(step) / 4 * 5
}

fn read(part: &Part, is_subagent: bool, with_own_file: &[&str]) -> anyhow::Result<Draft> {
    let mut draft = Draft::default();
    draft.begin.id = part.id();
    draft.scope = draft.begin.id.clone();
    draft.begin.parent = part.head.parent.clone();
    draft.begin.source.clone_from(&part.source.name);
    if is_subagent {
        draft.subagent = Some(assize_secrets::mask(&part.head.id).into_owned());
        draft.at.file = Some(part.source.name.clone());
    }
    match &part.way {
        Way::Lines(lines) => {
            let opening = Opening { source: plain_name(&part.source.name), with_own_file };
            records::read_lines(&part.source, &mut *(lines.open)(&opening), &mut draft)?;
        }
        Way::Member(store, member) => (store.read)(&part.source, member, &mut draft).map_err(anyhow::Error::msg)?,
        Way::Document(whole) => (whole.read)(&Document::of(&part.source)?, &mut draft).map_err(anyhow::Error::msg)?,
        Way::Converted(converter) => {
            return convert(converter, &part.source).with_context(|| format!("the converter `{}`", converter.name));
        }
    }
    if let Some(cause) = part.source.damage() {
        draft.gap(cause.to_owned(), None);
    }
    Ok(draft)
}

fn convert(converter: &Converter, original: &Source) -> anyhow::Result<Draft> {
    let parts = sniff::file(converter.convert(original)?, &Default::default()).parts.unwrap_or_default();
    let part = parts.iter().find(|part| part.head.format.name == generic::FORMAT.name);
    let part = part.context("its output has no `session` record of the generic format")?;
    let mut draft = Draft::default();
    (draft.begin.id, draft.scope) = (part.head.id.clone(), part.head.id.clone());
    records::read_lines(&part.source, &mut *generic::converted(), &mut draft)?;
    for entry in &mut draft.entries {
        if let Entry::Gap(gap) = entry {
            let line = gap.line.take().map(|line| format!("line {line} of ")).unwrap_or_default();
            gap.reason = format!("in {line}the converter's output, {}", gap.reason);
        }
    }
    Ok(draft)
}

fn mask_facts(begin: &mut SessionBegin) {
    let facts = [
        &mut begin.cwd,
        &mut begin.branch,
        &mut begin.commit,
        &mut begin.remote,
        &mut begin.model,
        &mut begin.client,
        &mut begin.parent,
    ];
    facts.into_iter().flatten().chain([&mut begin.id, &mut begin.source]).for_each(mask_in_place);
}

/// One for each secret. The key is not so much as read for a session that has none.
fn fingerprints(
    secrets: Vec<(String, Seen)>,
    key: Option<&Keying>,
    begin: &mut SessionBegin,
) -> anyhow::Result<Vec<Fingerprint>> {
    let Some(key) = key.filter(|_| !secrets.is_empty()).map(Keying::key).transpose()? else { return Ok(Vec::new()) };
    begin.fingerprint_key = Some(key.name());
    let mut known = HashSet::new();
    let all = secrets
        .into_iter()
        .map(|(step, secret)| build!(Fingerprint { step, kind: secret.kind.into(), digest: key.fingerprint(&secret) }));
    Ok(all.filter(|one| known.insert(one.digest.clone())).take(MOST_FINGERPRINTS).collect())
}

fn totals(requests: impl Iterator<Item = Usage>) -> impl Iterator<Item = Usage> {
    let mut totals: BTreeMap<(Option<String>, Option<String>), Usage> = BTreeMap::new();
    for mut request in requests {
        request.model.iter_mut().for_each(mask_in_place);
        let total = totals.entry((request.day.clone(), request.model.clone())).or_default();
        total.input = total.input.saturating_add(request.input);
        total.cache_read = total.cache_read.saturating_add(request.cache_read);
        total.cache_write = total.cache_write.saturating_add(request.cache_write);
        total.output = total.output.saturating_add(request.output);
        (total.day, total.model) = (request.day, request.model);
    }
    totals.into_values()
}
