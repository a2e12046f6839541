//! The kinds of the overlay and of interest matching. Each folder has one kind's keys, wiring,
//! metrics and records, and its built-in scenarios and experiments.

mod gossip;
mod interest;
mod lookup;
mod multicast;
mod workload;

pub use lookup::{LookupKind, LookupWire};
use sandtable_kind::registry::Registry;

/// Every built-in kind, with its scenarios, experiments and safeguards. `list` keeps this order.
pub(crate) fn built_in() -> Registry {
    let kinds: &[fn(Registry) -> Registry] = &[
        sandtable_battle::kind::add_to,
        lookup::add_to,
        multicast::add_to,
        gossip::add_to,
        interest::add_to,
        sandtable_networld::kind::add_to,
        #[cfg(feature = "mmo")]
        sandtable_mmo::kind::add_to,
    ];
    kinds.iter().fold(Registry::default(), |registry, add_to| add_to(registry))
}
