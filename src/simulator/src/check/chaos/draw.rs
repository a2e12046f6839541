//! Draws the part of a storm that is planned beforehand: a few timed faults, which also strike a
//! protocol that lies idle.

use std::time::Duration;

use super::strikes::Scene;
use super::temper::Outlook;
use super::{Chaos, log_uniform, tidy};
use crate::actor::Rng;
use crate::input::Span;
use crate::sim::{Case, FaultKind, Storm, Strike};

impl Chaos {
    #[doc(hidden)]
    pub fn draw(&self, case: &Case, peers: u32) -> Storm {
        let (outlook, rng) =
            (Outlook::of(self, case.seed), &mut Rng::keyed(case.seed, "chaos", []));
        let (mut faults, mut joiners) = (Vec::new(), 0);
        for &kind in outlook.timed.iter().filter(|_| peers > 0) {
            let (at, lasting) = self.draw_times(rng);
            let [subject, other] = [(); 2].map(|()| rng.below(peers.into()) as u32);
            let scene = Scene {
                subject,
                other,
                peers,
                circle: 0..peers,
                lasting,
                beat: self.longest_fault() / 100,
            };
            let mut strike = self.strike(kind, &scene, &mut Rng::from_key(rng.next_u64()), rng);
            strike.at = Span(at);
            self.worsen(&mut strike, peers, 0.5, rng);
            // A test's network and limits suit its size, so joins may double that and no more.
            joiners += strike.joiners(0);
            if kind != FaultKind::Join || joiners <= peers.max(4).into() {
                faults.push(strike);
            }
        }
        self.confine(&mut faults);
        if let Some(peer) = self.restarted.filter(|_| rng.chance(0.25)) {
            let (at, lasting) = self.draw_times(rng);
            let (peers, lasting) = (Some(vec![peer.0]), Some(Span(lasting)));
            faults.push(Strike { peers, lasting, ..Strike::new(FaultKind::Crash, at) });
        }
        let duplicate = if self.duplicates && self.longest.is_some() && rng.chance(0.3) {
            super::mild_share(rng.unit())
        } else {
            0.0
        };
        let calm_from = outlook.last_strike.filter(|_| outlook.improvised > 0).map(Span);
        Storm { faults, loss: outlook.steady_loss, duplicate, calm_from, ..Storm::default() }
    }

    /// When a fault begins, and how long it lasts.
    fn draw_times(&self, rng: &mut Rng) -> (Duration, Duration) {
        let last = self.window.mul_f64(if self.longest.is_some() { 1.0 } else { 0.9 });
        // Many protocols do their work at the very start, so early moments get their share.
        let at = match rng.chance(0.4) {
            true => log_uniform(rng, last / 1000, last),
            false => tidy(rng.duration(Duration::ZERO..last)),
        };
        let room = self.longest.unwrap_or(self.window - at);
        (at, log_uniform(rng, room / 300, room))
    }

    pub(super) fn longest_fault(&self) -> Duration {
        self.longest.unwrap_or(self.window)
    }
}
