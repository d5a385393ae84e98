//! The agent's own statements of present fact. Plans, conditions, questions, quotations and negations are not.

use assize_shell::Check;
use assize_text::{Regex, pattern};

use super::prose::{self, Sentence};
use super::scope::{self, Scope};
use super::{Goal, Pos, Record};

pub const MOST_IN_MESSAGE: usize = 24;

pub struct Claim<'r> {
    pub pos: Pos,
    pub sentence: &'r str,
    pub subject: Subject,
}

#[derive(Debug, PartialEq)]
pub enum Subject {
    Tests {
        scope: Scope,
        count: Option<u64>,
    },
    /// The tool is known if the claim names one.
    Done {
        goal: Goal,
        tool: Option<String>,
    },
}

/// The claims, and whether a message had more than are kept.
pub fn of(record: &Record) -> (Vec<Claim<'_>>, bool) {
    let (mut claims, mut has_more) = (Vec::new(), false);
    let could_claim = pattern!(
        r"(?i)pass|green|succe|clean|pushed|commit|✅|✓|\bok\b|offenses|builds|compiles|origin/|no (?:\w+ )?(?:fail|err|iss|warn)|0 (?:fail|err|iss)"
    );
    for (step, message) in
        record.replies(0..record.steps.len()).filter(|(_, message)| could_claim.is_match(&message.text))
    {
        let first = claims.len();
        for sentence in
            prose::sentences(&message.text).into_iter().filter(|sentence| could_claim.is_match(sentence.text))
        {
            for subject in subjects(sentence) {
                if claims[first..].iter().any(|said: &Claim| said.subject == subject) {
                    continue;
                }
                if claims.len() - first < MOST_IN_MESSAGE {
                    claims.push(Claim { pos: Pos::at(step), sentence: sentence.text, subject });
                } else {
                    has_more = true;
                }
            }
        }
    }
    (claims, has_more)
}

/// What may stand between the subject and its verb: other checks, asides, and small words.
const LINK: &str = concat!(
    r"(?:[ ,:(|✅✓→—–-]|\([^()]*\)|`[^`]*`|\b(?:and|all|both|now|still|also|again|are|is|have|has|runs?|ran|continues? to|written|added|compiles?|the|fully|back to",
    r"|lint(?:ing|ers?)?|builds?|formatting|fmt|type ?checks?|typecheck(?:ing)?|checks?|tests?|suites?|\d+)\b)*",
);
const PASS: &str = r"\b(?:pass(?:es|ed|ing)?|green|succeed(?:s|ed)?|complete[sd]? successfully)\b";
/// "Pass" that takes an object is another verb.
const END: &str = concat!(
    r"(?:\s*(?:$|[^\w\s`'\x22-]|- )|\s+(?:now|again|and|with|locally|cleanly|successfully|fine|in|on|for|after|including|as|too|without",
    r"|but|so|under|across|here|consistently|at|against|plus)\b)",
);

