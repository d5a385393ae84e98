//! What makes two checkouts one project.

use std::path::Path;

/// `host/owner/name` for a remote on a network, whatever its scheme or login. A local path identifies nothing.
pub(crate) fn of_remote(url: &str) -> Option<String> {
    let (authority, path) = match url.split_once("://") {
        Some(("file", _)) => return None,
        Some((_, rest)) => rest.split_once('/')?,
        None => url.split_once(':').filter(|(host, _)| host.len() > 1 && !host.contains('/'))?,
    };
    let host = authority.rsplit('@').next()?.split(':').next()?;
    let path = path.split('?').next()?.trim_matches('/');
    Some(format!("{}/{}", host.to_lowercase(), path.strip_suffix(".git").unwrap_or(path)))
}

/// The commit that the first-parent history starts from.
pub(crate) fn of_history(repository: &gix::Repository) -> Option<String> {
    let first = crate::history::first_parents(repository.head_commit().ok()?).last()?;
    Some(format!("git:{}", first.id))
}

/// The top of the checkout that holds a path of this machine, and its project's id. `earlier` may give the id that a
/// top had before, which saves the walk through its history.
pub fn checkout_of(file: &Path, earlier: impl FnOnce(&str) -> Option<String>) -> Option<(String, String)> {
    let top = crate::repositories::top_of(file)?;
    let git = gix::open_opts(top, gix::open::Options::isolated()).ok()?;
    let top = assize_text::path::join("", &top.to_string_lossy());
    let is_here = |id: &String| id.strip_prefix("git:").is_some_and(|hex| crate::history::by_hash(&git, hex).is_some());
    let remote = git.config_snapshot().string("remote.origin.url").and_then(|url| of_remote(&url.to_string()));
    let id = remote.or_else(|| earlier(&top).filter(is_here)).or_else(|| of_history(&git));
    Some((top.clone(), id.unwrap_or(top)))
}

#[cfg(test)]
mod tests {
    use super::of_remote;

    #[test]
    fn every_spelling_of_a_remote_is_one_project() {
        for url in ["git@Git.Example:a/b.git", "https://me:pw@git.example/a/b/", "ssh://git@git.example:22/a/b.git"] {
            assert_eq!(of_remote(url).as_deref(), Some("git.example/a/b"), "{url}");
        }
        for local in ["/srv/b.git", "file:///srv/b.git", "C:\\b", "../b"] {
            assert_eq!(of_remote(local), None, "{local}");
        }
    }
}
