//! Turns random loss into the few drops that matter.

use std::collections::BTreeMap;

use super::{MOST_WORTH_LISTING, Shrinker};
use crate::actor::{Instant, PeerId};
use crate::net::DropCause;
use crate::sim::{Case, FaultKind, Happening, Tap};

/// Notes each message that is lost at random, by its number on its link.
#[derive(Default)]
pub(in crate::check) struct Losses {
    sent_on: BTreeMap<(PeerId, PeerId), u32>,
    pub drops: Vec<[u32; 3]>,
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
        let list = |case: &mut Case| {
            case.drops = Some(drops.clone());
            if let Some(storm) = &mut case.chaos {
                storm.loss = 0.0;
                storm.faults.retain(|strike| strike.kind != FaultKind::Loss);
            }
        };
        if drops.is_empty() || !self.attempt(list) {
            return;
        }
        self.until_settled(|shrinker| {
            shrinker.remove_drops();
            shrinker.remove_planned_faults();
        });
        if self.best.case.drops().len() > MOST_WORTH_LISTING {
            self.best = random;
        }
    }

    pub(super) fn remove_drops(&mut self) {
        self.minimise(self.best.case.drops().to_vec(), |case, kept| {
            case.drops = Some(kept.to_vec())
        });
    }
}
