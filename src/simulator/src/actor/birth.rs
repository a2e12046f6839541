//! What a peer is told when it is built.

use std::cell::{Cell, RefCell};

use super::{Address, Device, Disk, Files, Message, PeerId, Rng, Roster};

thread_local! {
    /// By the test or an actor, since this thread's last simulation was made. A search asks.
    pub(crate) static SEED_WAS_READ: Cell<bool> = const { Cell::new(false) };
    /// The disk of the peer that is being built, if it has one yet.
    static LENT: RefCell<Option<(Option<Disk>, Hardware)>> = const { RefCell::new(None) };
}

/// What files lie on, and the run's seed; `None` in a live run.
type Hardware = Option<(Device, u64)>;

pub(super) fn with_disk<R>(disk: &mut Option<Disk>, on: Hardware, build: impl FnOnce() -> R) -> R {
    struct Loan<'a>(&'a mut Option<Disk>);

    impl Drop for Loan<'_> {
        fn drop(&mut self) {
            *self.0 = LENT.take().and_then(|(disk, _)| disk);
        }
    }

    LENT.set(Some((disk.take(), on)));
    let _loan = Loan(disk);
    build()
}

pub(super) fn files_of(peer: Address, disk: &mut Disk, on: Hardware) -> Files {
    let (device, seed) = on.expect("a live peer has no simulated files; use `ctx.disk()`");
    disk.files(device, Rng::keyed(seed, "files", [peer.0.into()]))
}

/// The configuration from which an actor is built, at its first start and at every restart.
///
/// ```
/// # use sandtable_sim as sandtable;
/// # use sandtable::{Actor, Address, Birth, Ctx, Fault, Sim};
/// struct Node(Birth);
/// # impl Actor for Node {
/// #     type Message = u32;
/// #     type Timer = ();
/// #     fn on_message(&mut self, _: &mut Ctx<Self>, _: Address, _: u32) {}
/// # }
///
/// let mut sim = Sim::new(7);
/// sim.spawn(|birth| Node(*birth));
/// let clients = sim.spawn_many(2, |birth| Node(*birth));
/// sim.fault(Fault::crash(2).at("1s").lasting("1s")).run().assert_pass();
///
/// let Node(birth) = sim.view().actor(2).unwrap();
/// assert_eq!((birth.seed(), birth.incarnation(), birth.is_founding()), (7, 1, false));
/// assert_eq!((birth.group(), birth.everyone().len()), (clients, 3));
/// assert_eq!(birth.address(), birth.peer().address());
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Birth {
    pub(crate) peer: PeerId,
    pub(crate) incarnation: u32,
    pub(crate) founding: bool,
    pub(crate) seed: u64,
    pub(crate) group: Roster,
    pub(crate) everyone: Roster,
    /// Whether no simulation stands behind it.
    pub(crate) is_alone: bool,
}

impl Birth {
    /// The first birth of one of so many peers, for testing a layer alone with a
    /// [`Recorder`](super::Recorder).
    pub fn among(peers: u32, peer: PeerId) -> Self {
        let group = Roster { first: 0, len: peers };
        Self {
            peer,
            incarnation: 0,
            founding: true,
            seed: 0,
            group,
            everyone: group,
            is_alone: true,
        }
    }

    /// Its place in its [group](Self::group), from 0.
    pub fn rank(&self) -> u32 {
        self.peer.0 - self.group.first
    }

    /// The peer's number, for choosing its role.
    pub fn peer(&self) -> PeerId {
        self.peer
    }

    /// The peer's own address, which stays the same across restarts.
    pub fn address(&self) -> Address {
        self.peer.address()
    }

    /// How many times the peer has started before.
    pub fn incarnation(&self) -> u32 {
        self.incarnation
    }

    /// Whether the peer is starting with the run, rather than joining or restarting later.
    pub fn is_founding(&self) -> bool {
        self.founding
    }

    /// The run's seed, for deriving what must survive restarts, such as an id.
    pub fn seed(&self) -> u64 {
        SEED_WAS_READ.set(true);
        self.seed
    }

    /// The peers that were spawned by the same call as this one, itself included.
    pub fn group(&self) -> Roster {
        self.group
    }

    /// All peers added so far, up or down, itself included.
    pub fn everyone(&self) -> Roster {
        self.everyone
    }

    /// As [`Disk::read`], so that an actor can be built from what its earlier lives stored.
    ///
    /// # Panics
    /// Like the next two, once the actor has been built.
    #[track_caller]
    pub fn read<V: Message>(&self, key: &str) -> Option<V> {
        self.on_disk(|disk, _| disk.read(key))
    }

    /// As [`Disk::keys`].
    #[track_caller]
    pub fn keys(&self) -> Vec<String> {
        self.on_disk(|disk, _| disk.keys())
    }

    /// A handle on the peer's [`Files`], which the actor or a library in it can keep.
    #[track_caller]
    pub fn files(&self) -> Files {
        self.on_disk(|disk, on| files_of(self.address(), disk, on))
    }

    #[track_caller]
    fn on_disk<R>(&self, read: impl FnOnce(&mut Disk, Hardware) -> R) -> R {
        if self.is_alone {
            return read(&mut Disk::default(), Some((Device::default(), self.seed)));
        }
        let found = LENT.with_borrow_mut(|lent| {
            lent.as_mut().map(|(disk, on)| read(disk.get_or_insert_default(), *on))
        });
        found.expect("a `Birth` shows the disk only while its actor is built; use the context")
    }
}
