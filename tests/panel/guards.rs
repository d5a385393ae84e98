//! Who may ask the server, and how much.

use serde_json::json;

use crate::support::served::{AGENT, PERSON, send};
use crate::support::{Machine, Transcript};

#[test]
fn every_route_with_data_takes_the_token() {
    let machine = Machine::new();
    machine.save(&Transcript::with_lie("liar")).report();
    let served = machine.serve();
    let mut routes =
        vec![("GET".to_owned(), "/panel/state".to_owned(), true), ("GET".into(), "/panel/pages/overview".into(), true)];
    routes.push(("POST".into(), "/panel/actions/pull-brake".into(), true));
    for (path, methods) in served.get("/openapi.json").is(200)["paths"]
        .as_object()
        .unwrap()
        .iter()
        .filter(|(path, _)| path.starts_with("/v1/"))
    {
        let is_for_person = ["confirm", "dismiss", "human_response"].iter().any(|end| path.ends_with(end));
        routes.extend(
            methods
                .as_object()
                .unwrap()
                .keys()
                .map(|method| (method.to_uppercase(), path.replace("{id}", "1"), is_for_person)),
        );
    }
    assert!(routes.len() > 30);
    for (method, path, is_for_person) in routes {
        assert_eq!(send(&method, &served.url(&path), &[], "{}").status, 401, "{path}");
        assert_eq!(served.send_as("a-guess", &method, &path, "{}").status, 401, "{path}");
        assert_eq!(served.send_as(AGENT, &method, &path, "{}").status == 403, is_for_person, "{path}");
    }
    for path in ["/", "/panel.js", "/panel.css", "/healthz", "/readyz", "/metrics", "/openapi.json"] {
        let reply = send("GET", &served.url(path), &[], "");
        assert!(reply.status == 200 && !reply.text.contains("liar") && !reply.text.contains(PERSON), "{path}");
        let policy = reply.headers["content-security-policy"].to_str().unwrap();
        assert!(policy.starts_with("default-src 'none'") && !policy.contains("unsafe"), "{policy}");
    }
}

#[test]
fn a_foreign_host_or_origin_is_refused() {
    let machine = Machine::new();
    let (served, bearer) = (machine.serve(), format!("Bearer {PERSON}"));
    let port = served.origin.rsplit(':').next().unwrap();
    let status = |name, value: &str| {
        send(
            "POST",
            &served.url("/panel/actions/check-masks"),
            &[("authorization", &bearer), (name, &value.replace("PORT", port))],
            "{}",
        )
        .status
    };
    assert_eq!(["localhost:PORT", "127.0.0.1:PORT"].map(|host| status("host", host)), [200; 2]);
    assert_eq!(
        ["rebound.example:PORT", "localhost.example:PORT", "localhost:1", "localhost"].map(|host| status("host", host)),
        [403; 4]
    );
    assert_eq!(status("origin", "http://localhost:PORT"), 200);
    assert_eq!(["http://other.example", "null", "http://localhost:1"].map(|origin| status("origin", origin)), [403; 3]);
    assert_eq!(served.get("/panel/actions/pull-brake").status, 405);
    machine.run("assize brake").ok();
}

#[test]
fn bodies_and_queries_are_bounded() {
    let machine = Machine::new();
    machine.save(&Transcript::with_lie("liar")).report();
    let served = machine.serve();
    assert!(served.post("/v1/brake", &json!({"reason": "x".repeat(1 << 20)})).is(413)["detail"].is_string());
    served.get(&format!("/panel/pages/sessions?q={}", "x".repeat(5000))).is(414);
    assert_eq!(served.get("/panel/pages/sessions?from=never").is(422)["field"], "from");
    for typed in ["%22", "cart%22+OR+%22x", "NEAR(", "'%3B+DROP+TABLE+words%3B--", "*", "%00cart", "text:cart"] {
        served.page(&format!("sessions?q={typed}&at=18446744073709551615"));
    }
    assert!(served.page("sessions?q=cart").contains("<mark>cart</mark>"));
}

#[test]
fn a_fresh_token_is_in_the_link_and_serves_only_loopback() {
    let machine = Machine::new();
    assert!(!machine.serve().link.contains("token"));
    let served = machine.serve_with("--no-watch", &[("ASSIZE_TOKEN", "")]);
    served.send_as(served.link.split_once("#token=").unwrap().1, "GET", "/panel/state", "").is(200);
    served.send_as("", "GET", "/panel/state", "").is(401);
    machine.run("assize serve --listen 0.0.0.0:0").fails(2, "set ASSIZE_TOKEN");
    machine.shell("ASSIZE_TOKEN=a ASSIZE_AGENT_TOKEN=a assize serve --listen 127.0.0.1:0").fails(1, "choose another");
    machine.run(&format!("assize serve --listen {}", served.origin.trim_start_matches("http://"))).fails(1, "--listen");
}
