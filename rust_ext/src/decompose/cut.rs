//! Cuts a solid with planes, the worst part first, until no part's hull covers marked air.
//!
//! A chord is a line through the air between two points of a part's surface. A convex part has
//! none, so the best plane is the one that severs the most.

use rapier3d::glamx::DVec3;

use super::air::{self, Mark};
use super::mesh::{Dice, area, middle, normal, spread};
use super::piece::{Piece, Plane};
use super::tree::Tree;

const MOST_CELLS: usize = 96;
/// How many corners of polygons all cuts together may go through.
const MOST_CORNERS: usize = 12_000_000;
const CHORDS: usize = 200;
/// How many chords suggest planes.
const SUGGESTIONS: usize = 48;

/// Convex polygons, each a part of one of the tree's faces.
#[derive(Default)]
struct Surface {
    points: Vec<DVec3>,
    /// Where each one's points start and end, and its face.
    polygons: Vec<[u32; 3]>,
}

impl Surface {
    fn add(&mut self, points: impl IntoIterator<Item = DVec3>, face: u32) {
        let start = self.points.len() as u32;
        self.points.extend(points);
        self.polygons.push([start, self.points.len() as u32, face]);
    }

    fn corners(&self, &[start, end, _]: &[u32; 3]) -> &[DVec3] {
        &self.points[start as usize..end as usize]
    }
}

/// The part of the solid that is below some planes.
struct Cell {
    walls: Vec<Plane>,
    surface: Surface,
    piece: Piece,
    /// The weight of the air that the piece covers.
    fault: f64,
}

struct Chord {
    /// The plane of the surface at each end.
    faces: [Plane; 2],
    /// Just within the solid, so that a plane along a face has that end on the solid's side.
    ends: [DVec3; 2],
    weight: f64,
}

struct Cutter<'a> {
    tree: &'a Tree,
    marks: &'a [Mark],
    level: f64,
    dice: Dice,
}

/// Points within `level` of a plane lie in it.
pub fn pieces(tree: &Tree, marks: &[Mark], level: f64) -> Vec<Piece> {
    let mut cutter = Cutter {
        tree,
        marks,
        level,
        dice: Dice::default(),
    };
    let mut surface = Surface::default();
    for (face, index) in tree.faces.iter().zip(0..) {
        if normal(face) != DVec3::ZERO {
            surface.add(*face, index);
        }
    }
    let all: Vec<u32> = (0..marks.len() as u32).collect();
    let mut cells = Vec::from_iter(cutter.cell(Vec::new(), surface, &all));
    let mut corners = 0;
    for _ in 1..MOST_CELLS {
        let faulty = (0..cells.len()).filter(|at| cells[*at].fault > 0.0);
        let Some(worst) = faulty.max_by(|a, b| cells[*a].fault.total_cmp(&cells[*b].fault)) else {
            break;
        };
        corners += cells[worst].surface.points.len();
        if corners > MOST_CORNERS {
            break;
        }
        let Some(plane) = cutter.best_plane(&cells[worst]) else {
            cells[worst].fault = 0.0;
            continue;
        };
        let whole = cells.swap_remove(worst);
        for wall in [plane, plane.flipped()] {
            let walls = [&whole.walls[..], &[wall]].concat();
            let surface = cutter.below(&whole.surface, &wall);
            cells.extend(cutter.cell(walls, surface, &whole.piece.covered));
        }
    }
    cells.into_iter().map(|cell| cell.piece).collect()
}

