//! Runs a scenario on real sockets.

use sandtable_kind::runner::Runner;
use sandtable_sim::host::{Live, PeerReport, Place};
use sandtable_sim::input::InputError;

use crate::{Outputs, Scenario, ScenarioReport};

impl Scenario {
    /// Runs it with a process for each peer, as [`Live::run`] does.
    ///
    /// ```no_run
    /// use sandtable::host::Live;
    /// use sandtable::scenario::{Outputs, Scenario};
    ///
    /// let scenario = Scenario::load("skirmish", &["peers=4"])?;
    /// scenario.run_live(Live::new(), Outputs::default())?.report.assert_pass();
    /// # Ok::<(), sandtable::InputError>(())
    /// ```
    pub fn run_live(&self, live: Live, outputs: Outputs) -> Result<ScenarioReport, InputError> {
        self.run_at(Runner::Processes(self.labelling(live)), outputs)
    }

    /// Runs one of its peers, as [`Live::run_peer`] does, with no faults and no workload.
    ///
    /// ```no_run
    /// use sandtable::host::{Live, Place};
    /// use sandtable::scenario::{Outputs, Scenario};
    ///
    /// let place = Place::default().join("127.0.0.1:7000".parse().unwrap());
    /// let report = Scenario::load("battle", &[])?.run_live_peer(Live::new(), place, Outputs::default())?;
    /// println!("{report}");
    /// # Ok::<(), sandtable::InputError>(())
    /// ```
    pub fn run_live_peer(
        &self,
        live: Live,
        place: Place,
        outputs: Outputs,
    ) -> Result<PeerReport, InputError> {
        let run = self.stage(Runner::OnePeer(self.labelling(live), place), outputs);
        let run = run.and_then(|mut stage| self.kind.run(&mut stage).map(|_| stage.peer_report));
        let report = run.map_err(|error| self.document.locate(error))?;
        report.ok_or_else(|| InputError::new("this kind did not start its peers"))
    }

    /// Peers that were given different scenarios would compute different worlds.
    fn labelling(&self, live: Live) -> Live {
        let mut keys = self.to_json();
        keys.sort_all_objects();
        live.label(keys.to_string())
    }
}
