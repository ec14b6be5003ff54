//! Triggers. They are not in the engine, so they weigh nothing, wake nothing and see every type
//! of body: after each step we look up what is in them.

use std::collections::{BTreeMap, BTreeSet};

use rapier3d::parry::bounding_volume::BoundingVolume;
use rapier3d::prelude::*;
use serde::{Deserialize, Serialize};

use super::crossings::{self, Passage};
use super::{Event, Interest, Kind};
use crate::Id;
use crate::core::assembly::Region;
use crate::core::body::Slot;
use crate::core::origin::Place;
use crate::core::queries::scene::{Filter, Piece};
use crate::core::queries::tree::{Tree, entries};
use crate::core::{Change, Core};
use crate::feature::Feature;
use crate::geometry::hull::Hull;
use crate::geometry::pieces::within;
use crate::outline::{Layer, Lines, OCCUPIED, TRIGGER};
use crate::rows::{self, Row};

#[derive(Default, Serialize, Deserialize)]
pub struct Trigger {
    /// Empty while it is disabled.
    pub regions: Vec<Region>,
    /// The body that it rides on and ignores.
    pub carrier: Option<Id>,
    /// In the carrier's frame, or else the world's.
    pub place: Place,
    pub interest: Interest,
    /// The bodies in it, sorted.
    pub inside: Vec<Id>,
    pub edited: bool,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Triggers {
    pub all: BTreeMap<Id, Trigger>,
    /// (body, trigger), so that a disposal need not search.
    visits: BTreeSet<(Id, Id)>,
    pub edited: bool,
}

impl Triggers {
    pub fn set_trigger(
        &mut self,
        core: &mut Core,
        id: Id,
        regions: Vec<Region>,
        carrier: Option<Id>,
        place: Place,
    ) {
        let trigger = self.all.entry(id).or_default();
        (trigger.regions, trigger.carrier, trigger.place) = (regions, carrier, place);
        (trigger.edited, self.edited) = (true, true);
        core.index.outdate_triggers();
    }

    pub fn remove_trigger(&mut self, core: &mut Core, id: Id) {
        for body in self.all.remove(&id).unwrap_or_default().inside {
            self.visits.remove(&(body, id));
        }
        core.index.outdate_triggers();
    }

    pub fn inside_trigger(&self, id: Id) -> &[Id] {
        self.all.get(&id).map_or(&[], |trigger| &trigger.inside)
    }

    /// Takes out a body that is about to go.
    pub fn removal_events(&mut self, body: Id, events: &mut Vec<Event>) {
        let visits = self.visits.range((body, 0)..(body + 1, 0));
        for (_, id) in visits.copied().collect::<Vec<_>>() {
            let trigger = self.all.get_mut(&id).expect("a visited trigger");
            trigger.inside.retain(|other| *other != body);
            let heard = trigger.interest.has(Kind::Exit);
            events.extend(heard.then(|| Event::new(Kind::Exit, id, body)));
            self.visits.remove(&(body, id));
        }
    }

    /// A body that went right through a trigger counts as inside until the next step.
    pub fn sense_triggers(
        &mut self,
        core: &mut Core,
        thickness: impl Fn(Slot) -> f32,
        events: &mut Vec<Event>,
    ) {
        self.edited = false;
        if self.all.is_empty() {
            return;
        }
        core.refresh_index();
        let crossed = self.find_crossings(core, &crossings::striding(core, thickness));
        let (mut inside, mut crossed) = (Vec::new(), crossed.into_iter().peekable());
        for (&id, trigger) in &mut self.all {
            trigger.find_inside(core, trigger.edited, &mut inside);
            trigger.edited = false;
            while let Some((_, body)) = crossed.next_if(|pair| pair.0 == id) {
                let is_new = Some(body) != trigger.carrier && !self.visits.contains(&(body, id));
                if let (Err(place), true) = (inside.binary_search(&body), is_new) {
                    inside.insert(place, body);
                    (trigger.edited, self.edited) = (true, true);
                }
            }
            if inside == trigger.inside {
                continue;
            }
            let wants = |kind| trigger.interest.has(kind);
            for body in without(&inside, &trigger.inside) {
                self.visits.insert((body, id));
                // An exit is only owed for an enter that went out, so it takes both.
                let heard = wants(Kind::Enter) || wants(Kind::Exit);
                events.extend(heard.then(|| Event::new(Kind::Enter, id, body)));
            }
            for body in without(&trigger.inside, &inside) {
                self.visits.remove(&(body, id));
                events.extend(wants(Kind::Exit).then(|| Event::new(Kind::Exit, id, body)));
            }
            std::mem::swap(&mut trigger.inside, &mut inside);
        }
    }

