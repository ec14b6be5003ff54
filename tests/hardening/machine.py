"""The state machine: Hypothesis picks the sort of call and a seed, and an Author writes it."""

import faulthandler
import sys
from collections import Counter
from random import Random
from typing import ClassVar

from hardening import calls
from hardening.author import Author
from hardening.observation import BrokenRuleError, objects_of
from hardening.session import Session, check_reruns, shortest
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, rule

from drawcall_physics import Articulation, Attachment, Deformable, Joint, RigidBody, Trigger

_SEEDS = st.integers(0, 2**64)
_CROWD = 70  # objects; reading more takes too long
_MOST_STEPS = 5000  # in one update; 250,000 steps of a microsecond would pass for a hang
_PATIENCE = 120  # s for one run


def _rule_for(*groups):
    @rule(seed=_SEEDS)
    def call(self, seed):
        self.act(seed, *groups)

    return call


class PhysicsMachine(RuleBasedStateMachine):
    tally: ClassVar = Counter()  # over all runs
    journal = None  # a file that has the present run's lines, in case the process dies

    def __init__(self):
        super().__init__()
        self.session = Session()
        self.failed = False
        self.journal.seek(0)
        self.journal.truncate()
        # Python cannot interrupt native code, so a hang ends the process.
        faulthandler.dump_traceback_later(_PATIENCE, exit=True, file=sys.__stderr__)

    @initialize(
        seed=_SEEDS,
        extreme=st.sampled_from([0.02, 0, 0.1, 0.3]),
        hostile=st.sampled_from([0.02, 0.005, 0.06]),
    )
    def build_scene(self, seed, extreme, hostile):
        self.author = Author(self.session, extreme, hostile)
        self.seed = seed
        self.furnish(Random(seed))
        if seed % 2:
            self.run("world.begin_play()")

    add_body = _rule_for(calls.BODIES)
    edit_parts = _rule_for(calls.PARTS)
    use_trigger = _rule_for(calls.TRIGGERS)
    add_joint = _rule_for(calls.JOINTS)
    edit_joint = _rule_for(calls.JOINT_EDITS, calls.JOINT_EDITS)
    use_character = _rule_for(calls.CHARACTERS)
    use_vehicle = _rule_for(calls.VEHICLES)
    change_settings = _rule_for(calls.SETTINGS, calls.SETTINGS)
    command = _rule_for(calls.COMMANDS, calls.COMMANDS)
    edit_graph = _rule_for(calls.GRAPH, calls.GRAPH)
    dispose = _rule_for(calls.DISPOSALS)
    use_batch = _rule_for(calls.BATCHES)
    read = _rule_for(calls.READS, calls.READS, calls.MATH)
    use_files = _rule_for(calls.FILES)
    use_ragdoll = _rule_for(calls.RAGDOLLS)
    add_robot = _rule_for(calls.ROBOTS, calls.ROBOT_CALLS)
    use_robot = _rule_for(calls.ROBOT_CALLS, calls.ROBOT_CALLS, calls.ROBOT_CALLS)
    add_sensor = _rule_for(calls.SENSORS)
    add_deformable = _rule_for(calls.DEFORMABLES, calls.DEFORMABLE_CALLS)
    use_deformable = _rule_for(calls.DEFORMABLE_CALLS, calls.DEFORMABLE_CALLS)
    listen = _rule_for(calls.LISTENERS)
    pass_time = _rule_for(calls.TIME)
    rewind = _rule_for(calls.REWINDS)
    rewind_to_listener = _rule_for(calls.BODIES, calls.OWED)
    save = _rule_for(calls.SAVES)
    play = _rule_for(calls.PLAYS)
    copy = _rule_for(calls.COPIES)

    def teardown(self):
        try:
            if not self.failed:
                for line in "world.save(folder / 'world')", "world.end_play()":
                    self.run(line)
                self.checked(check_reruns, self.session)
        finally:
            faulthandler.cancel_dump_traceback_later()
            self.tally.update(self.session.tally, runs=1)
            self.session.close()

    def furnish(self, random):
        """A new world with a little of everything in it."""
        variables = self.session.variables
        while "world" not in variables or variables["world"].disposed:
            self.perform(random, [calls.WORLD])
            if "world" in variables and variables["world"].max_substeps > _MOST_STEPS:
                self.run("world.dispose()")
        for group in [calls.PROPS], *[calls.BODIES] * 3, calls.JOINTS, calls.TRIGGERS:
            self.perform(random, group)
        self.perform(random, [calls.ROOM])
        extras = calls.JOINTS, calls.JOINTS, calls.CHARACTERS, calls.VEHICLES, calls.LISTENERS
        robots = [calls.ROBOTS] * random.randrange(2)
        soft = [calls.DEFORMABLES] * random.randrange(2)
        for group in *random.choices(extras, k=3), *robots, *soft, calls.LISTENERS:
            self.perform(random, group)

    def act(self, seed, *groups):
        # Hypothesis repeats seeds, and the same call twice teaches little.
        random = Random(f"{self.seed} {seed} {len(self.session.script)}")
        variables = self.session.variables
        if variables["world"].disposed and random.random() < 0.3:
            self.furnish(random)
        if len(objects_of(variables)) > _CROWD:
            groups = [random.choice([calls.SETTINGS, calls.COMMANDS, calls.READS, calls.REWINDS])]
        for group in groups:
            self.perform(random, group)
        if random.random() < 0.3:
            self.perform(random, calls.TIME)

    def perform(self, random, templates):
        for line in self.author.write(random, templates):
            error = self.run(line)
            if templates is calls.TIME and random.random() < 0.9:
                self.mend(getattr(error, "node", None))

    def mend(self, node):
        """Dispose what cannot be prepared, as a user would, or no more time would pass."""
        while not isinstance(
            node, RigidBody | Trigger | Joint | Articulation | Deformable | Attachment
        ):
            if node is None:
                return
            node = node.parent
        if node.world is self.session.variables["world"] and not node.disposed:
            if self.run(f"world.get({node.id}).dispose()") and not node.disposed:
                self.mend(node.parent)  # a prepared tree goes only as a whole
            else:
                self.mend(getattr(self.run("world.update(0)"), "node", None))

    def run(self, line):
        print(line, file=self.journal, flush=True)
        return self.checked(self.session.run, line)

    def checked(self, action, argument):
        try:
            return action(argument)
        except BrokenRuleError as failure:
            faulthandler.cancel_dump_traceback_later()
            self.failed = True
            self.explain(failure)
            raise

    def explain(self, failure):
        script = shortest(self.session.script, failure)
        failure.add_note("\n    ".join(["To see it again, give session.play:", *script]))
