//! Reads the engine's contacts between two bodies into one record.

use rapier3d::prelude::*;

use crate::assembly::Tag;
use crate::body::Slot;
use crate::characters::Brush;
use crate::contacts::NEAR;
use crate::world::World;

/// Bodies that have touched count as touching until they are this far apart, in m.
pub const PARTING_GAP: f32 = 0.005;

/// Normals point from the second body towards the first.
#[derive(Clone, Default)]
pub struct Contact {
    pub normal: Vector,
    /// On the first body.
    pub impulse: Vector,
    pub approach_speed: f32,
    pub points: Vec<Point>,
}

#[derive(Clone)]
pub struct Point {
    pub position: Vector,
    pub normal: Vector,
    pub depth: f32,
    pub impulse: f32,
    pub parts: [u32; 2],
}

impl Contact {
    /// As the second body sees it.
    pub fn mirrored(mut self) -> Self {
        (self.normal, self.impulse) = (-self.normal, -self.impulse);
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
        self.points
            .iter_mut()
            .for_each(|point| point.impulse *= factor);
    }

    fn point_impulses(&self) -> f32 {
        self.points.iter().map(|point| point.impulse).sum()
    }
}

impl World {
    /// The engine's live pairs of a body's parts, each with the tags of its own and the other side.
    pub(crate) fn pairs_of(
        &self,
        slot: Slot,
    ) -> impl Iterator<Item = (&ContactPair, u32, Tag, bool)> {
        self.bodies[slot]
            .parts
            .iter()
            .zip(0..)
            .flat_map(move |(part, index)| {
                let pairs = self.engine.narrow_phase.contact_pairs_with(part.handle);
                pairs
                    .filter(|pair| pair.has_any_active_contact())
                    .filter_map(move |pair| {
                        let first = pair.collider1 == part.handle;
                        let other = if first {
                            pair.collider2
                        } else {
                            pair.collider1
                        };
                        Some((
                            pair,
                            index,
                            Tag::of(self.engine.colliders.get(other)?),
                            first,
                        ))
                    })
            })
    }

    /// A normal from the pair's first collider to its second, if they push or are within `gap`.
    pub(crate) fn touch_normal(
        &self,
        pair: &ContactPair,
        gap: impl FnOnce() -> f32,
    ) -> Option<Vector> {
        let manifolds = pair.solver_manifolds().iter();
        let mut contacts =
            manifolds.flat_map(|m| m.data.solver_contacts.iter().map(move |c| (m, c)));
        let pushing = contacts
            .clone()
            .find(|(manifold, contact)| impulse_of(manifold, contact) > 0.0);
        let touching = || {
            let gap = gap();
            contacts.find(|(manifold, contact)| self.place_of(manifold, contact).1 < gap)
        };
        pushing
            .or_else(touching)
            .map(|(manifold, _)| manifold.data.normal)
    }

    /// The contact of `a` with `b` over the engine's last step.
    pub(crate) fn contact_between(&self, a: Slot, b: Slot, fallback_normal: Vector) -> Contact {
        // A floor has many pairs to search; what stands on it has few.
        if !self.bodies[a].is_dynamic() && self.bodies[b].is_dynamic() {
            return self.contact_between(b, a, -fallback_normal).mirrored();
        }
        let mut contact = Contact::default();
        for (pair, part, other, first) in self.pairs_of(a).filter(|pair| pair.2.slot == b) {
            for manifold in pair.solver_manifolds() {
                let normal = manifold.data.normal * if first { -1.0 } else { 1.0 };
                for point in &manifold.data.solver_contacts {
                    let ((position, gap), impulse) =
                        (self.place_of(manifold, point), impulse_of(manifold, point));
                    if impulse > 0.0 || gap < PARTING_GAP {
                        let closing = self.incoming(b, position) - self.incoming(a, position);
                        contact.approach_speed = contact.approach_speed.max(closing.dot(normal));
                        contact.impulse += normal * impulse;
                        let (depth, parts) = ((-gap).max(0.0), [part, other.part]);
                        contact.points.push(Point {
                            position,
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
            let brush = self
                .brushes(own)
                .iter()
                .find(|brush| brush.id == self.bodies[other].id);
            if let Some(&Brush {
                part,
                point: position,
                normal,
                depth,
                impulse,
                approach_speed,
                ..
            }) = brush.filter(|_| contact.point_impulses() == 0.0)
            {
                let (normal, parts) = (normal * sign, if own == a { [0, part] } else { [part, 0] });
                contact.points = vec![Point {
                    position,
                    normal,
                    depth,
                    impulse,
                    parts,
                }];
                (contact.impulse, contact.approach_speed) = (normal * impulse, approach_speed);
            }
        }
        contact.normal = contact.impulse.normalize_or(fallback_normal);
        contact
    }

    /// What a character touched in the last step. Nothing, for a disabled one or any other body.
    pub(crate) fn brushes(&self, slot: Slot) -> &[Brush] {
        let body = &self.bodies[slot];
        let character = body.character.as_ref().filter(|_| body.settings.enabled);
        character.map_or(&[], |character| &character.brushes)
    }

    /// The velocity that a body's matter at `point` had before the step.
    fn incoming(&self, slot: Slot, point: Vector) -> Vector {
        if !self.tracks.moved(slot) {
            return Vector::ZERO;
        }
        let center = self.rb(slot).center_of_mass();
        self.tracks[slot]
            .previous_velocity
            .velocity_at_point(point, center)
    }

    /// Where a contact is now, and the gap across it.
    pub(crate) fn place_of(
        &self,
        manifold: &ContactManifold,
        contact: &SolverContact,
    ) -> (Vector, f32) {
        let (one, two) = manifold
            .data
            .solver_contact_world_points(contact, &self.engine.bodies);
        // The anchors of a foreseen contact lie off the surfaces, and say nothing once a body has turned.
        let gap = match (contact.dist >= NEAR, impulse_of(manifold, contact) > 0.0) {
            (true, true) => 0.0,
            (true, false) => contact.dist,
            _ => (two - one).dot(manifold.data.normal),
        };
        // The shorter lever arm ends on its body's surface, however that has rolled or slid on.
        let (data, point) = (&manifold.data, point_of(manifold, contact));
        let sides = [
            (data.rigid_body1, point.solver_dp1),
            (data.rigid_body2, point.solver_dp2),
        ];
        let ends = sides.into_iter().filter_map(|(body, arm)| {
            let rb = self.engine.bodies.get(body?).filter(|rb| rb.is_dynamic())?;
            Some((arm.length_squared(), rb.center_of_mass() + arm))
        });
        let end = ends.min_by(|a, b| a.0.total_cmp(&b.0));
        (end.map_or(one.midpoint(two), |end| end.1), gap)
    }
}

pub fn impulse_of(manifold: &ContactManifold, contact: &SolverContact) -> f32 {
    point_of(manifold, contact).impulse
}

fn point_of<'a>(manifold: &'a ContactManifold, contact: &SolverContact) -> &'a ContactData {
    &manifold.points[contact.contact_indices()[0] as usize].data
}
