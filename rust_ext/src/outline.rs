//! The world as coloured line segments, for debugging by eye.

use rapier3d::prelude::*;

use crate::Id;
use crate::core::Core;
use crate::core::body::{Body, Kind};
use crate::core::pairs::PARTING_GAP;
use crate::core::queries::scene::Filter;

/// sRGBA. drawcall_physics/world/debug.py documents them.
type Color = [f32; 4];
const AWAKE: Color = [0.2, 0.9, 0.3, 1.0];
const ASLEEP: Color = [0.35, 0.5, 0.95, 1.0];
const STATIC: Color = [0.75, 0.75, 0.75, 1.0];
const KINEMATIC: Color = [0.2, 0.9, 0.95, 1.0];
const UNPREPARED: Color = [1.0, 1.0, 1.0, 1.0];
pub const TRIGGER: Color = [1.0, 0.85, 0.1, 1.0];
pub const OCCUPIED: Color = [1.0, 0.5, 0.0, 1.0];
const CONTACT: Color = [1.0, 0.15, 0.15, 1.0];
const JOINT: Color = [1.0, 0.3, 1.0, 1.0];
const VELOCITY: Color = [1.0, 0.95, 0.6, 1.0];
const CENTER: Color = [1.0, 0.55, 0.75, 1.0];
const AXES: [Color; 3] = [
    [1.0, 0.0, 0.0, 1.0],
    [0.0, 1.0, 0.0, 1.0],
    [0.0, 0.3, 1.0, 1.0],
];

/// The length of a normal or an axis, in m.
const MARK: f32 = 0.2;
const ROUNDNESS: u32 = 24;
/// A velocity is drawn as the way that it covers in this time, in s.
const AHEAD: f32 = 0.1;

/// In the order of `LAYERS` in drawcall_physics/world/debug.py.
#[derive(Clone, Copy)]
pub enum Layer {
    Colliders,
    Triggers,
    Contacts,
    Joints,
    Velocities,
    Centers,
}

#[derive(Default)]
pub struct Lines {
    /// A bit for each layer that is wanted.
    layers: u32,
    pub segments: Vec<[[f32; 3]; 2]>,
    pub colors: Vec<Color>,
}

impl Lines {
    /// What the core knows. Its index must be fresh.
    pub fn of_bodies(core: &Core, layers: u32) -> Self {
        let mut lines = Self {
            layers,
            ..Self::default()
        };
        if lines.shows(Layer::Colliders) {
            lines.colliders(core);
        }
        if lines.shows(Layer::Contacts) {
            lines.contacts(core);
        }
        if lines.shows(Layer::Velocities) || lines.shows(Layer::Centers) {
            let moves = |body: &Body| body.settings.enabled && body.settings.kind != Kind::Static;
            for (slot, _) in core.bodies.iter().filter(|(_, body)| moves(body)) {
                let center = core.tracks.shown(slot) * core.own_mass(slot).local_com;
                lines.motion(center, core.tracks[slot].velocity.linvel);
            }
        }
        lines
    }

    pub fn shows(&self, layer: Layer) -> bool {
        self.layers & 1 << layer as u32 != 0
    }

    fn colliders(&mut self, core: &Core) {
        let (filter, mut pieces) = (Filter::default(), Vec::new());
        let everywhere = Aabb::new(Vector::MIN, Vector::MAX);
        core.scene(&filter).near(&everywhere, |piece| {
            pieces.push((piece.id, piece.part, piece.shape, piece.pose))
        });
        pieces.sort_unstable_by_key(|piece| (piece.0, piece.1));
        for (id, _, shape, pose) in pieces {
            self.shape(shape, pose, Self::color_of(core, id));
        }
    }

    pub fn color_of(core: &Core, id: Id) -> Color {
        let color = |slot| match core.bodies[slot].settings.kind {
            Kind::Static => STATIC,
            Kind::Dynamic | Kind::Soft if core.rb(slot).is_sleeping() => ASLEEP,
            Kind::Dynamic | Kind::Soft => AWAKE,
            _ => KINEMATIC,
        };
        core.bodies.find(id).map_or(UNPREPARED, color)
    }

    pub fn wires(&mut self, wires: &[[Vector; 2]], color: Color) {
        wires
            .iter()
            .for_each(|[from, to]| self.add(*from, *to, color));
    }

    /// A cross of this half size, in m.
    pub fn knot(&mut self, at: Vector, size: f32) {
        self.wires(
            &Vector::AXES.map(|axis| [at - axis * size, at + axis * size]),
            JOINT,
        );
    }

