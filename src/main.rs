//! The `sandtable` command.

fn main() -> std::process::ExitCode {
    sandtable::cli::main(&sandtable::scenario::Catalogue::default())
}
