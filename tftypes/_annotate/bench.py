"""A function, and an example of its tensor arguments that can be varied."""

from collections.abc import Callable, Collection, Iterator, Mapping
from typing import NamedTuple, TypeAlias

from tftypes._analysis.shapes import Shape, has_rank
from tftypes._analysis.sketches import Items, Other, Sketch, TensorType
from tftypes._analysis.trials import Settings, Trial
from tftypes._annotate.hints import leaves, steps
from tftypes._sizes import Dim

Try: TypeAlias = Callable[[Mapping[str, Sketch], Settings, Settings], Trial]
Changed: TypeAlias = Mapping[str, Sketch]  # By path.
Sizes: TypeAlias = Mapping["Slot", Dim]


class Slot(NamedTuple):
    tensor: str  # A parameter, or a path into one.
    axis: int


class Bench:
    """The example's shapes have ints and None. A trial leaves all else open, but for the `settings` it is given.

    Attributes:
        builds: It is a Keras layer's `call`, so what works may depend on an `earlier` one.
    """

    def __init__(
        self, attempt: Try, arguments: Mapping[str, Sketch], optional: Collection[str], *, builds: bool = False
    ) -> None:
        self._attempt, self._arguments, self._optional, self.builds = attempt, arguments, optional, builds
        found = {path: one for name, whole in arguments.items() for path, one in leaves(name, whole).items()}
        self.example = {path: one for path, one in found.items() if isinstance(one, TensorType)}
        if builds:  # Whatever the backend, so that they join with what its layers give.
            self.example = {path: one._replace(framework="keras") for path, one in self.example.items()}
        self.optional = {path for path in self.example if _parameter_of(path) in optional}
        self.ranks = {path: len(one.shape) for path, one in self.example.items() if has_rank(one.shape)}
        self.sizes: dict[Slot, int | None] = {
            Slot(path, at): size if isinstance(size, int) else None
            for path in self.ranks
            for at, size in enumerate(self.example[path].shape)
        }

    def shapes(self, sizes: Sizes, ranks: Mapping[str, int] | None = None) -> dict[str, Shape]:
        """Slots that are left out have unknown sizes."""
        ranks = self.ranks if ranks is None else ranks
        return {path: tuple(sizes.get(Slot(path, at)) for at in range(rank)) for path, rank in ranks.items()}

    def trials(
        self, changed: Changed, needs: Collection[str] = (), settings: Settings = (), earlier: Changed | None = None
    ) -> Iterator[Trial]:
        """With every optional argument, and then with only those that hold the tensors of `needs`."""
        arguments, first = self._with(changed), self._with(earlier or {})
        before = tuple({name: first[name] for name in map(_parameter_of, earlier or ())}.items())
        absent: dict[str, Sketch] = dict.fromkeys({*self._optional} - {*map(_parameter_of, needs)}, Other.NONE)
        for one in [arguments, arguments | absent] if absent else [arguments]:
            yield self._attempt(one, settings, before)

    def working(self, changed: Changed, needs: Collection[str] = (), settings: Settings = ()) -> Iterator[list[Trial]]:
        """The trials that do not fail; and then those of a layer that is built already, which may take more."""
        required = {path: one for path, one in self.example.items() if path not in self.optional}
        for earlier in [None, required] if self.builds else [None]:
            if found := [trial for trial in self.trials(changed, needs, settings, earlier) if not trial.fails]:
                yield found

    def fails(self, changed: Changed, needs: Collection[str] = (), settings: Settings = ()) -> bool:
        return not any(self.working(changed, needs, settings))

    def fails_after(self, earlier: Mapping[str, Shape], shapes: Mapping[str, Shape], needs: Collection[str]) -> bool:
        return all(trial.fails for trial in self.trials(self.tensors(shapes), needs, (), self.tensors(earlier)))

    def tensors(self, shapes: Mapping[str, Shape]) -> dict[str, TensorType]:
        return {path: self.example[path]._replace(shape=shape) for path, shape in shapes.items()}

    def refuses(self, sizes: Sizes, ranks: Mapping[str, int] | None = None, settings: Settings = ()) -> bool:
        return self.fails(self.tensors(self.shapes(sizes, ranks)), [slot.tensor for slot in sizes], settings)

    def _with(self, changed: Changed) -> dict[str, Sketch]:
        return {name: _replaced(name, whole, {**self.example, **changed}) for name, whole in self._arguments.items()}


def _parameter_of(path: str) -> str:
    return path.partition("[")[0]


def is_followed(trial: Trial) -> bool:
    """Whether the analyser kept track to the end, so that it shows something if it met no fault."""
    parts = leaves("", trial.result).values()
    is_lost = any(one is Other.UNKNOWN or (isinstance(one, TensorType) and not has_rank(one.shape)) for one in parts)
    return not (trial.fails or is_lost)


def _replaced(path: str, whole: Sketch, changed: Mapping[str, Sketch]) -> Sketch:
    if isinstance(whole, Items):
        return whole._replace(items=tuple(_replaced(step, item, changed) for step, item in steps(path, whole)))
    return changed.get(path, whole)
