//! One fixed step: our work before the engine's, the engine's, and ours after it.

use std::mem::take;

use crate::Id;
use crate::assembly::Tag;
use crate::body::{Slot, Velocity};
use crate::contacts::Forecast;
use crate::events::touching::Sightings;
use crate::events::{self, Event};
use crate::hooks::Hooks;
use crate::world::World;

/// Beyond this distance, in m, f32 loses slow motion.
const FAR: f32 = 1e4;
/// A distance whose square still fits in an f32, with room to spare.
const RUNAWAY: f32 = 1e12;

/// What Python must hear of a step.
#[derive(Default)]
pub struct Report {
    pub events: Vec<Event>,
    /// Bodies that were disabled because their numbers ran away.
    pub runaways: Vec<Id>,
    /// The world's first body to stray far from the origin.
    pub strayed: Option<Id>,
    /// Surfaces that a tyre has met for the first time and the table lacks, and whose they are.
    pub unknown_surfaces: Vec<(Id, String)>,
}

impl Report {
    pub fn is_empty(&self) -> bool {
        self.events.is_empty()
            && self.runaways.is_empty()
            && self.strayed.is_none()
            && self.unknown_surfaces.is_empty()
    }
}

impl World {
    /// About how many bodies the next step will move.
    pub fn load(&self) -> usize {
        self.awake.len() + self.newcomers.len() + self.vehicles.load()
    }

    pub fn step(&mut self) -> Report {
        let mut report = Report::default();
        self.tracks.begin_step();
        let led = self.steer_kinematics();
        let trips = self.drive_vehicles(&mut report);
        self.hold_grips();
        self.press_with_characters();
        let loaded = self.apply_loads();
        self.disable_runaways(&mut report);
        let busy = self.edited || !self.awake.is_empty();
        if busy {
            self.simulate(&mut report);
        }
        self.review_trips(trips);
        self.settle_kinematics(&led);
        for slot in loaded {
            self.bodies[slot].load = None;
            self.write_forces(slot);
        }
        self.disable_runaways(&mut report);
        if busy || self.triggers.edited {
            self.sense_triggers(&mut report.events);
        }
        events::sort(&mut report.events);
        report
    }

    fn simulate(&mut self, report: &mut Report) {
        self.seat_floors_last();
        self.build_joints();
        let fast = self.watch_movers();
        self.cut_into_pieces(&fast);
        if !self.lulled.is_empty() || !self.misweighed.is_empty() || self.any_newly_fitted(&fast) {
            self.take_in_changes();
        }

        let listening = !self.audience.is_empty();
        let mut changed = if listening {
            self.awake.clone()
        } else {
            Vec::new()
        };
        let (mut sightings, mut gauge) = (Sightings::default(), self.start_gauge());
        let mut joints = self.joints_in_motion();
        for piece in 1..=self.pieces {
            self.aim_joints(&joints);
            self.set_gauge(&mut gauge);
            self.widen_bounds(&fast);
            self.scout(&fast);
            self.tend_rails();
            self.run_engine();
            let edited = self.index.catch_up();
            self.record_motion(report);
            self.read_gauge(&mut gauge);
            joints = self.joints_in_motion();
            self.count_turns(&joints, self.engine.integration_parameters.dt);
            let characters = if piece == self.pieces {
                self.move_characters()
            } else {
                Vec::new()
            };
            if listening {
                changed.extend(characters);
                changed.extend(edited.into_iter().filter_map(|id| self.bodies.find(id)));
                changed.retain(|slot| self.bodies[*slot].id != 0);
                changed.extend(&self.awake);
                changed.sort_unstable();
                changed.dedup();
                self.sense_touches(&changed, piece, &mut sightings, &mut report.events);
            }
        }
        self.report_sightings(sightings, &mut report.events);
        self.finish_gauge(gauge, &mut report.events);
        self.sense_sleep(&changed, &mut report.events);
        self.resist_turning();
    }

    /// Each of the engine's solver iterations is a substep. Joints are measured after every one,
    /// and a whirling top needs new contacts as often.
    fn cut_into_pieces(&mut self, fast: &[Slot]) {
        self.pieces = if self.joints.any_measured() || self.any_whirls(fast) {
            self.solver_iterations
        } else {
            1
        };
        let dt = self.dt() / self.pieces as f32;
        let parameters = &mut self.engine.integration_parameters;
        (parameters.dt, parameters.num_solver_iterations) =
            (dt, self.solver_iterations / self.pieces);
    }

    fn apply_loads(&mut self) -> Vec<Slot> {
        let mut loaded = take(&mut self.loaded);
        loaded.retain(|slot| self.bodies[*slot].load.is_some());
        for &slot in &loaded {
            self.write_forces(slot);
        }
        loaded
    }

