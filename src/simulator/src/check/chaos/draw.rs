//! Draws faults from a seed.

use std::time::Duration;

use super::{Chaos, MOST_DRIFT, hundredths, log_between, tidy};
use crate::actor::Rng;
use crate::input::{Share, SignedSpan, Span, SpanRange};
use crate::sim::{Condition, Direction, EffectKind, FaultKind, Role, Storm, Strike};

impl Chaos {
    #[doc(hidden)]
    pub fn draw(&self, seed: u64, peers: u32) -> Storm {
        let rng = &mut Rng::keyed(seed, "chaos", []);
        // A few kinds at full strength meet more corners than all kinds a little.
        let mut kinds = Vec::from_iter(self.kinds.iter().copied().filter(|_| rng.chance(0.4)));
        let crashes = self.kinds.contains(&FaultKind::Crash) && rng.chance(0.3);
        kinds.extend(crashes.then_some(FaultKind::Crash));
        if kinds.is_empty() {
            kinds.extend(rng.pick(&self.kinds));
        }
        let mut share = |on: bool| {
            if on && rng.chance(0.3) { hundredths(0.01 + 0.14 * rng.unit()) } else { 0.0 }
        };
        let (loss, duplicate) = (share(self.steady_loss), share(self.duplicates));
        // Steady loss is also tried alone, since checkers demand more when nothing else fails.
        let least = u64::from(loss == 0.0).min(self.most_faults.into());
        let count = least + rng.below(u64::from(self.most_faults) + 1 - least);
        let mut faults: Vec<Strike> = Vec::new();
        for _ in 0..if peers == 0 { 0 } else { count } {
            let Some(&kind) = rng.pick(&kinds) else { break };
            faults.push(self.draw_strike(rng, kind, peers, faults.last()));
        }
        self.confine(&mut faults);
        if let Some(peer) = self.restarted.filter(|_| rng.chance(0.25)) {
            let mut strike = self.draw_moment(rng, FaultKind::Crash, faults.last());
            let longest = self.longest.unwrap_or(self.window);
            strike.lasting = Some(Span(log_uniform(rng, longest / 300, longest)));
            faults.push(Strike { peers: Some(vec![peer.0]), within_budget: false, ..strike });
        }
        Storm { faults, loss, duplicate, ..Storm::default() }
    }

    fn draw_strike(
        &self,
        rng: &mut Rng,
        kind: FaultKind,
        peers: u32,
        previous: Option<&Strike>,
    ) -> Strike {
        let mut strike = self.draw_moment(rng, kind, previous);
        strike.within_budget = !self.beyond_budget;
        if kind == FaultKind::Join {
            return Strike { count: Some(1 + rng.below(4) as u32), ..strike };
        }
        let on_links = kind.is_on_network();
        let is_aimed = strike.on.as_ref().is_some_and(|on| on.observation.is_some());
        if kind == FaultKind::Crash && !is_aimed && rng.chance(0.4) {
            self.place_within_handler(rng, &mut strike);
        } else if matches!(kind, FaultKind::Loss | FaultKind::Delay) && rng.chance(0.5) {
            strike.role = Some(Role::Everyone);
        } else if let Some(trigger) = strike.on.as_ref().filter(|_| rng.chance(0.6)) {
            let at_receiver = trigger.counts_messages() && rng.chance(0.5);
            strike.role = Some(if at_receiver { Role::Receiver } else { Role::Sender });
        } else {
            let several = rng.chance(if on_links || self.beyond_budget { 0.7 } else { 0.25 });
            let count =
                if several { 1 + rng.below(u64::from(peers).div_ceil(2).min(64) + 1) } else { 1 };
            strike.peers = Some((0..count).map(|_| rng.below(peers.into()) as u32).collect());
            strike.fit(peers);
        }
        if on_links && rng.chance(0.3) {
            strike.direction = rng.pick(&[Direction::Out, Direction::In]).copied();
        }
        let room =
            self.longest.unwrap_or(self.window.saturating_sub(strike.until.unwrap_or(strike.at).0));
        let lasting = log_uniform(rng, room / 300, room);
        strike.lasting = Some(Span(lasting));
        match kind {
            FaultKind::Crash | FaultKind::Leave => {
                strike.wipe = self.wipes && rng.chance(0.5);
                strike.lasting.take_if(|_| self.for_good && rng.chance(0.3));
            }
            FaultKind::Partition
                if strike.on.is_none()
                    && !lasting.is_zero()
                    && lasting * 8 <= room
                    && rng.chance(0.5) =>
            {
                (strike.every, strike.times) =
                    (Some(Span(lasting * 2)), Some(2 + rng.below(3) as u32));
            }
            FaultKind::Slow => {
                strike.factor = Some(2.0 + rng.below(19) as f64);
                strike.lag = Some(Span(log_uniform(rng, room / 100_000, room / 2000)));
            }
            FaultKind::Clock => {
                let offset = log_uniform(rng, room / 1000, room).as_nanos() as i64;
                strike.offset = Some(SignedSpan(if rng.chance(0.5) { offset } else { -offset }));
                strike.offset.take_if(|_| !self.clock_jumps);
                strike.drift = Some(hundredths(2.0 * MOST_DRIFT * rng.unit() - MOST_DRIFT));
            }
            FaultKind::Loss => strike.loss = Some(Share(hundredths(0.05 + 0.85 * rng.unit()))),
            FaultKind::Delay => {
                strike.delay =
                    Some(SpanRange(Duration::ZERO, log_uniform(rng, room / 1000, room / 10)))
            }
            _ => {}
        }
        strike
    }

