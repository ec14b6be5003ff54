//! Turns bodies as mechanics says, where the engine is too rough.
//!
//! The engine turns by 2·atan(θ/2) where it means θ, lets the axis of a tumbling body wander, and
//! locks a rotation by striking out parts of the inverse inertia, which is not its inverse's part.

use std::collections::BTreeMap;

use rapier3d::glamx::{DMat3, DQuat, DVec3};
use rapier3d::prelude::*;
use serde::{Deserialize, Serialize};

use crate::Id;
use crate::core::body::{Fitted, Kind, Links, Slot, Velocity};
use crate::core::{Change, Core};
use crate::feature::Feature;
use crate::mass::{diagonalize, trace};
use crate::outline::Lines;
use crate::rows::Row;

/// How far a tumbling body's axes may swing, in rad, in one part of our own integration.
const SWING: f64 = 0.02;
const MOST_PARTS: f64 = 512.0;
/// A turn this small, in rad, is not worth correcting.
const UNSEEN: f64 = 1e-5;
/// Among more moving bodies than this, only one that is near no other is turned by us.
const CROWD: usize = 100;

#[derive(Default, Serialize, Deserialize)]
pub struct Spin {
    /// The bodies with unequal moments and one locked axis, and the inertia that the engine has now.
    gimballed: BTreeMap<Id, DMat3>,
}

/// Takes each body with the rotation and the spin that it had before the engine's last step.
pub fn turn_freely(core: &mut Core, links: &Links, spinners: &[(Slot, Rotation, Vector)]) {
    for &(slot, rotation, spin) in spinners {
        if !links[slot].is_empty() && core.rb(slot).is_dynamic() {
            continue;
        }
        let (body, rb, dt) = (&core.bodies[slot], core.rb(slot), core.piece_dt());
        let is_alone = || {
            let pairs = |part: &Fitted| core.engine.narrow_phase.contact_pairs_with(part.handle);
            let mut pairs = body.parts.iter().flat_map(pairs);
            match core.awake.len() > CROWD {
                true => pairs.next().is_none(),
                false => pairs.all(|pair| !pair.has_any_active_contact()),
            }
        };
        let (rotation, spin) = match body.settings.kind {
            Kind::KinematicVelocity => (
                turn(spin.as_dvec3() * f64::from(dt)) * rotation.as_dquat(),
                spin,
            ),
            _ if body.is_dynamic()
                && !body.is_partly_locked()
                && body.tied.is_empty()
                && is_alone() =>
            {
                let (rotation, spin) =
                    tumble(&body.mass, rotation, spin, rb.user_torque(), dt.into());
                (rotation, spin / (1.0 + dt * rb.angular_damping()))
            }
            _ => continue,
        };
        if rotation.is_finite() && spin.is_finite() {
            turn_to(core, slot, rotation);
            core.set_velocity(slot, Velocity::new(core.rb(slot).linvel(), spin), false);
        }
    }
}

/// About its centre of mass.
fn turn_to(core: &mut Core, slot: Slot, rotation: DQuat) {
    let (rb, center) = (core.rb(slot), core.bodies[slot].mass.local_com);
    let rotation = rotation.normalize().as_quat();
    let position = rb.translation() + (rb.rotation() * center - rotation * center);
    core.correct_pose(slot, Pose::from_parts(position, rotation));
}

/// The rotation and the spin after `dt`, with the angular momentum kept exactly.
///
/// The energy is that of a ball with the middle moment, plus a term for each other axis. Each of
/// the three is a plain turn, and taking them in a symmetric order keeps the energy from drifting.
fn tumble(
    mass: &MassProperties,
    rotation: Rotation,
    spin: Vector,
    torque: Vector,
    dt: f64,
) -> (DQuat, Vector) {
    let (frame, inverse) = (
        mass.principal_inertia_local_frame.as_dquat().normalize(),
        mass.inv_principal_inertia.as_dvec3(),
    );
    let mut order = [0, 1, 2];
    order.sort_by(|a, b| inverse[*a].total_cmp(&inverse[*b]));
    let [slow, middle, quick] = order;
    let excess = inverse - inverse[middle];
    let mut axes = rotation.as_dquat().normalize() * frame;
    let mut momentum = axes * (axes.inverse() * spin.as_dvec3() / inverse);
    let fastest =
        (excess * (axes.inverse() * momentum)).length() + momentum.length() * -excess[slow];
    let parts = (fastest * dt / SWING).ceil().clamp(1.0, MOST_PARTS);
    let (part, kick) = (dt / parts, torque.as_dvec3() * (dt / parts / 2.0));
    for _ in 0..parts as usize {
        momentum += kick;
        for (axis, share) in [(slow, 0.5), (quick, 1.0), (slow, 0.5)] {
            let angle = (axes.inverse() * momentum)[axis] * excess[axis] * part * share;
            axes *= turn(DVec3::AXES[axis] * angle);
        }
        axes = turn(momentum * (inverse[middle] * part)) * axes;
        momentum += kick;
    }
    let spin = axes * (inverse * (axes.inverse() * momentum));
    (axes * frame.inverse(), spin.as_vec3())
}

