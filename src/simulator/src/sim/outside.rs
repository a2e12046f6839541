//! The seam through which peers that keep time by another clock are run by the same kernel.

use std::any::{Any, TypeId};

use super::process::{Factory, Hosting, Outbox, Process};
use super::{Clocks, Engine, MOST_PEERS};
use crate::actor::{Birth, Fact, Instant, PeerId, Roster, Turn};
use crate::input::InputError;
use crate::net::{Firing, LinkFault, Wire};

/// A clock that the kernel keeps in step with its own: tokio's, or the wall's.
pub(crate) trait OutsideClock: Any {
    /// Moves on to `until`, unless something happens sooner, and gives the time that it has reached.
    /// Asked to move on for ever, it gives `NEVER` if nothing would ever happen.
    fn advance(
        &mut self,
        until: Instant,
        clocks: Clocks,
        events: &mut Vec<OutsideEvent>,
    ) -> Instant;

    /// A fault has set a peer's clock, or changed its rate.
    fn on_skew(&mut self, _peer: PeerId) {}

    /// The faults of the network that are now in force, for peers that do not send through the kernel.
    fn set_link_faults(&mut self, _faults: &[LinkFault]) {}

    /// A peer's disk is erased, for peers that keep their own.
    fn wipe(&mut self, _peer: PeerId) {}

    /// What checks and scripts must run inside, to read this clock as the peers do.
    fn surroundings(&self) -> Option<Surroundings> {
        None
    }
}

pub(crate) type Surroundings = Box<dyn FnOnce(&mut dyn FnMut())>;

/// One life of a peer, with all that it needs to run away from the kernel.
#[cfg_attr(not(feature = "actix"), expect(dead_code))]
pub(crate) struct Detached {
    pub birth: Birth,
    pub factory: Factory,
    pub turn: Turn,
    pub outbox: Outbox,
    pub wire: Wire,
}

/// What happened on an outside clock.
#[cfg_attr(not(feature = "actix"), expect(dead_code))]
pub(crate) enum OutsideEvent {
    /// The peer has something to do, so many nanoseconds after its last turn.
    Woken(PeerId, u64),
    /// The peer observed this. It may have been taken down since.
    Observed(PeerId, Fact),
    /// A fault of the network has touched a message.
    Hit(Firing),
    /// The peer has ended, though no fault said so.
    Died(PeerId),
    /// The peer, which is leaving, has nothing more to finish.
    Finished(PeerId),
}

#[cfg_attr(not(feature = "actix"), allow(dead_code))]
impl Engine {
    /// Adds peers whose processes show an actor of the type `actor`.
    #[track_caller]
    pub(crate) fn spawn_processes(
        &mut self,
        count: u32,
        actor: TypeId,
        factory: Factory,
    ) -> Roster {
        let room = MOST_PEERS - self.kernel.totals.population.total;
        assert!(count <= room, "a simulation holds at most {MOST_PEERS} peers");
        // Planned joins count towards the limit too.
        self.pace.validated = false;
        self.kernel.totals.types.insert(actor);
        self.kernel.add_group(count, factory)
    }

    #[track_caller]
    pub(crate) fn set_hosting(&mut self, hosting: Option<Hosting>) {
        assert!(!self.kernel.started, "the host must be chosen before the run begins");
        self.kernel.hosting = hosting;
    }

    /// The outside clock, which `make` gives if there is none yet; `None` if it is of another type.
    pub(crate) fn outside_clock<C: OutsideClock>(
        &mut self,
        make: impl FnOnce() -> C,
    ) -> Option<&mut C> {
        let clock = self.kernel.clock.get_or_insert_with(|| Box::new(make()));
        (&mut **clock as &mut dyn Any).downcast_mut()
    }

    /// Readies the run for peers in other processes: no monitor sees into them, and only the
    /// observations that are `carried` come out.
    pub(crate) fn go_live(&mut self, carried: &[&str]) -> Result<(), InputError> {
        self.finish_setup();
        self.kernel.validate()?;
        self.kernel.validate_live(&|name| carried.contains(&name))?;
        // A real network may lose anything.
        (self.kernel.is_live, self.kernel.totals.lossy) = (true, true);
        self.monitors.go_live(carried);
        Ok(())
    }

    pub(crate) fn process_mut(&mut self, peer: PeerId) -> Option<&mut dyn Process> {
        self.kernel.process_mut(peer)
    }

    pub(crate) fn seed(&self) -> u64 {
        self.kernel.seed
    }

    pub(crate) fn detach(&self, peer: PeerId, life: u32) -> Option<Detached> {
        self.kernel.detach(peer, life)
    }
}
