"""Writes the physics of OMI, as Godot does."""

BODY, JOINT, GRAVITY = "OMI_physics_body", "OMI_physics_joint", "OMI_physics_gravity"


def listed(draft, extension, table, entry):
    """Append to a list of the extension, and give the index."""
    entries = draft.json["extensions"].setdefault(extension, {}).setdefault(table, [])
    entries.append(entry)
    draft.json["extensionsRequired"] = list(draft.json["extensions"])
    return len(entries) - 1


def shape(draft, kind, **sizes):
    """A collider or a trigger of that shape."""
    return {"shape": listed(draft, "OMI_physics_shape", "shapes", {"type": kind, kind: sizes})}


def old_shape(draft, kind, **fields):
    """The extensions of a node that has it."""
    index = listed(draft, "OMI_collider", "colliders", {"type": kind, **fields})
    return {"OMI_collider": {"collider": index}}


def node(draft, name, extensions=(), **keys):
    body = {role: keys.pop(role) for role in ("motion", "collider", "trigger") if role in keys}
    return draft.node(name, extensions=dict(extensions) | ({BODY: body} if body else {}), **keys)


def body(draft, name, kind="dynamic", collider=None, motion=(), children=(), **keys):
    """With its shape on a child, where Godot has it."""
    child = node(draft, f"{name} shape", collider=collider or shape(draft, "sphere"))
    motion = {"type": kind, **dict(motion)}
    return node(draft, name, motion=motion, children=[child, *children], **keys)


def everything(draft):
    """A level with some of each kind of thing, in both spellings."""
    rules = {
        "physicsMaterial": listed(draft, BODY, "physicsMaterials", {"restitution": 0.5}),
        "collisionFilter": listed(draft, BODY, "collisionFilters", {"collisionSystems": ["a"]}),
    }
    ground = body(draft, "ground", "static", shape(draft, "trimesh", mesh=draft.mesh()) | rules)
    motion = {"mass": 2, "inertiaDiagonal": [1, 0, 1], "linearVelocity": [0, 1, 0]}
    pill = shape(draft, "capsule", radius=0.2, height=1)
    first = body(draft, "pill", collider=pill, motion=motion, translation=[0, 3, 0])
    limit = {"linearAxes": [0, 1], "angularAxes": [0], "min": 0, "max": 0, "stiffness": 0.3}
    joint = {"joint": listed(draft, JOINT, "physicsJoints", {"limits": [limit]})}
    node(draft, "pin", {JOINT: joint | {"connectedNode": first}}, scale=[1, 1, 1])
    old = {"type": "rigid", "inertiaTensor": [2, 1, 0, 1, 2, 0, 0, 0, 2]}
    second = node(draft, "rock", old_shape(draft, "hull", mesh=0) | {BODY: old})
    slide = listed(draft, JOINT, "constraints", {"linearAxes": [0], "upperLimit": 1})
    node(draft, "rail", {JOINT: {"nodeA": second, "nodeB": ground, "constraints": [slide]}})
    pull = {"type": "point", "gravity": 3, "point": {"unitDistance": 1}, "stop": True}
    inside = node(draft, "air", trigger=shape(draft, "cylinder", radius=2, height=1))
    node(draft, "planet", {GRAVITY: pull}, trigger={}, children=[inside])
    draft.json["extensions"][GRAVITY] = {"gravity": 2, "direction": [0, -1, 0]}
    return draft.write()
