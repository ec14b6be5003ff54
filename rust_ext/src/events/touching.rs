//! Which pairs of bodies touch. Only pairs that somebody listens to are tracked.
//!
//! The engine's own events will not do: they start at a gap of 1.5 cm, come per shape, and stop
//! whenever a collider is rebuilt.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use rapier3d::prelude::*;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::contact::{Contact, contact_between};
use super::{Details, Event, Events, Kind};
use crate::Id;
use crate::core::Core;
use crate::core::assembly::Tag;
use crate::core::body::Slot;
use crate::core::pairs::{Brushes, PARTING_GAP};
use crate::geometry::pieces::within;

/// One side's record of a pair. Each body keeps its own sorted by `other`.
///
/// Only the newer body's is kept current: a floor is usually the older, and has many.
#[derive(Clone, Serialize, Deserialize)]
pub struct Touch {
    other: Id,
    other_slot: u32,
    /// From the other body towards this one.
    normal: Vector,
    seen: Stamp,
}

/// The last step in which a pair touched, and which piece of it. Any thread may set it.
#[derive(Serialize, Deserialize)]
struct Stamp(AtomicU64);

impl Stamp {
    /// More than a step can have.
    const PIECES: u64 = 1024;

    fn step(&self) -> u64 {
        self.0.load(Relaxed) / Self::PIECES
    }
}

impl Clone for Stamp {
    fn clone(&self) -> Self {
        Self(self.0.load(Relaxed).into())
    }
}

/// A pair that touches now: the newer body, the older, and the normal towards the newer.
type Sighting = (Slot, Slot, Vector);

impl Touch {
    pub fn partner(&self) -> (Id, Vector) {
        (self.other, self.normal)
    }
}

/// The begins and stays of a step so far, as the older body of each pair sees them.
#[derive(Default)]
pub struct Sightings(BTreeMap<(Id, Id), (Kind, Contact)>);

impl Events {
    /// Looks at the pairs of the bodies that moved or were edited, after one `piece` of a step.
    ///
    /// Pairs end only after the last piece.
    pub fn sense_touches(
        &mut self,
        core: &Core,
        brushes: &Brushes,
        changed: &[Slot],
        piece: usize,
        sightings: &mut Sightings,
        events: &mut Vec<Event>,
    ) {
        let listeners = self.listeners.iter().map(|id| core.bodies.slot(*id));
        let subjects: Vec<Slot> =
            if self.world.in_contacts() || listeners.len() >= changed.len() / 2 {
                changed.to_vec()
            } else {
                listeners
                    .filter(|slot| self.records[*slot].interest.in_contacts())
                    .collect()
            };
        let now = core.tracks.step() * Stamp::PIECES + piece as u64;
        let is_news = |sighting: &Sighting| !self.renew_quietly(core, sighting, now);
        let found: Vec<Sighting> = if 2 * subjects.len() > core.tracks.positions().len() {
            // Streaming through all pairs beats hopping from one to the next.
            let graph = core.engine.narrow_phase.contact_graph().raw_graph();
            let pairs = graph.raw_edges().par_iter().with_min_len(256);
            pairs
                .filter_map(|edge| self.sighting(core, &edge.weight, true).filter(is_news))
                .collect()
        } else {
            let sightings = subjects
                .iter()
                .flat_map(|slot| self.engine_sightings(core, *slot, true));
            sightings.filter(is_news).collect()
        };
        let brushed = self.brush_sightings(core, brushes, true);
        let brushed: Vec<Sighting> = brushed.filter(|_| piece == core.pace.pieces).collect();
        for sighting in found.into_iter().chain(brushed) {
            if let Some(began) = self.record_touch(core, sighting, now) {
                self.sight(core, brushes, sighting, began, sightings);
            }
        }
        if piece == core.pace.pieces {
            self.end_unseen_touches(core, &subjects, events);
        }
    }

    fn end_unseen_touches(&mut self, core: &Core, subjects: &[Slot], events: &mut Vec<Event>) {
        let mut is_subject = vec![false; core.tracks.positions().len()];
        subjects.iter().for_each(|slot| is_subject[*slot] = true);
        let has_parted = |slot: Slot, touch: &Touch| {
            let other = touch.other_slot as Slot;
            let left_to_the_newer = touch.other > core.bodies[slot].id && is_subject[other];
            !left_to_the_newer
                && self.current(core, slot, touch).seen.step() != core.tracks.step()
                && !rest_together(core, slot, other)
        };
        let parted = subjects
            .par_iter()
            .with_min_len(128)
            .flat_map_iter(|&slot| {
                let touches = self.records[slot].touches.iter();
                touches
                    .filter(move |touch| has_parted(slot, touch))
                    .map(move |touch| (slot, touch.clone()))
            });
        for (slot, touch) in parted.collect::<Vec<_>>() {
            self.end_touch(core, slot, touch, events);
        }
    }

