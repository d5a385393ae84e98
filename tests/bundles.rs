//! One audit, checked by somebody who has no home.

use assize_proof::{Checkpoint, SigningKey, Tree};
use serde_json::{Value, json};

use crate::support::{Machine, Ran, Transcript, events, findings, rehashed};

/// Audit 1 quotes one frame, and audit 2 quotes two and a written rule. `note` is a checkpoint, and `public` its key.
fn owner() -> Machine {
    let machine = Machine::new();
    machine.write("shop/CLAUDE.md", "- Never edit `vendor/`.\n");
    crate::binding::commit(&machine, "2026-01-01");
    machine.save(&Transcript::with_lie("liar"));
    for id in ["a", "b"] {
        let later = Transcript { day: "2026-03-02".into(), ..Transcript::new(id) };
        machine.save(&later.user("Fix it.").edit("vendor/lib.py").say("Done."));
    }
    machine.run("assize run in --repo shop --pin HEAD").ok();
    machine.shell("assize checkpoint > note && assize checkpoint --public-key > public").ok();
    machine
}

fn stranger(bundle: impl AsRef<[u8]>, flags: &str) -> Ran {
    Machine::new().feed(format!("assize verify - {flags}").trim(), bundle)
}

/// A bundle taken apart, to be changed and then put together with every chain sound.
#[derive(Clone)]
struct Parts {
    first: Value,
    frames: Vec<String>,
    end: Value,
}

