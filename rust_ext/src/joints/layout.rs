//! Which engine joints make up one of ours.
//!
//! The engine ignores a minimum distance, lets twist leak out of a wide cone, and has no soft
//! limits. Each of those goes on a helper joint whose X axis we aim before every step, along the
//! direction in which the coordinate grows.

use rapier3d::prelude::*;
use serde::{Deserialize, Serialize};

use super::coordinates::Coordinates;
use super::frames::{Axes, Frames, wrapped};
use super::reaction::Rows;
use super::spec::nearest_turn;
use super::{Joint, Joints, Spec, data_mut};
use crate::Id;
use crate::core::Core;
use crate::core::leverage::has_lever;

/// Stands for no bound, with room for the engine to compute with it.
const UNBOUNDED: f32 = 1e15;
/// The engine sees angles modulo a turn, so it gets at most this much of a range on each side.
const WINDOW: f32 = 2.5;

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Limit {
    pub axes: Axes,
    pub lower: f32,
    pub upper: f32,
    /// Stiffness and damping outside the range. `None` is rigid.
    pub spring: Option<(f32, f32)>,
}

impl Limit {
    pub fn middle(&self) -> f32 {
        (self.lower + self.upper) / 2.0
    }

    /// The middle of a range of angles or, if it has many turns, of the one nearest to zero.
    pub fn home(&self) -> f32 {
        let half = std::f32::consts::PI;
        let (low, high) = (self.lower + half, self.upper - half);
        if low < high {
            0.0_f32.clamp(low, high)
        } else {
            self.middle()
        }
    }

    /// Whether it holds `axis` at zero.
    pub fn locks(&self, axis: usize) -> bool {
        self.axes.0 >> axis & 1 == 1 && self.is_fixed() && self.upper == 0.0
    }

    pub(super) fn is_fixed(&self) -> bool {
        self.spring.is_none() && self.lower == self.upper
    }

    pub(super) fn bounds(&self) -> [f32; 2] {
        // A distance or a cone cannot go below zero, and a bound there would stick.
        let open = self.axes.count() > 1 && self.lower <= 0.0;
        let lower = if open { -UNBOUNDED } else { self.lower };
        [lower.max(-UNBOUNDED), self.upper.min(UNBOUNDED)]
    }
}

#[derive(Serialize, Deserialize)]
pub struct Helper {
    pub handle: ImpulseJointHandle,
    limit: Limit,
}

/// The main joint, and the limits that it cannot hold.
pub fn lay_out(spec: &Spec, is_on_link: bool) -> (GenericJoint, Vec<Limit>) {
    let mut main = GenericJoint {
        local_frame1: spec.frames[0],
        local_frame2: spec.frames[1],
        contacts_enabled: spec.collide_connected,
        ..GenericJoint::default()
    };
    let aimed: Vec<Limit> = spec
        .limits
        .iter()
        .filter_map(|limit| place(spec, limit, &mut main, is_on_link))
        .collect();
    match is_on_link {
        true => main.limit_axes -= main.locked_axes,
        false => keep_measurable(spec, &mut main),
    }
    (main, aimed)
}

/// Makes the engine's joints, each through `insert`.
pub fn build(
    spec: &Spec,
    is_on_link: bool,
    mut insert: impl FnMut(GenericJoint) -> ImpulseJointHandle,
) -> (ImpulseJointHandle, Vec<Helper>) {
    let (main, aimed) = lay_out(spec, is_on_link);
    let linear = main.locked_axes & JointAxesMask::LIN_AXES;
    let handle = insert(main);
    let helper = |limit: Limit| {
        // With the anchor's locks beside it, a limit feels the inertia about the anchor.
        let pivots = limit.axes.is_angular() && linear == JointAxesMask::LIN_AXES && !is_on_link;
        let mut data = GenericJoint::new(if pivots {
            linear
        } else {
            JointAxesMask::empty()
        });
        (data.local_frame1, data.local_frame2) = (spec.frames[0], spec.frames[1]);
        Helper {
            handle: insert(data),
            limit,
        }
    };
    (handle, aimed.into_iter().map(helper).collect())
}

