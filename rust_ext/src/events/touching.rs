//! Which pairs of bodies touch. Only pairs that somebody listens to are tracked.
//!
//! The engine's own events will not do: they start at a gap of 1.5 cm, come per shape, and stop
//! whenever a collider is rebuilt.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use rapier3d::prelude::*;
use serde::{Deserialize, Serialize};

use super::contact::{Contact, PARTING_GAP};
use super::{Details, Event, Kind};
use crate::Id;
use crate::body::Slot;
use crate::queries::pairs::within;
use crate::world::World;

/// One side's record of a pair. Each body keeps its own sorted by `other`.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Touch {
    other: Id,
    other_slot: u32,
    /// From the other body towards this one.
    normal: Vector,
    /// The last step in which this side saw the pair touch.
    seen: u64,
}

/// The begins and stays of a step so far, as the older body of each pair sees them.
#[derive(Default)]
pub struct Sightings(BTreeMap<(Id, Id), (Kind, Contact)>);

impl World {
    /// Looks at the pairs of the bodies that moved or were edited, after one of the engine's steps.
    ///
    /// Pairs end only after the `last` piece of our step.
    pub(crate) fn sense_touches(
        &mut self,
        changed: &[Slot],
        last: bool,
        sightings: &mut Sightings,
        events: &mut Vec<Event>,
    ) {
        let listeners = self.audience.bodies.iter().map(|id| self.bodies.slot(*id));
        let subjects: Vec<Slot> = if self.audience.world || listeners.len() >= changed.len() / 2 {
            changed.to_vec()
        } else {
            listeners
                .filter(|slot| self.bodies[*slot].interest.in_contacts())
                .collect()
        };
        let mut is_subject = vec![false; self.tracks.shown.len()];
        subjects.iter().for_each(|slot| is_subject[*slot] = true);
        let (step, mut found) = (self.tracks.step(), Vec::new());
        for slot in subjects {
            // Of two subjects, the one in the lower slot looks after the pair.
            let mine = |other: Slot| slot < other || !is_subject[other];
            self.find_touches(
                slot,
                |other| mine(other) && self.is_heard(slot, other),
                &mut found,
            );
            for &(other, normal) in &found {
                let began = self.record_touch(slot, other, normal);
                self.sight(slot, other, normal, began, sightings);
            }
            let touches = self.bodies[slot].touches.iter();
            let unseen = touches
                .filter(|touch| last && touch.seen != step && mine(touch.other_slot as Slot));
            for touch in unseen.copied().collect::<Vec<_>>() {
                if !self.rest_together(slot, touch.other_slot as Slot) {
                    self.end_touch(slot, touch, events);
                }
            }
        }
    }

    pub(crate) fn report_sightings(&self, sightings: Sightings, events: &mut Vec<Event>) {
        for ((older, newer), (kind, contact)) in sightings.0 {
            let mut tell = |kind, id, other, contact| {
                events.push(Event {
                    kind,
                    id,
                    other,
                    details: Details::Contact(contact),
                });
            };
            if kind == Kind::Begin && self.audience.world {
                tell(Kind::WorldBegin, older, newer, contact.clone());
            }
            if self.hears(self.bodies.slot(newer), kind) {
                tell(kind, newer, older, contact.clone().mirrored());
            }
            if self.hears(self.bodies.slot(older), kind) {
                tell(kind, older, newer, contact);
            }
        }
    }

    /// The body's contacts as of the last step, by the other's id.
    pub fn contacts_of(&self, slot: Slot) -> Vec<(Id, Contact)> {
        let touches = self.bodies[slot].touches.iter();
        let mut found: Vec<_> = touches
            .map(|touch| (touch.other_slot as Slot, touch.normal))
            .collect();
        let mut untracked = Vec::new();
        self.find_touches(slot, |other| !self.is_heard(slot, other), &mut untracked);
        found.append(&mut untracked);
        found.sort_by_key(|(other, _)| self.bodies[*other].id);
        let contact = |(other, normal)| {
            let mut contact = self.contact_between(slot, other, normal);
            contact.scale(self.pieces as f32);
            (self.bodies[other].id, contact)
        };
        found.into_iter().map(contact).collect()
    }

    /// Starts or stops tracking a body's pairs, in silence, after its listeners have changed.
    pub(super) fn retrack(&mut self, slot: Slot) {
        for touch in self.bodies[slot].touches.clone() {
            if !self.is_heard(slot, touch.other_slot as Slot) {
                self.end_touch(slot, touch, &mut Vec::new());
            }
        }
        let mut found = Vec::new();
        self.find_touches(slot, |other| self.is_heard(slot, other), &mut found);
        for (other, normal) in found {
            self.record_touch(slot, other, normal);
        }
    }

