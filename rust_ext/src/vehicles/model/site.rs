//! The ground around one wheel during a step, and where the wheel comes down on it.

use rapier3d::glamx::{DQuat, DVec3};
use smallvec::SmallVec;

use super::definition::{Definition, Surface};
use super::proxy::Proxy;
use super::tread::{Nearest, Tread};
use crate::geometry::convex::Convex;

/// Ground whose normal has less than this along the car's up axis bears no wheel.
pub const LEAST_UPRIGHTNESS: f64 = 0.2;
/// In radii. Two things that the tyre touches to within this share its load.
const SOFTNESS: f64 = 0.01;

/// One collider, as a plane that moves with it.
#[derive(Clone, Copy)]
pub struct Plane {
    pub point: DVec3,
    pub normal: DVec3,
    pub surface: Surface,
    /// How fast its surface runs, if it is a belt.
    pub belt: DVec3,
    /// Which of the step's ground proxies it moves with.
    pub ground: usize,
    /// Whether it is so light that a push against its edge would fling it.
    pub is_loose: bool,
    /// On light ground, the speed along the normal, which then does not come from the proxy.
    pub rise: Option<f64>,
    /// Where `point` was when the step began, and how the collider has turned since.
    start: DVec3,
    turn: DQuat,
}

impl Plane {
    pub fn new(point: DVec3, normal: DVec3, ground: usize) -> Self {
        Self {
            point,
            normal,
            surface: Surface::REFERENCE,
            belt: DVec3::ZERO,
            ground,
            is_loose: false,
            rise: None,
            start: point,
            turn: DQuat::IDENTITY,
        }
    }

    pub fn follow(&mut self, ground: &Proxy, h: f64) {
        self.point += self.velocity_at(ground, self.point) * h;
        if self.rise.is_none() && ground.velocity.angular != DVec3::ZERO {
            let turn = DQuat::from_vec4((ground.velocity.angular * (h / 2.0)).extend(1.0));
            let turn = turn.normalize();
            (self.normal, self.turn) = (turn * self.normal, turn * self.turn);
        }
    }

    /// The part of a wheel's force to which the ground's proxy yields.
    pub fn felt(&self, force: DVec3) -> DVec3 {
        match self.rise {
            Some(_) => force.reject_from_normalized(self.normal),
            None => force,
        }
    }

    pub fn velocity_at(&self, ground: &Proxy, point: DVec3) -> DVec3 {
        self.felt(ground.velocity_at(point)) + self.normal * self.rise.unwrap_or(0.0)
    }

    /// `Tread::facing`, for a piece of this collider that is placed as it was when the step began.
    fn facing(&self, tread: Tread, hub: DVec3, shape: &Convex, limit: f64) -> Option<Nearest> {
        let back = self.turn.conjugate();
        let hub = self.start + back * (hub - self.point);
        let range = shape.outer + tread.radius + limit;
        if hub.distance_squared(shape.center) > range * range {
            return None;
        }
        let axle = back * tread.axle;
        let found = Tread { axle, ..tread }.facing(hub, shape, limit)?;
        Some(Nearest {
            point: self.point + self.turn * (found.point - self.start),
            normal: self.turn * found.normal,
            ..found
        })
    }
}

/// Where a wheel is on the chassis, in world space.
pub struct Strut {
    /// The hub at the top of its travel.
    pub mount: DVec3,
    pub up: DVec3,
    pub heading: DVec3,
}

impl Strut {
    pub fn tread(&self, definition: &Definition) -> Tread {
        Tread {
            radius: definition.wheel_radius,
            axle: self.up.cross(self.heading),
        }
    }

    pub fn hub(&self, definition: &Definition, compression: f64) -> DVec3 {
        self.mount + self.up * (compression - definition.suspension_travel)
    }

    /// How the tyre stands on a plane, however far it has to reach.
    #[inline]
    fn reach(&self, definition: &Definition, point: DVec3, normal: DVec3) -> Option<Touch> {
        let uprightness = normal.dot(self.up);
        if uprightness < LEAST_UPRIGHTNESS {
            return None;
        }
        let foot = self.mount + self.tread(definition).foot(normal);
        let drop = ((foot - point).dot(normal) / uprightness).max(-definition.wheel_radius);
        Some(Touch {
            plane: 0,
            partner: None,
            point: foot - self.up * drop,
            normal,
            compression: definition.suspension_travel - drop,
        })
    }
}

