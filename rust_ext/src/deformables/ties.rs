//! Attachments: particles that are tied to a body, or to the world.

use std::collections::{BTreeMap, VecDeque};

use rapier3d::glamx::DVec3;
use rapier3d::prelude::*;
use serde::{Deserialize, Serialize};

use super::deformable::Deformable;
use crate::Id;
use crate::core::Core;

/// For how many seconds a body is still before it sleeps, by default.
const STILL: f32 = 0.5;

#[derive(Serialize, Deserialize)]
pub struct Tie {
    pub deformable: Id,
    pub body: Option<Id>,
    /// Each particle, and where it is held: in the body's frame, or else in world space.
    pub holds: Vec<(u32, DVec3)>,
    /// How the body was turned when the deformable was last with it.
    pub rotation: Rotation,
    pub enabled: bool,
    pub collides: bool,
    /// On the deformable, at the end of the last step that moved it.
    pub reaction: Vector,
    /// The same for the steps of the last `STILL` seconds, oldest first.
    pub history: VecDeque<Vector>,
    /// What each particle was pulled with over the last few steps, in N.
    pub tension: f32,
}

impl Tie {
    pub fn acts(&self, core: &Core) -> bool {
        let mut ends = [Some(self.deformable), self.body].into_iter().flatten();
        self.enabled && ends.all(|id| core.bodies[core.bodies.slot(id)].settings.enabled)
    }

    /// After each step. A load may fall asleep at any point of a tremor, so a sleeper's reaction is
    /// the mean of the time in which it was still: with no momentum gained, that is the load.
    pub(super) fn settle(&mut self, core: &Core) {
        let rb = core.rb(core.bodies.slot(self.deformable));
        if !rb.is_sleeping() {
            let steps = (rb.activation().time_until_sleep.min(STILL) / core.dt()) as usize;
            self.history
                .drain(..self.history.len().saturating_sub(steps));
            self.history.push_back(self.reaction);
        } else if let count @ 1.. = self.history.len() {
            self.reaction = self.history.drain(..).sum::<Vector>() / count as f32;
        }
    }

    /// Where each particle is held, in the engine's coordinates.
    pub fn anchors(&self, core: &Core) -> impl Iterator<Item = (u32, Vector)> {
        self.anchors_on(
            core,
            self.body
                .map(|id| *core.rb(core.bodies.slot(id)).position()),
        )
    }

    pub(super) fn holder_rotation(&self, core: &Core) -> Rotation {
        (self.body).map_or(Rotation::IDENTITY, |id| {
            *core.rb(core.bodies.slot(id)).rotation()
        })
    }

    fn anchors_on(&self, core: &Core, pose: Option<Pose>) -> impl Iterator<Item = (u32, Vector)> {
        self.holds.iter().map(move |(particle, at)| {
            (
                *particle,
                pose.map_or_else(|| core.origin.local(*at), |pose| pose * at.as_vec3()),
            )
        })
    }
}

impl Deformable {
    /// The engine ties a particle where it is, so each is put at its anchor for a moment.
    pub(super) fn write_ties<'a>(
        &mut self,
        core: &mut Core,
        ties: impl Iterator<Item = (Id, &'a Tie)>,
        ground: RigidBodyHandle,
    ) {
        let mut places = vec![(0, 0); self.positions.len()];
        for (at, piece) in self.pieces.iter_mut().enumerate() {
            let body = &mut core.engine.soft_bodies[piece.handle];
            while let Some(particle) = body.particle_attachments().last().map(|old| old.particle) {
                body.detach_particle(particle as usize);
            }
            piece.ties.clear();
            (piece.nodes.iter().enumerate())
                .for_each(|(own, node)| places[*node as usize] = (at, own));
        }
        for (id, tie) in ties {
            let holder = tie
                .body
                .map_or(ground, |id| core.bodies[core.bodies.slot(id)].holder());
            let node = |(particle, anchor)| (self.tissue.nodes[particle as usize], anchor);
            let pose = tie.body.map(|_| *core.engine.bodies[holder].position());
            for (node, anchor) in tie
                .anchors_on(core, pose)
                .map(node)
                .collect::<BTreeMap<_, _>>()
            {
                let (piece, index) = places[node as usize];
                let body = &mut core.engine.soft_bodies[self.pieces[piece].handle];
                body.set_particle_position(index, anchor);
                body.attach_particle(index, holder, &core.engine.bodies);
                self.pieces[piece].ties.push(id);
            }
        }
        (self.is_untied, self.is_unwritten) = (false, true);
    }

    /// Adds to each tie's reaction, after a step whose substeps took so many seconds. That step
    /// has this share in its tension.
    pub(super) fn read_ties(
        &self,
        core: &Core,
        ties: &mut BTreeMap<Id, Tie>,
        substep: f32,
        share: f32,
    ) {
        for piece in &self.pieces {
            let attachments = core.engine.soft_bodies[piece.handle].particle_attachments();
            for (id, attachment) in piece.ties.iter().zip(attachments) {
                let (tie, pull) = (
                    ties.get_mut(id).expect("a known tie"),
                    attachment.impulse() / substep,
                );
                tie.reaction -= pull;
                tie.tension += share * pull.length() / tie.holds.len() as f32;
            }
        }
    }
}
