//! What chaos does as it watches a run.

use std::collections::BTreeMap;
use std::time::Duration;

use sandtable::check::subject::Trial;
use sandtable::check::{FaultKind, Sweep};
use sandtable::sim::{Happening, Tap};
use sandtable::{Actor, Address, Birth, Chaos, Ctx, Instant, Report, Roster, Sim};
use serde::Serialize;

#[derive(Clone, Debug, Serialize)]
enum Word {
    Beat(u32),
    Rare,
}

/// Beats to all, twice at once. On every fiftieth beat it also says a rare word, and then stores.
struct Drummer {
    peers: Roster,
    period: Duration,
    beats: u32,
}

fn drummers(sim: &mut Sim<Word>, period: Duration) {
    let new = move |birth: &Birth| Drummer {
        peers: birth.group(),
        period,
        beats: 1000 * birth.incarnation(),
    };
    sim.spawn_many(4, new);
}

impl Actor for Drummer {
    type Message = Word;
    type Timer = ();

    fn on_start(&mut self, ctx: &mut Ctx<Self>) {
        ctx.set_timer((), self.period);
    }

    fn on_timer(&mut self, ctx: &mut Ctx<Self>, _timer: ()) {
        for _ in 0..2 {
            self.beats += 1;
            self.peers.iter().for_each(|peer| ctx.send(peer, Word::Beat(self.beats)));
            ctx.observe(self.beats);
        }
        if ctx.rng().chance(0.02) {
            ctx.send(self.peers.get(0).unwrap(), Word::Rare);
            ctx.disk().write("beats", self.beats);
            ctx.disk().sync();
        }
        self.on_start(ctx);
    }

    fn on_message(&mut self, _ctx: &mut Ctx<Self>, _from: Address, _word: Word) {}
}

const PERIOD: Duration = Duration::from_millis(100);

/// The run of a seed, with its faults written out.
fn written_out(seed: u64, setup: impl Fn(&mut Sim<Word>) + Sync) -> Trial {
    sandtable::check::subject::run_seed(seed, &setup).unwrap()
}

fn verbs(report: &Report) -> impl Iterator<Item = &'static str> {
    report.faults.iter().map(|fault| fault.verb)
}

#[test]
fn a_storm_that_is_written_out_and_read_back_gives_the_same_run() {
    for seed in 0..90 {
        let setup = |sim: &mut Sim<Word>| {
            drummers(sim, PERIOD);
            // With no spread in latency, many events share an instant.
            sim.network()
                .latency(["0ms", "10ms", "1ms..200ms"][seed as usize % 3])
                .fifo(seed % 5 == 0);
            let chaos = Chaos::until("2s").kinds(FaultKind::ALL.iter().copied());
            sim.chaos(chaos.wiping().for_good()).budget().most_down(2);
            sim.eventually("anything", "3s", |_| true);
        };
        let Trial { report, case, .. } = written_out(seed, setup);
        let mut sim =
            Sim::of_case(serde_json::from_str(&serde_json::to_string(&case).unwrap()).unwrap());
        setup(&mut sim);
        assert_eq!(sim.run(), report);
    }
}

#[test]
fn seeds_range_from_calm_to_fierce_and_strike_late_too() {
    let reports = Vec::from_iter((0..100).map(|seed| {
        let mut sim = Sim::new(seed);
        drummers(&mut sim, PERIOD);
        sim.chaos(Chaos::until("3s")).stop_at("3s").run()
    }));
    let counts = Vec::from_iter(reports.iter().map(|report| report.faults.len()));
    assert!(counts.iter().any(|&count| count < 7) && counts.iter().any(|&count| count > 150));
    let times = reports.iter().flat_map(|report| &report.faults).filter_map(|fault| fault.at);
    let late = times.filter(|at| at.as_secs_f64() > 2.0).count();
    assert!(5 * late > counts.iter().sum());
}

#[test]
fn a_rare_message_draws_far_more_than_its_share_of_faults() {
    let (mut on_rare, mut on_beats) = (0, 0);
    for seed in 0..40 {
        let trial = written_out(seed, |sim| {
            drummers(sim, PERIOD);
            sim.chaos(Chaos::until("5s").kinds([FaultKind::Hold]).without_duplicates())
                .stop_at("5s");
        });
        let keys = format!("{:?}", trial.case.strikes());
        (on_rare, on_beats) =
            (on_rare + keys.matches("Rare").count(), on_beats + keys.matches("Beat").count());
    }
    // One message in 400 is rare.
    assert!(on_rare * 50 > on_beats, "{on_rare} and {on_beats}");
}

#[test]
fn faults_last_about_as_long_as_the_protocols_timers() {
    for period in [Duration::from_millis(2), Duration::from_secs(20)] {
        let lengths = (0..20).flat_map(|seed| {
            let trial = written_out(seed, |sim| {
                drummers(sim, period);
                sim.network().latency(period / 10);
                sim.chaos(
                    Chaos::until(period * 1000).kinds([FaultKind::Partition]).without_duplicates(),
                );
                sim.stop_at(period * 30);
            });
            Vec::from_iter(trial.case.strikes().iter().filter_map(|strike| strike.lasting()))
        });
        let (near, far): (Vec<_>, Vec<_>) =
            lengths.partition(|it| (period / 2..period * 5).contains(it));
        assert!(2 * near.len() > far.len(), "{} and {}", near.len(), far.len());
    }
}

