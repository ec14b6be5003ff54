//! A car as pure arithmetic in f64, with no engine in it. Its own axes are x forward, y left, z up.
//!
//! Tyres are too stiff for the world's step, so the car takes substeps against proxies of its
//! chassis and its ground, and reports the impulses that the real bodies are owed.

mod car;
mod definition;
mod drivetrain;
mod gearbox;
mod numbers;
mod patch;
mod proxy;
mod site;
#[cfg(test)]
mod tests;
mod tread;
mod tyre;
mod wheel;

pub use car::{Car, Chassis, Wind};
pub use definition::{Controls, Definition, Surface};
pub use proxy::{Motion, Proxy};
pub use site::{LEAST_UPRIGHTNESS, Plane, Site, Strut};
pub use tread::{HALF_WIDTH, Nearest};
