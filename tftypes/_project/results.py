"""Checking one file, and merging what all the files gave. Nothing here depends on the order in which they finish."""

from collections.abc import Collection, Sequence
from typing import NamedTuple, TypeAlias

from tftypes._analysis.findings import Binding, Cause, Finding, Layer, Note, Place, Report
from tftypes._analysis.session import Session
from tftypes._project.generalising import says_something
from tftypes._project.sources import Sources
from tftypes._text import counted

# The numbers of a Place. Plain tuples are smaller, and far quicker to send between processes.
_Extent: TypeAlias = tuple[int, int, int, int]


class Fault(NamedTuple):
    """Why a file was not checked. The column counts characters from 1."""

    message: str
    line: int = 1
    column: int = 1


class Outcome(NamedTuple):
    """As much of a Report as the command needs."""

    findings: list[Finding]
    causes: dict[str, dict[_Extent, Cause | None]]  # For each tensor expression, by file. None if it was known.
    bindings: list[Binding]
    unfinished: list[Note]
    layers: list[Layer]
    fault: Fault | None = None
    files: frozenset[str] = frozenset()
    skipped: tuple[Fault, ...] = ()  # The cells of a notebook that are not Python.

    @staticmethod
    def failed(fault: Fault) -> "Outcome":
        return Outcome([], {}, [], [], [], fault)


class Verdict(NamedTuple):
    findings: list[Finding]
    unfinished: list[Note]
    files: int
    unchecked: int
    unchecked_cells: int
    errors: int
    warnings: int
    known: int
    expressions: int


class Loss(NamedTuple):
    """One cause of unknown shapes, at the place where it cost the most."""

    what: str
    remedy: str
    expressions: int
    place: Place
    places: int


def outcome_of(report: Report, *, with_bindings: bool) -> Outcome:
    causes: dict[str, dict[_Extent, Cause | None]] = {}
    for place, sighting in report.sightings.items():
        causes.setdefault(place.path, {})[place[1:]] = sighting.cause
    bindings = report.bindings if with_bindings else []
    return Outcome(report.findings, causes, bindings, report.unfinished, report.layers, None, report.files)


def syntax_fault(error: SyntaxError) -> Fault:
    return Fault(f"syntax error: {error.msg}", max(error.lineno or 1, 1), max(error.offset or 1, 1))


class Checker:
    def __init__(self, imports: Sequence[str], files: Sequence[str], sources: Sources, *, with_bindings: bool) -> None:
        self._imports, self._files, self._sources = imports, frozenset(files), sources
        self._with_bindings = with_bindings
        self._session = Session(imports, self._files)

    def check(self, path: str) -> Outcome:
        try:
            report = self._session.check(path, self._sources.code(path), types=self._with_bindings)
            notebook = self._sources.notebooks.get(path)
            skipped = tuple(map(syntax_fault, notebook.skipped if notebook else ()))
            return outcome_of(report, with_bindings=self._with_bindings)._replace(skipped=skipped)
        except SyntaxError as error:
            return Outcome.failed(syntax_fault(error))
        except OSError as error:
            return Outcome.failed(Fault(f"it cannot be read: {error.strerror or error}"))
        except Exception as error:  # One file must not cost the others their answer.
            self._session = Session(self._imports, self._files)
            return Outcome.failed(Fault(f"tftypes failed on it with {type(error).__name__}: {error}"))


class Results:
    """A file is seen on its own, and again from each file that calls into it. What any of them knew is known."""

    def __init__(self, sources: Sources, codes: Collection[str]) -> None:
        self.sources, self._codes = sources, codes
        self.files: list[str] = []
        self.faults: dict[str, Fault] = {}
        self.skipped: list[tuple[str, Fault]] = []
        self.layers: list[Layer] = []
        self.modules: set[str] = set()  # All that were read.
        self._findings: dict[tuple[Place, str | None, str], Finding] = {}
        self._causes: dict[str, dict[_Extent, Cause | None]] = {}
        self._types: dict[Binding, list[tuple[str, ...]]] = {}
        self._unfinished: set[Note] = set()

    def add(self, path: str, outcome: Outcome) -> None:
        """Call it in the order of the paths."""
        if outcome.fault:
            self.faults[path] = outcome.fault
            return
        self.files.append(path)
        self.skipped += [(path, fault) for fault in outcome.skipped]
        self.layers += outcome.layers
        self.modules |= outcome.files
        self._unfinished.update(outcome.unfinished)
        for finding in outcome.findings:
            self._findings.setdefault((finding.place, finding.code, finding.message), finding)
        for file, causes in outcome.causes.items():
            if (merged := self._causes.setdefault(file, causes)) is not causes:
                merged.update({at: cause for at, cause in causes.items() if cause is None or at not in merged})
        for binding in outcome.bindings:
            self._types.setdefault(binding._replace(types=()), []).append(binding.types)

    def verdict(self) -> Verdict:
        findings = [finding for finding in self._findings.values() if self._is_wanted(finding)]
        failing = {finding.place for finding in findings if finding.severity == "error"}
        revealed = {finding.place for finding in findings if not finding.code and is_known(finding.message)}
        findings = [finding for finding in findings if not _is_outdone(finding, failing, revealed)]
        findings.sort(key=lambda finding: (self.sources.shown(finding.place.path), finding.place))
        severities = [finding.severity for finding in findings]
        return Verdict(
            findings,
            sorted(self._unfinished),
            len(self.files),
            len(self.faults),
            len(self.skipped),
            severities.count("error"),
            severities.count("warning"),
            sum(cause is None for causes in self._causes.values() for cause in causes.values()),
            sum(map(len, self._causes.values())),
        )

    def bindings(self) -> list[Binding]:
        found = []
        for binding, views in sorted(self._types.items(), key=lambda item: item[0].place):
            if len(views) > 1:
                views = (
                    [types for types in views if all(map(is_known, types))]
                    or [types for types in views if any(map(says_something, types))]
                    or views
                )
            found.append(binding._replace(types=tuple(dict.fromkeys(text for types in views for text in types))))
        return found

    def losses(self) -> list[Loss]:
        """The causes of unknown shapes, the costliest first."""
        counts: dict[tuple[str, str], dict[Place, int]] = {}
        for path, causes in self._causes.items():
            for extent, cause in causes.items():
                if cause is not None:
                    places, place = (
                        counts.setdefault((cause.what, cause.remedy), {}),
                        cause.place or Place(path, *extent),
                    )
                    places[place] = places.get(place, 0) + 1
        losses = [
            Loss(what, remedy, sum(places.values()), max(sorted(places), key=places.__getitem__), len(places))
            for (what, remedy), places in counts.items()
        ]
        return sorted(losses, key=lambda loss: (-loss.expressions, loss.place, loss.what))

    def _is_wanted(self, finding: Finding) -> bool:
        code = finding.code
        return code is None or (code in self._codes and not self.sources.is_silenced(finding.place, code))


def _is_outdone(finding: Finding, failing: set[Place], revealed: set[Place]) -> bool:
    """Whether it is a guess about a place of which a caller has shown the truth."""
    if finding.code is None:
        return finding.place in revealed and finding.message.endswith('"unknown"')
    return finding.place in failing and finding.code in ("tensor-names", "tensor-defaults")


def is_known(text: str) -> bool:
    _, bracket, shape = text.partition("[")
    return bool(bracket) and "?" not in shape and "..." not in shape


def how_much_is_known(known: int, expressions: int) -> str:
    if not expressions:
        return "No tensor expression was reached"
    return f"Shapes are known for {known:,} of {counted(expressions, 'tensor expression')}"