    fn find_crossings(&self, core: &Core, striding: &[Slot]) -> Vec<(Id, Id)> {
        let mut regions = Vec::new();
        for (&id, trigger) in &self.all {
            let carrier = trigger.carrier.and_then(|id| core.bodies.find(id));
            let carrier = carrier.filter(|slot| core.tracks.moved(*slot));
            if carrier.is_none() && striding.is_empty() {
                continue;
            }
            let Some(pose) = trigger.pose(core) else {
                continue;
            };
            for region in trigger
                .regions
                .iter()
                .filter(|r| r.shape.as_halfspace().is_none())
            {
                let now = pose * region.pose;
                regions.push(Passage {
                    id,
                    shape: &*region.shape,
                    groups: region.groups,
                    poses: carrier.map_or([now; 2], |slot| crossings::carried(core, slot, now)),
                });
            }
        }
        crossings::find(core, &regions, striding)
    }

    pub fn forget_listeners(&mut self) {
        for trigger in self.all.values_mut() {
            trigger.interest = Interest::default();
        }
    }

    /// Must precede a query that sees triggers.
    pub fn show_to_queries(&self, core: &mut Core) {
        if core.index.triggers.is_none() {
            let mut tree = Tree::default();
            for (&id, trigger) in &self.all {
                if let Some(pose) = trigger.pose(core) {
                    tree.set(id, entries(id, pose, trigger.regions.iter().cloned()));
                }
            }
            tree.commit();
            core.index.triggers = Some(tree);
        }
    }
}

pub fn without(ids: &[Id], sorted: &[Id]) -> impl Iterator<Item = Id> {
    (ids.iter().copied()).filter(|id| sorted.binary_search(id).is_err())
}

impl Trigger {
    /// Where it is in the world, or `None` while its carrier is disabled.
    pub fn pose(&self, core: &Core) -> Option<Pose> {
        let Some(carrier) = self.carrier else {
            return Some(core.origin.local_pose(&self.place));
        };
        let slot = core.bodies.find(carrier)?;
        let pose = Pose::from_parts(self.place.position.as_vec3(), self.place.rotation);
        (core.bodies[slot].settings.enabled).then(|| core.tracks.shown(slot) * pose)
    }

    /// The bodies that are in it now, sorted.
    pub fn look_anew(&self, core: &mut Core) -> Vec<Id> {
        let mut inside = Vec::new();
        core.refresh_index();
        self.find_inside(core, true, &mut inside);
        inside
    }

    /// Whether a body with these parts would be in it at that pose.
    pub fn meets(&self, core: &Core, parts: &[Region], at: &Pose) -> bool {
        let meets = |pose: Pose, own: &Region, part: &Region| {
            let (ours, theirs) = (pose * own.pose, at * part.pose);
            own.groups.test(part.groups)
                && (own.shape.compute_aabb(&ours)).intersects(&part.shape.compute_aabb(&theirs))
                && within(&*own.shape, &ours, &*part.shape, &theirs, 0.0)
        };
        self.pose(core).is_some_and(|pose| {
            (self.regions.iter()).any(|own| parts.iter().any(|part| meets(pose, own, part)))
        })
    }

