//! How two colliders are going to move against each other in a step.

use std::cell::Cell;

use rapier3d::glamx::DVec3;
use rapier3d::prelude::*;

use super::locks::Freedom;
use super::mover::{Mover, lever_share};
use super::patch::Patch;
use super::watch::Lookout;
use crate::core::assembly::Tag;
use crate::core::body::Bodies;
use crate::geometry::convex::Convex;
use crate::geometry::pieces::{self, Extent};

/// Below this speed, in m/s, the spin that a flat landing leaves is too small to see.
const BRISK: f32 = 1.0;

thread_local! {
    /// The engine tells its dispatcher nothing about the bodies. It does call the pair filter just
    /// before, on the same thread and with nothing between that could skip the pair.
    static NEXT: Cell<Option<Approach>> = const { Cell::new(None) };
}

/// Distances over one step, of the guest against the host, in the host's frame.
#[derive(Clone, Copy, Default)]
pub struct Approach {
    /// False for a slow pair, of which nothing else is known.
    pub is_foreseen: bool,
    pub travel: DVec3,
    pub distance: f64,
    /// The travel without gravity and forces.
    pub coast: DVec3,
    /// How much nearer their turning may bring the surfaces, in any direction.
    pub swing: f64,
    /// How far off the path to look, in case of a ricochet.
    pub sideways: f64,
    /// Whether the contact may be taken from where the two will meet.
    pub can_aim: bool,
    pub freedom: Freedom,
    /// Each side's turn, and the centre that it is about; and the swing that these leave out.
    turns: [(Vector, Vector); 2],
    curve: f32,
    /// The lighter dynamic body's centre of mass, and whether that body is the guest.
    lighter: (Vector, bool),
    brisk: f32,
}

impl Approach {
    /// That of the pair which the engine is asking about.
    pub fn take() -> Self {
        NEXT.take().unwrap_or_default()
    }

    pub fn closing(&self, normal: DVec3) -> f64 {
        (-self.travel.dot(normal)).max(0.0)
    }

    /// How much nearer their turning may bring two pieces along one normal.
    pub fn swing_along(&self, normal: DVec3, host: &Convex, guest: &Convex) -> f64 {
        let gain = |piece: &Convex, (turn, center): (Vector, Vector), direction: DVec3| {
            let reach = |way: DVec3| (piece.support(way) - center.as_dvec3()).dot(way);
            match turn.length_squared() {
                0.0 => 0.0,
                ..1.0 => (reach(direction - turn.as_dvec3().cross(direction)) - reach(direction))
                    .max(0.0),
                _ => f64::MAX,
            }
        };
        let both = gain(host, self.turns[0], normal) + gain(guest, self.turns[1], -normal);
        self.swing.min(both + f64::from(self.curve))
    }

    /// Returns whether the patch is a flat landing, and now starts with a point under the body.
    pub fn center_flat_landing(&self, patch: &mut Patch) -> bool {
        let closing = self.closing(patch.normal);
        if closing <= self.brisk.into() || patch.least_gap() > closing {
            return false;
        }
        // Corners that come down within one substep land together.
        let level = patch.least_gap() + 0.25 * closing;
        let (center, is_guest) = self.lighter;
        patch.points.len() > 1
            && patch.points.iter().all(|point| point.gap <= level)
            && patch.lead_with(center.as_dvec3(), |point| {
                if is_guest {
                    point.on_guest
                } else {
                    point.on_host
                }
            })
    }
}

/// Whether the second shape is the host of the pair.
pub fn second_hosts(first: &dyn Shape, second: &dyn Shape) -> bool {
    let rank = |shape: &dyn Shape| match shape.as_typed_shape() {
        TypedShape::Ball(ball) => ball.radius * ball.radius,
        TypedShape::Cuboid(cuboid) => cuboid.half_extents.length_squared(),
        _ if pieces::is_solid(shape) => Extent::of(shape).outer.powi(2) as f32,
        _ => f32::INFINITY,
    };
    rank(second) > rank(first)
}

