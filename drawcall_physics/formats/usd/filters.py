"""A stage's collision groups and filtered pairs."""

from bisect import bisect_left
from collections.abc import Mapping, Sequence
from itertools import product
from typing import Any

from pxr import Sdf, UsdPhysics

from drawcall_physics.bodies.body import RigidBody
from drawcall_physics.formats.findings import Flaw
from drawcall_physics.formats.systems import MAX_SYSTEMS, CollisionSystems, Filter
from drawcall_physics.formats.usd.building import Built, SceneBuilder

MAX_GROUPS, MAX_PAIRS = 256, 1_000_000


class Filters:
    """Call `add_groups` and `add_pairs`, and then `assign`. `name` is the file's."""

    def __init__(self, scene: SceneBuilder, name: str) -> None:
        self._scene, self._name = scene, name
        self._colliders = {part.path: part for owner in scene.owners for part in owner.parts or ()}
        self._paths: list[str] = []
        self._systems: dict[Built, set[str]] = {}
        self._denied: dict[Built, set[str]] = {}

    def add_groups(self, stage: Any, groups: Sequence[Any]) -> None:
        if not groups:
            return
        if len(groups) > MAX_GROUPS:
            raise Flaw(f"{groups[-1].GetPath()} is past the limit of {MAX_GROUPS} collision groups")
        table = UsdPhysics.CollisionGroup.ComputeCollisionGroupTable(stage)
        paths = [group.GetPath() for group in groups]
        rows = [tuple(not table.IsCollisionEnabled(one, other) for other in paths) for one in paths]
        # Groups that act alike, as merged ones do, need only one system.
        names = [f"{self._name}{paths[rows.index(row)]}" for row in rows]
        for group, row, name in zip(groups, rows, names, strict=True):
            denied = {other for other, is_denied in zip(names, row, strict=True) if is_denied}
            for member in self._members(group) if denied else ():
                self._systems.setdefault(member, set()).add(name)
                self._denied.setdefault(member, set()).update(denied)

    def _members(self, group: Any) -> list[Built]:
        query = (
            UsdPhysics.CollisionGroup(group).GetCollidersCollectionAPI().ComputeMembershipQuery()
        )
        rules = {str(path): rule for path, rule in query.GetAsPathExpansionRuleMap().items()}

        def is_member(part: Built) -> bool:
            if not rules:
                return bool(query.IsPathIncluded(Sdf.Path(part.path)))
            above: Built | None = part
            while above is not None:  # the nearest rule decides, so a member brings its subtree
                for path in above.path or "/", above.item.original, _in_prototype(above):
                    if path in rules:
                        return bool(rules[path] != "exclude")
                above = above.parent
            return False

        return list(filter(is_member, self._colliders.values()))

    def add_pairs(self, links_of: Mapping[Built, Sequence[RigidBody]]) -> None:
        scene, count = self._scene, 0
        owners = {owner.node: owner for owner in scene.owners}

        def sides(prim: Built) -> dict[Built, list[Built]]:
            """The colliders that it stands for, by their bodies."""
            if prim.item.body or prim in links_of:
                whole = [prim] if prim.item.body else [owners[body] for body in links_of[prim]]
                return {owner: owner.parts or [] for owner in whole}
            found: dict[Any, list[Built]] = {}
            for part in [prim] if prim.collider else self._colliders_below(prim.path):
                found.setdefault(part.owner, []).append(part)
            return found

        for built in scene.built.values():
            ours = sides(built) if built.item.filtered else {}
            for path in map(built.resolved, built.item.filtered):
                if path not in scene.built:
                    scene.findings.note(
                        "filtered pairs with a missing prim are left out", built.path
                    )
                    continue
                theirs = sides(scene.built[path])
                if (count := count + len(ours) * len(theirs)) > MAX_PAIRS:
                    raise Flaw(
                        f"{built.path} takes it past the limit of {MAX_PAIRS:,} filtered pairs. "
                        "Use a collision group"
                    )
                for pair in product(ours.items(), theirs.items()):
                    self._part(*pair)

    def _part(self, one: tuple[Built, list[Built]], other: tuple[Built, list[Built]]) -> None:
        """Keep some colliders of one body from some of another."""
        if one[0] is other[0]:
            return
        if one[1] == one[0].parts and other[1] == other[0].parts:
            one[0].node.ignore_collisions(other[0].node)
            return
        for target in other[1]:
            name = f"{self._name}{target.path}"
            self._systems.setdefault(target, set()).add(name)
            for part in one[1]:
                self._denied.setdefault(part, set()).add(name)

    def _colliders_below(self, path: str) -> list[Built]:
        paths = self._paths = self._paths or sorted(self._colliders)
        start, end = (bisect_left(paths, path + sign) for sign in "/0")  # "0" follows "/"
        return [self._colliders[one] for one in paths[start:end]]

    def assign(self, systems: CollisionSystems) -> None:
        chosen: dict[Any, Filter] = {}
        admitted: dict[Filter, bool] = {}
        for part in self._systems | self._denied:
            own, denied = (tuple(sorted(x.get(part, ()))) for x in (self._systems, self._denied))
            if (one := Filter(own, None, denied)) not in admitted:
                admitted[one] = systems.admit(one)
            if admitted[one]:
                chosen[part.collider] = one
            else:
                what = f"a collision filter past the {MAX_SYSTEMS} groups of one world"
                self._scene.findings.cannot_map(what, part.path)
        systems.assign(chosen)


def _in_prototype(built: Built) -> str | None:
    """The path that the stage has for a part of a point instancer's copy."""
    above = built.parent
    while above is not None and above.item.original is None:
        above = above.parent
    return None if above is None else above.item.original + built.path[len(above.path) :]
