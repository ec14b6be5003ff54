//! The substeps and the rounds that a linkage needs in each step.
//!
//! The engine passes a load along by one body in each substep. So a joint opens by about the
//! distance that the load alone would move the body beside it in that time.

use rapier3d::prelude::*;

use super::{LOOP_ROUNDS, Linkage, Moving};
use crate::Id;
use crate::core::Core;
use crate::core::body::Slot;
use crate::core::pace::{Demand, Effort, FINEST, ORDINARY, Reason, affordable, at_least};
use crate::joints::frames::Axes;
use crate::joints::{Joints, data_mut, slots_of};

/// Joints that are seen open by this share, once or for a while, get more substeps.
const GAPING: f32 = 0.1;
const STRAINED: f32 = 0.03;
/// A taut span sags by the square root of its stretch, so its gaps count this many times.
const SPAN: f32 = 24.0;
/// They are looked at once in this many steps, or a quarter as often in a large world, and get
/// fewer after `PATIENCE` steps that want less.
const INTERVAL: u64 = 4;
const PATIENCE: u64 = 60;
/// By this factor in a step, joints may get as firm as with more substeps.
const FIRMING: f32 = 1.06;
/// The engine turns by 2·atan(θ/2) where it means θ. At this θ that is 0.13% short.
const TURN: f32 = 0.125;
/// The engine keeps each inertia as it was for a whole piece. It may turn this far in one, in rad.
const TUMBLE: f32 = 0.4;
/// How far a mechanism's hinge may go into a limit in one substep, in rad.
const OVERSHOOT: f32 = 0.04;
/// The share of a mechanism's energy that a step may take, for the refund to make good.
const DRAG: f32 = 0.005;

impl Joints {
    /// Asks for what the linkages of the `movers` need in the coming step.
    pub fn plan_linkages(
        &mut self,
        core: &mut Core,
        movers: &[Slot],
        joints: &[Id],
        demand: &mut Demand,
    ) -> Moving {
        let mut ids = Vec::new();
        if !self.linkages.all.is_empty() {
            ids.extend(
                movers
                    .iter()
                    .map(|slot| self.linkages.of[*slot])
                    .filter(|id| *id != 0),
            );
            // A drive that was just given a target has woken its bodies, but not stirred them.
            let driven = joints
                .iter()
                .map(|id| &self.all[id])
                .filter(|joint| !joint.drives.is_empty());
            let driven = driven.flat_map(|joint| slots_of(core, &joint.spec));
            ids.extend(
                driven
                    .map(|slot| self.linkages.of[slot])
                    .filter(|id| *id != 0),
            );
            ids.dedup();
            ids.sort_unstable();
            ids.dedup();
        }
        let (step, is_small) = (core.tracks.step(), affordable(4 * movers.len()) > ORDINARY);
        let interval = if is_small { INTERVAL } else { 4 * INTERVAL };
        let mut moving = Vec::with_capacity(ids.len());
        for id in ids {
            let linkage = &self.linkages.all[&id];
            let for_speed = self.substeps_for_speed(core, linkage);
            let linkage = self.linkages.all.get_mut(&id).expect("a known linkage");
            let (is_due, rounds) = ((step + id).is_multiple_of(interval), linkage.bearing.rounds);
            // A span hangs by its tension, and gets substeps by its gaps, which rounds would hide.
            let may_bear = !linkage.has_link && !linkage.is_span;
            if may_bear && (is_due || is_small && linkage.is_mechanism) {
                let is_own = |slot: Slot| self.linkages.of[slot] == id;
                (linkage.bearing).review(core, &linkage.bodies, linkage.firm_up_to, is_own);
            }
            if linkage.choose_substeps(core, for_speed, is_due) || linkage.bearing.rounds != rounds
            {
                linkage.ask(core);
            }
            if linkage.is_coupled && is_small {
                demand.pieces = demand.pieces.max(ORDINARY).max(linkage.substeps.min(16));
            }
            if linkage.is_measured && !linkage.is_tree {
                let pieces = linkage.substeps.min(affordable(16 * movers.len()));
                demand.pieces = demand.pieces.max(pieces);
            }
            let linkage = &self.linkages.all[&id];
            let keeps_books = !linkage.has_link
                && (linkage.is_mechanism || linkage.is_audited || linkage.substeps > ORDINARY);
            if keeps_books && is_small && linkage.freedoms > 1 {
                let tumble = linkage
                    .bodies
                    .iter()
                    .map(|slot| tumble_of(core, *slot))
                    .fold(0.0, f32::max);
                demand.pieces = demand.pieces.max(at_least(tumble * core.dt() / TUMBLE, 16));
            }
            moving.push((id, keeps_books.then(|| self.balance(core, linkage, false))));
        }
        moving
    }

    fn substeps_for_speed(&self, core: &Core, linkage: &Linkage) -> f32 {
        if !linkage.is_mechanism && !linkage.has_hinge {
            return 0.0;
        }
        let spins = linkage
            .bodies
            .iter()
            .map(|slot| core.rb(*slot).angvel().length());
        let mut wanted = spins.fold(0.0, f32::max) * core.dt() / TURN;
        if linkage.is_mechanism {
            let blows = (linkage.joints.iter()).map(|id| self.all[id].speed_into_limit(core));
            wanted = wanted.max(blows.fold(0.0, f32::max) * core.dt() / OVERSHOOT);
            let joints = linkage.joints.iter().map(|id| &self.all[id]);
            let springs = joints.flat_map(|joint| joint.drives.iter().zip(&joint.motors));
            let pitches = springs
                .filter(|(_, motor)| motor.rings)
                .map(|(drive, motor)| drive.stiffness * motor.scale * motor.mobility);
            let drag = pitches.fold(linkage.books.drag, f64::max) as f32;
            wanted = wanted.max(drag * core.dt() * core.dt() / DRAG);
        }
        wanted
    }

