//! Sets up the judge from flags and the config, and says what its analysts cost.

use std::time::Duration;

use assize_home::Home;
use assize_judge::{Account, Bill, Judge, Settings, Spool};
use assize_text::{count, visible};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use serde_json::json;

use crate::{args, output};

pub fn judge(flags: &args::Analysts, home: Option<&Home>) -> anyhow::Result<Judge> {
    let mut settings = Settings::of(home)?;
    if !flags.names.is_empty() {
        settings.judge.analysts.clone_from(&flags.names);
    }
    settings.judge.jobs = flags.jobs.unwrap_or(settings.judge.jobs);
    let budget = &mut settings.budget;
    budget.cases = flags.max_cases.or(budget.cases);
    budget.tokens = flags.max_tokens.or(budget.tokens);
    budget.time = flags.max_time.or(budget.time);
    let judge = assize_desk::judge(settings, home)?;
    match judge.readiness() {
        Err(error) if flags.dry_run => output::message(&format!("{error:#}")),
        readiness => readiness?,
    }
    Ok(judge)
}

/// With a count of the cases, on a terminal.
pub fn consult(judge: &Judge, spool: &Spool, is_dry: bool) -> anyhow::Result<Bill> {
    let style = ProgressStyle::with_template("{spinner} asking analysts: {pos} cases, {elapsed}");
    let progress = ProgressBar::no_length()
        .with_style(style.unwrap_or_else(|_| ProgressStyle::default_spinner()))
        .with_finish(ProgressFinish::AndClear);
    progress.enable_steady_tick(Duration::from_millis(200));
    judge.consult(spool, is_dry, || progress.inc(1))
}

fn paid(bill: &Bill) -> impl Iterator<Item = &Account> {
    bill.accounts.iter().filter(|account| account.name != assize_arbiter::CLERK)
}

fn cost(account: &Account) -> Option<f64> {
    account.price.map(|price| price * account.tokens as f64 / 1e6)
}

fn spent(account: &Account) -> String {
    format!("{} tokens{}", account.tokens, cost(account).map(|cost| format!(", costing {cost:.2}")).unwrap_or_default())
}

/// An analyst that failed must not pass for one that found nothing.
pub fn mention(bill: &Bill) {
    for account in paid(bill).filter(|account| account.asked + account.stored > 0 || account.unable.is_some()) {
        let Account { name, asked, valid, refused, stored, .. } = account;
        let stored = if *stored > 0 { format!(", {stored} from before") } else { String::new() };
        let mut lines =
            vec![format!("analyst {name}: {valid} of {asked} answers valid{stored}, about {}", spent(account))];
        let cases = count(*refused as usize, "case");
        lines.extend(account.reason.iter().map(|reason| format!("  it left {cases} unexamined; the first: {reason}")));
        lines.extend(
            account.unable.iter().map(|(times, why)| format!("  {} more: {why}", count(*times as usize, "case"))),
        );
        output::message(&lines.join("\n"));
    }
    if bill.limit == Some(assize_judge::BRAKE) {
        output::message(&format!(
            "the brake is pulled, so {} left unexamined: see `assize brake`",
            count(bill.left as usize, "case")
        ));
    } else if let Some(limit) = bill.limit {
        let left = count(bill.left as usize, "case");
        output::message(&format!(
            "the budget for {limit} ran out with {left} unexamined: run again to go on, or raise it (see --max-cases)"
        ));
    }
}

/// The result of `--dry-run`.
pub fn estimate(bill: &Bill, as_json: bool) -> anyhow::Result<()> {
    if as_json {
        let account = |one: &Account| {
            json!({"name": one.name, "asks": one.asked, "stored": one.stored, "tokens": one.tokens, "cost": cost(one),
                   "too_large": one.unable.as_ref().map_or(0, |(times, _)| *times)})
        };
        let analysts: Vec<_> = paid(bill).map(account).collect();
        return output::print_json(
            &json!({"cases": bill.cases, "quiet_cases": bill.quiet_cases, "limit": bill.limit, "analysts": analysts}),
        );
    }
    let mut lines = vec![format!("{}, {} with no signal", count(bill.cases as usize, "case"), bill.quiet_cases)];
    for account in paid(bill) {
        let (name, asks) = (visible(&account.name), count(account.asked as usize, "case"));
        lines.push(format!(
            "  {name}: {asks} to ask, up to about {}; {} answered before",
            spent(account),
            account.stored
        ));
        lines
            .extend(account.unable.iter().map(|(times, why)| format!("    {times} cannot be asked; the first: {why}")));
    }
    lines.extend(
        paid(bill).next().is_none().then(|| "  no analyst but the clerk sits, and it costs nothing".to_owned()),
    );
    lines.extend(bill.limit.map(|limit| format!("The budget for {limit} would leave the rest for a later run.")));
    lines.push(
        "Nobody was asked. Retries come on top, as do a critic and a judge for verdicts that are not in yet.".into(),
    );
    output::print(&(lines.join("\n") + "\n"))
}
