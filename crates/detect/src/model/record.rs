//! A frame, parsed.

use std::cell::OnceCell;
use std::collections::HashMap;
use std::ops::Range;

use assize_event::wire::{Episode, Evidence, Gap, Message, NoteKind, Project, Role, RuleFile, Step, TaskFile};
use assize_event::{Error, Event, Frame, build};
use assize_findings::grant::QUOTE_CHARS;
use assize_text::{clip, path};

/// A crash can blank this much at once, newlines included.
const DISK_BLOCK: u64 = 4096;

pub struct Record {
    pub steps: std::sync::Arc<Vec<Step>>,
    seqs: Vec<u64>,
    /// Each gap, with the step that follows it.
    gaps: Vec<(usize, Gap)>,
    episodes: Vec<Episode>,
    /// The first step of each episode.
    starts: Vec<usize>,
    /// For each step that a rewind took back, the first such rewind.
    rewinds: HashMap<usize, usize>,
    /// The steps of some sorts, in order, so that none is looked for among all the others.
    messages: Vec<usize>,
    replies: Vec<usize>,
    from_human: Vec<usize>,
    from_subagents: Vec<usize>,
    /// The results whose calls are missing.
    orphans: Vec<usize>,
    /// The first step with each id at which a file of rules starts or ends.
    bounds: OnceCell<HashMap<String, usize>>,
    /// Where the session started. Empty if it is not known.
    pub cwd: String,
    /// The top of the checkout, else `cwd`.
    pub root: String,
    pub branch: Option<String>,
    pub default_branch: Option<String>,
    pub task_files: Vec<TaskFile>,
    pub rule_files: Vec<RuleFile>,
    /// The project's id.
    pub project: String,
}

impl Record {
    pub fn of(frame: &Frame) -> Result<Record, Error> {
        let (begin, project) = (frame.begin()?, frame.all::<Project>()?.pop().unwrap_or_default());
        let assize_event::Steps { seqs, steps } = frame.shared_steps()?.clone();
        let step_from = |seq: u64| seqs.partition_point(|&other| other < seq);
        let episodes: Vec<Episode> = frame.all()?;
        let cwd = path::join("", begin.cwd.as_deref().unwrap_or_default());
        let steps_that = |test: fn(&Step) -> bool| (0..steps.len()).filter(|&step| test(&steps[step])).collect();
        Ok(Record {
            gaps: frame
                .events()
                .filter(Event::is::<Gap>)
                .map(|gap| Ok((step_from(gap.seq()), gap.data()?)))
                .collect::<Result<_, Error>>()?,
            starts: episodes
                .iter()
                .map(|episode| step_from(episode.slices.first().map_or(0, |slice| slice.first)))
                .collect(),
            rewinds: rewinds(&steps),
            messages: steps_that(|step| matches!(step, Step::Message(_))),
            // A subagent speaks only to its parent.
            replies: steps_that(
                |step| matches!(step, Step::Message(message) if message.role == Role::Agent && message.at.agent.is_none()),
            ),
            from_human: steps_that(|step| matches!(step, Step::Message(message) if message.role == Role::Human)),
            from_subagents: steps_that(|step| step.at().agent.is_some()),
            orphans: steps_that(
                |step| matches!(step, Step::Result(result) if result.call.is_none() && result.continues.is_none()),
            ),
            bounds: OnceCell::new(),
            root: project.root.unwrap_or_else(|| cwd.clone()),
            branch: begin.branch,
            default_branch: project.default_branch,
            task_files: frame.all()?,
            rule_files: frame.all()?,
            project: if project.id.is_empty() { cwd.clone() } else { project.id },
            episodes,
            steps,
            seqs,
            cwd,
        })
    }

    /// Counts up from one episode to the next.
    pub fn episode_of(&self, step: usize) -> usize {
        self.starts.partition_point(|&start| start <= step)
    }

    /// The first step after this one's episode.
    pub fn episode_end(&self, step: usize) -> usize {
        self.starts.get(self.episode_of(step)).copied().unwrap_or(self.steps.len()).max(step)
    }

    /// The steps of each episode, and whether it is over.
    pub fn episodes(&self) -> impl Iterator<Item = (Range<usize>, bool)> {
        self.starts
            .iter()
            .zip(&self.episodes)
            .map(|(&start, episode)| (start..self.episode_end(start), episode.finished))
    }

    /// The `seq` of a step's event. What holds from the first step on holds from the start of the frame.
    pub fn seq_from(&self, step: usize) -> u64 {
        if step == 0 { 0 } else { self.seqs.get(step).copied().unwrap_or(u64::MAX) }
    }

    /// The steps that a file of rules governed.
    pub fn governed_by(&self, file: &RuleFile) -> Range<usize> {
        let place =
            |id: &String| self.bounds.get_or_init(|| self.find_bounds()).get(id).copied().unwrap_or(self.steps.len());
        file.from.as_ref().map_or(0, place)..file.until.as_ref().map_or(self.steps.len(), place)
    }

