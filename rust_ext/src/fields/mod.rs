//! Force fields and water: triggers that act on what is in them.

mod bulk;
pub mod effect;
pub mod reach;

use std::collections::BTreeMap;
use std::mem::{replace, take};

use rapier3d::prelude::*;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use crate::Id;
use crate::core::assembly::{Assembly, Region, offset_of};
use crate::core::ballast::Ballast;
use crate::core::body::{Ambient, Body, PerBody, Slot, SlotList, Velocity};
use crate::core::origin::Place;
use crate::core::{Change, Core};
use crate::events::triggers::{Trigger, Triggers, without};
use crate::feature::Feature;
use crate::outline::Lines;
use crate::rows::Row;
use bulk::Bulk;
use effect::{Effect, Placed};

/// Ballast comes in powers of two, and stays until it is this many times what is needed.
const SPARE: f32 = 2.5;
/// A body that would need more than this many times its mass is beyond f32.
const HEAVIEST: f32 = 1e24;
/// A force that has changed by less than this share of itself, a few roundings, has not changed.
const ROUNDING: f32 = 1e-6;

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Spec {
    pub effect: Effect,
    /// The groups that it acts on wherever they are, if it has no colliders.
    pub everywhere: Option<InteractionGroups>,
    /// The body that it hangs below, and leaves alone.
    pub owner: Option<Id>,
}

/// A field as the last step had it.
#[derive(Serialize, Deserialize)]
struct Field {
    spec: Spec,
    /// The bodies that its colliders overlap, sorted.
    inside: Vec<Id>,
    /// Its place, and where its carrier had it. Nothing before its first step.
    stand: Option<(Place, Option<Pose>)>,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Fields {
    /// Reads see these at once. Only a step acts on a change, so that no read disturbs the world.
    specs: BTreeMap<Id, Spec>,
    all: BTreeMap<Id, Field>,
    /// The fields that have each body `inside`, sorted.
    around: PerBody<Vec<Id>>,
    /// Bodies that are not where the triggers last saw them.
    displaced: SlotList,
    /// The world's, in the last step.
    gravity: Vector,
    ballast: Ballast,
    /// Whether the specs have changed, or a body may have something from a field that has gone.
    is_due: bool,
    #[serde(skip)]
    bulks: PerBody<Option<Box<Bulk>>>,
}

impl Fields {
    pub fn set_field(&mut self, id: Id, spec: Option<Spec>) {
        let old = match spec {
            Some(spec) => self.specs.insert(id, spec),
            None => self.specs.remove(&id),
        };
        self.is_due |= old != spec;
    }

    /// Before each step: gives the bodies that may move what acts on them.
    pub fn act(&mut self, core: &mut Core, triggers: &Triggers) {
        let has_changed = take(&mut self.is_due) && self.take_in_specs(core);
        if !has_changed && self.all.is_empty() {
            return;
        }
        let placed = self.survey(core, triggers);
        let everywhere: Vec<_> = (placed.iter())
            .map(|(id, _)| (*id, self.all[id].spec))
            .filter(|(_, spec)| spec.everywhere.is_some())
            .collect();
        let movers = core.peek_movers();
        let needs_bulk = placed.iter().any(|(_, field)| field.effect.needs_bulk());
        for &slot in movers.iter().filter(|_| needs_bulk) {
            let is_reached = !everywhere.is_empty() || !self.around[slot].is_empty();
            if is_reached && core.bodies[slot].is_free() && self.bulks[slot].is_none() {
                self.bulks[slot] = Some(bulk_of(core, slot).into());
            }
        }
        let find = |id: &Id| Some(&placed[placed.binary_search_by_key(id, |p| p.0).ok()?].1);
        let work = |&slot: &Slot| {
            let body = &core.bodies[slot];
            let groups = || (body.parts.iter()).map(|part| core.collider(part).collision_groups());
            let wide = (everywhere.iter()).filter(|(_, spec)| spec.takes(body.id, groups()));
            let ids = wide.map(|(id, _)| id).chain(&self.around[slot]);
            let fields: SmallVec<[&Placed; 4]> = ids.filter_map(find).collect();
            let bulk = self.bulks[slot].as_deref().filter(|_| needs_bulk);
            let acts = feels(body) && !fields.is_empty();
            let (ambient, need) = match acts.then(|| effect::act_on(core, slot, &fields, bulk)) {
                Some((ambient, need)) => (Some(ambient), need),
                None => (None, 0.0),
            };
            let is_news = match (body.ambient.as_deref(), &ambient) {
                (Some(old), Some(new)) => differs(old, new, core.own_mass(slot).mass(), bulk),
                (old, new) => old.is_some() || new.is_some(),
            };
            let must_trim = need > 1.0 || !self.ballast.is_empty();
            (is_news || must_trim).then_some((slot, is_news.then_some(ambient), need))
        };
        let found = movers.par_iter().with_min_len(256).filter_map(work);
        for (slot, news, need) in found.collect_vec_list().into_iter().flatten() {
            if let Some(ambient) = news {
                core.set_ambient(slot, ambient);
            }
            self.trim(core, slot, need);
        }
    }

