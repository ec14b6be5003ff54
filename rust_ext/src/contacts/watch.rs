//! Decides before each step whose contacts must be foreseen, found afresh, or may be kept.

use std::collections::BTreeMap;
use std::ops::{Index, IndexMut};

use rapier3d::glamx::DVec3;
use rapier3d::parry::bounding_volume::BoundingVolume;
use rapier3d::prelude::*;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::load::Loads;
use super::mover::{Mover, acceleration};
use super::one_way::OneWay;
use super::scenery::Scenery;
use super::scout::Detours;
use crate::Id;
use crate::core::assembly::{Assembly, offset_of};
use crate::core::body::{Care, Fitted, Kind, Slot};
use crate::core::{Change, Core};
use crate::feature::Feature;
use crate::geometry::convex::{Convex, Form, Frame};
use crate::geometry::{pieces, separation};
use crate::outline::Lines;
use crate::rows::Row;

/// A body may move this share of its thickness on contacts that were found where it was, within
/// bounds in m that depend on how far those reach.
const LEEWAY: f32 = 0.05;
const LEAST_LEEWAY: f32 = 0.002;
const MOST_LEEWAY: f32 = 0.02;
/// Among more fast bodies than this, those not heading into scenery get the larger leeway.
/// They then dip into each other for a moment, which is lost in the crowd, but never pass.
pub(super) const CROWD: usize = 100;
const CROWD_LEEWAY: f32 = 0.25;
const MOST_CROWD_LEEWAY: f32 = 0.25;
/// An axis that swings farther than this in a step, in rad, whirls.
const WHIRL: f32 = 0.2;
/// From this spin on, in rad/s, a kinematic or jointed body would walk a load off itself.
const TURNING: f32 = 0.02;

/// All that most contacts need to know of a body. Lengths are in m.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Watch {
    pub care: Care,
    /// Whether it passes through some bodies, and whether a material of its needs the hook.
    pub is_choosy: bool,
    pub has_odd_material: bool,
    /// Whether it cannot move along some axis, which only fresh contacts take into account.
    pub is_locked: bool,
    /// Whether its contacts are made to seem deeper, so that they sag less.
    pub is_braced: bool,
    /// Whether it may be a turntable.
    pub may_carry: bool,
    /// Of its thinnest convex piece. Infinite if it has only surfaces.
    pub thickness: f32,
    /// From its centre of mass to its farthest point, and to the farthest centre of a piece.
    pub radius: f32,
    pub spread: f32,
    is_ball: bool,
    /// How far off its path it has asked to look.
    pub sideways: f32,
    /// How far the coming step will move its centre of mass, and how much farther its surface.
    pub travel: Vector,
    arc: f32,
    /// How far gravity and forces may take it off that path.
    fall: f32,
    /// How it has moved, and turned in rad, since its contacts were last fresh.
    drift: [f32; 3],
    twist: [f32; 3],
    is_movable: bool,
}

impl Watch {
    fn measure(&mut self, assembly: &Assembly) {
        let (mut inner, mut radius, mut spread) = (f64::INFINITY, 0.0_f64, 0.0_f64);
        self.is_ball = true;
        for part in &assembly.parts {
            let (shape, frame) = (&*part.shape.shared, Frame::of(&part.pose));
            let extent = pieces::Extent::of(shape);
            radius = radius
                .max(frame.place(extent.center).distance(assembly.mass.center) + extent.outer);
            self.is_ball &= pieces::is_solid(shape);
            if pieces::is_solid(shape) {
                pieces::all(shape, frame, |piece| {
                    inner = inner.min(piece.inner);
                    spread = spread.max(piece.center.distance(assembly.mass.center));
                    self.is_ball &= matches!(piece.form, Form::Point);
                });
            }
        }
        self.is_ball &= spread <= 0.01 * radius;
        (self.thickness, self.radius, self.spread) =
            (2.0 * inner as f32, radius.min(1e7) as f32, spread as f32);
    }

    /// Whether a pair with `other` moves too fast for contacts that are found where it is.
    fn outruns(&self, other: &Self) -> bool {
        [self.care, other.care].contains(&Care::Foreseen)
            && self.travel.distance(other.travel) + self.arc + other.arc
                > self.leeway().min(other.leeway()) / 2.0
    }

    fn leeway(&self) -> f32 {
        (LEEWAY * self.thickness).clamp(LEAST_LEEWAY, MOST_LEEWAY)
    }

    fn crowd_leeway(&self) -> f32 {
        (CROWD_LEEWAY * self.thickness).clamp(LEAST_LEEWAY, MOST_CROWD_LEEWAY)
    }