    fn contacts(&mut self, core: &Core) {
        let pairs = core.bodies.iter().flat_map(|(slot, _)| core.pairs_of(slot));
        for (pair, ..) in pairs.filter(|(.., first)| *first) {
            for manifold in pair.solver_manifolds() {
                // Into the open: away from a static side.
                let sign = 1.0_f32.copysign(manifold.data.relative_dominance.into());
                for contact in &manifold.data.solver_contacts {
                    let (point, gap) = core.point_and_gap(manifold, contact);
                    if gap < PARTING_GAP {
                        self.contact(point, manifold.data.normal * sign);
                    }
                }
            }
        }
    }

    /// A body's centre of mass, and its velocity from there.
    pub fn motion(&mut self, center: Vector, velocity: Vector) {
        if self.shows(Layer::Velocities) && velocity != Vector::ZERO {
            self.add(center, center + velocity * AHEAD, VELOCITY);
        }
        if self.shows(Layer::Centers) {
            for arm in Vector::AXES.map(|axis| axis * (MARK / 4.0)) {
                self.add(center - arm, center + arm, CENTER);
            }
        }
    }

    pub fn contact(&mut self, point: Vector, normal: Vector) {
        self.add(point, point + normal * MARK, CONTACT);
    }

    /// A joint's two frames, and the line between them, which may run over two pulleys.
    pub fn joint(&mut self, frames: &[Pose; 2], pulleys: Option<[Vector; 2]>) {
        let mut from = frames[0].translation;
        for to in pulleys.into_iter().flatten().chain([frames[1].translation]) {
            self.add(std::mem::replace(&mut from, to), to, JOINT);
        }
        for frame in frames {
            for (axis, color) in Vector::AXES.into_iter().zip(AXES) {
                self.add(frame.translation, frame * (axis * MARK), color);
            }
        }
    }

    fn add(&mut self, from: Vector, to: Vector, color: Color) {
        self.segments.push([from.into(), to.into()]);
        self.colors.push(color);
    }

    pub fn shape(&mut self, shape: &dyn Shape, pose: &Pose, color: Color) {
        let mut edge = |a: Vector, b: Vector| self.add(pose * a, pose * b, color);
        let (points, edges) = match shape.as_typed_shape() {
            TypedShape::Cuboid(cuboid) => cuboid.to_outline(),
            TypedShape::Ball(ball) => ball.to_outline(ROUNDNESS),
            TypedShape::Capsule(capsule) => capsule.to_outline(ROUNDNESS),
            TypedShape::Cylinder(cylinder) => cylinder.to_outline(ROUNDNESS),
            TypedShape::Cone(cone) => cone.to_outline(ROUNDNESS),
            TypedShape::ConvexPolyhedron(hull) => {
                let creases = hull
                    .edges()
                    .iter()
                    .filter(|edge| edge.faces[0] != edge.faces[1]);
                (
                    hull.points().to_vec(),
                    creases.map(|edge| edge.vertices).collect(),
                )
            }
            TypedShape::TriMesh(mesh) => (mesh.vertices().to_vec(), edges_of(mesh.indices())),
            TypedShape::HeightField(field) => {
                let (points, triangles) = field.to_trimesh();
                (points, edges_of(&triangles))
            }
            TypedShape::HalfSpace(_) => {
                for offset in (-10..=10).map(|line| line as f32) {
                    edge(
                        Vector::new(offset, 0.0, -10.0),
                        Vector::new(offset, 0.0, 10.0),
                    );
                    edge(
                        Vector::new(-10.0, 0.0, offset),
                        Vector::new(10.0, 0.0, offset),
                    );
                }
                return;
            }
            TypedShape::Compound(compound) => {
                let parts = compound.shapes().iter();
                return parts
                    .for_each(|(offset, part)| self.shape(&**part, &(pose * offset), color));
            }
            _ => return,
        };
        edges
            .into_iter()
            .for_each(|[a, b]| edge(points[a as usize], points[b as usize]));
    }
}

fn edges_of(triangles: &[[u32; 3]]) -> Vec<[u32; 2]> {
    let sides = triangles
        .iter()
        .flat_map(|&[a, b, c]| [[a, b], [b, c], [c, a]]);
    let mut edges: Vec<_> = sides.map(|[a, b]| [a.min(b), a.max(b)]).collect();
    edges.sort_unstable();
    edges.dedup();
    edges
}
