"""The values that fill the slots of calls.py, as Python source.

`<kind>` is a slot, `<a..b>` is a random number, and an argument that ends in `?` is optional.
"""


def _options(text):
    return [option.strip() for line in text.splitlines() for option in line.split(" | ") if option]


USUAL = {
    "flag": "True | True | False",
    "share": "0 | 1 | <0..1>",
    "real": "0 | <-2..2>",
    "length": "0.5 | 1 | <0.2..1.5>",
    "distance": "inf | <0..20>",
    "coordinate": "0 | <-1.5..1.5>",
    "position": "(<coordinate>, <0.3..2.5>, <coordinate>) | Vector3([<-3..3>, 1, <-3..3>])",
    "offset": "(0, 0, 0) | (<-0.5..0.5>, <-0.5..0.5>, <-0.5..0.5>) | [0, <-1..1>, 0]",
    "direction": "(0, -1, 0) | (1, 0, 0) | (1, -1, 0) | np.array([<real>, <-2..-1>, <real>])",
    "speed": "0 | <-5..5> | <-5..5> | <-60..60>",
    "velocity": "(<speed>, <speed>, <speed>) | (<speed>, 0, 0)",
    "push": "0 | <-20..20> | <-500..500>",
    "force": "(<push>, <push>, <push>) | np.float32([0, <-20..20>, 0])",
    "gravity": "(0, -9.81, 0) | (0, -9.81, 0) | (<real>, <-20..-1>, 0) | (0, 0, 0) | (0, 0, -9.81)",
    "quaternion": """(0, 0, 0, 1) | (1, 0, 0, 0) | (<real>, <real>, <real>, 1)
        Quaternion.from_y_rotation(<real>) | Quaternion.from_axis_rotation(<direction>, <real>)""",
    "pose": "Pose(<position>, <quaternion>) | Pose(<position>) | Pose(<position>).matrix",
    "frame": "None | Pose(<offset>) | Pose(<offset>, <quaternion>)",
    "factor": "1 | 2 | -1 | <0.5..2>",
    "scale": "<factor> | <factor> | (-1, 1, 1) | (<factor>, <factor>, <factor>)",
    "size": "(<length>, <length>, <length>)",
    "mass": "1 | <0.1..50>",
    "moment": "<0.1..5>",
    "inertia": "<moment> | (<moment>, <moment>, <moment>) | [[2, 1, 0], [1, 2, 0], [0, 0, 3]]",
    "coefficient": "0 | <0..2>",
    "density": "1000 | <1..100>",
    "type": "'dynamic' | 'dynamic' | 'static' | 'kinematic' | 'kinematic_velocity'",
    "ccd": "False | True | 'swept' | 'speculative'",
    "locks": "'' | 'y' | 'xz' | 'xyz'",
    "approximation": "'convex_hull' | 'convex_hull' | 'trimesh'",
    "automatic": "'auto' | 'box' | <approximation> | False",
    "combine": "None | 'average' | 'min' | 'max' | 'multiply'",
    "ground": "None | 'ice' | 'sand' | 'jelly'",
    "material": """None | PhysicsMaterial(restitution=<share>, surface=<ground>?)
        PhysicsMaterial(<coefficient>, static_friction=<coefficient>?, density=<density>?)
        PhysicsMaterial(rolling_friction=<coefficient>, spinning_friction=<coefficient>?)
        PhysicsMaterial(friction_combine=<combine>, restitution_combine=<combine>)
        PhysicsMaterial(surface_velocity=<velocity>?, one_way=<direction>?)""",
    "mask": "ALL | ALL | 1 | 2 | 3",
    "groups": "None | CollisionGroups(<mask>, <mask>)",
    "color": "None | '#ff8800' | (<share>, <share>, <share>)",
    "heights": "np.zeros((2, 2)) | [[0, <real>, 0], [<real>, 0, 0.2], [0, 0.3, <real>]]",
    "extent": "(<2..9>, <2..9>) | (<length>, <length>)",
    "corners": "[(0, 0, 0), (<length>, 0, 0), (0, <length>, 0), (0, 0, <length>)]",
    "faces": "[(0, 2, 1), (0, 1, 3), (0, 3, 2), (1, 2, 3)]",
    "solid": """BoxGeometry(<length>, <length>, <length>) | SphereGeometry(<length>)
        CapsuleGeometry(<length>, <length>) | CylinderGeometry(<length>, <length>)
        ConeGeometry(<length>, <length>) | MeshGeometry(<corners>, <faces>)""",
    "geometry": "<solid> | <solid> | <solid> | <solid> | HeightFieldGeometry(<heights>, <extent>)",
    "axis": "'x' | 'y' | 'z' | <direction> | (-1, 0, 0)",
    "gain": "<1..50> | <100..5000>",
    "strength": "None | inf | <0..50> | <100..5000>",
    "limits": "None | (<-2..0>, <0..2>) | (0, <length>) | SoftLimits(0, <length>, <gain>, <gain>)",
    "range": "None | (0, <length>) | (0, inf) | (1, 1) | SoftLimits(0.5, <1..2>, <gain>)",
    "swing": "None | <0..3> | SoftLimits(0, <0..3>, <gain>)",
    "dof": "'trans_x' | 'trans_y' | 'trans_z' | 'rot_x' | 'rot_y' | 'rot_z'",
    "dofs": "<dof> | <dof> | ('trans_x', 'trans_z') | ('rot_x', 'rot_y', 'rot_z')",
    "freedom": "'free' | 'free' | 'locked' | (0, <length>) | <limits>",
    "model": "'force' | 'acceleration'",
    "target": "0 | <-8..8>",
    "stature": "1.8 | <1..2.5>",
    "girth": "<0.2..0.5>",
    "slope": "<0..1.5>",
    "up": "'y' | 'y' | 'z'",
    "level": "'all' | 'all' | 'named' | False",
    "bones": "None | ['s0'] | ['s2', 's0']",
    "gear": "'auto' | 'neutral' | 'reverse' | 1 | 4",
    "definition": """'hatchback' | 'sports' | 'pickup' | VehicleDefinition.preset('sports')
        VehicleDefinition(<tuning>) | VehicleDefinition(**dict(dict(<tuning>), <tuning>))""",
    "tuning": """mass=<900..3000> | tyre_friction=<0.3..2> | gear_ratios=(3, 1)
        differential='locked' | front_torque_share=0.5, center_differential='locked'
        axles=(Axle(1.5, 0, 1), Axle(-1, torque_share=1))
        axles=(Axle(2, 2, 1, 1), Axle(<-0.5..0.5>), Axle(-2, 2, -1, 1))""",
    "surface": "Surface() | Surface(<0.1..2>, <coefficient>, <share>)",
    "fixed_delta": "1 / 60 | 1 / 60 | 1 / 30 | 0.01",
    "iterations": "None | 1 | 8",
    "sleep": "True | False | SleepSettings(<0.1..2>, <0.1..2>, 0.05) | SleepSettings(time=0.1)",
    "threads": "None | 1 | 2",
    "count": "1 | 2 | 5 | 12 | 30",
    "delta": "0 | 1 / 60 | 1 / 144 | <0..0.2>",
    "timeout": "<steps> * world.fixed_delta",
    "steps": "<0..20>",
    "id": "0 | 1 | 3 | 8 | 20",
    "world": "world",
    "anchor": "None | <RigidBody> | <RigidBody>",
    "part": "<Collider> | <Mesh>",
    "child": "<part> | <RigidBody> | <RigidBody> | <Trigger> | <Joint> | <Group> | <Node>",
    "holder": "<RigidBody> | <RigidBody> | <Group> | <Group> | <Node>",
    "bodies": "[<RigidBody>] | (<RigidBody>, <RigidBody>) | world.bodies | iter([<moving>])",
    "nodes": "(<Node>, <Node>, <Mesh>) | tuple(<Node>.traverse()) | world.bodies",
    "rays": "<position> | [<position>, <position>]",
    "out": "None",
    "base": "'dynamic' | 'static'",
    "reach": "(<0.3..1>, <0..1>, <-1..1>) | (0, <0.5..1.5>, 0)",
    "knuckle": "BoxCollider(<size>) | SphereCollider(<0.1..0.3>) | Mesh(<solid>)",
    "stops": "None | (<-2..0>, <0..2>) | (0, <length>) | (-7.0, 9.0)",
    "angles": "<share> | <share> | <target> | [<real>] | (<share>, <target>)",
    "joints": "None | ['arm'] | ('hand', 'arm')",
    "link": "'arm' | 'hand' | <RigidBody>",
    "against": "'colliders' | 'meshes'",
    "pixels": "(2, 2) | (3, 1)",
    "segments": "2 | 4",
    "thinness": "0.01 | 0.03",
    "sheet": "PlaneGeometry(<length>, <length>, (2, 2)) | MeshGeometry(<corners>, <faces>)",
    "lump": "BoxGeometry(<length>, <length>, <length>) | MeshGeometry(<corners>, <faces>)",
    "modulus": "1e4 | 1e6",
    "cell": "1 | 2",
    "particles": "0 | -1 | [0, 1] | slice(None)",
}

