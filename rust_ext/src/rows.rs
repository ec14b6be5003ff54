//! The portable rows of a snapshot.
//!
//! docs/snapshot-format.md describes them. Their kinds and layouts never change.

use rapier3d::prelude::*;

use crate::Id;
use crate::core::body::Velocity;

pub const MOTION: u32 = 1;
pub const LOAD: u32 = 2;
pub const TARGET: u32 = 3;
pub const JOINT: u32 = 4;
pub const OVERLAP: u32 = 5;
pub const TOUCH: u32 = 6;
pub const VEHICLE: u32 = 7;
pub const CHARACTER: u32 = 8;

/// A kind, whose it is, and numbers.
pub type Row = (u32, Id, Vec<f64>);

pub fn row(kind: u32, id: Id, parts: &[&[f32]]) -> Row {
    let numbers = parts.iter().copied().flatten();
    (kind, id, numbers.map(|x| f64::from(*x)).collect())
}

pub fn pose_numbers(pose: &Pose) -> [f32; 7] {
    let (p, q) = (pose.translation, pose.rotation);
    [p.x, p.y, p.z, q.x, q.y, q.z, q.w]
}

pub fn vector(numbers: &[f64]) -> Vector {
    Vector::new(numbers[0] as f32, numbers[1] as f32, numbers[2] as f32)
}

pub fn pose(numbers: &[f64]) -> Pose {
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

pub fn of_kind(rows: &[Row], kind: u32) -> impl Iterator<Item = (Id, &[f64])> {
    let found = rows.iter().filter(move |row| row.0 == kind);
    found.map(|(_, id, numbers)| (*id, &numbers[..]))
}

/// The bodies that were asleep.
pub fn sleepers(rows: &[Row]) -> impl Iterator<Item = Id> {
    of_kind(rows, MOTION).filter_map(|(id, numbers)| (numbers[13] != 0.0).then_some(id))
}