fn levered_locks(core: &Core, spec: &Spec, all: JointAxesMask) -> JointAxesMask {
    let [seat, frame] = super::frames_of(core, spec).world;
    let ends = [spec.bodies.0, Some(spec.bodies.1)].map(|id| core.bodies.find(id?));
    let is_levered = |axis: &usize| {
        let mut way = [Vector::ZERO; 2];
        way[axis / 3] = seat.rotation * Vector::AXES[axis % 3];
        has_lever(
            (&core.bodies, &core.engine.bodies),
            ends,
            frame.translation,
            way,
        )
    };
    let levered = (0..6).filter(is_levered);
    all & levered.map(|axis| Axes::one(axis).mask()).collect()
}

/// From 64 joints on, the engine's SIMD path orders its rows differently, and we could not read
/// the impulses. A coupled limit on a locked axis adds no row, and keeps a joint off that path.
fn keep_measurable(spec: &Spec, joint: &mut GenericJoint) {
    let linear = joint.locked_axes & JointAxesMask::LIN_AXES;
    let mixed = !linear.is_empty() && joint.locked_axes != linear;
    if spec.strength.is_some() && mixed && !joint.coupled_axes.intersects(JointAxesMask::LIN_AXES) {
        let axis = Axes::one(Axes(linear.bits()).first()).mask();
        joint.coupled_axes |= axis;
        joint.limit_axes |= axis;
    }
}

/// Puts as much of the limit on the main joint as that can hold, and returns the rest.
///
/// On a link, the engine couples no axes. We aim a bare distance's X, and helpers hold the others.
fn place(spec: &Spec, limit: &Limit, main: &mut GenericJoint, is_on_link: bool) -> Option<Limit> {
    let (axes, first) = (limit.axes, limit.axes.first());
    let kind = if axes.is_angular() {
        JointAxesMask::ANG_AXES
    } else {
        JointAxesMask::LIN_AXES
    };
    if limit.locks(first) {
        main.locked_axes |= axes.mask();
        return None;
    }
    let overlaps = |other: &&Limit| other.axes.0 & axes.0 != 0;
    let shared =
        spec.limits.iter().filter(overlaps).count() > 1 || is_on_link && !spec.is_distance();
    let distance = !axes.is_angular() && axes.count() > 1 && !shared;
    if distance {
        main.coupled_axes |= axes.mask(); // for the limit or the drive
    }
    if limit.spring.is_some() || axes.count() > 1 && shared {
        return Some(*limit);
    }
    let mut bound = |bounds: [f32; 2]| {
        main.limit_axes |= Axes::one(first).mask();
        main.limits[first] = bounds.into();
    };
    match (axes.is_angular(), axes.count()) {
        (false, 1) if limit.is_fixed() => {
            main.local_frame1 = main
                .local_frame1
                .prepend_translation(Vector::AXES[first] * limit.upper);
            main.locked_axes |= axes.mask();
        }
        (true, 1) if limit.is_fixed() && spec.hinge() == Some(first) => {
            // The first frame's axes are those of the sliding, so it is the second that is turned.
            main.local_frame2.rotation *= turn_about(Vector::AXES[first - 3], -limit.upper);
            main.locked_axes |= axes.mask();
        }
        (true, 1) if swings_wide(spec, first) => return Some(*limit),
        (_, 1) => bound(limit.bounds()),
        (true, 2) if spec.strength.is_none() => {
            bound(limit.bounds());
            main.coupled_axes = (main.coupled_axes - kind) | axes.mask();
        }
        (true, _) => return Some(*limit),
        (false, _) if limit.is_fixed() => {
            // A rod. Only a motor follows the distance both ways within a step.
            let motor = &mut main.motors[first];
            (motor.target_pos, motor.stiffness, motor.damping) = (limit.upper, 1e10, 1e8);
            main.motor_axes |= Axes::one(first).mask();
        }
        (false, _) => {
            if limit.upper < UNBOUNDED {
                bound([-UNBOUNDED, limit.upper]);
            }
            return (limit.lower > 0.0).then_some(Limit {
                upper: UNBOUNDED,
                ..*limit
            });
        }
    }
    None
}

