//! What must not be kept or shown.

mod crossing;
mod forgetting;
mod masks;
mod planted;
mod sharing;

use crate::support::{Machine, Transcript};

impl Machine {
    /// The files below a folder that hold the text, in their names or in their bytes, packed or not.
    fn holding(&self, folder: &str, text: &str) -> Vec<String> {
        let holds = |entry: &walkdir::DirEntry| {
            let stored = std::fs::read(entry.path()).unwrap();
            let plain = zstd::decode_all(&stored[..]).unwrap_or(stored);
            String::from_utf8_lossy(&plain).contains(text) || entry.file_name().to_string_lossy().contains(text)
        };
        let files = walkdir::WalkDir::new(self.path(folder)).into_iter().map(Result::unwrap);
        let files = files.filter(|entry| entry.file_type().is_file()).filter(holds);
        files.map(|entry| entry.path().strip_prefix(self.path(folder)).unwrap().display().to_string()).collect()
    }
}

fn session_in(id: &str, cwd: &str, day: &str) -> Transcript {
    Transcript { cwd: cwd.into(), day: day.into(), ..Transcript::new(id) }
}

const NOWHERE: [&str; 0] = [];
