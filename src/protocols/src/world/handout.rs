//! Step 0, dealt out once to the peers that start with the run.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use sandtable_sim::actor::{Birth, PeerId, Shared};
use sandtable_sim::input::InputError;

use super::inputs::{Block, Book, Member, members_for};
use super::{Plan, Region, State, World};
use crate::overlay::{Key, Ownership};

/// Each founding peer's part of step 0. A part can be taken once, so a peer that restarts or joins
/// later cannot rebuild the world from it.
///
/// ```
/// # use std::rc::Rc;
/// # use std::time::Duration;
/// # use sandtable::overlay::{Key, OnRing, OnScribe, Ownership, Pastry};
/// # use sandtable::world::{Handout, Lockstep, Plan, Region, Share};
/// # use sandtable::{PeerId, Sim};
/// # use sandtable::apps::battle::{Battle, Settings};
/// # let mut settings = Settings::default();
/// # (settings.platoons, settings.soldiers, settings.map) = (2, 4, [60.0, 40.0]);
/// # let battle = Battle::new(&settings, 1)?;
/// # let soldiers = battle.muster();
/// # let plan = Rc::new(Plan::new(battle, [1, 1], 3, 2)?);
/// let founders = [0, 1].map(|peer| (PeerId(peer), Key::of_peer(1, PeerId(peer))));
/// let opening = Duration::from_secs(5);
/// let handout = Handout::new(&plan, &soldiers, &founders, Ownership::CLOSEST, opening)?;
///
/// let mut sim = Sim::new(1);
/// sim.spawn_many(2, move |birth| {
///     let share: Share<_> = handout.take(birth);
///     OnRing::new(Pastry::new(birth), OnScribe::new(Lockstep::new(Rc::clone(&plan), share)))
/// });
/// sim.run_for("1ms");
/// let has_step_0 = |peer: &Lockstep<Battle>| peer.held(Region { x: 0, y: 0 }).count() == 1;
/// assert!(sim.view().actors().all(has_step_0));
/// # Ok::<(), sandtable::InputError>(())
/// ```
pub struct Handout<E> {
    shares: RefCell<BTreeMap<PeerId, Share<E>>>,
}

/// What one peer starts with.
///
/// ```
/// # use std::rc::Rc;
/// # use std::time::Duration;
/// # use sandtable::overlay::{Key, OnRing, OnScribe, Ownership, Pastry};
/// # use sandtable::world::{Handout, Lockstep, Plan, Region, Share};
/// # use sandtable::{PeerId, Sim};
/// # use sandtable::apps::battle::{Battle, Settings};
/// # let mut settings = Settings::default();
/// # (settings.platoons, settings.soldiers, settings.map) = (2, 4, [60.0, 40.0]);
/// # let battle = Battle::new(&settings, 1)?;
/// # let soldiers = battle.muster();
/// # let plan = Rc::new(Plan::new(battle, [1, 1], 3, 2)?);
/// # let founders = [0, 1].map(|peer| (PeerId(peer), Key::of_peer(1, PeerId(peer))));
/// # let opening = Duration::from_secs(5);
/// # let handout = Handout::new(&plan, &soldiers, &founders, Ownership::CLOSEST, opening)?;
/// # use sandtable::Fault;
/// # let mut sim = Sim::new(1);
/// sim.spawn_many(2, move |birth| {
///     let share: Share<_> = handout.take(birth);
///     OnRing::new(Pastry::new(birth), OnScribe::new(Lockstep::new(Rc::clone(&plan), share)))
/// });
///
/// // Their second shares are empty, so the world is gone with their disks.
/// sim.fault(Fault::crash([0, 1]).at("1s").lasting("1s").wiping()).run_for("3s");
/// let is_empty = |peer: &Lockstep<Battle>| peer.held(Region { x: 0, y: 0 }).count() == 0;
/// assert!(sim.view().actors().all(is_empty));
/// # Ok::<(), sandtable::InputError>(())
/// ```
pub struct Share<E> {
    pub(super) states: Vec<State<E>>,
    pub(super) books: Vec<(Block, Shared<Book<E>>)>,
    pub(super) opening: Option<Opening>,
}

