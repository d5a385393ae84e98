//! Lists, a page at a time.

use std::ops::Range;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// How many to list at most.
#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(try_from = "u32")]
#[schemars(inline, extend("minimum" = 1, "maximum" = 1000))]
pub struct Limit(pub usize);

impl Default for Limit {
    fn default() -> Limit {
        Limit(100)
    }
}

impl TryFrom<u32> for Limit {
    type Error = &'static str;

    fn try_from(limit: u32) -> Result<Limit, &'static str> {
        if (1..=1000).contains(&limit) { Ok(Limit(limit as usize)) } else { Err("use 1 to 1000") }
    }
}

/// The query of a list that has no filters.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Paging {
    pub limit: Limit,
    /// The `next` of the page before.
    pub offset: u32,
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "{T}Page")]
pub struct Page<T> {
    pub items: Vec<T>,
    /// The `offset` of the next page, if there is one.
    pub next: Option<usize>,
}

impl Paging {
    /// One more than the page holds, which shows whether there is another.
    pub fn places(&self) -> Range<usize> {
        self.offset as usize..self.offset as usize + self.limit.0 + 1
    }

    /// Of the items at its [`places`](Paging::places).
    pub fn page<T>(&self, mut items: Vec<T>) -> Page<T> {
        let next = (items.len() > self.limit.0).then(|| self.offset as usize + self.limit.0);
        items.truncate(self.limit.0);
        Page { items, next }
    }

    pub fn cut<T>(&self, all: impl IntoIterator<Item = T>) -> Page<T> {
        self.page(all.into_iter().take(self.places().end).skip(self.places().start).collect())
    }
}

impl<T> Page<T> {
    pub fn map<U>(self, make: impl FnMut(T) -> U) -> Page<U> {
        Page { items: self.items.into_iter().map(make).collect(), next: self.next }
    }

    pub fn try_map<U>(self, make: impl FnMut(T) -> anyhow::Result<U>) -> anyhow::Result<Page<U>> {
        Ok(Page { items: self.items.into_iter().map(make).collect::<Result<_, _>>()?, next: self.next })
    }
}