#[test]
fn partitions_are_also_one_way_and_leave_bridges() {
    let (one_way, bridge) = ("a cut is one-way", "a peer bridges a cut");
    let summary = sandtable::check(30, |sim| {
        drummers(sim, PERIOD);
        sim.chaos(
            Chaos::until("2s").kinds([FaultKind::Partition]).most_faults(2).without_duplicates(),
        );
        let cut = |view: &sandtable::View, [from, to]: [u32; 2]| {
            view.cut_since(from.into(), to.into()).is_some()
        };
        let pairs = || (0..4).flat_map(|from| (0..4).map(move |to| [from, to]));
        sim.check_every("10ms").stop_at("2s");
        sim.sometimes_holds(one_way, move |view| {
            pairs().any(|[a, b]| cut(view, [a, b]) && !cut(view, [b, a]))
        });
        sim.sometimes_holds(bridge, move |view| {
            let reaches_all = |peer| pairs().all(|link| !link.contains(&peer) || !cut(view, link));
            pairs().any(|link| cut(view, link)) && (0..4).any(reaches_all)
        });
    });
    assert!(summary.marks[one_way] > 0 && summary.marks[bridge] > 0);
}

/// The latest that any message has been sent before, as it was delivered.
#[derive(Default)]
struct Order {
    newest: BTreeMap<(u32, u32), u64>,
    is_broken: bool,
    last_late: Instant,
    sent: BTreeMap<u64, Instant>,
}

impl Tap for Order {
    fn on_happening(&mut self, at: Instant, happening: &Happening) {
        match happening {
            Happening::Send { envelope, .. } => _ = self.sent.insert(envelope.id, at),
            Happening::Deliver { envelope, .. } => {
                let newest = self.newest.entry((envelope.from.0, envelope.to.0)).or_default();
                self.is_broken |= envelope.id < *newest;
                *newest = envelope.id.max(*newest);
                if at - self.sent[&envelope.id] > Duration::from_millis(10) {
                    self.last_late = at;
                }
            }
            _ => {}
        }
    }
}

#[test]
fn nothing_overtakes_on_fifo_links_and_nothing_is_late_after_the_window() {
    let run = |seed, fifo| {
        let mut sim = Sim::new(seed);
        drummers(&mut sim, PERIOD);
        sim.network().latency("10ms").fifo(fifo);
        sim.tap(Order::default()).chaos(Chaos::until("2s")).stop_at("4s").run().assert_pass();
        let order = sim.tap_mut::<Order>().unwrap();
        assert!(order.last_late.as_secs_f64() <= 2.01, "seed {seed}: {}", order.last_late);
        order.is_broken
    };
    assert!(!(0..40).any(|seed| run(seed, true)));
    assert!((0..40).filter(|&seed| run(seed, false)).count() > 20);
}

#[test]
fn single_messages_suffer_only_what_chaos_allows() {
    let drawn = |chaos: Chaos| {
        let reports = Vec::from_iter((0..20).map(|seed| {
            let mut sim = Sim::new(seed);
            drummers(&mut sim, PERIOD);
            sim.chaos(chaos.clone()).stop_at("1s").run()
        }));
        ["drop", "defer", "repeat"].map(|verb| reports.iter().flat_map(verbs).any(|it| it == verb))
    };
    let only = |kind| Chaos::until("1s").kinds([kind]).without_duplicates();
    assert_eq!(drawn(only(FaultKind::Loss)), [true, false, false]);
    assert_eq!(drawn(only(FaultKind::Delay)), [false, true, false]);
    assert_eq!(drawn(Chaos::until("1s").kinds([FaultKind::Hold])), [false, false, true]);
}

#[test]
fn a_sweep_by_time_runs_at_least_one_seed_and_says_whether_behaviours_still_come() {
    let setup = |sim: &mut Sim<Word>| {
        drummers(sim, PERIOD);
        // From seed 30 on, peers also hear from the test.
        if sim.seed() >= 30 {
            sim.at("5s", |sim| {
                sim.fault(sandtable::Fault::crash(0).lasting("1s")).inject(1, Word::Rare)
            });
        }
        sim.stop_at(if sim.seed() >= 30 { "7s" } else { "1ms" });
    };
    let summary = |seeds, time| Sweep::new(seeds).lasting(time).run(setup).unwrap().summary;
    assert_eq!(summary(7..u64::MAX, "0s").runs, 1);
    let [short, long] = [0..30, 0..32].map(|seeds| summary(seeds, "1h"));
    assert!(
        short.to_string().contains("1 distinct; none was new after the first 1 run"),
        "{short}"
    );
    assert!(
        long.behaviours.unwrap().are_still_coming() && long.to_string().contains("still coming")
    );
}

#[test]
fn a_seed_is_run_without_its_storm_only_where_that_may_have_hidden_something() {
    let failures = |plans_a_fault: bool| {
        let setup = |sim: &mut Sim<Word>| {
            drummers(sim, PERIOD);
            if plans_a_fault {
                sim.fault(sandtable::Fault::pause(0).at("1s").lasting("1ms"));
            }
            sim.chaos(Chaos::until("5s").kinds([FaultKind::Crash])).stop_at("7s");
            sim.always("someone has crashed", |view| {
                view.now().as_secs_f64() < 6.0 || view.peers().any(|it| view.incarnation(it) > 0)
            });
        };
        Sweep::new(0..10).keep_going().run(setup).unwrap().summary.failures
    };
    assert!(failures(false).is_empty());
    assert_eq!(failures(true).iter().filter(|it| it.without_storm).count(), 10);
}
