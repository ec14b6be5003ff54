//! How a tyre moves over what it touches, and which way that pushes it.

use rapier3d::glamx::{DVec2, DVec3};

use super::definition::Surface;
use super::proxy::Proxy;
use super::site::{Site, Strut};

/// A tyre folds round an edge, which then holds it back no more than a slope of 30°. This is the
/// cosine. A rigid wheel could not climb a kerb from rest.
const FOLD: f64 = 0.866_025_403_784_438_6;
/// In radii: how far a tyre that meets an edge head-on reaches over it.
const WRAP: f64 = 0.25;
/// In m/s. The tyre takes up a bump's sudden rise, and passes no more than this to the damper.
const JOLT: f64 = 0.3;

/// Where a wheel touches its ground.
#[derive(Clone, Copy)]
pub struct Patch {
    pub point: DVec3,
    pub normal: DVec3,
    pub forward: DVec3,
    pub left: DVec3,
    /// The chassis's, relative to the ground's surface, along `forward` and `left`.
    pub velocity: DVec2,
    /// The force along `normal` for each newton in the strut.
    pub leverage: f64,
    /// What folding spares it of an edge's push, for each newton in the strut.
    pub spared: DVec3,
    pub compression: f64,
    pub compression_rate: f64,
    pub surface: Surface,
}

impl Patch {
    /// `None` if the wheel does not reach the ground.
    #[inline]
    pub fn of(
        site: &Site,
        strut: &Strut,
        radius: f64,
        chassis: &Proxy,
        grounds: &[Proxy],
    ) -> Option<Self> {
        let touch = site.touch.as_ref()?;
        let (plane, mut point, up) = (&site.planes[touch.plane], touch.point, strut.up);
        let ground = &grounds[plane.ground];
        if plane.is_loose {
            // A load on its very edge would flip it up.
            let inwards = -touch.normal.reject_from_normalized(plane.normal);
            let room = (ground.center - point).dot(inwards).max(0.0);
            point += inwards * (WRAP * radius).min(room);
        }
        let velocity = chassis.velocity_at(point) - plane.velocity_at(ground, point);
        let (mut normal, mut spared) = (touch.normal, DVec3::ZERO);
        let mut uprightness = normal.dot(up);
        let mut rate = -velocity.dot(normal) / uprightness;
        if !site.pieces.is_empty() {
            let lie = plane.normal.dot(up).max(1e-3);
            let steady = -velocity.dot(plane.normal) / lie;
            rate = rate.max(steady.min(0.0) - JOLT).min(steady.max(0.0) + JOLT);
            let least = FOLD.min(lie);
            if plane.is_loose {
                (normal, uprightness) = (plane.normal, lie);
            } else if uprightness < least {
                let slope = normal / uprightness - up;
                let eased = slope.normalize() * ((1.0 - least * least).sqrt() / least);
                (normal, uprightness, spared) = ((up + eased) * least, least, slope - eased);
            }
        }
        // The strut takes only the part along itself. On a car that is falling over, the
        // leverage fades instead, as it would grow without bound.
        let leverage = uprightness.recip().min(uprightness / (FOLD * FOLD));
        let forward = strut.heading.reject_from_normalized(normal).normalize();
        let (left, velocity) = (normal.cross(forward), velocity - plane.belt);
        Some(Self {
            point,
            normal,
            forward,
            left,
            velocity: DVec2::new(velocity.dot(forward), velocity.dot(left)),
            leverage,
            spared: spared * (leverage * uprightness),
            compression: touch.compression,
            compression_rate: rate,
            surface: plane.surface,
        })
    }
}
