//! Globs for files and branches. As in `.gitignore`, a folder takes in all that is below it.

use std::sync::OnceLock;

use globset::{Glob, GlobBuilder, GlobSet, GlobSetBuilder};

#[derive(Clone, Debug, Default)]
pub struct Paths {
    /// A leading `!` takes files out again.
    globs: Vec<String>,
    compiled: OnceLock<(GlobSet, GlobSet)>,
}

/// Globs of so many bytes in all are sure to compile.
const SURELY_SMALL: usize = 2 << 10;

fn glob(text: &str) -> Result<Glob, String> {
    crate::limits::check_glob(text)?;
    let glob = GlobBuilder::new(text).literal_separator(true).build();
    glob.map_err(|error| format!("`{text}` is not a glob: {}", error.kind()))
}

/// One with no slash but at its end stands at any depth.
fn anchored(text: &str) -> String {
    let text = text.trim_end_matches('/');
    if text.contains('/') {
        text.trim_start_matches("./").trim_start_matches('/').to_owned()
    } else {
        format!("**/{text}")
    }
}

impl Paths {
    /// A glob that is not valid matches nothing.
    pub fn of(globs: impl IntoIterator<Item = impl Into<String>>) -> Paths {
        Paths { globs: globs.into_iter().map(Into::into).collect(), compiled: OnceLock::new() }
    }

    pub(crate) fn checked(globs: Vec<String>) -> Result<Paths, String> {
        for text in &globs {
            if text.trim_matches(['!', '/', ' ']).is_empty() {
                return Err("a glob is empty: `**` stands for every file".into());
            }
            glob(text)?;
        }
        let paths = Paths::of(globs);
        if paths.globs.iter().map(String::len).sum::<usize>() > SURELY_SMALL {
            let sets =
                paths.set(false).zip(paths.set(true)).ok_or("the globs take over 10 MiB once they are compiled")?;
            paths.compiled.get_or_init(|| sets);
        }
        Ok(paths)
    }

    fn set(&self, is_negated: bool) -> Option<GlobSet> {
        let mut set = GlobSetBuilder::new();
        for text in self.globs.iter().filter(|text| text.starts_with('!') == is_negated) {
            let text = anchored(text.trim_start_matches('!'));
            for glob in [glob(&format!("{text}/**")), glob(&text)].into_iter().flatten() {
                set.add(glob);
            }
        }
        set.build().ok()
    }

    pub fn is_empty(&self) -> bool {
        self.globs.is_empty()
    }

    pub fn globs(&self) -> &[String] {
        &self.globs
    }

    pub fn contains(&self, path: &str) -> bool {
        let set = |is_negated| self.set(is_negated).unwrap_or_default();
        let path = path.trim_start_matches('/');
        !self.is_empty() && {
            let (within, without) = self.compiled.get_or_init(|| (set(false), set(true)));
            (within.is_empty() && !without.is_empty() || within.is_match(path)) && !without.is_match(path)
        }
    }

    /// Whether a glob names this very file, and not a folder or a family of files.
    pub fn names(&self, path: &str) -> bool {
        self.globs.iter().any(|glob| assize_text::path::name(glob) == assize_text::path::name(path))
    }

    /// For each glob, the longest part that a path must hold.
    pub fn literals(&self) -> Vec<String> {
        let longest = |glob: &String| {
            let fixed = assize_text::pattern!(r"\{.*\}|\[.*\]|[*?\\]")
                .split(glob.trim_start_matches("./").trim_start_matches('~'));
            fixed.map(|part| part.trim_matches('/')).max_by_key(|part| part.len()).unwrap_or_default().to_owned()
        };
        let literals: Vec<String> = self.globs.iter().filter(|glob| !glob.starts_with('!')).map(longest).collect();
        if literals.is_empty() && !self.is_empty() { vec![String::new()] } else { literals }
    }
}

impl std::fmt::Display for Paths {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let shown: Vec<String> =
            self.globs.iter().map(|glob| format!("`{}`", glob.trim_start_matches("**/"))).collect();
        f.write_str(&shown.join(", "))
    }
}

#[cfg(test)]
mod tests {
    use super::Paths;

    #[test]
    fn globs_read_as_in_gitignore() {
        let paths = Paths::of(["*.lock", "/gen/", "db/migrations", "!db/migrations/README.md"]);
        for inside in ["a.lock", "web/a.lock", "gen/x/y.rs", "db/migrations/1.sql"] {
            assert!(paths.contains(inside), "{inside}");
        }
        for outside in ["src/gen/y.rs", "web/db/migrations/1.sql", "db/migrations/README.md", "general.rs"] {
            assert!(!paths.contains(outside), "{outside}");
        }
    }
}
