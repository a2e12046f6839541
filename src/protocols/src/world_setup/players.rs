//! Who gives a world's inputs: scripts, the test, or an earlier run.

use std::collections::BTreeMap;

use sandtable_sim::actor::{PeerId, Rng};
use sandtable_sim::input::{InputError, IntoDuration};
use sandtable_sim::sim::Sim;

use super::{WorldPeer, WorldSetup, WorldWire};
use crate::overlay::{Dht, Groups};
use crate::world::{
    Camera, Input, Lockstep, Plan, Player, Region, Seat, World, WorldMessage, WorldTimer,
};

pub(super) struct Cast<W: World> {
    script: Option<Player<W>>,
    players: Option<u32>,
    is_open: bool,
    click: Option<Click<W>>,
    recorded: Option<Vec<(u32, Input<W::Entity>)>>,
}

type Click<W> = fn(&mut Seat<W>, [f64; 2]);

impl<W: World> Default for Cast<W> {
    fn default() -> Self {
        Self { script: None, players: None, is_open: false, click: None, recorded: None }
    }
}

impl<W: World> Cast<W> {
    pub fn enter_in(&mut self, plan: Plan<W>, peers: u32) -> Result<Plan<W>, InputError> {
        if let Some(inputs) = self.recorded.take() {
            self.players = Some(0);
            return plan.with_recorded(inputs);
        }
        let cause = match (self.players, &self.script) {
            (None, Some(_)) => "say how many peers follow the world's `script`".to_owned(),
            (Some(1..), None) => "this world has no `script` for them to follow".to_owned(),
            _ if self.players() > peers => format!("each needs a peer, and there are {peers}"),
            _ if self.is_open || self.players() > 0 => return Ok(plan.with_inputs()),
            _ => return Ok(plan),
        };
        Err(InputError::at_key("players", cause))
    }

    fn players(&self) -> u32 {
        self.players.unwrap_or(0)
    }

    /// A player with no camera gets one of a region's size, over a random point.
    pub fn lend_cameras(
        &self,
        plan: &Plan<W>,
        seed: u64,
        cameras: &mut BTreeMap<PeerId, Camera>,
    ) -> Result<(), InputError> {
        let [_, size] = plan.grid().bounds(Region { x: 0, y: 0 });
        for peer in 0..self.players() {
            let mut rng = Rng::keyed(seed, "camera", [peer.into()]);
            let point = plan.rules().size().map(|length| length * rng.unit());
            cameras.entry(PeerId(peer)).or_insert(Camera::new(size, vec![point], 0.0)?);
        }
        Ok(())
    }

    /// Lets each player be taken over by a click on the lab's map.
    pub fn offer_clicks<D: Dht>(&self, sim: &mut Sim<WorldWire<W, D>>) {
        let Some(click) = self.click else { return };
        sim.on_click(self.players(), move |sim, peer, shares| {
            WorldSetup::<W, D>::with_lockstep(sim, peer, |world, ctx| {
                world.take_over();
                world.take_seat(ctx, |seat| {
                    let size = seat.rules().size();
                    click(
                        seat,
                        [0, 1].map(|axis| (shares[axis] * size[axis]).min(size[axis].next_down())),
                    );
                });
            });
        });
    }

    pub fn player(&self, peer: PeerId) -> Option<Player<W>> {
        self.script.clone().filter(|_| peer.0 < self.players())
    }
}

impl<W: World, D: Dht> WorldSetup<W, D> {
    /// What each of the [`players`](Self::players) does, at this interval.
    pub fn script(
        mut self,
        every: impl IntoDuration,
        script: impl Fn(&mut Seat<W>) + 'static,
    ) -> Self {
        self.choices.cast.script = Some(Player::new(every.into_duration(), script));
        self
    }

    /// So many peers, from peer 0 up, follow the [`script`](Self::script). One that has no camera
    /// gets one of a region's size. `docs/writing-a-world.md` has an example.
    pub fn players(mut self, players: u32) -> Self {
        self.choices.cast.players = Some(players);
        self
    }

    /// Has the world take inputs though it has no players, so that the test can [`play`](Self::play).
    pub fn with_inputs(mut self) -> Self {
        self.choices.cast.is_open = true;
        self
    }

    /// Plays an earlier run's [inputs](crate::world::check::InputsAgree::inputs), each at its step,
    /// in place of any players'.
    pub fn recorded(mut self, inputs: Vec<(u32, Input<W::Entity>)>) -> Self {
        self.choices.cast.recorded = Some(inputs);
        self
    }

    /// How many players there are.
    #[doc(hidden)]
    pub fn player_count(&self) -> u32 {
        self.choices.cast.players()
    }

    /// Makes one move as a peer's player. Gives `None` if that peer cannot run just now.
    ///
    /// # Panics
    /// If the world takes no inputs, or an input is off the map.
    pub fn play<R>(
        sim: &mut Sim<WorldWire<W, D>>,
        peer: impl Into<PeerId>,
        act: impl FnOnce(&mut Seat<W>) -> R,
    ) -> Option<R> {
        Self::with_lockstep(sim, peer.into(), |world, ctx| world.take_seat(ctx, act))
    }

    /// What a player does when somebody clicks on a point of the map in the lab. From then on the
    /// inputs of that player's script are left out.
    pub fn click(mut self, act: fn(&mut Seat<W>, [f64; 2])) -> Self {
        self.choices.cast.click = Some(act);
        self
    }

    fn with_lockstep<R>(
        sim: &mut Sim<WorldWire<W, D>>,
        peer: PeerId,
        act: impl FnOnce(&mut Lockstep<W>, &mut Groups<WorldMessage<W::Entity>, WorldTimer>) -> R,
    ) -> Option<R> {
        sim.call(peer, |peer: &mut WorldPeer<W, D>, ctx| {
            peer.with_app(ctx, |scribe, ring| scribe.with_app(ring, act))
        })
    }
}
