//! `--redact`. All that a command prints passes through here, so no part of a report can forget it.

use std::io;
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

use assize_event::wire::stage;
use assize_event::{StreamWriter, map_ordered};
use assize_findings::Session;
use assize_home::Home;
use assize_redact::{Redactor, Sort};
use clap::{Arg, ArgAction, ArgMatches, Command};
use serde_json::Value;

const SHARED: [&str; 14] = [
    "blame",
    "run",
    "report",
    "export",
    "show",
    "evidence",
    "sessions",
    "status",
    "doctor",
    "rules",
    "diff",
    "verdict",
    "recurrence",
    "overlap",
];

static SHARING: OnceLock<Mutex<Sharing>> = OnceLock::new();

struct Sharing {
    redactor: Redactor,
    /// Until its sessions' names have been learnt for good.
    home: Option<Home>,
    has_glanced: bool,
}

pub(super) fn flag(command: Command) -> Command {
    if !SHARED.contains(&command.get_name()) {
        return command;
    }
    let flag = Arg::new("redact").long("redact").action(ArgAction::SetTrue).help_heading("Privacy");
    command.arg(flag.help("Replace paths, hosts and names in what is printed, for sharing"))
}

pub(super) fn begin(flags: &ArgMatches, home: Option<Home>, names: &[String]) {
    if !matches!(flags.try_get_one("redact"), Ok(Some(true))) {
        return;
    }
    let mut redactor = Redactor::default();
    names.iter().for_each(|name| redactor.learn(name, Sort::Name));
    let set = |variables: [&'static str; 2]| variables.into_iter().filter_map(|name| std::env::var(name).ok());
    set(["USER", "USERNAME"]).for_each(|user| redactor.learn(&user, Sort::User));
    let hosts = set(["HOSTNAME", "COMPUTERNAME"]).chain(std::fs::read_to_string("/etc/hostname"));
    hosts.for_each(|host| redactor.learn(host.trim(), Sort::Host));
    SHARING.get_or_init(|| Mutex::new(Sharing { redactor, home, has_glanced: false }));
}

fn sharing() -> Option<MutexGuard<'static, Sharing>> {
    Some(SHARING.get()?.lock().unwrap_or_else(PoisonError::into_inner))
}

pub fn is_on() -> bool {
    SHARING.get().is_some()
}

impl Sharing {
    fn learn(&mut self, sessions: &[Session]) {
        sessions.iter().for_each(|session| self.redactor.learn_session(&session.begin, &session.project));
    }

    fn learn_from(&mut self, home: Option<Home>) -> anyhow::Result<&mut Redactor> {
        if let Some(home) = home
            && home.exists()?
        {
            self.learn(&home.snapshot()?.sessions);
        }
        Ok(&mut self.redactor)
    }

    /// Output comes last, when the home has all that a run has read.
    fn for_output(&mut self) -> anyhow::Result<&mut Redactor> {
        let home = self.home.take();
        self.learn_from(home)
    }
}

/// For sessions that are not the home's.
pub fn learn(sessions: &[Session]) {
    if let Some(mut sharing) = sharing() {
        sharing.learn(sessions);
    }
}

pub fn text(text: &str) -> anyhow::Result<Option<String>> {
    sharing().map(|mut sharing| sharing.for_output()?.text(text)).transpose()
}

pub fn json(value: &Value) -> anyhow::Result<Option<Value>> {
    sharing().map(|mut sharing| sharing.for_output()?.json(value)).transpose()
}

pub fn message(text: &str) -> Option<String> {
    let mut sharing = sharing()?;
    let home = sharing.home.clone().filter(|_| !std::mem::replace(&mut sharing.has_glanced, true));
    // The message may be the very one that says why the home cannot be read.
    drop(sharing.learn_from(home));
    Some(sharing.redactor.text(text).unwrap_or_else(|refusal| refusal.to_string()))
}

/// The home's stream. After a refusal it has no end, so it cannot pass for whole.
pub fn export(home: &Home) -> anyhow::Result<()> {
    let (ledger, mut writer) = (home.ledger()?, StreamWriter::new(io::stdout().lock()));
    let Some(mut sharing) = sharing() else { return Ok(()) };
    let objects = || ledger.sessions.values().map(|admitted| (&admitted.object, 2 << 20));
    map_ordered(objects(), |object| home.frame(object), |frame| sharing.redactor.learn_frame(&frame?))?;
    map_ordered(
        objects(),
        |object| home.frame(object),
        |frame| anyhow::Ok(writer.frame(&sharing.redactor.frame(&frame?)?)?),
    )?;
    writer.end(stage::AUDIT, &[])?;
    Ok(writer.finish()?)
}
