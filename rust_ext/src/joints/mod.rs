//! Joints. One of ours is a main joint in the engine, and a helper for each limit that it gets wrong.

mod breaking;
mod coordinates;
mod coupling;
mod drive;
mod equations;
pub mod frames;
mod inference;
mod layout;
mod linkage;
mod rails;
mod reaction;
mod refund;
mod weights;

use std::collections::{BTreeMap, BTreeSet};
use std::f64::consts::TAU;

use rapier3d::glamx::DVec3;
use rapier3d::prelude::*;
use serde::{Deserialize, Serialize};

use crate::Id;
use crate::core::body::{Kind, Links, Slot, Wrench};
use crate::core::pace::{Effort, Reason};
use crate::core::{Change, Core};
use crate::feature::Feature;
use crate::outline::{Layer, Lines};
use crate::rows::{self, Row};
use coupling::Tension;
pub use coupling::{Mimic, Pulley};
pub use drive::Drive;
use drive::Motor;
use frames::{Axes, Frames, Side};
use layout::Helper;
pub use layout::Limit;
use linkage::Linkages;

const HUB: usize = 100;
pub use linkage::Moving;
pub use reaction::ReactionMeter;

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Spec {
    /// The first is `None` for the world.
    pub bodies: (Option<Id>, Id),
    /// In each body's frame. The world's is measured from the origin, and `anchor` is exact.
    pub frames: [Pose; 2],
    pub anchor: DVec3,
    /// What no limit names is free.
    pub limits: Vec<Limit>,
    pub enabled: bool,
    pub collide_connected: bool,
    /// The force and the torque that break it, if its reaction is measured.
    pub strength: Option<(f32, f32)>,
    pub mimic: Option<Mimic>,
    pub pulley: Option<Pulley>,
}

#[derive(Serialize, Deserialize)]
pub struct Joint {
    spec: Spec,
    drives: Vec<Drive>,
    /// The main joint and its helpers, while it acts.
    main: Option<ImpulseJointHandle>,
    helpers: Vec<Helper>,
    motors: Vec<Motor>,
    /// The engine's joint that puts it in one island with its leader.
    tie: Option<ImpulseJointHandle>,
    tension: Tension,
    /// All the axes that it locks, if its bodies' own locks may make some of them redundant.
    doubtful_locks: Option<JointAxesMask>,
    is_on_link: bool,
    /// The one axis that it can turn about, if so, and the angle with its whole turns.
    hinge: Option<usize>,
    pub angle: f64,
    pub broken: bool,
    pub reaction: Wrench,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Joints {
    pub all: BTreeMap<Id, Joint>,
    measured: BTreeSet<Id>,
    /// Those that need work in each step that moves them.
    tended: BTreeSet<Id>,
    /// Those that must be tended in the next step, asleep or not.
    edited: BTreeSet<Id>,
    /// What `build_joints` has yet to do.
    unbuilt: BTreeSet<Id>,
    retired: Vec<ImpulseJointHandle>,
    pub links: Links,
    linkages: Linkages,
    /// (leader, follower) for each joint that mimics another.
    followers: BTreeSet<(Id, Id)>,
    /// The followers whose ties `build_joints` has yet to make.
    untied: BTreeSet<Id>,
    /// The bodies that are locked to a plane, and the joint that each has, once it has moved.
    rails: BTreeMap<Id, Option<ImpulseJointHandle>>,
    /// Stands in for the world.
    ground: Option<RigidBodyHandle>,
}

impl Joints {
    /// The joints that act in the coming step.
    fn acting(&self) -> impl Iterator<Item = Id> {
        let acts = |(id, joint): &(&Id, &Joint)| joint.main.is_some() || self.unbuilt.contains(id);
        self.all.iter().filter(acts).map(|(id, _)| *id)
    }

