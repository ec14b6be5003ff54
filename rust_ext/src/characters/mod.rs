//! Characters: capsules that we move ourselves, after the engine has moved everything else.
//!
//! In the engine a character is a kinematic body that only drifts along with its ground, so its
//! walking never shoves with infinite mass.

mod advance;
mod blows;
mod capsule;
mod cone;
mod room;
mod state;
mod stride;
mod surroundings;
mod touch;

use std::collections::BTreeMap;

use rapier3d::prelude::*;
use serde::{Deserialize, Serialize};

use crate::Id;
use crate::core::assembly::Succession;
use crate::core::ballast::Ballast;
use crate::core::body::{Slot, Velocity, Wrench};
use crate::core::motion::Push;
use crate::core::pairs::{Brush, Brushes};
use crate::core::{Change, Core};
use crate::feature::Feature;
use crate::outline::{Layer, Lines};
use crate::rows::{self, Row};
use advance::{Mover, Outcome, freedom_of, up_of};
use blows::Knock;
use cone::shared_part;
pub use state::{Character, Controls, SHORTEST_ROW, Side};

/// Below this speed, in m/s, dynamic ground only trembles, and the engine's capsule stays still.
const TREMBLING: f32 = 0.1;
/// From this share of its ground's mass on, a character adds its own to that.
const NOTICEABLE: f32 = 0.25;
/// Following its ground by less than this, in m and rad, must not keep that ground awake.
const TREMOR: f32 = 2e-6;

#[derive(Default, Serialize, Deserialize)]
pub struct Characters {
    pub all: BTreeMap<Id, Character>,
    pub brushes: Brushes,
    /// Those of the step that is under way, for each character in turn.
    #[serde(skip)]
    knocks: Vec<Vec<Knock>>,
}

impl Character {
    fn publish(&self, core: &mut Core, slot: Slot) {
        **core.bodies[slot].self_moved.get_or_insert_default() = self.summary();
    }

