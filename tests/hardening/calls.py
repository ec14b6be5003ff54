"""The calls that the state machine makes, as templates of Python source.

values.py explains the slots. One that names a class takes an existing object, and `$name` is a new
variable. "; " separates calls, so that each can be refused on its own.
"""

_PLACED = "quaternion=<quaternion>?, scale=<scale>?"
_BODY = f"world=<world>, position=<position>, {_PLACED}"
_TUNED = (
    "mass=<mass>?, material=<material>?, collision_groups=<groups>?, ccd=<ccd>?, "
    "linear_damping=<coefficient>?, angular_damping=<coefficient>?, gravity_scale=<real>?, "
    "can_sleep=<flag>?, lock_translation=<locks>?, lock_rotation=<locks>?, enabled=<flag>?"
)
_MESHED = "type=<type>?, colliders=<automatic>?"
_PART = "position=<offset>?, quaternion=<quaternion>?, collision_groups=<groups>?"
_JOINT = (
    "frame0=<frame>?, frame1=<frame>?, position=<position>?, collide_connected=<flag>?, "
    "enabled=<flag>?, break_force=<strength>?, break_torque=<strength>?, measure=<flag>?"
)
_FILTER = "collision_groups=<groups>?, exclude_bodies=<bodies>?, include_triggers=<flag>?"
_FIELD = (
    "gravity=<gravity>?, pull=<speed>, pull_radius=<length>?, replace_gravity=<flag>?, "
    "wind=<velocity>?"
)
_FLUID = "density=<density>, drag=<coefficient>?, flow=<velocity>?"
_DRIVE = (
    "$drive = JointDrive(<gain>, <gain>, max_force=<gain>?, model=<model>?); "
    "$drive.set_target(position=<target>?, velocity=<speed>?, effort=<push>?)"
)
_SOLIDS = [
    f"$part = BoxCollider(<size>, {_PART}, scale=<scale>?)",
    f"$part = SphereCollider(<length>, {_PART})",
    f"$part = CapsuleCollider(<length>, <length>, {_PART})",
    f"$part = CylinderCollider(<length>, <length>, {_PART})",
    f"$part = ConeCollider(<length>, <length>, {_PART})",
    f"$part = MeshCollider(<solid>, {_PART}, scale=<scale>?)",
]
_MESH = f"$part = Mesh(<solid>, color=<color>?, position=<offset>?, {_PLACED})"
_SURFACES = [
    "$part = PlaneCollider(material=<material>?, quaternion=<quaternion>?)",
    "$part = HeightFieldCollider(<heights>, <extent>, material=<material>?)",
    "$part = MeshCollider(<geometry>, <approximation>, material=<material>?)",
    "$part = Mesh(<geometry>, collide=<flag>?)",
]


def _rows(kind):
    return f"[<{kind}>] * len($batch)"


WORLD = (
    "world = RapierWorld(gravity=<gravity>?, fixed_delta=<fixed_delta>?, max_substeps=<count>?, "
    "solver_iterations=<iterations>?, sleep=<sleep>?, threads=<threads>?)"
)

# What every scene has: another world's body and a disposed one, to pass by mistake, and a floor.
PROPS = (
    "stranger = RigidBody(mass=1, inertia=1, world=elsewhere); "
    "ghost = RigidBody(world=world); ghost.dispose(); $scene = Scene(); "
    "$floor = RigidBody(type='static', world=world, position=(0, -0.5, 0), material=<material>?); "
    "$floor.add(BoxCollider((60, 1, 60))); $scene.add($floor)"
)

BODIES = [
    *(f"{part}; $body = RigidBody({_BODY}, {_TUNED}); $body.add($part)" for part in _SOLIDS),
    *(f"{part}; $body = RigidBody({_BODY}, type=<type>); $body.add($part)" for part in _SOLIDS),
    *[f"{_MESH}; $body = RigidBody({_BODY}, {_MESHED}); $body.add($part)"] * 4,
    *(
        f"{part}; $body = RigidBody(world=<world>, type='static', {_PLACED}); $body.add($part)"
        for part in _SURFACES
    ),
    f"$body = RigidBody({_BODY}, mass=<mass>, inertia=<inertia>, center_of_mass=<offset>?)",
]

