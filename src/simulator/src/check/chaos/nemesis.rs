//! The part of chaos that watches a run, and strikes at its rare moments.

use std::time::Duration;

use super::moments::{Moment, Moments, Names, Shape};
use super::strikes::{Scene, weighted};
use super::temper::{Outlook, Temper, between};
use super::{Chaos, log_between, log_uniform, tidy};
use crate::actor::{Instant, PeerId, Rng, mix, nanos};
use crate::input::Span;
use crate::sim::{Case, Deed, Directive, FaultKind, Nemesis, Prompt, Strike, View};

const ON_MESSAGES: [(FaultKind, Purpose); 3] = [
    (FaultKind::Drop, Purpose::Drop),
    (FaultKind::Defer, Purpose::Defer),
    (FaultKind::Repeat, Purpose::Repeat),
];

/// A temper picks other shapes for each of these.
#[derive(Clone, Copy)]
enum Purpose {
    Strike,
    Reunion,
    Ambush,
    Drop,
    Defer,
    Repeat,
}

struct Watcher {
    chaos: Chaos,
    case: Case,
    outlook: Outlook,
    temper: Temper,
    /// How many tempers came before that one.
    front: u64,
    rng: Rng,
    moments: Moments,
    /// The sender of the message that is being handled.
    correspondent: Option<PeerId>,
    /// One length for each power of two in which timers have been set.
    timers: Vec<u64>,
    /// How many faults it has planned on peers or links, and how many on single messages.
    on_peers: Allowance,
    on_messages: Allowance,
    in_force: Vec<Standing>,
    /// The faults of delay, which add up: when each is over at the latest, and the most that it adds.
    delays: Vec<(Duration, Duration)>,
}

struct Allowance {
    /// Of all the faults that are improvised.
    share: f64,
    spent: u32,
}

struct Standing {
    nth: usize,
    ends: Instant,
    /// If it keeps a single message, that message's receiver.
    kept_from: Option<PeerId>,
}

/// The effect at hand.
struct Occasion<'a> {
    view: &'a View<'a>,
    peer: PeerId,
    deed: Deed<'a>,
    moment: Moment,
}

impl Chaos {
    pub(super) fn nemesis(
        &self,
        case: &Case,
        peers: u32,
        names: Option<Names>,
    ) -> Option<Box<dyn Nemesis>> {
        let (outlook, timed) = (Outlook::of(self, case.seed), self.draw(case, peers).faults);
        (outlook.improvised > 0 && peers > 0).then(|| {
            Box::new(Watcher {
                chaos: self.clone(),
                case: case.clone(),
                outlook,
                temper: Temper::of(self, case, Duration::ZERO),
                front: 0,
                rng: Rng::keyed(case.seed, "nemesis", []),
                moments: Moments::new(names),
                correspondent: None,
                timers: Vec::new(),
                on_peers: Allowance { share: 0.35, spent: 0 },
                on_messages: Allowance { share: 0.65, spent: 0 },
                in_force: Vec::new(),
                delays: Vec::from_iter(
                    timed.iter().filter_map(|it| Some((it.at() + it.lasting()?, it.delay?.1))),
                ),
            }) as _
        })
    }
}

impl Nemesis for Watcher {
    fn on_turn(&mut self, prompt: Prompt) {
        self.moments.shape = Shape::of(prompt);
        self.correspondent =
            if let Prompt::Message { from, .. } = prompt { Some(from) } else { None };
    }

    fn on_timer_set(&mut self, length: u64) {
        let is_new = |known: &u64| known.leading_zeros() != length.leading_zeros();
        if length > 0
            && length < nanos(self.chaos.longest_fault())
            && self.timers.iter().all(is_new)
        {
            self.timers.push(length);
        }
    }

    fn on_deed(&mut self, view: &View, peer: PeerId, deed: Deed) -> Vec<Directive> {
        let mut orders = Vec::new();
        if self.outlook.last_strike.is_some_and(|last| view.now() >= Instant::ZERO + last) {
            return orders;
        }
        let now = view.now() - Instant::ZERO;
        let front = now.div_duration_f64(self.outlook.front) as u64;
        if std::mem::replace(&mut self.front, front) != front {
            self.temper = Temper::of(&self.chaos, &self.case, now);
        }
        let at = &Occasion { view, peer, deed, moment: self.moments.note(view.now(), peer, deed) };
        let (shape, rarity) = (at.moment.shape, at.moment.rarity);
        let Temper { fury, focus, breadth, ambush, reunion, .. } = self.temper;
        for (purpose, likelihood, kept_from) in
            [(Purpose::Reunion, reunion, None), (Purpose::Ambush, ambush, Some(peer))]
        {
            if rarity > 1.0 && self.is_chosen(shape, purpose, 0.3) && self.rng.chance(likelihood) {
                self.end(at, kept_from, &mut orders);
            }
        }
        // A short run has few moments, so the first ones count for more.
        let fury = fury + 0.3 / (self.moments.seen as f64 + 5.0);
        let is_struck = self.is_chosen(shape, Purpose::Strike, breadth)
            && self.has_room(&self.on_peers, now)
            && self.rng.chance((fury / breadth * at.moment.weight(focus)).min(0.9));
        if is_struck || self.is_aimed_at(deed) {
            self.strike_peers(at, &mut orders);
        }
        if let Deed::Send(envelope) = deed
            && envelope.to.0 < view.population().total
        {
            self.strike_message(at, envelope.to, &mut orders);
        }
        orders
    }
}

