//! What fields and water do to one body.
//!
//! The forces are explicit, so that whatever rests, hangs or carries a load gets the exact ones.
//! A body that is too light for that is given ballast, as the fluid that it drags along would be.

use rapier3d::prelude::*;
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use super::bulk::{Bulk, Wet};
use crate::core::Core;
use crate::core::body::{Ambient, Slot, Velocity, Wrench};

/// Half the density of air, in kg/m³.
pub const HALF_AIR: f32 = 0.6125;
/// Buoyancy is taken this share of a step late, and later for a body that plunges far for its
/// draught. That keeps a splash from gaining energy.
const LEAD: f32 = 0.0625;

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Effect {
    Force {
        gravity: Vector,
        pull: f32,
        pull_radius: Option<f32>,
        replaces: bool,
        wind: Option<Vector>,
    },
    Water {
        density: f32,
        drag: f32,
        flow: Vector,
        up: Vector,
    },
}

/// An effect with its vectors in world axes, and how its origin moves.
#[derive(Clone, Copy)]
pub struct Placed {
    pub effect: Effect,
    pub origin: Vector,
    pub velocity: Velocity,
}

impl Effect {
    pub fn turned(mut self, turn: Rotation) -> Self {
        match &mut self {
            Self::Force { gravity, wind, .. } => {
                (*gravity, *wind) = (turn * *gravity, wind.map(|wind| turn * wind));
            }
            Self::Water { flow, up, .. } => (*flow, *up) = (turn * *flow, turn * *up),
        }
        self
    }

    pub fn needs_bulk(&self) -> bool {
        !matches!(self, Self::Force { wind: None, .. })
    }
}

impl Placed {
    pub fn add_gravity(&self, point: Vector, ambient: &mut Ambient) {
        if let Effect::Force {
            gravity,
            pull,
            pull_radius,
            replaces,
            ..
        } = self.effect
        {
            ambient.gravity += gravity;
            ambient.replaces |= replaces;
            let (way, distance) = (self.origin - point, self.origin.distance(point));
            if pull != 0.0 && distance > 0.0 {
                let ratio = pull_radius.map_or(1.0, |radius| distance / radius);
                ambient.gravity += way / distance * (pull * ratio.min(1.0 / (ratio * ratio)));
            }
        }
    }

    pub(super) fn velocity_at(&self, point: Vector) -> Vector {
        self.velocity.velocity_at_point(point, self.origin)
    }
}

