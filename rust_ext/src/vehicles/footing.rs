//! What the wheels stand on: their rays, and proxies of the bodies that those find.

use std::sync::Arc;

use rapier3d::glamx::{DMat3, DVec3};
use rapier3d::prelude::*;
use serde::{Deserialize, Serialize};

use super::Vehicle;
use super::model::{Chassis, LEAST_UPRIGHTNESS, Motion, Proxy, Surface};
use crate::Id;
use crate::core::Core;
use crate::core::body::{Slot, Velocity};
use crate::core::pairs::PARTING_GAP;
use crate::core::queries::scene::{Filter, Piece};
use crate::core::queries::{Hit, Probe, RayProbe};

/// How far a ray reaches beyond full droop, in m, to see ground that the step may bring near.
const OVERSHOOT: f64 = 0.3;
/// A dynamic body below this share of the car's mass bears a wheel only if something bears it.
const DEBRIS: f32 = 0.005;
/// Ground is given ballast up to that share or, as it must not be squeezed into what it lies on, this.
const PADDED: f32 = 0.05;
/// Tyres have their whole grip from this friction on, where no surface says otherwise.
const FULL_GRIP: f32 = 0.5;

#[derive(Clone, Serialize, Deserialize)]
pub struct Footing {
    pub ground: Id,
    pub distance: f32,
    pub point: Vector,
    pub normal: Vector,
    pub surface: Option<Arc<str>>,
    friction: f32,
}

impl Footing {
    /// For ground whose surface is not known.
    pub fn plain_surface(&self) -> Surface {
        let grip = (self.friction / FULL_GRIP).clamp(0.001, 1.0).into();
        Surface {
            grip,
            ..Surface::REFERENCE
        }
    }
}

/// A ray that sees only what can bear the car's wheel.
struct WheelProbe<'a> {
    core: &'a Core,
    car: Slot,
    debris_mass: f32,
    /// Debris that is nearer to the ray's start is too tall to be driven over.
    debris_distance: f32,
    up: Vector,
    ray: RayProbe,
}

impl WheelProbe<'_> {
    fn is_supported(&self, slot: Slot) -> bool {
        let core = self.core;
        let mut contacts = core.pairs_of(slot).filter(|pair| pair.2.slot != self.car);
        let rests = contacts.any(|(pair, _, _, is_first)| {
            let normal = core.touch_normal(pair, || PARTING_GAP).unwrap_or_default();
            normal.dot(self.up) * if is_first { -1.0 } else { 1.0 } > 0.5
        });
        rests || core.is_jointed(slot) || core.rb(slot).is_sleeping()
    }
}

impl Probe for WheelProbe<'_> {
    fn bound(&self, bounds: &Aabb, reach: f32) -> f32 {
        self.ray.bound(bounds, reach)
    }

    fn test(&self, piece: &Piece, reach: f32) -> Option<Hit> {
        let bodies = &self.core.bodies;
        let slot = bodies.find(piece.id).filter(|slot| *slot != self.car)?;
        let body = &bodies[slot];
        let debris =
            body.is_dynamic() && self.core.own_mass(slot).inv_mass * self.debris_mass > 1.0;
        if debris && !self.is_supported(slot) || bodies.pass_through(self.car, slot) {
            return None;
        }
        let hit = self.ray.test(piece, reach)?;
        let is_too_tall = debris && hit.distance < self.debris_distance;
        (hit.normal.dot(self.up) >= LEAST_UPRIGHTNESS as f32 && !is_too_tall).then_some(hit)
    }
}

pub fn motion(velocity: &Velocity) -> Motion {
    Motion {
        linear: velocity.linvel.as_dvec3(),
        angular: velocity.angvel.as_dvec3(),
    }
}

