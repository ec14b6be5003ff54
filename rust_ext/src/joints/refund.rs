//! Gives a mechanism back the energy that the engine's way of stepping takes from it.
//!
//! In each substep of length h, a joint cuts off the velocity that has come to point out of it. To
//! first order that is a drag, which takes h·m·a²/2 each second from a mass that the joints swing
//! round with the acceleration a. A spring of stiffness k likewise gets a damping of h·k. We work
//! out that drag and undo it, but only as far as the mechanism's books show a loss.
//!
//! The drag also hides a gain: the engine keeps a tumbling body's inertia as it was for a whole
//! step. Where short substeps lay that bare, the books show it, and it is taken back.

use rapier3d::glamx::DVec3;
use serde::{Deserialize, Serialize};

use super::coordinates::Coordinates;
use super::equations::{Row, Six, apply, dot, six};
use super::linkage::Linkage;
use super::{Joints, slots_of};
use crate::core::Core;
use crate::core::body::Slot;

/// The drag is known only to first order, so a loss may be made good up to this multiple of it.
const MARGIN: f64 = 1.25;
/// The books remember this share of the peak kinetic energy. A larger loss was real.
const MEMORY: f64 = 0.003;
/// A gain of this share may be the books' own error.
const EXCESS: f64 = 0.001;
/// For this many steps a new or teleported joint may pull its bodies together, which is no gain.
const SETTLING: u8 = 10;
/// A loss below this share can wait.
const TRIFLE: f64 = 1e-6;

/// In joules.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Books {
    /// What was lost and not given back.
    debt: f64,
    peak: f64,
    /// The most that the drag took in a recent step. A step may end where a fast spring is at rest.
    lately: f64,
    /// The share of the kinetic energy that the drag takes in a second, over the substep's length.
    pub drag: f64,
    /// That length in the last step, in s.
    substep: f64,
    /// Steps since it was made or teleported, up to `SETTLING`.
    age: u8,
}

/// A mechanism at one end of a step.
pub struct Balance {
    kinetic: f64,
    /// The power of the known forces. The engine's velocities run half a substep behind its
    /// positions, so its energy is off by that much of this.
    power: f64,
    /// How far f32's steps in position may put its potential energy off.
    rounding: f64,
    /// Each body's centre of mass and spin, and each drive's coordinate and force.
    bodies: Vec<Six>,
    drives: Vec<(f64, f64)>,
    /// Whether the books know all that works on it through its joints, and whether anything else has.
    is_closed: bool,
    pub is_touched: bool,
}

impl Joints {
    /// Body damping is a real loss. `undamped` leaves out the last step's.
    pub(super) fn balance(&self, core: &Core, linkage: &Linkage, undamped: bool) -> Balance {
        let (mut kinetic, mut power, mut rounding, mut bodies) = (0.0, 0.0, 0.0, Vec::new());
        for &slot in &linkage.bodies {
            let (rb, mut velocity) = (core.rb(slot), six(core.rb(slot).vels()));
            if undamped {
                let settings = &core.bodies[slot].settings;
                velocity[0] *= f64::from(1.0 + core.dt() * settings.linear_damping);
                velocity[1] *= f64::from(1.0 + core.dt() * settings.angular_damping);
            }
            kinetic += dot(&velocity, &momentum(core, slot, &velocity)) / 2.0;
            let (force, reach) = (
                applied(core, slot),
                rb.translation().length() + linkage.size,
            );
            power += dot(&velocity, &force);
            rounding += force[0].length() * f64::from(4.0 * f32::EPSILON * reach);
            bodies.push([rb.center_of_mass().as_dvec3(), velocity[1]]);
        }
        let (mut drives, mut is_closed) = (Vec::new(), true);
        for joint in linkage.joints.iter().map(|id| &self.all[id]) {
            let is_anchor_still =
                |slot: Slot| core.bodies[slot].is_dynamic() || !core.rb(slot).is_moving();
            is_closed &= slots_of(core, &joint.spec).all(is_anchor_still)
                && joint.spec.limits.iter().all(|limit| limit.spring.is_none());
            for (drive, motor) in joint.drives.iter().zip(&joint.motors) {
                let now = Coordinates::of(core, joint);
                let position = now.position(drive.axes, drive.position as f32);
                let rate = f64::from(now.frames.rate(drive.axes));

                let (spring, damper) = drive.forces(position, rate, motor.scale);
                let most = f64::from(drive.max_force);
                // A strong damper's force changes too much within a step for its ends to tell its work.
                // That is left out, which is safe while it only brakes.
                let is_known = motor.rings || drive.stiffness + drive.damping == 0.0;
                is_closed &=
                    is_known || drive.velocity * drive.damping == 0.0 && spring.abs() <= most;
                let force = (spring + if is_known { damper } else { 0.0 }).clamp(-most, most);
                power += if is_known {
                    spring.clamp(-most, most) * rate
                } else {
                    0.0
                };
                drives.push((position, force));
            }
        }
        Balance {
            kinetic,
            power,
            rounding,
            bodies,
            drives,
            is_closed,
            is_touched: false,
        }
    }