    /// Once the pace is set. Shorter substeps would shut the gaps of loaded joints with a blow, so
    /// those get firmer only by degrees.
    pub fn firm_up(&mut self, core: &mut Core, moving: &Moving) {
        for (id, _) in moving {
            let linkage = self.linkages.all.get_mut(id).expect("a known linkage");
            let substep = core.substep_of(linkage.bodies[0]);
            let substeps = (core.dt() / substep).round();
            let growth = if linkage.gauges.len() > 1 {
                FIRMING
            } else {
                f32::MAX
            };
            linkage.firmness = substeps.min(linkage.firmness * growth);
            let recovery = (linkage.firmness / substeps).powi(2);
            if std::mem::replace(&mut linkage.recovery, recovery) != 1.0 || recovery < 1.0 {
                let mut softness = SpringCoefficients::<f32>::joint_defaults();
                softness.damping_ratio +=
                    substep * softness.angular_frequency() * (1.0 / recovery - 1.0) / 2.0;
                for (handle, _) in &linkage.gauges {
                    data_mut(&mut core.engine.impulse_joints, *handle).softness = softness;
                }
            }
        }
    }
}

impl Linkage {
    pub(super) fn is_strained(&self) -> bool {
        self.least > ORDINARY || self.substeps > ORDINARY && self.strain > STRAINED / 8.0
    }

    /// Returns whether it has to ask for them.
    fn choose_substeps(&mut self, core: &Core, for_speed: f32, is_due: bool) -> bool {
        let (step, now) = (core.tracks.step(), self.substeps.max(ORDINARY));
        let mut wanted = self.least.max(at_least(for_speed, FINEST));
        if is_due && self.joints.len() > 1 {
            let gap = self.widest_gap(core) * if self.is_span { SPAN } else { 1.0 };
            self.strain += (gap - self.strain) / 4.0;
            if gap > GAPING || self.strain > STRAINED {
                (wanted, self.strain) = (wanted.max(2 * now), self.strain / 4.0);
            } else if self.strain > STRAINED / 8.0 {
                wanted = wanted.max(now);
            }
        }
        let most =
            affordable(self.joints.len()).max(self.least.min(2 * affordable(self.joints.len())));
        let (wanted, old) = (wanted.clamp(ORDINARY, most), self.substeps);
        if self.recovery == 0.0 {
            // Nothing has had time to open under a load that has only just come.
            self.firmness = if self.firmness == 0.0 {
                f32::MAX
            } else {
                self.firmness.max(self.least as f32)
            };
            self.wanted_at = step;
        }
        if wanted >= old {
            (self.substeps, self.wanted_at) = (wanted, step);
        } else if step >= self.wanted_at + PATIENCE {
            (self.substeps, self.wanted_at) = (old / 2, step);
        }
        // A new linkage has yet to ask.
        self.substeps != old || self.recovery == 0.0
    }

    fn ask(&self, core: &mut Core) {
        let trembles = self.has_welded_loop && self.substeps < LOOP_ROUNDS * ORDINARY;
        let for_loop = if trembles { LOOP_ROUNDS } else { 0 };
        let effort = Effort {
            substeps: self.substeps * usize::from(self.substeps > ORDINARY),
            rounds: for_loop.max(self.gear_rounds).max(self.bearing.rounds),
        };
        (self.bodies.iter()).for_each(|slot| core.ask(*slot, Reason::Linkage, effort));
    }

    /// As a share of a link's length, or in rad.
    fn widest_gap(&self, core: &Core) -> f32 {
        let gap = |(handle, length): &(ImpulseJointHandle, f32)| {
            let joint = core.engine.impulse_joints.get(*handle)?;
            let (data, bodies) = (&joint.data, &core.engine.bodies);
            let first = bodies[joint.body1()].position() * data.local_frame1;
            let apart = first.inv_mul(&(bodies[joint.body2()].position() * data.local_frame2));
            let locked = |bits: u8| Axes(data.locked_axes.bits() & bits).selector();
            let offset = (apart.translation * locked(0b111)).length() / length;
            Some(offset.max(2.0 * (apart.rotation.xyz() * locked(0b111_000)).length()))
        };
        self.gauges.iter().filter_map(gap).fold(0.0, f32::max)
    }
}

/// How fast the body's spin changes its inertia in world axes, in rad/s.
fn tumble_of(core: &Core, slot: Slot) -> f32 {
    let (mass, rb) = (&core.bodies[slot].mass, core.rb(slot));
    let spin = (rb.rotation() * mass.principal_inertia_local_frame).inverse() * rb.angvel();
    let [x, y, z] = mass.inv_principal_inertia.to_array();
    let unlike = |a: f32, b: f32| (a - b) / (a + b).max(1e-30);
    (spin * Vector::new(unlike(y, z), unlike(z, x), unlike(x, y))).length()
}
