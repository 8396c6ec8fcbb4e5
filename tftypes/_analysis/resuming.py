"""The interpreter for a file that is run after each edit. It runs only the pieces that an edit can have changed.

A piece is recorded with the function bodies that it read, the state that it began in, and all that it did. If the first
two are the same next time, the third is done again from the record. The heap and the journal's tables go back to their
start after each run, and their objects are used again.
"""

import ast
from collections.abc import Callable, Hashable, Iterator
from operator import attrgetter
from typing import Any, NamedTuple, TypeAlias, TypeVar

from tftypes._analysis.findings import Binding
from tftypes._analysis.interpreter.budgets import SCRIPT_LIKE_STEPS
from tftypes._analysis.interpreter.failures import is_layer
from tftypes._analysis.interpreter.frames import Code, Frame, Module
from tftypes._analysis.interpreter.machine import Piece
from tftypes._analysis.interpreter.sightings import Sightings
from tftypes._analysis.journal import Journal, Table, alike
from tftypes._analysis.program.drafts import READER, Body, Draft, Question
from tftypes._analysis.program.finder import Finder
from tftypes._analysis.program.sources import Source
from tftypes._analysis.values import Function, Unknown, Value, touch
from tftypes._analysis.values.heap import HEAP, Moment, Mutable
from tftypes._analysis.watching import Watching

_T = TypeVar("_T")
_Outputs: TypeAlias = dict[str, dict[Any, Any]]

# The interpreter's attributes, by what a record does with them. A test holds these against the interpreter.
# Written through the journal:
TABLES = (
    "blind_calls", "definitions", "futile_calls", "imported_objects", "long_calls", "long_decorators", "modules",
    "registries", "tops",
)  # fmt: skip
# Only their differences matter:
COUNTERS = (
    "abridgements", "escapes", "expectations", "forks", "limit", "progress", "shape_tests", "size_tests", "steps",
    "symbols", "tensor_calls",
)  # fmt: skip
# They must be as they were when the piece began, and are left as they were when it ended:
CARRIED = (
    "_filling", "_options", "_searching", "compared", "has_used_default", "is_script_like", "own", "related",
    "sees_whole_program", "uses_defaults",
)  # fmt: skip
# Each piece adds to them and none reads them:
OUTPUTS = ("_calls", "_misfits", "findings", "reached", "searched", "unfinished")
_read_carried = attrgetter(*CARRIED)

# Each top-level statement is recorded with all the names that are bound by then.
_MAX_STATEMENTS = 1000
# How many functions, modules and answers edits may leave behind before all is begun anew.
_MAX_LEFTOVERS = 200


class _Record(NamedTuple):
    # What it rests on.
    bodies: set[Body]
    texts: list[tuple[Source, list[bytes]]]  # Files down to the last line that a finding points to.
    margin: int  # The steps that were left before the hurry.
    symbols: int
    caller: ast.AST | None
    surroundings: object
    # What it did.
    own_stamps: set[int]
    position: int
    changes: list[tuple[Mutable, Any, Any]]  # With the states before and after.
    inner: "list[tuple[Hashable, Piece, _Record]]"
    counts: dict[str, int]
    carried: dict[str, Any]
    ending: tuple[Any, ...]
    outputs: _Outputs
    sightings: Sightings
    births: list[Any]
    result: Any


