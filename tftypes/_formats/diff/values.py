"""Which tensors have other values in a new file, and by how much."""

from dataclasses import dataclass, field
from typing import NamedTuple

from tftypes._bundle.reader import Bundle
from tftypes._formats.diff.drift import drift_between
from tftypes._formats.diff.weights import is_training_state, paired_weights
from tftypes._formats.model_file import ModelFile
from tftypes._weights.base import Weights
from tftypes._weights.keys import GRAPH_KEY
from tftypes._weights.work import Progress, run_batches

# Telling that a square matrix was transposed takes all of both in memory.
_MAX_TRANSPOSED_BYTES = 2**26


class ValueChange(NamedTuple):
    """The sizes are those of a `Drift`, or None for what is not numbers."""

    tensor: str
    largest: float | None = None
    relative: float | None = None


@dataclass
class Values:
    """`changed` has the largest first, and counters and training state after all weights.

    `sound` are the new keys that were read whole, and are finite.
    """

    count: int = 0
    changed: list[ValueChange] = field(default_factory=list)
    transposed: list[str] = field(default_factory=list)
    sound: set[str] = field(default_factory=set)


def compared_values(old: ModelFile, new: ModelFile, progress: Progress | None) -> Values:
    """Of the tensors that kept their shape and dtype."""
    first, second = old.weights, new.weights
    pairs = {
        key: other
        for key, other in paired_weights(old, new).items()
        if key != GRAPH_KEY and first.outlines[key] == second.outlines[other]
    }
    first.require_present(pairs)
    second.require_present(pairs.values())
    found = Values(len(pairs))
    maybe_transposed = []

    def change_in(key: str) -> ValueChange | None:
        other, dtype = pairs[key], first.outlines[key].dtype
        is_numeric = dtype.kind != "other"
        if key == other and (not is_numeric or _sums_tell(first, second, key)) and first.agrees_with(second, key):
            return None
        if not is_numeric:
            is_same = key != other and first.read(key).tolist() == second.read(other).tolist()
            return None if is_same else ValueChange(old.label(key))
        drift = drift_between(first.feed(key), second.feed(other), dtype)
        if drift.is_new_finite:
            found.sound.add(other)
        if drift.is_changed and drift.keeps_first:
            maybe_transposed.append(key)
        return ValueChange(old.label(key), drift.largest, drift.relative) if drift.is_changed else None

    jobs = [(key, first.stored_bytes(key)) for key in pairs]
    changes = run_batches(lambda keys: list(map(change_in, keys)), jobs, progress=progress)
    ranked = [
        (_is_bookkeeping(old, key), -(one.largest or 0), one) for key, one in zip(pairs, changes, strict=True) if one
    ]
    found.changed = [one for _, _, one in sorted(ranked, key=lambda entry: (*entry[:2], entry[2].tensor))]
    found.transposed = [
        old.label(key) for key in sorted(maybe_transposed) if _is_transposed(first, second, key, pairs[key])
    ]
    return found


def _is_bookkeeping(file: ModelFile, key: str) -> bool:
    """A count of steps or a seed changes by more than any weight does."""
    dtype = file.weights.outlines[key].dtype
    return is_training_state(file, key) or (dtype.kind in ("signed", "unsigned") and dtype.itemsize >= 4)


def _sums_tell(old: Weights, new: Weights, key: str) -> bool:
    """Whether `agrees_with` needs only the two indexes."""
    return isinstance(old, Bundle) and isinstance(new, Bundle) and old.slices(key) == new.slices(key)


def _is_transposed(old: Weights, new: Weights, key: str, other: str) -> bool:
    shape, dtype = old.outline(key)
    if len(shape) != 2 or shape[0] != shape[1] or dtype.itemsize * shape[0] ** 2 > _MAX_TRANSPOSED_BYTES:
        return False
    if old.read(key, ((0, 1), (1, 2))).tobytes() != new.read(other, ((1, 2), (0, 1))).tobytes():
        return False
    return bool((old.read(key) == new.read(other).T).all())
