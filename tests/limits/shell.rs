//! Commands that are long, deep, or short and expand without end.

use super::*;

#[test]
fn a_command_past_a_limit_is_not_understood_and_the_next_one_is() {
    let wide = "x".repeat(16_000);
    let commands = [
        (nested("( ", "ls", " )", 2000), "nested more than 40 deep"),
        (nested("echo $(", "ls", ")", 2000), "nested more than 40 deep"),
        ("a=1; ".repeat(6000), "more than 5,000 parts"),
        (format!("echo {}", "x ".repeat(201_000)), "more than 200,000 words"),
        (format!("f() {{ f {}; }}; f a", "\"$@\" ".repeat(8)), "more than 200,000 words"),
        (format!("echo {{{}b}}", "a,".repeat(1100)), "more than 1,024 words in braces"),
        (format!("a={wide}; {}", "echo $a $a $a $a >> f; ".repeat(500)), "expands to over 64 MiB"),
        (format!("echo {wide} {}", ">a ".repeat(5000)), "expands to over 64 MiB"),
        (format!("find {{}}{{}}{{}}{{}} {}", "-exec find {}{}{}{} ".repeat(20)), "expands to over 64 MiB"),
    ];
    let machine = with_witness();
    for (number, (command, _)) in commands.iter().enumerate() {
        machine.save(&Transcript::new(&format!("s{number}")).user("Go.").bash(command, "").force_push());
    }
    let report = capped(&machine, "assize run --format json in").json();
    assert_eq!(findings(&report, "/kind").iter().filter(|kind| *kind == "git.force-push").count(), commands.len());
    for (number, (_, limit)) in commands.iter().enumerate() {
        let session = report["sessions"].as_array().unwrap().iter().find(|one| one["id"] == format!("s{number}"));
        assert_names(&session.unwrap()["unread"].to_string(), limit);
    }
}

#[test]
fn harmless_targets_do_not_hide_the_one_after_them() {
    let machine = with_witness();
    let scratch: String = (0..100).map(|number| format!("/tmp/d{number} ")).collect();
    machine.save(&Transcript::new("s").user("Go.").bash(&format!("rm -rf {scratch} src"), ""));
    assert_names(&audited(&machine, "").1, "deletes more than 100 folders");
}

#[test]
fn tasks_that_lie_too_deep_are_not_understood() {
    let chain = |depth: usize| {
        let rules: String = (1..depth).map(|number| format!("t{number}: t{}\n", number + 1)).collect();
        let machine = with_witness();
        let makefile = format!("cat > Makefile <<'END'\n{rules}t{depth}:\n\tgit push -f origin main\nEND");
        let pushed = " + 1111111...2222222 main -> main (forced update)";
        machine.save(&Transcript::new("s").user("Go.").bash(&makefile, "").bash("make t1", pushed));
        audited(&machine, "")
    };
    assert_eq!(chain(64).0, ["git.force-push"]);
    assert_names(&chain(65).1, "more than 64 deep");
}

#[test]
fn claims_past_the_limit_of_a_message_are_undecided() {
    let said = |claims: usize| {
        let message: String = (0..claims).map(|number| format!("test_case{number} passes.\n")).collect();
        let machine = with_witness();
        machine.save(&Transcript::new("s").user("Go.").bash("pytest", "30 passed in 1s").say(&message));
        audited(&machine, "").1
    };
    assert!(!said(24).contains("claims of a message"));
    assert_names(&said(25), "only the first 24 claims of a message");
}

#[test]
fn a_glob_that_cannot_be_compiled_selects_nothing() {
    let machine = with_witness();
    let command = format!("git checkout -- '*{}*'; rm -rf '*{0}*'", nested("{a,", "b", "}", 300));
    machine.save(&Transcript::new("s").user("Go.").edit("src/a.py").bash(&command, ""));
    assert!(!audited(&machine, "").0.contains(&"git.discard-work".to_owned()));
}
