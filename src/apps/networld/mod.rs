//! NetWorld (Hughes, Gilleade and Walkerdine, 2005): a maze whose rooms are peers and whose
//! corridors are live links, on a framework for any plug-in. `docs/networld.md` describes it.

pub mod check;
pub mod facts;
mod framework;
mod game;
mod index;
mod monitoring;
pub mod safeguards;

pub use framework::{
    Chore, Framework, FrameworkConfig, Listing, Notice, Plugin, Services, Substrate, Wire,
};
pub use game::{Command, Game, GameConfig, GameTimer, Lights, Pose, Role, Shape, Talk};
pub use index::{Directory, Report};
pub use monitoring::{Device, LinkQuality, Monitoring, Status};

#[cfg(doctest)]
#[doc = include_str!("../../../docs/networld.md")]
struct DocExamples;
