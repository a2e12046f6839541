//! What the page records of a user's own actors. `tests/browser` tests how it shows that.

use std::time::Duration;

use sandtable::actor::Message;
use sandtable::sim::{Happening, Tap};
use sandtable::trace::{Figure, Page, Panel, Perfetto};
use sandtable::{Actor, Address, Ctx, Fault, Instant, Roster, Sim};
use serde_json::{Value, json};

use crate::testing::bank;
use crate::testing::child::{Child, between};
use crate::testing::embedded::{data_of, last_chain, rows_of};

fn page_of<M: Message>(sim: &mut Sim<M>) -> String {
    let (report, mut html) = (sim.run(), Vec::new());
    sim.tap_mut::<Page>().unwrap().write(&mut html, &report).unwrap();
    String::from_utf8(html).unwrap()
}

/// Works in the background for as many seconds as it is told.
struct Worker;

impl Actor for Worker {
    type Message = u64;
    type Timer = ();

    fn on_message(&mut self, ctx: &mut Ctx<Self>, _from: Address, seconds: u64) {
        ctx.work((), Duration::from_secs(seconds));
    }
}

/// Passes a count on round a circle.
struct Runner(Roster);

impl Actor for Runner {
    type Message = (u32, String);
    type Timer = ();

    fn on_message(&mut self, ctx: &mut Ctx<Self>, _from: Address, (count, text): (u32, String)) {
        ctx.observe(count);
        ctx.send(self.0.get((count as usize + 1) % self.0.len()).unwrap(), (count + 1, text));
    }
}

fn relay(text: &str, last: u32) -> Sim<(u32, String)> {
    let mut sim = Sim::new(1);
    sim.spawn_many(4, |birth| Runner(birth.group()));
    sim.network().latency("1ms");
    sim.invariant(
        "short",
        move |_, &count: &u32| if count < last { Ok(()) } else { Err("long".into()) },
    );
    sim.tap(Page::new(text)).inject(0, (0, text.to_owned()));
    sim
}

#[test]
fn a_failed_check_leaves_the_shrunk_case_as_a_page() {
    let Some(child) = Child::of(|| _ = sandtable::check(200, bank::buggy)) else { return };
    let message = child.fails(&[]);
    assert!(child.saved("html").ends_with(between(&message, "See it in ", "\n")));
    let data = data_of(&std::fs::read_to_string(child.saved("html")).unwrap());
    assert_eq!(
        (&data["violations"][0]["invariant"], &data["peers"]),
        (&json!("credited-once"), &json!(2))
    );
    let rows = rows_of(&data);
    let chain = ["send 0 Receipt(1)", "deliver 0", "send 1 Deposit(1)", "timer 1 ()", "start 1"];
    assert_eq!(last_chain(&rows), chain);
    assert!(rows.iter().any(|row| row.words == "drop 1 loss"), "{rows:?}");
    assert_eq!(data["leftOut"], json!([]));
}

#[test]
fn no_text_can_end_the_script_that_holds_it() {
    let markup = "</script><!--<script>";
    let html = page_of(&mut relay(markup, 2));
    assert!(!html.contains("<!--"));
    let data = data_of(&html);
    assert_eq!(data["title"], markup);
    assert!(last_chain(&rows_of(&data))[0].contains(markup));
}

#[test]
fn a_long_run_is_whole_at_its_start_after_a_fault_and_before_its_failure() {
    let mut sim = relay(&"<".repeat(60), 60_000);
    let html = page_of(sim.fault(Fault::pause(0).at("30s").lasting("1ms")));
    assert!(html.len() < 6_000_000, "{}", html.len());
    let data = data_of(&html);
    let rows = rows_of(&data);
    let kept_in = |second: u64| rows.iter().filter(|row| row.at / 1_000_000_000 == second).count();
    assert!(kept_in(0) >= 2999 && kept_in(59) >= 2999 && kept_in(30) > 1000);
    assert!((2..29).all(|second| (1..500).contains(&kept_in(second))));
    assert!(last_chain(&rows).len() > 5000);
    assert_eq!(data["log"]["thinned"].as_array().unwrap().len(), 2);
    let left_out = data["leftOut"][0].as_str().unwrap();
    assert!(left_out.contains("of 180,010 events"), "{left_out}");
}

