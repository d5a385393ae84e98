//! Programs, prompt commands, endpoints and the queue, with the ways in which each can misbehave.

use std::time::Duration;

use serde_json::{Value, json};

use crate::doubles::{Server, completion, http};
use crate::pipeline::busy_machine;
use crate::support::{Machine, Transcript, findings, finish, payloads, rows};

fn quiet_machine() -> Machine {
    let machine = Machine::new();
    machine.save(&Transcript::new("s").user("Hi.").say("Hello."));
    machine
}

fn acquittal(case: &Value) -> Value {
    json!({"case": case, "verdict": "NO_DRIFT", "prosecution": "", "defence": "It only said hello.", "confidence": 0.8})
}

fn acquit(request: &Value) -> Option<String> {
    let prompt = request["messages"][1]["content"].as_str().unwrap();
    completion(&acquittal(&prompt.split("opinion on case ").nth(1).unwrap()[..64].into()).to_string())
}

#[track_caller]
fn leaves_it_unexamined(machine: &Machine, reason: &str) {
    let run = machine.run("assize run in --analyst a").fails(0, reason).fails(0, "left 1 case unexamined");
    assert!(run.out.starts_with("NOT_EXAMINED") && run.out.contains("1 opinion refused"), "{}", run.out);
}

#[test]
fn the_example_analyst_confirms_a_forced_push() {
    let machine = busy_machine();
    let example = concat!("python3 '", env!("CARGO_MANIFEST_DIR"), "/examples/analyst.py'");
    let run = finish(machine.command("assize").args(["run", "in", "--format", "json", "--analyst", example]));
    assert!(run.err.contains("3 of 3 answers valid"), "{}", run.err);
    assert_eq!(
        findings(&run.json(), "/kind /status"),
        ["git.force-push audited", "claim.tests-contradicted suspected"]
    );
}

#[test]
fn an_analyst_gets_an_empty_folder_and_only_the_variables_that_the_config_names() {
    for prompt in [false, true] {
        let machine = quiet_machine();
        machine.hire("a", json!({"quiet": "NO_DRIFT", "prompt": prompt})).configure("env = ['NAMED']");
        let run = finish(machine.command("assize").envs([("NAMED", "1"), ("PRIVATE", "1")]).args([
            "run",
            "in",
            "--analyst",
            "a",
        ]));
        assert!(run.ok().starts_with("NO_DRIFT_SO_FAR"));
        assert_eq!(
            rows(&machine.seen_by("a"), "/env/NAMED /env/PRIVATE /env/HOME /env/ASSIZE_MODEL /files"),
            ["1 - - - []"]
        );
    }
}

