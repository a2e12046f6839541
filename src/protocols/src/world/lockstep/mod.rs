//! One peer of the world.

mod balance;
mod listing;
mod master;
mod pacing;
mod playing;
mod recovery;
mod replication;
mod retry_clock;
mod watching;

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;
use std::time::Duration;

use balance::Balancer;
use listing::Listing;
use pacing::Schedule;
use playing::Hand;
pub use playing::Outbox;
use retry_clock::RetryClock;
use watching::Watch;

use super::facts::Computed;
use super::safeguards::{JUMP_TO_NEWER, KEEP_TWO_STATES, REPLICAS_KEEP_BOTH};
use super::store::{Store, Terms};
use super::{Camera, Plan, Player, Region, Share, State, World, WorldMessage, WorldTimer};
use crate::overlay::{GroupEvent, Groups, Key, Node, RingEvent, ScribeApp};

type Ctx<'a, W> = Groups<'a, WorldMessage<<W as World>::Entity>, WorldTimer>;

const TICK: Duration = Duration::from_secs(1);

/// Whether to try again after so many fruitless ticks: at `first`, then twice as far apart each
/// time, up to four times `first`.
pub(super) fn is_due(ticks: u32, first: u32) -> bool {
    ticks == first || ticks == 2 * first || ticks.is_multiple_of(4 * first)
}

/// A peer's part in a world: the master of some regions, a holder of others' states, and perhaps a
/// camera. It runs on [`OnScribe`](crate::overlay::OnScribe).
///
/// ```
/// use std::rc::Rc;
/// use std::time::Duration;
///
/// use sandtable::overlay::{Key, OnRing, OnScribe, Ownership, Pastry};
/// use sandtable::world::{Camera, Handout, Lockstep, Plan, Region};
/// use sandtable::{PeerId, Sim};
/// # use sandtable::apps::battle::{Battle, Settings};
/// # let mut settings = Settings::default();
/// # (settings.platoons, settings.soldiers, settings.map) = (2, 4, [60.0, 40.0]);
/// # let battle = Battle::new(&settings, 1)?;
///
/// let soldiers = battle.muster();
/// let plan = Rc::new(Plan::new(battle, [1, 1], 3, 2)?);
/// let founders = [0, 1].map(|peer| (PeerId(peer), Key::of_peer(1, PeerId(peer))));
/// let opening = Duration::from_secs(5);
/// let handout = Handout::new(&plan, &soldiers, &founders, Ownership::CLOSEST, opening)?;
/// let camera = Camera::new([10.0, 10.0], vec![[30.0, 20.0]], 0.0)?;
///
/// let mut sim = Sim::new(1);
/// sim.spawn_many(2, move |birth| {
///     let peer = Lockstep::new(Rc::clone(&plan), handout.take(birth));
///     let peer = peer.with_balancer().with_camera(camera.clone());
///     OnRing::new(Pastry::new(birth), OnScribe::new(peer))
/// });
/// sim.run_for("10s");
///
/// let (region, peers) = (Region { x: 0, y: 0 }, || sim.view().actors::<Lockstep<Battle>>());
/// assert_eq!(peers().filter(|peer| peer.masters(region)).count(), 1);
/// assert!(peers().all(|peer| peer.held(region).map(|state| state.step).eq([2, 3])));
/// assert!(peers().all(|peer| peer.in_view().map(|state| state.step).eq([3])));
/// # Ok::<(), sandtable::InputError>(())
/// ```
pub struct Lockstep<W: World> {
    plan: Rc<Plan<W>>,
    share: Share<W::Entity>,
    store: Store<W::Entity>,
    /// The regions that this peer masters, each with the last step that it has published.
    mastered: BTreeMap<Region, Option<u32>>,
    /// Steps that were ready when last looked at, the most backward first.
    ready: BTreeSet<ReadyStep>,
    computing: Option<Computed<W::Entity>>,
    /// The states that this peer's regions lack, each with the ticks that it has waited.
    awaited: BTreeMap<(Region, u32), u32>,
    retry_clock: RetryClock,
    channels: BTreeMap<Key, Region>,
    watch: Option<Watch<W::Entity>>,
    balancer: Option<Box<Balancer>>,
    listing: Option<Box<Listing<W::Entity>>>,
    hand: Option<Box<Hand<W>>>,
    schedule: Schedule,
}

/// Ordered by step first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct ReadyStep {
    step: u32,
    region: Region,
}

