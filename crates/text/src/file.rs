//! Opening files that somebody else may have put in place.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

pub const NOT_REGULAR: &str = "not a regular file, but a pipe, a socket or a device";

/// To open a named pipe would wait for a writer, and a device may never end.
pub fn open_regular(path: &Path) -> io::Result<File> {
    if is_special(path) { Err(io::Error::other(NOT_REGULAR)) } else { File::open(path) }
}

/// A link to `/dev/null` is a usual way to keep a file empty, and does not count.
pub fn is_special(path: &Path) -> bool {
    path.metadata().is_ok_and(|about| !about.is_file() && !about.is_dir())
        && !path.canonicalize().is_ok_and(|real| real == Path::new("/dev/null"))
}

/// All of a regular file of at most `most` bytes.
pub fn read_small(path: &Path, most: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    if open_regular(path)?.take(most + 1).read_to_end(&mut bytes)? as u64 > most {
        return Err(io::Error::other(format!("it is over {} MiB", most >> 20)));
    }
    Ok(bytes)
}

/// All of a regular file, none of whose lines has more than `most` bytes.
pub fn read_lines(path: &Path, most: u64) -> io::Result<Vec<u8>> {
    let (mut input, mut bytes) = (BufReader::with_capacity(256 << 10, open_regular(path)?), Vec::new());
    for number in 1_u64.. {
        match input.by_ref().take(most + 1).read_until(b'\n', &mut bytes)? as u64 {
            0 => break,
            length if length > most => {
                return Err(io::Error::other(format!("line {number} is longer than {} MiB", most >> 20)));
            }
            _ => {}
        }
    }
    Ok(bytes)
}