    fn look_at(&mut self, rb: &RigidBody, gravity: Vector, dt: f32) {
        // Whatever rests is pulled into its support; contacts reach that far anyway.
        self.fall = (acceleration(rb, gravity).length() * dt * dt - 0.005).max(0.0);
        // A ball's surface stays where it is, but the contact that the solver follows rises.
        let turn = rb.angvel().length() * dt;
        self.arc = self.fall + turn * self.radius * if self.is_ball { turn.min(1.0) } else { 1.0 };
        self.travel = rb.linvel() * dt;
    }

    /// By the poses, because an overlap is pushed out with no velocity.
    fn note_motion(&mut self, from: &Pose, to: &Pose) {
        let turn = to.rotation * from.rotation.inverse();
        self.drift = (Vector::from(self.drift) + to.translation - from.translation).into();
        self.twist = (Vector::from(self.twist) + turn.xyz() * 2.0_f32.copysign(turn.w)).into();
    }

    /// A small stack sways as it settles, and would buckle if its contacts followed that.
    fn has_strayed(&self, leeway: f32) -> bool {
        if leeway >= MOST_LEEWAY && !self.is_locked {
            return false;
        }
        // Such a body may be thin only where that does not matter.
        let leeway = match self.is_locked {
            true => (2.0 * LEEWAY * self.radius).clamp(leeway.min(MOST_LEEWAY), MOST_LEEWAY),
            false => leeway,
        };
        let twist = Vector::from(self.twist).length();
        Vector::from(self.drift).length() > leeway.max(0.005)
            || twist > 0.1
            || twist * self.radius > leeway
    }

    fn care_with(&self, leeway: f32) -> Care {
        let was_foreseen = self.care == Care::Foreseen;
        // Once it is fast, it must slow down by half a leeway, so that it does not dither.
        let limit = if was_foreseen {
            leeway - self.leeway() / 2.0
        } else {
            leeway
        };
        if self.travel.length() + self.arc > limit {
            Care::Foreseen
        } else if self.is_braced {
            Care::Adjusted
        } else if was_foreseen || self.sideways > 0.0 || self.has_strayed(leeway) {
            // Foreseen contacts fit only the step that they were made for.
            Care::Fresh
        } else {
            Care::Recycled
        }
    }
}

/// Each body's watch, by slot.
#[derive(Default, Serialize, Deserialize)]
pub struct Lookout {
    watches: Vec<Watch>,
    #[serde(skip)]
    pub scenery: Scenery,
    #[serde(skip)]
    pub detours: Detours,
    pub loads: Loads,
    pub one_way: OneWay,
    /// The speed of the fastest blow that this step passes down a row of bouncy bodies, in m/s.
    pub row_speed: f32,
    /// The light bodies under a heavy blow, and the last step of each blow.
    pub crushed: BTreeMap<Id, u64>,
    /// How many bodies are enabled and not static, and whether some of those sleep.
    movable: usize,
    pub any_asleep: bool,
    is_crowded: bool,
}

impl Lookout {
    /// Whether the pair's contacts must be found where it is going to touch.
    pub fn must_foresee(&self, a: Slot, b: Slot) -> bool {
        self[a].outruns(&self[b]) || self.is_detoured(a, b)
    }

    /// Whether the balls around two moving bodies, `offset` apart, stay well apart on any path.
    pub fn stay_clear(&self, [a, b]: [Slot; 2], offset: Vector) -> bool {
        let (one, two) = (&self[a], &self[b]);
        let travel = one.travel - two.travel;
        let share = offset.dot(travel) / travel.length_squared().max(f32::MIN_POSITIVE);
        let is_straight = one.is_movable
            && two.is_movable
            && one.sideways + two.sideways == 0.0
            && !self.is_detoured(a, b);
        is_straight
            && offset.distance(travel * share.clamp(0.0, 1.0))
                > one.radius + two.radius + one.fall + two.fall + MOST_LEEWAY
    }

    fn is_detoured(&self, a: Slot, b: Slot) -> bool {
        self.detours.contains_key(&(a, b)) || self.detours.contains_key(&(b, a))
    }

    fn count(&mut self, slot: Slot, is_movable: bool) {
        let was_movable = std::mem::replace(&mut self.watches[slot].is_movable, is_movable);
        self.movable = self.movable + usize::from(is_movable) - usize::from(was_movable);
    }
}

impl Index<Slot> for Lookout {
    type Output = Watch;

    fn index(&self, slot: Slot) -> &Watch {
        &self.watches[slot]
    }
}

