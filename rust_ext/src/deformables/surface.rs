//! A deformable's surface, for drawing and for queries.

use std::f32::consts::TAU;

use rapier3d::prelude::*;

use super::deformable::Deformable;
use super::tissue::Fabric;
use crate::Id;
use crate::core::queries::tree::Entry;

/// As in drawcall_physics/deformables/meshing.py. A ring has one more vertex, for its seam.
const SIDES: usize = 8;

impl Deformable {
    /// The nodes, `alpha` of the way through the last step.
    fn nodes_at(&self, alpha: f32) -> Vec<Vector> {
        let ends = self.previous.iter().zip(&self.positions);
        match alpha < 1.0 && !self.previous.is_empty() {
            true => ends.map(|(from, to)| from.lerp(*to, alpha)).collect(),
            false => self.positions.clone(),
        }
    }

    /// A ring for each of a rope's particles, a cloth's particles, or the vertices of a skin.
    pub fn vertices(&self, alpha: f32) -> Vec<Vector> {
        let nodes = self.nodes_at(alpha);
        match (&self.tissue.skin, self.tissue.fabric) {
            (Some(skin), _) => skin.vertices(&nodes),
            (_, Fabric::Rope) => {
                let spokes = self.spokes(&nodes).into_iter().enumerate();
                spokes
                    .map(|(at, way)| nodes[at / (SIDES + 1)] + way * self.matter.radius)
                    .collect()
            }
            _ => self
                .tissue
                .nodes
                .iter()
                .map(|node| nodes[*node as usize])
                .collect(),
        }
    }

    /// For those vertices of a rope or a cloth.
    pub fn normals(&self) -> Vec<Vector> {
        let nodes = &self.positions;
        if self.tissue.fabric == Fabric::Rope {
            return self.spokes(nodes);
        }
        let mut sums = vec![Vector::ZERO; nodes.len()];
        for (_, corners) in self.tissue.faces() {
            let [a, b, c] = [0, 1, 2].map(|at| nodes[corners[at] as usize]);
            let normal = (b - a).cross(c - a);
            corners
                .iter()
                .for_each(|node| sums[*node as usize] += normal);
        }
        let unit = |node: &u32| sums[*node as usize].normalize_or(Vector::Y);
        self.tissue.nodes.iter().map(unit).collect()
    }

    /// The unit vectors from a rope's nodes to their rings, which twist as little as they can.
    fn spokes(&self, nodes: &[Vector]) -> Vec<Vector> {
        let mut tangents = vec![Vector::ZERO; nodes.len()];
        for (_, ends) in self.tissue.faces() {
            let way = (nodes[ends[1] as usize] - nodes[ends[0] as usize]).normalize_or_zero();
            ends.iter().for_each(|node| tangents[*node as usize] += way);
        }
        let circle: [_; SIDES + 1] =
            std::array::from_fn(|side| libm::sincosf(TAU * (side % SIDES) as f32 / SIDES as f32));
        let mut spokes = vec![Vector::ZERO; nodes.len() * (SIDES + 1)];
        // No rope is likely to start against this direction, where its ring would flip.
        let mut along = Vector::new(0.48, 0.6, 0.64);
        let mut out = along.any_orthonormal_vector();
        for node in self.tissue.faces().flat_map(|(_, ends)| ends) {
            let tangent = tangents[node as usize].normalize_or(along);
            out =
                (Rotation::from_rotation_arc(along, tangent) * out).reject_from_normalized(tangent);
            (along, out) = (tangent, out.normalize_or(tangent.any_orthonormal_vector()));
            let ring = &mut spokes[node as usize * (SIDES + 1)..];
            for (spoke, (sine, cosine)) in ring.iter_mut().zip(circle) {
                *spoke = out * cosine + along.cross(out) * sine;
            }
        }
        spokes
    }

    /// Its triangles, or a capsule for each segment. All count as its one part.
    pub(super) fn entries(&self, id: Id) -> Vec<Entry> {
        let entry = |shape, pose| Entry {
            id,
            part: 0,
            shape,
            pose,
            groups: self.matter.groups,
            stretch: None,
        };
        let faces = self.tissue.faces().map(|(_, corners)| corners);
        let (vertices, triangles) = match (&self.tissue.skin, self.tissue.fabric) {
            (Some(skin), _) => (skin.vertices(&self.positions), skin.triangles.clone()),
            (_, Fabric::Rope) => {
                let capsule = |[from, to]: [Vector; 2]| {
                    let turn =
                        Rotation::from_rotation_arc(Vector::Y, (to - from).normalize_or(Vector::Y));
                    let shape = SharedShape::capsule_y(from.distance(to) / 2.0, self.matter.radius);
                    entry(shape, Pose::from_parts(from.midpoint(to), turn))
                };
                return faces
                    .map(|ends| capsule([0, 1].map(|at| self.positions[ends[at] as usize])))
                    .collect();
            }
            _ => (
                self.positions.clone(),
                faces.map(|c| [c[0], c[1], c[2]]).collect(),
            ),
        };
        let mesh = SharedShape::trimesh(vertices, triangles).ok();
        mesh.map(|shape| entry(shape, Pose::IDENTITY))
            .into_iter()
            .collect()
    }

    /// The ends of each edge of its surface.
    pub(super) fn wires(&self) -> Vec<[Vector; 2]> {
        let Some(skin) = &self.tissue.skin else {
            let [edges, _] = self.tissue.edges();
            return edges
                .iter()
                .map(|edge| edge.map(|node| self.positions[node as usize]))
                .collect();
        };
        let vertices = skin.vertices(&self.positions);
        let sides = skin
            .triangles
            .iter()
            .flat_map(|&[a, b, c]| [[a, b], [b, c], [c, a]]);
        let sides = sides.filter(|[a, b]| a < b);
        sides
            .map(|side| side.map(|at| vertices[at as usize]))
            .collect()
    }
}
