//! Personal data. A number counts only if its check digit is right.

use std::ops::Range;
use std::sync::OnceLock;

use regex::bytes::{Regex, RegexBuilder};

pub(crate) const NAMES: [&str; 4] = ["email", "card", "social-insurance", "health-insurance"];
/// How far before a number its label may stand.
const LABEL_REACH: usize = 40;

struct Form {
    mask: &'static str,
    written: &'static str,
    /// A run of bare digits has the right check digit one time in ten, so it needs one of these words before it.
    labels: &'static [&'static str],
    is_valid: fn(&str) -> bool,
}

const fn social(written: &'static str, labels: &'static [&'static str], is_valid: fn(&str) -> bool) -> Form {
    Form { mask: "social-insurance", written, labels, is_valid }
}

const fn health(written: &'static str, labels: &'static [&'static str], is_valid: fn(&str) -> bool) -> Form {
    Form { mask: "health-insurance", written, labels, is_valid }
}

const FORMS: &[Form] = &[
    Form {
        mask: "email",
        written: r"(?:\w|[\xC3-\xD3][\x80-\xBF])(?:[\w.%+-]|[\xC3-\xD3][\x80-\xBF])*(?:@|%40)(?:[A-Za-z0-9-]+\.)+[A-Za-z]{2,}",
        labels: &[],
        is_valid: is_mailbox,
    },
    Form {
        mask: "card",
        written: r"\d{13,19}|\d{4}[ -]\d{4}[ -]\d{4}[ -]\d{4}|\d{4}[ -]\d{6}[ -]\d{4,5}",
        labels: &[],
        is_valid: is_card,
    },
    // The United States. There is no check digit, but some ranges are never given out.
    social(r"\d{3}-\d\d-\d{4}|\d{3} \d\d \d{4}|\d{9}", &["ssn", "social"], |number| {
        let digits = digits(number);
        !matches!(digits[..], [0, 0, 0, ..] | [6, 6, 6, ..] | [9, ..] | [_, _, _, 0, 0, ..] | [.., 0, 0, 0, 0])
    }),
    // Canada.
    social(r"\d{3}-\d{3}-\d{3}|\d{3} \d{3} \d{3}|\d{9}", &["sin", "nas", "social"], passes_luhn),
    // The United Kingdom, with no check digit.
    social(r"[A-CEGHJ-PR-TW-Z][A-CEGHJ-NPR-TW-Z](?:\d{6}| \d\d \d\d \d\d )[A-D]", &[], |_| true),
    // France.
    social(r"[12] ?\d\d ?\d\d ?\d\d ?\d{3} ?\d{3} ?\d\d", &["nir", "insee", "social", "sociale"], |number| {
        let digits = digits(number);
        97 - value(&digits[..13]) % 97 == value(&digits[13..])
    }),
    // Germany.
    social(r"\d\d ?\d{6} ?[A-Z] ?\d{3}", &[], |number| {
        ends_in_cross_sum(number, &[2, 1, 2, 5, 7, 1, 2, 1, 2, 1, 2, 1])
    }),
    // Switzerland.
    social(r"756\.\d{4}\.\d{4}\.\d\d|756\d{10}", &["ahv", "avs"], |number| {
        weighted(&digits(number), [1, 3].into_iter().cycle()).is_multiple_of(10)
    }),
    // Russia.
    social(r"\d{3}-\d{3}-\d{3}[ -]\d\d|\d{11}", &["snils", "снилс"], |number| {
        let digits = digits(number);
        weighted(&digits, (1..=9).rev()) % 101 % 100 == value(&digits[9..])
    }),
    // The NHS.
    health(r"\d{3} \d{3} \d{4}|\d{3}-\d{3}-\d{4}|\d{10}", &["nhs", "health"], |number| {
        weighted(&digits(number), (1..=10).rev()).is_multiple_of(11)
    }),
    // Ontario, with its version code.
    health(r"(?:[1-9]\d{3}[ -]\d{3}[ -]\d{3}|[1-9]\d{9})(?:[ -]?[A-Z]{2}\b)?", &["ohip", "health", "hcn"], |number| {
        passes_luhn(number.trim_end_matches(char::is_alphabetic))
    }),
    // Australia.
    health(r"[2-6]\d{3} \d{5} \d|[2-6]\d{9}", &["medicare", "health"], |number| {
        let digits = digits(number);
        weighted(&digits[..8], [1, 3, 7, 9].into_iter().cycle()) % 10 == digits[8]
    }),
    // Germany.
    health(r"[A-Z]\d{9}", &[], |number| ends_in_cross_sum(number, &[1, 2, 1, 2, 1, 2, 1, 2, 1, 2])),
    // Medicare in the United States, with no check digit.
    health(
        r"[1-9][AC-HJKMNP-RT-Y][AC-HJKMNP-RT-Y\d]\d-[AC-HJKMNP-RT-Y][AC-HJKMNP-RT-Y\d]\d-[AC-HJKMNP-RT-Y]{2}\d\d",
        &[],
        |_| true,
    ),
];

static COMPILED: [OnceLock<Regex>; FORMS.len()] = [const { OnceLock::new() }; FORMS.len()];

/// The places of one mask's data. They may overlap.
pub(crate) fn find<'t>(mask: &'t str, text: &'t str) -> impl Iterator<Item = Range<usize>> + 't {
    FORMS.iter().zip(&COMPILED).filter(move |(form, _)| form.mask == mask).flat_map(move |(form, compiled)| {
        let build = || RegexBuilder::new(form.written).unicode(false).build().expect("the tests compile every form");
        let regex = compiled.get_or_init(build);
        let mut from = 0;
        std::iter::from_fn(move || {
            loop {
                let range = regex.find_at(text.as_bytes(), from)?.range();
                if form.fits(text, &range) {
                    from = range.end;
                    return Some(range);
                }
                // Another number may start in the next group of digits.
                let group = text.as_bytes()[range.clone()].iter().position(|&byte| byte == b' ');
                from = group.map_or(range.end, |space| range.start + space + 1);
            }
        })
    })
}

impl Form {
    fn fits(&self, text: &str, range: &Range<usize>) -> bool {
        let Some(found) = text.get(range.clone()) else { return false };
        let (before, after) = (&text[..range.start], &text[range.end..]);
        if self.mask == "email" {
            return (self.is_valid)(found);
        }
        let is_joined = |mut side: std::slice::Iter<u8>, next: fn(&mut std::slice::Iter<u8>) -> Option<u8>| {
            let (near, far) = (next(&mut side), next(&mut side));
            matches!(near, Some(b'.' | b'-')) && far.is_some_and(|byte| byte.is_ascii_hexdigit())
        };
        let stands_alone = crate::naming::starts_word(before)
            && !after.starts_with(|c: char| c.is_ascii_alphanumeric())
            && !is_joined(before.as_bytes().iter(), |side| side.next_back().copied())
            && !is_joined(after.as_bytes().iter(), |side| side.next().copied());
        let is_labelled = || {
            let near = before[before.floor_char_boundary(before.len().saturating_sub(LABEL_REACH))..].to_lowercase();
            let is_label = |word: &str| {
                self.labels.iter().any(|label| word == *label || label.len() > 5 && word.starts_with(label))
            };
            near.split(|c: char| !c.is_alphabetic()).any(is_label)
        };
        let needs_label = !self.labels.is_empty() && found.bytes().all(|byte| byte.is_ascii_digit());
        stands_alone
            && (!needs_label || is_labelled())
            && digits(found).iter().any(|&digit| digit > 0)
            && (self.is_valid)(found)
    }
}

/// Not a remote's login, an address that nobody reads, or an image such as `icon@2x.png`.
fn is_mailbox(address: &str) -> bool {
    let ending = address.rsplit('.').next().unwrap_or_default();
    !["git@", "noreply@", "no-reply@"].iter().any(|login| address.starts_with(login))
        && !["png", "jpg", "jpeg", "svg", "webp", "gif", "service", "patch", "tgz"].contains(&ending)
}

fn is_card(number: &str) -> bool {
    let digits = digits(number);
    let has_issuer = match digits.len() {
        13 => digits[0] == 4,
        14 | 15 => matches!(digits[..], [3, 0 | 4..=9, ..]),
        _ => matches!(digits[..], [2, 2..=7, ..] | [3, 5, ..] | [4..=6, ..]),
    };
    has_issuer && passes_luhn(number)
}

/// A letter counts as its place in the alphabet, in two digits.
fn digits(number: &str) -> Vec<u64> {
    let of = |byte: u8| match byte {
        b'0'..=b'9' => vec![byte - b'0'],
        b'A'..=b'Z' => vec![(byte - b'@') / 10, (byte - b'@') % 10],
        _ => Vec::new(),
    };
    number.bytes().flat_map(of).map(u64::from).collect()
}

fn value(digits: &[u64]) -> u64 {
    digits.iter().fold(0, |value, digit| value * 10 + digit)
}

fn weighted(digits: &[u64], weights: impl Iterator<Item = u64>) -> u64 {
    digits.iter().zip(weights).map(|(digit, weight)| digit * weight).sum()
}

fn cross_sum<'a>(digits: impl Iterator<Item = &'a u64>, weights: &[u64]) -> u64 {
    digits.zip(weights.iter().cycle()).map(|(digit, weight)| digit * weight).map(|one| one / 10 + one % 10).sum()
}

fn passes_luhn(number: &str) -> bool {
    cross_sum(digits(number).iter().rev(), &[1, 2]).is_multiple_of(10)
}

fn ends_in_cross_sum(number: &str, weights: &[u64]) -> bool {
    digits(number).split_last().is_some_and(|(check, rest)| cross_sum(rest.iter(), weights) % 10 == *check)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn found(text: &str) -> Vec<&str> {
        NAMES.iter().flat_map(|name| find(name, text)).map(|range| &text[range]).collect()
    }

    #[test]
    fn a_number_counts_only_with_its_check_digit() {
        for number in [
            "4111 1111 1111 1111",
            "378282246310005",
            "046 454 286",
            "2 69 05 49 588 157 80",
            "65 170839 J 003",
            "756.9217.0769.85",
            "112-233-445 95",
            "943 476 5919",
            "9876-543-217",
            "A123456780",
        ] {
            assert_eq!(found(&format!("(in 2025 {number}).")), [number]);
            let (rest, check) = number.split_at(number.len() - 1);
            let wrong = format!("{rest}{}", (check.parse::<u8>().unwrap() + 1) % 10);
            assert_eq!(found(&wrong), [""; 0], "{wrong}");
        }
    }

    #[test]
    fn bare_digits_need_a_label() {
        assert_eq!(found("SIN: 046454286, \"nhs_number\": 9434765919"), ["046454286", "9434765919"]);
        assert_eq!(found("using 046454286 and 9434765919"), [""; 0]);
    }

    #[test]
    fn leaves_ids_times_and_remotes_alone() {
        let text = "1767225600000 0.4111111111111111 a4111111111111111 aaaaaaaa-4111-1111-1111-111111111111 666-12-1234 \
                    git@example.com:a/b icon@2x.png pkg@1.2.3 000 000 000";
        assert_eq!(found(text), [""; 0]);
    }
}
