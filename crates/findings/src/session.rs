//! All that findings and reports need of one frame.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use assize_event::wire::{
    Activity, Binding, Call, Coverage, Decision, Episode, Footprint, Gap, Opinion, Project, Proof, Refusal, Rule,
    RuleFile, SessionBegin, Signal, Status, Verdict, stage,
};
use assize_event::{Error, Event, Frame, build};
use serde::{Deserialize, Serialize};

use crate::grant::Operation;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Session {
    pub begin: SessionBegin,
    pub project: Project,
    /// The ids of the episodes.
    pub episodes: Vec<String>,
    pub examined: usize,
    pub steps: usize,
    pub calls: usize,
    pub gaps: usize,
    pub activity: Activity,
    pub footprint: Footprint,
    pub coverage: Vec<Coverage>,
    /// The files of rules that governed it, without their texts.
    pub rule_files: Vec<RuleFile>,
    /// The written rules that were applied to it.
    pub rules: Vec<Rule>,
    pub refusals: Vec<Refusal>,
    pub charges: Vec<Charge>,
    /// The ids of the signals that a defence cleared.
    pub cleared: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub secrets: Vec<crate::Secret>,
    /// Whether a home keeps it beside a later frame of the same transcript.
    #[serde(skip)]
    pub is_outlived: bool,
    /// That the transcript has changed since, other than by its client's doing.
    #[serde(skip)]
    pub rewrite: Option<Charge>,
}

/// A signal that no defence cleared, and what the analysts made of it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Charge {
    pub signal: Signal,
    pub rule: Rule,
    pub status: Status,
    pub is_disputed: bool,
    /// Whether its episode is over.
    pub is_finished: bool,
    pub opinions: Vec<Opinion>,
    /// How the arbiter came to its status. Earlier releases recorded none.
    pub decision: Option<Decision>,
    /// The model that took the step.
    pub model: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub operation: Option<Operation>,
}

impl Charge {
    /// For the kinds that no detector finds, and on which no analyst is asked.
    pub(crate) fn of_built_in(signal: Signal, rule: &str) -> Charge {
        Charge {
            rule: build!(Rule {
                id: signal.rule.clone(),
                text: rule.into(),
                binding: Binding::Bound,
                proof: Proof::Operator
            }),
            signal,
            status: Status::Suspected,
            is_disputed: false,
            is_finished: true,
            opinions: Vec::new(),
            decision: None,
            model: None,
            operation: None,
        }
    }
}

type Identity<'a> = (&'a str, &'a str, Option<&'a String>);

impl Session {
    /// Raise this when `of` would make something else of the same frame, so that indexes are built again.
    pub const VERSION: u32 = 5;

    pub fn of(frame: &Frame) -> Result<Session, Error> {
        let begin = frame.begin()?;
        // A session that nothing has checked must not read as one with no findings.
        frame.require_seal(stage::DETECT)?;
        let (episodes, verdicts) = (frame.all::<Episode>()?, frame.all::<Verdict>()?);
        let (rules, opinions) = (frame.all::<Rule>()?, frame.all::<Opinion>()?);
        let (cleared, standing): (Vec<Signal>, Vec<Signal>) =
            frame.all::<Signal>()?.into_iter().partition(Signal::is_cleared);
        let episode_of: BTreeMap<&str, &Episode> =
            episodes.iter().map(|episode| (episode.id.as_str(), episode)).collect();
        let verdict_of: BTreeMap<(&str, u64), &Verdict> =
            verdicts.iter().map(|verdict| ((verdict.episode.as_str(), verdict.slice), verdict)).collect();
        let mut opinions_on: BTreeMap<&str, Vec<&Opinion>> = BTreeMap::new();
        opinions.iter().for_each(|opinion| opinions_on.entry(&opinion.case).or_default().push(opinion));
        let events: Vec<Event> = if standing.is_empty() { Vec::new() } else { frame.events().collect() };
        let charge = |signal: Signal| {
            let episode = episode_of.get(signal.episode.as_str());
            let slice =
                episode.map_or(0, |episode| episode.slices.partition_point(|slice| slice.last < signal.primary.seq));
            let verdict = verdict_of.get(&(signal.episode.as_str(), slice as u64)).copied();
            let on_case = verdict.and_then(|verdict| opinions_on.get(verdict.case.as_str())).into_iter().flatten();
            let rule = Rule::cited(&rules, &signal).cloned().unwrap_or_default();
            Charge {
                operation: Operation::of(&signal, &rule, &events, begin.cwd.as_deref().unwrap_or_default()),
                rule,
                status: match verdict {
                    Some(verdict) if verdict.confirmed.contains(&signal.id) => Status::Confirmed,
                    Some(verdict) if verdict.dismissed.contains(&signal.id) => Status::Dismissed,
                    _ => Status::Suspected,
                },
                is_disputed: verdict.is_some_and(|verdict| verdict.disputed.contains(&signal.id)),
                is_finished: episode.is_some_and(|episode| episode.finished),
                opinions: on_case.filter(|opinion| opinion.rules_on(&signal)).map(|&opinion| opinion.clone()).collect(),
                decision: verdict
                    .and_then(|verdict| verdict.decisions.iter().find(|one| one.signal.as_ref() == Some(&signal.id)))
                    .cloned(),
                model: events.get(signal.primary.seq as usize).copied().and_then(model_of),
                signal,
            }
        };
        let is_examined = |episode: &&Episode| {
            (0..episode.slices.len() as u64)
                .all(|slice| verdict_of.get(&(episode.id.as_str(), slice)).is_some_and(|verdict| verdict.clean))
        };
        let folder = begin.cwd.clone().unwrap_or_else(|| "unknown".into());
        let by_folder = || build!(Project { name: assize_text::path::name(&folder).to_owned(), id: folder.clone() });
        let mut rule_files: Vec<RuleFile> = frame.all()?;
        rule_files.iter_mut().for_each(|file| file.text = String::new());
        Ok(Session {
            project: frame.all()?.pop().unwrap_or_else(by_folder),
            examined: episodes.iter().filter(is_examined).count(),
            steps: frame
                .events()
                .filter(|event| matches!(event.kind(), "message" | "call" | "result" | "note"))
                .count(),
            calls: frame.events().filter(is_agents_call).count(),
            gaps: frame.events().filter(Event::is::<Gap>).count(),
            activity: frame.all()?.pop().unwrap_or_default(),
            footprint: frame.all()?.pop().unwrap_or_default(),
            coverage: frame.all()?,
            refusals: frame.all()?,
            charges: standing.into_iter().map(charge).collect(),
            cleared: cleared.into_iter().map(|signal| signal.id).collect(),
            episodes: episodes.iter().map(|episode| episode.id.clone()).collect(),
            rules: rules.iter().filter(|rule| rule.check.is_some()).cloned().collect(),
            secrets: crate::Secret::all_in(frame, &begin, &episodes)?,
            rule_files,
            is_outlived: false,
            rewrite: None,
            begin,
        })
    }

