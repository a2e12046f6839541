//! A write-ahead log, as a library would have it: it owns its files and knows no simulation.

use std::io::{self, Read, Write};

use sandtable::actor::{File, Files};

/// What a log can be made to forget.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Flaw {
    NoSync,
    NoDirectorySync,
    NoChecksum,
}

pub struct Log {
    file: File,
    flaw: Option<Flaw>,
}

impl Log {
    /// Gives the whole records too, and cuts off whatever follows them.
    pub fn open(files: &Files, flaw: Option<Flaw>) -> io::Result<(Self, Vec<Vec<u8>>)> {
        let mut file = files.options().read(true).append(true).create(true).open("log")?;
        let (mut bytes, mut records) = (Vec::new(), Vec::new());
        file.read_to_end(&mut bytes)?;
        let mut rest = &bytes[..];
        while let Some((head, tail)) = rest.split_first_chunk::<8>()
            && let length = u32::from_le_bytes([head[0], head[1], head[2], head[3]])
            && let Some((record, tail)) = tail.split_at_checked(length as usize)
            && !record.is_empty()
            && (*head == head_of(record) || flaw == Some(Flaw::NoChecksum))
        {
            records.push(record.to_vec());
            rest = tail;
        }
        if !rest.is_empty() {
            file.set_len((bytes.len() - rest.len()) as u64)?;
        }
        file.sync_all()?;
        if flaw != Some(Flaw::NoDirectorySync) {
            files.sync("/")?;
        }
        Ok((Self { file, flaw }, records))
    }

    /// Once this returns, the record survives a crash.
    pub fn append(&mut self, record: &[u8]) -> io::Result<()> {
        self.file.write_all(&[&head_of(record), record].concat())?;
        if self.flaw == Some(Flaw::NoSync) { Ok(()) } else { self.file.sync_data() }
    }
}

/// A record's length and checksum.
fn head_of(record: &[u8]) -> [u8; 8] {
    (record.len() as u64 | u64::from(crc32fast::hash(record)) << 32).to_le_bytes()
}
