//! How far apart shapes are, and when they meet, in f64.
//!
//! The engine works these out in f32, with tolerances that grow with the shapes: beside a wide
//! floor it errs by centimetres.

pub mod clearance;
pub mod convex;
mod depth;
pub mod hull;
pub mod pieces;
pub mod section;
pub mod separation;
mod simplex;
pub mod sweep;
pub mod wrap;
