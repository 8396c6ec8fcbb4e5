"""Files that are being edited. An edit changes the tree in place, so that what it leaves alone is the same node."""

import ast
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import suppress
from typing import Any, TypeAlias, TypeVar

from tftypes._analysis.program.sources import Source, docstring_of, first_line

_T = TypeVar("_T")
_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
_PLACE = ("lineno", "col_offset", "end_lineno", "end_col_offset")

Question: TypeAlias = tuple["Draft", Callable[..., object], tuple[Hashable, ...]]


class Reader:
    """Where it is noted what a run reads of drafts, if anywhere."""

    def __init__(self) -> None:
        self.bodies: set[Body] | None = None
        self.hear: Callable[[Question, object], None] | None = None


READER = Reader()


class Body(list[ast.stmt]):
    """The statements of an outermost function. It notices being read, so no part of the interpreter has to say so."""

    is_outdated = False
    __hash__ = object.__hash__  # type: ignore[assignment]

    def note(self) -> None:
        if READER.bodies is not None:
            READER.bodies.add(self)

    def __iter__(self) -> Iterator[ast.stmt]:
        self.note()
        return list.__iter__(self)

    def __len__(self) -> int:
        self.note()
        return list.__len__(self)

    def __getitem__(self, at: Any) -> Any:
        self.note()
        return list.__getitem__(self, at)


class Draft(Source):
    """Raises SyntaxError."""

    def __init__(self, path: str, data: bytes) -> None:
        super().__init__(path, data)
        _watch_bodies(self.tree)
        self._placed: dict[ast.stmt, list[Any]] = {}  # The nodes in each top-level statement that has had to move.

    def ask(self, question: Callable[..., _T], *arguments: Hashable) -> _T:
        bodies, hear, READER.bodies, READER.hear = READER.bodies, READER.hear, None, None
        try:
            answer = super().ask(question, *arguments)
        finally:
            READER.bodies, READER.hear = bodies, hear
        if hear is not None:
            hear((self, question, arguments), answer)
        return answer

    def edit(self, data: bytes) -> None:
        """A SyntaxError changes nothing."""
        new, body = Source(self.path, data), self.tree.body
        start, end, middle = self._reparsed(new)
        if shift := len(new.lines) - len(self.lines):
            for statement in body[end:]:
                self._move(statement, shift)
        kept = {one: self._placed[one] for one in (*body[:start], *body[end:]) if one in self._placed}
        try:
            self.tree.body = [*body[:start], *_merged_lists(body[start:end], middle), *body[end:]]
        except RecursionError:
            self.tree.body, kept = Source(self.path, data).tree.body, {}
        _watch_bodies(self.tree)
        self._placed, self._data, self._answers = kept, data, {}

    def _reparsed(self, new: Source) -> tuple[int, int, list[ast.stmt]]:
        """From and up to which top-level statement the text differs, and what stands there now."""
        before, after, body = self.lines, new.lines, self.tree.body
        if not any(b"coding" in line for line in (*before[:2], *after[:2])):
            head = shared_length(before, after)
            tail = shared_length(before[head:][::-1], after[head:][::-1])
            cuts = {at: first_line(one) - 1 for at, one in enumerate(body) if at and self._begins_a_line(at)}
            start = max([at for at, row in cuts.items() if row < head], default=0)
            end = min([at for at, row in cuts.items() if row > len(before) - tail], default=len(body))
            first, last = cuts.get(start, 0), cuts.get(end, len(before)) + len(after) - len(before)
            with suppress(SyntaxError):  # The whole may still be Python, as when a string now goes on past the cut.
                return start, end, Source(self.path, b"\n" * first + b"\n".join(after[first:last])).tree.body
        return 0, len(body), new.tree.body

    def _begins_a_line(self, at: int) -> bool:
        previous, statement = self.tree.body[at - 1 : at + 1]
        first, lines = first_line(statement), self.lines
        # A decorator in brackets may begin below its `@`.
        is_whole = first == statement.lineno or lines[first - 1].startswith(b"@")
        return is_whole and (previous.end_lineno or 0) < first and not lines[first - 2].endswith(b"\\")

    def _move(self, statement: ast.stmt, shift: int) -> None:
        if statement not in self._placed:
            self._placed[statement] = [node for node in ast.walk(statement) if hasattr(node, "lineno")]
        for node in self._placed[statement]:
            node.lineno += shift
            node.end_lineno += shift


def shared_length(a: Sequence[_T], b: Sequence[_T]) -> int:
    return next((at for at, (x, y) in enumerate(zip(a, b, strict=False)) if x != y), min(len(a), len(b)))


def _watch_bodies(node: Any) -> None:
    if not isinstance(node, _FUNCTIONS):
        for field in ("body", "orelse", "finalbody", "handlers", "cases"):
            for inner in getattr(node, field, ()):
                _watch_bodies(inner)
    elif type(node.body) is not Body:
        node.body = Body(node.body)


def _merged(old: Any, new: Any) -> Any:
    """The old node, in its new place, if the two say the same. Otherwise the new, with what it can keep of the old.

    A function stays the same node when only its `Body` changes.
    """
    if type(old) is not type(new) and not isinstance(old, list):
        return new
    if isinstance(old, list):
        items = _merged_lists(old, new)
        return old if len(items) == len(old) and all(a is b for a, b in zip(items, old, strict=True)) else items
    if not isinstance(old, ast.AST):
        return old if old == new else new
    fields = {name: _merged(getattr(old, name, None), getattr(new, name, None)) for name in old._fields}
    changed = [name for name, value in fields.items() if value is not getattr(old, name, None)]
    if "body" in changed and type(body := getattr(old, "body")) is Body:  # noqa: B009
        body.is_outdated = True
        if changed == ["body"] and docstring_of(old) == docstring_of(new):
            vars(old)["body"], changed = fields["body"], []
    if changed:
        vars(new).update(fields)
        return new
    for name in _PLACE if hasattr(new, "lineno") else ():
        setattr(old, name, getattr(new, name))
    return old


def _merged_lists(old: list[Any], new: list[Any]) -> list[Any]:
    """Items are paired from the start, and from the end where that fails."""
    merged, extra = [], len(new) - len(old)
    for a, b in zip(old, new, strict=False):
        merged.append(_merged(a, b))
        if extra and merged[-1] is not a:
            break
    rest = range(len(merged), len(new))
    return merged + [_merged(old[at - extra], new[at]) if at - extra >= len(merged) else new[at] for at in rest]
