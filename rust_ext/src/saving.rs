//! A world as bytes: exactly, for this build, and as portable rows that any later one can take in.

use rapier3d::prelude::*;

use crate::Id;
use crate::core::body::{Slot, Wrench};
use crate::feature::Feature;
use crate::rows::{self, LOAD, MOTION, Row, motion_numbers, place, placed_row, row, vector};
use crate::sharing::Shared;
use crate::world::{World, each_feature};

/// Identifies the sources that this build was made from. Only an equal one reads its exact bytes.
pub const BUILD_TAG: &str = env!("BUILD_TAG");

impl World {
    /// Neither we nor the engine give up the places of bodies that have gone. Those deflate well.
    pub fn write_exact(&mut self, out: &mut Vec<u8>) {
        let is_deflated = self.core.bodies.is_mostly_vacant();
        out.push(is_deflated.into());
        if is_deflated {
            let mut plain = Vec::new();
            self.write_plain(&mut plain);
            out.extend(miniz_oxide::deflate::compress_to_vec(&plain, 2));
        } else {
            self.write_plain(out);
        }
    }

    pub fn from_exact(bytes: &[u8]) -> Option<Self> {
        match bytes.split_first()? {
            (0, plain) => Self::from_plain(plain),
            (_, rest) => Self::from_plain(&miniz_oxide::inflate::decompress_to_vec(rest).ok()?),
        }
    }

    /// The contacts, which are half of it, go apart, so that two threads can share the work.
    fn write_plain(&mut self, out: &mut Vec<u8>) {
        const WRITABLE: &str = "every part of a world can be serialized";
        let shared = self.take_shared();
        let contacts = std::mem::take(&mut self.core.engine.narrow_phase);
        let (start, mut rest) = (out.len(), Vec::with_capacity(out.capacity() / 2));
        let (own, tail) = ((&mut *self, &shared), &mut rest);
        rayon::join(
            || bincode::serialize_into(&mut *out, &contacts).expect(WRITABLE),
            move || bincode::serialize_into(tail, &own).expect(WRITABLE),
        );
        self.core.engine.narrow_phase = contacts;
        self.put_back(&shared);
        let length = (out.len() - start) as u64;
        out.extend_from_slice(&rest);
        out.extend(length.to_le_bytes());
    }

    fn from_plain(bytes: &[u8]) -> Option<Self> {
        let (both, length) = bytes.split_last_chunk()?;
        let (contacts, rest) = both.split_at_checked(u64::from_le_bytes(*length) as usize)?;
        let (contacts, world) = rayon::join(
            || bincode::deserialize(contacts).ok(),
            || bincode::deserialize::<(Self, Shared)>(rest).ok(),
        );
        let (mut world, shared) = world?;
        world.put_back(&shared);
        world.core.engine.narrow_phase = contacts?;
        crate::contacts::install(&mut world.core.engine, world.core.pace.substeps);
        world.core.bodies.index_ids();
        world.core.engine.physics_pipeline.counters.disable();
        Some(world)
    }

    /// Frees it on two threads.
    pub fn discard(mut self) {
        let contacts = std::mem::take(&mut self.core.engine.narrow_phase);
        rayon::join(|| drop(contacts), || drop(self));
    }

    /// Each body's id and motion as reads show it, measured from the origin, by id.
    pub fn motions(&self) -> Vec<(Id, [f32; 14])> {
        let motion = |slot| self.motion_at(slot, &self.core.tracks.shown(slot));
        let bodies = self.core.bodies.iter();
        let mut all: Vec<_> = bodies.map(|(slot, body)| (body.id, motion(slot))).collect();
        all.sort_unstable_by_key(|(id, _)| *id);
        all
    }

    fn motion_at(&self, slot: Slot, pose: &Pose) -> [f32; 14] {
        let asleep = self.core.rb(slot).is_sleeping();
        motion_numbers(pose, &self.core.velocity(slot), asleep)
    }

    pub fn write_portable(&mut self, out: &mut Vec<u8>) {
        let mut rows: Vec<Row> = Vec::new();
        for (slot, body) in self.core.bodies.iter().filter(|(_, body)| !body.is_soft()) {
            let pose = self.core.tracks.current(slot);
            let (place, motion) = (
                self.core.origin.place_of(slot, &pose),
                self.motion_at(slot, &pose),
            );
            rows.push(placed_row(MOTION, body.id, &place, &motion[7..]));
            if let Some(Wrench { force, torque }) = body.load {
                rows.push(row(LOAD, body.id, &[force.as_ref(), torque.as_ref()]));
            }
        }
        each_feature!(self, |feature| feature.write_rows(&self.core, &mut rows));
        rows.sort_by_key(|(kind, id, _)| (*kind, *id));
        bincode::serialize_into(out, &rows).expect("rows can be serialized");
    }

    /// Brings a freshly built world of the same objects to the saved moment, or changes nothing.
    pub fn read_portable(&mut self, bytes: &[u8]) -> Option<()> {
        let rows: Vec<Row> = bincode::deserialize(bytes).ok()?;
        rows.iter().all(|row| self.is_valid(row)).then_some(())?;
        // Carriers first, so that each rider then finds its place on one that has moved.
        for (id, numbers) in rows::of_kind(&rows, MOTION) {
            let slot = self.core.bodies.slot(id);
            let pose = self.core.origin.put(slot, &place(numbers));
            self.core.jump(slot, pose, false);
            self.hand_out_changes();
        }
        for (id, numbers) in rows::of_kind(&rows, MOTION) {
            let slot = self.core.bodies.slot(id);
            self.kinematics
                .drop_target(&self.core, slot, self.core.tracks.current(slot));
            let (linear, angular) = (vector(&numbers[7..]), vector(&numbers[10..]));
            self.set_velocity(slot, Some(linear), Some(angular), true);
            self.kinematics.coast_to_a_stop(&self.core, slot);
        }
        for (id, numbers) in rows::of_kind(&rows, LOAD) {
            let (force, torque) = (vector(numbers), vector(&numbers[3..]));
            (self.core).add_load(self.core.bodies.slot(id), Wrench { force, torque });
        }
        each_feature!(self, |feature| {
            feature.read_rows(&mut self.core, &rows);
            self.hand_out_changes();
        });
        for id in rows::sleepers(&rows) {
            self.sleep(self.core.bodies.slot(id));
        }
        Some(())
    }

    /// Whether the row has a known kind and that kind's length, and is about something here.
    fn is_valid(&self, (kind, id, numbers): &Row) -> bool {
        let is_body = |id: Id| self.core.bodies.find(id).is_some();
        match (*kind, numbers.len()) {
            (MOTION, 14) | (LOAD, 6) | (rows::TARGET, 8) => is_body(*id),
            (rows::CHARACTER, crate::characters::SHORTEST_ROW..) => is_body(*id),
            (rows::JOINT, 2) => self.joints.all.contains_key(id),
            (rows::OVERLAP, _) => self.triggers.all.contains_key(id),
            (rows::TOUCH, 4) => is_body(*id) && is_body(numbers[0] as Id),
            (rows::VEHICLE, length) => self.vehicles.takes_row(*id, length),
            (rows::TREE, length) => self.articulations.takes_row(*id, length),
            (rows::NODES, _) => self.deformables.takes_row(*id, numbers),
            _ => false,
        }
    }
}