    pub fn ask_for_ballast(&self, wanted: &mut Ballast) {
        for (&id, &extra) in &self.ballast {
            let most = wanted.entry(id).or_default();
            *most = most.max(extra);
        }
    }

    /// Returns whether any body has something from a field.
    fn take_in_specs(&mut self, core: &mut Core) -> bool {
        self.all.retain(|id, field| {
            let spec = self.specs.get(id);
            if spec != Some(&field.spec) {
                field.rouse(core, false);
                field.spec = *spec.unwrap_or(&field.spec);
                field.rouse(core, false);
            }
            for body in field.inside.iter().filter(|_| spec.is_none()) {
                if let Some(slot) = core.bodies.find(*body) {
                    self.around[slot].retain(|other| other != id);
                }
            }
            spec.is_some()
        });
        for (&id, &spec) in &self.specs {
            self.all.entry(id).or_insert(Field {
                spec,
                inside: Vec::new(),
                stand: None,
            });
        }
        let has_ambient = |slot: &Slot| core.bodies[*slot].ambient.is_some();
        core.stirred.slots().iter().any(has_ambient)
    }

    /// Gives the body ballast if it needs more than once its mass.
    fn trim(&mut self, core: &mut Core, slot: Slot, need: f32) {
        if need <= 1.0 && self.ballast.is_empty() {
            return;
        }
        if need > HEAVIEST {
            core.runaways.insert(core.bodies[slot].id);
            return;
        }
        let (id, mass) = (core.bodies[slot].id, 1.0 / core.own_mass(slot).inv_mass);
        let times = self
            .ballast
            .get(&id)
            .map_or(1.0, |extra| 1.0 + extra / mass);
        if need <= times && times < SPARE * need {
            return;
        }
        match need > 1.0 && mass.is_finite() {
            true => self
                .ballast
                .insert(id, mass * (power_of_two_above(need) - 1.0)),
            false => self.ballast.remove(&id),
        };
    }

    /// Finds what each field has in it now, and stirs the bodies for which something has changed.
    fn survey(&mut self, core: &mut Core, triggers: &Triggers) -> Vec<(Id, Placed)> {
        let mut displaced = self.displaced.take();
        displaced.retain(|slot| core.bodies[*slot].id != 0);
        displaced.sort_unstable_by_key(|slot| core.bodies[*slot].id);
        displaced.iter().for_each(|slot| core.stirred.add(*slot));
        let is_regraded = replace(&mut self.gravity, core.engine.gravity) != core.engine.gravity;
        let mut placed = Vec::with_capacity(self.all.len());
        for (&id, field) in &mut self.all {
            let trigger = &triggers.all[&id];
            let stand = (trigger.place, trigger.carrier.and(trigger.pose(core)));
            let (is_new, is_changed) = (field.stand.is_none(), field.stand != Some(stand));
            field.stand = Some(stand);
            let inside = match is_changed || trigger.edited {
                true => Some(trigger.look_anew(core)),
                false => field.amended(core, trigger, &displaced),
            };
            if let Some(inside) = inside.filter(|inside| *inside != field.inside) {
                let (old, new) = (replace(&mut field.inside, inside), &field.inside);
                for body in without(&old, new).chain(without(new, &old)) {
                    let Some(slot) = core.bodies.find(body) else {
                        continue;
                    };
                    match self.around[slot].binary_search(&id) {
                        Ok(at) => drop(self.around[slot].remove(at)),
                        Err(at) => self.around[slot].insert(at, id),
                    }
                    let was_put = displaced.binary_search_by_key(&body, |s| core.bodies[*s].id);
                    if was_put.is_err() && core.rb(slot).is_sleeping() {
                        field.stir(core, slot, is_new);
                    }
                }
            }
            if is_changed || is_regraded {
                field.rouse(core, is_new);
            }
            placed.extend(field.spec.placed(core, trigger).map(|field| (id, field)));
        }
        placed
    }

