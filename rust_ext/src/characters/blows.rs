//! What a character and the dynamic bodies that it touches do to each other.
//!
//! Either the engine keeps a body out of the capsule, as out of a wall, or it lets the body through
//! and the character gets out of the way. Here both end with the impulse that their masses call for.

use rapier3d::prelude::*;

use super::advance::grip;
use super::capsule::{Approach, Role};
use super::state::{Character, Ground};
use super::stride::Stride;
use crate::core::Core;
use crate::core::body::Slot;
use crate::core::pairs::{Brush, impulse_of};

/// A change of speed below this, in m/s, is not worth waking a body for.
const FAINT: f32 = 0.005;
/// From this speed on, in m/s, a body may bounce.
const BRISK: f32 = 1.0;

/// An impulse to deal out: to whom, where and what.
pub type Blow = (Slot, Vector, Vector);

/// The impulse that the engine has spent in this step on keeping one body out of the capsule.
#[derive(Clone, Copy)]
pub struct Knock {
    slot: Slot,
    part: u32,
    point: Vector,
    /// On the capsule.
    impulse: Vector,
}

/// Adds those of the engine's last step.
pub fn add_knocks(core: &Core, slot: Slot, knocks: &mut Vec<Knock>) {
    for (pair, _, other, is_first) in core.pairs_of(slot) {
        for manifold in pair.solver_manifolds() {
            let normal = manifold.data.normal * if is_first { -1.0 } else { 1.0 };
            for contact in &manifold.data.solver_contacts {
                let size = impulse_of(manifold, contact);
                if size <= 0.0 {
                    continue;
                }
                let (point, impulse) = (core.point_and_gap(manifold, contact).0, normal * size);
                match knocks.iter_mut().find(|knock| knock.slot == other.slot) {
                    Some(knock) => {
                        let share = size / (size + knock.impulse.length());
                        knock.point = knock.point.lerp(point, share);
                        knock.impulse += impulse;
                    }
                    None => knocks.push(Knock {
                        slot: other.slot,
                        part: other.part,
                        point,
                        impulse,
                    }),
                }
            }
        }
    }
}

/// Stands for all its contacts with one body.
#[derive(Clone, Copy)]
struct Meeting {
    slot: Slot,
    part: u32,
    point: Vector,
    /// Towards the character.
    normal: Vector,
    depth: f32,
    /// The size of the engine's impulse.
    knock: f32,
    is_touching: bool,
}

/// A character at the end of its step. Velocities are in m/s.
pub struct Encounter<'a> {
    pub core: &'a Core,
    pub slot: Slot,
    pub stride: &'a Stride<'a>,
    pub contacts: &'a [Approach],
    pub knocks: &'a [Knock],
    /// The bodies that it could not get away from.
    pub stuck: &'a [Slot],
    /// Its velocity before the step, without its walking.
    pub incoming: Vector,
    /// What its ground gives it, and what kinematic bodies push it at.
    pub carried: Vector,
    pub driven: Vector,
    pub gravity: Vector,
}

