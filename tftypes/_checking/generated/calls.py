"""The generated functions for a whole call."""

from collections.abc import Callable
from inspect import Parameter
from types import FunctionType, NoneType
from typing import Any, NamedTuple

from tftypes._checking.general.plan import Plan
from tftypes._checking.generated.callers import Body, running
from tftypes._checking.generated.equations import UNSETTLED
from tftypes._checking.generated.evidence import SharedSizes
from tftypes._checking.generated.readers import Reader
from tftypes._checking.generated.source import GIVE_UP, KEPT, Kept, TooComplexError, tuple_of
from tftypes._checking.generated.structures import Writer
from tftypes._checking.generated.takeover import passed_on, whole_call
from tftypes._checking.generated.traits import keys_of_terms
from tftypes._specs.forms import ShapeForm
from tftypes._specs.records import is_shared

Enter = Callable[..., Any]
Leave = Callable[[Any, Any], Any]

# The general checker is called outside each `except`, so that its error has no other for a context.
_RUN = """\
{detour}
    try:
{before}
    except Exception:
        pass
    else:
        result = {function}({arguments})
        try:
{after}
            return result
        except Exception:
            pass
        return {steps}.leave(({evidence}, {instance}), result)
    return {steps}.leave({steps}.enter{values}, {function}({arguments}))
"""
# For a function that may be given an iterator, when it is.
_DETOUR = """\
    if {is_lazy}:
        sizes = {steps}.share{values}
        {values} = {steps}.watch(sizes, *{values})
        return {steps}.finish(sizes, {function}({arguments}))"""
# For a body that calls `check`. Unless that has taught something, the locals still hold all that is known.
_RUN_SHARING = """\
    try:
{before}
    except Exception:
        evidence = None
    if evidence is None:
        sizes = {steps}.general_share{values}
    stack = {running}.stack
    outer = stack.top
    stack.top = ({name}, {body}, sizes, outer)
    try:
        result = {function}({arguments})
    finally:
        stack.top = outer
    if evidence and sizes.evidence is evidence:
        try:
{after}
            return result
        except Exception:
            pass
    return {steps}.finish(sizes, result)
"""
_ENTER = """\
def enter{values}:
    try:
{checks}
        return {sizes}
    except Exception:
        pass
    return {otherwise}{values}
"""
_LEAVE = """\
def leave(sizes, result):
    try:
        {carried} = sizes
{checks}
        return result
    except Exception:
        pass
    return {otherwise}(sizes, result)
"""


def can_run_in_one_go(plan: Plan, parameters: list[Parameter], body: Body | None) -> bool:
    """Whether `CallWriter.run` serves such a function."""
    starred = (Parameter.VAR_POSITIONAL, Parameter.VAR_KEYWORD)
    needs_steps = any(body is not None or parameters[check.position].kind in starred for check in plan.lazy)
    return not (needs_steps or plan.result_may_flow)


