//! `list` and `show`.

use sandtable::InputError;
use sandtable::scenario::{BUILT_IN, BuiltIn, safeguards};

pub fn list() -> String {
    let scenarios = BUILT_IN.iter().map(|scenario| (scenario.name, scenario.summary()));
    let safeguards = safeguards().map(|safeguard| (safeguard.name(), safeguard.purpose()));
    format!(
        "Scenarios, for `run` and `show`:{}\n\nSafeguards, for a scenario's `disable`:{}",
        table(scenarios.collect()),
        table(safeguards.collect())
    )
}

fn table(rows: Vec<(&str, &str)>) -> String {
    let width = rows.iter().map(|(name, _)| name.len()).max().unwrap_or(0);
    rows.iter().map(|(name, text)| format!("\n  {name:width$}  {text}")).collect()
}

pub fn show(name: &str) -> Result<&'static str, InputError> {
    BuiltIn::named(name).map(|scenario| scenario.text.trim_end()).ok_or_else(|| {
        let names = Vec::from_iter(BUILT_IN.iter().map(|scenario| scenario.name)).join(", ");
        InputError::new(format!("there is no built-in scenario {name:?}; there are {names}"))
    })
}
