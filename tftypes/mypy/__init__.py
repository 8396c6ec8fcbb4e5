"""A mypy plugin that follows the shapes of tensors. Turn it on with `plugins = tftypes.mypy`."""

import pathlib as _pathlib
import typing as _typing
import zlib as _zlib

if _typing.TYPE_CHECKING:
    from mypy.plugin import Plugin

__all__ = ["plugin"]

# mypy drops its cache when this changes. By itself it would watch this one file only.
__version__ = str(_zlib.crc32(b"".join(p.read_bytes() for p in sorted(_pathlib.Path(__file__).parent.rglob("*.py")))))


def plugin(version: str) -> "type[Plugin]":
    """The entry point that mypy calls, with its own version."""
    from tftypes.mypy._plugin import ShapePlugin

    return ShapePlugin
