"""Annotating the files of a project. Annotations stay only if the analyser then finds no new fault in any of them."""

import ast
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial
from importlib.util import decode_source
from typing import NamedTuple, TypeAlias

from tftypes._analysis.findings import Place
from tftypes._analysis.session import Session
from tftypes._analysis.sketches import Call
from tftypes._analysis.watching import Inspection
from tftypes._annotate.appeasing import Appeasing
from tftypes._annotate.hints import Group, Hint, Signature, TensorHint
from tftypes._annotate.imports import split_lines
from tftypes._annotate.jaxtyping import Remark, translated
from tftypes._annotate.neighbours import Neighbours
from tftypes._annotate.pyright import Pyright
from tftypes._annotate.reading import functions_in, imports_of, parsed, path_of
from tftypes._annotate.rewriting import annotated
from tftypes._annotate.signatures import signatures_of
from tftypes._annotate.translating import Plan
from tftypes._project.sources import as_utf8
from tftypes._sizes.terms import Variadic
from tftypes._types.errors import Error

# An annotated function is checked on its own, which shows calls of others that nothing reached before.
_MAX_ROUNDS = 6
_STEPS_DOWN = 3

Calls: TypeAlias = Mapping[str, Mapping[int, Sequence[Call]]]  # By file, and by the line of each `def`.
# How far to step down from the full annotations of each function, by its line in the old text.
_Rewrite: TypeAlias = Callable[[Mapping[int, int]], str]


class _Function(NamedTuple):
    path: str
    number: int  # Its place among those of the file, or -1 for what is outside them.


def annotate(session: Session, path: str, text: str, calls: Mapping[int, Sequence[Call]]) -> str:
    """The text of a file that the session has, with the functions annotated whose `def` is on the lines of `calls`."""
    with session.supposing(path, as_utf8(text)):
        project = Project(session, {path: text})
        project.annotate_only(path, calls)
        return project.texts[path]


