//! What air, fields and water do to each node.

use rapier3d::prelude::*;

use super::deformable::Deformable;
use super::tissue::Fabric;
use crate::fields::effect::AIR;
use crate::fields::reach::{Reach, Surroundings};

impl Deformable {
    /// The forces of the coming `dt` seconds, besides the world's gravity. Empty if there are none.
    pub(super) fn forces_in(
        &self,
        fields: &[Reach],
        (gravity, scale): (Vector, f32),
        dt: f32,
    ) -> Vec<Vector> {
        let has_drag = self.matter.drag > 0.0;
        let mut forces = self.forces.clone();
        if has_drag || !fields.is_empty() {
            forces.resize(self.positions.len(), Vector::ZERO);
        }
        let thickness = match self.tissue.fabric {
            Fabric::Solid => self.tissue.spacing,
            _ => 2.0 * self.matter.radius,
        };
        let points = self.positions.iter().filter(|_| !fields.is_empty());
        let around: Vec<Surroundings> = points
            .map(|point| Reach::surroundings(fields, *point, thickness))
            .collect();
        let volume = self.volume();
        for (at, (here, mass)) in around.iter().zip(self.masses()).enumerate() {
            let pull = here.ambient.with(gravity);
            let fall = self.velocities[at] + pull * (scale * dt);
            let displaced = volume * self.tissue.shares[at];
            forces[at] += (pull - gravity) * (mass * scale)
                + here.float(displaced, thickness, (mass, fall), pull, dt);
        }
        if has_drag {
            self.add_drag(&mut forces, &around, dt);
        }
        forces
    }

    fn volume(&self) -> f32 {
        let radius = self.matter.radius;
        self.tissue.measure
            * match (&self.tissue.skin, self.tissue.fabric) {
                (Some(skin), _) => skin.fullness,
                (_, Fabric::Rope) => std::f32::consts::PI * radius * radius,
                _ => 2.0 * radius,
            }
    }

    /// No element gets more than what stops it in the fluid.
    fn add_drag(&self, forces: &mut [Vector], around: &[Surroundings], dt: f32) {
        let (at, heft) = (
            |n: u32| self.positions[n as usize],
            self.matter.mass / self.tissue.measure,
        );
        for (_, corners) in self.tissue.faces() {
            let share = 1.0 / corners.len() as f32;
            let velocity: Vector = corners.iter().map(|n| self.velocities[*n as usize]).sum();
            let (flow, grip) = (around.get(corners[0] as usize))
                .map_or((self.wind, AIR), |here| here.fluid(self.wind));
            let (flow, edge) = (flow - velocity * share, at(corners[1]) - at(corners[0]));
            let (across, size, width) = match corners[..] {
                [first, _, third] => {
                    let (normal, size) = edge.cross(at(third) - at(first)).normalize_and_length();
                    (normal * flow.dot(normal), size / 2.0, 1.0)
                }
                _ => {
                    let (along, size) = edge.normalize_and_length();
                    (
                        flow - along * flow.dot(along),
                        size,
                        2.0 * self.matter.radius,
                    )
                }
            };
            if size > 0.0 && across.is_finite() {
                let rate = (grip * self.matter.drag * width * across.length()).min(heft / dt);
                (corners.iter())
                    .for_each(|n| forces[*n as usize] += across * (rate * size * share));
            }
        }
    }
}
