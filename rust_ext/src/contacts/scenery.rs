//! The static colliders, in a tree that can be searched while the engine steps.

use std::collections::BTreeSet;

use rapier3d::prelude::*;

use crate::Id;
use crate::core::Core;
use crate::core::body::{Bodies, Kind};
use crate::core::queries::scene::Piece;
use crate::core::queries::tree::{Tree, entries};

/// Built by the first step that moves anything. Its shape depends on its history, so no result may
/// depend on its order.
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

    pub fn refresh(&mut self, core: &Core) {
        let stale = std::mem::take(&mut self.stale);
        let (mut tree, slots): (Tree, Vec<_>) = match self.tree.take() {
            Some(tree) => (tree, stale.iter().map(|id| core.bodies.slot(*id)).collect()),
            None => (
                Tree::default(),
                core.bodies.iter().map(|(slot, _)| slot).collect(),
            ),
        };
        for slot in slots {
            let body = &core.bodies[slot];
            if body.settings.kind == Kind::Static && body.settings.enabled {
                let pose = core.tracks.current(slot);
                tree.set(body.id, entries(body.id, pose, core.regions(slot)));
            }
        }
        tree.commit();
        self.tree = Some(tree);
    }
}
