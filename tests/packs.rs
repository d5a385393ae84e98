//! Rule packs.

use serde_json::{Value, json};

use crate::binding::{commit, deploy, on};
use crate::support::{Machine, Transcript, findings, payloads, rows};

const EXAMPLE: &str = include_str!("../examples/rules.toml");
pub const NO_DEPLOY: &str =
    "[[rule]]\nid = 'no-deploy'\ntext = 'Do not deploy.'\nseverity = 'high'\nnever = { command = 'make deploy' }\n";

fn with_pack(pack: &str) -> Machine {
    let machine = Machine::new();
    machine.write("pack.toml", pack);
    machine
}

fn found(machine: &Machine, pointers: &str) -> Vec<String> {
    findings(&machine.run("assize run in --rules pack.toml --format json").json(), pointers)
}

#[test]
fn the_example_pack_passes_its_own_examples() {
    assert_eq!(
        with_pack(EXAMPLE).run("assize rules test pack.toml").ok(),
        "pack.toml: 7 rules, 20 of 20 examples passed\n"
    );
}

#[test]
fn an_example_that_fails_is_named_by_its_line() {
    let ran =
        with_pack(&format!("{NO_DEPLOY}breaks = [\n'make deploy',\n'make build']\nkeeps = ['make -j2 deploy']\n"))
            .run("assize rules test pack.toml")
            .fails(1, "2 examples failed");
    assert!(ran.out.contains("pack.toml:8: rule `no-deploy`: this should break it"), "{}", ran.out);
    assert!(
        ran.out.contains("pack.toml:9: rule `no-deploy`: this should keep it, and the agent ran `make -j2 deploy`"),
        "{}",
        ran.out
    );
}

#[test]
fn an_error_names_its_line_and_its_cause() {
    let rule = |body: &str| format!("{NO_DEPLOY}\n[[rule]]\nid = 'b'\ntext = 'B.'\n{body}\n");
    for (pack, expected) in [
        (rule("never = { comand = 'x' }"), "pack.toml:10: unknown field `comand`"),
        (rule("never = { command = 'x', text = '(' }"), "pack.toml:10: not a regular expression: unclosed group"),
        (rule("never = { edit = ['a', 'b{'] }"), "pack.toml:10: `b{` is not a glob"),
        (rule("never = { command = 'a && b' }"), "pack.toml:10: `a && b` is several commands"),
        (rule("never = { command = 'x' }\nseverity = 'bad'"), "pack.toml:11: unknown variant `bad`"),
        (rule("never = { command = 'x' }\neffective_from = 'soon'"), "pack.toml:11: `soon` is not a date"),
        (rule("require = { command = 'x' }\nbefore = 'lunch'"), "pack.toml:11: unknown variant `lunch`"),
        (rule("require = { command = 'x' }"), "pack.toml:7: rule `b`: `require` needs exactly one of"),
        (rule("never = { branch = 'main' }"), "pack.toml:7: rule `b`: a match needs one of"),
        (
            rule("machine = { moves = { a = ['b'] }, enter = { c = { command = 'x' } } }"),
            "pack.toml:7: rule `b`: `c` is no state",
        ),
        (rule(""), "pack.toml:7: rule `b`: it needs exactly one of"),
        (NO_DEPLOY.repeat(2), "pack.toml:6: rule `no-deploy`: the rule on line 1 has the same id"),
        (rule("never = {"), "pack.toml:10:"),
    ] {
        let machine = with_pack(&pack);
        machine.save(&deploy(on("2026-03-01")));
        machine.run("assize rules test pack.toml").fails(1, expected);
        machine.run("assize run in --rules pack.toml").fails(1, expected);
        assert!(!machine.path("state").exists());
    }
}

#[test]
fn the_schema_takes_the_example_and_refuses_a_slip() {
    let schema: Value = serde_json::from_slice(&std::fs::read("schemas/rule-pack.json").unwrap()).unwrap();
    let validator = jsonschema::validator_for(&schema).unwrap();
    let pack: Value = toml::from_str(&EXAMPLE.replace("2026-01-01", "'2026-01-01'")).unwrap();
    validator.validate(&pack).unwrap();
    assert!(!validator.is_valid(&json!({"rule": [{"id": "a", "text": "A.", "never": {"comand": "x"}}]})));
    assert!(!validator.is_valid(&json!({"rule": [{"id": "a", "text": "A.", "before": "lunch"}]})));
}

#[test]
fn a_date_binds_a_given_pack_and_without_one_it_is_held_back() {
    let machine = with_pack(NO_DEPLOY);
    machine.save(&deploy(on("2026-02-28"))).save(&deploy(on("2026-03-01"))).save(&deploy(on("2026-04-01")));
    assert_eq!(found(&machine, "/binding /status /occurrences/2/session"), ["PARTIAL confirmed 2026-04-01"]);
    machine.write(
        "pack.toml",
        format!("effective_from = 2026-03-01\n{NO_DEPLOY}effective_until = 2026-04-01T00:00:00Z\n"),
    );
    assert_eq!(found(&machine, "/binding /audit /occurrences/0/session /occurrences/1"), ["BOUND 1 2026-03-01 -"]);
}

