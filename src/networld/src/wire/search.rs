//! How resources are advertised and asked for.

use sandtable_sim::actor::Address;
use serde::{Deserialize, Serialize};

/// Where a resource is, and how to know it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Listing {
    /// The name under which it is shared.
    pub name: String,
    /// The peer that shares it.
    pub holder: Address,
    /// Its length.
    pub bytes: u32,
    /// The hash of its content.
    pub hash: u64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) enum SearchMessage {
    Advert(Listing),
    Query { name: String, asker: Address },
}
