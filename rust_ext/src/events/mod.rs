//! What just happened: tracked, merged per pair of nodes, filtered and sorted here.

pub mod contact;
mod crossings;
mod tally;
pub mod touching;
pub mod triggers;

use std::collections::BTreeSet;

use rapier3d::glamx::DVec3;
use rapier3d::prelude::Vector;
use serde::{Deserialize, Serialize};

use crate::Id;
use crate::core::body::{PerBody, Slot, Wrench};
use crate::core::pairs::Brushes;
use crate::core::{Change, Core};
use crate::feature::Feature;
use crate::outline::Lines;
use crate::rows::{self, Row};
use contact::Contact;
use tally::Tally;
use touching::Touch;

/// By their numbers in drawcall_physics/runtime/backend.py.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    Enter,
    Begin,
    WorldBegin,
    Stay,
    Exit,
    End,
    Break,
    Sleep,
    Wake,
    Tear,
}

impl Kind {
    fn phase(self) -> u8 {
        match self {
            Kind::Enter | Kind::Begin | Kind::WorldBegin => 0,
            Kind::Stay => 1,
            Kind::Exit | Kind::End => 2,
            Kind::Break | Kind::Tear => 3,
            Kind::Sleep | Kind::Wake => 4,
        }
    }
}

/// The kinds of event that somebody listens to, one bit each.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Interest(pub u16);

impl Interest {
    /// Contacts, or sleep, are tracked whether or not anybody hears of them.
    const CONTACTS: u16 = 1 << 15;
    const SLEEP: u16 = 1 << 14;

    fn has(self, kind: Kind) -> bool {
        self.0 >> kind as u16 & 1 == 1
    }

    fn in_contacts(self) -> bool {
        let kinds = [Kind::Begin, Kind::WorldBegin, Kind::Stay, Kind::End];
        self.0 & Self::CONTACTS != 0 || kinds.into_iter().any(|kind| self.has(kind))
    }

    fn in_sleep(self) -> bool {
        self.0 & Self::SLEEP != 0 || self.has(Kind::Sleep) || self.has(Kind::Wake)
    }

    fn unheard(self) -> Self {
        let contacts = u16::from(self.in_contacts()) * Self::CONTACTS;
        Self(contacts + u16::from(self.in_sleep()) * Self::SLEEP)
    }

    /// Takes on what listeners want now, and returns the old interest.
    fn renew(&mut self, wanted: Self) -> Self {
        let tracked = self.0 & (Self::CONTACTS | Self::SLEEP);
        std::mem::replace(self, Self(wanted.0 | tracked))
    }
}

pub struct Event {
    pub kind: Kind,
    /// Who hears it.
    pub id: Id,
    /// The other body, or 0.
    pub other: Id,
    pub details: Details,
}

pub enum Details {
    None,
    Contact(Contact),
    Reaction(Wrench),
    /// In world space.
    Points(Vec<DVec3>),
}

impl Event {
    pub fn new(kind: Kind, id: Id, other: Id) -> Self {
        Self {
            kind,
            id,
            other,
            details: Details::None,
        }
    }

    pub fn with(self, details: Details) -> Self {
        Self { details, ..self }
    }
}

pub fn sort(events: &mut [Event]) {
    events.sort_by_key(|event| (event.kind.phase(), event.id, event.other, event.kind));
}

#[derive(Default, Serialize, Deserialize)]
struct Record {
    interest: Interest,
    touches: Vec<Touch>,
    /// What its listeners were last told.
    known_asleep: bool,
    /// Its contacts over the last step that moved it, if that was in pieces; which step that was;
    /// and the last piece in which it was awake, of how many.
    tallies: Vec<Tally>,
    tallied_at: u64,
    last_piece: (usize, usize),
}

/// Who listens to contacts and sleep, and what they know.
#[derive(Default, Serialize, Deserialize)]
pub struct Events {
    /// The bodies that have any interest.
    listeners: BTreeSet<Id>,
    world: Interest,
    records: PerBody<Record>,
    has_tallies: bool,
}

impl Events {
    pub fn is_anyone_listening(&self) -> bool {
        self.world.in_contacts() || !self.listeners.is_empty()
    }

