//! An ordinary actix actor, as the program of a peer on tokio.

use std::any::Any;
use std::rc::Rc;
use std::task::Waker;

use actix::{Actor, Context};

use super::mail::{Mail, Opening};
use super::requests::Requests;
use super::site::{Routes, Site};
use crate::actor::{Address, Birth, short_type_name};
use crate::host::polled::{Offset, Polled};
use crate::sim::messages::MessageRef;
use crate::tasks::{Program, station};

pub(super) struct ActixProgram<A: Actor<Context = Context<A>>> {
    /// Dropped before the actor is, since actix runs `stopping` and `stopped` even at a crash.
    pub kept: Vec<Box<dyn Any>>,
    /// `None` before the start, and once the actor has stopped.
    pub actor: Option<Polled<A>>,
    pub birth: Birth,
    pub routes: Rc<Routes>,
    pub build: Rc<dyn Fn(&mut Site) -> A>,
    pub offset: Rc<Offset<A>>,
}

impl<A: Actor<Context = Context<A>>> Program for ActixProgram<A> {
    fn start(&mut self) {
        let site = &mut Site { birth: self.birth, routes: &self.routes, kept: &mut self.kept };
        self.actor = Some(Polled::new((self.build)(site), &self.offset));
    }

    fn receive(&mut self, from: Address, mail: MessageRef) {
        let mail = station::with(|station| station.outbox.messages.of_mut::<Mail>().receive(mail));
        let address = self.actor.as_ref().map(|actor| actor.address() as _);
        mail.open(&Opening { from, address, actor: std::any::type_name::<A>() });
    }

    fn leave(&mut self) {
        self.actor.iter_mut().for_each(Polled::stop);
    }

    fn poll(&mut self, waker: &Waker) {
        self.actor.take_if(|actor| actor.poll(waker).is_ready());
    }

    fn end_turn(&mut self) {
        Requests::end_turn();
    }

    fn name(&self) -> &'static str {
        short_type_name::<A>()
    }

    fn parts<'a>(&'a self, show: &mut dyn FnMut(&'a dyn Any)) {
        self.actor.as_ref().and_then(Polled::actor).into_iter().for_each(|actor| show(actor));
    }

    fn is_hidden(&self) -> bool {
        self.actor.as_ref().is_some_and(|actor| actor.actor().is_none())
    }
}
