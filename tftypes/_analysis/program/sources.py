"""Source files, parsed when first needed."""

import ast
import warnings
from collections.abc import Callable, Hashable
from functools import cached_property
from typing import Any, TypeVar

from tftypes._analysis.findings import Place
from tftypes._analysis.program.changes import Changes
from tftypes._analysis.program.index import Index

_T = TypeVar("_T")


class Source:
    """Prefer a narrow question to the whole text: after an edit, a run is good only while its answers are."""

    def __init__(self, path: str, data: bytes) -> None:
        self.path, self._data = path, data
        self._answers: dict[Hashable, Any] = {}

    def ask(self, question: Callable[..., _T], *arguments: Hashable) -> _T:
        """What the function gives for this source and those arguments. It is worked out once."""
        key = question, arguments
        if key not in self._answers:
            self._answers[key] = question(self, *arguments)
        return self._answers[key]  # type: ignore[no-any-return]

    @cached_property
    def tree(self) -> ast.Module:
        """Raises SyntaxError."""
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            try:
                return ast.parse(self._data, self.path)
            except (ValueError, RecursionError, MemoryError) as error:
                raise SyntaxError(str(error) or "it is nested too deeply", (self.path, 1, 1, "")) from None

    @property
    def data(self) -> bytes:
        return self.ask(_data)

    @property
    def lines(self) -> list[bytes]:
        return self.ask(_lines)

    @property
    def index(self) -> Index:
        return self.ask(_index)

    @property
    def changes(self) -> Changes:
        return self.ask(_changes)

    def has(self, text: bytes) -> bool:
        return self.ask(_has, text)

    def may_yield(self, function: ast.stmt | ast.expr) -> bool:
        """A quick test, which spares a walk and so tells nothing that the body does not."""
        lines = Source.ask(self, _lines) if Source.ask(self, _has, b"yield") else []
        return any(b"yield" in line for line in lines[function.lineno - 1 : function.end_lineno])

    def text_of(self, statement: ast.stmt | ast.expr) -> bytes:
        """The whole lines that it stands on, with its decorators."""
        return b"\n".join(self.lines[first_line(statement) - 1 : statement.end_lineno])

    def place(self, node: ast.AST | None) -> Place:
        if not isinstance(node, (ast.expr, ast.stmt, ast.arg)):
            return Place(self.path, 1, 0, 1, 0)
        parts = self.path, node.lineno, node.col_offset, node.end_lineno or 0, node.end_col_offset or 0
        return tuple.__new__(Place, parts)  # Twice as quick as its own constructor.


def _data(source: Source) -> bytes:
    return source._data


def _lines(source: Source) -> list[bytes]:
    return source._data.splitlines()


def _index(source: Source) -> Index:
    return Index(source.tree)


def _changes(source: Source) -> Changes:
    return Changes(source.tree)


def _has(source: Source, text: bytes) -> bool:
    return text in source._data


def first_line(node: ast.stmt | ast.expr) -> int:
    decorators = getattr(node, "decorator_list", None)
    return decorators[0].lineno if decorators else node.lineno


def docstring_of(function: Any) -> str | None:
    """This does not count as reading the body."""
    first = list.__getitem__(function.body, 0) if isinstance(function.body, list) else None
    text = first.value.value if isinstance(first, ast.Expr) and isinstance(first.value, ast.Constant) else None
    return text if isinstance(text, str) else None
