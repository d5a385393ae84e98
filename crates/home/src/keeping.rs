//! Which sessions the config lets a home keep: `exclude` and `retain` under `[privacy]`.

use std::collections::BTreeSet;

use anyhow::Context;
use assize_event::wire::{Project, SessionBegin};
use assize_text::path;
use globset::{GlobBuilder, GlobMatcher};
use jiff::tz::TimeZone;
use jiff::{Span, Timestamp};
use serde::Deserialize;

use crate::{Home, Sifted, Staged};

const DAY: i64 = 24 * 60 * 60;

#[derive(Default, Deserialize)]
#[serde(default)]
struct Settings {
    exclude: Vec<String>,
    retain: Option<String>,
}

pub struct Keeping {
    excluded: Vec<GlobMatcher>,
    /// A session whose last step is earlier has expired.
    pub cutoff: Option<Timestamp>,
    /// Equal for equal settings.
    pub recipe: String,
}

impl Home {
    pub fn keeping(&self) -> anyhow::Result<Keeping> {
        #[derive(Default, Deserialize)]
        #[serde(default)]
        struct Config {
            privacy: Settings,
        }
        let Settings { exclude, retain } = self.settings::<Config>()?.privacy;
        let matcher = |written: &String| {
            let whole = if written.starts_with('~') {
                self.locate(written.as_ref()).display().to_string()
            } else {
                written.clone()
            };
            let glob = GlobBuilder::new(&path::join("", &whole)).literal_separator(true).build();
            glob.map(|glob| glob.compile_matcher()).context("`exclude`")
        };
        let read = || {
            let excluded = exclude.iter().map(matcher).collect::<Result<_, _>>()?;
            let cutoff = retain.as_deref().map(|span| cutoff(span).context("`retain` must be a span such as \"90d\""));
            anyhow::Ok(Keeping { excluded, cutoff: cutoff.transpose()?, recipe: format!("{exclude:?} {retain:?}") })
        };
        read().with_context(|| format!("{}: [privacy]", self.config_path().display()))
    }

    /// Leaves out the frames that the home must not keep, and returns them. A run has done so already, but a stream may
    /// bring anything, and `forget` may have come in between.
    pub(crate) fn turn_away(&self, staged: &mut Vec<Staged>) -> anyhow::Result<Vec<String>> {
        if staged.is_empty() {
            return Ok(Vec::new());
        }
        let (keeping, tombstones) = (self.keeping()?, self.tombstones()?);
        let mut unwanted = BTreeSet::new();
        for Staged { admitted, session, .. } in staged.iter() {
            let is_forgotten = |frame| tombstones.sift(&frame).is_ok_and(|it| !matches!(it, Sifted::Untouched));
            if keeping.excludes(&session.begin, &session.project)
                || keeping.has_expired(session.begin.ended)
                || tombstones.may_touch(session) && self.frame_if_intact(&admitted.object)?.is_some_and(is_forgotten)
            {
                unwanted.insert(admitted.object.clone());
            }
        }
        staged.retain(|one| !unwanted.contains(&one.admitted.object));
        Ok(unwanted.into_iter().collect())
    }
}

/// Erasing writes the index anew, so the cutoff of a long span moves only once a day.
fn cutoff(span: &str) -> Option<Timestamp> {
    let now = Timestamp::now();
    let span = span.parse::<Span>().ok().filter(Span::is_positive)?;
    let exact = now.to_zoned_datetime(TimeZone::UTC).checked_sub(span).ok()?.timestamp().as_second();
    let step = if now.as_second() - exact >= 7 * DAY { DAY } else { 60 };
    Timestamp::from_second(exact - exact.rem_euclid(step)).ok()
}

impl Keeping {
    pub fn keeps_all(&self) -> bool {
        self.excluded.is_empty() && self.cutoff.is_none()
    }

    /// By the project's name or id, or by a folder that the session lies in.
    pub fn excludes(&self, begin: &SessionBegin, project: &Project) -> bool {
        let folders = begin.cwd.iter().chain(&project.root).map(|folder| path::join("", folder));
        let places: Vec<String> = folders.chain([project.id.clone(), project.name.clone()]).collect();
        let mut within = places.iter().flat_map(|place| std::path::Path::new(place).ancestors());
        within.any(|place| !place.as_os_str().is_empty() && self.excluded.iter().any(|glob| glob.is_match(place)))
    }

    pub fn has_expired(&self, latest: Option<Timestamp>) -> bool {
        latest.is_some() && latest < self.cutoff
    }
}