    /// Stamps a pair that goes on as it was, with nobody to tell. Returns false for any other.
    fn renew_quietly(&self, core: &Core, &(newer, older, normal): &Sighting, now: u64) -> bool {
        let Ok(index) = self.touch_index(newer, core.bodies[older].id) else {
            return false;
        };
        let touch = &self.records[newer].touches[index];
        let heard = self.hears(newer, Kind::Stay) || self.hears(older, Kind::Stay);
        let quiet = !heard && core.pace.pieces == 1 && touch.normal.dot(normal) > 0.9999;
        if quiet {
            touch.seen.0.store(now, Relaxed);
        }
        quiet
    }

    /// A body's record, brought up to date from the newer side.
    fn current(&self, core: &Core, slot: Slot, touch: &Touch) -> Touch {
        let (id, other) = (core.bodies[slot].id, touch.other_slot as Slot);
        match (touch.other > id).then(|| self.touch_index(other, id)) {
            Some(Ok(index)) => {
                let Touch { normal, seen, .. } = self.records[other].touches[index].clone();
                Touch {
                    normal: -normal,
                    seen,
                    ..*touch
                }
            }
            _ => touch.clone(),
        }
    }

    pub fn report_sightings(&self, core: &Core, sightings: Sightings, events: &mut Vec<Event>) {
        for ((older, newer), (kind, mut contact)) in sightings.0 {
            contact.balance_friction(core, core.bodies.slot(older), core.bodies.slot(newer));
            let mut tell = |kind, id, other, contact| {
                events.push(Event::new(kind, id, other).with(Details::Contact(contact)));
            };
            if kind == Kind::Begin && self.world.has(Kind::WorldBegin) {
                tell(Kind::WorldBegin, older, newer, contact.clone());
            }
            if self.hears(core.bodies.slot(newer), kind) {
                tell(kind, newer, older, contact.clone().mirrored());
            }
            if self.hears(core.bodies.slot(older), kind) {
                tell(kind, older, newer, contact);
            }
        }
    }

    /// The body's contacts as of the last step, by the other's id.
    pub fn contacts_of(&self, core: &Core, brushes: &Brushes, slot: Slot) -> Vec<(Id, Contact)> {
        let touches = self.records[slot].touches.iter();
        let touches = touches.map(|touch| self.current(core, slot, touch));
        let tracked = touches.map(|touch| (touch.other_slot as Slot, touch.normal));
        let untracked = self.sightings_of(core, brushes, slot, false);
        let untracked = untracked.map(|(newer, older, normal)| match newer == slot {
            true => (older, normal),
            false => (newer, -normal),
        });
        let by_id = |(other, contact): (Slot, _)| (core.bodies[other].id, contact);
        let mut found: BTreeMap<_, _> =
            self.tallies_of(core, slot).into_iter().map(by_id).collect();
        for (other, normal) in tracked.chain(untracked) {
            found.entry(core.bodies[other].id).or_insert_with(|| {
                let mut contact = contact_between(core, brushes, slot, other, normal);
                contact.balance_friction(core, slot, other);
                contact
            });
        }
        found.into_iter().collect()
    }

    /// Starts or stops tracking a body's pairs, in silence, after its listeners have changed.
    pub(super) fn retrack(&mut self, core: &Core, brushes: &Brushes, slot: Slot) {
        for touch in self.records[slot].touches.clone() {
            if !self.is_heard(slot, touch.other_slot as Slot) {
                self.end_touch(core, slot, touch, &mut Vec::new());
            }
        }
        let sightings: Vec<_> = self.sightings_of(core, brushes, slot, true).collect();
        for sighting in sightings {
            self.record_touch(core, sighting, core.tracks.step() * Stamp::PIECES);
        }
    }

    /// Ends the touches of a body that is about to go, and tells only the others.
    pub fn removal_events(&mut self, core: &Core, slot: Slot, events: &mut Vec<Event>) {
        self.records[slot].interest = Default::default();
        while let Some(touch) = self.records[slot].touches.last().cloned() {
            self.end_touch(core, slot, touch, events);
        }
    }

    pub(super) fn is_heard(&self, a: Slot, b: Slot) -> bool {
        let listens = |slot: Slot| self.records[slot].interest.in_contacts();
        self.world.in_contacts() || listens(a) || listens(b)
    }

    /// An end is only owed for a begin that went out, so who listens to ends is told of both.
    fn hears(&self, slot: Slot, kind: Kind) -> bool {
        let interest = self.records[slot].interest;
        interest.has(kind) || kind == Kind::Begin && interest.has(Kind::End)
    }

    fn touch_index(&self, slot: Slot, other: Id) -> Result<usize, usize> {
        self.records[slot]
            .touches
            .binary_search_by_key(&other, |touch| touch.other)
    }

    fn sightings_of(
        &self,
        core: &Core,
        brushes: &Brushes,
        slot: Slot,
        heard: bool,
    ) -> impl Iterator<Item = Sighting> {
        let brushed = self.brush_sightings(core, brushes, heard);
        self.engine_sightings(core, slot, heard)
            .chain(brushed.filter(move |(a, b, _)| *a == slot || *b == slot))
    }

