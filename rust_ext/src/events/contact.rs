//! Reads the engine's contacts between two bodies into one record.

use rapier3d::glamx::DVec3;
use rapier3d::prelude::*;
use serde::{Deserialize, Serialize};

use crate::core::Core;
use crate::core::body::Slot;
use crate::core::pairs::{Brushes, PARTING_GAP, impulse_of};

/// Normals point from the second body towards the first.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Contact {
    pub normal: Vector,
    /// On the first body: along the normals, and across them.
    pub impulse: Vector,
    pub friction: Vector,
    pub approach_speed: f32,
    pub points: Vec<Point>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Point {
    /// In world space.
    pub position: DVec3,
    pub normal: Vector,
    pub depth: f32,
    pub impulse: f32,
    pub parts: [u32; 2],
}

impl Contact {
    /// As the second body sees it.
    pub fn mirrored(mut self) -> Self {
        (self.normal, self.impulse, self.friction) = (-self.normal, -self.impulse, -self.friction);
        for point in &mut self.points {
            point.normal = -point.normal;
            point.parts.reverse();
        }
        self
    }

    /// Takes in a later piece of the same step. The points of the harder push stand for both.
    pub fn merge(&mut self, later: Self) {
        let total = self.point_impulses() + later.point_impulses();
        if later.point_impulses() > self.point_impulses() / 2.0 {
            self.points = later.points;
        }
        self.impulse += later.impulse;
        self.friction += later.friction;
        self.normal = self.impulse.normalize_or(self.normal);
        if self.point_impulses() > 0.0 {
            let factor = total / self.point_impulses();
            self.points
                .iter_mut()
                .for_each(|point| point.impulse *= factor);
        }
    }

    pub fn scale(&mut self, factor: f32) {
        self.impulse *= factor;
        self.friction *= factor;
        self.points
            .iter_mut()
            .for_each(|point| point.impulse *= factor);
    }

    /// The engine keeps only the last substep's friction, which says little of a blow. Where one of
    /// the bodies met nothing else, its change of momentum over the step tells the truth.
    pub fn balance_friction(&mut self, core: &Core, a: Slot, b: Slot) {
        for (slot, other, sign) in [(a, b, 1.0), (b, a, -1.0)] {
            let (body, dt) = (&core.bodies[slot], core.dt());
            let is_plain = body.is_free() && !body.is_partly_locked() && core.tracks.moved(slot);
            if is_plain
                && core.pace.pieces == 1
                && !core.stirred.contains(slot)
                && !core.is_jointed(slot)
                && (core.all_pairs_of(slot))
                    .all(|p| p.2.slot == other || p.0.total_impulse_magnitude() == 0.0)
                && self.impulse != Vector::ZERO
            {
                let (track, settings) = (&core.tracks[slot], &body.settings);
                let gain = track.velocity.linvel * (1.0 + dt * settings.linear_damping)
                    - track.previous_velocity.linvel
                    - core.gravity_of(slot) * dt;
                let whole = (gain * body.mass.mass() - body.applied().force * dt) * sign;
                self.friction = (whole - self.impulse).reject_from_normalized(self.normal);
                return;
            }
        }
    }

    fn point_impulses(&self) -> f32 {
        self.points.iter().map(|point| point.impulse).sum()
    }
}

/// The contact of `a` with `b` over the engine's last step.
pub fn contact_between(
    core: &Core,
    brushes: &Brushes,
    a: Slot,
    b: Slot,
    fallback_normal: Vector,
) -> Contact {
    // A floor has many pairs to search; what stands on it has few.
    if !core.bodies[a].is_dynamic() && core.bodies[b].is_dynamic() {
        return contact_between(core, brushes, b, a, -fallback_normal).mirrored();
    }
    let mut contact = Contact::default();
    for (pair, part, other, first) in core.all_pairs_of(a).filter(|pair| pair.2.slot == b) {
        if pair.soft().is_some() {
            contact.impulse += pair.total_impulse() * if first { -1.0 } else { 1.0 };
        }
        for manifold in pair.solver_manifolds() {
            let normal = manifold.data.normal * if first { -1.0 } else { 1.0 };
            contact.friction += core.friction_of(manifold) * if first { 1.0 } else { -1.0 };
            for point in &manifold.data.solver_contacts {
                let ((position, gap), impulse) = (
                    core.point_and_gap(manifold, point),
                    impulse_of(manifold, point),
                );
                if impulse > 0.0 || gap < PARTING_GAP {
                    let closing = incoming(core, b, position) - incoming(core, a, position);
                    contact.approach_speed = contact.approach_speed.max(closing.dot(normal));
                    contact.impulse += normal * impulse;
                    let (depth, parts) = ((-gap).max(0.0), [part, other.part_index()]);
                    contact.points.push(Point {
                        position: core.origin.world(position),
                        normal,
                        depth,
                        impulse,
                        parts,
                    });
                }
            }
        }
    }
    for (own, other, sign) in [(a, b, 1.0), (b, a, -1.0)] {
        let mut brushes = brushes.of(&core.bodies[own]).iter();
        let brush = brushes.find(|brush| brush.id == core.bodies[other].id);
        // The engine took the character for a wall. In a step of pieces, the brush may be the last one's.
        if let Some(brush) =
            brush.filter(|_| core.pace.pieces == 1 || contact.point_impulses() == 0.0)
        {
            let (normal, part) = (brush.normal * sign, brush.part);
            contact.points = vec![Point {
                position: core.origin.world(brush.point),
                normal,
                depth: brush.depth,
                impulse: brush.impulse,
                parts: if own == a { [0, part] } else { [part, 0] },
            }];
            contact.impulse = normal * brush.impulse;
            contact.approach_speed = brush.approach_speed;
        }
    }
    let deepest = (contact.points.iter()).max_by(|p, q| p.depth.total_cmp(&q.depth));
    let unpushed = deepest.map_or(fallback_normal, |point| point.normal);
    contact.normal = contact.impulse.normalize_or(unpushed);
    contact
}

/// The velocity that a body's matter at `point` had before the step.
fn incoming(core: &Core, slot: Slot, point: Vector) -> Vector {
    if !core.tracks.moved(slot) {
        return Vector::ZERO;
    }
    let center = core.rb(slot).center_of_mass();
    core.tracks[slot]
        .previous_velocity
        .velocity_at_point(point, center)
}
