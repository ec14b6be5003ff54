//! Takes from a closed surface the vertices that hardly change its shape. Contacts cost by the
//! triangle, and a solid cannot follow more detail than its cells have.

use rapier3d::glamx::{DMat4, DVec4};
use rapier3d::prelude::*;

/// Returns fewer triangles of the same points. None has a side longer than `longest`, unless it had,
/// and the points are about within `tolerance` of the planes that they stand for.
pub fn coarsened(
    points: &[Vector],
    triangles: &[[u32; 3]],
    tolerance: f32,
    longest: f32,
) -> Vec<[u32; 3]> {
    let at = |vertex: u32| points[vertex as usize];
    let normal = |[a, b, c]: [u32; 3]| (at(b) - at(a)).cross(at(c) - at(a));
    let mut faces: Vec<Option<[u32; 3]>> = triangles.iter().copied().map(Some).collect();
    // For each vertex: its faces, and the sum of the squared distances to its planes, by area.
    let mut fans = vec![Vec::new(); points.len()];
    let mut errors = vec![(DMat4::ZERO, 0.0); points.len()];
    for (face, &corners) in triangles.iter().enumerate() {
        let (unit, area) = normal(corners).as_dvec3().normalize_and_length();
        let plane: DVec4 = unit.extend(-unit.dot(at(corners[0]).as_dvec3()));
        let [x, y, z, w] = plane.to_array().map(|part| plane * (part * area));
        for corner in corners.map(|corner| corner as usize) {
            fans[corner].push(face);
            errors[corner] = (
                errors[corner].0 + DMat4::from_cols(x, y, z, w),
                errors[corner].1 + area,
            );
        }
    }
    // Short sides first, so that the triangles stay even.
    for reach in [0.125, 0.25, 0.5, 1.0].map(|share| share * longest) {
        for gone in 0..points.len() as u32 {
            let ring = |vertex: u32| {
                let around = fans[vertex as usize].iter().filter_map(|face| faces[*face]);
                let mut ring: Vec<u32> = around.flatten().filter(|one| *one != vertex).collect();
                ring.sort_unstable();
                ring.dedup();
                ring
            };
            let moved =
                |corners: [u32; 3], heir| corners.map(|one| if one == gone { heir } else { one });
            let (own, (error, weight)) = (ring(gone), errors[gone as usize]);
            let cost = |heir: u32| {
                let point = at(heir).as_dvec3().extend(1.0);
                point.dot(error * point) / weight
            };
            let may_inherit = |heir: &u32| {
                let around = fans[gone as usize].iter().filter_map(|face| faces[*face]);
                let mut kept = around.filter(|corners| !corners.contains(heir));
                let shared = ring(*heir).into_iter().filter(|one| own.contains(one));
                own.iter().all(|one| at(*one).distance(at(*heir)) <= reach)
                    && cost(*heir) <= f64::from(tolerance * tolerance)
                    && (shared.count() == 2 && own.len() + ring(*heir).len() > 6)
                    && kept.all(|old| normal(old).angle_between(normal(moved(old, *heir))) < 0.5)
            };
            let heirs = own.iter().copied().filter(may_inherit);
            let Some(heir) = heirs.min_by(|a, b| cost(*a).total_cmp(&cost(*b))) else {
                continue;
            };
            for face in std::mem::take(&mut fans[gone as usize]) {
                faces[face] = faces[face]
                    .filter(|old| !old.contains(&heir))
                    .map(|old| moved(old, heir));
                fans[heir as usize].extend(faces[face].map(|_| face));
            }
            errors[heir as usize] = (
                errors[heir as usize].0 + error,
                errors[heir as usize].1 + weight,
            );
        }
    }
    faces.into_iter().flatten().collect()
}
