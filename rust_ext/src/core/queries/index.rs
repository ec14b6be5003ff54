//! Keeps queries current between steps, without touching the engine.
//!
//! The engine's broad phase knows the scene as the last step left it, and refreshing it on a read
//! would change the trajectory. So whatever has changed since is masked there, and looked up in
//! an overlay of our own, which is filled only when somebody asks.

use std::collections::BTreeSet;

use rapier3d::parry::partitioning::Bvh;
use rapier3d::prelude::*;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::scene::{Filter, Scene};
use super::tree::{Tree, entries};
use crate::Id;
use crate::core::assembly::{Assembly, Region};
use crate::core::body::Slot;
use crate::core::origin::Place;
use crate::core::{Change, Core};

/// The shapes of a body that is not prepared yet, or has edits that are not.
struct QueryProxy {
    /// `None` for a prepared body, whose pose we know.
    pose: Option<Pose>,
    regions: Vec<Region>,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Index {
    /// Bodies that have changed since the engine's last step.
    displaced: BTreeSet<Id>,
    #[serde(skip)]
    proxies: FxHashMap<Id, QueryProxy>,
    /// The overlay, and the bodies whose entries in it are out of date.
    #[serde(skip)]
    overlay: Option<(Tree, BTreeSet<Id>)>,
    /// Shapes that belong to no body. Their owner builds it anew when it is `None`.
    #[serde(skip)]
    pub triggers: Option<Tree>,
    /// Their owner keeps these current.
    #[serde(skip)]
    pub deformables: Tree,
    #[serde(skip)]
    nothing: Bvh,
}

impl Index {
    /// The engine has caught up. Returns the bodies that it had to catch up with.
    pub fn catch_up(&mut self) -> BTreeSet<Id> {
        (self.overlay, self.triggers) = (None, None);
        std::mem::take(&mut self.displaced)
    }

    pub fn displaced(&self) -> &BTreeSet<Id> {
        &self.displaced
    }

    /// The body is prepared as its proxy showed it, or gone.
    pub fn drop_proxy(&mut self, id: Id) {
        self.proxies.remove(&id);
        self.outdate(id);
    }

    pub fn shift_proxies(&mut self, shift: Vector) {
        let poses = self.proxies.values_mut().filter_map(|p| p.pose.as_mut());
        poses.for_each(|pose| pose.translation += shift);
        (self.overlay, self.triggers) = (None, None);
    }

    pub fn outdate_triggers(&mut self) {
        self.triggers = None;
    }

    fn outdate(&mut self, id: Id) {
        if let Some((_, stale)) = &mut self.overlay {
            stale.insert(id);
        }
    }
}

impl Core {
    /// Notes that the engine's broad phase no longer knows the body as it is.
    pub fn displace(&mut self, slot: Slot) {
        let id = self.bodies[slot].id;
        self.index.displaced.insert(id);
        self.index.outdate(id);
        self.index.outdate_triggers();
        self.changes.push_back(Change::Displaced(slot));
        self.tracks.touch(slot);
    }

    pub fn set_proxy(&mut self, id: Id, place: Option<Place>, assembly: &Assembly) {
        if let Some(place) = place.filter(|_| self.index.proxies.is_empty()) {
            self.greet(place.position);
        }
        let (pose, regions) = (
            place.map(|place| self.origin.local_pose(&place)),
            assembly.regions(),
        );
        self.index.proxies.insert(id, QueryProxy { pose, regions });
        self.index.outdate(id);
    }

    /// Brings the overlay up to date. It must precede `scene`.
    pub fn refresh_index(&mut self) {
        if (self.index.overlay.as_ref()).is_none_or(|(_, stale)| !stale.is_empty()) {
            let (mut tree, stale) = self.index.overlay.take().unwrap_or_else(|| {
                let all = self.index.displaced.iter().chain(self.index.proxies.keys());
                (Tree::default(), all.copied().collect())
            });
            for id in stale {
                self.enter_overlay(&mut tree, id);
            }
            tree.commit();
            self.index.overlay = Some((tree, BTreeSet::new()));
        }
    }

    pub fn broad_phase_tree(&self) -> &Bvh {
        let engine = &self.engine;
        let dispatcher = engine.narrow_phase.query_dispatcher();
        let everything = QueryFilter::default();
        (engine.broad_phase)
            .as_query_pipeline(dispatcher, &engine.bodies, &engine.colliders, everything)
            .bvh
    }

    pub fn scene<'a>(&'a self, filter: &'a Filter) -> Scene<'a> {
        let overlay = &self.index.overlay.as_ref().expect("a refreshed index").0;
        let (live, overlay) = match &filter.meshes {
            Some(meshes) => (&self.index.nothing, &**meshes),
            None => (self.broad_phase_tree(), overlay),
        };
        Scene {
            live,
            colliders: &self.engine.colliders,
            overlay,
            triggers: self.index.triggers.as_ref().filter(|_| filter.triggers),
            deformables: Some(&self.index.deformables)
                .filter(|own| filter.deformables && !own.is_empty()),
            filter,
        }
    }

    fn enter_overlay(&self, tree: &mut Tree, id: Id) {
        let slot = self.bodies.find(id);
        let slot = slot.filter(|slot| self.bodies[*slot].settings.enabled);
        let proxy = self.index.proxies.get(&id);
        let pose = proxy
            .and_then(|proxy| proxy.pose)
            .or(slot.map(|slot| self.tracks.shown(slot)));
        match (pose, proxy, slot) {
            (Some(pose), Some(proxy), _) => {
                tree.set(id, entries(id, pose, proxy.regions.iter().cloned()))
            }
            (Some(pose), None, Some(slot)) => tree.set(id, entries(id, pose, self.regions(slot))),
            _ => tree.set(id, std::iter::empty()),
        }
    }
}
