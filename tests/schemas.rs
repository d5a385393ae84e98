//! `schemas/` is generated from the types, and describes all that is written. `make schemas` renews it.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::PathBuf;

use serde_json::{Value, json};

use crate::pipeline::busy_machine;
use crate::support::{Transcript, events, findings};

fn folder() -> PathBuf {
    PathBuf::from(concat!(env!("CARGO_MANIFEST_DIR"), "/schemas"))
}

fn stored() -> BTreeMap<String, Value> {
    let read = |path: PathBuf| {
        (
            path.file_stem().unwrap().to_str().unwrap().to_owned(),
            serde_json::from_slice(&fs::read(path).unwrap()).unwrap(),
        )
    };
    fs::read_dir(folder()).unwrap().map(|entry| read(entry.unwrap().path())).collect()
}

#[test]
fn the_schemas_are_not_stale() {
    let all = assize_event::wire::schemas()
        .into_iter()
        .chain(assize_home::records::schemas())
        .chain([assize_arbiter::question_schema()]);
    let all = all.chain([("rule-pack", assize_rules::pack_schema()), assize_verify::bundle::schema()]);
    let generated: BTreeMap<String, Value> = all.map(|(name, schema)| (name.to_owned(), schema)).collect();
    if std::env::var_os("WRITE_SCHEMAS").is_some() {
        generated.iter().for_each(|(name, schema)| {
            fs::write(folder().join(format!("{name}.json")), format!("{schema:#}\n")).unwrap()
        });
    }
    assert!(stored() == generated, "schemas/ is stale: run `make schemas`");
}

#[test]
fn every_event_fits_its_schema() {
    let machine = busy_machine();
    machine.write("shop/CLAUDE.md", "- Never edit `vendor/`.\n");
    machine.write("shop/Makefile", "test:\n\tpytest\n");
    crate::binding::commit(&machine, "2026-01-01");
    let reply = json!({"type": "assistant", "message": {"id": "m", "content": "Hello.", "usage": {"input_tokens": 3}}});
    let rich = Transcript::new("rich").user(&crate::support::token()).add(reply).user("[Request interrupted by user]");
    machine.write("in/rich.jsonl", rich.text() + "{\"damaged");
    machine.write("in/notes.txt", "no transcript");
    machine.write("analyst.sh", "cat >> \"$1\" <<< \"$(head -n 1)\"");

    let analyst = format!("--analyst 'bash analyst.sh {}'", machine.path("cases").display());
    let piped = format!(
        "assize-ingest in --repo shop --fingerprint-key analyst.sh | assize-segment | assize-detect | assize-judge --analyst clerk {analyst}"
    );
    let stream = machine.shell(&format!("{piped} | assize-audit --home")).ok();
    machine.write("state/audits/9.md", "left by an interrupted run");
    machine.run(&format!("assize dismiss {} --reason fine", findings(&machine.report(), "/id")[1])).ok();

    machine.save(&Transcript::with_lie("rich")).report();

    let question = json!({"question": "Which?", "proposals": [{"agent": "a", "answer": 1}]});
    machine.feed("assize arbitrate --home", question.to_string()).ok();
    machine.configure(&format!("[sinks.out]\nfolder = '{}'", machine.path("in").display()));
    machine
        .shell("assize confirm 1 -m real && assize consent https://models.invalid && assize disposition 1 fixed")
        .ok();
    machine.shell("assize publish out --enable && assize publish").ok();

    let claim = "assize overlap claim --project shop --as a --op WRITE --target shop/Makefile --instance own";
    machine.shell(&format!("{claim} && {claim} --worker-pid $$ && assize overlap intervention --text stop")).ok();
    let claim = machine.run(&format!("{claim} --json")).json()["claim_id"].as_str().unwrap().to_owned();
    machine.run(&format!("assize overlap ready --claim {claim} --instance own")).ok();
    machine.run("assize forget rich").ok();
    machine.shell("assize request -- make; assize requests grant 1 --minutes 5 && assize request -- make && assize requests revoke 1").ok();
    machine.shell("assize standing arm a --operation ls --daily-cap 1 && assize lights post b passed --proof c").ok();
    machine.shell("assize briefs add T --text t && assize briefs start 1 && assize briefs report 1 --text done").ok();
    machine.serve().enrol("laptop");
    machine.shell("assize brake pull; assize brake lift; assize hand lost -m gone").fails(6, "waits for a touch");

    let validators: BTreeMap<String, _> =
        stored().iter().map(|(name, schema)| (name.clone(), jsonschema::validator_for(schema).unwrap())).collect();
    let mut used = BTreeSet::new();
    let mut check = |name: &str, value: &Value| {
        validators[name].validate(value).unwrap_or_else(|error| panic!("{name}: {error}"));
        used.insert(name.to_owned());
    };
    for event in events(&(stream + &machine.read("state/ledger.ndjson"))) {
        check("envelope", &event);
        check(event["type"].as_str().unwrap(), &event["data"]);
    }
    check("bundle", &events(&machine.shell("assize checkpoint >&2 && assize bundle 1").ok()).next().unwrap()["data"]);
    check("question", &question);
    check("rule-pack", &json!({"effective_from": "2026-01-01", "rule": [{"id": "a", "text": "Be careful."}]}));
    events(&machine.read("cases")).for_each(|case| check("case", &case));
    assert_eq!(used, validators.keys().cloned().collect(), "every schema was put to use");
    assert!(!validators["signal"].is_valid(&json!({"kind": "git.force-push"})));
}
