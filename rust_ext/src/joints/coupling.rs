//! Gears, racks and pulleys, which the engine lacks.
//!
//! After each piece of a step we give the bodies the impulse that makes their rates agree, worked
//! out through all the joints around them. The next piece applies it again as a force, so a steady
//! load needs no correction, and the engine's contacts and drives feel it.

use std::collections::BTreeMap;

use rapier3d::glamx::DVec3;
use rapier3d::prelude::*;
use serde::{Deserialize, Serialize};

use super::coordinates::Coordinates;
use super::equations::{Row, Six, add, apply};
use super::frames::Axes;
use super::linkage::{Linkage, Moving};
use super::refund::applied;
use super::{Drive, Joint, Joints, slots_of};
use crate::Id;
use crate::core::Core;
use crate::core::body::{Slot, Wrench};
use crate::core::pairs::impulse_of;

/// The share of an error in position that the next piece takes out, at no more than `CATCH_UP`
/// m/s or rad/s.
const RECOVERY: f64 = 0.2;
const CATCH_UP: f64 = 3.0;
/// Rates that differ by less than this, in m/s or rad/s, can wait for the end of a piece.
const UPSET: f64 = 1e-3;
/// The solve takes in this many joints that are not coupled, and as many loads.
/// Leaving others out only softens it.
const BYSTANDERS: usize = 64;

/// Holds a joint's position at `multiplier` times the leader's, plus `offset`.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Mimic {
    pub leader: Id,
    pub multiplier: f64,
    pub offset: f64,
}

/// Keeps the first anchor's rope, plus `ratio` times the second's, within `length`.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Pulley {
    /// In world space.
    pub points: [DVec3; 2],
    pub ratio: f64,
    pub length: f64,
}

/// A coupling's force along its row.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Tension {
    /// What the next piece applies, what the last one needed, and that with any blow before it.
    held: f64,
    last: f64,
    whole: f64,
    /// The impulse that was passed on before the step.
    blow: f64,
}

/// A row, the change in its rate that is wanted, and the impulses that it may use for that.
struct Goal {
    row: Row,
    change: f64,
    bounds: [f64; 2],
    give: f64,
    coupling: Option<Id>,
    is_slack: bool,
    is_catching_up: bool,
}

impl Goal {
    fn new(row: Row, change: f64, bounds: [f64; 2]) -> Self {
        Self {
            row,
            change,
            bounds,
            give: 0.0,
            coupling: None,
            is_slack: false,
            is_catching_up: false,
        }
    }

    fn is_upset(&self) -> bool {
        self.change < -UPSET || self.change > UPSET && self.bounds[1] > 0.0
    }
}

impl Joint {
    /// The coordinate of a hinge or a slider, which is the only kind that is geared.
    pub(super) fn only_axis(&self) -> Axes {
        Axes::one(self.hinge.unwrap_or(0))
    }
}

impl Joints {
    /// The joints that this one mimics or leads.
    pub(super) fn geared_to(&self, id: Id) -> impl Iterator<Item = Id> {
        let leader = self.all[&id].spec.mimic.map(|mimic| mimic.leader);
        let followers = self.followers.range((id, 0)..(id + 1, 0));
        let all = leader.into_iter().chain(followers.map(|pair| pair.1));
        all.filter(|other| self.all.contains_key(other))
    }

    pub(super) fn is_coupling(&self, core: &Core, id: Id) -> bool {
        let joint = &self.all[&id];
        let leader = joint.spec.mimic.and_then(|m| self.all.get(&m.leader));
        joint.is_live(core)
            && (joint.spec.pulley.is_some() || leader.is_some_and(|l| l.is_live(core)))
    }

    /// Ties a follower to its leader with a joint that holds nothing, so that the engine wakes and
    /// steps both as one island.
    pub(super) fn tie_to_leader(&mut self, core: &mut Core, id: Id) {
        let free = |id: Id| {
            slots_of(core, &self.all[&id].spec)
                .filter(|s| core.bodies[*s].is_free())
                .last()
        };
        let mimic = self.all[&id]
            .spec
            .mimic
            .filter(|_| self.is_coupling(core, id));
        if let Some((own, other)) = mimic.and_then(|mimic| free(id).zip(free(mimic.leader)))
            && own != other
        {
            let [own, other] = [own, other].map(|slot| core.bodies[slot].handle);
            let engine = &mut core.engine.impulse_joints;
            self.joint_mut(id).tie =
                Some(engine.insert(own, other, GenericJoint::default(), false));
        }
    }

