"""Phrases that the converter's messages share."""

import re
import unicodedata
from collections.abc import Iterable, Sequence

from tftypes import _sizes
from tftypes._text import shortened

_LONGEST_GIST = 600


def code_points(characters: Iterable[str]) -> str:
    described = (f"U+{ord(c):04X} {unicodedata.name(c, '')}".rstrip() for c in dict.fromkeys(characters))
    return shortened(", ".join(described))


def shape_text(shape: Sequence[int]) -> str:
    return _sizes.shape_text(None if size == -1 else size for size in shape)


def gist(error: BaseException) -> str:
    """The line that matters, out of the pages that TensorFlow puts in an exception."""
    lines = [line.strip() for line in str(error).splitlines() if line.strip()] or [type(error).__name__]
    line = next((line.partition("error: ")[2] for line in lines if "error: " in line), " ".join(lines[:3]))
    return re.split(r"\]\)+: ", line)[-1][:_LONGEST_GIST]  # MLIR puts a nest of locations first.
