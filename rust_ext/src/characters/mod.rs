//! Characters: capsules that we move ourselves, after the engine has moved everything else.
//!
//! In the engine a character is a kinematic body that stands still, so it never shoves with
//! infinite mass. Lighter bodies bounce off it there. With heavier ones it deals by itself.

mod capsule;
mod stride;
mod touch;

use rapier3d::prelude::*;
use serde::{Deserialize, Serialize};

use crate::Id;
use crate::assembly::Succession;
use crate::body::{Body, Slot, Velocity};
use crate::commands::Push;
use crate::queries::scene::Filter;
use crate::world::World;
use capsule::{Capsule, Obstacle};
use stride::{Footing, Stride};

/// How fast the ground brakes a character that was knocked along it, in m/s².
const SKID: f32 = 10.0;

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

/// A body that the character touched in the last step.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Brush {
    pub id: Id,
    pub part: u32,
    pub point: Vector,
    /// Towards the character.
    pub normal: Vector,
    pub depth: f32,
    pub impulse: f32,
    pub approach_speed: f32,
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
    pub brushes: Vec<Brush>,
    /// The forces that it puts on dynamic bodies during the next step: whom, where and what.
    pub presses: Vec<(Id, Vector, Vector)>,
}

impl Body {
    /// Whether this is a character that keeps the engine's solver out of its contact with `other`.
    pub fn handles_contact_with(&self, other: &Body) -> bool {
        self.character
            .as_ref()
            .is_some_and(|character| !character.brushes_off(other))
    }
}

impl Character {
    /// Whether the body is too light to move it.
    fn brushes_off(&self, body: &Body) -> bool {
        let underfoot = self.ground.is_some_and(|ground| ground.id == body.id);
        body.is_dynamic() && body.mass.inv_mass * self.controls.mass >= 1.0 && !underfoot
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

impl World {
    pub fn set_character(&mut self, slot: Slot, controls: Controls) {
        let character = self.bodies[slot].character.get_or_insert_with(|| {
            Box::new(Character {
                newly_placed: true,
                ..Character::default()
            })
        });
        if std::mem::replace(&mut character.controls, controls) != controls {
            self.edited = true;
        }
        if self.characters.insert(self.bodies[slot].id) {
            self.enlist(slot);
        }
    }

    /// Edits a character's running state.
    pub fn stir_character(&mut self, slot: Slot, edit: impl FnOnce(&mut Character)) {
        if let Some(character) = &mut self.bodies[slot].character {
            edit(character);
            (self.tracks[slot].velocity, self.edited) = (character.velocity, true);
        }
    }

    /// Adds to a character's velocity. What goes against gravity lifts it off the ground.
    pub fn throw_character(&mut self, slot: Slot, change: Vector) {
        self.stir_character(slot, |character| {
            character.momentum = (character.momentum + change).clamp_length_max(1e6);
            character.velocity.linvel = (character.velocity.linvel + change).clamp_length_max(1e6);
        });
    }

    /// Returns whether it had ground to jump from.
    pub fn jump_character(&mut self, slot: Slot, speed: f32) -> bool {
        let (up, body) = (self.up(slot), &self.bodies[slot]);
        let standing =
            |character: &Character| character.ground.is_some() && character.momentum.dot(up) <= 0.0;
        let can_jump = body.settings.enabled && body.character.as_deref().is_some_and(standing);
        if can_jump {
            self.throw_character(slot, up * speed);
        }
        can_jump
    }

    /// Follows a body's parts to their new places, and forgets contacts with those that are gone.
    pub(crate) fn renumber_brushes(&mut self, id: Id, successions: &[Succession]) {
        for slot in (self.characters.iter().map(|id| self.bodies.slot(*id))).collect::<Vec<_>>() {
            let character = self.bodies[slot].character.as_mut().expect("a character");
            character.brushes.retain_mut(|brush| {
                let continues = |earlier: &Succession| *earlier == Some(brush.part as usize);
                if brush.id != id {
                    return true;
                }
                let part = successions.iter().position(continues);
                part.map(|part| brush.part = part as u32).is_some()
            });
        }
    }

    pub(crate) fn press_with_characters(&mut self) {
        let characters = self
            .characters
            .iter()
            .map(|id| &self.bodies[self.bodies.slot(*id)]);
        let presses = characters
            .filter(|body| body.settings.enabled)
            .flat_map(|body| &body.character);
        for (id, point, force) in presses
            .flat_map(|character| character.presses.clone())
            .collect::<Vec<_>>()
        {
            if let Some(slot) = self
                .bodies
                .find(id)
                .filter(|slot| !self.rb(*slot).is_sleeping())
            {
                self.push(slot, Push::Force, force, Some(point), false);
            }
        }
    }

    /// Moves every character, in creation order. Returns their slots.
    pub(crate) fn move_characters(&mut self) -> Vec<Slot> {
        let all = self.characters.iter().map(|id| self.bodies.slot(*id));
        let slots: Vec<Slot> = all
            .filter(|slot| self.bodies[*slot].settings.enabled)
            .collect();
        if !slots.is_empty() {
            self.refresh_index(false);
        }
        let mut moved = Vec::new();
        for &slot in &slots {
            let mut character = self.bodies[slot].character.take().expect("a character");
            let (mut pose, mut blows) = self.stride(slot, &mut character);
            if !(pose.translation + character.momentum).is_finite() || !pose.rotation.is_finite() {
                *character = Character {
                    controls: character.controls,
                    ..Character::default()
                };
                (pose, blows) = (self.tracks.current(slot), Vec::new());
                self.runaways.insert(self.bodies[slot].id);
            }
            let (velocity, restless) = (
                character.velocity,
                character.controls.walk != Vector::ZERO || character.ground.is_none(),
            );
            self.bodies[slot].character = Some(character);
            if pose != self.tracks.current(slot) || self.tracks.moved(slot) {
                self.tracks.advance(slot, pose, velocity);
            }
            self.tracks[slot].velocity = velocity;
            if pose != *self.rb(slot).position() || restless {
                self.rb_mut(slot).set_position(pose, true);
                self.wake(slot);
                moved.push(slot);
            }
            for (other, point, impulse) in blows {
                self.push(other, Push::Impulse, impulse, Some(point), true);
                self.wake(other);
            }
        }
        moved.into_iter().for_each(|slot| self.displace(slot));
        slots
    }

    /// Against gravity or, without any, as the character stands.
    fn up(&self, slot: Slot) -> Vector {
        (-self.engine.gravity).normalize_or(self.rb(slot).rotation() * Vector::Y)
    }

    /// The character's new pose, and the impulses that it deals out.
    fn stride(&self, slot: Slot, character: &mut Character) -> (Pose, Vec<(Slot, Vector, Vector)>) {
        let (dt, up, start) = (self.dt(), self.up(slot), self.tracks.current(slot));
        let Controls {
            radius,
            height,
            step_height,
            flatness,
            walk,
            ..
        } = character.controls;
        let gravity = self.engine.gravity * self.bodies[slot].settings.gravity_scale;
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
            .and_then(|ground| self.bodies.find(ground.id));
        let pace = (walk.length() + character.momentum.length() + gravity.length() * dt) * dt;
        let drift = self.carriage(floor, start.translation).0.length();
        self.gather(
            slot,
            &mut capsule,
            start.translation,
            2.0 * (pace + drift) + step_height + 0.1,
        );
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
                let feet = stride.feet + self.carriage(Some(obstacle.slot), stride.feet).0;
                let on_it = |footing: &Footing| {
                    capsule.obstacles[footing.contact.obstacle].slot == obstacle.slot
                };
                Some(self.ground(&capsule, feet, stride.footing(feet, feet).filter(on_it)?))
            });
            floor = character.ground.map(|ground| self.bodies.slot(ground.id));
        }

