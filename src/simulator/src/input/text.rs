//! Text files, in the encodings and line endings that editors and spreadsheets save.

use std::borrow::Cow;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::Path;

use super::InputError;
use super::wording::reason;

const MAX_BYTES: u64 = 256 << 20;
/// How much of a file is read to see whether it is text at all.
const HEAD: u64 = 4096;

/// Reads a UTF-8 or UTF-16 file. The result has `\n` line endings and no byte-order mark.
pub fn read_text(path: &Path) -> Result<String, InputError> {
    read_bytes(path).and_then(decode).map_err(|error| error.in_file(path))
}

/// Drops a byte-order mark and turns CRLF and CR into `\n`.
pub fn normalise(text: &str) -> Cow<'_, str> {
    let text = text.trim_start_matches('\u{feff}');
    if text.contains('\r') {
        text.replace("\r\n", "\n").replace('\r', "\n").into()
    } else {
        text.into()
    }
}

/// Places an error at the line and column of a byte offset.
pub(crate) fn at_offset(error: InputError, text: &str, offset: usize) -> InputError {
    let (mut line, mut column) = (1, 1);
    for (_, character) in text.char_indices().take_while(|&(index, _)| index < offset) {
        (line, column) = if character == '\n' { (line + 1, 1) } else { (line, column + 1) };
    }
    error.at_column(line, column)
}

fn read_bytes(path: &Path) -> Result<Vec<u8>, InputError> {
    let unreadable = |error: io::Error| match error.kind() {
        io::ErrorKind::NotFound => InputError::new("no such file"),
        _ => InputError::new(format!("cannot read the file: {}", reason(&error))),
    };
    let too_large =
        || InputError::new(format!("the file is over the limit of {} MB", MAX_BYTES >> 20));
    let metadata = fs::metadata(path).map_err(unreadable)?;
    if metadata.is_dir() {
        return Err(InputError::new("this is a directory, not a file"));
    }
    if metadata.len() > MAX_BYTES {
        return Err(too_large());
    }
    // A device or a pipe reports no length, so its start is judged first and the rest is bounded.
    let (mut file, mut bytes) = (File::open(path).map_err(unreadable)?.take(HEAD), Vec::new());
    file.read_to_end(&mut bytes).map_err(unreadable)?;
    utf16_order(&bytes)?;
    bytes.reserve(metadata.len() as usize);
    if file.limit() == 0 {
        file.set_limit(MAX_BYTES + 1 - HEAD);
        file.read_to_end(&mut bytes).map_err(unreadable)?;
    }
    if bytes.len() as u64 > MAX_BYTES { Err(too_large()) } else { Ok(bytes) }
}

/// Reads one unit of UTF-16.
type ByteOrder = fn([u8; 2]) -> u16;

/// The byte order if the bytes are UTF-16, `None` if they may be UTF-8, or why they are no text.
fn utf16_order(bytes: &[u8]) -> Result<Option<ByteOrder>, InputError> {
    match bytes {
        [0x1f, 0x8b, ..] | [b'P', b'K', 3, 4, ..] => {
            Err(InputError::new("this is an archive or a workbook; unpack it or save it as text"))
        }
        [0xff, 0xfe, ..] | [1..=0x7f, 0, 1..=0x7f, 0, ..] => Ok(Some(u16::from_le_bytes)),
        [0xfe, 0xff, ..] | [0, 1..=0x7f, 0, 1..=0x7f, ..] => Ok(Some(u16::from_be_bytes)),
        _ => check_is_text(bytes).map(|()| None),
    }
}

fn decode(bytes: Vec<u8>) -> Result<String, InputError> {
    let text = match utf16_order(&bytes)? {
        Some(order) => decode_utf16(&bytes, order)?,
        None => String::from_utf8(bytes)
            .map_err(|error| not_utf8(error.as_bytes(), error.utf8_error().valid_up_to()))?,
    };
    Ok(normalise(&text).into_owned())
}

fn decode_utf16(bytes: &[u8], unit: ByteOrder) -> Result<String, InputError> {
    let (pairs, odd_byte) = bytes.as_chunks();
    let text: Result<String, _> = char::decode_utf16(pairs.iter().copied().map(unit)).collect();
    let text = text.ok().filter(|_| odd_byte.is_empty()).ok_or_else(|| {
        InputError::new("the file starts as UTF-16 text but is damaged or cut short")
    })?;
    check_is_text(text.as_bytes()).map(|()| text)
}

fn not_utf8(bytes: &[u8], valid: usize) -> InputError {
    let before = String::from_utf8_lossy(&bytes[..valid]);
    let cause = format!("the byte 0x{:02X} is not UTF-8; save the file as UTF-8", bytes[valid]);
    at_offset(InputError::new(cause), &normalise(&before), usize::MAX)
}

fn check_is_text(bytes: &[u8]) -> Result<(), InputError> {
    let is_binary = bytes.iter().any(|&byte| byte < b' ' && !byte.is_ascii_whitespace());
    if is_binary { Err(InputError::new("this is binary data, not text")) } else { Ok(()) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_encoding_gives_the_same_text() {
        for text in ["a=µ\nb\n", "\u{feff}a=µ\r\nb\r\n", "a=µ\rb\r"] {
            let little = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
            let big = text.encode_utf16().flat_map(u16::to_be_bytes).collect();
            for bytes in [text.into(), little, big] {
                assert_eq!(decode(bytes).unwrap(), "a=µ\nb\n");
            }
        }
    }

    #[test]
    fn other_bytes_are_refused() {
        let error = |bytes: &[u8]| decode(bytes.to_vec()).unwrap_err().to_string();
        assert_eq!(error(b"\x7fELF\x02\0\xff"), "this is binary data, not text");
        assert_eq!(error(b"abc\0"), "this is binary data, not text");
        assert_eq!(
            error(b"a\r\n5\xb5s"),
            "line 2, column 2: the byte 0xB5 is not UTF-8; save the file as UTF-8"
        );
        assert_eq!(
            error(b"\xff\xfea\0b"),
            "the file starts as UTF-16 text but is damaged or cut short"
        );
        assert_eq!(
            error(b"\x1f\x8b\x08"),
            "this is an archive or a workbook; unpack it or save it as text"
        );
    }

    #[test]
    fn bad_paths_are_named() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("a.txt");
        assert_eq!(
            read_text(&path).unwrap_err().to_string(),
            format!("{}: no such file", path.display())
        );
        assert_eq!(
            read_text(folder.path()).unwrap_err().cause(),
            "this is a directory, not a file"
        );
        File::create(&path).unwrap().set_len(MAX_BYTES + 1).unwrap();
        assert_eq!(read_text(&path).unwrap_err().cause(), "the file is over the limit of 256 MB");
    }
}
