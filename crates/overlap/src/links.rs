//! Where paths lead on this machine. Links are followed, and no file is opened.

use std::collections::HashMap;
use std::path::Path;

use assize_text::path;

/// No file system takes a longer path.
const LONGEST_PATH: usize = 4096;

/// Remembers each answer, so that a folder is asked about once.
#[derive(Default)]
pub struct Links(HashMap<String, (String, bool)>);

impl Links {
    /// The part of a path that does not exist here stays as it is.
    pub fn resolve(&mut self, file: &str) -> String {
        if file.len() > LONGEST_PATH || !file.starts_with('/') {
            return file.to_owned();
        }
        let mut real = String::new();
        let ends = file.match_indices('/').map(|(slash, _)| slash).skip(1).chain([file.len()]);
        for end in ends {
            let exists;
            (real, exists) = match self.0.get(&file[..end]) {
                Some(known) => known.clone(),
                None => {
                    let found = follow(format!("{real}/{}", path::name(&file[..end])));
                    self.0.insert(file[..end].to_owned(), found.clone());
                    found
                }
            };
            if !exists {
                return real + &file[end..];
            }
        }
        real
    }
}

/// Follows the last part of a path whose folder is real, and says whether anything is there.
fn follow(file: String) -> (String, bool) {
    match Path::new(&file).symlink_metadata() {
        Ok(about) if about.is_symlink() => match (Path::new(&file).canonicalize(), Path::new(&file).read_link()) {
            (Ok(real), _) => (real.to_string_lossy().trim_end_matches('/').to_owned(), true),
            (_, Ok(missing)) => (path::join(path::parent(&file), &missing.to_string_lossy()), false),
            _ => (file, false),
        },
        found => (file, found.is_ok()),
    }
}
