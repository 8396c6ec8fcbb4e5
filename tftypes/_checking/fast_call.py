"""Assembles a function's generated `enter` and `leave`, and hands their sizes back to the general checker."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple

from tftypes._checking.clash import RESULT, Path
from tftypes._checking.codegen import define, indented
from tftypes._checking.fast_axes import TooComplexError
from tftypes._checking.fast_path import CarriedKey, Writer
from tftypes._checking.matcher import Matcher
from tftypes._checking.plan import Check, Plan
from tftypes._checking.readers import Reader
from tftypes._frameworks import torch as torch_support
from tftypes._specs.forms import keys_in
from tftypes._types.compilers import hidden_from_autograph

_ENTER = """\
def enter({values}):
    try:
{checks}
        return (layout, {sizes})
    except Exception:
        pass
    return general_enter({values})
"""
_LEAVE = """\
def leave(sizes, result):
    try:
        (_, {sizes}) = sizes
{checks}
        return result
    except Exception:
        pass
    return general_leave(sizes, result)
"""


class Layout:
    """How to read the tuple that a generated `enter` gives: this object, the sizes, then the carried values."""

    def __init__(self, origins: list[tuple[str, Path, int | None]], ends_with_instance: bool) -> None:
        self._origins = origins
        self._ends_with_instance = ends_with_instance

    def matcher(self, values: tuple[Any, ...]) -> Matcher:
        """The same sizes, as the general checker holds them."""
        carried = values[1 + len(self._origins) :]
        known = {
            key: (tuple(size) if isinstance(size, list) else size, _filled_in(path, carried), axis)
            for (key, path, axis), size in zip(self._origins, values[1:], strict=False)
            if size is not None
        }
        matcher = Matcher(known)
        matcher.instance = carried[-1] if self._ends_with_instance else None
        return matcher


def _filled_in(path: Path, carried: tuple[Any, ...]) -> Path:
    parent, key, is_attribute = path
    key = carried[key.position] if isinstance(key, CarriedKey) else key
    return (parent and _filled_in(parent, carried), key, is_attribute)


class FastCall(NamedTuple):
    """What there is to know of a function, and the general checker's two halves to fall back on."""

    plan: Plan
    parameter_count: int
    name: str
    general_enter: Callable[..., Any]
    general_leave: Callable[[Any, Any], Any]

    def generate(self, reader: Reader, shares_sizes: bool) -> tuple[Callable[..., Any], Callable[[Any, Any], Any]]:
        """The generated `enter` and `leave`, or the general one where the forms are too complex for that."""
        plan, writer = self.plan, Writer(reader)
        enter, leave = self.general_enter, self.general_leave
        writer.namespace |= {"general_enter": enter, "general_leave": leave}
        values = [f"value{position}" for position in range(self.parameter_count)]
        afterwards = [plan.attributes] if plan.attributes else [Check(0, plan.result, RESULT)] if plan.result else []
        needed = [*afterwards, *plan.arguments] if shares_sizes or plan.stored else afterwards
        with suppress(TooComplexError):
            lines = writer.write(plan.arguments, values, {key for check in needed for key in keys_in(check.form)})
            for attribute, key in plan.stored:
                if key not in writer.bound:
                    raise TooComplexError
                size = writer.bound[key][0]
                lines.append(f"vars(value0)[{attribute!r}] = tuple({size}) if type({size}) is list else {size}")
            origins = [(key, path, axis) for key, (_, path, axis) in writer.bound.items()]
            writer.namespace["layout"] = Layout(origins, plan.attributes is not None)
            kept = [*[local for local, _, _ in writer.bound.values()], *writer.carried]
            sizes = ", ".join([*kept, "value0"] if plan.attributes else kept)
            enter = self._define(_ENTER, "enter", writer, lines, values=", ".join(values), sizes=sizes)
            lines = writer.write(afterwards, ["value0" if plan.attributes else "result"], set())
            leave = self._define(_LEAVE, "leave", writer, lines, sizes=sizes)
        return enter, leave

    def _define(self, template: str, name: str, writer: Writer, lines: list[str], **parts: str) -> Callable[..., Any]:
        function = define(template.format(checks=indented(lines, 2), **parts), name, self.name, writer.namespace)
        torch_support.never_compile_alone(function)
        return hidden_from_autograph(function)
