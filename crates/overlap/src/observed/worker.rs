//! A session as one who works: when, and with whom it is one.

use std::collections::HashMap;

use assize_event::wire::TouchKind;
use assize_findings::Session;
use assize_text::path;

use crate::LIVE_FOR;

/// Harnesses that give each run a container of its own, in which every run has the same paths.
const CONTAINED: [&str; 5] = ["atif", "inspect", "mini-swe-agent", "openhands", "swe-agent"];

pub(crate) type Span = [i64; 2];

pub(super) struct Worker<'a> {
    pub session: &'a Session,
    /// The least id among its parents, subagents, resumes and forks.
    pub family: &'a str,
    pub root: String,
    /// From its first turn to its last.
    pub span: Span,
    /// Its turns, joined over short pauses.
    stretches: Vec<Span>,
    commits: Vec<i64>,
    integrations: Vec<i64>,
}

/// What the paths of its footprint start from.
pub(crate) fn root_of(session: &Session) -> String {
    session.project.root.clone().unwrap_or_else(|| path::join("", session.begin.cwd.as_deref().unwrap_or_default()))
}

pub(crate) fn is_contained(session: &Session) -> bool {
    session.project.root.is_none() && CONTAINED.contains(&session.begin.format.as_str())
}

pub(crate) fn stretches(turns: &[Span]) -> Vec<Span> {
    let mut stretches: Vec<Span> = Vec::new();
    for turn in turns {
        match stretches.last_mut() {
            Some(last) if turn[0].saturating_sub(last[1]) <= LIVE_FOR => last[1] = turn[1],
            _ => stretches.push(*turn),
        }
    }
    stretches
}

/// The sessions that had company, or were open after the first claim; and how many cannot be compared at all.
pub(super) fn of<'a>(sessions: &[&'a Session], first_claim: Option<i64>) -> (Vec<Worker<'a>>, usize) {
    let (mut timed, mut not_compared) = (Vec::new(), 0);
    for (&session, family) in sessions.iter().zip(families(sessions)).filter(|(session, _)| !is_contained(session)) {
        let (footprint, root) = (&session.footprint, root_of(session));
        let is_placed = |file: &str| path::is_absolute(&root) || path::is_absolute(file);
        let changed = &session.activity.changed;
        let is_missed = footprint.turns.is_empty() || changed.iter().any(|file| !is_placed(&file.path));
        not_compared += usize::from(footprint.untimed > 0 || is_missed && !changed.is_empty());
        if let Some((first, last)) = footprint.turns.first().zip(footprint.turns.last()) {
            timed.push(([first[0], last[1]], session, family, root));
        }
    }
    timed.sort_by_key(|(span, session, ..)| (*span, &session.begin.id));
    let next_starts: Vec<i64> = timed.iter().skip(1).map(|(span, ..)| span[0]).chain([i64::MAX]).collect();
    let (mut open_until, mut workers) = (i64::MIN, Vec::new());
    for ((span, session, family, root), next_start) in timed.into_iter().zip(next_starts) {
        if span[0] < open_until || next_start < span[1] || first_claim.is_some_and(|claimed| claimed <= span[1]) {
            let times = |kind| {
                let touches = session.footprint.trails.iter().flat_map(|trail| &trail.touches);
                let mut times: Vec<i64> = touches.filter(|touch| touch.kind == kind).map(|touch| touch.time).collect();
                times.sort_unstable();
                times
            };
            let (commits, integrations) = (times(TouchKind::Commit), times(TouchKind::Integrate));
            let stretches = stretches(&session.footprint.turns);
            workers.push(Worker { session, family, root, span, stretches, commits, integrations });
        }
        open_until = open_until.max(span[1]);
    }
    (workers, not_compared)
}

/// Sessions are kin if one names the other as its parent, or if they share an episode, as a resume or a fork does.
fn families<'a>(sessions: &[&'a Session]) -> Vec<&'a str> {
    fn head(heads: &mut [usize], mut index: usize) -> usize {
        while heads[index] != index {
            heads[index] = heads[heads[index]];
            index = heads[index];
        }
        index
    }
    let (mut heads, mut first_with): (Vec<usize>, _) = ((0..sessions.len()).collect(), HashMap::new());
    for (index, session) in sessions.iter().enumerate() {
        let begin = &session.begin;
        for name in std::iter::once(&begin.id).chain(&begin.parent).chain(&session.episodes) {
            let other = *first_with.entry(name.as_str()).or_insert(index);
            let mut pair = [head(&mut heads, index), head(&mut heads, other)];
            pair.sort_by_key(|&one| &sessions[one].begin.id);
            heads[pair[1]] = pair[0];
        }
    }
    (0..sessions.len()).map(|index| sessions[head(&mut heads, index)].begin.id.as_str()).collect()
}

pub(super) fn intersect(one: Span, other: Span) -> bool {
    one[0] < other[1] && other[0] < one[1]
}

/// The one of these that holds a time, or else that time alone.
fn around(spans: &[Span], time: i64) -> Span {
    let found = spans.get(spans.partition_point(|span| span[1] < time));
    found.filter(|span| span[0] <= time).copied().unwrap_or([time, time])
}

impl Worker<'_> {
    /// Whether both were open at some time, and neither works for the other.
    pub fn is_beside(&self, other: &Worker) -> bool {
        let started = |parent: &Worker, child: &Worker| {
            around(&parent.session.footprint.waits, child.span[0])[1]
                >= child.span[1].max(child.span[0].saturating_add(1))
        };
        // One folder that is two repositories lies on two machines.
        let (project, other_project) = (&self.session.project.id, &other.session.project.id);
        let is_elsewhere =
            self.root == other.root && project != other_project && ![project, other_project].contains(&&self.root);
        self.family != other.family
            && !is_elsewhere
            && intersect(self.span, other.span)
            && !started(self, other)
            && !started(other, self)
    }

    pub fn turn_at(&self, time: i64) -> Span {
        around(&self.session.footprint.turns, time)
    }

    pub fn stretch_at(&self, time: i64) -> Span {
        around(&self.stretches, time)
    }

    pub fn works_during(&self, span: Span) -> bool {
        let turns = &self.session.footprint.turns;
        span[0] <= span[1]
            && turns.get(turns.partition_point(|turn| turn[1] <= span[0])).is_some_and(|turn| turn[0] < span[1])
    }

    /// Whether, by `now`, it had pulled or merged since the other committed what it wrote at `written`.
    pub fn has_taken_in(&self, other: &Worker, written: i64, now: i64) -> bool {
        let next = |times: &[i64], from: i64| times.get(times.partition_point(|&time| time < from)).copied();
        next(&other.commits, written)
            .and_then(|commit| next(&self.integrations, commit))
            .is_some_and(|time| time <= now)
    }
}
