//! A `.eval` file: a zip of the header and of one JSON file for each sample. Nothing of it is written to disk.

use std::fs::File;
use std::io::{BufReader, Cursor, Read, Seek};
use std::path::Path;
use std::sync::{Mutex, PoisonError};

use serde_json::Value;
use zip::ZipArchive;

use super::{events, is_eval, member};
use crate::draft::Draft;
use crate::formats::{Head, Member};
use crate::recent::Recent;
use crate::source::Source;
use crate::whole::{Fields, Whole};
use crate::{documents, limits, records};

/// Far above any real sample. A small archive can unpack to more than there is memory.
const MOST_BYTES: u64 = 512 << 20;
/// All samples together may have so many bytes, or so many times those of the archive.
const FREE_BYTES: u64 = 4 << 30;
const MOST_GROWTH: u64 = 200;
/// The first is written when the run ends, and the second when it starts.
const HEADERS: [&str; 2] = ["header.json", "_journal/start.json"];

static ARCHIVES: Recent<Archive> = Recent::new();

trait Bytes: Read + Seek + Send {}
impl<T: Read + Seek + Send> Bytes for T {}

type Zip = ZipArchive<Box<dyn Bytes>>;

struct Archive {
    zip: Mutex<Zip>,
    eval: Value,
    /// How many of its files lie within the limit on all of them.
    allowed: usize,
}

impl Archive {
    fn of(source: &Source) -> Result<Archive, String> {
        let in_place = source.path().and_then(|path| File::open(path).ok());
        let mut zip = match in_place.map(|file| Zip::new(Box::new(BufReader::new(file)))) {
            Some(Ok(zip)) => zip,
            _ => {
                let (bytes, _) = documents::start_of(source, MOST_BYTES).map_err(|error| error.to_string())?;
                Zip::new(Box::new(Cursor::new(bytes)))
                    .map_err(|error| format!("it is cut short or damaged ({error})"))?
            }
        };
        let header = unpack(&mut zip, HEADERS[0]).or_else(|_| unpack(&mut zip, HEADERS[1]))?;
        let mut room = Some(FREE_BYTES.max(source.size.saturating_mul(MOST_GROWTH)));
        let count = zip.len();
        let fits = |&index: &usize| {
            let size = zip.by_index_raw(index).map_or(0, |file| file.size());
            room = room.and_then(|room| room.checked_sub(if size < MOST_BYTES { size } else { 0 }));
            room.is_some()
        };
        let allowed = (0..count).take_while(fits).count();
        Ok(Archive { eval: Fields::of(&header.text).value("eval"), zip: Mutex::new(zip), allowed })
    }
}

fn unpack(zip: &mut Zip, name: &str) -> Result<Whole, String> {
    let failed = |error: &dyn std::fmt::Display| format!("cannot unpack {}: {error}", assize_secrets::mask(name));
    let mut bytes = Vec::new();
    let file = zip.by_name(name).map_err(|error| failed(&error))?;
    // The zip crate holds a file to the size that it gives.
    if file.size() >= MOST_BYTES {
        return Err(failed(&format!("it is larger than {} MiB", MOST_BYTES >> 20)));
    }
    file.take(MOST_BYTES).read_to_end(&mut bytes).map_err(|error| failed(&error))?;
    Ok(Whole::new(records::without_lone_surrogates(&String::from_utf8_lossy(&bytes)).into_owned(), 1))
}

/// An archive names its first file in its first bytes.
pub(super) fn is_likely(_: &Path, opening: &[u8]) -> bool {
    let first = opening.get(30..).unwrap_or_default();
    let names = ["_journal/", "samples/", "header.json", "summaries.json", "reductions.json"];
    opening.starts_with(b"PK\x03\x04") && names.iter().any(|name| first.starts_with(name.as_bytes()))
}

pub(super) fn list(source: &Source) -> Option<Result<Vec<(Head, Member)>, String>> {
    let archive = match Archive::of(source) {
        Ok(archive) => Some(archive).filter(|archive| is_eval(&archive.eval))?,
        Err(error) => return Some(Err(format!("an Inspect archive that cannot be read: {error}"))),
    };
    let mut zip = archive.zip.into_inner().unwrap_or_else(PoisonError::into_inner);
    let count = zip.len();
    let sample = |index: usize| {
        let file = zip.by_index_raw(index).ok()?;
        let name = String::from_utf8_lossy(file.name_raw());
        let name = name.strip_prefix("samples/")?.strip_suffix(".json")?;
        Some(member(&archive.eval, name, file.size(), Some(format!("{} {}", file.size(), file.crc32()))))
    };
    let mut samples: Vec<_> = (0..count).filter_map(sample).collect();
    samples.sort_by(|(_, one), (_, other)| one.key.cmp(&other.key));
    Some(Ok(samples))
}

pub(super) fn read(source: &Source, member: &Member, draft: &mut Draft) -> Result<(), String> {
    let archive = ARCHIVES.get(source, Archive::of)?;
    let name = format!("samples/{}.json", member.key);
    let mut zip = archive.zip.lock().unwrap_or_else(PoisonError::into_inner);
    if zip.index_for_name(&name).is_some_and(|index| index >= archive.allowed) {
        return Err(format!("the archive grows over {MOST_GROWTH} times, to over {} GiB", FREE_BYTES >> 30));
    }
    let mut sample = unpack(&mut zip, &name)?;
    drop(zip);
    if let Some(left_out) = limits::prune(&mut sample.text)? {
        draft.gap(left_out, None);
    }
    if let Some(fault) = sample.records().into_iter().find_map(|record| record.fault) {
        return Err(format!("{}: {fault}", assize_secrets::mask(&name)));
    }
    events::read(&archive.eval, &sample.text, &|_| None, draft);
    Ok(())
}
