"""Annotations that are yet to be written. Their shapes are the terms that every other part reads."""

from collections import Counter
from collections.abc import Collection, Iterator
from typing import NamedTuple, TypeAlias

from tftypes._analysis.sketches import Items, Sketch
from tftypes._sizes.terms import (
    ANY_SHAPE,
    Named,
    Term,
    Terms,
    Variadic,
    shape_annotation,
    split_at_variadic,
    variables_in,
)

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


def without_lone_names(result: Hint, parameters: Collection[Hint]) -> Hint:
    """A name that stands only once, in the result, holds it to nothing, and pyright reports it."""
    terms = (term for hint in (result, *parameters) for tensor in tensors_in(hint) for term in tensor.shape)
    counts = Counter(name for term in terms for name in variables_in((term,)))

    def kept(term: Term) -> Term:
        is_tied = all(counts[name] > 1 for name in variables_in((term,)))
        return term if is_tied else ANY_AXES if isinstance(term, Variadic) else None

    def within(hint: Hint) -> Hint:
        if isinstance(hint, TensorHint):
            return hint._replace(shape=tuple(map(kept, hint.shape)))
        return hint._replace(parts=tuple(map(within, hint.parts))) if isinstance(hint, Group) else hint

    fewer = within(result)
    return result if fewer == result else without_lone_names(fewer, parameters)


def leaves(path: str, sketch: Sketch) -> dict[str, Sketch]:
    """What tuples and dicts hold, under paths such as `pair[0]`."""
    if not (isinstance(sketch, Items) and sketch.items):
        return {path: sketch}
    return {leaf: one for step, item in steps(path, sketch) for leaf, one in leaves(step, item).items()}


def steps(path: str, whole: Items) -> list[tuple[str, Sketch]]:
    keys = range(len(whole.items)) if whole.keys is None else whole.keys
    return [(f"{path}[{key!r}]", item) for key, item in zip(keys, whole.items, strict=True)]
