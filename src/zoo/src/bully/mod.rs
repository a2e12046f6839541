//! The bully election (Garcia-Molina, 1982): the peer with the highest number leads.
//!
//! A slow peer looks like a dead one, so there may be two leaders for a while. What holds is that
//! all follow the highest once the network is calm.

mod check;

pub use check::{install, setup, small};
use sandtable_sim::{Actor, Address, Birth, Ctx};
use serde::Serialize;

use crate::millis;

bugs! {
    TIME_OUT_WAITING = "time-out-waiting", "a peer that was answered, and then hears of no leader, begins again",
        "Garcia-Molina, Elections in a Distributed Computing System (1982)";
    KEEP_LOOKING_UP = "keep-looking-up", "a leader goes on asking higher peers, so that two leaders meet",
        "Garcia-Molina, Elections in a Distributed Computing System (1982)";
    DENY_LEADING = "deny-leading", "a peer that no longer leads does not answer its followers",
        "Stoller, Leader Election in Asynchronous Distributed Systems (2000)";
}

/// What peers send.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
pub enum Note {
    /// To higher peers: the sender will lead, unless one of them answers.
    Election,
    /// A higher peer takes the election over.
    Answer,
    /// The sender leads.
    Coordinator,
    /// A follower asks whether its leader is there.
    Ping,
    /// It is.
    Pong,
}

/// A peer observes this as it takes a leader, which may be itself.
#[derive(Clone, Debug, Serialize)]
pub struct Follows(pub Address);

/// One of a group.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Bully {
    lower: Vec<Address>,
    higher: Vec<Address>,
    state: State,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum State {
    Electing,
    Waiting,
    Following { leader: Address, has_answered: bool },
    Leading,
}

impl Bully {
    /// One of its group.
    pub fn new(birth: &Birth) -> Self {
        let others = birth.group().iter().filter(|&peer| peer != birth.address());
        let (lower, higher) = others.partition(|&peer| peer < birth.address());
        Self { lower, higher, state: State::Electing }
    }

    /// Whether it takes itself for the leader.
    pub fn leads(&self) -> bool {
        self.state == State::Leading
    }

    fn enter(&mut self, ctx: &mut Ctx<Self>, state: State, wait: u64) {
        self.state = state;
        ctx.set_timer((), millis(wait));
    }

    fn elect(&mut self, ctx: &mut Ctx<Self>) {
        self.higher.iter().for_each(|&peer| ctx.send(peer, Note::Election));
        self.enter(ctx, State::Electing, 100);
    }
}

impl Actor for Bully {
    type Message = Note;
    type Timer = ();

    fn on_start(&mut self, ctx: &mut Ctx<Self>) {
        self.elect(ctx);
    }

    fn on_timer(&mut self, ctx: &mut Ctx<Self>, _timer: ()) {
        match self.state {
            State::Electing => {
                let me = ctx.me();
                ctx.observe(Follows(me));
                self.lower.iter().for_each(|&peer| ctx.send(peer, Note::Coordinator));
                self.enter(ctx, State::Leading, 300);
            }
            State::Waiting if !ctx.keeps(TIME_OUT_WAITING) => {}
            State::Waiting | State::Following { has_answered: false, .. } => self.elect(ctx),
            State::Following { leader, .. } => {
                ctx.send(leader, Note::Ping);
                self.enter(ctx, State::Following { leader, has_answered: false }, 200);
            }
            State::Leading if self.higher.is_empty() || !ctx.keeps(KEEP_LOOKING_UP) => {}
            State::Leading => {
                self.higher.iter().for_each(|&peer| ctx.send(peer, Note::Election));
                self.enter(ctx, State::Leading, 300);
            }
        }
    }

    fn on_message(&mut self, ctx: &mut Ctx<Self>, from: Address, note: Note) {
        match (note, &mut self.state) {
            (Note::Election, State::Leading) => ctx.send(from, Note::Coordinator),
            (Note::Election, State::Electing | State::Waiting) => ctx.send(from, Note::Answer),
            (Note::Election, State::Following { .. }) => {
                ctx.send(from, Note::Answer);
                self.elect(ctx);
            }
            (Note::Answer, State::Electing | State::Leading) => {
                self.enter(ctx, State::Waiting, 400)
            }
            (Note::Coordinator, _) => {
                ctx.observe(Follows(from));
                self.enter(ctx, State::Following { leader: from, has_answered: true }, 200);
            }
            (Note::Ping, state) if *state == State::Leading || !ctx.keeps(DENY_LEADING) => {
                ctx.send(from, Note::Pong);
            }
            (Note::Pong, State::Following { leader, has_answered }) => {
                *has_answered |= *leader == from
            }
            _ => {}
        }
    }
}
