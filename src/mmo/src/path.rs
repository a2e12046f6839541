//! The ways by which a packet can cross the network.

use sandtable_sim::actor::Address;
use serde::{Deserialize, Serialize};

/// How a peer reaches another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Path {
    /// By datagrams.
    Direct,
    /// By a connection out through a firewall, to a peer with a public address.
    Stream,
    /// Through this relay.
    Tunnel(Address),
}

impl Path {
    pub(crate) fn is_worse_than(self, other: Self) -> bool {
        let rank = |path| match path {
            Self::Direct => 0,
            Self::Stream => 1,
            Self::Tunnel(_) => 2,
        };
        rank(self) > rank(other)
    }
}