/// About the vector by its length, with the same bits on every platform.
fn turn(angle: DVec3) -> DQuat {
    let (sin, cos) = libm::sincos(angle.length() / 2.0);
    DQuat::from_vec4((angle.normalize_or_zero() * sin).extend(cos))
}

impl Spin {
    /// After each piece. A lock takes up no momentum about the free axes, so that is kept.
    pub fn follow_gimbals(&mut self, core: &mut Core) {
        for (id, inertia) in &mut self.gimballed {
            let slot = core.bodies.slot(*id);
            if core.tracks.moved(slot) && core.rb(slot).angvel() != Vector::ZERO {
                let old = core.rb(slot).angvel().as_dvec3();
                let momentum = *inertia * old;
                *inertia = lock_inertia(core, slot);
                // It should have turned by the mean of its spins before and after.
                let missed =
                    (inertia.inverse() * momentum - old) * f64::from(core.piece_dt() / 2.0);
                if missed.length() > UNSEEN {
                    turn_to(
                        core,
                        slot,
                        turn(missed) * core.rb(slot).rotation().as_dquat(),
                    );
                    *inertia = lock_inertia(core, slot);
                }
                let spin = inertia.inverse() * momentum;
                let spin = spin * (old.dot(momentum) / spin.dot(momentum)).sqrt().min(1.0);
                core.set_velocity(
                    slot,
                    Velocity::new(core.rb(slot).linvel(), spin.as_vec3()),
                    false,
                );
            }
        }
    }

    fn reconsider(&mut self, core: &mut Core, slot: Slot) {
        let body = &core.bodies[slot];
        let (id, inverse) = (body.id, body.mass.inv_principal_inertia);
        let locked = (body.settings.locks >> 3).count_ones();
        let is_uneven =
            0.0 < inverse.min_element() && inverse.min_element() < inverse.max_element();
        self.gimballed.remove(&id);
        if body.link.is_some() {
            return; // it has no locks, and its tree lends it what it needs
        }
        if body.is_dynamic() && is_uneven && matches!(locked, 1 | 2) {
            let inertia = lock_inertia(core, slot);
            self.gimballed
                .extend((locked == 1).then_some((id, inertia)));
        } else {
            core.lend_inertia(slot, None);
        }
    }
}

/// Gives the engine an inertia that ties no free axis to a locked one, and returns it in world axes.
fn lock_inertia(core: &mut Core, slot: Slot) -> DMat3 {
    let (body, rotation) = (
        &core.bodies[slot],
        core.rb(slot).rotation().as_dquat().normalize(),
    );
    let axes = DMat3::from_quat(
        rotation
            * body
                .mass
                .principal_inertia_local_frame
                .as_dquat()
                .normalize(),
    );
    let whole =
        axes * DMat3::from_diagonal(body.mass.principal_inertia().as_dvec3()) * axes.transpose();
    let free = body.freedom().angvel.as_dvec3();
    let kept = DMat3::from_diagonal(free) * whole * DMat3::from_diagonal(free);
    // With one free axis this makes it a ball's, which stays right as the body turns.
    let mean = trace(kept) / free.element_sum();
    let inertia = kept + DMat3::from_diagonal((1.0 - free) * mean);
    let (moments, axes) = diagonalize(inertia);
    let frame = if free.element_sum() == 1.0 {
        DQuat::IDENTITY
    } else {
        rotation.inverse() * axes
    };
    core.lend_inertia(slot, Some((moments.recip().as_vec3(), frame.as_quat())));
    inertia
}

impl Feature for Spin {
    fn react(&mut self, core: &mut Core, change: Change) {
        if let Change::Reconfigured(slot)
        | Change::Reweighed { slot, .. }
        | Change::Jumped { slot, .. } = change
        {
            self.reconsider(core, slot);
        }
    }

    fn forget(&mut self, core: &mut Core, slot: Slot) {
        self.gimballed.remove(&core.bodies[slot].id);
    }

    fn write_rows(&self, _: &Core, _: &mut Vec<Row>) {}

    fn read_rows(&mut self, _: &mut Core, _: &[Row]) {}

    fn outline(&self, _: &Core, _: &mut Lines) {}
}
