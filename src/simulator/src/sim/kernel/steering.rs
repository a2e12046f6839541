//! Takes events in the order that a case has chosen, in place of the order of their times.

use rustc_hash::{FxHashMap, FxHashSet};

use super::timer_order::Setting;
use super::{Event, Handled, InFlight, Kernel};
use crate::actor::{Dice, Instant, PeerId, Topic};
use crate::net::DropCause;
use crate::sim::agenda::{self, Agenda, Item, Move};
use crate::sim::order::{Choice, Departure, Kind, Licence, Order, Troubles};
use crate::sim::{Happening, Mishap, Sample, Steered};

pub(crate) struct Steering {
    pub order: Order,
    /// With a licence, the run lists the departures that could follow its last one.
    pub licence: Option<Licence>,
    /// If not, it lists only the other values of dice.
    pub lists_moves: bool,
    /// The number of the step at hand.
    pub step: u32,
    pub used: Troubles,
    pub timeouts: u32,
    pub timeouts_before_cycle: u32,
    pub stop: Instant,
    pub account: Steered,
    /// Whether each of the order's departures has been made.
    pub(super) made: Vec<bool>,
    /// The click whose script is about to run.
    pub click: Option<(PeerId, [f64; 2])>,
    /// This step's crashes within handlers, in words.
    pub(super) cuts: Vec<String>,
    /// The messages that have been overtaken.
    pub(super) behind: FxHashSet<u64>,
    /// By peer and life.
    pub(super) settings: FxHashMap<(PeerId, u32), Vec<Setting>>,
    /// The faults that are its own crashes.
    pub(super) crashes: Vec<usize>,
}

impl Steering {
    pub fn agenda<'a>(&self, items: &'a [Item], is_fifo: bool) -> Agenda<'a> {
        let may_time_out = self.order.timeouts.is_none_or(|most| self.timeouts < most);
        Agenda { items, is_fifo, may_time_out, skips_idle: false, stop: self.stop.0 }
    }

    pub fn first_unmade_step(&self) -> Option<u32> {
        let place = self.made.iter().position(|&is_made| !is_made)?;
        Some(self.order.departures[place].step)
    }

    /// The first that is due and unmade, of those that are not made by dice.
    pub(super) fn next_departure(&self) -> Option<(usize, Choice)> {
        let is_next = |(place, it): &(usize, &Departure)| {
            !self.made[*place] && it.step <= self.step && !matches!(it.choice, Choice::Roll { .. })
        };
        self.order.departures.iter().enumerate().find(is_next).map(|(place, it)| (place, it.choice))
    }

    fn lists(&self, next: Departure) -> bool {
        let Some(last) = self.order.departures.last() else { return self.licence.is_some() };
        let is_later = match (last.choice, next.choice) {
            (Choice::Roll { die: last, .. }, Choice::Roll { die, .. }) => die > last,
            (_, next) => matches!(next, Choice::Roll { .. }),
        };
        self.licence.is_some() && (next.step > last.step || next.step == last.step && is_later)
    }

    fn list(&mut self, choice: Choice) {
        let departure = Departure { step: self.step, choice };
        if self.lists(departure) {
            self.account.next.push(departure);
        }
    }
}

impl Kernel {
    pub fn begin_steering(&mut self, order: Order, licence: Option<Licence>) {
        self.plan.is_steered = !order.seeded;
        self.turn.rng.dice = (!order.seeded).then(|| Box::new(Dice::new(self.seed)));
        self.steering = Some(Box::new(Steering {
            made: Vec::new(),
            click: None,
            order,
            licence,
            step: 0,
            used: Troubles::default(),
            timeouts: 0,
            timeouts_before_cycle: 0,
            stop: Instant::NEVER,
            lists_moves: true,
            cuts: Vec::new(),
            account: Steered::default(),
            behind: FxHashSet::default(),
            settings: FxHashMap::default(),
            crashes: Vec::new(),
        }));
        self.load_dice();
    }

    pub fn steering(&mut self) -> &mut Steering {
        self.steering.as_mut().expect("the run is steered")
    }

    /// Leaves the run to itself. What is overdue happens at once.
    pub fn end_steering(&mut self) {
        self.catch_up();
        (self.plan.is_steered, self.turn.rng.dice) = (false, None);
    }

