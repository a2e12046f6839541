//! A set of peers whose memory follows its size.

use rustc_hash::FxHashSet;
use sandtable_sim::actor::PeerId;

pub(super) enum PeerSet {
    Few(FxHashSet<PeerId>),
    /// A bit for each peer.
    Many(Vec<u64>),
}

impl Default for PeerSet {
    fn default() -> Self {
        Self::Few(FxHashSet::default())
    }
}

impl PeerSet {
    /// Adds one of about `peers` peers, and says whether it is new.
    #[inline]
    pub fn insert(&mut self, peer: PeerId, peers: u32) -> bool {
        match self {
            Self::Few(few) if few.len() < peers as usize / 256 => few.insert(peer),
            Self::Few(few) => {
                let few = std::mem::take(few);
                *self = Self::Many(vec![0; peers.div_ceil(64) as usize]);
                few.into_iter().for_each(|known| _ = self.insert(known, peers));
                self.insert(peer, peers)
            }
            Self::Many(bits) => {
                let (word, bit) = (peer.index() / 64, 1 << (peer.0 % 64));
                if word >= bits.len() {
                    bits.resize(word + 1, 0);
                }
                let is_new = bits[word] & bit == 0;
                bits[word] |= bit;
                is_new
            }
        }
    }

    pub fn contains(&self, peer: PeerId) -> bool {
        match self {
            Self::Few(few) => few.contains(&peer),
            Self::Many(bits) => {
                bits.get(peer.index() / 64).is_some_and(|word| word >> (peer.0 % 64) & 1 == 1)
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_keeps_its_peers_as_it_grows() {
        let (mut set, peers) = (PeerSet::default(), (0..20).map(|number| PeerId(number * 100)));
        for peer in peers.clone() {
            assert!(!set.contains(peer) && set.insert(peer, 1024) && !set.insert(peer, 1024));
        }
        assert!(peers.eq((0..3000).map(PeerId).filter(|&peer| set.contains(peer))));
    }
}
