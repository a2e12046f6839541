//! Where the regions of a distributed run come from.

use super::{Region, Role};

/// A region with its role and id.
pub type Entry<const D: usize> = (Role, u64, Region<D>);

/// The movement of all regions, step by step. Steps are counted from 0.
///
/// It stands for the clients that steer the regions. They are divided into shares, and a peer reads
/// only the shares that it owns. When a peer fails, its clients turn to another.
pub trait Source<const D: usize>: Send + Sync + 'static {
    /// How many steps there are.
    fn steps(&self) -> u32;

    /// The regions of one of `shares` shares at a step. A region stays in one share, and passes
    /// [`Region::check`].
    fn share(&self, step: u32, share: u32, shares: u32) -> Vec<Entry<D>>;

    /// All regions at a step, for checkers.
    fn all(&self, step: u32) -> Vec<Entry<D>> {
        self.share(step, 0, 1)
    }
}
