"""All that a saved graph holds."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from tftypes._objects.graph.nodes import ConcreteFunction, Node
from tftypes._objects.graph.rules import Problem, broken_rules
from tftypes._objects.values import Constant


class Contents(NamedTuple):
    """The fields of an `ObjectGraph`, in their order."""

    nodes: Sequence[Node]
    concrete_functions: Mapping[str, ConcreteFunction]
    values: Mapping[int, Constant]
    assets: Sequence[Path]
    saver_keys: Mapping[int, str]  # For each node with a registered saver, the key by which that saver knows it.
    saver_tensors: Mapping[str, Constant]  # What registered savers stored, under keys of their own choosing.

    def validate(self) -> list[Problem]:
        return broken_rules(self.nodes, self.concrete_functions, len(self.assets))
