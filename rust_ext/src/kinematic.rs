//! Leads kinematic bodies to their targets, and keeps riders on their carriers.

use rapier3d::prelude::*;
use serde::{Deserialize, Serialize};

use crate::Id;
use crate::body::{Kind, Slot, Velocity};
use crate::tracks::between;
use crate::world::World;

/// Integrating a velocity may miss the pose that it was meant to reach by this much, in m or rad.
const SLACK: f32 = 1e-4;

/// Where a kinematic body is going. Poses are in its carrier's frame, or else the world's.
#[derive(Clone, Serialize, Deserialize)]
pub struct Lead {
    at: Pose,
    goal: Pose,
    /// Steps until the goal is due. `None` until the next update says.
    steps_left: Option<f64>,
    /// Whether reads show the goal already.
    ahead: bool,
    /// The world pose that the last step aimed for.
    aimed: Pose,
}

impl World {
    /// Sends a kinematic body to the world pose `goal`. A rider's goal moves on with its carrier.
    pub fn lead(&mut self, slot: Slot, goal: Pose, ahead: bool) {
        if ahead && !self.bodies[slot].settings.enabled {
            return self.teleport(slot, goal, false);
        }
        let goal = self.frame(slot, |s| self.tracks.shown[s]).inv_mul(&goal);
        let lead = self.lead_of(slot);
        (lead.goal, lead.steps_left, lead.ahead) = (goal, None, ahead);
        self.show(slot);
    }

    /// The world pose that the body is on its way to, unless reads show it there already.
    pub fn target(&self, slot: Slot) -> Option<Pose> {
        let lead = self.leads.get(&self.bodies[slot].id)?;
        (!lead.ahead && lead.at != lead.goal)
            .then(|| self.frame(slot, |s| self.tracks.shown[s]) * lead.goal)
    }

    /// Puts a kinematic body on a carrier, or on none. In the world, it and its goal stay put.
    pub fn mount(&mut self, slot: Slot, carrier: Option<Id>) {
        if self.bodies[slot].carrier == carrier {
            return;
        }
        let (id, target) = (self.bodies[slot].id, self.target(slot));
        if let Some(old) = std::mem::replace(&mut self.bodies[slot].carrier, carrier) {
            let old = self.bodies.slot(old);
            self.bodies[old].riders.retain(|rider| *rider != id);
        }
        if let Some(new) = carrier.map(|id| self.bodies.slot(id)) {
            self.bodies[new].riders.push(id);
        }
        self.leads.remove(&id);
        self.lead_of(slot);
        self.lead(
            slot,
            target.unwrap_or(self.tracks.shown[slot]),
            target.is_none(),
        );
        self.enlist(slot);
        self.rouse_neighbours(slot);
    }

    /// Ends a body's ride and its way, before it is removed or takes another type.
    pub(crate) fn release(&mut self, slot: Slot) {
        self.mount(slot, None);
        self.catch_up_with_reads(slot);
        self.leads.remove(&self.bodies[slot].id);
    }

    /// Puts a body that was moved by its node where reads show it already.
    pub(crate) fn catch_up_with_reads(&mut self, slot: Slot) {
        if self.tracks.shown[slot] != self.tracks.current(slot) {
            self.teleport(slot, self.tracks.shown[slot], true);
        }
    }

    /// A body that has just turned kinematic keeps its velocity until the next step.
    pub(crate) fn coast_to_a_stop(&mut self, slot: Slot) {
        if self.bodies[slot].settings.kind == Kind::Kinematic {
            self.lead_of(slot);
        }
    }

    /// Ends the way of a body that is about to be teleported to `pose`.
    pub(crate) fn drop_target(&mut self, slot: Slot, pose: Pose) {
        if self.leads.contains_key(&self.bodies[slot].id) {
            let at = self.frame(slot, |s| self.tracks.shown[s]).inv_mul(&pose);
            let lead = self.lead_of(slot);
            (lead.at, lead.goal, lead.aimed) = (at, at, pose);
        }
    }

    /// Brings along all that rides on a body that was teleported.
    pub(crate) fn carry_riders(&mut self, slot: Slot, wake: bool) {
        for rider in self.riders_below(slot) {
            let pose = self.frame(rider, |s| self.tracks.current(s)) * self.lead_of(rider).at;
            self.lead_of(rider).aimed = pose;
            self.jump(rider, pose, wake);
            self.show_one(rider);
        }
    }

    /// Makes every target that has no deadline yet due in `steps`.
    pub fn schedule_targets(&mut self, steps: f64) {
        for lead in self.leads.values_mut() {
            lead.steps_left.get_or_insert(steps);
        }
    }

