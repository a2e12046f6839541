//! The receiving half of a connection: it puts bytes back in order.

use std::collections::{BTreeMap, VecDeque};

use super::WINDOW;

#[derive(Default)]
pub(super) struct Inflow {
    pub unread: VecDeque<u8>,
    /// How many bytes have come in order.
    received: u64,
    /// What has overtaken them, by its place.
    early: BTreeMap<u64, Vec<u8>>,
    /// The length of the whole stream, once the other end has closed it.
    pub end: Option<u64>,
}

impl Inflow {
    pub fn has_ended(&self) -> bool {
        self.end == Some(self.received)
    }

    /// What to acknowledge.
    pub fn progress(&self) -> u64 {
        self.received + u64::from(self.has_ended())
    }

    pub fn room(&self) -> usize {
        WINDOW.saturating_sub(self.unread.len())
    }

    /// Says whether the bytes were just the next ones.
    pub fn take(&mut self, at: u64, bytes: Vec<u8>) -> bool {
        if at == self.received && self.early.is_empty() {
            self.received += bytes.len() as u64;
            if self.unread.is_empty() {
                self.unread = bytes.into()
            } else {
                self.unread.extend(&bytes)
            }
            return true;
        }
        // A stream that is sent again may be cut in other places.
        let known = self.early.entry(at).or_default();
        if bytes.len() > known.len() {
            *known = bytes;
        }
        while let Some(first) = self.early.first_entry().filter(|it| *it.key() <= self.received) {
            let (at, bytes) = first.remove_entry();
            let new = bytes.get((self.received - at) as usize..).unwrap_or_default();
            self.received += new.len() as u64;
            self.unread.extend(new);
        }
        false
    }

    pub fn read(&mut self, buffer: &mut [u8]) -> usize {
        let count = buffer.len().min(self.unread.len());
        buffer[..count].copy_from_slice(&self.unread.make_contiguous()[..count]);
        self.unread.drain(..count);
        count
    }
}
