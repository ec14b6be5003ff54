//! Puts back a body that a step has carried into a wall.
//!
//! Contacts are foreseen from the velocities before the step, so a blow within it can send a body
//! where it has none. Any overlap is pushed out to the side where the centre of the piece is, so it
//! is enough that no such centre ever crosses a surface.

use rapier3d::parry::bounding_volume::BoundingVolume;
use rapier3d::prelude::*;
use rayon::prelude::*;

use crate::assembly::Tag;
use crate::body::{Ccd, Slot, Velocity};
use crate::commands::Wrench;
use crate::geometry::convex::Frame;
use crate::geometry::{pieces, sweep};
use crate::queries::ray;
use crate::queries::scene::{Filter, Piece};
use crate::tracks::between;
use crate::world::World;

/// The share of a body's width that must fit between the bars of a fence.
const CORE: f32 = 0.8;

/// Where the centre of one of a body's pieces went into another body.
struct Breach {
    /// How much of the step's path the body may keep.
    share: f32,
    /// How far the centre must go along the normal to be clear of the wall, if that is a way out.
    depth: Option<f32>,
    wall: Tag,
    part: usize,
    /// The centre, in the body's frame, and the wall's normal in world space.
    center: Vector,
    normal: Vector,
}

impl World {
    /// Whether the last engine step moved the body far enough from `start` to need `stop_at_walls`.
    pub(crate) fn may_have_breached(&self, slot: Slot, rb: &RigidBody, start: &Pose) -> bool {
        let watch = &self.lookout[slot];
        let travel = rb
            .center_of_mass()
            .distance(start * rb.local_center_of_mass());
        let arc = 2.0 * (*rb.rotation() - start.rotation).length() * watch.spread;
        rb.is_dynamic() && travel + arc > watch.thickness / 4.0
    }

    /// Takes each body with the pose that the engine's step moved it from.
    pub(crate) fn stop_at_walls(&mut self, paths: &[(Slot, Pose)]) {
        if !paths.is_empty() {
            self.refresh_scenery();
        }
        let may_be_stopped = |(slot, start): &&(Slot, Pose)| {
            self.bodies[*slot].settings.ccd == Ccd::Swept
                || self.first_breach(*slot, start).is_some()
        };
        let paths: Vec<_> = paths
            .par_iter()
            .with_min_len(128)
            .filter(may_be_stopped)
            .collect();
        for &(slot, start) in paths {
            if self.bodies[slot].settings.ccd == Ccd::Swept {
                self.refresh_index(false);
            }
            // Lifting a body out of one wall can put it into the next. Its own path is always safe.
            for tries_left in (0..3).rev() {
                let Some(breach) = self.first_breach(slot, &start) else {
                    break;
                };
                let pose = match breach.depth.filter(|_| tries_left > 0) {
                    Some(depth) => self
                        .tracks
                        .current(slot)
                        .append_translation(breach.normal * depth),
                    None => self.rewound(slot, &start, &breach),
                };
                self.rb_mut(slot).set_position(pose, false);
                self.tracks.correct(slot, pose);
                self.displace(slot);
                self.strike(slot, &breach);
            }
        }
    }

    fn first_breach(&self, slot: Slot, start: &Pose) -> Option<Breach> {
        let (body, end) = (&self.bodies[slot], self.tracks.current(slot));
        let mut first: Option<Breach> = None;
        for (part, fitted) in body.parts.iter().enumerate() {
            let collider = &self.engine.colliders[fitted.handle];
            let offset = Frame::of(collider.position_wrt_parent().unwrap_or(&Pose::IDENTITY));
            let mut check = |wall: &Piece| {
                let other = self.bodies.slot(wall.id);
                let from = self.carried(other, start);
                pieces::all(collider.shape(), offset, |piece| {
                    let center = piece.center.as_vec3();
                    let (from, to, inner) = (from * center, end * center, piece.inner as f32);
                    let is_whole = collider.shape().is_convex();
                    let Some((share, depth, normal)) = entry(wall, from, to, inner)
                        .or_else(|| is_whole.then(|| squeeze(wall, from, to, inner))?)
                    else {
                        return;
                    };
                    let key = |breach: &Breach| (breach.share, breach.wall.id, breach.wall.part);
                    let wall = Tag {
                        id: wall.id,
                        slot: other,
                        part: wall.part,
                    };
                    let breach = Breach {
                        share,
                        depth,
                        wall,
                        part,
                        center,
                        normal,
                    };
                    if first.as_ref().is_none_or(|first| key(&breach) < key(first)) {
                        first = Some(breach);
                    }
                });
            };
            let center = body.mass.local_com;
            let watch = &self.lookout[slot];
            let region = Aabb::from_points([start * center, end * center])
                .loosened(watch.spread + CORE * watch.thickness / 2.0);
            if body.settings.ccd == Ccd::Swept {
                self.scene(&Filter::default()).near(&region, |wall| {
                    let other = self.bodies.find(wall.id).filter(|other| *other != slot);
                    if other.is_some_and(|other| {
                        self.bodies.meet(collider, other, wall.groups)
                            && self.can_block(slot, other)
                    }) {
                        check(wall);
                    }
                });
            } else {
                self.lookout
                    .scenery
                    .near(&self.bodies, &region, collider, |wall| check(&wall));
            }
        }
        first
    }

