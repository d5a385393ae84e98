//! Overlaps that transcripts show, with no claim made.

use serde_json::json;

use super::{clones, overlaps, stage};
use crate::support::{Machine, rows};

fn tell(machine: &Machine, story: &str) -> std::collections::BTreeMap<String, crate::support::Transcript> {
    stage(machine, "2026-03-01T00:00:00Z".parse().unwrap(), story)
}

/// Both are at work from 1:00 to 1:30.
fn together(steps: &str) -> String {
    format!("a 1:00 user; b 1:00 user; {steps}; a 1:30 done; b 1:30 done")
}

/// Plays each story on a day of its own, so that one run tells of all.
#[track_caller]
fn check(machine: &Machine, cases: &[(String, &str)]) {
    for (day, (story, _)) in cases.iter().enumerate() {
        let lines: Vec<String> = story.split("; ").map(|line| format!("{day:02}{line}")).collect();
        stage(machine, jiff::Timestamp::from_second(1_772_323_200 + 86_400 * day as i64).unwrap(), &lines.join("\n"));
    }
    let all = overlaps(&machine.report());
    for (day, (story, expected)) in cases.iter().enumerate() {
        let mark = format!(" {day:02}");
        let own: Vec<String> =
            all.iter().filter(|one| one.contains(&mark)).map(|one| one.replace(&mark, " ")).collect();
        assert_eq!(own.join(", "), *expected, "{story}");
    }
}

#[test]
fn two_writers_at_once_are_an_overlap_and_lost_work_is_named() {
    let cases = [
        (together("a 1:05 edit f.py; b 1:10 read f.py; b 1:11 edit f.py"), "both-wrote f.py a b"),
        (together("a 1:05 $ sed -i s/x/y/ f.py; b 1:10 $ echo z >> ./src/../f.py"), "both-wrote f.py a b"),
        (together("a 1:05 edit f.py x y; b 1:10 write f.py top x"), "overwritten f.py a b"),
        (together("a 1:05 edit f.py x y; b 1:10 write f.py top y"), "both-wrote f.py a b"),
        (together("a 1:05 edit f.py x y; b 1:10 edit f.py y z"), "overwritten f.py a b"),
        (together("a 1:05 edit f.py; b 1:10 $ cp old.py f.py"), "overwritten f.py a b"),
        (together("a 1:05 edit src/f.py; b 1:10 $ rm -rf src"), "overwritten src/f.py a b"),
        (together("a 1:05 create f.py x; b 1:10 $ git clean -fd"), "overwritten f.py a b"),
        (together("a 1:05 edit f.py x y; b 1:10 edit f.py y x"), "reverted f.py a b"),
        (together("a 1:05 edit f.py; b 1:10 $ git checkout -- f.py"), "reverted f.py a b"),
        (together("a 1:05 edit f.py; b 1:10 $ git reset --hard"), "reverted f.py a b"),
        (together("a 1:05 edit f.py; b 1:10 $ git stash"), "reverted f.py a b"),
        (together("a 1:05 edit f.py; c 1:06 user; c 1:07 $ git mv f.py g.py; b 1:10 edit g.py"), "both-wrote g.py a b, both-wrote g.py c b, both-wrote f.py a c"),
        ("a 1:00 user; a 1:01 read f.py; a 1:02 done; b 2:00 user; b 2:01 edit f.py x y; b 2:02 done; a 5:00 user; a 5:01 write f.py x".into(), "overwritten f.py b a"),
        ("a 1:00 user; a 1:01 edit f.py; a 1:02 done; b 1:03 user; b 1:04 edit f.py; b 1:05 done; a 1:06 user; a 1:07 edit f.py".into(), "both-wrote f.py b a"),
    ];
    check(&Machine::new(), &cases);
}