    /// Unless it `has_moved`, a body that has not changed in the last step is where it was.
    fn find_inside(&self, core: &Core, has_moved: bool, inside: &mut Vec<Id>) {
        inside.clear();
        let Some(pose) = self.pose(core) else {
            return;
        };
        let changed = |id: Id| core.tracks.changed(core.bodies.slot(id));
        let has_moved = has_moved || self.carrier.is_some_and(changed);
        let everything = Filter {
            deformables: true,
            ..Filter::default()
        };
        let scene = core.scene(&everything);
        for region in &self.regions {
            let (shape, at) = (&*region.shape, pose * region.pose);
            let quick = Quick::of(shape, &at);
            scene.near(&shape.compute_aabb(&at), |piece| {
                if Some(piece.id) == self.carrier || !region.groups.test(piece.groups) {
                    return;
                }
                let overlaps = quick.holds(piece)
                    || match has_moved || changed(piece.id) {
                        true => within(shape, &at, piece.shape, piece.pose, 0.0),
                        false => self.inside.binary_search(&piece.id).is_ok(),
                    };
                inside.extend(overlaps.then_some(piece.id));
            });
        }
        inside.sort_unstable();
        inside.dedup();
    }
}

/// Most of what is in a large region has its middle there, which is quick to tell.
struct Quick<'a> {
    shape: &'a dyn Shape,
    inverse: Pose,
}

impl<'a> Quick<'a> {
    fn of(shape: &'a dyn Shape, pose: &Pose) -> Self {
        let inverse = pose.inverse();
        Self { shape, inverse }
    }

    fn holds(&self, piece: &Piece) -> bool {
        let point = match piece.shape.as_typed_shape() {
            TypedShape::Ball(_)
            | TypedShape::Cuboid(_)
            | TypedShape::Capsule(_)
            | TypedShape::Cylinder(_)
            | TypedShape::Cone(_) => piece.pose.translation,
            TypedShape::ConvexPolyhedron(hull) => piece.pose * Hull(hull).center().as_vec3(),
            _ => return false,
        };
        let local = self.inverse * point;
        match self.shape.as_typed_shape() {
            TypedShape::Cuboid(cuboid) => local.abs().cmplt(cuboid.half_extents).all(),
            TypedShape::Ball(ball) => local.length_squared() < ball.radius * ball.radius,
            _ => false,
        }
    }
}

impl Feature for Triggers {
    fn react(&mut self, _: &mut Core, change: Change) {
        if let Change::Shifted(offset) = change {
            let standing = self.all.values_mut().filter(|one| one.carrier.is_none());
            standing.for_each(|trigger| trigger.place.position -= offset);
        }
    }

    fn forget(&mut self, core: &mut Core, slot: Slot) {
        self.removal_events(core.bodies[slot].id, &mut Vec::new());
    }

    fn write_rows(&self, _: &Core, rows: &mut Vec<Row>) {
        for (&id, trigger) in &self.all {
            let inside = trigger.inside.iter().map(|id| *id as f64);
            rows.push((rows::OVERLAP, id, inside.collect()));
        }
    }

    fn read_rows(&mut self, _: &mut Core, rows: &[Row]) {
        for (id, numbers) in rows::of_kind(rows, rows::OVERLAP) {
            let inside: Vec<Id> = numbers.iter().map(|body| *body as Id).collect();
            self.visits.extend(inside.iter().map(|body| (*body, id)));
            self.all.get_mut(&id).expect("a validated row").inside = inside;
        }
    }

    fn outline(&self, core: &Core, lines: &mut Lines) {
        if !lines.shows(Layer::Triggers) {
            return;
        }
        for trigger in self.all.values() {
            if let Some(pose) = trigger.pose(core) {
                let is_empty = trigger.inside.is_empty();
                let color = if is_empty { TRIGGER } else { OCCUPIED };
                for region in &trigger.regions {
                    lines.shape(&*region.shape, &(pose * region.pose), color);
                }
            }
        }
    }
}
