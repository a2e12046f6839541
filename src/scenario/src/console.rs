//! Runs a scenario of NetWorld with a person at the controls.

use std::time::Duration;

use sandtable_kind::runner::Runner;
use sandtable_networld::kind::console::{self, Console, Played, Seat};
use sandtable_sim::input::InputError;

use crate::{Keys, Outputs, Scenario, ScenarioReport};

#[doc(hidden)]
impl Scenario {
    /// The same with a person, and how many peers the person's actions may name.
    pub fn playable(&self) -> Result<(Self, u32), InputError> {
        let Self { document, common, files, .. } = self;
        let seat = console::seat(&Keys { document, common, files, tables: &Default::default() });
        let Seat { person, peers } = seat.map_err(|error| document.locate(error))?;
        let scenario = self.with(&[&format!("networld.person={person}")])?;
        scenario.validate().map(|()| (scenario, peers))
    }

    /// Plays a [playable](Self::playable) scenario, and gives the one that replays the game.
    pub fn play(
        &self,
        limit: Duration,
        console: impl Console,
    ) -> Result<(Self, ScenarioReport), InputError> {
        let Self { document, common, files, .. } = self;
        let keys = &Keys { document, common, files, tables: &Default::default() };
        let stage = &mut self.stage(Runner::Simulation(self.host), Outputs::default())?;
        let Played { report, table } = console::play(keys, stage, limit, Box::new(console))?;
        let mut document = document.clone();
        document.insert("networld", table);
        Ok((Self::read(&self.catalogue, &document, Some(files))?, report))
    }
}
