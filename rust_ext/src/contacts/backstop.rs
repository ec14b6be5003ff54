//! Puts back a body that a step has carried into a wall.
//!
//! Contacts are foreseen from the velocities before the step, so a blow within it can send a body
//! where it has none. Any overlap is pushed out to the side where the centre of the piece is, so it
//! is enough that no such centre ever crosses a surface.

use rapier3d::parry::bounding_volume::BoundingVolume;
use rapier3d::prelude::*;
use rayon::prelude::*;

use super::watch::Lookout;
use crate::core::Core;
use crate::core::assembly::{Tag, offset_of};
use crate::core::body::{Ccd, Links, Slot, Velocity, Wrench};
use crate::core::queries::ray;
use crate::core::queries::scene::{Filter, Piece};
use crate::core::tracks::between;
use crate::geometry::convex::Frame;
use crate::geometry::{pieces, sweep};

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

impl Lookout {
    /// Whether the last engine step moved the body far enough from `start` to need `stop_at_walls`.
    pub fn may_have_breached(&self, slot: Slot, rb: &RigidBody, start: &Pose) -> bool {
        let watch = &self[slot];
        let travel = rb
            .center_of_mass()
            .distance(start * rb.local_center_of_mass());
        let arc = 2.0 * (*rb.rotation() - start.rotation).length() * watch.spread;
        rb.is_dynamic() && travel + arc > watch.thickness / 4.0
    }

    /// Takes each body with the pose that the engine's step moved it from.
    pub fn stop_at_walls(&mut self, core: &mut Core, links: &Links, paths: &[(Slot, Pose)]) {
        if !paths.is_empty() {
            self.scenery.refresh(core);
        }
        let may_be_stopped = |(slot, start): &&(Slot, Pose)| {
            let (body, path) = (&core.bodies[*slot], (*slot, start));
            let breaches = || self.first_breach(core, links, path, f32::MAX).is_some();
            // A link cannot be moved alone.
            body.link.is_none() && (body.settings.ccd == Ccd::Swept || breaches())
        };
        let paths: Vec<_> = paths
            .par_iter()
            .with_min_len(128)
            .filter(may_be_stopped)
            .collect();
        for &(slot, start) in paths {
            if core.bodies[slot].settings.ccd == Ccd::Swept {
                core.refresh_index();
            }
            // Lifting a body out of one wall can put it into the next. Its own path is always safe.
            let mut lightest = f32::MAX;
            for tries_left in (0..3).rev() {
                let Some(breach) = self.first_breach(core, links, (slot, &start), lightest) else {
                    break;
                };
                lightest = lightness(core, breach.wall.slot);
                let pose = match breach.depth.filter(|_| tries_left > 0) {
                    Some(depth) => core
                        .tracks
                        .current(slot)
                        .append_translation(breach.normal * depth),
                    None => rewound(core, slot, &start, &breach),
                };
                core.correct_pose(slot, pose);
                strike(core, slot, &breach);
            }
        }
    }

    /// Of the walls that are no lighter than `lightest`. What is, cannot push it back into the last.
    fn first_breach(
        &self,
        core: &Core,
        links: &Links,
        (slot, start): (Slot, &Pose),
        lightest: f32,
    ) -> Option<Breach> {
        let (body, end) = (&core.bodies[slot], core.tracks.current(slot));
        let mut first: Option<Breach> = None;
        for (part, fitted) in body.parts.iter().enumerate() {
            let collider = core.collider(fitted);
            let mut check = |wall: &Piece| {
                let offset = Frame::of(offset_of(collider));
                let other = core.bodies.slot(wall.id);
                let from = carried(core, other, start);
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
                    if self.pass_each_other(core, [wall, Tag::of(collider)], normal) {
                        return;
                    }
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
            let watch = &self[slot];
            let region = Aabb::from_points([start * center, end * center])
                .loosened(watch.spread + CORE * watch.thickness / 2.0);
            if body.settings.ccd == Ccd::Swept {
                core.scene(&Filter::default()).near(&region, |wall| {
                    let other = core.bodies.find(wall.id).filter(|other| *other != slot);
                    if other.is_some_and(|other| {
                        core.bodies.meet(collider, other, wall.groups)
                            && can_block(core, links, slot, other)
                            && lightness(core, other) <= lightest
                    }) {
                        check(wall);
                    }
                });
            } else {
                self.scenery
                    .near(&core.bodies, &region, collider, |wall| check(&wall));
            }
        }
        first
    }
}

fn lightness(core: &Core, slot: Slot) -> f32 {
    core.rb(slot)
        .mass_properties()
        .effective_inv_mass
        .max_element()
}

/// Jointed bodies may overlap, and characters keep others out by themselves.
fn can_block(core: &Core, links: &Links, slot: Slot, other: Slot) -> bool {
    core.bodies[other].self_moved.is_none()
        && !links[slot].iter().any(|joint| links[other].contains(joint))
}

/// A pose from before the step, moved as the step has moved `wall`.
fn carried(core: &Core, wall: Slot, pose: &Pose) -> Pose {
    core.piece_motion(wall)
        .map_or(*pose, |(from, to)| to * from.inv_mul(pose))
}

fn rewound(core: &Core, slot: Slot, start: &Pose, breach: &Breach) -> Pose {
    let center = core.bodies[slot].mass.local_com;
    let ends = [
        carried(core, breach.wall.slot, start),
        core.tracks.current(slot),
    ];
    let [from, to] = ends.map(|pose| pose.prepend_translation(center));
    between(&from, &to, breach.share).prepend_translation(-center)
}

/// Gives the body and the wall the blow that they missed.
fn strike(core: &mut Core, slot: Slot, breach: &Breach) {
    let (wall, normal) = (breach.wall.slot, breach.normal);
    let point = core.tracks.current(slot) * breach.center;
    let closing = (core.rb(wall).velocity_at_point(point) - core.rb(slot).velocity_at_point(point))
        .dot(normal);
    let kick = |slot: Slot, force: Vector| {
        let torque = (point - core.rb(slot).center_of_mass()).cross(force);
        core.kicked(slot, Wrench { force, torque })
    };
    let gain = |slot: Slot| {
        let (rb, after) = (core.rb(slot), kick(slot, normal * core.rb(slot).mass()));
        let change = Velocity::new(after.linvel - rb.linvel(), after.angvel - rb.angvel());
        change
            .velocity_at_point(point, rb.center_of_mass())
            .dot(normal)
            * rb.mass_properties().local_mprops.inv_mass
    };
    let mobility = gain(slot) + gain(wall);
    if closing > 0.0 && mobility > 0.0 {
        let material = |slot: Slot, part: usize| &core.bodies[slot].parts[part].material;
        let restitution =
            material(slot, breach.part).restitution_with(material(wall, breach.wall.part as usize));
        let impulse = normal * ((1.0 + restitution) * closing / mobility);
        for (slot, velocity) in [(slot, kick(slot, impulse)), (wall, kick(wall, -impulse))] {
            if core.bodies[slot].is_free() {
                core.set_velocity(slot, velocity, true);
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
