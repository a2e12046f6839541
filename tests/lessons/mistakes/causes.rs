//! Keeps each author's order, and no more.

use exercises::causes::{Brief, Comment, Note, Shown};
use sandtable::{Actor, Address, Ctx};

pub struct Reader {
    brief: Brief,
    /// How many comments of each peer it has shown.
    vector: Vec<u32>,
    early: Vec<Comment>,
}

pub fn new(brief: Brief) -> Reader {
    Reader { vector: vec![0; brief.peers.len()], brief, early: Vec::new() }
}

impl Reader {
    fn is_due(&self, Comment { author, stamp, .. }: &Comment) -> bool {
        stamp[*author] == self.vector[*author] + 1
    }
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
                self.early.push(comment);
                while let Some(place) = self.early.iter().position(|it| self.is_due(it)) {
                    let comment = self.early.remove(place);
                    self.vector[comment.author] += 1;
                    ctx.observe(Shown(comment.id));
                }
            }
        }
    }
}
