//! Puts a world, its peers and all its checkers into a simulation.

mod players;

use std::any::Any;
use std::collections::BTreeMap;
use std::rc::Rc;
use std::time::Duration;

use players::Cast;
use sandtable_sim::actor::{Actor, PeerId};
use sandtable_sim::input::{InputError, IntoDuration};
use sandtable_sim::sim::{Sim, Target};

use crate::overlay::check::{ClosestOwns, REPAIR_LIMIT, RingConverges, TreesConverge};
use crate::overlay::scribe::ScribePayload;
use crate::overlay::{Dht, OnRing, OnScribe, PastryConfig};
use crate::panels::{Look, MapPanel, RingPanel};
use crate::world::check::{
    CamerasFollow, Census, Custody, InputsAgree, Invariant, KeepsPace, LoanTally, MatchesReference,
    OneMaster, StepBarrier, Survival, Utilisation,
};
use crate::world::{Camera, Handout, Lockstep, Plan, Region, World, WorldMessage};

/// The actor that a peer of a world runs.
pub type WorldPeer<W, D = PastryConfig> = OnRing<
    OnScribe<Lockstep<W>>,
    <D as Dht>::Router<ScribePayload<WorldMessage<<W as World>::Entity>>>,
>;

/// The message type of a world's simulation.
pub type WorldWire<W, D = PastryConfig> = <WorldPeer<W, D> as Actor>::Message;

/// How long the ring may take to form, beyond the last founding peer's first try.
const OPENING: Duration = Duration::from_secs(30);

/// A world on Scribe and a DHT, with every checker on. `examples/life.rs` shows its use.
///
/// ```
/// use std::time::Duration;
/// use sandtable::apps::battle::{Battle, Settings};
/// use sandtable::overlay::PastryConfig;
/// use sandtable::scenario::{Look, WorldSetup};
/// use sandtable::world::Camera;
/// use sandtable::Fault;
///
/// let mut settings = Settings::default();
/// (settings.platoons, settings.soldiers) = (2, 5);
/// let rules = Battle::new(&settings, 1)?;
/// let soldiers = rules.muster();
///
/// let mut sim = WorldSetup::new(rules, soldiers)
///     .peers(4)
///     .regions([2, 2])
///     .steps(10)
///     .replicas(3)
///     .balance(true)
///     .camera(0, Camera::new([100.0, 100.0], vec![[500.0, 500.0]], 0.0)?)
///     .looks(|soldier| Look::team(soldier.army))
///     .ring(PastryConfig::default().heartbeat(Duration::from_secs(5)))
///     .repair_limit(Duration::from_secs(300))
///     .build(1)?;
/// sim.fault(Fault::pause(WorldSetup::<Battle>::holders_of([0, 0])).at("100ms").lasting("1s"));
/// sim.fault(Fault::crash(WorldSetup::<Battle>::master_of([1, 1])).at("2s"));
/// sim.run().assert_pass();
/// # Ok::<(), sandtable::InputError>(())
/// ```
#[must_use]
pub struct WorldSetup<W: World, D = PastryConfig> {
    choices: Choices<W>,
    ring: D,
}

/// All that does not depend on the DHT.
struct Choices<W: World> {
    rules: W,
    entities: Vec<W::Entity>,
    peers: u32,
    regions: [u16; 2],
    steps: u32,
    replicas: Option<u32>,
    balance: bool,
    cameras: BTreeMap<PeerId, Camera>,
    look: fn(&W::Entity) -> Look,
    legend: Vec<String>,
    repair_limit: Duration,
    tick: Option<Duration>,
    invariants: Vec<Invariant<W::Entity>>,
    cast: Cast<W>,
}

impl<W: World> WorldSetup<W> {
    /// A world that starts with these entities: by default one region on one peer, for 100 steps.
    pub fn new(rules: W, entities: Vec<W::Entity>) -> Self {
        let choices = Choices {
            rules,
            entities,
            peers: 1,
            regions: [1, 1],
            steps: 100,
            replicas: None,
            balance: false,
            cameras: BTreeMap::new(),
            look: |_| Look::default(),
            legend: Vec::new(),
            repair_limit: REPAIR_LIMIT,
            tick: None,
            invariants: Vec::new(),
            cast: Cast::default(),
        };
        Self { choices, ring: PastryConfig::default() }
    }

    /// Aims a fault at whoever masters a region when it fires.
    pub fn master_of(region: impl Into<Region>) -> Target {
        let region = region.into();
        Self::peers_where(move |peer| peer.masters(region))
    }

