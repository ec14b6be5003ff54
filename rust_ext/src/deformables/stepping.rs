//! The deformables' share of a step. The world's `step` says in which order these run.

use rapier3d::prelude::*;

use super::Deformables;
use super::ties::Tie;
use crate::Id;
use crate::core::Core;
use crate::core::body::{BARE, Slot, Velocity};
use crate::core::pace::{Effort, Reason};
use crate::fields::reach::Reach;

/// How many steps pass between two looks at whether its parts have drifted apart.
const INTERVAL: u64 = 32;
/// One that moves as a whole at this share of the speed of sleep stays awake, as in a slow current.
const ADRIFT: f32 = 0.2;
/// Over about so many seconds an attachment's tension is taken.
const MEMORY: f32 = 0.15;

impl Deformables {
    /// Brings the engine up to date, and gives the nodes their forces.
    pub fn act<'a>(
        &mut self,
        core: &mut Core,
        fields: impl Fn(&Core, Id, InteractionGroups) -> Vec<Reach<'a>>,
    ) {
        let mut acting: Vec<(Id, &Tie)> = self.ties.iter().map(|(id, tie)| (*id, tie)).collect();
        acting.retain(|(_, tie)| tie.acts(core));
        acting.sort_by_key(|(_, tie)| tie.deformable);
        for (&id, own) in &mut self.all {
            let (slot, start) = (
                core.bodies.slot(id),
                acting.partition_point(|t| t.1.deformable < id),
            );
            let ties = acting[start..]
                .iter()
                .copied()
                .take_while(|t| t.1.deformable == id);
            let stride = core.rb(slot).activation().normalized_linear_threshold * core.dt();
            let mut ways = own.previous.iter().zip(&own.positions);
            let is_still = stride > 0.0
                && !own.previous.is_empty()
                && ways.all(|(from, to)| from.distance_squared(*to) < stride * stride);
            let drift = || own.mean(&own.positions).distance(own.mean(&own.previous));
            let is_adrift = !own.previous.is_empty() && drift() > ADRIFT * stride;
            own.previous.clear();
            if !core.bodies[slot].settings.enabled {
                own.forces.clear();
                core.ask(slot, Reason::Soft, Effort::default());
                continue;
            }
            let is_due =
                core.tracks.step().is_multiple_of(INTERVAL) && !own.tissue.splits.is_empty();
            let is_awake = !core.rb(slot).is_sleeping();
            if own.is_left_behind && ties.clone().next().is_some() {
                let ties: Vec<&Tie> = ties.clone().map(|(_, tie)| tie).collect();
                own.catch_up(core, slot, &ties);
                own.is_left_behind = false;
            }
            own.is_placed = false;
            if own.is_unbuilt || is_due && is_awake && own.clusters().len() > own.pieces.len() {
                own.build(core, slot);
            }
            if own.is_untied {
                let bare = || RigidBodyBuilder::fixed().user_data(BARE as u128).build();
                let ground = *self
                    .ground
                    .get_or_insert_with(|| core.engine.insert_body(bare()));
                own.write_ties(core, ties.clone(), ground);
            }
            if own.is_unwritten || is_adrift && is_awake || own.must_wake(core, slot) {
                core.wake(slot);
            }
            // The stand-in's timer runs from each step's end, until something wakes it.
            if core.rb(slot).activation().time_since_can_sleep == 0.0 {
                (own.pieces.iter())
                    .for_each(|piece| core.engine.soft_bodies[piece.handle].wake_up());
                core.edited = true;
            }
            if !core.rb(slot).is_sleeping() {
                let gravity = (
                    core.engine.gravity,
                    core.bodies[slot].settings.gravity_scale,
                );
                let forces =
                    own.forces_in(&fields(core, id, own.matter.groups), gravity, core.dt());
                if !own.can_bear(core, &forces) {
                    own.velocities.fill(Vector::ZERO);
                    core.runaways.insert(id);
                }
                own.write_forces(core, &forces);
                own.forces.clear();
                own.write_thresholds(core, slot, is_still);
                let ties: Vec<&Tie> = ties.map(|(_, tie)| tie).collect();
                let substeps = own.choose_substeps(core, slot, &ties);
                core.ask(slot, Reason::Soft, Effort::substeps(substeps));
            }
        }
        self.share_substeps(core);
    }

    /// Before each of the engine's steps.
    pub fn prime(&mut self, core: &mut Core) {
        let unwritten = self
            .all
            .values_mut()
            .filter(|own| own.is_unwritten && !own.pieces.is_empty());
        if unwritten.map(|own| own.write_motion(core)).count() > 0 {
            // Else frames and skins would follow the nodes only after the step.
            let engine = &mut core.engine;
            (engine.soft_bodies).sync_particle_positions(
                &mut engine.bodies,
                &mut engine.colliders,
                &engine.integration_parameters,
                &mut Vec::new(),
            );
        }
        for (id, own) in &self.all {
            let more = core
                .rb(core.bodies.slot(*id))
                .additional_solver_iterations();
            for root in own.roots(core).collect::<Vec<_>>() {
                if core.engine.bodies[root].additional_solver_iterations() != more {
                    core.engine.bodies[root].set_additional_solver_iterations(more);
                }
            }
        }
        self.place_doubles(core);
    }

    /// The engine's steps since the last `follow` have been undone.
    pub fn rewind(&mut self, core: &mut Core) {
        self.rewind_doubles(core);
        for own in self.all.values_mut() {
            let is_awake = own
                .roots(core)
                .any(|root| !core.engine.bodies[root].is_sleeping());
            own.is_unwritten |= is_awake;
        }
    }

    /// After the core has recorded a piece of a step.
    pub fn follow(&mut self, core: &mut Core) {
        self.follow_doubles(core);
        for (&id, own) in self
            .all
            .iter_mut()
            .filter(|(_, own)| !own.pieces.is_empty())
        {
            let slot = core.bodies.slot(id);
            let is_awake = own
                .roots(core)
                .any(|root| !core.engine.bodies[root].is_sleeping());
            if !is_awake && core.rb(slot).is_sleeping() {
                continue;
            }
            if own.previous.is_empty() {
                own.previous.extend(&own.positions);
            }
            if !own.read_motion(core) {
                own.velocities.fill(Vector::ZERO);
                core.runaways.insert(id);
            }
            let (center, velocity) = (own.mean(&own.positions), own.mean(&own.velocities));
            let velocity = Velocity::new(velocity, Vector::ZERO);
            core.tracks
                .advance(slot, Pose::from_translation(center), velocity);
            core.awake.extend(is_awake.then_some(slot));
            let timer = core.engine.bodies[core.bodies[slot].handle].activation_mut();
            (timer.sleeping, timer.time_since_can_sleep) = (!is_awake, f32::MIN_POSITIVE);
        }
    }

    /// After the step's last piece. `are_alike` if all bodies had the same substeps. Returns the
    /// deformables that tore, and where.
    pub fn finish(&mut self, core: &mut Core, are_alike: bool) -> Vec<(Slot, Vec<Vector>)> {
        let share = (core.dt() / MEMORY).min(1.0);
        let has_moved = |id: Id| core.tracks.moved(core.bodies.slot(id));
        let is_solved = |core: &Core, id| !core.rb(core.bodies.slot(id)).is_sleeping();
        let moved: Vec<Id> = self
            .all
            .keys()
            .copied()
            .filter(|id| has_moved(*id))
            .collect();
        let mut is_measured = moved
            .iter()
            .any(|id| self.all[id].matter.tear_force.is_some());
        for tie in self
            .ties
            .values_mut()
            .filter(|tie| is_solved(core, tie.deformable))
        {
            tie.tension *= 1.0 - share;
            (tie.reaction, is_measured) = (Vector::ZERO, true);
        }
        let finer = (is_measured && !are_alike).then(|| core.finer_bodies());
        let mut torn = Vec::new();
        for id in moved {
            let (own, slot) = (
                self.all.get_mut(&id).expect("a deformable"),
                core.bodies.slot(id),
            );
            let substep = finer.as_ref().map_or(core.finest_substep(), |finer| {
                let more = finer.get(&slot).unwrap_or(&0) * core.pace.pieces;
                core.dt() / (core.pace.substeps + more) as f32
            });
            if is_solved(core, id) && !core.runaways.contains(&id) {
                own.read_ties(core, &mut self.ties, substep, share);
                own.rub_on_belts(core, slot);
                let points = own.tear(core, substep);
                torn.extend((!points.is_empty()).then_some((slot, points)));
            }
            own.forget_unsaved(core, slot);
        }
        for tie in self.ties.values_mut() {
            tie.settle(core);
            if !self.all[&tie.deformable].is_left_behind {
                tie.rotation = tie.holder_rotation(core);
            }
        }
        torn
    }
}
