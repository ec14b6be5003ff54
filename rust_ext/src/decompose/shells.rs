//! Makes any triangles into closed shells that are wound outwards.
//!
//! Small holes are patched. What is still open is a solid if its parts enclose one together, as the
//! faces of a CAD export do; otherwise it is a sheet, and gets a thickness.

use std::collections::BTreeMap;

use rapier3d::glamx::{DMat3, DVec3};
use rustc_hash::FxHashMap;

use super::Frame;
use super::mesh::{Dice, Mesh, area, middle, normal, spread};
use super::tree::Tree;
use crate::geometry::wrap::sides;
use crate::mass::outer;

/// Holes of up to this share of a shell's area are flaws. A box without a lid has 20%.
const SMALL_HOLES: f64 = 0.1;
/// A sheet this near a solid, as a share of the mesh's size, is a label on it or a wall within it.
const FLUSH: f64 = 0.002;

type Triangles = Vec<[u32; 3]>;

/// Triangles that are joined by their sides, and wound as most of them were given.
struct Shell {
    triangles: Triangles,
    /// Whether some were given the other way round.
    is_mixed: bool,
}

impl Shell {
    fn flip(&mut self) {
        self.triangles
            .iter_mut()
            .for_each(|corners| corners.swap(1, 2));
    }

    /// A few of its triangles, from all over it.
    fn samples(&self) -> impl Iterator<Item = &[u32; 3]> + Clone {
        (self.triangles.iter()).step_by(self.triangles.len().div_ceil(12))
    }
}

/// Returns whether no cracks are left.
pub fn close(mesh: &mut Mesh, frame: &Frame) -> bool {
    let (single, double) = by_sidedness(std::mem::take(&mut mesh.triangles));
    let mut is_tight = true;
    for layer in [single, double] {
        let (mut closed, mut open) = (Vec::new(), Vec::new());
        for mut shell in shells(mesh, &exposed(mesh, layer, is_tight)) {
            match patch(mesh, &mut shell) {
                true => closed.push(shell),
                false => open.push(shell),
            }
        }
        face_outwards(mesh, &mut closed);
        if enclose_together(mesh, &mut open) {
            closed.append(&mut open);
            is_tight = false;
        }
        mesh.triangles.extend(joined(&closed));
        for sheet in shells(mesh, &exposed(mesh, joined(&open), is_tight)) {
            thicken(mesh, &sheet, frame);
        }
    }
    is_tight
}

fn joined(shells: &[Shell]) -> Triangles {
    (shells.iter().flat_map(|shell| &shell.triangles).copied()).collect()
}

/// Each triangle once: those that face one way, and those that were given both ways round.
fn by_sidedness(mut triangles: Triangles) -> (Triangles, Triangles) {
    let key = |corners: &[u32; 3]| {
        let mut sorted = *corners;
        sorted.sort_unstable();
        sorted
    };
    triangles.sort_by_cached_key(key);
    let rises = |[a, b, c]: &[u32; 3]| u8::from(a < b) + u8::from(b < c) + u8::from(c < a) == 2;
    let (mut single, mut double) = (Vec::new(), Vec::new());
    for copies in triangles.chunk_by(|a, b| key(a) == key(b)) {
        let rising = 2 * copies.iter().filter(|copy| rises(copy)).count();
        if rising == copies.len() {
            double.push(copies[0]);
        } else {
            single.extend(
                copies
                    .iter()
                    .find(|copy| rises(copy) == (rising > copies.len())),
            );
        }
    }
    (single, double)
}

/// Those that are neither in nor on the solid so far.
fn exposed(mesh: &Mesh, mut triangles: Triangles, is_tight: bool) -> Triangles {
    if !triangles.is_empty() && !mesh.triangles.is_empty() {
        let solid = Tree::new(mesh.faces().collect(), is_tight);
        if solid.affordable(triangles.len()) < triangles.len() {
            return triangles;
        }
        triangles.retain(|triangle| {
            let face = mesh.face(triangle);
            let mut points = face.into_iter().chain([middle(&face)]);
            points.any(|point| !solid.is_near(point, FLUSH) && !solid.contains(point))
        });
    }
    triangles
}

/// Each side with its lower corner first, its triangle, and whether that runs along it upwards.
fn sorted_sides(triangles: &[[u32; 3]]) -> Vec<([u32; 2], u32, bool)> {
    let mut all = Vec::with_capacity(3 * triangles.len());
    for (corners, index) in triangles.iter().zip(0..) {
        all.extend(sides(corners).map(|[a, b]| ([a.min(b), a.max(b)], index, a < b)));
    }
    all.sort_unstable();
    all
}

