//! Marks the air that pieces must leave free.

use rapier3d::glamx::DVec3;

use super::mesh::{Dice, area, normal, spread};
use super::tree::Tree;

const FEET: usize = 4000;
/// How far a piece may stand out from the surface, as a share of the room across from it.
const SHARE_OF_ROOM: f64 = 0.03;
/// The bounds on that, as shares of the mesh's size.
const LEAST: f64 = 0.008;
const MOST: f64 = 0.025;
/// How far up from the surface the depth of a hollow is sounded.
const DEEPEST: f64 = 0.25;

/// A point in the air that no piece should reach.
pub struct Mark {
    pub point: DVec3,
    /// The point of the surface below it, and its face.
    pub foot: DVec3,
    pub face: usize,
    /// The volume of air that it stands for.
    pub weight: f64,
}

/// Most are as low as a piece may reach. Higher ones tell a deep hollow from a shallow one.
///
/// They are in the order of their x.
pub fn marks(tree: &Tree) -> Vec<Mark> {
    // By the root of the area, so that the narrow faces of a bore or a rim get their marks too.
    let roots: Vec<f64> = (tree.faces.iter().map(|face| area(face).length().sqrt())).collect();
    let count = tree.affordable(2 * FEET) / 2;
    let spacing = roots.iter().sum::<f64>() / count as f64;
    let (mut dice, mut marks) = (Dice::default(), Vec::new());
    for (index, face) in spread(&roots, count).into_iter().enumerate() {
        let (foot, up) = (dice.point_on(&tree.faces[face]), normal(&tree.faces[face]));
        let across = tree.first(foot + up * 1e-6, up, 1.0);
        let room = across.map_or(1.0, |hit| hit.distance);
        let low = (SHARE_OF_ROOM * room).clamp(LEAST, MOST);
        let mut mark = |height: f64, span: f64| {
            let point = foot + up * height;
            let is_free = !tree.is_near(point, 0.7 * low) && !tree.contains(point);
            marks.extend(is_free.then_some(Mark {
                point,
                foot,
                face,
                weight: roots[face] * spacing * span,
            }));
        };
        mark(low, low);
        let above = (room / 2.0).min(DEEPEST) - low;
        if index % 2 == 0 && above > 0.0 {
            mark(low + above * dice.share(), 2.0 * above);
        }
    }
    marks.sort_by(|a, b| a.point.x.total_cmp(&b.point.x));
    marks
}

/// The weight of the open air between two sets of points, less what `is_known` already.
///
/// A hull that joins two wires is a thin bridge, which may slip between all the marks.
pub fn bridged(tree: &Tree, ends: [&[DVec3]; 2], is_known: impl Fn(DVec3) -> bool) -> f64 {
    const PROBES: usize = 24;
    const WEIGHT: f64 = 2e-4;
    let mut dice = Dice::default();
    let weigh = |probe: usize| {
        let (from, others) = (*dice.pick(ends[probe % 2]), ends[1 - probe % 2]);
        // The far end of a bridge may be a single corner, which chance would miss.
        let by_distance = |a: &&DVec3, b: &&DVec3| {
            (a.distance_squared(from)).total_cmp(&b.distance_squared(from))
        };
        let farthest = probe
            .is_multiple_of(3)
            .then(|| others.iter().max_by(by_distance));
        let point = (from + farthest.flatten().unwrap_or_else(|| dice.pick(others))) / 2.0;
        if is_known(point) || tree.is_near(point, 1.2 * MOST) || tree.contains(point) {
            0.0
        } else if tree.is_near(point, 2.0 * MOST) {
            WEIGHT
        } else {
            15.0 * WEIGHT
        }
    };
    (0..tree.affordable(500 * PROBES) / 500).map(weigh).sum()
}

pub fn weight(marks: &[Mark], chosen: &[u32]) -> f64 {
    (chosen.iter()).fold(0.0, |sum, at| sum + marks[*at as usize].weight)
}