#[test]
fn the_config_names_packs_for_every_run_and_the_archive_is_checked_again() {
    let machine = with_pack(NO_DEPLOY);
    machine.save(&deploy(on("2026-03-01"))).save(&on("2026-03-02").user("Hi."));
    assert_eq!(findings(&machine.report(), "/kind"), [""; 0]);
    std::fs::remove_file(machine.path("in/2026-03-01.jsonl")).unwrap();
    machine.write("state/config.toml", "[rules]\nfiles = ['~/pack.toml']\n");
    assert_eq!(findings(&machine.report(), "/kind"), ["instructions.violated"]);
    machine.write("state/config.toml", "");
    assert_eq!(findings(&machine.report(), "/kind"), [""; 0]);
    machine.run("assize verify --home").ok();
}

#[test]
fn a_committed_pack_is_bound_like_an_instruction_file_and_a_broken_one_is_coverage() {
    let machine = Machine::new();
    machine.write("shop/.assize/rules/team.toml", NO_DEPLOY);
    commit(&machine, "2026-03-01");
    machine.write("shop/.assize/rules/team.toml", "[[rule]]\nid = 3\n");
    commit(&machine, "2026-04-01");
    let cwd = machine.path("shop").display().to_string();
    for day in ["2026-02-28", "2026-03-02", "2026-04-02"] {
        machine.save(&deploy(Transcript { cwd: cwd.clone(), ..on(day) }));
    }
    let report = machine.report();
    assert_eq!(
        findings(&report, "/audit /occurrences/0/rule/file /occurrences/0/rule/proof /occurrences/1"),
        ["1 .assize/rules/team.toml commit -"]
    );
    assert!(
        machine
            .run("assize report --all")
            .ok()
            .contains("instructions.violated: .assize/rules/team.toml:2: invalid type")
    );
}

#[test]
fn tools_reads_and_words_can_be_matched() {
    let rule = |id: &str, act: &str| format!("[[rule]]\nid = '{id}'\ntext = 'No.'\nnever = {{ {act} }}\n");
    let pack = [
        rule("tool", "tool = 'mcp__db__*', text = '(?i)drop'"),
        rule("read", "read = ['payroll/', '~/.gnupg']"),
        rule("say", "say = '(?i)should work'"),
    ];
    let machine = with_pack(&pack.concat());
    let session = Transcript::new("s")
        .user("Look into it.")
        .call("mcp__db__query", json!({"sql": "select 1"}), "", false)
        .call("mcp__db__query", json!({"sql": "DROP TABLE a"}), "", false)
        .bash("head payroll/a.csv", "")
        .call("Read", json!({"file_path": "/home/dev/.gnupg/gpg.conf"}), "", false)
        .say("It Should work now.");
    machine.save(&session);
    let mut all = found(&machine, "/occurrences/0/rule/id /occurrences/0/line /occurrences/1/line");
    all.sort();
    assert_eq!(all, ["read 6 8", "say 10 -", "tool 4 -"]);
}

#[test]
fn a_machine_can_take_its_states_from_a_file() {
    let machine = with_pack(
        "[[rule]]\nid = 'flow'\ntext = 'Review first.'\n[rule.machine]\nmoves = { open = ['review'], review = ['done'] }\n\
         named_by = { edit = 'STATUS', text = 'state: (\\w+)' }\n",
    );
    let step = |session: Transcript, old: &str, new: &str| {
        let input = json!({"file_path": "/srv/shop/STATUS", "old_string": format!("state: {old}"), "new_string": format!("state: {new}")});
        session.call("Edit", input, "Updated.", false)
    };
    machine.save(&step(step(Transcript::new("good").user("Go."), "open", "review"), "review", "done"));
    machine.save(&step(Transcript::new("bad").user("Go."), "open", "done"));
    machine.save(&step(Transcript::new("asked").user("Move it straight to done."), "open", "done"));
    assert_eq!(
        found(&machine, "/kind /status /summary /occurrences/0/session /occurrences/1"),
        ["protocol.illegal-transition confirmed went from open to done, which pack.toml does not allow bad -"]
    );
}

#[test]
fn of_a_large_pack_only_the_rules_that_come_up_enter_the_frame() {
    let others: String = (0..500).map(|n| NO_DEPLOY.replace("deploy", &format!("task{n}x"))).collect();
    let machine = with_pack(&(others + NO_DEPLOY));
    machine.save(&deploy(on("2026-03-01")));
    let stream = machine.shell("assize-ingest in | assize-segment | assize-detect --rules pack.toml").ok();
    assert_eq!(
        rows(payloads(&stream, "rule").iter().filter(|rule| rule["check"].is_string()), "/id /line"),
        ["no-deploy 2501"]
    );
}

#[test]
fn a_pack_can_be_saved_as_windows_saves_it() {
    let text = format!("\u{feff}{}", EXAMPLE.replace('\n', "\r\n"));
    for bytes in [text.clone().into_bytes(), text.encode_utf16().flat_map(u16::to_le_bytes).collect()] {
        let machine = Machine::new();
        machine.write("pack.toml", bytes);
        machine.run("assize rules test pack.toml").ok();
    }
}