impl<W: World> Lockstep<W> {
    /// A peer that starts with its share of step 0.
    pub fn new(plan: Rc<Plan<W>>, share: Share<W::Entity>) -> Self {
        Self {
            plan,
            share,
            store: Store::new(),
            mastered: BTreeMap::new(),
            ready: BTreeSet::new(),
            computing: None,
            awaited: BTreeMap::new(),
            retry_clock: RetryClock::default(),
            channels: BTreeMap::new(),
            watch: None,
            balancer: None,
            listing: None,
            hand: None,
            schedule: Schedule::default(),
        }
    }

    /// Gives the peer a camera.
    #[must_use]
    pub fn with_camera(self, camera: Camera) -> Self {
        Self { watch: Some(Watch::new(camera)), ..self }
    }

    /// Has the peer lend steps to peers that would finish them sooner, and borrow theirs.
    #[must_use]
    pub fn with_balancer(self) -> Self {
        Self { balancer: Some(Box::default()), ..self }
    }

    /// Has a script play on the peer, if the plan [takes inputs](Plan::with_inputs).
    #[must_use]
    pub fn with_player(self, player: Player<W>) -> Self {
        Self { hand: Some(Box::new(Hand::new(Some(player)))), ..self }
    }

    /// Whether this peer believes itself a region's master.
    pub fn masters(&self, region: Region) -> bool {
        self.mastered.contains_key(&region)
    }

    /// The states of a region that this peer holds, oldest first.
    pub fn held(&self, region: Region) -> impl Iterator<Item = &State<W::Entity>> {
        self.store.copies(region).iter().map(|copy| &copy.state)
    }

    /// The states that this peer's camera shows.
    pub fn in_view(&self) -> impl Iterator<Item = &State<W::Entity>> {
        self.watch.iter().flat_map(Watch::shown)
    }

    /// Stores a state unless it is obsolete, and acts on it. Says whether it is held.
    fn keep(&mut self, ctx: &mut Ctx<W>, state: State<W::Entity>, terms: Terms) -> bool {
        let region = state.region;
        self.note_due(ctx, state.step);
        let two =
            ctx.keeps(if self.masters(region) { KEEP_TWO_STATES } else { REPLICAS_KEEP_BOTH });
        let held = self.store.put(ctx, state, terms, if two { 2 } else { 1 });
        if held {
            self.advance(ctx, region);
        }
        held
    }

    /// As [`keep`](Self::keep), for a state that another peer computed.
    fn receive(&mut self, ctx: &mut Ctx<W>, state: State<W::Entity>, terms: Terms) -> bool {
        let own = self.store.newest(state.region).filter(|_| self.masters(state.region));
        let jumps = own.is_some_and(|own| own.state.step < state.step);
        if jumps {
            ctx.reach("world: a master jumps to a newer state");
        }
        (!jumps || ctx.keeps(JUMP_TO_NEWER)) && self.keep(ctx, state, terms)
    }

    fn on_state(&mut self, ctx: &mut Ctx<W>, state: State<W::Entity>) {
        self.show(ctx, &state);
        if self.needs(state.region) {
            self.receive(ctx, state, Terms::INPUT);
        }
    }

    fn needs(&self, region: Region) -> bool {
        self.mastered.keys().any(|&own| self.plan.grid.touch(own, region))
    }

    /// The step before may have been missed or overtaken, and then the state is asked for.
    fn on_unchanged(&mut self, ctx: &mut Ctx<W>, region: Region, step: u32) {
        let mut known = self.held(region).chain(self.in_view());
        let before = known.find(|it| (it.region, it.step + 1) == (region, step)).cloned();
        drop(known);
        match before {
            Some(before) => self.on_state(ctx, State { step, ..before }),
            None if self.needs(region) => self.ask(ctx, region, step),
            None => self.look_at(ctx, region),
        }
    }

    fn on_message(&mut self, ctx: &mut Ctx<W>, from: Node, message: WorldMessage<W::Entity>) {
        match message {
            _ if !message.fits(&self.plan) => {}
            WorldMessage::State(state) => self.on_state(ctx, state),
            WorldMessage::Unchanged { region, step } => self.on_unchanged(ctx, region, step),
            WorldMessage::Copy { state, replicated } => self.on_copy(ctx, from, state, replicated),
            WorldMessage::Holding { region, step } => self.on_holding(ctx, from, region, step),
            WorldMessage::Ask { region, step } => self.on_ask(ctx, from, region, step),
            WorldMessage::Look { region, step } => self.on_look(ctx, from, region, step),
            WorldMessage::Offer { region, steps } => self.on_offer(ctx, from, region, &steps),
            WorldMessage::Want { region, steps, newest } => {
                self.on_want(ctx, from, region, &steps, newest)
            }
            WorldMessage::Loan(message) => self.on_loan(ctx, from, *message),
            WorldMessage::Inputs(message) => self.on_inputs(ctx, from, *message),
            WorldMessage::Hurry { step } => {
                self.note_due(ctx, step);
                self.on_due(ctx);
            }
        }
    }

