//! Works out what joints gave their bodies in all substeps of a piece, of which the engine keeps
//! only the last one's impulses.
//!
//! What a body's momentum gained beyond its weight, its loads and its contacts, its joints gave it.
//! In a tree of joints, only one set of impulses does that. Friction too is known only for the last
//! substep, so it is corrected wherever the joints cannot account for the rest.

use std::collections::BTreeMap;

use rapier3d::glamx::DVec3;
use rapier3d::prelude::*;

use super::coordinates::Coordinates;
use super::equations::{Equations, Row, Six, add, six};
use super::frames::Axes;
use super::linkage::Linkage;
use super::{Joint, Joints};
use crate::Id;
use crate::core::Core;
use crate::core::body::{Slot, Wrench};
use crate::core::pairs::{Grip, grip_of};
use crate::mass::momentum;

/// So many contacts of a linkage have their friction corrected, the least steady first.
const GRIPS: usize = 8;
/// A correction yields by this share of its mobility, so that it stays small where it is in doubt.
const DOUBT: f64 = 0.003;
/// A limit that was never this near, in m or rad, gave nothing.
const CLEAR: f64 = 0.002;

/// A contact, with the bodies that take part in the sums, and which of its two sides each is.
type Rub = (Grip, [Option<Slot>; 2]);

impl Joints {
    /// Right after the engine's step: each joint's impulse on its second body, about its anchor.
    pub(super) fn infer_impulses(&self, core: &Core, key: Id, found: &mut BTreeMap<Id, Wrench>) {
        let linkage = &self.linkages.all[&key];
        let substeps = core.piece_dt() / core.substep_of(linkage.bodies[0]);
        // Each substep acts where it starts.
        let pose_of = |slot: Slot| {
            let (start, end) = (core.tracks.current(slot), core.rb(slot).position());
            let center = core.rb(slot).local_center_of_mass();
            let share = 0.5 - 0.5 / substeps;
            let turn = start.rotation.lerp(end.rotation, share);
            Pose::from_parts(
                (start * center).lerp(end * center, share) - turn * center,
                turn,
            )
        };
        let (mut equations, mut sources) = (Equations::new(None), Vec::new());
        for id in &linkage.joints {
            let midway = Coordinates::at(core, &self.all[id], pose_of);
            for axes in bearing_axes(core, midway.joint) {
                equations.add(core, &midway.row(axes), 0.0);
                sources.push((*id, axes, midway.direction(axes)));
            }
        }
        let (rubs, mut bodies) = (self.rubs(core, key, linkage), linkage.bodies.clone());
        let mut wanted = vec![0.0; sources.len()];
        for rub in &rubs {
            for slot in rub.1.into_iter().flatten() {
                bodies.extend(
                    (self.linkages.of(slot) != key && !bodies.contains(&slot)).then_some(slot),
                );
            }
            for row in rows_of(rub) {
                equations.add(core, &row, DOUBT * row.mobility(core));
                wanted.push(0.0);
            }
        }
        let gain = |slot: &Slot| Row([(*slot, unexplained(core, *slot))].into_iter().collect());
        let gains: Vec<Row> = bodies.iter().map(gain).collect();
        let (_, impulses) = equations.respond(core, gains.iter().map(|row| (row, -1.0)), wanted);
        found.extend(linkage.joints.iter().map(|id| (*id, Wrench::default())));
        for ((id, axes, direction), impulse) in sources.into_iter().zip(impulses) {
            let Wrench { force, torque } = found.entry(id).or_default();
            *(if axes.is_angular() { torque } else { force }) += direction * impulse as f32;
        }
    }

    /// A neighbour takes part unless it has joints of its own, whose impulses are not known.
    fn rubs(&self, core: &Core, key: Id, linkage: &Linkage) -> Vec<Rub> {
        let mut rubs = Vec::new();
        for &slot in &linkage.bodies {
            for (pair, _, other, is_first) in core.pairs_of(slot) {
                let is_own = self.linkages.of(other.slot) == key;
                let is_known = core.bodies[other.slot].is_free()
                    && !core.bodies[other.slot].is_partly_locked()
                    && (is_own || !core.is_jointed(other.slot));
                let mut sides = [Some(slot), is_known.then_some(other.slot)];
                sides.rotate_left(usize::from(!is_first));
                let grips = pair.solver_manifolds().iter().filter_map(grip_of);
                let grips = grips.filter(|grip| grip.doubt > 0.0 && (is_first || !is_own));
                rubs.extend(grips.map(|grip| (grip, sides)));
            }
        }
        rubs.sort_by(|a, b| b.0.doubt.total_cmp(&a.0.doubt));
        rubs.truncate(GRIPS);
        rubs
    }
}

