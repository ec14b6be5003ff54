//! What a linkage's own weight would do to it, were it hung from its anchors or its heaviest body.

use rapier3d::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Joint, Joints, slots_of};
use crate::core::Core;
use crate::core::body::Slot;

pub struct Weights {
    /// Times the square of a substep, the widest gap as a share of a link, and the bend in rad.
    pub stretch: f32,
    pub bend: f32,
    pub lengths: FxHashMap<Slot, f32>,
}

/// A body in that tree.
struct Branch {
    slot: Slot,
    parent: Option<usize>,
    /// Where it hangs, and whether by a weld.
    anchor: Vector,
    is_welded: bool,
    /// The mass below it, that mass's moment about the anchor, and the farthest of their anchors.
    load: f32,
    moment: f32,
    span: f32,
    bend: f32,
}

impl Weights {
    pub fn of(joints: &Joints, core: &Core, bodies: &[Slot]) -> Self {
        let mut tree = hung(joints, core, bodies);
        // Without gravity, other forces do the same.
        let strengths = bodies.iter().map(|slot| core.field_at(*slot).length());
        let gravity = strengths.fold(9.81, f32::max);
        let (mut stretch, mut bend, mut lengths) = (0.0_f32, 0.0_f32, FxHashMap::default());
        while let Some(branch) = tree.pop() {
            let mass = &core.bodies[branch.slot].mass;
            let (light, nimble) = (mass.inv_mass, mass.inv_principal_inertia.min_element());
            let length = (12.0 * light / nimble)
                .sqrt()
                .min(10.0)
                .max(branch.span)
                .max(1e-3);
            let arm = core
                .rb(branch.slot)
                .center_of_mass()
                .distance(branch.anchor);
            lengths.insert(branch.slot, length.max(arm));
            // Under tension, a link with little inertia flutters long before it stretches.
            let give = (light / length).max(nimble * branch.span / 100.0);
            stretch = stretch.max(gravity * branch.load * give);
            let turns = nimble * light / (light + nimble * length * length / 4.0).max(1e-30);
            let own_bend = if branch.is_welded {
                gravity * branch.moment * turns
            } else {
                0.0
            };
            bend = bend.max(branch.bend + own_bend);
            if let Some(parent) = branch.parent.map(|index| &mut tree[index]) {
                let span = branch.anchor.distance(parent.anchor);
                let arm = core
                    .rb(branch.slot)
                    .center_of_mass()
                    .distance(parent.anchor);
                parent.load += branch.load + mass.mass();
                parent.span = parent.span.max(span);
                if branch.is_welded {
                    parent.moment += branch.moment + branch.load * span + mass.mass() * arm;
                    parent.bend = parent.bend.max(branch.bend + own_bend);
                }
            }
        }
        Self {
            stretch,
            bend,
            lengths,
        }
    }
}

/// Each body after the one that it hangs from.
fn hung(joints: &Joints, core: &Core, bodies: &[Slot]) -> Vec<Branch> {
    // A body's joints, each with the body at its other end if that is free.
    let ends = |slot: Slot| {
        let acting = joints.links[slot].iter().map(|id| &joints.all[id]);
        acting
            .filter(|joint| joint.main.is_some())
            .map(move |joint| {
                let mut others = slots_of(core, &joint.spec).filter(|other| *other != slot);
                (joint, others.find(|other| core.bodies[*other].is_free()))
            })
    };
    let branch = |slot: Slot, parent: Option<usize>, joint: Option<&Joint>| {
        let side = |joint: &Joint| usize::from(joint.spec.bodies.1 == core.bodies[slot].id);
        let frame = joint.map(|joint| joint.spec.frames[side(joint)].translation);
        Branch {
            slot,
            parent,
            anchor: core.rb(slot).position() * frame.unwrap_or(core.bodies[slot].mass.local_com),
            is_welded: joint.is_some_and(|joint| joint.spec.fixed_axes() == 6),
            load: 0.0,
            moment: 0.0,
            span: 0.0,
            bend: 0.0,
        }
    };
    let anchored = |&slot: &Slot| {
        let (joint, _) = ends(slot).find(|(_, other)| other.is_none())?;
        Some(branch(slot, None, Some(joint)))
    };
    let mut tree: Vec<Branch> = bodies.iter().filter_map(anchored).collect();
    let lightness = |slot: &Slot| core.bodies[*slot].mass.inv_mass;
    let heaviest = bodies
        .iter()
        .min_by(|a, b| lightness(a).total_cmp(&lightness(b)));
    if tree.is_empty() {
        tree.extend(heaviest.map(|slot| branch(*slot, None, None)));
    }
    let mut seen: FxHashSet<Slot> = tree.iter().map(|branch| branch.slot).collect();
    let mut next = 0;
    while let Some(slot) = tree.get(next).map(|branch| branch.slot) {
        for (joint, other) in ends(slot) {
            let other = other.filter(|other| seen.insert(*other));
            tree.extend(other.map(|other| branch(other, Some(next), Some(joint))));
        }
        next += 1;
    }
    tree
}
