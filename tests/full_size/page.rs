//! A page stays small however long its run is. `tests/browser` opens the battle's.

use sandtable::trace::Page;
use sandtable::{Actor, Address, Ctx, Roster, Sim};

/// Passes a count on to a random peer.
struct Runner(Roster);

impl Actor for Runner {
    type Message = u32;
    type Timer = ();

    fn on_start(&mut self, ctx: &mut Ctx<Self>) {
        self.on_message(ctx, Address::OUTSIDE, 0);
    }

    fn on_message(&mut self, ctx: &mut Ctx<Self>, _from: Address, count: u32) {
        let next = self.0.pick(ctx.rng()).unwrap();
        ctx.send(next, count + 1);
    }
}

#[test]
#[ignore = "needs an optimised build"]
fn ten_million_events_give_a_page_under_ten_megabytes() {
    let mut sim = Sim::new(1);
    sim.spawn_many(100, |birth| Runner(birth.group()));
    sim.network().latency("10ms..100ms");
    let report = sim.tap(Page::new("relay")).event_budget(10_000_000).run();
    assert_eq!(report.events, 10_000_000);

    let mut html = Vec::new();
    sim.tap_mut::<Page>().unwrap().write(&mut html, &report).unwrap();
    assert!(html.len() < 10_000_000, "{}", html.len());
    assert!(String::from_utf8(html).unwrap().contains("of 20,000,000 events"));
}
