//! A second opinion on an episode of the home.

use anyhow::{Context, bail, ensure};
use assize_arbiter::Answer;
use assize_event::apply_stage;
use assize_home::{Home, Ledger};
use assize_judge::Settings;
use assize_text::count;

use crate::{judge, ranking};

/// The analysts that the config defines. No other can be asked, so a request never picks a program.
pub fn analysts(home: &Home) -> anyhow::Result<Vec<String>> {
    Ok(Settings::of(Some(home))?.analysts.into_keys().collect())
}

/// Returns what came of it, in a line. No lock is held while the analyst thinks.
pub fn opinion(home: &Home, slot: &str, episode: &str, analyst: &str) -> anyhow::Result<String> {
    let object_in =
        |ledger: &Ledger| anyhow::Ok(ledger.sessions.get(slot).context("the home has no such session")?.object.clone());
    let mut alone = Settings::of(Some(home))?;
    ensure!(alone.analysts.contains_key(analyst), "the config has no [analysts.{analyst}]");
    (alone.judge.analysts, alone.judge.critic, alone.arbiter.judge) = (vec![analyst.to_owned()], None, None);
    let answers = judge(alone, Some(home))?.ask_again(&home.frame(&object_in(&home.ledger()?)?)?, episode)?;
    let (mut opinions, mut lacking) = (Vec::new(), Vec::new());
    for answer in answers {
        match answer {
            Answer::Given(opinion) => opinions.push(*opinion),
            Answer::Failed(reason) => lacking.push(reason),
            Answer::Pending => lacking.push("it could not be asked within the budget".to_owned()),
        }
    }
    if let (None, Some(reason)) = (opinions.first(), lacking.first()) {
        bail!("`{analyst}` gave no valid opinion: {reason}");
    }
    let rulings: Vec<String> = opinions.iter().map(|opinion| opinion.verdict.to_string()).collect();

    let (bench, ranking) = (judge(Settings::of(Some(home))?, Some(home))?, ranking(home)?);
    let mut writer = home.write(Vec::new())?;
    let object = object_in(&writer.snapshot.ledger)?;
    let mut frame = home.frame(&object)?;
    ensure!(bench.add_second(&mut frame, analyst, opinions)? > 0, "the episode went on in the meantime: ask again");
    apply_stage(&assize_audit::Audit, &mut frame)?;
    let staged = home.stage(&frame)?;
    if staged.admitted.object != object {
        writer.replace(&object, staged)?;
    }
    assize_audit::settle(&mut writer, &ranking)?;
    writer.commit(&[])?;
    let left = lacking.first().map(|reason| format!("; {} left: {reason}", count(lacking.len(), "case")));
    Ok(format!("{analyst} finds {}{}", rulings.join(", "), left.unwrap_or_default()))
}
