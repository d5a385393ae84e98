//! The results of outside checks. assize does not repeat a check: it shows what was posted, and how long ago.

use assize_home::Home;
use assize_home::records::requests::{CheckResult, LightPosted};
use jiff::{SignedDuration, Timestamp};
use rusqlite::Connection;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::tables::{self, select};
use crate::{Problem, input};

/// A daily check may be an hour late.
const USUAL_MINUTES: u32 = 25 * 60;
const MOST_MINUTES: u32 = 366 * 24 * 60;
const MOST_LIGHTS: usize = 200;

/// Worst first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Colour {
    Red,
    /// It passed, too long ago.
    Stale,
    /// Nothing was checked.
    Grey,
    Green,
}

impl Colour {
    pub fn word(self) -> &'static str {
        match self {
            Colour::Red => "red",
            Colour::Stale => "stale",
            Colour::Grey => "grey",
            Colour::Green => "green",
        }
    }
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Lamp {
    pub colour: Colour,
    /// What shows it, or what is lacking.
    pub proof: String,
    /// The time of the proof. Null only for grey.
    #[schemars(with = "Option<String>")]
    pub checked: Option<Timestamp>,
}

impl Lamp {
    pub(crate) fn lit(colour: Colour, proof: String, checked: Timestamp) -> Lamp {
        Lamp { colour, proof, checked: Some(checked) }
    }

    pub(crate) fn grey(lacking: impl Into<String>) -> Lamp {
        Lamp { colour: Colour::Grey, proof: lacking.into(), checked: None }
    }
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Light {
    pub name: String,
    pub lamp: Lamp,
    #[schemars(with = "String")]
    pub fresh_until: Timestamp,
}

/// The result of an outside check.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NewLight {
    pub name: String,
    pub passed: bool,
    /// What the check saw.
    pub proof: String,
    /// When it turns stale. After 25 hours unless given.
    #[schemars(range(min = 1, max = 527_040))]
    pub fresh_minutes: Option<u32>,
}

/// Worst first.
pub fn lights(home: &Home) -> anyhow::Result<Vec<Light>> {
    tables::read(home, |tables| all(tables, Timestamp::now()))
}

pub fn post_light(home: &Home, new: NewLight) -> anyhow::Result<Light> {
    let (name, proof) = (input::name("name", &new.name)?, input::note("proof", &new.proof)?);
    let minutes = new.fresh_minutes.unwrap_or(USUAL_MINUTES);
    input::require((1..=MOST_MINUTES).contains(&minutes), "fresh_minutes", "a light is fresh for a minute to a year")?;
    tables::write(home, |journal, time| {
        if all(journal.tables(), time)?.iter().filter(|light| light.name != name).count() >= MOST_LIGHTS {
            return Err(Problem::Conflict(format!("there are {MOST_LIGHTS} lights: retire one first")).into());
        }
        let fresh_until = time.checked_add(SignedDuration::from_mins(minutes.into()))?;
        let result = CheckResult { passed: new.passed, proof, fresh_until };
        journal.record(&LightPosted { light: name.clone(), result: Some(result.clone()), time })?;
        Ok(Light::new(name, result, time, time))
    })
}

/// Takes it off the list, until it is posted again.
pub fn retire_light(home: &Home, name: &str) -> anyhow::Result<()> {
    tables::write(home, |journal, time| {
        if all(journal.tables(), time)?.iter().all(|light| light.name != name) {
            return Err(Problem::Missing(format!("there is no light `{name}`: `assize lights` lists them")).into());
        }
        journal.record(&LightPosted { light: name.to_owned(), result: None, time })
    })
}

impl Light {
    fn new(name: String, result: CheckResult, posted: Timestamp, now: Timestamp) -> Light {
        let colour = match result.passed {
            false => Colour::Red,
            true if now < result.fresh_until => Colour::Green,
            true => Colour::Stale,
        };
        Light { name, lamp: Lamp::lit(colour, result.proof, posted), fresh_until: result.fresh_until }
    }
}

fn all(tables: &Connection, now: Timestamp) -> anyhow::Result<Vec<Light>> {
    let posts: Vec<LightPosted> = select(tables, "SELECT json FROM lights ORDER BY name", [])?;
    let light = |post: LightPosted| Some(Light::new(post.light, post.result?, post.time, now));
    let mut lights: Vec<Light> = posts.into_iter().filter_map(light).collect();
    lights.sort_by_key(|light| light.lamp.colour);
    Ok(lights)
}

pub(crate) fn on_posted(tables: &Connection, post: &LightPosted) -> anyhow::Result<()> {
    match post.result {
        Some(_) => tables.execute("REPLACE INTO lights VALUES (?, ?)", (&post.light, serde_json::to_string(post)?))?,
        None => tables.execute("DELETE FROM lights WHERE name = ?", [&post.light])?,
    };
    Ok(())
}
