//! Unpacks an object, which may have been replaced by a small file that grows without end.

use std::io::{self, Read, Seek};
use std::path::Path;

use assize_event::{Hash, MOST_FRAME_BYTES};
use assize_text::file::open_regular;

/// A larger object is held in memory only once it has matched its digest.
const FREE_BYTES: u64 = 64 << 20;
const FRAME_OPENING: &[u8] = b"{\"v\":";

/// `None` unless it has this digest, within the limit on a frame.
pub(crate) fn matching(path: &Path, digest: &str) -> io::Result<Option<Vec<u8>>> {
    let mut file = open_regular(path)?;
    let mut unpack = || -> io::Result<Option<Vec<u8>>> {
        let (mut decoder, mut bytes) = (zstd::Decoder::new(&file)?, Vec::new());
        if decoder.by_ref().take(FREE_BYTES).read_to_end(&mut bytes)? as u64 == FREE_BYTES {
            let (mut hasher, rest) = (blake3::Hasher::new(), decoder.take(MOST_FRAME_BYTES - FREE_BYTES));
            if !bytes.starts_with(FRAME_OPENING)
                || hasher.update(&bytes).update_reader(rest)?.finalize().to_hex() != *digest
            {
                return Ok(None);
            }
            bytes.clear();
            bytes.try_reserve_exact(usize::try_from(hasher.count()).unwrap_or(usize::MAX))?;
            file.rewind()?;
            zstd::Decoder::new(&file)?.take(hasher.count()).read_to_end(&mut bytes)?;
        }
        Ok((Hash::of(&bytes).as_str() == digest).then_some(bytes))
    };
    match unpack() {
        Err(error) if error.raw_os_error().is_none() && error.kind() != io::ErrorKind::OutOfMemory => Ok(None),
        unpacked => unpacked,
    }
}
