//! Joins neighbouring pieces whose common hull covers no more air than they do apart.

use rapier3d::glamx::DVec3;

use super::air::{self, Mark};
use super::piece::Piece;
use super::tree::Tree;

/// Beyond so many pieces, neighbours are joined at the cost of up to so much air, as a share of
/// the mesh's bulk. Each piece makes contacts dearer.
const BARGAINS: [(usize, f64); 3] = [(64, f64::MAX), (32, 2e-3), (0, 0.0)];

struct Entry {
    piece: Piece,
    /// A few of its outermost corners, whose hull is quick to find and lies within its own.
    outline: Vec<DVec3>,
    outline_volume: f64,
}

/// What joining two pieces would add.
struct Offer {
    pair: [usize; 2],
    air: f64,
    volume: f64,
    /// The joined piece, once the outlines' estimate has been checked.
    whole: Option<Piece>,
}

pub fn joined(pieces: Vec<Piece>, tree: &Tree, marks: &[Mark]) -> Vec<Piece> {
    let (mut entries, mut offers, mut count) = (Vec::new(), Vec::new(), pieces.len());
    for piece in pieces {
        enter(piece, &mut entries, &mut offers, marks);
    }
    let cheaper =
        |a: &Offer, b: &Offer| a.air.total_cmp(&b.air).then(a.volume.total_cmp(&b.volume));
    while let Some(best) = (0..offers.len()).min_by(|a, b| cheaper(&offers[*a], &offers[*b])) {
        let mut offer = offers.swap_remove(best);
        if !(BARGAINS.iter()).any(|(most, air)| count > *most && offer.air <= *air) {
            break;
        }
        if let Some(whole) = offer.whole {
            offer.pair.iter().for_each(|at| entries[*at] = None);
            offers.retain(|other| other.pair.iter().all(|at| entries[*at].is_some()));
            enter(whole, &mut entries, &mut offers, marks);
            count -= 1;
        } else if let [Some(a), Some(b)] = offer.pair.map(|at| entries[at].as_ref())
            && let Some((whole, air)) = union([a, b], |entry| &entry.piece.corners, marks)
        {
            let is_known = |point| a.piece.contains(point) || b.piece.contains(point);
            let bridged = air::bridged(tree, [&a.piece.corners, &b.piece.corners], is_known);
            (offer.air, offer.whole) = (air + bridged, Some(whole));
            offers.push(offer);
        }
    }
    entries
        .into_iter()
        .flatten()
        .map(|entry| entry.piece)
        .collect()
}

fn enter(piece: Piece, entries: &mut Vec<Option<Entry>>, offers: &mut Vec<Offer>, marks: &[Mark]) {
    let extreme = |way: DVec3| {
        let corners = piece.corners.iter().copied();
        corners.max_by(|a, b| a.dot(way).total_cmp(&b.dot(way)))
    };
    let ways = (0..27).map(|at| DVec3::from([at % 3, at / 3 % 3, at / 9].map(f64::from)) - 1.0);
    let (outline, outline_volume) = match Piece::around(ways.filter_map(extreme)) {
        Some(hull) => (hull.corners, hull.volume),
        None => (piece.corners.clone(), piece.volume),
    };
    let new = Entry {
        piece,
        outline,
        outline_volume,
    };
    for (index, old) in entries.iter().enumerate() {
        if let Some(old) = old
            && may_touch(&old.piece, &new.piece)
            && let Some((hull, air)) = union([old, &new], |entry| &entry.outline, marks)
        {
            offers.push(Offer {
                pair: [index, entries.len()],
                air,
                volume: hull.volume - old.outline_volume - new.outline_volume,
                whole: None,
            });
        }
    }
    entries.push(Some(new));
}

fn may_touch(a: &Piece, b: &Piece) -> bool {
    const GAP: f64 = 1e-3;
    (a.bounds.0.max(b.bounds.0) - a.bounds.1.min(b.bounds.1)).max_element() <= GAP
        && !a.keeps_out(b, GAP)
        && !b.keeps_out(a, GAP)
}

/// The hull of both, and the weight of the marks that only it covers.
fn union(
    pair @ [a, b]: [&Entry; 2],
    points: impl Fn(&Entry) -> &Vec<DVec3>,
    marks: &[Mark],
) -> Option<(Piece, f64)> {
    let hull = Piece::around(points(a).iter().chain(points(b)).copied())?;
    let before = |x: f64| marks.partition_point(|mark| mark.point.x < x) as u32;
    let suspects = before(hull.bounds.0.x)..before(hull.bounds.1.x);
    let hull = hull.covering(marks, suspects);
    let mut added = hull.covered.clone();
    added.retain(|mark| {
        pair.iter()
            .all(|entry| entry.piece.covered.binary_search(mark).is_err())
    });
    Some((hull, air::weight(marks, &added)))
}
