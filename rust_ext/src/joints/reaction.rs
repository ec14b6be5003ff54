//! The force and torque that a joint exerts.
//!
//! The engine's stored impulses are not a vector in any frame. They multiply constraint rows that
//! it has made orthogonal, so we build the same rows, in the same order. It keeps only the last
//! substep's. For a tree of joints we infer the whole from the bodies' motion. While any other
//! measured linkage may move, the world is stepped one substep at a time.

use std::collections::BTreeMap;

use rapier3d::parry::bounding_volume::BoundingVolume;
use rapier3d::prelude::*;
use rapier3d::utils::RotationOps;

use super::frames::{Axes, Frames, Side};
use super::{Joints, slots_of};
use crate::Id;
use crate::core::Core;
use crate::core::body::{Slot, Wrench};
use crate::core::pairs::NEAR;

/// A constraint's direction: the push, and the turn of each body about its centre of mass.
#[derive(Clone, Copy)]
struct Row {
    linear: Vector,
    angular: [Vector; 2],
}

#[derive(Clone, Copy)]
enum Source {
    Lock(usize),
    Limit(usize),
    Motor(usize),
}

/// One engine joint's rows.
pub struct Rows {
    handle: ImpulseJointHandle,
    frames: Frames,
    arms: [Vector; 2],
    inverse_mass: Vector,
    inverse_inertia: [AngularInertia; 2],
    /// How many of the rows the others are made orthogonal to. On a link, the engine does not.
    locks: usize,
    rows: Vec<(Source, Row)>,
}

impl Rows {
    /// The rows of the joint's locked axes, or of `instead`.
    pub fn locks(
        engine: &PhysicsWorld,
        handle: ImpulseJointHandle,
        instead: Option<JointAxesMask>,
    ) -> Self {
        let joint = live(engine, handle);
        let data = &joint.data;
        let bodies = [joint.body1(), joint.body2()].map(|body| &engine.bodies[body]);
        let sides = bodies.map(|rb| Side {
            pose: *rb.position(),
            ..Side::default()
        });
        let frames = Frames::new(sides, &[data.local_frame1, data.local_frame2]);
        let locked = |axis: &usize| instead.unwrap_or(data.locked_axes).bits() >> axis & 1 == 1;
        // Along its free axes, the first anchor moves onto the second.
        let (turn, anchor) = (frames.world[0].rotation, frames.world[1].translation);
        let gap: Vector = (0..3)
            .filter(locked)
            .map(|i| Vector::AXES[i] * frames.relative.translation[i])
            .sum();
        let masses = bodies.map(|rb| rb.mass_properties());
        let other = frames.world[1].rotation;
        let twists = turn.diff_conj1_2_tr(&other) * 1.0_f32.copysign(turn.dot(other));
        let mut rows = Self {
            handle,
            frames,
            arms: [
                anchor - turn * gap - masses[0].world_com,
                anchor - masses[1].world_com,
            ],
            inverse_mass: masses[0].effective_inv_mass + masses[1].effective_inv_mass,
            inverse_inertia: masses.map(|mass| mass.effective_world_inv_inertia),
            locks: 0,
            rows: Vec::with_capacity(6),
        };
        let is_link = |body| engine.multibody_joints.rigid_body_link(body).is_some();
        let is_plain = instead.is_some() || !(is_link(joint.body1()) || is_link(joint.body2()));
        for axis in [3, 4, 5, 0, 1, 2].into_iter().filter(locked) {
            let row = match axis {
                0..3 => rows.along(Axes::one(axis)),
                _ => Row {
                    linear: Vector::ZERO,
                    angular: [twists.col(axis - 3); 2],
                },
            };
            let rest = rows.beyond_locks(row);
            if instead.is_none() || rows.dot(&rest, &rest) > 1e-7 * rows.scale_of(&row) {
                rows.rows.push((Source::Lock(axis), rest));
                rows.locks += usize::from(is_plain);
            }
        }
        rows
    }

    /// The axes that have a row. Given `instead`, those that earlier rows imply have none.
    pub fn locked_axes(&self) -> JointAxesMask {
        let mask = |(source, _): &(Source, Row)| match source {
            Source::Lock(axis) => Axes::one(*axis).mask(),
            _ => JointAxesMask::empty(),
        };
        self.rows.iter().map(mask).collect()
    }

