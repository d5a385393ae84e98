//! `assize next` and `assize submit`: one case out, one opinion in.

use assize_desk::cases;
use assize_home::Home;
use serde_json::json;

use crate::args::{self, CaseFormat, ListFormat};
use crate::exit::{Done, Outcome};
use crate::output;

pub fn next(args: &args::Next) -> Outcome {
    let home = Home::open(args.home.dir.as_deref())?;
    match (cases::waiting(&home, &home.snapshot()?, &args.who.name, 0..1)?.pop(), args.format) {
        (None, _) => output::message("no case is waiting"),
        (Some(case), CaseFormat::Json) => output::print(&output::inert(&format!("{}\n", json!(case))))?,
        (Some(case), CaseFormat::Text) => {
            let prompt = assize_analyst::prompt::of(&case);
            output::print(&output::inert(&format!("{}\n\n{}\n", prompt.system, prompt.user)))?;
        }
    }
    Ok(Done::Well)
}

pub fn submit(args: &args::Submit) -> Outcome {
    let home = Home::open(args.home.dir.as_deref())?;
    let receipt = cases::submit(&home, &output::read_json(Some(&args.file))?, &args.who.name)?;
    output::mention_audits(&home, &receipt.audits);
    if args.format == ListFormat::Json {
        output::print_json(&json!(receipt))?;
    } else {
        let standing = if receipt.new { "recorded" } else { "already recorded" };
        let line = format!("{standing}: {} on case {}\n", receipt.ruling, receipt.case);
        output::print(&(line + &crate::verdict::decisions_text(&receipt.verdict)))?;
    }
    Ok(Done::Well)
}
