//! `assize setup`: the config's sources, a schedule, and the clients' hooks.

mod cron;
mod hooks;
mod timer;

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, anyhow, bail, ensure};
use assize_home::Home;
use assize_ingest::{Places, Plan};
use assize_text::{count, visible};
use serde::Serialize;
use serde_json::json;

pub use self::hooks::CLIENTS;
use crate::args::{self, ListFormat};
use crate::exit::{Done, Outcome, Usage};
use crate::{output, sources};

/// One thing that can be installed.
trait Part {
    fn offers(&self) -> Vec<Offer>;
    /// Each returns what it did, in words.
    fn install(&self) -> anyhow::Result<String>;
    fn remove(&self) -> anyhow::Result<Option<String>>;
}

#[derive(Serialize)]
struct Offer {
    /// Where the text goes.
    place: String,
    text: String,
}

/// This program and its home by their whole paths, since neither cron nor a client has the user's PATH or variables.
#[derive(Clone)]
struct Invocation {
    /// With what has to come before it.
    program: Vec<String>,
    home: String,
}

impl Invocation {
    fn words<'a>(&'a self, command: &[&'a str]) -> Vec<&'a str> {
        self.program.iter().map(String::as_str).chain(command.iter().copied()).chain(["--home", &self.home]).collect()
    }

    fn for_shell(&self, command: &[&str]) -> String {
        assize_platform::command_line(&self.words(command))
    }
}

pub fn setup(args: &args::Setup) -> Outcome {
    let home = Home::at(args.home.dir.as_deref())?;
    let is_chosen = args.timer || args.cron || args.hooks.is_some();
    if args.install && !is_chosen {
        return Err(Usage("say what to install: --timer, --cron or --hooks".into()).into());
    }
    let (paths, is_editing) = (edit_sources(&home, args)?, !args.source.is_empty() || !args.drop_source.is_empty());
    let parts = if is_editing && !is_chosen { Vec::new() } else { parts(args, &home, is_chosen)? };
    let (mut done, mut offers, mut failures) = (Vec::new(), Vec::new(), Vec::new());
    for part in &parts {
        let result = match () {
            () if args.install => part.install().map(Some),
            () if args.remove => part.remove(),
            () => {
                offers.extend(part.offers());
                continue;
            }
        };
        // One part's failure neither stops the others nor hides what they did.
        result.map_or_else(|error| failures.push(format!("{error:#}")), |line| done.extend(line));
    }
    let outcome = if failures.is_empty() { Ok(Done::Well) } else { Err(anyhow!(failures.join("\n"))) };
    if args.format == ListFormat::Json {
        let paths: Vec<_> = paths.iter().map(|path| path.to_string_lossy()).collect();
        return output::print_json(&json!({"sources": paths, "offers": offers, "done": done})).and(outcome);
    }
    let mut text = if is_editing || !is_chosen && !args.remove { sources_text(&paths) } else { String::new() };
    done.extend(
        (args.remove && done.is_empty() && outcome.is_ok()).then(|| "nothing of assize's was installed".to_owned()),
    );
    text.extend(done.iter().map(|line| format!("{}\n", visible(line))));
    for Offer { place, text: own } in &offers {
        text += &format!("{}# {}\n{}\n", if text.is_empty() { "" } else { "\n" }, visible(place), own.trim_end());
    }
    output::print(&text)?;
    if !offers.is_empty() {
        let choose = if is_chosen { "" } else { "choose with --timer, --cron or --hooks, and " };
        output::message(&format!("nothing was installed: {choose}add --install"));
    }
    outcome
}

/// With none chosen, all of them.
fn parts(args: &args::Setup, home: &Home, is_chosen: bool) -> anyhow::Result<Vec<Box<dyn Part>>> {
    let text = |path: PathBuf| {
        let text = path.to_str().filter(|text| !text.contains(char::is_control)).map(str::to_owned);
        text.with_context(|| format!("{} has a name that no schedule can hold: move it", path.display()))
    };
    let assize =
        Invocation { program: vec![text(std::env::current_exe()?)?], home: text(std::path::absolute(home.root())?)? };
    let settings = Places::of(&[], &[]).variables.into_iter().map(|(name, path)| Ok(format!("{name}={}", text(path)?)));
    let scheduled = Invocation {
        program: assize_platform::with_variables(settings.collect::<anyhow::Result<_>>()?, &assize.program),
        ..assize.clone()
    };
    let mut parts: Vec<Box<dyn Part>> = Vec::new();
    if args.timer || !is_chosen {
        parts.push(Box::new(timer::Timer::new(&scheduled, args.every)?));
    }
    if args.cron || !is_chosen {
        parts.push(Box::new(cron::Line::new(&scheduled, args.every)));
    }
    if args.hooks.is_some() || !is_chosen {
        let hooks = hooks::chosen(args.hooks.as_deref().unwrap_or_default(), &assize, args.hand_back, args.install)?;
        parts.extend(hooks.into_iter().map(|hook| Box::new(hook) as _));
    }
    Ok(parts)
}

fn sources_text(paths: &[PathBuf]) -> String {
    let listed: String = paths.iter().map(|path| format!("  {}\n", visible(&path.to_string_lossy()))).collect();
    match listed.as_str() {
        "" => "`assize run` reads the agents' own folders. Add others with `assize setup --source PATH`.\n".to_owned(),
        _ => format!("`assize run` reads the agents' own folders, and:\n{listed}"),
    }
}

/// Returns them as they are afterwards.
fn edit_sources(home: &Home, args: &args::Setup) -> anyhow::Result<Vec<PathBuf>> {
    let (before, known) = (home.as_written().sources()?, sources::of(home)?);
    let mut paths = before.clone();
    for given in &args.drop_source {
        let whole = whole(home, given)?;
        if paths.extract_if(.., |path| path == given || home.locate(path) == whole).count() == 0 {
            bail!("{} is not among the sources: `assize setup` lists them", given.display());
        }
        output::message(&format!("dropped {}; what the home has read of it stays", given.display()));
    }
    for given in &args.source {
        let whole = whole(home, given)?;
        if paths.iter().all(|path| home.locate(path) != whole) {
            let sessions = Plan::of_source(&whole, &known)?.transcripts.len();
            output::message(&format!("added {}: {} now", whole.display(), count(sessions, "session")));
            paths.push(whole);
        }
    }
    if paths != before {
        home.set_sources(&paths)?;
        crate::hand::mention(home);
    }
    Ok(paths)
}

/// A shell leaves the `~` of a pattern in quotes.
fn whole(home: &Home, given: &Path) -> anyhow::Result<PathBuf> {
    let path = if given.starts_with("~") { home.locate(given) } else { std::path::absolute(given)? };
    Ok(path.components().collect())
}

fn users_folder() -> anyhow::Result<PathBuf> {
    std::env::home_dir().context("cannot tell which folder is yours: set HOME")
}

/// Returns its output. The error has what it said.
fn call(words: &[impl AsRef<str>], input: &str) -> anyhow::Result<Vec<u8>> {
    let words: Vec<&str> = words.iter().map(AsRef::as_ref).collect();
    let mut command = Command::new(words[0]);
    command.args(&words[1..]).env("LC_ALL", "C").stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().with_context(|| format!("cannot start {}", words[0]))?;
    // One that does not read it says so by its exit code.
    let _ = child.stdin.take().map(|mut stdin| std::io::Write::write_all(&mut stdin, input.as_bytes()));
    let output = child.wait_with_output()?;
    ensure!(
        output.status.success(),
        "`{}` failed: {}",
        words.join(" "),
        String::from_utf8_lossy(&output.stderr).trim()
    );
    Ok(output.stdout)
}

/// Whole or not at all. The file may be a link into a folder of the user's settings, and keeps its permissions.
fn replace(path: &Path, text: &str) -> anyhow::Result<()> {
    let write = || {
        let file = path.canonicalize().unwrap_or_else(|_| path.to_owned());
        let folder = file.parent().unwrap_or(Path::new("."));
        std::fs::create_dir_all(folder)?;
        let draft = assize_home::drafts::write(folder, text.as_bytes(), 0o600)?;
        file.metadata().map_or(Ok(()), |old| draft.as_file().set_permissions(old.permissions()))?;
        draft.as_file().sync_all()?;
        std::io::Result::Ok(draft.persist(file).map(drop)?)
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}
