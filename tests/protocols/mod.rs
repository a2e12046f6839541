//! Pastry, Scribe, the lockstep world and their checkers, on small runs through the public API.

mod balance;
mod budget;
mod cameras;
mod chat;
mod excuses;
mod gossip;
mod interest;
mod lease;
mod liar;
mod link;
mod mesh;
mod overlay_checkers;
mod pastry;
mod recovery;
mod reference_thread;
mod safeguards;
mod scribe;
mod shares;
mod slow_links;
mod store;
mod store_chaos;
mod strangers;
mod strip;
mod transcripts;
mod world;
mod world_checkers;