class Project:
    """The session is given each new text.

    Attributes:
        texts: By path.
        remarks: What was left as it is, with its line in the new text.
        faults: Why a file could not be rewritten.
    """

    def __init__(self, session: Session, texts: Mapping[str, str], progress: Callable[[str], object] = str) -> None:
        self._session, self._progress = session, progress
        self._first_texts, self.texts = dict(texts), dict(texts)
        self.faults: dict[str, str] = {}
        self.remarks: dict[str, list[Remark]] = {}
        trees = {path: parsed(text) for path, text in texts.items()}
        self._neighbours = Neighbours(trees)
        self._functions = {path: functions_in(tree) for path, tree in trees.items()}
        self._first_lines = {path: [one.lineno for one in functions] for path, functions in self._functions.items()}
        self._inspections: dict[str, Inspection] = {}

    def annotate(self, recorded: Calls) -> None:
        """Write what the analyser knows, together with the calls of a run of the first texts."""
        studied: dict[str, object] = {}
        scripted = self._scripted()
        for _ in range(_MAX_ROUNDS):
            rewrites = {}
            for path, calls in self._calls(recorded).items():
                state = (self.texts[path], [set(one) for one in calls.values()])
                if calls and studied.get(path) != state and path not in scripted:
                    studied[path], rewrites[path] = state, self._rewrite(path, calls, list(calls))
            if not self._apply(rewrites):
                break

    def annotate_only(self, path: str, calls: Mapping[int, Sequence[Call]]) -> None:
        if path not in self._scripted():
            self._apply({path: self._rewrite(path, {**self._calls({})[path], **calls}, list(calls))})

    def translate_jaxtyping(self) -> None:
        def rewrite(path: str, text: str, steps: Mapping[int, int]) -> str:
            new, self.remarks[path] = translated(path, text, steps, self._neighbours)
            return new

        def lend(path: str, borrowers: Collection[str]) -> None:
            """A file's labels are named before those that import its aliases need them."""
            if path in self.texts and path not in {*borrowers, *neighbours.labels}:
                for _, home in neighbours.lenders(path).values():
                    lend(home, [*borrowers, path])
                if borrowers:
                    with suppress(Error, RecursionError):  # It will be met again, and reported.
                        translated(path, self.texts[path], {}, neighbours)
                    neighbours.labels.setdefault(path, {})

        others = self._imported_with_jaxtyping()
        trees = {path: parsed(text) for path, text in self.texts.items()} | others
        neighbours = self._neighbours = Neighbours(trees, fixed=others)
        count = -1
        while count < (count := len(neighbours.kept)):  # An alias that stays may make another stay.
            neighbours.labels.clear()
            for path in self.texts:
                lend(path, ())
            plans = {path: Plan(path, parsed(text), neighbours, {}) for path, text in self.texts.items()}
        wanted = [path for path, plan in plans.items() if plan.edits or plan.remarks]
        self._apply({path: partial(rewrite, path, self.texts[path]) for path in wanted})

    def appease(self, pyright: Pyright) -> None:
        """Hide from pyright the new annotations for which it reports something."""
        appeasing = Appeasing(self._first_texts, self.texts, self._neighbours, self._progress)
        left, texts = appeasing.until_quiet(pyright), appeasing.texts
        for path, remarks in self.remarks.items():
            added = len(split_lines(texts[path])) - len(split_lines(self.texts[path]))  # An import, so above them.
            remarks[:] = [one._replace(line=one.line + added) for one in remarks]
        self.texts |= texts
        for one in left:
            self.remarks.setdefault(one.path, []).append(Remark(one.line, f"pyright now reports {one.rule} here"))

    def _imported_with_jaxtyping(self) -> dict[str, ast.Module]:
        """The files that we may not change, and that may lend an alias. `@checked` would not hold a call to one."""
        found, imported = {}, {one for path in self.texts for one in self._inspection(path).files}
        for path in imported - self.texts.keys():
            with suppress(SyntaxError, ValueError):
                if b"jaxtyping" in (content := self._session.text_of(path)):
                    found[path] = parsed(decode_source(content))
        return found

    def _scripted(self) -> set[str]:
        """TorchScript reads the annotations of all that it compiles, and knows only its own."""
        found = set()
        for path, text in self.texts.items():
            tree = parsed(text if "script" in text.lower() else "")
            imports = imports_of(tree)
            uses = [node for node in ast.walk(tree) if path_of(node, imports).lower().startswith("torch.jit.script")]
            if lines := [node.lineno for node in uses if isinstance(node, ast.expr)]:
                remark = Remark(
                    min(lines), "TorchScript cannot read these annotations: this file and its imports stay bare"
                )
                self.remarks.setdefault(path, []).append(remark)
                found |= {path, *self._inspection(path).files}
        return found

    def _calls(self, recorded: Calls) -> dict[str, dict[int, list[Call]]]:
        found = {path: {one.lineno: list[Call]() for one in functions} for path, functions in self._functions.items()}
        for path, calls in found.items():
            for first_line, line in zip(self._first_lines[path], calls, strict=True):
                calls[line] += recorded.get(path, {}).get(first_line, ())
        for path in self.texts:
            for place, seen in self._inspection(path).calls.items():
                found.get(place.path, {}).get(place.line, []).extend(seen)
        return found

    def _rewrite(self, path: str, calls: Mapping[int, Sequence[Call]], wanted: Sequence[int]) -> _Rewrite:
        self._progress(path)
        text = self.texts[path]
        # Annotations would write a function's bug down as if it were meant.
        errors = [one.place for one in self._inspection(path).findings if one.severity == "error"]
        faulty = {
            self._functions[path][at.number].lineno
            for at in map(self._function_at, errors)
            if at.path == path and at.number >= 0
        }
        with self._session.trying(path) as machine:
            sound = [line for line in wanted if line not in faulty]
            signatures = signatures_of(machine, calls, sound, self._neighbours)

        def rewrite(steps: Mapping[int, int]) -> str:
            lesser = {line: _lessened(one, steps.get(line, 0)) for line, one in signatures.items()}
            kept = {line: one for line, one in lesser.items() if one.parameters or one.result}
            return annotated(text, kept, path, self._neighbours)

        return rewrite

    def _apply(self, rewrites: Mapping[str, _Rewrite]) -> bool:
        """Say less of each function that has a part in a new fault, until there is none. True if anything changed."""
        if not rewrites:
            return False
        old_texts, before = dict(self.texts), Counter(key for key, _ in self._complaints())
        lines = {path: [one.lineno for one in self._functions[path]] for path in rewrites}
        steps = {_Function(path, number): 0 for path in rewrites for number in range(len(lines[path]))}
        pending: Collection[str] = rewrites
        while pending:
            for path in pending:
                self._set(
                    path, rewrites[path], {line: steps[_Function(path, at)] for at, line in enumerate(lines[path])}
                )
            complaints = list(self._complaints())
            added = Counter(key for key, _ in complaints) - before
            blamed: set[_Function] = set()
            for involved in (involved for key, involved in complaints if key in added):
                files = {one.path for one in involved}
                suspects = [one for one in involved if steps.get(one, _STEPS_DOWN) < _STEPS_DOWN]
                blamed.update(suspects or [one for one in steps if one.path in files and steps[one] < _STEPS_DOWN])
            steps |= {one: steps[one] + 1 for one in blamed}
            pending = {one.path for one in blamed}
        return self.texts != old_texts

    def _set(self, path: str, rewrite: _Rewrite, steps: Mapping[int, int]) -> None:
        try:
            text = rewrite(steps)
        except (Error, RecursionError) as error:
            self.faults[path] = str(error) if isinstance(error, Error) else "it is nested too deeply to be rewritten"
            return
        if text != self.texts[path]:
            self._session.update(path, as_utf8(text))
            self.texts[path], self._functions[path] = text, functions_in(parsed(text))
            self._inspections = {key: one for key, one in self._inspections.items() if path not in {key, *one.files}}

    def _inspection(self, path: str) -> Inspection:
        if path not in self._inspections:
            self._progress(path)
            self._inspections[path] = self._session.inspect(path)
        return self._inspections[path]

    def _complaints(self) -> Iterator[tuple[object, list[_Function]]]:
        """For each finding, what tells it from others in any version of the text, and the functions on its way."""
        findings = {(one.place, one.code): one for path in self.texts for one in self._inspection(path).findings}
        for finding in findings.values():
            if finding.code is not None:
                involved = list(map(self._function_at, [finding.place, *(note.place for note in finding.notes)]))
                yield (involved[0], finding.severity), involved

    def _function_at(self, place: Place) -> _Function:
        functions = enumerate(self._functions.get(place.path, ()))
        around = [number for number, one in functions if one.lineno <= place.line <= (one.end_lineno or 0)]
        return _Function(place.path, around[-1] if around else -1)


def _lessened(signature: Signature, steps: int) -> Signature:
    """First the result goes, then the names of the axes, and then the rest."""
    if steps >= _STEPS_DOWN:
        return Signature({})
    parameters = {name: _without_names(hint) if steps > 1 else hint for name, hint in signature.parameters.items()}
    return Signature(parameters, None if steps else signature.result)


def _without_names(hint: Hint) -> Hint:
    if isinstance(hint, TensorHint):
        shape = [
            Variadic() if isinstance(one, Variadic) else one if isinstance(one, int) else None for one in hint.shape
        ]
        return hint._replace(shape=tuple(shape))
    return hint._replace(parts=tuple(map(_without_names, hint.parts))) if isinstance(hint, Group) else hint
