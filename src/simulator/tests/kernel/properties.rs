//! `always`, `eventually`, `invariant` and monitors.

use sandtable_sim::check::{Check, Convergence, Monitor, Status};
use sandtable_sim::{Churn, Fault, Instant, Outcome, Report, Sim, View};

use crate::probe::*;

fn received(view: &View) -> u32 {
    view.actors::<Probe>().map(|probe| probe.received).sum()
}

/// Notes arrive at 1.01 s, 2.01 s and 3.01 s.
fn three_notes() -> Sim<Message> {
    let mut sim = probes(2);
    sim.notes(0, 1, [1000, 2000, 3000]);
    sim
}

#[track_caller]
fn broken_at(report: &Report, invariant: &str) -> u64 {
    assert_eq!(report.outcome, Outcome::Violation, "{report}");
    millis(report.violation(invariant).unwrap().at - Instant::ZERO)
}

#[test]
fn always_fails_at_the_first_check_that_finds_it_false() {
    let at_most = |most| three_notes().always("few", move |view| received(view) <= most).run();
    at_most(3).assert_pass();
    assert_eq!(broken_at(&at_most(1), "few"), 2100);
    assert_eq!(broken_at(&at_most(2), "few"), 3010);
}

#[test]
fn the_interval_between_checks_can_be_set() {
    let report =
        three_notes().check_every("500ms").always("none", |view| received(view) == 0).run();
    assert_eq!(broken_at(&report, "none"), 1500);
}

#[test]
fn eventually_ends_the_run_once_it_holds_and_fails_it_when_overdue() {
    let two_by = |by| three_notes().eventually("two", by, |view| received(view) >= 2).run();
    let met = two_by("10s");
    assert_eq!((met.outcome, met.simulated), (Outcome::Pass, Instant::ZERO + ms(2100)));
    assert_eq!(broken_at(&two_by("1500ms"), "two"), 1500);
}

#[test]
fn eventually_fails_the_same_way_when_nothing_ever_happens() {
    assert_eq!(broken_at(&probes(1).eventually("never", "5s", |_| false).run(), "never"), 5000);
}

#[test]
fn eventually_is_judged_only_after_the_planned_faults() {
    let mut sim = three_notes();
    sim.fault(Fault::crash(1).at("4s").lasting("1s"));
    let report = sim.eventually("remembered", "10s", |view| received(view) > 0).run();
    assert_eq!(broken_at(&report, "remembered"), 10_000);
}

#[test]
fn an_invariant_judges_each_observation_of_its_type() {
    let observing = |value: i8| {
        let mut sim = probes(2);
        sim.act(7, 1, move |ctx| ctx.observe(value));
        sim.invariant("positive", |peer, &value: &i8| match value {
            1.. => Ok(()),
            _ => Err(format!("{peer} saw {value}")),
        });
        sim.run()
    };
    observing(1).assert_pass();
    assert_eq!(broken_at(&observing(-1), "positive"), 7);
    assert_eq!(observing(-1).violations[0].message, "peer 1 saw -1");
}

#[test]
fn reading_a_type_that_no_peer_ever_ran_fails_the_run() {
    let report = probes(1).always("vacuous", |view| view.actors::<String>().count() == 0).run();
    assert!(report.violation("no-panic").unwrap().message.contains("no peer has ever run"));
}

#[test]
fn reading_a_type_whose_peers_are_all_down_gives_none() {
    let mut sim = probes(2);
    sim.fault(Fault::crash([0, 1])).run().assert_pass();
    assert_eq!(sim.view().actors::<Probe>().count(), 0);
}

/// A workload that is over once this many messages have been sent.
struct Workload(u64);

impl Monitor for Workload {
    fn on_check(&mut self, check: &mut Check) -> Status {
        if check.traffic().sent >= self.0 { Status::Done } else { Status::Working }
    }
}

#[test]
fn once_the_workload_is_over_churn_and_new_faults_stop_and_those_in_force_end() {
    let mut sim = three_notes();
    sim.monitor(Workload(3)).churn(Churn::exponential("1s", "100ms").starting("4s"));
    sim.fault(Fault::crash(1).at("2s").lasting("8s")).fault(Fault::crash(0).at("5s"));
    let report = sim.finish();
    assert_eq!((report.peers.departures, report.faults[1].hit), (1, false));
    assert_eq!(sim.times_of(1, Event::Started), [0, 10_000]);
}

#[test]
fn a_workload_that_is_unfinished_when_all_falls_silent_is_a_stall() {
    let report = three_notes().monitor(Workload(4)).run();
    assert_eq!(report.outcome, Outcome::Stalled);
    assert!(report.violations[0].message.contains("silent"));
}

struct HearsAgain(Convergence);

impl Monitor for HearsAgain {
    fn on_check(&mut self, check: &mut Check) -> Status {
        self.0.judge(check, |check| (received(check) == 0).then(|| "nothing was heard".into()))
    }
}

#[test]
fn convergence_is_demanded_within_its_limit_of_the_last_fault() {
    let restarting_at = |at| {
        let mut sim = three_notes();
        sim.fault(Fault::crash(1).at(ms(at)).lasting("1ms"));
        sim.monitor(HearsAgain(Convergence::new("hears", ms(2000)))).run()
    };
    restarting_at(2500).assert_pass();
    assert_eq!(broken_at(&restarting_at(3500), "hears"), 5501);
}

#[test]
fn a_monitor_that_reads_what_it_has_not_named_fails_the_run() {
    use sandtable_sim::actor::Fact;
    use sandtable_sim::check::{Check, Monitor};
    use sandtable_sim::{Actor, Address, Ctx, PeerId, Sim};

    #[derive(Debug, serde::Serialize)]
    struct Woke;
    struct Waker;
    struct Reader(&'static str, u32);

    impl Actor for Waker {
        type Message = ();
        type Timer = ();

        fn on_start(&mut self, ctx: &mut Ctx<Self>) {
            ctx.observe(Woke);
        }

        fn on_message(&mut self, _: &mut Ctx<Self>, _: Address, (): ()) {}
    }

    impl Monitor for Reader {
        fn on_fact(&mut self, _: &mut Check, _: PeerId, fact: &Fact) {
            self.1 += u32::from(fact.get::<Woke>().is_some());
        }

        fn reads_only(&self) -> Option<Vec<&'static str>> {
            Some(vec![self.0])
        }
    }

    let run = |named| {
        let mut sim = Sim::new(1);
        sim.monitor(Reader(named, 0)).spawn_many(3, |_| Waker);
        (sim.run().to_string(), sim.monitor_mut::<Reader>().unwrap().1)
    };
    assert_eq!(run("Woke").1, 3);
    assert!(run("Slept").0.contains("does not name it in `reads_only`"));
}
