//! Where each peer listens. Protocols pass numbers round, and only this knows their sockets.

use std::collections::{BTreeMap, VecDeque};
use std::net::{IpAddr, SocketAddr};
use std::time::{Duration, Instant};

use crate::actor::PeerId;
use crate::host::frame::{Body, Life, MOST_FRAME_BYTES};

/// Peers are numbered below this, which bounds the directory.
pub(super) const MOST_LIVE_PEERS: u32 = 65_536;
const MOST_PARKED: usize = 4096;
const LONGEST_PARKING: Duration = Duration::from_secs(10);

struct Entry {
    incarnation: u32,
    address: SocketAddr,
    /// Of the knock by which it came in, if that was here.
    nonce: Option<u64>,
}

#[derive(Default)]
pub(super) struct Directory {
    entries: BTreeMap<PeerId, Entry>,
    /// Frames for peers whose addresses are being asked for, oldest first.
    parked: VecDeque<(Instant, PeerId, Vec<u8>)>,
    parked_bytes: usize,
    last_asked: Option<PeerId>,
}

impl Directory {
    pub fn address_of(&self, peer: PeerId) -> Option<SocketAddr> {
        Some(self.entries.get(&peer)?.address)
    }

    pub fn all(&self) -> Vec<(Life, SocketAddr)> {
        let listed = |(&peer, entry): (_, &Entry)| {
            (Life { peer, incarnation: entry.incarnation }, entry.address)
        };
        self.entries.iter().map(listed).collect()
    }

    /// Notes an address, unless that life or a later one is known.
    pub fn learn(&mut self, Life { peer, incarnation }: Life, address: SocketAddr) {
        let is_news = self.entries.get(&peer).is_none_or(|known| known.incarnation < incarnation);
        if is_news && peer.0 < MOST_LIVE_PEERS {
            self.entries.insert(peer, Entry { incarnation, address, nonce: None });
        }
    }

    /// Notes what another peer lists. Those on its own machine may be listed as on loopback.
    pub fn learn_from(&mut self, teller: IpAddr, listed: Vec<(Life, SocketAddr)>) {
        listed.into_iter().for_each(|(life, address)| self.learn(life, as_seen(address, teller)));
    }

    /// The answer to a newcomer, unless it needs peer 0, whose address is not known here.
    pub fn answer_knock<M>(
        &mut self,
        me: PeerId,
        from: SocketAddr,
        wanted: Option<PeerId>,
        nonce: u64,
    ) -> Option<Body<M>> {
        if wanted.is_none() && me != PeerId(0) {
            return self.address_of(PeerId(0)).map(Body::KnockAt);
        }
        let returning = self.entries.iter().find(|(_, entry)| entry.address == from);
        let is_free = |peer: &PeerId| *peer != me && !self.entries.contains_key(peer);
        let peer = wanted
            .or(returning.map(|(&peer, _)| peer))
            .or_else(|| (0..MOST_LIVE_PEERS).map(PeerId).find(is_free))
            .filter(|&peer| peer != me && peer.0 < MOST_LIVE_PEERS)?;
        let incarnation = self.entries.get(&peer).map_or(0, |known| {
            known.incarnation.saturating_add((known.nonce != Some(nonce)).into())
        });
        self.entries.insert(peer, Entry { incarnation, address: from, nonce: Some(nonce) });
        Some(Body::Admit { life: Life { peer, incarnation }, nonce })
    }

    /// Keeps a frame until its receiver's address is known, and says whether there was room to.
    pub fn park(&mut self, to: PeerId, frame: Vec<u8>) -> bool {
        let fits =
            self.parked.len() < MOST_PARKED && self.parked_bytes + frame.len() <= MOST_FRAME_BYTES;
        if fits {
            self.parked_bytes += frame.len();
            self.parked.push_back((Instant::now(), to, frame));
        }
        fits
    }

    pub fn has_parked(&self) -> bool {
        !self.parked.is_empty()
    }

    /// The parked frames that need wait no longer, each with its address unless it has expired.
    pub fn unpark(&mut self) -> Vec<(Option<SocketAddr>, Vec<u8>)> {
        let mut released = Vec::new();
        for (since, to, frame) in std::mem::take(&mut self.parked) {
            match self.address_of(to) {
                None if since.elapsed() < LONGEST_PARKING => {
                    self.parked.push_back((since, to, frame))
                }
                address => {
                    self.parked_bytes -= frame.len();
                    released.push((address, frame));
                }
            }
        }
        released
    }

    /// Each known peer in turn, to be asked for the addresses that it knows.
    pub fn next_to_ask(&mut self) -> Option<SocketAddr> {
        let later = self.entries.iter().find(|&(&peer, _)| Some(peer) > self.last_asked);
        let (&peer, entry) = later.or(self.entries.first_key_value())?;
        self.last_asked = Some(peer);
        Some(entry.address)
    }
}

/// An address that a peer at `teller` gave, as it is reached from here.
pub(super) fn as_seen(address: SocketAddr, teller: IpAddr) -> SocketAddr {
    let is_on_tellers_machine = address.ip().is_loopback() && !teller.is_loopback();
    if is_on_tellers_machine { (teller, address.port()).into() } else { address }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn at(port: u16) -> SocketAddr {
        ([127, 0, 0, 1], port).into()
    }

    fn knock(directory: &mut Directory, port: u16, wanted: Option<u32>, nonce: u64) -> (u32, u32) {
        match directory.answer_knock::<()>(PeerId(0), at(port), wanted.map(PeerId), nonce) {
            Some(Body::Admit { life, .. }) => (life.peer.0, life.incarnation),
            other => panic!("{other:?}"),
        }
    }

    #[test]
    fn a_repeated_knock_gets_the_same_answer_and_a_restart_the_next_life() {
        let directory = &mut Directory::default();
        assert_eq!(knock(directory, 7001, None, 1), (1, 0));
        assert_eq!(knock(directory, 7001, None, 1), (1, 0));
        assert_eq!(knock(directory, 7002, None, 2), (2, 0));
        assert_eq!(knock(directory, 7001, None, 3), (1, 1));
        assert_eq!(knock(directory, 7009, Some(2), 4), (2, 1));
        assert_eq!(directory.address_of(PeerId(2)), Some(at(7009)));
    }

    #[test]
    fn another_machines_loopback_means_that_machine() {
        let (mut directory, teller) = (Directory::default(), IpAddr::from([192, 0, 2, 7]));
        directory.learn_from(teller, vec![(Life { peer: PeerId(3), incarnation: 0 }, at(7003))]);
        assert_eq!(directory.address_of(PeerId(3)), Some((teller, 7003).into()));
    }

    #[test]
    fn neither_the_entries_nor_the_parked_frames_grow_without_bound() {
        let mut directory = Directory::default();
        directory.learn(Life { peer: PeerId(MOST_LIVE_PEERS), incarnation: 0 }, at(7000));
        assert!(directory.all().is_empty());
        let mut park =
            |bytes| (0..10_000).filter(|_| directory.park(PeerId(1), vec![0; bytes])).count();
        assert_eq!(park(MOST_FRAME_BYTES / 4 - 10_000), 4);
        assert_eq!(park(1), MOST_PARKED - 4);
    }
}