impl Cutter<'_> {
    /// `None` if it holds nothing, or only a sliver that rounding left.
    fn cell(&self, walls: Vec<Plane>, surface: Surface, suspects: &[u32]) -> Option<Cell> {
        let buried = self.buried_corners(&walls, &surface);
        let piece = Piece::around(surface.points.iter().copied().chain(buried))
            .filter(|piece| piece.volume > 0.1 * self.level * piece.area)?
            .covering(self.marks, suspects.iter().copied());
        Some(Cell {
            fault: air::weight(self.marks, &piece.covered)
                + air::bridged(self.tree, [&piece.corners; 2], |_| false),
            walls,
            surface,
            piece,
        })
    }

    /// Where three walls meet within the solid. All other corners of a part are on its surface.
    fn buried_corners(&self, walls: &[Plane], surface: &Surface) -> Vec<DVec3> {
        let ((low, high), mut corners) = (self.tree.bounds(), Vec::new());
        for (i, a) in walls.iter().enumerate() {
            for (j, b) in walls[..i].iter().enumerate() {
                let edge = a.normal.cross(b.normal);
                for c in walls[..j]
                    .iter()
                    .filter(|c| edge.dot(c.normal).abs() > 1e-9)
                {
                    let across = (b.normal * a.offset - a.normal * b.offset).cross(c.normal);
                    let corner = (across + edge * c.offset) / edge.dot(c.normal);
                    if (corner.cmpge(low) & corner.cmple(high)).all()
                        && walls.iter().all(|wall| wall.height(corner) < 1e-7)
                    {
                        corners.push(corner);
                    }
                }
            }
        }
        let count = corners.len() + surface.points.len();
        let inside = corners.iter().chain(&surface.points).sum::<DVec3>() / count as f64;
        // A wall may lie along a face, with the solid only on its far side.
        let nudged =
            |corner: &DVec3| corner + (inside - corner).clamp_length_max(10.0 * self.level);
        corners.retain(|corner| self.tree.contains(nudged(corner)));
        corners
    }

    fn below(&self, surface: &Surface, wall: &Plane) -> Surface {
        let (mut kept, mut heights) = (Surface::default(), Vec::new());
        for polygon @ &[_, _, face] in &surface.polygons {
            let corners = surface.corners(polygon);
            let levelled = |height: f64| {
                if height.abs() > self.level {
                    height
                } else {
                    0.0
                }
            };
            heights.clear();
            heights.extend(corners.iter().map(|corner| levelled(wall.height(*corner))));
            let is_kept = match heights.iter().all(|height| *height == 0.0) {
                true => normal(&self.tree.faces[face as usize]).dot(wall.normal) > 0.5,
                false => heights.iter().any(|height| *height < 0.0),
            };
            if is_kept {
                let clipped = (0..corners.len()).flat_map(|at| {
                    let next = (at + 1) % corners.len();
                    let (here, there) = (heights[at], heights[next]);
                    let crossing = (here * there < 0.0)
                        .then(|| (corners[at] * there - corners[next] * here) / (there - here));
                    (here <= 0.0)
                        .then_some(corners[at])
                        .into_iter()
                        .chain(crossing)
                });
                kept.add(clipped, face);
            }
        }
        kept
    }

    fn best_plane(&mut self, cell: &Cell) -> Option<Plane> {
        let chords = self.chords(cell);
        let mut planes: Vec<(Plane, bool)> = Vec::new();
        for [a, b] in chords.iter().take(SUGGESTIONS).map(|chord| chord.faces) {
            for face in [a, b] {
                if !planes
                    .iter()
                    .any(|(known, is_face)| *is_face && known.is_like(&face))
                {
                    planes.push((face, true));
                }
            }
            // Through the line where the two faces would meet: a crease, or the axis of a bore.
            let (normal, length) = (a.normal - b.normal).normalize_and_length();
            let offset = (a.offset - b.offset) / length;
            planes.extend((length > 1e-3).then_some((Plane { normal, offset }, false)));
        }
        let mut best = (0.0, None);
        for (plane, is_face) in planes {
            let is_severed =
                |chord: &&Chord| plane.height(chord.ends[0]) * plane.height(chord.ends[1]) < 0.0;
            let mut worth: f64 = chords.iter().filter(is_severed).map(|c| c.weight).sum();
            if is_face {
                worth *= self.favour(&plane, &chords, cell);
            }
            if worth > best.0 && self.divides(&plane, &cell.piece) {
                best = (worth, Some(plane));
            }
        }
        best.1.or_else(|| self.halving_plane(&cell.piece))
    }

    /// A cut along a wide face leaves it flat and whole, where a mitre would leave wedges.
    fn favour(&self, plane: &Plane, chords: &[Chord], cell: &Cell) -> f64 {
        let is_on = |chord: &&Chord| chord.faces.iter().any(|end| plane.is_like(end));
        let mut size = 0.0;
        // Measuring it pays only if it has its share of the chords.
        if 30 * chords.iter().filter(is_on).count() > chords.len() {
            for corners in cell
                .surface
                .polygons
                .iter()
                .map(|p| cell.surface.corners(p))
            {
                if corners.iter().all(|c| plane.height(*c).abs() <= self.level) {
                    let fan = corners[1..]
                        .windows(2)
                        .map(|side| [corners[0], side[0], side[1]]);
                    size += fan.map(|face| area(&face).dot(plane.normal)).sum::<f64>();
                }
            }
        }
        0.9 + 12.0 * size * size
    }

    fn divides(&self, plane: &Plane, piece: &Piece) -> bool {
        let reaches =
            |side: f64| (piece.corners.iter()).any(|c| side * plane.height(*c) > self.level);
        reaches(1.0) && reaches(-1.0)
    }

    /// Across its longest side. For a part that no chord was found in.
    fn halving_plane(&self, piece: &Piece) -> Option<Plane> {
        let (low, high) = piece.bounds;
        let plane = Plane::through((low + high) / 2.0, DVec3::AXES[(high - low).max_position()]);
        self.divides(&plane, piece).then_some(plane)
    }

    /// Most start where the hull covers a mark, so that the cut mends what is wrong.
    fn chords(&mut self, cell: &Cell) -> Vec<Chord> {
        let covered = (cell.piece.covered.iter()).map(|at| &self.marks[*at as usize]);
        let is_own = |mark: &&Mark| {
            let sunk = mark.foot - normal(&self.tree.faces[mark.face]) * (2.0 * self.level);
            cell.walls.iter().all(|wall| wall.height(sunk) < 0.0)
        };
        let own: Vec<&Mark> = covered.filter(is_own).collect();
        let weights: Vec<f64> = own.iter().map(|mark| mark.weight).collect();
        let feet = spread(&weights, 2 * CHORDS).into_iter();
        let feet: Vec<_> = feet.map(|at| (own[at].foot, own[at].face)).collect();
        let mut chords = Vec::new();
        if cell.surface.polygons.is_empty() {
            return chords;
        }
        for attempt in 0..self.tree.affordable(4 * CHORDS * MOST_CELLS) / MOST_CELLS {
            let mut anywhere = || {
                let polygon = self.dice.pick(&cell.surface.polygons);
                (middle(cell.surface.corners(polygon)), polygon[2] as usize)
            };
            let (mut start, mut target) = (anywhere(), anywhere());
            if !feet.is_empty() {
                start = *self.dice.pick(&feet);
                if attempt % 4 != 0 {
                    target = *self.dice.pick(&feet);
                }
            }
            chords.extend(self.chord(start, target.0));
            if chords.len() == CHORDS {
                break;
            }
        }
        chords
    }

    /// From a point of a face towards another, as far as the air goes.
    fn chord(&self, (start, face): (DVec3, usize), target: DVec3) -> Option<Chord> {
        let near = Plane::through(start, normal(&self.tree.faces[face]));
        if near.height(target) <= 10.0 * self.level {
            return None;
        }
        let way = target - start;
        let hit = (self.tree.first(start + way * 1e-6, way, 1.0)).filter(|hit| hit.leaves < 0)?;
        let end = start + way * (1e-6 + hit.distance);
        let far = Plane::through(end, normal(&self.tree.faces[hit.face]));
        let sink = 2.0 * self.level;
        Some(Chord {
            faces: [near, far],
            ends: [start - near.normal * sink, end - far.normal * sink],
            weight: (near.height(end) * far.height(start)).max(0.0).sqrt(),
        })
    }
}
