//! `live`.

use std::net::{SocketAddr, ToSocketAddrs};
use std::path::PathBuf;
use std::time::Duration;

use clap::{ArgGroup, Args};

use super::interrupt::flag_for_ctrl_c;
use super::progress::Progress;
use super::run::Source;
use super::{print, remark, to_json};
use crate::host::{self, PeerReport, Place};
use crate::input::{InputError, parse_duration};
use crate::scenario::{Catalogue, Outputs, Scenario};
use crate::sim::Outcome;

pub const EXAMPLES: &str = "\
Nothing is authenticated or encrypted, so use it only on a network that you trust.

Examples:
  sandtable live battle --set peers=8
  sandtable live skirmish --pace 1 --set 'fault=[{at=5s,do=crash,peers=[3]},{at=6s,do=join}]'
  sandtable live battle --listen 0.0.0.0:7000                     # peer 0, on the host `first`
  sandtable live battle --listen 0.0.0.0:7000 --join first:7000   # on each other host";

#[derive(Args)]
#[command(group = ArgGroup::new("one").multiple(true))]
pub struct Live {
    #[command(flatten)]
    source: Source,
    /// The seed, in place of the scenario's
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// Make steps take this share of their modelled compute, on top of their real time
    #[arg(long, value_name = "SHARE", default_value_t = 0.0)]
    pace: f64,
    /// Run just one peer, which listens here; a port alone is on loopback
    #[arg(long, value_name = "ADDRESS", value_parser = address, group = "one")]
    listen: Option<SocketAddr>,
    /// Run just one peer, which joins the peer at this address
    #[arg(long, value_name = "ADDRESS", value_parser = address, group = "one")]
    join: Option<SocketAddr>,
    /// The one peer's number [default: the next one]
    #[arg(long, value_name = "N", requires = "one")]
    peer: Option<u32>,
    /// Have the one peer leave after this long [default: at Ctrl-C]
    #[arg(long = "for", value_name = "TIME", value_parser = parse_duration, requires = "one")]
    lasting: Option<Duration>,
    /// Keep the one peer's disk in this folder, for its next start [default: in memory]
    #[arg(long, value_name = "DIR", requires = "one")]
    disk: Option<PathBuf>,

    /// Print the report as JSON
    #[arg(long)]
    json: bool,
    /// Write what the peers produced, as JSON Lines
    #[arg(long, value_name = "FILE")]
    records: Option<PathBuf>,
}

fn address(text: &str) -> Result<SocketAddr, String> {
    let text = text.parse::<u16>().map_or(text.to_owned(), |port| format!("127.0.0.1:{port}"));
    let found = text.to_socket_addrs().map_err(|error| format!("{error}; expected HOST:PORT"))?;
    found.min_by_key(SocketAddr::is_ipv6).ok_or_else(|| "the name has no address".to_owned())
}

impl Live {
    /// Says whether the run passed. One peer alone has no verdict.
    pub fn execute(self, catalogue: &Catalogue) -> Result<bool, InputError> {
        let scenario =
            self.seed.into_iter().fold(self.source.load(catalogue)?, Scenario::with_seed);
        let outputs = self.records.iter().fold(Outputs::default(), Outputs::records);
        let announce = |peer: &PeerReport| {
            remark(format_args!("{} is process {} at {}", peer.peer, peer.process, peer.address));
        };
        let live = host::Live::new().pace(self.pace).on_start(announce);
        let live = live.stop_on(flag_for_ctrl_c("stopping"));
        if self.listen.is_some() || self.join.is_some() {
            let report = scenario.run_live_peer(live, self.place(), outputs)?;
            return if self.json { print(to_json(&report)?) } else { print(&report) }
                .map(|()| true);
        }
        let progress = Progress::start();
        let bar = progress.clone();
        let result = scenario.run_live(live, outputs.progress(move |done| bar.show(done)));
        progress.finish();
        let result = result?;
        if self.json { print(to_json(&result)?) } else { print(&result) }?;
        Ok(result.report.outcome == Outcome::Pass)
    }

    fn place(&self) -> Place {
        let place = self.listen.into_iter().fold(Place::default(), Place::listen);
        let place = self.join.into_iter().fold(place, Place::join);
        let place = self.disk.iter().fold(place, Place::disk);
        let place = self.peer.into_iter().fold(place, Place::peer);
        self.lasting.into_iter().fold(place, Place::lasting)
    }
}
