//! One fixed step: our work before the engine's, the engine's, and ours after it.
//!
//! The order of these calls decides the bits of the result.

use crate::Id;
use crate::contacts;
use crate::core::Core;
use crate::core::body::{Slot, Velocity};
use crate::core::pace::{Demand, ORDINARY};
use crate::events::touching::Sightings;
use crate::events::{self, Details, Event, Kind};
use crate::joints::{Moving, ReactionMeter};
use crate::phases::{Phase, Phases};
use crate::world::World;
use crate::{kinematic, spin};

/// How often a piece is solved again, to see which joints are spared by the breaking of others.
const MOST_TRIALS: usize = 24;
/// A warm start that is as good as none. At 0, soft bodies would sum their substeps' impulses.
const COLD: f32 = 1e-12;

/// What Python must hear of a step.
#[derive(Default)]
pub struct Report {
    pub events: Vec<Event>,
    /// Bodies that were disabled because their numbers ran away.
    pub runaways: Vec<Id>,
    /// The world's first body to be far from the origin and from most of the others.
    pub stranded: Option<Id>,
    /// Surfaces that a tyre has met for the first time and the table lacks, and whose they are.
    pub unknown_surfaces: Vec<(Id, String)>,
}

impl Report {
    pub fn is_empty(&self) -> bool {
        self.events.is_empty()
            && self.runaways.is_empty()
            && self.stranded.is_none()
            && self.unknown_surfaces.is_empty()
    }
}

impl World {
    /// About how many bodies the next step will move.
    pub fn load(&self) -> usize {
        let others = self.vehicles.load() + self.deformables.load(&self.core);
        self.core.awake.len() + self.core.newcomers + others
    }

    pub fn step(&mut self) -> Report {
        self.phases = Phases::start(self.core.edited || !self.core.awake.is_empty());
        let mut report = Report {
            stranded: self.core.follow_action(),
            ..Report::default()
        };
        self.hand_out_changes();
        let core = &mut self.core;
        core.tracks.begin_step();
        let steered = self.kinematics.steer(core);
        if !self.vehicles.all.is_empty() || self.characters.has_newcomers() {
            kinematic::hide_goals(core, &steered);
        }
        if !self.triggers.all.is_empty() {
            self.deformables.show_to_queries(core);
        }
        self.fields.act(core, &self.triggers);
        let trips = (self.vehicles).drive_vehicles(core, &mut report.unknown_surfaces);
        self.rolling.hold_grips(core);
        self.characters.find_first_grounds(core);
        let mut ballast = self.characters.press(core);
        self.vehicles.ask_for_ballast(core, &mut ballast);
        self.fields.ask_for_ballast(&mut ballast);
        core.set_ballast(&ballast);
        self.articulations.damp(core);
        let fields =
            |core: &Core, id, groups| self.fields.reaching(core, &self.triggers, id, groups);
        let links = self
            .articulations
            .all
            .values()
            .flat_map(|tree| tree.movers());
        let walkers = self.characters.all.keys().copied();
        (self.deformables).cast_doubles(core, links.map(|(_, slot)| slot), walkers);
        self.deformables.act(core, fields);
        let loaded = core.apply_loads();
        self.hand_out_changes();
        self.disable_runaways(&mut report);
        let busy = self.core.edited || !self.core.awake.is_empty();
        self.phases.end(Phase::Controls);
        if busy {
            self.simulate(&mut report);
        }
        self.vehicles.review_trips(&mut self.core, trips);
        self.kinematics.settle(&mut self.core, &steered);
        self.core.clear_loads(loaded);
        self.hand_out_changes();
        self.disable_runaways(&mut report);
        self.phases.end(Phase::Controls);
        if busy || self.triggers.edited {
            if !self.triggers.all.is_empty() {
                self.deformables.show_to_queries(&mut self.core);
            }
            let thickness = |slot: Slot| self.contacts[slot].thickness;
            (self.triggers).sense_triggers(&mut self.core, thickness, &mut report.events);
        }
        self.kinematics.show_goals(&mut self.core, &steered);
        self.hand_out_changes();
        self.core.tracks.end_step();
        events::sort(&mut report.events);
        self.phases.end(Phase::Events);
        report
    }

