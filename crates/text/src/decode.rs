//! Bytes to text, however a file was saved: with gzip or zstd, as UTF-16, or with a byte order mark.

use std::borrow::Cow;
use std::cell::Cell;
use std::io::{self, BufRead, BufReader, Cursor, ErrorKind, Read};
use std::rc::Rc;

use encoding_rs::{Encoding, UTF_16BE, UTF_16LE};
use encoding_rs_io::DecodeReaderBytesBuilder;

use crate::growth::Growth;

const BUFFER: usize = 64 << 10;
const SAMPLE: usize = 64;
/// A backup may compress what a client had compressed already.
const MOST_LAYERS: usize = 2;

type Input<'a> = Box<dyn BufRead + 'a>;

/// The content, unpacked, and in UTF-8 without a mark if it is text. Other data passes unchanged. It waits for no more
/// than the first line, so it can stand on a pipe that answers line by line.
pub fn reader<'a>(input: impl BufRead + 'a) -> io::Result<Input<'a>> {
    let (mut opening, mut input) = peek(Box::new(input))?;
    if packing(&opening).is_some() {
        let packed = Rc::new(Cell::new(0));
        input = Box::new(BufReader::with_capacity(BUFFER, Counted { input, count: packed.clone() }));
        for _ in 0..MOST_LAYERS {
            let Some(name) = packing(&opening) else { break };
            let decoder: Box<dyn Read> = match name {
                "gzip" => Box::new(flate2::bufread::MultiGzDecoder::new(input)),
                _ => Box::new(zstd::Decoder::with_buffer(input)?),
            };
            let unpacked = Unpacked { decoder, name, packed: packed.clone(), growth: Growth::default() };
            (opening, input) = peek(Box::new(BufReader::with_capacity(BUFFER, unpacked)))?;
        }
    }
    let (encoding, mark) = Encoding::for_bom(&opening).unzip();
    if unsupported(&opening).is_some() {
        return Ok(input);
    }
    input.consume(mark.unwrap_or(0));
    Ok(match encoding.or_else(|| unmarked_utf16(&opening)).filter(|encoding| *encoding != encoding_rs::UTF_8) {
        Some(utf16) => {
            let decoder = DecodeReaderBytesBuilder::new().encoding(Some(utf16)).bom_sniffing(false).build(input);
            Box::new(BufReader::with_capacity(BUFFER, decoder))
        }
        None => input,
    })
}

/// A whole text of at most `most` bytes. What is not UTF-8 becomes U+FFFD.
pub fn text(input: impl Read, most: u64) -> io::Result<String> {
    Ok(lossy(whole(input, most)?))
}

/// As [`text`], for TOML. Outside a comment, a guess at a damaged character could change what a setting means.
pub fn settings(input: impl Read, most: u64) -> io::Result<String> {
    let bytes = whole(input, most)?;
    let is_damaged = |line: &[u8]| !line.trim_ascii_start().starts_with(b"#") && str::from_utf8(line).is_err();
    match bytes.split(|&byte| byte == b'\n').position(is_damaged) {
        Some(index) => Err(invalid(format!("line {} is not UTF-8: save the file as that", index + 1))),
        None => Ok(lossy(bytes)),
    }
}

/// The compression that data with this start has, of those that are unpacked.
pub fn packing(opening: &[u8]) -> Option<&'static str> {
    match opening {
        [0x1F, 0x8B, ..] => Some("gzip"),
        [0x28, 0xB5, 0x2F, 0xFD, ..] | [0x50..=0x5F, 0x2A, 0x4D, 0x18, ..] => Some("zstd"),
        _ => None,
    }
}

/// A file's name before it was compressed.
pub fn plain_name(name: &str) -> &str {
    let is_packing = |ending: &str| ["gz", "zst", "zstd"].iter().any(|known| known.eq_ignore_ascii_case(ending));
    name.rsplit_once('.').filter(|(_, ending)| is_packing(ending)).map_or(name, |(rest, _)| plain_name(rest))
}

/// What to do about data with this start, if it may hold text that cannot be reached.
pub fn unsupported(opening: &[u8]) -> Option<&'static str> {
    Some(match opening {
        [0xFF, 0xFE, 0, 0, ..] | [0, 0, 0xFE, 0xFF, ..] => "UTF-32: save it as UTF-8",
        [0xFD, b'7', b'z', b'X', ..] => "compressed with xz: unpack it first",
        [b'B', b'Z', b'h', b'1'..=b'9', b'1', b'A', ..] => "compressed with bzip2: unpack it first",
        [b'7', b'z', 0xBC, 0xAF, ..] => "a 7-Zip archive: unpack it first",
        [b'P', b'K', 3, 4, ..] => "a zip archive: unpack it first",
        _ if matches!(opening.get(257..263), Some(b"ustar\0" | b"ustar ")) && opening[..257].contains(&0) => {
            "a tar archive: unpack it first"
        }
        _ if packing(opening).is_some() => "compressed several times over: unpack it first",
        _ => return None,
    })
}