PARTS = [
    *(f"{part}; <holder>.add($part)" for part in (*_SOLIDS, _MESH, _MESH, *_SURFACES)),
    f"$group = Group(position=<offset>?, {_PLACED}); $group.add(<child>)",
    f"$group = Group(position=<offset>?, {_PLACED}); <holder>.add($group)",
    "$group = Node(name=<locks>, visible=<flag>); $group.attach(<child>)",
    "<Collider>.set_material(<material>)",
    "<Collider>.set_collision_groups(<groups>)",
    "<Collider>.set_enabled(<flag>)",
    "<BoxCollider>.resize(size=<size>)",
    "<SphereCollider>.resize(radius=<length>)",
    "<CapsuleCollider>.resize(radius=<length>?, height=<length>?)",
    "<CylinderCollider>.resize(radius=<length>?, height=<length>?)",
    "<ConeCollider>.resize(radius=<length>?, height=<length>?)",
    "<HeightFieldCollider>.resize(heights=<heights>?, size=<extent>?)",
    "<MeshCollider>.set_geometry(<geometry>, approximation=<approximation>?)",
    "<Mesh>.geometry = <geometry>",
    "<Mesh>.collide = <flag>",
    "<Mesh>.color = <color>",
]

# The other triggers are small, and seldom entered.
ROOM = "$trigger = Trigger().add(BoxCollider((9, 9, 9))); $trigger.on_enter(<listener>)"
TRIGGERS = [
    *(
        f"{part}; $trigger = Trigger({_BODY}, collision_groups=<groups>?); $trigger.add($part); "
        "$trigger.on_enter(<listener>); $trigger.on_exit(<listener>)"
        for part in _SOLIDS
    ),
    "<RigidBody>.add(<Trigger>)",
    "<Trigger>.set_enabled(<flag>)",
    "<Trigger>.set_collision_groups(<groups>)",
    "<Trigger>.overlaps(<RigidBody>)",
    *(
        f"$trigger = {kind}, {_BODY}, collision_groups=<groups>?){more}"
        for kind in (f"ForceField({_FIELD}", f"Water({_FLUID}")
        for more in ("", "; $part = BoxCollider((<2..9>, <2..9>, <2..9>)); $trigger.add($part)")
    ),
    f"<ForceField>.set_field({_FIELD})",
    f"<Water>.set_fluid({_FLUID})",
    "<Water>.get_submerged_volume(<RigidBody>), <RigidBody>.get_gravity()",
]

JOINTS = [
    f"$joint = {kind}(<anchor>, <moving>, {options}{_JOINT}); $joint.on_break(<listener>){more}"
    for kind, options, more in [
        ("FixedJoint", "", ""),
        ("RevoluteJoint", "axis=<axis>?, limits=<limits>?, ", ""),
        ("RevoluteJoint", "axis=<axis>?, ", f"; {_DRIVE}; $joint.set_drive($drive)"),
        ("PrismaticJoint", "limits=<limits>, ", f"; {_DRIVE}; $joint.set_drive($drive)"),
        ("SphericalJoint", "axis=<axis>?, swing_limit=<swing>, twist_limits=<limits>?, ", ""),
        ("DistanceJoint", "limits=<range>?, ", ""),
        ("DistanceJoint", "limits=<range>, ", f"; {_DRIVE}; $joint.set_drive($drive)"),
        ("PulleyJoint", "pulley0=<position>, pulley1=<position>, ratio=<length>?, ", ""),
        (
            "RevoluteJoint",
            "axis=<axis>?, ",
            "; $gear = PrismaticJoint(<anchor>, <moving>); $gear.set_mimic($joint, <real>)",
        ),
        ("GenericJoint", "dofs=dict([(<dofs>, <freedom>), (<dofs>, <freedom>)]), ", ""),
        (
            "GenericJoint",
            "dofs=dict(rot_y='free', trans_x=<freedom>, rot_x=<freedom>?), ",
            f"; {_DRIVE}; $joint.set_drive('rot_y', $drive)",
        ),
    ]
]

