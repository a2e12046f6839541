//! What the kernel has in place of a peer that runs in another process.

use std::any::{Any, type_name};
use std::cell::RefCell;
use std::fmt::Debug;
use std::rc::Rc;

use super::cluster::Cluster;
use super::pipe::Order;
use crate::actor::{PeerId, Turn};
use crate::host::frame::Life;
use crate::host::{Errand, Frame};
use crate::sim::Engine;
use crate::sim::process::{Input, Outbox, Process, Token};

/// The process starts with it, and ends when it is dropped.
pub(in crate::host) struct StandIn {
    life: Life,
    cluster: Rc<RefCell<Cluster>>,
    is_leaving: bool,
}

impl StandIn {
    pub(super) fn new(life: Life, cluster: &Rc<RefCell<Cluster>>) -> Self {
        Self { life, cluster: Rc::clone(cluster), is_leaving: false }
    }

    pub fn of(engine: &mut Engine, peer: PeerId) -> Option<&mut Self> {
        (engine.process_mut(peer)? as &mut dyn Any).downcast_mut()
    }

    pub fn send_errand<E: Errand>(&self, errand: &E) {
        match postcard::to_allocvec(errand) {
            Ok(bytes) => self.order(&Order::Errand(type_name::<E>().to_owned(), bytes)),
            Err(error) => panic!("a {} could not be serialized: {error}", type_name::<E>()),
        }
    }

    fn order(&self, order: &Order) {
        self.cluster.borrow_mut().order(self.life, order);
    }
}

impl Process for StandIn {
    fn handle(&mut self, input: Input, _: &mut Turn, outbox: &mut Outbox) {
        match input {
            Input::Start => self.cluster.borrow_mut().start(self.life),
            Input::Message(_, message) => {
                let encode = self.cluster.borrow().codec.encode;
                let frame = Frame::of_message(self.life.peer, 0, message);
                let frame = encode(frame, 0, &mut *outbox.messages);
                self.order(&Order::Inject(frame.unwrap_or_default()));
            }
            Input::Leave => {
                self.is_leaving = true;
                self.order(&Order::Leave);
            }
            Input::Timer(_) => {}
        }
    }

    fn timer(&self, _: Token) -> Option<&dyn Debug> {
        None
    }

    fn name(&self) -> &'static str {
        "live"
    }

    fn parts<'a>(&'a self, _: &mut dyn FnMut(&'a dyn Any)) {}
}

impl Drop for StandIn {
    fn drop(&mut self) {
        self.cluster.borrow_mut().dismiss(self.life, self.is_leaving);
    }
}
