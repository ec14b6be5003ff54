//! What just happened: tracked, merged per pair of nodes, filtered and sorted here.

pub mod contact;
pub mod touching;
pub mod triggers;

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::Id;
use crate::body::Slot;
use crate::commands::Wrench;
use crate::world::World;
use contact::Contact;

/// By their numbers in drawcall_physics/seam.py.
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
}

impl Kind {
    fn phase(self) -> u8 {
        match self {
            Kind::Enter | Kind::Begin | Kind::WorldBegin => 0,
            Kind::Stay => 1,
            Kind::Exit | Kind::End => 2,
            Kind::Break => 3,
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

    fn dismissed(self) -> Self {
        Self(
            u16::from(self.in_contacts()) * Self::CONTACTS
                + u16::from(self.in_sleep()) * Self::SLEEP,
        )
    }

    /// Takes on what listeners want now, and returns the old interest.
    fn renew(&mut self, wanted: Self) -> Self {
        std::mem::replace(
            self,
            Self(wanted.0 | self.0 & (Self::CONTACTS | Self::SLEEP)),
        )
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
}

pub fn sort(events: &mut [Event]) {
    events.sort_by_key(|event| (event.kind.phase(), event.id, event.other, event.kind));
}

/// Who listens.
#[derive(Default, Serialize, Deserialize)]
pub struct Audience {
    bodies: BTreeSet<Id>,
    world: Interest,
}

impl Audience {
    pub fn is_empty(&self) -> bool {
        !self.world.in_contacts() && self.bodies.is_empty()
    }
}

impl World {
    /// Says what a body's or trigger's listeners want. The id 0 is the world.
    pub fn listen(&mut self, id: Id, interest: Interest) {
        if let Some(trigger) = self.triggers.all.get_mut(&id) {
            trigger.interest = interest;
        } else if let Some(slot) = self.bodies.find(id) {
            let asleep = self.rb(slot).is_sleeping();
            let body = &mut self.bodies[slot];
            let (old, interest) = (body.interest.renew(interest), body.interest);
            if !old.in_sleep() {
                body.known_asleep = asleep;
            }
            if interest == Interest::default() {
                self.audience.bodies.remove(&id);
            } else {
                self.audience.bodies.insert(id);
            }
            if old.in_contacts() != interest.in_contacts() {
                self.retrack(slot);
            }
        } else if id == 0
            && self.audience.world.renew(interest).in_contacts()
                != self.audience.world.in_contacts()
        {
            for slot in self.bodies.iter().map(|(slot, _)| slot).collect::<Vec<_>>() {
                self.retrack(slot);
            }
        }
    }

    /// Like `listen`, after a restore. Pairs that the snapshot tracked stay tracked.
    pub fn listen_anew(&mut self, id: Id, interest: Interest) {
        let old = match self.bodies.find(id) {
            Some(slot) => self.bodies[slot].interest,
            None if id == 0 => self.audience.world,
            None => Interest::default(),
        };
        let kept = old.dismissed().0 & !interest.dismissed().0;
        self.listen(id, Interest(interest.0 | kept));
    }

    /// Forgets all listeners. Their pairs stay tracked, so new ones hear what the old would have.
    pub fn dismiss_audience(&mut self) {
        for trigger in self.triggers.all.values_mut() {
            trigger.interest = Interest::default();
        }
        for slot in self
            .audience
            .bodies
            .iter()
            .map(|id| self.bodies.slot(*id))
            .collect::<Vec<_>>()
        {
            self.bodies[slot].interest = self.bodies[slot].interest.dismissed();
        }
        self.audience.world = self.audience.world.dismissed();
    }

    /// The exits and ends that a body's disposal owes the survivors.
    pub(crate) fn bid_farewell(&mut self, slot: Slot) -> Vec<Event> {
        let mut events = Vec::new();
        self.leave_triggers(self.bodies[slot].id, &mut events);
        self.end_all_touches(slot, &mut events);
        self.audience.bodies.remove(&self.bodies[slot].id);
        sort(&mut events);
        events
    }

    /// Reports those of `slots` that have fallen asleep or woken.
    pub(crate) fn sense_sleep(&mut self, slots: &[Slot], events: &mut Vec<Event>) {
        for &slot in slots {
            let body = &self.bodies[slot];
            if !body.interest.in_sleep() {
                continue;
            }
            let asleep = self.rb(slot).is_sleeping();
            if asleep != body.known_asleep && body.settings.enabled {
                let kind = if asleep { Kind::Sleep } else { Kind::Wake };
                events.extend(
                    body.interest
                        .has(kind)
                        .then(|| Event::new(kind, body.id, 0)),
                );
                self.bodies[slot].known_asleep = asleep;
            }
        }
    }
}
