//! The contacts of two colliders. The larger is the host, and all is worked out in its frame.

use rapier3d::glamx::DVec3;
use rapier3d::parry::bounding_volume::BoundingVolume;
use rapier3d::prelude::{Aabb, Shape};

use super::approach::Approach;
use super::meeting::Meeting;
use super::patch::Patch;
use super::wedge::{self, Overlap};
use crate::geometry::convex::{Convex, Frame};
use crate::geometry::pieces;

/// Patches whose normals are within 2.5° are solved as one.
const SAME_PATCH: f64 = 0.999;
/// This many, facing different ways, hold any body in place.
const MOST_PATCHES: usize = 12;

pub struct Pair<'a> {
    pub host: &'a dyn Shape,
    pub guest: &'a dyn Shape,
    /// The guest's.
    pub frame: Frame,
    /// Shapes that are farther apart than this, and not approaching, have no contact.
    pub margin: f64,
    pub approach: &'a Approach,
    pub earlier: &'a [Earlier],
}

/// A patch of the last step.
pub struct Earlier {
    pub normal: DVec3,
    pub depth: f64,
    pub is_loaded: bool,
}

impl<'a> Pair<'a> {
    /// Each has at most four points. The flag says that the first must be solved first.
    pub fn patches(&self, mut each: impl FnMut(&Patch, bool)) {
        let whole = Convex::of(self.host, Frame::IDENTITY);
        if let (Some(host), Some(guest)) = (&whole, &Convex::of(self.guest, self.frame)) {
            let guess = self
                .earlier
                .first()
                .map_or(DVec3::ZERO, |patch| patch.normal);
            if let Some(patch) = &mut Meeting::patch(self, host, guest, guess) {
                self.finish(patch, &mut each);
            }
            return;
        }
        let (mut found, mut overlaps) = (Vec::new(), Vec::new());
        let is_solid = pieces::is_solid(self.host);
        pieces::all(self.guest, self.frame, |guest| {
            let mut meet = |host: &Convex<'a>| {
                if let Some(patch) = Meeting::patch(self, host, guest, DVec3::ZERO) {
                    if is_solid && patch.least_gap() < 0.0 {
                        overlaps.push(Overlap {
                            host: *host,
                            guest: *guest,
                            index: found.len(),
                        });
                    }
                    found.push(patch);
                }
            };
            match &whole {
                Some(host) => meet(host),
                None => pieces::near(self.host, Frame::IDENTITY, &self.path_of(guest), meet),
            }
        });
        let apart = std::iter::once_with(|| {
            pieces::middle(self.guest, self.frame) - pieces::middle(self.host, Frame::IDENTITY)
        });
        let hints = self
            .earlier
            .iter()
            .map(|patch| patch.normal)
            .chain(apart.filter_map(DVec3::try_normalize));
        wedge::free(&mut found, &overlaps, hints);
        for patch in &mut self.merged(found) {
            self.finish(patch, &mut each);
        }
    }

    /// Bounds of all that a piece of the guest may touch in this step.
    fn path_of(&self, guest: &Convex) -> Aabb {
        // Tight bounds pay only where they rule out many triangles.
        let start = match pieces::is_solid(self.host) || !self.guest.is_convex() {
            true => pieces::loose_bounds(guest),
            false => pieces::bounds(guest),
        };
        let end = start.translated(self.approach.travel.as_vec3());
        let around = self.margin + self.approach.swing + self.approach.sideways;
        start.merged(&end).loosened(around as f32)
    }

    fn merged(&self, mut found: Vec<Patch>) -> Vec<Patch> {
        if found.len() <= 1 {
            return found;
        }
        let urgency = |patch: &Patch| patch.least_gap() - self.approach.closing(patch.normal);
        found.sort_by(|a, b| urgency(a).total_cmp(&urgency(b)));
        let mut merged: Vec<Patch> = Vec::new();
        for patch in found {
            // Planes that a fast body crosses one after another steer it differently.
            let is_same = |other: &&mut Patch| {
                other.normal.dot(patch.normal) > SAME_PATCH
                    && (other.normal - patch.normal).dot(self.approach.coast).abs() < 0.0002
            };
            if let Some(same) = merged.iter_mut().find(is_same) {
                same.absorb(&patch);
            } else {
                merged.push(patch);
            }
        }
        if merged.len() > MOST_PATCHES {
            self.spread(&mut merged);
        }
        // Solved in the order in which they are met, the facets of a curve each take little speed.
        if self.approach.is_foreseen {
            merged.sort_by(|a, b| a.least_gap().total_cmp(&b.least_gap()));
        }
        merged
    }

    /// Keeps the first, and then those that are nearest and most unlike the ones already kept.
    fn spread(&self, patches: &mut Vec<Patch>) {
        for kept in 1..MOST_PATCHES {
            let worth = |patch: &Patch| {
                let likeness = patches[..kept]
                    .iter()
                    .fold(-1.0, |most, other| other.normal.dot(patch.normal).max(most));
                let lateness = (patch.least_gap() - self.approach.closing(patch.normal)).max(0.0);
                let loyalty = if self.bore(patch.normal, SAME_PATCH) {
                    4.0
                } else {
                    1.0
                };
                loyalty * (1.0 - likeness) / (lateness + 0.0002)
            };
            let best = (kept..patches.len())
                .map(|at| (worth(&patches[at]), at))
                .reduce(|a, b| if b.0 > a.0 { b } else { a });
            patches.swap(kept, best.map_or(kept, |best| best.1));
        }
        patches.truncate(MOST_PATCHES);
    }

    /// Whether the last step pushed along a normal that is within this cosine of `normal`.
    pub fn bore(&self, normal: DVec3, cosine: f64) -> bool {
        self.earlier
            .iter()
            .any(|patch| patch.is_loaded && patch.normal.dot(normal) > cosine)
    }

    /// Friction acts at the mean of a patch's points, so those yet to come down get their own.
    fn finish(&self, patch: &mut Patch, each: &mut impl FnMut(&Patch, bool)) {
        let level = patch.least_gap().max(0.0) + (0.4 * patch.size).clamp(0.003, self.margin);
        let later = patch
            .split_off_above(level)
            .filter(|_| self.approach.is_foreseen);
        patch.keep_four();
        let leads = self.approach.center_flat_landing(patch);
        each(patch, leads);
        if let Some(mut later) = later {
            later.keep_four();
            each(&later, false);
        }
    }
}