/// Whether the other two axes let `axis` tilt so far that the engine loses hold of its twist.
fn swings_wide(spec: &Spec, axis: usize) -> bool {
    const NARROW: f32 = 0.5;
    let narrow = |other: usize| {
        let holds = |limit: &&Limit| limit.axes.0 >> other & 1 == 1 && limit.spring.is_none();
        spec.limits
            .iter()
            .filter(holds)
            .any(|limit| limit.lower.abs().max(limit.upper.abs()) <= NARROW)
    };
    (3..6).any(|other| other != axis && !narrow(other))
}

fn turn_about(axis: Vector, angle: f32) -> Rotation {
    let (sin, cos) = libm::sincosf(angle / 2.0);
    Rotation::from_vec4((axis * sin).extend(cos))
}

impl Joint {
    /// The hinge's rigid limit, if the engine would mistake one end of it for the other.
    fn wide_limit(&self) -> Option<&Limit> {
        let axes = Axes::one(self.hinge?);
        let wide =
            |limit: &&Limit| limit.spring.is_none() && limit.upper - limit.lower > 2.0 * WINDOW;
        let mut limits = self.spec.limits.iter().filter(wide);
        limits.find(|limit| limit.axes == axes)
    }

    /// How fast a hinge may run into a rigid limit in the coming step, in rad/s.
    pub(super) fn speed_into_limit(&self, core: &Core) -> f32 {
        let limit = self.hinge.and_then(|axis| self.spec.limit_on(axis));
        let Some(limit) = limit.filter(|limit| limit.spring.is_none() && !limit.is_fixed()) else {
            return 0.0;
        };
        let (now, dt) = (Coordinates::of(core, self), core.dt());
        let (position, rate) = (
            now.position(limit.axes, limit.middle()),
            now.frames.rate(limit.axes),
        );
        let drives = self
            .drives
            .iter()
            .zip(&self.motors)
            .filter(|(drive, _)| drive.axes == limit.axes);
        let gain = drives
            .map(|(drive, motor)| drive.gain(position, rate.into(), motor, dt.into()))
            .sum::<f64>() as f32;
        let room = (if rate + gain > 0.0 {
            limit.upper
        } else {
            limit.lower
        } - position as f32)
            .abs();
        let speed = (rate * rate + 2.0 * gain.abs() / dt * room)
            .sqrt()
            .min(rate.abs() + gain.abs());
        if 1.5 * speed * dt > room { speed } else { 0.0 }
    }

    /// Whether its main joint must be pointed along its line.
    pub(super) fn is_aimed(&self) -> bool {
        self.is_on_link && self.spec.is_distance()
    }

    pub(super) fn has_wide_limit(&self) -> bool {
        self.wide_limit().is_some()
    }

    /// The coordinate, with whole turns where they count.
    pub(super) fn position(&self, frames: &Frames, axes: Axes, near: f32) -> f64 {
        let value = frames.coordinate(axes);
        match self.hinge {
            Some(axis) if axes == Axes::one(axis) => nearest_turn(value, self.angle),
            _ if axes.is_angular() && axes.count() == 1 => (near + wrapped(value - near)).into(),
            _ => value.into(),
        }
    }
}

