"""A restored function: its traces, and which of them a call would run."""

import dataclasses
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NoReturn

from tftypes._frameworks import is_tensor
from tftypes._objects.calls.fitting import Conversion, misfit
from tftypes._objects.calls.parameters import Parameter, bind, call_forms, call_text
from tftypes._objects.graph.nodes import CallableNode, ConcreteFunction, FunctionNode, FunctionSpec, trace_names
from tftypes._specs.tensor_spec import TensorSpec
from tftypes._text import counted
from tftypes._types.errors import MismatchError, RunError

# An annotation speaks of any number of starred arguments. A trace keeps their spec under these keywords.
ANY_POSITIONS = "*"
ANY_KEYWORDS = "**"


class RestoredFunction:
    """A saved function. It knows what each of its traces takes and gives, but cannot run them."""

    __slots__ = ("_functions", "_name", "_node")

    def __init__(self, node: CallableNode, functions: Mapping[str, ConcreteFunction], name: str = "function") -> None:
        """`functions` has the traces that the node names."""
        self._node, self._functions, self._name = node, functions, name

    @property
    def traces(self) -> tuple[ConcreteFunction, ...]:
        """Its traces, in the order in which a call tries them."""
        return tuple(self._functions[name] for name in trace_names(self._node))

    @property
    def function_spec(self) -> FunctionSpec | None:
        """Its Python parameters, if they were saved."""
        return self._node.function_spec

    def select(self, /, *args: Any, **kwargs: Any) -> ConcreteFunction:
        """The trace that TensorFlow would run for these arguments. A spec may stand for a tensor.

        That is the first that they fit as they are, or else the first that they fit once converted to tensors.

        Raises:
            MismatchError: No trace fits. The message says why for each.
        """
        spec = self.function_spec
        forms = [
            (trace, form)
            for trace in self.traces
            for form in call_forms(self._node, _without_stars(trace, spec, len(args), kwargs))
        ]
        if not forms:
            raise MismatchError(f"{self._name} was saved without any trace, so no call fits")
        is_declared = not isinstance(self._node, FunctionNode) or (spec and spec.input_signature is not None)
        conversions: list[Conversion] = ["nothing", "numpy" if is_declared else "python"]
        lines: list[str] = []
        for conversion in conversions:
            lines = []
            for trace, form in forms:
                reason = _call_misfit(form, args, kwargs, conversion)
                if reason is None:
                    return trace
                lines.append(f"{call_text(form, trace.outputs)}\n    {reason}")
        raise MismatchError("\n  ".join([f"no trace of {self._name} fits these arguments:", *lines]))

    def __call__(self, /, *args: Any, **kwargs: Any) -> NoReturn:
        """Raise: `MismatchError` if no trace fits, and otherwise an error that says to use TensorFlow."""
        self.select(*args, **kwargs)
        raise RunError(
            f"the arguments fit {self._name}, but running its graph is TensorFlow's job: "
            "load the model with tf.saved_model.load, or with tftypes.runners.from_saved_model"
        )

    def __repr__(self) -> str:
        return f"<RestoredFunction {self._name} with {counted(len(self.traces), 'trace')}>"


def _call_misfit(
    form: Sequence[Parameter], args: Sequence[Any], kwargs: Mapping[str, Any], conversion: Conversion
) -> str | None:
    bound = bind(form, args, kwargs)
    if isinstance(bound, str):
        return bound
    reasons = (misfit(form[at].value, value, form[at].name, conversion) for at, value in bound.items())
    return next(filter(None, reasons), None) or _clash([(form[at], value) for at, value in bound.items()])


def _clash(arguments: Sequence[tuple[Parameter, Any]]) -> str | None:
    """Specs that come from annotations may tie one argument's axes or dtype to another's."""
    from tftypes._checking.general.clash import root
    from tftypes._checking.general.matcher import Matcher
    from tftypes._checking.general.wording import mismatch
    from tftypes._specs.spec_forms import form_from_spec

    matcher = Matcher()
    for parameter, value in arguments:
        is_checked = isinstance(parameter.value, TensorSpec) and is_tensor(value)
        if is_checked and parameter.value.is_compatible_with(value) and (form := form_from_spec(parameter.value)):
            clash = matcher.match(form, value, root(parameter.name))
            if clash is not None:
                return str(mismatch("call", clash)).partition(": ")[2]
    return None


def _without_stars(
    trace: ConcreteFunction, spec: FunctionSpec | None, count: int, keywords: Iterable[str]
) -> ConcreteFunction:
    """The trace with as many starred arguments as a call has."""
    args, kwargs = trace.args, dict(trace.kwargs)
    if ANY_POSITIONS in kwargs:
        args += (kwargs.pop(ANY_POSITIONS),) * (count - len(args))
    if spec and ANY_KEYWORDS in kwargs:
        kwargs = dict.fromkeys([name for name in keywords if name not in spec.args], kwargs.pop(ANY_KEYWORDS)) | kwargs
    return dataclasses.replace(trace, args=args, kwargs=kwargs)
