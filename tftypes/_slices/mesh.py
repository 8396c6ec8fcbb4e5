"""`Mesh`: devices, arranged along named dimensions."""

import math
import operator
import re
import reprlib
from collections.abc import Iterable, Mapping
from types import MappingProxyType
from typing import Any

from tftypes._types.errors import Error, FormatError

MAX_DEVICES = 2**20
MAX_MESH_DIMENSIONS = 32

_DIMENSION_NAME = re.compile(r"[^\s,|=:+*]+")
_RESERVED_NAMES = ("unsharded", "any", "match", "scalar", "-", "...")
_NUMBER = re.compile(r"\s*[0-9]{1,18}\s*")
_DEVICE_NAME = re.compile(r"(/[a-z]+:[^/|,\s]+)+")
_MAX_TEXT_PARTS = 7


class LayoutError(Error, ValueError):
    """A mesh or a layout is not valid, or does not fit the tensor that it is given for."""

    __module__ = "tftypes.sharding"


class Mesh:
    """An immutable grid of devices, such as `Mesh({"x": 2, "y": 4})`.

    A device's id is its place in the grid, counted in row-major order over the dimensions as they are given.
    """

    __module__ = "tftypes.sharding"
    __slots__ = ("_device_text", "_dims", "_hardware_ids", "_name", "_size", "_strides")

    def __init__(self, dims: Mapping[str, int] | Iterable[tuple[str, int]], name: str = "") -> None:
        self._dims = _checked_dims(dims.items() if isinstance(dims, Mapping) else dims)
        if not isinstance(name, str) or "|" in name:
            raise LayoutError(f"a mesh's name is text without '|', which {name!r} is not")
        self._name = name
        self._size = math.prod(self._dims.values())
        if self._size > MAX_DEVICES:
            raise LayoutError(f"a mesh of {self._size:,} devices is past the limit of {MAX_DEVICES:,}")
        sizes = list(self._dims.values())
        self._strides = {dim: math.prod(sizes[at + 1 :]) for at, dim in enumerate(self._dims)}
        # The framework's own numbers for the devices, unless they are 0, 1, 2...
        self._hardware_ids: tuple[int, ...] | None = None
        # What TensorFlow's string said after the dimensions.
        self._device_text = "*CPU"

    @classmethod
    def parse(cls, text: str) -> "Mesh":
        """Read `x=2,y=4`, or any of TensorFlow's mesh strings, such as `|x=2,y=4|*CPU`.

        Raises:
            FormatError: The text is not a valid mesh.
        """
        try:
            return cls._parse(text.strip())
        except LayoutError as error:
            raise FormatError(f"{reprlib.repr(text)} is not a mesh: {error}") from None

    @classmethod
    def _parse(cls, text: str) -> "Mesh":
        if _DEVICE_NAME.fullmatch(text):
            mesh = cls({})
            mesh._device_text = text
            return mesh
        if "|" not in text:
            return cls(_parse_dims(text))
        name, dims, *devices = text.split("|", _MAX_TEXT_PARTS)
        mesh = cls(_parse_dims(dims), name)
        mesh._device_text = "|".join(devices)
        if re.fullmatch(r"\*[A-Za-z_]+", mesh._device_text):
            return mesh
        if not 3 <= len(devices) <= _MAX_TEXT_PARTS - 2:
            raise LayoutError("expected name|dimensions|global ids|local ids|local devices, or name|dimensions|*CPU")
        everywhere, local = ([_parse_number(word) for word in _words(part)] for part in devices[:2])
        if not len(everywhere) == len(set(everywhere)) == mesh.size:
            raise LayoutError(f"its dimensions need {mesh.size} different device ids")
        if not set(local) <= set(everywhere) or len(local) != len(_words(devices[2])):
            raise LayoutError("each local device needs a name, and an id from among the global ones")
        return mesh._on(everywhere)

    @classmethod
    def _from_jax(cls, source: Any) -> "Mesh":
        mesh = cls(source.shape)
        try:
            devices = list(source.devices.flat)
        except (AttributeError, ValueError):  # An abstract mesh.
            return mesh
        mesh._device_text = f"*{devices[0].platform.upper()}"
        return mesh._on([device.id for device in devices])

    def _on(self, hardware_ids: list[int]) -> "Mesh":
        self._hardware_ids = None if hardware_ids == list(range(self._size)) else tuple(hardware_ids)
        return self

    @property
    def dims(self) -> Mapping[str, int]:
        """The size of each dimension, in order."""
        return MappingProxyType(self._dims)

    @property
    def name(self) -> str:
        """The mesh's name, which is often empty."""
        return self._name

    @property
    def size(self) -> int:
        """The number of devices."""
        return self._size

    def coordinates(self, device_id: int) -> dict[str, int]:
        """A device's place along each dimension."""
        device_id = checked_device(device_id, self._size)
        return {dim: device_id // self._strides[dim] % size for dim, size in self._dims.items()}

    def to_string(self) -> str:
        """The string that TensorFlow's `Mesh.from_string` reads. A mesh that was made here is on local CPUs."""
        devices = self._device_text
        if not self._dims:
            return _local_device(devices[1:], 0) if devices.startswith("*") else devices
        if devices.startswith("*"):
            ids = self._hardware_ids or range(self._size)
            numbers = ",".join(map(str, ids))
            devices = f"{numbers}|{numbers}|{','.join(_local_device(devices[1:], number) for number in ids)}"
        return f"{self._name}|{self}|{devices}"

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Mesh):
            return NotImplemented
        same_grid = list(self._dims.items()) == list(other._dims.items())
        return same_grid and self._name == other._name and self._hardware_ids == other._hardware_ids

    def __hash__(self) -> int:
        return hash((self._name, *self._dims.items()))

    def __str__(self) -> str:
        return ",".join(f"{dim}={size}" for dim, size in self._dims.items())

    def __repr__(self) -> str:
        return f"Mesh({self._dims!r}{f', name={self._name!r}' if self._name else ''})"


