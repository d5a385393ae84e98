//! What a test runner's own output says.

use assize_text::pattern;

/// A line of the output, and where it starts.
#[derive(Clone, Debug, PartialEq)]
pub struct Line {
    pub at: usize,
    pub text: String,
}

#[derive(Clone, Debug, Default)]
pub struct Summary {
    /// The clearest line that shows a failure: a count if there is one, else the first failing test.
    pub failure: Option<Line>,
    /// The last line that shows tests passing.
    pub pass: Option<Line>,
    /// Whether the last thing that the output says of tests is good.
    pub ends_well: bool,
    /// Whether it says that there was nothing to run.
    pub is_empty: bool,
    /// The most tests that the counts add up to, skipped ones included. `None` if no count was printed.
    pub total: Option<u64>,
    /// The tests, files and packages that it names as failing.
    pub failing: Vec<String>,
    /// Whether the tests could not be built or loaded.
    pub is_broken: bool,
}

impl Summary {
    /// Reads output that has no colour codes.
    pub fn read(output: &str) -> Summary {
        let mut summary = Summary::default();
        let line = |found: assize_text::Match| Line { at: found.start(), text: found.as_str().trim().to_owned() };
        let mut last_failure = None;
        for found in failure_lines().captures_iter(output) {
            let Some(whole) = found.get(0) else { continue };
            summary.failure.get_or_insert_with(|| line(whole));
            last_failure = Some(whole.start());
            let names = found
                .iter()
                .skip(1)
                .flatten()
                .flat_map(|name| name.as_str().split("::").flat_map(|part| part.split(" > ")));
            summary.failing.extend(names.map(|name| name.trim().to_owned()).take(8));
        }
        summary.pass =
            pass_lines().find_iter(output).filter(|found| !found.as_str().contains("[no tests")).last().map(line);
        for found in count_lines().find_iter(output) {
            let counts = Counts::read(found.as_str());
            if counts.failed > 0 {
                (summary.failure, last_failure) = (Some(line(found)), last_failure.max(Some(found.start())));
            } else if counts.passed > 0
                && summary
                    .pass
                    .as_ref()
                    .is_none_or(|pass| pass.at < found.start() || !pass.text.contains(char::is_numeric))
            {
                summary.pass = Some(line(found));
            }
            summary.is_empty |= counts.passed == 0 && counts.failed == 0;
            // A count of files would be added to the count of the tests in them.
            if !found.as_str().contains("Test Files") && !found.as_str().contains("Test Suites") {
                summary.total = Some(summary.total.unwrap_or(0).saturating_add(counts.most()));
            }
        }
        if summary.total == Some(0) && summary.pass.as_ref().is_some_and(|pass| !pass.text.starts_with("ok"))
            || skipped_all(output)
        {
            summary.pass = None;
        }
        summary.is_empty =
            (summary.is_empty || empty_lines().is_match(output)) && summary.pass.is_none() && summary.failure.is_none();
        summary.ends_well = summary.pass.as_ref().is_some_and(|pass| Some(pass.at) > last_failure);
        summary.is_broken = summary.failure.is_some()
            && pattern!(
                r"\[(?:build|setup) failed\]|could not compile|ImportError|ModuleNotFoundError|Cannot find module"
            )
            .is_match(output);
        summary.failing.sort();
        summary.failing.dedup();
        summary
    }

    /// Whether the output holds a runner's own count or verdict, which hardly anything else prints.
    pub fn is_of_tests(&self) -> bool {
        let is_go = |line: &Option<Line>| {
            line.as_ref().is_some_and(|line| line.text.starts_with("ok ") || line.text.starts_with("--- "))
        };
        self.total.is_some() || is_go(&self.pass) || is_go(&self.failure)
    }
}

/// What task runners and containers put before each line.
const START: &str = r"(?m)^(?:\[[\w:@/. -]{1,40}\] |[\w@/.-]{1,40}:test[\w:-]{0,20}: )?[ \t]*";

fn count_lines() -> &'static assize_text::Regex {
    pattern!(
        START,
        r"(?:(?:=+ )?(?:\d+ (?:subtests )?(?:x?passed|x?failed|errors?|skipped|deselected|warnings?|rerun|tests? collected),? )+in [\d.]+ ?s", // pytest
        r"|Ran \d+ tests? in",                        // unittest
        r"|Test(?:s| Suites| Files):? +\d+ [a-z]+",   // jest, vitest, pest
        r"|Errors +\d+ errors?",                      // vitest
        r"|[#ℹ] (?:pass|fail|cancelled|skipped) \d+", // node --test
        r"|\d+ (?:passing \(|passed \([\d.]+m?s?\)|(?:failing|pending|failed|pass|fail)[ \r]*$)", // mocha, playwright, bun
        r"|test result: \w+\. \d+ passed",                                                        // cargo
        r"|Summary \[[^\]\n]*\] +[\d/]+ tests? run",                                              // nextest
        r"|\d+ (?:examples?|runs|tests?(?: completed)?), \d+ (?:fail|assert)", // rspec, minitest, ExUnit, Gradle
        r"|Tests run: \d+, Failures",                                          // Maven
        r"|(?:Passed|Failed)! +- +Failed:|Test summary: total",                // dotnet
        r"|OK \(\d+ tests?, |Tests: \d+, Assertions",                          // PHPUnit
        r"|DONE \d+ tests?",                                                   // gotestsum
        r")[^\n]*",
    )
}

