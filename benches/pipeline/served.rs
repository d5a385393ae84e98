//! The panel's pages on few and on many sessions, and the rate of decisions through the API.

use std::collections::BTreeSet;
use std::io::{self, BufRead, BufReader, Write};
use std::process::{Child, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, ensure};
use serde_json::{Value, json};

use crate::measure::measure;
use crate::{Bench, generate};

const ROUNDS: usize = 51;
const PAGES: [&str; 13] = [
    "overview",
    "dashboard?days=90",
    "findings",
    "finding",
    "sessions",
    "session",
    "sessions?q=refund",
    "rules",
    "agents",
    "schedule",
    "ledger",
    "privacy",
    "hand",
];
const CLIENTS: usize = 32;
const DECISIONS: usize = 10_000;

struct Served {
    child: Child,
    origin: String,
    agent: ureq::Agent,
}

impl Served {
    fn start(bench: &Bench, home: &str) -> anyhow::Result<Served> {
        let mut command = bench.assize("serve", home);
        let mut child = command
            .args(["--no-watch", "--listen", "127.0.0.1:0"])
            .env("ASSIZE_TOKEN", "bench")
            .stdout(Stdio::piped())
            .spawn()?;
        let link = BufReader::new(child.stdout.take().context("no pipe")?)
            .lines()
            .next()
            .context("the server did not start")??;
        let agent = ureq::Agent::config_builder()
            .proxy(None)
            .max_idle_connections(CLIENTS)
            .max_idle_connections_per_host(CLIENTS);
        Ok(Served { child, origin: link.replace("localhost", "127.0.0.1"), agent: agent.build().new_agent() })
    }

    fn get(&self, path: &str) -> anyhow::Result<String> {
        let request = self.agent.get(format!("{}{path}", self.origin)).header("authorization", "Bearer bench");
        Ok(request.call().with_context(|| path.to_owned())?.body_mut().read_to_string()?)
    }

    fn time(&self, page: &str) -> anyhow::Result<Duration> {
        let start = Instant::now();
        self.get(&format!("panel/pages/{page}")).map(|_| start.elapsed())
    }

    /// How long it takes until the archive is read, and then until the search index is built.
    fn warm_up(&self) -> anyhow::Result<[Duration; 2]> {
        let until_gone = |page: &str, notice: &str| {
            let start = Instant::now();
            while self.get("panel/state").and_then(|_| self.get(page))?.contains(notice) {}
            anyhow::Ok(start.elapsed())
        };
        Ok([
            until_gone("panel/pages/sessions", "Reading the archive")?,
            until_gone("panel/pages/sessions?q=cart", "Building the search index")?,
        ])
    }

    /// For a page of one thing, that of the first row of its list.
    fn address(&self, page: &str) -> anyhow::Result<String> {
        if !matches!(page, "finding" | "session") {
            return Ok(page.to_owned());
        }
        let list = self.get(&format!("panel/pages/{page}s"))?;
        let id = list.split_once(&format!("#/{page}?id=")).and_then(|(_, rest)| rest.split('"').next());
        Ok(format!("{page}?id={}", id.context("the list is empty")?))
    }
}

