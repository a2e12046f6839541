//! A world's metrics.

use std::cmp::Reverse;

use sandtable_protocols::overlay::check::ClosestOwns;
use sandtable_protocols::world::World;
use sandtable_protocols::world::check::{
    CamerasFollow, Census, InputsAgree, LoanTally, OneMaster, PeerTime, Survival, Utilisation,
};
use sandtable_sim::actor::Message;
use sandtable_sim::sim::{Report, Sim};

use crate::result::ratio;
use crate::{Metrics, metrics};

/// Adds a world's own metrics, from its last entities.
pub type OwnMetrics<W> = fn(&[&<W as World>::Entity], &mut Metrics);

/// `own` gives the metrics of the last entities. `recorded` has the step of each recorded input.
pub(super) fn measure<W: World, M: Message>(
    sim: &mut Sim<M>,
    report: &Report,
    own: OwnMetrics<W>,
    recorded: &[u32],
) -> Option<Metrics> {
    let census = sim.monitor_mut::<Census<W>>()?;
    let (tally, world_hash) = (census.tally(), census.world_hash());
    let mut all = metrics! { steps: tally.steps, world_hash: world_hash };
    own(&Vec::from_iter(census.entities()), &mut all);
    let shared_evenly = tally.compute / report.peers.most_live.max(1);
    let [completion, compute, bound] =
        [tally.completion, tally.compute, shared_evenly.max(tally.longest_chain)]
            .map(|time| time.as_secs_f64());
    let peers = sim.monitor_mut::<Utilisation<W>>()?.peers().to_vec();
    let rows = peers.iter().enumerate().map(|(peer, time)| {
        metrics! {
            peer: peer,
            regions: time.regions,
            compute_s: time.compute.as_secs_f64(),
            communication_s: time.communication.as_secs_f64(),
            waiting_s: tally.completion.saturating_sub(time.compute + time.communication).as_secs_f64(),
        }
    });
    let (mut steps, mut delays) = (recorded.to_vec(), Vec::new());
    if let Some(agreement) = sim.monitor_mut::<InputsAgree<W>>() {
        steps.extend(agreement.inputs().map(|(step, _)| step));
        delays.extend_from_slice(agreement.delays());
        delays.sort_unstable();
    }
    all.extend(metrics! {
        births: tally.births,
        deaths: tally.deaths,
        inputs: steps.iter().filter(|&&step| step <= tally.steps).count(),
        input_delay_p95_s: delays.get((95 * delays.len()).div_ceil(100).saturating_sub(1)).map(|it| it.as_secs_f64()),
        steps_per_s: ratio(tally.steps.into(), completion),
        handovers: tally.handovers,
        master_changes: sim.monitor_mut::<OneMaster>()?.changes(),
        completion_s: completion,
        bound_s: bound,
        compute_s: compute,
        speed_up: ratio(compute, completion),
        over_bound: ratio(completion, bound),
        top_five_share: top_five_share(&peers),
        regions_predict_load: correlation_of_regions_and_compute(&peers),
        steps_lent: sim.monitor_mut::<LoanTally>().map_or(0, |loans| loans.taken),
        camera_states: sim.monitor_mut::<CamerasFollow<W>>()?.states_seen(),
        most_crashes_owed: sim.monitor_mut::<Survival>()?.most_owed(),
        wrong_suspicions: sim.monitor_mut::<ClosestOwns>()?.members().wrong_suspicions(),
        per_peer: Vec::from_iter(rows),
    });
    Some(all)
}

fn top_five_share(peers: &[PeerTime]) -> Option<f64> {
    let mut computes = Vec::from_iter(peers.iter().map(|peer| peer.compute));
    computes.sort_unstable_by_key(|&compute| Reverse(compute));
    let of_first = |count| computes.iter().take(count).map(|time| time.as_secs_f64()).sum();
    ratio(of_first(5), of_first(usize::MAX))
}

/// Pearson's r; `None` if either is the same for all peers.
fn correlation_of_regions_and_compute(peers: &[PeerTime]) -> Option<f64> {
    let deviations = |of: fn(&PeerTime) -> f64| {
        let mean = peers.iter().map(of).sum::<f64>() / peers.len() as f64;
        Vec::from_iter(peers.iter().map(|peer| of(peer) - mean))
    };
    let dot = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>();
    let (x, y) = (deviations(|it| it.regions.into()), deviations(|it| it.compute.as_secs_f64()));
    Some(dot(&x, &y) / (dot(&x, &x) * dot(&y, &y)).sqrt()).filter(|r| r.is_finite())
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    fn peers(pairs: &[(u32, u64)]) -> Vec<PeerTime> {
        let peer = |&(regions, seconds)| PeerTime {
            regions,
            compute: Duration::from_secs(seconds),
            ..PeerTime::default()
        };
        pairs.iter().map(peer).collect()
    }

    #[test]
    fn the_share_and_the_correlation_match_sums_done_by_hand() {
        assert_eq!(
            top_five_share(&peers(&[1, 9, 2, 8, 3, 7, 10].map(|it| (1, it)))),
            Some(37.0 / 40.0)
        );
        let correlation = |pairs| correlation_of_regions_and_compute(&peers(pairs));
        assert_eq!(correlation(&[(1, 1), (2, 3), (3, 2)]), Some(0.5));
        assert_eq!(correlation(&[(1, 6), (2, 4), (3, 2)]), Some(-1.0));
        assert_eq!(correlation(&[(2, 1), (2, 3)]), None);
    }
}