    fn simulate(&mut self, report: &mut Report) {
        let core = &mut self.core;
        core.seat_floors();
        // For each joint of a new body that could sleep, the engine searches all of the hub's.
        let spokes = self.joints.new_spokes(core);
        core.suspend_sleep(&spokes, true);
        self.articulations.build(core);
        self.joints.build_joints(core);
        let movers = core.take_movers();
        let mut fast = self.contacts.watch_movers(core, &movers);
        core.clear_floors(&fast);
        if core.must_take_in_first(&fast) || self.contacts.loads.needs_contacts(core, &movers) {
            self.take_in_changes();
        }

        let core = &mut self.core;
        let mut impacts = self.contacts.foresee_impacts(core, &movers);
        let whirls = contacts::any_whirls(core, &fast);
        let mut demand = Demand {
            stiffness: self
                .contacts
                .choose_stiffness(core, &movers, impacts.stiffness),
            pieces: impacts.pieces.max(if whirls { ORDINARY } else { 1 }),
            ..Demand::default()
        };
        let size_of = |slot: Slot| (self.contacts[slot].radius, self.contacts[slot].thickness);
        let for_trees = self
            .articulations
            .plan(core, movers.len(), &mut demand, size_of);
        impacts.pieces = impacts.pieces.max(for_trees);
        self.joints.size_up_drives(core);
        let mut joints = self.joints.joints_in_motion(core);
        let mut linkages = self
            .joints
            .plan_linkages(core, &movers, &joints, &mut demand);
        let radius = |slot: Slot| self.contacts[slot].radius;
        demand.every_substep = self.joints.must_read_substeps(core, &movers, radius);
        if core.set_pace(demand) {
            contacts::install(&mut core.engine, core.pace.substeps);
        }
        self.joints.firm_up(core, &linkages);
        self.joints.prime_couplings(core, &linkages);
        self.contacts.follow_impacts(core, &impacts);
        let pieces = core.pace.pieces;
        if pieces > 1 {
            core.spread_damping(&movers, pieces);
        }

        let listening = self.events.is_anyone_listening();
        let mut changed: Vec<Slot> = Vec::new();
        if listening {
            changed.extend(&self.core.awake);
        }
        let (mut sightings, mut meter) = (Sightings::default(), self.joints.start_meter());
        for piece in 1..=pieces {
            let core = &mut self.core;
            if piece > 1 && impacts.pieces > 1 {
                // What was struck in the last piece is fast now.
                let movers = core.take_movers();
                fast = self.contacts.watch_movers(core, &movers);
            }
            self.joints.aim_joints(core, &joints);
            self.joints.aim_meter(core, &mut meter);
            self.contacts.widen_bounds(core, &fast);
            self.contacts.scout(core, &fast);
            self.joints.tend_rails(core);
            self.run_engine();
            while self.articulations.relieve(&self.core) {
                self.undo_engine_steps();
                self.start_over(&mut meter, &fast);
                self.run_engine();
            }
            self.joints.gauge_meter(&self.core, &mut meter);
            self.break_joints(&mut meter, &mut linkages, &fast, pieces - piece);
            let joint_impulse = |core: &Core, slot| self.joints.last_impulse(core, slot);
            self.articulations.follow(&mut self.core, joint_impulse);
            let edited = self.core.index.catch_up();
            self.record_motion();
            self.deformables.follow(&mut self.core);
            self.phases.end(Phase::Motion);
            let core = &mut self.core;
            joints = self.joints.joints_in_motion(core);
            (self.joints).count_turns(core, &joints, core.piece_dt());
            self.joints
                .follow_linkages(core, &mut linkages, piece == pieces);
            self.joints.read_meter(core, &mut meter);
            self.spin.follow_gimbals(core);
            if !joints.is_empty() {
                self.phases.end(Phase::Joints);
            }
            self.events.tally_contacts(core, piece);
            let characters = self.characters.advance(core, piece, &fast);
            if !characters.is_empty() {
                self.phases.end(Phase::Characters);
            }
            if listening {
                changed.extend(characters);
                changed.extend(edited.into_iter().filter_map(|id| core.bodies.find(id)));
                changed.retain(|slot| core.bodies[*slot].id != 0);
                changed.extend(&core.awake);
                changed.sort_unstable();
                changed.dedup();
                let (brushes, events) = (&self.characters.brushes, &mut report.events);
                (self.events).sense_touches(core, brushes, &changed, piece, &mut sightings, events);
                self.phases.end(Phase::Events);
            }
            self.hand_out_changes();
        }
        let (core, events) = (&mut self.core, &mut report.events);
        if pieces > 1 {
            core.spread_damping(&movers, 1);
        }
        core.suspend_sleep(&spokes, false);
        if !self.deformables.all.is_empty() {
            let are_alike = (self.articulations.all.values()).any(|tree| tree.is_awake(core));
            for (slot, points) in self.deformables.finish(core, are_alike) {
                self.events.report_tear(core, slot, &points, events);
            }
        }
        core.keep_drifters_awake();
        self.phases.end(Phase::Motion);
        self.events.report_sightings(core, sightings, events);
        for (id, reaction) in self.joints.finish_meter(core, meter) {
            events.push(Event::new(Kind::Break, id, 0).with(Details::Reaction(reaction)));
        }
        self.events.sense_sleep(core, &changed, events);
        if listening {
            self.phases.end(Phase::Events);
        }
        self.rolling.resist_turning(core);
    }

