//! `--host actix` gives the run that `--host sim` does.

use sandtable::host::Host;
use sandtable::scenario::{Catalogue, Scenario, Severity};
use sandtable::{Actor, Address, Ctx, Sim};

use crate::hosts::live_command::sandtable;
use crate::hosts::scripted::assert_panic;

const SMALL: &[(&str, &[&str])] = &[
    ("skirmish", &[]),
    ("lookup", &["peers=24", "lookup={count=60,over=30s}"]),
    ("interest", &["interest={regions=200,steps=20,movement=crowding}"]),
    ("multicast", &["peers=24", "multicast={groups=3,members=8,messages=8,over=30s}"]),
    ("networld", &["peers=6", "networld={substrate=ring,duration=20s}"]),
    ("tavern", &["peers=6", "mmo.duration=15s", "mmo.cheats=[]"]),
    ("gossip", &["peers=12", "gossip={protocol=adaptive3,steps=150}"]),
];

#[test]
#[ignore = "many runs"]
fn slow_every_kind_has_the_same_report_on_both_hosts_under_chaos() {
    let kind = |scenario: &Scenario| scenario.to_json()["kind"].clone();
    let small = SMALL.iter().map(|(name, keys)| Scenario::load(name, keys).unwrap());
    let small = Vec::from_iter(small);
    for built_in in Catalogue::default().scenarios() {
        let wanted = kind(&Scenario::load(built_in.name, &[]).unwrap());
        assert!(small.iter().any(|scenario| kind(scenario) == wanted), "no small {wanted}");
    }
    for scenario in small {
        let mut faults_hit = 0;
        for seed in 0..4 {
            let stormy =
                scenario.clone().with_seed(seed).with_chaos(Severity::WithinBudget).unwrap();
            let direct = stormy.run().unwrap();
            assert_eq!(stormy.with_host(Host::Actix).run().unwrap(), direct);
            faults_hit += direct.report.faults.iter().filter(|fault| fault.hit).count();
        }
        assert!(faults_hit > 8);
    }
}

#[test]
fn run_and_sweep_take_the_host_as_a_flag() {
    for command in ["run skirmish --chaos --json", "sweep skirmish --chaos --seeds 4 --json"] {
        let [direct, hosted] = ["sim", "actix"]
            .map(|host| sandtable(&format!("{command} --host {host}")).output().unwrap());
        assert!(hosted.status.success() && !hosted.stdout.is_empty());
        assert_eq!(hosted.stdout, direct.stdout);
    }
    assert_eq!(sandtable("run skirmish --host akka").output().unwrap().status.code(), Some(2));
}

struct Witness;

impl Actor for Witness {
    type Message = ();
    type Timer = ();

    fn on_message(&mut self, ctx: &mut Ctx<Self>, _: Address, (): ()) {
        ctx.reach("the brink");
        ctx.observe(7_u8);
        panic!("boom");
    }
}

#[test]
fn a_panic_gives_the_same_report_on_both_hosts() {
    let [direct, hosted] = [Host::Sim, Host::Actix].map(|host| {
        let mut sim = Sim::new(1);
        let peer = sim.host(host).spawn(|_| Witness);
        sim.inject(peer, ());
        sim.run()
    });
    assert_panic(&hosted, &["peer 0 panicked: boom"]);
    assert_eq!(hosted, direct);
}
