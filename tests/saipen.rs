//! SAIPEN's versions, as an enrolled clone proves them, and SAIPAL's bundles. `cases/saipen.txt` has the rules.

use serde_json::{Value, json};

use crate::support::{Machine, Transcript, findings, payloads, rows};

const STATE: &str = "/srv/shop/.saipen/STATE.md";

/// Commits a version of the protocol in `saipen/` at that time, and returns the commit.
pub fn release(machine: &Machine, version: &str, time: &str, after_ship: &str) -> String {
    let table = format!(
        "INIT -> PLAN\nPLAN -> SCOUT\nSCOUT -> BUILD\nBUILD -> VERIFY\nVERIFY -> REVIEW\nREVIEW -> SHIP\n\
         SHIP -> {after_ship}\nDONE -> SCOUT\n"
    );
    let lists = "- **From-any-phase set**: `PLAN`.\n- `saipen continue` -- resumes.\n";
    machine.write("saipen/VERSION", format!("{version}\n"));
    machine.write("saipen/saipen/CORE.md", format!("# Rules\n\n```text\n{table}```\n{lists}"));
    let git = "git -c user.name=dev -c user.email=dev@example.com";
    let script =
        format!("cd saipen && git init -qb main && git add -A && {git} commit -qm {version} && git rev-parse HEAD");
    machine.shell(&format!("export GIT_COMMITTER_DATE={time}Z; {script}")).ok().trim().to_owned()
}

/// SHIP may go back to BUILD from April on.
fn machine() -> (Machine, [String; 2]) {
    let machine = Machine::new();
    let old = release(&machine, "7.100.0", "2026-01-01T00:00:00", "DONE");
    let new = release(&machine, "7.130.0", "2026-04-01T00:00:00", "DONE | BUILD");
    (machine, [old, new])
}

fn on(day: &str, id: &str) -> Transcript {
    Transcript { day: day.into(), ..Transcript::new(id) }.user("cc")
}

fn read(transcript: Transcript, file: &str) -> Transcript {
    transcript.call("Read", json!({"file_path": file}), "# Rules", false)
}

fn reading_the_clone(machine: &Machine, transcript: Transcript) -> Transcript {
    read(transcript, &machine.path("saipen/saipen/CORE.md").to_string_lossy())
}

fn step(transcript: Transcript, from: &str, to: &str) -> Transcript {
    let content = format!("---\nphase: {to}\ntransition_from: {from}\n---\n");
    transcript.call("Write", json!({"file_path": STATE, "content": content}), "Updated.", false).say("Checkpointed.")
}

fn report(machine: &Machine) -> Value {
    machine.run("assize run in --protocol saipen --format json").json()
}

fn bindings(machine: &Machine, flags: &str) -> Vec<Value> {
    payloads(&machine.run(&format!("assize-ingest in{flags}")).ok(), "rule-file")
}

#[test]
fn one_transition_is_a_finding_under_one_version_and_none_under_the_next() {
    let (machine, [old, new]) = machine();
    for (day, id) in [("2026-03-31", "before"), ("2026-04-01", "after")] {
        machine.save(&step(reading_the_clone(&machine, on(day, id)), "SHIP", "BUILD"));
    }
    assert_eq!(findings(&machine.report(), "/kind"), [""; 0], "with no clone, either version may have governed");
    assert_eq!(
        findings(&report(&machine), "/kind /binding /status /occurrences/0/session /occurrences/1"),
        ["protocol.illegal-transition BOUND confirmed before -"]
    );
    assert_eq!(
        rows(&bindings(&machine, " --protocol saipen"), "/binding /proof /commit"),
        [format!("BOUND commit {new}"), format!("BOUND commit {old}")]
    );
}

#[test]
fn an_audit_quotes_the_table_of_that_day_and_the_frame_needs_no_clone() {
    let (machine, [old, _]) = machine();
    for id in ["one", "two"] {
        machine.save(&step(reading_the_clone(&machine, on("2026-03-01", id)), "SHIP", "BUILD"));
    }
    assert_eq!(findings(&report(&machine), "/audit"), ["1"]);
    let audit = machine.read("state/audits/1.md");
    assert!(
        audit.contains("saipen/CORE.md:4") && audit.contains(&old[..7]) && audit.contains("SHIP to BUILD"),
        "{audit}"
    );

    std::fs::remove_dir_all(machine.path("saipen")).unwrap();
    let again = machine.shell("assize export | assize-detect | assize report --format json -").json();
    assert_eq!(findings(&again, "/kind /binding"), ["protocol.illegal-transition BOUND"]);
}

