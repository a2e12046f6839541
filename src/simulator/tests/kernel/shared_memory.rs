//! A value that changes after it was sent or written.

use std::cell::RefCell;
use std::rc::Rc;

use sandtable_sim::{Actor, Address, Ctx, PeerId, Report, Sim};
use serde::{Serialize, Serializer};

/// Its type does not show the serializer what it holds.
#[derive(Clone, Debug, Default)]
struct Cell(Rc<RefCell<u32>>);

impl Serialize for Cell {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.0.borrow().serialize(serializer)
    }
}

struct Holder;

impl Actor for Holder {
    type Message = Cell;
    type Timer = ();

    fn on_message(&mut self, _: &mut Ctx<Self>, _: Address, _: Cell) {}
}

fn after(handler: impl FnOnce(&mut Ctx<Holder>, Cell)) -> Report {
    let mut sim = Sim::new(1);
    sim.spawn_many(2, |_| Holder);
    sim.network().duplicate(1.0);
    sim.call(0, |_: &mut Holder, ctx| handler(ctx, Cell::default()));
    sim.run()
}

#[test]
fn a_message_that_changes_on_its_way_fails_the_run() {
    let report = after(|ctx, cell| {
        ctx.send(PeerId(1).address(), cell.clone());
        *cell.0.borrow_mut() = 7;
    });
    let message = &report.violation("no-shared-memory").unwrap().message;
    assert!(message.starts_with("at peer 1, a message changed after it was sent"), "{message}");
    after(|ctx, cell| ctx.send(PeerId(1).address(), cell)).assert_pass();
}

#[test]
fn a_stored_value_that_has_changed_cannot_be_read() {
    let reading = |writes_again: bool| {
        after(|ctx, cell| {
            ctx.disk().write("it", cell.clone());
            *cell.0.borrow_mut() = 7;
            if writes_again {
                ctx.disk().write("it", cell);
            }
            ctx.disk().read::<Cell>("it");
        })
    };
    assert!(reading(false).violation("no-shared-memory").is_some());
    reading(true).assert_pass();
}
