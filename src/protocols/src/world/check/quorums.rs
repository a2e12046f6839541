//! Who the members of each block are, and how many of them it can still lose.

use std::collections::BTreeMap;

use sandtable_sim::actor::{Fact, PeerId};
use sandtable_sim::check::{Life, View};

use crate::overlay::Key;
use crate::world::facts::{Agreed, Enrolled};
use crate::world::inputs::{Block, Member};

#[derive(Default)]
pub(super) struct Quorums {
    /// Each peer that has started, with its disk unless that has been wiped since.
    peers: BTreeMap<Key, (PeerId, Option<u32>)>,
    blocks: BTreeMap<Block, Standing>,
    /// The first members of each block of which no clerk has told yet.
    founders: BTreeMap<Block, Vec<Member>>,
}

#[derive(Default)]
struct Standing {
    closed: u32,
    stamp: (u32, u64),
    /// The sets of which a majority is needed: the agreed ones, and any proposed since.
    sets: Vec<Vec<Member>>,
}

impl Quorums {
    pub fn on_fact(&mut self, peer: PeerId, fact: &Fact) {
        if let Some(&Enrolled { id, disk, ref books }) = fact.get() {
            let is_first_start = self.peers.insert(id, (peer, Some(disk))).is_none();
            for kept in
                books.iter().filter(|it| is_first_start && !self.blocks.contains_key(&it.block))
            {
                self.founders.entry(kept.block).or_default().push(Member { id, disk });
            }
        }
        let Some(Agreed { block, stamp, closed, sets, is_agreed }) = fact.get() else { return };
        self.founders.remove(block);
        let standing = self.blocks.entry(*block).or_default();
        if *stamp < standing.stamp {
            return;
        }
        if *is_agreed {
            (standing.stamp, standing.closed) = (*stamp, *closed);
            standing.sets.clone_from(sets);
        } else {
            standing.sets.extend(sets.iter().cloned());
        }
    }

    pub fn on_life(&mut self, peer: PeerId, change: Life) {
        let wiped = self.peers.values_mut().filter(|it| it.0 == peer && change == Life::Wiped);
        wiped.for_each(|(_, disk)| *disk = None);
    }

    /// The last step whose lists a block has closed.
    pub fn closed(&self, block: Block) -> u32 {
        self.blocks.get(&block).map_or(1, |standing| standing.closed)
    }

    fn sets(&self) -> impl Iterator<Item = (Block, &[Member])> {
        let told =
            self.blocks.iter().flat_map(|(block, it)| it.sets.iter().map(move |set| (block, set)));
        told.chain(&self.founders).map(|(&block, set)| (block, &set[..]))
    }

    /// How many of a set have their disks, and are peers for which `counts` holds.
    fn count(&self, set: &[Member], counts: impl Fn(PeerId) -> bool) -> usize {
        let is_there = |member: &&Member| match self.peers.get(&member.id) {
            Some(&(peer, disk)) => disk == Some(member.disk) && counts(peer),
            None => false,
        };
        set.iter().filter(is_there).count()
    }

    /// How many more peers may go, given so many crashes that a clerk may not yet know of.
    pub fn spare(&self, view: &View, recent: usize) -> usize {
        let spare = |(_, set): (Block, &[Member])| {
            let (up, most) = (self.count(set, |peer| view.is_up(peer)), set.len() / 2 + 1);
            up.saturating_sub(most).min((set.len() - most).saturating_sub(recent))
        };
        self.sets().map(spare).min().filter(|_| !self.blocks.is_empty()).unwrap_or(0)
    }

    /// Says which block has a member that is gone for good, though there are peers to take its place.
    pub fn vacancy(&self, view: &View) -> Option<String> {
        let running = view.peers().filter(|&peer| view.is_running(peer)).count();
        self.sets().filter(|(_, set)| set.len() <= running).find_map(|(Block(region), set)| {
            let gone = set.iter().find_map(|member| {
                let &(peer, disk) = self.peers.get(&member.id)?;
                let will_serve = view.is_up(peer) || view.will_return(peer);
                (!will_serve || disk != Some(member.disk)).then_some(peer)
            })?;
            Some(format!(
                "{gone} or its disk is gone, and it is still one of those who agree on the inputs of {region}"
            ))
        })
    }

    /// Says which block can never again have a majority, if any.
    pub fn loss(&self, view: &View) -> Option<String> {
        self.sets().find_map(|(Block(region), set)| {
            let left = self.count(set, |peer| view.is_up(peer) || view.will_return(peer));
            let all = set.len();
            (2 * left <= all).then(|| {
                format!(
                    "only {left} of the {all} peers that agree on the inputs of {region} are left"
                )
            })
        })
    }
}
