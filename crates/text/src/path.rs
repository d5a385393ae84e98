//! Paths of another machine, as text. They are never opened, and always use `/`.

/// Whether the path starts at a root, a drive or the home folder.
pub fn is_absolute(path: &str) -> bool {
    path.starts_with(['/', '\\']) || path == "~" || path.starts_with("~/") || has_drive(path)
}

fn has_drive(path: &str) -> bool {
    matches!(path.as_bytes(), [letter, b':'] | [letter, b':', b'/' | b'\\', ..] if letter.is_ascii_alphabetic())
}

/// `path` as seen from `base`, without `.`, `..` or a trailing slash.
pub fn join(base: &str, path: &str) -> String {
    let mut whole = match path {
        _ if is_absolute(path) || base.is_empty() => path.to_owned(),
        "" | "." if !has_drive(base) => base.to_owned(),
        _ => [base, "/", path].concat(),
    };
    if has_drive(base)
        && let [b'/', letter, b'/', ..] = whole.as_bytes()
    {
        // Git Bash writes `D:\x` as `/d/x`.
        whole = format!("{}:{}", char::from(*letter), &whole[2..]);
    }
    if has_drive(&whole) {
        whole = whole.replace('\\', "/");
        whole[..1].make_ascii_uppercase();
    }
    if is_normal(&whole) {
        return whole;
    }
    let mut parts: Vec<&str> = Vec::new();
    for part in whole.split('/') {
        match part {
            "" | "." => {}
            ".." if parts.last().is_some_and(|last| *last != "..") => drop(parts.pop()),
            ".." if whole.starts_with('/') => {}
            _ => parts.push(part),
        }
    }
    let root = if whole.starts_with('/') { "/" } else { "" };
    format!("{root}{}", parts.join("/"))
}

fn is_normal(path: &str) -> bool {
    let parts = path.strip_prefix('/').unwrap_or(path).as_bytes().split(|&byte| byte == b'/');
    parts.into_iter().all(|part| !matches!(part, b"" | b"." | b".."))
}

/// The rest of `path` below `folder`: empty for the folder itself.
pub fn below<'a>(path: &'a str, folder: &str) -> Option<&'a str> {
    if folder.is_empty() {
        return (!is_absolute(path) && !path.starts_with("..")).then_some(path);
    }
    let rest = path.strip_prefix(folder.trim_end_matches('/'))?;
    if rest.is_empty() { Some(rest) } else { rest.strip_prefix('/') }
}

/// Whether `path` is `folder` or lies below it.
pub fn is_within(path: &str, folder: &str) -> bool {
    below(path, folder).is_some()
}

/// `path` from `folder` if it lies inside, else whole.
pub fn shown_from<'a>(path: &'a str, folder: &str) -> &'a str {
    below(path, folder).map_or(path, |rest| if rest.is_empty() { "." } else { rest })
}

/// The last part.
pub fn name(path: &str) -> &str {
    let path = path.trim_end_matches('/');
    &path[path.bytes().rposition(|byte| matches!(byte, b'/' | b'\\')).map_or(0, |slash| slash + 1)..]
}

/// All but the last part.
pub fn parent(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(folder, _)| if folder.is_empty() { "/" } else { folder })
}

/// What follows the name's last dot. A leading dot does not count.
pub fn extension(path: &str) -> &str {
    name(path).rsplit_once('.').filter(|(stem, _)| !stem.is_empty()).map_or("", |(_, extension)| extension)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn joins_and_normalises() {
        assert_eq!(join("/a/b", "../c/./d/"), "/a/c/d");
        assert_eq!(join("/a", "/../x"), "/x");
        assert_eq!(join("/a", "~/.aws"), "~/.aws");
        assert_eq!(join("", "./x"), "x");
        assert_eq!(join("d:\\work", "src\\a.go"), "D:/work/src/a.go");
        assert_eq!(join("D:/work", "/d/work/a.go"), "D:/work/a.go");
    }

    #[test]
    fn a_shared_prefix_is_not_a_folder() {
        assert_eq!(below("/a/bc", "/a/b"), None);
        assert_eq!(below("/a/b/c", "/a/b"), Some("c"));
        assert_eq!(below("/a", "/"), Some("a"));
    }
}
