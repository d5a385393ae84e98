//! `assize checkpoint`, `assize bundle` and `assize verify`.

use std::io::{self, Write};

use assize_event::wire::Status;
use assize_home::Home;
use assize_verify::signer::Signer;
use assize_verify::{Kept, Known, bundle};

use crate::exit::{Done, Outcome, Usage};
use crate::{args, output};

pub fn checkpoint(args: &args::Checkpoint) -> Outcome {
    let home = Home::open(args.home.dir.as_deref())?;
    let file = home.key_file(args.key.as_deref())?;
    let path = file.path.clone();
    let signer = Signer::open(file)?;
    if signer.is_new {
        output::message(&format!(
            "made the signing key {}; `assize checkpoint --public-key` prints its public half",
            path.display()
        ));
    }
    let text = if args.public_key { format!("{}\n", signer.public()) } else { signer.checkpoint(&home)?.to_string() };
    output::print(&text).map(|()| Done::Well)
}

pub fn bundle(args: &args::Bundle) -> Outcome {
    let home = Home::open(args.home.dir.as_deref())?;
    let (kept, key) = (args.checkpoint.as_deref().map(Kept::read).transpose()?, home.key_file(args.key.as_deref())?);
    let anchor = bundle::Anchor::of(key, kept)?;
    // Read last, so that no checkpoint is ahead of it.
    let ledger = home.ledger()?;
    let draft = bundle::Draft::of(&home, &ledger, args.number, &anchor)?;
    // Said first: a reader that refuses the bundle closes the pipe, which ends this command.
    if let Some(standing) = ledger.findings.get(&draft.minted.finding).filter(|one| one.status != Status::Audited) {
        output::message(&format!("this audit's finding has since been {}, which no bundle shows", standing.status));
    }
    if !draft.is_signed() {
        output::message("this bundle is not signed, since no checkpoint has its audit: run `assize checkpoint` first");
    }
    draft.write(&home, io::stdout().lock())?;
    Ok(Done::Well)
}

pub fn verify(args: &args::Verify) -> Outcome {
    let kept = args.checkpoint.as_deref().map(Kept::read).transpose()?;
    let known = args.key.as_deref().map(Known::given).transpose()?;
    let is_of_home = args.home.is_some() || kept.is_some() && args.input.file.is_none() && !args.pass;
    let said = if is_of_home { home(args, kept, known)? } else { file(args, kept, known)? };
    if !args.pass {
        output::print(&(said + "\n"))?;
    }
    Ok(Done::Well)
}

fn home(args: &args::Verify, kept: Option<Kept>, known: Option<Known>) -> anyhow::Result<String> {
    let home = Home::open(args.home.as_ref().and_then(Option::as_deref))?;
    let intact = match (kept, known) {
        (None, None) => assize_verify::home(&home),
        (None, Some(_)) => Err(Usage("--key checks a checkpoint's signature: give --checkpoint too".into()).into()),
        (Some(kept), None) => assize_verify::home_against(&home, Some((&kept, Known::of_home(&home)?.as_ref()))),
        (Some(kept), Some(known)) => assize_verify::home_against(&home, Some((&kept, Some(&known)))),
    }?;
    crate::overview::verify(&home).map(|()| intact)
}

fn file(args: &args::Verify, kept: Option<Kept>, known: Option<Known>) -> anyhow::Result<String> {
    let (is_bundle, input) = bundle::sniff(output::open_stream(args.input.file.as_deref())?)?;
    let copy: Box<dyn Write> = if args.pass { Box::new(io::stdout().lock()) } else { Box::new(io::sink()) };
    if is_bundle {
        return bundle::check(input, copy, kept.as_ref(), known.as_ref());
    }
    anyhow::ensure!(kept.is_none() && known.is_none(), "this is no bundle, so no checkpoint or key can vouch for it");
    Ok(assize_verify::stream(input, copy)?)
}
