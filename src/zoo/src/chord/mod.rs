//! Chord's ring (Stoica and others, 2001), as Zave corrected it (2012, 2017). With its safeguards
//! off, it joins and stabilizes as it was first published.
//!
//! Chord assumes that a failure is known for certain. Here a peer that restarts is a new node, and
//! says that its old one is gone. The first three peers are Zave's stable base, and never fail.

mod check;

pub use check::{setup, small};
use sandtable_sim::{Actor, Address, Birth, Ctx, PeerId};
use serde::Serialize;

use crate::millis;
use crate::workload::Workload;

bugs! {
    CHECK_BEFORE_JOINING = "check-before-joining", "a node hears from its successor before it counts as joined",
        "Zave, Using Lightweight Modeling to Understand Chord (2012)";
    FORGET_DEAD_PREDECESSOR = "forget-dead-predecessor", "a predecessor that is gone makes way for any other",
        "Zave, Using Lightweight Modeling to Understand Chord (2012)";
}

/// How many peers are always members: one more than a node has successors.
pub const BASE: u32 = 3;

/// One life of a peer. Names are in the order of the ring.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
pub struct Name {
    position: u16,
    address: Address,
    life: u32,
}

impl Name {
    fn of_base(rank: u32) -> Self {
        let rank = rank % BASE;
        Self { position: (rank * 65_536 / BASE) as u16, address: PeerId(rank).address(), life: 0 }
    }

    fn is_between(self, first: Self, last: Self) -> bool {
        if first < last { first < self && self < last } else { first < self || self < last }
    }
}

/// What nodes send.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
#[allow(missing_docs, reason = "each variant explains its fields")]
pub enum Note {
    /// Goes round the ring until it finds this newcomer's successor.
    Find(Name),
    /// The answer to that.
    Found { newcomer: Name, successor: Name },
    /// Asks a node for its neighbours. The asker numbers its questions.
    Stabilize { node: Name, question: (u32, u64) },
    /// The answer to that.
    Neighbours { question: (u32, u64), predecessor: Option<Name>, successor: Name },
    /// The sender may be the node's predecessor.
    Notify { node: Name, sender: Name },
    /// Asks for nothing but word if the node is gone.
    Ping(Name),
    /// The node has failed.
    Gone(Name),
}

/// One node of the ring.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Node {
    me: Name,
    is_member: bool,
    predecessor: Option<Name>,
    /// Two, unless one has just failed.
    successors: Vec<Name>,
    /// A nearer successor, which is taken once it has answered.
    candidate: Option<Name>,
    questions: u64,
    work: Workload,
}

impl Node {
    /// A member of the base, or else a newcomer.
    pub fn new(birth: &Birth) -> Self {
        let (rank, life) = (birth.peer().0, birth.incarnation());
        let is_member = rank < BASE;
        let newcomer = Name { position: 0, address: birth.address(), life };
        Self {
            me: if is_member { Name::of_base(rank) } else { newcomer },
            is_member,
            predecessor: is_member.then(|| Name::of_base(rank + 2)),
            successors: if is_member {
                [rank + 1, rank + 2].map(Name::of_base).into()
            } else {
                Vec::new()
            },
            candidate: None,
            questions: 0,
            work: Workload::LONG,
        }
    }

    fn asked(&self) -> Option<Name> {
        self.candidate.or(self.successors.first().copied())
    }

    fn stabilize(&mut self, ctx: &mut Ctx<Self>) {
        self.questions += 1;
        match self.asked() {
            Some(node) => ctx.send(
                node.address,
                Note::Stabilize { node, question: (self.me.life, self.questions) },
            ),
            None if !self.is_member => ctx.send(Name::of_base(0).address, Note::Find(self.me)),
            None => {}
        }
    }

    fn on_neighbours(&mut self, ctx: &mut Ctx<Self>, predecessor: Option<Name>, second: Name) {
        let Some(first) = self.asked() else { return };
        (self.is_member, self.successors) = (true, vec![first, second]);
        self.candidate = predecessor.filter(|it| it.is_between(self.me, first));
        self.questions += 1;
        ctx.send(first.address, Note::Notify { node: first, sender: self.me });
        if self.candidate.is_some() {
            self.stabilize(ctx);
        }
    }

    fn on_gone(&mut self, ctx: &mut Ctx<Self>, gone: Name) {
        let was_asked = self.asked() == Some(gone);
        self.successors.retain(|&it| it != gone);
        self.candidate.take_if(|it| *it == gone);
        self.predecessor.take_if(|it| *it == gone && ctx.keeps(FORGET_DEAD_PREDECESSOR));
        // An answer from it may yet come.
        self.questions += u64::from(was_asked);
    }
}

impl Actor for Node {
    type Message = Note;
    type Timer = ();

    fn on_start(&mut self, ctx: &mut Ctx<Self>) {
        if !self.is_member {
            self.me.position = match self.work {
                Workload::Until(_) => ctx.rng().next_u64() as u16,
                // Only the arc of the base that it falls in can matter.
                Workload::Small(offset) => {
                    Name::of_base(ctx.rng().below(BASE.into()) as u32).position + offset as u16
                }
            };
        }
        self.on_timer(ctx, ());
    }

    fn on_timer(&mut self, ctx: &mut Ctx<Self>, _timer: ()) {
        self.stabilize(ctx);
        self.predecessor.iter().for_each(|&it| ctx.send(it.address, Note::Ping(it)));
        ctx.set_timer((), millis(300));
    }

    fn on_message(&mut self, ctx: &mut Ctx<Self>, from: Address, note: Note) {
        match (note, self.successors.first().copied()) {
            (Note::Stabilize { node, .. } | Note::Notify { node, .. } | Note::Ping(node), _)
                if node != self.me =>
            {
                ctx.send(from, Note::Gone(node));
            }
            (Note::Gone(node), _) => self.on_gone(ctx, node),
            (Note::Find(newcomer), Some(successor)) if newcomer.is_between(self.me, successor) => {
                ctx.send(newcomer.address, Note::Found { newcomer, successor });
            }
            (Note::Find(newcomer), Some(successor)) if newcomer != successor => {
                ctx.send(successor.address, Note::Find(newcomer));
            }
            (Note::Found { newcomer, successor }, _) if newcomer == self.me && !self.is_member => {
                if ctx.keeps(CHECK_BEFORE_JOINING) {
                    self.candidate = Some(successor);
                } else {
                    (self.is_member, self.successors) = (true, vec![successor]);
                }
                self.stabilize(ctx);
            }
            (Note::Stabilize { question, .. }, Some(successor)) => {
                ctx.send(
                    from,
                    Note::Neighbours { question, predecessor: self.predecessor, successor },
                );
            }
            (Note::Neighbours { question, predecessor, successor }, _)
                if question == (self.me.life, self.questions) =>
            {
                self.on_neighbours(ctx, predecessor, successor);
            }
            (Note::Notify { sender, .. }, _)
                if self.predecessor.is_none_or(|it| sender.is_between(it, self.me)) =>
            {
                self.predecessor = Some(sender);
            }
            _ => {}
        }
    }
}
