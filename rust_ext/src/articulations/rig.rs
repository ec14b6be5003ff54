//! The engine's multibody for one tree. Its links have the indices of ours.

use std::f64::consts::TAU;

use rapier3d::glamx::DVec3;
use rapier3d::prelude::*;
use serde::{Deserialize, Serialize};

use super::model::{Link, Stance};
use super::servo::{Axle, Means, Spring, bounded};
use super::tree::{Tree, exact, rounded};
use crate::core::Core;
use crate::core::body::{BARE, Slot, Velocity, Way};

/// The engine keeps a link's inverse inertia, and inverts that in f32. For a rod, its error grows
/// with this measure: the product of the two large moments, over the square of the least.
const SLENDER: f32 = 1000.0;
/// The inverse of a smaller moment, in kg·m², overflows there.
const LEAST_MOMENT: f32 = 1e-10;
/// A drive that went past its cap as a spring is a motor for this many steps.
const RELIEF: u64 = 8;
/// A spring that stands for a bare force is this slack, in N/m or N·m/rad.
const SLACK: f64 = 1e-12;
/// Stands for no limit.
const UNBOUNDED: f64 = 1e15;

#[derive(Serialize, Deserialize)]
pub struct Rig {
    /// The root link, or a bare fixed body in the place of a fixed base.
    base: RigidBodyHandle,
    /// Bodies that only the engine knows.
    bare: Vec<RigidBodyHandle>,
    /// The whole turns that each hinge's coordinate lacks, as f32 would lose a slow motion in them.
    turns: Vec<f64>,
    /// The spring that each link's drive is now, if any, and the first step in which it may be one.
    springs: Vec<(Option<Spring>, u64)>,
    /// The inverse moments and the axes that each link had when it was built.
    inertias: Vec<(Vector, Rotation)>,
}

impl Rig {
    pub fn dismantle(self, core: &mut Core) {
        (core.engine.multibody_joints).remove_multibody_articulations(self.base, false);
        for handle in self.bare {
            core.engine.remove_body(handle);
        }
    }

    pub fn suits(&self, link: usize, mass: &MassProperties) -> bool {
        self.inertias[link]
            == (
                mass.inv_principal_inertia,
                mass.principal_inertia_local_frame,
            )
    }

    fn multibody<'a>(&self, set: &'a mut MultibodyJointSet) -> &'a mut Multibody {
        let index = set
            .rigid_body_link(self.base)
            .expect("a rigged base")
            .multibody;
        set.get_multibody_mut(index).expect("a live multibody")
    }

    /// A slender link gets the same moment more about each axis, and a bare body that is welded to
    /// it has as much less than none.
    fn round_off(&mut self, core: &mut Core, slot: Slot) {
        let own = core.own_mass(slot);
        let (moments, axes) = (own.principal_inertia(), own.principal_inertia_local_frame);
        let (least, most) = (moments.min_element(), moments.max_element());
        let large = (most * (moments.element_sum() - least - most).max(least)).sqrt();
        if most == 0.0 || least >= LEAST_MOMENT && large <= SLENDER.sqrt() * least {
            return core.lend_inertia(slot, None);
        }
        let extra = (large.max(most / 100.0) / 10.0).max(LEAST_MOMENT);
        core.lend_inertia(slot, Some(((moments + extra).recip(), axes)));
        let lack = MassProperties {
            inv_principal_inertia: Vector::splat(-1.0 / extra),
            ..MassProperties::default()
        };
        let mut rb = (RigidBodyBuilder::dynamic().pose(*core.rb(slot).position()))
            .additional_mass_properties(lack)
            .user_data(BARE as u128)
            .build();
        rb.recompute_mass_properties_from_colliders(&core.engine.colliders);
        // Its link decides when both sleep.
        let timer = rb.activation_mut();
        (timer.normalized_linear_threshold, timer.angular_threshold) = (1e9, 1e9);
        timer.time_until_sleep = core.rb(slot).activation().time_until_sleep / 2.0;
        let (link, handle) = (core.bodies[slot].handle, core.engine.insert_body(rb));
        (core.engine.multibody_joints).insert(link, handle, FixedJoint::new(), false);
        self.bare.push(handle);
    }
}