impl IndexMut<Slot> for Lookout {
    fn index_mut(&mut self, slot: Slot) -> &mut Watch {
        &mut self.watches[slot]
    }
}

impl Lookout {
    /// Returns the bodies whose contacts are to be foreseen.
    pub fn watch_movers(&mut self, core: &mut Core, listed: &[Slot]) -> Vec<Slot> {
        // Slow bounces search it too, and must find the same in a restored world.
        self.scenery.refresh(core);
        let looks: Vec<_> = (listed.par_iter().with_min_len(128))
            .map(|slot| self.next_watch(core, *slot))
            .collect();
        let (mut foreseen, mut moving, mut fast) = (Vec::new(), 0, 0);
        for (&slot, (watch, is_fast)) in listed.iter().zip(looks) {
            moving += usize::from(watch.is_movable);
            fast += usize::from(is_fast);
            if std::mem::replace(&mut self[slot], watch).care != watch.care {
                core.set_care(slot, watch.care);
            }
            if watch.care == Care::Foreseen {
                foreseen.push(slot);
            }
        }
        self.is_crowded = fast > CROWD;
        self.any_asleep = moving < self.movable;
        foreseen
    }

    /// The body's watch for the coming step, and whether it would be fast if it were alone.
    fn next_watch(&self, core: &Core, slot: Slot) -> (Watch, bool) {
        let mut watch = self[slot];
        if !watch.is_movable {
            return (watch, false);
        }
        let body = &core.bodies[slot];
        if let Some((from, to)) = core.tracks.motion_before(slot) {
            watch.note_motion(&from, &to);
        }
        watch.look_at(core.rb(slot), core.engine.gravity, core.dt());
        let (alone, in_crowd) = (
            watch.care_with(watch.leeway()),
            watch.care_with(watch.crowd_leeway()),
        );
        let is_fast = alone == Care::Foreseen;
        let is_lost = self.is_crowded
            && is_fast
            && in_crowd != alone
            && body.is_dynamic()
            && watch.sideways == 0.0
            && !body
                .parts
                .iter()
                .any(|part| self.heads_into_scenery(core, &watch, slot, part));
        // Finding a load takes time, and one that has just come hardly walks in a few steps.
        let is_due = !body.is_dynamic() || core.tracks.step() % 8 == 1;
        let seeks_load = is_due || watch.care == Care::Adjusted;
        watch.care = if is_lost { in_crowd } else { alone };
        if is_due {
            watch.may_carry = core.rb(slot).angvel().length_squared() > TURNING * TURNING
                && (!body.is_dynamic() || core.is_jointed(slot));
        }
        let may_adjust = watch.may_carry && seeks_load && watch.care != Care::Foreseen;
        if may_adjust && core.pairs_of(slot).next().is_some() {
            watch.care = Care::Adjusted;
        }
        if watch.care != Care::Recycled {
            (watch.drift, watch.twist) = Default::default();
        }
        (watch, is_fast)
    }

    /// Sliding along one convex collider does not count.
    pub(super) fn heads_into_scenery(
        &self,
        core: &Core,
        watch: &Watch,
        slot: Slot,
        part: &Fitted,
    ) -> bool {
        let mut found = false;
        let collider = core.collider(part);
        let region = swept(core, watch, slot, self.ball_bounds(core, slot));
        self.scenery.near(&core.bodies, &region, collider, |piece| {
            found = found
                || Convex::of(piece.shape, Frame::of(piece.pose)).is_none_or(|wall| {
                    let center = Convex::point(core.rb(slot).center_of_mass().as_dvec3());
                    let apart = separation::between(&wall, &center, DVec3::ZERO, f64::MAX);
                    let closing = -watch.travel.dot(apart.normal.as_vec3());
                    closing > watch.leeway().max(apart.gap as f32 - watch.radius)
                });
        });
        found
    }

    /// Widens the bodies' bounds in the broad phase to all that they may pass in this step.
    pub fn widen_bounds(&mut self, core: &mut Core, slots: &[Slot]) {
        let paths_of =
            |&slot: &Slot| (core.bodies[slot].parts.iter()).map(move |part| (slot, part));
        let paths: Vec<_> = (slots.par_iter().with_min_len(128).flat_map_iter(paths_of))
            .map(|(slot, part)| (part.handle, self.path(core, slot, part)))
            .collect();
        let engine = &mut core.engine;
        for (handle, path) in paths {
            engine
                .broad_phase
                .set_aabb(&engine.integration_parameters, handle, path);
        }
    }

