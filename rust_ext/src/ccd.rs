//! Keeps fast bodies from passing through other moving ones.
//!
//! The engine's own sweep stops a body at a moving wall, and then the soft contact lets it
//! through. Contacts predicted for the whole of the step's travel do hold, so we use those alone.

use rapier3d::parry::bounding_volume::BoundingVolume;
use rapier3d::prelude::*;

use crate::body::{Body, Ccd, Slot};
use crate::world::World;

/// Further than anything travels in a step.
const UNLIMITED: f32 = 1e9;
/// From this travel per step on, in m, a soft contact gives way by more than a millimetre.
const SHOT: f32 = 0.25;

impl Body {
    /// How far ahead the engine predicts its contacts, at most.
    pub(crate) fn reach(&self) -> f32 {
        match self.settings.ccd {
            // The engine's sweep would stop one body of an assembly and let the others fly on.
            Ccd::Off if self.is_dynamic() && !self.joints.is_empty() => UNLIMITED,
            Ccd::Off => 0.0,
            Ccd::Speculative(distance) => distance.min(UNLIMITED),
            Ccd::Swept => UNLIMITED,
        }
    }
}

impl World {
    /// Widens the bounds of fast bodies, and of whatever may cross a swept one's path.
    ///
    /// Returns the bystanders, which predict contacts for this step only.
    pub(crate) fn look_ahead(&mut self) -> Vec<Slot> {
        let fast = self.fast.iter().map(|id| self.bodies.slot(*id));
        let fast: Vec<Slot> = fast.filter(|slot| !self.rb(*slot).is_sleeping()).collect();
        let bystanders = self.crossing_paths(&fast);
        for &slot in &bystanders {
            self.rb_mut(slot).set_soft_ccd_prediction(UNLIMITED);
        }
        // The engine's bounds date from the last step, and miss any change of velocity since.
        for &slot in fast.iter().chain(&bystanders) {
            for index in 0..self.bodies[slot].parts.len() {
                let handle = self.bodies[slot].parts[index].handle;
                let path = self.path(slot, handle);
                let engine = &mut self.engine;
                let parameters = &engine.integration_parameters;
                engine.broad_phase.set_aabb(parameters, handle, path);
            }
        }
        bystanders
    }

    pub(crate) fn stop_looking_ahead(&mut self, bystanders: &[Slot]) {
        for &slot in bystanders {
            let reach = self.bodies[slot].reach();
            self.rb_mut(slot).set_soft_ccd_prediction(reach);
        }
    }

    /// Leaves a gap before each very fast body that the engine's sweep stopped at a static one.
    ///
    /// The sweep ends just inside the wall, where the contact is soft, and a bullet would sink
    /// through. A contact across a gap is rigid.
    pub(crate) fn back_off(&mut self, swept: &[(Slot, Pose)]) {
        let dt = self.engine.integration_parameters.dt;
        let gap = 0.75 * self.engine.integration_parameters.prediction_distance();
        for &(slot, start) in swept {
            let (rb, mut pose) = (self.rb(slot), self.tracks.current(slot));
            let start = start * rb.local_center_of_mass();
            let (heading, covered) = (rb.center_of_mass() - start).normalize_and_length();
            let travel = rb.linvel().dot(heading) * dt;
            let expected = travel.min(self.tracks[slot].previous_velocity.linvel.length() * dt);
            if travel > SHOT && covered < 0.999 * expected - gap {
                pose.translation -= heading * gap.min(covered);
                self.rb_mut(slot).set_position(pose, false);
                self.tracks.correct(slot, pose);
                self.displace(slot);
            }
        }
    }

    fn crossing_paths(&mut self, fast: &[Slot]) -> Vec<Slot> {
        let is_swept = |slot: &Slot| self.bodies[*slot].settings.ccd == Ccd::Swept;
        let swept: Vec<Slot> = fast.iter().copied().filter(is_swept).collect();
        if swept.is_empty() {
            return Vec::new();
        }
        let paths = swept.iter().flat_map(|&slot| self.paths(slot));
        let tree =
            rapier3d::parry::partitioning::Bvh::from_iter(Default::default(), paths.enumerate());
        // Slower bodies are within the engine's ordinary prediction distance.
        let slowest = self.engine.integration_parameters.prediction_distance() / self.dt() / 2.0;
        let crosses = |&slot: &Slot| {
            let body = &self.bodies[slot];
            body.settings.enabled
                && body.settings.ccd != Ccd::Swept
                && self.tracks[slot].velocity.linvel.length() > slowest
                && (self.paths(slot)).any(|path| tree.intersect_aabb(&path).next().is_some())
        };
        let all = self.bodies.iter().map(|(slot, _)| slot);
        all.filter(crosses).collect()
    }

    fn paths(&self, slot: Slot) -> impl Iterator<Item = Aabb> {
        let parts = self.bodies[slot].parts.iter();
        parts.map(move |part| self.path(slot, part.handle))
    }

    /// Bounds of a collider over the coming step.
    fn path(&self, slot: Slot, handle: ColliderHandle) -> Aabb {
        let (rb, collider) = (self.rb(slot), &self.engine.colliders[handle]);
        let offset = collider.position_wrt_parent().unwrap_or(&Pose::IDENTITY);
        let start = collider.shape().compute_aabb(&(rb.position() * offset));
        let end = start.translated(rb.linvel() * self.dt());
        let margin = self.engine.integration_parameters.prediction_distance();
        start.merged(&end).loosened(margin)
    }
}
