//! The relay as ordinary actix actors, under Sandtable.

use std::cell::OnceCell;
use std::rc::Rc;

use actix::prelude::*;
use sandtable::Sim;
use sandtable::actor::Rng;

use super::on_sandtable::in_slices;
use super::{BATONS_PER_PEER, Baton};

impl Message for Baton {
    type Result = ();
}

struct Runner {
    peers: Rc<[Recipient<Baton>]>,
    rng: Rng,
}

impl Runner {
    fn pass(&mut self, baton: Baton) {
        self.rng.pick(&self.peers).into_iter().for_each(|next| next.do_send(baton));
    }
}

impl Actor for Runner {
    type Context = Context<Self>;

    fn started(&mut self, _: &mut Context<Self>) {
        (0..BATONS_PER_PEER).for_each(|id| self.pass(Baton { id, hops: 0 }));
    }
}

impl Handler<Baton> for Runner {
    type Result = ();

    fn handle(&mut self, baton: Baton, _: &mut Context<Self>) {
        self.pass(baton.passed_on());
    }
}

pub fn set_up(peers: u32) -> Box<dyn FnMut() -> u64> {
    let (mut sim, everyone) = (Sim::new(1), OnceCell::<Rc<[_]>>::new());
    sim.spawn_many_actix(peers, move |site| {
        let everyone = everyone.get_or_init(|| site.recipients::<Runner, _>(site.group()).into());
        Runner { peers: Rc::clone(everyone), rng: site.rng() }
    });
    in_slices(sim, peers)
}
