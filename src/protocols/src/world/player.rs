//! What a player sees, and how it gives inputs.

use std::rc::Rc;
use std::time::Duration;

use sandtable_sim::actor::Rng;

use super::{Input, State, World};

type Script<W> = Rc<dyn Fn(&mut Seat<W>)>;

/// A script that plays on a peer. [`WorldSetup::players`](crate::WorldSetup::players) shows its use.
pub struct Player<W: World> {
    pub(super) every: Duration,
    pub(super) script: Script<W>,
}

impl<W: World> Player<W> {
    /// The script runs at this interval, of at least a millisecond, until the world is over.
    pub fn new(every: Duration, script: impl Fn(&mut Seat<W>) + 'static) -> Self {
        Self { every: every.max(Duration::from_millis(1)), script: Rc::new(script) }
    }
}

impl<W: World> Clone for Player<W> {
    fn clone(&self) -> Self {
        Self { every: self.every, script: Rc::clone(&self.script) }
    }
}

/// A player's view of the world and its hand in it, for one move.
pub struct Seat<'a, W: World> {
    pub(super) rules: &'a W,
    pub(super) view: Vec<&'a State<W::Entity>>,
    pub(super) centre: Option<[f64; 2]>,
    pub(super) has_panned: bool,
    pub(super) rng: &'a mut Rng,
    pub(super) player: u32,
    pub(super) last_number: u32,
    pub(super) last_taken: Option<(u32, u32)>,
    pub(super) waiting: usize,
    pub(super) given: Vec<Input<W::Entity>>,
}

impl<'a, W: World> Seat<'a, W> {
    /// The number of its peer.
    pub fn player(&self) -> u32 {
        self.player
    }

    /// The world's rules.
    pub fn rules(&self) -> &'a W {
        self.rules
    }

    /// Its peer's random stream.
    pub fn rng(&mut self) -> &mut Rng {
        self.rng
    }

    /// The entities of the regions that its camera shows. They are a few steps old.
    pub fn in_view(&self) -> impl Iterator<Item = &'a W::Entity> + use<'a, W> {
        self.view.clone().into_iter().flat_map(|state| state.entities.iter())
    }

    /// The middle of its camera's view, if it has a camera.
    pub fn looking_at(&self) -> Option<[f64; 2]> {
        self.centre
    }

    /// Stops its camera over a point.
    pub fn look_at(&mut self, point: [f64; 2]) {
        (self.centre, self.has_panned) = (self.centre.map(|_| point), true);
    }

    /// How many of its inputs have yet to be answered.
    pub fn waiting(&self) -> usize {
        self.waiting + self.given.len()
    }

    /// The number of its last input that has been given a step, and that step.
    pub fn last_taken(&self) -> Option<(u32, u32)> {
        self.last_taken
    }

    /// Adds the entity that `make` builds from the input's number, and gives that number. Its id
    /// must be its own, as one from [`input_id`](super::input_id) is.
    pub fn add(&mut self, make: impl FnOnce(u32) -> W::Entity) -> u32 {
        let number = self.last_number.checked_add(1 + self.given.len() as u32);
        let number =
            number.expect("a player whose disk is wiped after 4,095 restarts has no numbers left");
        self.given.push(Input { player: self.player, number, entity: make(number) });
        number
    }
}