impl Watcher {
    /// Whether a shape is among the share that this seed picks for a purpose.
    fn is_chosen(&self, shape: u64, purpose: Purpose, share: f64) -> bool {
        (mix(mix(self.temper.key, purpose as u64), shape) as f64) < share * u64::MAX as f64
    }

    fn is_aimed_at(&mut self, deed: Deed) -> bool {
        let (Deed::Observe(name), triggers) = (deed, &self.chaos.triggers) else { return false };
        let aim = triggers.iter().find(|(wanted, _)| wanted == name);
        aim.is_some_and(|&(_, count)| {
            self.rng.chance(3.0 / (triggers.len() as f64 * f64::from(count)).max(4.0))
        })
    }

    /// Faults are let out over the whole window, or a busy protocol would have them all at once.
    fn has_room(&self, allowance: &Allowance, now: Duration) -> bool {
        let passed = now.div_duration_f64(self.chaos.window).min(1.0);
        let share = allowance.share * (0.2 + 0.8 * passed);
        f64::from(allowance.spent) < share * f64::from(self.outlook.improvised)
    }

    /// What draws a fault's kind and shape: often the same as at the last such moment.
    fn habit(&mut self, shape: u64) -> Rng {
        let is_habitual = self.rng.chance(self.temper.habit);
        Rng::from_key(if is_habitual { mix(self.temper.key, shape) } else { self.rng.next_u64() })
    }

    fn strike_peers(&mut self, at: &Occasion, orders: &mut Vec<Directive>) {
        let habit = &mut self.habit(at.moment.shape);
        let Some(&kind) = habit.pick(&self.temper.kinds) else { return };
        let (peers, trip) = (at.view.population().total, self.trip(at));
        let other =
            if let Deed::Send(envelope) = at.deed { Some(envelope.to) } else { self.correspondent };
        let other = other
            .map(|it| it.0)
            .filter(|&it| it < peers)
            .unwrap_or(self.rng.below(peers.into()) as u32);
        // At once, while what was just sent is on its way, or in the exchange that follows.
        let after = match weighted(habit, [2.0, 1.0, 2.5]) {
            0 => Duration::ZERO,
            1 => trip / 100,
            _ => log_uniform(&mut self.rng, trip / 2, trip * 3),
        };
        let [blink, timer, long] = self.temper.lengths;
        // A fault that a rare moment is to end must last until one comes.
        let lengths = [blink, timer, long + if self.temper.reunion > 0.0 { 1.0 } else { 0.0 }];
        let (lasting, beat) = (self.length(habit, trip, lengths), self.beat(trip));
        let circle =
            Some(at.view.group_of(at.peer)).filter(|it| it.len() > 1 && habit.chance(0.75));
        let scene = Scene {
            subject: at.peer.0,
            other,
            peers,
            circle: circle.unwrap_or(0..peers),
            lasting,
            beat,
        };
        let mut strike = self.chaos.strike(kind, &scene, habit, &mut self.rng);
        // A fierce storm does little more lasting harm than a mild one.
        self.chaos.worsen(
            &mut strike,
            peers,
            0.7 / f64::from(1 + self.on_peers.spent),
            &mut self.rng,
        );
        if !at.view.can_spare(&strike) {
            return;
        }
        if self.rng.chance(self.temper.relief) {
            self.end(at, None, orders);
        }
        let is_standing = |it: &&Standing| it.kept_from.is_none() && it.ends > at.view.now();
        if self.in_force.iter().filter(is_standing).count() < self.temper.most_at_once {
            orders.extend(self.order(at, strike, tidy(after), None));
        }
    }

    fn strike_message(&mut self, at: &Occasion, to: PeerId, orders: &mut Vec<Directive>) {
        let Temper { mishaps, message_breadth: breadth, message_focus: focus, .. } = self.temper;
        for ((kind, purpose), share) in ON_MESSAGES.into_iter().zip(mishaps) {
            let likelihood = || (share / breadth * at.moment.weight(focus)).min(0.7);
            if share == 0.0
                || !self.is_chosen(at.moment.sort, purpose, breadth)
                || !self.has_room(&self.on_messages, at.view.now() - Instant::ZERO)
                || !self.rng.chance(likelihood())
            {
                continue;
            }
            let (habit, trip) = (&mut self.habit(at.moment.sort), self.trip(at));
            let wait = self.length(
                habit,
                trip,
                [1.0, 2.0, if self.temper.ambush > 0.0 { 5.0 } else { 1.0 }],
            );
            let lasting = match (kind, at.view.network().is_fifo()) {
                (FaultKind::Defer, true) => continue,
                (FaultKind::Drop, _) | (_, true) => None,
                (FaultKind::Repeat, _) if habit.chance(0.3) => None,
                _ => Some(Span(wait + trip)),
            };
            let strike = Strike { lasting, ..Strike::new(kind, Duration::ZERO) };
            return orders.extend(self.order(at, strike, Duration::ZERO, Some(to)));
        }
    }