/// What the engine's hooks know of the coming step.
pub struct Forecast<'a> {
    pub bodies: &'a Bodies,
    pub lookout: &'a Lookout,
    pub gravity: Vector,
    pub dt: f32,
    pub substeps: usize,
    /// Of a contact with a moving body, and with a static one.
    pub springs: [SpringCoefficients<f32>; 2],
    pub is_odd_step: bool,
}

impl Forecast<'_> {
    /// A finer island that the pair only touches is overlooked.
    pub fn substeps_of(&self, rbs: [&RigidBody; 2]) -> usize {
        let more = rbs.map(|rb| rb.additional_solver_iterations());
        self.substeps + more[0].max(more[1])
    }

    pub fn movers(&self, rbs: [&RigidBody; 2], colliders: [&Collider; 2]) -> [Mover; 2] {
        let slots = colliders.map(|collider| Tag::of(collider).slot);
        [0, 1].map(|i| {
            let mut mover = Mover::new(
                rbs[i],
                colliders[i].shape(),
                colliders[i].position(),
                self.gravity,
            );
            if let Some(loss) = self.lookout.detours.get(&(slots[i], slots[1 - i])) {
                mover.velocity -= *loss;
            }
            mover
        })
    }

    /// Leaves word for the dispatcher of the axes along which neither side can move.
    pub fn note_locks(&self, colliders: [&Collider; 2]) {
        let host = colliders[usize::from(second_hosts(colliders[0].shape(), colliders[1].shape()))];
        let mut approach = Approach::take();
        approach.freedom = Freedom::of(
            colliders.map(|collider| &self.bodies[Tag::of(collider).slot]),
            host.rotation(),
        );
        NEXT.set(Some(approach));
    }

    /// Leaves word for the dispatcher, which is about to be asked for this pair.
    pub fn foresee(&self, mut rbs: [&RigidBody; 2], mut colliders: [&Collider; 2]) {
        let slots = colliders.map(|collider| Tag::of(collider).slot);
        if self
            .lookout
            .stay_clear(slots, rbs[1].center_of_mass() - rbs[0].center_of_mass())
        {
            return;
        }
        if second_hosts(colliders[0].shape(), colliders[1].shape()) {
            rbs.swap(0, 1);
            colliders.swap(0, 1);
        }
        let (movers, dt) = (self.movers(rbs, colliders), self.dt);
        let [host, guest] = &movers;
        let coast = (guest.center_velocity() - host.center_velocity()) * dt;
        let fall = dt * dt * (0.5 + 0.5 / self.substeps_of(rbs) as f32);
        let travel = coast + (guest.acceleration - host.acceleration) * fall;
        let range = host.center.distance(guest.center) + guest.outer;
        let sideways = |side: usize| {
            let by_scenery = movers[side].kind.is_dynamic() && !movers[1 - side].kind.is_dynamic();
            let asked = self.lookout[Tag::of(colliders[side]).slot].sideways;
            asked.max(if by_scenery { movers[side].outer } else { 0.0 })
        };
        let guest_is_lighter =
            !host.kind.is_dynamic() || guest.kind.is_dynamic() && rbs[1].mass() <= rbs[0].mass();
        let frame = colliders[0].position();
        let local = |vector: Vector| frame.rotation.inverse() * vector;
        let place = |point: Vector| local(point - frame.translation);
        NEXT.set(Some(Approach {
            is_foreseen: true,

            travel: local(travel).as_dvec3(),
            distance: travel.length().into(),
            coast: local(coast).as_dvec3(),
            swing: (host.swing(dt, range) + guest.swing(dt, f32::MAX)).into(),
            sideways: sideways(0).max(sideways(1)).min(travel.length()).into(),
            can_aim: lever_share(&movers) != 0.5,
            freedom: Freedom::Any,
            turns: [host, guest].map(|mover| (local(mover.visible_spin * dt), place(mover.center))),
            curve: host.curve(dt) + guest.curve(dt),
            lighter: (
                place(movers[usize::from(guest_is_lighter)].pivot),
                guest_is_lighter,
            ),
            brisk: BRISK * dt,
        }));
    }
}
