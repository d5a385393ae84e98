//! Streams as they are, and frames whose chain was made again, as anybody who can write one may do.

use assize_detect::Detect;
use assize_event::{Error, Frame, Hash, Item, StreamWriter, apply_stage, read_stream};
use assize_segment::Segment;

use crate::sessions;

const HASH_FIELD: &str = ",\"hash\":\"";

pub fn run(input: &[u8]) {
    let mut copy = Vec::new();
    let read = read_stream(input, Ok, |item| {
        match item {
            Item::Frame(frame) => copy.extend(frame.as_bytes()),
            Item::End(end) => copy.extend([end.event().line(), "\n"].concat().bytes()),
        }
        Ok::<(), Error>(())
    });
    assert!(read.is_err() || copy == input, "a stream that is accepted is read whole");

    let Ok(mut frame) = Frame::parse(chained(&String::from_utf8_lossy(input)).into_bytes()) else { return };
    let _ = assize_findings::Session::of(&frame);
    let _ = apply_stage(&Detect::default(), &mut frame.clone());
    let _ = apply_stage(&Segment, &mut frame);
}

fn chained(text: &str) -> String {
    let (mut chain, mut previous) = (String::new(), "0".repeat(64));
    let events = text.lines().filter_map(|line| Some(line.rsplit_once(HASH_FIELD)?.0.split_once(",\"stage\":")?.1));
    for (seq, event) in events.filter(|event| !event.contains("stream.end")).enumerate() {
        let line = format!("{{\"v\":1,\"seq\":{seq},\"stage\":{event}");
        previous = Hash::of((previous + &line).as_bytes()).to_string();
        chain.extend([&line, HASH_FIELD, &previous, "\"}\n"]);
    }
    chain
}

pub fn seeds() -> Vec<String> {
    let stream = |case: &String| {
        let mut bytes = Vec::new();
        let mut writer = StreamWriter::new(&mut bytes);
        writer.frame(&sessions::judged(sessions::frame(case), &Detect::default())).unwrap();
        writer.end("detect", &[]).and_then(|()| writer.finish()).unwrap();
        String::from_utf8(bytes).unwrap()
    };
    sessions::cases().iter().step_by(40).map(stream).collect()
}
