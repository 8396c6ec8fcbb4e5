"""Which parameters of a function take tensors, and an example of each."""

import ast
from collections.abc import Mapping, Sequence
from itertools import islice
from typing import NamedTuple

from tftypes._analysis.shapes import UNKNOWN, has_rank
from tftypes._analysis.sketches import Call, Items, Other, Sketch, TensorType
from tftypes._annotate.bench import Bench, Slot, Try
from tftypes._annotate.hints import leaves
from tftypes._annotate.reading import bare_class, parameters_of, unpacks
from tftypes._annotate.shapes import is_alike
from tftypes._sizes import Expr, substitute

_FOR_A_SYMBOL = 64
_UNLIKELY_SIZE = 1009
_RANKS_TRIED = (2, 3, 4, 5, 1)


class Parameter(NamedTuple):
    example: Sketch  # A tensor, or a tuple or dict of them.
    is_optional: bool
    declared: str | None  # Our class for its bare annotation.


def tensor_parameters(
    function: ast.FunctionDef, calls: Sequence[Call], imports: Mapping[str, str], layer_framework: str | None
) -> dict[str, Parameter]:
    """Those that may be annotated, and were never seen with anything else but None."""
    found = {}
    given = sorted([dict(call.arguments) for call in calls], key=lambda one: -sum(map(_known_sizes, one.values())))
    for at, (parameter, default) in enumerate(parameters_of(function).items()):
        name = parameter.arg
        declared, allows_none = bare_class(parameter.annotation, imports)
        is_none_by_default = isinstance(default, ast.Constant) and default.value is None
        if (parameter.annotation and not declared) or (default and not is_none_by_default):
            continue
        seen = [one[name] for one in given if one.get(name, Other.UNKNOWN) is not Other.UNKNOWN]
        values = [one for one in seen if one is not Other.NONE]
        if not values and (declared or unpacks(function, name) or (layer_framework and at == 1)):
            framework = declared.rpartition(".")[0] if declared else layer_framework
            values = [TensorType(None, UNKNOWN, framework or None)]
        are_tensors = values and all(isinstance(one, TensorType) for one in leaves("", values[0]).values())
        if are_tensors and all(is_alike(values[0], one) for one in values):
            is_optional = allows_none or is_none_by_default or Other.NONE in seen
            found[name] = Parameter(
                _with_numbers(max(values, key=lambda one: _known_sizes(one) > 0)), is_optional, declared
            )
    return found


def without_open_tuples(attempt: Try, parameters: Mapping[str, Parameter]) -> dict[str, Parameter]:
    """A tuple is written item by item, so it must be flat, and the code must refuse a longer and a shorter one."""
    examples = {name: one.example for name, one in parameters.items()}

    def is_open(name: str, example: Sketch) -> bool:
        if not isinstance(example, Items) or example.keys is not None:
            return False
        others = (Items(items) for items in (example.items[:-1], (*example.items, example.items[-1])))
        is_nested = any(isinstance(one, Items) for one in example.items)
        return is_nested or not all(attempt(examples | {name: one}, (), ()).fails for one in others)

    return {name: one for name, one in parameters.items() if not is_open(name, one.example)}


def with_guesses(attempt: Try, arguments: Mapping[str, Sketch], optional: Sequence[str]) -> dict[str, Sketch]:
    """For tensors that no call shows, a rank that the code takes, and the sizes that it asks for."""
    found = dict(arguments)
    unranked = {name: one for name, one in found.items() if isinstance(one, TensorType) and not has_rank(one.shape)}
    for name, tensor in unranked.items():
        benches = (
            Bench(attempt, found | {name: tensor._replace(shape=(None,) * rank)}, optional) for rank in _RANKS_TRIED
        )
        if bench := next((one for one in benches if not one.refuses({Slot(name, 0): None})), None):
            found[name] = tensor._replace(
                shape=tuple(_asked_for(bench, Slot(name, at)) for at in range(bench.ranks[name]))
            )
    return found


def unseen_tensors(attempt: Try, function: ast.FunctionDef, examples: Mapping[str, Sketch]) -> dict[str, Sketch]:
    """The other parameters that are None by default, if else the code takes only a tensor of one rank there."""
    found: dict[str, Sketch] = {}
    for parameter, default in parameters_of(function).items():
        if getattr(default, "value", 0) is None and parameter.arg not in examples and not parameter.annotation:
            tensors = (TensorType(None, (None,) * rank, None) for rank in (0, *_RANKS_TRIED))
            others: list[Sketch] = [2, Items((Other.UNKNOWN,) * 2), *tensors]
            working = [*islice((x for x in others if not attempt({**examples, parameter.arg: x}, (), ()).fails), 2)]
            if len(working) == 1 and isinstance(working[0], TensorType) and len(working[0].shape) < max(_RANKS_TRIED):
                found[parameter.arg] = working[0]
    return found


def _asked_for(bench: Bench, slot: Slot) -> int:
    """Else one size for all, so that any two may turn out to be tied."""
    trial = next(bench.trials(bench.tensors(bench.shapes({slot: _UNLIKELY_SIZE}))))
    others = [size for pair in trial.conflicts if _UNLIKELY_SIZE in pair for size in pair if size != _UNLIKELY_SIZE]
    return int(others[0]) if others and isinstance(others[0], int) else _FOR_A_SYMBOL


def _known_sizes(argument: Sketch) -> int:
    shapes = [one.shape for one in leaves("", argument).values() if isinstance(one, TensorType) and has_rank(one.shape)]
    return sum(1 + (None not in shape) for shape in shapes)


def _with_numbers(argument: Sketch) -> Sketch:
    if isinstance(argument, Items):
        return argument._replace(items=tuple(map(_with_numbers, argument.items)))
    assert isinstance(argument, TensorType)
    shape = [substitute(one, lambda _: _FOR_A_SYMBOL) if isinstance(one, Expr) else one for one in argument.shape]
    dtype = argument.dtype if isinstance(argument.dtype, str) else None
    return TensorType(dtype, tuple(shape) if has_rank(shape) else UNKNOWN, argument.framework)
