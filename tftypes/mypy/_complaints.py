"""Which of mypy's own complaints about tensors are wrong, or say less than the analyser's findings."""

import re
from collections.abc import Mapping
from functools import cached_property
from typing import NamedTuple

from mypy import nodes
from mypy.nodes import CallExpr, Context, Expression, MemberExpr, NameExpr, Statement
from mypy.server.subexpr import get_subexpressions
from mypy.types import Instance, Type, get_proper_type

from tftypes._project.messages import Messages
from tftypes.mypy import _names
from tftypes.mypy._signatures import is_sized_class, mentions_ours
from tftypes.mypy._stale import Staleness
from tftypes.mypy._trees import all_statements, headers, holds, span

MISMATCHES = frozenset({"arg-type", "return-value", "assignment", "list-item", "dict-item", "typeddict-item", "misc"})
_ABOUT_NONE = frozenset({"union-attr", "operator", "index", "arg-type", "return-value"})
_QUOTED = re.compile(r'"([^"]*)"')
_TENSOR = re.compile(r"(?:[\w.]+\.)?\b(?:Tensor|Array|Variable|TensorLike)\[")


class Complaint(NamedTuple):
    line: int
    column: int
    code: str
    message: str


class Complaints:
    def __init__(self, file: nodes.MypyFile, types: Mapping[Expression, Type], found: Messages) -> None:
        self._file, self._types, self._found = file, types, found
        self._errors = [one.place for one in found.messages if one.is_error]
        self._fitting = {place[1:] for place in found.fitting}
        self._given_a_tensor: set[object] = set()  # Optional variables that mypy would not narrow, for their shape.

    @cached_property
    def _statements(self) -> list[Statement]:
        return all_statements(self._file)

    @cached_property
    def _staleness(self) -> Staleness:
        return Staleness(self._file, self._types, self._found)

    def first_line(self, line: int, column: int) -> int:
        """That of the statement around a place."""
        return max([one.line for one in self._statements if holds(one, line, column)], default=line)

    def is_overruled(self, complaint: Complaint) -> bool:
        """Ask in the order of the lines."""
        line, column, code, message = complaint
        if code == "no-any-return":
            return bool(re.search(r'return "(?:[\w.]+\.)?(?:Tensor|Array|Variable|Opaque)\[', message))
        if not (code in MISMATCHES | _ABOUT_NONE or code in ("attr-defined", "valid-type", "call-overload")):
            return False
        around = [one for one in self._statements if holds(one, line, column) and headers(one)]
        if not around:
            return False
        statement = max(around, key=lambda one: (one.line, one.column))
        parts = [part for header in headers(statement) for part in get_subexpressions(header)]
        here = [part for part in parts if (part.line, part.column) == (line, column)]
        calls = [part for part in parts if isinstance(part, CallExpr) and holds(part, line, column)]
        if code == "valid-type":  # Plain ints are axes in `check` too, though its annotation is an expression.
            return "try using Literal[" in message and any(
                getattr(one.callee, "fullname", "") == _names.CHECK for one in calls
            )
        if self._is_beyond_stubs(complaint, here, calls) or self._is_about_no_none(complaint, here):
            return True
        is_stale = any(map(self._staleness.is_stale, headers(statement)))
        if code == "call-overload":
            return "Shape[" in message and is_stale
        is_unsolved = message.startswith("Cannot infer") and any(map(self._has_tensors, calls))
        if code not in MISMATCHES or not (
            is_unsolved or _differ_in_arguments_only(message, self._sized_classes(parts))
        ):
            return False
        # mypy blames an argument for what is wrong with the call's result, so all around it must fit too.
        judged: list[Context] = [one for one in calls if self._is_judged(one)]
        is_declared = isinstance(statement, nodes.ReturnStmt) or getattr(statement, "unanalyzed_type", None)
        if code not in ("arg-type", "misc") or (is_declared and not set(headers(statement)).isdisjoint(judged)):
            judged.append(statement)
        is_fitting = bool(judged) and all(span(one) in self._fitting for one in judged)
        is_overruled = is_stale or is_fitting or any(place.line <= line <= place.end_line for place in self._errors)
        if is_overruled and isinstance(statement, nodes.AssignmentStmt) and self._staleness.is_tensor(statement.rvalue):
            self._given_a_tensor.update(one.node for one in statement.lvalues if isinstance(one, NameExpr))
        return is_overruled

    def _is_beyond_stubs(self, complaint: Complaint, here: list[Expression], calls: list[CallExpr]) -> bool:
        """What works, though no stub says so."""
        code, message = complaint.code, complaint.message
        if (code == "index" and "EllipsisType" in message) or (code == "attr-defined" and '"__iter__"' in message):
            subjects = [*here, *[one.base for one in self._indexings(complaint)]]
            return any("tensorflow" in self._staleness.tensor_class(one) for one in subjects)
        if code == "arg-type" and any(_is_scalar_for(self._types.get(one), message) for one in here):
            return True
        if code not in ("arg-type", "call-overload", "list-item") or not _TENSOR.search(
            message.partition("; expected")[0]
        ):
            return False
        given = [
            part
            for call in calls
            if _is_a_frameworks(call.callee)
            for one in call.args
            for part in get_subexpressions(one)
        ]
        return any(_holds_neutral(self._types.get(part)) for part in given)

    def _indexings(self, complaint: Complaint) -> list[nodes.IndexExpr]:
        around = [one for one in self._statements if holds(one, *complaint[:2])]
        parts = [part for one in around for header in headers(one) for part in get_subexpressions(header)]
        return [part for part in parts if isinstance(part, nodes.IndexExpr) and holds(part, *complaint[:2])]

    def _is_about_no_none(self, complaint: Complaint, here: list[Expression]) -> bool:
        if complaint.code not in _ABOUT_NONE or not re.search(r'[" ]None"', complaint.message):
            return False
        # mypy marks only where an operation starts.
        operations = [one for one in here if isinstance(one, (nodes.OpExpr, nodes.ComparisonExpr, nodes.UnaryExpr))]
        operations = operations if complaint.code == "operator" else []
        suspects = [*here, *[part for one in operations for part in get_subexpressions(one)]]
        if any(isinstance(one, NameExpr) and one.node in self._given_a_tensor for one in suspects):
            return True
        return any(self._staleness.comes_from(one, self._is_tensorflow_shape) for one in operations)

    def _is_tensorflow_shape(self, part: Expression) -> bool:
        """Its stubs say that any size may be None."""
        is_shape = isinstance(part, MemberExpr) and part.name == "shape"
        return is_shape and "tensorflow" in self._staleness.tensor_class(part.expr)  # type: ignore[attr-defined]

    def _is_judged(self, call: CallExpr) -> bool:
        return span(call) in self._fitting or mentions_ours(self._types.get(call.callee))

    def _has_tensors(self, call: CallExpr) -> bool:
        return any("tftypes" in str(self._types.get(one)) for one in call.args)

    def _sized_classes(self, parts: list[Expression]) -> set[str]:
        types = [get_proper_type(self._types.get(part)) for part in parts]
        return {one.type.name for one in types if isinstance(one, Instance) and is_sized_class(one.type)}