    pub fn catch_up(&mut self) {
        let (items, events) = self.take_agenda();
        items.iter().zip(events).for_each(|(item, event)| self.schedule(Instant(item.due), event));
    }

    /// Whether nothing but messages is waiting.
    pub fn has_only_messages(&self) -> bool {
        let is_message = |event: &Event| matches!(event, Event::Deliver(_) | Event::Check);
        self.wheel.iter().all(|event| is_message(event) || self.is_stale(event))
    }

    fn load_dice(&mut self) {
        let Steering { order, step, made, .. } = self.steering();
        made.resize(order.departures.len(), false);
        if order.seeded {
            return;
        }
        let rolls = order.departures.iter().filter_map(|it| match it.choice {
            Choice::Roll { die, value } if it.step == *step => Some((die, value)),
            _ => None,
        });
        self.turn.rng.dice().loaded = rolls.collect();
    }

    /// Makes the next move. `None` if there is none within the bounds.
    pub fn steer(&mut self) -> Option<Handled> {
        self.load_dice();
        if let Some(handled) = self.move_by_hand() {
            return Some(handled);
        }
        let (mut items, mut events) = self.take_agenda();
        let Some((step, is_normal)) = self.choose(&items) else {
            self.put_back(&items, events);
            return None;
        };
        let words = (!is_normal).then(|| self.describe(step, &items, &events));
        let (before, chosen) = (self.totals.now, place_of(step).map(|place| items[place]));
        self.totals.now = Instant(agenda::advance(&mut items, before.0, step, is_normal));
        words.into_iter().for_each(|words| self.note_departure(words));
        let event = place_of(step).map(|place| match (step, &events[place]) {
            (Move::Repeat(_), &Event::Deliver(it)) => {
                Event::Deliver(InFlight { message: self.outbox.messages.copy(it.message), ..it })
            }
            _ => events.remove(place),
        });
        for (item, event) in items.iter().zip(&events) {
            if let (Event::Deliver(in_flight), true) = (event, item.is_behind) {
                self.steering().behind.insert(in_flight.id);
            }
        }
        if self.totals.now > before || !is_normal {
            self.note_lateness(&items, is_normal);
        }
        self.put_back(&items, events);
        match (step, event.zip(chosen)) {
            (Move::Crash(peer, then), _) => self.crash(PeerId(peer.into()), then),
            (Move::Lose(_), Some((Event::Deliver(in_flight), _))) => {
                let used = &mut self.steering().used;
                used.losses = used.losses.saturating_add(1);
                self.take_carrier(in_flight.id);
                self.discard(in_flight, DropCause::Loss);
            }
            (_, Some((event, item))) => return Some(self.take(step, &item, event)),
            (_, None) => {}
        }
        Some(Handled::Event)
    }

    fn take(&mut self, step: Move, item: &Item, event: Event) -> Handled {
        let lateness = self.totals.now - Instant(item.due);
        self.note_firing(&event);
        self.steering().timeouts += u32::from(item.kind == Kind::Timer);
        match (step, &event) {
            (Move::Repeat(_), Event::Deliver(_)) => {
                let used = &mut self.steering().used;
                used.duplicates = used.duplicates.saturating_add(1);
                self.totals.traffic.duplicated += 1;
            }
            (_, Event::Deliver(in_flight)) if item.is_behind => {
                let mishap = Mishap::Delayed(lateness);
                self.tell_taps_of(in_flight, |envelope| Happening::Mishap { envelope, mishap });
            }
            _ => {}
        }
        self.handle(event)
    }

