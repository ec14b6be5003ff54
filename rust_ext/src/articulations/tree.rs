//! One articulation in a world. Between steps its joints' state is here, and its base's in the core.

use std::cell::OnceCell;
use std::f64::consts::TAU;

use rapier3d::glamx::{DPose3, DQuat, DVec3};
use rapier3d::na::DMatrix;
use rapier3d::prelude::*;
use serde::{Deserialize, Serialize};

use super::dynamics::Mechanism;
use super::model::{Model, Posture, Screw, Stance};
use super::rig::Rig;
use super::sensing::Senses;
use super::servo::Servo;
use crate::core::Core;
use crate::core::body::{Slot, Velocity, Way, Wrench};
use crate::core::origin::Place;

#[derive(Serialize, Deserialize)]
pub struct Tree {
    pub model: Model,
    /// Where it hangs, if its base is the world.
    pub anchor: DVec3,
    /// These three have an entry for each link. The world has no slot.
    pub slots: Vec<Option<Slot>>,
    pub stances: Vec<Stance>,
    pub servos: Vec<Option<Servo>>,
    /// Whether the servos have been changed behind the back of Python's drives.
    pub has_new_servos: bool,
    pub senses: Senses,
    /// How much each drive's effort has changed since the last step, and its joint's speed in that.
    pub(super) surges: Vec<(f64, f64)>,
    pub(super) rig: Option<Rig>,
    /// Whether the rig must be built anew, and whether it lacks the state or the servos.
    pub(super) is_unbuilt: bool,
    pub(super) is_unwritten: bool,
    pub(super) is_unaimed: bool,
    /// Whether the last piece of a step moved it.
    pub(super) has_moved: bool,
}

impl Tree {
    /// Takes its state from the bodies. Each hinge gets the turn that is nearest to its `angles`.
    pub fn new(core: &Core, model: Model, anchor: DVec3, angles: &[f64]) -> Self {
        let count = model.links.len();
        let mut tree = Self {
            slots: (model.links.iter().map(|link| core.bodies.find(link.body))).collect(),
            model,
            anchor,
            stances: vec![Stance::default(); count],
            servos: vec![None; count],
            has_new_servos: false,
            senses: Senses::new(count),
            surges: vec![(0.0, 0.0); count],
            rig: None,
            is_unbuilt: true,
            is_unwritten: true,
            is_unaimed: true,
            has_moved: false,
        };
        for (index, &angle) in angles.iter().enumerate().skip(1) {
            tree.stances[index] = tree.found_stance(core, index, angle);
        }
        tree
    }

    fn found_stance(&self, core: &Core, index: usize, angle: f64) -> Stance {
        let (link, origin) = (&self.model.links[index], self.base(core).translation);
        let side = |at: usize| match self.slots[at] {
            None => (DPose3::IDENTITY, Screw::default()),
            Some(slot) => {
                let pose = precise(&core.shown(slot)).append_translation(-origin);
                (pose, motion_of(core, slot, &pose))
            }
        };
        let (above, own) = (side(link.parent), side(index));
        let (seat, frame) = (above.0 * link.frames[0], own.0 * link.frames[1]);
        let (way, motion) = (seat.inv_mul(&frame), own.1 - above.1);
        let (spin, mut stance) = (seat.rotation.inverse() * motion.angular, Stance::default());
        match link.way {
            Way::Fixed => {}
            Way::Ball => (stance.turn, stance.rate) = (way.rotation, spin),
            Way::Hinge => {
                let wrapped = 2.0 * libm::atan2(way.rotation.x, way.rotation.w);
                stance.position = wrapped + ((angle - wrapped) / TAU).round() * TAU;
                stance.rate.x = spin.x;
            }
            Way::Slider => {
                stance.position = way.translation.x;
                stance.rate.x =
                    (seat.rotation * DVec3::X).dot(motion.velocity_at(frame.translation));
            }
        }
        stance
    }

