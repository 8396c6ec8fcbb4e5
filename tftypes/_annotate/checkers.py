"""Annotations that are true, but that a type checker would report. Those of parameters are put in a `Nest`."""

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


def without_reports(
    tree: ast.Module, imports: Mapping[str, str], signatures: Mapping[ast.FunctionDef, Signature]
) -> dict[int, Signature]:
    """By the line of each `def`. Those of which nothing is left are left out."""
    untyped, found = _KerasResults(tree, imports), {}
    stored = {name for function, one in signatures.items() for name in _callees_stored_in(function, one.parameters)}
    for function, (written, result) in signatures.items():
        parameters = _reconciled(function, written)
        barred = untyped.reach(function)
        barred |= {name for name, hint in parameters.items() if _is_optional(hint) and _none_is_news(function, name)}
        barred |= {name for name, hint in parameters.items() if isinstance(hint, Group) and "float" in hint.parts}
        # Once `x` has a type, `x.masked_fill(mask, 0)` is checked, and `if exists(mask)` does not rule out None.
        barred |= {callee.partition(".")[0] for callee, _ in arguments_that_may_be_none(function)}
        if function.name in stored and result not in parameters.values():
            barred.add(RESULT)
        shaped = [name for name, hint in parameters.items() if any(one.says_something for one in tensors_in(hint))]
        shown = {name: one for name, one in parameters.items() if name not in barred}
        shown |= {name: Group("Nest", (parameters[name],)) for name in shaped if name in barred}
        kept = Signature(shown, None if RESULT in barred else result)
        if kept.parameters or kept.result:
            found[function.lineno] = kept
    return found


def array_like_for_jax(function: ast.FunctionDef | ast.AsyncFunctionDef, imports: Mapping[str, str]) -> ast.arg | None:
    """A parameter that goes straight into a function of jax, whose stubs take `ArrayLike` but not `TensorLike`."""
    callees = {node: path_of(node.func, imports) for node in ast.walk(function) if isinstance(node, ast.Call)}
    strict = [call for call, path in callees.items() if path.startswith("jax.") and not path.endswith("array")]
    given = {ast.unparse(one) for call in strict for one in (*call.args, *(word.value for word in call.keywords))}
    shaped = (one for one in parameters_of(function) if one.annotation and "[ArrayLike," in ast.unparse(one.annotation))
    return next((one for one in shaped if one.arg in given), None)


def _assignments(function: ast.FunctionDef, parameters: Collection[str]) -> Iterator[tuple[str, ast.expr]]:
    """Each value that one of these parameters may be assigned."""
    for node in own_nodes(function):
        if isinstance(node, ast.Assign):
            values = [node.value.body, node.value.orelse] if isinstance(node.value, ast.IfExp) else [node.value]
            names = [name for target in node.targets for name in rebinds(target) if name in parameters]
            yield from product(names, values)


def _callees_stored_in(function: ast.FunctionDef, parameters: Collection[str]) -> set[str]:
    """After `x = split(x)` the parameter would no longer have its declared shape."""
    values = [value for _, value in _assignments(function, parameters)]
    return {ast.unparse(one.func).removeprefix("self.") for one in values if isinstance(one, ast.Call)}


def _reconciled(function: ast.FunctionDef, parameters: Mapping[str, Hint]) -> dict[str, Hint]:
    """One that is assigned another parameter, as in `context = x`, keeps only what holds for both."""
    found = dict(parameters)
    for name, value in _assignments(function, parameters):
        if isinstance(value, ast.Name) and value.id in found:
            for other in tensors_in(found[value.id]):
                found[name] = _shared_with(found[name], other)
    return found


def _shared_with(hint: Hint, other: TensorHint) -> Hint:
    if not isinstance(hint, TensorHint):
        return hint if isinstance(hint, str) else hint._replace(parts=tuple(_shared_with(a, other) for a in hint.parts))
    shape = hint.shape if hint.shape == other.shape else ANY_SHAPE
    if is_closed(hint.shape) and is_closed(other.shape) and len(hint.shape) == len(other.shape):
        shape = tuple(a if a == b else None for a, b in zip(hint.shape, other.shape, strict=True))
    is_plain = not (hint.lower_ranks or other.lower_ranks)
    return hint._replace(
        dtype=hint.dtype if hint.dtype == other.dtype else None, shape=shape if is_plain else ANY_SHAPE
    )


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


def returns_an_argument(function: ast.FunctionDef, result: Hint, hints: Mapping[str, TensorHint]) -> bool:
    """Whether a returned name may be taken for the argument, whose type is another."""
    rebound = {name for one in function.body if isinstance(one, ast.Assign) for name in rebinds(one)}
    pairs: list[tuple[ast.expr | None, Hint]] = []
    for value in returned(function):
        if isinstance(value, ast.Tuple) and isinstance(result, Group):
            pairs += zip(value.elts, result.parts, strict=False)
        else:
            pairs.append((value, result))
    given = [
        (hints[one.id], hint) for one, hint in pairs if isinstance(one, ast.Name) and one.id in hints.keys() - rebound
    ]
    return not all(
        isinstance(hint, TensorHint) and hint.shape == argument.shape and hint.dtype in (argument.dtype, None)
        for argument, hint in given
    )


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
