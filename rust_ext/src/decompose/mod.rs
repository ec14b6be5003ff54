//! Turns a mesh into convex pieces that fill it and keep its hollows, and weighs it.
//!
//! The mesh is closed (`shells`), and the air just off its surface is marked (`air`). Planes cut
//! it until no piece's hull covers a mark (`cut`), and pieces that can be one are joined (`merge`).
//!
//! All of that happens with the mesh stretched to be as thick as it is long, so that a tray or a
//! pipe is judged like a cup. Stretching back keeps the pieces convex. Only arithmetic and square
//! roots are used, in a fixed order, so every platform gets the same bits.

mod air;
mod cut;
mod merge;
mod mesh;
mod piece;
mod shells;
mod tree;
mod weigh;

use rapier3d::glamx::{DMat3, DVec3};
use rapier3d::prelude::Vector;

use crate::mass::{Solid, diagonalize};
use mesh::Mesh;
use piece::Piece;
use tree::Tree;

/// The thickness that an open sheet is given, as a share of the mesh's width.
const SHEET: f64 = 0.01;
/// Points this near a plane lie in it, as a share of the mesh's size.
const LEVEL: f64 = 2e-5;

pub struct Decomposition {
    /// The corners of each.
    pub pieces: Vec<Vec<DVec3>>,
    /// What the mesh encloses, at density 1.
    pub solid: Solid,
    /// The volume of its hull, over that.
    pub bulk: f64,
}

/// A mesh whose `bulk` is at most `whole` stays in one piece. `None` if it has no inside.
pub fn decompose(vertices: &[Vector], triangles: &[[u32; 3]], whole: f64) -> Option<Decomposition> {
    let mut mesh = Mesh::welded(vertices, triangles);
    let frame = Frame::of(&mesh)?;
    for point in &mut mesh.points {
        *point = frame.inward * (*point - frame.center);
    }
    let is_tight = shells::close(&mut mesh, &frame);
    let summed = Solid::enclosed(mesh.faces(), DVec3::ZERO);
    let tree = Tree::new(mesh.coarsened().faces().collect(), is_tight);
    let hull = Piece::around(tree.faces.iter().flatten().copied())?;
    let solid = weigh::without_overlaps(summed, &tree);
    // Triangles that pass through each other at random enclose nothing that could be weighed.
    if solid.mass > 1.05 * hull.volume || diagonalize(solid.inertia).0.min_element() <= 0.0 {
        return None;
    }
    let bulk = hull.volume / solid.mass;
    let pieces = if bulk <= whole {
        vec![hull]
    } else {
        let marks = air::marks(&tree);
        let pieces = cut::pieces(&tree, &marks, frame.level);
        if pieces.len() > 1 {
            merge::joined(pieces, &tree, &marks)
        } else {
            vec![hull]
        }
    };
    let restored = |piece: &Piece| {
        let corners = piece.corners.iter();
        corners.map(|c| frame.outward * *c + frame.center).collect()
    };
    let mut solid = solid.stretched(frame.outward);
    solid.center += frame.center;
    Some(Decomposition {
        pieces: pieces.iter().map(restored).collect(),
        solid,
        bulk,
    })
}

/// Coordinates in which the mesh's hull has the inertia of a unit cube at the origin.
struct Frame {
    center: DVec3,
    inward: DMat3,
    outward: DMat3,
    /// The thickness of a sheet, in the mesh's own units.
    sheet: f64,
    /// `LEVEL`, or more if the mesh's coordinates are rounded more coarsely.
    level: f64,
}

impl Frame {
    fn of(mesh: &Mesh) -> Option<Self> {
        // A few of the points tell the proportions, unless they all come from one side of a plate.
        let rough = Self::around(mesh, &mesh.scattered());
        (rough.filter(|(_, is_thin)| !is_thin))
            .or_else(|| Self::around(mesh, &mesh.points))
            .map(|(frame, _)| frame)
    }

    /// Also tells whether the points are thinner than a sheet.
    fn around(mesh: &Mesh, points: &[DVec3]) -> Option<(Self, bool)> {
        let hull = Piece::solid_around(points)?;
        let (moments, axes) = diagonalize(hull.inertia);
        let squares = (moments.element_sum() / 2.0 - moments) * 12.0 / hull.mass;
        let sides = squares.max(DVec3::ZERO).map(f64::sqrt);
        let width = sides.element_sum() - sides.min_element() - sides.max_element();
        if sides.min_element() <= 1e-6 * width || width <= 1e-7 * sides.max_element() {
            return None;
        }
        let (sheet, turn) = (SHEET * width, DMat3::from_quat(axes));
        let (is_thin, sides) = (sides.min_element() < sheet, sides.max(DVec3::splat(sheet)));
        let farthest = (mesh.points.iter()).fold(0.0, |far, p| p.abs().max_element().max(far));
        let rounding = f64::from(f32::EPSILON) * farthest / sides.min_element();
        let frame = Self {
            center: hull.center,
            inward: DMat3::from_diagonal(sides.recip()) * turn.transpose(),
            outward: turn * DMat3::from_diagonal(sides),
            sheet,
            level: (4.0 * rounding).clamp(LEVEL, 50.0 * LEVEL),
        };
        Some((frame, is_thin))
    }
}