    /// The coupling's row, and how far it is from holding. A slack rope's error is negative.
    pub(super) fn coupling(&self, core: &Core, id: Id) -> (Row, f64) {
        let now = Coordinates::of(core, &self.all[&id]);
        if let Some(Pulley {
            points,
            ratio,
            length,
        }) = now.joint.spec.pulley
        {
            let [first, second] = [0, 1].map(|side| {
                let rope = now.frames.world[side].translation - core.origin.local(points[side]);
                (
                    now.pull(side, rope.normalize_or_zero()),
                    f64::from(rope.length()),
                )
            });
            return (
                first.0.plus(&second.0, ratio),
                first.1 + ratio * second.1 - length,
            );
        }
        let mimic = now.joint.spec.mimic.expect("a coupled joint");
        let [own, leader] = [now, Coordinates::of(core, &self.all[&mimic.leader])].map(|side| {
            let axis = side.joint.only_axis();
            (side.row(axis), side.position(axis, 0.0))
        });
        let error = own.1 - mimic.multiplier * leader.1 - mimic.offset;
        (own.0.plus(&leader.0, -mimic.multiplier), error)
    }

    /// Before a step: passes on what its bodies were given since the last.
    pub fn prime_couplings(&mut self, core: &mut Core, moving: &Moving) {
        for (id, _) in moving {
            if self.linkages.all[id].is_coupled {
                self.share_blows(core, *id);
                self.share_forces(core, *id);
            }
        }
    }

    fn share_blows(&mut self, core: &mut Core, id: Id) {
        let linkage = &self.linkages.all[&id];
        let goals = self.goals(core, linkage, 0.0);
        if goals
            .iter()
            .any(|goal| goal.coupling.is_some() && goal.is_upset())
        {
            linkage.bodies.iter().for_each(|slot| core.wake(*slot));
            let (changes, impulses) = meet(core, linkage, &goals, &[]);
            apply(core, &changes, 1.0);
            for (goal, impulse) in goals.iter().zip(impulses) {
                if let Some(id) = goal.coupling {
                    self.joint_mut(id).tension.blow = impulse;
                }
            }
        }
    }

    /// Otherwise a new torque would spin a light pinion alone for a whole piece.
    fn share_forces(&mut self, core: &mut Core, id: Id) {
        let (linkage, dt) = (&self.linkages.all[&id], f64::from(core.piece_dt()));
        let joints = linkage.joints.iter().map(|id| &self.all[id]);
        let drives = joints.flat_map(|joint| joint.drives.iter().map(move |drive| (joint, drive)));
        let effort = |(_, drive): (&Joint, &Drive)| {
            let most = f64::from(drive.max_force);
            [DVec3::X * drive.effort.clamp(-most, most), DVec3::ZERO]
        };
        let weights = linkage.bodies.iter().map(|slot| applied(core, *slot));
        let known: Vec<Six> = weights.chain(drives.clone().map(effort)).collect();
        if known == linkage.known_forces {
            return;
        }
        let before = linkage
            .known_forces
            .iter()
            .chain(std::iter::repeat(&[DVec3::ZERO; 2]));
        let mut news = known
            .iter()
            .zip(before)
            .map(|(new, old)| [new[0] - old[0], new[1] - old[1]]);
        let on_body = |(slot, new): (&Slot, Six)| (Row([(*slot, new)].into_iter().collect()), dt);
        let mut pushes: Vec<_> = linkage.bodies.iter().zip(&mut news).map(on_body).collect();
        for ((joint, drive), new) in drives.zip(news) {
            pushes.push((Coordinates::of(core, joint).row(drive.axes), new[0].x * dt));
        }
        let mut goals = self.goals(core, linkage, dt);
        goals
            .iter_mut()
            .filter(|goal| !goal.is_slack)
            .for_each(|goal| goal.change = 0.0);
        let (_, impulses) = meet(core, linkage, &goals, &pushes);
        for (goal, impulse) in goals.iter().zip(impulses) {
            if let Some(id) = goal.coupling {
                let tension = &mut self.joint_mut(id).tension;
                tension.held += impulse / dt;
                tension.last = tension.held;
            }
        }
        self.write_tensions(core, &goals);
        self.linkages
            .all
            .get_mut(&id)
            .expect("a known linkage")
            .known_forces = known;
    }

