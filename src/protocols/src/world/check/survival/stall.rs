//! Says who waits for what in a world that has stopped.

use sandtable_sim::check::Check;

use super::Survival;
use crate::world::Region;

const MOST_REGIONS_EXPLAINED: usize = 4;

impl Survival {
    /// Says what the most backward regions wait for.
    pub(super) fn explain_stall(&self, check: &mut Check) {
        let slowest = self.published.iter().copied().min().flatten();
        let backward = self
            .grid
            .regions()
            .filter(|&region| self.published[self.grid.index(region)] == slowest);
        let backward = Vec::from_iter(backward);
        if let Some(master) = backward.iter().find_map(|&region| self.running_master(check, region))
        {
            check.blame(master);
        }
        let mut lines = Vec::from_iter(backward.iter().map(|&region| self.explain(check, region)));
        if lines.len() > MOST_REGIONS_EXPLAINED {
            let more = lines.len() - MOST_REGIONS_EXPLAINED;
            lines.truncate(MOST_REGIONS_EXPLAINED);
            lines.push(format!("{more} more regions are as far behind"));
        }
        let running = check.peers().filter(|&peer| check.is_running(peer)).count();
        let cause = if running < self.replicas {
            lines.push(format!(
                "only {running} peers run, and a step needs {} replicas",
                self.replicas
            ));
            "too few peers"
        } else if check.calm_since().is_none() {
            lines.push("a fault of the network is still in force".to_owned());
            "the network"
        } else {
            "the protocol"
        };
        // The other regions go on for a step or two, but only until they need these.
        let last_progress =
            backward.iter().filter_map(|&it| self.publications[self.grid.index(it)]);
        last_progress.max().into_iter().for_each(|evidence| _ = check.cite(evidence));
        let (step, last) = (self.steps_published(), self.last_step);
        check.stalled_by(
            "world-finishes",
            cause,
            format!("the world stopped at step {step} of {last}: {}", lines.join("; ")),
        );
    }

    fn explain(&self, check: &Check, region: Region) -> String {
        let (awaited, step) = self.wait(check, region);
        awaited.sentence(region, step)
    }
}
