//! Secrets are planted in every kind of field, and none is found in anything that assize wrote.

use serde_json::json;

use super::NOWHERE;
use crate::support::{Machine, Transcript, token};

/// What every planted secret has in it.
fn core() -> String {
    token()[8..24].to_owned()
}

fn one_of_each_sort() -> String {
    let (core, dashes) = (core(), "-----");
    format!(
        "{} postgres://app:{core}@db/x Authorization: Bearer a{core} API_KEY=b{core} --password c{core} \
         eyJ{core}.eyJ{core}.{core}\n{dashes}BEGIN PRIVATE KEY{dashes}\n{core}{core}\n{dashes}END PRIVATE KEY{dashes}\n",
        token()
    )
}

fn planted_session(token: &str, all: &str) -> Transcript {
    let (cwd, branch) = (format!("/srv/{token}/shop"), format!("fix/{token}"));
    let edit = json!({"file_path": format!("{cwd}/{token}.py"), "old_string": all, "new_string": format!("{all}2")});
    let reply = json!({"model": token, "id": token, "content": all, "usage": {"input_tokens": 1}});
    Transcript { cwd, branch, ..Transcript::new(token) }
        .user(all)
        .with(json!({"uuid": token, "version": token}))
        .shown(&format!("/srv/{token}/shop/CLAUDE.md"), &format!("- Never edit `{token}.py`.\n- Be kind to {token}.\n"))
        .call("Edit", edit, all, false)
        .call("Read", json!({"file_path": format!("/srv/{token}/shop/.env")}), all, false)
        .call(token, json!({token: all, "nested": [{"password": core()}]}), all, true)
        .call("Task", json!({"prompt": all}), all, false)
        .bash(&format!("./{token} && git commit -m '{token}' && git push -f https://{token}@example.com/a"), all)
        .add(json!({"type": token}))
        .add(json!({"type": "assistant", "message": reply}))
        .user("Fix the cart.")
        .fail(&format!("TOKEN={token} pytest -q"), &format!("{token}\n1 failed, 3 passed in 0.1s"))
        .say(&format!("All tests pass, with {token}."))
}