    /// After each piece. Returns whether a coupling is far from holding, and so does work.
    pub(super) fn hold_couplings(&mut self, core: &mut Core, id: Id) -> bool {
        let (linkage, dt) = (&self.linkages.all[&id], f64::from(core.piece_dt()));
        let goals = self.goals(core, linkage, dt);
        let (changes, impulses) = meet(core, linkage, &goals, &[]);
        apply(core, &changes, 1.0);
        for (goal, impulse) in goals.iter().zip(impulses) {
            if let Some(id) = goal.coupling {
                let tension = &mut self.joint_mut(id).tension;
                let needed = tension.held + impulse / dt;
                // A blow is needed only once, so no more is held than two pieces agree on.
                *tension = Tension {
                    held: needed.clamp(tension.last.min(0.0), tension.last.max(0.0)),
                    last: needed,
                    whole: needed + tension.blow / dt,
                    blow: 0.0,
                };
            }
        }
        self.write_tensions(core, &goals);
        goals.iter().any(|goal| goal.is_catching_up)
    }

    /// A rope may give back what it has pulled with for `elapsed` seconds.
    fn goals(&self, core: &Core, linkage: &Linkage, elapsed: f64) -> Vec<Goal> {
        let (dt, mut goals, mut bystanders) = (f64::from(core.piece_dt()), Vec::new(), 0);
        for &id in &linkage.joints {
            let (joint, is_coupling) = (&self.all[&id], self.is_coupling(core, id));
            let is_bystander = !is_coupling && self.geared_to(id).next().is_none();
            bystanders += usize::from(is_bystander);
            if is_bystander && bystanders > BYSTANDERS {
                continue;
            }
            let now = Coordinates::of(core, joint);

            for (axes, sign) in now.held() {
                let row = now.row(axes);
                let change = if sign == 0.0 { 0.0 } else { -row.rate(core) };
                let bounds = [
                    if sign > 0.0 { 0.0 } else { f64::MIN },
                    if sign < 0.0 { 0.0 } else { f64::MAX },
                ];
                goals.push(Goal::new(row, change, bounds));
            }
            for (drive, motor) in joint.drives.iter().zip(&joint.motors) {
                let damping = (drive.damping + dt * drive.stiffness) * motor.scale;
                let (row, most) = (now.row(drive.axes), f64::from(drive.max_force));
                let position = now.position(drive.axes, drive.position as f32);
                let (spring, damper) = drive.forces(position, row.rate(core), motor.scale);
                // A drive resists the change too, with the force that it has to spare.
                if damping > 0.0 && (spring + damper).abs() < most {
                    let bounds = [-most, most].map(|bound| (bound - spring - damper) * dt);
                    let give = 1.0 / (damping * dt);
                    goals.push(Goal {
                        give,
                        ..Goal::new(row, 0.0, bounds)
                    });
                }
            }
            if is_coupling {
                let (row, error) = self.coupling(core, id);
                let is_rope = joint.spec.pulley.is_some();
                let rate = match is_rope && error < 0.0 {
                    true => -error / dt,
                    false => (-RECOVERY * error / dt).clamp(-CATCH_UP, CATCH_UP),
                };
                let most = if is_rope {
                    -joint.tension.held * elapsed
                } else {
                    f64::MAX
                };
                let change = rate - row.rate(core);
                goals.push(Goal {
                    coupling: Some(id),
                    is_slack: is_rope && rate - row.rate(core) > 0.05,
                    is_catching_up: rate <= -CATCH_UP || !is_rope && rate.abs() > 0.1,
                    ..Goal::new(row, change, [f64::MIN, most])
                });
            }
        }
        let loads = linkage
            .bodies
            .iter()
            .flat_map(|slot| self.loads_on(core, *slot));
        goals.extend(loads.take(BYSTANDERS));
        goals
    }

    /// The contacts of heavier bodies with this one. Left out, a heavy one would have a light rack kicked
    /// away from it after each piece.
    fn loads_on(&self, core: &Core, slot: Slot) -> impl Iterator<Item = Goal> {
        let is_load = move |other: Slot| {
            let body = &core.bodies[other];
            body.is_free()
                && body.link.is_none()
                && body.mass.inv_mass < core.bodies[slot].mass.inv_mass
                && self.linkages.of(other) != self.linkages.of(slot)
        };
        // A contact is a damped spring, which is scaled by the mass that it moves.
        let spring = core.engine.integration_parameters.contact_softness;
        let phase = spring.angular_frequency() * core.piece_dt();
        let firmness = phase * (phase + 2.0 * spring.damping_ratio);
        let pairs = core.pairs_of(slot).filter(move |pair| is_load(pair.2.slot));
        pairs.flat_map(move |(pair, _, other, is_first)| {
            let manifolds = pair.solver_manifolds().iter();
            let contacts =
                manifolds.flat_map(|one| one.data.solver_contacts.iter().map(move |at| (one, at)));
            contacts.filter_map(move |(manifold, contact)| {
                let impulse = f64::from(impulse_of(manifold, contact));
                let point = core.point_and_gap(manifold, contact).0;
                let normal = manifold.data.normal * if is_first { 1.0 } else { -1.0 };
                let term = |(slot, way): (Slot, Vector)| {
                    let arm = point - core.rb(slot).center_of_mass();
                    (slot, [way.as_dvec3(), arm.cross(way).as_dvec3()])
                };
                let terms = [(slot, -normal), (other.slot, normal)].map(term);
                let row = Row(terms.into_iter().collect());
                (impulse > 0.0).then(|| Goal {
                    give: row.mobility(core) / f64::from(firmness),
                    ..Goal::new(row, 0.0, [-impulse, f64::MAX])
                })
            })
        })
    }

