"""The names and first bytes by which several readers know a model's files."""

import os
from contextlib import suppress
from pathlib import Path

from tftypes._files.paths import StrPath

MODEL_FILES = ("saved_model.pb", "saved_model.pbtxt")  # Binary, then text.
CHUNKED_FILE = "saved_model.cpb"
CHUNKED = f"a chunked SavedModel ({CHUNKED_FILE}), TensorFlow's form for a graph over 2 GB, which is not supported"


# What a clone holds in place of a large file until it is fetched.
LFS_START = b"version https://git-lfs"
LFS_POINTER = "a Git LFS pointer: fetch the file itself with `git lfs pull`"
_MAX_LFS_POINTER_BYTES = 1024


def is_lfs_pointer(path: StrPath) -> bool:
    """Whether a Git LFS pointer stands in place of the file."""
    with suppress(OSError):
        if os.path.isfile(path) and os.path.getsize(path) < _MAX_LFS_POINTER_BYTES:
            return Path(path).read_bytes().startswith(LFS_START)
    return False
