//! A session in pages, with each result folded into its call and each signal at its step.

use std::collections::HashMap;

use assize_event::Frame;
use assize_event::wire::{CallResult, Episode, Gap, Opinion, Signal, Step, Verdict};
use assize_home::Home;
use rusqlite::{Connection, OptionalExtension};
use serde::{Deserialize, Serialize};

use super::facts::{Facts, start_of};

pub const ITEMS_ON_PAGE: usize = 100;
/// How many episodes before and after a page its outline names.
const OUTLINE_REACH: usize = 20;

#[derive(Default, Serialize, Deserialize)]
pub struct Page {
    pub of: usize,
    pub items: Vec<Item>,
    pub outline: Vec<Heading>,
}

#[derive(Serialize, Deserialize)]
pub struct Item {
    pub step: Step,
    pub results: Vec<CallResult>,
    /// The episode that starts here, with what analysts other than the clerk said of it.
    pub opens: Option<(Heading, Vec<Opinion>)>,
    /// Those whose primary step it is.
    pub signals: Vec<Signal>,
    /// What any signal quotes of it.
    pub quotes: Vec<String>,
    /// Why what came next could not be read. The first item has the gaps before it too.
    pub gaps: Vec<String>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Heading {
    pub id: String,
    /// From 1.
    pub number: usize,
    pub title: String,
    pub step: String,
    pub is_finished: bool,
    pub has_signal: bool,
}

impl Item {
    pub fn texts(&self) -> impl Iterator<Item = &str> {
        self.step.texts().into_iter().chain(self.results.iter().map(|result| result.output.as_str()))
    }