#[derive(Clone, Copy)]
pub struct Touch {
    /// Which of the site's planes it is on, and another that shares the load.
    pub plane: usize,
    pub partner: Option<usize>,
    pub point: DVec3,
    pub normal: DVec3,
    pub compression: f64,
}

/// Plain ground is one plane. Any other is convex pieces, whose planes only carry them along
/// and tell how the ground lies under the hub.
#[derive(Default)]
pub struct Site<'a> {
    pub planes: SmallVec<[Plane; 1]>,
    /// Each with the index of its plane.
    pub pieces: Vec<(Convex<'a>, usize)>,
    /// Where the wheel last stood.
    pub touch: Option<Touch>,
}

impl Site<'_> {
    /// Lets the wheel down until it touches, from where it last stood or else from the top.
    #[inline]
    pub fn lower(&mut self, definition: &Definition, strut: &Strut) {
        let touch = match (self.planes.first(), self.pieces.is_empty()) {
            (None, _) => None,
            (Some(plane), true) => strut.reach(definition, plane.point, plane.normal),
            _ => self.lower_on_pieces(definition, strut),
        };
        self.touch = touch.filter(|touch| touch.compression >= -definition.suspension_travel);
    }

    /// Newton's method: each piece stands in as the plane in which it faces the tyre.
    fn lower_on_pieces(&mut self, definition: &Definition, strut: &Strut) -> Option<Touch> {
        let (travel, softness) = (
            definition.suspension_travel,
            SOFTNESS * definition.wheel_radius,
        );
        let mut compression = self.touch.map_or(travel, |old| old.compression.min(travel));
        let mut highest = SmallVec::new();
        for _ in 0..8 {
            self.find_highest(definition, strut, compression, &mut highest);
            let next = highest.first()?.0.compression.min(travel);
            if next < -travel || (next - compression).abs() < softness {
                break;
            }
            compression = next;
        }
        let (mut touch, point) = highest[0];
        // With one at a time, a wheel that rests in a gap would rattle between its edges. A seam
        // is no second contact: it lies in the plane of the first.
        let stands_out = |(other, at): &&(Touch, DVec3)| {
            let offset = *at - point;
            offset.dot(touch.normal).min(-offset.dot(other.normal)) > 0.01 * softness
        };
        let others = highest[1..].iter().filter(stands_out);
        if let Some((other, _)) = others.max_by(|a, b| a.0.compression.total_cmp(&b.0.compression))
        {
            let share = (1.0 - (touch.compression - other.compression) / softness).max(0.0) / 2.0;
            touch.normal = touch.normal.lerp(other.normal, share).normalize();
            touch.point = touch.point.lerp(other.point, share);
            touch.partner = Some(other.plane);
        }
        Some(touch)
    }

    /// The piece that lifts the wheel most, then those that come close, each with its own point.
    fn find_highest(
        &mut self,
        definition: &Definition,
        strut: &Strut,
        compression: f64,
        highest: &mut SmallVec<[(Touch, DVec3); 4]>,
    ) {
        let (tread, hub) = (strut.tread(definition), strut.hub(definition, compression));
        let softness = SOFTNESS * definition.wheel_radius;
        let (mut top, mut winner) = (-definition.suspension_travel, 0);
        highest.clear();
        for (index, &(ref shape, plane)) in self.pieces.iter().enumerate() {
            let limit = (compression - top + softness).max(0.0);
            let Some(found) = self.planes[plane].facing(tread, hub, shape, limit) else {
                continue;
            };
            let touch = strut.reach(definition, found.point, found.normal);
            if let Some(touch) = touch.filter(|touch| touch.compression > top - softness) {
                highest.push((Touch { plane, ..touch }, found.point));
                if touch.compression > top {
                    (top, winner) = (touch.compression, index);
                    let last = highest.len() - 1;
                    highest.swap(0, last);
                }
            }
        }
        // It will most likely win again, which rules out the others soonest.
        self.pieces.swap(0, winner);
    }
}