    fn run_engine(&mut self) {
        let parameters = &self.engine.integration_parameters;
        let hooks = Hooks(Forecast {
            bodies: &self.bodies,
            lookout: &self.lookout,
            gravity: self.engine.gravity,
            dt: parameters.dt,
            substeps: parameters.num_solver_iterations,
            recovery: [
                parameters.contact_softness,
                parameters.static_contact_softness,
            ]
            .map(|spring| spring.erp(parameters.dt / parameters.num_solver_iterations as f32)),
            is_odd_step: self.tracks.step() % 2 == 1,
        });
        self.engine.step_with_events(&hooks, &());
        self.edited = false;
        let quarantine = self.engine.physics_pipeline.quarantine();
        let bodies = quarantine
            .bodies()
            .iter()
            .map(|handle| &self.engine.bodies[*handle]);
        let colliders = quarantine
            .colliders()
            .iter()
            .map(|handle| &self.engine.colliders[*handle]);
        self.runaways
            .extend(bodies.map(|rb| self.bodies[rb.user_data as Slot].id));
        self.runaways
            .extend(colliders.map(|collider| Tag::of(collider).id));
    }

    /// Taking in a new or moved body wakes it, and resets its bounds and its mass. Where that would do harm, the
    /// engine does it in a step of no length.
    fn take_in_changes(&mut self) {
        let dt = take(&mut self.engine.integration_parameters.dt);
        self.run_engine();
        self.engine.integration_parameters.dt = dt;
        for id in self.misweighed.clone() {
            self.bodies
                .find(id)
                .into_iter()
                .for_each(|slot| self.reweigh(slot));
        }
        self.misweighed.clear();
        for id in take(&mut self.lulled) {
            if let Some(slot) = self.bodies.find(id) {
                self.rb_mut(slot).sleep();
                self.tracks[slot].velocity = Velocity::zero();
            }
        }
    }

    /// Copies out the poses of the bodies that moved, and checks on each while it is at hand.
    fn record_motion(&mut self, report: &mut Report) {
        let were_awake = take(&mut self.awake);
        self.awake.reserve(self.engine.islands.num_active_bodies());
        let (dt, mut restless, mut paths) = (self.dt(), Vec::new(), Vec::new());
        let piece = self.engine.integration_parameters.dt;
        let quiet_spin = self
            .sleep
            .map_or(f32::MAX, |sleep| sleep.angular * sleep.angular);
        for handle in self.engine.islands.active_bodies() {
            let rb = &self.engine.bodies[handle];
            let slot = rb.user_data as Slot;
            let start = self.tracks.current(slot);
            if self.may_have_breached(slot, rb, &start) {
                paths.push((slot, start));
            }
            self.tracks.advance(slot, *rb.position(), *rb.vels());
            self.awake.push(slot);
            let distance = rb.translation().length_squared();
            if distance > RUNAWAY * RUNAWAY || !self.is_bearable(rb.vels()) {
                self.runaways.insert(self.bodies[slot].id);
            } else if distance > FAR * FAR && !std::mem::replace(&mut self.warned_of_distance, true)
            {
                report.strayed = Some(self.bodies[slot].id);
            }
            // The engine overlooks slow spin, and lets a body that was put to sleep stay
            // marked so while its neighbours keep it moving.
            let timer = rb.activation();
            let drowsy = timer.time_since_can_sleep + 1.5 * dt >= timer.time_until_sleep;
            // Joints that pull against each other can leave a spin that turns nothing.
            let turned = 2.0 * (*rb.rotation() - start.rotation).length() / piece;
            let spins = rb.angvel().length_squared().min(4.0 * turned * turned) > quiet_spin;
            if timer.sleeping || drowsy && spins {
                restless.push(slot);
            }
        }
        self.stop_at_walls(&paths);
        for slot in restless {
            self.wake(slot);
        }
        for slot in were_awake {
            let stopped = self.pieces > 1 || !self.tracks.moved(slot);
            if stopped && self.bodies[slot].id != 0 {
                self.tracks[slot].velocity = self.velocity(slot);
            }
        }
    }

    /// Whether the engine can bear the velocity. If not, the next step disables the body.
    pub(crate) fn check_speed(&mut self, slot: Slot, velocity: Velocity) -> bool {
        let bearable = self.is_bearable(&velocity);
        if !bearable && self.bodies[slot].settings.enabled {
            self.runaways.insert(self.bodies[slot].id);
        }
        bearable
    }

    /// Above this speed or spin, a step's path crosses so much that it takes seconds.
    pub(crate) fn bearable_speed(&self) -> f32 {
        (2e6 / self.dt()).min(1e7)
    }

    /// NaN is not bearable either.
    fn is_bearable(&self, velocity: &Velocity) -> bool {
        let limit = self.bearable_speed();
        velocity.linvel.length_squared() < limit * limit
            && velocity.angvel.length_squared() < limit * limit
    }

    fn disable_runaways(&mut self, report: &mut Report) {
        while let Some(id) = self.runaways.pop_first() {
            if let Some(slot) = self.bodies.find(id) {
                let mut settings = self.bodies[slot].settings.clone();
                settings.enabled = false;
                self.set_velocity(slot, Velocity::zero(), false);
                self.configure(slot, settings);
                report.runaways.push(id);
            }
        }
    }
}
