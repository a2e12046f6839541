//! Ricart and Agrawala's mutual exclusion (1981): a peer enters once all others have agreed, and
//! of two that want to, the earlier stamp goes first. Here requests are repeated until answered.

mod check;

use std::collections::{BTreeMap, BTreeSet};

pub use check::{install, setup, small};
use sandtable_sim::{Actor, Address, Birth, Ctx};
use serde::Serialize;

use crate::workload::Workload;
use crate::{about, millis, store};

bugs! {
    MATCH_REPLIES = "match-replies", "a reply counts only for the request that it answers",
        "Ricart and Agrawala (1981), who assume that no message is lost or repeated";
    STORE_HIGHEST = "store-highest", "a peer that restarts still knows the highest stamp that it has answered",
        "Ricart and Agrawala (1981), on peers that join or restart";
}

/// What peers send, each with the stamp of a request.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
pub enum Note {
    /// The sender wants to enter.
    Request(u64),
    /// It may, as far as this peer is concerned.
    Reply(u64),
}

/// What a peer observes of the critical section.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub enum Section {
    /// It is inside.
    Entered,
    /// It is outside again.
    Left,
}

/// Enters the critical section again and again.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Contender {
    others: Vec<Address>,
    highest: u64,
    /// The stamp of its request, while it waits or is inside.
    request: Option<u64>,
    awaited: BTreeSet<Address>,
    deferred: BTreeMap<Address, u64>,
    work: Workload,
}

impl Contender {
    /// One of its group.
    pub fn new(birth: &Birth) -> Self {
        let others = birth.group().iter().filter(|&peer| peer != birth.address()).collect();
        Self {
            others,
            highest: 0,
            request: None,
            awaited: BTreeSet::new(),
            deferred: BTreeMap::new(),
            work: Workload::LONG,
        }
    }

    fn rest(ctx: &mut Ctx<Self>) {
        ctx.set_timer_between((), about(150));
    }

    fn ask(&self, ctx: &mut Ctx<Self>, stamp: u64) {
        self.awaited.iter().for_each(|&peer| ctx.send(peer, Note::Request(stamp)));
        ctx.set_timer((), millis(200));
    }

    fn on_request(&mut self, ctx: &mut Ctx<Self>, from: Address, stamp: u64) {
        if stamp > self.highest {
            self.highest = stamp;
            if ctx.keeps(STORE_HIGHEST) {
                store(ctx, "highest", stamp);
            }
        }
        let goes_first = |own| self.awaited.is_empty() || (own, ctx.me()) < (stamp, from);
        if self.request.is_some_and(goes_first) {
            self.deferred.entry(from).and_modify(|it| *it = stamp.max(*it)).or_insert(stamp);
        } else {
            ctx.send(from, Note::Reply(stamp));
        }
    }
}

impl Actor for Contender {
    type Message = Note;
    type Timer = ();

    fn on_start(&mut self, ctx: &mut Ctx<Self>) {
        self.highest = ctx.disk().read("highest").unwrap_or(0);
        Self::rest(ctx);
    }

    fn on_timer(&mut self, ctx: &mut Ctx<Self>, _timer: ()) {
        match self.request {
            None if !self.work.goes_on(ctx) => {}
            None => {
                self.highest += 1;
                store(ctx, "highest", self.highest);
                self.request = Some(self.highest);
                self.awaited.extend(&self.others);
                self.ask(ctx, self.highest);
            }
            Some(stamp) if !self.awaited.is_empty() => self.ask(ctx, stamp),
            Some(_) => {
                ctx.observe(Section::Left);
                self.request = None;
                for (peer, stamp) in std::mem::take(&mut self.deferred) {
                    ctx.send(peer, Note::Reply(stamp));
                }
                Self::rest(ctx);
            }
        }
    }

    fn on_message(&mut self, ctx: &mut Ctx<Self>, from: Address, note: Note) {
        match note {
            Note::Request(stamp) => self.on_request(ctx, from, stamp),
            Note::Reply(stamp)
                if self.awaited.contains(&from)
                    && (self.request == Some(stamp) || !ctx.keeps(MATCH_REPLIES)) =>
            {
                self.awaited.remove(&from);
                if self.awaited.is_empty() {
                    ctx.observe(Section::Entered);
                    ctx.set_timer((), millis(30));
                }
            }
            Note::Reply(_) => {}
        }
    }
}