    /// Jointed bodies may overlap, and characters keep others out by themselves.
    fn can_block(&self, slot: Slot, other: Slot) -> bool {
        let (body, other) = (&self.bodies[slot], &self.bodies[other]);
        other.character.is_none() && !body.joints.iter().any(|joint| other.joints.contains(joint))
    }

    /// A pose from before the step, moved as the step has moved `wall`.
    fn carried(&self, wall: Slot, pose: &Pose) -> Pose {
        (self.tracks.motion(wall)).map_or(*pose, |(from, to)| to * from.inv_mul(pose))
    }

    fn rewound(&self, slot: Slot, start: &Pose, breach: &Breach) -> Pose {
        let center = self.bodies[slot].mass.local_com;
        let ends = [
            self.carried(breach.wall.slot, start),
            self.tracks.current(slot),
        ];
        let [from, to] = ends.map(|pose| pose.prepend_translation(center));
        between(&from, &to, breach.share).prepend_translation(-center)
    }

    /// Gives the body and the wall the blow that they missed.
    fn strike(&mut self, slot: Slot, breach: &Breach) {
        let (wall, normal) = (breach.wall.slot, breach.normal);
        let point = self.tracks.current(slot) * breach.center;
        let closing = (self.rb(wall).velocity_at_point(point)
            - self.rb(slot).velocity_at_point(point))
        .dot(normal);
        let kick = |slot: Slot, force: Vector| {
            let torque = (point - self.rb(slot).center_of_mass()).cross(force);
            self.kicked(slot, Wrench { force, torque })
        };
        let gain = |slot: Slot| {
            let (rb, after) = (self.rb(slot), kick(slot, normal * self.rb(slot).mass()));
            let change = Velocity::new(after.linvel - rb.linvel(), after.angvel - rb.angvel());
            change
                .velocity_at_point(point, rb.center_of_mass())
                .dot(normal)
                * rb.mass_properties().local_mprops.inv_mass
        };
        let mobility = gain(slot) + gain(wall);
        if closing > 0.0 && mobility > 0.0 {
            let material = |slot: Slot, part: usize| &self.bodies[slot].parts[part].material;
            let restitution = material(slot, breach.part)
                .restitution_with(material(wall, breach.wall.part as usize));
            let impulse = normal * ((1.0 + restitution) * closing / mobility);
            for (slot, velocity) in [(slot, kick(slot, impulse)), (wall, kick(wall, -impulse))] {
                if self.bodies[slot].is_free() {
                    self.set_velocity(slot, velocity, true);
                }
            }
        }
    }
}

/// The share of a path that stays `clearance` short of where it enters the wall, how far its end is
/// from being as clear, and the normal.
fn entry(
    wall: &Piece,
    from: Vector,
    to: Vector,
    clearance: f32,
) -> Option<(f32, Option<f32>, Vector)> {
    let (direction, length) = (to - from).normalize_and_length();
    if length < clearance / 2.0 {
        return None;
    }
    let (distance, _, normal) =
        ray::cast(wall.shape, wall.pose, &Ray::new(from, direction), length)?;
    let closing = -normal.dot(direction);
    let from_below =
        wall.shape.as_heightfield().is_some() && (wall.pose.rotation.inverse() * normal).y < 0.0;
    let (share, depth) = (
        (distance - clearance / closing).max(0.0) / length,
        (length - distance) * closing + clearance,
    );
    (closing > 0.0 && distance > 0.0 && !from_below).then_some((share, Some(depth), normal))
}

/// The same for a centre that has slipped through a gap which is too narrow for a ball of `radius`.
fn squeeze(
    wall: &Piece,
    from: Vector,
    to: Vector,
    radius: f32,
) -> Option<(f32, Option<f32>, Vector)> {
    let frame = Frame::of(wall.pose);
    let start = Frame {
        origin: frame.unplace(from.as_dvec3()),
        ..Frame::IDENTITY
    };
    let (core, travel) = (
        Ball::new(CORE * radius),
        frame.unturn((to - from).as_dvec3()),
    );
    let (share, apart) = sweep::first_strike(wall.shape, (&core, start), travel, 0.0)?;
    let closing = -travel.dot(apart.normal);
    let is_past = closing * (1.0 - share) - apart.gap > core.radius.into();
    let share = (share - f64::from(radius - core.radius) / closing).max(0.0);
    (is_past && wall.shape.as_heightfield().is_none())
        .then(|| (share as f32, None, (frame.turn * apart.normal).as_vec3()))
}
