//! The forms of secrets. One pass finds their anchors, and only there is a pattern tried.

use std::ops::Range;
use std::sync::{LazyLock, OnceLock};

use regex::bytes::{Regex, RegexBuilder};

use crate::anchors::Anchors;
use crate::plausible;

pub(crate) struct Pattern {
    pub kind: &'static str,
    anchors: &'static [&'static str],
    /// Matched at the anchor. The secret is the group that took part, else the whole match.
    form: &'static str,
    check: Check,
}

#[derive(Clone, Copy, PartialEq)]
enum Check {
    /// A provider's prefix, at the start of a word.
    Prefixed,
    /// A value that its name makes a secret. It must look random.
    Random,
    /// A value that its name makes a password. People choose poor ones.
    Password,
    /// The end of a key whose start was cut away.
    KeyTail,
}

const fn prefixed(kind: &'static str, anchors: &'static [&'static str], form: &'static str) -> Pattern {
    Pattern { kind, anchors, form, check: Check::Prefixed }
}

pub(crate) const PATTERNS: &[Pattern] = &[
    prefixed("github-token", &["ghp_", "gho_", "ghu_", "ghs_", "ghr_"], r"gh._[A-Za-z0-9]{30,}"),
    prefixed("github-token", &["github_pat_"], r"github_pat_\w{40,}"),
    prefixed("gitlab-token", &["glpat-"], r"glpat-[\w-]{20,}"),
    prefixed("aws-key-id", &["AKIA", "ASIA"], r"A.IA[A-Z0-9]{16}\b"),
    prefixed("anthropic-key", &["sk-ant-"], r"sk-ant-[\w-]{24,}"),
    prefixed("openai-key", &["sk-"], r"sk-(?:(?:proj|svcacct|admin|or-v1)-[\w-]{24,}|[A-Za-z0-9]{32,})"),
    prefixed("stripe-key", &["sk_live_", "rk_live_", "sk_test_", "whsec_"], r"[a-z_]+_[A-Za-z0-9]{20,}"),
    prefixed("slack-token", &["xoxb-", "xoxp-", "xoxa-", "xoxs-", "xapp-"], r"x...-[A-Za-z0-9-]{20,}"),
    prefixed("slack-webhook", &["hooks.slack.com/"], r"hooks\.slack\.com/services/([A-Za-z0-9/]{30,})"),
    prefixed("google-key", &["AIza"], r"AIza[\w-]{35}"),
    prefixed("google-token", &["ya29.", "GOCSPX-"], r"(?:ya29\.|GOCSPX-)[\w.-]{24,}"),
    prefixed("npm-token", &["npm_"], r"npm_[A-Za-z0-9]{36,}"),
    prefixed("pypi-token", &["pypi-"], r"pypi-Ag[\w-]{40,}"),
    prefixed("huggingface-token", &["hf_"], r"hf_[A-Za-z0-9]{30,}"),
    prefixed("sendgrid-key", &["SG."], r"SG\.[\w-]{20,}\.[\w-]{30,}"),
    prefixed("jwt", &["eyJ"], r"eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]{16,}"),
    // Lines may be numbered, quoted or joined by a written `\n`, and the end may be cut away.
    prefixed(
        "private-key",
        &["-----BEGIN "],
        r#"-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----(?:\s+[A-Z][A-Za-z-]+: [^\n]*)*(?:(?:\\[nr]|[\s\d"',+>|:-]|\xE2\x86\x92)*[A-Za-z0-9+/=]{30,})+(?:[^-]{0,90}-----END [A-Z ]*-----)?"#,
    ),
    Pattern {
        kind: "private-key",
        anchors: &["-----END "],
        form: r"-----END [A-Z ]*PRIVATE KEY[A-Z ]*-----",
        check: Check::KeyTail,
    },
    Pattern {
        kind: "url-password",
        anchors: &["://"],
        form: r#"://[^\s:/@'"\[]*:([^\s/@'"]{4,})@"#,
        check: Check::Password,
    },
    // A line of `.pgpass`.
    Pattern {
        kind: "password",
        anchors: &[":5432:"],
        form: r":5432:[\w*-]+:[\w*-]+:([^\s\\]{4,})",
        check: Check::Password,
    },
    Pattern {
        kind: "authorization",
        anchors: &["Bearer ", "bearer ", "Basic ", "ion: token "],
        form: r"(?:.earer|Basic|ion: token) +([\w.~+/=-]{16,})",
        check: Check::Random,
    },
    Pattern {
        kind: "password",
        anchors: &["assword", "ASSWORD", "asswd", "ASSWD", "assphrase", "ASSPHRASE", "_PASS", "_PWD"],
        form: r#"[_A-Za-z][A-Za-z]+(?:\\?["']?[ \t]*(?::=|=>|[:=])[ \t]*(?:\\?"([^"\s\\]{6,})\\?"|'([^'\s]{6,})'|([^\s"'`\\,;]{6,}))|(?: is)? `?([A-Za-z0-9]{12,})\b)"#,
        check: Check::Password,
    },
    Pattern {
        kind: "credential",
        anchors: &[
            "token", "Token", "TOKEN", "secret", "Secret", "SECRET", "_key", "_KEY", "-key", "-Key", "iKey", "ikey",
            "IKEY", "ssKey", "tKey",
        ],
        form: r#"[\w-][A-Za-z]{3,5}(?:_BASE|_base)?\\?["']?[ \t]*(?::=|=>|[:=]| is )[ \t]*\\?["'`]?([\w.~+/=-]{16,})"#,
        check: Check::Random,
    },
];

/// Every anchor, and the pattern that each belongs to.
static ANCHORS: LazyLock<Anchors> = LazyLock::new(|| {
    let owned =
        |(index, pattern): (usize, &'static Pattern)| pattern.anchors.iter().map(move |anchor| (*anchor, index));
    Anchors::new(PATTERNS.iter().enumerate().flat_map(owned))
});

/// Most patterns are never needed, so each is compiled on first use.
static FORMS: [OnceLock<Regex>; PATTERNS.len()] = [const { OnceLock::new() }; PATTERNS.len()];

/// The place and type of each secret. They may overlap.
pub(crate) fn find(text: &str) -> Vec<(Range<usize>, &'static str)> {
    let mut found: Vec<(Range<usize>, &str)> = Vec::new();
    for (anchor, index) in ANCHORS.find_in(text) {
        let is_inside_last =
            found.last().is_some_and(|(range, _)| range.start < anchor.start && anchor.end <= range.end);
        if !is_inside_last && let Some(range) = secret_at(text, anchor.start, index) {
            found.push((range, PATTERNS[index].kind));
        }
    }
    found
}

fn secret_at(text: &str, start: usize, index: usize) -> Option<Range<usize>> {
    let pattern = &PATTERNS[index];
    let before = &text[..start];
    let starts_word =
        !before.ends_with(|c: char| c.is_ascii_alphanumeric()) || before.ends_with("\\n") || before.ends_with("\\t");
    if pattern.check == Check::Prefixed && !starts_word {
        return None;
    }
    let form = FORMS[index].get_or_init(|| {
        RegexBuilder::new(&format!("^(?:{})", pattern.form))
            .unicode(false)
            .build()
            .expect("the tests compile every form")
    });
    let rest = &text.as_bytes()[start..];
    // Far cheaper than captures, and most anchors are ordinary words.
    let captures = form.is_match(rest).then(|| form.captures(rest))??;
    let secret = captures.iter().skip(1).flatten().next().or(captures.get(0))?;
    let range = start + secret.start()..start + secret.end();
    let (value, after) = (text.get(range.clone())?, &text[range.end..]);
    let is_quoted = text[..range.start].ends_with(['"', '\'']);
    // `DB_PASSWORD=x` is a setting, where `password=x` may be code.
    let is_setting = text[..range.start].ends_with('=')
        && !text[start..range.start].contains(|c: char| c.is_lowercase() || c == ' ')
        && !value.contains(['(', '.']);
    match pattern.check {
        Check::Prefixed => (pattern.kind == "private-key" || !plausible::is_sample(value)).then_some(range),
        Check::Random => ((plausible::is_random(value) || is_setting && plausible::is_one_long_word(value))
            && !after.starts_with(['(', '[']))
        .then_some(range),
        Check::Password => {
            plausible::is_password(value, is_quoted || is_setting || after.starts_with('@')).then_some(range)
        }
        Check::KeyTail => key_body_start(before).map(|body| body..range.end),
    }
}

/// Where the lines of base64 that end `before` begin.
fn key_body_start(before: &str) -> Option<usize> {
    let is_base64 = |c: char| c.is_ascii_alphanumeric() || "+/=".contains(c);
    let is_long = |line: &str| line.chars().rev().take_while(|&c| is_base64(c)).count() >= 30;
    let (mut end, mut start) = (before.rfind('\n')?, None);
    for (from_last, line) in before[..end].rsplit('\n').enumerate() {
        end -= line.len();
        if is_long(line.trim_end()) {
            start = Some(end);
        } else if from_last > 0 {
            break;
        }
        end = end.saturating_sub(1);
    }
    start
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_form_compiles_and_its_anchor_alone_is_no_secret() {
        for anchor in super::PATTERNS.iter().flat_map(|pattern| pattern.anchors) {
            assert!(super::find(anchor).is_empty(), "{anchor}");
        }
    }
}
