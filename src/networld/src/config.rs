//! The settings that all peers of a framework share.

use std::rc::Rc;
use std::time::Duration;

use sandtable_protocols::overlay::Dht;
use sandtable_protocols::overlay::{Graph, PastryConfig};

use crate::Device;

/// What gives a peer its neighbours, and carries its searches.
///
/// ```
/// use sandtable::apps::networld::{Device, FrameworkConfig, Substrate};
/// use sandtable::overlay::{Graph, PastryConfig, Topology};
///
/// let graph = Graph::generate(Topology::Random, 20, 4, 1)?;
/// for substrate in [Substrate::ring(PastryConfig::default(), 2), Substrate::graph(graph, 8)] {
///     assert_eq!(FrameworkConfig::new(substrate).device(0), Device::Workstation);
/// }
/// # Ok::<(), sandtable::InputError>(())
/// ```
#[derive(Clone)]
pub struct Substrate(pub(crate) Family);

#[derive(Clone)]
pub(crate) enum Family {
    Ring { pastry: PastryConfig, each_side: usize },
    Graph { graph: Graph, ttl: u32 },
}

impl Substrate {
    /// A Pastry ring, on which a peer's neighbours are the nearest on each side, from 1 to all its
    /// leaves. A resource is listed at the owner of its name, and a search is routed there.
    pub fn ring(pastry: PastryConfig, each_side: usize) -> Self {
        let each_side = each_side.clamp(1, pastry.most_replicas() as usize / 2);
        Self(Family::Ring { pastry, each_side })
    }

    /// An unstructured graph, on which a search is flooded for at most `ttl` hops.
    pub fn graph(graph: Graph, ttl: u32) -> Self {
        Self(Family::Graph { graph, ttl })
    }
}

/// The settings of a [`Framework`](super::Framework).
///
/// ```
/// use std::time::Duration;
/// use sandtable::apps::networld::{Device, FrameworkConfig, Substrate};
///
/// let config = FrameworkConfig::new(Substrate::ring(Default::default(), 2))
///     .servers(1)
///     .devices(&[Device::Phone, Device::Laptop])
///     .patience(Duration::from_secs(8))
///     .probes(Duration::from_secs(5), 10)
///     .report(Duration::from_secs(30));
/// let devices = [0, 1, 2, 3].map(|place| config.device(place));
/// assert_eq!(devices, [Device::Workstation, Device::Phone, Device::Laptop, Device::Phone]);
/// ```
#[derive(Clone)]
#[must_use]
pub struct FrameworkConfig {
    pub(crate) substrate: Substrate,
    pub(crate) servers: u32,
    pub(crate) patience: Duration,
    pub(crate) probe: Duration,
    pub(crate) window: u32,
    pub(crate) report: Duration,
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