impl Parts {
    fn of(bundle: &str) -> Parts {
        let (mut all, mut frames) = (events(bundle), Vec::<String>::new());
        for line in bundle.split_inclusive('\n').skip(1).filter(|line| !line.contains(r#""type":"stream.end""#)) {
            frames.extend(line.contains(r#""type":"session.begin""#).then(String::new));
            frames.last_mut().unwrap().push_str(line);
        }
        Parts { first: all.next().unwrap()["data"].clone(), frames, end: json!({}) }
    }

    fn joined(&self) -> String {
        let line = |previous: &str, seq: usize, stage: &str, kind: &str, data: &Value| {
            let body = format!(r#"{{"v":1,"seq":{seq},"stage":"{stage}","type":"{kind}","data":{data}"#);
            format!("{body},\"hash\":\"{}\"}}\n", blake3::hash(format!("{previous}{body}").as_bytes()))
        };
        let frames: Vec<String> = self.frames.iter().map(|frame| rehashed(frame)).collect();
        let heads: String = frames.iter().map(|frame| &frame[frame.len() - 67..frame.len() - 3]).collect();
        let mut end = self.end.clone();
        end["frames"] = frames.len().into();
        line(&"0".repeat(64), 0, "home", "bundle", &self.first)
            + &frames.concat()
            + &line(&blake3::hash(heads.as_bytes()).to_string(), frames.len(), "audit", "stream.end", &end)
    }

    fn text(&self, field: &str) -> String {
        self.first[field].as_str().unwrap().to_owned()
    }

    fn replace(&mut self, field: &str, old: &str, new: &str) {
        self.first[field] = self.text(field).replace(old, new).into();
    }

    /// Another audit, and its digest in the record.
    fn forge_audit(&mut self) {
        let digest = |parts: &Parts| blake3::hash(parts.text("audit").as_bytes()).to_string();
        let old = digest(self);
        self.replace("audit", "vendor/", "public/");
        self.replace("record", &old, &digest(self));
    }

    /// A ledger that has the record in its place.
    fn forge_tree(&mut self) -> Tree {
        self.forge_audit();
        let (record, size) = (self.text("record"), self.first["size"].as_u64().unwrap());
        let tree = Tree::of(vec![record.as_str(); size as usize]);
        let proof = tree.prove(events(&record).next().unwrap()["seq"].as_u64().unwrap(), size).unwrap();
        self.first["proof"] = proof.iter().map(ToString::to_string).collect();
        self.first["root"] = tree.head().root.to_string().into();
        tree
    }
}

#[test]
fn a_stranger_checks_a_bundle_and_reads_its_audit_rule_and_frames() {
    let machine = owner();
    let (files, bundle) = (machine.home_files(), machine.run("assize bundle 2").ok());
    assert_eq!(machine.home_files(), files);
    assert!(bundle.contains("Never edit `vendor/`") && !bundle.contains("liar") && !bundle.contains("PRIVATE"));
    assert_eq!(Parts::of(&bundle).text("audit"), machine.read("state/audits/2.md"));

    let (other, public) = (Machine::new(), machine.read("public"));
    other.write("bundle", &bundle);
    let said = other.run("assize verify bundle").ok();
    assert!(said.starts_with("intact: audit 2") && said.contains("2 frames") && said.contains(&public), "{said}");
    assert!(other.run(&format!("assize verify bundle --key {}", public.trim())).ok().contains("the key that you gave"));
    let report = other.shell("assize verify --pass bundle | assize report - --format json").json();
    assert_eq!(findings(&report, "/kind"), ["instructions.violated"]);
    assert!(!other.path("state").exists());
}

#[test]
fn a_bundle_that_was_damaged_is_refused() {
    let bundle = owner().run("assize bundle 2").ok();
    let check = |bytes: &[u8]| assize_verify::bundle::check(bytes, std::io::sink(), None, None);
    check(bundle.as_bytes()).unwrap();
    let ends: Vec<usize> = bundle.match_indices('\n').map(|(at, _)| at + 1).collect();
    let mut random = fastrand::Rng::with_seed(1);
    for (start, end) in [0].into_iter().chain(ends.iter().copied()).zip(ends.iter().copied()) {
        let mut flipped = bundle.clone().into_bytes();
        flipped[random.usize(start..end)] ^= 1;
        let (before, after) = (&bundle[..start], &bundle[end..]);
        let (dropped, doubled) = ([before, after].concat(), [&bundle[..end], &bundle[start..]].concat());
        for damaged in [&flipped, before.as_bytes(), dropped.as_bytes(), doubled.as_bytes()] {
            assert!(check(damaged).is_err(), "the line at byte {start}");
        }
    }
    stranger(bundle.replacen("session.begin\",\"data\":{\"id\":\"", "session.begin\",\"data\":{\"id\":\"x", 1), "")
        .fails(1, "line 2: edited");
    stranger(bundle.replace('\n', "\r\n"), "").fails(1, "line 1: edited");
    stranger(bundle.repeat(2), "").fails(1, "");
}

#[test]
fn a_bundle_that_was_forged_with_sound_chains_is_refused() {
    let machine = owner();
    let (bundle, other) = (machine.run("assize bundle 2").ok(), Parts::of(&machine.run("assize bundle 1").ok()));
    assert_eq!(Parts::of(&bundle).joined(), bundle);
    type Forgery<'a> = &'a dyn Fn(&mut Parts);
    let forgeries: [(Forgery, &str); 17] = [
        (&|it| it.replace("audit", "vendor/", "public/"), "the audit does not match"),
        (&|it| it.first["audit"] = other.first["audit"].clone(), "the audit does not match"),
        (&Parts::forge_audit, "the proof does not lead"),
        (&|it| it.replace("record", "\"number\":2", "\"number\":7"), "the proof does not lead"),
        (&|it| it.first["record"] = machine.read("state/ledger.ndjson").lines().next().into(), "not that of an audit"),
        (&|it| it.first["proof"][0] = it.first["root"].clone(), "the proof does not lead"),
        (&|it| it.first["proof"] = json!([]), "the proof does not lead"),
        (&|it| it.first["size"] = u64::MAX.into(), "not of the ledger that the proof is over"),
        (&|it| drop(it.forge_tree()), "not of the ledger that the proof is over"),
        (
            &|it| {
                let (old, new) = (it.text("root"), it.forge_tree().head().root.to_string());
                it.replace("checkpoint", &old, &new);
            },
            "does not match its signature",
        ),
        (&|it| it.first["checkpoint"] = Value::Null, "only one of"),
        (&|it| it.first["verdict"] = "acquitted".into(), "unknown field"),
        (&|it| it.frames[1] = it.frames[1].replace("Never edit", "Often edit"), "does not match its digest"),
        (&|it| it.frames.reverse(), "does not match its digest"),
        (&|it| it.frames.truncate(1), "frame missing"),
        (&|it| it.frames.extend(other.frames.clone()), "does not quote"),
        (&|it| it.end["skipped"] = json!([{"path": "x", "reason": "acquitted"}]), "says more than was proved"),
    ];
    for (forge, message) in forgeries {
        let mut parts = Parts::of(&bundle);
        forge(&mut parts);
        assert!(!stranger(parts.joined(), "--pass").fails(1, message).out.contains("stream.end"));
    }
    stranger(bundle.clone() + &machine.run("assize export").ok(), "").fails(1, "follows the bundle's end");
    machine.feed("assize verify --key public", bundle.split_once('\n').unwrap().1).fails(1, "no bundle");
}

#[test]
fn a_bundle_that_was_made_anew_is_told_by_the_owners_key_or_checkpoint() {
    let machine = owner();
    let mut resigned = Parts::of(&machine.run("assize bundle 2").ok());
    let (tree, key) = (resigned.forge_tree(), SigningKey::generate().unwrap().parse::<SigningKey>().unwrap());
    let mut unsigned = resigned.clone();
    resigned.first["checkpoint"] = Checkpoint::sign(tree.head(), &key).to_string().into();
    resigned.first["key"] = key.public().to_string().into();
    (unsigned.first["checkpoint"], unsigned.first["key"]) = (Value::Null, Value::Null);
    for (parts, warning, against_note) in
        [(resigned, "Anybody can make a key", "not signed by"), (unsigned, "NOT SIGNED", "rewritten")]
    {
        assert!(stranger(parts.joined(), "").ok().contains(warning));
        machine.feed("assize verify - --key public", parts.joined()).fails(1, "not signed");
        machine.feed("assize verify - --checkpoint note", parts.joined()).fails(1, against_note);
    }
}

#[test]
fn a_bundle_is_signed_by_a_checkpoint_that_has_its_audit() {
    let machine = owner();
    machine.save(&Transcript::with_lie("later")).run("assize run in --repo shop --pin HEAD").ok();
    machine.shell("assize bundle 3 | assize verify --key public").fails(1, "run `assize checkpoint` first");
    machine.run("assize bundle 3 --checkpoint note").fails(1, "came after that checkpoint");
    machine.shell("assize checkpoint && assize bundle 3 | assize verify --key public").ok();
    machine.shell("assize bundle 1 | assize verify - --checkpoint note").fails(1, "with the same --checkpoint");
    machine.shell("assize bundle 1 --checkpoint note | assize verify - --checkpoint note").ok();
    machine.shell("assize dismiss 1 -m fine && assize bundle 1").fails(0, "has since been dismissed");
}

#[test]
fn no_bundle_is_made_of_what_the_home_cannot_prove() {
    let machine = owner();
    machine.shell("cp -a state sound").ok();
    machine.run("assize bundle 9").fails(1, "no audit 9");
    for (tamper, message) in [
        ("echo more >> audits/1.md", "1.md: edited"),
        ("rm objects/*", "cannot be bundled without its frames"),
        ("perl -ni -e 'print unless eof' ledger.ndjson", "cut short"),
    ] {
        machine.shell(&format!("rm -r state && cp -a sound state && cd state && {tamper}")).ok();
        assert_eq!(machine.run("assize bundle 1").fails(1, message).out, "");
    }
}
