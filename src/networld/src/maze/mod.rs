//! What the maze is made of: rooms, doors and puzzles.

mod lights;
mod shape;

pub(crate) use lights::Lights;
pub(crate) use shape::{Door, Doors, Pose, Shape};
