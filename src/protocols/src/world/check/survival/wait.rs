//! What a region waits for. A stall's message and the page's map both say it from here.

use std::fmt::Display;

use sandtable_sim::actor::PeerId;
use sandtable_sim::check::Check;
use smallvec::SmallVec;

use super::{Loan, Survival};
use crate::world::Region;
use crate::world::check::name_peers;

/// A page notes a wait at almost every event, so the usual few are not allocated.
pub(super) type Holders = SmallVec<[PeerId; 8]>;

/// What keeps a region from publishing its next step.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Awaited {
    Nothing,
    Master,
    Own { master: PeerId, holders: Holders },
    Copies { master: PeerId, holders: Holders, needed: u32 },
    Input { master: PeerId, holders: Holders, input: Region },
    Compute { master: PeerId, busy: Region },
    Loan { master: PeerId, borrower: PeerId },
    Replication { master: PeerId },
    Inputs { master: PeerId },
    Tick { master: PeerId },
}

/// A wait, and the step that it is about.
pub(crate) type Wait = (Awaited, u32);

impl Awaited {
    pub fn sentence(&self, region: Region, step: impl Display) -> String {
        let named = |holders: &[PeerId]| name_peers(holders.iter().copied());
        let (master, what) = match self {
            Self::Nothing => return format!("{region} has finished"),
            Self::Master => return format!("{region} waits for a master"),
            Self::Own { master, holders } => {
                (master, format!("its own step {step}, held by {}", named(holders)))
            }
            Self::Copies { master, holders, needed } => {
                let word = if holders.len() >= *needed as usize { "word of " } else { "" };
                let holders = named(holders);
                (master, format!("{word}{needed} copies of its step {step}, held by {holders}"))
            }
            Self::Input { master, holders, input } => {
                (master, format!("step {step} of {input}, held by {}", named(holders)))
            }
            Self::Compute { master, busy } => {
                (master, format!("its peer to compute step {step} of {busy}"))
            }
            Self::Loan { master, borrower } => {
                (master, format!("its step {step}, which it lent to {borrower}"))
            }
            Self::Inputs { master } => (master, format!("agreement on the inputs of step {step}")),
            Self::Tick { master } => {
                (master, format!("the tick of step {step}, or for word that it may begin"))
            }
            Self::Replication { master } => {
                (master, format!("word that its neighbours' step {step} is replicated"))
            }
        };
        format!("{region} on {master} waits for {what}")
    }

    /// The other region that holds it up.
    pub fn region(&self) -> Option<Region> {
        match *self {
            Self::Input { input: region, .. } | Self::Compute { busy: region, .. } => Some(region),
            _ => None,
        }
    }
}

impl Survival {
    pub(super) fn running_master(&self, check: &Check, region: Region) -> Option<PeerId> {
        self.masters.of(region).find(|&peer| check.is_running(peer))
    }

    pub(super) fn wait(&self, check: &Check, region: Region) -> Wait {
        let published = self.published[self.grid.index(region)];
        let step = published.unwrap_or(0);
        if published == Some(self.last_step) {
            return (Awaited::Nothing, step);
        }
        let Some(master) = self.running_master(check, region) else {
            return (Awaited::Master, step);
        };
        let holders = |region, step| Holders::from_iter(self.holdings.holders(region, step));
        let own = self.holdings.of(region).iter().filter(|holding| holding.peer == master);
        let Some(own) = own.map(|holding| holding.step).max().filter(|&own| own >= step) else {
            return (Awaited::Own { master, holders: holders(region, step) }, step);
        };
        if Some(own) > published {
            let (holders, needed) = (holders(region, own), self.replicas as u32);
            return (Awaited::Copies { master, holders, needed }, own);
        }
        let lacks = |&input: &Region| self.holdings.holders(input, step).all(|it| it != master);
        if let Some(input) = self.grid.around(region).find(lacks) {
            return (Awaited::Input { master, holders: holders(input, step), input }, step);
        }
        if self.lacks_inputs(region, step + 1) {
            return (Awaited::Inputs { master }, step + 2);
        }
        match (self.computing.get(&master), self.last_loans.get(&region)) {
            (Some(&(busy, step)), _) => (Awaited::Compute { master, busy }, step),
            (None, Some(&Loan { step: lent, borrower })) if lent > step => {
                (Awaited::Loan { master, borrower }, lent)
            }
            _ if self.is_paced => (Awaited::Tick { master }, step + 1),
            _ => (Awaited::Replication { master }, step),
        }
    }
}
