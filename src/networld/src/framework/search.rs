//! Finds resources by name.

use std::collections::BTreeMap;
use std::time::Duration;

use sandtable_sim::actor::{Address, Instant, PeerId};

use super::core::Core;
use crate::outbox::{Notice, Outbox};
use crate::wire::{CoreCtx, FrameworkTimer, Listing, Note, SearchMessage};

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
    adverts: BTreeMap<(String, Address), Advert>,
}

struct Advert {
    listing: Listing,
    heard: Instant,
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

    pub fn on_hit(&mut self, outbox: &mut Outbox, listing: Listing) {
        let Some(Search { holders, .. }) = self.open.get_mut(&listing.name) else { return };
        if holders.len() < MOST_HITS && !holders.contains(&listing.holder) {
            holders.push(listing.holder);
            outbox.tell(Notice::Found(listing));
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
            ctx.set_timer(FrameworkTimer::Search(name.clone()), self.searches.patience);
            self.network.route(ctx, SearchMessage::Query { name, asker: self.me.address });
        } else if self.searches.open.remove(&name).is_some_and(|it| it.holders.is_empty()) {
            self.outbox.tell(Notice::NotFound(name));
        }
    }

    pub fn advertise(&mut self, ctx: &mut CoreCtx) {
        let now = ctx.now();
        self.searches.adverts.retain(|_, advert| now - advert.heard < ADVERT_LIFE);
        for listing in self.transfers.listings() {
            self.network.route(ctx, SearchMessage::Advert(listing.clone()));
        }
        // The first are repeated soon, since keys change hands while a ring forms.
        let after = (now - self.monitoring.started()).clamp(ADVERT_PERIOD / 10, ADVERT_PERIOD);
        ctx.set_timer(FrameworkTimer::Advertise, after);
    }

    pub fn on_search_message(&mut self, ctx: &mut CoreCtx, message: SearchMessage) {
        let adverts = &mut self.searches.adverts;
        match message {
            SearchMessage::Advert(listing) => {
                let key = (listing.name.clone(), listing.holder);
                if adverts.len() < MOST_ADVERTS || adverts.contains_key(&key) {
                    adverts.insert(key, Advert { listing, heard: ctx.now() });
                }
            }
            SearchMessage::Query { name, asker } => {
                let named =
                    adverts.range((name.clone(), PeerId(0).address())..(name, Address::OUTSIDE));
                for (_, Advert { listing, .. }) in named.take(MOST_HITS) {
                    self.outbox.send(asker, Note::Hit(listing.clone()));
                }
            }
        }
    }
}