impl Tree {
    /// Before each of the engine's steps.
    pub(super) fn prime(&mut self, core: &mut Core, is_awake: bool) {
        if std::mem::take(&mut self.is_unbuilt) {
            self.build(core);
        }
        let Some(mut rig) = self.rig.take() else {
            return;
        };
        let is_written = std::mem::take(&mut self.is_unwritten);
        if is_written {
            self.write(core, &mut rig);
        }
        if std::mem::take(&mut self.is_unaimed) || is_written || is_awake {
            self.center_root(core, &rig);
            self.aim(core, &mut rig);
        }
        self.rig = Some(rig);
    }

    fn build(&mut self, core: &mut Core) {
        if let Some(rig) = self.rig.take() {
            rig.dismantle(core);
        }
        if self.slots.len() < 2 || !self.is_on(core) {
            return;
        }
        let root = self.slots[0].filter(|_| self.model.floats);
        let fixed = RigidBodyBuilder::fixed().user_data(BARE as u128);
        let base = root.map_or_else(
            || core.engine.insert_body(fixed),
            |at| core.bodies[at].handle,
        );
        let inertia =
            |own: &MassProperties| (own.inv_principal_inertia, own.principal_inertia_local_frame);
        let mut rig = Rig {
            base,
            bare: root.map_or(vec![base], |_| Vec::new()),
            turns: vec![0.0; self.slots.len()],
            springs: vec![(None, 0); self.slots.len()],
            inertias: self.masses(core).iter().map(inertia).collect(),
        };
        let handle = |index: usize| match self.slots[index] {
            Some(slot) if index > 0 => core.bodies[slot].handle,
            _ => base,
        };
        for (index, link) in self.model.links.iter().enumerate().skip(1) {
            let (above, own) = (handle(link.parent), handle(index));
            (core.engine.multibody_joints).insert(above, own, joint_for(link), false);
        }
        self.movers()
            .for_each(|(_, slot)| rig.round_off(core, slot));
        let multibody = rig.multibody(&mut core.engine.multibody_joints);
        // Until this has run, a fixed base counts six freedoms.
        multibody.forward_kinematics(&core.engine.bodies, true);
        multibody.damping_mut().fill(0.0);
        for (index, link) in self.scalar_links() {
            let at = start_of(multibody, index);
            multibody.frictions_mut()[at] = link.dynamics.friction as f32;
            multibody.armature_mut()[at] = link.dynamics.armature as f32;
        }
        (self.rig, self.is_unwritten) = (Some(rig), true);
    }

    /// The links of the hinges and sliders.
    fn scalar_links(&self) -> impl Iterator<Item = (usize, &Link)> {
        (self.model.links.iter().enumerate()).filter(|(_, link)| link.way.freedoms() == 1)
    }

    /// Gives the engine our state.
    fn write(&self, core: &mut Core, rig: &mut Rig) {
        let mut base = Velocity::zero();
        if self.model.floats {
            base = *core.engine.bodies[rig.base].vels();
        } else {
            let anchor = Pose::from_translation(core.origin.local(self.anchor));
            let pose = self.slots[0].map_or(anchor, |slot| *core.rb(slot).position());
            core.engine.bodies[rig.base].set_position(pose, false);
        }
        for (index, link) in self.scalar_links() {
            let turns = (self.stances[index].position / TAU).round() * TAU;
            rig.turns[index] = if link.way == Way::Hinge { turns } else { 0.0 };
        }
        let multibody = rig.multibody(&mut core.engine.multibody_joints);
        let mut rates = Vec::from(base.as_slice());
        rates.truncate(6 * usize::from(self.model.floats));
        multibody.clear_dof_couplings();
        for (index, link) in self.model.links.iter().enumerate().skip(1) {
            let (stance, turns, axis) = (self.stances[index], rig.turns[index], axis_of(link));
            rates.extend(&stance.rate.as_vec3().to_array()[..link.way.freedoms()]);
            let joint = &mut multibody.link_mut(index).expect("a rigged link").joint;
            *joint = MultibodyJoint::new(joint.data, false);
            if link.way == Way::Ball {
                joint.apply_displacement(&stance.turn.to_scaled_axis().as_vec3().to_array());
            }
            if link.way.freedoms() != 1 {
                continue;
            }
            joint.apply_displacement(&[(stance.position - turns) as f32]);
            if link.limits.iter().any(|end| end.is_finite()) {
                let ends = link
                    .limits
                    .map(|end| (end - turns).clamp(-UNBOUNDED, UNBOUNDED) as f32);
                joint.data.set_limits(axis, ends);
            }
            if let Some(mimic) = link.mimic {
                let offset = mimic.offset + mimic.multiplier * rig.turns[mimic.leader] - turns;
                multibody.add_dof_coupling(MultibodyDofCoupling {
                    link1: mimic.leader,
                    dof1: 0,
                    axis1: axis_of(&self.model.links[mimic.leader]) as usize,
                    link2: index,
                    dof2: 0,
                    axis2: axis as usize,
                    coeff: mimic.multiplier as f32,
                    offset: offset as f32,
                });
            }
        }
        multibody.generalized_velocity_mut().copy_from_slice(&rates);
    }

