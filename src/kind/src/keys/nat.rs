//! The `[network.nat]` table.

use std::collections::BTreeSet;

use sandtable_sim::input::{InputError, Share, Span};
use sandtable_sim::net::{Nat, Network};
use serde::Deserialize;

/// Keys have underscores, but reports spell the kinds with hyphens, so both are read.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct NatKeys {
    mix: MixKeys,
    mapping: Option<Span>,
    open: Vec<u32>,
    #[serde(alias = "full-cone")]
    full_cone: Vec<u32>,
    restricted: Vec<u32>,
    #[serde(alias = "port-restricted")]
    port_restricted: Vec<u32>,
    symmetric: Vec<u32>,
    firewall: Vec<u32>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct MixKeys {
    open: Option<Share>,
    #[serde(alias = "full-cone")]
    full_cone: Option<Share>,
    restricted: Option<Share>,
    #[serde(alias = "port-restricted")]
    port_restricted: Option<Share>,
    symmetric: Option<Share>,
    firewall: Option<Share>,
}

impl NatKeys {
    pub fn apply(&self, network: &mut Network) -> Result<(), InputError> {
        let by_kind = [
            (Nat::Open, self.mix.open, &self.open),
            (Nat::FullCone, self.mix.full_cone, &self.full_cone),
            (Nat::Restricted, self.mix.restricted, &self.restricted),
            (Nat::PortRestricted, self.mix.port_restricted, &self.port_restricted),
            (Nat::Symmetric, self.mix.symmetric, &self.symmetric),
            (Nat::Firewall, self.mix.firewall, &self.firewall),
        ];
        network.nat_mix(by_kind.iter().filter_map(|&(kind, share, _)| Some((kind, share?.0))));
        if let Some(Span(lifetime)) = self.mapping {
            network.mapping_lifetime(lifetime);
        }
        let mut listed = BTreeSet::new();
        for (kind, _, peers) in by_kind {
            for &peer in peers {
                if !listed.insert(peer) {
                    let cause = format!("peer {peer} is listed twice; a peer has one kind of NAT");
                    return Err(InputError::at_key("nat", cause));
                }
                network.nat(peer, kind);
            }
        }
        Ok(())
    }
}