    /// Aims a fault at every peer that is up and holds a state of a region when it fires.
    pub fn holders_of(region: impl Into<Region>) -> Target {
        let region = region.into();
        Self::peers_where(move |peer| peer.held(region).next().is_some())
    }

    fn peers_where(has_role: impl Fn(&Lockstep<W>) -> bool + 'static) -> Target {
        Target::role(move |view| {
            view.actors_by_peer()
                .filter(|(_, lockstep)| has_role(lockstep))
                .map(|(peer, _)| peer)
                .collect()
        })
    }
}

impl<W: World, D: Dht> WorldSetup<W, D> {
    /// How many peers start with the run.
    pub fn peers(mut self, peers: u32) -> Self {
        self.choices.peers = peers;
        self
    }

    /// How many columns and rows the map is cut into.
    pub fn regions(mut self, regions: [u16; 2]) -> Self {
        self.choices.regions = regions;
        self
    }

    /// The last step.
    pub fn steps(mut self, steps: u32) -> Self {
        self.choices.steps = steps;
        self
    }

    /// How many peers hold a state before it is used; by default 3, or all if there are fewer.
    pub fn replicas(mut self, replicas: u32) -> Self {
        self.choices.replicas = Some(replicas);
        self
    }

    /// Whether masters lend steps to peers that would finish them sooner; by default not.
    pub fn balance(mut self, balance: bool) -> Self {
        self.choices.balance = balance;
        self
    }

    /// Gives a peer a camera. It may be one that joins later.
    pub fn camera(mut self, peer: impl Into<PeerId>, camera: Camera) -> Self {
        self.choices.cameras.insert(peer.into(), camera);
        self
    }

    /// How the page's map draws each entity; by default all alike.
    pub fn looks(mut self, look: fn(&W::Entity) -> Look) -> Self {
        self.choices.look = look;
        self
    }

    /// The DHT: a [`PastryConfig`], as by default, or any other. Under churn, it must know its
    /// founders: see [`Churn::is_up_at_start`](sandtable_sim::Churn::is_up_at_start).
    pub fn ring<E: Dht>(self, ring: E) -> WorldSetup<W, E> {
        WorldSetup { choices: self.choices, ring }
    }

    /// What the map's key calls the teams of [`looks`](Self::looks), from team 0 to team 3.
    pub fn legend(mut self, teams: &[&str]) -> Self {
        self.choices.legend = teams.iter().take(4).map(|&name| name.to_owned()).collect();
        self
    }

    /// Has step `n` begin no sooner than `n - 1` ticks after the first. Steps that have fallen
    /// behind run as fast as they can. By default all do.
    pub fn tick(mut self, tick: impl IntoDuration) -> Self {
        self.choices.tick = Some(tick.into_duration());
        self
    }

    /// Checks something of all the entities, in id order, after each step.
    pub fn invariant(
        mut self,
        name: &str,
        holds: impl FnMut(u32, &[&W::Entity]) -> Result<(), String> + 'static,
    ) -> Self {
        self.choices.invariants.push((name.to_owned(), Box::new(holds)));
        self
    }

    /// The entities that it starts with.
    #[doc(hidden)]
    pub fn entities(&self) -> &[W::Entity] {
        &self.choices.entities
    }

    /// The rules, the columns and rows, and the last step.
    #[doc(hidden)]
    pub fn outline(&self) -> (&W, [u16; 2], u32) {
        (&self.choices.rules, self.choices.regions, self.choices.steps)
    }

    /// How long after a fault the ring, trees and masters must be right; by default [`REPAIR_LIMIT`].
    pub fn repair_limit(mut self, repair_limit: Duration) -> Self {
        self.choices.repair_limit = repair_limit;
        self
    }

    /// Makes the simulation. Give it a network and faults, and run it.
    pub fn build(self, seed: u64) -> Result<Sim<WorldWire<W, D>>, InputError> {
        let mut sim = Sim::new(seed);
        self.install(&mut sim).map(|()| sim)
    }