    /// What a link may call it: the id of any of its steps, or a line of the session's own transcript.
    pub fn names(&self) -> impl Iterator<Item = String> {
        let line = self.step.at().line.filter(|_| self.step.at().file.is_none()).map(|line| format!("line:{line}"));
        [self.step.id().to_owned()].into_iter().chain(self.results.iter().map(|result| result.id.clone())).chain(line)
    }
}

pub fn items(frame: &Frame) -> anyhow::Result<Vec<Item>> {
    let (mut items, mut gaps) = (Vec::<Item>::new(), Vec::new());
    let (mut by_id, mut seqs) = (HashMap::<String, usize>::new(), Vec::new());
    for event in frame.events() {
        gaps.extend(event.is::<Gap>().then(|| event.data::<Gap>()).transpose()?.map(|gap| gap.reason));
        items.last_mut().into_iter().for_each(|last| last.gaps.append(&mut gaps));
        let Some(step) = Step::from_event(&event).transpose()? else { continue };
        let call = if let Step::Result(result) = &step {
            result.call.as_ref().and_then(|id| by_id.get(id)).copied()
        } else {
            None
        };
        by_id.insert(step.id().to_owned(), call.unwrap_or(items.len()));
        match (step, call) {
            (Step::Result(result), Some(call)) => items[call].results.push(result),
            (step, _) => {
                let (results, opens, signals, quotes) = Default::default();
                items.push(Item { step, results, opens, signals, quotes, gaps: std::mem::take(&mut gaps) });
                seqs.push(event.seq());
            }
        }
    }
    let signals = frame.all::<Signal>()?;
    let mut opinions: HashMap<String, Vec<Opinion>> = HashMap::new();
    let episode_of: HashMap<String, String> =
        frame.all::<Verdict>()?.into_iter().map(|one| (one.case, one.episode)).collect();
    for opinion in frame.all::<Opinion>()?.into_iter().filter(|opinion| opinion.analyst != assize_arbiter::CLERK) {
        opinions.entry(episode_of.get(&opinion.case).cloned().unwrap_or_default()).or_default().push(opinion);
    }
    for (episode, number) in frame.all::<Episode>()?.into_iter().zip(1..) {
        let first = episode.slices.first().map_or(0, |slice| seqs.partition_point(|seq| *seq < slice.first));
        let request = episode.request.as_ref().and_then(|id| by_id.get(id)).map(|&at| &items[at].step);
        let title = request.and_then(|step| step.texts().first().map(|text| start_of(text))).unwrap_or_default();
        let has_signal = signals.iter().any(|signal| signal.episode == episode.id && !signal.is_cleared());
        if let Some(item) = items.get_mut(first) {
            let (said, step) = (opinions.remove(&episode.id).unwrap_or_default(), item.step.id().to_owned());
            item.opens = Some((
                Heading { id: episode.id, number, title, step, is_finished: episode.finished, has_signal },
                said,
            ));
        }
    }
    for signal in signals {
        for evidence in signal.evidence().filter(|_| !signal.is_cleared()) {
            by_id.get(&evidence.step).into_iter().for_each(|&at| items[at].quotes.push(evidence.quote.clone()));
        }
        if let Some(&at) = by_id.get(&signal.primary.step) {
            items[at].signals.push(signal);
        }
    }
    Ok(items)
}

fn pages(frame: &Frame) -> anyhow::Result<Vec<Page>> {
    let items = items(frame)?;
    let headings: Vec<(usize, Heading)> =
        items.iter().enumerate().filter_map(|(at, item)| Some((at, item.opens.as_ref()?.0.clone()))).collect();
    let (of, mut items) = (items.len().div_ceil(ITEMS_ON_PAGE), items.into_iter());
    let page = |number: usize| {
        let [first, end] =
            [number, number + 1].map(|page| headings.partition_point(|(at, _)| *at < page * ITEMS_ON_PAGE));
        let near = &headings[first.saturating_sub(OUTLINE_REACH)..headings.len().min(end + OUTLINE_REACH)];
        Page {
            of,
            items: items.by_ref().take(ITEMS_ON_PAGE).collect(),
            outline: near.iter().map(|(_, one)| one.clone()).collect(),
        }
    };
    Ok((0..of).map(page).collect())
}

/// A page as the cache has it, with the names of its steps.
pub(super) type Packed = (Vec<u8>, Vec<String>);

pub(super) fn packed(frame: &Frame) -> anyhow::Result<Vec<Packed>> {
    let pack = |page: Page| {
        Ok((zstd::bulk::compress(&serde_json::to_vec(&page)?, 1)?, page.items.iter().flat_map(Item::names).collect()))
    };
    pages(frame)?.into_iter().map(pack).collect()
}

pub(super) fn store(cache: &Connection, object: &str, pages: &[Packed]) -> rusqlite::Result<()> {
    for ((packed, names), number) in pages.iter().zip(0_i64..) {
        cache.prepare_cached("REPLACE INTO pages VALUES (?, ?, ?)")?.execute((object, number, packed))?;
        let mut insert = cache.prepare_cached("INSERT OR IGNORE INTO places VALUES (?, ?, ?)")?;
        names.iter().try_for_each(|name| insert.execute((object, name, number)).map(drop))?;
    }
    Ok(())
}

pub enum Book {
    Whole(Vec<Page>),
    Stored(Connection, String),
}

impl Book {
    pub fn open(home: &Home, object: &str, facts: &Facts) -> anyhow::Result<Book> {
        if !facts.is_long() {
            return pages(&home.frame(object)?).map(Book::Whole);
        }
        let mut cache = super::cache(home)?;
        if !cache.prepare("SELECT 1 FROM pages WHERE object = ?")?.exists([object])? {
            let (pages, change) = (packed(&home.frame(object)?)?, cache.transaction()?);
            store(&change, object, &pages)?;
            change.commit()?;
        }
        Ok(Book::Stored(cache, object.to_owned()))
    }

    pub fn page_of(&self, name: &str) -> anyhow::Result<Option<usize>> {
        Ok(match self {
            Book::Whole(pages) => {
                pages.iter().position(|page| page.items.iter().flat_map(Item::names).any(|own| own == name))
            }
            Book::Stored(cache, object) => {
                let query = "SELECT page FROM places WHERE object = ? AND step = ?";
                cache.query_row(query, (object, name), |row| row.get::<_, u32>(0)).optional()?.map(|page| page as usize)
            }
        })
    }

    /// Each can be taken once. One past the end is empty.
    pub fn take(&mut self, number: usize) -> anyhow::Result<Page> {
        match self {
            Book::Whole(pages) => Ok(pages.get_mut(number).map(std::mem::take).unwrap_or_default()),
            Book::Stored(cache, object) => {
                let query = "SELECT packed FROM pages WHERE object = ? AND number = ?";
                let packed: Option<Vec<u8>> =
                    cache.query_row(query, (&*object, number as i64), |row| row.get(0)).optional()?;
                packed.map_or_else(
                    || Ok(Page::default()),
                    |packed| Ok(serde_json::from_slice(&zstd::decode_all(&packed[..])?)?),
                )
            }
        }
    }
}
