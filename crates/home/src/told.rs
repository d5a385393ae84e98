//! `watch/`: the findings that each watcher has told of, so that none is told twice.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, ErrorKind, Seek, SeekFrom, Write};
use std::path::PathBuf;

use anyhow::Context;
use assize_event::wire::Payload;

use crate::records::Standing;
use crate::{Home, LEDGER, files};

/// After a finding's id: it was there before the watcher's first start, and was passed over.
const BACKLOG: &str = " backlog";

/// One finding's id on each line.
pub struct Told(PathBuf);

impl Home {
    /// `watcher` is a digest of what sets it apart from others.
    pub fn told(&self, watcher: &str) -> Told {
        Told(self.root.join("watch").join(watcher))
    }

    /// Whether the ledger opens or changes a finding after byte `from`, and the byte to go on from. It checks nothing.
    pub fn has_findings_after(&self, from: u64) -> anyhow::Result<(bool, u64)> {
        let (path, mark) = (self.root.join(LEDGER), format!(r#""type":"{}""#, Standing::TYPE));
        let scan = || {
            let mut file = BufReader::new(File::open(&path)?);
            // A shorter one was restored, or made anew.
            let from = if file.get_ref().metadata()?.len() < from { 0 } else { from };
            let (mut found, mut end, mut line) = (false, file.seek(SeekFrom::Start(from))?, Vec::new());
            while file.read_until(b'\n', &mut line)? > 0 && line.ends_with(b"\n") {
                found = found || String::from_utf8_lossy(&line).contains(&mark);
                end += line.len() as u64;
                line.clear();
            }
            io::Result::Ok((found, end))
        };
        scan().with_context(|| format!("cannot read {}", path.display()))
    }
}

impl Told {
    /// `None` before the watcher's first start.
    pub fn read(&self, counts_backlog: bool) -> anyhow::Result<Option<BTreeSet<String>>> {
        let text = match fs::read(&self.0) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
            read => read.with_context(|| format!("cannot read {}", self.0.display()))?,
        };
        let id = |line: &str| match line.strip_suffix(BACKLOG) {
            Some(id) => counts_backlog.then(|| id.to_owned()),
            None => Some(line.to_owned()),
        };
        Ok(Some(String::from_utf8_lossy(&text).lines().filter_map(id).collect()))
    }

    /// Records the first start, unless a twin just has.
    pub fn begin<'a>(&self, backlog: impl Iterator<Item = &'a str>) -> anyhow::Result<()> {
        let text: String = backlog.flat_map(|id| [id, BACKLOG, "\n"]).collect();
        self.write(|| match files::publish(&self.0, text.as_bytes(), false) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => Ok(()),
            published => published,
        })
    }

    /// Records a finding as told. Of several who try, only the first gets `true`.
    pub fn claim(&self, finding: &str) -> anyhow::Result<bool> {
        self.write(|| {
            let mut file = files::open_private(&self.0)?;
            file.lock()?;
            let text = fs::read(&self.0)?;
            if text.split(|&byte| byte == b'\n').any(|line| line == finding.as_bytes()) {
                return Ok(false);
            }
            let mend = if text.last().is_some_and(|&last| last != b'\n') { "\n" } else { "" };
            file.seek(SeekFrom::End(0))?;
            file.write_all(format!("{mend}{finding}\n").as_bytes())?;
            file.sync_data().map(|()| true)
        })
    }

    fn write<T>(&self, write: impl FnOnce() -> io::Result<T>) -> anyhow::Result<T> {
        let folder = self.0.parent().unwrap_or(&self.0);
        files::make_folder(folder).and_then(|()| write()).with_context(|| format!("cannot write {}", self.0.display()))
    }
}
