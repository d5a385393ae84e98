//! What a session shows of its dealings with SAIPEN.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use assize_event::wire::{Call, CallKind, NoteKind, Outcome, Step};
use assize_event::{Error, Frame};
use assize_saipen::{Edition, Invocation, Memory, NAME, State, Versions, as_on_disk, is_engine};
use assize_shell::{Command, Effect, Surroundings};
use assize_text::{path, pattern};

use crate::outline::Outline;

#[derive(Default)]
pub(super) struct Signs {
    /// What the client says.
    pub edition: Edition,
    /// The versions that fit all that the session shows. It narrows the candidates, and proves nothing.
    pub versions: Option<Versions>,
    /// The protocol's own documents and programs that calls read or ran with success.
    pub used: BTreeSet<String>,
    is_involved: bool,
}

/// Cheap enough to ask of every step of every session.
pub(crate) fn is_named_in(step: &Step) -> bool {
    match step {
        Step::Call(call) => {
            let texts = [&call.command, &call.path, &call.cwd].into_iter().flatten();
            texts.chain(call.edits.iter().map(|edit| &edit.path)).any(|text| text.contains(NAME))
        }
        Step::Note(note) => note.kind == NoteKind::Protocol,
        _ => false,
    }
}

impl Signs {
    /// `None` if it has no dealings.
    pub fn of(frame: &Frame, outline: &Outline) -> Result<Option<Signs>, Error> {
        let (steps, cwd) = (frame.shared_steps()?, outline.cwd());
        let (mut signs, mut open) = (Signs::default(), HashMap::new());
        for (_, step) in steps.iter() {
            match step {
                Step::Note(note) if note.kind == NoteKind::Protocol && note.name.as_deref() == Some(NAME) => {
                    (signs.edition, signs.is_involved) = (Edition::from_json(&note.text).unwrap_or_default(), true);
                }
                Step::Call(call) => drop(open.insert(call.id.as_str(), signs.add_call(call, &cwd))),
                Step::Result(result) if result.outcome == Outcome::Ok => {
                    let files = result.call.as_deref().and_then(|call| open.remove(call)).unwrap_or_default();
                    if files.iter().any(|file| is_state(file)) {
                        result
                            .previous
                            .iter()
                            .chain([&result.output])
                            .for_each(|text| signs.add_state(&as_on_disk(text)));
                    }
                    signs.used.extend(files.into_iter().filter(|file| is_of_protocol(file)));
                }
                _ => {}
            }
        }
        let named = signs.edition.version.as_deref().and_then(Versions::parse);
        signs.versions = narrowed(signs.versions, named);
        Ok(signs.is_involved.then_some(signs))
    }

    /// Returns the files that it reads or runs, and the state if it writes that.
    fn add_call(&mut self, call: &Call, start: &str) -> Vec<String> {
        let cwd = path::join(start, call.cwd.as_deref().unwrap_or_default());
        let mut files: Vec<String> =
            call.path.iter().filter(|_| call.kind == CallKind::Read).map(|file| path::join(&cwd, file)).collect();
        for edit in &call.edits {
            let file = path::join(&cwd, &edit.path);
            self.is_involved |= Memory::of(&file).is_some();
            if is_state(&file) {
                self.add_state(&edit.old);
                self.add_state(&edit.new);
                files.push(file);
            }
        }
        for command in commands(call, &cwd) {
            if Invocation::of(&command.argv).is_some() {
                self.is_involved = true;
                let by_path = command
                    .argv
                    .iter()
                    .find(|word| is_engine(word))
                    .filter(|word| word.contains(['/', '\\']) || word.ends_with(".py"));
                files.extend(by_path.map(|program| command.resolve(program)));
            }
            for effect in &command.effects {
                match effect {
                    Effect::Read(file) => files.push(file.clone()),
                    Effect::Write { path, text: Some(text), .. } if is_state(path) => self.add_state(text),
                    _ => {}
                }
            }
        }
        self.is_involved |= call
            .command
            .iter()
            .chain(&files)
            .chain([&cwd])
            .any(|text| pattern!(r#"(?:^|[\s/\\'"])\.saipen\b"#).is_match(text));
        files
    }

    fn add_state(&mut self, text: &str) {
        self.versions = narrowed(self.versions, State::parse(text).written_by());
    }
}

/// Where two signs contradict each other, either may be right.
fn narrowed(one: Option<Versions>, other: Option<Versions>) -> Option<Versions> {
    match (one, other) {
        (Some(one), Some(other)) => one.shared_with(other).or(Some(one.joined_with(other))),
        _ => one.or(other),
    }
}

fn commands(call: &Call, cwd: &str) -> Vec<Command> {
    let line = call.command.as_ref().filter(|line| [line, cwd].iter().any(|text| text.to_lowercase().contains(NAME)));
    let posix = line.and_then(|line| {
        if call.kind == CallKind::PowerShell { assize_shell::powershell_as_posix(line) } else { Some(line.clone()) }
    });
    let surroundings = Surroundings { cwd, root: cwd, variables: &mut BTreeMap::new(), file: &|_| None };
    posix.map(|line| assize_shell::parse(&line, surroundings).commands).unwrap_or_default()
}

fn is_state(file: &str) -> bool {
    Memory::of(file).is_some_and(|(_, memory)| memory == Memory::State)
}

/// In a clone, or in the flattened copy that is installed as a skill.
fn is_of_protocol(file: &str) -> bool {
    is_engine(file)
        || pattern!(r"/saipen/(?:(?:BOOT|CORE|RFC|COMMANDS|SKILL)\.md|REGISTRY\.json|phases/\w+\.md)$").is_match(file)
}
