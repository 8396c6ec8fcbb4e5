"""`Layout`: which mesh dimension cuts each axis of a tensor."""

import itertools
import math
import reprlib
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from tftypes._frameworks.base import loaded
from tftypes._sizes import shape_text
from tftypes._slices.boxes import Box, Region, region_of
from tftypes._slices.mesh import LayoutError, Mesh, devices_along, same_devices
from tftypes._slices.outlines import MAX_RANK, Outline, known_sizes
from tftypes._slices.placed import Placement
from tftypes._types.errors import FormatError

AxisSpec = str | tuple[str, ...] | None


class Layout:
    """How a tensor lies on a mesh, such as `Layout(["x", None], mesh)`. Immutable.

    Args:
        specs: For each axis of the tensor, the mesh dimension that cuts it, or `None` (also `"unsharded"` or `"-"`)
            if every device holds all of it. As in jax, a tuple of dimensions cuts one axis along them all.
        mesh: The devices. Those that differ only in dimensions which no axis names hold copies.
    """

    __module__ = "tftypes.sharding"
    __slots__ = ("_axes", "_hash", "_mesh", "_ways")

    def __init__(self, specs: Iterable[str | Sequence[str] | None], mesh: Mesh) -> None:
        if isinstance(specs, str):
            raise LayoutError(f"a layout takes one spec for each axis, as in [{specs!r}]; Layout.parse reads text")
        if not isinstance(mesh, Mesh):
            raise LayoutError(f"a layout's mesh must be a tftypes Mesh, not {type(mesh).__name__}")
        self._mesh = mesh
        self._axes = tuple(map(_dims_of, itertools.islice(specs, MAX_RANK + 1)))
        if len(self._axes) > MAX_RANK:
            raise LayoutError(f"a layout has at most {MAX_RANK} axes")
        used = cut_dims(self)
        for at, dim in enumerate(used):
            if dim not in mesh.dims:
                raise LayoutError(f"the mesh {mesh} has no dimension {reprlib.repr(dim)}")
            if dim in used[:at]:
                raise LayoutError(f"the mesh dimension {dim!r} is used twice in one layout")
        self._ways = tuple(math.prod(mesh.dims[dim] for dim in dims) for dims in self._axes)
        self._hash = hash((self._axes, mesh))

    @classmethod
    def parse(cls, text: str) -> "Layout":
        """Read one of TensorFlow's layout strings, such as `sharding_specs:x,unsharded, mesh:|x=2|*CPU`.

        Raises:
            FormatError: The text is not a layout, or is one that does not say where a whole tensor's elements are.
        """
        head, found, mesh_text = text.strip().partition(" mesh:")
        kind, _, specs = head.partition(":")
        words = [word.strip() for word in specs.strip().removesuffix(",").split(",")] if specs.strip() else []
        try:
            if not found or kind not in ("sharding_specs", "maximal", "parted"):
                raise LayoutError("expected a text such as 'sharding_specs:x,unsharded, mesh:|x=2|*CPU'")
            if kind == "parted":
                raise LayoutError("a parted layout gives each device a tensor of its own, not a slice of one")
            if {"any", "match"} & set(words):
                raise LayoutError("'any' and 'match' leave open how an axis is cut")
            mesh = Mesh.parse(mesh_text)
            if kind == "maximal" and (words != ["true"] or mesh.dims):
                raise LayoutError("expected 'maximal:true, mesh:' and one device's name")
            axes = [] if kind == "maximal" or words == ["scalar"] else words
            if axes and not mesh.dims:
                raise LayoutError("a layout on one named device has no axes, and starts with 'maximal:true,'")
            return cls(axes, mesh)
        except LayoutError as error:
            raise FormatError(f"{reprlib.repr(text)} is not a usable layout: {error}") from None

    @classmethod
    def from_tf(cls, layout: Any) -> "Layout":
        """The same layout as a `tf.experimental.dtensor.Layout`, on any kind of device."""
        if not hasattr(layout, "sharding_specs"):
            raise LayoutError(f"expected a DTensor Layout, not {type(layout).__name__}")
        return cls.parse(layout.to_string())

    @classmethod
    def from_jax(cls, sharding: Any, rank: int | None = None) -> "Layout":
        """The same layout as a `jax.sharding.NamedSharding`. Device `n` is `sharding.mesh.devices.flat[n]`.

        Args:
            sharding: The sharding, on any kind of device.
            rank: The tensor's rank, since jax lets a partition spec leave out the last axes.
        """
        if isinstance(sharding, loaded("jax.sharding", "SingleDeviceSharding")):
            return cls([], Mesh({}))
        if not isinstance(sharding, loaded("jax.sharding", "NamedSharding")):
            raise LayoutError(f"expected a Layout, a DTensor Layout or a NamedSharding, not {type(sharding).__name__}")
        if getattr(sharding.spec, "unreduced", None):
            raise LayoutError("the devices of an unreduced sharding hold terms of a sum, not slices")
        specs = list(sharding.spec)
        return cls(specs + [None] * ((rank or 0) - len(specs)), Mesh._from_jax(sharding.mesh))

    @property
    def specs(self) -> tuple[AxisSpec, ...]:
        """For each axis, the mesh dimension or dimensions that cut it, or `None`."""
        return tuple(dims[0] if len(dims) == 1 else dims or None for dims in self._axes)

    @property
    def mesh(self) -> Mesh:
        """The devices."""
        return self._mesh

    @property
    def rank(self) -> int:
        """The number of axes. A layout of no axes on a mesh of no dimensions, which is one device, fits any rank."""
        return len(self._axes)

    @property
    def is_replicated(self) -> bool:
        """Whether every device holds the whole tensor, as it does when only dimensions of size 1 cut it."""
        return math.prod(self._ways) == 1

    def region(self, shape: Iterable[int], device_id: int, *, uneven: bool = False) -> Region:
        """The part of a tensor that a device holds, as slices that index it.

        Args:
            shape: The shape of the whole tensor.
            device_id: The device.
            uneven: Allow a size that does not divide. The first slices are then one longer than the rest.
        """
        sizes = known_sizes(shape)
        check_fit(self, sizes, uneven)
        return region_of(device_box(self, sizes, device_id))

    def to_string(self) -> str:
        """The string that TensorFlow's `Layout.from_string` reads. On a mesh without dimensions it has no rank."""
        if any(len(dims) > 1 for dims in self._axes):
            raise LayoutError(f"TensorFlow cannot cut one axis along several mesh dimensions, as {self!r} does")
        if not self._mesh.dims:
            return f"maximal:true, mesh:{self._mesh.to_string()}"
        specs = "".join(f"{spec or 'unsharded'}," for spec in self.specs)
        return f"sharding_specs:{specs} mesh:{self._mesh.to_string()}"

    def __eq__(self, other: object) -> bool:
        return (self._axes, self._mesh) == (other._axes, other._mesh) if isinstance(other, Layout) else NotImplemented

    def __hash__(self) -> int:
        return self._hash

    def __reduce__(self) -> tuple[Any, ...]:
        return Layout, (self._axes, self._mesh)  # The hash differs from one process to the next.

    def __str__(self) -> str:
        return ",".join("+".join(dims) or "-" for dims in self._axes)

    def __repr__(self) -> str:
        return f"Layout({list(self.specs)!r}, {self._mesh!r})"


