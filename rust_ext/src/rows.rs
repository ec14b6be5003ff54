//! The portable rows of a snapshot.
//!
//! docs/snapshot-format.md describes them. Their kinds and layouts never change.

use rapier3d::glamx::DVec3;
use rapier3d::prelude::*;

use crate::Id;
use crate::core::body::Velocity;
use crate::core::origin::Place;

pub const MOTION: u32 = 1;
pub const LOAD: u32 = 2;
pub const TARGET: u32 = 3;
pub const JOINT: u32 = 4;
pub const OVERLAP: u32 = 5;
pub const TOUCH: u32 = 6;
pub const VEHICLE: u32 = 7;
pub const CHARACTER: u32 = 8;
pub const TREE: u32 = 9;
pub const NODES: u32 = 10;

/// A kind, whose it is, and numbers.
pub type Row = (u32, Id, Vec<f64>);

pub fn row(kind: u32, id: Id, parts: &[&[f32]]) -> Row {
    let numbers = parts.iter().copied().flatten();
    (kind, id, numbers.map(|x| f64::from(*x)).collect())
}

/// A row that begins with a pose.
pub fn placed_row(kind: u32, id: Id, place: &Place, rest: &[f32]) -> Row {
    let (.., numbers) = row(kind, id, &[place.rotation.as_ref(), rest]);
    (
        kind,
        id,
        [&place.position.to_array()[..], &numbers].concat(),
    )
}

pub fn vector(numbers: &[f64]) -> Vector {
    Vector::new(numbers[0] as f32, numbers[1] as f32, numbers[2] as f32)
}

pub fn place(numbers: &[f64]) -> Place {
    Place {
        position: DVec3::from_slice(numbers),
        rotation: Rotation::from_vec4(vector(&numbers[3..]).extend(numbers[6] as f32)),
    }
}

/// A body's pose, velocity and sleep: what a checksum covers.
pub fn motion_numbers(pose: &Pose, velocity: &Velocity, asleep: bool) -> [f32; 14] {
    let mut numbers = [f32::from(u8::from(asleep)); 14];
    pose.translation.write_to_slice(&mut numbers[..3]);
    pose.rotation.write_to_slice(&mut numbers[3..7]);
    velocity.linvel.write_to_slice(&mut numbers[7..10]);
    velocity.angvel.write_to_slice(&mut numbers[10..13]);
    numbers
}

pub fn of_kind(rows: &[Row], kind: u32) -> impl Iterator<Item = (Id, &[f64])> {
    let found = rows.iter().filter(move |row| row.0 == kind);
    found.map(|(_, id, numbers)| (*id, &numbers[..]))
}

/// The bodies that were asleep.
pub fn sleepers(rows: &[Row]) -> impl Iterator<Item = Id> {
    of_kind(rows, MOTION).filter_map(|(id, numbers)| (numbers[13] != 0.0).then_some(id))
}
