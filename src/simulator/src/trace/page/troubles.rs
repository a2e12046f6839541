//! The faults of a run, and the times when peers were away.

use std::collections::{BTreeMap, VecDeque};

use serde::Serialize;
use serde_json::{Value, json};

use super::grouped;
use crate::actor::{Instant, PeerId};
use crate::sim::{Happening, Life};

const MOST_FAULTS: usize = 200;
const MOST_PEERS_OF_A_FAULT: usize = 512;
/// Of those that are over, and again of those that are not.
const MOST_OUTAGES: usize = 5000;
/// The verbs that a fault's end is told with.
const UNDOINGS: [&str; 5] = ["restart", "resume", "repair", "release", "restore"];

#[derive(Default)]
pub(super) struct Troubles {
    faults: VecDeque<Struck>,
    away: BTreeMap<PeerId, (u64, Life)>,
    /// Each is a peer, a start, an end and a reason.
    outages: VecDeque<(PeerId, u64, Option<u64>, Life)>,
    faults_left_out: u64,
    outages_left_out: u64,
    peers_left_out: bool,
    is_recovering: bool,
}

#[derive(Serialize)]
struct Struck {
    #[serde(skip)]
    index: usize,
    verb: &'static str,
    from: u64,
    to: Option<u64>,
    /// When the panels had recovered from it, if any had to.
    recovered: Option<u64>,
    peers: Vec<PeerId>,
    count: usize,
}

impl Troubles {
    pub fn hear(&mut self, at: Instant, happening: &Happening) {
        match *happening {
            Happening::Fault { index, verb, peers, .. } => self.strike(at, index, verb, peers),
            Happening::Life { change: Life::Wiped, .. } => {}
            Happening::Life { peer, change } => {
                if let Some((since, why)) = self.away.remove(&peer) {
                    self.outages.push_back((peer, since, Some(at.0), why));
                }
                if self.outages.len() > MOST_OUTAGES {
                    self.outages.pop_front();
                    self.outages_left_out += 1;
                }
                match change {
                    Life::Up | Life::Resumed => {}
                    _ if self.away.len() >= MOST_OUTAGES => self.outages_left_out += 1,
                    _ => _ = self.away.insert(peer, (at.0, change)),
                }
            }
            _ => {}
        }
    }

    /// Notes the end of a recovery, which is that of every fault that was waiting for one.
    pub fn set_recovering(&mut self, at: Instant, is_recovering: bool) {
        if std::mem::replace(&mut self.is_recovering, is_recovering) && !is_recovering {
            let waiting = self.faults.iter_mut().rev().take_while(|it| it.recovered.is_none());
            waiting.for_each(|fault| fault.recovered = Some(at.0));
        }
    }

    fn strike(&mut self, at: Instant, index: usize, verb: &'static str, peers: &[PeerId]) {
        let is_undone = |it: &&mut Struck| it.index == index && it.verb != verb && it.to.is_none();
        if UNDOINGS.contains(&verb)
            && let Some(begun) = self.faults.iter_mut().find(is_undone)
        {
            begun.to = Some(at.0);
            return;
        }
        self.peers_left_out |= peers.len() > MOST_PEERS_OF_A_FAULT;
        let (count, peers) =
            (peers.len(), peers.iter().copied().take(MOST_PEERS_OF_A_FAULT).collect());
        self.faults.push_back(Struck {
            index,
            verb,
            from: at.0,
            to: None,
            recovered: None,
            peers,
            count,
        });
        if self.faults.len() > MOST_FAULTS {
            self.faults.pop_front();
            self.faults_left_out += 1;
        }
    }

    /// The faults, and the outages.
    pub fn data(&self, left_out: &mut Vec<String>) -> (Value, Value) {
        for (count, what) in
            [(self.faults_left_out, "early faults"), (self.outages_left_out, "absences of peers")]
        {
            left_out
                .extend((count > 0).then(|| format!("{} {what} are not drawn.", grouped(count))));
        }
        if self.peers_left_out {
            left_out.push(format!("A fault is drawn on its first {MOST_PEERS_OF_A_FAULT} peers."));
        }
        let open = self.away.iter().map(|(&peer, &(since, why))| (peer, since, None, why));
        (json!(self.faults), json!(Vec::from_iter(self.outages.iter().copied().chain(open))))
    }
}