JOINT_EDITS = [
    "<Joint>.set_enabled(<flag>)",
    "<Joint>.set_collide_connected(<flag>)",
    "<Joint>.set_break_thresholds(force=<strength>?, torque=<strength>?)",
    "<Joint>.set_frames(frame0=<frame>?, frame1=<frame>?)",
    "<Joint>.repair()",
    "<RevoluteJoint>.set_state(position=<target>?, velocity=<speed>?)",
    "<PrismaticJoint>.set_state(position=<share>, velocity=<speed>?)",
    "<Joint>.body1.add(<Joint>)",
    "<RevoluteJoint>.set_limits(<limits>)",
    "<PrismaticJoint>.set_limits(<limits>)",
    "<DistanceJoint>.set_limits(<range>)",
    "<RevoluteJoint>.set_mimic(<RevoluteJoint>, multiplier=<real>?, offset=<target>?)",
    "<RevoluteJoint>.set_mimic(<PrismaticJoint>, <factor>)",
    "<PrismaticJoint>.set_mimic(None)",
    "<PulleyJoint>.set_pulleys(pulley0=<position>?, pulley1=<position>?, ratio=<length>?)",
    "<SphericalJoint>.set_limits(swing_limit=<swing>?, twist_limits=<limits>?)",
    "<GenericJoint>.set_limits(<dofs>, <freedom>)",
    "<GenericJoint>.get_state(<dof>)",
    "<GenericJoint>.get_drive(<dof>)",
    f"{_DRIVE}; <GenericJoint>.set_drive(<dof>, $drive)",
    f"{_DRIVE}; <PrismaticJoint>.set_drive($drive)",
    "<RevoluteJoint>.set_drive(None)",
    "<RevoluteJoint>.set_drive(<JointDrive>)",
    "<JointDrive>.set_target(position=<target>?, velocity=<speed>?, effort=<push>?)",
    "<JointDrive>.set_gains(stiffness=<gain>?, damping=<gain>?, max_force=<strength>?)",
    "<JointDrive>.clear_target()",
]

CHARACTERS = [
    "$walker = Character(world=<world>, position=<position>, radius=<girth>?, height=<stature>?, "
    "step_height=<share>?, max_slope=<slope>?, mass=<mass>?, strength=<gain>?, "
    "acceleration=<strength>?, air_acceleration=<strength>?, up_direction=<direction>?, "
    "lock_translation=<locks>?, gravity_scale=<real>?, quaternion=<quaternion>?); "
    "$walker.move(<velocity>)",
    "<Character>.set_acceleration(<strength>)",
    "<Character>.set_air_acceleration(<strength>)",
    "<Character>.set_up_direction(<direction>)",
    "<Character>.set_up_direction(None)",
    "<Character>.move(<velocity>)",
    "<Character>.jump(<gain>)",
    "<Character>.set_height(<stature>)",
]

VEHICLES = [
    "$car = Vehicle(<definition>, world=<world>, position=(<coordinate>, 0, <-6..6>), up=<up>?, "
    "anti_lock_brakes=<flag>?, traction_control=<flag>?, ccd=<ccd>?, quaternion=<quaternion>?); "
    "$wheel = $car.wheels[1]; $car.set_input(<share>, steering=<-1..1>?)",
    "<Vehicle>.set_input(<share>, brake=<share>?, steering=<-1..1>?, handbrake=<share>?)",
    "<Vehicle>.set_gear(<gear>)",
    f"{_MESH}; <Wheel>.add($part)",
    "world.set_surfaces(dict(ice=<surface>, jelly=<surface>?))",
]

SETTINGS = [
    *["<RigidBody>.set_type(<type>)", "<RigidBody>.set_enabled(<flag>)"] * 3,
    "<RigidBody>.set_mass(mass=<mass>?, center_of_mass=<offset>?, inertia=<inertia>?)",
    "<RigidBody>.set_mass(<mass>, <offset>, (<moment>, <moment>, <moment>), <quaternion>)",
    "<RigidBody>.set_mass(None, None, None)",
    "<RigidBody>.set_material(<material>)",
    "<RigidBody>.set_collision_groups(<groups>)",
    "<RigidBody>.set_linear_damping(<coefficient>)",
    "<RigidBody>.set_angular_damping(<coefficient>)",
    "<RigidBody>.set_gravity_scale(<coefficient>)",
    "<RigidBody>.set_ccd(<ccd>)",
    "<RigidBody>.set_ccd('speculative', <length>)",
    "<RigidBody>.set_locks(translation=<locks>?, rotation=<locks>)",
    "<RigidBody>.set_constant_force(force=<force>, torque=<force>?)",
    "<RigidBody>.ignore_collisions(<RigidBody>, ignore=<flag>?)",
    "<RigidBody>.velocity = <velocity>",
    "world.set_gravity(<gravity>)",
]

