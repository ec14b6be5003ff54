//! Moves kinematic bodies to their targets, and keeps riders on their carriers.

use std::collections::BTreeMap;

use rapier3d::prelude::*;
use serde::{Deserialize, Serialize};

use crate::Id;
use crate::core::body::{Kind, PerBody, Slot, Velocity};
use crate::core::tracks::between;
use crate::core::{Change, Core};
use crate::feature::Feature;
use crate::outline::Lines;
use crate::rows::{self, Row};

/// Integrating a velocity may miss the pose that it was meant to reach by this much, in m or rad.
const SLACK: f32 = 1e-4;

/// Where a kinematic body is going. Poses are in its carrier's frame, or else the world's.
#[derive(Clone, Serialize, Deserialize)]
struct Target {
    at: Pose,
    goal: Pose,
    /// Steps until the goal is due. `None` until the next update says.
    steps_left: Option<f64>,
    /// Whether reads show the goal already.
    ahead: bool,
    /// The world pose that the last step aimed for.
    aimed: Pose,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Kinematics {
    /// Of the bodies that are on their way, or riding.
    targets: BTreeMap<Id, Target>,
    /// The bodies that ride on each.
    riders: PerBody<Vec<Id>>,
}

impl Kinematics {
    /// Sends a kinematic body to the world pose `goal`. A rider's goal moves on with its carrier.
    pub fn set_target(&mut self, core: &mut Core, slot: Slot, goal: Pose, ahead: bool) {
        if ahead && !core.bodies[slot].settings.enabled {
            return self.teleport(core, slot, goal, false);
        }
        let goal = frame_of(core, slot, |s| core.tracks.shown(s)).inv_mul(&goal);
        let target = self.target_of(core, slot);
        (target.goal, target.steps_left, target.ahead) = (goal, None, ahead);
        self.show(core, slot);
    }

    /// The world pose that the body is on its way to, unless reads show it there already.
    pub fn target(&self, core: &Core, slot: Slot) -> Option<Pose> {
        let target = self.targets.get(&core.bodies[slot].id)?;
        (!target.ahead && target.at != target.goal)
            .then(|| frame_of(core, slot, |s| core.tracks.shown(s)) * target.goal)
    }

    /// Puts a kinematic body on a carrier, or on none. In the world, it and its goal stay put.
    pub fn mount(&mut self, core: &mut Core, slot: Slot, carrier: Option<Id>) {
        if core.bodies[slot].carrier == carrier {
            return;
        }
        let (id, target) = (core.bodies[slot].id, self.target(core, slot));
        if let Some(old) = std::mem::replace(&mut core.bodies[slot].carrier, carrier) {
            let old = core.bodies.slot(old);
            self.riders[old].retain(|rider| *rider != id);
        }
        if let Some(new) = carrier.map(|id| core.bodies.slot(id)) {
            self.riders[new].push(id);
        }
        self.targets.remove(&id);
        self.target_of(core, slot);
        let goal = target.unwrap_or(core.tracks.shown(slot));
        self.set_target(core, slot, goal, target.is_none());
        core.update_hooks(slot);
        core.rouse_neighbours(slot);
    }

    /// Ends a body's ride and its way, before it is removed or takes another type.
    pub fn release(&mut self, core: &mut Core, slot: Slot) {
        self.mount(core, slot, None);
        self.catch_up_with_reads(core, slot);
        self.targets.remove(&core.bodies[slot].id);
    }

    /// Puts a body that was moved by its node where reads show it already.
    pub fn catch_up_with_reads(&mut self, core: &mut Core, slot: Slot) {
        if core.tracks.shown(slot) != core.tracks.current(slot) {
            self.teleport(core, slot, core.tracks.shown(slot), true);
        }
    }

    /// A body that has just turned kinematic keeps its velocity until the next step.
    pub fn coast_to_a_stop(&mut self, core: &Core, slot: Slot) {
        if core.bodies[slot].settings.kind == Kind::Kinematic {
            self.target_of(core, slot);
        }
    }

    /// Ends the way of a body that is about to be teleported to `pose`.
    pub fn drop_target(&mut self, core: &Core, slot: Slot, pose: Pose) {
        if self.targets.contains_key(&core.bodies[slot].id) {
            let at = frame_of(core, slot, |s| core.tracks.shown(s)).inv_mul(&pose);
            let target = self.target_of(core, slot);
            (target.at, target.goal, target.aimed) = (at, at, pose);
        }
    }

    /// Brings along all that rides on a body that was teleported.
    fn carry_riders(&mut self, core: &mut Core, slot: Slot, wake: bool) {
        for rider in self.riders_below(core, slot) {
            let pose =
                frame_of(core, rider, |s| core.tracks.current(s)) * self.target_of(core, rider).at;
            self.target_of(core, rider).aimed = pose;
            core.jump(rider, pose, wake);
            self.show_one(core, rider);
        }
    }

