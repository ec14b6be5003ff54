//! Cuts a step into pieces for the blows between moving bodies that one step would get wrong.

use rapier3d::parry::bounding_volume::BoundingVolume;
use rapier3d::pipeline::ModifiableManifold;
use rapier3d::prelude::*;

use super::scout::{meeting, traveller};
use super::watch::{CROWD, Lookout};
use crate::core::Core;
use crate::core::assembly::Tag;
use crate::core::body::{Care, Fitted, Slot};
use crate::core::pace::{Effort, Reason, at_least};
use crate::geometry::pieces;

/// Two bodies of like size share one point for their lever arms, which is right for neither while
/// they are apart. From this travel on, in radii, they are brought together in shorter pieces.
const GLANCING: f32 = 0.5;
const GLANCING_PIECE: f32 = 0.15;
/// The solver bounces each pair once in a piece, so a blow runs down a row by one body in each.
pub const BOUNCY: f32 = 0.3;
const ROW_PIECE: f32 = 0.05;
/// From this ratio of masses, a blow takes many rounds to get through the lighter body.
const HEAVY: f32 = 8.0;
const MOST_ROUNDS: usize = 128;
const AFTERMATH: u64 = 2;
/// A heavy body slower than this, in m/s, is a load and not a blow.
const GENTLE: f32 = 0.2;
const MOST_PIECES: usize = 32;
/// The solver brakes for what is just beyond the step, so we look this many steps ahead.
const AHEAD: f32 = 1.4;

#[derive(Default)]
pub struct Impacts {
    pub pieces: usize,
    pub stiffness: f32,
    /// The speed of the fastest blow that is passed down a row of bouncy bodies, in m/s.
    pub row_speed: f32,
    /// The light bodies under a blow.
    crushed: Vec<(Slot, usize)>,
}

impl Lookout {
    /// A blow is not over until the solver has let go of it, which takes a few steps more.
    pub fn follow_impacts(&mut self, core: &mut Core, impacts: &Impacts) {
        let step = core.tracks.step();
        self.row_speed = impacts.row_speed;
        for &(slot, rounds) in &impacts.crushed {
            let rounds = rounds.max(core.asked(slot, Reason::Impact).rounds);
            core.ask(slot, Reason::Impact, Effort::rounds(rounds));
            self.crushed.insert(core.bodies[slot].id, step + AFTERMATH);
        }
        self.crushed.retain(|id, until| {
            if let Some(slot) = core.bodies.find(*id).filter(|_| step > *until) {
                core.ask(slot, Reason::Impact, Effort::default());
            }
            step <= *until
        });
    }
    /// All this slows every body, so a large world does without.
    pub fn foresee_impacts(&self, core: &Core, movers: &[Slot]) -> Impacts {
        let (mut impacts, bounds) = (Impacts::default(), self.loads.extremes);
        for &slot in movers.iter().filter(|_| movers.len() <= CROWD) {
            let (body, watch) = (&core.bodies[slot], &self[slot]);
            let (travel, is_fast) = (watch.travel.length(), watch.care == Care::Foreseen);
            let may_matter = is_fast && travel > GLANCING * bounds.thinnest / 4.0
                || travel > GENTLE * core.dt() && body.mass.mass() > HEAVY * bounds.lightest
                || watch.has_odd_material && travel > 1e-4;
            if may_matter && body.is_free() {
                for part in &body.parts {
                    self.foresee_blows(core, slot, part, &mut impacts);
                }
            }
        }
        impacts
    }

    fn foresee_blows(&self, core: &Core, slot: Slot, part: &Fitted, impacts: &mut Impacts) {
        let dt = AHEAD * core.dt();
        let own = traveller(core, core.collider(part), dt);
        let path = self.path(core, slot, part);
        let path = path.merged(&path.translated(own.travel - self[slot].travel));
        for other in meeting(core, part, &path).map(|other| traveller(core, other, dt)) {
            let (struck, travel) = (other.tag.slot, own.travel.distance(other.travel));
            if !core.bodies[struck].is_dynamic() || !pieces::is_solid(own.shape) {
                continue;
            }
            let [one, two] = [&self[slot], &self[struck]];
            let material = &core.bodies[struck].parts[other.tag.part as usize].material;
            let radius = one.radius.min(two.radius);
            let glances =
                travel > AHEAD * GLANCING * radius && one.radius.max(two.radius) <= 4.0 * radius;
            let is_row = part.material.restitution_with(material) > BOUNCY
                && [(slot, struck), (struck, slot)]
                    .into_iter()
                    .any(|(body, beside)| has_other(core, body, beside, RigidBody::is_dynamic));
            let ratio = core.rb(slot).mass() * core.bodies[struck].mass.inv_mass;
            let crushes =
                ratio > HEAVY && travel > GENTLE * dt && has_other(core, struck, slot, |_| true);
            if !(glances || is_row || crushes) {
                continue;
            }
            let Some(strike) = own.strike(&other, 0.0) else {
                continue;
            };
            let mut cut = |travel: f32, longest: f32| {
                impacts.pieces = impacts
                    .pieces
                    .max(at_least(travel / AHEAD / longest, MOST_PIECES));
            };
            let closing = (other.travel - own.travel).dot(strike.normal);
            if closing < 0.05 * travel {
                continue;
            }
            if glances {
                cut(travel, GLANCING_PIECE * radius);
            }
            if is_row {
                cut(closing, ROW_PIECE * radius);
                impacts.row_speed = impacts.row_speed.max(closing / dt);
            }
            let is_backed = |(pair, _, third, is_first): (&ContactPair, u32, Tag, bool)| {
                let sign = if is_first { -1.0 } else { 1.0 };
                let mut normals = pair.solver_manifolds().iter().map(|m| m.data.normal * sign);
                third.slot != slot && normals.any(|normal| normal.dot(strike.normal) > 0.5)
            };
            // A short piece has few substeps in which to pass any blow on.
            if (crushes || glances && !is_row) && core.pairs_of(struck).any(is_backed) {
                impacts.stiffness = impacts.stiffness.max((ratio / two.thickness).sqrt());
                let rounds = at_least(4.0 * ratio.max(2.0), MOST_ROUNDS);
                impacts.crushed.push((struck, rounds));
            }
        }
    }
}

/// Whether the body is near one of this kind, other than `beside`.
fn has_other(core: &Core, slot: Slot, beside: Slot, is_kind: fn(&RigidBody) -> bool) -> bool {
    (core.pairs_of(slot))
        .any(|(_, _, other, _)| other.slot != beside && is_kind(core.rb(other.slot)))
}

/// Lets an idle pair of bouncy bodies overlap for a piece, so that a blow on one of them is over
/// before it is passed on.
pub fn let_blow_finish(patch: &mut ModifiableManifold, rbs: [&RigidBody; 2], speed: f32, dt: f32) {
    let closing = (rbs[0].linvel() - rbs[1].linvel()).dot(*patch.normal);
    let points = patch.manifold.points.iter();
    let load = points.map(|point| point.data.impulse).sum::<f32>() / dt;
    if !rbs.iter().all(|rb| rb.is_dynamic()) {
        return;
    }
    if closing < -0.05 * speed {
        // The solver would start from the blow that parted them, and pass it on once more.
        patch.solver_contacts.clear();
    } else if closing < 0.05 * speed && load < rbs[0].mass().min(rbs[1].mass()) {
        (patch.solver_contacts.iter_mut()).for_each(|contact| contact.dist += 2.0 * speed * dt);
    }
}
