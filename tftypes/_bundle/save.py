"""`save`: a whole checkpoint, from one process."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from tftypes._bundle.arrays import drain
from tftypes._bundle.commit import commit
from tftypes._bundle.draft import Draft
from tftypes._bundle.index import Piece
from tftypes._bundle.paths import index_path, target_prefix
from tftypes._bundle.storage import check_storable, storage_plan
from tftypes._bundle.streams import OpenFiles, Sink
from tftypes._files.atomic import refuse_existing
from tftypes._files.paths import StrPath
from tftypes._files.scratch import scratch_folder
from tftypes._frameworks import is_tensor, shape_of
from tftypes._frameworks.numpy import has_masked_elements
from tftypes._slices.boxes import Box, Part, sizes_of, whole
from tftypes._slices.outlines import Outline, outlines_of
from tftypes._slices.placed import is_placed, local_slices
from tftypes._types.errors import BadValueError, ConversionError
from tftypes._weights.arrays import Array, view
from tftypes._weights.host import exact_dtype, naming, plain
from tftypes._weights.work import run_batches
from tftypes.numpy import convert_to_tensor
from tftypes.sharding import SavePlan

_SMALL_BYTES = 2**16


class Held(NamedTuple):
    """A tensor that holds a box of the named one, and the parts of that to be written."""

    name: str
    tensor: Any
    box: Box
    parts: Iterable[Part]


def accepted(
    prefix: StrPath, tensors: Mapping[str, Any], overwrite: bool
) -> tuple[str, dict[str, Any], dict[str, Outline]]:
    """The absolute prefix, the tensors and their outlines, if they can be saved there."""
    target = target_prefix(prefix)
    refuse_existing(index_path(target), overwrite)
    values = as_tensors(tensors)
    outlines = _outlines(values)
    check_storable(outlines)
    return target, values, outlines


def save(
    prefix: StrPath,
    tensors: Mapping[str, Any],
    layouts: Mapping[str, Any] | None,
    *,
    overwrite: bool = False,
    balance: bool = False,
    uneven: bool = False,
    slice_all: bool = False,
) -> None:
    """Write a checkpoint of tensors that are all in this process. `checkpoint.save` describes the arguments."""
    target, values, outlines = accepted(prefix, tensors, overwrite)
    placed = {name: value for name, value in values.items() if type(value) is not np.ndarray and is_placed(value)}
    if layouts is None and not placed:  # Then there is nothing to plan, and planning would take as long as the rest.
        unsplit = {shape: [Part(0, whole(shape), None)] for shape in {outline.shape for outline in outlines.values()}}
        devices, held = (
            [0],
            (
                Held(name, value, (parts := unsplit[outlines[name].shape])[0].box, parts)
                for name, value in values.items()
            ),
        )
    else:
        plan = storage_plan(outlines, layouts, balance, uneven, slice_all, placed)
        devices, held = plan.devices, (one for name in values for one in _as_held(name, values[name], plan))
    with scratch_folder(Path(target)) as scratch:
        draft = Draft(scratch, devices)
        pieces = write_tensors(draft, outlines, held)
        draft.sync()
        commit(target, draft.shards, outlines, pieces, overwrite=overwrite)


def _as_held(name: str, value: Any, plan: SavePlan) -> list[Held]:
    """A slice that one device holds is written from there, so that no tensor is gathered without need."""
    local = {box: tensor for _, box, tensor in local_slices(name, value)} if is_placed(value) else {}
    parts, box = plan._parts[name], whole(plan._outlines[name].shape)
    if all(part.box in local for part in parts):
        return [Held(name, local[part.box], part.box, [part]) for part in parts]
    return [Held(name, local.get(box, value), box, parts)]


def _outlines(tensors: Mapping[str, Any]) -> dict[str, Outline]:
    """`outlines_of`, asked only once for arrays that are alike."""
    outlines = {}
    known: dict[object, Outline] = {}
    for name, tensor in tensors.items():
        key = (tensor.shape, tensor.dtype) if type(tensor) is np.ndarray and not tensor.dtype.hasobject else id(tensor)
        if (outline := known.get(key)) is None:
            outline = known[key] = outlines_of({name: tensor})[name]
        outlines[name] = outline
    return outlines


def as_tensors(values: Mapping[str, Any], planned: Mapping[str, Outline] | None = None) -> dict[str, Any]:
    """Tensors stay where they are, so that only those being written take room in the host's memory.

    Python's floats take the dtype that is `planned` for them, if any is.
    """
    if not isinstance(values, Mapping):
        raise BadValueError(f"expected a mapping from names to tensors, not {type(values).__name__}")
    outlines = planned or {}
    return {
        name: value if type(value) is np.ndarray or _is_sized(value) else _as_array(name, value, outlines.get(name))
        for name, value in values.items()
    }


def _is_sized(value: Any) -> bool:
    """Whether it is a tensor that tells its sizes. A variable that may change shape does so only once it is read."""
    shape = shape_of(value) if is_tensor(value) else None
    return shape is not None and None not in shape


def write_tensors(draft: Draft, outlines: Mapping[str, Outline], tensors: Iterable[Held]) -> list[Piece]:
    written, jobs = [], []
    for held in tensors:
        itemsize = outlines[held.name].dtype.itemsize
        array = held.tensor
        if itemsize and type(array) is np.ndarray and array.nbytes <= _SMALL_BYTES and array.dtype.isnative:
            for part in held.parts:
                content = (array if part.box == held.box else view(array, part.box, held.box)).tobytes()
                written.append(draft.append_small(held.name, part, content))
        elif itemsize:
            places = [draft.place(held.name, part, itemsize) for part in held.parts]
            jobs.append(((held, places), sum(place.size for place in places)))
        else:
            strings = _as_array(held.name, held.tensor)
            written += [draft.append_strings(held.name, part, view(strings, part.box, held.box)) for part in held.parts]
    draft.flush()
    return written + run_batches(_write_batch, jobs)


def _write_batch(batch: list[tuple[Held, list[Piece]]]) -> list[Piece]:
    written = []
    with OpenFiles("r+") as files:
        for held, places in batch:
            array = _as_array(held.name, held.tensor)
            if array.shape != sizes_of(held.box) or array.nbytes != sum(place.size for place in places):
                raise ConversionError(f"tensor {held.name!r} has values that do not match its own dtype and shape")
            for place in places:
                sink = Sink(place, files)
                drain(view(array, place.box, held.box), sink)
                written.append(sink.finish())
    return written


def _as_array(name: str, value: Any, planned: Outline | None = None) -> Array:
    if isinstance(value, bytes | str):
        return np.array(value, dtype=object)
    if has_masked_elements(value):
        raise ConversionError(f"tensor {name!r} has masked elements, and a checkpoint keeps no mask; fill them first")
    with naming(f"tensor {name!r}"):
        exact = exact_dtype(value)
        return np.asarray(convert_to_tensor(plain(value), dtype_hint=planned.dtype if exact and planned else exact))
