//! Fuzz targets. No input may panic, hang or take all memory, and each target asserts what else must hold.
#![doc(hidden)]

mod frames;
mod mutation;
mod readers;
mod rules;
mod sessions;

use std::path::Path;

pub use mutation::mutate;

const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/..");

pub struct Target {
    name: &'static str,
    pub run: fn(&[u8]),
    seeds: fn() -> Vec<String>,
    pub is_json: bool,
}

static TARGETS: [Target; 6] = [
    Target { name: "frames", run: frames::run, seeds: frames::seeds, is_json: true },
    Target { name: "readers", run: readers::run, seeds: readers::seeds, is_json: true },
    Target { name: "shell", run: sessions::shell, seeds: sessions::commands, is_json: false },
    Target { name: "sessions", run: sessions::run, seeds: sessions::cases, is_json: false },
    Target { name: "prose", run: rules::prose, seeds: rules::prose_seeds, is_json: false },
    Target { name: "packs", run: rules::pack, seeds: rules::pack_seeds, is_json: false },
];

impl Target {
    pub fn named(name: &str) -> &'static Target {
        TARGETS.iter().find(|target| target.name == name).expect("FUZZ_TARGET names a target")
    }

    pub fn write_seeds(&self, folder: &Path) {
        for (number, seed) in (self.seeds)().iter().enumerate() {
            std::fs::write(folder.join(format!("seed-{number}")), seed).unwrap();
        }
    }
}

/// The files at or below a path of the project, each with its text.
fn project_files(path: &str) -> Vec<(String, String)> {
    let top = Path::new(ROOT).join(path);
    let files = walkdir::WalkDir::new(&top).sort_by_file_name().into_iter().map(Result::unwrap);
    let read = |file: &Path| {
        (file.strip_prefix(&top).unwrap().to_str().unwrap().to_owned(), std::fs::read_to_string(file).unwrap())
    };
    files.filter(|file| file.file_type().is_file()).map(|file| read(file.path())).collect()
}

fn project_texts(paths: &[&str]) -> Vec<String> {
    paths.iter().flat_map(|path| project_files(path)).map(|(_, text)| text).collect()
}