    /// Says what a body's listeners want. The id 0 is the world.
    pub fn listen(&mut self, core: &Core, brushes: &Brushes, id: Id, interest: Interest) {
        if let Some(slot) = core.bodies.find(id) {
            let asleep = core.rb(slot).is_sleeping();
            let record = &mut self.records[slot];
            let (old, interest) = (record.interest.renew(interest), record.interest);
            if !old.in_sleep() {
                record.known_asleep = asleep;
            }
            if interest == Interest::default() {
                self.listeners.remove(&id);
            } else {
                self.listeners.insert(id);
            }
            if old.in_contacts() != interest.in_contacts() {
                self.retrack(core, brushes, slot);
            }
        } else if id == 0 && self.world.renew(interest).in_contacts() != self.world.in_contacts() {
            for (slot, _) in core.bodies.iter() {
                self.retrack(core, brushes, slot);
            }
        }
    }

    /// What to `listen` for after a restore, so that pairs that the snapshot tracked stay tracked.
    pub fn with_tracked(&self, core: &Core, id: Id, interest: Interest) -> Interest {
        let old = match core.bodies.find(id) {
            Some(slot) => self.records[slot].interest,
            None if id == 0 => self.world,
            None => Interest::default(),
        };
        let kept = old.unheard().0 & !interest.unheard().0;
        Interest(interest.0 | kept)
    }

    /// Forgets all listeners. Their pairs stay tracked, so new ones hear what the old would have.
    pub fn forget_listeners(&mut self, core: &Core) {
        for slot in self.listeners.iter().map(|id| core.bodies.slot(*id)) {
            self.records[slot].interest = self.records[slot].interest.unheard();
        }
        self.world = self.world.unheard();
    }

    pub fn report_tear(&self, core: &Core, slot: Slot, points: &[Vector], events: &mut Vec<Event>) {
        if self.records[slot].interest.has(Kind::Tear) {
            let points = points
                .iter()
                .map(|point| core.origin.world(*point))
                .collect();
            events.push(
                Event::new(Kind::Tear, core.bodies[slot].id, 0).with(Details::Points(points)),
            );
        }
    }

    /// Reports those of `slots` that have fallen asleep or woken.
    pub fn sense_sleep(&mut self, core: &Core, slots: &[Slot], events: &mut Vec<Event>) {
        for &slot in slots {
            let record = &self.records[slot];
            if !record.interest.in_sleep() {
                continue;
            }
            let (body, asleep) = (&core.bodies[slot], core.rb(slot).is_sleeping());
            if asleep != record.known_asleep && body.settings.enabled {
                let kind = if asleep { Kind::Sleep } else { Kind::Wake };
                let heard = record.interest.has(kind);
                events.extend(heard.then(|| Event::new(kind, body.id, 0)));
                self.records[slot].known_asleep = asleep;
            }
        }
    }
}

impl Feature for Events {
    fn react(&mut self, core: &mut Core, change: Change) {
        match change {
            Change::Refitted(slot, _, Some(_)) | Change::Reentered(slot) => {
                self.drop_tallies(core, slot)
            }
            Change::Shifted(offset) => self.shift_tallies(offset),
            _ => {}
        }
    }

    fn forget(&mut self, core: &mut Core, slot: Slot) {
        self.listeners.remove(&core.bodies[slot].id);
        self.records.clear(slot);
    }

    fn write_rows(&self, core: &Core, rows: &mut Vec<Row>) {
        for (slot, body) in core.bodies.iter() {
            let partners = self.records[slot].touches.iter().map(Touch::partner);
            for (other, normal) in partners.filter(|(other, _)| body.id > *other) {
                let [x, y, z] = normal.as_dvec3().to_array();
                rows.push((rows::TOUCH, body.id, vec![other as f64, x, y, z]));
            }
        }
    }

    fn read_rows(&mut self, core: &mut Core, rows: &[Row]) {
        for (id, numbers) in rows::of_kind(rows, rows::TOUCH) {
            let [slot, other] = [id, numbers[0] as Id].map(|id| core.bodies.slot(id));
            if self.is_heard(slot, other) {
                self.record_touch(core, (slot, other, rows::vector(&numbers[1..])), 0);
            }
        }
        for id in rows::sleepers(rows) {
            self.records[core.bodies.slot(id)].known_asleep = true;
        }
    }

    fn outline(&self, _: &Core, _: &mut Lines) {}
}
