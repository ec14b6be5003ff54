//! The static colliders, in a tree that can be searched while the engine steps.

use std::collections::BTreeSet;

use rapier3d::prelude::*;

use crate::Id;
use crate::assembly::Tag;
use crate::body::{Bodies, Kind};
use crate::queries::scene::Piece;
use crate::queries::tree::{Tree, entries};
use crate::world::World;

/// Built on first need. Its shape depends on its history, so no result may depend on its order.
#[derive(Default)]
pub struct Scenery {
    tree: Option<Tree>,
    stale: BTreeSet<Id>,
}

impl Scenery {
    /// The body has changed or is gone. `is_static` says what it is now.
    pub fn outdate(&mut self, id: Id, is_static: bool) {
        if let Some(tree) = &mut self.tree {
            tree.remove(id);
            match is_static {
                true => self.stale.insert(id),
                false => self.stale.remove(&id),
            };
        }
    }

    /// Visits the colliders that may reach into `region`, and that `visitor` collides with.
    pub fn near<'a>(
        &'a self,
        bodies: &Bodies,
        region: &Aabb,
        visitor: &Collider,
        mut visit: impl FnMut(Piece<'a>),
    ) {
        let Some(tree) = &self.tree else {
            return;
        };
        let leaves = tree
            .bvh
            .intersect_aabb(region)
            .chain(tree.endless.iter().copied());
        for piece in leaves.filter_map(|leaf| tree.piece(leaf)) {
            if bodies.meet(visitor, bodies.slot(piece.id), piece.groups) {
                visit(piece);
            }
        }
    }
}

impl Bodies {
    /// Whether a collider can touch one of these groups on another body.
    pub fn meet(&self, collider: &Collider, other: usize, groups: InteractionGroups) -> bool {
        collider.collision_groups().test(groups)
            && !self.pass_through(Tag::of(collider).slot, other)
    }
}

impl World {
    pub(super) fn refresh_scenery(&mut self) {
        let stale = std::mem::take(&mut self.lookout.scenery.stale);
        let (mut tree, slots): (Tree, Vec<_>) = match self.lookout.scenery.tree.take() {
            Some(tree) => (tree, stale.iter().map(|id| self.bodies.slot(*id)).collect()),
            None => (
                Tree::default(),
                self.bodies.iter().map(|(slot, _)| slot).collect(),
            ),
        };
        for slot in slots {
            let body = &self.bodies[slot];
            if body.settings.kind == Kind::Static && body.settings.enabled {
                tree.set(
                    body.id,
                    entries(body.id, self.tracks.current(slot), self.regions(slot)),
                );
            }
        }
        tree.commit();
        self.lookout.scenery.tree = Some(tree);
    }
}
