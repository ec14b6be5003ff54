//! One step of walking, climbing or falling.

use rapier3d::prelude::*;

use super::capsule::{ALIKE, Approach, Capsule, SLOP, TOUCHING};
use super::state::Controls;

/// What a character stands on.
#[derive(Clone, Copy)]
pub struct Footing {
    pub contact: Approach,
    /// The surface's own normal, which on an edge is not the contact's.
    pub normal: Vector,
    /// Whether it is held between faces that are each too steep. The normal is then their joint one.
    pub is_wedged: bool,
}

#[derive(Clone)]
pub struct Stride<'a> {
    pub capsule: &'a Capsule<'a>,
    pub step_height: f32,
    /// The cosine of the steepest walkable slope.
    pub flatness: f32,
    pub feet: Vector,
    /// What stopped or turned it on the way.
    pub hits: Vec<Approach>,
}

impl<'a> Stride<'a> {
    pub fn new(capsule: &'a Capsule<'a>, controls: &Controls, feet: Vector) -> Self {
        Self {
            capsule,
            step_height: controls.step_height,
            flatness: controls.flatness,
            feet,
            hits: Vec::new(),
        }
    }

    /// Moves through the air, and returns what it lands on.
    pub fn fly(&mut self, motion: Vector) -> Option<Footing> {
        let (up, rise) = (self.capsule.up, motion.dot(self.capsule.up));
        self.advance(motion - up * rise, up);
        // A lift that has caught up with it leaves it only rounding to rise by.
        self.fall(if rise < 1e-6 { rise.min(0.0) } else { rise })
    }

    /// Makes a level `motion` over the plane of `floor`. Walkable slopes take that plane's place,
    /// and steeper ones turn it along their foot.
    fn advance(&mut self, motion: Vector, mut floor: Vector) {
        let (up, freedom) = (self.capsule.up, self.capsule.freedom);
        let over = |floor: Vector, level: Vector| level - up * (level.dot(floor) / floor.dot(up));
        let (mut rest, mut way, mut wall) = (motion, over(floor, motion), None::<Vector>);
        for _ in 0..6 {
            way *= freedom;
            if way.length_squared() < 1e-14 {
                return;
            }
            let (share, hit) = self.capsule.sweep(self.feet, way, |_| true);
            self.feet += way * share;
            let Some(hit) = hit else {
                return;
            };
            self.hits.push(hit);
            rest *= 1.0 - share;
            let along = |floor: Vector, wall: Vector| {
                let foot = (floor * freedom).cross(wall * freedom);
                let way = foot.reject_from_normalized(up).normalize_or_zero();
                over(floor, way * rest.dot(way))
            };
            let digs = |way: Vector, wall: &Vector| way.dot(*wall) < -1e-3 * way.length();
            if self.is_walkable(hit.normal) && self.can_rise() {
                (floor, way) = (hit.normal, over(hit.normal, rest));
                way = (wall.filter(|wall| digs(way, wall))).map_or(way, |wall| along(floor, wall));
            } else {
                way = along(floor, hit.normal);
                if (wall.replace(hit.normal)).is_some_and(|last| digs(way, &last)) {
                    return;
                }
            }
        }
    }

    /// Walks from a footing on `ground`, whose contact is at `foothold`, and keeps to the ground.
    pub fn walk(&mut self, motion: Vector, ground: Vector, foothold: Vector) -> Option<Footing> {
        let (up, start) = (self.capsule.up, self.clone());
        if !self.can_rise() {
            return self.fly(motion);
        }
        let steepest = (1.0 - self.flatness * self.flatness).sqrt() / self.flatness;
        let drop = self.step_height.max(motion.length() * steepest) + TOUCHING;
        self.advance(motion, ground);
        let progress = |stride: &Self| (stride.feet - start.feet).dot(motion);
        let is_blocked = |stride: &Self| {
            let mut hits = stride.hits[start.hits.len()..].iter();
            hits.any(|hit| !start.is_walkable(hit.normal))
        };
        let tether = (start.feet, motion.length() + TOUCHING);
        if is_blocked(self) && self.step_height > 0.0 {
            let mut climb = start.clone();
            let rise = up * (self.step_height + (foothold - start.feet).dot(up).max(0.0) + SLOP);
            let rise = rise * self.capsule.freedom;
            let rise = rise * self.capsule.sweep(start.feet, rise, |_| true).0;
            climb.feet += rise;
            climb.advance(motion, up);
            let in_reach = |it: &Footing| self.is_in_reach(&it.contact, foothold);
            let footing = (climb.land(rise.length() + drop, foothold))
                .or_else(|| climb.sink(rise.length() + drop, tether).filter(in_reach));
            let is_ahead = progress(&climb) > progress(self) + 0.01 * motion.length_squared();
            if footing.is_some() && (is_ahead || !is_blocked(&climb)) {
                *self = climb;
                return footing;
            }
        }
        self.land(drop, foothold)
            .or_else(|| self.sink(drop, tether))
    }

    /// Rises or sinks by `distance`, sliding off what is too steep to stand on.
    fn fall(&mut self, distance: f32) -> Option<Footing> {
        let motion = self.capsule.up * distance;
        if distance <= 0.0
            && let Some(footing) = self.land(-distance, self.feet + motion)
        {
            return Some(footing);
        }
        self.feet = (self.capsule).slide(self.feet, motion, |_| true, &mut self.hits);
        if distance > 0.0 {
            return None;
        }
        (self.footing(self.feet, self.feet)).or_else(|| self.wedge(self.feet))
    }

