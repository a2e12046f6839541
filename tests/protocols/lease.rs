//! Leases, with a holder that counts ten times a second and saves each count.

use std::convert::identity;
use std::time::Duration;

use sandtable::actor::Safeguard;
use sandtable::check::FaultKind;
use sandtable::overlay::check::{LeaseIsHeld, LeaseResumes, OneLeaseHolder};
use sandtable::overlay::lease::safeguards::*;
use sandtable::overlay::{Endpoint, Layer, Lease, LeaseEvent, LeaseMessage, LeaseTimer};
use sandtable::{Actor, Address, Chaos, Context, Ctx, Fault, Instant, Outcome, Report, Sim};

use crate::support::failure;

type Wire = LeaseMessage<u64>;

struct Counter {
    lease: Lease<u64>,
    count: Option<u64>,
    resumed_from: Option<u64>,
}

impl Counter {
    fn drive(
        &mut self,
        ctx: &mut Ctx<Self>,
        call: impl FnOnce(&mut Lease<u64>, &mut Context<Wire, LeaseTimer>),
    ) {
        ctx.scope(identity, Layer::Overlay, |ctx| call(&mut self.lease, ctx));
        while let Some(event) = self.lease.poll_event() {
            match event {
                LeaseEvent::Acquired(state) => {
                    assert_eq!(self.count.replace(state.unwrap_or(0)), None);
                    self.resumed_from = state;
                }
                LeaseEvent::Lost => assert!(self.count.take().is_some()),
                other => panic!("{other:?}"),
            }
        }
    }
}

impl Actor for Counter {
    type Message = Wire;
    type Timer = Layer<LeaseTimer, ()>;

    fn on_start(&mut self, ctx: &mut Ctx<Self>) {
        self.drive(ctx, Lease::on_start);
        self.on_timer(ctx, Layer::App(()));
    }

    fn on_message(&mut self, ctx: &mut Ctx<Self>, from: Address, message: Wire) {
        self.drive(ctx, |lease, ctx| lease.on_message(ctx, from, message));
    }

    fn on_timer(&mut self, ctx: &mut Ctx<Self>, timer: Self::Timer) {
        if let Layer::Overlay(timer) = timer {
            return self.drive(ctx, |lease, ctx| lease.on_timer(ctx, timer));
        }
        if self.lease.act(ctx) {
            let count = self.count.as_mut().unwrap();
            *count += 1;
            self.lease.save(*count);
        }
        ctx.set_timer(timer, Duration::from_millis(100));
    }

    fn on_leave(&mut self, ctx: &mut Ctx<Self>) {
        self.drive(ctx, Lease::on_leave);
    }
}

fn seat_voters(sim: &mut Sim<Wire>, voters: u32) {
    sim.spawn_many(voters, move |birth| Counter {
        lease: Lease::new(
            7,
            Endpoint::of(birth),
            birth.group().iter().take(voters as usize).collect(),
        ),
        count: None,
        resumed_from: None,
    });
    sim.monitor(OneLeaseHolder::default()).monitor(LeaseResumes::default());
    sim.monitor(LeaseIsHeld::default());
}

/// Three voters after ten seconds: the holder, and the two others.
struct Council {
    sim: Sim<Wire>,
    holder: u32,
    others: [u32; 2],
}

impl Council {
    fn new(seed: u64, disabled: Option<Safeguard>) -> Self {
        let mut sim = Sim::new(seed);
        sim.network().latency("10ms");
        disabled.into_iter().for_each(|safeguard| _ = sim.disable(safeguard));
        seat_voters(&mut sim, 3);
        let mut council = Self { sim, holder: 0, others: [0; 2] };
        let (holder, _) = council.wait(10_000).holding().unwrap();
        Self { holder, others: [1, 2].map(|step| (holder + step) % 3), ..council }
    }

    fn wait(&mut self, millis: u64) -> &mut Self {
        self.sim.run_for(Duration::from_millis(millis));
        self
    }

    fn strike(&mut self, fault: Fault) -> &mut Self {
        let now = self.sim.now() - Instant::ZERO;
        self.sim.fault(fault.at(now));
        self
    }

    fn holding(&self) -> Option<(u32, &Counter)> {
        let mut counters = self.sim.view().actors_by_peer::<Counter>();
        counters.find(|(_, it)| it.count.is_some()).map(|(peer, counter)| (peer.0, counter))
    }

    fn count(&self) -> u64 {
        self.holding().unwrap().1.count.unwrap()
    }

    fn resumed_from(&self) -> Option<u64> {
        self.holding().unwrap().1.resumed_from
    }

