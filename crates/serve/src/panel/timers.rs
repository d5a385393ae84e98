//! The machine's systemd timers and crontabs. They are only read, and only by fixed commands.

use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::Duration;

use jiff::Timestamp;
use process_control::{ChildExt, Control};
use serde::Deserialize;

const PATIENCE: Duration = Duration::from_secs(2);
const MOST_FILE_BYTES: u64 = 256 << 10;

pub struct Job {
    /// The unit, or the crontab.
    pub source: String,
    pub schedule: String,
    /// With secrets masked.
    pub runs: String,
    pub last: Option<Timestamp>,
    pub next: Option<Timestamp>,
}

fn output_of(program: &str, args: &[&str]) -> Option<String> {
    let child = Command::new(program)
        .args(args)
        .stdin(Stdio::null())
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()
        .ok()?;
    let output = child.controlled_with_output().time_limit(PATIENCE).terminate_for_timeout().wait().ok()??;
    output.status.success().then(|| assize_text::decode::lossy(output.stdout))
}

fn files_in(folder: PathBuf) -> impl Iterator<Item = (PathBuf, String)> {
    let mut paths: Vec<PathBuf> = folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path()).collect();
    paths.sort();
    paths.into_iter().filter_map(read)
}

fn read(path: PathBuf) -> Option<(PathBuf, String)> {
    let text = assize_text::decode::lossy(assize_text::file::read_small(&path, MOST_FILE_BYTES).ok()?);
    Some((path, text))
}

/// Where systemd does not answer, its files say what would run.
pub fn timers() -> Vec<Job> {
    let own = std::env::home_dir().unwrap_or_default().join(".config/systemd/user");
    let scopes = [("--user", own), ("--system", "/etc/systemd/system".into())];
    scopes.into_iter().flat_map(|(scope, folder)| listed(scope).unwrap_or_else(|| written(folder))).collect()
}

fn listed(scope: &str) -> Option<Vec<Job>> {
    /// Times are microseconds.
    #[derive(Deserialize)]
    struct Timer {
        unit: String,
        activates: Option<String>,
        last: Option<i64>,
        next: Option<i64>,
    }
    let timers: Vec<Timer> =
        serde_json::from_str(&output_of("systemctl", &[scope, "list-timers", "--all", "--output=json"])?).ok()?;
    let time = |time: Option<i64>| Timestamp::from_microsecond(time.filter(|time| *time > 0)?).ok();
    let job = |Timer { unit, activates, last, next }| Job {
        source: unit,
        schedule: String::new(),
        runs: activates.unwrap_or_default(),
        last: time(last),
        next: time(next),
    };
    Some(timers.into_iter().map(job).collect())
}

fn written(folder: PathBuf) -> Vec<Job> {
    let job = |(path, text): (PathBuf, String)| {
        let source = path.file_name()?.to_str().filter(|name| name.ends_with(".timer"))?.to_owned();
        let schedule = text.lines().filter(|line| line.starts_with("On")).collect::<Vec<_>>().join(", ");
        Some(Job { runs: source.replace(".timer", ".service"), source, schedule, last: None, next: None })
    };
    files_in(folder).filter_map(job).collect()
}

pub fn crontabs() -> Vec<Job> {
    let own = output_of("crontab", &["-l"]).map(|text| ("your crontab".to_owned(), text));
    let system = read("/etc/crontab".into()).into_iter().chain(files_in("/etc/cron.d".into()));
    let all = own.into_iter().chain(system.map(|(path, text)| (path.display().to_string(), text)));
    all.flat_map(|(source, text)| text.lines().filter_map(|line| cron_job(&source, line)).collect::<Vec<_>>()).collect()
}

/// Comments and variables are left out. A variable may hold a secret that no mask knows.
fn cron_job(source: &str, line: &str) -> Option<Job> {
    let words: Vec<&str> = line.split_whitespace().collect();
    let fields = match words.first()?.chars().next()? {
        '@' => 1,
        '*' | '0'..='9' => 5,
        _ => return None,
    };
    let (schedule, command) = words.split_at_checked(fields)?;
    let runs = assize_secrets::mask(&command.join(" ")).into_owned();
    Some(Job { source: source.to_owned(), schedule: schedule.join(" "), runs, last: None, next: None })
}