    /// Makes every target that has no deadline yet due in `steps`.
    pub fn schedule_targets(&mut self, steps: f64) {
        for target in self.targets.values_mut() {
            target.steps_left.get_or_insert(steps);
        }
    }

    /// Gives each body with a target the velocity for this step's share of its way.
    pub fn steer(&mut self, core: &mut Core) -> Vec<Slot> {
        let order = self.carriers_first(core);
        let dt = core.dt();
        for &slot in &order {
            if !core.bodies[slot].settings.enabled {
                continue;
            }
            let frame = frame_of(core, slot, |s| self.expected_pose(core, s));
            let (from, center) = (*core.rb(slot).position(), core.bodies[slot].mass.local_com);
            let target = self.target_of(core, slot);
            let steps = target.steps_left.unwrap_or(1.0);
            target.steps_left = Some(steps - 1.0);
            target.at = if steps > 1.0 + 1e-6 && target.at != target.goal {
                between(&target.at, &target.goal, (1.0 / steps) as f32)
            } else {
                target.goal
            };
            let (to, arrived) = (frame * target.at, target.at == target.goal);
            if std::mem::replace(&mut target.aimed, to) != to {
                core.set_velocity(slot, velocity_between(&from, &to, center, dt), true);
                continue;
            }
            if core.rb(slot).is_moving() || from != to {
                core.set_velocity(slot, Velocity::zero(), false);
                core.rb_mut(slot).set_position(to, false);
            }
            if arrived && core.bodies[slot].carrier.is_none() {
                self.targets.remove(&core.bodies[slot].id);
            }
        }
        order
    }

    /// Puts bodies with targets exactly where the step should have left them.
    pub fn settle(&mut self, core: &mut Core, order: &[Slot]) {
        for &slot in order {
            let Some(target) = self.targets.get(&core.bodies[slot].id) else {
                continue;
            };
            let exact = frame_of(core, slot, |s| core.tracks.current(s)) * target.at;
            let reached = core.rb(slot).position();
            if !exact.translation.abs_diff_eq(reached.translation, SLACK)
                || (exact.rotation * reached.rotation.inverse()).xyz().length() > SLACK / 2.0
            {
                core.rb_mut(slot).set_position(exact, false);
                core.displace(slot);
            }
            core.tracks.correct(slot, exact);
        }
    }

    /// Lets reads run ahead again, once triggers have seen where the step really left the bodies.
    pub fn show_goals(&self, core: &mut Core, order: &[Slot]) {
        for &slot in order {
            if self.targets.contains_key(&core.bodies[slot].id) {
                self.show_one(core, slot);
            }
        }
    }

    /// Takes the targets as far as these steps would, and returns the poses that bodies must jump to.
    pub fn skip(
        &mut self,
        core: &Core,
        order: &[Slot],
        steps: f64,
        may_jump: impl Fn(Slot) -> bool,
    ) -> BTreeMap<Slot, Pose> {
        let mut poses = BTreeMap::new();
        for &slot in order.iter().filter(|slot| may_jump(**slot)) {
            let frame = frame_of(core, slot, |s| {
                poses.get(&s).copied().unwrap_or(core.tracks.current(s))
            });
            let target = self.target_of(core, slot);
            if let Some(left) = target.steps_left.filter(|_| target.at != target.goal) {
                target.steps_left = Some(left - steps);
                target.at = match left > steps + 1e-6 {
                    true => between(&target.at, &target.goal, (steps / left) as f32),
                    false => target.goal,
                };
            }
            let pose = frame * target.at;
            if pose != core.tracks.current(slot) {
                target.aimed = pose;
                poses.insert(slot, pose);
            }
        }
        poses
    }

    /// Where the coming step should leave a carrier.
    fn expected_pose(&self, core: &Core, slot: Slot) -> Pose {
        let (body, rb) = (&core.bodies[slot], core.rb(slot));
        match self.targets.get(&body.id) {
            Some(target) => target.aimed,
            // It stands still in the engine, and will most likely go on as in the last step.
            None if body.self_moved.is_some() && body.settings.enabled => {
                let (pose, velocity) = (core.tracks.current(slot), core.velocity(slot));
                let turn = Rotation::from_scaled_axis(velocity.angvel * core.dt());
                let shift = velocity.linvel * core.dt();
                Pose::from_parts(pose.translation + shift, turn * pose.rotation)
            }
            None if rb.is_moving() && body.settings.enabled && !rb.is_sleeping() => {
                rb.predict_position_using_velocity(core.dt())
            }
            None => core.tracks.current(slot),
        }
    }

    fn target_of(&mut self, core: &Core, slot: Slot) -> &mut Target {
        let pose = core.tracks.current(slot);
        let at = frame_of(core, slot, |s| core.tracks.current(s)).inv_mul(&pose);
        self.targets.entry(core.bodies[slot].id).or_insert(Target {
            at,
            goal: at,
            steps_left: None,
            ahead: false,
            aimed: pose,
        })
    }