# At the edge of what docs/limits.md allows, or degenerate. Most of these are accepted.
EXTREME = {
    "real": "1e-300 | 1e7 | -1e7 | pi | -0.0",
    "length": "1e-6 | 1e-3 | 1e3 | 1e7",
    "distance": "0 | 1e-30 | 1e15",
    "coordinate": "1e9 | -1e9 | 2e4 | 1e-40",
    "position": "(0, 0, 0) | (1e9, 1e9, 1e9) | (0, -1e9, 0) | (0, -5, 0)",
    "offset": "(1e7, 0, -1e7) | (0, 1e3, 0) | (1e9, 0, 0) | (1e-30, 0, 0)",
    "direction": "(1e-300, 0, 0) | (1e15, -1e15, 1e15) | (1e-30, -1, 0) | (5e-324, 5e-324, 0)",
    "speed": "1e6 | -1e6 | 3e3 | 1e-30",
    "push": "1e15 | -1e15 | 1e8 | 1e-40",
    "gravity": "(1e6, -1e6, 1e6) | (0, 9.81, 0) | (0, -1e-30, 0) | (1e-300, 0, 0)",
    "quaternion": "(1e-300, 0, 0, 0) | (1e15, 1e15, 0, -1e15) | (0, 0, 0, -1)",
    "factor": "0 | 1e9 | -1e9 | 1e-9 | 1e-3 | 1e3 | 1e-200 | 1e-320",
    "mass": "1e-12 | 1e15 | inf | 1e-4 | 1e7",
    "moment": "1e-18 | 1e15 | inf",
    "coefficient": "1e6 | 1e-40 | 1e3",
    "density": "0 | 1e15 | 1e-30",
    "approximation": "'trimesh' | " * 7 + "'convex_decomposition'",  # which is slow
    "mask": "0 | 1 << 31",
    "heights": "[[1e7, -1e7], [-1e7, 1e7]] | np.zeros((1, 3)) | np.full((4, 2), 1e-30)",
    "corners": """[(0, 0, 0)] * 4 | [(0, 0, 0), (1, 0, 0), (2, 0, 0), (3, 0, 0)]
        [(0, 0, 0), (1, 0, 0), (0, 0, 1), (1, 0, 1)]
        [(0, 0, 0), (1, 0, 0), (0, 0, 1), (1, 1e-7, 1)]""",
    "faces": "[(0, 0, 0)] | [(0, 1, 2), (0, 1, 2), (2, 1, 0)] | [(0, 1, 4)] | [(0, 1, 2)]",
    "gain": "0 | 1e15 | 1e-30 | 1e8",
    "strength": "0 | 1e15 | 1e-30",
    "limits": """(0, 0) | (-pi, pi) | (-inf, inf) | (1e9, 1e9) | (-1e9, 1e9) | (100, 101)
        (0, 1e-30)""",
    "stops": "(0, 0) | (-inf, inf) | (1e9, 1e9) | (-1e9, 1e9) | (100, 101) | (0, 1e-30)",
    "joints": "[] | ['arm'] * 2 | iter(['hand'])",
    "range": "(0, 0) | (1e9, 1e9) | (1e9, inf) | (0, 1e-30)",
    "segments": "1 | 10**6",
    "thinness": "1e-6 | 5",
    "modulus": "1e-6 | 1e12",
    "swing": "0 | pi | 1e-30",
    "target": "1e6 | -1e6 | 1e9 | 1e15",
    "stature": "2000 | 0.02 | 0.6",
    "girth": "0.01 | 0.9 | 1000",
    "slope": "0 | 1.55",
    "tuning": """mass=0.01 | mass=1e7 | inertia=(1e-9, 1e-9, 1e-9) | inertia=(1e12, 1, 1e12)
        wheelbase=100 | track=1e-3 | track=100 | front_axle_distance=1e-3 | wheel_radius=1e-3
        wheel_radius=100 | wheel_inertia=1e-9 | wheel_inertia=1e9 | center_of_mass_height=100
        suspension_travel=1e-3 | suspension_travel=100 | spring_rate=1e-9 | spring_rate=1e9
        bump_damping=1e9 | rebound_damping=1e9 | bump_damping=0, rebound_damping=0
        anti_roll_rate=1e9 | brake_torque=1e9 | brake_torque=0 | peak_torque=1e9 | peak_torque=0
        engine_inertia=1e-9 | engine_inertia=1e9 | idle_rpm=1, redline_rpm=3 | redline_rpm=1e6
        gear_ratios=(1e3, 0.01) | final_drive=1e3 | shift_time=0 | max_steering_angle=1.5
        drag_area=1e3 | downforce_area=(1e3, -1e3) | tyre_friction=10 | rolling_resistance=1
        axles=(Axle(1e-9, 0, 1, 1e9), Axle(-1e-9, 100, -1)) | axles=(Axle(100), Axle(-100, 1e-3))
        axles=(Axle(1, 0, 1, 1), Axle(0, 0), Axle(-1, 0))""",
    "surface": "Surface(0.001, 0, 0) | Surface(10, 100, 1)",
    "fixed_delta": "1e-6 | 1 | 0.25",
    "iterations": "40",
    "sleep": "SleepSettings(1e6, 1e6, 1e-6) | SleepSettings(0, 0, 1e6)",
    "count": "0 | np.int8(3) | 100",
    "delta": "1e15 | 1e-300 | 10",
    "world": "elsewhere | None",
    "bodies": "[] | [<RigidBody>] * 2",
    "nodes": "() | [<Node>] * 2",
    "rays": "np.zeros((0, 3)) | np.ones((300, 3)) | np.ones((3, 2)).T",
    "out": """np.zeros((1, 3)) | np.zeros((2, 4, 4), 'f4') | np.zeros((2, 3), int)
        np.zeros((3, 2)).T""",
}

