"""Scopes, modules and the frames of calls."""

import ast
from typing import Any, NamedTuple, TypeAlias

from tftypes._analysis.program.sources import Source
from tftypes._analysis.values import MISSING, Class, List, Measured, Tensor, Unknown, Value
from tftypes._analysis.values.heap import HEAP, Join, Moment, Mutable
from tftypes._analysis.values.objects import merge_names

# How a block ended: None by running off its end. DEAD means that every path has been put aside as an `Exit`.
Signal: TypeAlias = str | None
BREAK, CONTINUE, RETURN, DEAD, FINISH = "break", "continue", "return", "dead", "finish"

# The keyword under which `**more` passes arguments that are not known.
MORE = "**"
END = 1 << 60
_MAX_INGREDIENTS = 5000


class Scope(Mutable):
    """Variables.

    Attributes:
        is_function: It is a function's, and not that of a class body or a module.
        outward: Where `global` and `nonlocal` names are stored.
    """

    __slots__ = ("_stamp_", "is_function", "names", "outward", "parent")

    def __init__(self, names: dict[str, Value], parent: "Scope | None") -> None:
        self._stamp_ = HEAP.now
        self.names, self.parent = names, parent
        self.is_function = True
        self.outward: dict[str, Scope] | None = None

    @property
    def closure(self) -> "Scope | None":
        """What a function that is defined here sees."""
        scope: Scope | None = self
        while scope is not None and not scope.is_function:
            scope = scope.parent
        return scope

    def _save_(self) -> Any:
        return self.names.copy()

    def _restore_(self, state: Any) -> None:
        self.names.clear()
        self.names.update(state)

    def _merge_(self, state: Any, join: Join) -> bool:
        # A new name is no loss: whatever read it before it was bound got an unknown.
        before = self.names.copy()
        merge_names(self.names, state, join)
        return any(self.names[name] is not value for name, value in before.items())


class Module(Scope):
    """The file that is run keeps its variables in `names`. Any other has there only what was stored to it later.

    Attributes:
        results: What each step of its index has bound, for those that have begun.
        settled: The final value of each name that was asked for.
        stars: What the file that is run has imported `*` from.
    """

    __slots__ = (
        "folders",
        "is_checked",
        "is_lazy",
        "is_plain",
        "name",
        "results",
        "running",
        "settled",
        "source",
        "stars",
    )

    def __init__(self, name: str, source: Source, folders: tuple[str, ...], is_checked: bool, is_plain: bool) -> None:
        super().__init__({}, None)
        self._stamp_ = 0
        self.is_function = False
        self.name, self.source, self.folders = name, source, folders
        self.is_checked, self.is_plain, self.is_lazy = is_checked, is_plain, True
        self.results: dict[int, dict[str, Value]] = {}
        self.running: set[int] = set()
        self.settled: dict[str, Value] = {"__name__": name, "__doc__": Unknown(kind="str"), "__file__": source.path}
        self.stars: dict[int, Value] = {}

    def _merge_(self, state: Any, join: Join) -> bool:
        for name in self.names.keys() ^ state.keys():
            if name in self.settled:
                self.names.setdefault(name, self.settled[name])
                state = {name: self.settled[name], **state}
        return super()._merge_(state, join)


class Code:
    """A function's definition, shared by all its closures.

    Attributes:
        signature: What its annotations declare of tensors, None if nothing, or MISSING until they are read.
    """

    __slots__ = (
        "is_generator",
        "keywords",
        "may_be_futile",
        "module",
        "node",
        "positional",
        "reach",
        "signature",
        "simple",
    )

    def __init__(self, node: ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda, module: Module) -> None:
        self.node, self.module = node, module
        spec = node.args
        self.positional = [one.arg for one in (*spec.posonlyargs, *spec.args)]
        self.keywords = frozenset(one.arg for one in (*spec.args, *spec.kwonlyargs))
        self.simple = not (spec.vararg or spec.kwarg or spec.kwonlyargs)
        self.may_be_futile = False
        self.forget()

    def forget(self) -> None:
        """All that has been worked out from its text."""
        spec = self.node.args
        self.is_generator: bool | None = None
        self.reach: tuple[set[str], set[str]] | None = None
        self.signature: Any = MISSING if getattr(self.node, "returns", None) else None
        for parameter in (*spec.posonlyargs, *spec.args, *spec.kwonlyargs, spec.vararg, spec.kwarg):
            if parameter and parameter.annotation:
                self.signature = MISSING


class Exit(NamedTuple):
    """A path that has left by `return`, `break` or `continue` while another goes on."""

    signal: str
    value: Value
    moment: Moment


class Origin(NamedTuple):
    """The call that made a tensor or a layer, and at which step."""

    node: ast.AST | None
    source: Source
    name: str
    arguments: tuple[Value, ...]
    keywords: dict[str, Value]
    step: int

    @property
    def age(self) -> int:
        """The step at which its oldest ingredient was made, or 0 if that cannot be told, as for a size."""
        age, pending = self.step, [self]
        seen: set[int] = set()
        while pending:
            origin = pending.pop()
            for value in (*origin.arguments, *origin.keywords.values()):
                for one in value if isinstance(value, (tuple, list)) else (value,):
                    if type(one) is Measured:
                        return 0
                    if type(one) is Tensor and id(one) not in seen:
                        if one.origin is None or len(seen) > _MAX_INGREDIENTS:
                            return 0
                        seen.add(id(one))
                        pending.append(one.origin)
                        age = min(age, one.origin.step)
        return age if seen else 0


class Frame:
    """A running call.

    Attributes:
        node: What is being evaluated.
        limit: For a step of a lazy module, its number. It sees only what earlier steps bind.
        yielded: For a generator, what it has yielded and nobody has taken yet.
        guard: What decided the latest `if`, for a `raise` that follows from it.
        contract: For a function that declares shapes, what its arguments made of the names in its annotations.
    """

    __slots__ = (
        "arguments",
        "caller",
        "code",
        "contract",
        "depth",
        "exits",
        "guard",
        "limit",
        "module",
        "moments",
        "node",
        "result",
        "scope",
        "verdicts",
        "yielded",
    )

    def __init__(self, scope: Scope, module: Module, caller: "Frame | None", code: Code | None = None) -> None:
        self.scope, self.module, self.caller, self.code = scope, module, caller, code
        self.depth: int = caller.depth + 1 if caller else 0
        self.node: ast.AST | None = None
        self.arguments: tuple[Value, ...] = ()
        self.exits: list[Exit] = []
        self.result: Value = None
        self.limit = END
        self.yielded: List | None = None
        self.guard = 0
        self.moments = len(HEAP.moments)
        self.verdicts: dict[str, int] | None = None
        self.contract: Any = None

    @property
    def shown(self) -> "Frame":
        """The deepest frame in a checked file: this one, or a caller."""
        frame = self
        while not frame.module.is_checked and frame.caller is not None:
            frame = frame.caller
        return frame


class Super:
    __slots__ = ("after", "receiver")

    def __init__(self, after: Class, receiver: Value) -> None:
        self.after, self.receiver = after, receiver
