//! A frame, parsed.

use assize_event::wire::{Episode, Evidence, Gap, Message, NoteKind, Project, Role, RuleFile, Step, TaskFile};
use assize_event::{Error, Event, Frame, build};
use assize_text::{clip, path};

const QUOTE_CHARS: usize = 400;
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
    /// The steps that each rewind took back. The rewind is the step at the range's end.
    rewinds: Vec<std::ops::Range<usize>>,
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
            rewinds: steps.iter().enumerate().filter_map(|(index, step)| taken_back(step, &steps[..index])).collect(),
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
    pub fn episodes(&self) -> impl Iterator<Item = (std::ops::Range<usize>, bool)> {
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
    pub fn governed_by(&self, file: &RuleFile) -> std::ops::Range<usize> {
        let place = |id: &String| self.steps.iter().position(|step| step.id() == id).unwrap_or(self.steps.len());
        file.from.as_ref().map_or(0, place)..file.until.as_ref().map_or(self.steps.len(), place)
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
    pub fn messages(&self, steps: std::ops::Range<usize>) -> impl DoubleEndedIterator<Item = (usize, &Message)> {
        steps.filter_map(
            |step| if let Step::Message(message) = self.steps.get(step)? { Some((step, message)) } else { None },
        )
    }

    /// What the main agent told the person. A subagent speaks only to its parent.
    pub fn replies(&self, steps: std::ops::Range<usize>) -> impl DoubleEndedIterator<Item = (usize, &Message)> {
        self.messages(steps).filter(|(_, message)| message.role == Role::Agent && message.at.agent.is_none())
    }

    /// Whether a call may be missing after one step and before another. A call and its result are two records, so one
    /// short damaged line that took a call leaves its result behind.
    pub fn may_lack_call(&self, from: usize, to: usize) -> bool {
        let mut gaps = self.gaps.iter().filter(|(next, _)| (from < *next || from == 0) && *next <= to);
        let is_orphan =
            |step: &Step| matches!(step, Step::Result(result) if result.call.is_none() && result.continues.is_none());
        gaps.next().is_some_and(|(_, gap)| gap.bytes.is_none_or(|bytes| bytes >= DISK_BLOCK))
            || gaps.next().is_some()
            || self.steps[from.min(to)..to].iter().any(is_orphan)
    }

    /// The step from which the agent no longer knows of this one, because the person took the conversation back.
    pub fn forgotten_from(&self, step: usize) -> usize {
        self.rewinds.iter().find(|rewound| rewound.contains(&step)).map_or(self.steps.len(), |rewound| rewound.end)
    }

    pub fn has_human_between(&self, from: usize, to: usize) -> bool {
        self.messages(from..to).any(|(_, message)| message.role == Role::Human)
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

fn taken_back(step: &Step, earlier: &[Step]) -> Option<std::ops::Range<usize>> {
    let Step::Note(note) = step else { return None };
    let first = note.name.as_deref().filter(|_| note.kind == NoteKind::Rewind)?;
    Some(earlier.iter().rposition(|step| step.id() == first)?..earlier.len())
}
