//! A machine as one of Sandtable's actors.

use sandtable::check::Search;
use sandtable::{Actor, Address, Ctx, PeerId};

use super::Verdict;
use super::machines::{Machine, Outbox, agree};

#[derive(Clone, Hash)]
struct Peer<P>(P);

impl<P: Machine> Peer<P> {
    fn send(ctx: &mut Ctx<Self>, out: Outbox<P::Message>) {
        out.into_iter().for_each(|(to, message)| ctx.send(PeerId(to as u32).address(), message));
    }
}

impl<P: Machine> Actor for Peer<P> {
    type Message = P::Message;
    type Timer = ();

    fn on_start(&mut self, ctx: &mut Ctx<Self>) {
        let mut out = Vec::new();
        self.0.start(PeerId::at(ctx.me()).index(), &mut out);
        Self::send(ctx, out);
    }

    fn on_message(&mut self, ctx: &mut Ctx<Self>, from: Address, message: P::Message) {
        let mut out = Vec::new();
        self.0.take(PeerId::at(from).index(), message, &mut out);
        Self::send(ctx, out);
    }
}

pub fn check<P: Machine>(size: u8, is_sound: bool) -> Verdict {
    let found = Search::new().jobs(1).memory(8 << 30).run(|sim| {
        for machine in P::peers(size, is_sound) {
            sim.spawn(move |_| Peer(machine.clone()));
        }
        sim.merge::<Peer<P>>();
        sim.always("agreement", |view| agree(view.actors::<Peer<P>>().map(|peer| &peer.0)));
    });
    let found = found.expect("the set-up is valid");
    assert!(found.is_complete() || found.failure.is_some(), "{found}");
    Verdict { holds: found.failure.is_none(), states: found.states }
}
