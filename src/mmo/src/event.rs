//! What the engine tells a game, and why it may refuse a request.

use std::fmt;

use sandtable_protocols::overlay::Endpoint;
use serde::de::DeserializeOwned;
use serde_bytes::ByteBuf;

use super::codec::decode;
use super::{EntityId, MOST_BYTES, Mode};

/// What a game hears, with its own properties `P` and actions `A`.
///
/// ```
#[doc = example!(online)]
/// // `heard` lists what a player's game has been given in `on_event`.
/// assert_eq!(heard(&sim, 1), [Event::Online]);
/// ```
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Event<P, A> {
    /// This player has entered the world: it is logged in and on the ring, and any entities that
    /// it has published have had an answer from their cells, or have waited 10 s for one.
    Online,
    /// The centre has refused the login.
    Denied,
    /// Another peer's entity has come into the view of one of this peer's.
    Appeared(EntityId),
    /// It is out of view, was withdrawn, or has not been heard of for some seconds.
    Vanished(EntityId),
    /// A reliable update. Those from one peer come once and in order.
    #[non_exhaustive]
    Updated {
        /// The entity.
        entity: EntityId,
        /// Its new properties.
        properties: P,
    },
    /// An action in view. Unless the mode is [`Mode::P2p`], the server has validated it.
    #[non_exhaustive]
    Acted {
        /// Who did it.
        entity: EntityId,
        /// What it did.
        action: A,
    },
    /// A line of chat. Those from one peer on one channel come once and in order.
    #[non_exhaustive]
    Chat {
        /// Who said it.
        from: Endpoint,
        /// Where.
        channel: Channel,
        /// What it said.
        text: String,
    },
    /// Reliable updates or lines to this peer were given up: it has restarted, was removed, or has
    /// been silent for ten minutes.
    Undelivered(Endpoint),
    /// This peer now runs a controller; see [`Facade::run`](super::Facade::run).
    Controlling(u32),
    /// It no longer does.
    Relieved(u32),
    /// The operator has switched the mode.
    Switched(Mode),
    /// The content that was asked for.
    Downloaded(Vec<u8>),
}

/// Where a line of chat was said.
///
/// ```
/// use sandtable::apps::mmo::Channel;
///
/// let prefix = |channel| match channel {
///     Channel::Group(name) => format!("[{name}] "),
///     Channel::Private => "(aside) ".to_owned(),
///     _ => String::new(),
/// };
/// assert_eq!(prefix(Channel::Group("guild".into())), "[guild] ");
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Channel {
    /// To this player alone.
    Private,
    /// To those near this entity.
    Proximity(EntityId),
    /// To the group with this name, in whatever scenes its members are.
    Group(String),
}

pub(crate) type RawEvent = Event<ByteBuf, ByteBuf>;

impl RawEvent {
    /// `None` if a peer has sent what is not of the game's types.
    pub(crate) fn typed<P: DeserializeOwned, A: DeserializeOwned>(self) -> Option<Event<P, A>> {
        Some(match self {
            Self::Updated { entity, properties } => {
                Event::Updated { entity, properties: decode(&properties)? }
            }
            Self::Acted { entity, action } => Event::Acted { entity, action: decode(&action)? },
            Self::Online => Event::Online,
            Self::Denied => Event::Denied,
            Self::Appeared(entity) => Event::Appeared(entity),
            Self::Vanished(entity) => Event::Vanished(entity),
            Self::Chat { from, channel, text } => Event::Chat { from, channel, text },
            Self::Undelivered(peer) => Event::Undelivered(peer),
            Self::Controlling(name) => Event::Controlling(name),
            Self::Relieved(name) => Event::Relieved(name),
            Self::Switched(mode) => Event::Switched(mode),
            Self::Downloaded(content) => Event::Downloaded(content),
        })
    }
}

/// Why the engine did nothing about a request.
///
/// ```
#[doc = example!(online)]
/// // `with` acts as a player that is online.
/// let refusal = with(&mut sim, 1, |world| world.whisper(world.me(), &"x".repeat(MOST_BYTES + 1)));
/// assert_eq!(refusal, Err(Refusal::TooLarge(901)));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Refusal {
    /// It has so many bytes, which is more than [`MOST_BYTES`].
    TooLarge(usize),
    /// A coordinate is not a number, or is beyond ±1,000,000.
    OutOfBounds,
    /// This peer has not published the entity, or has withdrawn it.
    NotOwned(EntityId),
    /// This peer has not joined the group.
    NotInGroup,
    /// Too much that was sent to this peer has yet to be acknowledged.
    Backlog(Endpoint),
    /// The player is not [online](Event::Online) yet.
    Offline,
}

impl Refusal {
    pub(crate) fn unless_small(bytes: &[u8]) -> Result<(), Self> {
        if bytes.len() <= MOST_BYTES { Ok(()) } else { Err(Self::TooLarge(bytes.len())) }
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::TooLarge(bytes) => write!(f, "{bytes} bytes is over the limit of {MOST_BYTES}"),
            Self::OutOfBounds => f.write_str("a coordinate is not a number within ±1,000,000"),
            Self::NotOwned(entity) => write!(f, "this peer has no entity {entity:?}"),
            Self::NotInGroup => f.write_str("this peer has not joined the group"),
            Self::Backlog(peer) => write!(f, "{peer:?} has too much left to acknowledge"),
            Self::Offline => f.write_str("the player is not online yet"),
        }
    }
}

impl std::error::Error for Refusal {}