class Resuming(Watching):
    def __init__(self, finder: Finder, roots: list[str]) -> None:
        super().__init__(finder, roots)
        self._journal = Journal(self._drop_records_after)
        self._records: dict[Hashable, _Record] = {}
        self._known_modules: dict[Hashable, Module] = {}
        self._answers: dict[Question, tuple[object, int]] = {}  # With the first position at which each was asked.
        self._first_size = 0
        self._is_spoilt = False
        for name in TABLES:
            setattr(self, name, Table(self._journal))
        kept = ("_answers", "_first_size", "_is_spoilt", "_journal", "_known_modules", "_records")
        self._lasting = ("_lasting", *kept, "codes", "facts", "settings", "steps", *TABLES)

    def can_resume(self, script: Source, roots: list[str]) -> bool:
        return (
            not self._is_spoilt
            and roots == self.roots
            and self._size() <= self._first_size + _MAX_LEFTOVERS
            and (self._script is script or (not isinstance(script, Draft) and self._script.data == script.data))
        )

    def run(self, script: Source, is_cancelled: Callable[[], bool]) -> None:
        kept = {name: getattr(self, name) for name in self._lasting}
        vars(self).clear()
        Watching.__init__(self, self.finder, self.roots)
        for name, value in kept.items():
            setattr(self, name, value)
        self._script, self._is_in_step = script, False
        self._is_recording = len(script.tree.body) <= _MAX_STATEMENTS
        self._used: list[tuple[Hashable, Piece, _Record]] = []
        self._moments: list[Moment] = []
        self._waiting: list[Sightings] = []  # Those of what is around the piece that is being recorded.
        self._private: set[int] = set()  # The stamps of what the latest constructor made.
        self.settings.clear()
        self._journal.rewind()
        for (draft, question, arguments), (answer, position) in list(self._answers.items()):
            if draft.ask(question, *arguments) != answer:
                del self._answers[draft, question, arguments]
                self._drop_records_after(position - 1)
        modules = self._known_modules.values()
        unsettled = {one for one in modules if isinstance(one.source, Draft) or self.hints.may_declare(one)}
        for code in self.codes.values():
            if code.module in unsettled:
                code.forget()
        READER.hear, HEAP.is_spoilt = self._hear, False
        try:
            super().run(script, is_cancelled)
        finally:
            READER.hear = READER.bodies = None
            self._is_spoilt |= HEAP.is_spoilt
            self._first_size = self._first_size or self._size()
        self._records = {key: record for key, _, record in self._used if self._records.get(key) is record}

    def bindings_so_far(self) -> list[Binding]:
        first, *others = *self._waiting, self.sightings
        return first.with_pages_of(others).bindings()

    def _size(self) -> int:
        return len(self.codes) + len(self._known_modules) + len(self._answers)

    def _hear(self, question: Question, answer: object) -> None:
        """What a piece works out from it may be kept for later ones, so all that follows depends on it."""
        if question not in self._answers or self._journal.position < self._answers[question][1]:
            self._answers[question] = answer, self._journal.position

    def _drop_records_after(self, position: int) -> None:
        self._records = {key: one for key, one in self._records.items() if one.position <= position}

    def new_module(
        self, name: str, source: Source, folders: tuple[str, ...], is_checked: bool, is_plain: bool
    ) -> Module:
        key = name, source.path, folders, is_checked, is_plain
        if key not in self._known_modules:
            module = self._known_modules[key] = Module(name, source, folders, is_checked, is_plain)
            for table in ("results", "settled", "stars"):
                setattr(module, table, Table(self._journal, getattr(module, table)))
        return self._known_modules[key]

    def piece(self, kind: Piece, key: Hashable, action: Callable[[], _T]) -> _T:
        if self._is_in_step or not self._may_record():
            return action()
        key = kind, key, self._journal.position, self._state()
        surroundings = self._surroundings() if kind == "step" else None
        record = self._records.get(key)
        if record is None or not self._still_holds(record, kind) or not alike(record.surroundings, surroundings):
            record = self._recorded(kind, key, action, surroundings)
        else:
            self._repeat(record, kind)
            self._used += record.inner
        self._used.append((key, kind, record))
        if kind == "constructor":
            self._private = record.own_stamps
        return record.result  # type: ignore[no-any-return]

    def _may_record(self) -> bool:
        """What `contracts` and `syntax` keep is not recorded, so nothing is once declared shapes have been met."""
        is_declared = "syntax" in vars(self) or "contracts" in vars(self) or self.by_names or self._own_notes
        return self._is_recording and not is_declared

    def _carried(self) -> list[Hashable]:
        return [frozenset(one) if type(one) is set else one for one in _read_carried(self)]

    def _state(self) -> Hashable:
        return *self._carried(), *self.awaited, self.limit - self.steps, bool(self.forks), *_callers(self.frame)

    def _surroundings(self) -> object:
        """What the running statement or entry point has changed so far, which a step of a module could see."""
        changed = self._moments[0].saved.items() if self._moments else ()
        return tuple(
            (one, one._save_()) for key, (one, _) in changed if HEAP.first_stamps.get(key) not in self._private
        )

    def _still_holds(self, record: _Record, kind: Piece) -> bool:
        steps = record.counts.get("steps", 0)
        if kind == "step":
            # What it finds or makes is placed at its caller, and counts as made under the caller's condition.
            makes_tensors, is_elsewhere = "tensor_calls" in record.counts, record.caller is not self.frame.shown.node
            if record.texts or (makes_tensors and self.doubt) or (is_elsewhere and (makes_tensors or record.births)):
                return False
        return (
            not any(body.is_outdated for body in record.bodies)
            and all(_lines(source)[: len(lines)] == lines for source, lines in record.texts)
            and _pace(record.margin, steps) == _pace(self.hurry - self.steps, steps)
            and (record.symbols == self.symbols or "symbols" not in record.counts)
        )

    def _recorded(self, kind: Piece, key: Hashable, action: Callable[[], object], surroundings: object) -> _Record:
        frame, margin, first, born = self.frame, self.hurry - self.steps, len(self._used), len(self.births)
        symbols, caller = self.symbols, frame.shown.node
        counts, carried = {name: getattr(self, name) for name in COUNTERS}, self._carried()
        outer = self._swap({name: {} for name in OUTPUTS})
        self._waiting.append(self.sightings)
        self.sightings = Sightings(keeps_expressions=False)
        outer_bodies, READER.bodies = READER.bodies, (bodies := set[Body]())
        moment = HEAP.mark()
        if kind == "step":
            self._is_in_step, HEAP.witnesses = True, [moment]
        else:
            self._moments = HEAP.moments
        try:
            result = action()
        finally:
            HEAP.drop(moment)
            own_stamps = set(range(moment.time, HEAP.ticks + 1)) - HEAP.ancient if kind == "constructor" else set()
            HEAP.age(moment.time)
            self._is_in_step, HEAP.witnesses, READER.bodies = False, [], outer_bodies
            outputs, own_sightings, self.sightings = self._swap(outer), self.sightings, self._waiting.pop()
            self._add_results(bodies, outputs, own_sightings)
            if kind in ("statement", "step"):
                self._journal.part()
            if kind == "step":
                self._is_spoilt = self._is_spoilt or id(self.settings) in moment.saved
        inner, lasts = self._used[first:], kind != "entry"
        # Taking back an entry point also takes back what a step has since done to the same object.
        shared = {id(change[0]) for _, _, one in inner for change in one.changes}
        changed = [entry for key, entry in moment.saved.items() if lasts or key in shared]
        record = _Record(
            bodies,
            self._texts(outputs),
            margin,
            symbols,
            caller,
            surroundings,
            own_stamps,
            self._journal.position,
            [(one, state, one._save_() if lasts else state) for one, state in changed],
            inner,
            {name: count for name, before in counts.items() if (count := getattr(self, name) - before)},
            {name: now for name, before, now in zip(CARRIED, carried, self._carried(), strict=True) if now != before},
            (frame.guard, frame.verdicts, self.undecided, self.tests_before),
            {name: added for name, added in outputs.items() if added},
            own_sightings,
            list(self.births.items())[born:] if lasts and len(self.births) > born else [],
            result,
        )
        if self._may_record():
            self._records[key] = record
        return record

    def _repeat(self, record: _Record, kind: Piece) -> None:
        self._journal.repeat_until(record.position)
        steps = [one for _, inner, one in record.inner if inner == "step"]
        if steps:
            with HEAP.long_ago():
                for step in steps:
                    self.births.update(step.births)
                    _put((one, after) for one, _, after in step.changes)
                _put((one, before) for one, before, _ in record.changes)
        _put((one, after) for one, _, after in record.changes)
        self.births.update(record.births)
        for name, count in record.counts.items():
            setattr(self, name, getattr(self, name) + count)
        for name, value in record.carried.items():
            setattr(self, name, set(value) if type(value) is frozenset else value)
        if kind in ("statement", "callee"):
            self.frame.guard, self.frame.verdicts, self.undecided, self.tests_before = record.ending
        self._add_results(record.bodies, record.outputs, record.sightings)

    def _swap(self, outputs: _Outputs) -> _Outputs:
        former = {name: getattr(self, name) for name in OUTPUTS}
        for name, one in outputs.items():
            setattr(self, name, one)
        return former

    def _add_results(self, bodies: set[Body], outputs: _Outputs, sightings: Sightings) -> None:
        """Add a piece's results to those of what is around it."""
        if READER.bodies is not None:
            READER.bodies |= bodies
        for name, added in outputs.items():
            ours = getattr(self, name)
            is_first_kept = name in ("findings", "_misfits")
            ours.update({key: ours.get(key, one) for key, one in added.items()} if is_first_kept else added)
        self.sightings.take(sightings)

    def _texts(self, outputs: _Outputs) -> list[tuple[Source, list[bytes]]]:
        remarks = [*outputs["unfinished"], *outputs["_misfits"].values()]
        remarks += [one for finding in outputs["findings"].values() for one in (finding, *finding.notes)]
        places = sorted([*outputs["_misfits"], *[one.place for one in remarks]], key=lambda place: place.end_line)
        ends = {self.modules[place.path].source: place.end_line for place in places}
        return [(source, _lines(source)[:end]) for source, end in ends.items()]

    # These two keep what they have worked out from a body, and so may not read it again.

    def _call_function(
        self, function: Function, arguments: tuple[Value, ...], keywords: dict[str, Value], contract: Value = None
    ) -> Value:
        _note(function._code_)
        return super()._call_function(function, arguments, keywords, contract)

    def _forget_reach(self, function: Function, blank: Unknown) -> None:
        _note(function._code_)
        super()._forget_reach(function, blank)


def _note(code: Code) -> None:
    if type(body := code.node.body) is Body:
        body.note()


def _lines(source: Source) -> list[bytes]:
    """Without counting as a question that the run has asked."""
    hear, READER.hear = READER.hear, None
    lines, READER.hear = source.lines, hear
    return lines


def _put(states: Iterator[tuple[Mutable, Any]]) -> None:
    for target, state in states:
        touch(target)
        target._restore_(state)


def _callers(frame: Frame | None) -> Iterator[tuple[Code | None, int, bool]]:
    """All that a step of a module can learn of those who wait for it."""
    while frame is not None and frame.caller is not None:
        yield frame.code, frame.moments, any(map(is_layer, frame.arguments[:1]))
        frame = frame.caller


def _pace(margin: int, steps: int) -> object:
    """It is equal for two margins with which so many steps are hurried in the same calls."""
    return "never" if margin >= steps else "at once" if -SCRIPT_LIKE_STEPS + steps <= margin < 0 else margin