impl Encounter<'_> {
    /// Records the contacts, changes the character's momentum, and returns what the others get.
    pub fn settle(&self, character: &mut Character, brushes: &mut Vec<Brush>) -> Vec<Blow> {
        let (core, dt, mass) = (self.core, self.core.dt(), character.controls.mass);
        let (incoming, up) = (self.incoming + character.walking, self.stride.capsule.up);
        let (mut blows, mut strength) = (Vec::new(), character.controls.strength);
        let (mut stances, mut weight) = (Vec::new(), self.gravity * mass);
        brushes.clear();
        for meeting in self.meetings(incoming + self.gravity * dt) {
            let Meeting {
                slot,
                point,
                normal,
                ..
            } = meeting;
            let body = &core.bodies[slot];
            let mobility = mobility_at(core, slot, point, normal);
            let theirs = core.rb(slot).velocity_at_point(point).dot(normal)
                + self.fresh_knock(&meeting) * mobility;
            let approach_speed = (theirs - incoming.dot(normal)).max(0.0);
            let mut impulse = approach_speed / (1.0 / mass + mobility);
            if character.ground.is_some_and(|ground| ground.id == body.id) {
                impulse += mass * self.gravity.length() * dt;
                blows.extend(self.land_on(&meeting, mass));
            } else if body.is_dynamic() {
                let (shared, is_firm) = self.share_momentum(character, &meeting, &mut blows);
                let push = self.push(character, &meeting, &mut strength, &mut blows);
                impulse = shared + push;
                stances.extend(meeting.is_touching.then_some((body.id, is_firm)));
                // A blow is left out: the ground's recoil would feed back into the next one.
                let most = core.gravity_of(slot).length() * core.rb(slot).mass();
                weight -= up * (-normal.dot(up) * shared / dt).min(most).max(0.0);
            }
            brushes.push(Brush {
                id: body.id,
                part: meeting.part,
                point,
                normal,
                depth: meeting.depth,
                impulse,
                approach_speed,
            });
        }
        character.stances = stances;
        let is_dynamic = |ground: &Ground| core.bodies[core.bodies.slot(ground.id)].is_dynamic();
        character.press = (character.ground.filter(is_dynamic))
            .map(|ground| (ground.id, self.stride.feet + ground.foothold, weight));
        blows
    }

    /// For each body the engine's contact, or else the one that is most against `way`.
    fn meetings(&self, way: Vector) -> Vec<Meeting> {
        let own = |contact: &Approach| {
            let source = self.stride.capsule.source(contact);
            Meeting {
                slot: source.slot,
                part: source.part,
                point: contact.point,
                normal: contact.normal,
                depth: (-contact.gap).max(0.0),
                knock: 0.0,
                is_touching: true,
            }
        };
        let mut meetings: Vec<Meeting> = self.contacts.iter().map(own).collect();
        meetings.sort_by(|a, b| {
            (a.slot.cmp(&b.slot)).then(a.normal.dot(way).total_cmp(&b.normal.dot(way)))
        });
        meetings.dedup_by_key(|meeting| meeting.slot);
        for knock in self.knocks {
            let Some(normal) = knock.impulse.try_normalize() else {
                continue;
            };
            let known = meetings.iter().position(|it| it.slot == knock.slot);
            let known = known.map(|index| meetings.remove(index));
            meetings.push(Meeting {
                slot: knock.slot,
                part: knock.part,
                point: knock.point,
                normal,
                depth: known.map_or(0.0, |it| it.depth),
                knock: knock.impulse.length(),
                is_touching: known.is_some(),
            });
        }
        meetings
    }

    /// The engine keeps a sleeper's last impulse.
    fn fresh_knock(&self, meeting: &Meeting) -> f32 {
        match self.core.rb(meeting.slot).is_sleeping() {
            true => 0.0,
            false => meeting.knock,
        }
    }

    fn land_on(&self, meeting: &Meeting, mass: f32) -> Option<Blow> {
        let (core, slot, point, normal) = (self.core, meeting.slot, meeting.point, meeting.normal);
        let mobility = mobility_at(core, slot, point, normal);
        let theirs = core.rb(slot).velocity_at_point(point).dot(normal);
        let impulse = match self.stuck.contains(&slot) && mobility > 0.0 {
            true => theirs / mobility,
            false => (theirs - self.incoming.dot(normal)) / (1.0 / mass + mobility),
        };
        (impulse * mobility > 0.1).then_some((slot, point, -normal * impulse))
    }

    /// Returns the impulse between the two, and whether the engine should keep the body out next.
    fn share_momentum(
        &self,
        character: &mut Character,
        meeting: &Meeting,
        blows: &mut Vec<Blow>,
    ) -> (f32, bool) {
        let (core, slot, point, normal) = (self.core, meeting.slot, meeting.point, meeting.normal);
        let (own, body, mass) = (
            &core.bodies[self.slot],
            &core.bodies[slot],
            character.controls.mass,
        );
        let was_firm = !own.handles_contact_with(body);
        let (knock, mobility) = (
            self.fresh_knock(meeting),
            mobility_at(core, slot, point, normal),
        );
        // Speeds are along the normal, and against the capsule as the engine moved it.
        let drift = core.rb(self.slot).linvel();
        let theirs = (core.rb(slot).velocity_at_point(point) - drift).dot(normal);
        let unthrown = (self.carried + self.driven - drift).dot(normal)
            + character.walking.dot(normal).max(0.0);
        let ours = unthrown + character.momentum.dot(normal);
        let mut closing = theirs + knock * mobility - ours;
        if was_firm && knock == 0.0 && ours > -FAINT {
            return (meeting.knock, ours < FAINT);
        }
        let rebound = if knock > 0.0 { (-theirs).max(0.0) } else { 0.0 };
        let is_new = character.stances.iter().all(|stance| stance.0 != body.id);
        closing += if is_new && closing > BRISK {
            // It gives like flesh: only what is lighter bounces, and the more the lighter.
            let theirs = &body.parts[meeting.part as usize].material;
            let bounce = own.parts[0].material.restitution_with(theirs) * closing;
            bounce * (1.0 - core.rb(slot).mass() / mass).max(0.0)
        } else {
            rebound
        };
        let mut way = self.way_out(character, normal);
        if mobility > 0.0 && self.is_held(character, way * (closing / mobility)) {
            way = Vector::ZERO;
        }
        let both = mobility + way.dot(normal) / mass;
        let impulse = if both > 0.0 {
            closing.max(0.0) / both
        } else {
            0.0
        };
        character.momentum = (character.momentum + way * (impulse / mass)).clamp_length_max(1e6);
        if (knock - impulse).abs() * mobility > FAINT || way != Vector::ZERO {
            blows.push((slot, point, normal * (knock - impulse)));
        }
        let retreats = unthrown + character.momentum.dot(normal) > FAINT;
        let is_pressed = was_firm || impulse > 0.0 && theirs > 0.0 || self.stuck.contains(&slot);
        (impulse, is_pressed && !retreats)
    }

    /// The part of a push along `normal` that neither its ground nor the scenery takes.
    fn way_out(&self, character: &Character, normal: Vector) -> Vector {
        let capsule = self.stride.capsule;
        let is_firm = |contact: &&Approach| {
            let is_leaving = character.momentum.dot(contact.normal) > FAINT;
            capsule.source(contact).role <= Role::Driven && !is_leaving
        };
        let firm = self.contacts.iter().filter(is_firm);
        let mut planes: Vec<Vector> = firm.map(|contact| contact.normal).collect();
        if character.ground.is_some() && self.gravity != Vector::ZERO {
            planes.retain(|normal| !self.stride.is_walkable(*normal));
            planes.extend([capsule.up, -capsule.up]);
        }
        capsule.free_way(normal, &planes)
    }

    /// Whether the ground's grip takes up all of this impulse.
    fn is_held(&self, character: &Character, impulse: Vector) -> bool {
        let is_still = character.momentum == Vector::ZERO && self.gravity != Vector::ZERO;
        character.ground.is_some_and(|ground| {
            let most = grip(self.core, self.slot, &ground)[0] * character.controls.mass;
            is_still && impulse.length() <= most * self.core.dt()
        })
    }

    /// Pushes a body that it walks against. Returns the impulse.
    fn push(
        &self,
        character: &Character,
        meeting: &Meeting,
        strength: &mut f32,
        blows: &mut Vec<Blow>,
    ) -> f32 {
        let (core, slot, up) = (self.core, meeting.slot, self.stride.capsule.up);
        let (rb, dt) = (core.rb(slot), core.dt());
        // At the height of its centre of mass, so that a crate slides and does not topple.
        let point =
            meeting.point + (rb.center_of_mass() - meeting.point).project_onto_normalized(up);
        let way = (-meeting.normal).reject_from_normalized(up);
        let is_load = self.stride.is_walkable(-meeting.normal) && meeting.knock > 0.0;
        let way = way.normalize_or_zero();
        let lag = (character.walking + self.carried - rb.velocity_at_point(point)).dot(way);
        if is_load || !meeting.is_touching || character.walking.dot(way) <= 0.0 || lag <= 0.0 {
            return 0.0;
        }
        let force = (lag / mobility_at(core, slot, point, way) / dt).min(*strength);
        *strength -= force;
        blows.push((slot, point, way * force * dt));
        force * dt
    }
}

/// The speed that a unit impulse along `way` at `point` gives that point of the body.
fn mobility_at(core: &Core, slot: Slot, point: Vector, way: Vector) -> f32 {
    if !core.bodies[slot].is_dynamic() {
        return 0.0;
    }
    let rb = core.rb(slot);
    crate::mass::mobility(rb, way, (point - rb.center_of_mass()).cross(way)).max(0.0)
}