    fn show(&self, core: &mut Core, slot: Slot) {
        self.show_one(core, slot);
        for rider in self.riders_below(core, slot) {
            self.show_one(core, rider);
        }
    }

    fn show_one(&self, core: &mut Core, slot: Slot) {
        let target = &self.targets[&core.bodies[slot].id];
        let local = if target.ahead { target.goal } else { target.at };
        let pose = frame_of(core, slot, |s| core.tracks.shown(s)) * local;
        if core.tracks.show(slot, pose) != pose {
            core.displace(slot);
        }
    }

    /// The body's riders and theirs, each after its carrier.
    fn riders_below(&self, core: &Core, slot: Slot) -> Vec<Slot> {
        let riders = |slot: Slot| self.riders[slot].iter().map(|id| core.bodies.slot(*id));
        let mut found: Vec<Slot> = riders(slot).collect();
        let mut next = 0;
        while let Some(&rider) = found.get(next) {
            found.extend(riders(rider));
            next += 1;
        }
        found
    }

    pub fn carriers_first(&self, core: &Core) -> Vec<Slot> {
        let mut order = Vec::with_capacity(self.targets.len());
        for &id in self.targets.keys() {
            let slot = core.bodies.slot(id);
            let carrier = core.bodies[slot].carrier;
            if carrier.is_none_or(|carrier| !self.targets.contains_key(&carrier)) {
                order.push(slot);
                order.extend(self.riders_below(core, slot));
            }
        }
        order
    }

    /// Moves the body, and what rides on it, without passing through what lies between.
    pub fn teleport(&mut self, core: &mut Core, slot: Slot, pose: Pose, wake: bool) {
        self.drop_target(core, slot, pose);
        core.jump(slot, pose, wake);
        self.carry_riders(core, slot, wake);
    }
}

/// Has the rays that a step casts meet the bodies where they are, and not where reads show them.
pub fn hide_goals(core: &mut Core, order: &[Slot]) {
    for &slot in order {
        let pose = core.tracks.current(slot);
        if core.tracks.show(slot, pose) != pose {
            core.displace(slot);
        }
    }
}

/// The frame that a body's target is in, by one of its carrier's poses.
fn frame_of(core: &Core, slot: Slot, pose_of: impl Fn(Slot) -> Pose) -> Pose {
    let carrier = core.bodies[slot].carrier;
    carrier.map_or(Pose::IDENTITY, |id| pose_of(core.bodies.slot(id)))
}

/// The velocity, at `center` in the body's frame, that leads from one pose to the other in `dt`.
fn velocity_between(from: &Pose, to: &Pose, center: Vector, dt: f32) -> Velocity {
    let turn = to.rotation * from.rotation.inverse();
    let turn = if turn.w < 0.0 { -turn } else { turn };
    let spin = if to.rotation == from.rotation {
        Vector::ZERO
    } else {
        turn.to_scaled_axis()
    };
    let swing = to.rotation * center - from.rotation * center;
    Velocity::new((to.translation - from.translation + swing) / dt, spin / dt)
}

impl Feature for Kinematics {
    fn react(&mut self, core: &mut Core, change: Change) {
        match change {
            Change::Reentered(slot) => self.coast_to_a_stop(core, slot),
            Change::Recentered(_) => {
                for (id, target) in &mut self.targets {
                    let slot = core.bodies.slot(*id);
                    let now = core.tracks.current(slot).translation;
                    target.aimed.translation = now;
                    if core.bodies[slot].carrier.is_none() {
                        let way = target.goal.translation - target.at.translation;
                        (target.at.translation, target.goal.translation) = (now, now + way);
                    }
                }
            }
            _ => {}
        }
    }

    fn forget(&mut self, core: &mut Core, slot: Slot) {
        for rider in self.riders[slot].clone() {
            self.mount(core, core.bodies.slot(rider), None);
        }
        self.release(core, slot);
    }

    fn write_rows(&self, core: &Core, rows: &mut Vec<Row>) {
        for &id in self.targets.keys() {
            let slot = core.bodies.slot(id);
            let target = self.target(core, slot);
            let shown = core.tracks.shown(slot);
            if target.is_some() || shown != core.tracks.current(slot) {
                let goal = core.origin.place_of(slot, &target.unwrap_or(shown));
                let is_ahead = f32::from(u8::from(target.is_none()));
                rows.push(rows::placed_row(rows::TARGET, id, &goal, &[is_ahead]));
            }
        }
    }

    fn read_rows(&mut self, core: &mut Core, rows: &[Row]) {
        for (id, numbers) in rows::of_kind(rows, rows::TARGET) {
            let slot = core.bodies.slot(id);
            let goal = core.origin.pose_for(slot, &rows::place(numbers));
            self.set_target(core, slot, goal, numbers[7] != 0.0);
        }
    }

    fn outline(&self, _: &Core, _: &mut Lines) {}
}
