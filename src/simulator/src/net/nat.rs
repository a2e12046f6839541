//! Who sits behind which kind of NAT, and who shares a LAN.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::{Network, check_share};
use crate::actor::{PeerId, Rng, nanos};
use crate::input::{InputError, IntoDuration};

/// What stands between a peer and everyone off its LAN.
///
/// A datagram that a peer sends opens or refreshes a mapping, and the kinds differ in whom a
/// mapping lets in. Ports are implicit, as if every peer replied to the port it last heard from.
///
/// ```
/// # use sandtable_sim as sandtable;
/// use sandtable::net::Nat;
///
/// assert!(Nat::Restricted.can_meet(Nat::Symmetric));
/// assert!(!Nat::PortRestricted.can_meet(Nat::Symmetric));
/// assert!(Nat::ALL.iter().all(|kind| !kind.can_meet(Nat::Firewall)));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Nat {
    /// A public address, which admits everything.
    Open,
    /// Admits anyone while any mapping is live.
    FullCone,
    /// Admits those that the peer has lately sent to.
    Restricted,
    /// Likewise, but never a symmetric sender, whose port it cannot have sent to.
    PortRestricted,
    /// Has a port for each destination, so it admits only what a peer sends after it has received
    /// a datagram through the present mapping.
    Symmetric,
    /// Passes no datagram, in or out. Only [streams](crate::Address::by_stream) cross it.
    Firewall,
}

impl Nat {
    /// Every kind, from the most open to the least.
    pub const ALL: &[Self] = &[
        Self::Open,
        Self::FullCone,
        Self::Restricted,
        Self::PortRestricted,
        Self::Symmetric,
        Self::Firewall,
    ];

    /// Whether datagrams can ever flow directly between peers of these kinds, if both keep sending.
    pub fn can_meet(self, other: Self) -> bool {
        !matches!(
            (self.min(other), self.max(other)),
            (_, Self::Firewall) | (Self::PortRestricted | Self::Symmetric, Self::Symmetric)
        )
    }
}

#[derive(Clone, Debug)]
pub(super) struct Sites {
    kinds: BTreeMap<PeerId, Nat>,
    mix: BTreeMap<Nat, f64>,
    pub mapping_lifetime: u64,
    lans: Vec<BTreeSet<PeerId>>,
    lan_of: BTreeMap<PeerId, usize>,
}

impl Default for Sites {
    fn default() -> Self {
        Self {
            kinds: BTreeMap::new(),
            mix: BTreeMap::new(),
            mapping_lifetime: nanos(Duration::from_secs(30)),
            lans: Vec::new(),
            lan_of: BTreeMap::new(),
        }
    }
}

impl Network {
    /// Puts a peer behind a kind of NAT, whatever the [mix](Self::nat_mix) would draw for it.
    ///
    /// ```
    /// # use sandtable::net::Nat;
    #[doc = crate::actor::countdown!()]
    /// let mut sim = Sim::new(1);
    /// sim.spawn_many(2, Countdown::new);
    /// sim.network().nat(1, Nat::Restricted);
    /// sim.inject(0, 1);
    /// assert_eq!(sim.run().network.dropped, 1, "peer 1 has never sent to peer 0");
    /// ```
    pub fn nat(&mut self, peer: impl Into<PeerId>, kind: Nat) -> &mut Self {
        self.sites.kinds.insert(peer.into(), kind);
        self
    }

    /// Keeps a peer out of the [mix](Self::nat_mix), as a server would be. A kind that
    /// [`nat`](Self::nat) has given it stands.
    #[doc(hidden)]
    pub fn keep_open(&mut self, peer: impl Into<PeerId>) -> &mut Self {
        if !self.sites.mix.is_empty() {
            self.sites.kinds.entry(peer.into()).or_insert(Nat::Open);
        }
        self
    }

    /// Draws the kind of every peer that [`nat`](Self::nat) has not named, from the seed and the
    /// peer's number. The shares add up to 1 at most, and the rest of the peers are open.
    ///
    /// ```
    /// # use sandtable_sim as sandtable;
    /// # use sandtable::net::{Nat, Network};
    /// let mut network = Network::default();
    /// network.nat_mix([(Nat::FullCone, 0.2), (Nat::Symmetric, 0.3)]);
    /// let open = (0..1000).filter(|&peer| network.nat_of(7, peer) == Nat::Open).count();
    /// assert!((450..550).contains(&open));
    /// ```
    pub fn nat_mix(&mut self, shares: impl IntoIterator<Item = (Nat, f64)>) -> &mut Self {
        self.sites.mix = shares.into_iter().collect();
        self
    }