    /// Bounds of all that a part may pass in this step.
    pub(super) fn path(&self, core: &Core, slot: Slot, part: &Fitted) -> Aabb {
        let collider = core.collider(part);
        let turned = (collider
            .shape()
            .compute_aabb(&pose_of(core, slot, collider)))
        .loosened(self[slot].arc);
        swept(
            core,
            &self[slot],
            slot,
            turned
                .intersection(&self.ball_bounds(core, slot))
                .unwrap_or(turned),
        )
    }

    fn ball_bounds(&self, core: &Core, slot: Slot) -> Aabb {
        Aabb::from_half_extents(
            core.rb(slot).center_of_mass(),
            Vector::splat(self[slot].radius),
        )
    }
}

/// Whether a round body among these swings its axis about while it touches something.
///
/// The solver keeps its lever arms for a whole step. Those of a top go stale in less, and it
/// would spin up and sink. The cure slows all bodies, so a large world does without.
pub fn any_whirls(core: &Core, slots: &[Slot]) -> bool {
    let whirls = |slot: Slot, part: &Fitted| {
        let collider = core.collider(part);
        let mover = Mover::new(
            core.rb(slot),
            collider.shape(),
            collider.position(),
            Vector::ZERO,
        );
        let mut pairs = core.engine.narrow_phase.contact_pairs_with(part.handle);
        mover.kind.is_dynamic()
            && mover.axis.is_some()
            && mover.visible_spin.length() * core.dt() > WHIRL
            && pairs.any(|pair| pair.has_any_active_contact())
    };
    let any_part = |&slot: &Slot| core.bodies[slot].parts.iter().any(|p| whirls(slot, p));
    core.awake.len() <= CROWD && slots.iter().any(any_part)
}

/// A collider learns of a teleport only in the step.
pub(super) fn pose_of(core: &Core, slot: Slot, collider: &Collider) -> Pose {
    core.rb(slot).position() * offset_of(collider)
}

fn swept(core: &Core, watch: &Watch, slot: Slot, start: Aabb) -> Aabb {
    let dt = core.dt();
    let travel = watch.travel + acceleration(core.rb(slot), core.engine.gravity) * (dt * dt);
    let margin = core.engine.integration_parameters.prediction_distance() / 2.0;
    (start.merged(&start.translated(travel))).loosened(margin + travel.length().min(watch.sideways))
}

impl Feature for Lookout {
    fn react(&mut self, core: &mut Core, change: Change) {
        match change {
            Change::Added(slot) if slot == self.watches.len() => {
                self.watches.push(Watch::default())
            }
            Change::Reentered(slot) => {
                let watch = &mut self[slot];
                (watch.care, watch.travel, watch.arc, watch.fall) = Default::default();
                self.note_extremes(core, slot);
                (self.loads.has_news, self.loads.are_extremes_stale) = (true, true);
            }
            Change::Reconfigured(slot) => {
                let (body, watch) = (&core.bodies[slot], &mut self[slot]);
                watch.is_choosy = body.is_choosy();
                watch.has_odd_material = body.parts.iter().any(|part| part.material.needs_hook());
                watch.sideways = body.settings.ccd.sideways();
                watch.is_locked = LockedAxes::from_bits_truncate(body.settings.locks)
                    .intersects(LockedAxes::TRANSLATION_LOCKED);
                let is_movable = body.settings.enabled
                    && !matches!(body.settings.kind, Kind::Static | Kind::Soft);
                self.count(slot, is_movable);
                self.one_way.note_materials(core, slot);
            }
            Change::Refitted(slot, assembly, old) => {
                self[slot].measure(assembly);
                self.note_extremes(core, slot);
                self.loads.are_extremes_stale |= old.is_some();
                self.loads.has_news |= core.bodies[slot].is_free();
            }
            Change::Jumped { slot, .. } => self.loads.has_news |= core.bodies[slot].is_free(),
            Change::Recentered(_) => self.scenery = Scenery::default(),
            Change::Displaced(slot) => {
                let body = &core.bodies[slot];
                self.scenery
                    .outdate(body.id, body.settings.kind == Kind::Static);
                self[slot].drift = [1e6; 3];
            }
            _ => {}
        }
    }

    fn forget(&mut self, core: &mut Core, slot: Slot) {
        self.scenery.outdate(core.bodies[slot].id, false);
        self.count(slot, false);
        self.one_way.forget(core.bodies[slot].id);
        self[slot] = Watch::default();
        self.loads.are_extremes_stale = true;
    }

    fn write_rows(&self, _: &Core, _: &mut Vec<Row>) {}

    fn read_rows(&mut self, _: &mut Core, _: &[Row]) {}

    fn outline(&self, _: &Core, _: &mut Lines) {}
}
