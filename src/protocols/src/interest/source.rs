//! Where the regions of a distributed run come from.

use super::{Region, Role};

/// A region with its role and id.
pub type Entry<const D: usize> = (Role, u64, Region<D>);

/// The movement of all regions, step by step. Steps are counted from 0.
///
/// It stands for the clients that steer the regions. They are divided into shares, and a peer reads
/// only the shares that it owns. When a peer fails, its clients turn to another.
///
/// ```
/// use sandtable::interest::{Entry, Region, Role, Source, pairs_among};
///
/// /// A train passes a station.
/// struct Railway;
///
/// impl Source<1> for Railway {
///     fn steps(&self) -> u32 {
///         3
///     }
///
///     fn share(&self, step: u32, share: u32, _shares: u32) -> Vec<Entry<1>> {
///         let train = (Role::Update, 0, Region::around([f64::from(step)], 0.25));
///         let station = (Role::Subscription, 0, Region::around([1.0], 0.25));
///         if share == 0 { vec![train, station] } else { Vec::new() }
///     }
/// }
///
/// assert_eq!([0, 1, 2].map(|step| pairs_among(&Railway.all(step)).len()), [0, 1, 0]);
/// ```
pub trait Source<const D: usize>: Send + Sync + 'static {
    /// How many steps there are.
    fn steps(&self) -> u32;

    /// The regions of one of `shares` shares at a step. A region stays in one share, and passes
    /// [`Region::check`]; a peer panics on one that does not.
    fn share(&self, step: u32, share: u32, shares: u32) -> Vec<Entry<D>>;

    /// All regions at a step, for checkers.
    fn all(&self, step: u32) -> Vec<Entry<D>> {
        self.share(step, 0, 1)
    }
}