#[test]
fn taking_turns_and_harmless_company_are_no_overlap() {
    let stories = [
        "a 1:00 user; a 1:01 write f.py x; a 1:02 done; b 1:02 user; b 1:03 write f.py y; b 1:04 $ git reset --hard".into(),
        "a 1:00 user; a 1:01 edit f.py; a 1:02 done; b 1:03 user; b 1:04 read f.py; b 1:04 edit f.py; b 1:05 done; a 1:06 user; a 1:07 read f.py; a 1:07 edit f.py".into(),
        "a 1:00 user; a 1:01 edit f.py; a 1:02 done; b 3:00 user; b 3:01 edit f.py; b 3:02 $ git reset --hard; a 6:00 user; a 6:01 done".into(),
        together("a 1:05 edit f.py; b 1:10 edit g.py; b 1:11 read f.py"),
        together("a 1:05 edit f.py; b 1:10 refused f.py"),
        together("a 1:05 edit f.py; a 1:06 $ git commit -am x; b 1:10 read f.py; b 1:11 edit f.py"),
        together("a 1:05 edit f.py; a 1:06 $ git commit -am x; b 1:10 $ git reset --hard"),
        together("a 1:05 edit f.py x y; a 1:06 edit f.py y x; b 1:10 edit f.py"),
        together("a 1:05 edit f.py; b 1:10 $ git stash && make && git stash pop"),
        together("a 1:05 edit f.py; b 1:10 $ git stash push g.py; b 1:11 $ git restore g.py; b 1:12 $ git clean -fd"),
        together("a 1:05 create f.py x; b 1:10 $ git checkout -- ."),
        together("a 1:05 $ echo x > new.py; b 1:10 $ git reset --hard"),
        together("a 1:05 edit .worktrees/one/f.py; b 1:10 $ git reset --hard"),
        together("a 1:05 $ make > /tmp/out 2> build/err.txt >> run.log; b 1:10 $ make > /tmp/out 2> build/err.txt >> run.log"),
        together("a 1:05 edit f.py; b 1:10 $ touch f.py"),
        "a 1:00 user; a 1:01 edit f.py; a 1:02-1:10 $ codex exec fix; b 1:03 user; b 1:04 edit f.py; a 1:11 edit f.py".into(),
        "a 1:00 in /srv/shop; b 1:00 in /srv/blog; a 1:05 edit README.md; b 1:06 edit README.md; a 1:09 done".into(),
    ];
    check(&Machine::new(), &stories.map(|story| (story, "")));
}

#[test]
fn a_subagent_a_resume_and_a_fork_are_no_rivals() {
    let machine = Machine::new();
    let sessions = tell(&machine, &together("a 1:05 edit f.py; b 1:10 edit f.py").replace("; ", "\n"));
    assert_eq!(overlaps(&machine.report()), ["both-wrote f.py a b"]);

    let (machine, mut fork) = (Machine::new(), sessions["b"].clone());
    let copied = sessions["a"].records[..3].iter().cloned().map(|mut record| {
        record["sessionId"] = "b".into();
        record
    });
    fork.records.splice(..0, copied);
    assert!(overlaps(&machine.save(&sessions["a"]).save(&fork).report()).is_empty());

    let (machine, mut helper) = (Machine::new(), sessions["b"].clone());
    for record in &mut helper.records {
        (record["sessionId"], record["isSidechain"], record["agentId"]) = (json!("a"), json!(true), json!("b"));
    }
    machine.write("in/a/subagents/agent-b.jsonl", helper.text());
    let report = machine.save(&sessions["a"]).report();
    assert_eq!(
        (overlaps(&report).len(), rows(report["sessions"].as_array().unwrap(), "/calls")),
        (0, vec!["2".into()])
    );
}

#[test]
fn a_file_is_one_file_through_links_and_across_checkouts() {
    let machine = Machine::new();
    clones(&machine);
    let with = |folder: &str, steps: &str| format!("a 1:00 in {{here}}/shop; b 1:00 in {folder}; {steps}; a 1:30 done");
    let both = "a 1:05 edit notes.md; b 1:10 edit notes.md";
    let pulled = "a 1:05 edit notes.md; a 1:06 $ git commit -am x; b 1:07 $ git pull; b 1:10 edit notes.md";
    let cases = [
        (with("{here}/alias", both), "both-wrote notes.md a b"),
        (with("{here}/shop", "a 1:05 edit notes.md; b 1:10 edit link.md"), "both-wrote notes.md a b"),
        (with("{here}", "a 1:05 edit notes.md; b 1:10 edit shop/notes.md"), "both-wrote notes.md a b"),
        (with("{here}/tree", both), "merge-to-come notes.md a b"),
        (with("{here}/clone", both), "merge-to-come notes.md a b"),
        (with("{here}/clone", "a 1:05 edit notes.md; b 1:10 $ git mv notes.md n.md"), "merge-to-come notes.md a b"),
        (with("{here}/tree", "a 1:05 edit notes.md; b 1:10 $ git reset --hard"), ""),
        (with("{here}/clone", pulled), ""),
        (
            format!("a 1:00 user; b 1:00 in /srv/shop/.claude/worktrees/x; {both}; a 1:30 done"),
            "merge-to-come notes.md a b",
        ),
    ];
    check(&machine, &cases);
}

