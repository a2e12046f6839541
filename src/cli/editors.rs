//! `schema` and `completions`: what editors and shells need to help with typing.

use clap::CommandFactory;
use clap_complete::Shell;

use super::{Arguments, program_name};

pub const SCHEMA_EXAMPLES: &str = "\
Examples:
  sandtable schema > scenario.schema.json

Then begin a TOML file with `#:schema ./scenario.schema.json`, or give a JSON file the key
\"$schema\": \"./scenario.schema.json\".";

pub const COMPLETIONS_EXAMPLES: &str = "\
Examples:
  source <(sandtable completions bash)
  sandtable completions zsh > ~/.zfunc/_sandtable
  sandtable completions fish > ~/.config/fish/completions/sandtable.fish
  sandtable completions powershell | Out-String | Invoke-Expression";

pub fn completions(shell: Shell) -> String {
    // The generator panics if it cannot write, as at a closed pipe.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Arguments::command(), program_name(), &mut script);
    String::from_utf8_lossy(&script).into_owned()
}
