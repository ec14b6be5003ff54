//! Characters: capsules that we move ourselves, after the engine has moved everything else.
//!
//! In the engine a character is a kinematic body that stands still, so it never shoves with
//! infinite mass. Lighter bodies bounce off it there. With heavier ones it deals by itself.

mod capsule;
mod stride;
mod touch;

use std::collections::BTreeMap;

use rapier3d::prelude::*;
use serde::{Deserialize, Serialize};

use crate::Id;
use crate::core::assembly::Succession;
use crate::core::ballast::Ballast;
use crate::core::body::{SelfMoved, Slot, Velocity};
use crate::core::motion::Push;
use crate::core::pairs::{Brush, Brushes};
use crate::core::queries::scene::Filter;
use crate::core::{Change, Core};
use crate::feature::Feature;
use crate::outline::Lines;
use crate::rows::{self, Row};
use capsule::{Capsule, Obstacle};
use stride::{Footing, Stride};
use touch::touch;

/// How fast the ground brakes a character that was knocked along it, in m/s².
const SKID: f32 = 10.0;
/// From this share of its ground's mass on, a character adds its own to that.
const NOTICEABLE: f32 = 0.25;
/// Following its ground by less than this, in m and rad, must not keep that ground awake.
const TREMOR: f32 = 2e-6;

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Controls {
    pub radius: f32,
    pub height: f32,
    pub step_height: f32,
    /// The cosine of the steepest walkable slope.
    pub flatness: f32,
    pub mass: f32,
    pub strength: f32,
    pub walk: Vector,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Ground {
    pub id: Id,
    pub normal: Vector,
    /// The contact, from the feet.
    pub foothold: Vector,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Character {
    pub controls: Controls,
    /// Its velocity apart from walking and from the ground's: falling, jumping, being thrown.
    pub momentum: Vector,
    /// How it moved in the last step, and the spin that it was given.
    pub velocity: Velocity,
    pub ground: Option<Ground>,
    /// Whether it has yet to look for the ground, being new here.
    pub newly_placed: bool,
    /// The forces that it puts on dynamic bodies during the next step: whom, where and what.
    pub presses: Vec<(Id, Vector, Vector)>,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Characters {
    pub all: BTreeMap<Id, Character>,
    pub brushes: Brushes,
}

impl Character {
    /// What the core must know of it, for reads and for the pair filter.
    fn summary(&self) -> SelfMoved {
        SelfMoved {
            velocity: self.velocity,
            mass: self.controls.mass,
            ground: self.ground.map(|ground| ground.id),
        }
    }

    fn publish(&self, core: &mut Core, slot: Slot) {
        **core.bodies[slot].self_moved.get_or_insert_default() = self.summary();
    }

    /// Its running state, as the numbers of a snapshot's portable row.
    pub fn state(&self) -> Vec<f64> {
        let ground = self.ground.unwrap_or(Ground {
            id: 0,
            normal: Vector::ZERO,
            foothold: Vector::ZERO,
        });
        let vectors = [
            self.momentum,
            self.velocity.linvel,
            self.velocity.angvel,
            ground.normal,
            ground.foothold,
        ];
        let numbers = vectors
            .into_iter()
            .flat_map(|vector| vector.as_dvec3().to_array());
        numbers
            .chain([ground.id as f64, u8::from(self.newly_placed).into()])
            .collect()
    }

    pub fn set_state(&mut self, numbers: &[f64]) {
        let vector =
            |index: usize| Vector::from_array([0, 1, 2].map(|i| numbers[3 * index + i] as f32));
        (self.momentum, self.velocity) = (vector(0), Velocity::new(vector(1), vector(2)));
        let ground = Ground {
            id: numbers[15] as Id,
            normal: vector(3),
            foothold: vector(4),
        };
        (self.ground, self.newly_placed) = ((ground.id != 0).then_some(ground), numbers[16] != 0.0);
    }
}

impl Characters {
    pub fn set_controls(&mut self, core: &mut Core, slot: Slot, controls: Controls) {
        let is_new = core.bodies[slot].self_moved.is_none();
        let character = self.all.entry(core.bodies[slot].id).or_default();
        character.newly_placed |= is_new;
        core.edited |= std::mem::replace(&mut character.controls, controls) != controls;
        character.publish(core, slot);
        if is_new {
            core.update_hooks(slot);
        }
    }

    /// Edits the running state of the body's character, if it has one.
    pub fn edit(&mut self, core: &mut Core, slot: Slot, edit: impl FnOnce(&mut Character)) {
        if let Some(character) = self.all.get_mut(&core.bodies[slot].id) {
            edit(character);
            character.publish(core, slot);
            (core.tracks[slot].velocity, core.edited) = (character.velocity, true);
        }
    }

    /// Applies a force or an impulse to the body's character, if it has one.
    pub fn push(&mut self, core: &mut Core, slot: Slot, kind: Push, v: Vector) {
        let body = &core.bodies[slot];
        if let Some(character) = self.all.get(&body.id).filter(|_| body.settings.enabled) {
            let seconds = match kind {
                Push::Force => core.dt(),
                Push::Impulse => 1.0,
                _ => 0.0,
            };
            self.throw(core, slot, v * (seconds / character.controls.mass));
        }
    }

    /// Adds to a character's velocity. What goes against gravity lifts it off the ground.
    fn throw(&mut self, core: &mut Core, slot: Slot, change: Vector) {
        self.edit(core, slot, |character| {
            character.momentum = (character.momentum + change).clamp_length_max(1e6);
            character.velocity.linvel = (character.velocity.linvel + change).clamp_length_max(1e6);
        });
    }

    /// Returns whether it had ground to jump from.
    pub fn jump(&mut self, core: &mut Core, slot: Slot, speed: f32) -> bool {
        let (up, body) = (up_of(core, slot), &core.bodies[slot]);
        let standing =
            |character: &Character| character.ground.is_some() && character.momentum.dot(up) <= 0.0;
        let can_jump = body.settings.enabled && self.all.get(&body.id).is_some_and(standing);
        if can_jump {
            self.throw(core, slot, up * speed);
        }
        can_jump
    }

    /// Follows a body's parts to their new places, and forgets contacts with those that are gone.
    fn renumber_brushes(&mut self, id: Id, successions: &[Succession]) {
        for brushes in self.brushes.0.values_mut() {
            brushes.retain_mut(|brush| {
                let continues = |earlier: &Succession| *earlier == Some(brush.part as usize);
                if brush.id != id {
                    return true;
                }
                let part = successions.iter().position(continues);
                part.map(|part| brush.part = part as u32).is_some()
            });
        }
    }

    /// Ends its pressing, if the body is a character.
    fn step_off(&mut self, core: &mut Core, slot: Slot) {
        if let Some(character) = self.all.get_mut(&core.bodies[slot].id)
            && !character.presses.is_empty()
        {
            character.presses.clear();
            core.drop_ballast();
        }
    }

    /// Each ground, and the character that stands on it.
    pub fn grounds(&self) -> impl Iterator<Item = (Id, Id)> {
        (self.all.iter()).filter_map(|(id, one)| Some((one.ground?.id, *id)))
    }

    /// Loads their grounds, and returns the ballast that those need.
    pub fn press(&self, core: &mut Core) -> Ballast {
        let mut ballast = Ballast::new();
        for (id, character) in &self.all {
            if !core.bodies[core.bodies.slot(*id)].settings.enabled {
                continue;
            }
            for &(id, point, force) in &character.presses {
                let Some(slot) = core.bodies.find(id) else {
                    continue;
                };
                if !core.rb(slot).is_sleeping() {
                    core.push(slot, Push::Force, force, Some(point), false);
                }
                let mass = character.controls.mass;
                if core.own_mass(slot).inv_mass * mass > NOTICEABLE {
                    *ballast.entry(id).or_default() += mass;
                }
            }
        }
        ballast
    }

    /// Moves every character, in creation order. Returns their slots.
    pub fn advance(&mut self, core: &mut Core) -> Vec<Slot> {
        let (mut slots, mut moved) = (Vec::new(), Vec::new());
        for (&id, character) in &mut self.all {
            let slot = core.bodies.slot(id);
            if !core.bodies[slot].settings.enabled {
                continue;
            }
            if slots.is_empty() {
                core.refresh_index();
            }
            slots.push(slot);
            let brushes = self.brushes.0.entry(id).or_default();
            let (mut pose, mut blows) = take_stride(core, slot, character, brushes);
            if !(pose.translation + character.momentum).is_finite() || !pose.rotation.is_finite() {
                *character = Character {
                    controls: character.controls,
                    ..Character::default()
                };
                brushes.clear();
                (pose, blows) = (core.tracks.current(slot), Vec::new());
                core.runaways.insert(id);
            }
            character.publish(core, slot);
            if pose != core.tracks.current(slot) || core.tracks.moved(slot) {
                core.tracks.advance(slot, pose, character.velocity);
            }
            core.tracks[slot].velocity = character.velocity;
            let restless = character.controls.walk != Vector::ZERO || character.ground.is_none();
            let held = core.rb(slot).position();
            let has_moved = pose.translation.distance(held.translation) > TREMOR
                || !pose.rotation.abs_diff_eq(held.rotation, TREMOR);
            if has_moved || restless {
                core.rb_mut(slot).set_position(pose, true);
                core.wake(slot);
                moved.push(slot);
            }
            for (other, point, impulse) in blows {
                core.push(other, Push::Impulse, impulse, Some(point), true);
                core.wake(other);
            }
        }
        moved.into_iter().for_each(|slot| core.displace(slot));
        slots
    }
}

/// Against gravity or, without any, as the character stands.
fn up_of(core: &Core, slot: Slot) -> Vector {
    (-core.engine.gravity).normalize_or(core.rb(slot).rotation() * Vector::Y)
}

/// The character's new pose, and the impulses that it deals out.
fn take_stride(
    core: &Core,
    slot: Slot,
    character: &mut Character,
    brushes: &mut Vec<Brush>,
) -> (Pose, Vec<(Slot, Vector, Vector)>) {
    let (dt, up, start) = (core.dt(), up_of(core, slot), core.tracks.current(slot));
    let Controls {
        radius,
        height,
        step_height,
        flatness,
        walk,
        ..
    } = character.controls;
    let gravity = core.engine.gravity * core.bodies[slot].settings.gravity_scale;
    let walk = if gravity == Vector::ZERO {
        walk
    } else {
        walk.reject_from_normalized(up)
    };
    let mut capsule = Capsule {
        radius,
        height,
        up,
        obstacles: Vec::new(),
    };
    // Gravity may have turned since it found its footing.
    character.ground = (character.ground).filter(|ground| ground.normal.dot(up) >= flatness);
    let mut floor = character
        .ground
        .and_then(|ground| core.bodies.find(ground.id));
    let pace = (walk.length() + character.momentum.length() + gravity.length() * dt) * dt;
    let drift = carriage(core, floor, start.translation).0.length();
    let reach = 2.0 * (pace + drift) + step_height + 0.1;
    gather(core, slot, &mut capsule, start.translation, reach);
    let mut stride = Stride {
        capsule: &capsule,
        step_height,
        flatness,
        feet: start.translation,
        hits: Vec::new(),
    };
    if std::mem::take(&mut character.newly_placed) {
        // What it was placed on may have moved on during this very step.
        character.ground = capsule.obstacles.iter().find_map(|obstacle| {
            let feet = stride.feet + carriage(core, Some(obstacle.slot), stride.feet).0;
            let on_it = |footing: &Footing| {
                capsule.obstacles[footing.contact.obstacle].slot == obstacle.slot
            };
            let footing = stride.footing(feet, feet).filter(on_it)?;
            Some(ground_of(core, &capsule, feet, footing))
        });
        floor = character.ground.map(|ground| core.bodies.slot(ground.id));
    }

    let (carry, turn) = carriage(core, floor, start.translation);
    stride.slide(carry, |obstacle| Some(obstacle.slot) != floor);
    stride.make_room(|obstacle| !character.summary().brushes_off(&core.bodies[obstacle.slot]));
    let incoming = walk + character.momentum + carry / dt;
    let leaps = character.momentum.dot(up) + gravity.dot(up) * dt > 0.0 || gravity == Vector::ZERO;
    let footing = match character.ground.filter(|_| floor.is_some() && !leaps) {
        Some(ground) => {
            let skid = character.momentum.reject_from_normalized(up);
            character.momentum = skid.move_towards(Vector::ZERO, SKID * dt);
            let foothold = stride.feet + ground.foothold;
            stride.walk((walk + skid) * dt, ground.normal, foothold)
        }
        None => {
            let motion = (walk + character.momentum + gravity * dt / 2.0) * dt;
            character.momentum += gravity * dt;
            stride.advance(motion.reject_from_normalized(up));
            let footing = stride.fall(motion.dot(up));
            if footing.is_some() && gravity != Vector::ZERO {
                character.momentum = Vector::ZERO;
            }
            footing
        }
    };
    if footing.is_none() {
        character.momentum += carry / dt;
    }
    for hit in &stride.hits {
        let (into, normal) = (character.momentum.dot(hit.normal), hit.normal);
        character.momentum -= normal * into.min(0.0);
    }
    character.ground = footing.map(|footing| ground_of(core, &capsule, stride.feet, footing));
    character.velocity.linvel = (stride.feet - start.translation) / dt;
    let blows = touch(core, character, brushes, &stride, incoming, walk, gravity);

    let yaw = turn.dot(up) + character.velocity.angvel.dot(up) * dt;
    let rotation = upright(start.rotation, up, yaw);
    (Pose::from_parts(stride.feet, rotation), blows)
}

/// How the floor has just moved the point at `feet`, and how it has turned.
fn carriage(core: &Core, floor: Option<Slot>, feet: Vector) -> (Vector, Vector) {
    let Some((from, to)) = floor.and_then(|slot| core.tracks.motion(slot)) else {
        return (Vector::ZERO, Vector::ZERO);
    };
    let arm = feet - from.translation;
    let turn = to.rotation * from.rotation.inverse();
    let shift = to.translation - from.translation;
    if to.rotation == from.rotation {
        return (shift, Vector::ZERO);
    }
    let spin = if turn.w < 0.0 { -turn } else { turn }.to_scaled_axis();
    (shift + turn * arm - arm, spin)
}

fn ground_of(
    core: &Core,
    capsule: &Capsule,
    feet: Vector,
    Footing { contact, normal }: Footing,
) -> Ground {
    let id = core.bodies[capsule.obstacles[contact.obstacle].slot].id;
    Ground {
        id,
        normal,
        foothold: contact.point - feet,
    }
}

/// Finds what is within `reach` of the capsule, in an order that no tree's shape can change.
fn gather<'a>(core: &'a Core, slot: Slot, capsule: &mut Capsule<'a>, feet: Vector, reach: f32) {
    let Some(own) = core.bodies[slot].parts.first() else {
        return;
    };
    let groups = Some(core.collider(own).collision_groups());
    let (region, mut found) = (capsule.bounds(feet, reach), Vec::new());
    core.scene(&Filter {
        groups,
        ..Filter::default()
    })
    .near(&region, |piece| found.push((piece.id, piece.part)));
    found.sort_unstable();
    for (id, part) in found {
        let other = core.bodies.slot(id);
        if other != slot && !core.bodies.pass_through(slot, other) {
            let collider = &core.engine.colliders[core.bodies[other].parts[part as usize].handle];
            let pose = core.tracks.current(other)
                * collider.position_wrt_parent().unwrap_or(&Pose::IDENTITY);
            let obstacles = &mut capsule.obstacles;
            Obstacle::collect(collider.shape(), pose, (other, part), &region, obstacles);
        }
    }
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

impl Feature for Characters {
    fn react(&mut self, core: &mut Core, change: Change) {
        if let Change::Jumped { slot, moved: true } | Change::Reentered(slot) = change {
            self.step_off(core, slot);
        }
        match change {
            Change::Jumped { slot, moved } => self.edit(core, slot, |character| {
                // Turned on the spot, it keeps its footing.
                if moved {
                    (character.ground, character.newly_placed) = (None, true);
                }
            }),
            Change::Recentered(shift) => {
                let presses = self.all.values_mut().flat_map(|one| &mut one.presses);
                presses.for_each(|(_, point, _)| *point += shift);
                let brushes = self.brushes.0.values_mut().flatten();
                brushes.for_each(|brush| brush.point += shift);
            }
            Change::Refitted(slot, _, Some(successions)) => {
                self.renumber_brushes(core.bodies[slot].id, successions)
            }
            _ => {}
        }
    }

    fn forget(&mut self, core: &mut Core, slot: Slot) {
        self.step_off(core, slot);
        self.all.remove(&core.bodies[slot].id);
        self.brushes.0.remove(&core.bodies[slot].id);
    }

    fn write_rows(&self, _: &Core, rows: &mut Vec<Row>) {
        for (&id, character) in &self.all {
            rows.push((rows::CHARACTER, id, character.state()));
        }
    }

    fn read_rows(&mut self, core: &mut Core, rows: &[Row]) {
        for (id, numbers) in rows::of_kind(rows, rows::CHARACTER) {
            let slot = core.bodies.slot(id);
            self.edit(core, slot, |character| character.set_state(numbers));
        }
    }

    fn outline(&self, core: &Core, lines: &mut Lines) {
        for &id in self.all.keys() {
            for brush in self.brushes.of(&core.bodies[core.bodies.slot(id)]) {
                lines.contact(brush.point, brush.normal);
            }
        }
    }
}