    /// The length of its bodies' substeps, in s.
    fn substep_of(&self, core: &Core, id: Id) -> f32 {
        let substeps = slots_of(core, &self.all[&id].spec).map(|slot| core.substep_of(slot));
        substeps.fold(f32::MAX, f32::min)
    }
}

impl Spec {
    /// The angle about `axis` that is nearest to the limits, or else to zero.
    fn rewrapped(&self, frames: &Frames, axis: usize) -> f64 {
        let home = self.limit_on(axis).map_or(0.0, Limit::home);
        nearest_turn(frames.coordinate(Axes::one(axis)), home.into())
    }

    /// How many freedoms it takes away.
    fn fixed_axes(&self) -> usize {
        let count = |limit: &Limit| {
            if limit.upper == 0.0 {
                limit.axes.count() as usize
            } else {
                1
            }
        };
        self.limits
            .iter()
            .filter(|limit| limit.is_fixed())
            .map(count)
            .sum()
    }

    fn is_rod(&self) -> bool {
        let is_rod =
            |limit: &Limit| limit.is_fixed() && limit.axes.count() > 1 && limit.upper > 0.0;
        self.limits.iter().any(is_rod)
    }

    /// Whether it holds only the distance between its anchors.
    fn is_distance(&self) -> bool {
        matches!(self.limits[..], [limit] if limit.axes == Axes(0b111))
    }

    fn limit_on(&self, axis: usize) -> Option<&Limit> {
        let axes = Axes::one(axis);
        self.limits.iter().find(|limit| limit.axes == axes)
    }

    /// The one axis that the joint can turn about, if there is just one.
    fn hinge(&self) -> Option<usize> {
        let mut turning = (3..6).filter(|axis| !self.limits.iter().any(|limit| limit.locks(*axis)));
        turning.next().filter(|_| turning.next().is_none())
    }

    /// The coordinate of each axis, given the `angle` that the hinge had last, if it has had one.
    pub fn coordinates(&self, frames: &Frames, angle: Option<f64>) -> [f64; 6] {
        let hinge = self.hinge();
        std::array::from_fn(|axis| match angle {
            _ if hinge != Some(axis) => frames.coordinate(Axes::one(axis)).into(),
            Some(angle) => nearest_turn(frames.coordinate(Axes::one(axis)), angle),
            None => self.rewrapped(frames, axis),
        })
    }
}

/// `wrapped` plus the whole turns that bring it nearest to `guess`.
fn nearest_turn(wrapped: f32, guess: f64) -> f64 {
    f64::from(wrapped) + ((guess - f64::from(wrapped)) / TAU).round() * TAU
}

impl Joints {
    /// Adds a joint, or changes it.
    pub fn set_joint(&mut self, core: &mut Core, id: Id, spec: Spec) {
        let old = self.all.get(&id).map(|joint| &joint.spec);
        if old == Some(&spec) {
            return;
        }
        let reframed = old.is_none_or(|old| old.frames != spec.frames);
        let relimited = old.is_none_or(|old| old.limits != spec.limits);
        if old.is_some() {
            self.unhook_gears(core, id);
        }
        self.followers
            .extend(spec.mimic.map(|mimic| (mimic.leader, id)));
        if !self.all.contains_key(&id) {
            for slot in slots_of(core, &spec) {
                self.links[slot].push(id);
            }
        }
        set_member(&mut self.measured, id, spec.strength.is_some());
        let frames = frames_of(core, &spec);
        let joint = self.all.entry(id).or_insert_with(|| Joint {
            spec: spec.clone(),
            drives: Vec::new(),
            main: None,
            helpers: Vec::new(),
            motors: Vec::new(),
            tie: None,
            tension: Tension::default(),
            doubtful_locks: None,
            is_on_link: false,
            hinge: None,
            angle: 0.0,
            broken: false,
            reaction: Wrench::default(),
        });
        (joint.hinge, joint.spec) = (spec.hinge(), spec);
        if let Some(axis) = joint.hinge
            && (reframed || relimited && joint.spec.limit_on(axis).is_some())
        {
            joint.angle = joint.spec.rewrapped(&frames, axis);
        }
        self.rebuild_joint(core, id);
    }