def _is_a_frameworks(callee: Expression) -> bool:
    while isinstance(callee, MemberExpr) and not callee.fullname:
        callee = callee.expr
    return getattr(callee, "fullname", "").partition(".")[0] in _names.FRAMEWORKS


def _holds_neutral(type_: Type | None) -> bool:
    found = get_proper_type(type_)
    if not isinstance(found, Instance):
        return False
    if found.type.fullname in _names.TENSORS:
        return _names.TENSORS[found.type.fullname] is None
    return found.type.fullname.startswith("builtins.") and any(
        _holds_neutral(one) for one in found.args[:1] if one is not type_
    )


def _is_scalar_for(type_: Type | None, message: str) -> bool:
    """numpy's scalars are tensors at run time."""
    given = get_proper_type(type_)
    wanted = re.search(
        r'expected "(?:Tensor|Array)\[(\w+)[^,]*, (?:Any|Shape\[\(\)\]|Shape\[\*tuple\[Any, \.\.\.\]\])\]', message
    )
    if not (wanted and isinstance(given, Instance) and given.type.has_base("numpy.generic")):
        return False
    name, dtype = given.type.name, wanted[1].lower()
    return name == dtype or not (name[-1].isdigit() and dtype[-1].isdigit())


def _differ_in_arguments_only(message: str, sized_classes: set[str]) -> bool:
    """Whether the message sets one type against its like, and so may be about nothing but dtypes and axes."""
    quoted = [text for text in _QUOTED.findall(message) if "[" in text]
    if len(quoted) < 2:
        return False
    pair = (quoted[len(quoted) // 2 - 1], quoted[-1])
    given, wanted = (set(_outline(text).split(" | ")) for text in pair)
    if not all(map(_TENSOR.search, pair)):
        return given == wanted and given - {"None", "Size"} <= sized_classes
    if "None" in given - wanted:
        return False
    return ("tensor" in given) == ("tensor" in wanted) or bool(given - {"tensor"} and wanted - {"tensor"})


def _outline(text: str) -> str:
    """`tensor | None` for `Tensor[Float32, Shape[B]] | None`."""
    text, count = _TENSOR.sub("tensor[", text), 1
    while count:
        text, count = re.subn(r"\[[^\[\]]*\]", "", text)
    return text