    /// Sets how long a mapping outlives the last message sent through it; by default 30 s. What
    /// comes in does not refresh it.
    ///
    /// ```
    /// # use sandtable::net::Nat;
    #[doc = crate::actor::countdown!()]
    /// let mut sim = Sim::new(1);
    /// sim.spawn_many(2, Countdown::new);
    /// sim.network().latency("1s").nat(0, Nat::Restricted).mapping_lifetime("1500ms");
    /// sim.inject(0, 2);
    /// assert_eq!(sim.run().network.dropped, 1, "the answer comes after 2 s");
    /// ```
    #[track_caller]
    pub fn mapping_lifetime(&mut self, lifetime: impl IntoDuration) -> &mut Self {
        self.sites.mapping_lifetime = nanos(lifetime.into_duration());
        self
    }

    /// Adds a LAN, whose peers reach each other whatever their NATs, and hear what each sends to
    /// [`Address::LAN`](crate::Address::LAN). A peer is on one LAN at most.
    ///
    /// ```
    /// # use sandtable::net::Nat;
    #[doc = crate::actor::countdown!()]
    /// let mut sim = Sim::new(1);
    /// sim.spawn_many(4, Countdown::new);
    /// sim.network().lan([0, 1, 2]).nat(1, Nat::Firewall);
    /// sim.call(0, |_: &mut Countdown, ctx| ctx.send(Address::LAN, 0));
    /// assert_eq!(sim.run().network.delivered, 2);
    /// ```
    pub fn lan(&mut self, peers: impl IntoIterator<Item = impl Into<PeerId>>) -> &mut Self {
        let (sites, peers) =
            (&mut self.sites, BTreeSet::from_iter(peers.into_iter().map(Into::into)));
        sites.lan_of.extend(peers.iter().map(|&peer| (peer, sites.lans.len())));
        sites.lans.push(peers);
        self
    }

    /// The kind of a peer's NAT in the run with this seed.
    ///
    /// ```
    /// # use sandtable_sim as sandtable;
    /// # use sandtable::net::{Nat, Network};
    /// let mut network = Network::default();
    /// network.nat_mix([(Nat::Symmetric, 1.0)]).nat(0, Nat::Open);
    /// assert_eq!([0, 1].map(|peer| network.nat_of(7, peer)), [Nat::Open, Nat::Symmetric]);
    /// ```
    pub fn nat_of(&self, seed: u64, peer: impl Into<PeerId>) -> Nat {
        let peer = peer.into();
        self.sites.kinds.get(&peer).copied().unwrap_or_else(|| {
            let mut draw = Rng::keyed(seed, "nat", [peer.0.into()]).unit();
            let drawn = self.sites.mix.iter().find(|&(_, share)| {
                draw -= share;
                draw < 0.0
            });
            drawn.map_or(Nat::Open, |(&kind, _)| kind)
        })
    }

    /// Whether two peers are on one LAN.
    ///
    /// ```
    /// # use sandtable_sim as sandtable;
    /// let mut network = sandtable::net::Network::default();
    /// network.lan([0, 1]).lan([2, 3]);
    /// assert!(network.share_a_lan(0, 1) && !network.share_a_lan(1, 2));
    /// ```
    pub fn share_a_lan(&self, one: impl Into<PeerId>, other: impl Into<PeerId>) -> bool {
        let lan_of = |peer| self.sites.lan_of.get(&peer);
        lan_of(one.into()).is_some_and(|lan| lan_of(other.into()) == Some(lan))
    }

    /// The other peers on a peer's LAN.
    pub(crate) fn lan_mates(&self, peer: PeerId) -> impl Iterator<Item = PeerId> {
        let lan = self.sites.lan_of.get(&peer).map(|&lan| &self.sites.lans[lan]);
        lan.into_iter().flatten().copied().filter(move |&mate| mate != peer)
    }
}

impl Sites {
    pub fn has_nats(&self) -> bool {
        let drawn = self.mix.iter().filter(|&(_, &share)| share > 0.0).map(|(kind, _)| kind);
        drawn.chain(self.kinds.values()).any(|&kind| kind != Nat::Open)
    }

    /// The peers that the settings name, each with its key.
    pub fn named(&self) -> impl Iterator<Item = (&'static str, PeerId)> {
        let behind_nats = self.kinds.keys().map(|&peer| ("nat", peer));
        behind_nats.chain(self.lan_of.keys().map(|&peer| ("lans", peer)))
    }

    pub fn validate(&self) -> Result<(), InputError> {
        self.mix.values().try_for_each(|&share| check_share("nat.mix", share))?;
        let total: f64 = self.mix.values().sum();
        // Shares that add up to 1 on paper may round to a hair above it.
        if total > 1.0 + 1e-9 {
            let cause = format!("the shares must add up to 1 at most, not {total:.3}");
            return Err(InputError::at_key("nat.mix", cause));
        }
        if self.mapping_lifetime == 0 {
            return Err(InputError::at_key("nat.mapping", "must be above zero"));
        }
        for (index, lan) in self.lans.iter().enumerate() {
            if let Some(peer) = lan.iter().find(|peer| self.lan_of[peer] != index) {
                let cause = format!("{peer} is on a later LAN too; a peer is on one at most");
                return Err(InputError::at_key(format!("lans[{index}]"), cause));
            }
        }
        Ok(())
    }
}
