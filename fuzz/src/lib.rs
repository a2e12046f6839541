//! What the fuzz targets run.

#[path = "../../tests/properties/parsers.rs"]
pub mod parsers;
pub mod protocols;