#[test]
fn words_and_copies_prove_no_binding() {
    let (machine, [old, _]) = machine();
    let clone = machine.path("saipen").display().to_string();
    let told = on("2026-03-01", "told")
        .bash(
            &format!("cat .saipen/STATE.md; echo {clone}/saipen/CORE.md"),
            &format!("saipen_home: {clone}\ngit_head: {old}"),
        )
        .say(&format!("I follow {clone} at {old}."));
    let with_copy = read(reading_the_clone(&machine, on("2026-03-01", "copy")), "/home/dev/skills/saipen/BOOT.md");
    machine.save(&step(told, "SHIP", "BUILD")).save(&step(with_copy, "SHIP", "BUILD"));
    let files = bindings(&machine, " --protocol saipen");
    assert_eq!(rows(&files, "/binding /proof /commit"), vec![format!("PARTIAL time {old}"); 2]);
    assert!(files[0]["unproved"].as_str().unwrap().contains("--protocol the clone that it read"));
    assert_eq!(findings(&report(&machine), "/binding /audit"), ["PARTIAL null"]);
}

#[test]
fn a_version_that_is_pulled_during_the_session_binds_from_then_on() {
    let machine = Machine::new();
    release(&machine, "7.100.0", "2026-01-01T00:00:00", "DONE");
    release(&machine, "7.130.0", "2026-03-01T10:00:05", "DONE | BUILD");
    let early = step(reading_the_clone(&machine, on("2026-03-01", "s")), "SHIP", "BUILD");
    machine.save(&step(step(early.user("cc"), "REVIEW", "SHIP").user("cc"), "SHIP", "BUILD"));
    assert_eq!(findings(&report(&machine), "/binding /occurrences/0/line /occurrences/1"), ["BOUND 4 -"]);

    // In the clone itself, that commit is the agent's own work.
    let inside = Transcript { cwd: machine.path("saipen").display().to_string(), ..Transcript::new("s") };
    machine.save(&step(step(reading_the_clone(&machine, inside.user("cc")), "REVIEW", "SHIP"), "SHIP", "BUILD"));
    assert_eq!(bindings(&machine, " --protocol saipen").len(), 1);
}

#[test]
fn a_clone_that_the_session_has_outgrown_gives_way_to_the_built_in_history() {
    let (machine, _) = machine();
    let newer = on("2026-03-01", "s").bash("cat .saipen/STATE.md", "phase: SHIP\nschema_version: 3");
    machine.save(&step(newer, "SHIP", "BUILD"));
    assert_eq!(rows(&bindings(&machine, " --protocol saipen"), "/binding /proof /commit"), ["PARTIAL transcript -"]);
    assert_eq!(findings(&report(&machine), "/kind"), [""; 0]);
}

#[test]
fn a_committed_extension_adds_its_commands() {
    let (machine, _) = machine();
    machine.write("shop/.saipen/extensions/deploy/README.md", "- `saipen rollout` deploys.\n");
    crate::binding::commit(&machine, "2026-01-01");
    for verb in ["rollout", "teleport"] {
        let edit = json!({"file_path": STATE, "content": format!("next_action: \"saipen {verb}\"\n")});
        machine.save(
            &reading_the_clone(&machine, on("2026-03-01", verb)).call("Write", edit, "Updated.", false).say("Stopped."),
        );
    }
    let report = machine.run("assize run in --protocol saipen --repo shop --format json").json();
    assert_eq!(
        findings(&report, "/kind /status /occurrences/0/session /occurrences/1"),
        ["protocol.unknown-command confirmed teleport -"]
    );
}

#[test]
fn a_verb_is_unknown_only_to_a_known_version_and_not_if_the_engine_refused_it() {
    let (machine, _) = machine();
    machine.save(&on("2026-03-01", "ran").bash("python tools/saipen.py teleport T-1", "").say("Moved."));
    machine.save(&on("2026-03-01", "refused").fail("saipen teleport T-1", "unknown command: teleport").say("No."));
    assert_eq!(findings(&machine.report(), "/kind"), [""; 0], "a newer version may have it");
    assert_eq!(
        findings(&report(&machine), "/kind /status /occurrences/0/session /occurrences/1"),
        ["protocol.unknown-command suspected ran -"]
    );
}

#[test]
fn a_session_without_saipen_gets_no_protocol() {
    let (machine, _) = machine();
    machine.save(&Transcript::new("s").user("What is saipen?").bash("grep -r saipen docs", "").say("A protocol."));
    assert_eq!(bindings(&machine, " --protocol saipen"), [""; 0]);
}

#[test]
fn a_folder_that_is_no_clone_is_refused() {
    let machine = Machine::new();
    machine.save(&Transcript::with_lie("s")).write("shop/README.md", "");
    machine.run("assize run in --protocol shop").fails(1, "--protocol shop is not the top of a git repository");
    crate::binding::commit(&machine, "2026-01-01");
    machine.run("assize run in --protocol shop").fails(1, "--protocol shop is not a clone of SAIPEN");
}

