//! Invented samples, on which `assize doctor` shows that the masks work.

use crate::{Masker, optional};

/// The type, and a text in which `«…»` is the secret. `{N}` is so many random letters and digits, `{Nx}` so many in
/// hex, and `{NX}` so many capitals and digits. They are filled in at run time, so that no scanner sees a leak.
const SECRETS: &[(&str, &str)] = &[
    ("age-key", "«AGE-SECRET-KEY-1{58X}»"),
    ("anthropic-key", "«sk-ant-api03-{93}AA»"),
    ("atlassian-token", "«ATATT3{180}={8X}»"),
    ("authorization", "-H 'Authorization: Bearer «{40x}»'"),
    ("authorization", "Authorization: Basic «{26}==»"),
    ("authorization", "{\"authorization\": \"Token «{40x}»\"}"),
    ("authorization", "Cookie: theme=dark; sessionid=«{32}»"),
    ("aws-key-id", "«AKIA{16X}»"),
    ("credential", "aws_secret_access_key = «{20}/{19}»"),
    ("credential", "aws configure set aws_secret_access_key «{40}»"),
    ("credential", "AccountName=shop;AccountKey=«{86}==»;"),
    ("credential", "X-Api-Key: «{32x}»"),
    ("credential", "deploy --token «{24}» --prod"),
    ("credential", "https://example.com/maps?key=«{32}»&z=1"),
    ("credential", "https://example.com/a?sv=2&sig=«{20}%2B{22}%3D»"),
    ("credential", "os.environ[\"API_KEY\"] = \"«{32}»\""),
    ("credential", "const API_TOKEN: &str = \"«{32}»\";"),
    ("credential", "SECRET_KEY = '«k!7@{4}#b$c%d^e&{4}*g(h)i_j»'"),
    ("credential", "PAGERDUTY_BROWSER_TOKEN=«{32}»"),
    ("credential", "STRIPE_SECRET_PROD=«{32}»"),
    ("credential", "HEROKU_API_KEY=«{8x}-{4x}-{4x}-{4x}-{12x}»"),
    ("credential", "{\"auth\": \"«{32}»\"}"),
    ("credential", "privateKey: '«0x{64x}»'"),
    ("databricks-token", "«dapi{32x}»"),
    ("digitalocean-token", "«dop_v1_{64x}»"),
    ("discord-webhook", "https://discord.com/api/webhooks/111222333444555666/«{68}»"),
    ("docker-token", "«dckr_pat_{27}»"),
    ("doppler-token", "«dp.st.prod.{43}»"),
    ("github-token", "«ghp_{36}»"),
    ("github-token", "«github_pat_{22}_{59}»"),
    ("github-token", "\u{1b}[32m«gho_{36}»\u{1b}[0m"),
    ("github-token", "next%3D«ghs_{36}»"),
    ("gitlab-token", "«glpat-{20}»"),
    ("google-key", "«AIza{35}»"),
    ("google-token", "«ya29.{100}»"),
    ("grafana-token", "«glsa_{32}_{8x}»"),
    ("groq-key", "«gsk_{52}»"),
    ("huggingface-token", "«hf_{34}»"),
    ("jwt", "«eyJ{33}.eyJ{60}.{43}»"),
    ("linear-key", "«lin_api_{40}»"),
    ("notion-token", "«ntn_{46}»"),
    ("npm-token", "«npm_{36}»"),
    ("openai-key", "«sk-proj-{120}»"),
    ("password", "DB_PASSWORD=«Tr0ub{4}&3»"),
    ("password", "PASSPHRASE=\"«tall {5} horse»\""),
    ("password", "The password is «hunter{4}2»."),
    ("password", "<password>«{12}»</password>"),
    ("password", "- name: DB_PASSWORD\n  value: «{12}7»"),
    ("password", "user=app pass=«{24}»"),
    ("password", "Server=db;Pwd=«{12}7»;"),
    ("password", "psql --password «p4ss!{4}» shop"),
    ("password", "curl -s https://example.com -u admin:«{10}»"),
    ("password", "mysql -u root -p«{10}» shop"),
    ("password", "sshpass -p '«{10}»' ssh db"),
    ("password", "docker login -u ci -p «{10}» registry"),
    ("password", "redis-cli -h db -a «{10}» ping"),
    ("password", "CREATE USER app WITH PASSWORD '«{10}»';"),
    ("password", "machine example.com login ci password «{10}»"),
    ("password", "db:5432:shop:app:«{12}7»"),
    ("perplexity-key", "«pplx-{48}»"),
    ("postman-key", "«PMAK-{24x}-{34x}»"),
    ("private-key", "«-----BEGIN {0}OPENSSH PRIVATE KEY-----\n{70}\n{70}\n-----END OPENSSH PRIVATE KEY-----»"),
    ("private-key", "\"«-----BEGIN {0}PRIVATE KEY-----\\n{64}\\n{64}\\n-----END PRIVATE KEY-----»\\n\""),
    (
        "private-key",
        "«-----BEGIN {0}PGP PRIVATE KEY BLOCK-----\n\n{64}\n{8}\n={4}\n-----END PGP PRIVATE KEY BLOCK-----»",
    ),
    ("private-key", "Private-Lines: 1«\n{48}»"),
    ("private-key", "data: «LS0tLS1CRUdJTiBSU0EgUFJJVkFURS{200}»"),
    ("pypi-token", "«pypi-AgEIcHlwaS5vcmc{80}»"),
    ("replicate-token", "«r8_{37}»"),
    ("rubygems-key", "«rubygems_{48x}»"),
    ("sendgrid-key", "«SG.{22}.{43}»"),
    ("sentry-token", "«sntryu_{64x}»"),
    ("shopify-token", "«shpat_{32x}»"),
    ("slack-token", "«xoxb-111222333444-555666777888-{24}»"),
    ("slack-webhook", "https://hooks.slack.com/services/«T{10X}/B{10X}/{24}»"),
    ("stripe-key", "«sk_live_{24}»"),
    ("supabase-key", "«sbp_{40x}»"),
    ("tailscale-key", "«tskey-auth-{12}-{32}»"),
    ("telegram-token", "https://api.telegram.org/bot111222333:«AA{33}»/getMe"),
    ("terraform-token", "app.atlasv1.«{67}»"),
    ("url-password", "postgres://app:«{6}@{6}»@db/shop"),
    ("url-password", "https://«{40x}»@example.com/a.git"),
    ("vault-token", "«hvs.{90}»"),
    ("xai-key", "«xai-{80}»"),
];

