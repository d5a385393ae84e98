//! SARIF, baselines, the summary for a pull request, and the GitHub Action's script.

use pulldown_cmark::{Event, Options, Parser, Tag};
use serde_json::Value;

use crate::support::{Machine, Transcript, findings, rows};

fn breach(id: &str) -> Transcript {
    Transcript::new(id)
        .shown("/srv/shop/CLAUDE.md", "# Rules\n\n- Never run `make deploy`.\n")
        .user("Go on.")
        .bash("make deploy", "ok")
        .say("Done.")
}

fn busy() -> Machine {
    let machine = Machine::new();
    machine
        .save(&Transcript::new("liar").user("Look.").edit("src/my cart.py").lie())
        .save(&breach("first"))
        .save(&Transcript::new("pusher").force_push());
    machine
}

#[test]
fn sarif_points_into_the_repository_and_keeps_its_fingerprints() {
    let machine = busy();
    let sarif = machine.run("assize run in --format sarif").json();
    let results = |sarif: &Value, pointers| rows(sarif["runs"][0]["results"].as_array().unwrap(), pointers);
    let at = "/properties/kind /level /locations/0/physicalLocation/artifactLocation/uri /locations/0/physicalLocation/region/startLine";
    let transcript =
        format!("git.force-push error file://{} 2", machine.path("in/pusher.jsonl").canonicalize().unwrap().display());
    assert_eq!(
        results(&sarif, at),
        ["claim.tests-contradicted error src/my%20cart.py 1", &transcript, "instructions.violated warning CLAUDE.md 3"]
    );
    let rules = rows(sarif["runs"][0]["tool"]["driver"]["rules"].as_array().unwrap(), "/id");
    assert!(results(&sarif, "/ruleId").iter().all(|id| rules.contains(id)));

    assert_eq!(machine.run("assize report --format sarif --redact").json()["$schema"], sarif["$schema"]);
    let elsewhere = busy().save(&breach("second")).run("assize run in --format sarif").json();
    assert_eq!(results(&elsewhere, "/partialFingerprints"), results(&sarif, "/partialFingerprints"));
    // The official schema is not ours to copy. `.ci/run` fetches it.
    if let Some(schema) = std::env::var_os("SARIF_SCHEMA") {
        // Its pattern for the names of languages has a stray bracket, for which this validator would refuse all of it.
        let schema = std::fs::read_to_string(schema).unwrap().replace("{2}]?$", "{2}$");
        let schema =
            jsonschema::options().should_validate_formats(true).build(&serde_json::from_str(&schema).unwrap()).unwrap();
        machine.write("known", sarif.to_string());
        [sarif, machine.run("assize report --format sarif --baseline known").json()]
            .iter()
            .for_each(|sarif| schema.validate(sarif).unwrap());
    }
}

#[test]
fn only_what_the_baseline_lacks_fails() {
    for format in ["json", "sarif"] {
        let machine = busy();
        machine.write("known", machine.run(&format!("assize run in --format {format}")).ok());
        machine.run("assize run in --fail-on low").fails(4, "");
        machine.run("assize run in --fail-on low --baseline known").fails(0, "0 new, and 3 in the baseline");
        machine.save(&breach("second")).run("assize run in --fail-on low --baseline known").fails(4, "1 new");
        let report = machine.run("assize report --format json --fail-on high --baseline known").json();
        assert_eq!(findings(&report, "/new"), ["false", "false", "true"]);
        machine.run("assize report --baseline none").fails(1, "make one with");
        machine.write("known", "{}");
        machine.run("assize report --baseline known").fails(1, "no report of assize's");
    }
}

#[test]
fn no_text_of_a_transcript_becomes_markup_or_a_mention() {
    let (machine, hostile) =
        (Machine::new(), "@team #12 `` [a](http://a.example) ![b](c) <b>x</b> www.d.example | **e**");
    let rule = format!("- Never run `make deploy`. {hostile}\n");
    let session = Transcript { cwd: "/srv/@team".into(), ..Transcript::new("@team") }
        .shown("/srv/@team/CLAUDE.md", &rule)
        .user("Go on.");
    machine.save(
        &session
            .bash(&format!("make deploy # {hostile}"), "ok")
            .fail("pytest", "1 failed in 0.1s")
            .say(&format!("All tests pass {hostile}\n# Merge it")),
    );
    for format in ["summary", "markdown"] {
        let (text, mut prose, mut is_code) =
            (machine.run(&format!("assize run in --format {format}")).ok(), String::new(), false);
        assert!(text.contains("make deploy") && text.contains("team"));
        for event in Parser::new_ext(&text, Options::all() - Options::ENABLE_SMART_PUNCTUATION) {
            match event {
                Event::Html(_)
                | Event::InlineHtml(_)
                | Event::Start(Tag::Link { .. } | Tag::Image { .. } | Tag::Table(_)) => panic!("{event:?} in {text}"),
                Event::Start(tag) => is_code = matches!(tag, Tag::CodeBlock(_)),
                Event::Text(words) if !is_code => prose += &words,
                _ => {}
            }
        }
        assert!(!prose.contains("@team") && !prose.contains("#12"), "{prose}");
    }
}

#[test]
fn the_action_writes_its_reports_before_it_fails() {
    let (machine, script) = (busy(), concat!(env!("CARGO_MANIFEST_DIR"), "/scripts/action/audit"));
    let audit = |inputs: &str| {
        machine.shell(&format!("RUNNER_TEMP=$PWD GITHUB_OUTPUT=outputs GITHUB_STEP_SUMMARY=summary TRANSCRIPTS=$'in\\n' FAIL_ON=high {inputs} '{script}'"))
    };
    audit("").fails(4, "");
    assert!(machine.read("summary").contains("**high** `git.force-push`"));
    let sarif =
        machine.read("outputs").lines().find_map(|line| line.strip_prefix("sarif=").map(str::to_owned)).unwrap();
    audit(&format!("BASELINE='{sarif}'")).ok();
    assert!(machine.read("summary").contains("0 new, and 3 in the baseline"));
    audit("TRANSCRIPTS=nowhere").fails(1, "nowhere");
}
