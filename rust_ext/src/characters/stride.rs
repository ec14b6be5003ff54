//! One step of walking, climbing or falling.

use rapier3d::prelude::*;

use super::capsule::{Approach, Capsule, Obstacle, SLOP};

/// Surfaces this near, in m, count as touched.
pub const TOUCHING: f32 = 0.005;

/// What a character stands on.
#[derive(Clone, Copy)]
pub struct Footing {
    pub contact: Approach,
    /// The surface's own normal, which on an edge is not the contact's.
    pub normal: Vector,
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

impl Stride<'_> {
    /// Leaves what it overlaps and is `shoved_by`.
    pub fn make_room(&mut self, shoved_by: impl Fn(&Obstacle) -> bool) {
        for _ in 0..4 {
            let overlaps = self.capsule.near(self.feet, -SLOP);
            let overlaps =
                overlaps.filter(|near| shoved_by(&self.capsule.obstacles[near.obstacle]));
            let Some(deepest) = overlaps.min_by(|a, b| a.gap.total_cmp(&b.gap)) else {
                return;
            };
            // Out of a floor straight up, or it would edge down a slope.
            let way = if self.is_walkable(deepest.normal) {
                self.capsule.up
            } else {
                deepest.normal
            };
            self.feet -= way * deepest.gap / way.dot(deepest.normal);
            self.hits.push(deepest);
        }
    }

    /// Moves as far as it can, along whatever is in the way.
    pub fn slide(&mut self, motion: Vector, blocks: impl Fn(&Obstacle) -> bool) {
        self.slide_by(motion, blocks, |motion, normal| {
            (motion.reject_from_normalized(normal), normal)
        });
    }

    /// Moves across gravity. Walkable slopes lift it, and steeper ones stop it like walls.
    pub fn advance(&mut self, motion: Vector) {
        let (up, flatness) = (self.capsule.up, self.flatness);
        self.slide_by(
            motion,
            |_| true,
            |motion, normal| {
                let (level, lean) = (motion.reject_from_normalized(up), normal.dot(up));
                if lean >= flatness {
                    return (level - up * (level.dot(normal) / lean), normal);
                }
                let wall = normal.reject_from_normalized(up).normalize_or(normal);
                (
                    if lean < 0.0 { level } else { motion }.reject_from_normalized(wall),
                    wall,
                )
            },
        );
    }

    /// Walks from a footing on `ground`, whose contact is at `foothold`, and keeps to the ground.
    pub fn walk(&mut self, motion: Vector, ground: Vector, foothold: Vector) -> Option<Footing> {
        let (up, start) = (self.capsule.up, self.clone());
        let steepest = (1.0 - self.flatness * self.flatness).sqrt() / self.flatness;
        let drop = self.step_height.max(motion.length() * steepest) + TOUCHING;
        self.advance(motion - up * (motion.dot(ground) / ground.dot(up)));
        let progress = |stride: &Self| (stride.feet - start.feet).dot(motion);
        let blocked = self.hits[start.hits.len()..]
            .iter()
            .any(|hit| !self.is_walkable(hit.normal));
        if blocked && self.step_height > 0.0 {
            let mut climb = start.clone();
            let rise = up * (self.step_height + (foothold - start.feet).dot(up).max(0.0) + SLOP);
            let rise = rise * self.capsule.sweep(start.feet, rise, |_| true).0;
            climb.feet += rise;
            climb.advance(motion);
            let footing = climb.land(rise.length() + drop, foothold);
            if footing.is_some()
                && progress(&climb) > progress(self) + 0.01 * motion.length_squared()
            {
                *self = climb;
                return footing;
            }
        }
        self.land(drop, foothold)
    }

    /// Rises or sinks by `distance`, sliding off what is too steep to stand on.
    pub fn fall(&mut self, distance: f32) -> Option<Footing> {
        let motion = self.capsule.up * distance;
        if distance <= 0.0
            && let Some(footing) = self.land(-distance, self.feet + motion)
        {
            return Some(footing);
        }
        let start = self.feet;
        self.slide(motion, |_| true);
        if distance > 0.0 {
            return None;
        }
        // Wedged between steep slopes it must count as standing, or it could never jump out.
        let wedged =
            self.hits.len() > 1 && distance < -TOUCHING && self.feet.distance(start) < 1e-5;
        let wedge = self.hits.last().filter(|_| wedged).map(|hit| Footing {
            contact: *hit,
            normal: self.capsule.up,
        });
        self.footing(self.feet, self.feet).or(wedge)
    }

    /// The best footing at `feet`. An edge serves if it is at most a step above `foothold`.
    pub fn footing(&self, feet: Vector, foothold: Vector) -> Option<Footing> {
        let up = self.capsule.up;
        let footings = self.capsule.near(feet, TOUCHING).filter_map(|contact| {
            let lean = contact.normal.dot(up);
            let beyond =
                (0.01 < lean && lean < 0.9999).then(|| self.capsule.surface_beyond(&contact));
            let surface = beyond.flatten().filter(|normal| self.is_walkable(*normal));
            let on_a_face = surface.is_some_and(|normal| normal.dot(contact.normal) > 0.9999);
            let in_reach = on_a_face
                || lean >= 0.9999
                || (contact.point - foothold).dot(up) <= self.step_height + SLOP;
            let normal =
                surface.or(Some(contact.normal).filter(|normal| self.is_walkable(*normal)))?;
            (in_reach || self.is_walkable(contact.normal) && self.step_height < self.capsule.radius)
                .then_some(Footing { contact, normal })
        });
        footings.max_by(|a, b| {
            a.contact
                .normal
                .dot(up)
                .total_cmp(&b.contact.normal.dot(up))
        })
    }

    /// Comes down by at most `drop`, if that gives a footing.
    fn land(&mut self, drop: f32, foothold: Vector) -> Option<Footing> {
        let motion = self.capsule.up * -drop;
        let (share, hit) = self.capsule.sweep(self.feet, motion, |_| true);
        let feet = self.feet + motion * share;
        let footing = self
            .footing(feet, foothold)
            .filter(|_| hit.is_some() || drop < TOUCHING)?;
        self.feet = feet;
        Some(footing)
    }

    fn is_walkable(&self, normal: Vector) -> bool {
        normal.dot(self.capsule.up) >= self.flatness
    }

    /// `deflect` turns the rest of the motion at a surface, and says which plane it followed.
    fn slide_by(
        &mut self,
        wanted: Vector,
        blocks: impl Fn(&Obstacle) -> bool,
        deflect: impl Fn(Vector, Vector) -> (Vector, Vector),
    ) {
        let (mut motion, mut last_plane) = (wanted, None::<Vector>);
        for _ in 0..5 {
            if motion.length_squared() < 1e-14 || motion.dot(wanted) <= 0.0 {
                return;
            }
            let (share, hit) = self.capsule.sweep(self.feet, motion, &blocks);
            self.feet += motion * share;
            let Some(hit) = hit else {
                return;
            };
            self.hits.push(hit);
            let plane;
            (motion, plane) = deflect(motion * (1.0 - share), hit.normal);
            if let Some(last) = last_plane
                .replace(plane)
                .filter(|last| motion.dot(*last) < -1e-7)
            {
                motion = motion.project_onto_normalized(last.cross(plane).normalize_or_zero());
            }
        }
    }
}