    pub fn remove_joint(&mut self, core: &mut Core, id: Id) {
        self.set_broken(core, id, true);
        if self.all.contains_key(&id) {
            self.unhook_gears(core, id);
        }
        if let Some(joint) = self.all.remove(&id) {
            for slot in slots_of(core, &joint.spec) {
                let joints = &mut self.links[slot];
                // From the end, where a body that is being disposed takes its joints from.
                if let Some(index) = joints.iter().rposition(|other| *other == id) {
                    joints.remove(index);
                }
                core.update_hooks(slot);
            }
        }
        for list in [
            &mut self.measured,
            &mut self.tended,
            &mut self.edited,
            &mut self.untied,
        ] {
            list.remove(&id);
        }
    }

    /// Before the joint changes its leader, or goes.
    fn unhook_gears(&mut self, core: &mut Core, id: Id) {
        self.outdate_linkages(core, id);
        if let Some(mimic) = self.all[&id].spec.mimic {
            self.followers.remove(&(mimic.leader, id));
        }
    }

    /// Has the next step find anew what the joint holds together, with those that are geared to it.
    fn outdate_linkages(&mut self, core: &mut Core, id: Id) {
        for other in self.geared_to(id).chain([id]).collect::<Vec<_>>() {
            let joint = self.all.get_mut(&other).expect("a known joint");
            self.retired.extend(joint.tie.take());
            self.untied.extend(joint.spec.mimic.map(|_| other));
            for slot in slots_of(core, &joint.spec) {
                self.linkages.outdate(core, slot);
                if other != id && core.bodies[slot].is_free() {
                    core.wake(slot);
                }
            }
        }
    }

    pub fn set_broken(&mut self, core: &mut Core, id: Id, broken: bool) {
        if let Some(joint) = self.all.get_mut(&id).filter(|joint| joint.broken != broken) {
            joint.broken = broken;
            self.rebuild_joint(core, id);
        }
    }

    /// Has a hinge count the whole turns that bring it nearest to `angle`.
    pub fn set_turns(&mut self, core: &Core, id: Id, angle: f64) {
        self.joint_mut(id).angle = angle;
        self.count_turns(core, &[id], 0.0);
        self.edited.insert(id);
    }

    /// The state of a prepared joint's frames, as reads see the bodies.
    pub fn shown_frames(&self, core: &Core, id: Id) -> (&Spec, Frames) {
        let spec = &self.all[&id].spec;
        (spec, frames_at(core, spec, |slot| core.tracks.shown(slot)))
    }

    /// After a body has been replaced in the engine, or can move in other ways.
    fn rebuild_joints_of(&mut self, core: &mut Core, slot: Slot) {
        for id in self.links[slot].clone() {
            self.rebuild_joint(core, id);
        }
    }

    /// After the origin has moved. This wakes nothing, and the joints go on bearing what they bore.
    fn move_anchors(&mut self, core: &mut Core) {
        for joint in self
            .all
            .values_mut()
            .filter(|joint| joint.spec.bodies.0.is_none())
        {
            joint.spec.frames[0].translation = core.origin.local(joint.spec.anchor);
            if let Some(main) = joint.main {
                let frame = layout::lay_out(&joint.spec, joint.is_on_link)
                    .0
                    .local_frame1;
                data_mut(&mut core.engine.impulse_joints, main).local_frame1 = frame;
            }
        }
        self.edited.extend(&self.tended);
        for id in self.rails.keys().copied().collect::<Vec<_>>() {
            if let Some(slot) = core.bodies.find(id) {
                self.outdate_rail(core, slot);
            }
        }
    }

