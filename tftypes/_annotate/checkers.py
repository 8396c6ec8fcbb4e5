"""Annotations that are true, but that a type checker would report, as far as the text shows. They become `Opaque`."""

import ast
import re
from collections.abc import Collection, Iterator, Mapping
from itertools import product

from tftypes._annotate.hints import RESULT, Group, Hint, Signature, TensorHint, tensors_in
from tftypes._annotate.reading import (
    arguments_that_may_be_none,
    own_nodes,
    parameters_of,
    path_of,
    rebinds,
    returned,
)
from tftypes._sizes.terms import ANY_SHAPE, is_closed

# Their stubs say that they give the type that they are given.
_KEEP_THE_TYPE = re.compile(r"einops\.\w+|numpy\.(swapaxes|moveaxis|rollaxis|rot90)")


def without_reports(
    tree: ast.Module, imports: Mapping[str, str], signatures: Mapping[ast.FunctionDef, Signature]
) -> dict[int, Signature]:
    """By the line of each `def`. Those of which nothing is left are left out."""
    untyped, found = _KerasResults(tree, imports), {}
    stored = {name for function, one in signatures.items() for name in _callees_stored_in(function, one.parameters)}
    for function, (parameters, result) in signatures.items():
        barred = untyped.reach(function) | _given_another(function, parameters)
        newly_optional = {
            name for name, one in parameters.items() if _is_optional(one) and _none_is_news(function, name)
        }
        barred |= newly_optional
        barred |= {name for name, hint in parameters.items() if isinstance(hint, Group) and "float" in hint.parts}
        # Once `x` has a type, `x.masked_fill(mask, 0)` is checked, and `if exists(mask)` does not rule out None.
        barred |= {callee.partition(".")[0] for callee, _ in arguments_that_may_be_none(function)}
        shown = {name: one for name, one in parameters.items() if name not in barred}
        is_stored = function.name in stored and result not in parameters.values()
        if result and (RESULT in barred or is_stored or _returns_an_argument(function, result, shown, imports)):
            result = _opaque(result, hides_none=False)
        shaped = [name for name, hint in parameters.items() if any(one.says_something for one in tensors_in(hint))]
        shown |= {
            name: _opaque(parameters[name], hides_none=name in newly_optional) for name in shaped if name in barred
        }
        if shown or result:
            found[function.lineno] = Signature(shown, result)
    return found


def _opaque(hint: Hint, *, hides_none: bool) -> Hint:
    """None stays outside where it can, since mypy takes it for no `Opaque`."""
    if isinstance(hint, Group) and _is_optional(hint) and not hides_none:
        return Group("|", (Group("Opaque", (hint._replace(parts=hint.parts[:-1]),)), "None"))
    return Group("Opaque", (hint,))


def array_likes_for_jax(function: ast.FunctionDef | ast.AsyncFunctionDef, imports: Mapping[str, str]) -> set[ast.expr]:
    """The annotations of what goes straight into a function of jax, which takes `ArrayLike` but not `TensorLike`."""
    callees = {node: path_of(node.func, imports) for node in ast.walk(function) if isinstance(node, ast.Call)}
    strict = [call for call, path in callees.items() if path.startswith("jax.") and not path.endswith("array")]
    given = {ast.unparse(one) for call in strict for one in (*call.args, *(word.value for word in call.keywords))}
    annotations = (one.annotation for one in parameters_of(function) if one.arg in given)
    return {one for one in annotations if one and "[ArrayLike," in ast.unparse(one)}


def _assignments(function: ast.FunctionDef, variables: Collection[str]) -> Iterator[tuple[str, ast.expr]]:
    """Each value that one of these variables may be assigned."""
    for node in own_nodes(function):
        if isinstance(node, ast.Assign):
            values = [node.value.body, node.value.orelse] if isinstance(node.value, ast.IfExp) else [node.value]
            names = [name for target in node.targets for name in rebinds(target) if name in variables]
            yield from product(names, values)


def _callees_stored_in(function: ast.FunctionDef, parameters: Collection[str]) -> set[str]:
    """After `x = split(x)` the parameter would no longer have its declared shape."""
    values = [value for _, value in _assignments(function, parameters)]
    return {ast.unparse(one.func).removeprefix("self.") for one in values if isinstance(one, ast.Call)}


def _given_another(function: ast.FunctionDef, parameters: Mapping[str, Hint]) -> set[str]:
    """The parameters that are assigned one of another type, as in `context = x`."""
    given = [(name, value.id) for name, value in _assignments(function, parameters) if isinstance(value, ast.Name)]
    return {name for name, other in given if other in parameters and not _fits(parameters[other], parameters[name])}


def _fits(given: Hint, wanted: Hint) -> bool:
    """Whether each tensor of the one is surely taken for a tensor of the other."""
    return all(any(_is_within(one, other) for other in tensors_in(wanted)) for one in tensors_in(given))


def _is_within(given: TensorHint, wanted: TensorHint) -> bool:
    same_rank = is_closed(given.shape) and len(given.shape) == len(wanted.shape) and not given.lower_ranks
    axes_fit = same_rank and all(b in (a, None) for a, b in zip(given.shape, wanted.shape, strict=True))
    shape_fits = axes_fit or wanted.shape == ANY_SHAPE or given._replace(dtype=wanted.dtype) == wanted
    return shape_fits and (wanted.dtype == given.dtype or None in (wanted.dtype, given.dtype))


