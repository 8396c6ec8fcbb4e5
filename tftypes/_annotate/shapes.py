"""The shapes of a function's arguments in one layout, and its result in terms of them.

The result is found with symbols at each rank, and then held against trials with numbers.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import chain, takewhile

from tftypes._analysis.shapes import Shape, has_rank
from tftypes._analysis.sketches import Other, Sketch, TensorType
from tftypes._annotate.axes import Axes
from tftypes._annotate.bench import Bench, Slot
from tftypes._annotate.evidence import family_of, weakened
from tftypes._annotate.formulas import axis_for
from tftypes._annotate.hints import ANY_AXES, BUILT, RESULT, TensorHint, leaves, run
from tftypes._annotate.layouts import Layout, Ranks
from tftypes._annotate.variables import Variables
from tftypes._sizes import Atom, Dim, lone_atom, symbol
from tftypes._sizes.terms import ANY_SHAPE, Broadcastable, Named, Term, Terms

_LEAD = run("lead")
_BUILT_RUN = run(f"{BUILT}built_axes")
_MAX_DIVISOR = 16
_A_DIVISOR = 4  # For one that is a setting.


class Shapes:
    """Attributes:
    hints: For the tensors of the arguments and of the result, by path.
    result: What a trial with symbols gave. It is unknown if its structure is not always the same.
    """

    def __init__(
        self,
        bench: Bench,
        axes: Axes,
        layout: Layout,
        ranks: Ranks,
        variables: Variables,
    ) -> None:
        self._bench, self._axes, self._layout, self._variables = bench, axes, layout, variables.of_leaders
        self._symbols = {
            slot: None if slot in layout.void else size for slot, size in axes.spread(axes.symbols).items()
        }
        self.hints = {
            path: TensorHint(shape=self._terms(path), lower_ranks=layout.lower.get(path, ())) for path in bench.ranks
        }
        shapes = [{path: self._symbolic(path, rank) for path, rank in one.items()} for one in ranks]
        trials = [(one, trial) for one in shapes for trial in next(bench.working(bench.tensors(one)), [])]
        self.result: Sketch = trials[0][1].result if trials else Other.UNKNOWN
        outcomes = [(one, leaves(RESULT, trial.result)) for one, trial in trials]
        if any(not is_alike(self.result, trial.result) for _, trial in trials):
            self.result = Other.UNKNOWN
        shown = {slot for slot in self._variables if any(self._is_shown(one) for one in axes.group(slot))}
        atoms = {slot: atom for slot in shown if (atom := lone_atom(self._symbols[slot]))}
        # These may be 1 where their variables are not, so nothing can be computed from them.
        partners = {*layout.partners, *(axes.built & axes.broadcasts)}
        self._names = {atom: self._variables[slot] for slot, atom in atoms.items() if slot not in partners}
        self._partners: dict[object, Term] = {self._symbols[slot]: self._term(slot) for slot in partners & {*atoms}}
        for path, tensor in leaves(RESULT, self.result).items():
            if isinstance(tensor, TensorType):
                self._name_settings(tensor.shape, variables.of_setting)
                found = [(given, one) for given, parts in outcomes if isinstance(one := parts[path], TensorType)]
                is_whole = all(has_rank(one.shape) for _, one in found)
                shape = self._general([(given, one.shape) for given, one in found]) if is_whole else ANY_SHAPE
                self.hints[path] = TensorHint(dtype=family_of(one for _, one in found), shape=shape)
        self._hold_against_numbers()
        if len(bench.ranks) == 1 and max(max(one.values()) for one in ranks) in bench.ranks.values():
            self._bound_the_run(*bench.ranks)

    @property
    def worth(self) -> int:
        """How much it says."""
        return sum(term not in (None, ANY_AXES) for hint in self.hints.values() for term in hint.shape)

    @property
    def passes_on_a_run(self) -> bool:
        return any(_LEAD in hint.shape for hint in self.hints.values())

    def _bound_the_run(self, path: str) -> None:
        hint, rank = self.hints[path], self._bench.ranks[path]
        may_be_short = ANY_AXES in hint.shape and len(hint.shape) == rank > 1
        if may_be_short and all(self._bench.refuses({}, {path: rank + more}) for more in (1, 2)):
            self.hints[path] = hint._replace(has_short_run=True)

    def _is_shown(self, slot: Slot) -> bool:
        rank = self._bench.ranks[slot.tensor]
        head, tail = self._layout.ends.get(slot.tensor, (rank, 0))
        return slot not in self._layout.void and not head <= slot.axis < rank - tail

    def _terms(self, path: str) -> Terms:
        terms = [self._term(Slot(path, at)) for at in range(self._bench.ranks[path])]
        if path not in self._layout.ends:
            return tuple(terms)
        head, tail = self._layout.ends[path]
        return (*terms[:head], _BUILT_RUN if path == self._layout.built_rank else ANY_AXES, *terms[len(terms) - tail :])

    def _term(self, slot: Slot) -> Term:
        axes = self._axes
        if slot in self._layout.void or slot in axes.fixed:
            return None if slot in self._layout.void else axes.fixed[slot]
        if slot in self._layout.partners:
            return Broadcastable(self._variables[self._layout.partners[slot]])
        leader = axes.leaders[slot]
        if leader in self._layout.void or (leader in axes.loose and axes.group(leader) == [slot]):
            return None  # A name would promise that any size will do, whatever the others are.
        return Broadcastable(self._variables[leader]) if slot in axes.broadcasts else self._variables[leader]

    def _symbolic(self, path: str, rank: int) -> Shape:
        if rank in self._layout.lower.get(path, ()):
            return (None,) * rank
        sizes = [self._symbols[Slot(path, at)] for at in range(self._bench.ranks[path])]
        if path not in self._layout.ends:
            return tuple(sizes)
        head, tail = self._layout.ends[path]
        # Symbols in the runs of two tensors would clash where those broadcast.
        is_first = path == next((one for one in self._layout.ends if one not in self._layout.lower), path)
        middle = [symbol(Atom("inferred", f"{path}[*{at}]")) if is_first else None for at in range(rank - head - tail)]
        return (*sizes[:head], *middle, *sizes[len(sizes) - tail :])

    def _name_settings(self, shape: Shape, name_of: Callable[[str], Named | None]) -> None:
        for atom in map(lone_atom, shape):
            is_setting = atom is not None and atom.kind in ("inferred", "variable") and atom.name.isidentifier()
            if atom and is_setting and atom not in self._names and (name := name_of(atom.name)):
                self._names[atom] = name

    def _general(self, outcomes: Sequence[tuple[Mapping[str, Shape], Shape]]) -> Terms:
        """One shape for what each set of arguments gave."""
        rows = [
            [self._partners.get(size) or axis_for(size, self._names, self._is_exact) for size in shape]
            for _, shape in outcomes
        ]
        if len(set(map(len, rows))) == 1:
            return tuple(column[0] if len(set(column)) == 1 else None for column in zip(*rows, strict=True))
        for path, (head, tail) in [one for one in self._layout.ends.items() if one[0] not in self._layout.lower][:1]:
            lead = _BUILT_RUN if path == self._layout.built_rank else _LEAD
            runs = [given[path][head : len(given[path]) - tail] for given, _ in outcomes]
            for at in range(min(map(len, rows)) + 1):
                ends = {(*row[:at], lead, *row[at + len(one) :]) for row, one in zip(rows, runs, strict=True)}
                is_there = all(shape[at : at + len(one)] == one for (_, shape), one in zip(outcomes, runs, strict=True))
                if is_there and len(ends) == 1:
                    named = tuple(_LEAD if term == ANY_AXES else term for term in self.hints[path].shape)
                    self.hints[path] = self.hints[path]._replace(shape=named)
                    return ends.pop()
        before = _shared(rows)
        after = _shared([row[len(before) :][::-1] for row in rows])
        return (*before, ANY_AXES, *after[::-1])

    def _is_exact(self, whole: Dim, divisor: Dim) -> bool:
        """Whether the code refuses every size that leaves a remainder."""
        slots = [slot for slot, size in self._symbols.items() if size == whole]
        setting = lone_atom(divisor)
        by, settings = (_A_DIVISOR, ((setting.name, _A_DIVISOR),)) if setting else (divisor, ())
        if not (slots and isinstance(by, int) and by <= _MAX_DIVISOR):
            return False
        sizes = self._axes.spread(
            {slot: self._bench.sizes[slot] for slot in self._axes.symbols if slot not in self._axes.settings}
        )
        refusals = [
            self._bench.refuses(sizes | dict.fromkeys(slots, 8 * by + rest), settings=settings) for rest in range(by)
        ]
        return all(refusals[1:]) and not refusals[0]

    def _hold_against_numbers(self) -> None:
        for sizes in self._variations():
            given = self._bench.tensors(self._bench.shapes(self._axes.spread(sizes)))
            for trial in chain(*self._bench.working(given)):
                if trial.result is not Other.UNKNOWN:
                    self.hints = weakened(self.hints, given | leaves(RESULT, trial.result))
                    self.result = self.result if is_alike(self.result, trial.result) else Other.UNKNOWN

    def _variations(self) -> Iterator[dict[Slot, Dim]]:
        """A size of 1 is where broadcasting and `squeeze` show."""
        axes, seen = self._axes, self._bench.sizes
        example = {slot: size if slot in axes.settings else seen[slot] or size for slot, size in axes.symbols.items()}
        yield example
        for slot in (slot for slot in example if slot not in axes.settings):
            together = [one for one, first in axes.partners.items() if first == axes.partners.get(slot)]
            yield example | {slot: 1}
            yield example | dict.fromkeys([slot, *together], 2 * (seen[slot] or 8) + 1)


def is_alike(a: Sketch, b: Sketch) -> bool:
    """Whether they have tensors, and None, at the same paths."""

    def kinds(whole: Sketch) -> dict[str, object]:
        return {path: one if isinstance(one, Other) else type(one) for path, one in leaves("", whole).items()}

    return kinds(a) == kinds(b)


def _shared(rows: Sequence[Sequence[Term]]) -> list[Term]:
    columns = takewhile(lambda column: len(set(column)) == 1 and column[0] is not None, zip(*rows, strict=False))
    return [column[0] for column in columns]
