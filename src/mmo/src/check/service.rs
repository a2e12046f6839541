//! Once faults stop, players get online, are counted, and use no needless tunnel.

use std::collections::BTreeMap;
use std::time::Duration;

use sandtable_sim::actor::{Fact, Instant, PeerId};
use sandtable_sim::check::{Check, Convergence, Life, Monitor, Status, View};

use super::{HARMLESS, is_centre_running};
use crate::{Centre, Engine};

const DIRECT: &str = "direct-where-possible";

fn honest_engines<'a>(
    view: View<'a>,
    cheats: &[PeerId],
) -> impl Iterator<Item = (PeerId, &'a Engine)> {
    let peers = view.peers().filter(move |peer| view.is_running(*peer) && !cheats.contains(peer));
    peers.filter_map(move |peer| Some((peer, view.actor(peer)?)))
}

/// Each end of each tunnel in use: the peer, its relay, and the far end.
fn tunnel_ends(view: View) -> impl Iterator<Item = [PeerId; 3]> {
    honest_engines(view, &[]).flat_map(|(peer, engine)| {
        let tunnels = engine.tunnels().into_iter();
        tunnels.map(move |(other, relay)| [peer, PeerId::at(relay), PeerId::at(other)])
    })
}

/// The tunnels that the report counts: each once, as its lower end sees it.
pub(crate) fn tunnels(view: View) -> impl Iterator<Item = [PeerId; 3]> {
    tunnel_ends(view).filter(|[peer, _, other]| peer < other)
}

/// Checks `players-get-online`: every running player has logged in and found a ring, within a limit
/// after the last fault and after the workload.
pub(crate) struct PlayersGetOnline {
    convergence: Convergence,
    cheats: Vec<PeerId>,
}

impl PlayersGetOnline {
    /// With this limit, for all but the cheats.
    pub fn within(limit: Duration, cheats: &[PeerId]) -> Self {
        Self { convergence: Convergence::new("players-get-online", limit), cheats: cheats.to_vec() }
    }
}

impl Monitor for PlayersGetOnline {
    fn invariants(&self) -> Vec<&str> {
        vec![self.convergence.invariant()]
    }

    fn needs_simulation(&self) -> bool {
        true
    }

    fn on_check(&mut self, check: &mut Check) -> Status {
        self.convergence.judge(check, |check| {
            let mut engines = honest_engines(**check, &self.cheats);
            let (peer, _) = engines.find(|(_, it)| it.wants_to_play() && !it.is_online())?;
            is_centre_running(check).then(|| format!("{} is not online", check.blame(peer)))
        })
    }
}

/// Lets a checker of the ring demand repair only while the centre runs.
/// Without it, those behind NATs cannot meet.
pub(super) struct WhileCentreRuns<M>(pub M);

impl<M: Monitor> Monitor for WhileCentreRuns<M> {
    fn invariants(&self) -> Vec<&str> {
        self.0.invariants()
    }

    fn needs_simulation(&self) -> bool {
        true
    }

    fn on_fact(&mut self, check: &mut Check, peer: PeerId, fact: &Fact) {
        self.0.on_fact(check, peer, fact);
    }

    fn on_life(&mut self, check: &mut Check, peer: PeerId, change: Life) {
        self.0.on_life(check, peer, change);
    }

    fn on_check(&mut self, check: &mut Check) -> Status {
        if is_centre_running(check) { self.0.on_check(check) } else { Status::Done }
    }

    fn on_end(&mut self, check: &mut Check) {
        self.0.on_end(check);
    }
}

/// Checks `centre-counts-users`: the centre's count comes to be the number of players logged in.
pub(crate) struct CentreCountsUsers {
    convergence: Convergence,
    cheats: Vec<PeerId>,
}

impl CentreCountsUsers {
    /// With this limit. A cheat may be counted or not, since it may have jammed its own uplink.
    pub fn within(limit: Duration, cheats: &[PeerId]) -> Self {
        Self {
            convergence: Convergence::new("centre-counts-users", limit),
            cheats: cheats.to_vec(),
        }
    }
}

