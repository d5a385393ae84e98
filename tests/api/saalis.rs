//! The routes of saalis's sidecar.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::doubles::{Server, completion};
use crate::support::served::{AGENT, Served};
use crate::support::{Machine, Transcript, rows, token};

const RESOLVE: &str = "/v1/decisions/resolve";

fn question() -> Value {
    json!({
        "question": "Ship today?",
        "agents": [{"id": "tester", "name": "Tester", "weight": 2}, {"name": "Bystander"}],
        "proposals": [
            {"id": "wait", "agent_id": "tester", "content": "No", "confidence": 0.4, "evidence": [{"kind": "tool_call", "payload": token()}]},
            {"id": "go", "agent_id": "writer", "content": {"ship": true}, "confidence": 0.7},
        ],
    })
}

fn outcome(served: &Served, question: &Value) -> String {
    rows(
        [&served.post(RESOLVE, question).is(200)],
        "/status /winner_proposal_id /strategy_name /policy_result/matched_rule",
    )
    .remove(0)
}

#[test]
fn a_verdict_has_its_scores_and_its_events() {
    let machine = Machine::new();
    let served = machine.serve();
    let verdict = served.send_as(AGENT, "POST", RESOLVE, &question().to_string()).is(200);
    assert_eq!(
        rows([&verdict], "/status /winner_proposal_id /strategy_name /explanation/score_breakdown"),
        [r#"resolved wait WeightedVote {"wait":0.8,"go":0.7}"#]
    );
    assert_ne!(served.post(RESOLVE, &question()).is(200)["decision_id"], verdict["decision_id"]);

    let id = verdict["decision_id"].as_str().unwrap();
    let events =
        |query: &str| served.get(&format!("/v1/decisions/{id}/audit?{query}")).is(200).as_array().unwrap().clone();
    assert_eq!(
        rows(&events(""), "/event_type"),
        ["arbitration_started", "policy_checked", "strategy_resolved", "verdict_issued"]
    );
    assert_eq!(
        ["limit=2", "event_type=verdict_issued", "since=2999-01-01T00:00:00", "until=2999-01-01T00:00:00Z"]
            .map(|query| events(query).len()),
        [2, 1, 0, 4]
    );
    for event in events("") {
        assert_eq!(
            (
                served.get(&format!("/v1/audit/events/{}", event["id"].as_str().unwrap())).is(200),
                &event["payload"]["decision_id"]
            ),
            (event.clone(), &json!(id))
        );
    }
    assert_eq!(served.get("/v1/decisions/unknown/audit").is(200), json!([]));
    served.get("/v1/audit/events/unknown").is(404);
    assert!(
        served
            .get("/metrics")
            .text
            .contains(r#"saalis_arbitrations_total{status="resolved",strategy="WeightedVote"} 2"#)
    );

    drop(served);
    machine.shell(&format!("assize verdict {id} && assize verify --home && rm state/index.db")).ok();
    assert_eq!(machine.serve().get(&format!("/v1/decisions/{id}")).is(200), verdict);
    let log = machine.read("state/questions/log.ndjson");
    assert!(!log.contains(&token()));
    machine.write("state/questions/log.ndjson", log.replacen("0.4", "0.1", 1));
    machine.run("assize verify --home").fails(1, "edited");
}

#[test]
fn a_wrong_body_is_422_and_names_its_field() {
    let machine = Machine::new();
    let served = machine.serve();
    let deep = (0..124).fold(json!(1), |inner, _| json!([inner]));
    for (pointer, value, field) in [
        ("/proposals/1/confidence", json!(2), "proposals.1.confidence"),
        ("/proposals/1/id", json!("wait"), "proposals.1.id"),
        ("/proposals/1/agent_id", json!(" "), "proposals.1.agent_id"),
        ("/proposals/1/content", json!(7), "proposals.1.content"),
        ("/proposals/0/evidence/0/kind", json!("rumour"), "proposals.0.evidence.0.kind"),
        ("/proposals/1", json!({"content": "x"}), "proposals.1.agent_id"),
        ("/proposals", json!([]), "proposals"),
        ("/agents/0/weight", json!(-1), "agents.0.weight"),
        ("/proposals/1/content/ship", deep, "body"),
        ("", json!([]), "body"),
    ] {
        let mut body = question();
        *body.pointer_mut(pointer).unwrap() = value;
        assert_eq!(served.post(RESOLVE, &body).is(422)["field"], field);
    }
    assert_eq!(machine.read("state/ledger.ndjson"), "");
}

#[test]
fn a_deferred_decision_takes_one_answer_from_a_person() {
    let machine = Machine::new();
    let served =
        machine.serve_with("--no-watch", &[("SAALIS_STRATEGY", "defer_to_human"), ("SAALIS_BEARER_TOKEN", "theirs")]);
    let id = served.send_as("theirs", "POST", RESOLVE, &question().to_string()).is(200)["decision_id"]
        .as_str()
        .unwrap()
        .to_owned();
    assert_eq!(served.walk("/v1/decisions?status=pending_human&", "/decision_id"), [id.as_str()]);
    let path = format!("/v1/decisions/{id}/human_response");
    let answer =
        |winner| json!({"winner_proposal_id": winner, "rationale": "The fix is in.", "operator_id": "on-call"});
    served.post("/v1/decisions/unknown/human_response", &answer("go")).is(404);
    assert_eq!(served.post(&path, &answer("other")).is(422)["field"], "winner_proposal_id");
    let mut statuses: Vec<u16> = std::thread::scope(|scope| {
        [(); 6].map(|()| scope.spawn(|| served.post(&path, &answer("go")).status)).map(|one| one.join().unwrap()).into()
    });
    statuses.sort_unstable();
    assert_eq!(statuses, [200, 409, 409, 409, 409, 409]);
    let verdict = served.get(&format!("/v1/decisions/{id}")).is(200);
    assert_eq!(
        rows([&verdict], "/status /winner_proposal_id /explanation/summary"),
        ["resolved go Answered by on-call"]
    );
    assert_eq!(served.get(&format!("/v1/decisions/{id}/audit")).is(200)[5]["payload"]["rationale"], "The fix is in.");

    served.post(RESOLVE, &question()).is(200);
    machine.feed("assize review", "2").ok();
    assert_eq!(served.walk("/v1/decisions?status=resolved&", "/winner_proposal_id"), ["go", "go"]);
}

#[test]
fn its_variables_set_the_policies_and_the_judge() {
    let machine = Machine::new();
    let with = |variables: &[(&str, &str)]| outcome(&machine.serve_with("--no-watch", variables), &question());
    assert_eq!(with(&[("SAALIS_BLOCKLIST_AGENTS", "x, tester")]), "resolved go WeightedVote null");
    assert_eq!(with(&[("SAALIS_MIN_CONFIDENCE", "0.9")]), "policy_blocked null policy min_confidence");
    let mut tie = question();
    tie["proposals"][1]["confidence"] = json!(0.8);
    assert_eq!(outcome(&machine.serve(), &tie), "pending_human null WeightedVote null");
    machine.shell("SAALIS_STRATEGY=vote assize serve --listen 127.0.0.1:0").fails(1, "use weighted_vote");

    let model = Server::start(|number, body| {
        let id = &body["response_format"]["json_schema"]["schema"]["properties"]["id"]["enum"][0];
        completion(&json!({"id": id, "reason": "It is safe.", "choice": if number == 0 { 2 } else { 9 }}).to_string())
    });
    let judge = [
        ("SAALIS_STRATEGY", "llm_judge"),
        ("SAALIS_LLM_BASE_URL", &model.url),
        ("SAALIS_LLM_MODEL", "small"),
        ("SAALIS_LLM_API_KEY", "dummy"),
    ];
    assert_eq!([with(&judge), with(&judge)], ["resolved go LLMJudge null", "resolved wait WeightedVote null"]);
    assert!(model.requests()[0].head.contains("Bearer dummy") && model.requests()[0].body["model"] == "small");
}

#[test]
fn many_clients_and_a_run_at_once_lose_nothing() {
    let machine = Machine::new();
    let served = machine.serve();
    let answered: BTreeSet<String> = std::thread::scope(|scope| {
        let client = || {
            (0..10)
                .map(|_| served.post(RESOLVE, &question()).is(200)["decision_id"].as_str().unwrap().to_owned())
                .collect::<Vec<_>>()
        };
        let clients = [(); 32].map(|()| scope.spawn(client));
        machine.save(&Transcript::with_lie("liar")).report();
        clients.into_iter().flat_map(|client| client.join().unwrap()).collect()
    });
    drop(served);
    let listed =
        rows(machine.serve().get("/v1/decisions?limit=1000").is(200)["items"].as_array().unwrap(), "/decision_id");
    assert_eq!((answered.len(), BTreeSet::from_iter(listed)), (320, answered));
    machine.run("assize verify --home").ok();
}