def check_fit(layout: Layout, shape: tuple[int, ...], uneven: bool) -> None:
    if not layout.rank and not layout.mesh.dims:
        return
    if layout.rank != len(shape):
        raise LayoutError(
            f"the shape {shape_text(shape)} has rank {len(shape)}, but the layout [{layout}] has {layout.rank}"
        )
    for axis, (size, ways) in enumerate(zip(shape, layout._ways, strict=True)):
        if size % ways and not uneven:
            raise LayoutError(
                f"axis {axis} has size {size}, which does not divide into {ways} slices along "
                f"{'+'.join(layout._axes[axis])!r}; choose another layout, or pass uneven=True (--uneven)"
            )


def cut_dims(layout: Layout) -> list[str]:
    """The mesh dimensions that the layout uses, in the order of the axes."""
    return [dim for dims in layout._axes for dim in dims]


def device_box(layout: Layout, shape: tuple[int, ...], device_id: int) -> Box:
    place = layout.mesh.coordinates(device_id)
    spans = []
    for size, dims, ways in itertools.zip_longest(shape, layout._axes, layout._ways):
        index = 0
        for dim in dims or ():
            index = index * layout.mesh.dims[dim] + place[dim]
        spans.append(_span(size, ways or 1, index))
    return tuple(spans)