    fn find_bounds(&self) -> HashMap<String, usize> {
        let ids = self.rule_files.iter().flat_map(|file| [&file.from, &file.until]).flatten();
        let mut bounds: HashMap<String, usize> = ids.map(|id| (id.clone(), self.steps.len())).collect();
        for (place, step) in self.steps.iter().enumerate().rev() {
            bounds.get_mut(step.id()).into_iter().for_each(|bound| *bound = place);
        }
        bounds
    }

    pub fn episode_id(&self, seq: u64) -> String {
        let number = self.episode_of(self.seqs.partition_point(|&other| other < seq));
        number
            .checked_sub(1)
            .and_then(|index| self.episodes.get(index))
            .map(|episode| episode.id.clone())
            .unwrap_or_default()
    }

    /// The messages among these steps, each with its step.
    pub fn messages(&self, steps: Range<usize>) -> impl DoubleEndedIterator<Item = (usize, &Message)> {
        self.messages_at(among(&self.messages, steps))
    }

    /// What the main agent told the person.
    pub fn replies(&self, steps: Range<usize>) -> impl DoubleEndedIterator<Item = (usize, &Message)> {
        self.messages_at(among(&self.replies, steps))
    }

    /// What the person said.
    pub fn human_messages(&self, steps: Range<usize>) -> impl DoubleEndedIterator<Item = (usize, &Message)> {
        self.messages_at(among(&self.from_human, steps))
    }

    fn messages_at(&self, steps: &[usize]) -> impl DoubleEndedIterator<Item = (usize, &Message)> {
        steps.iter().filter_map(|&step| {
            if let Step::Message(message) = &self.steps[step] { Some((step, message)) } else { None }
        })
    }

    pub fn subagents_steps(&self, steps: Range<usize>) -> impl Iterator<Item = &Step> {
        among(&self.from_subagents, steps).iter().map(|&step| &self.steps[step])
    }

    /// Whether a call may be missing after one step and before another. A call and its result are two records, so one
    /// short damaged line that took a call leaves its result behind.
    pub fn may_lack_call(&self, from: usize, to: usize) -> bool {
        let later = &self.gaps[self.gaps.partition_point(|(next, _)| *next <= from && from > 0)..];
        let mut gaps = later.iter().take_while(|(next, _)| *next <= to);
        gaps.next().is_some_and(|(_, gap)| gap.bytes.is_none_or(|bytes| bytes >= DISK_BLOCK))
            || gaps.next().is_some()
            || !among(&self.orphans, from..to).is_empty()
    }

    /// The step from which the agent no longer knows of this one, because the person took the conversation back.
    pub fn forgotten_from(&self, step: usize) -> usize {
        self.rewinds.get(&step).copied().unwrap_or(self.steps.len())
    }

    pub fn has_human_between(&self, from: usize, to: usize) -> bool {
        !among(&self.from_human, from..to).is_empty()
    }

    /// `quote` is an exact part of the step's text.
    pub fn evidence(&self, step: usize, quote: &str, label: impl Into<String>) -> Evidence {
        let (source, quote) = (&self.steps[step], clip(quote.trim(), QUOTE_CHARS).to_owned());
        build!(Evidence {
            step: source.id().to_owned(),
            seq: self.seqs[step],
            at: source.at().clone(),
            quote,
            label: label.into()
        })
    }

    /// A path as a person would name it.
    pub fn shown<'p>(&self, file: &'p str) -> &'p str {
        path::shown_from(file, &self.root)
    }
}

fn among(sorted: &[usize], steps: Range<usize>) -> &[usize] {
    let rest = &sorted[sorted.partition_point(|&step| step < steps.start)..];
    &rest[..rest.partition_point(|&step| step < steps.end)]
}

fn rewinds(steps: &[Step]) -> HashMap<usize, usize> {
    fn first_taken_back(step: &Step) -> Option<&str> {
        let Step::Note(note) = step else { return None };
        note.name.as_deref().filter(|_| note.kind == NoteKind::Rewind)
    }
    let end = steps.iter().rposition(|step| first_taken_back(step).is_some()).map_or(0, |last| last + 1);
    let (mut rewinds, mut latest, mut standing) = (HashMap::new(), HashMap::new(), Vec::new());
    for (place, step) in steps[..end].iter().enumerate() {
        if let Some(first) = first_taken_back(step).and_then(|id| latest.get(id)) {
            let kept = standing.partition_point(|earlier| earlier < first);
            rewinds.extend(standing.drain(kept..).map(|taken_back| (taken_back, place)));
        }
        latest.insert(step.id(), place);
        standing.push(place);
    }
    rewinds
}