    /// A frame whose X axis is a push that turns the joint and leaves its anchor alone, and the
    /// length of that lever.
    pub fn lever(&self, axes: Axes) -> Option<(Pose, f32)> {
        let row = self.along(axes);
        let (push, size) = self.beyond_locks(row).linear.normalize_and_length();
        let arm = push.cross(row.angular[1]) / size;
        let length = row.angular[1].dot(arm.cross(push));
        let grip = Pose::from_parts(
            self.frames.world[1].translation + arm,
            Rotation::from_rotation_arc(Vector::X, push),
        );
        (length.is_finite() && length > 1e-4).then_some((grip, length))
    }

    /// How mobile a row like this would be in the bodies' freest direction.
    fn scale_of(&self, row: &Row) -> f32 {
        let turn = |side: usize| {
            let inertia = &self.inverse_inertia[side];
            row.angular[side].length_squared() * inertia.m11.max(inertia.m22).max(inertia.m33)
        };
        row.linear.length_squared() * self.inverse_mass.max_element() + turn(0) + turn(1)
    }

    fn all(engine: &PhysicsWorld, handle: ImpulseJointHandle) -> Self {
        let mut rows = Self::locks(engine, handle, None);
        let data = &live(engine, handle).data;
        for axis in (0..6).filter(|axis| data.locked_axes.bits() >> axis & 1 == 0) {
            let this = Axes::one(axis).mask();
            let kind = if axis < 3 { 0b111 } else { 0b111_000 };
            let coupled = data.coupled_axes.contains(this);
            let row = rows.along(if coupled {
                Axes(data.coupled_axes.bits() & kind)
            } else {
                Axes::one(axis)
            });
            if data.limit_axes.contains(this) {
                rows.rows
                    .push((Source::Limit(axis), rows.beyond_locks(row)));
            }
            if data.motor_axes.contains(this) {
                rows.rows.push((Source::Motor(axis), row));
            }
        }
        rows
    }

    /// The speed that a unit impulse gives the coordinate: with the bodies loose, and as joined.
    pub fn mobility(&self, axes: Axes) -> (f32, f32) {
        let (alone, joined) = (self.along(axes), self.beyond_locks(self.along(axes)));
        (self.dot(&alone, &alone), self.dot(&joined, &joined))
    }

    fn along(&self, axes: Axes) -> Row {
        let direction = self.frames.world[0].rotation * self.frames.way(axes);
        match axes.is_angular() {
            true => Row {
                linear: Vector::ZERO,
                angular: [direction; 2],
            },
            false => Row {
                linear: direction,
                angular: self.arms.map(|arm| arm.cross(direction)),
            },
        }
    }

    /// The row without its share in each lock.
    fn beyond_locks(&self, mut row: Row) -> Row {
        for (_, lock) in &self.rows[..self.locks] {
            let size = self.dot(lock, lock);
            let share = if size > 1e-20 {
                self.dot(&row, lock) / size
            } else {
                0.0
            };
            row.linear -= lock.linear * share;
            row.angular = [0, 1].map(|side| row.angular[side] - lock.angular[side] * share);
        }
        row
    }

    fn dot(&self, a: &Row, b: &Row) -> f32 {
        let turn = |side: usize| a.angular[side].dot(self.inverse_inertia[side] * b.angular[side]);
        a.linear.dot(self.inverse_mass * b.linear) + turn(0) + turn(1)
    }

    /// The impulse on the second body, and the angular impulse about `anchor`.
    fn impulse(&self, engine: &PhysicsWorld, anchor: Vector) -> Wrench {
        let joint = live(engine, self.handle);
        let mut sum = Wrench::default();
        for (source, row) in &self.rows {
            let impulse = match *source {
                Source::Lock(axis) => joint.impulses[axis],
                Source::Limit(axis) => joint.data.limits[axis].impulse,
                Source::Motor(axis) => joint.data.motors[axis].impulse,
            };
            sum.force -= row.linear * impulse;
            sum.torque -= (row.angular[1] - self.arms[1].cross(row.linear)) * impulse;
        }
        sum.torque += (self.frames.world[1].translation - anchor).cross(sum.force);
        sum
    }
}

fn live(engine: &PhysicsWorld, handle: ImpulseJointHandle) -> &ImpulseJoint {
    engine.impulse_joints.get(handle).expect("a live joint")
}

