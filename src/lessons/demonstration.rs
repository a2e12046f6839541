//! Runs a lesson: with its safeguard, without it, shrunk, and mended.

use std::path::Path;

use super::{Lesson, catalogue};
use crate::check::saved::shell_word;
use crate::input::{InputError, Kept, WholeFile};
use crate::scenario::Outputs;
use crate::sim::Outcome;

impl Lesson {
    /// Tells each part to `say` as it is ready, and writes the smallest failure and its page in a
    /// folder. Gives whether the safeguard made the difference that the lesson claims.
    pub(crate) fn demonstrate(
        &self,
        folder: &Path,
        say: impl Fn(String) -> Result<(), InputError>,
    ) -> Result<bool, InputError> {
        WholeFile::make_folder(folder)?;
        let (number, safeguard) = (self.number, self.safeguard.name());
        let page = folder.join(format!("lesson-{number}.html"));
        let file = folder.join(format!("smallest-{number}.toml"));
        WholeFile::check(&page).and(WholeFile::check(&file))?;
        say(format!("Lesson {number}: {}", self.title))?;

        let whole = catalogue().load(self.scenario.name, &[])?;
        let result = whole.run()?;
        let purpose = self.safeguard.purpose();
        say(format!("\n== Run, with `{safeguard}`: {purpose}\n\n{result}"))?;

        let broken = whole.with(&[&format!("disable=[{safeguard}]")])?;
        let seed = result.report.seed;
        let findings = broken.sweep(seed..seed + 1).shrink(1).run(|_| {})?;
        let Some((failure, replay)) = findings.shrunk.first() else {
            return say(format!("\nThe run passes without `{safeguard}` too.")).map(|()| false);
        };
        say(format!("\n== Break it, and shrink the failure\n\n{failure}"))?;

        let smallest = replay.scenario();
        let mended = smallest.with(&["disable=[]"])?.run()?.report;
        say(format!("\n== Fix it: the smallest run, with `{safeguard}` again\n\n{mended}"))?;

        let title = format!("Lesson {number}: {}", self.title);
        let note = format!("The smallest run that fails without {safeguard}, by which {purpose}.");
        let _ = smallest.run_with(Outputs::default().html(&page).title(title).note(note))?;
        // A student may have edited the one that an earlier run wrote.
        let text = format!("# The smallest failure of lesson {number}\n{smallest:?}");
        let file = shell_word(&Kept::save(&file, text.as_bytes())?.path().to_string_lossy());
        say(format!(
            "\nWatch the failure in {}\nRun it again: sandtable run {file}\n\
             The lesson is lessons/{}, and its exercise actors/{}.rs, in the folder that\n\
             `sandtable lesson exercises FOLDER` writes.",
            page.display(),
            self.page.name,
            self.name,
        ))?;
        Ok(result.report.outcome == Outcome::Pass && mended.outcome == Outcome::Pass)
    }
}
