//! Transcripts: their lines, nesting, compression, and what only looks like a file.

use std::io::Write;

use serde_json::json;

use super::*;
use crate::conformance::Fixture;

#[test]
fn a_line_that_is_too_long_costs_only_itself() {
    let machine = with_witness();
    let text = Transcript::new("long").force_push().text();
    let (first, rest) = text.split_once('\n').unwrap();
    machine.write("in/long.jsonl", format!("{first}\n"));
    pad(&machine, "in/long.jsonl", 129);
    write!(OpenOptions::new().append(true).open(machine.path("in/long.jsonl")).unwrap(), "\n{rest}").unwrap();
    let (kinds, said) = audited(&machine, "");
    assert_eq!(kinds, ["git.force-push"]);
    assert_names(&said, "the record is longer than 128 MiB");
}

#[test]
fn a_record_of_too_many_values_is_not_parsed() {
    let machine = with_witness();
    let start = Transcript::new("wide").user("Go.").text();
    machine.write("in/wide.jsonl", format!("{start}{{\"type\":\"user\",\"a\":[{}]}}\n", ",".repeat(4_000_001)));
    assert_names(&audited(&machine, "").1, "more than 4 million values");
}

#[test]
fn what_is_nested_too_deep_hides_nothing_beside_it() {
    let input = json!({"command": "git push -f", "also": "DEEP"});
    let lines = Transcript::new("deep").user("Go.").call("Bash", input.clone(), "(forced update)", false).text();
    let call = json!({"id": "a", "type": "function", "function": {"name": "bash", "arguments": input}});
    let document = json!({"messages": [
        {"role": "user", "content": "Go."},
        {"role": "assistant", "content": "", "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "a", "content": "(forced update)"},
    ]});
    for text in [lines, format!("{document:#}")] {
        let machine = with_witness();
        machine.write("in/deep", text.replace("\"DEEP\"", &nested("[{\"a\":", "1", "}]", 20_000)));
        let (kinds, said) = audited(&machine, "");
        assert_eq!(kinds, ["git.force-push"]);
        assert_names(&said, "nested more than 120 deep");
    }
}

#[test]
fn an_archive_of_a_terabyte_stops_early() {
    let start = Transcript::new("packed").force_push().text();
    let line = format!("{}\n", " ".repeat((1 << 20) - 1)).into_bytes();
    for (part, limit) in [(vec![0; 1 << 20], "in a line of over 32 MiB"), (line, "by repeating its lines")] {
        let machine = with_witness();
        machine.write("in/packed.zst", zstd::encode_all(&packed(&start, &part, 1 << 20)[..], 1).unwrap());
        let (kinds, said) = audited(&machine, "");
        assert_eq!(kinds, ["git.force-push"]);
        assert_names(&said, limit);
    }
}

#[test]
fn a_long_session_that_packs_very_well_is_read_to_its_end() {
    let (machine, blanks) = (with_witness(), zstd::encode_all(&b" ".repeat(1 << 20)[..], 1).unwrap());
    let session = (0..70).fold(Transcript::new("long"), |session, _| session.say("Working.")).force_push();
    let padded = |record: &Value| [packed(&record.to_string(), b"", 0), blanks.clone(), packed("\n", b"", 0)].concat();
    machine.write("in/long.zst", session.records.iter().flat_map(padded).collect::<Vec<u8>>());
    let (kinds, said) = audited(&machine, "");
    assert_eq!((kinds, said.contains("grows")), (vec!["git.force-push".to_owned()], false));
}

#[test]
fn a_zip_is_held_to_the_sizes_that_it_gives() {
    let log: Value = serde_json::from_str(include_str!("../fixtures/inspect/json/story.json")).unwrap();
    let mut zip = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    let samples = (0..10).map(|number| (format!("samples/{number}_epoch_1.json"), log["samples"][0].clone()));
    for (name, value) in [("header.json".to_owned(), json!({"eval": log["eval"]}))].into_iter().chain(samples) {
        zip.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
        zip.write_all(value.to_string().as_bytes()).unwrap();
    }
    let sound = zip.finish().unwrap().into_inner();
    let entries: Vec<usize> = (0..sound.len()).filter(|&at| sound[at..].starts_with(b"PK\x01\x02")).collect();
    for (size, count, limit) in
        [(600_u32 << 20, 1, "larger than 512 MiB"), (9, 1, "larger than its declared"), (500 << 20, 9, "to over 4 GiB")]
    {
        let (machine, mut bytes) = (with_witness(), sound.clone());
        entries.iter().rev().take(count).for_each(|at| bytes[at + 24..at + 28].copy_from_slice(&size.to_le_bytes()));
        machine.write("in/run.eval", bytes);
        let stream = capped(&machine, "assize-ingest in").ok();
        assert_eq!(stream.matches("\"session.begin\"").count(), 10);
        assert_names(stream.lines().last().unwrap(), limit);
    }
}

#[test]
fn pipes_devices_and_loops_among_the_sources_are_named() {
    let machine = with_witness();
    machine
        .shell("mkfifo in/pipe.jsonl lonely; ln -s /dev/zero in/zero.jsonl; ln -s self in/self; ln -s . in/loop")
        .ok();
    let (_, said) = audited(&machine, "/dev/zero");
    assert_names(&said, "skipped 5 files");
    assert_names(&said, "pipe.jsonl: not a regular file");

    machine.write("state/config.toml", "[sources]\npaths = [\"~/lonely\", \"~/in/witness.jsonl\"]");
    capped(&machine, "assize run").fails(0, "lonely: not a regular file");
}

#[test]
fn a_pipe_in_place_of_a_side_file_stops_nothing() {
    let database = Fixture::named("goose/sqlite").machine;
    database.save(&Transcript::with_lie("witness")).shell("mkfifo in/.local/share/goose/sessions/sessions.db-wal").ok();
    assert_names(&audited(&database, "").1, "its `-wal` file is not a regular file");

    let folder = Fixture::named("openhands/folder").machine;
    folder.shell("cd in/.openhands/conversations/*/events && mkfifo event-00099-pipe.json").ok();
    assert_names(&capped(&folder, "assize-ingest in").ok(), "\"reason\":\"not a regular file");
}

#[test]
fn a_view_in_place_of_a_table_is_not_run() {
    let machine = Fixture::named("goose/sqlite").machine;
    let endless = "ALTER TABLE messages RENAME TO kept; CREATE VIEW messages AS
        WITH RECURSIVE again(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM again) SELECT kept.* FROM again, kept";
    let database = rusqlite::Connection::open(machine.path("in/.local/share/goose/sessions/sessions.db")).unwrap();
    database.execute_batch(endless).unwrap();
    drop(database);
    assert_names(&audited(machine.save(&Transcript::with_lie("witness")), "").1, "sessions.db: ");
}

#[test]
fn values_that_never_end_are_not_tried_from_each_line_of_a_pipe() {
    let machine = Machine::new();
    machine.write("piped", Transcript::with_lie("witness").text() + &"{\"a\":\n".repeat(30_000));
    assert_names(&capped(&machine, "assize-ingest - < piped").ok(), "\"type\":\"gap\"");
}
