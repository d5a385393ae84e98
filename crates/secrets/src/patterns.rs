//! The forms of secrets. One pass finds their anchors, and only there is a pattern tried.

use std::ops::Range;
use std::sync::{LazyLock, OnceLock};

use regex::bytes::{Regex, RegexBuilder};

use crate::anchors::Anchors;
use crate::naming::{self, Named};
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
    /// A password that its place in a command or a file gives away, whatever it looks like.
    Placed,
    /// The end of a key whose start was cut away.
    KeyTail,
}

/// How far a program's name may be from the password among its arguments.
const LONGEST_COMMAND: usize = 1 << 10;

const fn prefixed(kind: &'static str, anchors: &'static [&'static str], form: &'static str) -> Pattern {
    Pattern { kind, anchors, form, check: Check::Prefixed }
}

const fn placed(anchors: &'static [&'static str], form: &'static str) -> Pattern {
    Pattern { kind: "password", anchors, form, check: Check::Placed }
}

const fn random(kind: &'static str, anchors: &'static [&'static str], form: &'static str) -> Pattern {
    Pattern { kind, anchors, form, check: Check::Random }
}

/// What may stand between a name and its value: in code, JSON, YAML, XML, a URL or a list of variables.
macro_rules! assigned {
    () => {
        concat!(
            r#"(?:_[A-Z0-9]{1,12}|_base)?\\?["']?(?:\]?(?:: ?&?[A-Za-z]{3,6} =|[ \t]*(?::=|=>|[:=]|%3[Dd]))|>"#,
            r#"|\s+value[:=])[ \t]*"#,
        )
    };
}

/// An anchor belongs to one pattern, and hides any other that starts within it.
pub(crate) const PATTERNS: &[Pattern] = &[
    prefixed("github-token", &["ghp_", "gho_", "ghu_", "ghs_", "ghr_"], r"gh._[A-Za-z0-9]{30,}"),
    prefixed("github-token", &["github_pat_"], r"github_pat_\w{40,}"),
    prefixed(
        "gitlab-token",
        &["glpat-", "gldt-", "glrt-", "glptt-", "gloas-", "glcbt-"],
        r"gl[a-z]+-[\w-]{20,}(?:\.\w\w\.\w{9})?",
    ),
    prefixed("aws-key-id", &["AKIA", "ASIA"], r"A.IA[A-Z0-9]{16}\b"),
    prefixed("anthropic-key", &["sk-ant-"], r"sk-ant-[\w-]{24,}"),
    prefixed("openai-key", &["sk-"], r"sk-(?:(?:proj|svcacct|admin|or-v1)-[\w-]{24,}|[A-Za-z0-9]{32,})"),
    prefixed("stripe-key", &["sk_live_", "rk_live_", "sk_test_", "rk_test_", "whsec_"], r"[a-z_]+_[A-Za-z0-9]{20,}"),
    prefixed("slack-token", &["xox", "xapp-"], r"(?:xox[abcdeprs]|xapp)-[A-Za-z0-9-]{20,}"),
    prefixed("slack-webhook", &["hooks.slack.com/"], r"hooks\.slack\.com/[a-z]+/([A-Za-z0-9/]{30,})"),
    prefixed("google-key", &["AIza"], r"AIza[\w-]{35}"),
    prefixed("google-token", &["ya29.", "GOCSPX-"], r"(?:ya29\.|GOCSPX-)[\w.-]{24,}"),
    prefixed("npm-token", &["npm_"], r"npm_[A-Za-z0-9]{36,}"),
    prefixed("pypi-token", &["pypi-"], r"pypi-Ag[\w-]{40,}"),
    prefixed("huggingface-token", &["hf_"], r"hf_[A-Za-z0-9]{30,}"),
    prefixed("sendgrid-key", &["SG."], r"SG\.[\w-]{20,}\.[\w-]{30,}"),
    prefixed("age-key", &["AGE-SECRET-KEY-"], r"AGE-SECRET-KEY-1[A-Z0-9]{50,}"),
    prefixed("atlassian-token", &["ATATT3"], r"ATATT3[\w=-]{60,}"),
    prefixed("databricks-token", &["dapi"], r"dapi[0-9a-f]{32}(?:-\d)?\b"),
    prefixed("digitalocean-token", &["dop_v1_", "doo_v1_", "dor_v1_"], r"do._v1_[0-9a-f]{60,}"),
    prefixed("discord-webhook", &["api/webhooks/"], r"api/webhooks/\d{15,}/([\w-]{50,})"),
    prefixed("docker-token", &["dckr_"], r"dckr_[po]at_[\w-]{24,}"),
    prefixed("doppler-token", &["dp.pt.", "dp.st.", "dp.ct."], r"dp\..t\.(?:[\w-]+\.)?[A-Za-z0-9]{40,}"),
    prefixed("grafana-token", &["glsa_", "glc_"], r"glsa_[A-Za-z0-9]{32}_[0-9a-f]{8}|glc_[A-Za-z0-9+/=]{32,}"),
    prefixed("groq-key", &["gsk_"], r"gsk_[A-Za-z0-9]{40,}"),
    prefixed("linear-key", &["lin_api_"], r"lin_api_[A-Za-z0-9]{32,}"),
    prefixed("notion-token", &["ntn_"], r"ntn_[A-Za-z0-9]{40,}"),
    prefixed("perplexity-key", &["pplx-"], r"pplx-[A-Za-z0-9]{40,}"),
    prefixed("postman-key", &["PMAK-"], r"PMAK-[0-9a-f]{24}-[0-9a-f]{34}"),
    prefixed("replicate-token", &["r8_"], r"r8_[A-Za-z0-9]{36,}"),
    prefixed("rubygems-key", &["rubygems_"], r"rubygems_[0-9a-f]{48}"),
    prefixed("sentry-token", &["sntry"], r"sntry[su]_[\w+/=]{40,}"),
    prefixed("shopify-token", &["shpat_", "shpss_", "shpca_", "shppa_"], r"shp.._[0-9a-fA-F]{32,}"),
    prefixed("supabase-key", &["sbp_", "sb_secret_"], r"sbp_[0-9a-f]{40}|sb_secret_[\w-]{24,}"),
    prefixed("tailscale-key", &["tskey-"], r"tskey-[a-z]+-[A-Za-z0-9]+-[A-Za-z0-9]{20,}"),
    prefixed("vault-token", &["hvs.", "hvb."], r"hv.\.[\w-]{24,}"),
    prefixed("xai-key", &["xai-"], r"xai-[A-Za-z0-9]{60,}"),
    random("telegram-token", &[":AA"], r":(AA[\w-]{32,33})(?:[^\w+=-]|$)"),
    random("terraform-token", &[".atlasv1."], r"\.atlasv1\.([\w=-]{50,})"),
    // Signed, or encrypted.
    prefixed("jwt", &["eyJ"], r"eyJ[\w-]{8,}\.(?:eyJ[\w-]{8,}\.[\w-]{16,}|[\w-]*\.[\w-]{16,}\.[\w-]{16,}\.[\w-]{16,})"),
    prefixed("private-key", &["Private-Lines: "], r"Private-Lines: \d+((?:(?:\s|\\[nr])+[A-Za-z0-9+/=]{20,})+)"),
    // A key in PEM that was put into base64 once more, as in a kubeconfig.
    prefixed(
        "private-key",
        &["LS0tLS1CRUdJTi"],
        r"LS0tLS1CRUdJTi(?:BSU0EgUFJJVkFURS|BFQyBQUklWQVRF|BQUklWQVRF|BPUEVOU1NIIFBSSVZBVEU)[A-Za-z0-9+/=]{40,}",
    ),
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
        form: r#"://(?:[^\s:/'"\[]*:([^\s/'"]{4,})|(\w{20,}):?)@"#,
        check: Check::Password,
    },
    // A line of `.pgpass`.
    Pattern {
        kind: "password",
        anchors: &[":5432:"],
        form: r":5432:[\w*-]+:[\w*-]+:([^\s\\]{4,})",
        check: Check::Password,
    },
    placed(&["machine "], r"machine \S+\s+login \S+\s+password ([^\s\\]{4,})"),
    placed(
        &["curl "],
        r#"curl(?:[^\n|]|\\\n)*? (?:-[a-zA-Z]*u ?|--(?:proxy-)?user[ =])\\?["']?[^\s:"']*:([^\s"'`\\]{4,})"#,
    ),
    placed(&["mysql", "mariadb"], r#"m[a-z]+(?: [^\n|;&]*?)? -p\\?["']?([^\s"'`\\]{4,})"#),
    placed(&["sshpass -p"], r#"sshpass -p ?\\?["']?([^\s"'`\\]{4,})"#),
    placed(&["docker login", "podman login", "az login"], r#"[^\n|;&]*? -p \\?["']?([^\s"'`\\-][^\s"'`\\]{3,})"#),
    placed(&["redis-cli"], r#"[^\n|;&]*? (?:-a|--pass) \\?["']?([^\s"'`\\]{4,})"#),
    placed(&["IDENTIFIED BY '", "PASSWORD '"], r"[A-Z ]+'([^\s']{4,})'"),
    random("authorization", &["Bearer ", "bearer ", "Basic "], r"(?:.earer|Basic) +([\w.~+/=-]{16,})"),
    random(
        "authorization",
        &["uthorization"],
        r#"uthorization\\?["']?\]? ?[:=,] *\\?["']?(?:[A-Za-z-]{3,12} )?([\w.~+/=-]{12,})"#,
    ),
    random(
        "authorization",
        &["ookie: "],
        r#"ookie: (?:[^\s;"']+; ?)*?[\w.-]*(?i:sess|sid|auth|login|remember)[\w.-]*=([\w.~+/=%-]{16,})"#,
    ),
    Pattern {
        kind: "password",
        anchors: &[
            "assword",
            "ASSWORD",
            "asswd",
            "ASSWD",
            "assphrase",
            "ASSPHRASE",
            "_PASS",
            "_PWD",
            "_pass",
            "_pwd",
            "Pwd=",
            "pass=",
            "PASS=",
        ],
        form: concat!(
            "[_A-Za-z][A-Za-z]{1,24}(?:",
            assigned!(),
            r#"(?:\\?"([^"\n\\]{6,80})\\?"|'([^'\n]{6,80})'|([^\s"'`\\,;<]{6,}))"#,
            r#"| \\?["']([^\s"'\\]{6,})\\?["']|(?: is)? `?([\w!#%*+@^-]{8,}))"#,
        ),
        check: Check::Password,
    },
    random(
        "credential",
        &[
            "token",
            "Token",
            "TOKEN",
            "secret",
            "Secret",
            "SECRET",
            "_key",
            "_KEY",
            "-key",
            "Key",
            "ikey",
            "IKEY",
            "?key",
            "&key",
            "_auth",
            "_AUTH",
            "\"auth\"",
            "redential",
            "REDENTIAL",
            "&sig",
            "-Signature",
        ],
        concat!(
            r#".[A-Za-z]{2,9}(?:-data)?(?:"#,
            assigned!(),
            r#"| is | )\\?(?:["']([^\s"'\\:{<\[,;]{20,})\\?["']|["'`]?((?:[\w.~+/=-]|%[0-9A-F]{2}){16,}))"#
        ),
    ),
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
    let (mut found, mut refused_until): (Vec<(Range<usize>, &str)>, usize) = (Vec::new(), 0);
    for (anchor, index) in ANCHORS.find_in(text) {
        let is_inside_last =
            found.last().is_some_and(|(range, _)| range.start < anchor.start && anchor.end <= range.end);
        if !is_inside_last && let Some(range) = secret_at(text, anchor.start, index, &mut refused_until) {
            found.push((range, PATTERNS[index].kind));
        }
    }
    found
}

/// `refused_until` is the end of the last long value that was no secret. Each name within it would lead there again.
fn secret_at(text: &str, start: usize, index: usize, refused_until: &mut usize) -> Option<Range<usize>> {
    let pattern = &PATTERNS[index];
    let before = &text[..start];
    if pattern.check == Check::Prefixed && !naming::starts_word(before) {
        return None;
    }
    let is_named = matches!(pattern.check, Check::Random | Check::Password);
    if is_named && start < *refused_until {
        return None;
    }
    let form = FORMS[index].get_or_init(|| {
        RegexBuilder::new(&format!("^(?:{})", pattern.form))
            .unicode(false)
            .build()
            .expect("the tests compile every form")
    });
    let end = if pattern.check == Check::Placed { text.len().min(start + LONGEST_COMMAND) } else { text.len() };
    let rest = &text.as_bytes()[start..end];
    // Far cheaper than captures, and most anchors are ordinary words.
    let captures = form.is_match(rest).then(|| form.captures(rest))??;
    let secret = captures.iter().skip(1).flatten().next().or(captures.get(0))?;
    let range = start + secret.start()..start + secret.end();
    let value = text.get(range.clone())?;
    let named = || Named::at(text, start, range.clone());
    let is_secret = match pattern.check {
        Check::Prefixed => pattern.kind == "private-key" || !plausible::is_sample(value),
        Check::Random => named().is_credential(),
        Check::Password => named().is_password(),
        Check::Placed => plausible::is_password(value, true),
        Check::KeyTail => return key_body_start(before).map(|body| body..range.end),
    };
    if is_named && !is_secret && range.len() > LONGEST_COMMAND {
        *refused_until = range.end;
    }
    is_secret.then_some(range)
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
