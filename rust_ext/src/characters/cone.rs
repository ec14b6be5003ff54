//! The ways in which something can move while it touches several planes.

use rapier3d::prelude::*;

/// The vector nearest to `wanted` that goes against none of the unit `normals`.
pub fn free_part(wanted: Vector, normals: &[Vector]) -> Vector {
    let rounding = -1e-4 * wanted.length();
    let is_free = |way: Vector| normals.iter().all(|normal| way.dot(*normal) >= rounding);
    if is_free(wanted) {
        return wanted;
    }
    // It lies in one plane or in the crease of two. Of such projections the longest is nearest.
    let mut best = Vector::ZERO;
    for (index, normal) in normals.iter().enumerate() {
        let creases = normals[..index].iter().map(|other| normal.cross(*other));
        let along_creases = creases
            .filter(|crease| crease.length_squared() > 1e-6)
            .map(|crease| wanted.project_onto(crease));
        for way in along_creases.chain([wanted.reject_from_normalized(*normal)]) {
            if way.length_squared() > best.length_squared() && is_free(way) {
                best = way;
            }
        }
    }
    best
}

/// The part of `whole` that goes the way of `other`, and no farther.
pub fn shared_part(whole: Vector, other: Vector) -> Vector {
    let (way, length) = (other.normalize_or_zero(), other.length());
    way * whole.dot(way).max(0.0).min(length)
}
