//! Getting a character out of the way of what has moved, before it takes its own step.
//!
//! Every move here is swept against the scenery. What it cannot get away from stays in it.

use rapier3d::prelude::*;

use super::capsule::{Approach, Capsule, Obstacle, Role, SLOP, Source, TOUCHING};
use super::cone::{free_part, shared_part};
use crate::core::Core;
use crate::core::body::Slot;

/// It slips out of a wedge only if that takes less than the inverse of this times the push.
pub const LEAST_SLANT: f32 = 0.25;
/// From this share of its radius on, an overlap no longer says which way is out.
const DEEP: f32 = 0.9;

pub struct Room<'a, 'b> {
    pub core: &'a Core,
    pub capsule: &'b mut Capsule<'a>,
    pub flatness: f32,
    pub floor: Option<Slot>,
    pub feet: Vector,
    pub shoves: Shoves,
}

/// What was done to it.
#[derive(Default)]
pub struct Shoves {
    pub hits: Vec<Approach>,
    /// How far kinematic bodies pushed it, and dynamic ones.
    pub driven: Vector,
    pub knocked: Vector,
    /// The parts of `driven` along the normals of the faces that pushed.
    pub pushes: Vec<Vector>,
    /// The bodies that it could not get away from.
    pub stuck: Vec<Slot>,
    pub is_crushed: bool,
    /// The kinematic ones that are now deep in it.
    pub crushers: Vec<Slot>,
    /// How far to put back the dynamic bodies that the engine took through it.
    pub setbacks: Vec<(Slot, Vector)>,
}

impl Room<'_, '_> {
    /// Lets what was deep in it pass, and sorts out the one-way surfaces.
    pub fn recall(&mut self, crushers: impl Iterator<Item = Slot>) {
        crushers.for_each(|slot| self.let_in(slot));
        let mut entered = Vec::new();
        for index in 0..self.capsule.obstacles.len() {
            let source = self.capsule.obstacles[index].source;
            if source.solid_side.is_none() {
                continue;
            }
            let near = self.capsule.approach(index, self.feet + source.travel);
            let obstacle = &mut self.capsule.obstacles[index];
            if near.gap <= -TOUCHING {
                obstacle.is_passable = true;
                entered.push((source.slot, source.part));
            } else if near.gap < TOUCHING && obstacle.is_solid_at(&near) {
                obstacle.give = self.capsule.radius;
            }
        }
        // From inside a shelf, its underside looks like a floor. Another shelf of the mesh is one.
        for obstacle in self.capsule.obstacles.iter_mut() {
            let part = (obstacle.source.slot, obstacle.source.part);
            obstacle.is_passable |= entered.contains(&part) && !obstacle.is_front();
        }
    }

    /// Turns the capsule about its feet until its axis is `up`, or as far as there is room.
    pub fn turn(&mut self, up: Vector) {
        let Capsule { radius, height, .. } = *self.capsule;
        if self.capsule.up.dot(up) < -0.01 {
            // Its ends are alike, so it can swap them on the spot.
            self.feet += self.capsule.up * height;
            self.capsule.up = -self.capsule.up;
        }
        let (from, swing) = (self.capsule.up, self.capsule.up.distance(up) * height);
        if swing > SLOP {
            let count = (3.0 * swing / radius).ceil().min(400.0);
            for done in 1..=count as u32 {
                let before = (self.feet, self.capsule.up);
                self.capsule.up = from.lerp(up, done as f32 / count).normalize();
                if !self.leave_scenery() {
                    (self.feet, self.capsule.up) = before;
                    return;
                }
            }
        }
        self.capsule.up = up;
    }

    /// Takes it along with its floor. What has moved itself is left to `dodge`.
    pub fn ride(&mut self, carry: Vector) {
        let floor = self.floor;
        let blocks =
            |it: &Obstacle| Some(it.source.slot) != floor && it.source.travel == Vector::ZERO;
        self.feet = (self.capsule).slide(self.feet, carry, blocks, &mut self.shoves.hits);
    }

