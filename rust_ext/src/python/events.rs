//! The engine's calls on triggers, listeners and contacts.

use pyo3::prelude::*;

use super::convert::{self, Rigid, Triple};
use super::engine::Engine;
use super::shapes::PyAssembly;
use crate::Id;
use crate::core::body::Wrench;
use crate::events::contact::Contact;
use crate::events::{Details, Event, Interest};

/// Packed, because most listeners read little of it.
type ContactRecord = Vec<u8>;
pub type EventRecord = (u16, Id, Id, Option<DetailsRecord>);

#[derive(IntoPyObject)]
pub enum DetailsRecord {
    Packed(Vec<u8>),
    Reaction((Triple, Triple)),
}

fn contact_record(contact: Contact) -> ContactRecord {
    let mut words = Vec::with_capacity(8 + 13 * contact.points.len());
    words.extend(contact.normal.to_array().map(f32::to_le_bytes));
    words.extend([contact.impulse.length(), contact.approach_speed].map(f32::to_le_bytes));
    words.extend(contact.friction.to_array().map(f32::to_le_bytes));
    for point in &contact.points {
        let position = point.position.to_array().map(f64::to_le_bytes);
        words.extend(position.as_flattened().as_chunks::<4>().0);
        words.extend(point.normal.to_array().map(f32::to_le_bytes));
        words.extend([point.depth, point.impulse].map(f32::to_le_bytes));
        words.extend(point.parts.map(u32::to_le_bytes));
    }
    words.into_flattened()
}

pub fn event_records(events: Vec<Event>) -> Vec<EventRecord> {
    let record = |event: Event| {
        let details = match event.details {
            Details::None => None,
            Details::Contact(contact) => Some(DetailsRecord::Packed(contact_record(contact))),
            Details::Points(points) => Some(DetailsRecord::Packed(
                points
                    .iter()
                    .flat_map(|point| point.to_array())
                    .flat_map(f64::to_le_bytes)
                    .collect(),
            )),
            Details::Reaction(Wrench { force, torque }) => {
                Some(DetailsRecord::Reaction((force.into(), torque.into())))
            }
        };
        (event.kind as u16, event.id, event.other, details)
    };
    events.into_iter().map(record).collect()
}

#[pymethods]
impl Engine {
    fn listen(&self, id: Id, kinds: u16) -> PyResult<()> {
        self.tidy(|world| world.listen(id, Interest(kinds)))
    }

    fn listen_anew(&self, id: Id, kinds: u16) -> PyResult<()> {
        self.with_world(|world| {
            let interest = world.events.with_tracked(&world.core, id, Interest(kinds));
            world.listen(id, interest)
        })
    }

    fn contacts(&self, id: Id) -> PyResult<Vec<(Id, ContactRecord)>> {
        let contacts = self.with_body(id, |world, slot| {
            (world.events).contacts_of(&world.core, &world.characters.brushes, slot)
        })?;
        let record = |(other, contact)| (other, contact_record(contact));
        Ok(contacts.into_iter().map(record).collect())
    }

    fn set_trigger(
        &self,
        id: Id,
        assembly: &PyAssembly,
        carrier: Option<Id>,
        pose: Rigid,
    ) -> PyResult<()> {
        let (regions, pose) = (assembly.0.regions(), convert::place(pose));
        self.with_world(|world| {
            (world.triggers).set_trigger(&mut world.core, id, regions, carrier, pose)
        })
    }

    fn remove_trigger(&self, id: Id) -> PyResult<()> {
        self.tidy(|world| {
            world.fields.set_field(id, None);
            world.triggers.remove_trigger(&mut world.core, id)
        })
    }

    fn is_in_trigger(&self, id: Id, body: Id) -> PyResult<bool> {
        self.with_world(|world| {
            world
                .triggers
                .inside_trigger(id)
                .binary_search(&body)
                .is_ok()
        })
    }

    fn inside_trigger(&self, id: Id) -> PyResult<Vec<Id>> {
        self.with_world(|world| world.triggers.inside_trigger(id).to_vec())
    }
}