/// A side where more than two triangles meet joins none of them.
fn shells(mesh: &Mesh, triangles: &[[u32; 3]]) -> Vec<Shell> {
    let mut neighbours = vec![arrayvec::ArrayVec::<(u32, bool), 3>::new(); triangles.len()];
    for users in sorted_sides(triangles).chunk_by(|a, b| a.0 == b.0) {
        if let [(_, a, a_rises), (_, b, b_rises)] = *users {
            neighbours[a as usize].push((b, a_rises == b_rises));
            neighbours[b as usize].push((a, a_rises == b_rises));
        }
    }
    let (mut seen, mut found) = (vec![false; triangles.len()], Vec::new());
    for seed in 0..triangles.len() {
        if std::mem::replace(&mut seen[seed], true) {
            continue;
        }
        let (mut members, mut frontier, mut areas) = (Vec::new(), vec![(seed, false)], [0.0; 2]);
        while let Some((index, is_flipped)) = frontier.pop() {
            let corners @ [a, b, c] = triangles[index];
            members.push(if is_flipped { [a, c, b] } else { corners });
            areas[usize::from(is_flipped)] += area(&mesh.face(&corners)).length();
            for &(next, disagrees) in &neighbours[index] {
                if !std::mem::replace(&mut seen[next as usize], true) {
                    frontier.push((next as usize, is_flipped != disagrees));
                }
            }
        }
        let mut shell = Shell {
            triangles: members,
            is_mixed: areas[1] > 0.0,
        };
        if areas[1] > areas[0] {
            shell.flip();
        }
        found.extend((areas[0] + areas[1] > 0.0).then_some(shell));
    }
    found
}

/// The sides that no other triangle runs back along.
fn rim(shell: &Shell) -> Vec<[u32; 2]> {
    let mut rim = Vec::new();
    for users in sorted_sides(&shell.triangles).chunk_by(|a, b| a.0 == b.0) {
        let ([a, b], rising) = (users[0].0, 2 * users.iter().filter(|user| user.2).count());
        let side = if rising > users.len() { [a, b] } else { [b, a] };
        rim.extend(std::iter::repeat_n(side, rising.abs_diff(users.len())));
    }
    rim
}

/// The rim as loops of corners, none of which passes a corner twice.
fn holes(shell: &Shell) -> Vec<Vec<u32>> {
    let mut onward: BTreeMap<u32, Vec<u32>> = BTreeMap::new();
    let rim = rim(shell);
    for [from, to] in &rim {
        onward.entry(*from).or_default().push(*to);
    }
    let mut found = Vec::new();
    for [start, _] in rim {
        let (mut path, mut places) = (vec![start], FxHashMap::from_iter([(start, 0)]));
        while let Some(next) = (onward.get_mut(&path[path.len() - 1])).and_then(Vec::pop) {
            if let Some(&place) = places.get(&next) {
                found.push(path[place..].to_vec());
                path.drain(place + 1..)
                    .for_each(|corner| _ = places.remove(&corner));
            } else {
                places.insert(next, path.len());
                path.push(next);
            }
        }
    }
    found
}

/// Closes each hole with a fan, unless they are large. Returns whether the shell is closed now.
fn patch(mesh: &mut Mesh, shell: &mut Shell) -> bool {
    let (mut fans, points) = (Vec::new(), mesh.points.len());
    for hole in holes(shell) {
        let corners: Vec<_> = hole.iter().map(|at| mesh.points[*at as usize]).collect();
        let hub = mesh.add_point(middle(&corners));
        fans.extend(sides(&hole).map(|[from, to]| [to, from, hub]));
    }
    let total = |triangles| -> f64 { mesh.faces_of(triangles).map(|f| area(&f).length()).sum() };
    let is_small = fans.is_empty() || total(&fans) <= SMALL_HOLES * total(&shell.triangles);
    if is_small {
        shell.triangles.append(&mut fans);
    } else {
        mesh.points.truncate(points);
    }
    is_small
}