    /// The part of a `flight` that it makes alongside some moving body, as in a jump on a train.
    pub fn convoy(&self, flight: Vector) -> Vector {
        let up = self.capsule.up;
        let sources = self.capsule.obstacles.iter().map(|it| it.source);
        (sources.filter(|source| source.travel != Vector::ZERO))
            .map(|source| {
                let [ours, theirs] = [flight, source.travel].map(|v| v.project_onto_normalized(up));
                shared_part(ours, theirs) + shared_part(flight - ours, source.travel - theirs)
            })
            .max_by(|a, b| a.length_squared().total_cmp(&b.length_squared()))
            .unwrap_or_default()
    }

    /// Lets each body that has moved push it, as that went from its old place to its new one.
    ///
    /// The capsule was at `start` before its ride, and means to go on by `intent`.
    pub fn dodge(&mut self, start: Vector, intent: Vector, mass: f32) {
        let carry = self.feet - start;
        let mut movers: Vec<Source> = (self.capsule.obstacles.iter().map(|it| it.source))
            .filter(|it| it.travel != Vector::ZERO && (it.is_pusher() || carry != Vector::ZERO))
            .collect();
        movers.dedup_by_key(|source| source.slot);
        for source in movers {
            // As that body sees it, the capsule comes from here.
            let mut from = start + source.travel;
            if source.role == Role::Driven {
                self.yield_to_driven(source, from);
                continue;
            }
            for _ in 0..3 {
                let path = self.feet - from;
                let is_it = |it: &Obstacle| it.source.slot == source.slot;
                let (share, Some(hit)) = self.capsule.sweep(from, path, is_it) else {
                    break;
                };
                from += path * share;
                self.shoves.hits.push(hit);
                self.capsule.obstacles[hit.obstacle].give = self.capsule.radius;
                let depth = -path.dot(hit.normal) * (1.0 - share);
                let is_clear = match source.role {
                    Role::Loose => {
                        let lead = intent.dot(hit.normal).max(0.0);
                        self.yield_to_loose(source, &hit, (depth, lead), -path, mass)
                    }
                    _ => self.hold_back(source, &hit, depth.min(-carry.dot(hit.normal))),
                };
                if !is_clear {
                    break;
                }
            }
        }
    }

    /// Leaves what it still overlaps, the scenery first.
    pub fn make_room(&mut self) {
        for _ in 0..6 {
            let overlaps = self.capsule.near(self.feet, -SLOP).filter(|near| {
                let source = self.capsule.source(near);
                source.role != Role::KeptOut && !self.shoves.stuck.contains(&source.slot)
            });
            let is_fixed = |near: &Approach| self.capsule.source(near).role == Role::Fixed;
            let first = |a: &Approach, b: &Approach| {
                (is_fixed(b).cmp(&is_fixed(a))).then(a.gap.total_cmp(&b.gap))
            };
            let Some(near) = overlaps.min_by(first) else {
                return;
            };
            let (source, up) = (self.capsule.source(&near), self.capsule.up);
            // Out of a floor straight up, or it would edge down a slope.
            let lean = near.normal.dot(up);
            let mut left = -near.gap;
            if lean >= self.flatness {
                left = self.give_way(source.role, None, up, left / lean) * lean;
            }
            left = self.give_way(source.role, None, near.normal, left);
            self.shoves.hits.push(near);
            self.note_stuck(source, left);
        }
    }

    /// Goes to where it would have slid to, had it come `from` there and the body stood still.
    fn yield_to_driven(&mut self, source: Source, from: Vector) {
        let (before, mut hits) = (self.feet, Vec::new());
        let is_it = |it: &Obstacle| it.source.slot == source.slot;
        let goal = self.capsule.slide(from, before - from, is_it, &mut hits);
        let (way, depth) = (goal - before).normalize_and_length();
        if hits.is_empty() {
            return;
        }
        let left = self.give_way(source.role, Some(source.slot), way, depth);
        self.shoves.driven += self.feet - before;
        for hit in &hits {
            self.capsule.obstacles[hit.obstacle].give = self.capsule.radius;
            let push = (self.feet - before).dot(hit.normal).max(0.0);
            self.shoves.pushes.push(hit.normal * push);
        }
        if left > SLOP {
            self.note_stuck(source, left - hits[0].gap.min(0.0));
        }
        self.shoves.hits.extend(hits);
    }