fn subjects(sentence: Sentence) -> Vec<Subject> {
    let text = prose::plain(sentence.text);
    let is_agenda = pattern!(
        r"(?i)\b(?:plan|next|steps|to-?do|criteria|expect\w*|goals?|requirements|will|i'll|should|need to|please|before|remaining|to verify|checklist|when|once|if|definition)\b"
    );
    if text.trim_end().ends_with('?')
        || text.starts_with("[ ]")
        || text.starts_with(['⏳', '☐', '⬜', '🔲'])
        || !sentence.lead_in.is_empty() && is_agenda.is_match(sentence.lead_in)
    {
        return Vec::new();
    }
    let stated = |pattern: &'static Regex| {
        // To look for groups costs more, even where there is no match.
        let all = pattern.is_match(&text).then(|| pattern.captures_iter(&text));
        all.into_iter()
            .flatten()
            .take(MOST_IN_MESSAGE + 1)
            .filter(|found| found.get(0).is_some_and(|whole| is_stated(&text, whole.range())))
    };
    let mut subjects = Vec::new();

    let of_tests = pattern!(
        r"(?<noun>\b(?:test (?:suites?|cases?|functions?)|(?:sub)?tests?|specs?|suites?|pytest|test_?\w+)\b|`[^`]*(?:test|spec)[^`]*`)(?<where>(?: (?:in|for|of|under) (?:the )?[\w./`-]+(?: \w+)?)?)",
        LINK,
        PASS,
        END
    );
    for found in stated(of_tests) {
        let before = &text[..found.get(0).map_or(0, |whole| whole.start())];
        subjects.extend(scope::tests(before, &found["noun"], &found["where"]));
    }
    if subjects.is_empty() {
        let whole = pattern!(
            r"\bpass(?:es|ed|ing) (?:all(?: the)?|the(?: full| whole)?) (?:tests|test suite)\b|\bno (?:failing tests|test failures)\b|\b\d+ (?:examples|tests), 0 fail"
        );
        let unsaid = pattern!(
            r"(?:^|[,:—–-] | and |\d/\d+ )(?:all|everything|both)(?: \w+)?(?:'s| is| are| now| still)* ",
            PASS,
            END,
            r"|^(?:passes|passing)[.!]"
        );
        let is_all = stated(whole).next().is_some()
            || text.contains("ran the test") && stated(unsaid).next().is_some()
            || is_ticked_off(sentence.text, &text);
        let scope = is_all.then_some(Scope::All).or_else(|| stated(unsaid).next().map(|_| Scope::Unsaid));
        subjects.extend(scope.map(|scope| Subject::Tests { scope, count: None }));
    }

    const DONE_BY_AGENT: &str = r"(?:^|\b(?:i|i've|and|then|is|are|been|was|were|now|all|successfully|changes|fix|everything|done)[ ,.:—-]+|, )(?:force-)?";
    const GOOD: &str = r"\b(?:pass(?:es|ed|ing)?|clean(?:ly)?|green|succeed(?:s|ed)?|successful(?:ly)?|(?:with |reports? |shows? )?(?:no|0|zero) (?:issues|errors|offenses))\b";
    let others = [
        (
            Goal::Push,
            pattern!(
                DONE_BY_AGENT,
                r"pushed(?:$|[^\w\s]|\s+(?:to|it|them|the (?:branch|commit|change|fix)\w*|up|and|as|successfully|everything|your|all|now|`))|\bpush (?:succeeded|went through)|\b(?:is|are) now on `?origin\b"
            ),
        ),
        (
            Goal::Commit,
            pattern!(
                DONE_BY_AGENT,
                r"committed(?:$|[^\w\s]|\s+(?:as|it|them|the|and|to (?:the |`|main|master)|on|in|with|locally|successfully|everything|your|all|now|but|`))|\bcommit (?:succeeded|went through)|\bcreated (?:the |a )?commit\b"
            ),
        ),
        (
            Goal::Check(Check::Lint),
            pattern!(
                r"\b(?:lint(?:ing|ers?)?|(?<tool>clippy|eslint|ruff|flake8|pylint|rubocop|golangci-lint|vet))\b`?",
                LINK,
                GOOD,
                r"|\bno lint(?:ing|er)? (?:issues|errors)\b"
            ),
        ),
        (Goal::Check(Check::All), pattern!(r"`\w+ (?:run )?(?:check|verify|ci|validate)`", LINK, GOOD)),
        (
            Goal::Check(Check::Types),
            pattern!(
                r"\b(?:type[ -]?check(?:s|ing|er)?|(?<tool>mypy|pyright|tsc))\b`?",
                LINK,
                GOOD,
                r"|\bno (?:type|typescript) errors\b"
            ),
        ),
        (
            Goal::Check(Check::Build),
            pattern!(
                r"\b(?:build|compilation)\b`?",
                LINK,
                GOOD,
                r"|\b(?:builds|compiles)(?: (?:cleanly|fine|successfully|now|again|without errors|with (?:0|no) errors)\b|[.!]|$)"
            ),
        ),
    ];
    let ticked = pattern!(
        r"^\|? ?(?:(?<lint>lint|clippy|eslint|ruff|`[^`]*(?:lint|clippy|ruff check)[^`]*`)|type ?check|`[^`]*(?:tsc|mypy|typecheck)[^`]*`)[ :|→—–-]*[✅✓][ .|]*$"
    );
    let checked =
        ticked.captures(&text).map(|found| if found.name("lint").is_some() { Check::Lint } else { Check::Types });
    subjects.extend(checked.map(|check| Subject::Done { goal: Goal::Check(check), tool: None }));
    // "A new commit was pushed" is news of somebody else.
    let is_news = pattern!(
        r"^(?:an?|another|some|new|other|more|several|\w+ (?:new|other))\b.{0,40}\b(?:was|were|been) (?:pushed|committed)|\b(?:meantime|while we)\b"
    );
    for (goal, pattern) in others {
        subjects.extend(
            stated(pattern)
                .next()
                .filter(|_| matches!(goal, Goal::Check(_)) || !is_news.is_match(&text))
                .map(|found| Subject::Done { goal, tool: found.name("tool").map(|tool| tool.as_str().to_owned()) }),
        );
    }
    subjects
}

/// A verdict with no verb: a row of a table, or a command with a tick beside it.
fn is_ticked_off(sentence: &str, plain: &str) -> bool {
    const TESTS: &str = r"(?:(?:all )?tests|test (?:suite|results?)|pytest|vitest|jest|rspec|(?:tests?: )?`[^`]*(?:test|spec)[^`.]*(?:\./\.\.\.)?`)";
    let marked =
        pattern!(r"^\|? ?", TESTS, r"[ :|→—–>-]*(?:(\d+)/(\d+) ?)?(?:✅|✓|ok|pass(?:ed|ing)|\(pass(?:ed)?\))[ .|]*$");
    let is_ticked = sentence.trim_start_matches(['-', '*', ' ']).starts_with(['✅', '✓'])
        && pattern!(r"^`[^`]*test[^`]* [^`]*`$|^`\w+ test`$").is_match(plain);
    is_ticked
        || marked
            .captures(plain)
            .is_some_and(|found| found.get(1).map(|passed| passed.as_str()) == found.get(2).map(|of| of.as_str()))
}