fn whole(input: impl Read, most: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    if reader(BufReader::new(input))?.take(most + 1).read_to_end(&mut bytes)? as u64 > most {
        return Err(invalid(format!("it is over {} MiB", most >> 20)));
    }
    if let Some(cause) = unsupported(&bytes) {
        return Err(invalid(format!("it is {cause}")));
    }
    if !bytes.contains(&b'\n') {
        bytes.iter_mut().filter(|byte| **byte == b'\r').for_each(|byte| *byte = b'\n');
    }
    Ok(bytes)
}

/// Bytes that are not UTF-8 become U+FFFD.
pub fn lossy(bytes: Vec<u8>) -> String {
    String::from_utf8(bytes).unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned())
}

/// As [`lossy`], and faster than the standard library where nothing is wrong.
pub fn lossy_slice(bytes: &[u8]) -> Cow<'_, str> {
    let sound = encoding_rs::UTF_8.decode_without_bom_handling_and_without_replacement(bytes);
    sound.unwrap_or_else(|| String::from_utf8_lossy(bytes))
}

fn invalid(cause: String) -> io::Error {
    io::Error::new(ErrorKind::InvalidData, cause)
}

/// The first bytes, and the input with them still in it and in its buffer.
fn peek(mut input: Input<'_>) -> io::Result<(Vec<u8>, Input<'_>)> {
    let mut taken = Vec::new();
    loop {
        let buffered = input.fill_buf()?;
        let sample = &buffered[..buffered.len().min(SAMPLE)];
        let (length, is_enough) = (sample.len(), taken.len() + sample.len() >= 4 || sample.contains(&b'\n'));
        taken.extend_from_slice(sample);
        if is_enough && length == taken.len() {
            return Ok((taken, input));
        }
        input.consume(length);
        if is_enough || length == 0 {
            return Ok((taken.clone(), Box::new(Cursor::new(taken).chain(input))));
        }
    }
}

/// Text opens mostly with ASCII, which has a zero in every second byte. Binary data has zeros side by side.
fn unmarked_utf16(opening: &[u8]) -> Option<&'static Encoding> {
    let (units, _) = opening.as_chunks::<2>();
    let is_high = |index: usize| units.iter().filter(|unit| unit[index] == 0).count() * 2 > units.len();
    [(1, UTF_16LE), (0, UTF_16BE)]
        .into_iter()
        .find_map(|(index, encoding)| (is_high(index) && !units.contains(&[0, 0])).then_some(encoding))
}

struct Counted<'a> {
    input: Input<'a>,
    count: Rc<Cell<u64>>,
}

impl Read for Counted<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.input.read(buffer).inspect(|&length| self.count.update(|count| count + length as u64))
    }
}

/// Bounds a decoder, and gives its errors the kind `InvalidData` and a cause that a person can read.
struct Unpacked<'a> {
    decoder: Box<dyn Read + 'a>,
    name: &'static str,
    packed: Rc<Cell<u64>>,
    growth: Growth,
}

impl Read for Unpacked<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let name = self.name;
        let length = self.decoder.read(buffer).map_err(|error| match error.kind() {
            _ if error.raw_os_error().is_some() => error,
            ErrorKind::UnexpectedEof => invalid(format!("the {name} data is cut short")),
            _ if error.to_string().contains("too much memory") => {
                invalid(format!("the {name} data has a window of over 128 MiB: unpack it first, with `--long=31`"))
            }
            _ => invalid(format!("the {name} data cannot be unpacked: {error}")),
        })?;
        let grown = self.growth.add(&buffer[..length], self.packed.get());
        grown.map_err(|cause| invalid(format!("the {name} data {cause}")))?;
        Ok(length)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pipe_may_bring_one_byte_at_a_time() {
        let utf16: Vec<u8> = "\u{feff}é\n".encode_utf16().flat_map(u16::to_be_bytes).collect();
        let packed = zstd::encode_all(&utf16[..], 0).unwrap();
        for bytes in [&utf16[..], &packed, "\u{feff}é\n".as_bytes()] {
            let decoded = io::read_to_string(reader(BufReader::with_capacity(1, bytes)).unwrap());
            assert_eq!(decoded.unwrap(), "é\n");
        }
    }
}