    /// The velocity with which it is about to go along with its ground, or with what is around it
    /// in the air, but not into what it touches.
    fn drift(&self, core: &Core, slot: Slot, brushes: &[Brush]) -> Option<Vector> {
        let (mut drift, least) = match self.ground {
            Some(ground) => {
                let floor = core.rb(core.bodies.find(ground.id)?);
                let carried = floor.velocity_at_point(core.rb(slot).translation());
                let least = TREMBLING * f32::from(floor.is_dynamic());
                (carried + ground.belt(core), least)
            }
            None => (shared_part(self.momentum, self.convoy), TREMBLING),
        };
        if drift.length() <= least {
            return None;
        }
        let floor = self.ground.map(|ground| ground.id);
        for brush in brushes.iter().filter(|brush| Some(brush.id) != floor) {
            let Some(other) = core.bodies.find(brush.id) else {
                continue;
            };
            let is_overhead = brush.normal.dot(self.up) <= -self.controls.flatness;
            if !(is_overhead && core.bodies[other].is_dynamic()) {
                let center = core.rb(other).center_of_mass();
                let theirs = core.velocity(other).velocity_at_point(brush.point, center);
                let closing =
                    (theirs.dot(brush.normal).min(0.0) - drift.dot(brush.normal)).max(0.0);
                drift += brush.normal * closing;
            }
        }
        Some(drift * freedom_of(core, slot))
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
            core.tracks.set_velocity(slot, character.velocity);
            core.edited = true;
        }
    }

    /// Applies a force or an impulse to the body's character, if it has one.
    pub fn push(&mut self, core: &mut Core, slot: Slot, kind: Push, v: Vector) {
        let body = &core.bodies[slot];
        let Some(character) = self.all.get(&body.id).filter(|_| body.settings.enabled) else {
            return;
        };
        let (force, torque) = (v, Vector::ZERO);
        match kind {
            Push::Force => core.add_load(slot, Wrench { force, torque }),
            Push::Impulse => self.throw(core, slot, v / character.controls.mass),
            Push::Torque | Push::AngularImpulse => {}
        }
    }

    /// Sets either part of the velocity of the body's character.
    pub fn set_velocity(
        &mut self,
        core: &mut Core,
        slot: Slot,
        linear: Option<Vector>,
        angular: Option<Vector>,
    ) {
        let linear = linear.map(|linear| linear * freedom_of(core, slot));
        self.edit(core, slot, |character| {
            character.set_velocity(linear, angular)
        });
    }

    /// Adds to a character's velocity. What goes against gravity lifts it off the ground.
    fn throw(&mut self, core: &mut Core, slot: Slot, change: Vector) {
        let change = change * freedom_of(core, slot);
        self.edit(core, slot, |character| {
            character.momentum = (character.momentum + change).clamp_length_max(1e6);
            character.velocity.linvel = (character.velocity.linvel + change).clamp_length_max(1e6);
        });
    }

    /// Returns whether it had ground to jump from.
    pub fn jump(&mut self, core: &mut Core, slot: Slot, speed: f32) -> bool {
        let body = &core.bodies[slot];
        let Some(character) = self.all.get(&body.id) else {
            return false;
        };
        let up = (character.axis()).unwrap_or_else(|| up_of(core, slot, &character.controls));
        // Rounding leaves a level skid a little rise.
        let has_left = character.momentum.dot(up) > 1e-4 * character.momentum.length();
        let can_jump = body.settings.enabled
            && character
                .ground
                .is_some_and(|ground| core.bodies.find(ground.id).is_some())
            && !has_left
            && up * freedom_of(core, slot) != Vector::ZERO;
        if can_jump {
            self.throw(core, slot, up * speed);
        }
        can_jump
    }

    /// Follows a body's parts to their new places, and forgets contacts with those that are gone.
    fn renumber_parts(&mut self, id: Id, successions: &[Succession]) {
        let follow = |part: &mut u32| {
            let continues = |earlier: &Succession| *earlier == Some(*part as usize);
            let next = successions.iter().position(continues);
            next.map(|next| *part = next as u32).is_some()
        };
        for brushes in self.brushes.0.values_mut() {
            brushes.retain_mut(|brush| brush.id != id || follow(&mut brush.part));
        }
        let grounds = self.all.values_mut().filter_map(|one| one.ground.as_mut());
        for ground in grounds.filter(|ground| ground.id == id) {
            if !follow(&mut ground.part) {
                ground.part = 0;
            }
        }
    }

    /// Ends its pressing, if the body is a character.
    fn step_off(&mut self, core: &mut Core, slot: Slot) {
        if let Some(character) = self.all.get_mut(&core.bodies[slot].id)
            && character.press.take().is_some()
        {
            core.drop_ballast();
        }
    }

    /// Each ground, and the character that stands on it.
    pub fn grounds(&self) -> impl Iterator<Item = (Id, Id)> {
        (self.all.iter()).filter_map(|(id, one)| Some((one.ground?.id, *id)))
    }

    pub fn has_newcomers(&self) -> bool {
        self.all.values().any(|character| character.newly_placed)
    }

    /// Before anything moves: stands those that are new here on what they were placed on.
    pub fn find_first_grounds(&mut self, core: &mut Core) {
        for (id, character) in self.all.iter_mut().filter(|it| it.1.newly_placed) {
            let slot = core.bodies.slot(*id);
            if core.bodies[slot].settings.enabled {
                core.refresh_index();
                let mover = Mover {
                    core,
                    slot,
                    start: core.tracks.current(slot),
                    streaks: &[],
                    knocks: &[],
                };
                (character.ground, character.newly_placed) = (mover.first_ground(character), false);
                character.publish(core, slot);
            }
        }
    }

    /// Before the engine's step: loads their grounds, and returns the ballast that those need.
    pub fn press(&self, core: &mut Core) -> Ballast {
        let mut ballast = Ballast::new();
        for (id, character) in &self.all {
            let slot = core.bodies.slot(*id);
            if !core.bodies[slot].settings.enabled {
                continue;
            }
            core.edited |= character.field != core.field_at(slot);
            if let Some(drift) = character.drift(core, slot, self.brushes.of(&core.bodies[slot])) {
                core.set_velocity(slot, Velocity::new(drift, Vector::ZERO), true);
            }
            if let Some((id, point, force)) = character.press
                && let Some(floor) = core.bodies.find(id)
            {
                if !core.rb(floor).is_sleeping() {
                    core.push(floor, Push::Force, force, Some(point), false);
                }
                let mass = character.controls.mass;
                if core.own_mass(floor).inv_mass * mass > NOTICEABLE {
                    *ballast.entry(id).or_default() += mass;
                }
            }
        }
        ballast
    }

    /// After each piece of a step. The last moves every character, in creation order, and returns
    /// their slots. Any body that may have gone right past one must be among the `fast`.
    pub fn advance(&mut self, core: &mut Core, piece: usize, fast: &[Slot]) -> Vec<Slot> {
        self.knocks.resize_with(self.all.len(), Vec::new);
        for (id, knocks) in self.all.keys().zip(&mut self.knocks) {
            if piece == 1 {
                knocks.clear();
            }
            blows::add_knocks(core, core.bodies.slot(*id), knocks);
        }
        if piece < core.pace.pieces || self.all.is_empty() {
            return Vec::new();
        }
        core.refresh_index();
        let (mut slots, mut moved) = (Vec::new(), Vec::new());
        let streaks = surroundings::streaks(core, fast);
        for ((&id, character), knocks) in self.all.iter_mut().zip(&self.knocks) {
            let slot = core.bodies.slot(id);
            if !core.bodies[slot].settings.enabled {
                continue;
            }
            slots.push(slot);
            let brushes = self.brushes.0.entry(id).or_default();
            let drifted = core
                .tracks
                .motion(slot)
                .filter(|_| core.rb(slot).is_moving());
            let start = drifted.map_or(core.tracks.current(slot), |(from, _)| from);
            let mover = Mover {
                core,
                slot,
                start,
                streaks: &streaks,
                knocks,
            };
            let mut outcome = mover.advance(character, brushes);
            let pose = outcome.pose;
            if !(pose.translation + character.momentum).is_finite() || !pose.rotation.is_finite() {
                *character = Character {
                    controls: character.controls,
                    ..Character::default()
                };
                brushes.clear();
                outcome = Outcome {
                    pose: start,
                    blows: Vec::new(),
                    setbacks: Vec::new(),
                };
                core.runaways.insert(id);
            }
            character.field = core.field_at(slot);
            if place(core, slot, character, outcome.pose) {
                moved.push(slot);
            }
            for (other, point, impulse) in outcome.blows {
                core.push(other, Push::Impulse, impulse, Some(point), true);
            }
            for (other, shift) in outcome.setbacks {
                core.correct_pose(other, core.tracks.current(other).append_translation(shift));
            }
        }
        moved.into_iter().for_each(|slot| core.displace(slot));
        slots
    }
}

