"""Hiding an annotation from type checkers, in an `Opaque`."""

import ast
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from itertools import count
from typing import NamedTuple

import libcst as cst

from tftypes._annotate.hints import RESULT
from tftypes._annotate.names import Names
from tftypes._annotate.neighbours import Neighbours
from tftypes._annotate.reading import parsed, path_of, unquoted
from tftypes._annotate.rewriting import Editor, rewritten

_STAYING = ("Any", "Opaque", "Nest", "TypeAlias", "ClassVar", "Final", "InitVar", "Required", "NotRequired", "ReadOnly")


class Place(NamedTuple):
    """Of an annotation, in any version of its file."""

    path: str
    scope: tuple[str, ...]  # The classes and functions around it.
    name: str  # A parameter, a variable or `RESULT`.
    repeat: int


class Annotation(NamedTuple):
    node: ast.expr
    owner: ast.stmt  # Its function, or its assignment.


def annotations_in(path: str, tree: ast.Module) -> dict[Place, Annotation]:
    """In the order of the text."""
    found, repeats = {}, Counter[object]()
    for scope, name, node, owner in _slots(tree, ()):
        repeats[scope, name] += 1
        if node is not None:
            found[Place(path, scope, name, repeats[scope, name])] = Annotation(node, owner)
    return dict(sorted(found.items(), key=lambda pair: (pair[1].node.lineno, pair[1].node.col_offset)))


def _slots(node: ast.AST, scope: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], str, ast.expr | None, ast.stmt]]:
    if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
        scope += (node.name,)
    if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
        parameters = [one for one in ast.iter_child_nodes(node.args) if isinstance(one, ast.arg)]
        yield from ((scope, one.arg, one.annotation, node) for one in parameters)
        yield scope, RESULT, node.returns, node
    elif isinstance(node, ast.AnnAssign):
        yield scope, ast.unparse(node.target).rpartition(".")[2], node.annotation, node
    for child in ast.iter_child_nodes(node):
        if not isinstance(child, ast.expr):
            yield from _slots(child, scope)


def can_be_hidden(node: ast.expr, imports: Mapping[str, str]) -> bool:
    """Whether checkers still see something of it, and it is no qualifier, which must stay outermost."""
    node = unquoted(node) or node
    head = node.value if isinstance(node, ast.Subscript) else node
    return path_of(head, imports).rpartition(".")[2] not in _STAYING


def hidden(path: str, text: str, places: Collection[Place], neighbours: Neighbours) -> str:
    found = annotations_in(path, parsed(text))
    numbers = {number for number, place in enumerate(found) if place in places}
    first_line = min(found[place].node.lineno for place in places)
    return rewritten(text, lambda names: _Hider(names, numbers), first_line, path, neighbours)


class _Hider(Editor):
    def __init__(self, names: Names, numbers: Collection[int]) -> None:
        super().__init__(names)
        self._numbers, self._counter = numbers, count()

    def leave_Annotation(self, original_node: cst.Annotation, updated_node: cst.Annotation) -> cst.Annotation:
        if next(self._counter) not in self._numbers:
            return updated_node
        return updated_node.with_changes(annotation=self._hidden(updated_node.annotation))

    def _hidden(self, node: cst.BaseExpression) -> cst.BaseExpression:
        """None stays outside at first, since mypy takes it for no `Opaque`."""
        opaque = self.names.spelt("Opaque")
        if isinstance(node, cst.SimpleString):
            code = cst.Module([]).code_for_node(self._hidden(cst.parse_expression(node.raw_value.strip())))
            return node.with_changes(value=node.prefix + node.quote + code + node.quote)
        if tensor := _beside_none(node):
            if (inner := _held_by(opaque, tensor)) is None:
                return _replaced(node, tensor, self._hidden(tensor))
            node = _replaced(node, tensor, inner)
        return cst.Subscript(cst.parse_expression(opaque), [cst.SubscriptElement(cst.Index(node))])


def _beside_none(node: cst.BaseExpression) -> cst.BaseExpression | None:
    match node:
        case cst.BinaryOperation(left=left, right=cst.Name(value="None")):
            return left
    return _held_by("Optional", node)


def _held_by(name: str, node: cst.BaseExpression) -> cst.BaseExpression | None:
    match node:
        case cst.Subscript(value=cst.Name(value=head), slice=[cst.SubscriptElement(slice=cst.Index(value=inner))]):
            return inner if head == name else None
    return None


def _replaced(node: cst.BaseExpression, old: cst.CSTNode, new: cst.CSTNode) -> cst.BaseExpression:
    return cst.ensure_type(node.deep_replace(old, new), type(node))
