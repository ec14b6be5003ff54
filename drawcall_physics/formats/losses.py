"""What every writer does with the parts of a scene that its format cannot hold."""

from drawcall_physics.errors import warn
from drawcall_physics.formats.findings import listed
from drawcall_physics.scene.node import Node

SWITCHED_OFF = "what is disabled or broken is saved without its physics"
STILL = "a deformable is saved as a still mesh, without its attachments"


class Losses:
    """Gathers them for one file, for one warning about each kind."""

    def __init__(self) -> None:
        self._losses: dict[str, dict[Node, None]] = {}
        self._withheld: dict[str, dict[Node, None]] = {}

    def lose(self, what: str, node: Node) -> None:
        """Note that the file will differ from the scene at `node`, as the sentence `what` says."""
        self._losses.setdefault(what, {})[node] = None

    def withhold(self, what: str, node: Node) -> None:
        """The same for what only our own list of the nodes holds."""
        self._withheld.setdefault(what, {})[node] = None

    def withheld(self) -> list[str]:
        return list(self._withheld)

    def warn_of_losses(self, file_name: str) -> None:
        """Warn once of each kind of loss, naming the nodes."""
        others = {
            f"other programs will not see all of it, as {what}": nodes
            for what, nodes in self._withheld.items()
        }
        for what, nodes in (self._losses | others).items():
            warn(f"Saving {file_name}: {what}: {listed(nodes, lambda node: node.path)}.")