    /// The move, and whether it is the normal one.
    fn choose(&mut self, items: &[Item]) -> Option<(Move, bool)> {
        let (is_fifo, peers) = (self.wire.settings.is_fifo(), self.totals.population.total);
        let steering = self.steering.as_ref()?;
        let agenda = steering.agenda(items, is_fifo);
        let normal = agenda.normal().filter(|_| !steering.order.seeded);
        if self.totals.work_ended.is_some() && !steering.order.seeded {
            self.steering().account.samples.extend(normal.map(|_| Sample::AFTERMATH));
            return None;
        }
        if steering.step > steering.order.steps && !steering.order.seeded {
            self.steering().account.met_steps = true;
            return None;
        }
        let is_allowed = |step: &Move| match *step {
            Move::Crash(peer, then) => self.may_crash(PeerId(peer.into()), then),
            _ => true,
        };
        // A departure waits if it must, so that a case outlives small changes to its protocol.
        let mut due = steering.order.departures.iter().zip(&steering.made).enumerate();
        let planned = due.find_map(|(index, (departure, &is_made))| {
            let step = (!is_made && departure.step <= steering.step).then_some(departure.choice);
            Some((index, agenda.move_of(step?).filter(is_allowed)?))
        });
        let mut others = Vec::new();
        let is_past = steering.order.departures.last().is_none_or(|it| it.step < steering.step);
        if let Some(licence) = steering.licence.filter(|_| is_past && steering.lists_moves) {
            agenda.moves(licence, steering.used, peers, &mut others);
            others.retain(|step| Some(*step) != normal && is_allowed(step));
        }
        let steering = self.steering();
        others.into_iter().for_each(|step| steering.list(agenda.choice_of(step)));
        steering.account.samples.extend(agenda.has_met_the_stop().then_some(Sample::STOP));
        steering.account.met_timeouts |=
            !agenda.may_time_out && items.iter().any(|it| it.kind == Kind::Timer);
        planned.into_iter().for_each(|(index, _)| steering.made[index] = true);
        let step = planned.map(|(_, step)| step).or(normal)?;
        Some((step, Some(step) == normal))
    }

    /// Accounts for the step's dice, and counts the step.
    pub fn end_step(&mut self) {
        let dice = self.turn.rng.dice();
        let (rolled, has_sampled) = (std::mem::take(&mut dice.rolled), dice.has_sampled());
        dice.spreads.clear();
        for (nth, die) in (0..).zip(rolled) {
            let steering = self.steering();
            let most = steering.licence.unwrap_or_default().most;
            let values = match &die.topic {
                _ if steering.licence.is_some_and(|it| it.spares_dice) => vec![],
                Topic::CrashPoint(open) => open.clone(),
                Topic::RareBranch(_) if steering.used.rare_branches >= most.rare_branches => vec![],
                _ => (1..die.sides).collect(),
            };
            values.into_iter().for_each(|value| steering.list(Choice::Roll { die: nth, value }));
            let peer = die.peer;
            let words = match die.topic {
                _ if die.value == 0 => continue,
                Topic::CrashPoint(_) if steering.cuts.is_empty() => continue,
                Topic::CrashPoint(_) => steering.cuts.remove(0),
                Topic::Draw(value) => format!("{peer} draws {value} from {} values", die.sides),
                Topic::Chance(value) => format!("{peer} draws {value}"),
                Topic::Write(key) => format!("{peer}'s unsynced write of `{key}` is lost"),
                Topic::RareBranch(name) => {
                    steering.used.rare_branches = steering.used.rare_branches.saturating_add(1);
                    format!("{peer} takes the rare branch `{name}`")
                }
            };
            self.note_departure(words);
        }
        let steering = self.steering();
        steering.account.samples.extend(has_sampled.then_some(Sample::DRAW));
        steering.step += 1;
    }

    pub(super) fn note_departure(&mut self, words: String) {
        let (now, steering) = (self.totals.now, self.steering());
        steering.account.departures.push((now, words));
        steering.account.made_at.push(steering.step);
    }

    /// Tells the checkers that excuse a fault's effects of all that is now overdue.
    fn note_lateness(&mut self, items: &[Item], is_normal: bool) {
        let now = self.totals.now;
        let late = items.iter().filter(|it| it.due < now.0 && it.kind != Kind::Planned);
        for item in late.clone() {
            self.history.note_delay((PeerId(item.from), PeerId(item.to)), now, now.0 - item.due);
        }
        let since = late.map(|item| Instant(item.due)).min().or((!is_normal).then_some(now));
        since.into_iter().for_each(|since| self.spells.note_hold_up(since, now));
    }
}

pub(super) fn place_of(step: Move) -> Option<usize> {
    match step {
        Move::Take(place) | Move::Lose(place) | Move::Repeat(place) => Some(place.into()),
        Move::Crash(..) => None,
    }
}
