"""Finding the new annotations that make pyright report something. Each is a guess, so it is asked until it is quiet."""

import ast
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping

from tftypes._annotate.hiding import Annotation, Place, annotations_in, can_be_hidden, hidden
from tftypes._annotate.hints import RESULT
from tftypes._annotate.imports import split_lines
from tftypes._annotate.names import names_read
from tftypes._annotate.neighbours import Neighbours
from tftypes._annotate.pyright import Pyright, Report
from tftypes._annotate.reading import imports_of, parsed, rebinds

# Those about types that do not fit. Stricter rules report `Any` itself, and hiding would not help.
_RULES = re.compile(r"report(?!Unknown|Missing)(\w+Type|\w+Issues?|Optional\w+|Incompatible\w+)")
_MAX_ATTEMPTS = 2  # The tensor, and then its None.
_CALLEE = re.compile(r'parameter "(\w+)" of type .* in function "(\w+)"')


class Appeasing:
    """The texts are by path.

    Attributes:
        texts: The new ones, with what must be hidden.
    """

    def __init__(
        self, old: Mapping[str, str], new: Mapping[str, str], neighbours: Neighbours, progress: Callable[[str], object]
    ) -> None:
        self._old, self._neighbours, self._progress = old, neighbours, progress
        self._new = self.texts = {path: new[path] for path in old}
        self._changed = changed = [path for path in old if old[path] != new[path]]
        self._before = {at: one.node for path in changed for at, one in annotations_in(path, parsed(old[path])).items()}
        self._aliases = {name for path in changed for name, _ in _assigned(new[path]) - _assigned(old[path])}

    def until_quiet(self, pyright: Pyright) -> list[Report]:
        """Gives the new reports that no hiding cures."""
        known = Counter(key for key, _ in self._reports(pyright, self._old))
        if incurable := self._hide(pyright, known, ()):  # What was hidden for their sake is shown again.
            incurable = self._hide(pyright, known, {key for key, _ in incurable})
        return [report for _, report in incurable]

    def _hide(
        self, pyright: Pyright, known: Counter[object], spared: Collection[object]
    ) -> list[tuple[object, Report]]:
        self.texts = texts = dict(self._new)
        shown = {path: self._shown_in(path) for path in self._changed}
        attempts = Counter[Place]()
        while True:
            found = list(self._reports(pyright, texts))
            added = Counter(key for key, _ in found) - known
            news = [(key, one) for key, one in found if key in added]
            every = {at: one for each in shown.values() for at, one in each.items() if attempts[at] < _MAX_ATTEMPTS}
            groups = [_suspects(one, texts[one.path], every) for key, one in news if key not in spared]
            if not (blamed := {at for each in groups for at in next(filter(None, each), [])}):
                return news
            attempts.update(blamed)
            for path in {at.path for at in blamed}:
                texts[path] = hidden(path, texts[path], [at for at in blamed if at.path == path], self._neighbours)
                shown[path] = self._shown_in(path)

    def _shown_in(self, path: str) -> dict[Place, Annotation]:
        """The annotations that are new, or mean something new, and that pyright sees."""

        def is_new(at: Place, node: ast.expr) -> bool:
            is_same = at in self._before and ast.dump(node) == ast.dump(self._before[at])
            return not is_same or bool(self._aliases & names_read(node))

        imports = imports_of(tree := parsed(self.texts[path]))
        found = annotations_in(path, tree).items()
        return {at: one for at, one in found if is_new(at, one.node) and can_be_hidden(one.node, imports)}

    def _reports(self, pyright: Pyright, texts: Mapping[str, str]) -> Iterator[tuple[object, Report]]:
        """Each with what tells it from others in any version: its rule, and its line unless that was rewritten."""
        pyright.suppose(texts)
        for path, text in texts.items():
            self._progress(path)
            lines, kept = split_lines(text), {*split_lines(self._old[path])} & {*split_lines(self._new[path])}
            for one in pyright.errors(path):
                if _RULES.fullmatch(one.rule):
                    yield (path, one.rule, *kept.intersection(lines[one.line - 1 : one.line])), one


def _assigned(text: str) -> set[tuple[str, str]]:
    """The globals of a file, each with its statement."""
    statements = [one for one in parsed(text).body if isinstance(one, ast.Assign | ast.AnnAssign)]
    return {(name, ast.dump(one)) for one in statements for name in rebinds(one)}


def _suspects(report: Report, text: str, shown: Mapping[Place, Annotation]) -> Iterator[list[Place]]:
    """In groups, the likeliest first."""
    lines, around = split_lines(text), [one for one in ast.walk(parsed(text)) if _spans(one, report.line)]
    functions = [one for one in around if isinstance(one, ast.FunctionDef | ast.AsyncFunctionDef)]
    own = {at: one for at, one in shown.items() if at.path == report.path}
    local = [at for at, one in own.items() if any(_spans(function, one.owner.lineno) for function in functions)]
    variables = [at for at in local if at.name != RESULT]
    words = _words("".join(lines[report.line - 1 : report.last_line]))
    if report.rule == "reportReturnType":
        yield [at for at in local if at.name == RESULT]
    elif report.rule == "reportAssignmentType":
        targets = {word for one in around for target in getattr(one, "targets", ()) for word in _words_of(target)}
        yield [at for at in variables if at.name in targets]
    elif report.rule.startswith("reportOptional"):
        yield [at for at in variables if at.name in words and _words_of(own[at].node) & {"None", "Optional"}]
    elif report.rule.startswith("reportIncompatible") and functions:
        yield local
        yield [at for at in shown if at.scope[-1:] == (functions[-1].name,)]
    elif callee := _CALLEE.search(report.message):
        called = {word for one in around if isinstance(one, ast.Call) for word in _words_of(one.func)}
        yield [at for at in shown if at.name == callee[1] and _is_called(at.scope, callee[2], called)]
        yield [at for at in shown if at.name == callee[1] and at.scope[-1:] == (callee[2],)]
    yield [at for at in variables if at.name in words]
    yield variables
    # What comes from elsewhere: a result, or a field.
    outer = [at for at, one in shown.items() if at.name == RESULT or isinstance(one.owner, ast.AnnAssign)]
    used = words.union(*map(_words_of, functions))
    for mentioned in words, used, {"__call__"}:
        yield [at for at in outer if (at.scope[-1] if at.name == RESULT else at.name) in mentioned]
    # A parameter that is stored in the instance, or that a function hands back.
    classes = {one.name for one in around if isinstance(one, ast.ClassDef)}
    yield [at for at in own if at.name in used and classes.intersection(at.scope)]
    yield [at for at in shown if used.intersection(at.scope[-1:])]


def _is_called(scope: tuple[str, ...], function: str, called: set[str]) -> bool:
    """A call names a function, or the class of a constructor. A record's fields are its constructor's parameters."""
    names = scope[:-1] if function.startswith("__") and scope[-1:] == (function,) else scope
    return bool(called.intersection(names[-1:])) and (function.startswith("__") or scope[-1] == function)


def _spans(node: ast.AST, line: int) -> bool:
    return getattr(node, "lineno", 0) <= line <= (getattr(node, "end_lineno", None) or 0)


def _words(code: str) -> set[str]:
    return set(re.findall(r"\w+", code))


def _words_of(node: ast.AST) -> set[str]:
    return _words(ast.unparse(node))
