"""One row of a framework's table: how a call's arguments reach a rule."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from tftypes.mypy._algebra.shapes import UNKNOWN, Run, Unsure
from tftypes.mypy._algebra.values import Items, Tensor, Token, Value
from tftypes.mypy._rules import dtypes, layout, making
from tftypes.mypy._tables.arguments import READERS

# Keywords that change neither shape nor dtype in any operation.
_HARMLESS = frozenset({"name", "device", "requires_grad", "generator", "non_blocking", "copy", "inplace", "seed"})
_WITH_INDICES = (making.reduce_with_indices, making.top)


@dataclass(frozen=True)
class Operation:
    """See `Table.add`."""

    framework: str | None
    rule: Callable[..., Any]
    parameters: str
    dtype: dtypes.DTypeRule
    presets: Mapping[str, object]

    @property
    def input(self) -> str:
        """The rule's first parameter, which is what a layer is called with."""
        return self.rule.__code__.co_varnames[0]

    @property
    def required(self) -> tuple[str, ...]:
        code = self.rule.__code__
        return code.co_varnames[: code.co_argcount - len(self.rule.__defaults__ or ())]

    def bind(self, positional: Sequence[Value | Run], keywords: Mapping[str, Value]) -> dict[str, Value] | None:
        """The arguments under the rule's names, or None for a call that this row does not describe."""
        bound: dict[str, Value] = {}
        rest, unused = list(positional), dict(keywords)
        for word in self.parameters.split():
            if word == "*":
                if rest:
                    return None
                continue
            public, _, ours = word.lstrip("*").partition(":")
            given: list[Value | Run] = [unused.pop(name) for name in public.split("|") if name in unused]
            if word.startswith("*") and rest:
                is_spread = len(rest) > 1 or isinstance(rest[0], Run) or public == "operands"
                given, rest = [Items(tuple(rest)) if is_spread else rest[0]], []
            elif rest:
                given.append(rest.pop(0))
            for value in given:
                if len(given) > 1 or isinstance(value, Run):
                    return None
                if ours != "_":
                    bound[ours or public.partition("|")[0]] = value
        return None if rest or unused.keys() - _HARMLESS else bound

    def apply(self, bound: Mapping[str, Value]) -> Value:
        """The result. Raises `Clash`."""
        kinds, required = self.rule.__annotations__, self.required
        if any(name not in kinds and name != "dtype" and value is not Token.NONE for name, value in bound.items()):
            return None
        given = {
            name: bound[name]
            for name in kinds
            if name in bound and (bound[name] is not Token.NONE or kinds[name] in ("Axis", "Axes"))
        }
        if any(name not in given and name not in self.presets for name in required):
            return None
        operands = [value for name, value in given.items() if kinds[name] in ("Shape", "Shapes") or name == "parts"]
        asked = bound.get("dtype", Token.NONE)
        if asked is Token.NONE:
            dtype = self.dtype(operands or list(given.values()), self.framework)
        else:
            dtype = dtypes.named(asked, self.framework)
        if self.framework == "numpy" and (isinstance(asked, Items) or (isinstance(asked, str) and not asked.isalnum())):
            return None  # A structured dtype can add axes.
        try:
            result = self.rule(**{**self.presets, **{name: READERS[kinds[name]](one) for name, one in given.items()}})
        except Unsure:
            is_tensor = kinds["return"] == "Shape"
            return Tensor(UNKNOWN, None if self.rule is layout.view else dtype, self.framework) if is_tensor else None
        if isinstance(result, tuple):
            return Tensor(result, dtype, self.framework)
        parts = [Tensor(shape, dtype, self.framework) for shape in result]
        if self.rule in _WITH_INDICES:
            parts[1] = Tensor(result[1], dtypes.integer((), self.framework), self.framework)
        return Items(tuple(parts), "tuple" if self.framework == "torch" else "list")


class Table:
    """A framework's operations."""

    def __init__(self, framework: str | None, **modules: str) -> None:
        self.framework = framework
        self.modules = modules
        self.functions: dict[str, Operation] = {}
        self.methods: dict[str, Operation] = {}
        self.attributes: dict[str, Operation] = {}
        self.layers: dict[str, Operation] = {}

    def add(
        self,
        places: str,
        names: str,
        rule: Callable[..., Any],
        parameters: str,
        dtype: dtypes.DTypeRule = dtypes.first,
        **presets: object,
    ) -> None:
        """Add a row.

        Args:
            places: Keys of `modules`, or `method` or `attribute` for a tensor's own. Under `layer` the parameters are
                the constructor's, and the layer is then called with the rule's first argument.
            names: The operations' names.
            rule: The shape rule.
            parameters: The framework's parameters in order, as `theirs:ours` where the rule's name differs. `a|b` are
                two spellings, `*a` gathers the rest, and `a:_` has no bearing on the result. Giving one that the rule
                lacks makes the result unknown, but `dtype` sets the result's dtype.
            dtype: The dtype rule.
            presets: Arguments for the rule where the call gives none.
        """
        operation = Operation(self.framework, rule, parameters, dtype, presets)
        rows = {"method": self.methods, "attribute": self.attributes, "layer": self.layers}
        for place in places.split():
            prefix = f"{self.modules[place]}." if place in self.modules else ""
            rows.get(place, self.functions).update({prefix + name: operation for name in names.split()})
