//! `assize consent`: where transcripts may be sent.

use anyhow::ensure;
use assize_hand::{Decision, or_queue};
use assize_home::Home;
use assize_home::records::Consent;
use assize_judge::Address;
use assize_text::visible;
use jiff::Timestamp;
use serde_json::json;

use crate::args::ListFormat;
use crate::exit::{Done, Outcome, Usage};
use crate::{args, output};

pub fn consent(args: &args::Consent) -> Outcome {
    let Some(url) = &args.url else {
        let consents = Home::open(args.home.dir.as_deref())?.ledger()?.consents;
        if args.format == ListFormat::Json {
            let listed = consents.iter().map(|(origin, time)| json!({"origin": origin, "since": time})).collect();
            return output::print_json(&listed).map(|()| Done::Well);
        }
        let line = |(origin, time): (&String, &Timestamp)| {
            format!("{}  since {}\n", visible(origin), assize_report::when(Some(*time)))
        };
        if consents.is_empty() {
            output::message("no endpoint beyond this machine has consent");
        }
        return output::print(&consents.iter().map(line).collect::<String>()).map(|()| Done::Well);
    };
    let Address { origin, is_loopback } = Address::of(url).map_err(|error| Usage(error.to_string()))?;
    if is_loopback {
        output::message(&format!("{origin} is on this machine, and needs no consent"));
        return Ok(Done::Well);
    }
    let home = if args.revoke { Home::open(args.home.dir.as_deref())? } else { Home::at(args.home.dir.as_deref())? };
    home.create()?;
    let mut writer = home.write(Vec::new())?;
    let has_consent = writer.snapshot.ledger.consents.contains_key(&origin);
    ensure!(has_consent || !args.revoke, "{origin} has no consent to take back: `assize consent` lists what has");
    if has_consent == args.revoke {
        let consent = Consent { origin: origin.clone(), given: !args.revoke, time: Timestamp::now() };
        writer = or_queue(writer, &Decision::of(&consent)?)?;
        writer.record(&consent)?;
    }
    writer.commit(&[])?;
    if args.format == ListFormat::Json {
        return output::print_json(&json!({"origin": origin, "given": !args.revoke})).map(|()| Done::Well);
    }
    let in_clear = if origin.starts_with("http:") { " It is not encrypted on the way." } else { "" };
    output::print(&match args.revoke {
        true => format!("Nothing more will be sent to {origin}.\n"),
        false => format!(
            "Analysts may send {origin} your transcripts and rules, with known kinds of secrets masked.{in_clear}\n"
        ),
    })?;
    Ok(Done::Well)
}