    /// The engine took the body on as if nothing were there, so the two share the `depth` as they
    /// will share their momentum. The capsule would have made `lead` of it by itself.
    fn yield_to_loose(
        &mut self,
        source: Source,
        hit: &Approach,
        (depth, lead): (f32, f32),
        travel: Vector,
        mass: f32,
    ) -> bool {
        let (core, normal, before) = (self.core, hit.normal, self.feet);
        let may_go_back = Some(source.slot) != self.floor && !core.is_jointed(source.slot);
        let most = match may_go_back {
            true => travel.dot(normal).min(source.travel.dot(normal)).max(0.0),
            false => 0.0,
        };
        let lean = self.floor.map_or(0.0, |_| normal.dot(self.capsule.up));
        let theirs = core.bodies[source.slot].mass.inv_mass;
        let share = theirs / (theirs + (1.0 - lean * lean).max(1e-6) / mass);
        let blow = depth - lead;
        let mut back = if blow > TOUCHING { blow * share } else { 0.0 }.min(most);
        let left = self.give_way(source.role, Some(source.slot), normal, depth - back);
        self.shoves.knocked += self.feet - before;
        self.note_stuck(source, left);
        back = (back + left).min(most);
        if back > SLOP / 2.0 {
            let shift = travel * (-back / travel.dot(normal));
            self.capsule.shift_body(source.slot, shift);
            self.shoves.setbacks.push((source.slot, shift));
        }
        back == 0.0 && left <= SLOP
    }

    /// What does not push it can still keep it from riding on, unless it is a load on its head.
    fn hold_back(&mut self, source: Source, hit: &Approach, depth: f32) -> bool {
        if hit.normal.dot(self.capsule.up) > -self.flatness {
            self.give_way(source.role, Some(source.slot), hit.normal, depth);
        }
        false
    }

    fn note_stuck(&mut self, source: Source, overlap: f32) {
        if overlap > TOUCHING {
            self.shoves.stuck.push(source.slot);
            self.shoves.is_crushed |= matches!(source.role, Role::Driven | Role::Fixed);
            if source.role == Role::Driven && overlap > DEEP * self.capsule.radius {
                self.let_in(source.slot);
            }
        }
    }

    fn let_in(&mut self, slot: Slot) {
        let obstacles = self.capsule.obstacles.iter_mut();
        (obstacles.filter(|it| it.source.slot == slot)).for_each(|it| it.is_passable = true);
        self.shoves.crushers.push(slot);
    }

    /// Returns whether it got clear.
    fn leave_scenery(&mut self) -> bool {
        for _ in 0..6 {
            let overlaps = self.capsule.near(self.feet, -SLOP);
            let overlaps = overlaps.filter(|near| self.capsule.source(near).role == Role::Fixed);
            let Some(near) = overlaps.min_by(|a, b| a.gap.total_cmp(&b.gap)) else {
                return true;
            };
            self.give_way(Role::Fixed, None, near.normal, -near.gap);
        }
        false
    }

    /// Gains `depth` along `normal`, sliding on what the pusher cannot push it into.
    /// Returns how much it fell short.
    fn give_way(&mut self, by: Role, pusher: Option<Slot>, normal: Vector, mut depth: f32) -> f32 {
        let floor = self.floor;
        let blocks = |Obstacle { source, .. }: &Obstacle| {
            let is_firm = match by {
                Role::Fixed => source.role == Role::Fixed,
                Role::Driven => source.role <= Role::Driven || Some(source.slot) == floor,
                _ => true,
            };
            is_firm && Some(source.slot) != pusher
        };
        let mut planes = self.capsule.lock_planes();
        for _ in 0..5 {
            let way = free_part(normal, &planes) * self.capsule.freedom;
            if depth <= 0.0 || way.length() < LEAST_SLANT {
                break;
            }
            let motion = way * (depth / way.dot(normal));
            let (share, hit) = self.capsule.sweep(self.feet, motion, blocks);
            self.feet += motion * share;
            depth *= 1.0 - share;
            planes.extend(hit.map(|hit| hit.normal));
            self.shoves.hits.extend(hit);
        }
        depth.max(0.0)
    }
}