    fn write_tensions(&self, core: &mut Core, goals: &[Goal]) {
        let mut forces = BTreeMap::<Slot, Six>::new();
        for (id, row) in goals
            .iter()
            .filter_map(|goal| Some((goal.coupling?, &goal.row)))
        {
            for (slot, way) in row.0.iter().filter(|term| core.bodies[term.0].is_free()) {
                add(
                    forces.entry(*slot).or_default(),
                    way,
                    self.all[&id].tension.held,
                );
            }
        }
        for (slot, [force, torque]) in forces {
            let (force, torque) = (force.as_vec3(), torque.as_vec3());
            core.set_tension(slot, Some(Wrench { force, torque }));
        }
    }

    /// What its couplings did to the joint's second body in the last piece, about the anchor.
    /// With `as_held`, only what the engine was told to apply.
    pub(super) fn coupling_force(&self, core: &Core, id: Id, as_held: bool) -> Wrench {
        let tension = |joint: &Joint| {
            if as_held {
                joint.tension.held
            } else {
                joint.tension.whole
            }
        };
        let (joint, mut wrench) = (&self.all[&id], Wrench::default());
        let own = if self.is_coupling(core, id) {
            tension(joint)
        } else {
            0.0
        };
        let followers = self
            .followers
            .range((id, 0)..(id + 1, 0))
            .map(|pair| pair.1);
        let led = followers
            .filter(|other| self.is_coupling(core, *other))
            .map(|other| {
                let follower = &self.all[&other];
                follower
                    .spec
                    .mimic
                    .map_or(0.0, |mimic| -mimic.multiplier * tension(follower))
            });
        let size = (own + led.sum::<f64>()) as f32;
        if size != 0.0 {
            let anchors = super::frames_of(core, &joint.spec).world;
            let along = anchors[0].rotation * Vector::X * size;
            match (joint.spec.pulley, joint.hinge) {
                (Some(Pulley { points, ratio, .. }), _) => {
                    let rope = anchors[1].translation - core.origin.local(points[1]);
                    wrench.force = rope.normalize_or_zero() * (size * ratio as f32);
                }
                (None, Some(_)) => wrench.torque = along,
                (None, None) => wrench.force = along,
            }
        }
        wrench
    }
}

/// The changes of velocity that meet the goals in spite of `pushes`, and each goal's impulse.
fn meet(
    core: &Core,
    linkage: &Linkage,
    goals: &[Goal],
    pushes: &[(Row, f64)],
) -> (Vec<(Slot, Six)>, Vec<f64>) {
    // The impulse of each goal that has run into one of its bounds.
    let mut pinned: Vec<Option<f64>> = vec![None; goals.len()];
    loop {
        let mut equations = linkage.equations();
        let open = || goals.iter().zip(&pinned).filter(|(_, pin)| pin.is_none());
        open().for_each(|(goal, _)| equations.add(core, &goal.row, goal.give));
        let given = goals.iter().zip(&pinned);
        let given = given.filter_map(|(goal, pin)| Some((&goal.row, (*pin)?)));
        let wanted: Vec<f64> = open().map(|(goal, _)| goal.change).collect();
        let (changes, solved) = equations.respond(
            core,
            given.chain(pushes.iter().map(|(row, size)| (row, *size))),
            wanted,
        );
        let mut solved = solved.into_iter();
        let impulses: Vec<f64> = (pinned.iter())
            .map(|pin| pin.or_else(|| solved.next()).unwrap_or_default())
            .collect();
        let mut is_done = true;
        for ((goal, pin), impulse) in goals.iter().zip(&mut pinned).zip(&impulses) {
            if *impulse < goal.bounds[0] || *impulse > goal.bounds[1] {
                (*pin, is_done) = (Some(impulse.clamp(goal.bounds[0], goal.bounds[1])), false);
            }
        }
        if is_done {
            // A runaway is about to be disabled, and must not take the others along.
            return match impulses.iter().all(|impulse| impulse.is_finite()) {
                true => (changes, impulses),
                false => (Vec::new(), vec![0.0; goals.len()]),
            };
        }
    }
}
