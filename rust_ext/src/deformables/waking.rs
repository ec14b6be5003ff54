//! Wakes a deformable where the engine would not, or too late.

use rapier3d::parry::bounding_volume::BoundingVolume;
use rapier3d::prelude::*;

use super::deformable::Deformable;
use crate::core::Core;
use crate::core::body::Slot;

/// A slower body, in m/s, is left to the engine, or two heaps would keep each other awake.
const ASTIR: f32 = 0.03;

impl Deformable {
    pub(super) fn must_wake(&mut self, core: &mut Core, slot: Slot) -> bool {
        if !core.rb(slot).is_sleeping() {
            self.bed = None;
        }
        is_dragged(core, slot) || core.rb(slot).is_sleeping() && self.is_approached(core, slot)
    }

    /// Woken by a touch, two deformables would meet by the contacts that they fell asleep with.
    /// Those are not saved.
    fn is_approached(&mut self, core: &mut Core, slot: Slot) -> bool {
        let bed = *self.bed.get_or_insert_with(|| {
            let is_heaped = core
                .all_pairs_of(slot)
                .any(|(pair, ..)| pair.soft().is_some());
            let sleepers = is_heaped.then(|| core.solved_with(slot, RigidBody::is_sleeping))?;
            (sleepers.into_iter().flat_map(|one| bounds_of(core, one))).reduce(|a, b| a.merged(&b))
        });
        bed.is_some_and(|bed| {
            core.peek_movers().into_iter().any(|mover| {
                let velocity = core.tracks[mover].velocity;
                bounds_of(core, mover).any(|own| {
                    let speed = velocity.linvel.length()
                        + velocity.angvel.length() * own.half_extents().length();
                    let is_put = core.index.displaced().contains(&core.bodies[mover].id);
                    (speed > ASTIR || is_put)
                        && own.loosened(0.1 + 2.0 * speed * core.dt()).intersects(&bed)
                })
            })
        })
    }
}

fn bounds_of(core: &Core, slot: Slot) -> impl Iterator<Item = Aabb> {
    core.bodies[slot].parts.iter().map(move |part| {
        let collider = core.collider(part);
        match collider
            .position_wrt_parent()
            .filter(|_| !core.bodies[slot].is_soft())
        {
            Some(offset) => collider
                .shape()
                .compute_aabb(&(core.tracks.current(slot) * offset)),
            None => collider.compute_aabb(),
        }
    })
}

/// Whether it is tied to a body that moves by itself.
fn is_dragged(core: &Core, slot: Slot) -> bool {
    core.bodies[slot].tied.iter().any(|id| {
        let other = core.bodies.slot(*id);
        let velocity = core.velocity(other);
        !core.bodies[other].is_dynamic() && (velocity.linvel, velocity.angvel) != Default::default()
    })
}
