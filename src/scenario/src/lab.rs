//! A scenario in the lab.

use std::path::Path;

use sandtable_sim::check::lab::{Keepsake, Session};
use sandtable_sim::check::saved::shell_word;
use sandtable_sim::input::{Document, InputError};
use sandtable_sim::sim::{Case, Report};

use super::cases::Cases;
use super::{Replay, Scenario};

impl Scenario {
    /// Lends a session of the lab, which saves replay files for `program` to run.
    #[doc(hidden)]
    pub fn in_lab<R>(
        &self,
        save: &Path,
        program: &str,
        work: impl FnOnce(Session) -> R,
    ) -> Result<R, InputError> {
        self.validate()?;
        // The case holds the order from now on, so that the lab can take it away.
        let mut case = Case::of_seed(self.common.seed);
        case.order.clone_from(&self.common.order);
        let scenario = &self.without_order()?;
        let cases = Cases { scenario, chaos: None };
        let keep = |case: &Case, report: &Report| {
            let replay = Replay::new(cases.scenario_of(case)?, report);
            Ok(Keepsake {
                path: save.to_owned(),
                text: replay.to_text()?,
                command: Box::new(|it| {
                    format!("{program} replay {}", shell_word(&it.to_string_lossy()))
                }),
                test: replay.as_test(),
            })
        };
        let title = self.name.as_ref().unwrap_or(&self.common.kind);
        let session = Session::new(title, &cases, case, self.common.challenge.clone(), &keep);
        session.map(work).map_err(|error| self.document.locate(error))
    }

    fn without_order(&self) -> Result<Self, InputError> {
        let mut document = Document::from_value("scenario", self.document.value().clone())?;
        document.remove("order");
        Self::read(&self.catalogue, &document, Some(&self.files))
    }
}
