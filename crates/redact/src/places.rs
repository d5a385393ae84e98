//! Addresses and absolute paths, which their form gives away.

use std::collections::BTreeSet;
use std::net::IpAddr;

use assize_text::{Captures, pattern};

use crate::aliases::{Aliases, Sort, is_harmless};

/// Hosts that everybody uses.
const PUBLIC: [&str; 8] = [
    "localhost",
    "github.com",
    "api.github.com",
    "gitlab.com",
    "bitbucket.org",
    "pypi.org",
    "crates.io",
    "example.com",
];
/// What lies directly in these is the system's.
const SYSTEM: [&str; 5] = ["/bin", "/sbin", "/usr/bin", "/usr/sbin", "/dev"];

pub(crate) fn is_public(host: &str) -> bool {
    PUBLIC.contains(&host) || host.parse::<IpAddr>().is_ok_and(|ip| ip.is_loopback() || ip.is_unspecified())
}

/// A backslash may be Markdown's escape.
pub(crate) fn replace(text: &str, aliases: &mut Aliases, roots: &BTreeSet<String>) -> String {
    let urls = pattern!(
        r#"(\b[a-z][a-z0-9+]*\\?://)(?:([^ \t\r\n/@"']+)@)?((?:\w|-|\\?\.\w)+|\[[0-9a-fA-F:]+\])(:\d+)?"#,
        r#"((?:[/?#](?:[^ \t\r\n"'`<>)\]]*[^ \t\r\n"'`<>)\]\\.,;:])?)?)"#,
    );
    let text = urls.replace_all(text, |found: &Captures| {
        let login = found.get(2).map(|login| {
            let (user, password) = login.as_str().split_once(':').unwrap_or((login.as_str(), ""));
            let is_marked = login.as_str().contains("[secret:");
            match (user.starts_with('['), is_marked) {
                (true, _) => format!("{}@", login.as_str()),
                (_, true) => format!("{}:{password}@", aliases.of(user, Sort::User)),
                _ => format!("{}@", aliases.of(user, Sort::User)),
            }
        });
        let (host, port) = (host(&found[3], aliases), found.get(4).map_or("", |port| port.as_str()));
        let path = found[5].split(['?', '#', '[']).next().unwrap_or_default();
        // A mark's closing bracket is still to come.
        let mark = found[5].rfind("[secret:").map_or("", |at| &found[5][at..]);
        format!(
            "{}{}{host}{port}{}{mark}",
            &found[1],
            login.unwrap_or_default(),
            parts(path, aliases, &BTreeSet::new())
        )
    });

    let logins = pattern!(
        r"((?:[\pL0-9%+]|\\?[_.-])*[\pL0-9])(\\?@)((?:[A-Za-z0-9-]+\.)+[A-Za-z]{2,}|host-\d+)(?::([\w./-]+))?"
    );
    let text = logins.replace_all(&text, |found: &Captures| {
        let (user, host) = (aliases.of(&found[1], Sort::User), host(&found[3], aliases));
        let path = found.get(4).map(|path| format!(":{}", parts(path.as_str(), aliases, roots)));
        format!("{user}{}{host}{}", &found[2], path.unwrap_or_default())
    });

    let hosts = pattern!(
        r"(?:[A-Za-z0-9][A-Za-z0-9-]*\.)+(?:com|net|org|io|dev|ai|co|cloud|edu|gov|mil|biz|xyz|tech|site|online|internal|intra",
        r"|intranet|corp|lan|local|localdomain|example|invalid|eu|us|uk|de|fr|ca|au|ch|nl|jp|cn|ru|br|se)\b",
        r"|\b\d{1,3}(?:\.\d{1,3}){3}\b|\b[0-9a-fA-F]{4}:[0-9a-fA-F:]{3,}\b",
    );
    let text = hosts.replace_all(&text, |found: &Captures| {
        let (name, whole) = (&found[0], found.get_match());
        let (before, after) = (&text[..whole.start()], &text[whole.end()..]);
        let is_address = name.contains(':') || !name.contains(char::is_alphabetic);
        let is_code = after.starts_with(['(', '-'])
            || pattern!(r"^\.\w").is_match(after)
            || before.ends_with('.') && !before.ends_with("*.")
            || ["self.", "this.", "process.", "java."].iter().any(|start| name.starts_with(start));
        if is_code || is_address && name.parse::<IpAddr>().is_err() { name.to_owned() } else { host(name, aliases) }
    });

    let paths = pattern!(
        r#"(^|[ \t\r\n"'`(=,;>|{…\[]|[^A-Za-z]:|[A-Za-z]{2}:|\\[nt]|file://| -[A-Za-z]|@)"#,
        r"((?:\\?~|\$HOME|\b[A-Z]:)?(?:/(?:[\pL0-9.+@%-]|\\?_)+)+|(?:\b[A-Za-z]:|\\)(?:\\{1,2}[\pL0-9._+@%$-]+)+)",
        r"|-(?:home|Users)-[\w-]+",
    );
    let redacted = paths.replace_all(&text, |found: &Captures| {
        let Some(path) = found.get(2).map(|path| path.as_str()) else { return aliases.of(&found[0], Sort::Dir) };
        let bare = path.trim_end_matches('.');
        // One word after a slash is a command of the client's.
        let is_command = bare.rfind('/') == Some(0);
        let shown = if is_command { bare.to_owned() } else { parts(bare, aliases, roots) };
        format!("{}{shown}{}", &found[1], &path[bare.len()..])
    });
    redacted.into_owned()
}

fn host(name: &str, aliases: &mut Aliases) -> String {
    if is_public(name.trim_matches(['[', ']'])) { name.to_owned() } else { aliases.of(name, Sort::Host) }
}

/// Each part of a path, down to a project's folder.
fn parts(path: &str, aliases: &mut Aliases, roots: &BTreeSet<String>) -> String {
    let is_windows = !path.contains('/');
    let is_joint = |c: char| c == '/' || is_windows && c == '\\';
    let (mut shown, mut rest) = (String::new(), path);
    while !rest.is_empty() && !roots.contains(&shown) && !SYSTEM.contains(&shown.as_str()) {
        let start = rest.trim_start_matches(is_joint);
        shown += &rest[..rest.len() - start.len()];
        let (part, after) = start.split_at(start.find(is_joint).unwrap_or(start.len()));
        let file =
            part.rsplit_once('.').filter(|(stem, ending)| after.is_empty() && !stem.is_empty() && ending.len() <= 5);
        shown += &match file {
            Some((number, "md")) if shown.ends_with("/audits/") && number.parse::<u64>().is_ok() => part.to_owned(),
            _ if part.ends_with(':') || is_harmless(part) => part.to_owned(),
            Some((stem, ending)) => format!("{}.{ending}", aliases.of(stem, Sort::File)),
            None => aliases.of(part, Sort::Dir),
        };
        rest = after;
    }
    shown + rest
}
