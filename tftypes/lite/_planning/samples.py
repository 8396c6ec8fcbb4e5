"""Sample inputs, in the forms that users have them, as one array for each input of each run."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import Any

import numpy as np

from tftypes._frameworks import as_dtype
from tftypes._schema.dtypes import numpy_dtype
from tftypes._text import listed, quoted
from tftypes._trials.samples import cast
from tftypes.lite._errors import FlagsError
from tftypes.lite._flags.ports import Port, fits
from tftypes.lite._wording import shape_text

MAX_SAMPLES = 10_000

Sample = list[Any]


def sample_arrays(samples: Any, inputs: Sequence[Port]) -> list[Sample]:
    """Each sample's arrays, in the order of the inputs. Raises `FlagsError`."""
    try:
        each = _each(samples() if callable(samples) else samples, [port.key for port in inputs])
    except TypeError as error:
        raise FlagsError(f"samples must be an iterable of samples, or a mapping of them by input: {error}") from None
    found = []
    for number, sample in enumerate(islice(each, MAX_SAMPLES + 1)):
        try:
            found.append([_array(value, port) for value, port in zip(_values(sample, inputs), inputs, strict=True)])
        except (TypeError, ValueError) as error:
            raise FlagsError(f"sample {number}: {error}") from None
    if not 0 < len(found) <= MAX_SAMPLES:
        raise FlagsError(f"give 1 to {MAX_SAMPLES} samples, not {'more' if found else 'none'}")
    return found


def _each(samples: Iterable[Any], keys: Sequence[str]) -> Iterator[Any]:
    if not isinstance(samples, Mapping):
        return iter(samples)
    if any(key not in samples for key in keys):
        raise FlagsError(f"the samples have {listed(map(str, samples))}, but the inputs are {listed(keys)}")
    columns = {key: samples[key] for key in keys}  # There may be others, such as labels.
    if len({len(column) for column in columns.values()}) > 1:
        raise FlagsError(f"the inputs {listed(columns)} have different numbers of samples")
    return (dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True))


def _values(sample: Any, inputs: Sequence[Port]) -> Sequence[Any]:
    keys = [port.key for port in inputs]
    if isinstance(sample, Mapping):
        if any(key not in sample for key in keys):
            raise ValueError(f"it has {listed(map(str, sample))}, but the inputs are {listed(keys)}")
        return [sample[key] for key in keys]
    is_list = isinstance(sample, list | tuple) and len(sample) == len(inputs)
    if len(inputs) == 1:
        # TensorFlow's representative datasets wrap a lone array in a list.
        return sample if is_list and hasattr(sample[0], "shape") else [sample]
    if not is_list:
        raise ValueError(f"give a mapping or a list, with a value for each of {listed(keys)}")
    return list(sample)


def _array(value: Any, port: Port) -> Any:
    array, subject = np.asarray(value), f"input {quoted(port.key)}"
    if port.shape is not None:
        if array.ndim == len(port.shape) - 1 and port.shape[0] in (1, -1):
            array = array[np.newaxis]
        if not fits(array.shape, port.shape):
            raise ValueError(f"{subject} has shape {shape_text(np.shape(value))}, not {shape_text(port.shape)}")
    if port.dtype in ("string", None):  # An inner array's dtype may be known only once TensorFlow has the graph.
        return array
    return cast(array, numpy_dtype(as_dtype(port.stored_dtype or "float32")), subject)
