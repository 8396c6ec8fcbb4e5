"""Annotations that are yet to be written. Their shapes are the terms that every other part reads."""

from collections.abc import Iterator
from typing import NamedTuple, TypeAlias

from tftypes._analysis.sketches import Items, Sketch
from tftypes._sizes.terms import ANY_SHAPE, Named, Terms, Variadic, shape_annotation, split_at_variadic

OF_INSTANCE = "self."  # How the name of an axis begins that has one size for an instance.
BUILT = f"{OF_INSTANCE}@"  # If it is a Keras layer's first input that gives it, not its constructor.
RESULT = "return"  # The path of the result, which no parameter can have.
ANY_AXES = Variadic()


def axis(wish: str) -> Named:
    """The braces mark a name that `Names` is yet to choose."""
    return Named(f"{{{wish}}}", wish)


def run(wish: str) -> Variadic:
    return Variadic(f"{{{wish}}}", wish)


class TensorHint(NamedTuple):
    cls: str = "Tensor"  # As `Names.spelt` takes it.
    dtype: str | None = None  # The name of a class, such as `Floating`.
    shape: Terms = ANY_SHAPE
    lower_ranks: tuple[int, ...] = ()  # It may also have one of these, with any sizes.
    has_short_run: bool = False  # Its `*AnyAxes` is one axis or none, as the batch of a convolution is.

    @property
    def says_something(self) -> bool:
        return self.dtype is not None or self.shape != ANY_SHAPE


class Group(NamedTuple):
    container: str  # `tuple`, `dict` or `Mapping`; `|` for a union; or `Opaque`.
    parts: "tuple[Hint, ...]"


# A string is a type that holds no tensor, such as `None`.
Hint: TypeAlias = TensorHint | Group | str


class Signature(NamedTuple):
    parameters: dict[str, Hint]
    result: Hint | None = None


def hint_text(hint: Hint) -> str:
    if isinstance(hint, str):
        return hint
    if isinstance(hint, TensorHint):
        options = [*_spelt_out(hint), *((None,) * rank for rank in hint.lower_ranks)]
        shape = [] if hint.shape == ANY_SHAPE else [" | ".join(shape_annotation(x, as_source=True) for x in options)]
        return f"{hint.cls}[{', '.join([hint.dtype or 'Any', *shape])}]" if hint.says_something else hint.cls
    parts = list(map(hint_text, hint.parts))
    if hint.container in ("tuple", "Opaque"):
        return f"{hint.container}[{', '.join(parts)}]"
    union = " | ".join(dict.fromkeys(parts))
    return union if hint.container == "|" else f"{hint.container}[str, {union}]"


def _spelt_out(hint: TensorHint) -> list[Terms]:
    head, run, tail = split_at_variadic(hint.shape)
    return [(*head, None, *tail), (*head, *tail)] if hint.has_short_run and run == ANY_AXES else [hint.shape]


def tensors_in(hint: Hint | None) -> Iterator[TensorHint]:
    if isinstance(hint, TensorHint):
        yield hint
    for part in hint.parts if isinstance(hint, Group) else ():
        yield from tensors_in(part)


def leaves(path: str, sketch: Sketch) -> dict[str, Sketch]:
    """What tuples and dicts hold, under paths such as `pair[0]`."""
    if not (isinstance(sketch, Items) and sketch.items):
        return {path: sketch}
    return {leaf: one for step, item in steps(path, sketch) for leaf, one in leaves(step, item).items()}


def steps(path: str, whole: Items) -> list[tuple[str, Sketch]]:
    keys = range(len(whole.items)) if whole.keys is None else whole.keys
    return [(f"{path}[{key!r}]", item) for key, item in zip(keys, whole.items, strict=True)]
