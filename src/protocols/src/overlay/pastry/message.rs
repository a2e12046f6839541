//! What Pastry peers say to each other.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::overlay::{Endpoint, Frame, Key, LinkTimer, Node};

/// The bodies of Pastry's frames. An `id` is the sender's, and `leaves` its leaf set.
///
/// Applications see it as opaque.
#[doc(hidden)]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Body<P> {
    /// An application's payload on its way to a key. `serial` counts the origin's messages.
    Routed { key: Key, origin: Node, serial: u32, hops: u32, body: P },
    /// An application's payload for the receiver itself.
    Direct { id: Key, body: P },
    /// From a newcomer: are you on a ring?
    Seek,
    /// The answer to `Seek`.
    Here { id: Key },
    /// Routed to the joiner's id, gathering `known` peers for its table on the way.
    Join { joiner: Node, known: Vec<Node> },
    /// The answer to `Join`, from the closest peer, which helps nobody else until `Ready`.
    Welcome { id: Key, leaves: Vec<Node>, known: Vec<Node> },
    /// From a joiner to its helper: I have joined.
    Ready,
    /// Take me into your leaf set, and answer with `Leaves`.
    Hello { id: Key, leaves: Vec<Node> },
    /// The answer to `Hello`, and to a `Heartbeat` that disagrees with the receiver.
    Leaves { id: Key, leaves: Vec<Node> },
    /// Sent to the clockwise neighbour at intervals.
    Heartbeat { id: Key, leaves: Vec<Node> },
    /// To the sender's leaf set: this peer seems dead, so check on it.
    Obituary { dead: Endpoint },
    /// The sender is leaving.
    Goodbye,
    /// Routed to the scout's id. If it ends anywhere else, two rings have met.
    Scout { scout: Node },
    /// From a newcomer: I may suit your table.
    Introduce { id: Key, round_trip: Duration },
    /// Asks for a row of the receiver's table.
    AskRow { row: u32 },
    /// The answer to `AskRow`: each peer with the sender's round trip to it, in microseconds.
    Row { entries: Vec<(Node, u32)> },
    /// To a peer that has answered in spite of an `Obituary`: this one has given you up.
    Mourned { by: Endpoint },
}

impl<P> Frame<Body<P>> {
    /// The application's payload in a [`PastryMessage`](super::PastryMessage), routed or direct.
    ///
    /// ```
    /// use sandtable::overlay::pastry::PastryMessage;
    /// use sandtable::overlay::{Key, OnRing, Pastry};
    /// use sandtable::{Fault, Sim, Trigger};
    /// # use sandtable::overlay::{Ring, RingApp, RingEvent};
    /// # struct Idle;
    /// # impl RingApp for Idle {
    /// #     type Payload = u32;
    /// #     type Timer = ();
    /// #     fn on_event(&mut self, _: &mut Ring<u32, ()>, _: RingEvent<u32>) {}
    /// # }
    ///
    /// let mut sim = Sim::new(1);
    /// sim.spawn_many(2, |birth| OnRing::new(Pastry::new(birth), Idle));
    /// let carries_7 = |frame: &PastryMessage<u32>| frame.payload() == Some(&7);
    /// sim.fault(Fault::drop_message(Trigger::message(carries_7))).run_for("5s");
    /// for peer in 0..2 {
    ///     sim.call(peer, |peer: &mut OnRing<Idle>, ctx| {
    ///         peer.with_app(ctx, |_, ring| ring.route(Key(0), 7))
    ///     });
    /// }
    /// sim.run_for("1s");
    /// assert_eq!(sim.view().traffic().dropped, 1);
    /// ```
    pub fn payload(&self) -> Option<&P> {
        match self.body()? {
            Body::Routed { body, .. } | Body::Direct { body, .. } => Some(body),
            _ => None,
        }
    }
}

/// The names of Pastry's timers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Timer {
    /// One of the link's.
    Link(LinkTimer),
    /// Time to look for a ring, again if need be.
    Seek,
    /// Greetings are unanswered.
    GreetAgain,
    /// The joiner that this peer helps is taking long.
    CheckJoiner,
    /// Time to check on the clockwise neighbour.
    Heartbeat,
    /// Time to look for other rings.
    Scout,
    /// Time to look for better entries for the table.
    Tune,
    /// Time for a newcomer's next round of asking for rows.
    Survey,
}

impl From<LinkTimer> for Timer {
    fn from(timer: LinkTimer) -> Self {
        Self::Link(timer)
    }
}
