"""The code of a whole call can replace that of its wrapper, which saves a frame and a fifth of the checks' time."""

import linecache
from inspect import Parameter, Signature
from types import FunctionType

from tftypes._checking.generated.source import KEPT, PREFIX, Source, define
from tftypes._frameworks import torch_internals

_IN_STEPS = f"{PREFIX}in_steps"
# torch.compile, and a copy that has been through cloudpickle, get the wrapper as it was.
_OPENING = f"""\
    if {KEPT} is None or {PREFIX}torch.is_compiling():
        return {_IN_STEPS}({{}})
"""


def passed_on(parameter: Parameter, value: str) -> str:
    """Code that hands a parameter's value to a function with the same parameters."""
    if parameter.kind is Parameter.KEYWORD_ONLY:
        return f"{parameter.name}={value}"
    return "*" * (parameter.kind is Parameter.VAR_POSITIONAL) + "**" * (parameter.kind is Parameter.VAR_KEYWORD) + value


def whole_call(
    source: Source, body: str, label: str, parameters: list[Parameter], wrapper: FunctionType | None
) -> FunctionType:
    """A function with these parameters, which the body knows as `value0` and so on. The wrapper gets the same code."""
    values = {f"value{position}": one for position, one in enumerate(parameters)}
    header = f"def checked_function{Signature([Parameter(value, one.kind) for value, one in values.items()])}:\n"
    steps = linecache.getlines(wrapper.__code__.co_filename) if wrapper else []
    if steps:
        body = _OPENING.format(", ".join(passed_on(one, value) for value, one in values.items())) + body
    # AutoGraph reads from the first line, and must find the steps there. A traceback finds its own lines below them.
    run = define(header + "\n" * len(steps) + body, label, source.namespace, shown="".join([*steps, header, body]))
    _name_parameters(run, values)
    if wrapper and steps:
        _take_over(wrapper, run)
    torch_internals.never_compile_alone(run, nor_callees=False)
    return run


def _name_parameters(run: FunctionType, values: dict[str, Parameter]) -> None:
    """After compiling, since a parameter may be called `type`, or as a local is."""

    def renamed(names: tuple[str, ...]) -> tuple[str, ...]:
        return tuple([values[name].name if name in values else PREFIX + name for name in names])

    code = run.__code__
    run.__code__ = code.replace(co_varnames=renamed(code.co_varnames), co_cellvars=renamed(code.co_cellvars))


def _take_over(wrapper: FunctionType, run: FunctionType) -> None:
    names, in_steps = wrapper.__globals__, FunctionType(wrapper.__code__, wrapper.__globals__)
    run.__globals__.update({_IN_STEPS: names.setdefault(_IN_STEPS, in_steps), f"{PREFIX}torch": torch_internals})
    if names[_IN_STEPS] is in_steps:  # Two threads may each have made one.
        names.update(run.__globals__)
        wrapper.__code__ = run.__code__.replace()  # A copy, which torch.compile will not be told to skip.
