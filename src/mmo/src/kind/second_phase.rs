//! More play once the faults are over, for long enough that every checker has its say.

use std::ops::Range;
use std::time::Duration;

use sandtable_kind::playtime::Playtime;
use sandtable_kind::second_phase::Workload;
use sandtable_sim::actor::{Ctx, Fact, PeerId};
use sandtable_sim::host::Errand;
use sandtable_sim::sim::{Check, Monitor};
use serde::{Deserialize, Serialize};

use super::bot::Bot;
use super::keys::SERVER;
use super::measure::measure;
use crate::check::Awareness;
use crate::facts::Online;
use crate::{Packet, Player};

/// Longer than the calm that any checker asks for: 40 s, to leave a needless tunnel.
pub(super) const LENGTH: Duration = Duration::from_secs(42);

/// The checkers' own waits take the place of a repair limit, so it begins once they have settled.
pub(super) fn workload(steady: Range<usize>, players: u32) -> Workload<Packet> {
    Workload {
        calm: Duration::ZERO,
        length: LENGTH,
        has_missed: |_| false,
        measure: Box::new(move |sim| measure(sim, steady, players)),
        begin: Box::new(|sim| {
            let end = sim.now() + LENGTH;
            sim.monitor_mut::<Playtime>().into_iter().for_each(|playtime| playtime.end_at(end));
            sim.monitor_mut::<Awareness>().into_iter().for_each(|it| it.resume_until(end));
            let players = sim.view().peers().filter(|&peer| peer != SERVER);
            players.for_each(|peer| sim.errand(peer, SpeakUp));
        }),
    }
}

#[derive(Serialize, Deserialize)]
struct SpeakUp;

impl Errand for SpeakUp {
    type Actor = Player<Bot>;

    fn run(self, player: &mut Self::Actor, ctx: &mut Ctx<Self::Actor>) {
        player.with_game(ctx, |bot, world| bot.speak_up(world.now(), LENGTH));
    }
}

/// A game that nobody has played is no pass.
#[derive(Default)]
pub(super) struct AnyonePlays(bool);

impl Monitor for AnyonePlays {
    fn on_fact(&mut self, _check: &mut Check, _peer: PeerId, fact: &Fact) {
        self.0 = self.0 || fact.get::<Online>().is_some();
    }

    fn on_end(&mut self, check: &mut Check) {
        if !self.0 {
            check.stalled("mmo-finishes", "no player ever got online");
        } else if !check.peers().any(|peer| peer != SERVER && check.is_running(peer)) {
            check.stalled("mmo-finishes", "every player was down or paused in the end");
        }
    }
}