        let (carry, turn) = self.carriage(floor, start.translation);
        stride.slide(carry, |obstacle| Some(obstacle.slot) != floor);
        stride.make_room(|obstacle| !character.brushes_off(&self.bodies[obstacle.slot]));
        let incoming = walk + character.momentum + carry / dt;
        let leaps =
            character.momentum.dot(up) + gravity.dot(up) * dt > 0.0 || gravity == Vector::ZERO;
        let footing = match character.ground.filter(|_| floor.is_some() && !leaps) {
            Some(ground) => {
                let skid = character.momentum.reject_from_normalized(up);
                character.momentum = skid.move_towards(Vector::ZERO, SKID * dt);
                stride.walk(
                    (walk + skid) * dt,
                    ground.normal,
                    stride.feet + ground.foothold,
                )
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
        character.ground = footing.map(|footing| self.ground(&capsule, stride.feet, footing));
        character.velocity.linvel = (stride.feet - start.translation) / dt;
        let blows = self.touch(character, &stride, incoming, walk, gravity);

        let yaw = turn.dot(up) + character.velocity.angvel.dot(up) * dt;
        (
            Pose::from_parts(stride.feet, upright(start.rotation, up, yaw)),
            blows,
        )
    }

    /// How the floor has just moved the point at `feet`, and how it has turned.
    fn carriage(&self, floor: Option<Slot>, feet: Vector) -> (Vector, Vector) {
        let Some((from, to)) = floor.and_then(|slot| self.tracks.motion(slot)) else {
            return (Vector::ZERO, Vector::ZERO);
        };
        let (arm, turn) = (
            feet - from.translation,
            to.rotation * from.rotation.inverse(),
        );
        let shift = to.translation - from.translation;
        if to.rotation == from.rotation {
            return (shift, Vector::ZERO);
        }
        (
            shift + turn * arm - arm,
            if turn.w < 0.0 { -turn } else { turn }.to_scaled_axis(),
        )
    }

    fn ground(
        &self,
        capsule: &Capsule,
        feet: Vector,
        Footing { contact, normal }: Footing,
    ) -> Ground {
        let id = self.bodies[capsule.obstacles[contact.obstacle].slot].id;
        Ground {
            id,
            normal,
            foothold: contact.point - feet,
        }
    }

    /// Finds what is within `reach` of the capsule, in an order that no tree's shape can change.
    fn gather<'a>(&'a self, slot: Slot, capsule: &mut Capsule<'a>, feet: Vector, reach: f32) {
        let Some(own) = self.bodies[slot].parts.first() else {
            return;
        };
        let groups = Some(self.engine.colliders[own.handle].collision_groups());
        let (region, mut found) = (capsule.bounds(feet, reach), Vec::new());
        self.scene(&Filter {
            groups,
            ..Filter::default()
        })
        .near(&region, |piece| found.push((piece.id, piece.part)));
        found.sort_unstable();
        for (other, part) in found
            .into_iter()
            .map(|(id, part)| (self.bodies.slot(id), part))
        {
            if other != slot && !self.bodies.pass_through(slot, other) {
                let collider =
                    &self.engine.colliders[self.bodies[other].parts[part as usize].handle];
                let pose = self.tracks.current(other)
                    * collider.position_wrt_parent().unwrap_or(&Pose::IDENTITY);
                Obstacle::collect(
                    collider.shape(),
                    pose,
                    (other, part),
                    &region,
                    &mut capsule.obstacles,
                );
            }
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