/// The coordinates along which the joint may have pushed in the engine's last step.
fn bearing_axes(core: &Core, joint: &Joint) -> impl Iterator<Item = Axes> {
    let start = Coordinates::at(core, joint, |slot| core.tracks.current(slot));
    let end = Coordinates::of(core, joint);
    let mut all: Vec<Axes> = joint.drives.iter().map(|drive| drive.axes).collect();
    for limit in &joint.spec.limits {
        let [lower, upper] = limit.bounds().map(f64::from);
        let margin = CLEAR + f64::from(end.frames.rate(limit.axes).abs() * core.piece_dt());
        let is_near = |moment: &Coordinates| {
            !(lower + margin..upper - margin).contains(&moment.position(limit.axes, limit.middle()))
        };
        if limit.locks(limit.axes.first()) {
            all.extend((0..6).filter(|axis| limit.locks(*axis)).map(Axes::one));
        } else if is_near(&start) || is_near(&end) {
            all.push(limit.axes);
        }
    }
    // Only a hinge's torques keep to the axes of its frames.
    let is_askew = joint.hinge.is_none() && all.iter().any(|axes| axes.is_angular());
    all.retain(|axes| !(is_askew && axes.is_angular()));
    all.into_iter()
        .chain((3..6).filter(move |_| is_askew).map(Axes::one))
}

/// The ways in which a contact's friction can push.
fn rows_of((grip, sides): &Rub) -> impl Iterator<Item = Row> {
    let (along, across) = grip.normal.any_orthonormal_pair();
    let twist = grip.is_wide.then_some([Vector::ZERO, grip.normal]);
    let ways = [[along, Vector::ZERO], [across, Vector::ZERO]];
    ways.into_iter().chain(twist).map(move |[push, turn]| {
        let term = |(side, sign): (usize, f64)| {
            let way = [push, turn + grip.arms[side].cross(push)];
            Some((sides[side]?, way.map(|part| part.as_dvec3() * sign)))
        };
        Row([(0, 1.0), (1, -1.0)].into_iter().filter_map(term).collect())
    })
}

/// The momentum that the body gained in the engine's last step from anything but forces and contacts.
fn unexplained(core: &Core, slot: Slot) -> Six {
    let (rb, mass, dt) = (core.rb(slot), &core.bodies[slot].mass, core.piece_dt());
    let (turn, start) = (
        core.tracks.current(slot).rotation,
        six(&core.tracks[slot].velocity),
    );
    let end = [
        rb.linvel() * (1.0 + dt * rb.linear_damping()),
        rb.angvel() * (1.0 + dt * rb.angular_damping()),
    ];
    let end = end.map(|part| part.as_dvec3());
    let mut gain = momentum(mass, turn, &[end[0] - start[0], end[1] - start[1]]);
    if rb.gyroscopic_forces_enabled() {
        let spin = start[1].midpoint(end[1]);
        gain[1] += spin.cross(momentum(mass, turn, &[DVec3::ZERO, spin])[1]) * f64::from(dt);
    }
    let weight = core.engine.gravity * (rb.gravity_scale() * mass.mass());
    let forces = [weight + rb.user_force(), rb.user_torque()];
    add(&mut gain, &forces.map(|part| part.as_dvec3()), (-dt).into());
    for (pair, _, _, is_first) in core.pairs_of(slot) {
        for grip in pair.solver_manifolds().iter().filter_map(grip_of) {
            let Wrench { force, torque } = grip.impulses[usize::from(!is_first)];
            add(&mut gain, &[force.as_dvec3(), torque.as_dvec3()], -1.0);
        }
    }
    gain
}