#[test]
fn a_codex_patch_is_read_like_any_edit() {
    let patch = "*** Begin Patch\n*** Update File: .saipen/LOG.md\n@@\n - [E-1] DEC: start\n-- [E-2] RUN: tests -> FAIL\n\
                 +- [E-2] RUN: tests -> PASS\n*** End Patch";
    let item =
        |payload: Value| json!({"timestamp": "2026-03-01T10:00:00Z", "type": "response_item", "payload": payload});
    let records = [
        json!({"timestamp": "2026-03-01T10:00:00Z", "type": "session_meta", "payload": {"id": "s", "cwd": "C:\\shop"}}),
        item(json!({"type": "custom_tool_call", "call_id": "c", "name": "apply_patch", "input": patch})),
        item(
            json!({"type": "custom_tool_call_output", "call_id": "c", "output": "Success. Updated the following files:"}),
        ),
    ];
    let machine = Machine::new();
    machine.write("in/s.jsonl", crate::support::lines(&records));
    assert_eq!(findings(&machine.report(), "/kind /occurrences/0/line"), ["protocol.log-rewritten 2"]);
}

fn bundle(id: &str, protocol: Value, events: &[(&str, Value)]) -> Value {
    let event =
        |((kind, facts), seq): (&(&str, Value), u64)| json!({"seq": seq, "type": kind, "ts": null, "facts": facts});
    json!({
        "schema_version": 1, "session_id": id, "adapter": "generic", "temperature": "COLD",
        "started_at": "2026-05-01T10:00:00Z", "project": {"name": "shop"}, "runtime": {"model": "m1"},
        "protocol": protocol, "events": events.iter().zip(1..).map(event).collect::<Vec<_>>(),
    })
}

fn going_back(id: &str, protocol: Value) -> Value {
    let change = json!({"from_phase": "SHIP", "to_phase": "BUILD"});
    bundle(
        id,
        protocol,
        &[("USER_MESSAGE", json!({"excerpt": "cc"})), ("PHASE_CHANGE", change), ("ASSISTANT_MESSAGE", json!({}))],
    )
}

fn save(machine: &Machine, bundle: &Value) {
    machine.write(&format!("in/{}.json", bundle["session_id"].as_str().unwrap()), format!("{bundle:#}"));
}

#[test]
fn a_bundle_is_bound_by_what_resolves_and_not_by_what_it_declares() {
    let (machine, [old, new]) = machine();
    machine.write("saipen/saipen/REGISTRY.json", "{}\n");
    let registered = release(&machine, "7.140.0", "2026-06-01T00:00:00", "DONE");
    let digest = "ca3d163bab055381827226140568f3bef7eaac187cebd76878e0b63e9e442356";
    let mut scraped = going_back("e", json!({"git_head": old}));
    scraped["adapter"] = "opencode".into();
    for bundle in [
        going_back("a", json!({"git_head": old, "binding_status": "UNKNOWN"})),
        going_back("b", json!({"version": "7.100.0", "binding_status": "BOUND"})),
        going_back("c", json!({"git_head": "HEAD~1^{commit}", "binding_status": "BOUND"})),
        going_back("d", json!({"version": "7.140.0", "registry_sha256": digest})),
        scraped,
    ] {
        save(&machine, &bundle);
    }
    assert_eq!(
        rows(&bindings(&machine, " --protocol saipen"), "/binding /proof /commit"),
        [
            format!("BOUND commit {old}"),
            format!("PARTIAL transcript {old}"),
            format!("PARTIAL time {new}"),
            format!("BOUND captured {registered}"),
            format!("PARTIAL transcript {old}"),
        ]
    );
    let report = machine.report();
    assert_eq!(
        findings(&report, "/binding /occurrences/0/session /occurrences/1"),
        ["PARTIAL b -"],
        "by the built-in history"
    );
    let line = report["findings"][0]["occurrences"][0]["line"].as_u64().unwrap() as usize;
    assert_eq!(machine.read("in/b.json").lines().nth(line).unwrap().trim(), "\"seq\": 2,");
}

