//! How finely a tree's step is solved. Beside a multibody, the engine gives that to all bodies.

use super::model::{Link, Stance};
use super::tree::Tree;
use crate::core::Core;
use crate::core::body::{Slot, Way};
use crate::core::pace::{Effort, FINEST, at_least};

/// That of contacts of 120 Hz, with substeps of 1/960 s. Softer ones let fingers sink into what
/// they hold, and longer ones drain a swing.
pub const STIFFNESS: usize = 16;
/// The solver starts motors, limits, friction and mimics afresh in each substep.
const ROUNDS: usize = 15;
/// A limit acts only once it is passed. A substep may pass it by this share of the range, within
/// bounds in m or rad.
const OVERSHOOT: (f64, f64, f64) = (0.02, 0.002, 0.04);
/// Contacts are foreseen from the speed that a link has. In one piece, it may get this share of its
/// thickness farther than that says, within bounds in m.
const SURGE: (f32, f32, f32) = (0.25, 0.0025, 0.02);

/// A body's radius about its centre of mass, and its thickness, in m.
pub type Size = (f32, f32);

impl Tree {
    pub(super) fn effort(&self, dt: f32) -> Effort {
        let for_limit = |(link, stance): (&Link, &Stance)| {
            let ([lower, upper], way) = (link.limits, stance.rate.x * f64::from(dt));
            let overshoot = (OVERSHOOT.0 * (upper - lower)).clamp(OVERSHOOT.1, OVERSHOOT.2);
            let arrives = !(lower..=upper).contains(&(stance.position + 2.0 * way));
            if link.way.freedoms() == 1 && arrives {
                way.abs() / overshoot
            } else {
                0.0
            }
        };
        let for_limits = self
            .model
            .links
            .iter()
            .zip(&self.stances)
            .map(for_limit)
            .fold(0.0, f64::max);
        Effort {
            substeps: at_least(
                (59.9 * dt * STIFFNESS as f32).max(for_limits as f32),
                2 * FINEST,
            ),
            rounds: ROUNDS,
        }
    }

    /// Into how many pieces the coming step must be cut, for the speed that the joints may gain.
    pub(super) fn pieces(&self, core: &Core, size_of: impl Fn(Slot) -> Size) -> f32 {
        let (links, dt, mobilities) = (
            &self.model.links,
            f64::from(core.dt()),
            self.mobilities(core),
        );
        // How far each joint is from the farthest surface below it, and how far that may stray.
        let mut below = vec![(0.0_f32, f32::INFINITY); links.len()];
        let (mut strays, mut pieces) = (vec![0.0_f32; links.len()], 0.0_f32);
        for (index, link) in links.iter().enumerate().skip(1).rev() {
            let (anchor, own) = (link.frames[1].translation.as_vec3(), &mut below[index]);
            if let Some(slot) =
                self.slots[index].filter(|slot| !core.bodies[*slot].parts.is_empty())
            {
                let (radius, thickness) = size_of(slot);
                own.0 = own
                    .0
                    .max(anchor.distance(core.bodies[slot].mass.local_com) + radius);
                own.1 = own.1.min((SURGE.0 * thickness).clamp(SURGE.1, SURGE.2));
            }
            let ((reach, allowed), (jolt, mut gain)) = (*own, self.surges[index]);
            let lever = if link.way == Way::Slider { 1.0 } else { reach };
            if jolt != 0.0 && allowed.is_finite() {
                let (damping, cap) = self.servos[index].map_or((0.0, f64::INFINITY), |servo| {
                    (servo.damping(), 2.0 * servo.max_force)
                });
                let most = (jolt.abs() / damping).min(2.0 * link.dynamics.top_speed);
                let is_slight = most * dt * f64::from(lever) < f64::from(SURGE.1) / 4.0;
                gain += if is_slight {
                    most
                } else {
                    most.min(jolt.abs().min(cap) * mobilities(index) * dt)
                };
            }
            strays[index] += lever * (gain * dt / 2.0) as f32;
            pieces = pieces.max(strays[index] / allowed);
            let way = link.frames[0]
                .translation
                .distance(links[link.parent].frames[1].translation);
            let (parent, stray) = (&mut below[link.parent], strays[index]);
            *parent = (parent.0.max(reach + way as f32), parent.1.min(allowed));
            strays[link.parent] = strays[link.parent].max(stray);
        }
        pieces
    }

    /// Notes how the drives' uncapped efforts change by what `edit` does.
    pub fn jolt(
        &mut self,
        links: impl Iterator<Item = usize> + Clone,
        edit: impl FnOnce(&mut Self),
    ) {
        let add = |tree: &mut Self, sign: f64| {
            for link in links.clone() {
                let effort =
                    tree.servos[link].map_or(0.0, |servo| servo.wish(&tree.stances[link], || 1.0));
                tree.surges[link].0 += sign * effort;
            }
        };
        add(self, -1.0);
        edit(self);
        add(self, 1.0);
    }
}
