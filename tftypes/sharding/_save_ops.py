"""A device's slices, as calls of TensorFlow's SaveV2."""

import itertools
import os
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from tftypes._slices.mesh import checked_device


class SaveOp(NamedTuple):
    """The arguments of one SaveV2, apart from the tensors themselves."""

    prefix: str
    tensor_names: list[str]
    shape_and_slices: list[str]


SaveOp.__module__ = "tftypes.sharding"


def device_suffix(device_id: int, device_count: int) -> str:
    """What DTensor adds to a prefix for one device's files, such as `_dev-02-of-16`."""
    return f"_dev-{checked_device(device_id, device_count):0{len(str(device_count))}}-of-{device_count}"


def group_save_ops(
    specs: Mapping[str, Sequence[str]], prefix: str | os.PathLike[str], device_id: int, device_count: int
) -> list[SaveOp]:
    """Group one device's slice specs into the fewest operations that have no name twice.

    A second SaveV2 to a prefix would replace the first, so later operations add `_op-1`, `_op-2`... to theirs.
    """
    stem = os.fspath(prefix) + device_suffix(device_id, device_count)
    ops = []
    for number, row in enumerate(itertools.zip_longest(*specs.values())):
        chosen = {name: spec for name, spec in zip(specs, row, strict=True) if spec is not None}
        ops.append(SaveOp(f"{stem}_op-{number}" if number else stem, list(chosen), list(chosen.values())))
    return ops