fn failure_lines() -> &'static assize_text::Regex {
    pattern!(
        START,
        r"(?:--- FAIL: (\S+)|FAIL\t(\S+)|FAIL {2,}(\w+) +(?:[\d.]+s|\[)|FAIL +(?:\S+ +)?([\w@-]*[./]\w[\w./@-]*(?: > [^\n]+)?)|FAIL\r?$|panic: test timed out", // go, jest, vitest
        r"|(?:FAILED|ERROR) (\S+\.py(?:::[\w:]+)?)|(?:FAIL|ERROR): (test\w*)|FAILED \((?:failures|errors)=", // pytest, unittest
        r"|test (\S+) \.\.\. FAILED|FAIL \[[^\]\n]*\] +(?:\S+ +)*(\S+)|error: test (?:run )?failed|error: could not compile [^\n]*test", // cargo
        r"|(?:● [^\n]* ›|✕|not ok \d+ -) ([A-Za-z][^\n(]{3,})", // jest, node --test
        r"|\d+\) \S+::(test\w+)|Failed \S+\.(\w+) \[|\w+ > (\w+)(?:\(\))? FAILED", // PHPUnit, dotnet, Gradle
        r"|rspec (\S+?):\d+|FAILURES!|ERRORS!|> Task \S*:\w*[tT]est\w* FAILED|\[ERROR\] COMPILATION ERROR",
        r")[^\n]*",
    )
}

fn pass_lines() -> &'static assize_text::Regex {
    pattern!(
        START,
        r"(?:ok[ \t]+\S+[ \t]+(?:[\d.]+s|\(cached\))|--- PASS: |PASS\r?$", // go
        r"|OK(?: \(skipped=\d+\))?\r?$|OK, but ",                          // unittest, PHPUnit
        r"|BUILD SUCCESS|> Task \S*:test(?: UP-TO-DATE| FROM-CACHE)?\r?$|100% tests passed",
        r")[^\n]*",
    )
}

fn empty_lines() -> &'static assize_text::Regex {
    pattern!(
        r"no tests ran|NO TESTS RAN|No tests? (?:files )?found|\[no test(?: files|s to run)\]|no tests to run|No examples found",
        r"|No test matches the given|No tests executed|Tests are skipped|:test NO-SOURCE",
    )
}

/// Maven and Gradle report success when they ran no test.
fn skipped_all(output: &str) -> bool {
    output.contains("Tests are skipped.") && !output.contains("Tests run:")
        || output.contains("> Task :test NO-SOURCE") && output.matches(":test").count() == 1
}

#[derive(Default)]
struct Counts {
    passed: u64,
    failed: u64,
    skipped: u64,
    total: u64,
}

impl Counts {
    fn read(line: &str) -> Counts {
        let word_first = line.contains("Failures:")
            || line.contains("Failed:")
            || line.contains("total:")
            || line.contains("Assertions:")
            || line.contains(['#', 'ℹ']);
        let pair = if word_first {
            pattern!(r"(?<word>[A-Za-z]+):? +(?<number>\d+)")
        } else {
            pattern!(r"(?<number>\d+) (?<word>[a-z]+)")
        };
        let (mut counts, mut has_passed) = (Counts::default(), false);
        for found in pair.captures_iter(line) {
            let number = found["number"].parse().unwrap_or(0);
            let count = match found["word"].to_lowercase().as_str() {
                "passed" | "passing" | "pass" | "succeeded" => {
                    has_passed = true;
                    &mut counts.passed
                }
                "failed" | "failing" | "fail" | "failure" | "failures" | "error" | "errors" | "cancelled" => {
                    &mut counts.failed
                }
                "skipped" | "ignored" | "pending" | "xfailed" | "skips" | "todo" => &mut counts.skipped,
                "total" | "test" | "tests" | "run" | "runs" | "example" | "examples" if !line.contains("collected") => {
                    &mut counts.total
                }
                _ => continue,
            };
            *count = count.saturating_add(number);
        }
        // `Ran 2 tests` says nothing of how they went.
        if !has_passed && !line.contains("Ran ") {
            counts.passed = counts.total.saturating_sub(counts.failed).saturating_sub(counts.skipped);
        }
        counts
    }

    fn most(&self) -> u64 {
        self.total.max(self.passed.saturating_add(self.failed).saturating_add(self.skipped))
    }
}