COMMANDS = [
    *["<moving>.set_velocity(linear=<velocity>, angular=<velocity>?, wake=<flag>?)"] * 2,
    "<RigidBody>.set_velocity(angular=<velocity>)",
    "<RigidBody>.apply_force(<force>, point=<position>?, wake=<flag>?)",
    "<RigidBody>.apply_impulse(<force>, point=<position>?, wake=<flag>?)",
    "<RigidBody>.apply_torque(<force>, wake=<flag>?)",
    "<RigidBody>.apply_angular_impulse(<force>, wake=<flag>?)",
    "world.explode(<position>, <1..9>, <push>, line_of_sight=<flag>?, exclude_bodies=<bodies>?)",
    "<RigidBody>.clear_forces()",
    "<RigidBody>.sleep()",
    "<RigidBody>.wake()",
    "<RigidBody>.teleport(<pose>, wake=<flag>?)",
    "<RigidBody>.teleport(position=<position>, quaternion=<quaternion>?)",
    "<kinematic>.set_kinematic_target(<pose>)",
    "<kinematic>.set_kinematic_target(position=<position>?, quaternion=<quaternion>)",
]

GRAPH = [
    *["<holder>.add(<child>)", "<holder>.attach(<child>)"] * 2,
    "<holder>.add(<child>, <child>)",
    "<kinematic>.attach(<kinematic>)",
    "<moving>.attach(<kinematic>)",
    "<holder>.remove(<child>)",
    "$holder = <child>.parent; $holder and $holder.remove(*$holder.children)",
    "$child = <Node>; $child.parent and $child.parent.remove($child)",
    "<child>.position = <position>",
    "<holder>.position.y = <coordinate>",
    "<kinematic>.position += (0.1, 0, 0)",
    "<child>.quaternion = <quaternion>",
    "<child>.scale = <scale>",
    "<Group>.scale = <scale>",
    "<Node>.visible = <flag>",
    "<Node>.set_enabled(<flag>)",
    "<Group>.set_enabled(<flag>)",
    "<Node>.name = <locks>",
    "<RigidBody>.scale = <scale>",
    "<holder>.add(<child>, index=<id>)",
    "<holder>.attach(<child>, index=<id>)",
    "<child>.look_at(<position>, up=<direction>?)",
    "<Node>.cargo = [<Node>, dict(at=<position>, rows=<heights>), <pose>]",
    "$copy = <holder>.clone(world=elsewhere, enabled=<flag>?)",
    "$copy = <holder>.clone(enabled=<flag>)",
    "$copy = <child>.clone(); $below = [*$copy.traverse()][-1]",
    "$copy = <holder>.clone(); $below = [*$copy.traverse()][-1]",
]

DISPOSALS = [
    call.format(kind)
    for kind in ("moving", "RigidBody", "Collider", "Joint", "Trigger", "Group", "Articulation")
    for call in ("<{}>.dispose()", "interrupted(<{}>.dispose)")
]

BATCHES = [
    f"$batch = {source}; $batch.{call}"
    for source in ("world.batch(<bodies>)", "<BodyBatch>")
    for call in [
        "get_positions(out=<out>)",
        "get_quaternions(out=np.zeros((len($batch), 4)))",
        "get_linear_velocities(out=<out>)",
        "get_angular_velocities()",
        "get_matrices(<flag>, out=<out>)",
        f"apply_forces({_rows('force')}, wake=<flag>?)",
        f"apply_impulses({_rows('force')})",
        "apply_impulses(<rays>)",
        f"apply_torques({_rows('force')})",
        f"set_velocities({_rows('velocity')}, {_rows('velocity')})",
        f"teleport({_rows('position')}, {_rows('quaternion')})",
        f"teleport({_rows('offset')})",
    ]
]

