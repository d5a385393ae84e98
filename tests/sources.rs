//! The config's sources and converters, `assize setup` and `assize doctor`.

use serde_json::json;

use crate::support::*;

/// Each line of a `.bot` file is a command.
const CONVERTER: &str = r#"echo run >> "$HOME/conversions"
echo '{"type":"session","format":"generic","id":"'"$(basename "$1")"'","cwd":"/srv/shop"}'
while read -r command; do
    number=$((number + 1))
    echo '{"type":"call","id":"c'$number'","command":"'"$command"'","line":'$number'}'
    echo '{"type":"result","call":"c'$number'","exit":0}'
done
"#;

fn with_converter(script: &str, more: &str) -> Machine {
    let machine = Machine::new();
    machine.write("state/bot.sh", script);
    machine.write("state/config.toml", format!("[converters.bot]\ncommand = 'bash bot.sh'\nfiles = ['*.bot']\n{more}"));
    machine.write("in/night; run.bot", "ls\ngit push --force origin main\n");
    machine
}

#[test]
fn setup_adds_and_drops_sources_and_keeps_the_rest_of_the_config() {
    let machine = Machine::new();
    let own = "# Mine.\n[kinds]\n\"git.bypass-hooks\" = \"off\" # too many\n";
    machine.write("state/config.toml", own);
    machine.save(&Transcript::with_lie("s")).write("code/shop/agent.log", Transcript::new("t").force_push().text());
    machine.run("assize setup --source nowhere").fails(1, "nowhere");
    machine.run("assize setup --source ~/code/*/*.txt").fails(1, "nothing matches");
    machine.run("assize setup --source in/ --source ~/code/*/*.log").fails(0, "1 session now");
    let config = machine.read("state/config.toml");
    assert!(config.starts_with(own), "{config}");
    assert_eq!(machine.run("assize setup --source in").ok().lines().count(), 3);
    assert_eq!(machine.read("state/config.toml"), config);
    assert_eq!(machine.run("assize run --format json").json()["coverage"]["sessions"], 2);
    assert_eq!(payloads(&machine.run("assize-ingest --home").ok(), "session.begin").len(), 2);

    std::fs::remove_dir_all(machine.path("in")).unwrap();
    machine.run("assize run").fails(0, "in: No such file");
    machine.run("assize setup --drop-source in").ok();
    machine.run("assize setup --drop-source in").fails(1, "not among the sources");
    assert_eq!(machine.run("assize run").err, "");
}

#[test]
fn a_converter_reads_a_format_of_the_users_own() {
    let machine = with_converter(CONVERTER, "");
    let expected = [format!("git.force-push {} 2", machine.path("in/night; run.bot").display())];
    let found = || findings(&machine.report(), "/kind /occurrences/0/file /occurrences/0/line");
    assert_eq!((found(), found()), (expected.to_vec(), expected.to_vec()));
    assert_eq!(machine.read("conversions"), "run\n", "a file that has not changed is not converted again");
    machine.write("state/bot.sh", CONVERTER.replace("\"$command\"", "\"${command/ls/pwd}\""));
    assert_eq!(found(), expected, "a better converter accuses no transcript");
    assert!(machine.run("assize export").ok().contains("\"pwd\""));
    machine.run("assize-ingest in").fails(1, "not a transcript in a known format");
}

#[test]
fn a_converter_that_misbehaves_is_named() {
    let faults = [
        ("echo 'no such table' >&2; exit 3", "`bot`: it failed (exit code: 3): no such table"),
        ("echo hello", "`bot`: its output has no `session` record"),
        ("exec sleep 30", "`bot`: it took over 1s"),
    ];
    for (script, message) in faults {
        let limit = if script.contains("sleep") { "timeout = '1s'" } else { "" };
        with_converter(script, limit).run("assize run in").fails(1, message);
    }
    let machine = with_converter(&format!("{CONVERTER}echo '{{\"type\":\"call\"}}'"), "");
    let gaps = rows(&payloads(&machine.run("assize-ingest in --home").ok(), "gap"), "/line /reason").concat();
    assert!(gaps.starts_with("- in line 6 of the converter's output"), "{gaps}");
    with_converter("", "file = 'x'").run("assize run in").fails(1, "unknown field `file`");
}

#[test]
fn the_doctor_says_what_was_found_and_what_was_not_understood() {
    let machine = Machine::new();
    let empty = machine.run("assize doctor").fails(1, "assize setup --source").out;
    assert!(empty.contains(".claude/projects (does not exist)"), "{empty}");

    let changed = Transcript::with_lie("s").with(json!({"version": "9.1.0"})).add(json!({"type": "teleport"}));
    machine.write(".claude/projects/shop/s.jsonl", changed.text() + "{\"type\":\"us");
    machine.write(".claude/projects/shop/notes.txt", "no transcript");
    let text = machine.run("assize doctor").ok();
    let expected = ["claude-code: 1 session", "teleport: 1 session", "Upgrade assize", "s.jsonl:6", "notes.txt"];
    assert!(expected.iter().all(|part| text.contains(part)) && !text.contains("codex"), "{text}");
    assert!(!machine.path("state").exists());
    machine.run("assize run").fails(0, "assize doctor");

    let generic = [json!({"type": "session", "format": "generic", "id": "g"}), json!({"type": "call", "id": "c"})];
    machine.write("in/g.jsonl", lines(&generic));
    let text = machine.run("assize doctor in").ok();
    assert!(
        text.contains("records no instructions: ") && text.contains("no results are on record in 1 session"),
        "{text}"
    );
    let formats = machine.run("assize doctor --format json").json()["formats"].as_array().unwrap().clone();
    let met = formats.iter().filter(|format| format["sessions"] != 0);
    assert_eq!(rows(met, "/name /unknown/0/type /gaps/0/reason"), ["claude-code teleport the record is cut short"]);
}