    /// The best footing at `feet`. An edge serves if it is at most a step above `foothold`.
    pub fn footing(&self, feet: Vector, foothold: Vector) -> Option<Footing> {
        let up = self.capsule.up;
        let footings = self.capsule.near(feet, TOUCHING).filter_map(|contact| {
            let lean = contact.normal.dot(up);
            let beyond = match self.capsule.obstacles[contact.obstacle].is_flat_at(&contact) {
                true => Some(contact.normal),
                false if 0.01 < lean && lean < ALIKE => self.capsule.surface_beyond(&contact),
                false => None,
            };
            let surface = beyond.filter(|normal| self.is_walkable(*normal));
            let on_a_face = surface.is_some_and(|normal| normal.dot(contact.normal) > ALIKE);
            let in_reach = on_a_face || lean >= ALIKE || self.is_in_reach(&contact, foothold);
            let normal =
                surface.or(Some(contact.normal).filter(|normal| self.is_walkable(*normal)))?;
            let is_low = self.is_walkable(contact.normal) && self.step_height < self.capsule.radius;
            let is_seam = || {
                !on_a_face && lean < ALIKE && self.capsule.faces_over(&contact, feet).count() > 0
            };
            ((in_reach || is_low) && !is_seam()).then_some(Footing {
                contact,
                normal,
                is_wedged: false,
            })
        });
        footings.max_by(|a, b| {
            a.contact
                .normal
                .dot(up)
                .total_cmp(&b.contact.normal.dot(up))
        })
    }

    /// What it touches at `feet`, without the seams beside a face that it touches too.
    pub fn touched(&self, feet: Vector) -> Vec<Approach> {
        let mut near: Vec<Approach> = self.capsule.near(feet, TOUCHING).collect();
        near.sort_by(|a, b| a.gap.total_cmp(&b.gap));
        // A seam is seen at an angle, which makes it that much farther than the face.
        let least_cosine = self.capsule.radius / (self.capsule.radius + TOUCHING + SLOP);
        let mut kept = 0;
        for index in 0..near.len() {
            let (contact, slot) = (near[index], self.capsule.source(&near[index]).slot);
            let hides = |face: &Approach| {
                self.capsule.source(face).slot == slot
                    && face.normal.dot(contact.normal) > least_cosine
            };
            if !near[..kept].iter().any(hides) {
                near[kept] = contact;
                kept += 1;
            }
        }
        near.truncate(kept);
        near
    }

    /// The footing that steep faces give together, if it could not slide down between them.
    fn wedge(&self, feet: Vector) -> Option<Footing> {
        let (up, touched) = (self.capsule.up, self.touched(feet));
        let normals: Vec<Vector> = touched.iter().map(|contact| contact.normal).collect();
        let normal = self.joint_normal(&normals)?;
        let lean = |contact: &Approach| contact.normal.dot(up);
        let contact = (touched.into_iter().filter(|contact| lean(contact) > 0.01))
            .max_by(|a, b| lean(a).total_cmp(&lean(b)))?;
        // One face that is flat enough is an edge out of reach, or `footing` would have taken it.
        (!self.is_walkable(contact.normal)).then_some(Footing {
            contact,
            normal,
            is_wedged: true,
        })
    }

    /// The direction in which these faces together bear a weight, if it is a walkable one.
    fn joint_normal(&self, normals: &[Vector]) -> Option<Vector> {
        let up = self.capsule.up;
        let borne = up + self.capsule.free_way(-up, normals);
        (borne.length() > 0.01)
            .then(|| borne.normalize())
            .filter(|it| self.is_walkable(*it))
    }

    /// Slides down by at most `drop`, if that wedges it within `reach` of the line through `start`.
    fn sink(&mut self, mut drop: f32, (start, reach): (Vector, f32)) -> Option<Footing> {
        let (up, mut feet) = (self.capsule.up, self.feet);
        for _ in 0..6 {
            if let Some(footing) = self.wedge(feet) {
                let is_near = (feet - start).reject_from_normalized(up).length() <= reach;
                self.feet = if is_near { feet } else { self.feet };
                return is_near.then_some(footing);
            }
            let normals: Vec<Vector> = self.touched(feet).iter().map(|it| it.normal).collect();
            let way = self.capsule.free_way(-up, &normals);
            let motion = way * (drop / way.length_squared().max(1e-4));
            let (share, Some(_)) = self.capsule.sweep(feet, motion, |_| true) else {
                break;
            };
            (feet, drop) = (feet + motion * share, drop * (1.0 - share));
        }
        None
    }

    /// Comes down by at most `drop`, if that gives a footing.
    fn land(&mut self, drop: f32, foothold: Vector) -> Option<Footing> {
        let motion = self.capsule.up * self.capsule.freedom * -drop;
        let (share, hit) = self.capsule.sweep(self.feet, motion, |_| true);
        let feet = self.feet + motion * share;
        let footing = self
            .footing(feet, foothold)
            .filter(|_| hit.is_some() || drop < TOUCHING)?;
        self.feet = feet;
        Some(footing)
    }

    fn can_rise(&self) -> bool {
        (self.capsule.up * self.capsule.freedom).abs_diff_eq(self.capsule.up, 1e-4)
    }

    fn is_in_reach(&self, edge: &Approach, foothold: Vector) -> bool {
        (edge.point - foothold).dot(self.capsule.up) <= self.step_height + SLOP
    }

    pub fn is_walkable(&self, normal: Vector) -> bool {
        normal.dot(self.capsule.up) >= self.flatness
    }
}
