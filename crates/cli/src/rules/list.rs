//! `assize rules`: what became of each directive, and how each rule has fared.

use assize_home::{Home, NoHome};

use super::args;
use crate::args::ListFormat;
use crate::exit::{Done, Outcome};
use crate::output;

pub fn list(args: &args::Rules) -> Outcome {
    let stored = match Home::open(args.home.dir.as_deref()) {
        // A home only adds to the list, unless it was asked for.
        Err(error) if error.is::<NoHome>() && args.home.dir.is_none() => Vec::new(),
        home => home?.snapshot()?.sessions,
    };
    let rulebooks = assize_desk::rulebooks::of(args.dir.as_deref(), &stored, |limit| output::message(&limit))?;
    match args.format {
        ListFormat::Text => {
            output::print(&rulebooks.iter().map(|one| one.text(args.compiled)).collect::<Vec<_>>().join("\n"))?
        }
        ListFormat::Json => output::print_json(&rulebooks.iter().flat_map(|one| one.json(args.compiled)).collect())?,
    }
    Ok(Done::Well)
}
