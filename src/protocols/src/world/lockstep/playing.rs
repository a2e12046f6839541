//! A player's side of inputs. It gives one at a time, and the next only once it knows the step of
//! the last, so they keep their order whichever blocks they go to.

use std::collections::VecDeque;

use sandtable_sim::actor::Digest;
use serde::{Deserialize, Serialize};

use super::{Ctx, Lockstep};
use crate::world::facts::{Answered, Gave};
use crate::world::inputs::safeguards::{NUMBER_INPUTS_BY_LIFE, RESEND_INPUTS};
use crate::world::inputs::{Block, InputMessage};
use crate::world::rules::is_on_map;
use crate::world::{Input, Player, Seat, World, WorldTimer};

const DISK: &str = "world/player";
/// A life that finds its disk empty numbers its inputs from its own number times this.
const NUMBERS_PER_LIFE: u32 = 1 << 20;

/// What a player stores, so that a restart neither loses an input nor gives its number to another.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Outbox<E> {
    last_number: u32,
    /// The number of the last input that took effect, and its step.
    last_taken: Option<(u32, u32)>,
    queue: VecDeque<Input<E>>,
}

pub(super) struct Hand<W: World> {
    pub script: Option<Player<W>>,
    outbox: Outbox<W::Entity>,
    is_overdue: bool,
    /// Whether the world has turned an input down, as it is about to end.
    is_over: bool,
    /// Whether a person has taken the seat. The script then only moves the camera.
    is_taken_over: bool,
}

fn gave<E: Serialize>(input: &Input<E>) -> Gave {
    Gave { number: input.number, content: Digest::of(&input.entity).hash() }
}

impl<W: World> Hand<W> {
    pub fn new(script: Option<Player<W>>) -> Self {
        let outbox = Outbox { last_number: 0, last_taken: None, queue: VecDeque::new() };
        Self { script, outbox, is_overdue: false, is_over: false, is_taken_over: false }
    }
}

impl<W: World> Lockstep<W> {
    pub(super) fn start_playing(&mut self, ctx: &mut Ctx<W>) {
        if self.listing.is_none() {
            return;
        }
        let hand = self.hand.get_or_insert_with(|| Box::new(Hand::new(None)));
        if ctx.keeps(NUMBER_INPUTS_BY_LIFE) {
            hand.outbox.last_number = ctx.node().endpoint.life.saturating_mul(NUMBERS_PER_LIFE);
        }
        ctx.disk().read(DISK).into_iter().for_each(|stored| hand.outbox = stored);
        // A crash may have come between storing an input and telling of it.
        hand.outbox.queue.iter().for_each(|input| ctx.observe(gave(input)));
        hand.is_overdue = true;
        if let Some(Player { every, .. }) = hand.script {
            let first = ctx.rng().duration(every / 2..every + every / 2);
            ctx.set_timer(WorldTimer::Play, first);
        }
    }

    pub(super) fn play(&mut self, ctx: &mut Ctx<W>) {
        let Some(hand) = self.hand.as_ref().filter(|hand| !hand.is_over) else { return };
        let Some(Player { every, script }) = hand.script.clone() else { return };
        ctx.set_timer(WorldTimer::Play, every);
        let is_taken_over = hand.is_taken_over;
        self.take_seat(ctx, |seat| {
            script(seat);
            seat.given.retain(|_| !is_taken_over);
        });
    }

    /// Keeps the script from giving inputs for the rest of this life.
    pub(crate) fn take_over(&mut self) {
        self.hand.iter_mut().for_each(|hand| hand.is_taken_over = true);
    }

    /// Lets a closure act as this peer's player.
    ///
    /// # Panics
    /// If the world takes no inputs as it runs, or an input is off the map.
    pub fn take_seat<R>(&mut self, ctx: &mut Ctx<W>, act: impl FnOnce(&mut Seat<W>) -> R) -> R {
        let hand = self.hand.as_ref().filter(|_| self.listing.is_some());
        let hand = hand.expect("this world takes no inputs; call `WorldSetup::with_inputs`");
        let Outbox { last_number, last_taken, ref queue } = hand.outbox;
        let (player, was_idle) = (ctx.me().to_bits(), queue.is_empty());
        let mut seat = Seat {
            rules: &*self.plan.rules,
            view: self.in_view().collect(),
            centre: self.watch.as_ref().map(|watch| watch.centre(ctx.now())),
            rng: ctx.rng(),
            player,
            last_number,
            last_taken,
            waiting: queue.len(),
            given: Vec::new(),
            has_panned: false,
        };
        let result = act(&mut seat);
        let Seat { given, centre, has_panned, .. } = seat;
        if let (Some(watch), Some(centre)) = (&mut self.watch, centre.filter(|_| has_panned)) {
            watch.stay_at(centre);
            self.pan(ctx);
        }
        let Some(hand) = self.hand.as_mut().filter(|_| !given.is_empty()) else { return result };
        for Input { entity, .. } in &given {
            let ([width, height], place) = (self.plan.rules.size(), W::position(entity));
            assert!(
                is_on_map(&*self.plan.rules, entity),
                "an input at {place:?} is off the map of {width} by {height}: {entity:?}"
            );
        }
        hand.outbox.last_number += given.len() as u32;
        hand.outbox.queue.extend(given.iter().cloned());
        ctx.disk().write(DISK, hand.outbox.clone());
        ctx.disk().sync();
        given.iter().for_each(|input| ctx.observe(gave(input)));
        if was_idle {
            self.send_input(ctx);
        }
        result
    }

    fn send_input(&mut self, ctx: &mut Ctx<W>) {
        let Some(hand) = &mut self.hand else { return };
        hand.is_overdue = false;
        let Some(input) = hand.outbox.queue.front().cloned() else { return };
        let region = self.plan.grid.region_at(W::position(&input.entity));
        let not_before = hand.outbox.last_taken.map_or(0, |(_, step)| step + 1);
        ctx.route(Block::of(region).key(), InputMessage::Give { region, input, not_before }.into());
    }

    pub(super) fn on_taken(&mut self, ctx: &mut Ctx<W>, number: u32, step: Option<u32>) {
        let Some(hand) = &mut self.hand else { return };
        if hand.outbox.queue.front().is_none_or(|input| input.number != number) {
            return;
        }
        ctx.observe(Answered { number, step });
        hand.outbox.queue.pop_front();
        match step {
            Some(step) => hand.outbox.last_taken = Some((number, step)),
            None => hand.is_over = true,
        }
        ctx.disk().write(DISK, hand.outbox.clone());
        ctx.disk().sync();
        self.send_input(ctx);
    }

    pub(super) fn tick_playing(&mut self, ctx: &mut Ctx<W>) {
        let is_overdue = |hand: &mut Box<Hand<W>>| std::mem::replace(&mut hand.is_overdue, true);
        if self.hand.as_mut().is_some_and(is_overdue) && ctx.keeps(RESEND_INPUTS) {
            self.send_input(ctx);
        }
    }
}