    pub(super) fn end_all_touches(&mut self, slot: Slot, events: &mut Vec<Event>) {
        self.bodies[slot].interest = Default::default();
        while let Some(&touch) = self.bodies[slot].touches.last() {
            self.end_touch(slot, touch, events);
        }
    }

    fn is_heard(&self, a: Slot, b: Slot) -> bool {
        self.audience.world
            || [a, b]
                .iter()
                .any(|slot| self.bodies[*slot].interest.in_contacts())
    }

    /// An end is only owed for a begin that went out, so who listens to ends is told of both.
    fn hears(&self, slot: Slot, kind: Kind) -> bool {
        let interest = self.bodies[slot].interest;
        interest.has(kind) || kind == Kind::Begin && interest.has(Kind::End)
    }

    fn touch_index(&self, slot: Slot, other: Id) -> Result<usize, usize> {
        self.bodies[slot]
            .touches
            .binary_search_by_key(&other, |touch| touch.other)
    }

    /// Lists each `wanted` body that the engine has touching this one, once, with a normal.
    fn find_touches(
        &self,
        slot: Slot,
        wanted: impl Fn(Slot) -> bool,
        found: &mut Vec<(Slot, Vector)>,
    ) {
        found.clear();
        for (pair, _, other, first) in self.pairs_of(slot).filter(|pair| wanted(pair.2.slot)) {
            let tracked = self.touch_index(slot, other.id).is_ok();
            if let Some(normal) = self.touch_normal(pair, if tracked { PARTING_GAP } else { 0.0 }) {
                found.push((other.slot, if first { -normal } else { normal }));
            }
        }
        found.sort_by_key(|(other, _)| *other);
        found.dedup_by_key(|(other, _)| *other);
    }

    /// Returns whether the pair is new.
    fn record_touch(&mut self, slot: Slot, other: Slot, normal: Vector) -> bool {
        let seen = self.tracks.step();
        let mut began = false;
        for (this, that, normal) in [(slot, other, normal), (other, slot, -normal)] {
            let touch = Touch {
                other: self.bodies[that].id,
                other_slot: that as u32,
                normal,
                seen,
            };
            match self.touch_index(this, touch.other) {
                Ok(index) => self.bodies[this].touches[index] = touch,
                Err(index) => {
                    self.bodies[this].touches.insert(index, touch);
                    began = true;
                }
            }
        }
        began
    }

    fn sight(&self, a: Slot, b: Slot, normal: Vector, began: bool, sightings: &mut Sightings) {
        let kind = if began { Kind::Begin } else { Kind::Stay };
        let heard = self.hears(a, kind) || self.hears(b, kind) || began && self.audience.world;
        let stays_asleep = !began && !self.tracks.moved(a) && !self.tracks.moved(b);
        if stays_asleep || !heard && self.pieces == 1 {
            return;
        }
        let (older, newer, normal) = if self.bodies[a].id < self.bodies[b].id {
            (a, b, normal)
        } else {
            (b, a, -normal)
        };
        match sightings
            .0
            .entry((self.bodies[older].id, self.bodies[newer].id))
        {
            Entry::Occupied(mut earlier) => earlier
                .get_mut()
                .1
                .merge(self.contact_between(older, newer, normal)),
            Entry::Vacant(place) if heard => {
                place.insert((kind, self.contact_between(older, newer, normal)));
            }
            Entry::Vacant(_) => {}
        }
    }

    fn end_touch(&mut self, slot: Slot, touch: Touch, events: &mut Vec<Event>) {
        let other = touch.other_slot as Slot;
        for (this, that, normal) in [(slot, other, touch.normal), (other, slot, -touch.normal)] {
            let (id, other) = (self.bodies[this].id, self.bodies[that].id);
            if let Ok(index) = self.touch_index(this, other) {
                self.bodies[this].touches.remove(index);
            }
            if self.hears(this, Kind::End) {
                let details = Details::Contact(Contact {
                    normal,
                    ..Contact::default()
                });
                events.push(Event {
                    kind: Kind::End,
                    id,
                    other,
                    details,
                });
            }
        }
    }

    /// Whether a pair that the engine does not solve, asleep or with no dynamic body, still touches.
    fn rest_together(&self, a: Slot, b: Slot) -> bool {
        if !self.tracks.changed(a) && !self.tracks.changed(b) {
            return true;
        }
        let bodies = [a, b].map(|slot| &self.bodies[slot]);
        if bodies
            .iter()
            .any(|body| body.is_dynamic() || !body.settings.enabled)
            || self.bodies.pass_through(a, b)
        {
            return false;
        }
        let [at_a, at_b] = [a, b].map(|slot| self.tracks.current(slot));
        self.regions(a).any(|one| {
            self.regions(b).any(|two| {
                let (at_one, at_two) = (at_a * one.pose, at_b * two.pose);
                one.groups.test(two.groups)
                    && within(&*one.shape, &at_one, &*two.shape, &at_two, PARTING_GAP)
            })
        })
    }
}