class CallWriter(NamedTuple):
    """Writes for one function. What it makes takes every argument, and falls back on what it is given.

    `halves` and `share` raise `TooComplexError` where the arguments need the general checker. Between the halves,
    the sizes are a tuple: the evidence, the instance being built, then locals.
    """

    name: str
    parameters: list[Parameter]
    plan: Plan
    reader: Reader

    def run(
        self, function: Callable[..., Any], steps: Any, body: Body | None, wrapper: FunctionType | None
    ) -> FunctionType:
        """The whole call in one function, so that the sizes never leave its locals. `steps` is its `Call`."""
        try:
            writer, evidence = self._arguments({KEPT: Kept()})
        except TooComplexError:
            writer, evidence = Writer(self.reader), "()"
            writer.namespace[KEPT] = Kept()
            writer.emit(GIVE_UP)
        if body is not None:
            writer.emit(f"evidence = {evidence}")
            self._share(writer, "evidence")
        parts = {
            "values": tuple_of(self._values),
            "arguments": ", ".join(map(passed_on, self.parameters, self._values)),
            "before": writer.take(2),
            "evidence": evidence,
            "instance": self._instance,
            "function": writer.constant(function, pickles=True),
            "steps": writer.constant(steps),
        }
        if body is not None:
            parts |= {"running": writer.constant(running), "name": repr(self.name), "body": writer.constant(body)}
        are_seen = writer.constant(frozenset({list, tuple, NoneType}))
        is_lazy = " or ".join(f"type(value{check.position}) not in {are_seen}" for check in self.plan.lazy)
        self._afterwards(writer)
        detour = _DETOUR.format(is_lazy=is_lazy, **parts) if is_lazy else ""
        source = (_RUN if body is None else _RUN_SHARING).format(detour=detour, after=writer.take(3), **parts)
        return whole_call(writer, source, self.name, self.parameters, wrapper)

    def halves(self, enter: Enter, leave: Leave) -> tuple[Enter, Leave]:
        """An `enter` that gives the sizes, and a `leave` that takes them and the result."""
        writer, evidence = self._arguments({})
        kept = [*writer.variables.values(), *[one.size for one in writer.equations]]
        enter = self._enter(writer, tuple_of([evidence, self._instance, *kept]), enter)
        if self.plan.result_may_flow:
            return enter, leave
        self._afterwards(writer)
        carried = tuple_of(["_", "value0", *kept])
        source = _LEAVE.format(carried=carried, checks=writer.take(2), otherwise=writer.constant(leave))
        return enter, writer.function(source, self.name)

    def share(self, otherwise: Enter) -> Enter:
        """An `enter` that gives `SharedSizes`."""
        writer, evidence = self._arguments({})
        self._share(writer, evidence)
        return self._enter(writer, "sizes", otherwise)

    def _share(self, writer: Writer, evidence: str) -> None:
        """Set the local `sizes`. Calling the class would cost as much as checking two tensors."""
        unsettled = writer.constant(UNSETTLED)
        awaited = keys_of_terms(tuple(one.term for one in writer.equations))
        entries = []
        for key, size in writer.variables.items():
            if writer.trusted is not None and key not in writer.trusted:
                size = unsettled
            elif key in awaited:
                size = f"{unsettled} if {size} is None else {size}"
            entries.append(f"{key!r}: {size}")
        writer.emit(f"sizes = {writer.constant(object.__new__)}({writer.constant(SharedSizes)})")
        writer.emit(f"sizes.settled = {{{', '.join(entries)}}}; sizes.evidence = {evidence}")
        writer.emit(f"sizes.instance = {self._instance}; sizes._matcher = None")

    @property
    def _values(self) -> list[str]:
        return [f"value{position}" for position in range(len(self.parameters))]

    @property
    def _instance(self) -> str:
        return "value0" if self.plan.attributes else "None"

    def _arguments(self, namespace: dict[str, Any]) -> tuple[Writer, str]:
        """A writer that has checked the arguments, and the code for its evidence."""
        plan, writer = self.plan, Writer(self.reader)
        writer.namespace |= namespace
        evidence = writer.write_arguments(plan.arguments, self._values)
        runs = {key for key, field in plan.built.items() if isinstance(field.form, ShapeForm)}
        if (plan.stored or runs) and writer.trusted is not None:
            raise TooComplexError
        for key, field in plan.built.items():
            kept = writer.local(f"getattr(value0, {field.name!r})")  # Raises until a call has returned.
            if key in runs and (run := writer.variables.get(key)):
                writer.require(f"{kept} is None or {run} is None or len({kept}) == len({run})")
        for attribute, key in plan.stored:
            if size := writer.variables.get(key):
                is_heir = f"type(value0) is not {writer.constant(plan.keeper)}"
                writer.emit(f"if {is_heir} and {writer.constant(is_shared)}(type(value0), {attribute!r}): {GIVE_UP}")
                with writer.block(f"if {size} is not None:"):
                    writer.emit(f"vars(value0)[{attribute!r}] = tuple({size}) if type({size}) is list else {size}")
        return writer, evidence

    def _afterwards(self, writer: Writer) -> None:
        """Check the result, or the instance that a constructor has built."""
        plan, writer.keeps_evidence = self.plan, False
        form, value = (plan.attributes.form, "value0") if plan.attributes else (plan.result, "result")
        try:
            if form is not None:
                writer.write_value(form, value, "None", may_wait=True)
        except TooComplexError:
            writer.start_over()
            writer.emit(GIVE_UP)

    def _enter(self, writer: Writer, sizes: str, otherwise: Enter) -> Enter:
        parts = {"values": tuple_of(self._values), "checks": writer.take(2), "otherwise": writer.constant(otherwise)}
        return writer.function(_ENTER.format(sizes=sizes, **parts), self.name)
