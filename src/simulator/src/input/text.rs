//! Text files, in the encodings and line endings that editors and spreadsheets save.

use std::borrow::Cow;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::Path;

use encoding_rs::UTF_8;

use super::InputError;
use super::wording::reason;

const MAX_BYTES: u64 = 256 << 20;
/// How much of a file is read to see whether it is text at all.
const HEAD: u64 = 4096;

/// Reads a file of UTF-8, or of UTF-16 with a byte-order mark. The result has `\n` line endings and
/// no mark.
pub fn read_text(path: &Path) -> Result<String, InputError> {
    super::protected::note_input(path);
    read_bytes(path).and_then(|bytes| decode(&bytes)).map_err(|error| error.in_file(path))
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
    let (head, ..) = UTF_8.decode(&bytes);
    check_is_text(&bytes, &head)?;
    bytes.reserve(metadata.len() as usize);
    if file.limit() == 0 {
        file.set_limit(MAX_BYTES + 1 - HEAD);
        file.read_to_end(&mut bytes).map_err(unreadable)?;
    }
    if bytes.len() as u64 > MAX_BYTES { Err(too_large()) } else { Ok(bytes) }
}

fn decode(bytes: &[u8]) -> Result<String, InputError> {
    let (text, encoding, is_malformed) = UTF_8.decode(bytes);
    check_is_text(bytes, &text)?;
    if !is_malformed {
        return Ok(normalise(&text).into_owned());
    }
    Err(match bytes.utf8_chunks().next().filter(|_| encoding == UTF_8) {
        Some(start) => {
            let byte = start.invalid()[0];
            after(
                start.valid(),
                &format!("the byte 0x{byte:02X} is not UTF-8; save the file as UTF-8"),
            )
        }
        None => after(
            text.split(char::REPLACEMENT_CHARACTER).next().unwrap_or_default(),
            "the file starts as UTF-16 text but is damaged or cut short",
        ),
    })
}

/// Refuses control characters, which decode without error but are in no text.
fn check_is_text(bytes: &[u8], text: &str) -> Result<(), InputError> {
    let Some(offset) = text.bytes().position(|byte| byte < b' ' && !byte.is_ascii_whitespace())
    else {
        return Ok(());
    };
    if let [0x1f, 0x8b, ..] | [b'P', b'K', 3, 4, ..] = bytes {
        return Err(InputError::new(
            "this is an archive or a workbook; unpack it or save it as text",
        ));
    }
    let cause = match text.as_bytes()[offset] {
        0 => "this is binary data, or UTF-16 with no byte-order mark; save the file as UTF-8",
        _ => "this is binary data, not text",
    };
    Err(after(&text[..offset], cause))
}

/// An error at the place that follows the sound start of a file.
fn after(start: &str, cause: &str) -> InputError {
    at_offset(InputError::new(cause), &normalise(start), usize::MAX)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn utf16(text: &str) -> [Vec<u8>; 2] {
        [u16::to_le_bytes, u16::to_be_bytes]
            .map(|unit| text.encode_utf16().flat_map(unit).collect())
    }

    fn error(bytes: &[u8]) -> String {
        decode(bytes).unwrap_err().to_string()
    }

    #[test]
    fn every_encoding_gives_the_same_text() {
        for text in ["a=µ\nb\n", "a=µ\r\nb\r\n", "a=µ\rb\r"] {
            let marked = format!("\u{feff}{text}");
            let [little, big] = utf16(&marked);
            for bytes in [text.into(), marked.into(), little, big] {
                assert_eq!(decode(&bytes).unwrap(), "a=µ\nb\n");
            }
        }
    }

    #[test]
    fn utf16_with_no_mark_is_refused() {
        let cause =
            "this is binary data, or UTF-16 with no byte-order mark; save the file as UTF-8";
        let [little, big] = utf16("a=µ\n");
        assert_eq!(error(&little), format!("line 1, column 2: {cause}"));
        assert_eq!(error(&big), format!("line 1, column 1: {cause}"));
    }

    #[test]
    fn other_bytes_are_refused() {
        assert_eq!(error(b"\x7fELF\x02\0\xff"), "line 1, column 5: this is binary data, not text");
        assert!(error(b"abc\0").starts_with("line 1, column 4: this is binary data"));
        for bytes in [&b"a\r\n5\xb5s"[..], b"\xef\xbb\xbf\xef\xbf\xbd\n5\xb5s"] {
            assert_eq!(
                error(bytes),
                "line 2, column 2: the byte 0xB5 is not UTF-8; save the file as UTF-8"
            );
        }
        for bytes in [&b"\xff\xfea\0b"[..], b"\xfe\xff\0a\xd8\0\0b"] {
            assert_eq!(
                error(bytes),
                "line 1, column 2: the file starts as UTF-16 text but is damaged or cut short"
            );
        }
        assert_eq!(
            error(b"\x1f\x8b\x08"),
            "this is an archive or a workbook; unpack it or save it as text"
        );
    }

    #[test]
    fn a_character_may_lie_across_the_end_of_the_head() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let text = format!("a{}", "µ".repeat(HEAD as usize));
        fs::write(&file, &text).unwrap();
        assert_eq!(read_text(file.path()).unwrap(), text);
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
