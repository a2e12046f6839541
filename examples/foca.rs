//! The `foca` crate's SWIM membership protocol, unchanged: members must agree after chaos.

use std::collections::BTreeSet;
use std::time::Duration;

use foca::{AccumulatingRuntime, Config, Foca, Identity, NoCustomBroadcast, PostcardCodec, Timer};
use sandtable::actor::Rng;
use sandtable::{Actor, Address, Birth, Chaos, Ctx, PeerId, View};
use serde::{Deserialize, Serialize};

/// An address, its restarts, and the times that it has rejoined since the last of them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
struct Id(Address, u32, u32);

impl Identity for Id {
    type Addr = Address;
    fn addr(&self) -> Address {
        self.0
    }
    fn renew(&self) -> Option<Self> {
        Some(Self(self.0, self.1, self.2 + 1))
    }
    fn win_addr_conflict(&self, other: &Self) -> bool {
        self > other
    }
}

struct Member {
    foca: Foca<Id, PostcardCodec, Rng, NoCustomBroadcast>,
    effects: AccumulatingRuntime<Id>,
    timers: Vec<Timer<Id>>,
}

impl Member {
    fn new(me: &Birth) -> Self {
        let rng = Rng::keyed(me.seed(), "foca", [me.peer().0.into(), me.incarnation().into()]);
        let config = Config::new_lan(8.try_into().unwrap());
        let foca = Foca::new(Id(me.address(), me.incarnation(), 0), config, rng, PostcardCodec);
        Self { foca, effects: AccumulatingRuntime::new(), timers: Vec::new() }
    }

    fn flush(&mut self, ctx: &mut Ctx<Self>) {
        while let Some((to, bytes)) = self.effects.to_send() {
            ctx.send(to.0, bytes.into());
        }
        while let Some((after, timer)) = self.effects.to_schedule() {
            ctx.set_timer(Some(self.timers.len()), after);
            self.timers.push(timer);
        }
    }
}

impl Actor for Member {
    type Message = Vec<u8>;
    /// A place in `timers`, or `None` to announce this member to peer 0.
    type Timer = Option<usize>;

    fn on_start(&mut self, ctx: &mut Ctx<Self>) {
        self.on_timer(ctx, None);
    }

    fn on_message(&mut self, ctx: &mut Ctx<Self>, _from: Address, bytes: Vec<u8>) {
        let _refused = self.foca.handle_data(&bytes, &mut self.effects);
        self.flush(ctx);
    }

    fn on_timer(&mut self, ctx: &mut Ctx<Self>, timer: Option<usize>) {
        let _refused = if let Some(place) = timer {
            self.foca.handle_timer(self.timers[place].clone(), &mut self.effects)
        } else {
            ctx.set_timer(None, Duration::from_secs(10));
            self.foca.announce(Id(PeerId(0).address(), 0, 0), &mut self.effects)
        };
        self.flush(ctx);
    }
}

fn all_agree(view: &View) -> bool {
    let members = || view.actors::<Member>().map(|member| &member.foca);
    members().all(|foca| {
        let known = foca.iter_members().map(|other| other.id()).chain([foca.identity()]);
        BTreeSet::from_iter(known) == members().map(Foca::identity).collect()
    })
}

#[cfg_attr(test, test)]
fn main() {
    sandtable::check(200, |sim| {
        let peers = sim.size("peers", 2..=8);
        sim.spawn_many(peers, Member::new);
        sim.network().latency("1ms..20ms").loss(0.01);
        sim.chaos(Chaos::until("1m")).eventually("members agree", "10m", all_agree);
    });
}