    fn finish(&mut self) -> Report {
        self.wait(10_000).sim.run()
    }
}

#[test]
fn one_voter_keeps_the_lease_for_a_round_trip_to_each_other_a_second() {
    let mut council = Council::new(1, None);
    let (count, sent) = (council.count(), council.sim.view().traffic().sent);
    assert_eq!(council.wait(99_900).holding().unwrap().0, council.holder);
    assert_eq!((council.resumed_from(), council.count() - count), (None, 999));
    assert_eq!(council.sim.view().traffic().sent - sent, 400);
}

#[test]
fn a_crash_hands_over_the_last_renewals_state_within_a_term() {
    let mut council = Council::new(1, None);
    let count = council.count();
    assert!(council.strike(Fault::crash(council.holder)).wait(2_900).holding().is_none());
    assert!((count - 10..=count).contains(&council.wait(2_100).resumed_from().unwrap()));
    council.finish().assert_pass();
}

#[test]
fn a_leave_hands_over_the_very_last_state_at_once() {
    let mut council = Council::new(1, None);
    let count = council.wait(50).count();
    assert_eq!(council.strike(Fault::leave(council.holder)).wait(900).resumed_from(), Some(count));
    council.finish().assert_pass();
}

#[test]
fn a_minority_never_holds_it_and_its_return_does_not_unseat_the_holder() {
    let mut council = Council::new(1, None);
    let [loner, other] = council.others;
    council.strike(Fault::partition(loner).lasting("20s")).wait(25_000);
    // Its candidacies have left it with a higher ballot than the holder's.
    let count = council.strike(Fault::crash(other)).wait(10_000).count();
    assert_eq!(council.resumed_from(), None);
    council.strike(Fault::crash(council.holder)).wait(30_000);
    assert!(council.holding().is_none());
    assert!(council.strike(Fault::restart(other)).wait(8_000).resumed_from() >= Some(count - 10));
    council.finish().assert_pass();
}

#[test]
fn a_candidate_waits_for_an_intact_majority_and_only_then_goes_on_without() {
    let excused = |latency_to_the_intact: &str| {
        let mut council = Council::new(1, None);
        let (holder, [stale, wiped]) = (council.holder, council.others);
        council.strike(Fault::crash(stale).lasting("5s")).wait(5_000);
        council.strike(Fault::crash(holder).lasting("1ms"));
        council.strike(Fault::crash(wiped).wiping().lasting("1ms"));
        for other in council.others {
            council.sim.network().link(holder, other).latency(latency_to_the_intact);
        }
        council.finish().assert_pass();
        council.sim.monitor_mut::<LeaseResumes>().unwrap().excused()
    };
    assert_eq!([excused("900ms"), excused("1m")], [0, 1]);
}

/// The holder is cut off from voters whose clocks are fast, while its own is slow.
fn drift_apart(council: &mut Council, drift: f64) {
    council.strike(Fault::clock(council.holder, 0, -drift));
    council.strike(Fault::clock(council.others, 0, drift)).wait(5_000);
    council.strike(Fault::partition(council.holder));
}

/// Some of the scripts need luck with the voters' hesitation, so each has a few seeds.
fn runs(disabled: Option<Safeguard>, script: fn(&mut Council)) -> impl Iterator<Item = Report> {
    (0..6).map(move |seed| {
        let mut council = Council::new(seed, disabled);
        script(&mut council);
        council.finish()
    })
}

#[track_caller]
fn assert_fires(mut reports: impl Iterator<Item = Report>, invariant: &str) {
    let failed = reports.find(|report| report.outcome != Outcome::Pass);
    failure(
        &failed.unwrap_or_else(|| panic!("`{invariant}` never fired")),
        Outcome::Violation,
        invariant,
    );
}

#[test]
fn a_jump_or_more_drift_than_is_allowed_breaks_exclusion() {
    assert_fires(runs(None, |council| drift_apart(council, 0.4)), "one-lease-holder");
    let set_back = |council: &mut Council| {
        council.strike(Fault::clock(council.holder, -5_000_000_000, 0.0));
        council.strike(Fault::partition(council.holder));
    };
    assert_fires(runs(None, set_back), "one-lease-holder");
}