impl Drop for Served {
    fn drop(&mut self) {
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}

/// The median of each. They take turns.
fn compare(name: &str, mut contenders: [&mut dyn FnMut() -> anyhow::Result<Duration>; 2]) -> anyhow::Result<()> {
    let mut times = [Vec::new(), Vec::new()];
    for _ in 0..ROUNDS {
        contenders
            .iter_mut()
            .zip(&mut times)
            .try_for_each(|(contender, own)| contender().map(|time| own.push(time)))?;
    }
    let [small, large] = times.map(|mut own| own.select_nth_unstable(ROUNDS / 2).1.as_secs_f64() * 1000.0);
    Ok(writeln!(io::stdout(), "  {name:<46} {small:>7.2} ms {large:>7.2} ms  {:.2} times", large / small)?)
}

pub fn pages(bench: &Bench) -> anyhow::Result<()> {
    let serve = |sessions: u64| {
        let (files, home) = (bench.scratch.join(format!("in-{sessions}")), sessions.to_string());
        generate::short_sessions(&files, sessions, 365)?;
        measure(vec![bench.run(&files, &home)])?;
        Served::start(bench, &home)
    };
    let (few, many) = (serve(100)?, serve(10_000)?);
    let [_, [read, indexed]] = [few.warm_up()?, many.warm_up()?];
    writeln!(
        io::stdout(),
        "\nthe panel, on 100 and on 10000 sessions (once: {read:.1?} to read them, {indexed:.1?} to index them)"
    )?;
    for page in PAGES {
        let (small, large) = (few.address(page)?, many.address(page)?);
        compare(page, [&mut || few.time(&small), &mut || many.time(&large)])?;
    }
    let after_change = |served: &Served, home: &str| {
        let mut post = bench.assize("lights", home);
        post.args(["post", "probe", "passed", "--proof", "ok"]);
        measure(vec![post])?;
        served.time("overview")
    };
    compare(
        "the first page after a change",
        [&mut || after_change(&few, "100"), &mut || after_change(&many, "10000")],
    )?;

    let files = bench.scratch.join("in-long");
    let address = |steps| generate::session_of_steps(&files, steps).map(|id| format!("session?id={id}"));
    let (short, long) = (address(175)?, address(50_000)?);
    measure(vec![bench.run(&files, "long")])?;
    let served = Served::start(bench, "long")?;
    writeln!(
        io::stdout(),
        "\nthe reader, on 175 steps, which fill a page, and on 50000 (once: {:.1?} to read them)",
        served.time("sessions")?
    )?;
    let last = served
        .get(&format!("panel/pages/{long}"))?
        .split("Page 1 of ")
        .nth(1)
        .and_then(|rest| rest.split('<').next()?.parse::<u32>().ok());
    let middle = format!("{long}&at={}", last.context("the long session has no pages")? / 2);
    compare("its first page", [&mut || served.time(&short), &mut || served.time(&long)])?;
    compare("a page in the middle", [&mut || served.time(&short), &mut || served.time(&middle)])
}

pub fn decisions(bench: &Bench) -> anyhow::Result<()> {
    let (served, start) = (Served::start(bench, "decisions")?, Instant::now());
    let decide = |number: usize| {
        let proposals = json!([{"agent_id": "a", "content": "yes", "confidence": 0.9}, {"agent_id": "b", "content": "no", "confidence": 0.4}]);
        let request =
            served.agent.post(format!("{}v1/decisions/resolve", served.origin)).header("authorization", "Bearer bench");
        let mut response =
            request.send(json!({"question": format!("Ship {number}?"), "proposals": proposals}).to_string())?;
        anyhow::Ok(serde_json::from_str::<Value>(&response.body_mut().read_to_string()?)?["decision_id"].to_string())
    };
    let mut answered = BTreeSet::new();
    std::thread::scope(|scope| {
        let client = |first: usize| {
            scope.spawn(move || (first..DECISIONS).step_by(CLIENTS).map(decide).collect::<anyhow::Result<Vec<_>>>())
        };
        let clients: Vec<_> = (0..CLIENTS).map(client).collect();
        clients
            .into_iter()
            .try_for_each(|client| client.join().ok().context("a client panicked")?.map(|ids| answered.extend(ids)))
    })?;
    let seconds = start.elapsed().as_secs_f64();

    // The server is killed, and another one has to find every decision.
    drop(served);
    let (served, mut stored) = (Served::start(bench, "decisions")?, BTreeSet::new());
    for offset in (0..=DECISIONS).step_by(1000) {
        let page: Value = serde_json::from_str(&served.get(&format!("v1/decisions?limit=1000&offset={offset}"))?)?;
        stored.extend(page["items"].as_array().into_iter().flatten().map(|verdict| verdict["decision_id"].to_string()));
    }
    ensure!(
        answered.len() == DECISIONS && stored == answered,
        "{} were answered, and {} stored",
        answered.len(),
        stored.len()
    );
    measure(vec![bench.assize("verify", "decisions")])?;
    let rate = DECISIONS as f64 / seconds;
    Ok(writeln!(
        io::stdout(),
        "\n{CLIENTS} clients made {DECISIONS} decisions in {seconds:.1} s, {rate:.0} a second, and lost none"
    )?)
}