READS = [
    f"world.raycast(<position>, <direction>, max_distance=<distance>?, {_FILTER})",
    f"world.raycast_all(<position>, <direction>, <distance>, max_hits=<count>?, {_FILTER})",
    f"world.raycast_many(<rays>, <direction>, max_distance=<distance>?, {_FILTER})",
    f"world.shape_cast(<solid>, <pose>, <direction>, max_distance=<distance>?, {_FILTER})",
    f"world.shape_cast_all(<geometry>, <position>, <direction>, <distance>, {_FILTER})",
    f"world.overlap(<solid>, <pose>, {_FILTER})",
    f"world.overlap(<RigidBody>, max_hits=<count>?, {_FILTER})",
    f"world.raycast_all(<position>, <direction>, against='meshes', {_FILTER})",
    "world.raycast_many(<rays>, <direction>, against='meshes')",
    "<RigidBody>.distance_to(<RigidBody>)",
    "<geometry>.get_mass_properties(<density>)",
    "world.find(<Node>.path)",
    f"world.overlap_point(<position>, {_FILTER})",
    f"world.closest_point(<position>, max_distance=<distance>?, {_FILTER})",
    "world.render_matrices(<nodes>, out=<out>?)",
    "world.debug_lines()",
    "world.get_energy(), world.get_momentum(about=<position>?)",
    "world.get(<id>)",
    "<RigidBody>.velocity_at(<position>)",
    "<Node>.local_to_world(<position>), <Node>.world_to_local(<position>), <Node>.find(<locks>)",
    "Mesh(<geometry>).geometry.normals",
    "get_default_world() is elsewhere",
]

MATH = [
    "split_transform(<Node>.matrix_world), split_transform(Matrix44.from_scale(<size>))",
    "(Pose(<position>, <quaternion>) * <Node>.world_pose).inverse().apply(<position>)",
    "Pose.from_matrix(<Node>.matrix_world), Quaternion.from_matrix(<Node>.matrix)",
    "Quaternion.from_axis(<velocity>), Quaternion.from_eulers(<velocity>)",
    "Quaternion.from_forward(<direction>, <direction>).to_eulers('YXZ')",
    "Quaternion.from_to(<direction>, <direction>).angle_to(<quaternion>)",
    "<Node>.quaternion.slerp(<quaternion>, <share>), <Node>.quaternion.power(<real>)",
    "Matrix44.from_quaternion(<quaternion>) * Matrix44.from_translation(<position>)",
    "Matrix44.look_at(<position>, <position>, <direction>), <Node>.matrix_world.inverse",
]

FILES = [
    "save_gltf(<holder>, folder / 'a.glb'); $loaded = load_gltf(folder / 'a.glb', world=<world>)",
    "save_usd(<holder>, folder / 'a.usda'); $loaded = load_usd(folder / 'a.usda', world=<world>)",
    "save_gltf(<Node>, folder / 'c.glb'); "
    "$level = load_gltf(folder / 'c.glb', colliders=<level>, world=<world>)",
    "save_gltf(<Node>, folder / 'b.gltf'); load_geometry(folder / 'b.gltf').vertices",
]

RAGDOLLS = [
    *[
        "$doll = load_ragdoll(figure, bones=<bones>?, mass=<mass>?, swing_limit=<swing>?, "
        "twist_limits=<limits>?, world=<world>); $doll.position = <position>; "
        "$limb = $doll.find('s0')"
    ]
    * 2,
    "<Ragdoll>.set_pose(<Ragdoll>.get_skin_matrices() @ Pose(<position>, <quaternion>).matrix)",
    "<Ragdoll>.set_pose([Pose(<position>).matrix, <Node>.matrix_world, <Node>.matrix])",
    "$copy = <Ragdoll>.clone(enabled=<flag>?)",
]


def _link(name, above, kind, options=""):
    return (
        f"; ${name} = RigidBody(world=<world>, name='{name}', position=<reach>, mass=<mass>?, "
        f"quaternion=<quaternion>?); ${name}.add(<knuckle>); ${name}joint = {kind}({above}, "
        f"${name}, {options}name='{name}', position=<offset>?, collide_connected=<flag>?); "
        f"$robot.add(${name}, ${name}joint)"
    )


_ROBOT = f"$robot = Articulation({_BODY}, self_collision=<flag>?)"
_BASE = "; $base = RigidBody(world=<world>, type=<base>); $base.add(<knuckle>); $robot.add($base)"
_STOPS = "axis=<axis>?, limits=<stops>?, "
_DYNAMICS = (
    "set_dynamics(damping=<coefficient>?, friction=<coefficient>?, armature=<coefficient>?, "
    "stiffness=<gain>?, rest_position=<target>?, velocity_limit=<gain>?)"
)
_GAINS = "set_gains(stiffness=<gain>, damping=<gain>, max_force=<strength>?, joints=<joints>?)"
_TARGETS = (
    "set_targets(positions=<angles>?, velocities=<speed>?, efforts=<push>?, joints=<joints>?)"
)