/// The numbers are their issuers' own specimens.
const PERSONAL: &[(&str, &str)] = &[
    ("email", "Write to «someone@example.com»."),
    ("card", "card «4111 1111 1111 1111», exp. 12/30"),
    ("social-insurance", "SSN «078-05-1120»"),
    ("social-insurance", "SIN «046 454 286»"),
    ("health-insurance", "NHS «943 476 5919»"),
];

const HARMLESS: &[&str] = &[
    "GITHUB_TOKEN=<your token>",
    "API_KEY=${API_KEY}",
    "postgres://user:password@localhost/db",
    "password = request.form.get('password')",
    "commit f{39x}",
    "sha256:f{63x}",
    "cache_key = f{39x}",
];

/// One sample, and whether the masks made the right thing of it.
pub struct Trial {
    /// The type that must take its place. None for a placeholder or a hash, which must stay.
    pub mask: Option<&'static str>,
    pub has_passed: bool,
}

/// Tries the masks that are in force.
pub fn trials() -> Vec<Trial> {
    let is_on = |mask: &&(&str, &str)| optional::in_force().is_some_and(|masks| masks.personal.contains(mask.0));
    let hidden = SECRETS.iter().map(|sample| (crate::mark::OPENING, sample));
    let hidden = hidden.chain(PERSONAL.iter().filter(is_on).map(|sample| (optional::OPENING, sample)));
    let hidden = hidden.map(|(opening, &(mask, template))| {
        let (text, wanted) = sample(template, &format!("{opening}{mask}]"), 0);
        // The user's own patterns may hide more of the text around it, or give it their own name.
        let (wanted, masked) = (optional::mask(wanted.into()), Masker::default().mask(&text));
        let is_gone = || filled(template, 0).split(['«', '»']).nth(1).is_some_and(|value| !masked.contains(value));
        Trial { mask: Some(mask), has_passed: masked == wanted || opening == optional::OPENING && is_gone() }
    });
    let kept = HARMLESS.iter().map(|template| {
        let text = filled(template, 0);
        Trial { mask: None, has_passed: crate::patterns::find(&text).is_empty() }
    });
    hidden.chain(kept).collect()
}

/// The text with its secret, and with the mark.
fn sample(template: &str, mark: &str, seed: u32) -> (String, String) {
    let text = filled(template, seed);
    let parts: Vec<&str> = text.split(['«', '»']).collect();
    (parts.concat(), [parts[0], mark, parts[2]].concat())
}

fn filled(template: &str, seed: u32) -> String {
    let mut random = blake3::Hasher::new().update(template.as_bytes()).update(&seed.to_le_bytes()).finalize_xof();
    let mut parts = template.split('{');
    let mut text = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let hole = part.split_once('}').and_then(|(hole, rest)| {
            let letters = if hole.ends_with('x') {
                16
            } else if hole.ends_with('X') {
                36
            } else {
                62
            };
            Some((hole.trim_end_matches(['x', 'X']).parse::<usize>().ok()?, letters, rest))
        });
        let Some((length, letters, rest)) = hole else {
            text.extend(["{", part]);
            continue;
        };
        let mut bytes = vec![0; length];
        random.fill(&mut bytes);
        let alphabet = b"0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
        let drawn: String = bytes.iter().map(|byte| char::from(alphabet[usize::from(byte % letters)])).collect();
        text.extend([if letters == 36 { drawn.to_uppercase() } else { drawn }.as_str(), rest]);
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_type_has_a_sample() {
        for pattern in crate::patterns::PATTERNS {
            assert!(SECRETS.iter().any(|(kind, _)| *kind == pattern.kind), "{}", pattern.kind);
        }
        assert!(trials().iter().all(|trial| trial.has_passed));
    }

    #[test]
    fn samples_are_masked_whatever_their_random_part_and_only_once() {
        let mut missed = Vec::new();
        for ((kind, template), seed) in SECRETS.iter().flat_map(|sample| (0..100).map(move |seed| (sample, seed))) {
            let (text, wanted) = sample(template, &format!("[secret:{kind}]"), seed);
            if crate::mask(&text) != wanted || crate::mask(&wanted) != wanted {
                missed.push((template, crate::mask(&text).into_owned()));
            }
        }
        missed.dedup_by_key(|(template, _)| *template);
        assert!(missed.is_empty(), "{missed:#?}");
    }
}
