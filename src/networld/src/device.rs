//! The machines that peers run on.

use sandtable_sim::actor::{Birth, Rng};
use serde::{Deserialize, Serialize};

/// A class of machine. One machine has from 70% to 130% of its class's speeds and memory.
///
/// The framework does not set the network's uplinks; a simulation of your own may.
///
/// ```
/// use sandtable::apps::networld::Device;
///
/// assert_eq!(Device::Laptop.uplink(), 25 * Device::Phone.uplink());
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Device {
    /// 200 MIPS, 64 MB, 2 MB/s of storage, and an uplink of 40 kbit/s.
    Phone,
    /// 1,500 MIPS, 512 MB, 20 MB/s and 1 Mbit/s.
    Laptop,
    /// 4,000 MIPS, 2 GB, 60 MB/s and 10 Mbit/s.
    Desktop,
    /// 10,000 MIPS, 8 GB, 200 MB/s and 100 Mbit/s.
    Workstation,
}

impl Device {
    pub(crate) const MIX: [Self; 5] =
        [Self::Desktop, Self::Phone, Self::Laptop, Self::Phone, Self::Laptop];

    /// Its uplink in bits per second, for [`Network::uplink`](sandtable_sim::net::Network::uplink).
    pub fn uplink(self) -> u64 {
        match self {
            Self::Phone => 40_000,
            Self::Laptop => 1_000_000,
            Self::Desktop => 10_000_000,
            Self::Workstation => 100_000_000,
        }
    }
}

/// The platform under a peer, which its benchmarks run on. It is the same in every life.
pub(super) struct Hardware {
    pub mips: f64,
    pub memory_mb: f64,
    pub storage_mb_per_s: f64,
    pub uplink: Uplink,
}

const BACKBONE_ROUTERS: u8 = 12;

/// Where a machine hangs on the underlying network, whose backbone is a ring of routers.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Uplink {
    router: u8,
    depth: u8,
}

impl Uplink {
    pub fn hops_to(self, other: Self) -> u8 {
        let apart = self.router.abs_diff(other.router);
        self.depth + apart.min(BACKBONE_ROUTERS - apart) + other.depth
    }
}

impl Hardware {
    pub fn of(birth: &Birth, device: Device) -> Self {
        let (mips, memory_mb, storage_mb_per_s, depth) = match device {
            Device::Phone => (200.0, 64.0, 2.0, 6),
            Device::Laptop => (1500.0, 512.0, 20.0, 3),
            Device::Desktop => (4000.0, 2048.0, 60.0, 2),
            Device::Workstation => (10_000.0, 8192.0, 200.0, 1),
        };
        let rng = &mut Rng::keyed(birth.seed(), "hardware", [birth.peer().0.into()]);
        let uplink = Uplink { router: rng.below(BACKBONE_ROUTERS.into()) as u8, depth };
        let [mips, memory_mb, storage_mb_per_s] =
            [mips, memory_mb, storage_mb_per_s].map(|usual| usual * (0.7 + 0.6 * rng.unit()));
        Self { mips, memory_mb, storage_mb_per_s, uplink }
    }
}