ROBOTS = [
    _ROBOT + base + _link("arm", above, "RevoluteJoint", _STOPS) + hand + more
    for base, above in (("", "None"), (_BASE, "$base"), (_BASE, "$base"))
    for hand in [
        _link("hand", "$arm", "RevoluteJoint", _STOPS),
        _link("hand", "$arm", "RevoluteJoint") + "; $handjoint.set_mimic($armjoint, <real>)",
        _link("hand", "$arm", "PrismaticJoint", _STOPS) + "; $arm.add($hand)",
        _link("hand", "$arm", "RevoluteJoint") + "; $arm.set_mass(0, inertia=0)",
        _link("hand", "$arm", "SphericalJoint") + _link("tip", "$hand", "FixedJoint"),
    ]
    for more in (f"; $armjoint.{_DYNAMICS}", f"; $robot.{_GAINS}; $robot.{_TARGETS}")
]

ROBOT_CALLS = [
    *(
        f"{robots}.{call}"
        for robots in ("<Articulation>", "<Articulation>", "<ArticulationBatch>")
        for call in [
            "set_state(positions=<angles>, velocities=<speed>?, joints=<joints>?)",
            "set_state(velocities=<angles>)",
            _GAINS,
            _TARGETS,
            "clear_targets(joints=<joints>?)",
            "get_efforts(<joints>)",
        ]
    ),
    "<Articulation>.jacobian(<link>, point=<offset>?, positions=<angles>?)",
    "<Articulation>.mass_matrix(<angles>)",
    "<Articulation>.inverse_dynamics(positions=<angles>?, velocities=<speed>?, "
    "accelerations=<push>?)",
    "<Articulation>.solve_ik(<link>, <position>, quaternion=<quaternion>?, point=<offset>?, "
    "start=<angles>?)",
    *["<Articulation>.set_enabled(<flag>)", f"<RevoluteJoint>.{_DYNAMICS}"] * 2,
    f"<PrismaticJoint>.{_DYNAMICS}",
    "<RigidBody>.set_mass(0)",
    "<Articulation>.position = <position>",
    "<Articulation>.scale = <scale>",
    "<Articulation>.add(<child>)",
    "<holder>.attach(<Articulation>)",
    "$copy = <Articulation>.clone(enabled=<flag>?); $copy.position = <position>",
    "$robots = ArticulationBatch([<Articulation>])",
    "$robots = ArticulationBatch(world.articulations[-2:])",
    "<ArticulationBatch>.get_link_poses(<link>), <ArticulationBatch>.get_link_velocities(<link>)",
    "<ArticulationBatch>.read('sensor')",
]

SENSORS = [
    f"$sensor = {sensor}name='sensor', position=<offset>?, {_PLACED}); {holder}.add($sensor)"
    for holder in ("<RigidBody>", "<holder>")
    for sensor in [
        "Imu(",
        "Lidar([<direction>, <direction>], max_distance=<distance>?, against=<against>?, ",
        "DepthCamera(<pixels>, fov_y=<slope>?, max_distance=<distance>?, against=<against>?, ",
    ]
]

LISTENERS = [
    *(
        f"$stop = {source}.on_{event}(<listener>)"
        for source, events in [
            ("<moving>", ("contact_begin", "contact_stay", "contact_end", "sleep", "wake")),
            ("world", ("before_step", "after_step", "contact_begin")),
        ]
        for event in events
    ),
    "<subscription>()",
]

TIME = [
    *["world.step(<count>)"] * 3,
    "world.update(<delta>); world.update(<delta>); world.update(<delta>)",
    "world.update(<0.0..0.03>); world.update(<0.0..0.6>); world.update(<0.0..0.03>)",
    "world.run_until(lambda: world.step_count % 7 == 0, <timeout>)",
    "world.run_until_rest(<timeout>)",
    "interrupted(world.update, 0)",
]

REWINDS = [
    "world.reset()",
    "world.shift_origin(<position>)",
    "$saved = world.snapshot(); world.shift_origin(<velocity>); world.restore($saved)",
    *["$saved = world.snapshot()", "world.restore(<bytes>)"] * 2,
    "$saved = world.snapshot(); world.step(<count>); world.restore($saved)",
    "world.restore(<bytes>.replace(b'kind', b'kine')[:400])",
    "$saved = elsewhere.snapshot()",
    "interrupted(world.reset)",
    "$saved = world.snapshot(); world.step(2); interrupted(world.restore, $saved)",
]

