"""`open`, and the checkpoint that it gives."""

import operator
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from tftypes._files.paths import StrPath
from tftypes._formats import open_weights
from tftypes._schema.dtypes import OPAQUE_DTYPES
from tftypes._slices.boxes import Box, Region, region_of, whole
from tftypes._specs.tensor_spec import TensorSpec
from tftypes._types.errors import BadValueError
from tftypes._weights.work import run_batches
from tftypes.checkpoint._keys import Keys

if TYPE_CHECKING:
    from numpy.typing import NDArray


class Checkpoint:
    """An open checkpoint, or another file of weights, as `open` gives it. Several threads may read from it at once."""

    __module__ = "tftypes.checkpoint"

    def __init__(self, path: StrPath) -> None:
        self._file = open_weights(path)
        self._weights = self._file.weights
        self._keys = Keys(self._file)
        self._is_closed = False

    @property
    def prefix(self) -> str:
        """The absolute path that the files' names start with, which TensorFlow takes. In other formats, the file."""
        return self._weights.prefix

    @property
    def files(self) -> list[Path]:
        """The index, then each data file that it names. Empty for a URL."""
        return self._weights.files

    @property
    def specs(self) -> Mapping[str, TensorSpec]:
        """The dtype and whole shape of each tensor, in order of name. No values are read."""
        return self._weights.specs

    def slices(self, name: str) -> list[Region]:
        """The regions that a tensor is stored in. One that is stored whole has one."""
        return list(map(region_of, self._keys.ask(self._weights.slices, name)))

    def stored_bytes(self, name: str) -> int:
        """How many bytes of the data files a tensor takes."""
        return self._keys.ask(self._weights.stored_bytes, name)

    def read(self, name: str, region: Region | slice | None = None) -> "NDArray[Any]":
        """A tensor, or part of it, as a new array. Only the stored slices that the region touches are read.

        Args:
            name: The tensor's key, or a Keras weight's name. Strings come as `bytes` objects.
            region: A slice for each axis, without a step. As in numpy, ends may be negative or left out, and so may
                the last axes; an end that lies outside the tensor is an error.

        Raises:
            FormatError: The data is damaged or missing, or its slices leave a gap or overlap in the region.
            KeyError: There is no such tensor.
        """
        self._refuse_closed()
        box = None if region is None else _box(name, self._keys.ask(self._weights.outline, name).shape, region)
        return self._keys.ask(self._weights.read, name, box)

    def read_all(self, names: Iterable[str] | None = None) -> dict[str, "NDArray[Any]"]:
        """Several whole tensors, read on several threads. By default, all but variants, which have no value here."""
        if isinstance(names, str):
            raise BadValueError(f"expected a list of names, such as [{names!r}]; read gives one tensor")
        is_all = names is None
        if names is None:
            names = [name for name, spec in self.specs.items() if str(spec.dtype) not in OPAQUE_DTYPES]
        sizes = {name: self.stored_bytes(name) for name in names}
        self._weights.require_present(sizes if is_all else list(map(self._keys.of, sizes)))
        return dict(run_batches(lambda batch: [(name, self.read(name)) for name in batch], sizes.items()))

    def verify(self, *, progress: Callable[[int, int], object] | None = None) -> list[str]:
        """Read everything, and give one line for each problem found. A sound checkpoint gives none.

        Args:
            progress: Called now and then with the bytes read so far, and the total.
        """
        self._refuse_closed()
        return self._file.verify(progress).problems

    def close(self) -> None:
        """Refuse further reads. No file stays open between reads, so nothing is lost by never calling this."""
        self._is_closed = True

    def _refuse_closed(self) -> None:
        if self._is_closed:
            raise BadValueError(f"the checkpoint {self.prefix} is closed")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __reduce__(self) -> tuple[Any, ...]:
        return Checkpoint, (self._file.address,)

    def __repr__(self) -> str:
        return f"<Checkpoint {self.prefix!r}>"


def open(path: StrPath) -> Checkpoint:
    """Open a checkpoint, or the weights in a safetensors, Keras, ONNX or TFLite file, reading only their index.

    Args:
        path: A path or a URL. For TensorFlow's format: the prefix, the index or a data file; a SavedModel; or a
            folder, which stands for the checkpoint that its `checkpoint` file names, or else for the only one in it.
            For the others: the file, or a folder that holds one, or shards with their index.

    Raises:
        FileNotFoundError: There is no checkpoint there.
        FormatError: The index is damaged, or is in a format that is not read, such as a pickle.
    """
    return Checkpoint(path)


def _box(name: str, shape: tuple[int, ...], region: Region | slice) -> Box:
    axes = (region,) if isinstance(region, slice) else region
    if not isinstance(axes, tuple | list) or not all(isinstance(axis, slice) for axis in axes):
        raise BadValueError(f"a region is a tuple of slices, such as (slice(0, 2), slice(None)), not {region!r}")
    if len(axes) > len(shape):
        raise BadValueError(f"tensor {name!r} has rank {len(shape)}, but the region has {len(axes)} axes")
    spans = []
    for number, (axis, size) in enumerate(zip(axes, shape, strict=False)):
        ends = [end for end in (axis.start, axis.stop) if end is not None]
        if axis.step not in (None, 1) or not all(hasattr(end, "__index__") for end in ends):
            raise BadValueError(f"a region's slices have integer ends and no step, unlike {axis}")
        if any(abs(operator.index(end)) > size for end in ends):
            raise BadValueError(f"{axis} lies outside axis {number} of tensor {name!r}, which has size {size}")
        start, stop, _ = axis.indices(size)
        spans.append((start, max(start, stop)))
    return (*spans, *whole(shape[len(spans) :]))
