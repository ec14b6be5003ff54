//! How a body's parts and mass get into the engine.

use rapier3d::prelude::*;

use super::assembly::{Assembly, Part, Region, Succession, Tag, offset_of};
use super::body::{Fitted, Kind, Slot};
use super::{Change, Core};

impl Core {
    /// Brings a body's colliders and mass in line with `assembly`.
    ///
    /// A collider that is continued keeps its contacts, and if unchanged wakes nothing.
    /// The change borrows the arguments, so it is returned and not logged.
    #[must_use]
    pub fn refit<'a>(
        &mut self,
        slot: Slot,
        assembly: &'a Assembly,
        successions: &'a [Succession],
    ) -> Change<'a> {
        self.disturb_neighbours(slot);
        let mut old: Vec<_> = self.bodies[slot].parts.drain(..).map(Some).collect();
        let mut parts = Vec::with_capacity(assembly.parts.len());
        for (index, part) in assembly.parts.iter().enumerate() {
            let tag = self.tag(slot, index as u32);
            let continued = successions.get(index).copied().flatten();
            let handle = match continued.and_then(|at| old[at].take()) {
                Some(fitted) => {
                    self.amend(slot, &fitted, part, tag);
                    fitted.handle
                }
                None => self.attach(slot, collider_for(part, tag)),
            };
            parts.push(Fitted {
                handle,
                material: part.material.clone(),
                volume: part.shape.solid.mass as f32,
            });
        }
        let successions = (!old.is_empty()).then_some(successions);
        for fitted in old.into_iter().flatten() {
            self.engine.remove_collider(fitted.handle);
        }
        self.bodies[slot].parts = parts;
        self.bodies[slot].fitted_at = self.tracks.step() + 1;
        self.set_mass(slot, assembly.mass.for_engine());
        self.slide_planes(slot);
        self.update_hooks(slot);
        self.displace(slot);
        self.index.drop_proxy(self.bodies[slot].id);
        Change::Refitted(slot, assembly, successions)
    }

    /// A rigid body's parts as the engine has them.
    pub fn regions(&self, slot: Slot) -> impl Iterator<Item = Region> {
        let body = &self.bodies[slot];
        body.parts.iter().filter(|_| !body.is_soft()).map(|part| {
            let collider = &self.engine.colliders[part.handle];
            Region {
                shape: collider.shared_shape().clone(),
                pose: *offset_of(collider),
                groups: collider.collision_groups(),
            }
        })
    }

    /// Gives the body exactly these mass properties. Its velocity stays.
    pub fn set_mass(&mut self, slot: Slot, mass: MassProperties) {
        self.ballasted.remove(&self.bodies[slot].id);
        // One that is led by poses goes from one to the next about its origin.
        let is_led = self.bodies[slot].settings.kind == Kind::Kinematic;
        self.tracks[slot].pivot = if is_led { Vector::ZERO } else { mass.local_com };
        let was_partly_locked = self.bodies[slot].is_partly_locked();
        let changed = std::mem::replace(&mut self.bodies[slot].mass, mass) != mass;
        self.write_mass(slot, changed);
        if self.bodies[slot].ambient.is_some() {
            self.write_forces(slot);
        }
        let relocked = self.bodies[slot].is_partly_locked() != was_partly_locked;
        if changed {
            self.changes.push_back(Change::Reweighed { slot, relocked });
        }
    }

    /// Has the engine turn the body by other inverse moments and axes than its own.
    pub fn lend_inertia(&mut self, slot: Slot, inertia: Option<(Vector, Rotation)>) {
        if self.bodies[slot].lent_inertia.as_deref() != inertia.as_ref() {
            self.bodies[slot].lent_inertia = inertia.map(Box::new);
            self.write_mass(slot, false);
        }
    }

    fn write_mass(&mut self, slot: Slot, wake: bool) {
        let body = &mut self.bodies[slot];
        let mut mass = body.mass;
        if let Some(lent) = &body.lent_inertia {
            (
                mass.inv_principal_inertia,
                mass.principal_inertia_local_frame,
            ) = **lent;
        }
        self.edited = true;
        let rb = &mut self.engine.bodies[body.handle];
        rb.set_additional_mass_properties(mass, wake);
        rb.recompute_mass_properties_from_colliders(&self.engine.colliders);
        body.is_misweighed = !is_close(&rb.mass_properties().local_mprops, &mass);
        // The gyroscopic term is nil for equal moments, and undefined for infinite ones.
        let inverse = mass.inv_principal_inertia;
        let is_uneven = 0.0 < inverse.min_element() && inverse != Vector::splat(inverse.x);
        rb.enable_gyroscopic_forces(is_uneven && body.lent_inertia.is_none());
        self.reweigh(slot);
    }

    /// Puts right a body whose moments the engine has changed or swapped, and notes that it will do
    /// so again when it takes in the body's colliders.
    ///
    /// They weigh nothing, but unless all are at the body's origin, the engine sums them with its
    /// mass through an f32 eigen-decomposition. That fails for equal, tiny and huge moments.
    pub(super) fn reweigh(&mut self, slot: Slot) {
        if self.bodies[slot].is_misweighed && self.bodies[slot].is_dynamic() {
            self.rb_mut(slot)
                .recompute_mass_properties_from_colliders(&ColliderSet::new());
            self.misweighed.insert(self.bodies[slot].id);
        }
    }

    pub(super) fn attach(&mut self, slot: Slot, mut collider: Collider) -> ColliderHandle {
        // The engine passes a body's state on to its colliders only when that state changes, and
        // a plain `true` would not undo what an earlier parent passed on.
        collider.set_enabled(false);
        collider.set_enabled(self.bodies[slot].settings.enabled);
        self.bodies[slot].fitted_at = self.tracks.step() + 1;
        let parent = Some(self.bodies[slot].handle);
        let handle = self.engine.insert_collider(collider, parent);
        self.note_arrival(slot, handle);
        handle
    }

    /// The part's collider, ready to be attached anew.
    pub fn loose_copy(&self, part: &Fitted) -> Collider {
        let mut collider = self.engine.colliders[part.handle].clone();
        collider.set_position(*offset_of(&collider));
        collider
    }

    fn amend(&mut self, slot: Slot, fitted: &Fitted, part: &Part, tag: Tag) {
        let collider = &mut self.engine.colliders[fitted.handle];
        collider.user_data = tag.packed();
        collider.set_collision_groups(part.groups);
        // A recycled contact keeps its old friction; setting the shape ends the recycling.
        if fitted.material != part.material {
            collider.set_shape(part.shape.shared.clone());
            collider.set_friction(part.material.friction);
            collider.set_restitution(part.material.restitution);
        }
        if collider.position_wrt_parent() != Some(&part.pose) {
            collider.set_position_wrt_parent(part.pose);
            self.rb_mut(slot).wake_up(true);
        }
    }

    fn tag(&self, slot: Slot, part: u32) -> Tag {
        let id = self.bodies[slot].id;
        Tag { id, slot, part }
    }
}

/// Whether both turn alike about each of the principal axes of `exact`.
fn is_close(found: &MassProperties, exact: &MassProperties) -> bool {
    let inverse = found.world_inv_inertia(&exact.principal_inertia_local_frame.inverse());
    let turns_alike = |axis: usize| {
        let (unit, expected) = (Vector::AXES[axis], exact.inv_principal_inertia[axis]);
        (inverse * unit).abs_diff_eq(unit * expected, 1e-4 * expected)
    };
    found
        .local_com
        .abs_diff_eq(exact.local_com, 1e-6 * exact.local_com.length())
        && (0..3).all(turns_alike)
}

fn collider_for(part: &Part, tag: Tag) -> Collider {
    ColliderBuilder::new(part.shape.shared.clone())
        .position(part.pose)
        .density(0.0)
        .friction(part.material.friction)
        .restitution(part.material.restitution)
        .restitution_combine_rule(CoefficientCombineRule::Max)
        .collision_groups(part.groups)
        .user_data(tag.packed())
        .build()
}