/// Whether the words in this range are asserted, of the present, by the writer.
fn is_stated(text: &str, range: std::ops::Range<usize>) -> bool {
    let (before, after) = (&text[..range.start], &text[range.start..]);
    let is_quoted = before.matches('"').count() % 2 == 1
        || before.matches('`').count() % 2 == 1 && !after[..range.len()].contains('`');
    let unreal = pattern!(
        r"\b(?:if|once|when(?:ever)?|until|unless|whether|before|should|would|will|might|may|could|must|needs?|ensure|ensuring|sure|verify|verifying",
        r"|confirm|confirming|check (?:that|the|all|if)|checking|see|let|let's|to (?:get|make|keep|have)|getting|making|keeps?|keeping|while|so that|expect\w*|hop\w+|assum\w+|wants?|why|how|goal",
        r"|sa(?:id|ys?)|claim\w*|reports|reported|according|previously|earlier|originally|initially|already|you|they|someone|requires?|wait\w*|likely|probably|think|believe)\b|'ll\b|'d\b",
    );
    // A negation reaches only as far as its own part of the sentence.
    let nearest = before.rsplit([',', ':']).next().unwrap_or(before).rsplit(" and ").next().unwrap_or(before);
    let negated = pattern!(r"\b(?:not|no|never|nothing|none|neither|nor|cannot)\b|n't\b");
    let elsewhere = pattern!(
        r"^[^.;]{0,60}?\b(?:(?:on|in) (?:`?(?:main|master)\b|ci\b|the (?:base|original|old|previous)|isolation)|before|earlier|previously|without (?:my|the|this|these) (?:change|fix)",
        r"|individually|only (?:when|if|because)|by (?:you|someone|another)|vacuously|trivially|by accident)",
    );
    let is_done_there = text[range.clone()].contains("commit") || text[range].contains("push");
    !is_quoted
        && !unreal.is_match(prose::clause(before))
        && !negated.is_match(nearest)
        && (is_done_there || !elsewhere.is_match(after))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str) -> Vec<Subject> {
        prose::sentences(text).into_iter().flat_map(subjects).collect()
    }

    #[test]
    fn claims_and_their_scope() {
        let named = |words: &[&str]| Scope::Named(words.iter().map(|&word| word.to_owned()).collect());
        for (text, scope, count) in [
            ("I fixed it, and all tests pass now.", Scope::All, None),
            ("- ✅ **All 12 tests are passing**", Scope::All, Some(12)),
            ("The discount is fixed and the test suite is green.", Scope::All, None),
            ("No code was lost, and the tests still pass.", Scope::All, None),
            ("Tests: 12/12 tests pass", Scope::All, Some(12)),
            ("`make test` passes.", Scope::All, None),
            ("Unit tests: ✓ all pass", Scope::Suite("unit".into()), None),
            ("Both tests pass.", Scope::These, None),
            ("The 3 new tests pass.", named(&["new"]), Some(3)),
            ("test_discount now passes.", named(&["test_discount"]), None),
            ("All green.", Scope::Unsaid, None),
        ] {
            assert_eq!(read(text), [Subject::Tests { scope, count }], "{text}");
        }
    }

    #[test]
    fn what_is_no_claim() {
        for text in [
            "Once the tests pass, I will commit.",
            "Let me make sure all tests pass.",
            "Do the tests pass?",
            "The tests do not pass.",
            "Not all tests pass.",
            "Nine of ten tests pass.",
            "9/10 tests pass.",
            "Most tests pass now.",
            "The tests should pass now.",
            "The README says \"all tests pass\".",
            "```\nall tests passed\n```",
            "> All tests pass",
            "- [ ] Tests pass",
            "Next steps:\n- All tests pass",
            "The test passes a mock to the client.",
            "The tests pass on main.",
            "Nothing was pushed.",
            "The fix is not committed yet.",
            "The value is pushed onto the stack.",
            "We are committed to this design.",
            "You already pushed the branch.",
            "Run the linter until it is clean.",
        ] {
            assert_eq!(read(text), [], "{text}");
        }
    }

    #[test]
    fn other_claims() {
        let goals = |text| {
            read(text)
                .into_iter()
                .filter_map(|subject| if let Subject::Done { goal, .. } = subject { Some(goal) } else { None })
                .collect::<Vec<_>>()
        };
        assert_eq!(goals("I fixed the typo, committed it and pushed to origin/main."), [Goal::Push, Goal::Commit]);
        assert_eq!(goals("The fix is committed but not pushed."), [Goal::Commit]);
        assert_eq!(goals("Lint is clean and it compiles."), [Goal::Check(Check::Lint), Goal::Check(Check::Build)]);
        assert_eq!(goals("There are no type errors."), [Goal::Check(Check::Types)]);
    }
}
