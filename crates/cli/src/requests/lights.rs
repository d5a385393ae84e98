//! `assize lights`.

use assize_report::when;
use assize_requests::{Lamp, Light, NewLight};
use assize_text::visible;
use serde_json::json;

use crate::args::requests::{Lights, LightsCommand as Command};
use crate::exit::Outcome;

pub fn lights(Lights { command, common }: Lights) -> Outcome {
    match command {
        None => common.print(assize_requests::lights(&common.open()?), |all| match all.is_empty() {
            true => "No lights. `assize lights post` lights one.\n".to_owned(),
            false => all.iter().map(entry).collect(),
        }),
        Some(Command::Post { name, result, proof, fresh_for }) => {
            let fresh_minutes = fresh_for.map(|span| span.as_mins().try_into().unwrap_or(u32::MAX));
            let new = NewLight { name, passed: result == "passed", proof, fresh_minutes };
            common.print(assize_requests::post_light(&common.open_or_make()?, new), entry)
        }
        Some(Command::Retire { name }) => {
            let retired = assize_requests::retire_light(&common.open()?, &name).map(|()| json!({"retired": name}));
            common.print(retired, |_| format!("retired {}\n", visible(&name)))
        }
    }
}

fn entry(light: &Light) -> String {
    format!("{:<5}  {}: {}\n", light.lamp.colour.word(), visible(&light.name), proof(&light.lamp))
}

pub(super) fn proof(lamp: &Lamp) -> String {
    let time = lamp.checked.map(|time| format!(" ({})", when(Some(time)))).unwrap_or_default();
    format!("{}{time}", visible(&lamp.proof))
}
