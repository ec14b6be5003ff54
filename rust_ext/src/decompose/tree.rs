//! A tree of boxes over triangles, for rays, distances, and telling inside from outside.

use std::cell::Cell;
use std::ops::Range;

use rapier3d::glamx::DVec3;

use super::mesh::{Face, area, bounds, middle};

const LEAF: usize = 4;
/// How many boxes and faces the rays of one task may be tested against.
const TESTS: usize = 30_000_000;
/// Along no axis or diagonal, so that they miss the edges of a regular mesh.
const ASKEW: [DVec3; 5] = [
    DVec3::new(0.8317, 0.4523, 0.3221),
    DVec3::new(-0.3919, 0.8713, -0.2953),
    DVec3::new(-0.4421, -0.3547, 0.8239),
    DVec3::new(0.2879, -0.7331, -0.6163),
    DVec3::new(-0.8629, -0.1931, -0.4671),
];

struct Node {
    low: DVec3,
    high: DVec3,
    /// Empty unless it is a leaf.
    faces: Range<usize>,
    /// The next node that is not below this one.
    after: usize,
}

pub struct Tree {
    pub faces: Vec<Face>,
    /// The indices of the faces, leaf by leaf.
    order: Vec<u32>,
    nodes: Vec<Node>,
    is_tight: bool,
    /// How many of those tests a ray takes.
    ray_cost: usize,
}

pub struct Crossing {
    /// In lengths of the ray's direction.
    pub distance: f64,
    pub face: usize,
    /// 1 if the ray leaves the solid there, and -1 if it enters.
    pub leaves: i32,
}

impl Tree {
    /// `is_tight` says that the surface has no cracks for a ray to slip through.
    pub fn new(faces: Vec<Face>, is_tight: bool) -> Self {
        let middles: Vec<DVec3> = faces.iter().map(|face| middle(face)).collect();
        let (order, nodes) = ((0..faces.len() as u32).collect(), Vec::new());
        let mut tree = Self {
            faces,
            order,
            nodes,
            is_tight,
            ray_cost: 1,
        };
        tree.grow(0..middles.len(), &middles);
        let tests = Cell::new(0);
        let starts = middles.iter().step_by(middles.len() / 16 + 1);
        for (start, way) in starts.clone().zip(ASKEW.iter().cycle()) {
            let count = || tests.set(tests.get() + 1);
            let enters = meets(*start, *way, f64::MAX);
            let enters = |node: &Node| {
                count();
                enters(node)
            };
            tree.any(enters, |_| {
                count();
                false
            });
        }
        tree.ray_cost += tests.get() / starts.count().max(1);
        tree
    }

    /// As many of `wanted` rays as take a bounded time. Only a tangle of triangles gets fewer.
    pub fn affordable(&self, wanted: usize) -> usize {
        wanted.min(TESTS / self.ray_cost)
    }

    fn grow(&mut self, span: Range<usize>, middles: &[DVec3]) {
        let (at, members) = (self.nodes.len(), &mut self.order[span.clone()]);
        let (low, high) = bounds(members.iter().flat_map(|face| self.faces[*face as usize]));
        let is_leaf = span.len() <= LEAF;
        self.nodes.push(Node {
            low: low - 1e-9,
            high: high + 1e-9,
            faces: if is_leaf { span.clone() } else { 0..0 },
            after: 0,
        });
        if is_leaf {
            members.sort_unstable();
        } else {
            let (low, high) = bounds(members.iter().map(|face| middles[*face as usize]));
            let (axis, half) = ((high - low).max_position(), span.len() / 2);
            let place = |face: &u32| middles[*face as usize][axis];
            members
                .select_nth_unstable_by(half, |a, b| place(a).total_cmp(&place(b)).then(a.cmp(b)));
            self.grow(span.start..span.start + half, middles);
            self.grow(span.start + half..span.end, middles);
        }
        self.nodes[at].after = self.nodes.len();
    }

    pub fn bounds(&self) -> (DVec3, DVec3) {
        (self.nodes[0].low, self.nodes[0].high)
    }