    /// Subscribes to just the channels that this peer's regions and its camera need.
    fn update_subscriptions(&mut self, ctx: &mut Ctx<W>) {
        let neighbours = self.mastered.keys().flat_map(|&region| self.plan.grid.around(region));
        let watched = self.watch.iter().flat_map(Watch::regions);
        let regions = neighbours.filter(|&region| !self.masters(region)).chain(watched);
        let wanted = BTreeMap::from_iter(regions.map(|region| (self.plan.key(region), region)));
        self.channels
            .keys()
            .filter(|key| !wanted.contains_key(key))
            .for_each(|&key| ctx.unsubscribe(key));
        wanted
            .keys()
            .filter(|key| !self.channels.contains_key(key))
            .for_each(|&key| ctx.subscribe_at_root(key));
        self.channels = wanted;
    }
}

impl<W: World> ScribeApp for Lockstep<W> {
    type Payload = WorldMessage<W::Entity>;
    type Timer = WorldTimer;

    fn on_start(&mut self, ctx: &mut Ctx<W>) {
        self.start_listing(ctx);
        self.start_playing(ctx);
        // A state from the disk may be long obsolete. Replicating it again finds that out.
        let recovered = Store::read_disk(ctx);
        if !recovered.is_empty() {
            ctx.reach("world: states are read back from a disk");
        }
        let states = recovered.into_iter().chain(std::mem::take(&mut self.share.states));
        states.for_each(|state| _ = self.keep(ctx, state, Terms::UNREPLICATED));
        if let Some(opening) = &self.share.opening {
            ctx.set_timer(WorldTimer::OpeningOver, opening.length);
        }
        let first_tick = ctx.rng().duration(Duration::ZERO..TICK);
        ctx.set_timer(WorldTimer::Tick, first_tick);
        self.pan(ctx);
    }

    fn on_group_event(&mut self, ctx: &mut Ctx<W>, event: GroupEvent<Self::Payload>) {
        match event {
            GroupEvent::Message { payload, .. } if !payload.fits(&self.plan) => {}
            GroupEvent::Message { payload: WorldMessage::State(state), .. } => {
                self.on_state(ctx, state)
            }
            GroupEvent::Message { payload: WorldMessage::Unchanged { region, step }, .. } => {
                self.on_unchanged(ctx, region, step)
            }
            GroupEvent::Attached(key) => {
                if let Some(&region) = self.channels.get(&key) {
                    self.catch_up_on(ctx, region);
                    self.look_at(ctx, region);
                }
            }
            GroupEvent::Message { .. } => {}
        }
    }

    fn on_ring_event(&mut self, ctx: &mut Ctx<W>, event: RingEvent<Self::Payload>) {
        match event {
            RingEvent::Direct { from, payload }
            | RingEvent::Routed { origin: from, payload, .. } => {
                self.on_message(ctx, from, payload);
            }
            RingEvent::Joined | RingEvent::NeighboursChanged => {
                self.review_partners(ctx);
                self.review_mastery(ctx);
                self.offer_to_new_masters(ctx);
            }
            RingEvent::Failed(peer) => {
                self.share.opening = None;
                self.forget_replica(peer);
                self.review_partners(ctx);
                self.review_mastery(ctx);
            }
        }
    }

    fn on_timer(&mut self, ctx: &mut Ctx<W>, timer: WorldTimer) {
        match timer {
            WorldTimer::Computed => self.finish_step(ctx),
            WorldTimer::ShareOut => self.on_schedule_timer(ctx),
            WorldTimer::Pan => self.pan(ctx),
            WorldTimer::Play => self.play(ctx),
            WorldTimer::Due => self.on_due(ctx),
            WorldTimer::OpeningOver => {
                self.share.opening = None;
                self.review_mastery(ctx);
            }
            WorldTimer::Tick => {
                let copies = self.store.regions.values_mut().filter_map(|it| it.copies.last());
                let is_due = self.retry_clock.tick(copies.map(|copy| copy.state.step).max());
                if is_due && !ctx.is_congested() {
                    self.ask_for_overdue(ctx);
                    self.recover_idle_regions(ctx);
                }
                if !ctx.is_congested() {
                    self.tick_listing(ctx);
                    self.tick_playing(ctx);
                }
                self.look_again(ctx);
                ctx.set_timer(WorldTimer::Tick, TICK);
            }
        }
    }

    fn on_leave(&mut self, ctx: &mut Ctx<W>) {
        self.hand_over(ctx);
    }
}