    /// After a body has jumped.
    fn rewrap_joints_of(&mut self, core: &Core, slot: Slot) {
        for index in 0..self.links[slot].len() {
            let id = self.links[slot][index];
            let frames = frames_of(core, &self.all[&id].spec);
            // Gears must go on counting their turns, or they would no longer agree.
            let is_geared = self.geared_to(id).next().is_some();
            let joint = self.joint_mut(id);
            if let Some(axis) = joint.hinge.filter(|_| !is_geared) {
                joint.angle = joint.spec.rewrapped(&frames, axis);
            }
            self.edited.insert(id);
        }
    }

    /// The joints that need work and may move in the coming step, or moved in the last.
    pub fn joints_in_motion(&mut self, core: &Core) -> Vec<Id> {
        let edited = std::mem::take(&mut self.edited);
        let tended = &self.tended;
        if tended.len() <= core.awake.len() {
            let stirs = |slot: Slot| !core.rb(slot).is_sleeping() && !core.rb(slot).is_fixed();
            let stirs =
                |id: &Id| edited.contains(id) || slots_of(core, &self.all[id].spec).any(stirs);
            return tended.iter().copied().filter(stirs).collect();
        }
        let of_awake = core.awake.iter().flat_map(|slot| &self.links[*slot]);
        let ids = of_awake.chain(&edited).filter(|id| tended.contains(id));
        let mut ids: Vec<Id> = ids.copied().collect();
        ids.sort_unstable();
        ids.dedup();
        ids
    }

    /// Points the helpers and the motors at where the joint is now.
    pub fn aim_joints(&mut self, core: &mut Core, ids: &[Id]) {
        for &id in ids {
            self.drop_redundant_locks(core, id);
            let joint = &self.all[&id];
            let is_plain = joint.helpers.is_empty() && joint.drives.is_empty();
            if joint.main.is_some() && (!is_plain || joint.has_wide_limit() || joint.is_aimed()) {
                let frames = frames_of(core, &joint.spec);
                self.aim_limits(core, id, &frames);
                self.aim_drives(core, id, &frames);
                self.drop_locked_rows(core, id);
            }
        }
    }

    /// Counts the turns that hinges have made in the last `elapsed` seconds.
    pub fn count_turns(&mut self, core: &Core, ids: &[Id], elapsed: f32) {
        for &id in ids {
            let joint = &self.all[&id];
            if let Some(axis) = joint.hinge {
                let frames = frames_of(core, &joint.spec);
                // By its speed, so that more than half a turn in a step still counts.
                let guess = joint.angle + f64::from(frames.rate(Axes::one(axis)) * elapsed);
                let angle = nearest_turn(frames.coordinate(Axes::one(axis)), guess);
                // A runaway's is not a number, and would stay so for good.
                if angle.is_finite() {
                    self.joint_mut(id).angle = angle;
                }
            }
        }
    }

    fn joint_mut(&mut self, id: Id) -> &mut Joint {
        self.all.get_mut(&id).expect("a known joint")
    }

    /// Has the next step replace what the engine has of the joint, which keeps no state.
    fn rebuild_joint(&mut self, core: &mut Core, id: Id) {
        self.outdate_linkages(core, id);
        let joint = self.all.get_mut(&id).expect("a known joint");
        self.retired.extend(joint.handles());
        (joint.main, joint.helpers, joint.reaction) = (None, Vec::new(), Wrench::default());
        (joint.motors, joint.doubtful_locks) = (vec![Motor::default(); joint.drives.len()], None);
        let spec = joint.spec.clone();
        let slots: Vec<Slot> = slots_of(core, &spec).collect();
        let acts = joint.is_live(core) && slots.iter().any(|slot| core.bodies[*slot].is_dynamic());
        set_member(&mut self.unbuilt, id, acts);
        core.edited = true;
        for &slot in &slots {
            // The engine has the joint on a static body's twin, and would stop a door at its frame.
            let mut bodies = slots.iter().map(|other| &core.bodies[*other]);
            let wall = bodies.find(|other| other.settings.kind == Kind::Static);
            let passes = acts && !spec.collide_connected;
            let wall = wall.filter(|_| passes).map(|wall| wall.id);
            let body = &mut core.bodies[slot];
            body.joined_walls.retain(|(joint, _)| *joint != id);
            if body.is_dynamic() {
                body.joined_walls.extend(wall.map(|wall| (id, wall)));
                core.ask(slot, Reason::Drive, Effort::default());
                core.rouse_neighbours(slot);
            }
            core.update_hooks(slot);
        }
        self.update_tending(id);
    }