/// Puts the character's body where its step has ended. Returns whether the engine had to be told.
fn place(core: &mut Core, slot: Slot, character: &Character, pose: Pose) -> bool {
    character.publish(core, slot);
    if pose != core.tracks.current(slot) || core.tracks.moved(slot) {
        core.tracks.advance(slot, pose, character.velocity);
    }
    core.tracks[slot].velocity = character.velocity;
    let has_drifted = core.rb(slot).is_moving();
    if has_drifted {
        core.rb_mut(slot).set_vels(Velocity::zero(), false);
    }
    let motions = [
        character.controls.walk,
        character.walking,
        character.momentum,
    ];
    let is_restless = motions != [Vector::ZERO; 3] || character.ground.is_none();
    let held = core.rb(slot).position();
    let has_moved = pose.translation.distance(held.translation) > TREMOR
        || !pose.rotation.abs_diff_eq(held.rotation, TREMOR);
    let is_news = has_moved || is_restless || has_drifted;
    if is_news {
        core.rb_mut(slot).set_position(pose, true);
        core.wake(slot);
    }
    is_news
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
                    character.start_afresh();
                }
            }),
            Change::Recentered(shift) => {
                let presses = self.all.values_mut().flat_map(|one| &mut one.press);
                presses.for_each(|(_, point, _)| *point += shift);
                let brushes = self.brushes.0.values_mut().flatten();
                brushes.for_each(|brush| brush.point += shift);
            }
            Change::Refitted(slot, _, Some(successions)) => {
                self.renumber_parts(core.bodies[slot].id, successions)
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
        if !lines.shows(Layer::Contacts) {
            return;
        }
        for &id in self.all.keys() {
            for brush in self.brushes.of(&core.bodies[core.bodies.slot(id)]) {
                lines.contact(brush.point, brush.normal);
            }
        }
    }
}
