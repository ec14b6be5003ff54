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
/// A solid is judged by how far it gives, so weights may add only this share of its own strain,
/// down to a strain too small to see.
const SOLID_SHARE: f32 = 0.04;
const UNSEEN: f32 = 2e-4;
/// A body that comes at it is to be stopped within this many seconds.
const CATCH: f32 = 0.1;
/// More substeps make it stiffer, which adds energy to what is stretched. So unless a load is
/// foreseen, they change by this share in a second, and only if they are off by this factor.
const PACE: f32 = 1.0;
const SLACK: f32 = 1.15;

impl Deformable {
    /// The strain that the solver adds for each N of tension, at substeps of this length.
    pub fn slackness(&self, substep: f32) -> f32 {
        let mass = self.matter.mass / self.positions.len() as f32;
        substep * substep / (4.0 * mass * self.tissue.spacing)
    }

    /// What the solver may add under a weight that brings this tension.
    fn tolerated_strain(&self, tension: f32) -> f32 {
        if self.tissue.fabric != Fabric::Solid {
            return STRAINS[0];
        }
        let own = tension / (self.matter.stiffness * self.tissue.spacing * self.tissue.spacing);
        (SOLID_SHARE * own).clamp(UNSEEN, STRAINS[0])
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
        let ends = (ties.iter().filter_map(|tie| tie.body)).map(|id| core.bodies.slot(id));
        let gravity = ends.fold(core.engine.gravity.length(), |most, end| {
            most.max(core.gravity_of(end).length())
        });
        let weight = gravity * (self.matter.mass + hanging_mass(core, ties)) + burden(core, slot);
        let pulls = ties.iter().map(|tie| tie.tension);
        let needed = |load: f32| (load * self.slackness(core.dt())).sqrt().min(FINEST as f32);
        // A change of substeps jolts it, which must not snap a rope that is near its strength.
        let strength =
            (self.matter.tear_force).filter(|_| self.tissue.fabric == Fabric::Rope && held > 0);
        let tension = weight / bearers;
        let load =
            (tension / self.tolerated_strain(tension)).max(strength.unwrap_or(0.0) / STRAINS[1]);
        let foreseen = needed(load).max(59.9 * core.dt() * least);
        let felt = needed(pulls.fold(0.0, f32::max) / STRAINS[1]);
        let (old, change) = (self.substeps, 1.0 + PACE * core.dt());
        self.substeps = match foreseen.max(felt) {
            _ if foreseen > SLACK * old => foreseen,
            wanted if wanted > SLACK * old => old * change,
            wanted if wanted * SLACK * SLACK < old => old / change,
            _ => old,
        };
        self.substeps.ceil() as usize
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
