//! Chord's test.

use sandtable_sim::{PeerId, Sim, View};

use super::{BASE, Name, Node, Note};
use crate::workload::{Due, Workload};
use crate::{DEADLINE, WINDOW, add_trouble};

/// The base, and two to four peers that come and go. One may fail once the ring has mended.
pub fn setup(sim: &mut Sim<Note>) {
    let newcomers = sim.size("newcomers", 2..=4);
    sim.spawn_many(BASE + newcomers, Node::new);
    add_trouble(sim.inspect::<Node>());
    sim.budget().spare(0..BASE).crashes_allowed(|view| {
        let is_settled = view.actors::<Node>().all(|node| node.candidate.is_none());
        u32::from(
            is_settled && misplaced(view, |node, [_, next @ ..]| node.successors == next).is_none(),
        )
    });
    add_checks(sim, Due(WINDOW));
}

/// The base and one newcomer, for an exhaustive search with at most one crash.
pub fn small(sim: &mut Sim<Note>) {
    sim.spawn_many(BASE + 1, |birth| Node { work: Workload::small(birth), ..Node::new(birth) });
    add_trouble(sim.inspect::<Node>());
    sim.budget().spare(0..BASE);
    add_checks(sim.merge::<Node>(), Due::AT_ONCE);
}

fn add_checks(sim: &mut Sim<Note>, due: Due) {
    sim.always("members-have-a-live-successor", |view| {
        let is_live = |name: &Name| {
            view.actor::<Node>(PeerId::at(name.address)).is_some_and(|it| it.me == *name)
        };
        let mut members = view.actors_by_peer::<Node>().filter(|(_, node)| node.is_member);
        match members.find(|(_, node)| !node.successors.iter().any(is_live)) {
            Some((peer, _)) => Err(format!("{} has none", view.blame(peer))),
            None => Ok(()),
        }
    });
    sim.eventually("the-ring-is-ideal", DEADLINE, move |view| {
        let is_right = |node: &Node, [previous, next @ ..]: [Name; 3]| {
            node.predecessor == Some(previous) && node.successors == next
        };
        due.has_come(view)
            && view.actors::<Node>().all(|node| node.is_member)
            && misplaced(view, is_right).map(|peer| view.blame(peer)).is_none()
    });
}

/// A member that is not right, given the member before it and the two after it.
fn misplaced(view: &View, is_right: impl Fn(&Node, [Name; 3]) -> bool) -> Option<PeerId> {
    let mut ring = Vec::from_iter(view.actors::<Node>().filter(|node| node.is_member));
    ring.sort_by_key(|node| node.me);
    let around =
        |place: usize| [ring.len() - 1, 1, 2].map(|step| ring[(place + step) % ring.len()].me);
    let place = (0..ring.len()).find(|&place| !is_right(ring[place], around(place)))?;
    Some(PeerId::at(ring[place].me.address))
}
