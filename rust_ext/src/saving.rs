//! A world as bytes: exactly, for this build, and as portable rows that any later one can take in.
//!
//! docs/snapshot-format.md describes the rows. Their kinds and layouts never change.

use rapier3d::prelude::*;

use crate::Id;
use crate::body::{Slot, Velocity};
use crate::commands::Wrench;
use crate::vehicles::model::Car;
use crate::world::World;

/// Identifies the sources that this build was made from. Only an equal one reads its exact bytes.
pub const BUILD_TAG: &str = env!("BUILD_TAG");

const MOTION: u32 = 1;
const LOAD: u32 = 2;
const TARGET: u32 = 3;
const JOINT: u32 = 4;
const OVERLAP: u32 = 5;
const TOUCH: u32 = 6;
const VEHICLE: u32 = 7;
const CHARACTER: u32 = 8;

/// A kind, whose it is, and numbers.
type Row = (u32, Id, Vec<f64>);

fn row(kind: u32, id: Id, parts: &[&[f32]]) -> Row {
    (
        kind,
        id,
        parts
            .iter()
            .copied()
            .flatten()
            .map(|x| f64::from(*x))
            .collect(),
    )
}

fn pose_numbers(pose: &Pose) -> [f32; 7] {
    let (p, q) = (pose.translation, pose.rotation);
    [p.x, p.y, p.z, q.x, q.y, q.z, q.w]
}

fn vector(numbers: &[f64]) -> Vector {
    Vector::new(numbers[0] as f32, numbers[1] as f32, numbers[2] as f32)
}

fn pose(numbers: &[f64]) -> Pose {
    Pose::from_parts(
        vector(numbers),
        Rotation::from_vec4(vector(&numbers[3..]).extend(numbers[6] as f32)),
    )
}

/// A body's pose, velocity and sleep: what a checksum covers.
pub fn motion_numbers(pose: &Pose, velocity: &Velocity, asleep: bool) -> [f32; 14] {
    let mut numbers = [f32::from(u8::from(asleep)); 14];
    numbers[..7].copy_from_slice(&pose_numbers(pose));
    velocity.linvel.write_to_slice(&mut numbers[7..10]);
    velocity.angvel.write_to_slice(&mut numbers[10..13]);
    numbers
}

impl World {
    /// The contacts, which are half of it, go apart, so that two threads can share the work.
    pub fn write_exact(&mut self, out: &mut Vec<u8>) {
        const WRITABLE: &str = "every part of a world can be serialized";
        let contacts = std::mem::take(&mut self.engine.narrow_phase);
        let (start, mut rest) = (out.len(), Vec::with_capacity(out.capacity() / 2));
        let (own, tail) = (&mut *self, &mut rest);
        rayon::join(
            || bincode::serialize_into(&mut *out, &contacts).expect(WRITABLE),
            move || bincode::serialize_into(tail, own).expect(WRITABLE),
        );
        self.engine.narrow_phase = contacts;
        let length = (out.len() - start) as u64;
        out.extend_from_slice(&rest);
        out.extend(length.to_le_bytes());
    }

    pub fn from_exact(bytes: &[u8]) -> Option<Self> {
        let (both, length) = bytes.split_last_chunk()?;
        let (contacts, rest) = both.split_at_checked(u64::from_le_bytes(*length) as usize)?;
        let (contacts, world) = rayon::join(
            || bincode::deserialize(contacts).ok(),
            || bincode::deserialize::<Self>(rest).ok(),
        );
        let mut world = world?;
        world.engine.narrow_phase = contacts?;
        crate::contacts::install(&mut world.engine);
        world.bodies.index_ids();
        world.engine.physics_pipeline.counters.disable();
        Some(world)
    }

    /// Frees it on two threads.
    pub fn discard(mut self) {
        let contacts = std::mem::take(&mut self.engine.narrow_phase);
        rayon::join(|| drop(contacts), || drop(self));
    }

    /// Each body's id and motion as reads show it, by id.
    pub fn motions(&self) -> Vec<(Id, [f32; 14])> {
        let motion = |slot| self.motion_at(slot, &self.tracks.shown[slot]);
        let mut all: Vec<_> = self
            .bodies
            .iter()
            .map(|(slot, body)| (body.id, motion(slot)))
            .collect();
        all.sort_unstable_by_key(|(id, _)| *id);
        all
    }