    /// The bodies of the joints that are about to be built on a hub: a moving body with very many.
    pub fn new_spokes(&self, core: &Core) -> Vec<Slot> {
        let is_hub = |slot: Slot| self.links[slot].len() > HUB && core.bodies[slot].is_dynamic();
        let specs = self.unbuilt.iter().map(|id| &self.all[id].spec);
        let spokes = specs.filter(|spec| slots_of(core, spec).any(is_hub));
        spokes.flat_map(|spec| slots_of(core, spec)).collect()
    }

    /// Carries out the changes that were put off until a step.
    ///
    /// The engine does not save its list of joints that came or went, so between steps that list
    /// must stay empty, or a snapshot would lose them.
    pub fn build_joints(&mut self, core: &mut Core) {
        for handle in std::mem::take(&mut self.retired) {
            core.engine.impulse_joints.remove(handle, false);
        }
        core.remove_retired();

        for id in std::mem::take(&mut self.unbuilt) {
            let (first, second) = self.all[&id].spec.bodies;
            let (first, second) = (self.holder(core, first), self.holder(core, Some(second)));
            let is_on_link =
                slots_of(core, &self.all[&id].spec).any(|slot| core.bodies[slot].link.is_some());
            let (spec, engine) = (&self.all[&id].spec, &mut core.engine.impulse_joints);
            let (main, helpers) = layout::build(spec, is_on_link, |data| {
                engine.insert(first, second, data, false)
            });
            let locks = engine.get(main).map(|joint| joint.data.locked_axes);
            let doubtful = slots_of(core, spec).any(|slot| core.bodies[slot].is_partly_locked());
            let joint = self.joint_mut(id);
            (joint.main, joint.helpers) = (Some(main), helpers);
            (joint.doubtful_locks, joint.is_on_link) =
                (locks.filter(|_| doubtful || is_on_link), is_on_link);
            self.update_tending(id);
        }
        for id in std::mem::take(&mut self.untied) {
            self.tie_to_leader(core, id);
        }
        self.link_bodies(core);
    }

    /// The engine body that joints are tied to, for a body of ours or for the world.
    fn holder(&mut self, core: &mut Core, id: Option<Id>) -> RigidBodyHandle {
        let (joint_anchor, pose) = match id.map(|id| core.bodies.slot(id)) {
            None => (&mut self.ground, Pose::IDENTITY),
            Some(slot) if core.rb(slot).is_fixed() => {
                let pose = *core.rb(slot).position();
                (&mut core.bodies[slot].joint_anchor, pose)
            }
            Some(slot) => return core.bodies[slot].handle,
        };
        let insert = || {
            core.engine
                .insert_body(RigidBodyBuilder::fixed().pose(pose))
        };
        *joint_anchor.get_or_insert_with(insert)
    }