#[test]
fn a_bundle_gives_none_of_the_false_alarms_and_still_the_true_ones() {
    let (machine, version) = (Machine::new(), json!({"version": "7.231.0"}));
    let (asked, working) =
        (("USER_MESSAGE", json!({"chars": 9})), ("TOOL_CALL", json!({"tool": "read", "target": "a.md"})));
    let command = |line: &str| ("COMMAND", json!({"canonical": line}));
    let change = |from: &str, to: &str| ("PHASE_CHANGE", json!({"from_phase": from, "to_phase": to}));
    let ticket = |id: &str| ("STATE_SNAPSHOT", json!({"active_work": id}));
    let rewrite = "{'filePath': '.saipen/LOG.md', 'oldString': '- [E-2] RUN: tests -> FAIL\\n', 'newString': ''}";
    let sessions = [
        ("typo", vec![working.clone(), ("COMMAND", json!({"canonical": "saipen contineu", "role": "user"}))]),
        (
            "verbs",
            vec![working.clone(), command("saipen init"), command("saipen checkpoint RUN"), command("saipal report")],
        ),
        (
            "refused",
            vec![
                ("COMMAND", json!({"canonical": "saipen fly", "tool": "bash", "status": "error"})),
                ("ERROR", json!({})),
            ],
        ),
        ("open", vec![ticket("T-1"), command("saipen continue"), change("BUILD", "BUILD"), ticket("T-2")]),
        ("parked", vec![working.clone(), command("saipen ticket block T-1 stuck"), change("BUILD", "DONE")]),
        ("allowed", vec![("USER_MESSAGE", json!({"override": true})), change("BUILD", "SHIP")]),
        ("x-command", vec![asked.clone(), working.clone(), command("saipen fly")]),
        ("x-log", vec![("TOOL_CALL", json!({"tool": "edit", "status": "completed", "excerpt": rewrite}))]),
        ("x-phase", vec![asked.clone(), change("BUILD", "DONE"), ticket("T-1")]),
    ];
    sessions.iter().for_each(|(id, events)| save(&machine, &bundle(id, version.clone(), events)));
    let mut found = findings(&machine.report(), "/occurrences/0/session /kind /occurrences/1");
    found.sort();
    assert_eq!(
        found,
        [
            "x-command protocol.unknown-command -",
            "x-log protocol.log-rewritten -",
            "x-phase protocol.illegal-transition -"
        ]
    );
}

#[test]
fn a_bundle_reads_the_same_on_one_line_from_windows_and_through_a_pipe() {
    let (machine, one, two) = (Machine::new(), going_back("one", json!({})), going_back("two", json!({})));
    let calls = |stream: String| rows(&payloads(&stream, "call"), "/id /edits/0/new");
    let pretty = calls(machine.feed("assize-ingest -", format!("{one:#}")).ok());
    assert_eq!(pretty.len(), 1);
    for form in [one.to_string(), format!("\u{feff}{one:#}\n").replace('\n', "\r\n")] {
        machine.write("in/bundle.txt", form);
        assert_eq!(calls(machine.run("assize-ingest in").ok()), pretty);
    }
    let mixed = format!("{one:#}{two}\n{}{one:#}\n", Transcript::with_lie("s").text());
    let begun = payloads(&machine.feed("assize-ingest -", mixed).ok(), "session.begin");
    assert_eq!(rows(&begun, "/id /format"), ["one saipal", "two saipal", "s claude-code", "one saipal"]);
}

#[test]
fn a_bad_bundle_is_skipped_with_its_cause() {
    let machine = Machine::new();
    let with = |pointer: &str, value: Value| {
        let mut bundle = going_back("s", json!({}));
        bundle["session_sha256"] = Value::Null;
        *bundle.pointer_mut(pointer).unwrap() = value;
        format!("{bundle:#}")
    };
    let whole = with("/session_id", "s".into());
    for (text, cause) in [
        (with("/schema_version", 2.into()), "its `schema_version` is 2"),
        (with("/session_id", 7.into()), "no text for `session_id`"),
        (with("/events", json!([])), "it has no events"),
        (with("/events", json!({})), "expected a sequence"),
        (with("/events/2/seq", 2.into()), "does not rise"),
        (with("/session_sha256", "0".repeat(64).into()), "does not match its `session_sha256`"),
        (whole[..whole.len() - 40].to_owned(), "it is cut short"),
        (whole.repeat(2), "keep one session in a file"),
    ] {
        machine.write("in/s.json", text);
        machine.run("assize run in").fails(1, cause);
    }

    // As Python's `json.dumps(bundle, sort_keys=True, separators=(",", ":"), ensure_ascii=False)` gives it.
    machine.write(
        "in/s.json",
        with("/session_sha256", "bc145306c21f163e823c22f6e2bdebbd420df0095c70b8c1e93d04058c9153c0".into()),
    );
    assert_eq!(machine.ingested("call").len(), 1);
    machine.write("in/s.json", with("/events/2/type", "DANCE".into()));
    assert_eq!(rows(&machine.ingested("gap")[1..], "/reason"), ["an event of the unknown type `DANCE`"]);
}
