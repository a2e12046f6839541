//! The mappings that NATs hold open, and whom they let in.

use rustc_hash::FxHashMap;

use super::{DropCause, Nat, Network};
use crate::actor::{Address, Instant, PeerId};

/// How a message travels.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Carrier {
    Datagram,
    Stream,
}

/// A message, as NATs see it.
#[derive(Clone, Copy)]
pub(crate) struct Packet {
    /// Messages are numbered in order of sending.
    pub id: u64,
    pub from: PeerId,
    pub to: PeerId,
    pub carrier: Carrier,
}

/// The peer inside, the peer outside (a full cone names none), and what may pass.
type Hole = (PeerId, Option<PeerId>, Carrier);

struct Mapping {
    expires: Instant,
    /// The message that opened it. Earlier ones left by another port.
    opened_by: u64,
    /// The first message that the peer outside could have aimed at this port.
    known_from: u64,
}

pub(crate) struct Mappings {
    seed: u64,
    /// Expired ones are swept out.
    open: FxHashMap<Hole, Mapping>,
    sweep_at_len: usize,
}

impl Mappings {
    pub fn new(seed: u64) -> Self {
        Self { seed, open: FxHashMap::default(), sweep_at_len: 0 }
    }

    /// The sender's kind and the receiver's, unless the message passes no NAT.
    fn kinds(&self, net: &Network, Packet { from, to, .. }: Packet) -> Option<(Nat, Nat)> {
        let is_local =
            from == to || from.address() == Address::OUTSIDE || net.share_a_lan(from, to);
        (!is_local).then(|| (net.nat_of(self.seed, from), net.nat_of(self.seed, to)))
    }

    /// Opens or refreshes the mapping for a message that is sent now and leaves at `leaves`.
    pub fn send(&mut self, net: &Network, packet: Packet, now: Instant, leaves: Instant) {
        let outside = match (self.kinds(net, packet), packet.carrier) {
            (None | Some((Nat::Open, _)), _) | (Some((Nat::Firewall, _)), Carrier::Datagram) => {
                return;
            }
            (Some((Nat::FullCone, _)), Carrier::Datagram) => None,
            _ => Some(packet.to),
        };
        let hole = (packet.from, outside, packet.carrier);
        let expires = Instant(leaves.0.saturating_add(net.sites.mapping_lifetime));
        if let Some(mapping) = self.live(hole, now) {
            mapping.expires = mapping.expires.max(expires);
            return;
        }
        self.open.insert(hole, Mapping { expires, opened_by: packet.id, known_from: u64::MAX });
        if self.open.len() > self.sweep_at_len {
            self.open.retain(|_, mapping| mapping.expires > now);
            self.sweep_at_len = 2 * self.open.len() + 64;
        }
    }

    /// Judges a message as it arrives. `next_id` is the number of the next one to be sent.
    pub fn admit(
        &mut self,
        net: &Network,
        packet: Packet,
        now: Instant,
        next_id: u64,
    ) -> Result<(), DropCause> {
        let Some((sender, receiver)) = self.kinds(net, packet) else { return Ok(()) };
        let Packet { id, from, to, carrier } = packet;
        let inward = (to, Some(from), carrier);
        let passes = match (carrier, sender, receiver) {
            (Carrier::Datagram, Nat::Firewall, _) | (Carrier::Datagram, _, Nat::Firewall) => {
                return Err(DropCause::Firewall);
            }
            (_, _, Nat::Open) => true,
            (Carrier::Stream, ..) => sender == Nat::Open && self.live(inward, now).is_some(),
            (_, _, Nat::FullCone) => self.live((to, None, carrier), now).is_some(),
            (_, Nat::Symmetric, Nat::PortRestricted) => false,
            (_, _, Nat::Restricted | Nat::PortRestricted) => self.live(inward, now).is_some(),
            (_, _, Nat::Symmetric) => self.live(inward, now).is_some_and(|it| id >= it.known_from),
        };
        if !passes {
            return Err(if receiver == Nat::Firewall {
                DropCause::Firewall
            } else {
                DropCause::Nat
            });
        }
        if sender == Nat::Symmetric
            && let Some(mapping) = self.live((from, Some(to), carrier), now)
            && id >= mapping.opened_by
        {
            mapping.known_from = mapping.known_from.min(next_id);
        }
        Ok(())
    }

    fn live(&mut self, hole: Hole, now: Instant) -> Option<&mut Mapping> {
        self.open.get_mut(&hole).filter(|mapping| mapping.expires > now)
    }
}