    /// Whether `test` holds for a face in the boxes that `enters` lets it into.
    fn any(&self, enters: impl Fn(&Node) -> bool, mut test: impl FnMut(usize) -> bool) -> bool {
        let mut at = 0;
        while let Some(node) = self.nodes.get(at) {
            if !enters(node) {
                at = node.after;
            } else if (self.order[node.faces.clone()].iter()).any(|face| test(*face as usize)) {
                return true;
            } else {
                at += 1;
            }
        }
        false
    }

    /// Visits the faces that a ray crosses within `reach`.
    pub fn cross(&self, origin: DVec3, way: DVec3, reach: f64, mut visit: impl FnMut(Crossing)) {
        self.any(meets(origin, way, reach), |face| {
            let [a, b, c] = self.faces[face];
            let (a, b, c) = (a - origin, b - origin, c - origin);
            let (bc, ca, ab) = (b.cross(c), c.cross(a), a.cross(b));
            let turns = DVec3::new(way.dot(bc), way.dot(ca), way.dot(ab));
            if turns.min_element() > 0.0 || turns.max_element() < 0.0 {
                let distance = a.dot(bc) / turns.element_sum();
                if distance > 0.0 && distance <= reach {
                    let leaves = if turns.x > 0.0 { 1 } else { -1 };
                    visit(Crossing {
                        distance,
                        face,
                        leaves,
                    });
                }
            }
            false
        });
    }

    pub fn first(&self, origin: DVec3, way: DVec3, reach: f64) -> Option<Crossing> {
        let mut first: Option<Crossing> = None;
        self.cross(origin, way, reach, |hit| {
            if first.as_ref().is_none_or(|old| hit.distance < old.distance) {
                first = Some(hit);
            }
        });
        first
    }

    pub fn count(&self, origin: DVec3, way: DVec3) -> usize {
        let mut count = 0;
        self.cross(origin, way, f64::MAX, |_| count += 1);
        count
    }

    /// How many shells are around a point. A cavity counts as minus one.
    pub fn depth(&self, point: DVec3) -> i32 {
        let along = |way: DVec3| {
            let mut depth = 0;
            self.cross(point, way, f64::MAX, |hit| depth += hit.leaves);
            depth
        };
        if self.is_tight {
            return along(ASKEW[0]);
        }
        let mut votes = ASKEW.map(along);
        votes.sort_unstable();
        votes[votes.len() / 2]
    }

    pub fn contains(&self, point: DVec3) -> bool {
        self.depth(point) != 0
    }

    /// Whether the surface comes within `reach` of a point.
    pub fn is_near(&self, point: DVec3, reach: f64) -> bool {
        let squared = reach * reach;
        self.any(
            |node| point.max(node.low).min(node.high).distance_squared(point) < squared,
            |face| is_near(&self.faces[face], point, squared),
        )
    }
}

/// Whether a ray meets a box within `reach`.
fn meets(origin: DVec3, way: DVec3, reach: f64) -> impl Fn(&Node) -> bool {
    let pace = way.map(|x| if x == 0.0 { 1e100 } else { 1.0 / x });
    move |node| {
        let (a, b) = ((node.low - origin) * pace, (node.high - origin) * pace);
        let (enter, exit) = (a.min(b), a.max(b));
        enter.max_element().max(0.0) <= exit.min_element().min(reach)
    }
}

fn is_near(face @ &[a, b, c]: &Face, point: DVec3, squared: f64) -> bool {
    let (up, sides) = (area(face), [(a, b - a), (b, c - b), (c, a - c)]);
    let height = up.dot(point - a);
    if height * height >= squared * up.length_squared() {
        return false;
    }
    (sides.iter()).all(|(from, along)| along.cross(point - from).dot(up) >= 0.0)
        || sides.iter().any(|(from, along)| {
            let share = (along.dot(point - from) / along.length_squared()).clamp(0.0, 1.0);
            point.distance_squared(from + along * share) < squared
        })
}
