"""Checkpoints that released versions wrote still open whole. Never write these files again: add a version's folder."""

import ml_dtypes
import numpy as np
import pytest

from tests.checkpoint.support import DATA, stored, summary
from tftypes import checkpoint

GRID = np.arange(48).reshape(6, 8)
WORDS = np.array([b"", b"\x00\xff", "na\u00efve".encode(), b"long" * 50], object)
# name: (the tensors, the count of data files, the count of slices of each tensor that is cut)
RELEASED = {
    "0.1/checkpoints/whole": (
        {
            **{name: GRID.astype(name) for name in ("bool", "uint8", "int64", "float16", "float64", "complex64")},
            "bfloat16": GRID.astype(ml_dtypes.bfloat16),
            "empty": np.zeros((0, 3), np.float32),
            "scalar": np.array(7, np.int32),
        },
        1,
        {},
    ),
    "0.1/checkpoints/sliced": (
        {"grid": GRID.astype(np.float32), "uneven": GRID[:, 0], "caf\u00e9/bias": GRID[0]},
        8,
        {"grid": 8, "uneven": 4},
    ),
    "0.1/checkpoints/strings": ({"cut": WORDS, "whole": WORDS, "one": np.array(b"note", object)}, 2, {"cut": 2}),
    "0.1/checkpoints/merged": ({"rows": GRID, "bias": GRID[0]}, 2, {"rows": 2}),
}


@pytest.mark.parametrize("name", RELEASED)
def test_a_released_checkpoint_opens_whole(name):
    tensors, shards, slices = RELEASED[name]
    assert stored(DATA / "released" / name) == summary(tensors)
    saved = checkpoint.open(DATA / "released" / name)
    assert len(saved.files) == 1 + shards
    assert {tensor: len(saved.slices(tensor)) for tensor in tensors} == dict.fromkeys(tensors, 1) | slices
