//! One character's step: it turns upright, rides, is pushed, walks or falls, and then pushes back.

use rapier3d::prelude::*;

use super::blows::{Blow, Encounter, Knock};
use super::capsule::{Capsule, Role};
use super::cone::{free_part, shared_part};
use super::room::{Room, Shoves};
use super::state::{Character, Controls, Ground};
use super::stride::{Footing, Stride};
use super::surroundings::{LEAST_REACH, Streak, Surroundings, carriage};
use super::touch;
use crate::core::Core;
use crate::core::body::{Slot, Velocity};
use crate::core::pairs::Brush;

/// How fast ground with a friction of 1 brakes a character that was thrown along it, in m/s².
const GRIP: f32 = 20.0;

pub struct Outcome {
    pub pose: Pose,
    pub blows: Vec<Blow>,
    pub setbacks: Vec<(Slot, Vector)>,
}

/// What a step starts from.
pub struct Mover<'a> {
    pub core: &'a Core,
    pub slot: Slot,
    pub start: Pose,
    pub streaks: &'a [Streak],
    pub knocks: &'a [Knock],
}

/// As it was told, or against gravity or, without any, as it stands.
pub fn up_of(core: &Core, slot: Slot, controls: &Controls) -> Vector {
    let own = || core.rb(slot).rotation() * Vector::Y;
    (controls.up).unwrap_or_else(|| (-core.field_at(slot)).try_normalize().unwrap_or_else(own))
}

/// 1 along each axis that is not locked, and else 0.
pub fn freedom_of(core: &Core, slot: Slot) -> Vector {
    let locks = core.bodies[slot].settings.locks;
    Vector::from_array([0, 1, 2].map(|axis| f32::from(locks >> axis & 1 == 0)))
}

impl<'a> Mover<'a> {
    pub fn advance(&self, character: &mut Character, brushes: &mut Vec<Brush>) -> Outcome {
        let (core, controls, dt) = (self.core, character.controls, self.core.dt());
        let (mut capsule, feet, shoves) = self.stand_up(character);
        let (up, freedom) = (capsule.up, capsule.freedom);
        let gravity = self.gravity(up, &controls);
        let pull = (gravity + self.thrust(&controls)) * freedom;
        let level = |v: Vector| match gravity == Vector::ZERO {
            true => v * freedom,
            false => v.reject_from_normalized(up) * freedom,
        };
        // Gravity may have turned since it found its footing, and the ground may have gone.
        let floor = (character.ground)
            .filter(|ground| ground.normal.dot(up) >= controls.flatness)
            .and_then(|ground| core.bodies.find(ground.id))
            .filter(|slot| !shoves.crushers.contains(slot));
        let ground = floor.and(character.ground);
        follow_turn(character, up, ground.is_some(), level);
        character.momentum *= freedom;

        let leaps = (character.momentum + pull * dt).dot(up) > 0.0 || gravity == Vector::ZERO;
        let stays_on = ground.filter(|_| !leaps);
        let rate = match stays_on.or(ground.filter(|_| gravity == Vector::ZERO)) {
            Some(_) => controls.acceleration,
            None => controls.air_acceleration,
        };
        character.walking = (character.walking).move_towards(level(controls.walk), rate * dt);
        let belt = ground.map_or(Vector::ZERO, |ground| ground.belt(core) * freedom);
        let before = character.momentum;
        let (thrown, own) = match stays_on {
            Some(ground) => {
                let skid = self.skid(&ground, level(before), level(pull));
                character.momentum = skid.0;
                (skid.1, level(belt))
            }
            None => {
                character.momentum += pull * dt;
                (before + pull * (dt / 2.0), belt)
            }
        };
        let intent = (character.walking + thrown + own) * dt;

        let (carry, turn) = carriage(core, floor, feet);
        let mut room = Room {
            core,
            capsule: &mut capsule,
            flatness: controls.flatness,
            floor,
            feet,
            shoves,
        };
        let convoy = floor.map_or_else(|| room.convoy(intent), |_| Vector::ZERO);
        let intent = intent - convoy;
        room.ride(carry + convoy);
        room.dodge(feet, intent, controls.mass);
        let ridden = room.feet - feet - room.shoves.knocked;
        room.make_room();
        let (from, mut shoves) = (room.feet, room.shoves);

        // Where it was pushed the way that it was going, it has come that far already.
        let intent = (shoves.pushes.iter()).fold(intent, |it, push| it - shared_part(it, *push));
        let driven = shoves.driven / dt;
        let done = shared_part(intent, shoves.knocked);
        let mut stride = Stride::new(&capsule, &controls, from);
        stride.hits = std::mem::take(&mut shoves.hits);
        let footing = match stays_on {
            Some(ground) => {
                stride.walk(level(intent - done), ground.normal, from + ground.foothold)
            }
            None => stride.fly(intent - done),
        };
        character.ground = footing.map(|it| self.ground_of(&capsule, stride.feet, it));

        let was_carried = carry * freedom / dt + belt;
        character.convoy = (convoy / dt + was_carried).reject_from_normalized(up);
        // On the ground, momentum counts from the ground's velocity.
        let carried = match (character.ground, stays_on) {
            (Some(_), Some(_)) => was_carried,
            (None, _) => {
                character.momentum += was_carried;
                Vector::ZERO
            }
            (Some(ground), None) => {
                let floor = core.bodies.find(ground.id);
                let theirs = carriage(core, floor, stride.feet).0 / dt + ground.belt(core);
                let throw = level(character.momentum + was_carried);
                character.momentum = shared_part(throw - theirs, throw);
                theirs * freedom
            }
        };
        self.stop_at_walls(character, &stride, gravity != Vector::ZERO);

        let contacts = touch::contacts(&stride, feet, footing);
        touch::note_sides(core, character, &stride, &contacts, footing);
        (shoves.crushers).retain(|slot| capsule.overlaps(*slot, stride.feet));
        character.is_crushed = shoves.is_crushed || !shoves.crushers.is_empty();
        character.crushers = (shoves.crushers.iter().map(|it| core.bodies[*it].id)).collect();
        let before_blows = character.momentum;
        let blows = Encounter {
            core,
            slot: self.slot,
            stride: &stride,
            contacts: &contacts,
            knocks: self.knocks,
            stuck: &shoves.stuck,
            incoming: before + was_carried,
            carried,
            driven,
            gravity,
        }
        .settle(character, brushes);

        let moved = (ridden + done + stride.feet - from) / dt;
        let borne = carried + driven;
        let walked = level(moved - before_blows - borne);
        let walked = walked.clamp_length_max(character.walking.length());
        character.own_motion = Velocity::new(borne + walked, up * (turn.dot(up) / dt));
        character.velocity = Velocity::new(
            moved + (character.momentum - before_blows),
            character.spin + character.own_motion.angvel,
        );
        let yaw = turn.dot(up) + character.spin.dot(up) * dt;
        Outcome {
            pose: Pose::from_parts(stride.feet, upright(self.start.rotation, up, yaw)),
            blows,
            setbacks: shoves.setbacks,
        }
    }