/// A shell within another is a cavity, unless it is wound like the largest.
fn face_outwards(mesh: &Mesh, shells: &mut [Shell]) {
    let volume = |shell: &Shell| -> f64 {
        let faces = mesh.faces_of(&shell.triangles);
        faces.map(|[a, b, c]| a.dot(b.cross(c))).sum()
    };
    let volumes: Vec<f64> = shells.iter().map(volume).collect();
    let by_size = |a: &usize, b: &usize| volumes[*a].abs().total_cmp(&volumes[*b].abs());
    let Some(largest) = (0..shells.len()).max_by(by_size) else {
        return;
    };
    let mut suspects = Vec::new();
    for (index, shell) in shells.iter_mut().enumerate() {
        if volumes[index] < 0.0 {
            shell.flip();
        }
        if index != largest && (shell.is_mixed || volumes[index] * volumes[largest] < 0.0) {
            suspects.push(index);
        }
    }
    if suspects.is_empty() {
        return;
    }
    let all = Tree::new(mesh.faces_of(&joined(shells)).collect(), true);
    suspects.truncate(all.affordable(suspects.len()));
    for index in suspects {
        let is_within = shells[index].samples().all(|triangle| {
            let face = mesh.face(triangle);
            all.contains(middle(&face) + normal(&face) * 1e-6)
        });
        if is_within {
            shells[index].flip();
        }
    }
}

/// Whether nearly every line crosses the shells an even number of times. If so, winds them outwards.
fn enclose_together(mesh: &Mesh, shells: &mut [Shell]) -> bool {
    const LINES: usize = 512;
    const VOTES: usize = 12;
    if shells.is_empty() {
        return false;
    }
    let tree = Tree::new(mesh.faces_of(&joined(shells)).collect(), false);
    let mut dice = Dice::default();
    // Whether the space before a face is within the shells, and the space behind it.
    let mut sides_of = |face| {
        let (point, up) = (dice.point_on(&face), normal(&face));
        let way = (up + dice.direction() * 0.99).normalize();
        [way, -way].map(|way| tree.count(point + way * 1e-7, way) % 2 == 1)
    };
    let areas: Vec<f64> = tree.faces.iter().map(|face| area(face).length()).collect();
    let lines = spread(&areas, LINES)
        .into_iter()
        .map(|at| sides_of(tree.faces[at]));
    let leaks = lines.filter(|[before, behind]| before == behind).count();
    if leaks as f64 > SMALL_HOLES * LINES as f64 {
        return false;
    }
    let each = tree.affordable(2 * VOTES * shells.len()) / (2 * shells.len());
    let mut vote = |triangle| {
        let [before, behind] = sides_of(mesh.face(triangle));
        i32::from(behind) - i32::from(before)
    };
    let votes: Vec<i32> = (shells.iter())
        .map(|shell| shell.samples().cycle().take(each).map(&mut vote).sum())
        .collect();
    let usual = votes.iter().sum::<i32>();
    for (shell, vote) in shells.iter_mut().zip(votes) {
        if vote < 0 || (vote == 0 && usual < 0) {
            shell.flip();
        }
    }
    true
}

/// Adds a closed slab with the sheet in its middle.
fn thicken(mesh: &mut Mesh, sheet: &Shell, frame: &Frame) {
    let mut around: BTreeMap<u32, (DMat3, DVec3, f64)> = BTreeMap::new();
    for triangle in &sheet.triangles {
        let face = mesh.face(triangle).map(|corner| frame.outward * corner);
        let (up, size) = (normal(&face), area(&face).length());
        for corner in triangle {
            let sums = (around.entry(*corner)).or_insert((DMat3::ZERO, DVec3::ZERO, 0.0));
            *sums = (sums.0 + outer(up) * size, sums.1 + up * size, sums.2 + size);
        }
    }
    let mut skins = FxHashMap::default();
    for (corner, (planes, ups, size)) in around {
        // The shift that raises each face there by one, or the nearest to it, so walls stay flat.
        let shift = match size > 0.0 {
            true => (planes * size.recip() + DMat3::IDENTITY * 1e-4).inverse() * (ups / size),
            false => DVec3::ZERO,
        };
        let shift = frame.inward * shift.clamp_length_max(2.0) * (frame.sheet / 2.0);
        let point = mesh.points[corner as usize];
        skins.insert(
            corner,
            [point + shift, point - shift].map(|p| mesh.add_point(p)),
        );
    }
    for triangle in &sheet.triangles {
        let [a, b, c] = triangle.map(|corner| skins[&corner]);
        mesh.triangles
            .extend([[a[0], b[0], c[0]], [a[1], c[1], b[1]]]);
    }
    for side in rim(sheet) {
        let [a, b] = side.map(|corner| skins[&corner]);
        mesh.triangles
            .extend([[b[0], a[0], a[1]], [b[0], a[1], b[1]]]);
    }
}
