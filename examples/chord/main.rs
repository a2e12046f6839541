//! Chord as a kind of its own, through the public API alone, with the whole command line.
//!
//! ```sh
//! cargo run --release --example chord -- run chord-battle
//! cargo run --release --example chord -- sweep chord --chaos
//! cargo run --release --example chord -- experiment chord-and-pastry --out results
//! ```

mod kind;
mod router;
#[cfg(test)]
mod tests;

use sandtable::scenario::Catalogue;

fn catalogue() -> Catalogue {
    Catalogue::default()
        .kind::<kind::ChordKind>("chord")
        .scenario("chord", include_str!("lookups.toml"))
        .scenario("chord-battle", include_str!("battle.toml"))
        .experiment("chord-and-pastry", include_str!("churn.toml"))
}

fn main() -> std::process::ExitCode {
    sandtable::cli::main(&catalogue())
}
