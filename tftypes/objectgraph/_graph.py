"""`ObjectGraph`: a model's objects as numbered nodes, with the values that go with them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from tftypes._objects.graph.contents import Contents
from tftypes._objects.graph.nodes import ConcreteFunction, Node
from tftypes._objects.graph.order import creation_order
from tftypes._objects.graph.paths import Paths
from tftypes._objects.graph.rules import Problem
from tftypes._objects.live.restore import restore
from tftypes._objects.live.survey import Survey
from tftypes._objects.values import Constant
from tftypes._types.errors import FormatError
from tftypes.objectgraph._restore_into import RestoreReport, restore_into


@dataclass(eq=False, repr=False)
class ObjectGraph:
    """The objects of a model. A node's id is its position in `nodes`, and the root comes first."""

    nodes: Sequence[Node]
    concrete_functions: Mapping[str, ConcreteFunction] = field(default_factory=dict)
    """Every trace, by name."""
    values: Mapping[int, Constant] = field(default_factory=dict)
    """The value of each variable and constant, by id."""
    assets: Sequence[Path] = ()
    """The files that asset nodes point to."""
    _saver_keys: Mapping[int, str] = field(default_factory=dict)
    _saver_tensors: Mapping[str, Constant] = field(default_factory=dict)

    def validate(self) -> list[Problem]:
        """Every rule that the graph breaks, with the path of the node that breaks it. Empty for a sound graph."""
        return self._contents().validate()

    def load_order(self) -> list[int]:
        """Every id, each after the nodes that must exist before it is created. Children are attached afterwards.

        Raises:
            FormatError: Those needs form a cycle.
        """
        order, cycles = creation_order(self.nodes, self.concrete_functions)
        if cycles:
            raise FormatError(f"{Paths(self.nodes).text(cycles[0][0])} is part of a dependency cycle")
        return order

    def path(self, node_id: int) -> tuple[str, ...] | None:
        """The names that lead from the root to a node, breadth first. None if none do, as for a slot variable."""
        return self._paths.names(node_id)

    def restore(self) -> Any:
        """Make new objects, with the same sharing and cycles, and give the root.

        An object whose saver is not registered raises when its values are asked for.

        Raises:
            FormatError: The graph breaks a rule, or a value is missing.
            Error: A container, or an object of a registered class, needs a saver that is not registered.
        """
        return restore(self._contents(), {})

    def restore_into(self, root: object) -> RestoreReport:
        """Assign the saved values to the variables that have the same paths under `root`, and report the rest.

        Raises:
            Error: A matched object's saver is not registered. Nothing has been assigned then.
        """
        return restore_into(self._contents(), root)

    def _contents(self) -> Contents:
        return Contents(
            self.nodes, self.concrete_functions, self.values, self.assets, self._saver_keys, self._saver_tensors
        )

    @cached_property
    def _paths(self) -> Paths:
        return Paths(self.nodes)

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy does not depend on the file that the graph was read from."""
        saver_keys = dict(self._saver_keys)
        tensors = dict(self._saver_tensors) if saver_keys else {}
        parts = list(self.nodes), dict(self.concrete_functions), dict(self.values), list(self.assets)
        return ObjectGraph, (*parts, saver_keys, tensors)

    def __repr__(self) -> str:
        return f"<ObjectGraph of {len(self.nodes):,} nodes>"


def capture(root: object) -> ObjectGraph:
    """Describe the objects under `root`, with a copy of their values.

    It follows attributes, lists, tuples and dicts to variables, tensors, assets, optimizer slots and annotated
    methods, and keeps sharing and cycles. Whatever leads to none of these, such as a number, is left out.

    Raises:
        Error: Some state can be reached only through a set, or a dict key that is not a string; or the root is
            plain data or a class.
    """
    from tftypes.objectgraph._annotated import annotated_methods, traced  # It loads the run-time checker.

    return ObjectGraph(*Survey(root, annotated_methods, traced).graph())
