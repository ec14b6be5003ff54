//! The native half of drawcall-physics: whatever runs per body or pair per step.
//!
//! It knows ids and numbers, never nodes. Python has checked both before they arrive.

pub mod articulations;
pub mod characters;
pub mod commands;
pub mod contacts;
pub mod core;
mod decompose;
pub mod deformables;
pub mod events;
pub mod feature;
pub mod fields;
pub mod geometry;
pub mod joints;
pub mod kinematic;
pub mod mass;
pub mod material;
pub mod outline;
mod phases;
#[cfg(feature = "python")]
mod python;
pub mod rolling;
pub mod rows;
pub mod saving;
pub mod shape;
mod sharing;
mod skipping;
pub mod spin;
pub mod step;
pub mod threads;
pub mod totals;
pub mod vehicles;
pub mod world;

/// Names a body, joint or trigger. Python hands them out, in creation order.
pub type Id = u64;

// A step makes many small allocations, on several threads.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;
