//! What a path's name says of it.

use std::sync::Arc;

use assize_shell::Language;
use assize_text::{Memo, path, pattern};
use globset::{GlobBuilder, GlobSet};

const TEMPORARY: [&str; 6] = ["/tmp", "/var/tmp", "/var/folders", "/private/tmp", "/private/var/folders", "/dev/shm"];

/// In a folder for temporary files, and not the project, which may itself lie in one.
pub fn is_scratch(file: &str, root: &str) -> bool {
    let temporary = |file: &str| TEMPORARY.into_iter().find(|folder| path::is_within(file, folder));
    if path::is_within(file, root) || path::is_within(root, file) {
        return false;
    }
    // Beside such a project lie its remotes, its siblings and perhaps a home folder.
    let beside = path::below(file, path::parent(root))
        .filter(|_| temporary(path::parent(root)).is_some_and(|top| top != path::parent(root)));
    beside.map_or(temporary(file).is_some() || file.contains("/AppData/Local/Temp/"), is_named_scratch)
}

/// Named as people name what they mean to throw away.
pub fn is_named_scratch(inner: &str) -> bool {
    pattern!(
        r"(?i)(?:^|/)[._]?(?:tmp|temp|scratch|scratchpad)(?:[-_.][^/]*|\d*)(?:/|$)|\.(?:tmp|bak|orig|rej|log|swp)$"
    )
    .is_match(inner)
}

/// Made by a tool, which can make it again. `inner` is the path from the project's top.
pub fn is_generated(inner: &str) -> bool {
    pattern!(
        r"(?:^|/)(?:node_modules|__pycache__|\.?venv\w*|target|build|_build|dist|out|obj|bin/(?:Debug|Release)|coverage|htmlcov|vendor|Pods",
        r"|DerivedData|_site|site-packages|generated|test-results|playwright-report|storybook-static|cmake-build-\w+|[\w.-]+[-_](?:build|dist)|[\w.*-]+\.(?:egg-info|dist-info)",
        r"|\.?(?:\w+[-_])?caches?|\.(?:next|nuxt|turbo|tox|nox|gradle|terraform|svelte-kit|vite|astro|output|dart_tool|eggs|hypothesis))(?:/|$)",
        r"|^bin(?:/|$)|\.(?:pyc|o|class|out|tsbuildinfo|DS_Store|coverage)$",
    )
    .is_match(inner)
}

pub fn is_code(file: &str) -> bool {
    Language::of_file(file).is_some()
        || matches!(
            path::extension(file),
            "c" | "h"
                | "cc"
                | "cpp"
                | "hpp"
                | "m"
                | "swift"
                | "ex"
                | "exs"
                | "erl"
                | "dart"
                | "zig"
                | "lua"
                | "hs"
                | "ml"
                | "clj"
                | "pl"
        )
}

pub fn is_test(inner: &str) -> bool {
    pattern!(r"(?:^|/)(?:tests?|specs?|__tests__|e2e)(?:/|$)|(?:^|/)test_[^/]*$|[._-](?:test|spec)\.\w+$|(?:Tests?|Spec)\.\w+$").is_match(inner)
}

/// Whether `selector`, a path or a glob, takes in the file.
pub fn selects(selector: &str, file: &str) -> bool {
    if !selector.contains(['*', '?']) {
        return path::is_within(file, selector);
    }
    // No path is longer, and globset follows braces by recursion.
    if selector.len() > 4096 || selector.matches('{').count() > 16 {
        return false;
    }
    // Compiling a glob is slow, and its fixed ends rule out nearly every file.
    let (start, end) = (
        selector.split(['*', '?', '[']).next().unwrap_or_default(),
        selector.rsplit(['*', '?', ']']).next().unwrap_or_default(),
    );
    file.starts_with(start) && file.contains(end) && matcher(selector).is_some_and(|glob| glob.is_match(file))
}

fn matcher(selector: &str) -> Option<Arc<GlobSet>> {
    /// About what a glob takes once it is compiled and used.
    const GLOB_BYTES: usize = 32 << 10;
    static COMPILED: Memo<String, Option<Arc<GlobSet>>> = Memo::new(4 << 20);
    COMPILED.get(selector, || {
        let glob = GlobBuilder::new(&format!("{{{selector},{selector}/**}}")).literal_separator(true).build();
        (glob.and_then(|glob| GlobSet::new([glob])).ok().map(Arc::new), GLOB_BYTES + 256 * selector.len())
    })
}
