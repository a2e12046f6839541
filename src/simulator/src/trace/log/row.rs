//! One event of a run, as the log keeps it.

use std::rc::Rc;

use crate::actor::{Address, Instant, PeerId};

/// Every row may have so much text. The log rations any more.
pub(super) const FREE_BYTES: usize = 400;

/// In the order of `KINDS` in `web/log.js`.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(in crate::trace) enum Kind {
    Start,
    Call,
    Timer,
    Send,
    Deliver,
    Drop,
    Observe,
    Compute,
    Life,
    Read,
    Write,
    Sync,
    LostWrite,
    State,
    /// A fault of the network, of a clock or of speed begins. `Life` has the others.
    Fault,
    Repair,
}

impl Kind {
    pub fn is_handler(self) -> bool {
        matches!(self, Self::Start | Self::Call | Self::Timer | Self::Deliver)
    }
}

pub(in crate::trace) struct Row {
    pub serial: u64,
    pub at: Instant,
    pub kind: Kind,
    pub peer: PeerId,
    /// A message's other end.
    pub other: PeerId,
    pub cause: Option<u64>,
    /// A delivery or a drop keeps its send, however long ago that was.
    pub send: Option<Rc<Row>>,
    /// A type, a timer's own name, a key on a disk, a change of life, or a remark on a fault.
    pub label: String,
    pub text: String,
    /// A message's bytes, a computation's nanoseconds, or the number of an observation, a life, a
    /// fault, a [`Written`](crate::sim::Written) or a [`Harm`](crate::actor::Harm).
    pub size: u64,
    /// The edit to a file that a write makes, or those that a sync saves.
    pub edits: Box<[u64]>,
    /// Whether a fault kept the message back, and whether it has landed before.
    pub is_late: bool,
    pub is_copy: bool,
    /// Before a handler, and after it.
    pub state: Option<[Rc<str>; 2]>,
}

impl Row {
    pub fn new(at: Instant, kind: Kind, peer: PeerId) -> Self {
        Self {
            serial: 0,
            at,
            kind,
            peer,
            other: PeerId::at(Address::OUTSIDE),
            cause: None,
            send: None,
            label: String::new(),
            text: String::new(),
            size: 0,
            edits: Box::default(),
            is_late: false,
            is_copy: false,
            state: None,
        }
    }

    /// The row that has its label and its text.
    pub fn content(&self) -> &Self {
        self.send.as_deref().unwrap_or(self)
    }

    /// About what it adds to the page, at most, without its rationed text.
    pub(super) fn bytes(&self) -> usize {
        let text = &self.text.as_bytes()[..self.text.len().min(FREE_BYTES)];
        let escaped = |byte: &&u8| matches!(byte, b'<' | b'"' | b'\\' | ..b' ');
        36 + text.len() + 5 * text.iter().filter(escaped).count()
    }
}
