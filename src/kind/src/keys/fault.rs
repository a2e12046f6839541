//! The `[[fault]]` tables. Each is a strike, which may also be aimed by what only a scenario knows.

use sandtable_protocols::world::Region;
use sandtable_sim::input::{Document, InputError, Share};
use sandtable_sim::sim::{Fault, Strike, Target};
use serde::Deserialize;

use super::{Role, Vocabulary};
use crate::schema::fields_of;

#[derive(Clone, Debug)]
pub struct FaultTable {
    pub strike: Strike,
    aims: Aims,
}

#[derive(Clone, Debug, Deserialize)]
pub struct Aims {
    /// This share of the scenario's `peers`, drawn at random.
    share: Option<Share>,
    /// The master of this region.
    master_of: Option<Region>,
    /// Every peer that holds this region's latest state.
    holders_of: Option<Region>,
    /// The root of this group's tree.
    root_of: Option<u32>,
}

impl FaultTable {
    pub fn read(document: &Document, index: usize) -> Result<Self, InputError> {
        let (table, aims) = (format!("fault[{index}]"), fields_of::<Aims>());
        Ok(Self {
            strike: document.parse_part(&table, aims, |key| !aims.contains(&key))?,
            aims: document.parse_part(&table, &[], |key| aims.contains(&key))?,
        })
    }

    pub fn build(&self, vocabulary: &Vocabulary, peers: u32) -> Result<Fault, InputError> {
        let mut strike = self.strike.clone();
        if let Some(on) = strike.condition_mut() {
            vocabulary.spell_names(on).map_err(|error| error.under("on"))?;
        }
        let Aims { share, master_of, holders_of, root_of } = self.aims;
        let of_share =
            |Share(share)| Ok(Target::random((share * f64::from(peers)).round().max(1.0) as u32));
        let of_role = |role| vocabulary.target(role);
        let targets = [
            ("share", share.map(of_share)),
            ("master_of", master_of.map(Role::Master).map(of_role)),
            ("holders_of", holders_of.map(Role::Holders).map(of_role)),
            ("root_of", root_of.map(Role::Root).map(of_role)),
        ];
        let given = targets.into_iter().filter_map(|(key, target)| Some((key, target?)));
        let (keys, targets): (Vec<_>, Vec<_>) = given.unzip();
        strike.check_aims(&keys)?;
        let fault = Fault::from(&strike);
        match targets.into_iter().next() {
            Some(Ok(target)) => Ok(fault.aimed_at(target)),
            Some(Err(cause)) => Err(InputError::at_key(keys[0], cause)),
            None => Ok(fault),
        }
    }
}
