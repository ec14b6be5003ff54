//! What the wheels stand on, and proxies of those bodies.

use std::sync::Arc;

use rapier3d::glamx::DMat3;
use rapier3d::prelude::*;
use serde::{Deserialize, Serialize};

use super::model::{Motion, Proxy};
use crate::Id;
use crate::core::Core;
use crate::core::body::{Slot, Velocity};

/// A dynamic body below this share of the car's mass bears a wheel only if something bears it.
pub const DEBRIS: f32 = 0.005;
/// Ground is given ballast up to that share or, as it must not be squeezed into what it lies on, this.
pub const PADDED: f32 = 0.05;

/// A body, and one of its colliders.
pub type PartId = (Id, u32);

#[derive(Clone, Serialize, Deserialize)]
pub struct Footing {
    pub ground: Id,
    pub part: u32,
    /// Another body that the wheel rests against, as in a gap.
    pub partner: Option<Id>,
    pub compression: f32,
    pub point: Vector,
    /// The same, in the collider's frame.
    pub spot: Vector,
    pub surface: Option<Arc<str>>,
    pub is_on_belt: bool,
}

pub fn motion(velocity: &Velocity) -> Motion {
    Motion {
        linear: velocity.linvel.as_dvec3(),
        angular: velocity.angvel.as_dvec3(),
    }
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

/// The body with the ballast that it is about to get, if it is light.
pub(super) fn ground_proxy(core: &Core, slot: Slot, car_mass: f64) -> Proxy {
    let mut proxy = body_proxy(core, slot);
    let heft =
        f64::from(least_mass(core, slot, car_mass) * core.bodies[slot].mass.inv_mass).max(1.0);
    proxy.inverse_mass /= heft;
    proxy.inverse_inertia /= heft;
    proxy
}

/// We cannot see what holds a dynamic ground up, so we expect it to go on as it did in the
/// last step, and to yield to changes in the wheels' forces only.
pub(super) fn last_acceleration(core: &Core, slot: Slot) -> Motion {
    let mut gain = Motion::default();
    let has_moved = core.tracks.step() > 1 && core.tracks.moved_before(slot);
    if has_moved && core.bodies[slot].is_dynamic() {
        let rate = 1.0 / f64::from(core.dt());
        gain.add(motion(core.rb(slot).vels()), rate);
        gain.add(motion(&core.tracks[slot].previous_velocity), -rate);
    }
    gain
}

/// Whether the ground moves too much for a car to sleep on it.
pub(super) fn is_unsteady(core: &Core, footing: &Footing) -> bool {
    let slot = core.bodies.slot(footing.ground);
    let speed = core.rb(slot).velocity_at_point(footing.point).length();
    let sleep = core.sleep.filter(|_| core.bodies[slot].is_dynamic());
    footing.is_on_belt || speed > sleep.map_or(0.0, |sleep| sleep.linear)
}
