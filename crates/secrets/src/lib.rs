//! Internal to assize, with no stable API: finding secrets and replacing each with its type.
#![doc(hidden)]

mod anchors;
mod fingerprint;
mod mark;
mod masker;
mod naming;
mod optional;
mod patterns;
mod personal;
mod plausible;
mod samples;

use std::borrow::Cow;
use std::ops::Range;

pub use fingerprint::{Key, Seen};
pub use mark::{Mark, marks, names_of_marks};
pub use masker::Masker;
pub use optional::{Masks, optional_masks, version};
pub use samples::{Trial, trials};

/// Raise this when masks change what they replace: steps are comparable only under equal masks.
pub const VERSION: u32 = 2;

/// The text with each secret replaced by `[secret:TYPE]`, and what the user's masks find by `[masked:NAME]`.
pub fn mask(text: &str) -> Cow<'_, str> {
    replace(text, patterns::find(text))
}

fn replace<'t>(text: &'t str, secrets: Vec<(Range<usize>, &str)>) -> Cow<'t, str> {
    optional::mask(put_marks(text, mark::OPENING, secrets))
}

fn put_marks<'t>(text: &'t str, opening: &str, mut secrets: Vec<(Range<usize>, &str)>) -> Cow<'t, str> {
    if secrets.is_empty() {
        return Cow::Borrowed(text);
    }
    // Where two overlap, the one whose form proves its type names it.
    secrets.sort_by_key(|(range, kind)| (range.start, Mark::is_generic_kind(kind)));
    let (mut masked, mut done) = (String::with_capacity(text.len()), 0);
    for (range, kind) in secrets {
        if range.start >= done {
            masked.extend([&text[done..range.start], opening, kind, "]"]);
        }
        done = done.max(range.end);
    }
    masked.push_str(&text[done..]);
    Cow::Owned(masked)
}

/// Masks a string in place.
pub fn mask_in_place(text: &mut String) {
    if let Cow::Owned(masked) = mask(text) {
        *text = masked;
    }
}

/// Masks every string of a JSON value, the names of its fields too.
pub fn mask_json(value: &mut serde_json::Value) {
    use serde_json::Value;
    match value {
        Value::String(text) => mask_in_place(text),
        Value::Array(items) => items.iter_mut().for_each(mask_json),
        Value::Object(fields) => {
            for (name, mut field) in std::mem::take(fields) {
                mask_json(&mut field);
                // Alone, the value would lack the name that gives it away.
                if let Value::String(text) = &mut field
                    && let Some(masked) = mask(&format!("{name}: \"{text}\"")).strip_prefix(&format!("{name}: \""))
                {
                    *text = masked.strip_suffix('"').unwrap_or(masked).to_owned();
                }
                fields.insert(mask(&name).into_owned(), field);
            }
        }
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Random characters. Samples are put together at run time, so that no scanner takes them for real keys.
    const BODY: &str = "q7Rm2Zk9Lw4Tn8Vb1Xc5Hd3Jf6Gs0PyAeUiO";

    #[test]
    fn replaces_secrets_by_their_type() {
        let upper = BODY.to_uppercase();
        for (text, masked) in [
            (format!("GITHUB_TOKEN=ghp_{BODY}"), "GITHUB_TOKEN=[secret:github-token]"),
            (format!("id AKIA{} ok", &upper[..16]), "id [secret:aws-key-id] ok"),
            (format!("aws_secret_access_key = {BODY}/a+b"), "aws_secret_access_key = [secret:credential]"),
            (format!("sk-ant-api03-{BODY}"), "[secret:anthropic-key]"),
            (format!("\\nsk-proj-{BODY}"), "\\n[secret:openai-key]"),
            (format!("postgres://app:{BODY}@db/x"), "postgres://app:[secret:url-password]@db/x"),
            (format!("-H 'Authorization: Bearer {BODY}'"), "-H 'Authorization: Bearer [secret:authorization]'"),
            (format!("{{\"apiKey\": \"{BODY}\"}}"), "{\"apiKey\": \"[secret:credential]\"}"),
            (format!("eyJ{BODY}.eyJ{BODY}.{BODY}"), "[secret:jwt]"),
            (format!("mysql --password {BODY} db"), "mysql --password [secret:password] db"),
            ("DB_PASSWORD=Onlyletterswithoutend".to_owned(), "DB_PASSWORD=[secret:password]"),
            ("DB_PASSWORD=tr0ub4dor&3".to_owned(), "DB_PASSWORD=[secret:password]"),
            (
                format!("a\n-----BEGIN RSA PRIVATE KEY-----\n{BODY}\n{BODY}\n-----END RSA PRIVATE KEY-----\nb"),
                "a\n[secret:private-key]\nb",
            ),
            (format!("1\t-----BEGIN PRIVATE KEY-----\n2\t{BODY}{BODY}"), "1\t[secret:private-key]"),
            (format!("tail\n{BODY}{BODY}\nAb==\n-----END PRIVATE KEY-----"), "tail\n[secret:private-key]"),
        ] {
            assert_eq!(mask(&text), masked);
            assert_eq!(mask(masked), masked, "masking twice changes nothing");
        }
    }

    #[test]
    fn leaves_code_placeholders_and_hashes_alone() {
        for text in [
            "GITHUB_TOKEN=<your token>",
            "TOKEN=$GITHUB_TOKEN",
            "token = os.environ[\"GITHUB_TOKEN\"]",
            "password = request.form.get('password')",
            "password: string;",
            "API_KEY=your-api-key-goes-here-123",
            "postgres://user:password@localhost/db",
            "https://example.com:8080/a@b",
            "ghp_xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx",
            "commit 38a41161c43f2b8d72472ac99a2697ade28ac462",
            "max_tokens = 1000000000000000000",
            "a task-management-system-for-version-2-of-the-app",
            "if line == \"-----BEGIN RSA PRIVATE KEY-----\" {",
            "token = session_token_for_user_2",
            "PWD=/srv/app2/current",
            "const token = currentSessionTokenValue;",
            "cache_key = 38a41161c43f2b8d72472ac99a2697ade28ac462",
            "publicKey: 38a41161c43f2b8d72472ac99a2697ade28ac462",
            "TOKEN_HASH=38a41161c43f2b8d72472ac99a2697ade28ac462",
            "fix the token 38a41161c43f2b8d72472ac99a2697ade28ac462",
            "DB_PASSWORD_FILE=db-password.txt2",
            "use the --password option, or the login and password fields",
            "{\"password\": \"Password is required\"}",
            "docker run -u 1000:1000 mysql -P3306",
            "mysql -u root -p shop",
            "curl -u \"$USER:$TOKEN\" https://example.com",
            "FAIL_TO_PASS: tests/test_a1.py",
            "first_pass = items2",
            "BYPASS=enabled pass=120/123",
            "Authorization: Bearer YOUR_ACCESS_TOKEN",
            "ssh://git@example.com/a.git",
        ] {
            assert_eq!(mask(text), text);
        }
    }

    #[test]
    fn marks_are_found_again() {
        let kinds: Vec<_> = marks("a [secret:jwt] [secret:made-up] [secret:password]").map(|mark| mark.kind).collect();
        assert_eq!(kinds, ["jwt", "password"]);
    }
}
