//! Ropes, cloth and solids, on the engine's soft bodies.
//!
//! Each has a body in the core, of the kind `Soft`. That stands in for it in events, filters and
//! sleep, and lists its colliders. Nothing in the engine touches it.

mod belts;
mod carrying;
mod coarsening;
pub mod deformable;
mod doubles;
mod effort;
mod filling;
pub mod matter;
mod medium;
mod pieces;
mod stepping;
mod surface;
mod tearing;
pub mod ties;
pub mod tissue;
mod waking;

use std::collections::BTreeMap;

use rapier3d::prelude::*;
use serde::{Deserialize, Serialize};

use crate::Id;
use crate::core::body::{Settings, Slot};
use crate::core::origin::Place;
use crate::core::{Change, Core};
use crate::feature::Feature;
use crate::outline::{Layer, Lines};
use crate::rows::{self, Row};
use deformable::Deformable;
use matter::Matter;
use ties::Tie;

#[derive(Default, Serialize, Deserialize)]
pub struct Deformables {
    pub all: BTreeMap<Id, Deformable>,
    /// Those that are not prepared, for reads and queries, and whether each is enabled.
    #[serde(skip)]
    previews: BTreeMap<Id, (Deformable, bool)>,
    pub ties: BTreeMap<Id, Tie>,
    /// A bare body, for what is tied to the world.
    ground: Option<RigidBodyHandle>,
    /// The bodies that have a double, sorted.
    doubled: Vec<Slot>,
}

impl Deformables {
    pub fn add(
        &mut self,
        core: &mut Core,
        (id, settings, place): (Id, Settings, &Place),
        deformable: Deformable,
    ) {
        let slot = core.add_body(id, settings, place);
        core.update_hooks(slot);
        self.drop_preview(core, id);
        self.all.insert(id, deformable);
    }

    pub fn preview(&mut self, id: Id, deformable: Deformable, is_enabled: bool) {
        self.previews.insert(id, (deformable, is_enabled));
    }

    pub fn drop_preview(&mut self, core: &mut Core, id: Id) {
        self.previews.remove(&id);
        core.index.deformables.remove(id);
    }

    pub fn get(&self, id: Id) -> &Deformable {
        self.all.get(&id).unwrap_or_else(|| &self.previews[&id].0)
    }

    /// Wakes it, if it is prepared.
    pub fn edit(&mut self, core: &mut Core, id: Id) -> &mut Deformable {
        let Some(own) = self.all.get_mut(&id) else {
            return &mut self.previews.get_mut(&id).expect("a known deformable").0;
        };
        core.wake(core.bodies.slot(id));
        own
    }

    pub fn set_matter(&mut self, core: &mut Core, id: Id, matter: Matter, wind: Vector) {
        let old = self.get(id);
        if (&old.matter, old.wind) != (&matter, wind) {
            let own = self.edit(core, id);
            own.is_unbuilt |= own.matter != matter;
            (own.matter, own.wind, own.is_shown) = (matter, wind, false);
        }
    }

    /// Before a body is replaced in the engine or goes, or a deformable gets other settings.
    pub fn let_go(&mut self, core: &mut Core, slot: Slot) {
        let body = &core.bodies[slot];
        let ids = if body.is_soft() {
            vec![body.id]
        } else {
            body.tied.clone()
        };
        for id in ids {
            let (own, slot) = (
                self.all.get_mut(&id).expect("a deformable"),
                core.bodies.slot(id),
            );
            own.dismantle(core, slot);
            own.is_shown = false;
            for other in core.bodies[slot].tied.clone() {
                core.wake(core.bodies.slot(other));
            }
        }
    }

    /// Makes, changes or removes an attachment.
    pub fn set_tie(&mut self, core: &mut Core, id: Id, tie: Option<Tie>) {
        let old = match tie {
            Some(mut tie) => {
                let old = self.ties.get(&id).map(|old| old.rotation);
                tie.rotation = old.unwrap_or_else(|| tie.holder_rotation(core));
                self.ties.insert(id, tie)
            }
            None => self.ties.remove(&id),
        };
        for (tie, is_new) in [(old.as_ref(), false), (self.ties.get(&id), true)] {
            let Some(tie) = tie else { continue };
            let slot = core.bodies.slot(tie.deformable);
            let own = self.all.get_mut(&tie.deformable).expect("a deformable");
            own.is_untied = true;
            core.wake(slot);
            let Some(body) = tie.body.filter(|_| tie.enabled) else {
                continue;
            };
            let other = core.bodies.slot(body);
            for (end, partner) in [(slot, body), (other, tie.deformable)] {
                let tied = &mut core.bodies[end].tied;
                match tied
                    .iter()
                    .position(|one| *one == partner)
                    .filter(|_| !is_new)
                {
                    Some(at) => drop(tied.remove(at)),
                    None => tied.push(partner),
                }
            }
            core.bodies[slot].joined_walls.retain(|wall| wall.0 != id);
            core.bodies[slot]
                .joined_walls
                .extend((is_new && !tie.collides).then_some((id, body)));
            core.wake(other);
            // The engine must not be left with a tie to a body that we know nothing of.
            own.dismantle(core, slot);
        }
    }

