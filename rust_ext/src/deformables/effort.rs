//! How many substeps a deformable needs. The solver stretches an edge of length l between masses m
//! by about F·h²/(4·m·l), for a tension F and substeps of length h.

use rapier3d::prelude::*;

use super::deformable::Deformable;
use super::ties::Tie;
use super::tissue::Fabric;
use crate::core::Core;
use crate::core::body::Slot;
use crate::core::pace::FINEST;

/// The strain that weights may add, and that any other pull on an attachment may.
const STRAINS: [f32; 2] = [0.002, 0.005];
/// A body that comes at it is to be stopped within this many seconds.
const CATCH: f32 = 0.1;
/// So many steps must do with fewer substeps before it gets fewer.
const PATIENCE: u64 = 30;

impl Deformable {
    /// The strain that the solver adds for each N of tension, at substeps of this length.
    pub fn slackness(&self, substep: f32) -> f32 {
        let mass = self.matter.mass / self.positions.len() as f32;
        substep * substep / (4.0 * mass * self.tissue.spacing)
    }

    /// For the coming step. `ties` are those that act.
    pub(super) fn choose_substeps(&mut self, core: &Core, slot: Slot, ties: &[&Tie]) -> usize {
        if let Some(given) = self.matter.substeps {
            return given;
        }
        let count = self.positions.len() as f32;
        let (least, across) = match self.tissue.fabric {
            Fabric::Rope => (16.0, 1.0),
            Fabric::Cloth => (8.0, count.sqrt()),
            Fabric::Solid => (8.0, libm::cbrtf(count * count)),
        };
        let held: usize = ties.iter().map(|tie| tie.holds.len()).sum();
        let bearers = if held == 0 {
            across
        } else {
            (held as f32).min(4.0 * across)
        };
        // A rope's ends are in line, so each bears all of it.
        let bearers = if self.tissue.fabric == Fabric::Rope {
            1.0
        } else {
            bearers
        };
        let gravity = core.engine.gravity.length();
        let weight = gravity * (self.matter.mass + hanging_mass(core, ties)) + burden(core, slot);
        let pulls = ties
            .iter()
            .map(|tie| tie.reaction.length() / tie.holds.len() as f32);
        let load = (weight / bearers / STRAINS[0]).max(pulls.fold(0.0, f32::max) / STRAINS[1]);
        let needed = (load * self.slackness(core.dt()))
            .sqrt()
            .max(59.9 * core.dt() * least);
        let mut rungs = [4, 6, 8, 12, 16, 24, 32, 48, 64, 96].into_iter();
        let wanted = rungs.find(|rung| *rung as f32 >= needed).unwrap_or(FINEST);
        let step = core.tracks.step();
        if wanted >= self.effort.0 || step > self.effort.1 + PATIENCE {
            self.effort = (wanted, step);
        }
        self.effort.0
    }
}

/// That of all the tied bodies but the heaviest, from which the others hang.
fn hanging_mass(core: &Core, ties: &[&Tie]) -> f32 {
    let mut ends: Vec<_> = ties.iter().map(|tie| tie.body).collect();
    ends.sort_unstable();
    ends.dedup();
    let masses = ends.into_iter().map(|id| {
        let body = id.map(|id| &core.bodies[core.bodies.slot(id)]);
        body.filter(|body| body.is_free() && body.mass.inv_mass > 0.0)
            .map(|body| body.mass.mass())
    });
    let heaviest = masses
        .clone()
        .try_fold(0.0, |most, mass| Some(mass?.max(most)));
    masses.flatten().sum::<f32>() - heaviest.unwrap_or(0.0)
}

/// The force of the bodies that lie on it or come at it, in N.
fn burden(core: &Core, slot: Slot) -> f32 {
    let velocity = core.tracks[slot].velocity.linvel;
    let pairs = core.all_pairs_of(slot);
    let free = pairs.filter(|(_, _, other, _)| core.bodies[other.slot].is_free());
    let force =
        |(pair, _, other, is_first): (&ContactPair, u32, crate::core::assembly::Tag, bool)| {
            let rb = core.rb(other.slot);
            let urge = core.gravity_of(other.slot) + (rb.linvel() - velocity) / CATCH;
            let urge = if is_first { -urge } else { urge };
            let near = (pair.manifolds().iter()).filter(|one| !one.data.solver_contacts.is_empty());
            rb.mass()
                * near
                    .map(|one| one.data.normal.dot(urge))
                    .fold(0.0, f32::max)
        };
    free.map(force).sum()
}