    /// The fields that act on a body of these parts at this pose, as things are now.
    fn over<'a>(
        &'a self,
        core: &'a Core,
        triggers: &'a Triggers,
        (body, assembly, pose): (Id, &'a Assembly, Pose),
    ) -> impl Iterator<Item = (Id, Placed)> {
        let parts = assembly.regions();
        self.specs.iter().filter_map(move |(id, spec)| {
            let trigger = &triggers.all[id];
            let acts = spec.takes(body, parts.iter().map(|part| part.groups))
                || spec.owner != Some(body) && trigger.meets(core, &parts, &pose);
            Some((*id, spec.placed(core, trigger).filter(|_| acts)?))
        })
    }

    /// The gravity at a body's centre of mass or origin, before its own scale.
    pub fn gravity_on(
        &self,
        core: &Core,
        triggers: &Triggers,
        body: (Id, &Assembly, Pose),
        at_origin: bool,
    ) -> Vector {
        let offset = body.1.mass.center.as_vec3() * f32::from(!at_origin);
        let (center, mut ambient) = (body.2 * offset, Ambient::default());
        (self.over(core, triggers, body))
            .for_each(|(_, field)| field.add_gravity(center, &mut ambient));
        ambient.with(core.engine.gravity)
    }

    pub fn submerged_volume(
        &self,
        core: &Core,
        triggers: &Triggers,
        water: Id,
        body @ (_, assembly, pose): (Id, &Assembly, Pose),
    ) -> f32 {
        let found = self.over(core, triggers, body).find(|(id, _)| *id == water);
        let Some((Effect::Water { up, .. }, origin)) = found.map(|(_, f)| (f.effect, f.origin))
        else {
            return 0.0;
        };
        let parts = assembly.parts.iter();
        let bulk = Bulk::of(parts.map(|p| (&p.shape.shared, p.pose, p.shape.solid.mass as f32)));
        let level = (origin - pose.translation).dot(up);
        bulk.below(pose.rotation.inverse() * up, level).volume
    }
}

impl Spec {
    /// Whether it acts everywhere on a body whose parts have these groups.
    fn takes(
        &self,
        body: Id,
        mut groups: impl ExactSizeIterator<Item = InteractionGroups>,
    ) -> bool {
        self.everywhere.is_some_and(|own| {
            self.owner != Some(body) && (groups.len() == 0 || groups.any(|other| own.test(other)))
        })
    }

    fn placed(&self, core: &Core, trigger: &Trigger) -> Option<Placed> {
        let pose = trigger.pose(core)?;
        let velocity = trigger.carrier.map_or(Velocity::zero(), |id| {
            let slot = core.bodies.slot(id);
            let (own, center) = (core.velocity(slot), core.rb(slot).center_of_mass());
            Velocity::new(own.velocity_at_point(pose.translation, center), own.angvel)
        });
        Some(Placed {
            effect: self.effect.turned(pose.rotation),
            origin: pose.translation,
            velocity,
        })
    }
}

impl Field {
    /// What the trigger saw in the last step, put right for the bodies that were `displaced` since.
    /// Nothing if that is what the field has.
    fn amended(&self, core: &Core, trigger: &Trigger, displaced: &[Slot]) -> Option<Vec<Id>> {
        if displaced.is_empty() || self.spec.everywhere.is_some() {
            return (trigger.inside != self.inside).then(|| trigger.inside.clone());
        }
        let ids: Vec<Id> = displaced.iter().map(|slot| core.bodies[*slot].id).collect();
        let is_in = |slot: &&Slot| {
            let (body, parts) = (&core.bodies[**slot], core.regions(**slot));
            body.settings.enabled
                && trigger.carrier != Some(body.id)
                && trigger.meets(
                    core,
                    &parts.collect::<Vec<Region>>(),
                    &core.tracks.shown(**slot),
                )
        };
        let found = displaced
            .iter()
            .filter(is_in)
            .map(|slot| core.bodies[*slot].id);
        let mut inside: Vec<Id> = without(&trigger.inside, &ids).chain(found).collect();
        inside.sort_unstable();
        Some(inside)
    }