def _is_optional(hint: Hint) -> bool:
    return isinstance(hint, Group) and hint.container == "|" and "None" in hint.parts


def _none_is_news(function: ast.FunctionDef, parameter: str) -> bool:
    """From a default or an annotation a checker knows of None already, and has reported all that it will."""
    known = {one.arg for one, default in parameters_of(function).items() if one.annotation or default}
    return parameter not in known and not _is_narrowed(function, parameter)


def _is_narrowed(function: ast.FunctionDef, parameter: str) -> bool:
    """Whether None is ruled out in a way that a checker sees, unlike `if exists(mask)`, or is only handed on."""
    if re.search(rf"\b{parameter} is (not )?None|isinstance\({parameter},", ast.unparse(function)):
        return True
    calls = [node for node in ast.walk(function) if isinstance(node, ast.Call)]
    own = [one for one in calls if isinstance(one.func, ast.Name) or ast.unparse(one.func).startswith("self.")]
    handed = [value for one in own for value in (*one.args, *(keyword.value for keyword in one.keywords))]
    return all(
        node in handed
        for node in ast.walk(function)
        if isinstance(node, ast.Name) and node.id == parameter and type(node.ctx) is ast.Load
    )


def _returns_an_argument(
    function: ast.FunctionDef, result: Hint, parameters: Mapping[str, Hint], imports: Mapping[str, str]
) -> bool:
    """Whether a returned value may be taken for an argument of another type. Even after `x = f(x)`, `x` is."""
    origins = {name: {name} for name in parameters}

    def origins_of(value: ast.expr | None) -> set[str]:
        match value:
            case ast.Name(name):
                return origins.get(name, set())
            case ast.IfExp(_, body, orelse):
                return origins_of(body) | origins_of(orelse)
            case ast.Call(callee, [first, *_]) if _KEEP_THE_TYPE.fullmatch(path_of(callee, imports)):
                return origins_of(first)
        return set()

    for name, value in _assignments(function, rebinds(function) - parameters.keys()):
        origins[name] = origins.get(name, set()) | origins_of(value)
    pairs: list[tuple[ast.expr | None, Hint]] = []
    for one in returned(function):
        if isinstance(one, ast.Tuple) and isinstance(result, Group):
            pairs += zip(one.elts, result.parts, strict=False)
        else:
            pairs.append((one, result))
    return not all(_fits(parameters[name], hint) for one, hint in pairs for name in origins_of(one))


class _KerasResults:
    """Keras's functions have no annotations, and from their source pyright infers that they may give None."""

    def __init__(self, tree: ast.Module, imports: Mapping[str, str]) -> None:
        self._imports = imports
        uses_keras = any(one.partition(".")[0] == "keras" for one in imports.values())
        functions = [node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef) and uses_keras]
        self._holders: dict[ast.FunctionDef, set[str]] = {one: set() for one in functions}
        self._named = {one.name: [other for other in functions if other.name == one.name] for one in functions}
        self._given: dict[ast.FunctionDef, set[str]] = {one: set() for one in functions}
        count = -1
        while count < (count := sum(map(len, self._holders.values()))):
            for function in functions:
                self._follow(function)
        for function in functions:
            self._note_calls(function)

    def reach(self, function: ast.FunctionDef) -> set[str]:
        """The parameters that are given or assigned one, and `RESULT` if it returns one."""
        return self._holders.get(function, set()) | self._given.get(function, set())

    def _follow(self, function: ast.FunctionDef) -> None:
        for node in own_nodes(function):
            if isinstance(node, (ast.Assign, ast.Return)) and self._is_one(node.value, function):
                self._holders[function] |= rebinds(node) if isinstance(node, ast.Assign) else {RESULT}

    def _note_calls(self, function: ast.FunctionDef) -> None:
        for call in (node for node in ast.walk(function) if isinstance(node, ast.Call)):
            for callee in self._callees(call):
                names = [one.arg for one in parameters_of(callee) if one.arg not in ("self", "cls")]
                pairs = [*zip(names, call.args, strict=False), *((one.arg or "", one.value) for one in call.keywords)]
                self._given[callee] |= {name for name, value in pairs if self._is_one(value, function)}

    def _is_one(self, node: ast.expr | None, function: ast.FunctionDef) -> bool:
        if isinstance(node, ast.Call):
            path = path_of(node.func, self._imports)
            is_keras = path.startswith("keras.") and path.rpartition(".")[2].islower()
            return is_keras or any(RESULT in self._holders[one] for one in self._callees(node))
        if isinstance(node, (ast.Tuple, ast.Dict, ast.IfExp)):
            return any(self._is_one(one, function) for one in ast.iter_child_nodes(node) if isinstance(one, ast.expr))
        return isinstance(node, ast.Name) and node.id in self._holders[function]

    def _callees(self, call: ast.Call) -> list[ast.FunctionDef]:
        return self._named.get(ast.unparse(call.func).removeprefix("self."), [])
