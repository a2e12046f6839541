//! Exercise 11. Peers post comments. Show each comment once, as soon as you have shown all that its
//! author had shown before posting it, and no sooner. A peer shows its own at once. Messages
//! overtake each other, but none is lost or repeated.
//!
//! Check it with `cargo run --bin causes`.

use exercises::causes::{Brief, Comment, Note, Shown};
use sandtable::{Actor, Address, Ctx};

pub struct Reader {
    brief: Brief,
    /// How many comments of each peer it has shown.
    vector: Vec<u32>,
}

pub fn new(brief: Brief) -> Reader {
    Reader { vector: vec![0; brief.peers.len()], brief }
}

impl Actor for Reader {
    type Message = Note;
    type Timer = ();

    fn on_message(&mut self, ctx: &mut Ctx<Self>, _from: Address, note: Note) {
        match note {
            Note::Post(id) => {
                let (author, me) = (self.brief.rank, ctx.me());
                self.vector[author] += 1;
                ctx.observe(Shown(id));
                let comment = Comment { id, author, stamp: self.vector.clone() };
                for &peer in self.brief.peers.iter().filter(|&&peer| peer != me) {
                    ctx.send(peer, Note::Comment(comment.clone()));
                }
            }
            Note::Comment(comment) => {
                // TODO: its stamp tells what its author had shown. Has this peer shown all of that?
                self.vector[comment.author] += 1;
                ctx.observe(Shown(comment.id));
            }
        }
    }
}
