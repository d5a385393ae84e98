//! The ledger line by line, for a person who looks into one that may be damaged.

use anyhow::Context;
use assize_event::Chain;

use crate::{Home, tail};

pub struct Line {
    pub text: String,
    /// Empty if the line is no event.
    pub kind: String,
    pub soundness: Soundness,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Soundness {
    /// It and every line before it match their hashes.
    Chained,
    /// It does not follow from the line before it.
    Broken,
    /// It does, but an earlier line is broken.
    AfterBreak,
}

impl Home {
    /// Without a last line that is not yet whole.
    pub fn ledger_lines(&self) -> anyhow::Result<Vec<Line>> {
        let path = self.ledger_path();
        let bytes = assize_text::file::read_lines(&path, assize_event::MOST_LINE_BYTES)
            .with_context(|| format!("cannot read {}", path.display()))?;
        let (mut lines, mut before, mut is_whole) = (Vec::new(), Chain::default(), true);
        for line in bytes.split_inclusive(|&byte| byte == b'\n').filter(|line| line.ends_with(b"\n")) {
            let text = String::from_utf8_lossy(line);
            // No real ledger is so long, and the next number must exist.
            let last = before.events().next().filter(|event| event.seq() < u64::from(u32::MAX));
            let sound = Chain::parse_after(last, line.to_vec()).ok().filter(|_| last.is_some() || lines.is_empty());
            let soundness = match sound {
                None => Soundness::Broken,
                Some(_) if is_whole => Soundness::Chained,
                Some(_) => Soundness::AfterBreak,
            };
            is_whole &= sound.is_some();
            before = sound.or_else(|| Chain::excerpt(text.to_string())).unwrap_or_default();
            let kind = before.events().next().map(|event| event.kind().to_owned()).unwrap_or_default();
            lines.push(Line { text: text.trim_end().to_owned(), kind, soundness });
        }
        Ok(lines)
    }

    /// It changes whenever the ledger or the config does.
    pub fn stamp(&self) -> String {
        stamp_of(&self.ledger_path()) + &self.config_stamp()
    }

    pub fn config_stamp(&self) -> String {
        stamp_of(&self.config_path())
    }
}

fn stamp_of(path: &std::path::Path) -> String {
    path.metadata().map_or_else(|error| error.to_string(), |file| tail::stamp(&file))
}
