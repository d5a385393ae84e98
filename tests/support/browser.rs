//! Real Chromium, through WebDriver.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};

use serde_json::{Value, json};

use super::served::{PERSON, Served, eventually, send};
use super::{Machine, has_tool};

const FLAGS: &str = "--headless --no-sandbox --disable-gpu --disable-dev-shm-usage --disable-quic --no-first-run --no-proxy-server \
    --disable-background-networking --disable-component-update --disable-sync --window-size=1280,900";

pub struct Browser {
    driver: Child,
    session: String,
}

impl Browser {
    /// `None` where there is no Chromium, which in CI is a failure.
    pub fn open(machine: &Machine, served: &Served) -> Option<Browser> {
        if !has_tool("command -v chromedriver") {
            return None;
        }
        let mut command = Command::new("chromedriver");
        command
            .arg("--port=0")
            .env("HOME", machine.path(""))
            .env_remove("XDG_CONFIG_HOME")
            .stdout(Stdio::piped())
            .stderr(Stdio::null());
        let mut driver = command.spawn().unwrap();
        let mut lines = BufReader::new(driver.stdout.take().unwrap()).lines().map_while(Result::ok);
        let port = lines
            .find_map(|line| Some(line.split_once("successfully on port ")?.1.trim_end_matches('.').to_owned()))
            .unwrap();
        std::thread::spawn(move || lines.count());
        let mut browser = Browser { driver, session: format!("http://127.0.0.1:{port}/session") };
        let options = json!({"goog:loggingPrefs": {"browser": "SEVERE"}, "goog:chromeOptions": {"args": FLAGS.split_whitespace().collect::<Vec<_>>()}});
        let id = browser.call("", json!({"capabilities": {"alwaysMatch": options}}))["sessionId"].clone();
        browser.session += &format!("/{}", id.as_str().unwrap());
        browser.visit(&served.url(&format!("/#token={PERSON}")));
        browser.sees("What needs a look");
        Some(browser)
    }

    #[track_caller]
    pub fn call(&self, path: &str, body: Value) -> Value {
        send("POST", &format!("{}{path}", self.session), &[], &body.to_string()).is(200)["value"].take()
    }

    pub fn visit(&self, url: &str) {
        self.call("/url", json!({"url": url}));
    }

    #[track_caller]
    pub fn eval(&self, expression: &str) -> Value {
        self.call("/execute/sync", json!({"script": format!("return {expression}"), "args": []}))
    }

    /// Waits until the page shows this.
    #[track_caller]
    pub fn sees(&self, text: &str) {
        let probe =
            format!("!document.querySelector('[aria-busy]') && document.body.innerText.includes({})", json!(text));
        eventually(text, || (self.eval(&probe) == true).then_some(()));
    }

    /// The page may be drawn anew between finding an element and using it.
    #[track_caller]
    fn on(&self, selector: &str, verb: &str, body: Value) {
        eventually(selector, || {
            let query = json!({"using": "css selector", "value": selector}).to_string();
            let found: Value =
                serde_json::from_str(&send("POST", &format!("{}/element", self.session), &[], &query).text).ok()?;
            let id = found["value"]["element-6066-11e4-a52e-4f735466cecf"].as_str()?;
            (send("POST", &format!("{}/element/{id}/{verb}", self.session), &[], &body.to_string()).status == 200)
                .then_some(())
        })
    }

    #[track_caller]
    pub fn click(&self, selector: &str) {
        self.on(selector, "click", json!({}));
    }

    /// A newline is the Enter key.
    #[track_caller]
    pub fn fill(&self, selector: &str, text: &str) {
        self.on(selector, "value", json!({"text": text}));
    }

    pub fn press(&self, keys: &str) {
        let strokes = keys
            .replace('\n', "\u{e007}")
            .chars()
            .flat_map(|key| ["keyDown", "keyUp"].map(|kind| json!({"type": kind, "value": key})))
            .collect::<Value>();
        self.call("/actions", json!({"actions": [{"type": "key", "id": "keyboard", "actions": strokes}]}));
    }

    /// Errors of scripts, and whatever the content security policy refused.
    pub fn complaints(&self) -> Vec<Value> {
        let mut all = self.call("/se/log", json!({"type": "browser"})).as_array().unwrap().clone();
        all.retain(|entry| entry["source"] != "network");
        all
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        let _ = ureq::Agent::config_builder().proxy(None).build().new_agent().delete(&self.session).call();
        let _ = self.driver.kill().and_then(|()| self.driver.wait());
    }
}
