//! The readers of every format. An input's first line names a file of the fixtures, and the rest takes its place.

use std::io::Write;
use std::os::fd::AsRawFd;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use assize_authority::Binder;
use assize_event::Frame;
use assize_ingest::{Ingest, Plan, Sources};

/// What a pipe holds without a reader.
const PIPE_BYTES: usize = 4096;

/// They are copied to the working directory.
static FIXTURES: LazyLock<Vec<(String, String)>> = LazyLock::new(|| {
    let mut files = crate::project_files("tests/fixtures");
    files.retain(|(name, _)| !name.ends_with("LACKS"));
    files.iter().for_each(|(name, text)| put(name, text.as_bytes()));
    files
});

pub fn seeds() -> Vec<String> {
    FIXTURES.iter().map(|(name, text)| format!("{name}\n{text}")).collect()
}

pub fn run(input: &[u8]) {
    let named =
        |(name, _): &&(String, String)| input.strip_prefix(name.as_bytes()).is_some_and(|rest| rest.starts_with(b"\n"));
    let Some((name, original)) = FIXTURES.iter().find(named) else { return };
    let content = &input[name.len() + 1..];
    put(name, content);
    read(Path::new("in").join(name).iter().take(3).collect());
    put(name, original.as_bytes());
    if content.len() <= PIPE_BYTES && content.len().is_multiple_of(4) {
        let (reader, mut writer) = std::io::pipe().unwrap();
        writer.write_all(content).unwrap();
        drop(writer);
        read(format!("/dev/fd/{}", reader.as_raw_fd()).into());
    }
}

fn read(path: PathBuf) {
    let ingest = Ingest::new(Binder::new(&Default::default()).unwrap());
    for transcript in &Plan::of(&[path], &Sources::default()).unwrap().transcripts {
        if let Ok(frame) = ingest.frame(transcript) {
            let frame = Frame::parse(frame.as_bytes().to_vec()).expect("a frame that was written can be read");
            frame.begin().and(frame.steps()).expect("its events fit their types");
        }
    }
}

/// A file `NAME.sql` becomes the database `NAME`.
fn put(name: &str, content: &[u8]) {
    let path = Path::new("in").join(name.trim_end_matches(".sql"));
    std::fs::create_dir_all(path.parent().unwrap()).unwrap();
    std::fs::write(&path, if name.ends_with(".sql") { &[] } else { content }).unwrap();
    let script = String::from_utf8_lossy(content);
    // These would write other files, or never end.
    let is_harmless = || !["attach", "vacuum", "recursive"].iter().any(|word| script.to_lowercase().contains(word));
    if name.ends_with(".sql") && is_harmless() {
        let database = rusqlite::Connection::open(path).unwrap();
        let _ = database.execute_batch(&format!("PRAGMA synchronous = OFF; PRAGMA journal_mode = OFF; {script}"));
    }
}
