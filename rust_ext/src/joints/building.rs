//! Puts joints into the engine and takes them out, which waits for a step.

use rapier3d::prelude::*;

use super::drive::Motor;
use super::{Joints, data_mut, layout, set_member, slots_of};
use crate::Id;
use crate::core::Core;
use crate::core::body::{Kind, Slot, Wrench};
use crate::core::pace::{Effort, Reason};

/// A moving body with more joints than this is a hub.
const HUB: usize = 100;

impl Joints {
    /// After a body has been replaced in the engine, or can move in other ways.
    pub(super) fn rebuild_joints_of(&mut self, core: &mut Core, slot: Slot) {
        for id in self.links[slot].clone() {
            self.rebuild_joint(core, id);
        }
    }

    /// After the origin has moved. This wakes nothing, and the joints go on bearing what they bore.
    pub(super) fn move_anchors(&mut self, core: &mut Core) {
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

    /// Has the next step replace what the engine has of the joint, which keeps no state.
    pub(super) fn rebuild_joint(&mut self, core: &mut Core, id: Id) {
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

    /// The bodies of the joints that are about to be built on a hub.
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
    pub(super) fn holder(&mut self, core: &mut Core, id: Option<Id>) -> RigidBodyHandle {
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
}
