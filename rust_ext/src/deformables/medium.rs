//! What air, fields and water do to each node.

use rapier3d::prelude::*;

use super::deformable::Deformable;
use super::tissue::Fabric;
use crate::fields::effect::HALF_AIR;
use crate::fields::reach::{Reach, Surroundings};

/// The share of the way to its velocity that a node's glide goes in a step.
const GLIDE: f32 = 0.25;

impl Deformable {
    /// The forces of the coming `dt` seconds, besides the world's gravity. Empty if there are none.
    /// Part of the drag is taken from the velocities at once.
    pub(super) fn forces_in(
        &mut self,
        fields: &[Reach],
        (gravity, scale): (Vector, f32),
        dt: f32,
    ) -> Vec<Vector> {
        let has_drag = self.matter.drag > 0.0;
        let mut forces = self.forces.clone();
        if has_drag || !fields.is_empty() || !self.rubs.is_empty() {
            forces.resize(self.positions.len(), Vector::ZERO);
        }
        (self.rubs.iter()).for_each(|(node, rub)| forces[*node as usize] += rub);
        let layers = self.layers(fields);
        let around: Vec<Surroundings> = (layers.iter())
            .map(|(middle, thickness)| Reach::surroundings(fields, *middle, *thickness))
            .collect();
        let volume = self.volume();
        for (at, (here, mass)) in around.iter().zip(self.masses()).enumerate() {
            let pull = here.ambient.with(gravity);
            let displaced = volume * self.tissue.shares[at];
            forces[at] += (pull - gravity) * (mass * scale)
                + here.float(
                    displaced,
                    layers[at].1,
                    (mass, self.velocities[at], has_drag),
                    pull * scale,
                    dt,
                );
        }
        if has_drag {
            self.add_drag(&mut forces, &around, dt);
        }
        forces
    }

    /// The middle and the height of the matter that each node stands for. Empty without fields.
    fn layers(&self, fields: &[Reach]) -> Vec<(Vector, f32)> {
        let points = self.positions.iter().filter(|_| !fields.is_empty());
        let is_solid = self.tissue.fabric == Fabric::Solid;
        let Some(up) = Reach::water_up(fields).filter(|_| is_solid) else {
            return points.map(|at| (*at, 2.0 * self.matter.radius)).collect();
        };
        // It reaches half way to its neighbours, so that of a node on a face ends at that face.
        let mut reaches = vec![(-self.matter.radius, self.matter.radius); self.positions.len()];
        for cell in &self.tissue.cells {
            let heights = cell.map(|node| self.positions[node as usize].dot(up));
            for (node, own) in cell.iter().zip(heights) {
                let (down, above) = &mut reaches[*node as usize];
                for way in heights.map(|other| (other - own) / 2.0) {
                    (*down, *above) = (down.min(way), above.max(way));
                }
            }
        }
        let layer = |(at, (down, above)): (&Vector, (f32, f32))| {
            (at + up * ((down + above) / 2.0), above - down)
        };
        points.zip(reaches).map(layer).collect()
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

    /// A force that is held through a step would drive the quick tremors of a taut cloth. So only
    /// the drag of its steadier motion is held, and the rest is an impulse. No element gets more
    /// than what stops it in the fluid.
    fn add_drag(&mut self, forces: &mut [Vector], around: &[Surroundings], dt: f32) {
        if self.glides.is_empty() {
            self.glides.clone_from(&self.velocities);
        }
        (self.glides.iter_mut().zip(&self.velocities))
            .for_each(|(own, now)| *own = own.lerp(*now, GLIDE));
        let (at, heft) = (
            |n: u32| self.positions[n as usize],
            self.matter.mass / self.tissue.measure,
        );
        let mut jolts = vec![Vector::ZERO; forces.len()];
        for (_, corners) in self.tissue.faces() {
            let (share, edge) = (1.0 / corners.len() as f32, at(corners[1]) - at(corners[0]));
            let (flow, grip) = (around.get(corners[0] as usize))
                .map_or((self.wind, HALF_AIR), |here| here.fluid(self.wind));
            let third = corners.get(2).map(|third| at(*third) - at(corners[0]));
            let (axis, size) = third
                .map_or(edge, |other| edge.cross(other) / 2.0)
                .normalize_and_length();
            let width = if third.is_some() {
                1.0
            } else {
                2.0 * self.matter.radius
            };
            let [steady, whole] = [&self.glides, &self.velocities].map(|velocities| {
                let flow = flow
                    - corners
                        .iter()
                        .map(|n| velocities[*n as usize])
                        .sum::<Vector>()
                        * share;
                let along = axis * flow.dot(axis);
                let across = if third.is_some() { along } else { flow - along };
                let rate = (grip * self.matter.drag * width * across.length()).min(heft / dt);
                across * (rate * size * share)
            });
            for node in corners.iter().map(|node| *node as usize) {
                forces[node] += steady;
                jolts[node] += whole - steady;
            }
        }
        let nodes = self.velocities.iter_mut().zip(&self.tissue.shares);
        for ((velocity, share), jolt) in nodes.zip(jolts) {
            *velocity += jolt * (dt / (share * self.matter.mass));
        }
    }
}
