//! What the framework's layers have to send, and to tell the plug-in.

use std::collections::VecDeque;

use sandtable_protocols::overlay::Endpoint;
use sandtable_sim::actor::Address;

use super::wire::{Directory, Listing, Note};

/// What the framework tells a plug-in.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Notice {
    /// A link has come up or gone down.
    LinksChanged,
    /// A search has found a holder. It tells of each once, and of 16 at most.
    Found(Listing),
    /// Three tries have found nothing of this name.
    NotFound(String),
    /// A resource has arrived whole, with the hash that was listed.
    Fetched(Listing, Vec<u8>),
    /// The holder has failed, or has changed the resource since it was listed.
    NotFetched(Listing),
    /// So many more of the points that this peer gave a player are safe on the index.
    Acknowledged(Address, u32),
    /// An indexing server has answered.
    Directory(Directory),
}

/// What the layers leave for the link and the plug-in. It is emptied before a handler ends.
#[derive(Default)]
pub(crate) struct Outbox {
    pub notes: VecDeque<(Address, Note)>,
    pub notices: VecDeque<Notice>,
    /// Peers that the link should test for life.
    pub suspects: Vec<Endpoint>,
}

impl Outbox {
    pub fn send(&mut self, to: Address, note: Note) {
        self.notes.push_back((to, note));
    }

    pub fn tell(&mut self, notice: Notice) {
        self.notices.push_back(notice);
    }
}
