//! What a link remembers about one other peer.

use sandtable_sim::actor::Instant;

use super::timing::RoundTrip;

pub(super) struct Contact {
    pub life: u32,
    pub round_trip: RoundTrip,
    /// How many probes it has missed, while it is being probed.
    pub missed: Option<u32>,
    pub last_used: Instant,
    /// The sender has finished with every number below this.
    floor: u64,
    /// The numbers from `floor` on that have arrived, in order.
    arrived: Vec<u64>,
}

impl Contact {
    pub fn new(life: u32) -> Self {
        Self {
            life,
            round_trip: RoundTrip::default(),
            missed: None,
            last_used: Instant::ZERO,
            floor: 0,
            arrived: Vec::new(),
        }
    }

    /// Notes a message's number, and says whether it is new.
    #[inline]
    pub fn accept(&mut self, number: u64, floor: u64) -> bool {
        self.floor = self.floor.max(floor);
        self.arrived.drain(..self.arrived.partition_point(|&arrived| arrived < self.floor));
        match self.arrived.binary_search(&number) {
            Err(place) if number >= self.floor => {
                self.arrived.insert(place, number);
                true
            }
            _ => false,
        }
    }
}