/// Returns what acts on the body in the coming step, and how many times its mass it needs to bear
/// that. `bulk` is about its centre of mass, along its principal axes.
pub fn act_on(core: &Core, slot: Slot, fields: &[&Placed], bulk: Option<&Bulk>) -> (Ambient, f32) {
    let (rb, dt, mut ambient) = (core.rb(slot), core.dt(), Ambient::default());
    // A force that is taken here, and held through all substeps, neither adds energy nor drains it.
    let ahead = (dt - core.substep_of(slot)) / 2.0;
    // Gravity turns a character about its feet, and must not depend on how that is turned.
    let center = match rb.is_dynamic() {
        true => rb.center_of_mass(),
        false => rb.translation(),
    };
    for field in fields {
        field.add_gravity(center + rb.linvel() * ahead, &mut ambient);
    }
    let Some(bulk) = bulk.filter(|_| rb.is_dynamic()) else {
        return (ambient, 0.0);
    };
    let (mass, mut need) = (core.own_mass(slot), 0.0);
    let mut dips = SmallVec::<[Dip; 1]>::new();
    for field in fields {
        let own = rb.linvel() - field.velocity_at(center);
        match field.effect {
            Effect::Force { wind: None, .. } => {}
            Effect::Force {
                wind: Some(wind), ..
            } => {
                let grip = HALF_AIR * bulk.sail * (wind - own).length();
                ambient.wrench.force += (wind - own) * grip;
                ambient.air.winds += 1;
                ambient.air.velocity += wind + field.velocity_at(center);
                ambient.air.push += (wind - own) * grip;
                need += 2.0 * grip * dt * mass.inv_mass;
            }
            Effect::Water {
                density,
                drag,
                flow,
                up,
            } => {
                let spin = rb.angvel() - field.velocity.angvel;
                let plunge = own.dot(up).abs() + spin.cross(up).length() * bulk.outer;
                let draught = bulk.inner / (density * bulk.volume * mass.inv_mass).max(1.0);
                let time = ahead + dt * (LEAD + plunge * dt / draught).min(0.5);
                let turn = Rotation::from_vec4((spin * (time / 2.0)).extend(1.0)).normalize();
                let axes = turn * rb.rotation() * mass.principal_inertia_local_frame;
                let level = (field.origin - center - own * time).dot(up);
                let wet = bulk.below(axes.inverse() * up, level);
                dips.extend((wet.volume > 0.0).then(|| Dip {
                    wet,
                    axes,
                    up,
                    density,
                    drag,
                    slip: Velocity::new(own - flow, spin),
                }));
            }
        }
    }
    let gravity = ambient.with(core.engine.gravity) * core.bodies[slot].settings.gravity_scale;
    // Where waters meet or lie in layers, each has only what the lower ones leave dry.
    dips.sort_by(|a, b| a.wet.volume.total_cmp(&b.wet.volume));
    let mut taken = 0.0;
    for dip in &mut dips {
        dip.density *= 1.0 - std::mem::replace(&mut taken, dip.wet.volume) / dip.wet.volume;
        let Wrench { force, torque } = dip.wrench(gravity);
        ambient.wrench.force += force;
        ambient.wrench.torque += torque;
        ambient.is_wet = true;
        let (whole, bobbing) = dip.need(&mass, gravity.length(), dt);
        need += whole;
        // Ballast goes as a light float leaves the water, so one that overshot would hop for ever.
        let heave = dip.slip.linvel.project_onto_normalized(dip.up);
        if bobbing > 1.0 {
            ambient.wrench.force -= heave * ((bobbing - 1.0) / (mass.inv_mass * dt));
        }
    }
    if !(ambient.wrench.force + ambient.wrench.torque + need).is_finite() {
        (ambient.wrench, need) = (Wrench::default(), f32::INFINITY);
    }
    (ambient, need)
}

/// A body in one water.
struct Dip {
    wet: Wet,
    /// Those that `wet` is given in.
    axes: Rotation,
    up: Vector,
    density: f32,
    drag: f32,
    /// How the body moves through the water.
    slip: Velocity,
}

impl Dip {
    fn wrench(&self, gravity: Vector) -> Wrench {
        let (wet, spin) = (&self.wet, self.slip.angvel);
        let (moment, own_spin) = (self.axes * wet.moment, self.axes.inverse() * spin);
        let whirl = self.axes * (own_spin * self.diagonal().element_sum() - wet.spread * own_spin);
        let burden = gravity + self.slip.linvel * self.drag;
        Wrench {
            force: (burden * wet.volume + spin.cross(moment) * self.drag) * -self.density,
            torque: (moment.cross(burden) + whirl * self.drag) * -self.density,
        }
    }

    /// At most how much of a motion one step's drag and buoyancy would undo, and the share of
    /// the pieces that cut the surface.
    fn need(&self, mass: &MassProperties, gravity: f32, dt: f32) -> (f32, f32) {
        let (wet, diagonal, turns) = (&self.wet, self.diagonal(), mass.inv_principal_inertia);
        let levers = (diagonal.element_sum() - diagonal) / wet.volume;
        let mobility = mass.inv_mass + (levers * turns).max_element();
        let springs = wet.beam * mobility + wet.moment.length() * turns.max_element();
        (
            self.density * dt * (self.drag * wet.volume * mobility + gravity * dt * springs),
            self.density * dt * gravity * dt * wet.waterline * mobility,
        )
    }

    fn diagonal(&self) -> Vector {
        let spread = &self.wet.spread;
        Vector::new(spread.x_axis.x, spread.y_axis.y, spread.z_axis.z)
    }
}
