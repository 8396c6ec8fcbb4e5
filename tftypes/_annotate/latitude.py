"""Which other ranks and dtypes a function takes, besides those that it was seen with."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import islice, product
from math import prod

from tftypes._analysis.shapes import Shape
from tftypes._analysis.sketches import Items, Other, Sketch, TensorType
from tftypes._analysis.trials import Settings
from tftypes._annotate.bench import Bench, Slot, is_followed

_INSTEAD = {
    "Floating": ("int64", "uint8"),
    "Integer": ("float32", "bool"),
    "Bool": ("int64", "float32"),
    "Complex": ("float32",),
}
_NOT_ONE = 4
_MAX_PLACES = 2
_RANK_OF_A_VIDEO = 5  # Code may treat any rank up to this apart.
_USUAL_IN_JAX = {"int64": "int32"}


class Latitude:
    """With all settings open little fails, so these trials use those of a call that was seen.

    `counts` are the settings that may give the number of axes. One of them is tried with each value that could fit.
    So are `places`, which choose an axis, where a tensor has fewer axes.
    """

    def __init__(self, bench: Bench, seen: Sequence[Settings], counts: Settings, places: Settings) -> None:
        self._bench = bench
        self.settings: Settings
        usable = [*islice((one for one in (*seen, ()) if not next(bench.trials({}, settings=one)).fails), 1)]
        self.settings, self._is_usable = (usable[0], True) if usable else ((), False)
        most = max(bench.ranks.values(), default=0)
        self._count: Settings = ()
        self._variants = [self.settings]
        for name, value in counts:
            if value in range(most + 1) and not bench.fails({}, settings=(*self.settings, (name, value))):
                self._count = ((name, value),)
                self._variants = [(*self.settings, (name, other)) for other in range(most + 3)]
                break
        is_few = len(places) <= _MAX_PLACES and not bench.fails({}, settings=(*self.settings, *places))
        self._places = [name for name, _ in places if is_few]

    def ranks(self) -> list[dict[str, int]]:
        """The ranks of all tensors in each way of calling it that may work. The example's come first."""
        bench, found = self._bench, [self._bench.ranks]
        changes = [
            {path: rank}
            for path, seen in bench.ranks.items()
            for rank in range(max(seen + 1, _RANK_OF_A_VIDEO) + 1)
            if rank != seen
        ]
        for step in (-2, -1, 1) if len(bench.ranks) > 1 else ():
            changes.append({path: rank + step for path, rank in bench.ranks.items() if rank + step >= 0 < rank})
        for change in filter(None, changes):
            ranks = bench.ranks | change
            options = zip(*[_reshaped(bench.example[path].shape, rank) for path, rank in change.items()], strict=False)
            tensors = [bench.tensors(dict(zip(change, shapes, strict=True))) for shapes in options]
            if len(change) > 1:  # Each may have to lose another of its axes.
                tensors.append(bench.tensors(bench.shapes({}, change)))
            elif bench.optional >= change.keys():  # A mask of one value broadcasts where no other would.
                tensors.append(bench.tensors({path: (1,) * rank for path, rank in change.items()}))
            if ranks not in found and any(self._may_work(one) or self._works_when_narrow(one) for one in tensors):
                found.append(ranks)
        # Some operations let a scalar pass for any axis that they name, though they refuse a vector.
        vectors = {path for ranks in found for path, rank in ranks.items() if 1 in (rank, bench.ranks[path] + 1)}
        return [ranks for ranks in found if all(rank or path in vectors for path, rank in ranks.items())]

    def needed_family(self, path: str, seen: str, *, is_layer: bool) -> str | None:
        """A layer is taken to have real weights, where a function may well take complex numbers."""
        if not self._refuses(path, _INSTEAD[seen]):
            return None
        return seen if seen != "Floating" or is_layer or self._refuses(path, ["complex64"]) else "Inexact"

    def _refuses(self, path: str, dtypes: Sequence[str]) -> bool:
        """Whether the code refuses these, also in the shape of another argument, whatever dtype that has."""
        example = self._bench.example
        others = {name: one._replace(dtype=None) for name, one in example.items()}
        usual = _USUAL_IN_JAX if example[path].framework == "jax" else {}
        tensors = [
            example[path]._replace(dtype=usual.get(dtype, dtype), shape=shape)
            for dtype in dtypes
            for shape in dict.fromkeys(one.shape for one in example.values())
        ]
        settings = (*self.settings, *self._count)
        changes = [others | {path: one} for one in tensors]
        is_refused = self._is_usable and all(self._bench.fails(one, [path], settings) for one in changes)
        return is_refused and not self._works_when_narrow(changes[0])

    def takes_a_number(self, path: str) -> bool:
        return all(map(is_followed, self._bench.trials({path: 2}, [path], self.settings)))

    def takes_a_tuple_for(self, setting: str, slot: Slot) -> bool:
        """As `LayerNorm` does for its width."""
        others = tuple(pair for pair in self.settings if pair[0] != setting)
        tuples = ((*others, (setting, Items((self._bench.sizes[slot] or 1,) * length))) for length in (1, 2))
        return not all(self._bench.fails({}, settings=one) for one in tuples)

    def stretches(self, setting: str, slot: Slot) -> bool:
        """Whether a layer that is built for a size of 1 takes any size, as its weights then broadcast."""
        settings = tuple((dict(self.settings) | {setting: 1}).items())
        wide = self._bench.tensors(self._bench.shapes({slot: _NOT_ONE}))
        return not self._bench.refuses({slot: _NOT_ONE}, settings=settings) or self._works_when_narrow(wide)

    def _works_when_narrow(self, changed: Mapping[str, TensorType]) -> bool:
        """`x.unsqueeze(1)` fits a layer that is built for one channel, and equal widths may leave a layer out."""
        bench = self._bench
        widths = tuple((name, 1 if value in bench.sizes.values() else value) for name, value in self.settings)
        ones = tuple((name, 1) for name, _ in self.settings)
        variants = ((*one, *self._count) for one in dict.fromkeys([widths, ones]) if one != self.settings)
        trials = (trial for one in variants for trial in bench.trials(changed, changed, one))
        return any(trial.is_built and is_followed(trial) for trial in trials)

    def _may_work(self, changed: Mapping[str, TensorType]) -> bool:
        bench, ranks = self._bench, {path: len(one.shape) for path, one in changed.items()}
        # A tuple of axes may make up for more of them.
        names = self._places if all(rank < bench.ranks[path] for path, rank in ranks.items()) else []
        reach = max((bench.ranks | ranks).values()) + 1
        values: list[Sketch] = [*sorted(range(-reach, reach), key=abs), Other.NONE]
        return not self._is_usable or not all(
            bench.fails(changed, changed, one)
            or bench.fails(changed, changed, (*one, *zip(names, chosen, strict=True)))
            for one in self._variants
            for chosen in product(values, repeat=len(names))
        )


def _reshaped(shape: Shape, rank: int) -> Iterator[Shape]:
    """Likely shapes of that rank: with axes added, dropped or merged."""
    count = abs(rank - len(shape))
    if rank > len(shape):
        for at, size in (0, 1), (1, 1), (len(shape), 1), (len(shape), shape[-1] if shape else 2):
            yield (*shape[:at], *[size] * count, *shape[at:])
    else:
        yield from (shape[count:], shape[:rank])
        yield (*shape[: rank - 1], _merged(shape[rank - 1 :])) if rank else ()
        yield (_merged(shape[: count + 1]), *shape[count + 1 :]) if rank else ()
        yield from (shape[at : at + rank] for at in range(1, count))


def _merged(shape: Shape) -> int | None:
    sizes = [size for size in shape if isinstance(size, int)]
    return prod(sizes) if len(sizes) == len(shape) else None
