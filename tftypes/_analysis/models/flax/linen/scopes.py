"""Where a module's variables are kept: nested dicts, which one `init` or `apply` shares among all its modules."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from tftypes._analysis.host import host
from tftypes._analysis.models.flax.dicts import DenyList, has_own_box, unbox
from tftypes._analysis.models.jax import trees
from tftypes._analysis.models.jax.mapping import Axis
from tftypes._analysis.models.python.builtins.basics import vague
from tftypes._analysis.models.python.builtins.mappings import has_key
from tftypes._analysis.models.python.plain import some, verdict
from tftypes._analysis.models.table import Names
from tftypes._analysis.shapes import Clash
from tftypes._analysis.values import MISSING, Dict, Instance, Set, Tensor, Unknown, Value, touch
from tftypes._sizes import differ, shape_text


class Session(Instance):
    """One `init` or `apply`.

    Attributes:
        adopted: The bound copy of each module that came in a field, so that one that comes twice is shared.
        is_complete: Not True if variables may have been made that we could not put in their place.
    """

    _frozen_ = True

    def __init__(self, variables: Value, mutable: Value, rngs: Value, is_initializing: Value) -> None:
        self.variables = variables if isinstance(variables, Dict) else Dict(lost=_blank(variables))
        self.mutable, self.rngs, self.is_initializing = mutable, rngs, is_initializing
        self.adopted = Dict()
        self.is_complete: Value = True


def unseen_session() -> Session:
    """For a module that is run on its own, as if inside an `init` or `apply` of which nothing is known."""
    blank = host().unknown("a variable of a module whose init or apply is not seen")
    return Session(blank, blank, blank, blank.derived("bool"))


def _blank(source: Value) -> Unknown:
    return Unknown(vague((source,)).cause, harmless=True)


def admits(selection: Value, collection: Value) -> bool | None:
    """Whether a filter of collections, such as `mutable`, takes this one."""
    if isinstance(selection, bool):
        return selection
    if isinstance(selection, Unknown) or not isinstance(collection, str):
        return None
    if isinstance(selection, DenyList):
        denied = admits(selection.deny, collection)
        return None if denied is None else not denied
    if isinstance(selection, (tuple, list, Set, frozenset)):
        return some([admits(one, collection) for one in host().iterate(selection)])
    return selection == collection if isinstance(selection, str) else None


class Lift(NamedTuple):
    """A transformation that is running. Beneath `scopes` it stacks each collection along the axis that `axes` gives."""

    scopes: "list[Scope]"
    axes: Value
    axis: Axis


_LIFTS: list[Lift] = []


@contextmanager
def lifted(lift: Lift) -> Iterator[None]:
    _LIFTS.append(lift)
    try:
        yield
    finally:
        _LIFTS.pop()


def _stackings(scope: "Scope", collection: Value) -> list[tuple[Axis, Value]]:
    """From the outermost. The place of an axis may be unknown."""
    found = []
    for lift in _LIFTS:
        if any(_is_within(scope, other) for other in lift.scopes):
            if not isinstance(lift.axes, Dict) or lift.axes._lost_:
                found.append((lift.axis, _blank(lift.axes)))
            else:
                places = [place for key, place in lift.axes.items() if admits(key, collection)]
                found += [(lift.axis, place) for place in places[:1] if place is not None]
    return found


def _reboxed() -> Unknown:
    return host().unknown("a variable in a box that adds and removes axes in its own way")


def _is_within(scope: "Scope", other: "Scope") -> bool:
    if scope.session is not other.session or scope.path is None or other.path is None:
        return False
    return scope.path[: len(other.path)] == other.path


class Scope(Instance):
    """The place of one module. Its path is None if a name on the way is not known."""

    _frozen_ = True

    def __init__(self, session: Session, path: tuple[str, ...] | None) -> None:
        self.session, self.path = session, path
        self._lost_ = Unknown(harmless=True)

    def push(self, name: Value = None, prefix: Value = "", reuse: Value = False) -> "Scope":
        return Scope(self.session, (*self.path, name) if self.path is not None and isinstance(name, str) else None)

    def is_mutable_collection(self, col: Value) -> Value:
        return verdict(admits(self.session.mutable, col))

    def has_variable(self, col: Value, name: Value) -> Value:
        level = level_of(self, col)
        if isinstance(level, Dict):
            return has_key(level, name)
        return False if level is MISSING else level.derived("bool")

    def get_variable(self, col: Value, name: Value, default: Value = None) -> Value:
        found = _entry(level_of(self, col), name)
        if found is MISSING:
            return default
        for axis, place in _stackings(self, col):
            found = _reboxed() if has_own_box(found) else axis.take(found, place)
        return found

    def put_variable(self, col: Value, name: Value, value: Value) -> None:
        if admits(self.session.mutable, col) is False:
            return
        if self.path is None or not isinstance(col, str) or not isinstance(name, str):
            self.session.is_complete = False
            return
        for axis, place in reversed(_stackings(self, col)):
            value = _reboxed() if has_own_box(value) else axis.stack(value, place)
        level = self.session.variables
        for step in (col, *self.path):
            inner = _entry(level, step)
            if not isinstance(inner, Dict):
                touch(level)
                level[step] = inner = Dict(lost=None if inner is MISSING else _blank(inner))
            level = inner
        touch(level)
        level[name] = value

    def variables(self) -> Value:
        if any(_is_within(self, other) for lift in _LIFTS for other in lift.scopes):
            return host().unknown("the variables inside a lifted transformation")
        levels = {col: level_of(self, col) for col in self.session.variables}
        present = {col: level for col, level in levels.items() if level is not MISSING}
        return Dict(present, self.session.variables._lost_)

    def has_rng(self, name: Value) -> Value:
        rngs = self.session.rngs
        return has_key(rngs, name) if isinstance(rngs, Dict) and not _LIFTS else vague((rngs,), "bool")

    def make_rng(self, name: Value = "params") -> Value:
        rngs = self.session.rngs
        given = rngs.get(name if name in rngs else "params") if isinstance(rngs, Dict) else None
        # A key of the old kind has an axis, and one of the new kind has none.
        return given.like(given.shape) if isinstance(given, Tensor) else Tensor(framework="jax")


def level_of(scope: Scope, collection: Value) -> Value:
    """The dict of the scope's own variables, MISSING or an unknown."""
    if scope.path is None:
        return host().unknown("a variable of a module whose name is not known")
    level = scope.session.variables
    for step in (collection, *scope.path):
        level = _entry(level, step)
    return level if level is MISSING or isinstance(level, Dict) else _blank(level)


