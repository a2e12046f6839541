//! Says who waits for what in a world that has stopped.

use sandtable_sim::actor::PeerId;
use sandtable_sim::check::Check;

use super::{Loan, Survival};
use crate::world::Region;
use crate::world::check::name_peers;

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

    fn running_master(&self, check: &Check, region: Region) -> Option<PeerId> {
        self.masters[self.grid.index(region)].iter().copied().find(|&peer| check.is_running(peer))
    }

    fn explain(&self, check: &Check, region: Region) -> String {
        let index = self.grid.index(region);
        let Some(master) = self.running_master(check, region) else {
            return format!("{region} waits for a master");
        };
        let holders = |region, step| name_peers(self.holdings.holders(region, step));
        let own = self.holdings.of(region).iter().filter(|holding| holding.peer == master);
        let (own, published) = (own.map(|holding| holding.step).max(), self.published[index]);
        let wait = match own {
            _ if own < published || own.is_none() => {
                let step = published.unwrap_or(0);
                format!("its own step {step}, held by {}", holders(region, step))
            }
            Some(step) if own > published => {
                let are_made = self.holdings.holders(region, step).count() >= self.replicas;
                format!(
                    "{}{} copies of its step {step}, held by {}",
                    if are_made { "word of " } else { "" },
                    self.replicas,
                    holders(region, step)
                )
            }
            _ => {
                let step = published.unwrap_or(0);
                let lacks = |&input: &Region| {
                    self.holdings.holders(input, step).all(|holder| holder != master)
                };
                match (self.grid.around(region).find(lacks), self.computing.get(&master)) {
                    (Some(input), _) => {
                        format!("step {step} of {input}, held by {}", holders(input, step))
                    }
                    (None, Some((busy, step))) => {
                        format!("its peer to compute step {step} of {busy}")
                    }
                    (None, None) => match self.last_loans.get(&region) {
                        Some(&Loan { step: lent, borrower }) if lent > step => {
                            format!("its step {lent}, which it lent to {borrower}")
                        }
                        _ => format!("word that its neighbours' step {step} is replicated"),
                    },
                }
            }
        };
        format!("{region} on {master} waits for {wait}")
    }
}