    /// What self-moved bodies touch. The engine knows little of that.
    fn brush_sightings(
        &self,
        core: &Core,
        brushes: &Brushes,
        heard: bool,
    ) -> impl Iterator<Item = Sighting> {
        let slots = brushes.0.keys().map(|id| core.bodies.slot(*id));
        slots.flat_map(move |slot| {
            let own = brushes.of(&core.bodies[slot]);
            own.iter().filter_map(move |brush| {
                let other = core.bodies.find(brush.id);
                let other = other.filter(|other| self.is_heard(slot, *other) == heard)?;
                Some(match core.bodies[slot].id > brush.id {
                    true => (slot, other, brush.normal),
                    false => (other, slot, -brush.normal),
                })
            })
        })
    }

    fn engine_sightings(
        &self,
        core: &Core,
        slot: Slot,
        heard: bool,
    ) -> impl Iterator<Item = Sighting> {
        core.all_pairs_of(slot)
            .filter_map(move |(pair, ..)| self.sighting(core, pair, heard))
    }

    /// The pair's bodies, if they touch and are `heard` as asked.
    fn sighting(&self, core: &Core, pair: &ContactPair, heard: bool) -> Option<Sighting> {
        if !pair.has_any_active_contact() {
            return None;
        }
        let [one, two] =
            [pair.collider1, pair.collider2].map(|c| Tag::of(&core.engine.colliders[c]));
        if one.slot == two.slot {
            return None;
        }
        let (newer, older, sign) = if one.id > two.id {
            (one, two, -1.0)
        } else {
            (two, one, 1.0)
        };
        if self.is_heard(newer.slot, older.slot) != heard {
            return None;
        }
        let gap = || match self.touch_index(newer.slot, older.id) {
            Ok(_) => PARTING_GAP,
            Err(_) => 0.0,
        };
        Some((newer.slot, older.slot, core.touch_normal(pair, gap)? * sign))
    }

    /// Returns whether the pair is new, or `None` if another pair of its parts came first.
    pub(super) fn record_touch(
        &mut self,
        core: &Core,
        (newer, older, normal): Sighting,
        now: u64,
    ) -> Option<bool> {
        if let Ok(index) = self.touch_index(newer, core.bodies[older].id) {
            let touch = &mut self.records[newer].touches[index];
            return (std::mem::replace(touch.seen.0.get_mut(), now) != now).then(|| {
                touch.normal = normal;
                false
            });
        }
        for (this, that, normal) in [(newer, older, normal), (older, newer, -normal)] {
            let (other, other_slot) = (core.bodies[that].id, that as u32);
            let seen = Stamp(now.into());
            let (Ok(index) | Err(index)) = self.touch_index(this, other);
            let touch = Touch {
                other,
                other_slot,
                normal,
                seen,
            };
            self.records[this].touches.insert(index, touch);
        }
        Some(true)
    }

    fn sight(
        &self,
        core: &Core,
        brushes: &Brushes,
        (newer, older, normal): Sighting,
        began: bool,
        sightings: &mut Sightings,
    ) {
        let kind = if began { Kind::Begin } else { Kind::Stay };
        let heard = self.hears(newer, kind)
            || self.hears(older, kind)
            || began && self.world.has(Kind::WorldBegin);
        if !heard && core.pace.pieces == 1
            || !began && !core.tracks.moved(newer) && !core.tracks.moved(older)
        {
            return;
        }
        let contact = || contact_between(core, brushes, older, newer, -normal);
        let pair = (core.bodies[older].id, core.bodies[newer].id);
        match sightings.0.entry(pair) {
            Entry::Occupied(mut earlier) => earlier.get_mut().1.merge(contact()),
            Entry::Vacant(place) if heard => {
                place.insert((kind, contact()));
            }
            Entry::Vacant(_) => {}
        }
    }

    fn end_touch(&mut self, core: &Core, slot: Slot, touch: Touch, events: &mut Vec<Event>) {
        let (touch, other) = (self.current(core, slot, &touch), touch.other_slot as Slot);
        for (this, that, normal) in [(slot, other, touch.normal), (other, slot, -touch.normal)] {
            let (id, other) = (core.bodies[this].id, core.bodies[that].id);
            if let Ok(index) = self.touch_index(this, other) {
                self.records[this].touches.remove(index);
            }
            if self.hears(this, Kind::End) {
                let details = Details::Contact(Contact {
                    normal,
                    ..Contact::default()
                });
                events.push(Event::new(Kind::End, id, other).with(details));
            }
        }
    }
}

/// Whether a pair that the engine does not solve, asleep or with no dynamic body, still touches.
fn rest_together(core: &Core, a: Slot, b: Slot) -> bool {
    if !core.tracks.changed(a) && !core.tracks.changed(b) {
        return true;
    }
    let rests = |slot: Slot| !core.bodies[slot].is_dynamic() && core.bodies[slot].settings.enabled;
    if !rests(a) || !rests(b) || core.bodies.pass_through(a, b) {
        return false;
    }
    let [at_a, at_b] = [a, b].map(|slot| core.tracks.current(slot));
    core.regions(a).any(|one| {
        core.regions(b).any(|two| {
            let (at_one, at_two) = (at_a * one.pose, at_b * two.pose);
            one.groups.test(two.groups)
                && within(&*one.shape, &at_one, &*two.shape, &at_two, PARTING_GAP)
        })
    })
}
