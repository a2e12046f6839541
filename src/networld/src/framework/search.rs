//! Finds resources by name.

use std::collections::BTreeMap;
use std::time::Duration;

use sandtable_sim::actor::{Address, Instant};

use super::core::Core;
use super::substrate::Errand;
use super::{Chore, CoreCtx, Listing, Note, Notice, Post};

const TRIES: u32 = 3;
const MOST_SEARCHES: usize = 256;
const MOST_HITS: usize = 16;
const MOST_ADVERTS: usize = 4096;
/// Adverts are repeated, since their keeper may fail or lose the name's key.
const ADVERT_PERIOD: Duration = Duration::from_secs(30);
const ADVERT_LIFE: Duration = Duration::from_secs(100);

pub(super) struct Searches {
    patience: Duration,
    open: BTreeMap<String, Search>,
    adverts: BTreeMap<(String, Address), (Listing, Instant)>,
}

#[derive(Default)]
struct Search {
    tries: u32,
    holders: Vec<Address>,
}

impl Searches {
    pub fn new(patience: Duration) -> Self {
        Self { patience, open: BTreeMap::new(), adverts: BTreeMap::new() }
    }

    pub fn on_hit(&mut self, post: &mut Post, listing: Listing) {
        let Some(Search { holders, .. }) = self.open.get_mut(&listing.name) else { return };
        if holders.len() < MOST_HITS && !holders.contains(&listing.holder) {
            holders.push(listing.holder);
            post.tell(Notice::Found(listing));
        }
    }
}

impl Core {
    pub fn search(&mut self, ctx: &mut CoreCtx, name: String) -> bool {
        let open = &mut self.searches.open;
        if open.len() >= MOST_SEARCHES && !open.contains_key(&name) {
            return false;
        }
        open.insert(name.clone(), Search::default());
        self.search_again(ctx, name);
        self.hear_network(ctx);
        true
    }

    pub fn search_again(&mut self, ctx: &mut CoreCtx, name: String) {
        let Some(search) = self.searches.open.get_mut(&name) else { return };
        if search.holders.is_empty() && search.tries < TRIES {
            search.tries += 1;
            ctx.set_timer(Chore::Search(name.clone()), self.searches.patience);
            self.network.carry(ctx, Errand::Query { name, asker: self.me.address });
        } else if self.searches.open.remove(&name).is_some_and(|it| it.holders.is_empty()) {
            self.post.tell(Notice::NotFound(name));
        }
    }

    pub fn advertise(&mut self, ctx: &mut CoreCtx) {
        let now = ctx.now();
        self.searches.adverts.retain(|_, (_, heard)| now - *heard < ADVERT_LIFE);
        for listing in self.transfers.listings() {
            self.network.carry(ctx, Errand::Advert(listing.clone()));
        }
        // The first are repeated soon, since keys change hands while a ring forms.
        let after = (now - self.monitoring.started()).clamp(ADVERT_PERIOD / 10, ADVERT_PERIOD);
        ctx.set_timer(Chore::Advertise, after);
    }

    pub fn on_errand(&mut self, ctx: &mut CoreCtx, errand: Errand) {
        let adverts = &mut self.searches.adverts;
        match errand {
            Errand::Advert(listing) => {
                let key = (listing.name.clone(), listing.holder);
                if adverts.len() < MOST_ADVERTS || adverts.contains_key(&key) {
                    adverts.insert(key, (listing, ctx.now()));
                }
            }
            Errand::Query { name, asker } => {
                let named = adverts.range(
                    (name.clone(), sandtable_sim::PeerId(0).address())..(name, Address::OUTSIDE),
                );
                for (_, (listing, _)) in named.take(MOST_HITS) {
                    self.post.send(asker, Note::Hit(listing.clone()));
                }
            }
        }
    }
}