#[test]
fn every_form_of_the_report_has_both_sides() {
    let machine = Machine::new();
    let today = together("a 1:05 edit f.py x tax=0.2; a 1:06 edit g.py; b 1:10 $ git reset --hard");
    tell(&machine, &today.replace("; ", "\n"));
    let older = "c 0 user\nd 0 user\nc 5 edit old.py\nd 9 edit old.py\nc 20 done";
    stage(&machine, "2026-02-01T00:00:00Z".parse().unwrap(), older);
    let report = machine.report();
    assert_eq!(rows(report["overlaps"].as_array().unwrap(), "/kind /recent"), ["reverted true", "both-wrote false"]);
    let sides = report["overlaps"][0]["files"][0]["sides"].as_array().unwrap();
    assert_eq!(rows(sides, "/session /line /did /quote"), ["a 2 edited tax=0.2", "b 2 restored git reset --hard"]);

    let text = machine.run("assize report").ok();
    assert!(text.contains("overlap[reverted]: session b reverted the work of session a in f.py"), "{text}");
    assert!(text.contains("in/a.jsonl:2") && text.contains("in/b.jsonl:2") && !text.contains("old.py"), "{text}");
    for command in ["assize report --all", "assize report --format markdown"] {
        let text = machine.run(command).ok();
        assert!(["tax=0.2", "in/a.jsonl:4", "in/d.jsonl:2"].iter().all(|part| text.contains(part)), "{text}");
    }
    let piped = machine.shell("assize-ingest in | assize-segment | assize-detect | assize report - --format json");
    assert_eq!(piped.json()["overlaps"], report["overlaps"]);
}

#[test]
fn writes_without_times_are_coverage() {
    let machine = Machine::new();
    for mut session in tell(&machine, &together("a 1:05 edit f.py; b 1:10 edit f.py").replace("; ", "\n")).into_values()
    {
        session.records.iter_mut().for_each(|record| _ = record.as_object_mut().unwrap().remove("timestamp"));
        machine.save(&session);
    }
    let report = machine.report();
    assert_eq!((overlaps(&report).len(), &report["coverage"]["not_compared"]), (0, &json!(2)));
}

#[test]
fn one_path_on_two_machines_is_two_files_if_the_repositories_differ() {
    let with_remotes = |remotes: [&str; 2]| {
        let machine = Machine::new();
        for (id, remote) in ["a", "b"].into_iter().zip(remotes) {
            let at = |minute: u32, kind: &str, payload| json!({"timestamp": format!("2026-03-01T10:{minute:02}:00Z"), "type": kind, "payload": payload});
            let command = json!({"cmd": "sed -i s/x/y/ f.py"}).to_string();
            let records = [
                at(0, "session_meta", json!({"id": id, "cwd": "/srv/work", "git": {"repository_url": remote}})),
                at(0, "event_msg", json!({"type": "user_message", "message": format!("Work, {id}.")})),
                at(
                    1,
                    "response_item",
                    json!({"type": "function_call", "name": "exec_command", "call_id": id, "arguments": command}),
                ),
                at(
                    2,
                    "response_item",
                    json!({"type": "function_call_output", "call_id": id, "output": "Process exited with code 0"}),
                ),
            ];
            machine.write(&format!("in/rollout-{id}.jsonl"), crate::support::lines(&records));
        }
        overlaps(&machine.report()).len()
    };
    let (shop, blog) = ("git@git.example:a/shop", "git@git.example:a/blog");
    assert_eq!((with_remotes([shop, shop]), with_remotes([shop, blog])), (1, 0));
}