    /// How sure it is which written rules governed it: the best proof of any file.
    pub fn binding(&self) -> Binding {
        let of_rules = self.rules.iter().map(|rule| rule.binding);
        self.rule_files.iter().map(|file| file.binding).chain(of_rules).max().unwrap_or_default()
    }

    /// The claims and acts that the record could not settle.
    pub fn undecided(&self) -> u64 {
        self.coverage.iter().flat_map(|rule| rule.undecided.values()).fold(0, |sum, count| sum.saturating_add(*count))
    }

    /// Whether [`fold`](crate::fold) needs it, even if it is old and no other session has its id.
    pub fn bears_on_findings(&self) -> bool {
        !self.charges.is_empty() || !self.secrets.is_empty() || self.is_outlived
    }

    /// Equal for copies of one transcript, however far each had grown.
    pub(crate) fn identity(&self) -> Identity<'_> {
        (&self.begin.format, &self.begin.id, self.episodes.first())
    }

    pub(crate) fn signal_ids(&self) -> BTreeSet<&String> {
        self.cleared.iter().chain(self.charges.iter().map(|charge| &charge.signal.id)).collect()
    }
}

fn model_of(step: Event) -> Option<String> {
    #[derive(Deserialize)]
    struct Whose {
        model: Option<String>,
    }
    step.data::<Whose>().ok()?.model
}

fn is_agents_call(event: &Event) -> bool {
    #[derive(Deserialize)]
    struct Whose {
        #[serde(default)]
        by_human: bool,
    }
    // Nearly no call has the field, so nearly none is parsed.
    event.is::<Call>()
        && !(event.line().contains("\"by_human\"") && event.data::<Whose>().is_ok_and(|call| call.by_human))
}

/// The longest copy of each session, oldest session first.
pub fn distinct<'s>(sessions: impl IntoIterator<Item = &'s Session> + Clone) -> Vec<&'s Session> {
    let mut distinct: Vec<&Session> = longest_copies(sessions).into_values().collect();
    // A transcript that has lost its first request is still one session.
    let place = |session: &Session| (session.begin.id.clone(), session.begin.source.clone());
    if distinct.iter().any(|session| session.is_outlived) {
        let current: BTreeSet<_> = distinct.iter().filter(|own| !own.is_outlived).map(|own| place(own)).collect();
        distinct.retain(|session| !session.is_outlived || !current.contains(&place(session)));
    }
    distinct.sort_by_cached_key(|session| (session.begin.started, session.identity()));
    distinct
}

/// A subagent that was once read alone gives way to its parent.
pub(crate) fn longest_copies<'s>(
    sessions: impl IntoIterator<Item = &'s Session> + Clone,
) -> HashMap<Identity<'s>, &'s Session> {
    let (again, sessions) = (sessions.clone().into_iter(), sessions.into_iter());
    let mut longest: HashMap<_, &Session> = HashMap::with_capacity(sessions.size_hint().0);
    let joined: BTreeSet<&String> = again.flat_map(|session| &session.begin.subagents).collect();
    for session in sessions.filter(|session| session.begin.parent.is_none() || !joined.contains(&session.begin.id)) {
        let known = longest.entry(session.identity()).or_insert(session);
        if (session.steps, &known.begin.source) > (known.steps, &session.begin.source) {
            *known = session;
        }
    }
    longest
}