    /// About how long a message takes.
    fn trip(&self, at: &Occasion) -> Duration {
        let next = PeerId((at.peer.0 + 1) % at.view.population().total);
        let latency = at.view.network().median_latency(at.view.seed(), at.peer, next);
        latency.max(self.chaos.window / 100_000).max(Duration::from_micros(1))
    }

    /// A time for which the protocol waits, and more often a long one.
    fn beat(&mut self, trip: Duration) -> Duration {
        let longest = self.timers.iter().max().map(|&it| Duration::from_nanos(it));
        if longest.is_none() || self.temper.counts_ticks {
            let least = longest.unwrap_or(3 * trip);
            return log_between(
                least,
                least.max(self.chaos.longest_fault() / 10),
                self.temper.patience,
            );
        }
        let pair = [(); 2].map(|()| self.rng.pick(&self.timers).copied());
        let beat = if self.rng.chance(0.4) { pair[0].max(pair[1]) } else { pair[0] };
        Duration::from_nanos(beat.unwrap_or_default())
    }

    fn length(&mut self, habit: &mut Rng, trip: Duration, weights: [f64; 3]) -> Duration {
        let (beat, longest) = (self.beat(trip), self.chaos.longest_fault());
        match weighted(habit, weights) {
            0 => log_uniform(&mut self.rng, trip / 20, trip * 2),
            1 => tidy(beat.mul_f64(between(&mut self.rng, 0.75, 4.5))),
            _ => log_uniform(&mut self.rng, beat, beat.max(longest / 4)),
        }
        .min(longest)
    }

    /// Ends the faults of peers and links or, for a peer, those that keep a message from it.
    fn end(&mut self, at: &Occasion, kept_from: Option<PeerId>, orders: &mut Vec<Directive>) {
        self.in_force.retain(|it| it.ends > at.view.now());
        let trip = if self.in_force.is_empty() { return } else { nanos(self.trip(at)) };
        for Standing { nth, .. } in self.in_force.extract_if(.., |it| it.kept_from == kept_from) {
            // At an odd nanosecond, so that its order among the events of its instant cannot matter.
            orders.push(Directive::End(
                nth,
                Duration::from_nanos(1 + self.rng.below(trip.max(1 << 20))),
            ));
        }
    }

    /// Ties a fault to the effect at hand, and has it end within the window.
    fn order(
        &mut self,
        at: &Occasion,
        mut strike: Strike,
        after: Duration,
        receiver: Option<PeerId>,
    ) -> Option<Directive> {
        let now = at.view.now() - Instant::ZERO;
        // What a fault has delayed is still under way after it, and may hold up what follows.
        let delayed: Duration = self.delays.iter().map(|&(_, most)| most).sum();
        self.delays.retain(|&(over, _)| over + delayed > now);
        if strike.delay.is_some_and(|delay| delayed + delay.1 > self.chaos.longest_fault() / 4) {
            return None;
        }
        if self.chaos.longest.is_none() {
            let mut overhang = after + strike.delay.map_or(Duration::ZERO, |delay| delay.1);
            if strike.delay.is_some() || receiver.is_some() {
                overhang += delayed;
            }
            let room = self.chaos.window.checked_sub(now + overhang + Duration::from_micros(2))?;
            strike.lasting = strike.lasting.map(|Span(lasting)| Span(lasting.min(tidy(room))));
            let last = self.chaos.window - overhang - strike.lasting().unwrap_or_default();
            strike.until = Some(Span(last.min(self.outlook.last_strike?)));
        }
        let planned = (self.on_peers.spent + self.on_messages.spent) as usize;
        if planned >= self.outlook.room || strike.lasting() == Some(Duration::ZERO) {
            return None;
        }
        let mut on = self.moments.trigger(at.peer, at.deed, at.moment.sort);
        on.after = (!after.is_zero()).then_some(Span(after));
        (strike.at, strike.on) = (Span(now), Some(on));
        let ends = strike.lasting().map(|lasting| at.view.now() + after + lasting);
        self.in_force.extend(ends.map(|ends| Standing { nth: planned, ends, kept_from: receiver }));
        self.delays.extend(ends.zip(strike.delay).map(|(ends, it)| (ends - Instant::ZERO, it.1)));
        let allowance = if receiver.is_some() { &mut self.on_messages } else { &mut self.on_peers };
        allowance.spent += 1;
        Some(Directive::Strike(Box::new(strike)))
    }
}
