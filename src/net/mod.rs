//! What happens to a message.

mod matrix;

pub use matrix::Matrix;