    fn update_tending(&mut self, id: Id) {
        let joint = &self.all[&id];
        let needs_work = joint.hinge.is_some()
            || !joint.helpers.is_empty()
            || !joint.drives.is_empty()
            || joint.doubtful_locks.is_some()
            || joint.is_aimed();
        set_member(&mut self.tended, id, needs_work);
        set_member(&mut self.edited, id, needs_work);
    }
}

fn slots_of(core: &Core, spec: &Spec) -> impl Iterator<Item = Slot> + use<> {
    let first = spec.bodies.0.map(|id| core.bodies.slot(id));
    first.into_iter().chain([core.bodies.slot(spec.bodies.1)])
}

fn frames_of(core: &Core, spec: &Spec) -> Frames {
    frames_at(core, spec, |slot| *core.rb(slot).position())
}

fn frames_at(core: &Core, spec: &Spec, pose_of: impl Fn(Slot) -> Pose) -> Frames {
    let side = |id: Id| {
        let slot = core.bodies.slot(id);
        let rb = core.rb(slot);
        Side {
            pose: pose_of(slot),
            velocity: *rb.vels(),
            center: rb.local_center_of_mass(),
        }
    };
    let first = spec.bodies.0.map_or(Side::default(), side);
    Frames::new([first, side(spec.bodies.1)], &spec.frames)
}

impl Joint {
    /// Whether it and its bodies are switched on, and it is whole.
    fn is_live(&self, core: &Core) -> bool {
        let is_on = |slot: Slot| core.bodies[slot].settings.enabled;
        self.spec.enabled && !self.broken && slots_of(core, &self.spec).all(is_on)
    }

    fn handles(&self) -> impl Iterator<Item = ImpulseJointHandle> {
        self.main
            .into_iter()
            .chain(self.helpers.iter().map(|helper| helper.handle))
            .chain(self.motors.iter().filter_map(|motor| motor.lever))
    }
}

/// The engine's side of a joint that acts. Touching it costs the engine its solver caches.
fn data_mut(engine: &mut ImpulseJointSet, handle: ImpulseJointHandle) -> &mut GenericJoint {
    &mut engine.get_mut(handle, false).expect("a live joint").data
}

fn set_member(set: &mut BTreeSet<Id>, id: Id, member: bool) {
    if member {
        set.insert(id);
    } else {
        set.remove(&id);
    }
}

impl Feature for Joints {
    fn react(&mut self, core: &mut Core, change: Change) {
        match change {
            Change::Added(slot) => self.outdate_rail(core, slot),
            Change::Reentered(slot) | Change::Relocked(slot) => {
                self.outdate_rail(core, slot);
                self.rebuild_joints_of(core, slot);
            }
            Change::Reweighed {
                slot,
                relocked: true,
            } => self.rebuild_joints_of(core, slot),
            Change::Reweighed { slot, .. } if !self.links[slot].is_empty() => {
                self.linkages.outdate(core, slot)
            }
            Change::Recentered(_) => self.move_anchors(core),
            Change::Shifted(offset) => {
                for Joint { spec, .. } in self.all.values_mut() {
                    let anchor = spec.bodies.0.is_none().then_some(&mut spec.anchor);
                    let pulleys = spec.pulley.iter_mut().flat_map(|pulley| &mut pulley.points);
                    pulleys.chain(anchor).for_each(|point| *point -= offset);
                }
            }
            Change::Jumped { slot, .. } => {
                self.outdate_rail(core, slot);
                self.rewrap_joints_of(core, slot);
                self.linkages.unsettle(slot);
            }
            _ => {}
        }
    }

    fn forget(&mut self, _: &mut Core, slot: Slot) {
        // Its joints have been removed already, and its rail goes with the engine's body.
        self.links.clear(slot);
    }

    fn write_rows(&self, _: &Core, rows: &mut Vec<Row>) {
        for (&id, joint) in &self.all {
            let numbers = vec![joint.angle, u8::from(joint.broken).into()];
            rows.push((rows::JOINT, id, numbers));
        }
    }

    fn read_rows(&mut self, core: &mut Core, rows: &[Row]) {
        for (id, numbers) in rows::of_kind(rows, rows::JOINT) {
            self.set_broken(core, id, numbers[1] != 0.0);
            self.joint_mut(id).angle = numbers[0];
        }
    }

    fn outline(&self, core: &Core, lines: &mut Lines) {
        if !lines.shows(Layer::Joints) {
            return;
        }
        for id in self.acting() {
            let (spec, frames) = self.shown_frames(core, id);
            let pulleys = spec
                .pulley
                .map(|pulley| pulley.points.map(|point| core.origin.local(point)));
            lines.joint(&frames.world, pulleys);
        }
    }
}
