//! The settings that all peers of a framework share.

use std::rc::Rc;
use std::time::Duration;

use crate::apps::networld::Device;
use crate::overlay::{Graph, PastryConfig};

/// What gives a peer its neighbours, and carries its searches.
#[derive(Clone)]
#[non_exhaustive]
pub enum Substrate {
    /// A Pastry ring. Neighbours are so many peers on either side, from 1 to 8. A resource is
    /// listed at the owner of its name, and a search is routed there.
    Ring(PastryConfig, usize),
    /// An unstructured graph. A search is flooded, for at most so many hops.
    Graph(Graph, u32),
}

/// The settings of a [`Framework`](super::Framework).
#[derive(Clone)]
#[must_use]
pub struct FrameworkConfig {
    pub(in crate::apps::networld) substrate: Substrate,
    pub(in crate::apps::networld) servers: u32,
    pub(in crate::apps::networld) patience: Duration,
    pub(in crate::apps::networld) probe: Duration,
    pub(in crate::apps::networld) window: u32,
    pub(in crate::apps::networld) report: Duration,
    devices: Rc<[Device]>,
}

const SHORTEST_PERIOD: Duration = Duration::from_millis(10);

impl FrameworkConfig {
    /// The defaults, on a substrate.
    pub fn new(substrate: Substrate) -> Self {
        Self {
            substrate,
            servers: 3,
            patience: Duration::from_secs(4),
            probe: Duration::from_secs(2),
            window: 30,
            report: Duration::from_secs(10),
            devices: Device::MIX.into(),
        }
    }

    /// How many of the first peers are indexing servers; by default 3, and at least 1.
    pub fn servers(self, servers: u32) -> Self {
        Self { servers: servers.max(1), ..self }
    }

    /// The least silence after which a peer counts as dead; by default 4 s.
    pub fn patience(self, patience: Duration) -> Self {
        Self { patience: patience.max(SHORTEST_PERIOD), ..self }
    }

    /// How often each link is probed, by default every 2 s, and about how many probes its figures
    /// follow, by default 30.
    pub fn probes(self, period: Duration, window: u32) -> Self {
        Self { probe: period.max(SHORTEST_PERIOD), window: window.max(1), ..self }
    }

    /// How often a peer benchmarks itself and reports to the index; by default every 10 s.
    pub fn report(self, period: Duration) -> Self {
        Self { report: period.max(SHORTEST_PERIOD), ..self }
    }

    /// The devices that are dealt in turn to the peers after the servers.
    pub fn devices(self, devices: &[Device]) -> Self {
        Self { devices: devices.into(), ..self }
    }

    /// The device at a place in the group. Servers are workstations.
    pub fn device(&self, place: u32) -> Device {
        let turn = place.checked_sub(self.servers);
        let turn = turn.and_then(|turn| (turn as usize).checked_rem(self.devices.len()));
        turn.map_or(Device::Workstation, |turn| self.devices[turn])
    }
}
