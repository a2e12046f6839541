//! Takes events in the order that a case has chosen, in place of the order of their times.

use rustc_hash::{FxHashMap, FxHashSet};

use super::plan::Shot;
use super::{Event, Handled, InFlight, Kernel};
use crate::actor::{Dice, Instant, PeerId, Topic};
use crate::net::DropCause;
use crate::sim::agenda::{self, Agenda, Item, Move};
use crate::sim::order::{Choice, Departure, Kind, Licence, Order, Return, Troubles};
use crate::sim::{Fault, FaultKind, Happening, Mishap, Steered, Strike};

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
    made: Vec<bool>,
    /// This step's crashes within handlers, in words.
    cuts: Vec<String>,
    /// The messages that have been overtaken.
    behind: FxHashSet<u64>,
    /// By peer, life and serial.
    pub(super) settings: FxHashMap<(PeerId, u32, u32), Setting>,
    /// The faults that are its own crashes.
    pub(super) crashes: Vec<usize>,
}

/// How a timer was set: in which of its peer's turns, and for at least and at most how long.
#[derive(Clone, Copy)]
pub(super) struct Setting {
    turn: u64,
    serial: u32,
    pub after: u64,
    pub least: u64,
    pub most: u64,
}

impl Setting {
    /// Whether this timer runs out before the other in any run.
    pub fn precedes(&self, other: &Self) -> bool {
        self.turn <= other.turn && self.most < other.least
            || self.serial < other.serial && self.most <= other.least
    }
}