    /// The capsule among its obstacles, as upright as there is room for, and where its feet are.
    fn stand_up(&self, character: &Character) -> (Capsule<'a>, Vector, Shoves) {
        let (core, slot, controls) = (self.core, self.slot, &character.controls);
        let (dt, feet, up) = (
            core.dt(),
            self.start.translation,
            up_of(core, slot, controls),
        );
        let mut capsule = Capsule {
            radius: controls.radius,
            height: controls.height,
            up: character.axis().unwrap_or(up),
            freedom: freedom_of(core, slot),
            obstacles: Vec::new(),
        };
        let floor = (character.ground).and_then(|ground| core.bodies.find(ground.id));
        let belt = character.ground.map_or(0.0, |it| it.belt(core).length());
        let pull = core.gravity_of(slot).length() + self.thrust(controls).length();
        let walk = controls.walk.length().max(character.walking.length());
        let pace = (walk + character.momentum.length() + belt + pull * dt) * dt;
        let drift = carriage(core, floor, feet).0.length();
        let swing = capsule.up.distance(up) * controls.height;
        let surroundings = Surroundings {
            core,
            slot,
            character,
            streaks: self.streaks,
            feet,
        };
        let reach = 2.0 * (pace + drift + swing) + controls.step_height + LEAST_REACH;
        surroundings.gather(&mut capsule, reach);
        let mut room = Room {
            core,
            capsule: &mut capsule,
            flatness: controls.flatness,
            floor,
            feet,
            shoves: Shoves::default(),
        };
        room.recall((character.crushers.iter()).filter_map(|id| core.bodies.find(*id)));
        room.turn(up);
        let (feet, shoves) = (room.feet, room.shoves);
        (capsule, feet, shoves)
    }

    /// Along its own axis, whatever gave it that.
    fn gravity(&self, up: Vector, controls: &Controls) -> Vector {
        let (core, slot) = (self.core, self.slot);
        match controls.up.is_none() && up == up_of(core, slot, controls) {
            true => core.gravity_of(slot),
            false => -up * core.field_at(slot).length() * core.bodies[slot].settings.gravity_scale,
        }
    }

