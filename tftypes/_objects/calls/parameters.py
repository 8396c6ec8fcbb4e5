"""A trace's parameters: the names and defaults of its function, joined to the values that it was traced with."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, NamedTuple

from tftypes._objects.calls.fitting import misfit
from tftypes._objects.calls.structures import leaves_of, structure_text
from tftypes._objects.graph.nodes import BareConcreteFunctionNode, ConcreteFunction, FunctionSpec, Node, trace_names
from tftypes._objects.values import Constant
from tftypes._specs.tensor_spec import RaggedTensorSpec, SparseTensorSpec, TensorSpec
from tftypes._specs.type_spec import TypeSpec
from tftypes._text import counted

Passing = Literal["position", "either", "keyword"]


class Parameter(NamedTuple):
    name: str
    passing: Passing
    value: Any  # The structure that it must fit.
    is_optional: bool = False


class Call(NamedTuple):
    """One way to call a function, and what that gives."""

    parameters: Sequence[Parameter]
    outputs: Any


def keyword_for(name: str) -> str:
    """The keyword that TensorFlow makes of any name: `scope/2nd` is passed as `scope_2nd`."""
    word = "".join(character if character.isalnum() else "_" for character in name)
    return word if word[:1].isalpha() else f"arg_{word}"


def calls_of(node: Node, functions: Mapping[str, ConcreteFunction]) -> list[Call]:
    """Each way to call each of a node's traces. One that is missing is passed over."""
    traces = [functions[name] for name in trace_names(node) if name in functions]
    return [Call(form, trace.outputs) for trace in traces for form in call_forms(node, trace)]


def call_forms(node: Node, trace: ConcreteFunction) -> list[list[Parameter]]:
    """The ways to call a trace. A bare one also takes its tensors flat, under keywords of their own."""
    spec: FunctionSpec | None = getattr(node, "function_spec", None)
    if not isinstance(node, BareConcreteFunctionNode):
        return [_structured(spec or FunctionSpec(), trace, is_bare=False)]
    tensors = _flat_tensors([trace.args, trace.kwargs])
    structured = _structured(spec or FunctionSpec(), trace, is_bare=True)
    if tensors and not node.argument_keywords:  # As from `tf.compat.v1.wrap_function`.
        return [structured]
    if len(tensors) != len(node.argument_keywords) or any(tensor is Any for tensor in tensors):
        tensors = [TensorSpec(None, None)] * len(node.argument_keywords)
    flat = [
        Parameter(name, "either" if at < node.allowed_positional_arguments else "keyword", tensor)
        for at, (name, tensor) in enumerate(zip(node.argument_keywords, tensors, strict=True))
    ]
    if spec is None and all(isinstance(one.value, TensorSpec) for one in structured):
        return [flat]
    if [(keyword_for(one.name), *one[2:]) for one in structured] == [(keyword_for(one.name), *one[2:]) for one in flat]:
        return [flat if node.allowed_positional_arguments >= len(trace.args) else structured]
    return [structured, flat]


def _structured(spec: FunctionSpec, trace: ConcreteFunction, *, is_bare: bool) -> list[Parameter]:
    names = spec.args[1:] if spec.is_method or spec.args[:1] == ("self",) else spec.args
    defaults = {**dict(zip(reversed(names), reversed(spec.defaults), strict=False)), **spec.kwonlydefaults}
    keywords = {keyword_for(name): (name, value) for name, value in trace.kwargs.items()}

    def parameter(name: str, passing: Passing, value: Any) -> Parameter:
        # A trace of its own fills in the Python values that it is fixed to. A function must be told them.
        is_fixed = is_bare and not _flat_tensors(value)
        has_default = name in defaults and _default_fits(value, defaults[name])
        return Parameter(name, passing, value, has_default or (is_fixed and name in defaults))

    def by_keyword(name: str) -> Any:
        return keywords.pop(keyword_for(name), (name, defaults.get(name, Any)))[1]

    extra = trace.args[len(names) :]
    passing: Passing = "position" if extra else "either"
    found = [
        parameter(name, passing, trace.args[at] if at < len(trace.args) else by_keyword(name))
        for at, name in enumerate(names)
    ]
    found += [Parameter(f"{spec.varargs or 'args'}_{at}", "position", value) for at, value in enumerate(extra)]
    found += [parameter(name, "keyword", by_keyword(name)) for name in spec.kwonlyargs]
    return found + [Parameter(name, "keyword", value) for name, value in keywords.values()]


def _flat_tensors(structure: Any) -> list[Any]:
    """The specs in TensorFlow's order, with Any for one that is made of several tensors."""
    specs = (leaf for leaf in leaves_of(structure) if isinstance(leaf, TypeSpec))
    return [Any if isinstance(spec, RaggedTensorSpec | SparseTensorSpec) else spec for spec in specs]


def _default_fits(value: Any, default: Any) -> bool:
    is_stored = any(isinstance(leaf, Constant) for leaf in leaves_of(default))  # Converting would read it.
    return misfit(value, default, "", "nothing" if is_stored else "numpy") is None


def bind(parameters: Sequence[Parameter], args: Sequence[Any], kwargs: Mapping[str, Any]) -> dict[int, Any] | str:
    """The argument for each parameter that is given one, by position in the list; or why they do not match."""
    positional = sum(parameter.passing != "keyword" for parameter in parameters)
    if len(args) > positional:
        return f"it takes {counted(positional, 'positional argument')}, not {len(args)}"
    bound = dict(enumerate(args))
    named = {keyword_for(one.name): at for at, one in enumerate(parameters) if one.passing != "position"}
    for name, value in kwargs.items():
        at = named.get(keyword_for(name))
        if at is None or at in bound:
            return f"it has no parameter {name!r}" if at is None else f"{name!r} is given twice"
        bound[at] = value
    missing = [one.name for at, one in enumerate(parameters) if at not in bound and not one.is_optional]
    return f"it needs the argument {missing[0]!r}" if missing else bound


def call_text(parameters: Sequence[Parameter], outputs: Any) -> str:
    """`(x: Tensor[Float32], *, axis: -1 = ...) -> Tensor[Float32]`."""
    texts = [f"{one.name}: {structure_text(one.value)}{' = ...' * one.is_optional}" for one in parameters]
    return f"({', '.join(with_markers(parameters, texts))}) -> {structure_text(outputs)}"


def with_markers(parameters: Sequence[Parameter], texts: Sequence[str]) -> list[str]:
    """The parameters' texts, with `/` and `*` where Python wants them."""
    position, either, keyword = (
        [text for one, text in zip(parameters, texts, strict=True) if one.passing == passing]
        for passing in ("position", "either", "keyword")
    )
    return [*position, *["/"] * bool(position), *either, *["*"] * bool(keyword), *keyword]