    /// If the piece that the engine has just solved overloads a joint, solves it again without.
    fn break_joints(
        &mut self,
        meter: &mut ReactionMeter,
        moving: &mut Moving,
        fast: &[Slot],
        pieces_left: usize,
    ) {
        for round in 1..=MOST_TRIALS {
            let Some(mut trial) = self.joints.start_trial(&self.core, meter) else {
                return;
            };
            for _ in 0..pieces_left {
                self.joints.aim_meter(&self.core, &mut trial);
                self.run_engine();
                self.joints.read_meter(&self.core, &mut trial);
            }
            self.undo_engine_steps();
            let has_broken = (self.joints).give_way(&mut self.core, (meter, trial), moving, round);
            self.start_over(meter, fast);
            // The impulses that the engine would start from are those of the trial.
            let parameters = &mut self.core.engine.integration_parameters;
            let warm = std::mem::replace(&mut parameters.warmstart_coefficient, COLD);
            self.run_engine();
            self.core
                .engine
                .integration_parameters
                .warmstart_coefficient = warm;
            self.joints.gauge_meter(&self.core, meter);
            if !has_broken {
                return;
            }
        }
    }

    fn undo_engine_steps(&mut self) {
        self.core.undo_engine_steps();
        self.articulations.rewind();
        self.deformables.rewind(&mut self.core);
    }

    /// Readies a piece that has been undone to be solved again.
    fn start_over(&mut self, meter: &mut ReactionMeter, fast: &[Slot]) {
        self.hand_out_changes();
        self.take_in_changes();
        self.joints.aim_meter(&self.core, meter);
        self.contacts.widen_bounds(&mut self.core, fast);
        self.contacts.scout(&mut self.core, fast);
    }

    fn run_engine(&mut self) {
        let core = &mut self.core;
        core.prime_engine();
        self.articulations.prime(core);
        self.deformables.prime(core);
        let hooks = (self.contacts).hooks(&core.bodies, &core.engine, core.tracks.step());
        self.phases.end(Phase::Lookahead);
        core.engine.step_with_events(&hooks, &());
        self.phases.end(Phase::Engine);
        core.note_engine_step();
    }

    /// Has the engine take in new and moved bodies in a step of no length.
    fn take_in_changes(&mut self) {
        let dt = std::mem::take(&mut self.core.engine.integration_parameters.dt);
        self.run_engine();
        self.core.engine.integration_parameters.dt = dt;
        self.core.repair_intake();
        self.articulations.lull(&mut self.core);
    }

    fn record_motion(&mut self) {
        let (core, contacts) = (&mut self.core, &mut self.contacts);
        let moved = core.record_motion(|slot, rb, from| contacts.may_have_breached(slot, rb, from));
        spin::turn_freely(core, &self.joints.links, &moved.spinners);
        contacts.stop_at_walls(core, &self.joints.links, &moved.paths);
        contacts.note_passages(core);
        core.settle_motion(moved);
    }

    fn disable_runaways(&mut self, report: &mut Report) {
        while let Some(id) = self.core.runaways.pop_first() {
            let Some(slot) = self.core.bodies.find(id) else {
                continue;
            };
            let (mut id, mut slots) = (id, vec![slot]);
            if let Some(link) = &self.core.bodies[slot].link {
                id = link.tree;
                let tree = self.articulations.tree_mut(id);
                tree.stop(&mut self.core);
                slots = tree.bodies().map(|(_, slot)| slot).collect();
            }
            for slot in slots {
                let mut settings = self.core.bodies[slot].settings.clone();
                settings.enabled = false;
                self.core.write_velocity(slot, Velocity::zero(), false);
                self.configure(slot, settings);
                self.core.runaways.remove(&self.core.bodies[slot].id);
            }
            report.runaways.push(id);
        }
    }
}
