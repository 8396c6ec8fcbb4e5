"""The objects that `restore` gave, watched for changes that `write` has no way to store."""

from collections.abc import Collection, Iterator
from typing import Any

from tftypes._frameworks import is_tensor
from tftypes._objects.live.modules import Optimizer
from tftypes._objects.live.walk import edges_of, is_asset, objects_under, variables_of
from tftypes._objects.values import Variable
from tftypes._specs.nests import step_text
from tftypes._text import joined_steps


class HandedOut:
    """How the objects under a root were linked when it was restored. `stored` has the variables that `write` stores."""

    def __init__(self, root: object, stored: Collection[Variable]) -> None:
        self._stored = set(map(id, stored))
        self._objects: list[Any] = [root]
        self._links: list[dict[Any, Any]] = []
        self._parents: dict[int, tuple[Any, Any]] = {id(root): (None, None)}
        for holder in self._objects:
            self._links.append(_links_of(holder))
            for name, part in self._links[-1].items():
                if id(part) not in self._parents:
                    self._parents[id(part)] = holder, name
                    self._objects.append(part)
        others = (one for one in self._objects if isinstance(one, Variable) and id(one) not in self._stored)
        self._values = [(variable, variable._value) for variable in others]

    def lost_changes(self) -> Iterator[str]:
        for holder, before in zip(self._objects, self._links, strict=True):
            now = _links_of(holder)
            for name, part in before.items():
                if now.get(name) is not part and any(is_tensor(one) or is_asset(one) for one in objects_under(part)):
                    yield f"{self._path(holder, name)} was replaced or removed"
            for name, part in now.items():
                if before.get(name) is not part and not self._stored.issuperset(map(id, variables_of(part))):
                    yield f"{self._path(holder, name)} holds a variable that the model does not have"
        for variable, value in self._values:
            if variable._value is not value:
                yield f"{self._path(*self._parents[id(variable)])} was assigned, but only its saver can store it"

    def _path(self, holder: Any, name: Any) -> str:
        steps = []
        while holder is not None:
            if isinstance(name, tuple):
                steps.append(f"'s slot {name[0]!r}")
            elif isinstance(holder, list | tuple) and str(name).isdigit():
                steps.append(step_text(int(name), False))
            else:
                steps.append(step_text(name, str(name).isidentifier() and not isinstance(holder, dict)))
            holder, name = self._parents[id(holder)]
        return "root" + joined_steps(steps[::-1])


def _links_of(holder: object) -> dict[Any, Any]:
    links: dict[Any, Any] = dict(edges_of(holder))
    if isinstance(holder, Optimizer):
        links |= {(name, id(variable)): slot for variable, name, slot in Optimizer.__getstate__(holder)[1]}
    return links