def _entry(level: Value, key: Value) -> Value:
    if level is MISSING:
        return MISSING
    if not isinstance(level, Dict) or not isinstance(key, str):
        return _blank(level)
    there = has_key(level, key)
    return level[key] if there is True else MISSING if there is False else _blank(there)


def parameter(scope: Scope, name: Value, make: Callable[[], Value], x: Tensor | None = None) -> Value:
    """The one that is stored, which must have the shape that a new one would. `x` is the input that decides that."""
    stored, fresh = scope.get_variable("params", name, MISSING), make()
    if stored is MISSING or isinstance(stored, Unknown):
        scope.put_variable("params", name, fresh)
        return fresh
    old, new = unbox(stored), unbox(fresh)
    if not isinstance(old, Tensor) or not isinstance(new, Tensor):
        return stored
    if not old.is_known or not new.is_known:
        return fresh if new.is_known or len(old.shape) == len(new.shape) else stored
    pairs = [pair for pair in zip(old.shape, new.shape, strict=False) if differ(*pair)]  # type: ignore[arg-type]
    if pairs or len(old.shape) != len(new.shape):
        label, asker = "/".join((*(scope.path or ()), name)), "" if x is None else f" for {{input}}, which is {x!r}"
        raise Clash(
            f"{label} was initialised as {shape_text(old.shape)}, but must be {shape_text(new.shape)}{asker}",
            *(pairs[0] if pairs else ()),
        )
    return stored


def variable(scope: Scope, collection: Value, name: Value, make: Callable[[], Value]) -> None:
    """Make it if it is not there. Unlike a parameter, one that is there may have any shape."""
    if scope.has_variable(collection, name) is False or scope.path is None:
        scope.put_variable(collection, name, make())


@Names("flax.linen", "flax.core")()
class Variable(Instance):
    _frozen_ = True

    def __init__(self, scope: Scope, collection: Value, name: Value, unbox: Value = True) -> None:
        self.scope, self.collection, self.name, self.unbox = scope, collection, name, unbox

    @property
    def value(self) -> Value:
        found = self.scope.get_variable(self.collection, self.name, host().unknown("a variable that is not there"))
        return found if self.unbox is False else unbox(found)

    @value.setter
    def value(self, new: Value) -> None:
        self.scope.put_variable(self.collection, self.name, new)

    def is_mutable(self) -> Value:
        return self.scope.is_mutable_collection(self.collection)


def leave_open(tree: Value, blank: Unknown) -> None:
    """Any dict in it may have more entries."""
    if isinstance(tree, Dict):
        touch(tree)
        tree._lost_ = blank
        for inner in tree.values():
            leave_open(inner, blank)


def is_followed(result: Value) -> bool:
    """Whether a module's result shows that nothing on the way to it was out of sight."""
    leaves = trees.leaves_of(result)
    return not any(
        one.kind in (None, "tensor") if isinstance(one, Unknown) else isinstance(one, Tensor) and not one.dtype
        for one in leaves
    )