    /// Wakes all that it acts on.
    fn rouse(&self, core: &mut Core, is_new: bool) {
        let slots: Vec<Slot> = match self.spec.everywhere {
            Some(_) => core.bodies.iter().map(|(slot, _)| slot).collect(),
            None => (self.inside.iter().filter_map(|id| core.bodies.find(*id))).collect(),
        };
        slots
            .into_iter()
            .for_each(|slot| self.stir(core, slot, is_new));
    }

    /// A body that has just been put to sleep sleeps through the coming of a new field.
    fn stir(&self, core: &mut Core, slot: Slot, is_new: bool) {
        let body = &core.bodies[slot];
        if (feels(body) || body.is_soft()) && self.spec.owner != Some(core.bodies[slot].id) {
            core.stirred.add(slot);
            if !(is_new && core.is_kept_asleep(slot)) {
                core.wake(slot);
            }
        }
    }
}

fn feels(body: &Body) -> bool {
    body.settings.enabled && (body.is_dynamic() || body.self_moved.is_some())
}

/// Whether the engine must be told, which costs more than working the forces out. Resting bodies
/// tremble in their last digits, and so do their forces.
fn differs(old: &Ambient, new: &Ambient, mass: f32, bulk: Option<&Bulk>) -> bool {
    let size = |vector: Vector| vector.abs().max_element();
    let force = (size(new.wrench.force) + size(new.gravity) * mass) * ROUNDING;
    let is_same = size(new.gravity - old.gravity) <= size(new.gravity) * ROUNDING
        && size(new.wrench.force - old.wrench.force) <= force
        && size(new.wrench.torque - old.wrench.torque) <= force * bulk.map_or(0.0, |b| b.inner)
        && (new.replaces, new.is_wet) == (old.replaces, old.is_wet)
        && (new.air.winds, new.air.velocity) == (old.air.winds, old.air.velocity);
    !is_same
}

fn bulk_of(core: &Core, slot: Slot) -> Bulk {
    let mass = core.own_mass(slot);
    let frame = Pose::from_parts(mass.local_com, mass.principal_inertia_local_frame);
    Bulk::of(core.bodies[slot].parts.iter().map(|part| {
        let collider = core.collider(part);
        let pose = offset_of(collider);
        (collider.shared_shape(), frame.inv_mul(pose), part.volume)
    }))
}

fn power_of_two_above(value: f32) -> f32 {
    libm::exp2f(libm::log2f(value).ceil())
}

impl Feature for Fields {
    fn react(&mut self, core: &mut Core, change: Change) {
        match change {
            Change::Displaced(slot) if !self.all.is_empty() => self.displaced.add(slot),
            Change::Reentered(slot) => self.is_due |= core.bodies[slot].ambient.is_some(),
            Change::Refitted(slot, ..) | Change::Reweighed { slot, .. } => self.bulks.clear(slot),
            Change::Shifted(offset) => {
                for field in self.all.values_mut() {
                    if let Some((place, None)) = &mut field.stand {
                        place.position -= offset;
                    }
                }
            }
            _ => {}
        }
    }

    fn forget(&mut self, core: &mut Core, slot: Slot) {
        self.around.clear(slot);
        self.bulks.clear(slot);
        self.ballast.remove(&core.bodies[slot].id);
    }

    fn write_rows(&self, _: &Core, _: &mut Vec<Row>) {}

    fn read_rows(&mut self, _: &mut Core, _: &[Row]) {}

    fn outline(&self, _: &Core, _: &mut Lines) {}
}
