//! The metrics and records of the kind `mmo`.

use std::ops::Range;

use sandtable_kind::result::ratio;
use sandtable_kind::{Metrics, Records, metrics};
use sandtable_protocols::overlay::check::OneLeaseHolder;
use sandtable_protocols::overlay::lease::facts::LeaseAcquired;
use sandtable_sim::actor::{Fact, PeerId};
use sandtable_sim::sim::Sim;
use serde::Serialize;
use serde_json::json;

use crate::check::{
    Awareness, DirectWherePossible, MailArrives, Meter, TiersHold, TunnelsAreOpaque,
};
use crate::facts::{Online, Removed, Switched, Tiered};
use crate::{Centre, Mode, Offence, Packet, Tier};

const MOST_ROWS: usize = 120;

fn kbps(bytes: u64, seconds: f64) -> Option<f64> {
    ratio(bytes as f64 * 8.0 / 1000.0, seconds)
}

/// `steady` is the seconds from the last arrival to the end of play.
pub(super) fn measure(
    sim: &mut Sim<Packet>,
    steady: Range<usize>,
    players: u32,
) -> Option<Metrics> {
    let readings = sim.monitor_mut::<Meter>()?.readings().clone();
    let sum = |seconds: &[u64], range: Range<usize>| -> u64 {
        seconds.iter().take(range.end).skip(range.start).sum()
    };
    let (in_play, length) = (0..steady.end, steady.len() as f64);
    let of_server = |name| readings.server_by_type.get(name).copied().unwrap_or(0) as f64;
    let of_game =
        readings.server.iter().sum::<u64>() as f64 - of_server("Content") - of_server("Fetch");
    let step = steady.end.div_ceil(MOST_ROWS).max(1);
    let server_traffic = Vec::from_iter(in_play.clone().step_by(step).map(|second| {
        let bytes = sum(&readings.server, second..second + step);
        json!({ "at_s": second, "server_kbps": kbps(bytes, step as f64) })
    }));
    let all_sent = readings.players.iter().sum::<u64>() as f64;
    let peer_traffic = Vec::from_iter(
        readings
            .players_by_type
            .iter()
            .map(|(name, &bytes)| json!({ "type": name, "share": ratio(bytes as f64, all_sent) })),
    );
    let centre = sim.view().actor::<Centre>(super::keys::SERVER);
    let (users, removed) = (centre.map(Centre::users), centre.map(|it| it.removed().len()));
    let awareness = sim.monitor_mut::<Awareness>()?;
    let mut all = metrics! {
        awareness: awareness.share(),
        counted_pairs: awareness.counted(),
        with_properties: awareness.share_with_properties(),
        max_peer_kbps: kbps(readings.busiest, 5.0),
        max_offered_kbps: kbps(readings.most_offered, 5.0),
        mean_peer_kbps: kbps(sum(&readings.players, steady.clone()), length * f64::from(players)),
        server_bytes: sum(&readings.server, in_play),
        server_kbps: kbps(sum(&readings.server, steady), length),
        critical_share: ratio(of_server("Mail"), of_game),
        in_bounded: awareness.share_in(Tier::Bounded),
        in_gossip: awareness.share_in(Tier::Gossip),
    };
    all.extend(metrics! {
        tier_switches: sim.monitor_mut::<TiersHold>()?.switches(),
        delivered: sim.monitor_mut::<MailArrives>()?.delivered(),
        controller_moves: sim.monitor_mut::<OneLeaseHolder>()?.handovers(),
        most_tunnels: sim.monitor_mut::<DirectWherePossible>()?.most_tunnels(),
        relayed: sim.monitor_mut::<TunnelsAreOpaque>()?.carried(),
        users: users,
        removed: removed,
        server_traffic: server_traffic,
        peer_traffic: peer_traffic,
    });
    Some(all)
}

#[derive(Serialize)]
#[serde(tag = "record", rename_all = "lowercase")]
enum Record {
    Online { peer: PeerId },
    Tier { peer: PeerId, entity: u32, tier: Tier },
    Controller { peer: PeerId, controller: u32 },
    Removed { peer: PeerId, offence: Offence },
    Mode { mode: Mode },
}

pub(super) fn record(records: &mut Records, peer: PeerId, fact: &Fact) {
    if fact.get::<Online>().is_some() {
        records.write(Record::Online { peer });
    } else if let Some(&Tiered { entity, tier }) = fact.get() {
        records.write(Record::Tier { peer, entity: entity.number, tier });
    } else if let Some(&LeaseAcquired { lease: controller, .. }) = fact.get() {
        records.write(Record::Controller { peer, controller });
    } else if let Some(&Removed { address, offence }) = fact.get() {
        records.write(Record::Removed { peer: PeerId::at(address), offence });
    } else if let Some(&Switched { mode }) = fact.get() {
        records.write(Record::Mode { mode });
    }
}