    fn motion_at(&self, slot: Slot, pose: &Pose) -> [f32; 14] {
        motion_numbers(pose, &self.velocity(slot), self.rb(slot).is_sleeping())
    }

    pub fn write_portable(&self, out: &mut Vec<u8>) {
        let mut rows: Vec<Row> = Vec::new();
        for (slot, body) in self.bodies.iter() {
            rows.push(row(
                MOTION,
                body.id,
                &[&self.motion_at(slot, &self.tracks.current(slot))],
            ));
            if let Some(Wrench { force, torque }) = body.load {
                rows.push(row(LOAD, body.id, &[force.as_ref(), torque.as_ref()]));
            }
            rows.extend(
                body.character
                    .as_ref()
                    .map(|character| (CHARACTER, body.id, character.state())),
            );
            let ahead =
                Some(self.tracks.shown[slot]).filter(|pose| *pose != self.tracks.current(slot));
            if let Some(goal) = self
                .target(slot)
                .or(ahead)
                .filter(|_| self.leads.contains_key(&body.id))
            {
                let shown = f32::from(u8::from(self.target(slot).is_none()));
                rows.push(row(TARGET, body.id, &[&pose_numbers(&goal), &[shown]]));
            }
            for (other, normal) in body.touches.iter().map(|touch| touch.partner()) {
                let [x, y, z] = normal.as_dvec3().to_array();
                rows.extend(
                    (body.id > other).then(|| (TOUCH, body.id, vec![other as f64, x, y, z])),
                );
            }
        }
        for (&id, joint) in &self.joints.all {
            rows.push((JOINT, id, vec![joint.angle, u8::from(joint.broken).into()]));
        }
        for (&id, vehicle) in &self.vehicles.all {
            rows.push((VEHICLE, id, vehicle.car.numbers()));
        }
        for (&id, trigger) in &self.triggers.all {
            rows.push((
                OVERLAP,
                id,
                trigger.inside.iter().map(|id| *id as f64).collect(),
            ));
        }
        rows.sort_by_key(|(kind, id, _)| (*kind, *id));
        bincode::serialize_into(out, &rows).expect("rows can be serialized");
    }

    /// Brings a freshly built world of the same objects to the saved moment.
    pub fn read_portable(&mut self, bytes: &[u8]) -> Option<()> {
        let rows: Vec<Row> = bincode::deserialize(bytes).ok()?;
        // Carriers first, so that each rider then finds its place on one that has moved.
        for (_, id, numbers) in rows.iter().filter(|row| row.0 == MOTION) {
            self.jump(self.bodies.find(*id)?, pose(numbers), false);
        }
        for (kind, id, numbers) in &rows {
            let slot = self.bodies.find(*id);
            match *kind {
                MOTION => {
                    self.drop_target(slot?, pose(numbers));
                    let velocity = Velocity::new(vector(&numbers[7..]), vector(&numbers[10..]));
                    self.command_velocity(
                        slot?,
                        Some(velocity.linvel),
                        Some(velocity.angvel),
                        true,
                    );
                    self.coast_to_a_stop(slot?);
                }
                LOAD => self.add_load(
                    slot?,
                    Wrench {
                        force: vector(numbers),
                        torque: vector(&numbers[3..]),
                    },
                ),
                TARGET => self.lead(slot?, pose(numbers), numbers[7] != 0.0),
                JOINT => {
                    self.set_broken(*id, numbers[1] != 0.0);
                    self.joints.all.get_mut(id)?.angle = numbers[0];
                }
                VEHICLE => self.vehicles.all.get_mut(id)?.car = Car::from_numbers(numbers)?,
                OVERLAP => self.fill_trigger(*id, numbers.iter().map(|id| *id as Id).collect())?,
                TOUCH => {
                    let other = self.bodies.find(numbers[0] as Id)?;
                    if self.is_heard(slot?, other) {
                        self.record_touch((slot?, other, vector(&numbers[1..])), 0);
                    }
                }
                CHARACTER => self.stir_character(slot?, |character| character.set_state(numbers)),
                _ => return None,
            }
        }
        for (_, id, _) in rows
            .iter()
            .filter(|row| row.0 == MOTION && row.2[13] != 0.0)
        {
            let slot = self.bodies.slot(*id);
            self.sleep(slot);
            self.bodies[slot].known_asleep = true;
        }
        Some(())
    }
}
