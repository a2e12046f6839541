//! Turns random loss into the few drops that matter.

use std::collections::BTreeMap;

use super::Shrinker;
use crate::actor::{Instant, PeerId};
use crate::net::DropCause;
use crate::sim::{Case, FaultKind, Happening, Tap};

/// A longer list explains less than the rate of loss did.
const MOST_DROPS_WORTH_LISTING: usize = 40;

/// Notes each message that is lost at random, by its number on its link.
#[derive(Default)]
struct Losses {
    sent_on: BTreeMap<(PeerId, PeerId), u32>,
    drops: Vec<[u32; 3]>,
}

impl Tap for Losses {
    fn on_happening(&mut self, _at: Instant, happening: &Happening) {
        match happening {
            Happening::Send { envelope, .. } => {
                *self.sent_on.entry((envelope.from, envelope.to)).or_default() += 1
            }
            // Such a drop comes straight after its send.
            Happening::Drop { envelope, cause: DropCause::Loss | DropCause::Burst } => {
                self.drops.push([
                    envelope.from.0,
                    envelope.to.0,
                    self.sent_on[&(envelope.from, envelope.to)],
                ]);
            }
            _ => {}
        }
    }
}

impl Shrinker<'_> {
    pub(super) fn pick_out_drops(&mut self) {
        let Ok((_, Losses { drops, .. })) =
            self.subject.run_tapped(&self.best.case, Losses::default())
        else {
            return;
        };
        let random = self.best.clone();
        let list = |case: &mut Case, drops: &[[u32; 3]]| {
            case.drops = Some(drops.to_vec());
            if let Some(storm) = &mut case.chaos {
                storm.loss = 0.0;
                storm.faults.retain(|strike| strike.kind != FaultKind::Loss);
            }
        };
        if drops.is_empty() || !self.attempt(|case| list(case, &drops)) {
            return;
        }
        // Taking one drop away shifts the messages after it, which may free another.
        let mut before = usize::MAX;
        while self.best.case.drops().len() < before {
            before = self.best.case.drops().len();
            self.minimise(self.best.case.drops().to_vec(), list);
            self.remove_planned_faults();
        }
        if before > MOST_DROPS_WORTH_LISTING {
            self.best = random;
        }
    }
}
