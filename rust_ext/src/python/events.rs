//! The engine's calls on triggers, listeners and contacts.

use pyo3::prelude::*;

use super::convert::{self, Rigid, Triple};
use super::engine::Engine;
use super::shapes::PyAssembly;
use crate::Id;
use crate::events::contact::{Contact, Point};
use crate::events::{Details, Event, Interest};

type PointRecord = (Triple, Triple, f32, f32, u32, u32);
type ContactRecord = (Triple, f32, f32, Vec<PointRecord>);
pub type EventRecord = (u16, Id, Id, Option<DetailsRecord>);

#[derive(IntoPyObject)]
pub enum DetailsRecord {
    Contact(ContactRecord),
    Reaction((Triple, Triple)),
}

fn contact_record(contact: Contact) -> ContactRecord {
    let point = |Point {
                     position,
                     normal,
                     depth,
                     impulse,
                     parts,
                 }| {
        (
            position.into(),
            normal.into(),
            depth,
            impulse,
            parts[0],
            parts[1],
        )
    };
    let points = contact.points.into_iter().map(point).collect();
    (
        contact.normal.into(),
        contact.impulse.length(),
        contact.approach_speed,
        points,
    )
}

pub fn event_records(events: Vec<Event>) -> Vec<EventRecord> {
    let record = |event: Event| {
        (
            event.kind as u16,
            event.id,
            event.other,
            match event.details {
                Details::None => None,
                Details::Contact(contact) => Some(DetailsRecord::Contact(contact_record(contact))),
                Details::Reaction(wrench) => Some(DetailsRecord::Reaction((
                    wrench.force.into(),
                    wrench.torque.into(),
                ))),
            },
        )
    };
    events.into_iter().map(record).collect()
}

#[pymethods]
impl Engine {
    fn listen(&self, id: Id, kinds: u16) -> PyResult<()> {
        self.with_world(|world| world.listen(id, Interest(kinds)))
    }

    fn contacts(&self, id: Id) -> PyResult<Vec<(Id, ContactRecord)>> {
        let contacts = self.with_body(id, |world, slot| world.contacts_of(slot))?;
        Ok(contacts
            .into_iter()
            .map(|(other, contact)| (other, contact_record(contact)))
            .collect())
    }

    fn set_trigger(
        &self,
        id: Id,
        assembly: &PyAssembly,
        carrier: Option<Id>,
        pose: Rigid,
    ) -> PyResult<()> {
        self.with_world(|world| {
            world.set_trigger(id, assembly.0.regions(), carrier, convert::pose(pose))
        })
    }

    fn remove_trigger(&self, id: Id) -> PyResult<()> {
        self.with_world(|world| world.remove_trigger(id))
    }

    fn inside_trigger(&self, id: Id) -> PyResult<Vec<Id>> {
        self.with_world(|world| world.inside_trigger(id).to_vec())
    }
}
