//! `assize standing`.

use assize_home::records::requests::Terms;
use assize_requests::Class;
use assize_text::visible;

use super::{folder, require_person};
use crate::args::requests::{Standing, StandingCommand as Command};
use crate::exit::Outcome;

pub fn standing(Standing { command, common }: Standing) -> Outcome {
    match command {
        None => common.print(assize_requests::classes(&common.open()?), |all| match all.is_empty() {
            true => "No standing grants. `assize standing arm` makes one.\n".to_owned(),
            false => all.iter().map(entry).collect::<Vec<_>>().join("\n"),
        }),
        Some(Command::Arm { class, operation, place, daily_cap }) => {
            let (terms, home) =
                (Terms { operations: operation, place: folder(&place)?, daily_cap }, common.open_or_make()?);
            require_person(&home, "arm a standing grant")?;
            common.print(assize_requests::arm(&home, &class, &terms, None), entry)
        }
        Some(Command::Disarm { class }) => common.print(assize_requests::disarm(&common.open()?, &class), entry),
    }
}

fn entry(class: &Class) -> String {
    let head = [format!("{}: {}", class.name, class.in_words()), format!("  in {}", class.terms.place)];
    let lines = head.into_iter().chain(class.terms.operations.iter().map(|pattern| format!("  $ {pattern}")));
    lines.map(|line| format!("{}\n", visible(&line))).collect()
}
