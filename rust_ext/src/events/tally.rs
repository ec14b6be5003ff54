//! Sums each contact over the pieces of a step, of which the engine keeps only the last.

use rapier3d::glamx::DVec3;
use serde::{Deserialize, Serialize};

use super::Events;
use super::contact::{Contact, contact_between};
use crate::Id;
use crate::core::Core;
use crate::core::body::Slot;
use crate::core::pairs::Brushes;

/// A moving body's contact with `other`, as the moving one sees it.
#[derive(Serialize, Deserialize)]
pub struct Tally {
    other: Id,
    contact: Contact,
}

impl Events {
    /// After each `piece` of a step.
    pub fn tally_contacts(&mut self, core: &Core, piece: usize) {
        let pieces = core.pace.pieces;
        self.has_tallies |= pieces > 1;
        if !self.has_tallies {
            return;
        }
        for &slot in &core.awake {
            if std::mem::replace(&mut self.records[slot].tallied_at, core.tracks.step())
                != core.tracks.step()
            {
                self.records[slot].tallies.clear();
            }
            if pieces > 1 && core.bodies[slot].is_dynamic() {
                self.tally_piece(core, slot, piece);
            }
        }
    }

    fn tally_piece(&mut self, core: &Core, slot: Slot, piece: usize) {
        let pushing = core
            .all_pairs_of(slot)
            .filter(|pair| pair.0.total_impulse_magnitude() > 0.0);
        let mut others: Vec<Slot> = pushing.map(|pair| pair.2.slot).collect();
        others.sort_unstable();
        others.dedup();
        let (id, tallies) = (core.bodies[slot].id, &mut self.records[slot].tallies);
        // Of two dynamic bodies, the newer one keeps the tally.
        others.retain(|other| !core.bodies[*other].is_dynamic() || core.bodies[*other].id < id);
        for other in others {
            let contact =
                contact_between(core, &Brushes::default(), slot, other, Default::default());
            let other = core.bodies[other].id;
            match tallies.iter_mut().find(|tally| tally.other == other) {
                Some(tally) => tally.contact.merge(contact),
                None => tallies.push(Tally { other, contact }),
            }
        }
        self.records[slot].last_piece = (piece, core.pace.pieces);
    }

    /// The body's tallied contacts, by the other's slot.
    pub(super) fn tallies_of(&self, core: &Core, slot: Slot) -> Vec<(Slot, Contact)> {
        if !self.has_tallies {
            return Vec::new();
        }
        let whole = |keeper: Slot, tally: &Tally| {
            // One that fell asleep in mid-step goes on bearing what it bore.
            let ((last, pieces), mut contact) =
                (self.records[keeper].last_piece, tally.contact.clone());
            contact.scale(pieces as f32 / last as f32);
            contact
        };
        let own = self.records[slot].tallies.iter();
        let own =
            own.filter_map(|tally| Some((core.bodies.find(tally.other)?, whole(slot, tally))));
        let mut keepers: Vec<Slot> = core.all_pairs_of(slot).map(|pair| pair.2.slot).collect();
        keepers.extend(core.awake.iter().filter(|_| core.pace.pieces > 1));
        let theirs = keepers.into_iter().filter_map(|keeper| {
            let mut tallies = self.records[keeper].tallies.iter();
            let tally = tallies.find(|tally| tally.other == core.bodies[slot].id)?;
            Some((keeper, whole(keeper, tally).mirrored()))
        });
        own.chain(theirs).collect()
    }

    /// Their points are in world space, from which the user has taken `offset`.
    pub(super) fn shift_tallies(&mut self, offset: DVec3) {
        for tally in self.records.values_mut().flat_map(|own| &mut own.tallies) {
            for point in &mut tally.contact.points {
                point.position -= offset;
            }
        }
    }

    /// For a body that has other parts now, or is off. Its old contacts say nothing of those.
    pub(super) fn drop_tallies(&mut self, core: &Core, slot: Slot) {
        if self.has_tallies {
            for (other, _) in self.tallies_of(core, slot) {
                self.records[other]
                    .tallies
                    .retain(|tally| tally.other != core.bodies[slot].id);
                self.records[slot].tallies.clear();
            }
        }
    }
}