    /// Has a crash fall just after one of a handler's effects.
    fn place_within_handler(&self, rng: &mut Rng, strike: &mut Strike) {
        // Calls on the disk may be few among the sends, and are where a crash does most harm.
        let (effect, most) = match rng.below(6) {
            0 => (EffectKind::Write, 6),
            1 => (EffectKind::Sync, 6),
            _ => (EffectKind::Any, 30),
        };
        strike.on = Some(Condition::of_effect(effect, 1 + rng.below(most) as u32));
        strike.until = self.longest.is_none().then(|| Span(self.window.mul_f64(0.8)));
        strike.role = Some(Role::Sender);
        if rng.chance(0.3) {
            strike.at = Span(Duration::ZERO);
        }
    }

    fn draw_moment(&self, rng: &mut Rng, kind: FaultKind, previous: Option<&Strike>) -> Strike {
        let last_start = self.window.mul_f64(if self.longest.is_some() { 1.0 } else { 0.75 });
        let mut strike = Strike::new(kind, Duration::ZERO);
        if let Some(previous) = previous.filter(|_| rng.chance(0.35)) {
            // A second fault during the recovery from the first is where protocols are weakest.
            strike.on = previous.on.clone().map(|trigger| Condition {
                nth: Some(trigger.nth() + rng.below(8) as u32),
                ..trigger
            });
            let gap = if strike.on.is_some() {
                Duration::ZERO
            } else {
                log_uniform(rng, last_start / 1000, last_start / 4)
            };
            strike.at = Span((previous.at.0 + gap).min(last_start));
        } else if let Some((name, count)) = rng.pick(&self.triggers).filter(|_| rng.chance(0.6)) {
            strike.on =
                Some(Condition::counting(Some(name), 1 + rng.below((*count).into()) as u32));
        } else {
            // Many protocols do their work at the very start, so early moments get their share.
            let at = if rng.chance(0.5) {
                log_uniform(rng, last_start / 1000, last_start)
            } else {
                tidy(rng.duration(Duration::ZERO..last_start))
            };
            strike.at = Span(at);
            if self.longest.is_none() && rng.chance(0.6) {
                strike.at = Span(if rng.chance(0.3) { Duration::ZERO } else { at });
                strike.on = Some(Condition::counting(None, 1 + rng.below(30) as u32));
            }
        }
        if self.longest.is_none() && strike.on.is_some() {
            strike.until = Some(Span(self.window.mul_f64(0.8)));
        }
        strike
    }
}

/// As likely in each power of ten as in the next.
fn log_uniform(rng: &mut Rng, least: Duration, most: Duration) -> Duration {
    log_between(least, most, rng.unit())
}
