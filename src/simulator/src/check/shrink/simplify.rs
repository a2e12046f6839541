//! Plainer faults: fewer peers, shorter and rounder times, and a time in place of a trigger.

use std::time::Duration;

use super::Shrinker;
use super::strikes::strikes_of;
use crate::actor::{Instant, nanos};
use crate::input::{Span, SpanRange};
use crate::sim::{Role, Strike};

const MILLISECOND: u64 = 1_000_000;

impl Shrinker<'_> {
    pub(super) fn simplify_strikes(&mut self) {
        for index in 0..self.best.case.strikes().len() {
            self.pin_down(index);
            self.change(index, |strike| (strike.every, strike.times) = (None, None));
            self.change(index, |strike| strike.direction = None);
            self.change(index, |strike| strike.towards = None);
            self.change(index, |strike| strike.wipe = false);
            self.change(index, |strike| strike.on.iter_mut().for_each(|on| on.after = None));
            let lower = |count: Option<u32>| count.map(|count| count.max(2) - 1);
            while self.change(index, |strike| strike.count = lower(strike.count)) {}
            while self
                .change(index, |strike| strike.on.iter_mut().for_each(|on| on.nth = lower(on.nth)))
            {
            }
            self.minimise(
                self.best.case.strikes()[index].peers.clone().unwrap_or_default(),
                |case, kept| {
                    if !kept.is_empty() {
                        strikes_of(case)[index].peers = Some(kept.to_vec());
                    }
                },
            );
            self.shorten(index);
            self.round_start(index);
        }
    }

    fn change(&mut self, index: usize, change: impl FnOnce(&mut Strike)) -> bool {
        self.attempt(|case| change(&mut strikes_of(case)[index]))
    }

    /// Steps down through 1, 2 and 5 times the powers of ten, as far as a millisecond.
    fn shorten(&mut self, index: usize) {
        let rounder = |time: Duration| {
            let steps =
                (0..12).flat_map(|power| [1, 2, 5].map(|it| it * MILLISECOND * 10_u64.pow(power)));
            steps.take_while(|&step| step < nanos(time)).last().map_or(time, Duration::from_nanos)
        };
        while self.change(index, |it| it.lasting = it.lasting.map(|Span(time)| Span(rounder(time))))
        {
        }
        let shorter = |SpanRange(least, most)| SpanRange(least, rounder(most).max(least));
        while self.change(index, |it| it.delay = it.delay.map(shorter)) {}
        self.change(index, |it| {
            it.lasting = it
                .lasting
                .map(|time| down(time, MILLISECOND))
                .filter(|it| !it.0.is_zero())
                .or(it.lasting)
        });
    }

    /// Downwards, since a fault that ended later might itself make a goal miss its deadline.
    fn round_start(&mut self, index: usize) {
        self.change(index, |strike| {
            strike.at = if strike.on.is_some() { Span::default() } else { strike.at }
        });
        for unit in [1000 * MILLISECOND, 100 * MILLISECOND, MILLISECOND] {
            self.change(index, |strike| strike.at = down(strike.at, unit));
        }
    }

    /// Puts the time and the peers that a fault had in place of its trigger and its role. One that
    /// needs its very moment keeps its trigger, which says more than a time.
    fn pin_down(&mut self, index: usize) {
        let (strike, fired) =
            (&self.best.case.strikes()[index], self.strike_reports().get(index).cloned());
        let Some(fired) = fired.filter(|_| strike.on.is_some() && !strike.kind.is_on_one_message())
        else {
            return;
        };
        let Some(at) = fired.at.map(|at| at - Instant::ZERO) else { return };
        self.change(index, |strike| {
            let later = down(Span(at), MILLISECOND).0 + Duration::from_nanos(MILLISECOND);
            (strike.at, strike.on, strike.until) = (Span(later), None, None);
            if strike.role.take_if(|role| *role != Role::Everyone).is_some() {
                strike.peers = Some(fired.peers.iter().map(|peer| peer.0).collect());
            }
        });
    }
}

fn down(Span(time): Span, unit: u64) -> Span {
    Span(Duration::from_nanos(nanos(time) / unit * unit))
}