    /// Puts the world into a simulation that has no peers yet, such as the one that
    /// [`check`](fn@sandtable_sim::check) hands to a test.
    ///
    /// ```
    /// # use sandtable::apps::battle::{Battle, Settings};
    /// # use sandtable::scenario::WorldSetup;
    /// # let mut settings = Settings::default();
    /// # (settings.platoons, settings.soldiers) = (2, 5);
    /// sandtable::check(2, |sim| {
    ///     let rules = Battle::new(&settings, sim.seed()).unwrap();
    ///     let (soldiers, peers) = (rules.muster(), sim.size("peers", 1..=4));
    ///     WorldSetup::new(rules, soldiers).peers(peers).steps(5).install(sim).unwrap();
    ///     assert_eq!(sim.view().population().total, peers);
    /// });
    /// ```
    pub fn install(self, sim: &mut Sim<WorldWire<W, D>>) -> Result<(), InputError> {
        if sim.view().peers().len() > 0 {
            return Err(InputError::new("a world's peers must be the first of their simulation"));
        }
        let seed = sim.seed();
        let Self { choices, ring } = self;
        let Choices { rules, entities, peers, regions, steps, replicas, balance, .. } = choices;
        let (mut cameras, mut cast, limit) = (choices.cameras, choices.cast, choices.repair_limit);
        let replicas = replicas.unwrap_or(peers.clamp(1, 3));
        if replicas > peers {
            return Err(InputError::at_key(
                "replicas",
                format!("{replicas} copies need as many peers, and there are {peers}"),
            ));
        }
        let plan = cast.enter_in(Plan::new(rules, regions, steps, replicas)?, peers)?;
        let plan = Rc::new(choices.tick.into_iter().try_fold(plan, Plan::with_tick)?);
        cast.lend_cameras(&plan, seed, &mut cameras)?;
        let most = ring.most_replicas();
        if replicas > most {
            return Err(InputError::at_key(
                "replicas",
                format!("a peer and its leaf set can hold {most} copies, not {replicas}"),
            ));
        }
        if plan.takes_inputs() && 2 * replicas - 1 > most {
            let members = 2 * replicas - 1;
            let cause =
                format!("inputs need {members} members, and a peer and its leaf set are {most}");
            return Err(InputError::at_key("replicas", cause));
        }
        let founders = (0..peers).map(PeerId).filter(|&peer| ring.is_founder(peer));
        let founders = Vec::from_iter(founders.map(|peer| (peer, ring.id_of(seed, peer))));
        let opening = ring.last_join(peers).saturating_add(OPENING).min(limit / 2);
        let rule = ring.ownership();
        let handout = Handout::new(&plan, &entities, &founders, rule, opening)?;

        let grid = plan.grid();
        let survival = Survival::new(&plan, limit.saturating_mul(3));
        sim.panel(MapPanel::maker(&plan, &entities, choices.look, choices.legend, &survival));
        let names = move || grid.regions().map(|region| (region.key(), region.to_string()));
        sim.panel(move || RingPanel::default().keys(names()));
        let census = Census::new(Rc::clone(&plan), &entities).upholding(choices.invariants);
        if plan.takes_inputs() {
            sim.monitor(InputsAgree::new(&plan, limit));
        }
        choices.tick.into_iter().for_each(|tick| _ = sim.monitor(KeepsPace::new(tick)));
        sim.monitor(MatchesReference::new(Rc::clone(&plan), entities)).monitor(census);
        sim.monitor(StepBarrier::new(&plan)).monitor(Custody::new(&plan));
        survival.limit(sim.budget());
        sim.monitor(survival).monitor(OneMaster::new(&plan, limit).ruled_by(rule));
        sim.monitor(CamerasFollow::new(&plan, limit));
        sim.monitor(ClosestOwns::within(limit).ruled_by(rule));
        // It reads Pastry's own tables. Another DHT's come with a checker of their own.
        if (&ring as &dyn Any).is::<PastryConfig>() {
            sim.monitor(RingConverges::within(limit));
        }
        sim.monitor(TreesConverge::within(limit).ruled_by(rule).naming(names()));
        sim.monitor(Utilisation::new(&plan));
        if balance {
            sim.monitor(LoanTally::default());
        }
        sim.check_every("1s");
        cast.offer_clicks::<D>(sim);
        sim.spawn_many(peers, move |birth| {
            let mut lockstep = Lockstep::new(Rc::clone(&plan), handout.take(birth));
            if balance {
                lockstep = lockstep.with_balancer();
            }
            if let Some(camera) = cameras.get(&birth.peer()) {
                lockstep = lockstep.with_camera(camera.clone());
            }
            if let Some(player) = cast.player(birth.peer()) {
                lockstep = lockstep.with_player(player);
            }
            OnRing::new(ring.router(birth), OnScribe::new(lockstep))
        });
        Ok(())
    }
}