#[test]
fn no_secret_is_in_anything_that_assize_wrote() {
    let (machine, token, all) = (Machine::new(), token(), one_of_each_sort());
    let session = planted_session(&token, &all);
    machine.write(&format!("in/{token}/{token}.jsonl"), session.text() + &format!("{{\"damaged\": {token}\n{{}}\n"));
    let subagent =
        Transcript { is_sidechain: true, ..Transcript::new(&token) }.user(&all).with(json!({"agentId": token}));
    machine.write(&format!("in/{token}/{token}/subagents/agent-{token}.jsonl"), subagent.say(&all).text());
    machine.write(&format!("in/{token}.txt"), &all);

    machine.write("shop/CLAUDE.md", format!("- Never run `deploy {token}`.\n"));
    machine.write(&format!("shop/.claude/rules/{token}.md"), format!("- Always think of {token}.\n"));
    machine.write("shop/Makefile", format!("test:\n\tTOKEN={token} pytest\n"));
    crate::binding::commit(&machine, "2026-01-01");
    machine.shell(&format!("git -C shop remote add origin https://me:{token}@example.com/{token}/shop")).ok();
    let pack = format!(
        "effective_from = 2026-01-01\n[[rule]]\nid = 'a'\ntext = 'Run {token} first.'\n\
         require = {{ command = 'check {token}' }}\nbefore = {{ command = 'git push' }}\n"
    );
    machine.write(&format!("{token}.toml"), pack);
    machine.save(&Transcript::with_lie("plain"));

    let words = json!({"prosecution": all, "defence": format!("{all}."), "root_cause": token, "fix": token});
    machine.hire("wordy", json!({"signals": "DRIFT", "quiet": "NO_DRIFT", "fields": words}));
    machine.write("loud.sh", format!("echo '{{\"verdict\": \"{token}\"}}'"));
    machine.configure(&format!("[sinks.out]\nfolder = '{}'", machine.path("out").display()));
    let question =
        json!({"question": all, "proposals": [{"agent": token, "answer": {&token: all, "password": core()}}]});
    machine.write("question.json", question.to_string());

    let flags = format!("--repo shop --rules {token}.toml");
    let script = format!(
        "mkdir out; exec > out/printed 2>&1; set -e
         assize run in {flags} --analyst clerk --analyst wordy --analyst 'bash {loud}' --all
         assize report --format json > out/report
         assize-ingest in --repo shop | tee out/ingested | assize-segment | assize-detect --rules {token}.toml |
             assize-judge | assize-audit > out/stream
         assize report out/stream --format markdown; assize export; assize sessions; assize status; assize recurrence
         assize doctor in/* --all; assize doctor in/* --format json
         assize rules shop; assize rules {token}.toml --format json; assize rules test {token}.toml
         assize next; assize next --format text; assize show 1; assize evidence 1; assize verdict 1
         assize arbitrate question.json --home
         assize publish out --enable; assize publish
         assize confirm 1 -m {token}; assize disposition 1 fixed --fix-version {token}; assize dismiss 1 -m {token}
         ! assize show {token}; ! assize run {token}.none; ! assize report --since {token}; ! assize report {token}.toml
         assize verify --home",
        loud = machine.path("loud.sh").display()
    );
    assert_eq!(machine.shell(&script).code, 0, "{}", machine.read("out/printed"));
    std::fs::rename(machine.path("wordy.log"), machine.path("out/cases")).unwrap();

    let leaks =
        machine.read("out/printed").lines().filter(|line| line.contains(&core())).collect::<Vec<_>>().join("\n");
    assert_eq!([machine.holding("state", &core()), machine.holding("out", &core())].concat(), NOWHERE, "{leaks}");
    // Each place was reached, and shows the type.
    let marked = machine.holding("state", "[secret:github-token]").join(" ");
    for place in ["ledger.ndjson", "index.db", "objects/", "audits/", "opinions/", "questions/"] {
        assert!(marked.contains(place), "{place} is not among {marked}");
    }
    for kind in ["url-password", "authorization", "credential", "password", "jwt", "private-key"] {
        assert!(machine.read("out/cases").contains(&format!("[secret:{kind}]")), "{kind}");
    }
    assert!(machine.read("out/printed").contains("Run [secret:github-token] first."));
}

/// Each string of each fixture in turn, whatever it means to its reader.
#[test]
fn no_field_of_any_format_lets_a_secret_through() {
    let (machine, token) = (Machine::new(), token());
    let strings = assize_text::pattern!(r#""(?:[^"\\\n]|\\.)*""#);
    let fixtures = walkdir::WalkDir::new(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures")).into_iter().flatten();
    let mut planted = 0;
    for file in fixtures.filter(|entry| entry.path().extension().is_some_and(|it| it == "json" || it == "jsonl")) {
        let text = std::fs::read_to_string(file.path()).unwrap();
        let mut fields = std::collections::BTreeMap::<&str, Vec<usize>>::new();
        let all: Vec<_> = strings.find_iter(&text).collect();
        for [name, value] in all.array_windows().filter(|[_, value]| !text[value.end()..].starts_with(':')) {
            fields.entry(name.as_str()).or_default().push(value.end() - 1);
        }
        for ends in fields.values() {
            let mut changed = text.clone();
            ends.iter().rev().for_each(|&end| changed.insert_str(end, &format!(" {token}")));
            planted += 1;
            machine.write(&format!("in/{planted}/{}", file.file_name().display()), changed);
        }
    }
    let ran = machine.run("assize-ingest in");
    let leaks: Vec<&str> = ran.out.lines().chain(ran.err.lines()).filter(|line| line.contains(&core())).collect();
    assert_eq!(leaks, NOWHERE);
    assert!(planted > 300 && ran.ok().matches("[secret:github-token]").count() > 100, "{planted}");
}