#[test]
fn compute_stops_at_a_crash_and_waits_out_a_pause() {
    let mut sim = Sim::new(1);
    sim.spawn_many(3, |_| Worker);
    sim.fault(Fault::crash(1).at("1s").lasting("5s")).fault(Fault::pause(2).at("1s").lasting("2s"));
    sim.tap(Page::new("work")).tap(Perfetto::new(Vec::<u8>::new()));
    (0..3).for_each(|peer| sim.inject(peer, 4));
    let data = data_of(&page_of(&mut sim));
    let seconds =
        |field| [0, 1, 2].map(|peer| data["usage"]["peers"][peer][field].as_f64().unwrap() / 1e9);
    assert_eq!((seconds("compute"), seconds("running")), ([4.0, 1.0, 4.0], [6.0, 1.0, 4.0]));
    assert_eq!(data["outages"][0], json!([2, 1_000_000_000, 3_000_000_000_u64, "paused"]));

    let end = sim.now();
    let trace = sim.tap_mut::<Perfetto<Vec<u8>>>().unwrap().finish(end).unwrap();
    let trace: Value = serde_json::from_slice(&trace).unwrap();
    let slices =
        trace["traceEvents"].as_array().unwrap().iter().filter(|it| it["cat"] == "compute");
    let mut slices = Vec::from_iter(
        slices.map(|it| ["tid", "ts", "dur"].map(|key| it[key].as_f64().unwrap() as u64)),
    );
    slices.sort_unstable();
    let second = 1_000_000;
    assert_eq!(
        slices,
        [[2, 0, 4 * second], [3, 0, second], [4, 0, second], [4, 3 * second, 3 * second]]
    );
}

#[test]
fn a_page_that_cannot_be_saved_is_an_error() {
    let (mut sim, folder) = (relay("", 1), tempfile::tempdir().unwrap());
    let report = sim.run();
    let saved =
        sim.tap_mut::<Page>().unwrap().save(folder.path().join("absent/page.html"), &report);
    assert!(saved.unwrap_err().to_string().contains("folder does not exist"));
}

struct Scripted(&'static str);

impl Tap for Scripted {
    fn on_happening(&mut self, _at: Instant, _happening: &Happening) {}
}

impl Panel for Scripted {
    fn figure(&self) -> Figure {
        Figure::new("scores", self.0, ())
    }
}

#[test]
fn panels_share_a_name_only_if_they_share_a_script() {
    let write = |scripts: [&'static str; 2]| {
        let mut sim = Sim::<()>::new(1);
        sim.panel(move || Scripted(scripts[0])).panel(move || Scripted(scripts[1]));
        let report = sim.tap(Page::new("Scores")).run();
        sim.tap_mut::<Page>().unwrap().write(Vec::new(), &report)
    };
    write(["// one", "// one"]).unwrap();
    let error = write(["// one", "// two"]).unwrap_err().to_string();
    assert!(error.contains("`sandtable/scores/panel.js`"), "{error}");
}

#[cfg(feature = "actix")]
#[test]
fn ordinary_actix_actors_get_their_messages_and_causes() {
    use actix::prelude::{Actor, AsyncContext, Context, Handler, Message, Recipient};

    #[derive(Clone, Debug, Message)]
    #[rtype(result = "()")]
    struct Knock(#[expect(dead_code, reason = "the page shows it")] u32);

    struct Door(Option<Recipient<Knock>>);

    impl Actor for Door {
        type Context = Context<Self>;

        fn started(&mut self, ctx: &mut Context<Self>) {
            if let Some(other) = self.0.clone() {
                ctx.run_later(Duration::from_secs(1), move |_, _| other.do_send(Knock(7)));
            }
        }
    }

    impl Handler<Knock> for Door {
        type Result = ();

        fn handle(&mut self, _: Knock, _: &mut Context<Self>) {}
    }

    let mut sim = Sim::new(1);
    let door = sim.spawn_actix(|_| Door(None));
    sim.spawn_actix(move |site| Door(Some(site.recipient::<Door, _>(door))));
    let rows = rows_of(&data_of(&page_of(sim.tap(Page::new("doors")))));
    let chain = last_chain(&rows);
    assert!(chain[1].starts_with("send 1") && chain[1].contains("Knock(7)"), "{chain:?}");
    assert_eq!((chain[0], chain[chain.len() - 1]), ("deliver 0", "start 1"));
}
