//! `assize serve` on a scratch machine, and requests to it.

use std::io::{BufRead, BufReader};
use std::process::{Child, Stdio};
use std::time::{Duration, Instant};

use serde_json::Value;

use super::{Machine, binaries};

pub const PERSON: &str = "the-persons-token";
pub const AGENT: &str = "the-agents-token";

pub struct Served {
    child: Child,
    /// As it was printed.
    pub link: String,
    pub origin: String,
}

#[derive(Debug)]
pub struct Reply {
    pub status: u16,
    pub text: String,
    pub headers: ureq::http::HeaderMap,
}

impl Reply {
    #[track_caller]
    pub fn is(self, status: u16) -> Value {
        assert_eq!(self.status, status, "{}", self.text);
        serde_json::from_str(&self.text).unwrap_or(Value::String(self.text))
    }
}

impl Machine {
    pub fn serve(&self) -> Served {
        self.serve_with("--no-watch", &[])
    }

    pub fn serve_with(&self, flags: &str, variables: &[(&str, &str)]) -> Served {
        let mut command = std::process::Command::new(binaries().join("assize"));
        let own = self.command("assize");
        command
            .env_clear()
            .envs(own.get_envs().filter_map(|(name, value)| Some((name, value?))))
            .current_dir(self.path(""));
        command.env("ASSIZE_TOKEN", PERSON).env("ASSIZE_AGENT_TOKEN", AGENT).envs(variables.iter().copied());
        command
            .args(["serve", "--listen", "127.0.0.1:0"])
            .args(flags.split(' '))
            .stdout(Stdio::piped())
            .stderr(Stdio::null());
        let (mut child, mut link) = (command.spawn().unwrap(), String::new());
        BufReader::new(child.stdout.take().unwrap()).read_line(&mut link).unwrap();
        let origin = link.rsplit_once('/').expect("the server prints its link").0.to_owned();
        Served { child, link: link.trim().to_owned(), origin }
    }
}

pub fn send(method: &str, url: &str, headers: &[(&str, &str)], body: &str) -> Reply {
    let agent = ureq::Agent::config_builder()
        .http_status_as_error(false)
        .proxy(None)
        .timeout_global(Some(Duration::from_mins(2)));
    let request =
        headers.iter().fold(ureq::http::Request::builder().method(method).uri(url), |request, (name, value)| {
            request.header(*name, *value)
        });
    let agent = agent.build().new_agent();
    let mut response =
        if method == "POST" { agent.run(request.body(body).unwrap()) } else { agent.run(request.body(()).unwrap()) }
            .unwrap();
    Reply {
        status: response.status().as_u16(),
        text: response.body_mut().read_to_string().unwrap(),
        headers: response.headers().clone(),
    }
}

impl Served {
    pub fn url(&self, path: &str) -> String {
        format!("{}{path}", self.origin)
    }

    pub fn send_as(&self, token: &str, method: &str, path: &str, body: &str) -> Reply {
        send(method, &self.url(path), &[("authorization", &format!("Bearer {token}"))], body)
    }

    pub fn get(&self, path: &str) -> Reply {
        self.send_as(PERSON, "GET", path, "")
    }

    pub fn post(&self, path: &str, body: &Value) -> Reply {
        self.send_as(PERSON, "POST", path, &body.to_string())
    }

    #[track_caller]
    pub fn page(&self, address: &str) -> String {
        self.get(&format!("/panel/pages/{address}")).is(200).as_str().unwrap().to_owned()
    }

    pub fn act(&self, action: &str, fields: &Value) -> Reply {
        self.post(&format!("/panel/actions/{action}"), &serde_json::json!({"fields": fields}))
    }
}

impl Drop for Served {
    fn drop(&mut self) {
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}

#[track_caller]
pub fn eventually<T>(what: &str, mut look: impl FnMut() -> Option<T>) -> T {
    let started = Instant::now();
    loop {
        if let Some(found) = look() {
            return found;
        }
        assert!(started.elapsed() < Duration::from_mins(1), "this never came: {what}");
        std::thread::sleep(Duration::from_millis(50));
    }
}
