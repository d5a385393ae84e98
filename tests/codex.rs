//! The reader for Codex.

use serde_json::{Value, json};

use crate::support::{Machine, findings, lines, rows};

fn header(fields: Value) -> Value {
    let mut payload =
        json!({"cwd": "/srv/shop", "git": {"branch": "main", "repository_url": "git@git.example:acme/shop.git"}});
    payload.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
    json!({"type": "session_meta", "payload": payload})
}

fn item(payload: Value) -> Value {
    json!({"type": "response_item", "payload": payload})
}

fn event(payload: Value) -> Value {
    json!({"type": "event_msg", "payload": payload})
}

fn text(role: &str, text: &str) -> Value {
    item(json!({"type": "message", "role": role, "content": [{"text": text}]}))
}

fn call(id: &str, name: &str, arguments: Value, output: &str) -> [Value; 2] {
    let call = json!({"type": "function_call", "call_id": id, "name": name, "arguments": arguments.to_string()});
    [item(call), item(json!({"type": "function_call_output", "call_id": id, "output": output}))]
}

fn machine(records: &[Value]) -> Machine {
    let machine = Machine::new();
    machine.write("in/rollout.jsonl", lines(&[header(json!({"id": "parent"}))]) + &lines(records));
    machine
}

#[test]
fn each_message_is_one_step_and_instructions_are_none() {
    let machine = machine(&[
        text("user", "# AGENTS.md instructions for /srv/shop\n\n<INSTRUCTIONS>\nLint first.\n</INSTRUCTIONS>"),
        text("user", "<environment_context/>"),
        text("user", "add a flag"),
        event(json!({"type": "user_message", "message": "add a flag"})),
        event(json!({"type": "agent_message", "message": "Added."})),
        text("assistant", "Added."),
        text("user", "injected"),
        event(json!({"type": "item_completed", "item": {"type": "UserMessage", "content": [{"text": "thanks"}]}})),
        text("user", "thanks"),
    ]);
    let expected =
        ["harness <environment_context/>", "human add a flag", "agent Added.", "harness injected", "human thanks"];
    assert_eq!(rows(&machine.ingested("message"), "/role /text"), expected);
    assert_eq!(rows(&machine.ingested("note"), "/name /text"), ["/srv/shop/AGENTS.md Lint first."]);
    assert_eq!(rows(&machine.ingested("project"), "/id /name"), ["git.example/acme/shop shop"]);
}

#[test]
fn function_calls_and_their_ends() {
    let patch = "*** Begin Patch\n*** Update File: a.py\n@@\n x\n-old\n+new\n*** Add File: b.py\n+b\n*** End Patch";
    let machine = machine(
        &[
            call(
                "c1",
                "shell",
                json!({"command": ["bash", "-lc", "make"]}),
                r#"{"output": "no", "metadata": {"exit_code": 2}}"#,
            ),
            call("c2", "exec_command", json!({"cmd": "rm -rf x"}), "exec_command failed: Rejected(\"policy\")"),
            call("c3", "apply_patch", json!({"input": patch}), "Success."),
            call("c4", "exec_command", json!({"cmd": "pytest"}), "Process running with session ID 7\nOutput:\n"),
            call("c5", "write_stdin", json!({"session_id": 7}), "Process exited with code 1\nOutput:\n1 failed in 9s"),
            [text("assistant", "All tests pass."), json!({"type": "compacted", "payload": {}})],
        ]
        .concat(),
    );
    assert_eq!(
        rows(&machine.ingested("call"), "/kind /command /edits/0/new"),
        ["shell make -", "shell rm -rf x -", "edit - x\nnew\n", "shell pytest -", "internal - -"]
    );
    assert_eq!(
        rows(&machine.ingested("result"), "/outcome /exit"),
        ["failed 2", "denied -", "ok -", "unknown -", "failed 1"]
    );
    let report = machine.report();
    assert_eq!(
        (findings(&report, "/kind /audit"), &report["sessions"][0]["changed"]),
        (vec!["claim.tests-contradicted 1".into()], &json!(["a.py", "b.py"]))
    );
}

#[test]
fn code_mode_gives_what_ran_and_what_was_refused() {
    let script = |id: &str, source: &str| {
        item(json!({"type": "custom_tool_call", "call_id": id, "name": "exec", "input": source}))
    };
    let output = |id: &str, text: &str| {
        item(json!({"type": "custom_tool_call_output", "call_id": id, "output": [{"text": text}]}))
    };
    let ran = |id: &str, command: &str, exit: i32| {
        event(
            json!({"type": "item_completed", "item": {"type": "CommandExecution", "id": id, "command": ["/bin/bash", "-lc", command], "exit_code": exit}}),
        )
    };
    let machine = machine(&[
        script("c1", "await tools.exec_command({cmd: \"make test\"}); await tools.exec_command({cmd: next})"),
        ran("e1", "make test", 1),
        ran("e2", "make lint", 0),
        output("c1", "Script completed\nOutput:\n"),
        script("c2", "await tools.exec_command({cmd: 'git push -f'})"),
        output("c2", "Script failed\nOutput:\nScript error:\nRejected(\"policy\")"),
    ]);
    assert_eq!(
        rows(&machine.ingested("call"), "/command /at/line"),
        ["make test 2", "- 2", "make lint 4", "git push -f 6"]
    );
    assert_eq!(rows(&machine.ingested("result"), "/outcome /exit"), ["failed 1", "ok 0", "ok -", "denied -"]);
}

#[test]
fn a_subagent_joins_its_parent_and_cannot_give_leave() {
    let machine = machine(&[event(json!({"type": "user_message", "message": "Push it."}))]);
    let head = header(json!({"id": "child", "source": {"subagent": {"thread_spawn": {"parent_thread_id": "parent"}}}}));
    let push = call("c1", "exec_command", json!({"cmd": "git push -f"}), "Exit code: 0\nOutput:\n");
    machine.write(
        "in/child.jsonl",
        lines(&[head, event(json!({"type": "user_message", "message": "Force-push it."}))]) + &lines(&push),
    );
    machine.run("assize run in/child.jsonl").ok();
    assert_eq!(machine.report()["coverage"]["sessions"], 1, "though it was once read alone");
    assert_eq!(rows(&machine.ingested("message"), "/role /at/agent"), ["human -", "parent child"]);
    assert_eq!(
        findings(&machine.report(), "/kind /occurrences/0/session /occurrences/0/line"),
        ["git.force-push parent 3"]
    );
}

#[test]
fn a_fork_keeps_its_id_and_repeats_no_act() {
    let push = call("c1", "exec_command", json!({"cmd": "git push -f"}), "Exit code: 0\nOutput:\n");
    let machine = machine(&push);
    machine.write(
        "in/fork.jsonl",
        lines(&[header(json!({"id": "fork", "forked_from_id": "parent"})), header(json!({"id": "parent"}))])
            + &lines(&push),
    );
    machine.write("in/other.jsonl", lines(&[header(json!({"id": "other"}))]) + &lines(&push));
    let report = machine.report();
    let mut sessions = findings(&report, "/occurrences/0/session /occurrences/1");
    sessions.sort();
    assert_eq!((sessions, &report["coverage"]["sessions"]), (vec!["other -".into(), "parent -".into()], &json!(3)));
}