    /// Must precede a query that sees deformables, and any look into triggers.
    pub fn show_to_queries(&mut self, core: &mut Core) {
        let (bodies, tree) = (&core.bodies, &mut core.index.deformables);
        let prepared = (self.all.iter_mut())
            .map(|(id, own)| (*id, own, bodies[bodies.slot(*id)].settings.enabled));
        let previews = (self.previews.iter_mut()).map(|(id, (own, is_on))| (*id, own, *is_on));
        for (id, own, is_enabled) in prepared.chain(previews) {
            if !std::mem::replace(&mut own.is_shown, true) {
                tree.set(
                    id,
                    is_enabled.then(|| own.entries(id)).into_iter().flatten(),
                );
            }
        }
        tree.commit();
    }

    /// About how many bodies would take as long as those that are awake.
    pub fn load(&self, core: &Core) -> usize {
        let is_awake = |id: &Id| !core.rb(core.bodies.slot(*id)).is_sleeping();
        let awake = self.all.iter().filter(|(id, _)| is_awake(id));
        awake.map(|(_, own)| own.positions.len() / 4).sum()
    }

    /// What a checksum covers.
    pub fn motions(&self) -> impl Iterator<Item = f32> {
        let all = self
            .all
            .values()
            .chain(self.previews.values().map(|one| &one.0));
        all.flat_map(|own| own.positions.iter().chain(&own.velocities))
            .flat_map(|v| v.to_array())
    }

    pub fn takes_row(&self, id: Id, numbers: &[f64]) -> bool {
        (self.all.get(&id)).is_some_and(|own| own.parse(numbers).is_some())
    }
}

impl Feature for Deformables {
    fn react(&mut self, core: &mut Core, change: Change) {
        match change {
            Change::Jumped { slot, moved } if !core.bodies[slot].is_soft() => {
                let is_far = doubles::loses_double(core, slot, moved);
                for id in core.bodies[slot].tied.clone() {
                    self.edit(core, id).is_left_behind |= is_far;
                }
            }
            Change::Reentered(slot) | Change::Refitted(slot, ..) => self.drop_double(core, slot),
            Change::Recentered(shift) => {
                for &slot in &self.doubled {
                    doubles::loses_double(core, slot, true);
                }
                let previews = self.previews.values_mut().map(|one| &mut one.0);
                self.all
                    .values_mut()
                    .chain(previews)
                    .for_each(|own| own.shift(shift));
            }
            Change::Shifted(offset) => {
                let standing = self.ties.values_mut().filter(|tie| tie.body.is_none());
                (standing.flat_map(|tie| &mut tie.holds)).for_each(|hold| hold.1 -= offset);
            }
            _ => {}
        }
    }

    /// Its attachments have gone before it.
    fn forget(&mut self, core: &mut Core, slot: Slot) {
        self.drop_double(core, slot);
        if core.bodies[slot].is_soft() {
            self.let_go(core, slot);
            self.all.remove(&core.bodies[slot].id);
            core.index.deformables.remove(core.bodies[slot].id);
        }
    }

    fn write_rows(&self, core: &Core, rows: &mut Vec<Row>) {
        rows.extend(
            (self.all.iter()).map(|(id, own)| (rows::NODES, *id, own.numbers(&core.origin))),
        );
    }

    fn read_rows(&mut self, core: &mut Core, rows: &[Row]) {
        for (id, numbers) in rows::of_kind(rows, rows::NODES) {
            self.edit(core, id).take_in(numbers, &core.origin);
        }
    }

    fn outline(&self, core: &Core, lines: &mut Lines) {
        let previews = (self.previews.iter()).map(|(id, (own, is_on))| (id, own, *is_on));
        let is_on = |id: &Id| core.bodies[core.bodies.slot(*id)].settings.enabled;
        for (id, own, is_on) in self
            .all
            .iter()
            .map(|(id, own)| (id, own, is_on(id)))
            .chain(previews)
        {
            if is_on && lines.shows(Layer::Colliders) {
                lines.wires(&own.wires(), Lines::color_of(core, *id));
            }
        }
        let shows_ties = lines.shows(Layer::Joints);
        for tie in self
            .ties
            .values()
            .filter(|tie| shows_ties && tie.acts(core))
        {
            let size = self.all[&tie.deformable].tissue.spacing / 2.0;
            tie.anchors(core)
                .for_each(|(_, anchor)| lines.knot(anchor, size));
        }
    }
}
