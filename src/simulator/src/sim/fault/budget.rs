//! How much harm a protocol claims to survive.

use std::rc::Rc;

use super::{FaultKind, Strike};
use crate::actor::PeerId;
use crate::sim::View;

type Allowance = Rc<dyn Fn(&View) -> u32>;

/// Limits that are asked as each chaos fault fires, so that any failure within them is a bug.
///
/// By default one peer is kept for good, and nothing else is limited.
///
/// ```
/// # use sandtable::{Fault, PeerId, Target};
#[doc = crate::actor::countdown!()]
/// let mut sim = Sim::new(1);
/// sim.spawn_many(6, Countdown::new);
/// sim.budget().spare([0]).most_down(2).keep(3);
/// sim.budget().crashes_allowed(|view| if view.traffic().underway() == 0 { 6 } else { 0 });
/// sim.fault(Fault::crash(Target::everyone()).at("1s").within_budget());
/// assert_eq!(sim.run().faults[0].peers, [PeerId(1), PeerId(2)]);
/// ```
#[derive(Clone, Default)]
pub struct Budget {
    most_down: Option<u32>,
    keep: Option<u32>,
    spared: Vec<PeerId>,
    crashes_allowed: Option<Allowance>,
}

impl Budget {
    /// At most this many peers are down or paused at once.
    pub fn most_down(&mut self, peers: u32) -> &mut Self {
        self.most_down = Some(peers);
        self
    }

    /// At least this many peers are up once all faults are over.
    pub fn keep(&mut self, peers: u32) -> &mut Self {
        self.keep = Some(peers);
        self
    }

    /// These peers never crash, leave, pause, slow down or get a wrong clock.
    pub fn spare<P: Into<PeerId>>(&mut self, peers: impl IntoIterator<Item = P>) -> &mut Self {
        self.spared.extend(peers.into_iter().map(Into::into));
        self
    }

    /// How many more peers may crash or leave just now, for a limit that depends on progress.
    pub fn crashes_allowed(&mut self, allowed: impl Fn(&View) -> u32 + 'static) -> &mut Self {
        self.crashes_allowed = Some(Rc::new(allowed));
        self
    }

    pub(in crate::sim) fn asks_the_run(&self) -> bool {
        self.crashes_allowed.is_some()
    }

    /// Takes from a budgeted fault's peers those that cannot be spared.
    pub(in crate::sim) fn trim(&self, fault: &Strike, view: &View, peers: &mut Vec<PeerId>) {
        if !fault.within_budget || fault.kind.is_on_network() || fault.kind.is_on_one_message() {
            return;
        }
        peers.retain(|peer| !self.spared.contains(peer));
        let departs = fault.kind.is_departure();
        if !departs && fault.kind != FaultKind::Pause {
            return;
        }
        peers.retain(|&peer| view.is_running(peer));
        let down = || view.peers().filter(|&peer| !view.is_running(peer));
        let gone = down().filter(|&peer| !view.will_return(peer)).count() as u32;
        let staying = view.population().total - gone;
        let limits = [
            self.most_down.map(|most| most.saturating_sub(down().count() as u32)),
            fault.lasting.is_none().then(|| staying.saturating_sub(self.keep.unwrap_or(1))),
            self.crashes_allowed.as_ref().filter(|_| departs).map(|allowed| allowed(view)),
        ];
        peers.truncate(limits.into_iter().flatten().min().unwrap_or(u32::MAX) as usize);
    }
}