/// Casts the four rays. The index must be fresh.
pub(super) fn find_footings(
    core: &Core,
    slot: Slot,
    vehicle: &Vehicle,
    chassis: &Chassis,
) -> [Option<Footing>; 4] {
    let definition = &vehicle.definition;
    let first = core.bodies[slot].parts.first();
    let filter = Filter {
        groups: first.map(|part| core.collider(part).collision_groups()),
        ..Filter::default()
    };
    let scene = core.scene(&filter);
    let up = (chassis.rotation * DVec3::Z).as_vec3();
    let reach = definition.wheel_radius + 2.0 * definition.suspension_travel + OVERSHOOT;
    std::array::from_fn(|wheel| {
        let probe = WheelProbe {
            core,
            car: slot,
            debris_mass: DEBRIS * definition.mass as f32,
            debris_distance: definition.wheel_radius as f32 / 2.0,
            up,
            ray: RayProbe::new(chassis.place(definition.mount(wheel)).as_vec3(), -up),
        };
        let hit = scene.first(&probe, reach as f32)?;
        let part = &core.bodies[core.bodies.slot(hit.id)].parts[hit.part as usize];
        Some(Footing {
            ground: hit.id,
            distance: hit.distance,
            point: hit.point,
            normal: hit.normal,
            surface: part.material.surface.clone(),
            friction: part.material.friction,
        })
    })
}

/// The body as it is now, with nothing acting on it.
pub(super) fn body_proxy(core: &Core, slot: Slot) -> Proxy {
    let (body, rb) = (&core.bodies[slot], core.rb(slot));
    let rotation = rb.rotation().as_dquat().normalize();
    let mut proxy = Proxy {
        center: rb.translation().as_dvec3() + rotation * body.mass.local_com.as_dvec3(),
        velocity: motion(rb.vels()),
        ..Proxy::FIXED
    };
    if body.is_dynamic() {
        let free = motion(&body.freedom());
        let principal = rotation * body.mass.principal_inertia_local_frame.as_dquat();
        let axes = DMat3::from_diagonal(free.angular) * DMat3::from_quat(principal);
        let moments = DMat3::from_diagonal(body.mass.inv_principal_inertia.as_dvec3());
        proxy.inverse_mass = free.linear * f64::from(body.mass.inv_mass);
        proxy.inverse_inertia = axes * moments * axes.transpose();
    }
    proxy
}

/// What a ground must weigh, with its ballast, to bear the car.
pub(super) fn least_mass(core: &Core, ground: Slot, car_mass: f64) -> f32 {
    let lies = core.bodies[ground].is_dynamic() && core.pairs_of(ground).next().is_some();
    car_mass as f32 * if lies { PADDED } else { DEBRIS }
}

/// We cannot see what holds a dynamic ground up, so we expect it to go on as it did in the
/// last step, and to yield to changes in the wheels' forces only.
pub(super) fn ground_proxy(core: &Core, slot: Slot, car_mass: f64) -> Proxy {
    let mut proxy = body_proxy(core, slot);
    // A light one is about to get its ballast.
    let heft =
        f64::from(least_mass(core, slot, car_mass) * core.bodies[slot].mass.inv_mass).max(1.0);
    proxy.inverse_mass /= heft;
    proxy.inverse_inertia /= heft;
    if core.bodies[slot].is_dynamic() && core.tracks.moved_before(slot) {
        let rate = 1.0 / f64::from(core.dt());
        let before = motion(&core.tracks[slot].previous_velocity);
        proxy.acceleration.add(proxy.velocity, rate);
        proxy.acceleration.add(before, -rate);
    }
    proxy
}

/// Whether the ground moves too much for a car to sleep on it.
pub(super) fn is_unsteady(core: &Core, footing: &Footing) -> bool {
    let slot = core.bodies.slot(footing.ground);
    let speed = core.rb(slot).velocity_at_point(footing.point).length();
    let sleep = core.sleep.filter(|_| core.bodies[slot].is_dynamic());
    speed > sleep.map_or(0.0, |sleep| sleep.linear)
}
