//! A machine as one of stateright's actors.

use std::borrow::Cow;

use stateright::actor::{Actor, ActorModel, Id, Network, Out};
use stateright::{Checker, Expectation, Model};

use super::Verdict;
use super::machines::{Machine, agree};

#[derive(Clone)]
struct Peer<P>(P);

impl<P: Machine> Actor for Peer<P> {
    type Msg = P::Message;
    type State = P;
    type Timer = ();
    type Random = ();
    type Storage = ();

    fn on_start(&self, id: Id, _storage: &Option<()>, out: &mut Out<Self>) -> P {
        let mut sent = Vec::new();
        self.0.start(id.into(), &mut sent);
        sent.into_iter().for_each(|(to, message)| out.send(to.into(), message));
        self.0.clone()
    }

    fn on_msg(
        &self,
        _: Id,
        state: &mut Cow<P>,
        from: Id,
        message: P::Message,
        out: &mut Out<Self>,
    ) {
        let (mut next, mut sent) = (P::clone(state), Vec::new());
        next.take(from.into(), message, &mut sent);
        // It passes over a delivery that leaves the state borrowed, and so has fewer states.
        if next != **state {
            *state = Cow::Owned(next);
        }
        sent.into_iter().for_each(|(to, message)| out.send(to.into(), message));
    }
}

pub fn check<P: Machine>(size: u8, is_sound: bool, is_depth_first: bool) -> Verdict {
    let checker = ActorModel::new((), ())
        .actors(P::peers(size, is_sound).into_iter().map(Peer))
        .init_network(Network::new_unordered_nonduplicating([]))
        .property(Expectation::Always, "agreement", |_, state| {
            agree(state.actor_states.iter().map(|peer| &**peer))
        })
        .checker()
        .threads(1);
    if is_depth_first { verdict(checker.spawn_dfs()) } else { verdict(checker.spawn_bfs()) }
}

fn verdict<P: Machine>(checker: impl Checker<ActorModel<Peer<P>>>) -> Verdict {
    let checker = checker.join();
    Verdict { holds: checker.discoveries().is_empty(), states: checker.unique_state_count() as u64 }
}
