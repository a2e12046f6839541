//! Turns random duplicates and delays into faults on the few messages that matter.

use std::time::Duration;

use super::strikes::strikes_of;
use super::{MOST_WORTH_LISTING, Shrinker};
use crate::actor::{Address, Instant};
use crate::check::chaos::{Moments, Names};
use crate::input::Span;
use crate::sim::{Deed, Disturbance, FaultKind, Happening, Mishap, Strike, Tap};

/// With more, each run would spend its time on their triggers.
const MOST_PICKED_OUT: usize = 2000;

struct Mishaps {
    moments: Moments,
    /// The sort of the last message.
    sort: u64,
    repeats: Vec<Strike>,
    delays: Vec<Strike>,
}

impl Tap for Mishaps {
    fn on_happening(&mut self, at: Instant, happening: &Happening) {
        match *happening {
            Happening::Send { envelope, .. } if envelope.from.address() != Address::OUTSIDE => {
                self.sort = self.moments.note(at, envelope.from, Deed::Send(envelope)).sort;
            }
            Happening::Mishap { envelope, mishap } if mishap != Mishap::Kept => {
                let on = Some(self.moments.trigger(envelope.from, Deed::Send(envelope), self.sort));
                let repeat = Strike { on, ..Strike::new(FaultKind::Repeat, at - Instant::ZERO) };
                let (strikes, strike) = match mishap {
                    Mishap::Delayed(delay) => {
                        let lasting = Some(Span(delay));
                        (&mut self.delays, Strike { kind: FaultKind::Defer, lasting, ..repeat })
                    }
                    _ => (&mut self.repeats, repeat),
                };
                if strikes.len() <= MOST_PICKED_OUT {
                    strikes.push(strike);
                }
            }
            _ => {}
        }
    }
}

impl Shrinker<'_> {
    fn mishaps(&self) -> Option<Mishaps> {
        // A scenario may not know its messages' names, so none is given.
        let moments = Moments::new(Some(Names { messages: Vec::new(), observations: Vec::new() }));
        let tap = Mishaps { moments, sort: 0, repeats: Vec::new(), delays: Vec::new() };
        self.subject.run_tapped(&self.best.case, tap).ok().map(|(_, tap)| tap)
    }

    pub(super) fn pick_out_repeats(&mut self) {
        let Some(Mishaps { repeats, .. }) = self.mishaps() else { return };
        if (1..=MOST_PICKED_OUT).contains(&repeats.len()) {
            self.itemise(MOST_WORTH_LISTING, |case| {
                strikes_of(case).extend(repeats);
                case.without.insert(Disturbance::Duplicates);
                case.chaos.iter_mut().for_each(|storm| storm.duplicate = 0.0);
            });
        }
    }

    pub(super) fn pick_out_delays(&mut self) {
        let is_delay = |strike: &Strike| strike.kind == FaultKind::Delay;
        let has_delay = self.best.case.strikes().iter().any(is_delay);
        let Some(Some(Mishaps { mut delays, .. })) = has_delay.then(|| self.mishaps()) else {
            return;
        };
        let Some(last) = delays.last().map(Strike::at) else { return };
        delays.iter_mut().for_each(|it| it.until = Some(Span(last + Duration::from_nanos(1))));
        if delays.len() <= MOST_PICKED_OUT {
            self.itemise(2, |case| {
                strikes_of(case).retain(|strike| !is_delay(strike));
                strikes_of(case).extend(delays);
            });
        }
    }
}