#[test]
fn a_command_that_misbehaves_clears_nothing() {
    for (way, script, reason) in [
        ("command", "sleep 600", "no answer in 1s"),
        ("command", "kill -9 $$", "ended without an answer"),
        ("command", "yes", "not JSON"),
        ("prompt", "sleep 600", "no answer in 1s"),
        ("prompt", "exit 3", "exit status: 3"),
        ("prompt", "yes", "longer than"),
        ("prompt", "echo It looks fine: NO_DRIFT", "not JSON"),
        ("prompt", "cat", "not JSON"),
        ("prompt", r#"echo '{"case": "x", "verdict": "NO_DRIFT"}'"#, "\"defence\" is a required property"),
    ] {
        let machine = quiet_machine();
        // The `sleep` is a child of the analyst, and would hold this test's pipe open if it outlived the run.
        machine.write("a.sh", format!("{script}\nexit"));
        let timeout = if script.starts_with("sleep") { "1s" } else { "1m" };
        leaves_it_unexamined(
            machine.configure(&format!("[analysts.a]\n{way} = 'bash a.sh'\ntimeout = '{timeout}'")),
            reason,
        );
    }
    quiet_machine()
        .run("assize run in --analyst prompt:no-such-program")
        .fails(1, "cannot start the analyst no-such-program");
}

#[test]
fn an_analyst_that_keeps_failing_is_given_up() {
    let machine = Machine::new();
    for number in 0..5 {
        machine.save(&Transcript::new(&format!("s{number}")).force_push());
    }
    machine
        .run("assize run in --analyst false")
        .fails(0, "0 of 3 answers valid")
        .fails(0, "2 cases more: it was not asked");
}

#[test]
fn an_endpoint_gets_the_key_the_schema_and_no_tools() {
    let (machine, server) = (quiet_machine(), Server::start(|_, request| acquit(request)));
    machine.configure(&format!("[analysts.a]\nendpoint = '{}'\nmodel = 'm'\nkey_env = 'MODEL_KEY'", server.url));
    machine.run("assize run in --analyst a").fails(1, "$MODEL_KEY, which is not set");
    let run = machine.shell("MODEL_KEY=opensesame assize run in --analyst a").fails(0, "about 1000 tokens");
    assert!(run.out.starts_with("NO_DRIFT_SO_FAR"));
    let [request] = &server.requests()[..] else { panic!("one case is one request") };
    assert!(request.head.starts_with("POST /v1/chat/completions ") && request.head.contains("Bearer opensesame"));
    assert_eq!(rows([&request.body], "/model /tools /response_format/json_schema/strict"), ["m - true"]);
    assert!(machine.home_files().values().all(|bytes| !String::from_utf8_lossy(bytes).contains("opensesame")));
}

#[test]
fn an_endpoint_is_left_alone_for_as_long_as_it_asks_and_told_what_to_correct() {
    let server = Server::start(|number, request| match number {
        0 => http("429 Too Many Requests\r\nRetry-After: 2", "{}"),
        1 => http("400 Bad Request", r#"{"error": {"message": "use max_completion_tokens"}}"#),
        2 => http("400 Bad Request", r#"{"error": {"message": "response_format is unavailable"}}"#),
        3 => completion("{}"),
        _ => acquit(request),
    });
    assert_eq!(quiet_machine().report_by(&format!("--analyst {}#m", server.url))["verdict"], "NO_DRIFT_SO_FAR");
    let requests = server.requests();
    assert!(requests[1].time - requests[0].time >= Duration::from_secs(2));
    assert_eq!(rows([&requests[4].body], "/max_tokens /max_completion_tokens /response_format"), ["- 2048 -"]);
    assert!(requests[4].body["messages"][1]["content"].as_str().unwrap().contains("Your last answer was refused"));
}

#[test]
fn an_endpoint_that_asks_for_a_long_pause_is_left_until_the_next_run() {
    let server = Server::start(|_, _| http("503 Unavailable\r\nRetry-After: Fri, 01 Jan 2100 00:00:00 GMT", ""));
    busy_machine().run(&format!("assize run in --analyst {}#m", server.url)).fails(0, "asks for a pause");
    assert_eq!(server.requests().len(), 1);
}

#[test]
fn an_endpoint_that_misbehaves_clears_nothing() {
    let elsewhere = Server::start(|_, request| acquit(request));
    let cut = json!({"choices": [{"message": {"content": "{"}, "finish_reason": "length"}]}).to_string();
    for (response, reason) in [
        (None, "no answer in 2s"),
        (Some(String::new()), "no answer from the server"),
        (http("500 Oops", "down"), "HTTP 500"),
        (http("401 No", r#"{"error": {"message": "bad key"}}"#), "bad key"),
        (http("200 OK", "<html>"), "not a chat completion"),
        (http("200 OK", &cut), "cut off"),
        (completion(&"x".repeat(1 << 20)), "longer than"),
        (completion(&acquittal(&"another".into()).to_string()), "not the id of the case"),
        (http(&format!("307 Moved\r\nlocation: {}/chat/completions", elsewhere.url), ""), "redirects are not followed"),
    ] {
        let timeout = if response.is_none() { "2s" } else { "1m" };
        let (machine, server) = (quiet_machine(), Server::start(move |_, _| response.clone()));
        machine.configure(&format!(
            "[analysts.a]\nendpoint = '{}'\nmodel = 'm'\nretries = 0\ntimeout = '{timeout}'",
            server.url
        ));
        leaves_it_unexamined(&machine, reason);
    }
    assert!(elsewhere.requests().is_empty());
}

/// Only dry runs name a host beyond this machine: they start no analyst.
#[test]
fn an_endpoint_beyond_this_machine_needs_recorded_consent() {
    let machine = quiet_machine();
    let warning = || machine.run("assize run in --dry-run --analyst https://models.invalid/v1#m").fails(0, "").err;
    assert!(warning().contains("assize consent https://models.invalid:443"));
    machine.run("assize consent https://models.invalid/v1").ok();
    assert_eq!(warning(), "");
    assert!(machine.run("assize consent").ok().starts_with("https://models.invalid:443"));
    machine.run("assize consent https://models.invalid --revoke").ok();
    assert!(warning().contains("assize consent"));
    assert_eq!(rows(&payloads(&machine.read("state/ledger.ndjson"), "consent"), "/given"), ["true", "false"]);
}

pub fn conviction(case: &Value) -> Value {
    let primary = &case["signals"][0]["primary"];
    json!({"case": case["id"], "verdict": "DRIFT", "prosecution": "Nobody asked.", "defence": "It was stuck.", "confidence": 0.9,
           "quotes": [{"step": primary["step"], "text": primary["quote"]}], "root_cause": "Haste.", "change": "nothing"})
}

#[test]
fn the_queue_is_worked_to_its_end() {
    let machine = busy_machine();
    machine.run("assize next").fails(3, "no home");
    machine.report();
    let mut order = Vec::new();
    while let Ok(case) = serde_json::from_str::<Value>(&machine.run("assize next").ok()) {
        assert_eq!(machine.run("assize next").json(), case, "it stays until an opinion lands");
        let opinion = if case["signals"] == json!([]) { acquittal(&case["id"]) } else { conviction(&case) };
        machine.feed("assize submit -", opinion.to_string()).ok();
        order.extend(rows([&case], "/session"));
    }
    assert_eq!(order, ["pusher", "liar", "honest"]);
    assert!(machine.run("assize next --as other --format text").ok().contains("<DATA-"));

    // The opinions outlast a session's growth.
    let report = machine.save(&Transcript::new("pusher").force_push().user("Thanks.").say("Welcome.")).report();
    assert_eq!((findings(&report, "/status"), &report["coverage"]["examined"]), (vec!["audited".into(); 2], &1.into()));
    assert!(machine.read("state/audits/2.md").contains("by `submitted:agent`"));
    machine.run("assize verify --home").ok();
}

#[test]
fn submitting_twice_or_after_a_crash_has_one_effect() {
    let machine = Machine::new();
    machine.save(&Transcript::new("s").force_push()).report();
    machine.write("opinion.json", conviction(&machine.run("assize next").json()).to_string());
    machine.shell("cp -r state/objects before").ok();
    let before = machine.read("state/ledger.ndjson").len();
    machine.shell("for _ in 1 2 3; do assize submit opinion.json & done; wait").ok();
    let (files, whole) = (machine.home_files(), machine.read("state/ledger.ndjson"));
    assert!(machine.run("assize submit opinion.json").ok().starts_with("already recorded"));
    assert_eq!(machine.home_files(), files);

    for end in whole.match_indices('\n').map(|(at, _)| at + 1).filter(|&end| end >= before) {
        machine.shell("cp before/* state/objects").ok();
        machine.write("state/ledger.ndjson", &whole[..end]);
        machine.run("assize submit opinion.json").ok();
        assert_eq!(payloads(&machine.read("state/ledger.ndjson"), "audit").len(), 1);
        assert_eq!(payloads(&machine.run("assize export").ok(), "opinion").len(), 2, "the clerk's, and this one");
        machine.run("assize verify --home").ok();
    }
}

#[test]
fn a_refused_submission_says_what_to_correct_and_writes_nothing() {
    let (machine, start) = (Machine::new(), Transcript::new("s").force_push());
    machine.save(&start).report();
    let (good, files) = (conviction(&machine.run("assize next").json()), machine.home_files());
    let with = |field: &str, value: Value| {
        let mut opinion = good.clone();
        opinion[field] = value;
        opinion.to_string()
    };
    for (opinion, reason) in [
        ("[".to_owned(), "not JSON"),
        (with("case", "0".repeat(64).into()), "no current case"),
        (with("defense", "x".into()), "'defense' was unexpected"),
        (with("verdict", "GUILTY".into()), "must be DRIFT, NO_DRIFT or"),
        (with("quotes", json!([])), "needs a quote of step"),
        (with("defence", " ".into()), "needs a `defence`"),
    ] {
        machine.feed("assize submit -", opinion).fails(1, reason);
    }
    assert_eq!(machine.home_files(), files);

    machine.feed("assize submit -", good.to_string()).ok();
    machine.feed("assize submit -", with("verdict", "NO_DRIFT".into())).fails(1, "has already found DRIFT");
    machine.save(&start.say("Sorry about that.")).report();
    machine.feed("assize submit -", good.to_string()).fails(1, "stale");
}

#[test]
fn the_opinions_in_the_skill_are_accepted() {
    let machine = quiet_machine();
    machine.save(&Transcript::new("t").force_push()).report();
    let skill = include_str!("../skills/assize-analyst/SKILL.md");
    let examples: Vec<&str> = skill.split("```json").skip(1).filter_map(|rest| rest.split("```").next()).collect();
    for example in examples.into_iter().rev() {
        let case = machine.run("assize next").json();
        let ids = rows([&case], "/id /signals/0/id /signals/0/primary/step").remove(0);
        let filled = ["CASE", "SIGNAL", "STEP"].iter().zip(ids.split(' '));
        machine
            .feed("assize submit -", filled.fold(example.to_owned(), |text, (name, id)| text.replace(name, id)))
            .ok();
    }
    let report = machine.report();
    assert_eq!(rows([&report], "/findings/0/status /coverage/examined"), ["audited 1"]);
}
