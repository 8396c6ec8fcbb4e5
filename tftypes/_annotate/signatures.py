"""From the calls of a function that were seen, to annotations that hold for the calls that were not.

The calls give an example of each tensor. Trials of the code then show which of its sizes matter, and whether its rank
and its dtype do. Last, whatever a call contradicts is given up.
"""

import ast
import re
from collections.abc import Collection, Mapping, Sequence

from tftypes._analysis.shapes import Shape, has_rank
from tftypes._analysis.sketches import Call, Items, Other, Sketch, TensorType
from tftypes._analysis.trials import Settings, Trying
from tftypes._annotate import reading
from tftypes._annotate.arguments import Parameter, tensor_parameters, unseen_tensors, with_guesses, without_open_tuples
from tftypes._annotate.axes import Axes
from tftypes._annotate.bench import Bench
from tftypes._annotate.checkers import without_reports
from tftypes._annotate.classes import can_be_generic, constructor_of, lasting_settings, overridden
from tftypes._annotate.evidence import family_of, weakened
from tftypes._annotate.hints import (
    RESULT,
    Group,
    Hint,
    Signature,
    TensorHint,
    leaves,
    steps,
    tensors_in,
    without_lone_names,
)
from tftypes._annotate.latitude import Latitude
from tftypes._annotate.layouts import Ranks, layouts
from tftypes._annotate.neighbours import Neighbours
from tftypes._annotate.shapes import Shapes, is_alike
from tftypes._annotate.variables import Variables
from tftypes._sizes.terms import Named, Variadic, is_closed

_MAX_SETTINGS_TRIED = 8
_ABOUT_RANK = re.compile(r"(^|_)(n?dims|ndim|rank|axis|axes|spatial|dimensions?|dimensionality)($|_)")
_COUNTS_AXES = re.compile(r"(^|_)(n?dims|ndim|rank|dimensions|dimensionality)$")
_CHOOSES_AN_AXIS = re.compile(r"(^|_)axis$")


def signatures_of(
    machine: Trying,
    calls: Mapping[int, Sequence[Call]],
    wanted: Sequence[int],
    neighbours: Neighbours,
) -> dict[int, Signature]:
    """For the functions of the machine's file, by their lines. Those with nothing to write are left out."""
    tree, found = machine.source.tree, {}
    imports = reading.imports_of(tree)
    owners = {member: node for node in ast.walk(tree) if isinstance(node, ast.ClassDef) for member in node.body}
    functions = reading.functions_in(tree)
    outers = {one: outer for outer in functions for one in outer.body}
    for function in functions:
        if function.lineno in wanted and reading.may_be_annotated(function):
            known = _shapes_of_nested(machine, outers[function], function, imports) if function in outers else {}
            machine.select(
                function.lineno, overridden(owners[function], neighbours.classes) if function in owners else ()
            )
            optional = reading.parameters_given(function, neighbours.given_none)
            study = _Study(machine, function, owners.get(function), imports, calls, optional)
            found[function] = study.signature(known)
    return without_reports(tree, imports, found)


def _shapes_of_nested(
    machine: Trying, outer: ast.FunctionDef, inner: ast.FunctionDef, imports: Mapping[str, str]
) -> dict[str, list[Shape]]:
    """If all its calls can be seen, the shapes of each parameter that is a tensor in all."""
    sites = reading.calls_of_nested(outer, inner, imports)
    calls = machine.calls_within(outer.lineno, inner) if sites else []
    if not calls or sites - {site for site, _ in calls}:
        return {}
    given = [{name: x.shape for name, x in call.arguments if isinstance(x, TensorType)} for _, call in calls]
    return {name: [one[name] for one in given] for name in given[0] if all(name in one for one in given)}


def _nearest_rank(rank: int, shapes: Sequence[Shape]) -> int:
    """Within those that the shapes can have."""
    least = min(len(shape) - (not has_rank(shape)) for shape in shapes)
    return min(max(rank, least), max(map(len, shapes))) if all(map(has_rank, shapes)) else max(rank, least)