#[test]
fn each_safeguard_is_needed() {
    type Script = fn(&mut Council);
    let cases: [(_, _, Script); 7] = [
        (KEEP_LEASE_PROMISES, "one-lease-holder", |it| {
            it.strike(Fault::partition(it.holder).towards([it.others[0]]));
        }),
        (ALLOW_FOR_DRIFT, "one-lease-holder", |it| drift_apart(it, 0.2)),
        (CHECK_LEASE_CLOCK, "one-lease-holder", |it| {
            it.wait(50);
            it.strike(Fault::pause(it.holder).lasting("8s"));
        }),
        (SIT_OUT_RESTARTS, "one-lease-holder", |it| {
            it.strike(Fault::partition(it.holder));
            it.strike(Fault::crash(it.others).lasting("1ms"));
        }),
        (SYNC_LEASE_STATE, "lease-resumes-saved-state", |it| {
            it.strike(Fault::crash(it.others[0]).lasting("5s")).wait(4_000);
            it.strike(Fault::crash([it.holder, it.others[1]]).lasting("1s"));
        }),
        (RESUME_FROM_NEWEST, "lease-resumes-saved-state", |it| {
            it.strike(Fault::partition(it.others[0]).lasting("5s")).wait(4_900);
            it.strike(Fault::crash(it.holder));
        }),
        (TAKE_OVER_LEASES, "lease-is-held", |it| _ = it.strike(Fault::crash(it.holder))),
    ];
    assert_eq!(cases.map(|case| case.0), ALL);
    for (safeguard, invariant, script) in cases {
        println!("{}", safeguard.name());
        runs(None, script).for_each(|report| report.assert_pass());
        assert_fires(runs(Some(safeguard), script), invariant);
    }
}

fn storm(sim: &mut Sim<Wire>) {
    let voters = sim.size("voters", 1..=7);
    let longest = Duration::from_millis(sim.size("longest latency", 1..=1000).into());
    sim.network().latency(sandtable::Latency::uniform(Duration::ZERO, longest)).loss(0.02);
    seat_voters(sim, voters);
    let kinds = FaultKind::ALL.iter().copied().filter(|&kind| kind != FaultKind::Join);
    let chaos = Chaos::until("60s").kinds(kinds).most_faults(16).wiping().for_good();
    sim.chaos(chaos.without_clock_jumps().aimed_at("LeaseSaved", 40).aimed_at("LeaseAcquired", 3));
    sim.sometimes_holds("a holder resumes a state", |view| {
        view.actors::<Counter>().any(|counter| counter.resumed_from.is_some())
    });
    sim.eventually("the storm is over", "2m", |view| view.now().as_secs_f64() > 60.0);
}

#[test]
fn leases_bear_chaos() {
    sandtable::check(60, storm);
}

/// Both disks are wiped, and the peer that is then elected never comes to hold the lease.
#[test]
fn an_election_by_wiped_voters_voids_the_state_even_if_it_comes_to_nothing() {
    let case = r#"{"format":1,"case":{"seed":183157,"sizes":{"longest latency":1,"voters":2},
        "drops":[],"without":["duplicates"],"chaos":{"loss":0,"duplicate":0,"faults":[
            {"do":"crash","at":"5s","peers":[1],"for":"700ms","wipe":true},
            {"do":"crash","at":"9s","on":{"observation":"LeaseElected"},"until":"1m","for":"3s"},
            {"do":"crash","at":"6.8s","peers":[0],"for":"1.3s","wipe":true}]}}}"#;
    sandtable::replay(case, |sim| {
        storm(sim);
        sim.at("40s", |sim| assert_eq!(sim.monitor_mut::<LeaseResumes>().unwrap().excused(), 1));
    })
    .assert_pass();
}

#[test]
fn a_lease_is_held_without_a_break_across_slow_links() {
    for latency in ["700ms", "1s", "1500ms"] {
        let mut sim = Sim::new(1);
        seat_voters(&mut sim, 3);
        sim.network().latency(latency);
        sim.run_for("2m");
        sim.never::<sandtable::overlay::lease::facts::LeaseLost>("lost").run_for("5m");
        sim.run().assert_pass();
    }
}

#[test]
#[ignore = "thousands of runs"]
fn long_chaos_finds_each_missing_safeguard_of_leases() {
    crate::protocols::shares::hunt(ALL, |sim| {
        sim.network().latency("1ms..20ms");
        seat_voters(sim, 3);
        let kinds = [FaultKind::Partition, FaultKind::Crash, FaultKind::Clock, FaultKind::Pause];
        let chaos = Chaos::until("30s").kinds(kinds).most_faults(32).without_clock_jumps();
        sim.chaos(chaos.aimed_at("LeaseSaved", 10).aimed_at("LeaseAcquired", 2));
        sim.eventually("the storm is over", "2m", |view| view.now().as_secs_f64() > 30.0);
    });
}