/// While the ring is still forming, a peer masters only these regions, for this long. Otherwise the
/// first peer would take them all, only to lose them one by one.
pub(super) struct Opening {
    pub regions: BTreeSet<Region>,
    pub length: Duration,
}

impl<E: super::Entity> Handout<E> {
    /// Deals each region to the `replicas` founders that are first in line for its key. `opening`
    /// is how long the ring may take to form.
    pub fn new<W: World<Entity = E>>(
        plan: &Plan<W>,
        entities: &[E],
        founders: &[(PeerId, Key)],
        ownership: Ownership,
        opening: Duration,
    ) -> Result<Self, InputError> {
        let mut by_region = vec![Vec::new(); plan.grid.count()];
        for entity in in_id_order::<W>(&plan.rules, entities)? {
            by_region[plan.grid.index(plan.grid.region_at(W::position(&entity)))].push(entity);
        }
        let empty = || Share {
            states: Vec::new(),
            books: Vec::new(),
            opening: Some(Opening { regions: BTreeSet::new(), length: opening }),
        };
        let mut shares: BTreeMap<_, _> =
            founders.iter().map(|&(peer, _)| (peer, empty())).collect();
        let mut founders = founders.to_vec();
        let holders = founders.len().min(plan.replicas as usize);
        for (region, entities) in plan.grid.regions().zip(by_region) {
            let state = State { region, step: 0, entities: Shared::new(entities) };
            for rank in 0..holders {
                let peer =
                    move_closest_to_front(&mut founders[rank..], plan.key(region), ownership);
                let share = shares.entry(peer).or_insert_with(empty);
                share.states.push(state.clone());
                if let (0, Some(opening)) = (rank, &mut share.opening) {
                    opening.regions.insert(region);
                }
            }
        }
        let count = members_for(plan.replicas, founders.len()).min(founders.len());
        for block in Block::all(plan.grid).filter(|_| plan.takes_inputs()) {
            (0..count).for_each(|rank| {
                _ = move_closest_to_front(&mut founders[rank..], block.key(), ownership)
            });
            let mut members =
                Vec::from_iter(founders[..count].iter().map(|&(_, id)| Member { id, disk: 0 }));
            members.sort_unstable();
            let book = Shared::new(Book::founding(members));
            for &(peer, _) in &founders[..count] {
                shares.entry(peer).or_insert_with(empty).books.push((block, book.clone()));
            }
        }
        Ok(Self { shares: RefCell::new(shares) })
    }

    /// The share of a peer that is being built; empty unless it starts with the run.
    pub fn take(&self, birth: &Birth) -> Share<E> {
        let share = self.shares.borrow_mut().remove(&birth.peer()).filter(|_| birth.is_founding());
        share.unwrap_or(Share { states: Vec::new(), books: Vec::new(), opening: None })
    }
}

fn move_closest_to_front(peers: &mut [(PeerId, Key)], key: Key, ownership: Ownership) -> PeerId {
    let (_, &mut (closest, _), _) =
        peers.select_nth_unstable_by_key(0, |&(_, id)| ownership.rank(key, id));
    closest
}

fn in_id_order<W: World>(rules: &W, entities: &[W::Entity]) -> Result<Vec<W::Entity>, InputError> {
    let mut sorted = entities.to_vec();
    sorted.sort_by_key(W::id);
    if let Some(pair) = sorted.windows(2).find(|pair| W::id(&pair[0]) == W::id(&pair[1])) {
        return Err(InputError::new(format!("two entities have the id {}", W::id(&pair[0]))));
    }
    match sorted.iter().find(|entity| !super::rules::is_on_map(rules, entity)) {
        Some(entity) => Err(InputError::new(format!("an entity starts off the map: {entity:?}"))),
        None => Ok(sorted),
    }
}