    /// What forces accelerate it by.
    fn thrust(&self, controls: &Controls) -> Vector {
        let force = self.core.bodies[self.slot].applied().force;
        (force / controls.mass).clamp_length_max(1e6 / self.core.dt())
    }

    /// What it has been placed on.
    pub fn first_ground(&self, character: &Character) -> Option<Ground> {
        let (capsule, feet, _) = self.stand_up(character);
        let footing = Stride::new(&capsule, &character.controls, feet).footing(feet, feet)?;
        Some(self.ground_of(&capsule, feet, footing))
    }

    fn ground_of(&self, capsule: &Capsule, feet: Vector, footing: Footing) -> Ground {
        let source = capsule.source(&footing.contact);
        Ground {
            id: self.core.bodies[source.slot].id,
            part: source.part,
            normal: footing.normal,
            foothold: footing.contact.point - feet,
        }
    }

    /// Its velocity over the ground at the end of the step, and on average.
    fn skid(&self, ground: &Ground, velocity: Vector, pull: Vector) -> (Vector, Vector) {
        if velocity == Vector::ZERO && pull == Vector::ZERO {
            return (velocity, velocity);
        }
        let (dt, [holds, brakes]) = (self.core.dt(), grip(self.core, self.slot, ground));
        let free = velocity + pull * dt;
        if free.length() <= holds * dt {
            return (Vector::ZERO, Vector::ZERO);
        }
        let end = free.move_towards(Vector::ZERO, brakes * dt);
        (end, velocity.midpoint(end))
    }

    /// Takes from its velocity what went into things that do not give. Dynamic ones get theirs later.
    fn stop_at_walls(&self, character: &mut Character, stride: &Stride, has_weight: bool) {
        let (capsule, dt) = (stride.capsule, self.core.dt());
        let (mut faces, mut walls) = (Vec::new(), Vec::new());
        for hit in &stride.hits {
            let (source, normal) = (capsule.source(hit), hit.normal);
            if matches!(source.role, Role::Loose | Role::KeptOut) {
                continue;
            }
            if !stride.is_walkable(normal) {
                walls.extend(normal.reject_from_normalized(capsule.up).try_normalize());
            }
            if source.travel == Vector::ZERO {
                faces.push(normal);
            } else if character.ground.is_none() {
                // It may follow what draws back, but takes no speed from what comes at it.
                let least = (source.travel.dot(normal) / dt).min(0.0);
                character.momentum += normal * (least - character.momentum.dot(normal)).max(0.0);
            }
        }
        let is_standing = character.ground.is_some() && has_weight;
        let planes = if is_standing { &walls } else { &faces };
        character.momentum = capsule.free_way(character.momentum, planes);
        let controls = &character.controls;
        if controls
            .acceleration
            .min(controls.air_acceleration)
            .is_finite()
        {
            character.walking = free_part(character.walking, &walls);
        }
    }
}

/// The acceleration that its ground holds it against, and that with which it brakes a skid.
pub fn grip(core: &Core, slot: Slot, ground: &Ground) -> [f32; 2] {
    let own = core.bodies[slot].parts.first().map(|part| &part.material);
    let Some((own, theirs)) = own.zip(ground.material(core)) else {
        return [0.0; 2];
    };
    let sliding = own.friction_with(theirs, |it| it.friction);
    let sticking = own.friction_with(theirs, |it| it.static_friction);
    [GRIP * sticking.max(sliding), GRIP * sliding]
}

/// Keeps its motion level as up turns, without the loss that walking round a planet would add up.
fn follow_turn(
    character: &mut Character,
    up: Vector,
    is_grounded: bool,
    level: impl Fn(Vector) -> Vector,
) {
    let old = std::mem::replace(&mut character.up, up);
    if old != up && old.dot(up) > 0.7 {
        let turn = Rotation::from_rotation_arc(old, up);
        character.walking = turn * character.walking;
        if is_grounded {
            character.momentum = turn * character.momentum;
        }
    }
    character.walking = level(character.walking);
}

/// The rotation turned by `yaw` about `up`, with its Y axis along `up`.
fn upright(mut rotation: Rotation, up: Vector, yaw: f32) -> Rotation {
    if !(rotation * Vector::Y).abs_diff_eq(up, 1e-5) {
        rotation = (Rotation::from_rotation_arc(rotation * Vector::Y, up) * rotation).normalize();
    }
    if yaw != 0.0 {
        rotation = (Rotation::from_axis_angle(up, yaw) * rotation).normalize();
    }
    rotation
}