# The session checks each of these against another process, or against the first play.
SAVES = ["world.save(folder / 'world')"]
PLAYS = ["world.begin_play()", "world.end_play()", "world.end_play(); world.begin_play()"]

# The snapshot is taken while some of a step's events have yet to go out.
OWED = [
    f"$stop = {source}(listener('$saved = world.snapshot()')); world.step(<count>); $stop(); "
    "world.restore($saved); world.step(2)"
    for source in ("<Trigger>.on_enter", "world.on_contact_begin", "<moving>.on_contact_stay")
]

COPIES = ["move_to_copy('pickle')", "move_to_copy('deepcopy')", "copy.deepcopy(world).checksum()"]

_MATTER = (
    f"{_BODY}, mass=<mass>?, material=<material>?, collision_groups=<groups>?, color=<color>?, "
    "linear_damping=<coefficient>?, gravity_scale=<real>?, self_collision=<flag>?, "
    "solver_iterations=<iterations>?, can_sleep=<flag>?, enabled=<flag>?"
)
_PLIANT = f"stiffness=<gain>?, bending=<share>?, drag=<coefficient>?, tear_force=<gain>?, {_MATTER}"
_TIE = "$tie = Attachment(<anchor>, {}, <particles>, collide_connected=<flag>?, enabled=<flag>?)"
DEFORMABLES = [
    f"$soft = {kind}{more}"
    for kind in (
        f"Rope([<offset>, <position>], segments=<segments>, radius=<thinness>?, {_PLIANT})",
        f"Cloth(<sheet>, thickness=<thinness>?, {_PLIANT})",
        f"SoftBody(<lump>, youngs_modulus=<modulus>?, cell_size=<cell>, {_MATTER})",
    )
    for more in ("", f"; {_TIE.format('$soft')}; $soft.on_contact_begin(<listener>)")
]

DEFORMABLE_CALLS = [
    *[_TIE.format("<Deformable>")] * 2,
    "<Attachment>.set_enabled(<flag>)",
    "<Attachment>.dispose()",
    "<Attachment>.clone()",
    "<Deformable>.add(<Attachment>)",
    "<holder>.add(<Deformable>)",
    "<Deformable>.position = <position>",
    "<Deformable>.scale = <scale>",
    "$soft = <Deformable>.clone()",
    "<Deformable>.dispose()",
    "<Deformable>.wake()",
    "<Deformable>.set_enabled(<flag>)",
    "<Deformable>.set_material(<material>)",
    "<Deformable>.set_collision_groups(<groups>)",
    "<Deformable>.set_linear_damping(<coefficient>)",
    "<Deformable>.set_gravity_scale(<real>)",
    "<Deformable>.ignore_collisions(<RigidBody>, <flag>)",
    "<Deformable>.ignore_collisions(<Deformable>)",
    "<Deformable>.set_velocities(<velocity>)",
    "<Deformable>.apply_forces(<offset>)",
    "<Deformable>.apply_impulses(<offset>)",
    "<Deformable>.set_positions(<rays>)",
    "$rope = Rope([(0, 1, 0), (1, 1, 0)], segments=2, world=world); $rope.set_positions(np.eye(3))",
    "<Deformable>.on_contact_end(<listener>)",
    *(f"<{kind}>.set_wind(<velocity>)" for kind in ("Rope", "Cloth")),
    *(f"<{kind}>.on_tear(<listener>)" for kind in ("Rope", "Cloth")),
]

EDITS = [BODIES, PARTS, TRIGGERS, JOINTS, JOINT_EDITS, CHARACTERS, VEHICLES, SETTINGS, COMMANDS]
EDITS += [GRAPH, DISPOSALS, BATCHES, READS, MATH, RAGDOLLS, LISTENERS, ROBOTS, ROBOT_CALLS, SENSORS]
EDITS += [DEFORMABLES, DEFORMABLE_CALLS]

# A listener may do anything, though some of it must be refused.
IN_LISTENERS = [*EDITS, DISPOSALS, SETTINGS, GRAPH, TIME + REWINDS + SAVES + PLAYS]
IN_LISTENERS += [["fail()"] * 8 + ["pickle.dumps(world) and None", "world.dispose()"]]
