//! The `[network]` table.

use std::path::PathBuf;
use std::time::Duration;

use sandtable_sim::input::{InputError, Rate, Share, Span, SpanRange};
use sandtable_sim::net::{Latency, Matrix, Network, no_such_peer};
use serde::Deserialize;

use super::nat::NatKeys;

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct NetworkKeys {
    latency: Option<SpanRange>,
    log_normal: Option<LogNormalKeys>,
    distance: Option<DistanceKeys>,
    pub matrix: Option<MatrixKeys>,
    jitter: Option<Span>,
    pub loss: Option<Share>,
    bursts: Option<BurstKeys>,
    drops: Vec<[u32; 3]>,
    pub duplicate: Option<Share>,
    reorder: Option<Share>,
    reorder_by: Option<Span>,
    fifo: bool,
    pub bandwidth: Option<Rate>,
    queue: Option<Span>,
    link: Vec<LinkKeys>,
    uplink: Vec<UplinkKeys>,
    nat: NatKeys,
    lans: Vec<Vec<u32>>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct LogNormalKeys {
    median: Span,
    sigma: Option<f64>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct DistanceKeys {
    base: Option<Span>,
    per_unit: Span,
    #[serde(default)]
    positions: Vec<[f64; 2]>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct MatrixKeys {
    /// These two are read with the scenario's other files.
    #[serde(rename = "file")]
    _file: Option<PathBuf>,
    #[serde(rename = "text")]
    _text: Option<String>,
    unit: Option<Unit>,
    pub round_trip: Option<bool>,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Unit {
    S,
    Ms,
    #[serde(alias = "µs", alias = "μs")]
    Us,
    Ns,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct BurstKeys {
    every: Span,
    length: Span,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct LinkKeys {
    from: u32,
    to: u32,
    latency: Option<SpanRange>,
    loss: Option<Share>,
    #[serde(default)]
    one_way: bool,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct UplinkKeys {
    peers: Vec<u32>,
    bandwidth: Rate,
}

impl MatrixKeys {
    pub fn unit(&self) -> Option<Duration> {
        self.unit.map(|unit| match unit {
            Unit::S => Duration::from_secs(1),
            Unit::Ms => Duration::from_millis(1),
            Unit::Us => Duration::from_micros(1),
            Unit::Ns => Duration::from_nanos(1),
        })
    }
}

impl NetworkKeys {
    pub fn build(&self, matrix: Option<&Matrix>) -> Result<Network, InputError> {
        let mut network = Network::default();
        if let Some(latency) = self.latency(matrix)? {
            network.latency(latency);
        }
        let share = |share: Option<Share>| share.map_or(0.0, |share| share.0);
        network.loss(share(self.loss)).duplicate(share(self.duplicate)).fifo(self.fifo);
        network.jitter(self.jitter.map_or(Duration::ZERO, |span| span.0));
        if self.reorder_by.is_some() && self.reorder.is_none() {
            return Err(InputError::at_key(
                "reorder_by",
                "needs `reorder`, the share of messages held back",
            ));
        }
        network.reorder(
            share(self.reorder),
            self.reorder_by.map_or(Duration::from_millis(100), |span| span.0),
        );
        if let Some(bursts) = &self.bursts {
            network.bursts(bursts.every.0, bursts.length.0);
        }
        if let Some(Rate(rate)) = self.bandwidth {
            network.bandwidth(rate);
        }
        if let Some(Span(wait)) = self.queue {
            network.queue(wait);
        }
        for (index, &[from, to, nth]) in self.drops.iter().enumerate() {
            if nth == 0 {
                let cause = "a link's messages are counted from 1";
                return Err(InputError::at_key(format!("drops[{index}]"), cause));
            }
            network.lose(from, to, nth);
        }
        for uplink in &self.uplink {
            uplink.peers.iter().for_each(|&peer| _ = network.uplink(peer, uplink.bandwidth.0));
        }
        for keys in &self.link {
            let directions = [(keys.from, keys.to), (keys.to, keys.from)];
            for &(from, to) in &directions[..if keys.one_way { 1 } else { 2 }] {
                let link = network.link(from, to);
                keys.latency.into_iter().for_each(|latency| _ = link.latency(latency));
                keys.loss.into_iter().for_each(|loss| _ = link.loss(loss.0));
            }
        }
        self.nat.apply(&mut network)?;
        self.lans.iter().for_each(|lan| _ = network.lan(lan.iter().copied()));
        Ok(network)
    }

    /// Names the item of a list that has a peer beyond the last, which a [`Network`] cannot tell.
    pub fn check_peers(&self, peers: u32) -> Result<(), InputError> {
        let check = |list: &str, index: usize, key: &str, named: &[u32]| {
            let Some(&peer) = named.iter().find(|&&peer| peer >= peers) else { return Ok(()) };
            let key = format!("network.{list}[{index}]{key}");
            Err(InputError::at_key(key, no_such_peer(peer.into(), peers)))
        };
        for (index, link) in self.link.iter().enumerate() {
            check("link", index, ".from", &[link.from])?;
            check("link", index, ".to", &[link.to])?;
        }
        for (index, uplink) in self.uplink.iter().enumerate() {
            check("uplink", index, ".peers", &uplink.peers)?;
        }
        for (index, drop) in self.drops.iter().enumerate() {
            check("drops", index, "", &drop[..2])?;
        }
        self.lans.iter().enumerate().try_for_each(|(index, lan)| check("lans", index, "", lan))
    }

    /// Whether the scenario gives a latency, by any model.
    pub fn has_latency(&self) -> bool {
        self.latency.is_some() || self.has_latency_table()
    }

    /// Whether the keys leave every message with the same latency.
    pub fn has_one_latency(&self) -> bool {
        let varies = self.has_latency_table()
            || self.latency.is_some_and(|SpanRange(least, most)| least != most)
            || self.jitter.is_some_and(|jitter| !jitter.0.is_zero())
            || self.reorder.is_some_and(|share| share.0 > 0.0)
            || self.link.iter().any(|link| link.latency.is_some());
        !varies && self.bandwidth.is_none() && self.uplink.is_empty()
    }

    pub(crate) fn slowest_uplink(&self) -> Option<u64> {
        self.uplink.iter().map(|it| it.bandwidth).chain(self.bandwidth).map(|rate| rate.0).min()
    }

    fn has_latency_table(&self) -> bool {
        self.log_normal.is_some() || self.distance.is_some() || self.matrix.is_some()
    }

    /// A table for another model takes the place of `latency`, so that `--set` can switch to it.
    fn latency(&self, matrix: Option<&Matrix>) -> Result<Option<Latency>, InputError> {
        let log_normal = self
            .log_normal
            .as_ref()
            .map(|keys| Latency::log_normal(keys.median.0, keys.sigma.unwrap_or(0.5)));
        let distance = self.distance.as_ref().map(|keys| {
            Latency::by_distance(
                keys.base.map_or(Duration::ZERO, |span| span.0),
                keys.per_unit.0,
                &keys.positions,
            )
        });
        let measured = matrix.cloned().map(Latency::from);
        let models = [("log_normal", log_normal), ("distance", distance), ("matrix", measured)];
        let mut models = models.into_iter().filter_map(|(key, model)| Some((key, model?)));
        match (models.next(), models.next()) {
            (Some((first, _)), Some((second, _))) => Err(InputError::at_key(
                second,
                format!("`{first}` is a latency model too; keep only one"),
            )),
            (Some((key, model)), None) => match model.flaw() {
                Some(cause) => Err(InputError::at_key(key, cause)),
                None => Ok(Some(model)),
            },
            (None, _) => Ok(self.latency.map(Latency::from)),
        }
    }
}