    /// The engine turns a floating root about its origin, and takes its velocity for that of its
    /// centre of mass. With these frames it turns about that centre, from where it is now.
    fn center_root(&self, core: &mut Core, rig: &Rig) {
        if self.model.floats {
            let rb = &core.engine.bodies[rig.base];
            let (center, rotation) = (rb.local_center_of_mass(), *rb.rotation());
            let root = &mut rig
                .multibody(&mut core.engine.multibody_joints)
                .root_mut()
                .joint
                .data;
            root.local_frame1 = Pose::from_translation(rotation * center);
            root.local_frame2 = Pose::from_translation(center);
        }
    }

    fn aim(&self, core: &mut Core, rig: &mut Rig) {
        let mobilities = self.mobilities(core);
        let means = |(index, link): (usize, &Link)| {
            let axle = Axle {
                stance: self.stances[index],
                top_speed: link.dynamics.top_speed,
                turns: rig.turns[index],
                mobility: || mobilities(index),
                is_strained: core.tracks.step() < rig.springs[index].1,
            };
            self.servos[index].and_then(|servo| servo.means(axle, core.dt().into()))
        };
        let means: Vec<_> = self.scalar_links().map(means).collect();
        drop(mobilities);
        let multibody = rig.multibody(&mut core.engine.multibody_joints);
        for ((index, link), means) in self.scalar_links().zip(means) {
            let (spring, motor) = match means {
                Some(Means::Spring(spring)) => (Some(spring), None),
                Some(Means::Motor(motor)) => (None, Some(motor)),
                None => (None, None),
            };
            rig.springs[index].0 = spring;
            let (own, drive, axis) = (link.dynamics, spring.unwrap_or_default(), axis_of(link));
            let (stiffness, force) = (
                own.stiffness + drive.stiffness,
                own.stiffness * own.rest + drive.force,
            );
            let stiffness = if force == 0.0 {
                stiffness
            } else {
                stiffness.max(SLACK)
            };
            let rest = force / stiffness.max(SLACK) - rig.turns[index];
            let at = start_of(multibody, index);
            multibody.damping_mut()[at] = bounded(own.damping + drive.damping);
            let joint = &mut multibody.link_mut(index).expect("a rigged link").joint;
            joint.set_spring(axis as usize, bounded(stiffness), bounded(rest));
            joint.data.motor_axes.set(axis.into(), motor.is_some());
            joint.data.motors[axis as usize] = motor.unwrap_or_default();
        }
    }

    /// Makes motors of the springs that the engine's last step took past their caps, if any.
    pub(super) fn relieve(&mut self, core: &Core) -> bool {
        let (Some(rig), set) = (&mut self.rig, &core.engine.multibody_joints) else {
            return false;
        };
        let multibody = &set[set
            .rigid_body_link(rig.base)
            .expect("a rigged base")
            .multibody];
        let (mut any, dt) = (false, core.piece_dt().into());
        for (index, (spring, until)) in rig.springs.iter_mut().enumerate() {
            if let (Some(spring), Some(servo)) = (spring, self.servos[index]) {
                let own = multibody.link(index).expect("a rigged link");
                let now = scalar_stance(multibody, own, &self.model.links[index], rig.turns[index]);
                if spring.exceeds(servo.max_force, [&self.stances[index], &now], dt) {
                    (*until, any) = (core.tracks.step() + RELIEF, true);
                }
            }
        }
        any
    }

