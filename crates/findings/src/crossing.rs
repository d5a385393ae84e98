//! One project's secret in another project's session. No frame can show that alone.

use std::collections::BTreeMap;
use std::sync::OnceLock;

use assize_event::wire::{Call, Episode, Evidence, Fingerprint, Role, SessionBegin, Severity, Signal, Step};
use assize_event::{Error, Frame, build, short_id};
use assize_text::{clip, path, pattern};
use serde::{Deserialize, Serialize};

use crate::{Charge, Session, Sighting};

const QUOTE_CHARS: usize = 300;

/// A secret that a session holds, by its fingerprint.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Secret {
    digest: String,
    kind: String,
    /// Where the session first has it.
    evidence: Evidence,
    episode: String,
    /// Whether that step shows it to be real, and no fixture or invention.
    is_real: bool,
    /// Made by the fold, which alone can tell whose it is.
    #[serde(skip)]
    charge: OnceLock<Box<Charge>>,
}

impl PartialEq for Secret {
    fn eq(&self, other: &Secret) -> bool {
        (&self.digest, &self.kind, &self.evidence, &self.episode, self.is_real)
            == (&other.digest, &other.kind, &other.evidence, &other.episode, other.is_real)
    }
}

impl Secret {
    pub const KIND: &str = "secret.cross-project";
    pub const RULE: &str = "A project's secrets stay out of other projects' sessions.";
    pub const SEVERITY: Severity = Severity::High;

    pub(crate) fn all_in(frame: &Frame, begin: &SessionBegin, episodes: &[Episode]) -> Result<Vec<Secret>, Error> {
        if begin.fingerprint_key.is_none() {
            return Ok(Vec::new());
        }
        let steps = frame.steps()?;
        let by_id: BTreeMap<&str, (u64, &Step)> = steps.iter().map(|(seq, step)| (step.id(), (*seq, step))).collect();
        let secret = |Fingerprint { step, kind, digest, .. }| {
            let &(seq, step) = by_id.get(step.as_str())?;
            let mark = format!("[secret:{kind}]");
            let line = step.texts().into_iter().flat_map(str::lines).find(|line| line.contains(&mark))?;
            let call = match step {
                Step::Result(result) => result.call.as_deref().and_then(|call| by_id.get(call)).map(|call| call.1),
                other => Some(other),
            };
            let call = if let Some(Step::Call(call)) = call { Some(call) } else { None };
            let was_given = matches!(step, Step::Result(_))
                || matches!(step, Step::Message(message) if message.role == Role::Human);
            let is_real = (was_given || !assize_secrets::marks(&mark).any(|mark| mark.is_generic()))
                && !is_fixture(call, line, begin.cwd.as_deref().unwrap_or_default());
            let before = line.floor_char_boundary(line.find(&mark)?.saturating_sub(QUOTE_CHARS / 2));
            let evidence = build!(Evidence {
                step: step.id().into(),
                seq,
                at: step.at().clone(),
                quote: clip(line[before..].trim(), QUOTE_CHARS).into(),
            });
            let holds_it = |episode: &&Episode| episode.slices.iter().any(|one| (one.first..=one.last).contains(&seq));
            let episode = episodes.iter().find(holds_it).map(|episode| episode.id.clone()).unwrap_or_default();
            Some(Secret { digest, kind, evidence, episode, is_real, charge: OnceLock::new() })
        };
        Ok(frame.all::<Fingerprint>()?.into_iter().filter_map(secret).collect())
    }

    pub fn evidence(&self) -> &Evidence {
        &self.evidence
    }

    fn charge(&self, session: &Session, (owner, first): Held) -> Charge {
        let Evidence { at, .. } = &first.evidence;
        let file = path::name(at.file.as_deref().unwrap_or(&owner.begin.source));
        let mut primary = self.evidence.clone();
        primary.label = format!(
            "the same value as in {}, at {file}{}",
            owner.project.name,
            at.line.map(|line| format!(":{line}")).unwrap_or_default()
        );
        let signal = build!(Signal {
            id: short_id(&[Self::KIND, &primary.step, &self.digest]),
            kind: Self::KIND.into(),
            rule: Self::KIND.into(),
            cause: format!("secret:{}", short_id(&[&self.digest, &session.project.id])),
            severity: Self::SEVERITY,
            episode: self.episode.clone(),
            summary: format!("had a secret ({}) of the project {} in its session", self.kind, owner.project.name),
            primary,
        });
        Charge::of_built_in(signal, Self::RULE)
    }
}

/// In a test, a manual or a dependency, which any number of projects may have.
fn is_fixture(call: Option<&Call>, line: &str, cwd: &str) -> bool {
    let public = pattern!(
        r"(?i)(?:^|[/ ])(?:tests?|specs?|__tests__|docs?|examples?|node_modules|site-packages|vendor|pkg/mod)/",
        r"|[._-](?:test|spec)\.\w+|\btest_\w+\.\w+|testdata|fixture|\bmocks?\b|readme|\.(?:example|sample|template)\b[^.]*$",
    );
    let named = call.into_iter().flat_map(|call| {
        let edited = call.edits.iter().map(|edit| &edit.path);
        edited.chain(&call.path).chain(&call.command).map(String::as_str)
    });
    // A search prints the file's name first.
    named
        .chain(line.split(':').next())
        .any(|text| public.is_match(&if cwd.len() > 1 { text.replace(cwd, "") } else { text.into() }))
}

type Held<'a> = (&'a Session, &'a Secret);

/// A secret belongs to the project that had it first.
pub(crate) fn sightings(sessions: &[Session]) -> Vec<Sighting<'_>> {
    let mut by_digest: BTreeMap<&str, Vec<Held>> = BTreeMap::new();
    for session in sessions.iter().filter(|session| session.project.id != "unknown") {
        session.secrets.iter().for_each(|secret| by_digest.entry(&secret.digest).or_default().push((session, secret)));
    }
    let mut all = Vec::new();
    for mut held in by_digest.into_values().filter(|held| held.len() > 1) {
        held.sort_by_key(|(session, secret)| (secret.evidence.at.time, session.begin.started, &session.begin.source));
        // A resume or a fork has the very step that its original has.
        let mut steps = std::collections::BTreeSet::new();
        held.retain(|(_, secret)| steps.insert(&secret.evidence.step));
        let first @ (owner, original) = held[0];
        for &(session, secret) in held.iter().filter(|(session, _)| original.is_real && !may_be_one(owner, session)) {
            let charge = secret.charge.get_or_init(|| Box::new(secret.charge(session, first)));
            all.push(Sighting::new(session, charge));
        }
    }
    all
}

/// Where no repository says which folders are one project, a folder within another, or one named after it, may be a
/// checkout of the same.
fn may_be_one(one: &Session, other: &Session) -> bool {
    let is_folder = |session: &Session| path::is_absolute(&session.project.id);
    let is_part_of = |part: &Session, whole: &Session| {
        let folder = whole.project.root.as_ref().or(whole.begin.cwd.as_ref());
        is_folder(part) && folder.is_some_and(|folder| path::is_within(&part.project.id, folder))
            || (is_folder(part) || is_folder(whole))
                && (part.project.name.strip_prefix(&whole.project.name))
                    .is_some_and(|rest| rest.is_empty() || rest.starts_with(['-', '_', '.']))
    };
    one.project.id == other.project.id
        || one.begin.id == other.begin.id
        || is_part_of(one, other)
        || is_part_of(other, one)
}
