"""The strategies, and the one-line test."""

import asyncio
import inspect
from collections.abc import Callable, Mapping
from itertools import islice
from typing import Any, Literal

from hypothesis import given
from hypothesis import strategies as st

from tftypes._checking.decorator.targets import decorate
from tftypes._checking.general.clash import root
from tftypes._checking.general.matcher import Matcher
from tftypes._checking.general.plan import instance_record
from tftypes._checking.general.wording import mismatch
from tftypes._checking.values import form_of
from tftypes._specs.functions import AnnotatedFunction, has_code
from tftypes._specs.sources import annotations_of
from tftypes._text import instance_text, suggestion
from tftypes._types.errors import AnnotationError, Error
from tftypes.strategies._sizes import DrawnSizes
from tftypes.strategies._tensors import FRAMEWORKS
from tftypes.strategies._values import Values

Framework = Literal["numpy", "tensorflow", "torch", "jax"]
_STARRED = (inspect.Parameter.VAR_POSITIONAL, inspect.Parameter.VAR_KEYWORD)
_MAX_YIELDS = 100


def tensors(
    annotation: Any, *, framework: Framework = "numpy", min_size: int = 1, max_size: int = 5
) -> st.SearchStrategy[Any]:
    """Values that fit an annotation: tensors, or the structures of them that it describes.

    Args:
        annotation: Any annotation that holds our types.
        framework: Whose tensors to draw. A framework-bound type such as `tftypes.torch.Tensor` always gets its own.
        min_size: The smallest size of a free axis.
        max_size: The largest. An axis grows past it only where a division or a subtraction needs that.
    """
    _check_options(framework, min_size, max_size)
    form = form_of(annotation)

    @st.composite
    def values(draw: st.DrawFn) -> Any:
        sizes = DrawnSizes(draw, range(min_size, max_size + 1), {})
        sizes.settle([form])
        return Values(draw, sizes, framework).of(form)

    return values()


def arguments(
    function: Callable[..., Any],
    *,
    framework: Framework = "numpy",
    min_size: int = 1,
    max_size: int = 5,
    overrides: Mapping[str, st.SearchStrategy[Any]] | None = None,
) -> st.SearchStrategy[dict[str, Any]]:
    """Keyword arguments for a function, in which each axis and dtype variable has one value.

    A bound method's arguments also agree with its instance. A parameter without our types keeps its default, or else
    is drawn by `hypothesis.strategies.from_type`. Starred parameters get nothing.

    Args:
        function: An annotated function or bound method.
        framework: As for `tensors`.
        min_size: As for `tensors`.
        max_size: As for `tensors`.
        overrides: A strategy of your own for some parameters. The others are drawn to agree with what it gives.
    """
    _check_options(framework, min_size, max_size)
    function = _function_of(function)
    annotated = AnnotatedFunction(function)
    parsed = annotated.parse_finally()
    named = [one for one in parsed.parameters if one.kind not in _STARRED]
    own = dict(overrides or {})
    if unknown := own.keys() - {one.name for one in named}:
        hint = suggestion(min(unknown), [one.name for one in named])
        raise Error(f"{annotated.name}() has no parameter {min(unknown)!r}{hint}")
    for one in named:
        if one.form is None and one.default is inspect.Parameter.empty and one.name not in own:
            own[one.name] = _from_type(annotated, one.name)
    drawn = {one.name: one.form for one in named if one.form is not None and one.name not in own}
    instance = instance_record(annotated) if inspect.ismethod(function) else None

    @st.composite
    def keywords(draw: st.DrawFn) -> dict[str, Any]:
        values = {name: draw(strategy) for name, strategy in own.items()}
        matcher = Matcher()
        given_values = [(one.form, values[one.name], one.name) for one in named if one.name in values]
        for form, value, name in [(instance, getattr(function, "__self__", None), "self"), *given_values]:
            if form is not None and (clash := matcher.match(form, value, root(name))) is not None:
                raise mismatch(annotated.name, clash)
        known = {key: value for key, (value, _, _) in matcher.readings[0].known.items()}
        sizes = DrawnSizes(draw, range(min_size, max_size + 1), known)
        sizes.settle([*drawn.values(), *filter(None, [parsed.result])])
        values |= {name: Values(draw, sizes, framework).of(form) for name, form in drawn.items()}
        return {one.name: values[one.name] for one in named if one.name in values}

    return keywords()


def exercise(function: Callable[..., Any], **options: Any) -> None:
    """Test a function against its own signature: call it, checked, with what `arguments(function, **options)` draws.

    It raises what the function or its checks raise, for the smallest arguments that Hypothesis finds.
    """
    function = _function_of(function)
    target = decorate(function)
    parameters = AnnotatedFunction(function).signature.parameters.values()
    positional = [one for one in parameters if one.kind is one.POSITIONAL_ONLY]

    @given(arguments(function, **options))
    def call(keywords: dict[str, Any]) -> None:
        rest = dict(keywords)
        result = target(*[rest.pop(one.name, one.default) for one in positional], **rest)
        if inspect.isgenerator(result):
            list(islice(result, _MAX_YIELDS))
        elif inspect.iscoroutine(result):
            asyncio.run(result)

    call()


def _function_of(target: Any) -> Any:
    """For a module or a layer, the method that calling it runs."""
    candidates = [target, *[getattr(target, name, None) for name in ("forward", "call", "__call__")]]
    for candidate in () if isinstance(target, type) else candidates:
        if has_code(candidate):
            return candidate
    raise Error(f"arguments are drawn for a function, a method or a module, not for {instance_text(type(target))}")


def _check_options(framework: str, min_size: int, max_size: int) -> None:
    if framework not in FRAMEWORKS:
        raise Error(f"framework must be one of {', '.join(FRAMEWORKS)}, not {framework!r}")
    if not 0 <= min_size <= max_size:
        raise Error(f"sizes need 0 <= min_size <= max_size, not {min_size} and {max_size}")


def _from_type(function: AnnotatedFunction, name: str) -> st.SearchStrategy[Any]:
    if name not in annotations_of(function.inner):
        raise AnnotationError(f"{function.name}(): {name} has no annotation and no default: give it one in overrides")
    return st.from_type(function.evaluate(name))