    /// After the engine has moved it. Returns whether its numbers are still finite.
    pub(super) fn read(&mut self, core: &mut Core) -> bool {
        let Some(rig) = &self.rig else {
            return true;
        };
        let multibody = rig.multibody(&mut core.engine.multibody_joints);
        let is_finite = |link: &MultibodyLink| link.local_to_world().translation.is_finite();
        let rates = multibody.generalized_velocity();
        if !(rates.iter().all(|rate| rate.is_finite()) && multibody.links().all(is_finite)) {
            return false;
        }
        for (index, own) in multibody
            .links()
            .take(self.stances.len())
            .enumerate()
            .skip(1)
        {
            let (link, stance) = (&self.model.links[index], &mut self.stances[index]);
            let rate = |axis: usize| f64::from(rates[own.assembly_id() + axis]);
            if link.way == Way::Ball {
                stance.turn = exact(own.joint.joint_rot());
                stance.rate = DVec3::from([0, 1, 2].map(rate));
                // Its quaternion is never normalised.
                self.is_unwritten |= (own.joint.joint_rot().length_squared() - 1.0).abs() > 1e-5;
            } else if link.way != Way::Fixed {
                let old = std::mem::replace(
                    stance,
                    scalar_stance(multibody, own, link, rig.turns[index]),
                );
                self.surges[index].1 += (stance.rate.x - old.rate.x).abs();
                let coordinate = stance.position - rig.turns[index];
                self.is_unwritten |= link.way == Way::Hinge && coordinate.abs() > TAU;
            }
        }
        if self.model.floats {
            let base = Velocity::from_slice(&[0, 1, 2, 3, 4, 5].map(|at| rates[at]));
            let rb = &mut core.engine.bodies[rig.base];
            rb.set_vels(base, false);
            if (rb.rotation().length_squared() - 1.0).abs() > 1e-6 {
                rb.set_rotation(rb.rotation().normalize(), false);
            }
        }
        self.center_root(core, rig);
        // The engine leaves them with the velocities of a substep ago.
        for (slot, velocity) in self.velocities(core) {
            core.rb_mut(slot).set_vels(velocity, false);
        }
        true
    }

    /// With all its links. It has no velocity then.
    pub fn sleep(&mut self, core: &mut Core) {
        self.movers().for_each(|(_, slot)| core.sleep(slot));
        self.lull(core);
        self.halt();
    }

    /// If its links sleep, so must its bare bodies, or they would wake them.
    pub(super) fn lull(&self, core: &mut Core) {
        if self.movers().all(|(_, slot)| core.rb(slot).is_sleeping()) {
            for handle in self.rig.iter().flat_map(|rig| &rig.bare) {
                core.engine.bodies[*handle].sleep();
            }
        }
    }
}

fn scalar_stance(multibody: &Multibody, own: &MultibodyLink, link: &Link, turns: f64) -> Stance {
    Stance {
        position: f64::from(own.joint.coords()[axis_of(link) as usize]) + turns,
        rate: DVec3::X * f64::from(multibody.joint_velocity(own)[0]),
        ..Stance::default()
    }
}

fn start_of(multibody: &Multibody, link: usize) -> usize {
    multibody.link(link).expect("a rigged link").assembly_id()
}

fn axis_of(link: &Link) -> JointAxis {
    match link.way {
        Way::Slider => JointAxis::LinX,
        _ => JointAxis::AngX,
    }
}

/// Our own filter says which links collide.
fn joint_for(link: &Link) -> GenericJoint {
    let locks = match link.way {
        Way::Fixed => JointAxesMask::LOCKED_FIXED_AXES,
        Way::Hinge => JointAxesMask::LOCKED_REVOLUTE_AXES,
        Way::Slider => JointAxesMask::LOCKED_PRISMATIC_AXES,
        Way::Ball => JointAxesMask::LOCKED_SPHERICAL_AXES,
    };
    (GenericJointBuilder::new(locks).contacts_enabled(true))
        .local_frame1(rounded(link.frames[0]))
        .local_frame2(rounded(link.frames[1]))
        .build()
}