/// A measured joint's impulses, over those pieces of a step in which it was awake.
#[derive(Clone, Default)]
pub(super) struct Reading {
    pub id: Id,
    pub sum: Wrench,
    pieces: u32,
}

impl Reading {
    pub fn mean(&self, core: &Core) -> Wrench {
        let seconds = core.piece_dt() * self.pieces as f32;
        Wrench {
            force: self.sum.force / seconds,
            torque: self.sum.torque / seconds,
        }
    }
}

#[derive(Default)]
pub struct ReactionMeter {
    pub(super) readings: Vec<Reading>,
    rows: Vec<Vec<Rows>>,
    /// The impulses of the last piece, where it had several substeps.
    inferred: BTreeMap<Id, Wrench>,
    pub(super) can_break: bool,
    /// Whether it reads pieces that will be undone, in which no coupling is solved.
    is_trial: bool,
    /// The joints that broke in this step, and the reactions that they would have had.
    pub(super) broken: Vec<(Id, Wrench)>,
}

impl Joints {
    /// Whether the coming step may move a measured linkage whose reactions cannot be inferred.
    pub fn must_read_substeps(
        &mut self,
        core: &Core,
        movers: &[Slot],
        radius: impl Fn(Slot) -> f32,
    ) -> bool {
        let slots = (self.measured.iter()).flat_map(|id| slots_of(core, &self.all[id].spec));
        let mut keys: Vec<Id> = slots.map(|slot| self.linkages.of(slot)).collect();
        keys.retain(|key| *key != 0 && !self.linkages.all[key].is_tree);
        keys.sort_unstable();
        keys.dedup();
        let path = |slot: &Slot| {
            let rb = core.rb(*slot);
            let load = rb.user_force() * rb.mass_properties().effective_inv_mass;
            let speed = rb.linvel().length() + (load + core.engine.gravity).length() * core.dt();
            let reach = radius(*slot).min(f32::MAX) + 2.0 * speed * core.dt() + NEAR;
            Aabb::from_half_extents(rb.center_of_mass(), Vector::splat(reach))
        };
        let paths: Vec<Aabb> = (movers.iter().filter(|_| !keys.is_empty()).map(path)).collect();
        let mut may_move = false;
        for key in keys {
            let linkage = self.linkages.all.get_mut(&key).expect("a known linkage");
            let first = core.rb(linkage.bodies[0]);
            let is_astir = |slot: Slot| core.rb(slot).is_moving() || core.tracks.changed(slot);
            let mut ends =
                (linkage.joints.iter()).flat_map(|id| slots_of(core, &self.all[id].spec));
            if !first.is_sleeping() || ends.any(is_astir) {
                (linkage.bed, may_move) = (None, true);
                continue;
            }
            let bed = linkage.bed.get_or_insert_with(|| {
                let sleepers = core.reached(linkage.bodies[0], usize::MAX, RigidBody::is_sleeping);
                let all = sleepers.iter().map(path).reduce(|a, b| a.merged(&b));
                all.expect("its first body")
                    .translated(-first.translation())
            });
            let bed = bed.translated(first.translation());
            may_move = may_move || paths.iter().any(|path| path.intersects(&bed));
        }
        may_move
    }

    /// What a body's joints did to it in the engine's last step, about its centre of mass, if they
    /// did the same in each substep.
    pub fn last_impulse(&self, core: &Core, slot: Slot) -> Wrench {
        let (rb, mut sum) = (core.rb(slot), Wrench::default());
        for (_, second, handle, _) in core
            .engine
            .impulse_joints
            .attached_joints(core.bodies[slot].handle)
        {
            let own = Rows::all(&core.engine, handle).impulse(&core.engine, rb.center_of_mass());
            let sign = if second == core.bodies[slot].handle {
                1.0
            } else {
                -1.0
            };
            let factor = sign * core.piece_dt() / core.finest_substep();
            (sum.force, sum.torque) = (
                sum.force + own.force * factor,
                sum.torque + own.torque * factor,
            );
        }
        sum
    }

    pub fn start_meter(&self) -> ReactionMeter {
        let reading = |&id| Reading {
            id,
            ..Reading::default()
        };
        let can_break = |id| self.all[id].spec.strength != Some((f32::INFINITY, f32::INFINITY));
        ReactionMeter {
            readings: self.measured.iter().map(reading).collect(),
            can_break: self.measured.iter().any(can_break),
            ..ReactionMeter::default()
        }
    }

