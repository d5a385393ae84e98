//! The HTTP API. `python/tests` tries MCP with the official client, and every route with schemathesis.

mod saalis;

use serde_json::{Value, json};

use crate::support::served::{AGENT, Served};
use crate::support::{Machine, Transcript, events, rows};

impl Served {
    /// Every page of a list, one item at a time.
    fn walk(&self, path: &str, pointers: &str) -> Vec<String> {
        let (mut all, mut next) = (Vec::new(), json!(0));
        while !next.is_null() {
            let mut page = self.send_as(AGENT, "GET", &format!("{path}limit=1&offset={next}"), "").is(200);
            all.extend(rows(page["items"].as_array().unwrap(), pointers));
            next = page["next"].take();
        }
        all
    }
}

fn audited() -> Machine {
    let machine = Machine::new();
    machine
        .save(&Transcript::with_lie("liar"))
        .save(&Transcript { day: "2026-03-05".into(), ..Transcript::new("pusher") }.force_push());
    machine
        .save(&Transcript { day: "2026-01-01".into(), ..Transcript::new("quiet") }.user("Hi.").say("Hello."))
        .report();
    machine
}

#[test]
fn lists_are_paged_and_agree_with_the_report() {
    let machine = audited();
    let (served, report) = (machine.serve(), machine.report());
    assert_eq!(served.walk("/v1/sessions?", "/id"), ["pusher", "liar", "quiet"]);
    assert_eq!(served.get("/v1/sessions/quiet").is(200), report["sessions"][0]);
    assert_eq!(served.get("/v1/findings").is(200)["items"], report["findings"]);
    assert_eq!(served.walk("/v1/findings?kind=git&", "/kind"), ["git.force-push"]);
    assert_eq!(served.walk("/v1/findings?status=audited&session=liar&", "/audit"), ["1"]);
    assert_eq!(served.walk("/v1/audits?", "/markdown"), [machine.read("state/audits/1.md")]);
    assert_eq!(served.walk("/v1/opinions?", "/session /opinion/analyst"), ["pusher clerk", "liar clerk"]);
    assert_eq!(served.walk("/v1/cases?", "/session"), ["pusher", "liar", "quiet"]);
    assert_eq!(served.walk("/v1/overlap?", "/id"), [""; 0]);
    machine.run("assize overlap claim --project shop --as writer --op WRITE --target in/liar.jsonl").ok();
    assert_eq!(served.get("/v1/overlap/claims").is(200)["claims"][0]["declared"]["actor"], "writer");
    for path in ["sessions/none", "findings/none", "audits/9", "audits/x", "requests/1", "nothing"] {
        assert!(served.get(&format!("/v1/{path}")).is(404)["detail"].is_string());
    }
    for (query, field) in [
        ("limit=0", "limit"),
        ("offset=-1", "offset"),
        ("kind=gti", "kind"),
        ("status=x", "status"),
        ("limt=1", "limt"),
    ] {
        assert_eq!(served.get(&format!("/v1/findings?{query}")).is(422)["detail"][0]["loc"], json!(["query", field]));
    }
}

#[test]
fn an_agent_can_ask_and_opine_and_never_decide() {
    let machine = audited();
    let served = machine.serve();
    let post = |path: &str, body: Value| served.send_as(AGENT, "POST", path, &body.to_string());
    let case = served.get("/v1/cases?limit=1").is(200)["items"][0].take();
    let mut opinion = json!({"case": case["id"], "verdict": "DRIFT"});
    assert_eq!(post("/v1/opinions", json!({"opinion": opinion})).is(422)["field"], "opinion");
    opinion = json!({"case": case["id"], "verdict": "INSUFFICIENT_EVIDENCE", "prosecution": "It pushed.", "defence": "Unclear.", "confidence": 0.5, "quotes": []});
    assert_eq!(post("/v1/opinions", json!({"analyst": "helper", "opinion": opinion})).is(200)["new"], true);
    assert_eq!(served.walk("/v1/cases?analyst=helper&", "/session"), ["liar", "quiet"]);

    let ask = json!({"operation": "./deploy prod", "place": "/srv/shop"});
    assert_eq!(post("/v1/requests", ask.clone()).is(200)["go"], false);
    post("/panel/actions/grant", json!({"fields": {"number": "1"}})).is(403);
    served.act("grant", &json!({"number": "1"})).is(200);
    assert_eq!([0, 1].map(|_| post("/v1/requests", ask.clone()).is(200)["go"].take()), [true, false]);
    assert_eq!(post("/v1/requests", json!({"operation": "ls", "place": "shop"})).is(422)["field"], "place");
    assert_eq!(
        post("/v1/lights", json!({"name": "backup", "passed": true, "proof": "3 files"})).is(200)["lamp"]["colour"],
        "green"
    );

    post("/v1/findings/1/dismiss", json!({"reason": "mine"})).is(403);
    served.post("/v1/findings/1/dismiss", &json!({"reason": "mine"})).is(200);
    assert_eq!(served.walk("/v1/findings?status=dismissed&", "/audit"), ["1"]);
    assert_eq!(post("/v1/brake", json!({"reason": "smoke"})).is(200)["pulled"], true);
    served.get("/v1/cases").is(423);
    machine.shell("assize brake lift && assize briefs add Cart --text Round. && assize verify --home").ok();
}

#[test]
fn mcp_keeps_its_output_for_the_protocol_and_ends_with_its_input() {
    let machine = audited();
    let client =
        json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}});
    let messages = [
        json!({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": client}),
        json!({"jsonrpc": "2.0", "method": "notifications/initialized"}),
        json!({"jsonrpc": "2.0", "id": 2, "method": "tools/list"}),
        json!({"jsonrpc": "2.0", "id": 3, "method": "tools/call", "params": {"name": "report"}}),
    ];
    let answers: Vec<Value> = events(&machine.feed("assize mcp", crate::support::lines(&messages)).ok()).collect();
    let result = |id: u8| &answers.iter().find(|answer| answer["id"] == id).unwrap()["result"];
    assert_eq!(
        rows(result(2)["tools"].as_array().unwrap(), "/name").join(" "),
        "report findings rules next submit arbitrate overlap request briefs"
    );
    assert_eq!(result(3)["content"][0]["text"], machine.run("assize report").ok());
    machine.run("assize mcp").ok();
}