impl Monitor for CentreCountsUsers {
    fn invariants(&self) -> Vec<&str> {
        vec![self.convergence.invariant()]
    }

    fn needs_simulation(&self) -> bool {
        true
    }

    fn on_check(&mut self, check: &mut Check) -> Status {
        self.convergence.judge(check, |check| {
            let centre = check.actors::<Centre>().next().filter(|_| is_centre_running(check))?;
            let removed = Vec::from_iter(centre.removed().iter().map(|&it| PeerId::at(it)));
            let logged_in = honest_engines(**check, &removed).filter(|(_, it)| it.is_logged_in());
            let (cheats, honest): (Vec<_>, Vec<_>) =
                logged_in.partition(|(peer, _)| self.cheats.contains(peer));
            let (counted, users) = (centre.users(), honest.len() + cheats.len());
            (!(honest.len()..=users).contains(&counted))
                .then(|| format!("the centre counts {counted} users, and has {users}"))
        })
    }
}

/// Checks `direct-where-possible`: two peers that could meet directly do not stay in a tunnel for
/// 40 s without a fault.
pub(crate) struct DirectWherePossible {
    can_meet: Box<dyn Fn(PeerId, PeerId) -> bool>,
    needless_since: BTreeMap<(PeerId, PeerId), Instant>,
    most_tunnels: usize,
}

impl DirectWherePossible {
    /// `can_meet` says whether the network lets datagrams flow between two peers.
    pub fn new(can_meet: impl Fn(PeerId, PeerId) -> bool + 'static) -> Self {
        Self { can_meet: Box::new(can_meet), needless_since: BTreeMap::new(), most_tunnels: 0 }
    }

    /// The most tunnels that were in use at once.
    pub fn most_tunnels(&self) -> usize {
        self.most_tunnels
    }
}

impl Monitor for DirectWherePossible {
    fn invariants(&self) -> Vec<&str> {
        vec![DIRECT]
    }

    fn needs_simulation(&self) -> bool {
        true
    }

    fn on_check(&mut self, check: &mut Check) -> Status {
        let (now, before) = (check.now(), std::mem::take(&mut self.needless_since));
        let calm = check.calm_since_ignoring(HARMLESS).unwrap_or(now);
        for [peer, _, other] in tunnel_ends(**check) {
            if (self.can_meet)(peer, other) {
                let since = before.get(&(peer, other)).map_or(now, |&since| since.max(calm));
                self.needless_since.insert((peer, other), since);
            }
        }
        let tunnels = tunnels(**check).count();
        check.judged(DIRECT, tunnels as u64);
        self.most_tunnels = self.most_tunnels.max(tunnels);
        let mut needless = self.needless_since.iter();
        if let Some(((one, other), _)) =
            needless.find(|&(_, &since)| now - since >= Duration::from_secs(40))
        {
            let message = format!("{one} and {other} could meet, but talk through a relay");
            check.blame(*one);
            check.overdue(DIRECT, message);
        }
        Status::Watching
    }

    fn on_end(&mut self, check: &mut Check) {
        if self.most_tunnels == 0 {
            check.skip(DIRECT, "no tunnel was opened");
        }
    }
}

#[cfg(test)]
mod tests {
    use sandtable_sim::sim::Sim;

    use super::*;
    use crate::Settings;

    struct Objects;

    impl Monitor for Objects {
        fn on_fact(&mut self, check: &mut Check, _: PeerId, _: &Fact) {
            check.violation("heard", "a fact");
        }
    }

    #[test]
    fn a_wrapped_checker_hears_observations() {
        let (mut sim, settings) = (Sim::new(1), Settings::new(PeerId(0).address(), None));
        sim.spawn(move |birth| Centre::new(birth, &settings, None));
        sim.monitor(WhileCentreRuns(Objects)).call(0, |_: &mut Centre, ctx| ctx.observe(()));
        assert!(sim.run().violation("heard").is_some());
    }
}