    /// Before a piece: the engine builds its rows from the poses that it starts with.
    pub fn aim_meter(&self, core: &Core, meter: &mut ReactionMeter) {
        let rows = |reading: &Reading| {
            let handles = self.all[&reading.id].handles();
            handles
                .map(|handle| Rows::all(&core.engine, handle))
                .collect()
        };
        meter.rows = meter.readings.iter().map(rows).collect();
        meter.inferred.clear();
    }

    /// Right after the engine has solved a piece that began where the bodies' tracks have them.
    pub fn gauge_meter(&self, core: &Core, meter: &mut ReactionMeter) {
        for reading in &meter.readings {
            let mut slots = slots_of(core, &self.all[&reading.id].spec);
            let Some(slot) = slots.find(|slot| self.linkages.of(*slot) != 0) else {
                continue;
            };
            let key = self.linkages.of(slot);
            if self.linkages.all[&key].is_tree
                && !core.rb(slot).is_sleeping()
                && core.substep_of(slot) < 0.75 * core.piece_dt()
                && self.all[&reading.id].main.is_some()
                && !meter.inferred.contains_key(&reading.id)
                && !(self.linkages.all[&key].bodies.iter()).any(|slot| core.is_tugged(*slot))
            {
                self.infer_impulses(core, key, &mut meter.inferred);
            }
        }
    }

    pub fn read_meter(&self, core: &Core, meter: &mut ReactionMeter) {
        let mut readings = std::mem::take(&mut meter.readings);
        self.add_impulses(core, &mut readings, meter, meter.is_trial);
        meter.readings = readings;
    }

    /// What `read_meter` would make of it.
    pub(super) fn preview_meter(&self, core: &Core, meter: &ReactionMeter) -> ReactionMeter {
        let mut readings = meter.readings.clone();
        self.add_impulses(core, &mut readings, meter, true);
        ReactionMeter {
            readings,
            is_trial: true,
            ..ReactionMeter::default()
        }
    }

    fn add_impulses(
        &self,
        core: &Core,
        readings: &mut [Reading],
        meter: &ReactionMeter,
        is_trial: bool,
    ) {
        let finer = if readings.is_empty() {
            Default::default()
        } else {
            core.finer_bodies()
        };
        for (reading, rows) in readings.iter_mut().zip(&meter.rows) {
            let solved = |slot| core.bodies[slot].is_dynamic() && !core.rb(slot).is_sleeping();
            if slots_of(core, &self.all[&reading.id].spec).any(solved) {
                reading.pieces += 1;
                if let Some(whole) = meter.inferred.get(&reading.id) {
                    reading.sum.force += whole.force;
                    reading.sum.torque += whole.torque;
                    continue;
                }
                // Where the piece has more substeps than one, the last stands for all.
                let more =
                    slots_of(core, &self.all[&reading.id].spec).find_map(|slot| finer.get(&slot));
                let substeps = (core.pace.substeps / core.pace.pieces + more.unwrap_or(&0)) as f32;
                let anchor = rows.first().map(|main| main.frames.world[1].translation);
                let own = rows.iter().map(|one| {
                    (
                        one.impulse(&core.engine, anchor.unwrap_or_default()),
                        substeps,
                    )
                });
                for (part, factor) in own.chain([(
                    self.coupling_force(core, reading.id, is_trial),
                    core.piece_dt(),
                )]) {
                    reading.sum.force += part.force * factor;
                    reading.sum.torque += part.torque * factor;
                }
            }
        }
    }

    /// Stores each reaction, and breaks the joints that cannot bear theirs. Returns those.
    pub fn finish_meter(&mut self, core: &mut Core, meter: ReactionMeter) -> Vec<(Id, Wrench)> {
        let mut broken = meter.broken;
        for reading in meter.readings {
            let Reading { id, sum, pieces } = reading;
            let joint = self.joint_mut(id);
            // Asleep, a joint goes on bearing what it bore last.
            if pieces > 0 && sum.force.is_finite() && sum.torque.is_finite() {
                joint.reaction = reading.mean(core);
            }
            let (reaction, (force, torque)) =
                (joint.reaction, joint.spec.strength.unwrap_or_default());
            if reaction.force.length() > force || reaction.torque.length() > torque {
                self.settle_up(core, &reading, sum);
                self.set_broken(core, id, true);
                broken.push((id, reaction));
            }
        }
        broken
    }
}