    /// Gives each led body the velocity for this step's share of its way.
    pub(crate) fn steer_kinematics(&mut self) -> Vec<Slot> {
        let order = self.carriers_first();
        let dt = self.dt();
        for &slot in &order {
            if !self.bodies[slot].settings.enabled {
                continue;
            }
            let frame = self.frame(slot, |s| self.expected_pose(s));
            let (from, center) = (*self.rb(slot).position(), self.bodies[slot].mass.local_com);
            let lead = self.lead_of(slot);
            let steps = lead.steps_left.unwrap_or(1.0);
            lead.steps_left = Some(steps - 1.0);
            lead.at = if steps > 1.0 + 1e-6 && lead.at != lead.goal {
                between(&lead.at, &lead.goal, (1.0 / steps) as f32)
            } else {
                lead.goal
            };
            let (to, arrived) = (frame * lead.at, lead.at == lead.goal);
            if std::mem::replace(&mut lead.aimed, to) != to {
                self.set_velocity(slot, velocity_between(&from, &to, center, dt), true);
                continue;
            }
            if self.rb(slot).is_moving() || from != to {
                self.set_velocity(slot, Velocity::zero(), false);
                self.rb_mut(slot).set_position(to, false);
            }
            if arrived && self.bodies[slot].carrier.is_none() {
                self.leads.remove(&self.bodies[slot].id);
            }
        }
        order
    }

    /// Puts led bodies exactly where the step should have left them.
    pub(crate) fn settle_kinematics(&mut self, order: &[Slot]) {
        for &slot in order {
            let Some(lead) = self.leads.get(&self.bodies[slot].id) else {
                continue;
            };
            let exact = self.frame(slot, |s| self.tracks.current(s)) * lead.at;
            let reached = self.rb(slot).position();
            if !exact.translation.abs_diff_eq(reached.translation, SLACK)
                || (exact.rotation * reached.rotation.inverse()).xyz().length() > SLACK / 2.0
            {
                self.rb_mut(slot).set_position(exact, false);
                self.displace(slot);
            }
            self.tracks.correct(slot, exact);
            self.show_one(slot);
        }
    }

    /// Where the coming step should leave a carrier.
    fn expected_pose(&self, slot: Slot) -> Pose {
        let (body, rb) = (&self.bodies[slot], self.rb(slot));
        match self.leads.get(&body.id) {
            Some(lead) => lead.aimed,
            // It stands still in the engine, and will most likely go on as in the last step.
            None if body.character.is_some() && body.settings.enabled => {
                let (pose, velocity) = (self.tracks.current(slot), self.velocity(slot));
                let turn = Rotation::from_scaled_axis(velocity.angvel * self.dt());
                Pose::from_parts(
                    pose.translation + velocity.linvel * self.dt(),
                    turn * pose.rotation,
                )
            }
            None if rb.is_moving() && body.settings.enabled && !rb.is_sleeping() => {
                rb.predict_position_using_velocity(self.dt())
            }
            None => self.tracks.current(slot),
        }
    }

    fn lead_of(&mut self, slot: Slot) -> &mut Lead {
        let pose = self.tracks.current(slot);
        let at = self.frame(slot, |s| self.tracks.current(s)).inv_mul(&pose);
        self.leads.entry(self.bodies[slot].id).or_insert(Lead {
            at,
            goal: at,
            steps_left: None,
            ahead: false,
            aimed: pose,
        })
    }

    /// The frame that a body's lead is in, by one of its carrier's poses.
    fn frame(&self, slot: Slot, pose_of: impl Fn(Slot) -> Pose) -> Pose {
        let carrier = self.bodies[slot].carrier;
        carrier.map_or(Pose::IDENTITY, |id| pose_of(self.bodies.slot(id)))
    }

    fn show(&mut self, slot: Slot) {
        self.show_one(slot);
        for rider in self.riders_below(slot) {
            self.show_one(rider);
        }
    }

    fn show_one(&mut self, slot: Slot) {
        let lead = &self.leads[&self.bodies[slot].id];
        let local = if lead.ahead { lead.goal } else { lead.at };
        let pose = self.frame(slot, |s| self.tracks.shown[s]) * local;
        if std::mem::replace(&mut self.tracks.shown[slot], pose) != pose {
            self.displace(slot);
        }
    }

    /// The body's riders and theirs, each after its carrier.
    fn riders_below(&self, slot: Slot) -> Vec<Slot> {
        let riders = |slot: Slot| {
            self.bodies[slot]
                .riders
                .iter()
                .map(|id| self.bodies.slot(*id))
        };
        let mut found: Vec<Slot> = riders(slot).collect();
        let mut next = 0;
        while let Some(&rider) = found.get(next) {
            found.extend(riders(rider));
            next += 1;
        }
        found
    }

    fn carriers_first(&self) -> Vec<Slot> {
        let mut order = Vec::with_capacity(self.leads.len());
        for &id in self.leads.keys() {
            let slot = self.bodies.slot(id);
            let carrier = self.bodies[slot].carrier;
            if carrier.is_none_or(|carrier| !self.leads.contains_key(&carrier)) {
                order.push(slot);
                order.extend(self.riders_below(slot));
            }
        }
        order
    }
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
