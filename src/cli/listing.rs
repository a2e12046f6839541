//! `list` and `show`.

use crate::input::{InputError, suggest};
use crate::lessons::LESSONS;
use crate::scenario::{BuiltIn, Catalogue};

pub const EXAMPLES: &str = "\
Examples:
  sandtable list
  sandtable show battle > mine.toml";

pub fn list(catalogue: &Catalogue) -> String {
    let named = |list: &[BuiltIn]| table(list.iter().map(|it| (it.name, it.summary())).collect());
    let safeguards = catalogue.safeguards().iter().map(|it| (it.name(), it.purpose()));
    format!(
        "Scenarios, for `run` and `show`:{}\n\nExperiments, for `experiment` and `show`:{}\n\n\
         {}\n\nSafeguards, for a scenario's `disable`:{}",
        named(catalogue.scenarios()),
        named(catalogue.experiments()),
        lessons(),
        table(safeguards.collect())
    )
}

pub fn lessons() -> String {
    let rows = LESSONS.iter().map(|it| format!("\n  {:2}  {}", it.number, it.title));
    format!("Lessons, for `lesson`:{}", String::from_iter(rows))
}

fn table(rows: Vec<(&str, &str)>) -> String {
    let width = rows.iter().map(|(name, _)| name.len()).max().unwrap_or(0);
    rows.iter().map(|(name, text)| format!("\n  {name:width$}  {text}")).collect()
}

pub fn show(catalogue: &Catalogue, name: &str) -> Result<&'static str, InputError> {
    let all = || catalogue.scenarios().iter().chain(catalogue.experiments());
    all().find(|it| it.name == name).map(|it| it.text.trim_end()).ok_or_else(|| {
        let hint = suggest(name, all().map(|it| it.name));
        InputError::new(format!("there is no built-in scenario {name:?}; {hint}"))
    })
}
