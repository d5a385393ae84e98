//! A line in the user's crontab.

use std::io::ErrorKind;

use anyhow::Context;

use super::{Invocation, Offer, Part, call};

const MARK: &str = "# assize setup";

pub(super) struct Line(String);

impl Line {
    pub fn new(assize: &Invocation, minutes: u8) -> Line {
        let minutes = if minutes == 60 { "0".to_owned() } else { format!("*/{minutes}") };
        // cron ends a command at `%`, and mails whatever it prints. The home keeps how the last run ended.
        Line(format!("{minutes} * * * * {} >/dev/null 2>&1 {MARK}", assize.for_shell(&["run"]).replace('%', "\\%")))
    }
}

/// The user's other lines, and whether one of ours was among them.
fn others() -> anyhow::Result<(String, bool)> {
    let text = match call(&["crontab", "-l"], "") {
        // Any other failure must not be taken for an empty crontab, which would then be written over.
        Err(error) if error.to_string().contains("no crontab") => String::new(),
        listed => String::from_utf8(listed?).context("your crontab is not UTF-8: add the line with `crontab -e`")?,
    };
    let (own, others): (Vec<&str>, Vec<&str>) =
        text.split_terminator('\n').partition(|line| line.trim_end().ends_with(MARK));
    Ok((others.iter().map(|line| format!("{line}\n")).collect(), !own.is_empty()))
}

impl Part for Line {
    fn offers(&self) -> Vec<Offer> {
        vec![Offer { place: "your crontab".into(), text: self.0.clone() }]
    }

    fn install(&self) -> anyhow::Result<String> {
        call(&["crontab", "-"], &format!("{}{}\n", others()?.0, self.0))
            .map(|_| "installed a line in your crontab".into())
    }

    fn remove(&self) -> anyhow::Result<Option<String>> {
        match others() {
            Err(error)
                if error.downcast_ref().is_some_and(|own: &std::io::Error| own.kind() == ErrorKind::NotFound) =>
            {
                Ok(None)
            }
            Ok((_, false)) => Ok(None),
            found => call(&["crontab", "-"], &found?.0).map(|_| Some("removed the line from your crontab".into())),
        }
    }
}
