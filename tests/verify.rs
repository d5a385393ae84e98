//! `assize-verify` on streams.

use std::sync::LazyLock;

use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;

use crate::pipeline::busy_machine;
use crate::support::Machine;

static STREAM: LazyLock<String> = LazyLock::new(|| busy_machine().streams().pop().unwrap());

fn stream_lines() -> Vec<&'static str> {
    STREAM.split_inclusive('\n').collect()
}

/// The fault is reported, and `--pass` lets no end through.
#[track_caller]
fn refused(bytes: impl AsRef<[u8]>, message: &str) {
    let passed = Machine::new().feed("assize-verify --pass", bytes).fails(1, message).out;
    assert!(!passed.contains("stream.end"));
}

#[test]
fn the_stream_of_every_stage_passes_unchanged() {
    let machine = busy_machine();
    for stream in machine.streams() {
        assert!(machine.feed("assize verify -", &stream).ok().starts_with("intact: 3 frames"));
        assert_eq!(machine.feed("assize-verify --pass", stream.repeat(2)).ok(), stream.repeat(2));
    }
}

#[test]
fn names_the_first_bad_line_and_the_cause() {
    let starts: Vec<usize> =
        (0..stream_lines().len()).filter(|&index| stream_lines()[index].contains("\"session.begin\"")).collect();
    let changed = |change: &dyn Fn(&mut Vec<&str>)| {
        let mut lines = stream_lines();
        change(&mut lines);
        lines.concat()
    };
    refused(STREAM.replacen("Fix it.", "Fix us.", 1), "line 2: edited");
    refused(STREAM.replacen("\"seq\":3", "\"seq\":7", 1), "line 4: edited");
    refused(changed(&|lines| drop(lines.drain(3..5))), "line 4: removed");
    refused(changed(&|lines| lines.insert(3, lines[2])), "line 4: inserted");
    refused(changed(&|lines| lines.insert(3, "a note\n")), "line 4: inserted");
    refused(changed(&|lines| lines.insert(3, lines[starts[1] + 3])), "line 4: inserted");
    refused(changed(&|lines| lines.swap(3, 4)), "line 4: reordered");
    refused(changed(&|lines| lines.swap(3, 9)), "line 4: reordered");
    refused(changed(&|lines| lines.truncate(6)), "line 7: cut short");
    refused(changed(&|lines| drop(lines.drain(..starts[1]))), "frame missing");
    refused(changed(&|lines| lines[..starts[2]].rotate_left(starts[1])), "line 1: reordered");
    let open = changed(&|lines| lines.truncate(lines.len() - 1));
    refused(open + &STREAM, &format!("line {}: cut short", stream_lines().len()));
    refused(STREAM.clone() + "a note\n", "inserted");
    refused(STREAM.replace('\n', "\r\n"), "CRLF");
    refused("{\"type\":\"user\"}\n", "line 1: not a stream");
}

#[test]
fn a_fault_in_a_later_stream_withholds_the_end_before_it() {
    refused(STREAM.clone() + &STREAM.replacen("Fix it.", "Fix us.", 1), "edited");
}

#[test]
fn every_dropped_line_is_named() {
    let lines = stream_lines();
    for index in 0..lines.len() {
        let cause = if index + 1 == lines.len() { "cut short" } else { "removed" };
        refused([&lines[..index], &lines[index + 1..]].concat().concat(), &format!("line {}: {cause}", index + 1));
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 300, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_changed_byte_is_caught_on_its_line(place: Index, flip in 1..=255_u8) {
        let (mut bytes, at) = (STREAM.clone().into_bytes(), place.index(STREAM.len()));
        bytes[at] ^= flip;
        refused(&bytes, &format!("line {}: ", 1 + bytes[..at].iter().filter(|&&byte| byte == b'\n').count()));
    }

    #[test]
    fn any_truncation_is_caught(place: Index) {
        refused(&STREAM.as_bytes()[..place.index(STREAM.len())], "cut short");
    }
}

#[test]
fn every_byte_of_a_stream_is_covered() {
    let stream = crate::pipeline::chained(&[crate::pipeline::BEGIN]).into_bytes();
    let is_sound = |bytes: &[u8]| assize_event::read_stream(bytes, Ok, |_| Ok::<_, assize_event::Error>(())).is_ok();
    assert!(is_sound(&stream));
    for at in 0..stream.len() {
        assert!(!is_sound(&stream[..at]), "cut at {at}");
        for bit in 0..8 {
            let mut changed = stream.clone();
            changed[at] ^= 1 << bit;
            assert!(!is_sound(&changed), "bit {bit} of byte {at}");
        }
    }
}