    /// The links that are bodies, by index.
    pub fn bodies(&self) -> impl Iterator<Item = (usize, Slot)> + Clone + use<'_> {
        (self.slots.iter().enumerate()).filter_map(|(index, slot)| Some((index, (*slot)?)))
    }

    /// The same, without a base that is fixed.
    pub fn movers(&self) -> impl Iterator<Item = (usize, Slot)> + Clone + use<'_> {
        self.bodies()
            .filter(|(index, _)| *index > 0 || self.model.floats)
    }

    pub fn is_on(&self, core: &Core) -> bool {
        self.bodies()
            .all(|(_, slot)| core.bodies[slot].settings.enabled)
    }

    pub fn is_awake(&self, core: &Core) -> bool {
        self.movers().any(|(_, slot)| !core.rb(slot).is_sleeping()) && self.is_on(core)
    }

    pub fn wake(&self, core: &mut Core) {
        for (_, slot) in self.movers() {
            if core.rb(slot).activation().time_since_can_sleep > 0.0 {
                core.wake(slot);
            }
        }
    }

    /// In world space.
    pub fn base(&self, core: &Core) -> DPose3 {
        self.slots[0].map_or(DPose3::from_translation(self.anchor), |slot| {
            precise(&core.origin.place_of(slot, core.rb(slot).position()))
        })
    }

    pub fn posture(&self, core: &Core, stances: &[Stance]) -> Posture {
        self.model.posture(self.base(core).rotation, stances)
    }

    pub fn masses(&self, core: &Core) -> Vec<MassProperties> {
        let mass = |slot: &Option<Slot>| slot.map(|slot| core.own_mass(slot)).unwrap_or_default();
        self.slots.iter().map(mass).collect()
    }

    pub fn mechanism(&self, core: &Core, stances: &[Stance]) -> Mechanism<'_> {
        Mechanism::new(&self.model, self.posture(core, stances), &self.masses(core))
    }

    /// Its stances, with the coordinates at these positions if there are any.
    pub fn stances_at(&self, positions: Option<&[f64]>) -> Vec<Stance> {
        let mut stances = self.stances.clone();
        if let Some(positions) = positions {
            for (link, position) in self.model.coordinates.iter().zip(positions) {
                stances[*link].position = *position;
            }
            self.model.gear(&mut stances);
        }
        stances
    }

    /// Those of a floating base, then those of the coordinates.
    pub fn rates(&self, core: &Core) -> Vec<f64> {
        let base = self.slots[0].filter(|_| self.model.floats);
        let base = base
            .iter()
            .flat_map(|slot| core.rb(*slot).vels().as_slice());
        let joints = self
            .model
            .coordinates
            .iter()
            .map(|link| self.stances[*link].rate.x);
        base.map(|rate| f64::from(*rate)).chain(joints).collect()
    }

    /// Gives the speed that a unit impulse on a link's hinge or slider gives that joint.
    pub fn mobilities<'a>(&'a self, core: &'a Core) -> impl Fn(usize) -> f64 + 'a {
        let known = OnceCell::new();
        move |link| {
            known.get_or_init(|| {
                let mechanism = self.mechanism(core, &self.stances);
                let (count, mut all) = (mechanism.freedoms.len(), vec![0.0; self.slots.len()]);
                if let Some(gains) = mechanism.respond(&DMatrix::identity(count, count)) {
                    (mechanism.freedoms.iter().enumerate())
                        .for_each(|(at, freedom)| all[freedom.link] = gains[(at, at)]);
                }
                all
            })[link]
        }
    }

    /// Puts the links where the base and the stances have them, at once.
    pub fn show(&mut self, core: &mut Core, wake: bool) {
        self.model.gear(&mut self.stances);
        let (posture, origin) = (
            self.posture(core, &self.stances),
            self.base(core).translation,
        );
        for (index, slot) in self.bodies().filter(|(index, _)| *index > 0) {
            let pose = posture.poses[index];
            let place = Place {
                position: origin + pose.translation,
                rotation: pose.rotation.normalize().as_quat(),
            };
            let pose = core.origin.put(slot, &place);
            core.jump(slot, pose, wake);
        }
        self.show_motion(core, wake);
    }

    /// Gives the links the velocities that follow from that of the base, and from the stances.
    pub fn show_motion(&mut self, core: &mut Core, wake: bool) {
        for (slot, velocity) in self.velocities(core) {
            core.write_velocity(slot, velocity, wake);
        }
        self.is_unwritten = true;
    }

    /// Those of the links below the base.
    pub(super) fn velocities(&self, core: &Core) -> Vec<(Slot, Velocity)> {
        let posture = self.posture(core, &self.stances);
        let base = self.slots[0].map(|slot| motion_of(core, slot, &posture.poses[0]));
        let motions = (self.model).motions(&posture, base.unwrap_or_default(), &self.stances);
        let velocity = |(index, slot): (usize, Slot)| {
            let center = posture.poses[index] * core.bodies[slot].mass.local_com.as_dvec3();
            let (linear, angular) = (motions[index].velocity_at(center), motions[index].angular);
            (slot, Velocity::new(linear.as_vec3(), angular.as_vec3()))
        };
        self.bodies()
            .filter(|(index, _)| *index > 0)
            .map(velocity)
            .collect()
    }

    /// Has the whole tree take an impulse on one link, given about its centre of mass.
    pub fn strike(&mut self, core: &mut Core, link: usize, impulse: Wrench) {
        let mut stances = self.stances.clone();
        let mechanism = self.mechanism(core, &stances);
        let parts = [impulse.force, impulse.torque].map(|part| part.as_dvec3().to_array());
        let impulse = DMatrix::from_column_slice(6, 1, parts.as_flattened());
        let impulses = mechanism
            .jacobian(link, mechanism.centers[link])
            .tr_mul(&impulse);
        let Some(gains) = mechanism.respond(&impulses) else {
            return;
        };
        let [linear, angular] = mechanism.speed_up(&mut stances, gains.as_slice());
        self.stances = stances;
        if let Some(slot) = self.slots[0].filter(|_| self.model.floats) {
            let gain = Velocity::new(linear.as_vec3(), angular.as_vec3());
            core.write_velocity(slot, *core.rb(slot).vels() + gain, false);
        }
        self.show_motion(core, false);
    }

    pub fn halt(&mut self) {
        self.stances
            .iter_mut()
            .for_each(|stance| stance.rate = DVec3::ZERO);
        self.is_unwritten = true;
    }
}

fn precise(place: &Place) -> DPose3 {
    DPose3::from_parts(place.position, exact(place.rotation))
}

pub fn rounded(pose: DPose3) -> Pose {
    Pose::from_parts(pose.translation.as_vec3(), pose.rotation.as_quat())
}

pub fn exact(rotation: Rotation) -> DQuat {
    rotation.as_dquat().normalize()
}

/// Of a body that is at `pose`, measured from the base.
fn motion_of(core: &Core, slot: Slot, pose: &DPose3) -> Screw {
    let (rb, center) = (
        core.rb(slot),
        pose * core.bodies[slot].mass.local_com.as_dvec3(),
    );
    Screw::motion(rb.linvel().as_dvec3(), rb.angvel().as_dvec3(), center)
}
