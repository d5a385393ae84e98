//! What the commands that take [`Common`] do with its flags.

use assize_home::Home;
use assize_requests::Problem;
use serde::Serialize;

use crate::args::{Common, ListFormat};
use crate::exit::{Done, Outcome, Usage};
use crate::output;

impl Common {
    pub fn open(&self) -> anyhow::Result<Home> {
        Home::open(self.home.as_deref())
    }

    pub fn open_or_make(&self) -> anyhow::Result<Home> {
        let home = Home::at(self.home.as_deref())?;
        home.create().map(|()| home)
    }

    pub fn print<T: Serialize>(&self, answer: anyhow::Result<T>, text: impl FnOnce(&T) -> String) -> Outcome {
        let answer = answer.map_err(as_usage)?;
        match self.format {
            ListFormat::Json => output::print_json(&serde_json::to_value(answer)?)?,
            ListFormat::Text => output::print(&text(&answer))?,
        }
        Ok(Done::Well)
    }
}

pub fn as_usage(error: anyhow::Error) -> anyhow::Error {
    match error.downcast_ref() {
        Some(Problem::Invalid { .. }) => Usage(error.to_string()).into(),
        _ => error,
    }
}
