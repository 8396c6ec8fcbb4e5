"""Changes between two sets of named tensors, and what might explain them."""

import re
from collections.abc import Iterator, Mapping

from tftypes._formats.model_file import Change, ModelFile
from tftypes._renames import changed_prefixes, paired_by_name, transpose_hint
from tftypes._sizes import shape_text
from tftypes._slices.outlines import Outline
from tftypes._text import counted
from tftypes._weights.keys import GRAPH_KEY, VALUE_SUFFIX

# Keras loads a model whether or not the file has these.
_TRAINING_STATE = ("optimizer/", "optimizer_weights/", "metrics/")
# In TensorFlow's formats, an optimizer may be an attribute of any object.
_IN_OPTIMIZER = re.compile(r"(?:^|/)(?:optimizer|\.OPTIMIZER_SLOT)/")
_RANDOM_STATE = "/seed_generator_state"


def paired_weights(old: ModelFile, new: ModelFile) -> dict[str, str]:
    """The new key for each old one. Bare weights of one format go by their keys, since that is how they are loaded."""
    before, after = old.weights.outlines, new.weights.outlines
    if old.kind == new.kind and not (old.is_program and new.is_program):
        return {key: key for key in before if key in after}
    namings = [(old.names, new.names)]
    if old.kind != new.kind:
        namings += [(_without_model(old.names), new.names), (old.names, _without_model(new.names))]
    return max((paired_by_name(before, after, *names) for names in namings), key=len)


def _without_model(names: Mapping[str, str]) -> dict[str, str]:
    """Keras starts the names in a Sequential model with the model's own, but not in a `.keras` file."""
    return {key: name.partition("/")[2] if name.count("/") > 1 else name for key, name in names.items()}


def is_training_state(file: ModelFile, key: str) -> bool:
    return _is_optional(file, key) or (key.endswith(VALUE_SUFFIX) and bool(_IN_OPTIMIZER.search(key)))


def _is_optional(file: ModelFile, key: str) -> bool:
    return file.kind.startswith("keras") and key.startswith(_TRAINING_STATE)


def weight_changes(old: ModelFile, new: ModelFile, notes: list[str]) -> Iterator[Change]:
    """In names, shapes and dtypes."""
    before, after, pairs = old.weights.outlines, new.weights.outlines, paired_weights(old, new)
    is_public = old.has_public_weights or new.has_public_weights

    def matters(file: ModelFile, key: str) -> bool:
        return is_public and not file.names.get(key, "").endswith(_RANDOM_STATE) and not _is_optional(file, key)

    missing, extra = _unpaired(old, set(pairs)), _unpaired(new, set(pairs.values()))
    for file, unpaired, word in (old, missing, "missing"), (new, extra, "extra"):
        if old.kind != new.kind:  # It is how one format stores weights, and not one of them.
            unpaired.pop(GRAPH_KEY, None)
        if state := [name for name, key in unpaired.items() if is_training_state(file, key)]:
            breaks = (file is old or new.refuses_extra_weights) and matters(file, unpaired[state[0]])
            yield Change(breaks, "training state", f"{counted(len(state), 'tensor')} {word}, such as {state[0]!r}")
            for name in state:
                del unpaired[name]
    renames = list(changed_prefixes(extra, missing))
    folded = [rename.pairs for rename in renames if len(rename.pairs) > 1]
    explained = {name for names in folded for pair in names.items() for name in pair}
    for names in folded:
        now, was = next(iter(names.items()))
        breaks = any(matters(old, missing[name]) for name in names.values())
        yield Change(breaks, counted(len(names), "tensor"), f"have another prefix: {was!r} is now {now!r}")
    for name, key in missing.items():
        if name not in explained:
            yield Change(matters(old, key), f"tensor {name!r}", f"missing; it was {before[key]}")
    for name, key in extra.items():
        if name not in explained:
            breaks = matters(new, key) and new.refuses_extra_weights
            yield Change(breaks, f"tensor {name!r}", f"extra, {after[key]}")
    for key in filter(pairs.__contains__, before):
        for line in _misfits(before[key], after[pairs[key]]):
            yield Change(matters(old, key), f"tensor {old.label(key)!r}", line)
    for rename in renames:
        notes.append(f"{rename} in the new file would match {counted(len(rename.pairs), 'missing tensor')}")
        for name, wanted in rename.pairs.items():
            misfits = _misfits(before[missing[wanted]], after[extra[name]])
            notes += [f"even so, {wanted!r} would be {line}" for line in misfits]


def _unpaired(file: ModelFile, paired: set[str]) -> dict[str, str]:
    return {file.label(key): key for key in file.weights.outlines if key not in paired}


def _misfits(old: Outline, new: Outline) -> Iterator[str]:
    if old.shape != new.shape:
        yield f"reshaped from {shape_text(old.shape)} to {shape_text(new.shape)}{transpose_hint(new.shape, old.shape)}"
    if old.dtype != new.dtype:
        yield f"retyped from {old.dtype} to {new.dtype}"
