//! Downloads from the centre, a window of chunks at a time.

use std::collections::BTreeMap;
use std::time::Duration;

use sandtable_sim::actor::Instant;
use serde_bytes::ByteBuf;

use super::message::Message;

const CHUNK_BYTES: usize = 1100;
const WINDOW: usize = 32;
const RETRY: Duration = Duration::from_secs(1);

#[derive(Default)]
pub(crate) struct Download {
    chunks: BTreeMap<u32, ByteBuf>,
    /// Every chunk before this one has come.
    first_missing: u32,
    total: Option<u32>,
    awaited: Vec<u32>,
    retry_at: Instant,
}

impl Download {
    pub fn request(&mut self, now: Instant) -> Option<Message> {
        if !self.awaited.is_empty() && now < self.retry_at {
            return None;
        }
        let chunks = self.first_missing..self.total.unwrap_or(u32::MAX);
        self.awaited = chunks.filter(|it| !self.chunks.contains_key(it)).take(WINDOW).collect();
        self.retry_at = now + RETRY;
        Some(Message::Fetch { chunks: self.awaited.clone() })
    }

    /// Gives the content once it is whole.
    pub fn on_chunk(&mut self, chunk: u32, of: u32, bytes: ByteBuf) -> Option<Vec<u8>> {
        self.total = Some(of);
        self.awaited.retain(|&awaited| awaited != chunk && awaited < of);
        self.chunks.insert(chunk, bytes);
        while self.chunks.contains_key(&self.first_missing) {
            self.first_missing += 1;
        }
        (self.first_missing >= of).then(|| self.chunks.values().flatten().copied().collect())
    }
}

/// The centre's answers to a request. Empty content is one empty chunk.
pub(crate) fn serve(content: &[u8], chunks: Vec<u32>) -> impl Iterator<Item = Message> {
    let of = content.len().div_ceil(CHUNK_BYTES).max(1) as u32;
    chunks.into_iter().take(WINDOW).filter(move |&chunk| chunk < of).map(move |chunk| {
        let bytes = content.chunks(CHUNK_BYTES).nth(chunk as usize).unwrap_or_default();
        Message::Content { chunk, of, bytes: ByteBuf::from(bytes) }
    })
}
