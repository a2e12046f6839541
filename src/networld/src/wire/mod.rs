//! The framework's messages and timers.

mod index;
mod search;

pub(super) use index::Tally;
pub use index::{Directory, Report};
use sandtable_protocols::overlay::gossip::GossipMessage;
use sandtable_protocols::overlay::pastry::{self, PastryMessage};
use sandtable_protocols::overlay::{Frame, LinkTimer};
use sandtable_sim::actor::{Address, Context, Padding};
pub use search::Listing;
pub(super) use search::SearchMessage;
use serde::{Deserialize, Serialize};

use super::device::Uplink;

pub(crate) type CoreCtx<'a> = Context<'a, Signal, FrameworkTimer>;

/// The opaque message type of a simulation whose plug-ins send `M`.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Wire<M>(pub(super) Body<M>);

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) enum Body<M> {
    Signal(Signal),
    Link(Frame<Payload<M>>),
}

impl<M> Wire<M> {
    /// The service that it belongs to: `substrate`, `monitoring`, `index`, `transfer` or `plugin`,
    /// or `link` for an acknowledgement or a test of life.
    pub(crate) fn service(&self) -> &'static str {
        match &self.0 {
            Body::Signal(Signal::Ring(_) | Signal::Flood(_)) => "substrate",
            Body::Signal(Signal::Probe { .. } | Signal::Echo { .. }) => "monitoring",
            Body::Signal(_) => "index",
            Body::Link(frame) => match frame.body() {
                None => "link",
                Some(Payload::App(_)) => "plugin",
                Some(Payload::Note(Note::Hit(_))) => "substrate",
                Some(Payload::Note(Note::Want { .. } | Note::Chunk { .. })) => "transfer",
                Some(Payload::Note(_)) => "index",
            },
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) enum Payload<M> {
    Note(Note),
    App(M),
}

/// Sent once, past the link.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) enum Signal {
    Ring(PastryMessage<SearchMessage>),
    Flood(GossipMessage<SearchMessage>),
    Probe {
        life: u32,
        serial: u32,
        load: Padding,
    },
    Echo {
        life: u32,
        to_life: u32,
        serial: u32,
        uplink: Uplink,
    },
    Consult {
        around: Address,
        rooms: u32,
    },
    Directory(Box<Directory>),
    /// Asks for the changes after a place in the log of one life of a server.
    Pull {
        life: u32,
        after: u64,
    },
    Tallies {
        life: u32,
        after: u64,
        until: u64,
        tallies: Vec<Tally>,
    },
}

/// Sent over the link.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) enum Note {
    Hit(Listing),
    Want { transfer: u64, name: String, chunk: u32 },
    Chunk { transfer: u64, chunk: u32, bytes: Option<Vec<u8>> },
    Report(Report),
    Tally(Tally),
    Stored(Tally),
}

/// The names of the framework's own timers. It is not exported, so no user can name one.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum FrameworkTimer {
    Link(LinkTimer),
    Ring(pastry::Timer),
    Probe,
    Benchmark,
    CpuTested,
    StorageTested,
    Report,
    Pull,
    Advertise,
    Search(String),
    Transfer(u64),
}