class _Study:
    def __init__(
        self,
        machine: Trying,
        function: ast.FunctionDef,
        owner: ast.ClassDef | None,
        imports: Mapping[str, str],
        calls: Mapping[int, Sequence[Call]],
        optional: Collection[str],
    ) -> None:
        self._machine, self._function, self._owner, self._imports = machine, function, owner, imports
        self._calls, self._constructor = calls.get(function.lineno, ()), constructor_of(owner)
        self._constructions = calls.get(self._constructor.lineno, ()) if self._constructor else ()
        self._framework = None if machine.layer is None else machine.layer._framework_
        self._candidates = tensor_parameters(function, self._calls, imports, self._framework)
        self._candidates |= {
            name: one._replace(is_optional=True) for name, one in self._candidates.items() if name in optional
        }
        self._parameters = without_open_tuples(machine.trial, self._candidates)
        # The tensors of each call, by path. A static call that raised has no result.
        self._seen = [
            {
                path: one
                for name, whole in (*call.arguments, (RESULT, call.result))
                for path, one in leaves(name, whole).items()
            }
            for call in self._calls
        ]

    def signature(self, known: Mapping[str, Sequence[Shape]]) -> Signature:
        has_shapes = any(
            name.endswith(("Shape", "Nest", "Opaque")) for name in reading.names_in_annotations(self._function)
        )
        if not self._parameters and (has_shapes or not self._calls):
            return Signature({})
        bench = self._bench()
        latitude = Latitude(bench, self._seen_settings(), *map(self._seen_ints, (_COUNTS_AXES, _CHOOSES_AN_AXIS)))
        families = self._families(bench, latitude)
        shapes = self._shapes(bench, latitude, known)
        result, hints = shapes.result, {path: TensorHint() for path in families} | shapes.hints
        hints |= {path: hints[path]._replace(dtype=family) for path, family in families.items()}
        if result is Other.UNKNOWN:
            result, hints = self._result_by_calls(hints)
        for seen in self._seen:
            hints = weakened(hints, seen)
        written = {name: self._parameter(name, one, hints, latitude) for name, one in self._parameters.items()}
        parameters = {name: hint for name, hint in written.items() if hint is not None}
        are_tensors = all(one.declared or any(tensors_in(written.get(name))) for name, one in self._candidates.items())
        # Where a parameter stays bare, a function may give something else for a number. A layer hardly will.
        is_known = not has_shapes and (are_tensors or self._framework is not None)
        return Signature(parameters, self._result(result, hints, parameters.values()) if is_known else None)

    def _bench(self) -> Bench:
        optional = [name for name, one in self._parameters.items() if one.is_optional]
        arguments = {name: one.example for name, one in self._parameters.items()}
        example = with_guesses(self._machine.trial, arguments, optional)
        self._machine.unseen = unseen_tensors(self._machine.trial, self._function, example) if example else {}
        return Bench(self._machine.trial, example, optional, builds=self._framework == "keras")

    def _seen_settings(self) -> list[Settings]:
        """The whole numbers that real instances were built from."""
        every = (tuple(pair for pair in call.arguments if _is_setting(*pair)) for call in self._constructions)
        return list(dict.fromkeys(filter(None, every)))[:_MAX_SETTINGS_TRIED]

    def _seen_ints(self, names: re.Pattern[str]) -> Settings:
        given = (pair for call in self._constructions for pair in call.arguments if isinstance(pair[1], int))
        return tuple(dict.fromkeys(pair for pair in given if names.search(pair[0])))

    def _lasting(self, bench: Bench, axes: Axes, latitude: Latitude) -> set[str]:
        """The settings that can size an axis for the instance. A size that no instance was built for rules one out."""
        found = lasting_settings(self._owner, self._constructions) if self._framework in ("torch", "keras") else set()
        for slot, name in axes.settings.items():
            given = {dict(call.arguments).get(name) for call in self._constructions}
            shapes = [one.shape for one in self._tensors_at(slot.tensor) if len(one.shape) == bench.ranks[slot.tensor]]
            sizes = {size for shape in shapes if isinstance(size := shape[slot.axis], int)}
            if given and Other.UNKNOWN not in given and not sizes <= given:
                found.discard(name)
            if name in found and (latitude.takes_a_tuple_for(name, slot) or latitude.stretches(name, slot)):
                found.discard(name)
        return found

    def _shapes(self, bench: Bench, latitude: Latitude, known: Mapping[str, Sequence[Shape]]) -> Shapes:
        axes = Axes(bench, reading.numbers_in(self._function))
        certain = [
            name for name, rank in bench.ranks.items() if name in known and _nearest_rank(rank, known[name]) == rank
        ]
        ranks = [one | {name: _nearest_rank(one[name], known[name]) for name in certain} for one in latitude.ranks()]
        tensors = [{path: one for path, one in seen.items() if isinstance(one, TensorType)} for seen in self._seen]
        shaped = [{path: one.shape for path, one in call.items() if has_rank(one.shape)} for call in tensors]
        usual = [
            call for call in shaped if all(len(call[path]) == bench.ranks[path] for path in bench.ranks.keys() & call)
        ]
        axes.tie_by_calls(usual)
        axes.find_settings(latitude.settings)
        lasting = self._lasting(bench, axes, latitude)
        keeps = bench.builds and self._owner is not None and can_be_generic(self._owner)
        if keeps:
            axes.find_built(lasting)
        axes.find_partners()

        def best(ranks: Ranks) -> Shapes:
            options = [
                Shapes(bench, axes, layout, ranks, Variables(self._function, bench, axes, layout, lasting))
                for layout in layouts(bench, axes, ranks, lasting, keeps=keeps)
            ]
            return max(options, key=lambda one: one.worth)

        # torch and numpy let `x.sum(-1)` pass for a scalar, though it has no such axis. That is not worth every shape.
        found, with_axes = best(ranks), [ranks[0], *(one for one in ranks[1:] if all(one.values()))]
        if with_axes != ranks and len(bench.ranks) == 1 and not keeps and not found.passes_on_a_run:
            return other if (other := best(with_axes)).passes_on_a_run else found
        return found

    def _families(self, bench: Bench, latitude: Latitude) -> dict[str, str | None]:
        """A tensor that may have any dtype is from now on tried with an unknown one, on which no shape can depend."""
        seen = {path: family_of(self._tensors_at(path)) for path in bench.example}
        found = {
            path: one and latitude.needed_family(path, one, is_layer=self._framework is not None)
            for path, one in seen.items()
        }
        bench.example |= {
            path: bench.example[path]._replace(dtype=None)
            for path in found
            if found[path] != seen[path] or not seen[path]
        }
        return found

    def _result_by_calls(self, hints: Mapping[str, TensorHint]) -> tuple[Sketch, dict[str, TensorHint]]:
        """Where the analyser loses track, a plain function is taken to give the ranks that it was seen to give."""
        arguments = {path: hint for path, hint in hints.items() if not path.startswith(f"{RESULT}[") and path != RESULT}
        results = [call.result for call in self._calls if call.result is not Other.UNKNOWN]
        has_options = len(reading.parameters_of(self._function)) > len(self._parameters) + bool(self._owner)
        has_options |= any(one.is_optional for one in self._parameters.values()) or bool(self._function.args.kwarg)
        has_branches = any(isinstance(node, (ast.If, ast.IfExp, ast.Match)) for node in ast.walk(self._function))
        is_plain = arguments and all(is_closed(hint.shape) for hint in arguments.values())
        if not (results and is_plain) or has_options or has_branches:
            return Other.UNKNOWN, arguments
        for path, tensor in leaves(RESULT, results[0]).items():
            if isinstance(tensor, TensorType) and has_rank(tensor.shape):
                shape = tuple(self._varies_with(path, at, arguments) for at in range(len(tensor.shape)))
                arguments = arguments | {path: TensorHint(shape=shape)}
        return results[0], arguments

    def _varies_with(self, path: str, at: int, arguments: Mapping[str, TensorHint]) -> Named | None:
        """The one axis of the arguments that had its size in every call, if that varied."""

        def column(tensor: str, axis: int) -> list[object]:
            shapes = [one.shape if isinstance(one := seen.get(tensor), TensorType) else () for seen in self._seen]
            return [shape[axis] if has_rank(shape) and axis < len(shape) else None for shape in shapes]

        sizes = column(path, at)
        terms = [(name, index, term) for name, hint in arguments.items() for index, term in enumerate(hint.shape)]
        alike = {term for name, index, term in terms if name in self._parameters and column(name, index) == sizes}
        term = alike.pop() if len(alike) == 1 and len(set(sizes) - {None}) > 1 else None
        return term if isinstance(term, Named) else None

    def _parameter(self, name: str, one: Parameter, hints: Mapping[str, TensorHint], latitude: Latitude) -> Hint | None:
        hint: Hint
        if isinstance(one.example, Items) and one.example.keys is not None:
            if not reading.is_only_read(self._function, name):
                return None
            hint = Group("Mapping", ("Any",))  # Its other entries may be anything.
        elif isinstance(one.example, Items):
            hint = Group("|", (self._hint(name, one.example, hints, None), "list[Any]"))
        else:
            hint = self._hint(name, one.example, hints, one.declared)
            if one.declared and not any(tensor.says_something for tensor in tensors_in(hint)):
                return None
        if not self._tensors_at(name) and isinstance(hint, TensorHint) and not hint.says_something:
            return None
        if isinstance(hint, TensorHint) and not one.declared and not self._is_input(name):
            if all(isinstance(term, Variadic) for term in hint.shape) and latitude.takes_a_number(name):
                return None
            if 0 in hint.lower_ranks and latitude.takes_a_number(name):
                return Group("|", (hint, "float", *["None"] * one.is_optional))
            if (
                hint.cls == "Tensor"
                and self._converts()
                and reading.is_only_passed_on(self._function, name, self._imports)
            ):
                hint = hint._replace(cls="TensorLike")
        return Group("|", (hint, "None")) if one.is_optional else hint

    def _is_input(self, name: str) -> bool:
        return self._framework is not None and [one.arg for one in reading.parameters_of(self._function)][1:2] == [name]

    def _converts(self) -> bool:
        """Whether the functions of its framework take lists."""
        tensors = [one for seen in self._seen for one in seen.values() if isinstance(one, TensorType)]
        return any(one.framework == "numpy" for one in tensors) or "tensorflow" in self._imports.values()

    def _result(self, result: Sketch, hints: Mapping[str, TensorHint], parameters: Collection[Hint]) -> Hint | None:
        declared, allows_none = reading.bare_class(self._function.returns, self._imports)
        returned = reading.returned(self._function)
        if not returned or (self._function.returns and not (declared and isinstance(result, TensorType))):
            return None
        if not all(call.result is Other.UNKNOWN or _may_be_alike(result, call.result) for call in self._calls):
            return None
        if any(one in (Other.UNKNOWN, Other.KNOWN) or isinstance(one, Items) for one in leaves("", result).values()):
            return None
        hint = without_lone_names(self._hint(RESULT, result, hints, declared), parameters)
        if not any(tensor.says_something for tensor in tensors_in(hint)):
            return None
        if (
            isinstance(hint, Group)
            and hint.container == "dict"
            and not all(isinstance(one, ast.Dict) for one in returned)
        ):
            hint = hint._replace(container="Mapping")  # To a type checker, a dict that is made earlier has one type.
        return Group("|", (hint, "None")) if allows_none else hint

    def _hint(self, path: str, sketch: Sketch, hints: Mapping[str, TensorHint], declared: str | None) -> Hint:
        if isinstance(sketch, Items):
            parts = tuple(self._hint(step, item, hints, None) for step, item in steps(path, sketch))
            return Group("tuple" if sketch.keys is None else "dict", parts)
        if not isinstance(sketch, TensorType):
            return "None" if sketch is Other.NONE else "int"
        hint = hints.get(path, TensorHint())
        frameworks = {one.framework for one in [*self._tensors_at(path), sketch]} - {None}
        # The functions of jax, TensorFlow and Keras take numpy's arrays too, and numpy gives scalars.
        is_torch = self._framework != "keras" and any(
            one.partition(".")[0] == "torch" for one in self._imports.values()
        )
        cls = declared or ("torch.Tensor" if is_torch and frameworks else "Tensor")
        is_scalar = (
            cls == "numpy.Array" and path == RESULT and not any(isinstance(one, (int, Named)) for one in hint.shape)
        )
        return hint._replace(cls=cls if frameworks <= {cls.partition(".")[0]} and not is_scalar else "Tensor")

    def _tensors_at(self, path: str) -> list[TensorType]:
        return [one for seen in self._seen if isinstance(one := seen.get(path), TensorType)]


def _is_setting(name: str, argument: Sketch) -> bool:
    """Not a tuple, whose length may be what sets the rank."""
    return isinstance(argument, int) and not _ABOUT_RANK.search(name)


def _may_be_alike(general: Sketch, seen: Sketch) -> bool:
    """As `is_alike`, where a part of what was seen may be unknown."""
    if isinstance(general, Items) and isinstance(seen, Items):
        is_same = general.keys == seen.keys and len(general.items) == len(seen.items)
        return is_same and all(map(_may_be_alike, general.items, seen.items))
    return seen is Other.UNKNOWN or is_alike(general, seen)
