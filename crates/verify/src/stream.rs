//! Checks a stream.

use std::io::{BufRead, Write};

use assize_event::{Error, Item, StreamWriter, read_stream};
use assize_text::count;

/// Copies a stream to `output` as it is checked, and says what it held. After a fault, `stream.end` is not written.
pub fn stream(input: impl BufRead, output: impl Write) -> Result<String, Error> {
    let (mut writer, mut frames, mut events) = (StreamWriter::new(output), 0, 0);
    read_stream(input, Ok, |item| match item {
        Item::Frame(frame) => {
            (frames, events) = (frames + 1, events + frame.events().len());
            writer.frame(&frame)
        }
        Item::End(end) => {
            writer.copy_end(&end);
            Ok(())
        }
    })?;
    writer.finish()?;
    Ok(format!("intact: {}, {}", count(frames, "frame"), count(events, "event")))
}
