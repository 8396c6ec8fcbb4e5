"""The record of what each expression in the checked files was."""

import ast
from collections.abc import Iterator

from tftypes._analysis.findings import STATE_THE_SHAPE, Binding, Cause, Place, Sighting
from tftypes._analysis.program.sources import Source
from tftypes._analysis.values import Either, Tensor, Unknown, Value
from tftypes._analysis.values.unknown import UNTRACED

_OPERATIONS = (ast.Call, ast.BinOp, ast.Subscript)
_ITEMS_SHOWN = 6
_KNOWN = Sighting((), None)
_SKIPPED = Cause("a call that was not followed to its end")


class _Seen:
    __slots__ = ("cause", "is_tensor", "source", "types", "was_tensor")

    def __init__(self, source: Source) -> None:
        self.source = source
        self.types: dict[object, None] = {}
        self.cause: Cause | None = None
        self.is_tensor = self.was_tensor = False  # It may have been one; it surely was.


class Sightings:
    def __init__(self, *, keeps_expressions: bool = True) -> None:
        self.keeps_types = True  # Those of bindings, and with the next those of expressions.
        self.keeps_expressions = keeps_expressions
        self._worked: dict[ast.AST, Source] = {}  # All that is kept without them.
        self._skipped: set[ast.AST] = set()
        self._seen: dict[ast.AST, _Seen] = {}
        self._bound: dict[tuple[ast.AST, str, str], Source] = {}  # By a statement, a name and a type.
        self._earlier: list[tuple[dict[ast.AST, _Seen], dict[tuple[ast.AST, str, str], Source]]] = []

    def see(self, node: ast.expr, source: Source, value: Value) -> None:
        if not self.keeps_expressions:
            if type(value) is Tensor:
                self._worked[node] = source
            return
        seen = self._seen.get(node)
        if seen is None:
            seen = self._seen[node] = _Seen(source)
        if type(value) is Tensor:
            seen.is_tensor = seen.was_tensor = True
            if self.keeps_types:
                seen.types[value.dtype, value.shape] = None
            if seen.cause is None and not value.is_known:
                seen.cause = value.cause or UNTRACED
        else:
            seen.is_tensor |= may_be_tensor(value) and isinstance(node, _OPERATIONS)
            seen.types[None] = None
            seen.cause = seen.cause or value.cause

    def look(self, node: ast.AST, source: Source, value: Tensor | Unknown | str) -> None:
        """As `see`, for what only an editor asks about: any name, any unknown, and a layer by its text."""
        seen = self._seen.get(node)
        if seen is None:
            seen = self._seen[node] = _Seen(source)
        seen.is_tensor = True
        if isinstance(value, str):
            seen.types[value] = None
        elif isinstance(value, Tensor):
            seen.types[value.dtype, value.shape] = None
            if seen.cause is None and not value.is_known:
                seen.cause = value.cause or UNTRACED
        else:
            seen.types[None], seen.cause = None, seen.cause or value.cause

    def bind(self, statement: ast.AST, source: Source, name: str, value: Value) -> None:
        text = _tensors_text(value) if self.keeps_types else None
        if text is not None:
            self._bound[statement, name, text] = source

    def take(self, other: "Sightings") -> None:
        """Add to the present page what another has on its own. Neither keeps expressions."""
        self._bound.update(other._bound)
        self._worked.update(other._worked)

    def with_pages_of(self, others: "list[Sightings]") -> "Sightings":
        """A copy whose present page, with those of the others added, has been turned."""
        copy = Sightings(keeps_expressions=False)
        copy._earlier = self._earlier.copy()
        for one in (self, *others):
            copy.take(one)
        copy.turn_page()
        return copy

    def skip(self, function: ast.AST) -> None:
        """A call of it was not followed, so its expressions may have been something else too."""
        if self.keeps_expressions:
            self._skipped.add(function)

    def turn_page(self, *, keep: bool = True) -> None:
        """Begin another entry point. Of the pages that have an expression, the first that knows most is kept."""
        for node in (node for function in self._skipped for node in ast.walk(function)):
            if (seen := self._seen.get(node)) is not None:
                seen.types[None], seen.cause = None, seen.cause or _SKIPPED
        self._skipped.clear()
        if keep:
            self._earlier.append((self._seen, self._bound))
        self._seen, self._bound = {}, {}

    def by_place(self) -> dict[Place, Sighting]:
        return self._best_of([page for page, _ in self._earlier])

    def around(self, path: str, line: int, column: int) -> dict[Place, Sighting]:
        """Those that have this position in them."""

        def has_it(place: Place) -> bool:
            return place.path == path and place[1:3] <= (line, column) < place[3:]

        pages = [page.items() for page, _ in self._earlier]
        return self._best_of([{node: one for node, one in page if has_it(one.source.place(node))} for page in pages])

    def _best_of(self, pages: list[dict[ast.AST, _Seen]]) -> dict[Place, Sighting]:
        chosen: dict[ast.AST, _Seen] = {}
        for page in pages:
            for node, seen in page.items():
                if seen.is_tensor and (node not in chosen or _rank(seen) > _rank(chosen[node])):
                    chosen[node] = seen
        return {seen.source.place(node): _sighting(seen, self.keeps_types) for node, seen in chosen.items()}

    def worked(self) -> set[Place]:
        """The expressions that have given a tensor."""
        nodes = {node: seen.source for page, _ in self._earlier for node, seen in page.items() if seen.was_tensor}
        return {source.place(node) for node, source in (nodes | self._worked).items()}

    def bindings(self) -> list[Binding]:
        entries: list[tuple[tuple[ast.AST, str, Source], list[str]]] = []
        for _, page in reversed(self._earlier):
            types: dict[tuple[ast.AST, str, Source], list[str]] = {}
            for (node, name, text), source in page.items():
                types.setdefault((node, name, source), []).append(text)
            entries += types.items()
        chosen = dict(sorted(entries, key=lambda pair: -max(map(vagueness, pair[1]))))
        found = [
            Binding(source.place(node), name, tuple(texts), type(node) is ast.arg)
            for (node, name, source), texts in chosen.items()
        ]
        return sorted(found, key=lambda binding: binding.place)


def may_be_tensor(value: Value) -> bool:
    if isinstance(value, Either):
        return any(map(may_be_tensor, value.options))
    return isinstance(value, Tensor) or (isinstance(value, Unknown) and value.kind == "tensor")


def _sighting(seen: _Seen, with_types: bool) -> Sighting:
    cause = seen.cause
    if cause is None and not with_types:
        return _KNOWN
    cause = cause._replace(remedy=STATE_THE_SHAPE) if cause and not cause.remedy else cause
    return Sighting(tuple(_texts(seen)) if with_types else (), cause)


def _rank(seen: _Seen) -> tuple[bool, bool]:
    return seen.cause is None, None not in seen.types


def vagueness(text: str) -> int:
    return 2 if "unknown" in text else "?" in text or "..." in text


def _texts(seen: _Seen) -> Iterator[str]:
    for key in seen.types:
        yield repr(Tensor(key[1], key[0])) if isinstance(key, tuple) else str(key or "unknown")


def _tensors_text(value: Value) -> str | None:
    if isinstance(value, Tensor):
        return repr(value)
    if isinstance(value, (tuple, list)) and any(map(may_be_tensor, value[:_ITEMS_SHOWN])):
        texts = [repr(item) if isinstance(item, Tensor) else "?" for item in value[:_ITEMS_SHOWN]]
        return f"({', '.join(texts + ['...'] * (len(value) > _ITEMS_SHOWN))})"
    return "unknown" if may_be_tensor(value) else None