# Wrong nearly everywhere.
HOSTILE = """nan | inf | -inf | 1e38 | -1e38 | 1e300 | 10**400 | 2**64 | -1 | 0 | None | True | 1j
    'x' | '' | 'xyz' | '\\ud800' | b'abc' | () | [] | dict() | dict(x=1, y=2, z=3) | set([1, 2, 3])
    object() | str | iter([1, 2, 3]) | range(3) | Fraction(1, 3) | Decimal(1) | np.float16(1)
    (nan, 0, 0) | (0, inf, 0) | (0, 0, 1e38) | (10**400, 0, 0) | (0, 0, 0) | (1, 2) | (2, 1)
    (nan, nan) | (0, 0, 0, 0) | (0, nan, 0, 1) | (1, 2, 3, 4, 5) | ('1', '2', '3') | (None, 0, 0)
    (True, False, True) | [[1, 2, 3], [4, 5]] | [[1, 2, 3]] | [[]] | [None] | np.array(1.0)
    np.array([nan, 0, 0]) | np.zeros((3, 1)) | np.zeros((3, 3)) | np.zeros((4, 4)) | np.zeros(0)
    np.full((4, 4), nan) | np.full((2, 3), inf) | np.eye(4) * 2 | np.eye(4) * 1e38
    np.ones(3, bool) | np.float16('inf')
    np.ones(3, complex) | np.array([1, None, 2]) | np.array(['a', 'b', 'c']) | np.float32('nan')
    Pose((1, 2, 3)).matrix.T | Pose() | world | stranger | ghost | [stranger] | [ghost] | <Node>"""

USUAL = {kind: _options(text) for kind, text in USUAL.items()}
EXTREME = {kind: _options(text) for kind, text in EXTREME.items()}
HOSTILE = _options(HOSTILE)
