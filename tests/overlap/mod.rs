//! Who is working on what.

mod declared;
mod observed;

use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::support::{Machine, Transcript, rows};

/// Writes the sessions of a story. Each line is `SESSION TIME STEP`, with the time in seconds or as `H:MM` from `start`.
fn stage(machine: &Machine, start: jiff::Timestamp, story: &str) -> BTreeMap<String, Transcript> {
    let mut sessions = BTreeMap::new();
    for line in story.lines().map(str::trim).filter(|line| !line.is_empty()) {
        let line = line.replace("{here}", machine.path("").canonicalize().unwrap().to_str().unwrap());
        let [id, time, verb, rest] = *line.splitn(4, ' ').chain([""]).take(4).collect::<Vec<_>>() else { panic!() };
        let mut session: Transcript = sessions.remove(id).unwrap_or_else(|| Transcript::new(id));
        let (before, words) = (session.records.len(), rest.split(' ').collect::<Vec<_>>());
        let file = if rest.starts_with('/') { words[0].to_owned() } else { format!("{}/{}", session.cwd, words[0]) };
        let change = |old: &str, new: &str| json!({"file_path": file, "old_string": old, "new_string": new});
        let whole = json!({"file_path": file, "content": words[1..].join("\n")});
        session = match verb {
            "in" => {
                session.cwd = rest.to_owned();
                session.user("Work.")
            }
            "user" => session.user("Work."),
            "done" => session.say("Done."),
            "read" => session.call("Read", json!({"file_path": file}), "text", false),
            "edit" if words.len() == 3 => session.call("Edit", change(words[1], words[2]), "Updated.", false),
            "edit" => session.call("Edit", change(&format!("old {id}"), &format!("new {id}")), "Updated.", false),
            "refused" => session.call("Edit", change("a", "b"), "The user doesn't want to proceed", true),
            "write" => session.call("Write", whole, "Updated.", false),
            "create" => session.call("Write", whole, "File created successfully", false),
            "$" => session.bash(rest, ""),
            _ => panic!("{line}"),
        };
        // With two times, the result comes at the second.
        let times: Vec<i64> = time.split('-').map(seconds).collect();
        for (index, record) in session.records[before..].iter_mut().enumerate() {
            let after = jiff::SignedDuration::from_secs(times[index.min(times.len() - 1)]);
            record["timestamp"] = (start + after).to_string().into();
        }
        sessions.insert(id.to_owned(), session);
    }
    sessions.values().for_each(|session| _ = machine.save(session));
    sessions
}

fn seconds(time: &str) -> i64 {
    match time.split_once(':') {
        Some((hours, minutes)) => (hours.parse::<i64>().unwrap() * 60 + minutes.parse::<i64>().unwrap()) * 60,
        None => time.parse().unwrap(),
    }
}

/// Each overlap's kind, latest file, and two sides.
fn overlaps(report: &Value) -> Vec<String> {
    let pointers = "/kind /files/0/path /files/0/sides/0/session /files/0/sides/1/session";
    rows(report["overlaps"].as_array().unwrap(), pointers)
}

fn clones(machine: &Machine) {
    let commit = "git -c user.name=t -c user.email=t@example.invalid commit -qm start";
    let start = "git init -q shop && cd shop && echo one > notes.md && echo two > plan.md && ln -s notes.md link.md";
    let more = "git worktree add -q ../tree && cd .. && git clone -q shop clone && ln -s shop alias";
    machine.shell(&format!("{start} && git add . && {commit} && {more}")).ok();
}