def distinct_boxes(layout: Layout, shape: tuple[int, ...]) -> Iterable[tuple[int, Box]]:
    """Each slice once, with the lowest device that holds it. The other devices are never visited."""
    spans = [[_span(size, ways, at) for at in range(ways)] for size, ways in zip(shape, layout._ways, strict=True)]
    return zip(devices_along(layout.mesh, cut_dims(layout)), itertools.product(*spans), strict=True)


def _span(size: int, ways: int, index: int) -> tuple[int, int]:
    length, longer = divmod(size, ways)
    start = index * length + min(index, longer)
    return start, start + length + (index < longer)


def _dims_of(spec: object) -> tuple[str, ...]:
    if spec is None or spec in ("unsharded", "-"):
        return ()
    if isinstance(spec, str):
        return (spec,)
    if isinstance(spec, tuple | list) and all(isinstance(dim, str) for dim in spec):
        return tuple(spec)
    raise LayoutError(f"an axis is cut by a mesh dimension's name, or by None, not by {spec!r}")


def fitted_layouts(
    outlines: Mapping[str, Outline], layouts: Mapping[str, Any] | None, uneven: bool
) -> dict[str, Layout]:
    """The layouts as our own, each checked against its tensor. A `Placement`, which `save` may give, is none."""
    if not isinstance(layouts, Mapping | None):
        raise LayoutError(f"expected a mapping from names to layouts, not {type(layouts).__name__}")
    fitted = {}
    converted: dict[tuple[int, int], Layout] = {}
    for name, layout in list((layouts or {}).items()):  # The list keeps each id in use.
        if name not in outlines:
            raise LayoutError(f"there is a layout for {name!r}, but no tensor of that name")
        if layout is None or isinstance(layout, Placement):
            continue
        shape = outlines[name].shape
        try:
            if not isinstance(layout, Layout):
                key = (id(layout), len(shape))
                if key not in converted:
                    is_tf = hasattr(layout, "sharding_specs")
                    converted[key] = Layout.from_tf(layout) if is_tf else Layout.from_jax(layout, len(shape))
                layout = converted[key]
            check_fit(layout, shape, uneven)
        except LayoutError as error:
            raise LayoutError(f"tensor {name!r}: {error}") from None
        fitted[name] = layout
    return fitted


def common_mesh(layouts: Mapping[str, Layout]) -> Mesh:
    """A mesh of the devices that all the cut tensors lie on. Their meshes may arrange those in different grids."""
    cut = [(name, layout.mesh) for name, layout in layouts.items() if not layout.is_replicated]
    if not cut:
        return max((layout.mesh for layout in layouts.values()), key=lambda mesh: mesh.size, default=Mesh({}))
    first, mesh = cut[0]
    for name, other in cut:
        if not same_devices(mesh, other):
            raise LayoutError(
                f"one plan needs the same devices in the same order, but {first!r} is on {mesh} "
                f"and {name!r} is on other devices, {other}"
            )
    return mesh
