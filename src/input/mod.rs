//! Reading what users write: text files, scenario documents and quantities with units.

mod error;

pub use error::InputError;