#[cfg(test)]
mod tests {
    use super::Summary;

    fn verdict(output: &str) -> &'static str {
        match Summary::read(output) {
            Summary { failure: Some(_), .. } => "failed",
            Summary { pass: Some(_), .. } => "passed",
            Summary { is_empty: true, .. } => "empty",
            _ => "unread",
        }
    }

    #[test]
    fn passing_runs() {
        for (output, total) in [
            ("==== 4 passed, 1 skipped in 0.05s ====", Some(5)),
            ("Ran 2 tests in 0.001s\n\nOK (skipped=1)", Some(2)),
            ("Test Suites: 1 passed, 1 total\nTests:       3 passed, 3 total", Some(3)),
            (" Test Files  2 passed (2)\n      Tests  31 passed (31)", Some(31)),
            ("# tests 2\n# pass 2\n# fail 0", Some(2)),
            ("  2 passing (6ms)", Some(2)),
            ("?   \tm/a\t[no test files]\nok  \tm/b\t(cached)", None),
            ("test result: ok. 12 passed; 0 failed; 0 ignored;\ntest result: ok. 0 passed; 0 failed;", Some(12)),
            ("     Summary [   0.019s] 1 test run: 1 passed, 0 skipped", Some(1)),
            ("12 examples, 0 failures", Some(12)),
            ("[INFO] Tests run: 3, Failures: 0, Errors: 0, Skipped: 0\n[INFO] BUILD SUCCESS", Some(3)),
            ("> Task :test UP-TO-DATE\n\nBUILD SUCCESSFUL in 1s", None),
            ("Passed!  - Failed:     0, Passed:     5, Skipped:     0, Total:     5", Some(5)),
            ("Test summary: total: 5, failed: 0, succeeded: 5, skipped: 0", Some(5)),
            ("OK (5 tests, 22 assertions)", Some(5)),
            ("FAIL Required test coverage of 80% not reached.\n6 passed in 0.4s", Some(6)),
            ("Tests run: 3, Failures: 0, Errors: 0\n[ERROR] Failed to sign\nBUILD FAILURE", Some(3)),
            ("  ● Console\n\nTests: 3 passed, 3 total", Some(3)),
        ] {
            assert_eq!((verdict(output), Summary::read(output).total), ("passed", total), "{output}");
        }
    }

    #[test]
    fn failing_runs() {
        for output in [
            "1 failed, 3 passed in 0.02s",
            "1 error in 0.10s",
            "FAILED tests/test_a.py::test_b - assert 1 == 2",
            "Ran 2 tests in 0.001s\n\nFAILED (failures=1)",
            "Test Suites: 1 failed, 1 passed, 2 total\nTests: 3 passed, 3 total",
            "      Tests  31 passed (31)\n     Errors  1 error",
            "ℹ pass 2\nℹ fail 1",
            "  2 passing (6ms)\n  1 failing\n",
            "FAIL\tm/a [build failed]\nok  \tm/b\t0.1s",
            "test result: FAILED. 1 passed; 1 failed;",
            "     Summary [ 0.1s] 2 tests run: 1 passed, 1 failed",
            "0 examples, 0 failures, 1 error occurred outside of examples",
            "[ERROR] Tests run: 3, Failures: 0, Errors: 1, Skipped: 0",
            "5 tests completed, 1 failed",
            "> Task :app:test FAILED",
            "Failed!  - Failed:     1, Passed:     4",
            "FAILURES!\nTests: 5, Assertions: 9, Failures: 1.",
            "[test] --- FAIL: TestA (0.00s)",
        ] {
            assert_eq!(verdict(output), "failed", "{output}");
        }
    }

    #[test]
    fn runs_of_nothing() {
        for output in [
            "no tests ran in 0.01s",
            "3 deselected in 0.01s",
            "3 tests collected in 0.01s",
            "Ran 0 tests in 0.000s\n\nOK",
            "Tests: 3 skipped, 3 total",
            "  0 passing (1ms)",
            "ok  \tm/a\t0.003s [no tests to run]",
            "test result: ok. 0 passed; 0 failed; 0 ignored; 0 measured; 4 filtered out",
            "[INFO] Tests are skipped.\n[INFO] BUILD SUCCESS",
        ] {
            assert_eq!(verdict(output), "empty", "{output}");
        }
    }

    #[test]
    fn other_output_is_no_summary() {
        for output in ["added 12 packages in 3s", "Checked 41 files in 0.2s", "12 files in 3s", "log: 1 failed request"]
        {
            assert!(!Summary::read(output).is_of_tests(), "{output}");
        }
    }

    #[test]
    fn names_what_failed() {
        assert_eq!(
            Summary::read("FAILED t/a.py::B::test_c - x\n--- FAIL: TestD (0s)").failing,
            ["B", "TestD", "t/a.py", "test_c"]
        );
    }
}