impl Steering {
    pub fn agenda<'a>(&self, items: &'a [Item], is_fifo: bool) -> Agenda<'a> {
        let may_time_out = self.order.timeouts.is_none_or(|most| self.timeouts < most);
        Agenda { items, is_fifo, may_time_out, stop: self.stop.0 }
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
        self.plan.is_steered = true;
        self.turn.rng.dice = Some(Box::new(Dice::new(self.seed)));
        self.steering = Some(Box::new(Steering {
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
            made: Vec::new(),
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

    fn load_dice(&mut self) {
        let Steering { order, step, made, .. } = self.steering();
        made.resize(order.departures.len(), false);
        let rolls = order.departures.iter().filter_map(|it| match it.choice {
            Choice::Roll { die, value } if it.step == *step => Some((die, value)),
            _ => None,
        });
        self.turn.rng.dice().loaded = rolls.collect();
    }

    /// Empties the wheel, of all but the monitors' alarms.
    pub(super) fn take_agenda(&mut self) -> (Vec<Item>, Vec<Event>) {
        let mut waiting = Vec::new();
        for (due, event) in self.wheel.extract(|_| true) {
            match event {
                Event::Check if due > self.totals.now.0 => self.wheel.push(due, event),
                Event::Check => {}
                _ if self.is_stale(&event) => {}
                _ => waiting.push((self.item_of(due, &event), event)),
            }
        }
        waiting.sort_by_key(|(item, event)| (item.rank(), age(event)));
        let settings = Vec::from_iter(waiting.iter().map(|(_, event)| self.setting_of(event)));
        for place in 0..waiting.len() {
            let (peer, Some(setting)) = (waiting[place].0.to, settings[place]) else { continue };
            let others = waiting.iter().zip(&settings).filter(|((item, _), _)| item.to == peer);
            waiting[place].0.is_blocked =
                others.flat_map(|(_, other)| other).any(|other| other.precedes(&setting));
        }
        waiting.into_iter().unzip()
    }

    pub(super) fn put_back(&mut self, items: &[Item], events: Vec<Event>) {
        items.iter().zip(events).for_each(|(item, event)| self.wheel.push(item.due, event));
    }

    fn item_of(&self, due: u64, event: &Event) -> Item {
        let steering = self.steering.as_ref().expect("the run is steered");
        let (kind, from, to) = match *event {
            Event::Deliver(InFlight { from, to, .. }) => (Kind::Message, from, to),
            Event::Timer { peer, .. } => (Kind::Timer, peer, peer),
            Event::Wake(peer) => (Kind::Work, peer, peer),
            Event::FaultEnds { fault, .. } if steering.crashes.contains(&fault) => {
                let peer = self.plan.strike(fault).peers().next().unwrap_or(PeerId(0));
                (Kind::Restart, peer, peer)
            }
            _ => (Kind::Planned, PeerId(0), PeerId(0)),
        };
        let is_behind = matches!(event, Event::Deliver(it) if steering.behind.contains(&it.id));
        Item { due, id: 0, from: from.0, to: to.0, kind, is_blocked: false, is_behind }
    }

    pub(super) fn setting_of(&self, event: &Event) -> Option<Setting> {
        let Event::Timer { peer, life, token } = *event else { return None };
        self.steering.as_ref()?.settings.get(&(peer, life, token.serial)).copied()
    }

    #[cold]
    pub(super) fn note_setting(&mut self, id: PeerId, serial: u32, after: u64) {
        let spread = self.turn.rng.dice().spreads.iter().find(|spread| spread[0] == after);
        let [_, least, most] = spread.copied().unwrap_or([after; 3]);
        let (life, turn) = (self.peers[id.index()].starts, self.peers[id.index()].turns);
        let setting = Setting { turn, serial, after, least, most };
        self.steering().settings.insert((id, life, serial), setting);
    }

    /// Makes the next move. `None` if there is none within the bounds.
    pub fn steer(&mut self) -> Option<Handled> {
        self.load_dice();
        let (mut items, mut events) = self.take_agenda();
        let Some((step, is_normal)) = self.choose(&items) else {
            self.put_back(&items, events);
            return None;
        };
        if !is_normal {
            let words = self.describe(step, &items, &events);
            self.note_departure(words);
        }
        let (before, chosen) = (self.totals.now, place_of(step).map(|place| items[place]));
        self.totals.now = Instant(agenda::advance(&mut items, before.0, step, is_normal));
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
        let normal = agenda.normal();
        if self.totals.work_ended.is_some() {
            return None;
        }
        if steering.step > steering.order.steps {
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
        steering.account.met_timeouts |=
            !agenda.may_time_out && items.iter().any(|it| it.kind == Kind::Timer);
        planned.into_iter().for_each(|(index, _)| steering.made[index] = true);
        let step = planned.map(|(_, step)| step).or(normal)?;
        Some((step, Some(step) == normal))
    }

    fn crash_of(&self, peer: PeerId, then: Return) -> Strike {
        let downtime = self.steering.as_ref().map(|steering| steering.order.downtime);
        Strike {
            peers: Some(vec![peer.0]),
            lasting: downtime.filter(|_| then != Return::Never),
            wipe: then == Return::Wiped,
            within_budget: true,
            ..Strike::new(FaultKind::Crash, self.totals.now - Instant::ZERO)
        }
    }

    pub fn may_crash(&self, peer: PeerId, then: Return) -> bool {
        self.view().can_spare(&self.crash_of(peer, then))
    }

    /// It strikes once the monitors have heard what came before, as a triggered fault does.
    fn crash(&mut self, peer: PeerId, then: Return) {
        let fault = self.enlist(Fault::from(self.crash_of(peer, then)));
        self.plan.triggered.push_front(Shot { fault, peers: vec![peer], cuts_handler: true });
        let steering = self.steering();
        steering.crashes.push(fault);
        steering.used.crashes = steering.used.crashes.saturating_add(1);
    }

    /// After how many of its effects the handler that has just run is to crash, and what follows.
    #[cold]
    pub(super) fn roll_crash_point(&mut self, peer: PeerId, effects: u32) -> Option<(u32, Return)> {
        let kinds = Return::ALL.len() as u32;
        let sides = 1 + effects.checked_sub(1).filter(|&points| points > 0)? * kinds;
        let point =
            |value: u32| (value.div_ceil(kinds), Return::ALL[((value - 1) % kinds) as usize]);
        let Steering { licence, used, .. } = *self.steering();
        let licence = licence.filter(|it| used.crashes < it.most.crashes);
        let returns = licence.into_iter().flat_map(Licence::returns);
        let returns = Vec::from_iter(returns.filter(|&then| self.may_crash(peer, then)));
        let open = (1..sides).filter(|&value| returns.contains(&point(value).1)).collect();
        let value = self.turn.rng.dice().roll(sides, |_| Topic::CrashPoint(open));
        (value > 0).then(|| point(value)).filter(|&(_, then)| self.may_crash(peer, then))
    }

    #[cold]
    pub(super) fn crash_within_handler(
        &mut self,
        peer: PeerId,
        (done, then): (u32, Return),
        of: u32,
    ) {
        let fate = fate(then);
        let words = format!("{peer} crashes after {done} of its handler's {of} effects{fate}");
        self.steering().cuts.push(words);
        self.crash(peer, then);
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
        steering.account.has_sampled |= has_sampled;
        steering.step += 1;
    }

    fn note_departure(&mut self, words: String) {
        let now = self.totals.now;
        self.steering().account.departures.push((now, words));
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

    fn describe(&self, step: Move, items: &[Item], events: &[Event]) -> String {
        let name = |place: usize| match events[place] {
            Event::Deliver(InFlight { from, to, message, .. }) => {
                let name = self.outbox.messages.content(message).type_path();
                format!("`{name}` from {from} to {to}")
            }
            Event::Timer { peer, token, .. } => {
                let process = self.peers[peer.index()].process.as_ref();
                let name = process.and_then(|it| it.timer(token)).unwrap_or(&());
                format!("{peer}'s timer `{name:?}`")
            }
            Event::Wake(peer) => format!("the end of {peer}'s work"),
            Event::Script(_) => "the test's script".to_owned(),
            _ if items[place].kind == Kind::Restart => {
                format!("the restart of {}", PeerId(items[place].to))
            }
            _ => "a planned fault".to_owned(),
        };
        let normal = self.steering.as_ref().and_then(|steering| {
            place_of(steering.agenda(items, self.wire.settings.is_fifo()).normal()?)
        });
        let early = |place| {
            let normal = normal.filter(|&normal| normal != place);
            normal.map(|normal| format!(" before {}", name(normal))).unwrap_or_default()
        };
        match (step, place_of(step).unwrap_or_default()) {
            (Move::Take(_), place) => format!("{} comes{}", name(place), early(place)),
            (Move::Lose(_), place) => format!("{} is lost", name(place)),
            (Move::Repeat(_), place) => {
                format!("{} arrives{}, and a copy follows", name(place), early(place))
            }
            (Move::Crash(peer, then), _) => {
                format!("{} crashes{}", PeerId(peer.into()), fate(then))
            }
        }
    }
}

fn fate(then: Return) -> &'static str {
    match then {
        Return::Restarts => "",
        Return::Wiped => ", and loses its disk",
        Return::Never => ", for good",
    }
}

fn place_of(step: Move) -> Option<usize> {
    match step {
        Move::Take(place) | Move::Lose(place) | Move::Repeat(place) => Some(place.into()),
        Move::Crash(..) => None,
    }
}

/// Tells apart the events of one rank, oldest first.
pub(super) fn age(event: &Event) -> (u8, u64) {
    match *event {
        Event::Deliver(InFlight { id, .. }) => (0, id),
        Event::Timer { life, token, .. } => (0, u64::from(life) << 32 | u64::from(token.serial)),
        Event::FaultEnds { fault, .. } => (1, fault as u64),
        Event::FaultBegins(fault) | Event::FaultTriggered { fault, .. } => (2, fault as u64),
        Event::Churn(peer) => (3, peer.0.into()),
        Event::Script(key) => (4, key),
        _ => (5, 0),
    }
}
