"""What callers pass to the planners, checked and in one form."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from tftypes._frameworks import dtype_of, find_dtype, is_tensor, shape_of
from tftypes._types.dtype_table import BY_NAME, ConcreteDType
from tftypes.sharding._layout import Layout, check_fit, known_sizes
from tftypes.sharding._mesh import LayoutError, Mesh, same_devices

_ONE_DEVICE = Mesh({})


class Outline(NamedTuple):
    """A tensor without its values."""

    shape: tuple[int, ...]
    dtype: ConcreteDType


def outlines_of(tensors: Mapping[str, Any]) -> dict[str, Outline]:
    if not isinstance(tensors, Mapping):
        raise LayoutError(f"expected a mapping from names to tensors, not {type(tensors).__name__}")
    outlines = {}
    for name, tensor in tensors.items():
        try:
            outlines[name] = _outline(tensor)
        except LayoutError as error:
            raise LayoutError(f"tensor {name!r}: {error}") from None
    return outlines


def _outline(tensor: Any) -> Outline:
    if isinstance(tensor, Outline):
        return tensor
    if isinstance(tensor, bytes | str):
        return Outline((), BY_NAME["string"])
    if is_tensor(tensor):
        return Outline(known_sizes(shape_of(tensor)), dtype_of(tensor))
    if not hasattr(tensor, "shape") or not hasattr(tensor, "dtype"):
        raise LayoutError(f"expected a tensor or a TensorSpec, not {type(tensor).__name__}")
    dtype = find_dtype(tensor.dtype)
    if dtype is None:
        raise LayoutError(f"its dtype must be one concrete dtype, not {tensor.dtype!r}")
    return Outline(known_sizes(tensor.shape), dtype)


def fitted_layouts(
    outlines: Mapping[str, Outline], layouts: Mapping[str, Any] | None, uneven: bool
) -> dict[str, Layout]:
    """The layouts as our own, each checked against its tensor."""
    if not isinstance(layouts, Mapping | None):
        raise LayoutError(f"expected a mapping from names to layouts, not {type(layouts).__name__}")
    fitted = {}
    converted: dict[tuple[int, int], Layout] = {}
    for name, layout in list((layouts or {}).items()):  # The list keeps each id in use.
        if name not in outlines:
            raise LayoutError(f"there is a layout for {name!r}, but no tensor of that name")
        if layout is None:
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
        return max((layout.mesh for layout in layouts.values()), key=lambda mesh: mesh.size, default=_ONE_DEVICE)
    first, mesh = cut[0]
    for name, other in cut:
        if not same_devices(mesh, other):
            raise LayoutError(
                f"one plan needs the same devices in the same order, but {first!r} is on {mesh} "
                f"and {name!r} is on other devices, {other}"
            )
    return mesh