    /// After a step that began at `start`.
    pub(super) fn refund(&self, core: &mut Core, linkage: &Linkage, start: &Balance) -> Books {
        let dt = f64::from(core.dt());
        let substep = f64::from(core.substep_of(linkage.bodies[0]));
        let end = self.balance(core, linkage, true);
        let mut work = 0.0;
        for (slot, (from, to)) in (linkage.bodies.iter()).zip(start.bodies.iter().zip(&end.bodies))
        {
            let way = [to[0] - from[0], (from[1] + to[1]) * (dt / 2.0)];
            work += dot(&way, &applied(core, *slot));
        }
        for (from, to) in start.drives.iter().zip(&end.drives) {
            work += (to.0 - from.0) * (from.1 + to.1) / 2.0;
        }
        let lag = (substep * end.power - linkage.books.substep * start.power) / 2.0;
        let lost = start.kinetic - end.kinetic + work - lag;

        // The change of velocity that undoes the drag, and the energy that each multiple of it adds.
        let changes = match linkage.is_mechanism {
            true => self.undo_drag(core, linkage, substep * dt),
            false => Vec::new(),
        };
        let (mut linear, mut square) = (0.0, 0.0);
        for (slot, change) in &changes {
            let impulse = momentum(core, *slot, change);
            linear += dot(&impulse, &six(core.rb(*slot).vels()));
            square += dot(&impulse, change) / 2.0;
        }
        let peak = end
            .kinetic
            .max(linkage.books.peak * (1.0 - 0.2 * dt.min(1.0)));
        let is_closed = !start.is_touched && start.is_closed && end.is_closed;
        let least = if is_closed && linkage.books.age == SETTLING {
            -peak - end.rounding
        } else {
            0.0
        };
        // Joints that sag are springs, of which the books know nothing.
        let weight: f64 = (linkage.bodies.iter())
            .map(|slot| applied(core, *slot)[0].length())
            .sum();
        let stored = weight * f64::from(linkage.sag) * substep * substep;
        let excess = EXCESS * peak + end.rounding + stored;
        let lately = linear.max(0.9 * linkage.books.lately);
        let mut debt = (linkage.books.debt + lost)
            .max(least)
            .min(MEMORY * peak + 2.0 * lately + end.rounding);
        let paid = debt.min(MARGIN * linear);
        if debt < -excess {
            debt += slow_down(core, linkage, -debt - excess);
            // That changed the lag too. Left out, it would pump a fast spring up.
            debt += substep * (end.power - self.balance(core, linkage, true).power) / 2.0;
        } else if paid > TRIFLE * peak {
            let root = (linear * linear + 4.0 * square * paid).sqrt();
            apply(core, &changes, 2.0 * paid / (linear + root));
            debt -= paid;
        }
        let books = Books {
            debt,
            peak,
            lately,
            drag: if is_closed {
                linear / (end.kinetic.max(0.1 * peak).max(1e-30) * substep * dt)
            } else {
                0.0
            },
            substep,
            age: SETTLING.min(linkage.books.age + 1),
        };
        // A runaway would spoil them for good.
        if (debt + peak + linear).is_finite() {
            books
        } else {
            Books::default()
        }
    }

    /// `times` is the length of a substep times that of the step.
    fn undo_drag(&self, core: &Core, linkage: &Linkage, times: f64) -> Vec<(Slot, Six)> {
        let mut equations = linkage.equations();
        let (mut turnings, mut springs): (Vec<Row>, Vec<(Row, f64)>) = Default::default();
        for joint in linkage.joints.iter().map(|id| &self.all[id]) {
            let now = Coordinates::of(core, joint);
            for (axes, _) in now.held() {
                equations.add(core, &now.row(axes), 0.0);
                turnings.push(now.turning(axes));
            }
            for (drive, motor) in joint.drives.iter().zip(&joint.motors) {
                if motor.rings {
                    let row = now.row(drive.axes);
                    let impulse = times * drive.stiffness * motor.scale * row.rate(core);
                    springs.push((row, impulse));
                }
            }
        }
        let mut centripetal: Vec<f64> = turnings.iter().map(|row| row.rate(core)).collect();
        equations.solve(&mut centripetal);
        let swings = turnings
            .iter()
            .zip(centripetal.iter().map(|f| f * times / 2.0));
        let springs = springs.iter().map(|(row, impulse)| (row, *impulse));
        let held = vec![0.0; turnings.len()];
        equations.respond(core, swings.chain(springs), held).0
    }
}

/// Takes up to `excess` joules from all its motion but a loose linkage's drift. Returns how many.
fn slow_down(core: &mut Core, linkage: &Linkage, excess: f64) -> f64 {
    let (mut drift, mut whole) = (DVec3::ZERO, 0.0);
    for &slot in linkage.bodies.iter().filter(|_| !linkage.is_anchored) {
        let mass = f64::from(core.bodies[slot].mass.mass());
        (drift, whole) = (
            drift + core.rb(slot).linvel().as_dvec3() * mass,
            whole + mass,
        );
    }
    let own = |&slot: &Slot| {
        let [linear, angular] = six(core.rb(slot).vels());
        (slot, [linear - drift / whole.max(1e-30), angular])
    };
    let motions: Vec<_> = linkage.bodies.iter().map(own).collect();
    let energy = |(slot, motion): &(Slot, Six)| dot(motion, &momentum(core, *slot, motion)) / 2.0;
    let kinetic: f64 = motions.iter().map(energy).sum();
    let taken = excess.min(kinetic);
    if taken > 0.0 {
        apply(core, &motions, (1.0 - taken / kinetic).sqrt() - 1.0);
    }
    taken
}

fn momentum(core: &Core, slot: Slot, velocity: &Six) -> Six {
    crate::mass::momentum(&core.bodies[slot].mass, *core.rb(slot).rotation(), velocity)
}

/// Gravity, and the forces that the body was given.
pub fn applied(core: &Core, slot: Slot) -> Six {
    let (body, wrench) = (&core.bodies[slot], core.bodies[slot].applied());
    let weight = core.gravity_of(slot) * body.mass.mass();
    [(weight + wrench.force).as_dvec3(), wrench.torque.as_dvec3()]
}