impl Joints {
    /// A lock that a body's own locks or its tree imply leaves the engine dividing by a rounding error.
    pub(super) fn drop_redundant_locks(&self, core: &mut Core, id: Id) {
        let joint = &self.all[&id];
        if let (Some(main), Some(all)) = (joint.main, joint.doubtful_locks) {
            if joint.is_on_link {
                let needed = levered_locks(core, &joint.spec, all);
                data_mut(&mut core.engine.impulse_joints, main).locked_axes = needed;
                return;
            }
            let needed = Rows::locks(&core.engine, main, Some(all)).locked_axes();
            let data = data_mut(&mut core.engine.impulse_joints, main);
            data.locked_axes = needed;
            (data.limit_axes, data.coupled_axes) = (data.limit_axes - all, data.coupled_axes - all);
            keep_measurable(&joint.spec, data);
        }
    }

    /// On a link, the engine makes a row for a limit or a motor on a locked axis, and no room for it.
    pub(super) fn drop_locked_rows(&self, core: &mut Core, id: Id) {
        let joint = &self.all[&id];
        if let (true, Some(main), Some(locks)) =
            (joint.is_on_link, joint.main, joint.doubtful_locks)
        {
            let data = data_mut(&mut core.engine.impulse_joints, main);
            (data.limit_axes, data.motor_axes) = (data.limit_axes - locks, data.motor_axes - locks);
            data.coupled_axes -= locks;
        }
    }

    pub(super) fn aim_limits(&self, core: &mut Core, id: Id, frames: &Frames) {
        let firm = 0.5 / self.substep_of(core, id);
        let (joint, engine) = (&self.all[&id], &mut core.engine.impulse_joints);
        if let (Some(limit), Some(main)) = (joint.wide_limit(), joint.main) {
            let middle = (joint.angle as f32).clamp(limit.lower, limit.upper);
            let window = [
                limit.lower.max(middle - WINDOW),
                limit.upper.min(middle + WINDOW),
            ];
            data_mut(engine, main).limits[limit.axes.first()] = window.into();
        }
        if let Some(main) = joint.main.filter(|_| joint.is_aimed()) {
            let way = frames.world[0].rotation * frames.gradient(joint.spec.limits[0].axes);
            let turn = Rotation::from_rotation_arc(Vector::X, way.normalize());
            data_mut(engine, main).local_frame1.rotation =
                frames.sides[0].pose.rotation.inverse() * turn;
        }
        for Helper { handle, limit } in &joint.helpers {
            let data = data_mut(engine, *handle);
            let (direction, slope) = frames.gradient(limit.axes).normalize_and_length();
            let rotation =
                frames.world[0].rotation * Rotation::from_rotation_arc(Vector::X, direction);
            // Both frames coincide along the helper's axis, so its own coordinate starts at zero.
            let first = if limit.axes.is_angular() { 0 } else { 1 };
            let aim = |side: usize, anchor: usize| {
                let frame = Pose::from_parts(frames.world[anchor].translation, rotation);
                frames.sides[side].pose.inv_mul(&frame)
            };
            (data.local_frame1, data.local_frame2) = (aim(0, first), aim(1, 1));
            let (axis, reach) = if limit.axes.is_angular() {
                (JointAxis::AngX, WINDOW)
            } else {
                (JointAxis::LinX, UNBOUNDED)
            };
            let position = joint.position(frames, limit.axes, limit.middle()) as f32;
            let [lower, upper] = limit
                .bounds()
                .map(|bound| ((bound - position) / slope).clamp(-reach, reach));
            match limit.spring {
                None => {
                    data.set_limits(axis, [lower, upper]);
                    if limit.axes.count() > 1 && !limit.is_fixed() {
                        // A rigid cone or strut lets go whenever rounding puts it inside, and so
                        // trembles. A little give keeps it engaged.
                        data.softness = SpringCoefficients::new(firm, 1.0);
                    }
                }
                Some((stiffness, damping)) => {
                    let back = 0.0_f32.clamp(lower, upper);
                    data.set_motor(axis, back, 0.0, stiffness, damping)
                        .set_motor_model(axis, MotorModel::ForceBased);
                    data.motor_axes.set(axis.into(), back != 0.0);
                }
            }
        }
    }
}
