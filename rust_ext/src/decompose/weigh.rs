//! Weighs shells that overlap as their union.

use rapier3d::glamx::DVec3;

use super::mesh::{Dice, area, normal, spread};
use super::tree::Tree;
use crate::mass::Solid;

/// Lines along each side of the grid that measures overlaps.
const LINES: usize = 96;

/// `summed` counts a place once for each shell around it. Only the surplus has to be sampled.
pub fn without_overlaps(summed: Solid, tree: &Tree) -> Solid {
    let mut dice = Dice::default();
    let areas: Vec<f64> = tree.faces.iter().map(|face| area(face).length()).collect();
    let overlaps = spread(&areas, tree.affordable(400)).into_iter().any(|at| {
        let face = &tree.faces[at];
        tree.depth(dice.point_on(face) - normal(face) * 1e-6) != 1
    });
    if !overlaps {
        return summed;
    }
    let ((low, high), lines) = (
        tree.bounds(),
        (tree.affordable(3 * LINES * LINES) / 3).isqrt(),
    );
    let (mut surplus, mut lacking, mut hits) = (Solid::NOTHING, Solid::NOTHING, Vec::new());
    for (axis, cell) in (0..3).flat_map(|axis| (0..lines * lines).map(move |cell| (axis, cell))) {
        let (u, v, way) = ((axis + 1) % 3, (axis + 2) % 3, DVec3::AXES[axis]);
        let (step, mut origin) = ((high - low) / lines as f64, low - way);
        origin[u] += step[u] * ((cell / lines) as f64 + dice.share());
        origin[v] += step[v] * ((cell % lines) as f64 + dice.share());
        hits.clear();
        tree.cross(origin, way, f64::MAX, |hit| {
            hits.push((hit.distance, hit.leaves))
        });
        if hits.iter().map(|hit| hit.1).sum::<i32>() != 0 {
            continue; // it went through a crack
        }
        hits.sort_by(|a, b| a.0.total_cmp(&b.0));
        let mut depth = 0;
        for pair in hits.windows(2) {
            depth -= pair[0].1;
            let (extra, length) = (depth - i32::from(depth != 0), pair[1].0 - pair[0].0);
            if extra != 0 {
                let rod = Solid::aligned(
                    f64::from(extra.abs()) * length * step[u] * step[v] / 3.0,
                    origin + way * (pair[0].0 + length / 2.0),
                    (1.0 - way) * (length * length / 12.0),
                );
                let sum = if extra > 0 {
                    &mut surplus
                } else {
                    &mut lacking
                };
                *sum = sum.plus(rod);
            }
        }
    }
    summed.plus(lacking).plus(surplus.times(-1.0))
}