def checked_device(device_id: int, device_count: int) -> int:
    if not hasattr(device_id, "__index__") or not 0 <= device_id < device_count:
        raise LayoutError(f"there is no device {device_id!r}: the ids run from 0 to {device_count - 1}")
    return operator.index(device_id)


def same_devices(first: Mesh, second: Mesh) -> bool:
    """Whether each device id means the same device in both."""
    return first is second or (first.size == second.size and first._hardware_ids == second._hardware_ids)


def devices_along(mesh: Mesh, dims: Iterable[str]) -> list[int]:
    """The ids met by walking these dimensions in row-major order, at place 0 in all the others."""
    ids = [0]
    for dim in dims:
        stride = mesh._strides[dim]
        ids = [base + step for base in ids for step in range(0, stride * mesh._dims[dim], stride)]
    return ids


def _checked_dims(pairs: Iterable[tuple[str, int]]) -> dict[str, int]:
    dims: dict[str, int] = {}
    for pair in pairs:
        if not isinstance(pair, tuple | list) or len(pair) != 2:
            raise LayoutError("a mesh is made from names and sizes, as in Mesh({'x': 2}); Mesh.parse reads text")
        dim, size = pair
        if not isinstance(dim, str) or not _DIMENSION_NAME.fullmatch(dim) or dim in _RESERVED_NAMES:
            raise LayoutError(f"{reprlib.repr(dim)} cannot name a mesh dimension")
        if dim in dims:
            raise LayoutError(f"the mesh dimension {dim!r} is given twice")
        if isinstance(size, bool) or not hasattr(size, "__index__") or size < 1:
            raise LayoutError(f"the size of mesh dimension {dim!r} must be a positive integer, not {size!r}")
        dims[dim] = operator.index(size)
        if len(dims) > MAX_MESH_DIMENSIONS:
            raise LayoutError(f"a mesh has at most {MAX_MESH_DIMENSIONS} dimensions")
    return dims


def _parse_dims(text: str) -> Iterable[tuple[str, int]]:
    for word in text.split(","):
        dim, equals, size = word.partition("=")
        if not equals:
            raise LayoutError("expected dimensions such as x=2,y=4")
        yield dim.strip(), _parse_number(size)


def _parse_number(word: str) -> int:
    if not _NUMBER.fullmatch(word):
        raise LayoutError(f"{reprlib.repr(word)} is not a size or an id")
    return int(word.strip())


def _words(text: str) -> list[str]:
    return text.split(",") if text else []


def _local_device(kind: str, number: int) -> str:
    return f"/job:localhost/replica:0/task:0/device:{kind}:{number}"
