//! Analysts to test with: a scripted program, and a chat server on loopback.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::time::Instant;

use serde_json::{Value, json};

use crate::support::{Machine, events};

impl Machine {
    /// Adds to the config.
    pub fn configure(&self, toml: &str) -> &Machine {
        let before = std::fs::read_to_string(self.path("state/config.toml")).unwrap_or_default();
        self.write("state/config.toml", format!("{before}{toml}\n"));
        self
    }

    /// The command of an analyst that follows a script: see `scripted.py`.
    pub fn scripted(&self, name: &str, mut script: Value) -> String {
        script["log"] = json!(self.path(&format!("{name}.log")));
        self.write(&format!("{name}.json"), script.to_string());
        format!("python3 '{}/tests/doubles/scripted.py' {name}.json", env!("CARGO_MANIFEST_DIR"))
    }

    /// Puts such an analyst in the config.
    pub fn hire(&self, name: &str, script: Value) -> &Machine {
        let way = if script["prompt"] == true { "prompt" } else { "command" };
        self.configure(&format!("[analysts.{name}]\n{way} = \"{}\"", self.scripted(name, script)))
    }

    /// The cases that it has been given.
    pub fn seen_by(&self, name: &str) -> Vec<Value> {
        events(&std::fs::read_to_string(self.path(&format!("{name}.log"))).unwrap_or_default()).collect()
    }

    pub fn report_by(&self, flags: &str) -> Value {
        self.run(&format!("assize run in --format json {flags}")).json()
    }
}

#[derive(Clone)]
pub struct Request {
    pub head: String,
    pub body: Value,
    pub time: Instant,
}

pub struct Server {
    pub url: String,
    requests: Arc<Mutex<Vec<Request>>>,
}

impl Server {
    /// `respond` gets each request's number and body, and gives the whole response. With none, the server hangs.
    pub fn start(respond: impl Fn(usize, &Value) -> Option<String> + Send + 'static) -> Server {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let server = Server { url: format!("http://{}/v1", listener.local_addr().unwrap()), requests: Arc::default() };
        let requests = server.requests.clone();
        std::thread::spawn(move || {
            let mut hanging = Vec::new();
            for (number, mut stream) in listener.incoming().flatten().enumerate() {
                let request = read(&stream);
                requests.lock().unwrap().push(request.clone());
                match respond(number, &request.body) {
                    Some(response) => drop(stream.write_all(response.as_bytes())),
                    None => hanging.push(stream),
                }
            }
        });
        server
    }

    pub fn requests(&self) -> Vec<Request> {
        self.requests.lock().unwrap().clone()
    }
}

fn read(stream: &TcpStream) -> Request {
    let (mut reader, mut head) = (BufReader::new(stream), String::new());
    while !head.ends_with("\r\n\r\n") && reader.read_line(&mut head).unwrap() > 0 {}
    let length = head.lines().find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
    let mut body = vec![0; length.unwrap()];
    reader.read_exact(&mut body).unwrap();
    Request { head, body: serde_json::from_slice(&body).unwrap(), time: Instant::now() }
}

/// `status` may go on with header lines.
pub fn http(status: &str, body: &str) -> Option<String> {
    Some(format!("HTTP/1.1 {status}\r\nconnection: close\r\ncontent-length: {}\r\n\r\n{body}", body.len()))
}

pub fn completion(content: &str) -> Option<String> {
    let choice = json!({"message": {"role": "assistant", "content": content}, "finish_reason": "stop"});
    http("200 OK", &json!({"choices": [choice], "usage": {"total_tokens": 1000}}).to_string())
}
