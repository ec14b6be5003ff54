//! Triggers. They are not in the engine, so they weigh nothing, wake nothing and see every type
//! of body: after each step we look up what is in them.

use std::collections::{BTreeMap, BTreeSet};

use rapier3d::prelude::*;
use serde::{Deserialize, Serialize};

use super::{Event, Interest, Kind};
use crate::Id;
use crate::assembly::Region;
use crate::geometry::pieces::within;
use crate::queries::scene::Filter;
use crate::world::World;

#[derive(Default, Serialize, Deserialize)]
pub struct Trigger {
    /// Empty while it is disabled.
    pub regions: Vec<Region>,
    /// The body that it rides on and ignores.
    carrier: Option<Id>,
    /// In the carrier's frame, or else the world's.
    pose: Pose,
    pub interest: Interest,
    /// The bodies in it, sorted.
    pub inside: Vec<Id>,
    edited: bool,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Triggers {
    pub all: BTreeMap<Id, Trigger>,
    /// (body, trigger), so that a disposal need not search.
    visits: BTreeSet<(Id, Id)>,
    pub edited: bool,
}

impl World {
    pub fn set_trigger(&mut self, id: Id, regions: Vec<Region>, carrier: Option<Id>, pose: Pose) {
        let trigger = self.triggers.all.entry(id).or_default();
        (trigger.regions, trigger.carrier, trigger.pose) = (regions, carrier, pose);
        (trigger.edited, self.triggers.edited) = (true, true);
        self.index.outdate_triggers();
    }

    pub fn remove_trigger(&mut self, id: Id) {
        for body in self.triggers.all.remove(&id).unwrap_or_default().inside {
            self.triggers.visits.remove(&(body, id));
        }
        self.index.outdate_triggers();
    }

    /// Says what is in an empty trigger, without events.
    pub(crate) fn fill_trigger(&mut self, id: Id, inside: Vec<Id>) -> Option<()> {
        self.triggers
            .visits
            .extend(inside.iter().map(|body| (*body, id)));
        self.triggers.all.get_mut(&id)?.inside = inside;
        Some(())
    }

    pub fn inside_trigger(&self, id: Id) -> &[Id] {
        self.triggers
            .all
            .get(&id)
            .map_or(&[], |trigger| &trigger.inside)
    }

    /// Where the trigger is in the world, or `None` while its carrier is disabled.
    pub(crate) fn trigger_pose(&self, trigger: &Trigger) -> Option<Pose> {
        let Some(carrier) = trigger.carrier else {
            return Some(trigger.pose);
        };
        let slot = self.bodies.find(carrier)?;
        (self.bodies[slot].settings.enabled).then(|| self.tracks.shown[slot] * trigger.pose)
    }

    pub(super) fn leave_triggers(&mut self, body: Id, events: &mut Vec<Event>) {
        let visits = self.triggers.visits.range((body, 0)..(body + 1, 0));
        for (_, id) in visits.copied().collect::<Vec<_>>() {
            let trigger = self.triggers.all.get_mut(&id).expect("a visited trigger");
            trigger.inside.retain(|other| *other != body);
            events.extend(
                trigger
                    .interest
                    .has(Kind::Exit)
                    .then(|| Event::new(Kind::Exit, id, body)),
            );
            self.triggers.visits.remove(&(body, id));
        }
    }

    pub(crate) fn sense_triggers(&mut self, events: &mut Vec<Event>) {
        self.triggers.edited = false;
        if self.triggers.all.is_empty() {
            return;
        }
        self.refresh_index(false);
        let mut all = std::mem::take(&mut self.triggers.all);
        let mut inside = Vec::new();
        for (&id, trigger) in &mut all {
            self.find_inside(trigger, &mut inside);
            trigger.edited = false;
            if inside == trigger.inside {
                continue;
            }
            let wants = |kind| trigger.interest.has(kind);
            for &body in inside
                .iter()
                .filter(|body| trigger.inside.binary_search(body).is_err())
            {
                self.triggers.visits.insert((body, id));
                // An exit is only owed for an enter that went out, so it takes both.
                let heard = wants(Kind::Enter) || wants(Kind::Exit);
                events.extend(heard.then(|| Event::new(Kind::Enter, id, body)));
            }
            for &body in trigger
                .inside
                .iter()
                .filter(|body| inside.binary_search(body).is_err())
            {
                self.triggers.visits.remove(&(body, id));
                events.extend(wants(Kind::Exit).then(|| Event::new(Kind::Exit, id, body)));
            }
            std::mem::swap(&mut trigger.inside, &mut inside);
        }
        self.triggers.all = all;
    }

    fn find_inside(&self, trigger: &Trigger, inside: &mut Vec<Id>) {
        inside.clear();
        let Some(pose) = self.trigger_pose(trigger) else {
            return;
        };
        let changed = |id: Id| self.tracks.changed(self.bodies.slot(id));
        let moved = trigger.edited || trigger.carrier.is_some_and(changed);
        let everything = Filter::default();
        let scene = self.scene(&everything);
        for region in &trigger.regions {
            let (shape, at) = (&*region.shape, pose * region.pose);
            scene.near(&shape.compute_aabb(&at), |piece| {
                if Some(piece.id) == trigger.carrier || !region.groups.test(piece.groups) {
                    return;
                }
                let overlaps = if moved || changed(piece.id) {
                    within(shape, &at, piece.shape, piece.pose, 0.0)
                } else {
                    trigger.inside.binary_search(&piece.id).is_ok()
                };
                inside.extend(overlaps.then_some(piece.id));
            });
        }
        inside.sort_unstable();
        inside.dedup();
    }
}
