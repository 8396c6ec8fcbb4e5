"""`tftypes plan`: which device would save which slice."""

import argparse
import math
import re
from collections import defaultdict
from collections.abc import Sequence
from typing import TypeVar

from tftypes._bundle.storage import kept_whole, storage_plan
from tftypes._formats import ModelFile, open_weights
from tftypes._sizes import tensor_text
from tftypes._slices.boxes import Box, box_of, box_text
from tftypes._slices.outlines import outlines_of
from tftypes._specs.tensor_spec import TensorSpec
from tftypes._text import counted
from tftypes._types.errors import Error
from tftypes.cli._layouts import add_layout_options, chosen_layouts, print_kept_whole
from tftypes.cli._output import format_bytes, print_json, print_line, print_table
from tftypes.sharding import SavePlan

_Item = TypeVar("_Item")

_TENSOR = re.compile(r"(.+?)\s*=\s*(\w+)\s*\[((?:\s*[0-9]{1,18}\s*,)*\s*(?:[0-9]{1,18}\s*)?)\]\s*")
MAX_ELEMENTS = 2**63 - 1
_MAX_CELLS = 16  # Along one side of a grid.
_MAX_NAMES = 4
_MAX_DEVICE_ROWS = 64
_BAR_WIDTH = 24
_SKIPPED = "..."


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("source", nargs="?", metavar="SOURCE", help="a model or a file of weights, for its tensors")
    parser.add_argument(
        "--tensor", action="append", default=[], metavar="w=float32[4,8]", help="a tensor, without any checkpoint"
    )
    add_layout_options(parser)


def run(arguments: argparse.Namespace) -> int:
    if arguments.mesh is None:
        raise Error("a plan needs --mesh, such as --mesh x=2,y=4")
    file = None if arguments.source is None else open_weights(arguments.source)
    specs, names = _specs(file, arguments.tensor), file.names if file else {}
    layouts, outlines = chosen_layouts(arguments, specs, names), outlines_of(specs)
    plan = storage_plan(outlines, layouts, arguments.balance, arguments.uneven, arguments.slice_all)
    whole = kept_whole(outlines, layouts, arguments.slice_all)
    if arguments.json:
        sizes = plan.bytes_per_device
        devices = [{"device": device, "bytes": sizes[device], "specs": plan.specs(device)} for device in plan.devices]
        print_json({"device_count": plan.device_count, "devices": devices, "kept_whole": whole})
        return 0
    # Tensors that are saved alike are drawn once.
    alike: dict[tuple[str, tuple[tuple[Box, int], ...]], list[str]] = defaultdict(list)
    for name, (shape, dtype) in outlines.items():
        savers = tuple((box_of(region), device) for device, region in plan.slices(name).items())
        title = tensor_text(dtype, shape) + (f" cut by {layouts[name]}" if len(savers) > 1 else "")
        alike[title, savers].append(names.get(name, name))
    for (title, savers), group in alike.items():
        more = f" and {len(group) - _MAX_NAMES:,} more" if len(group) > _MAX_NAMES else ""
        where = f", whole on device {savers[0][1]}" if len(savers) == 1 else ""
        print_line(f"{', '.join(group[:_MAX_NAMES])}{more}: {title}{where}", None if where else "bold")
        if not where:
            _print_grid(dict(savers))
    print_line()
    _print_loads(plan)
    print_kept_whole([names.get(key, key) for key in whole])
    return 0


def _specs(source: ModelFile | None, described: list[str]) -> dict[str, TensorSpec]:
    if source is None and not described:
        raise Error("name a checkpoint, or describe tensors with --tensor 'w=float32[4,8]'")
    specs = {} if source is None else dict(source.weights.specs)
    for text in described:
        found = _TENSOR.fullmatch(text)
        if found is None:
            raise Error(f"--tensor {text!r}: expected a name, a dtype and every size, such as 'w=float32[4,8]'")
        name, dtype, sizes = found.groups()
        if name in specs:
            raise Error(f"--tensor {text!r}: there is already a tensor named {name!r}")
        specs[name] = TensorSpec([int(size) for size in re.findall("[0-9]+", sizes)], dtype)
    for name, outline in outlines_of(specs).items():
        if math.prod(outline.shape) > MAX_ELEMENTS:
            raise Error(f"tensor {name!r} has more than {MAX_ELEMENTS:,} elements, which no checkpoint can hold")
    return specs


def _print_grid(savers: dict[Box, int]) -> None:
    """The saving device of each slice. The last axis that is cut runs across, and the others run down."""
    across = max(axis for axis, spans in enumerate(zip(*savers, strict=True)) if len(set(spans)) > 1)
    across = max(across, min(len(next(iter(savers))) - 1, 1))  # A matrix is drawn as it lies.
    columns = _ends(sorted({box[across] for box in savers}))
    table: list[list[object]] = []
    for row in _ends(sorted({box[:across] for box in savers})):
        rest = next(iter(savers))[across + 1 :]
        cells = [_SKIPPED if row is None or span is None else savers[(*row, span, *rest)] for span in columns]
        table.append([_SKIPPED if row is None else box_text(row)[1:-1], *cells])
    headings = ["", *(_SKIPPED if span is None else f"{span[0]}:{span[1]}" for span in columns)]
    print_table((), [headings, *table], right=range(len(headings)), indent=2)


def _ends(items: Sequence[_Item]) -> list[_Item | None]:
    """All of a short list. Of a long one, the start and the last item, with None for the rest."""
    return [*items] if len(items) <= _MAX_CELLS else [*items[: _MAX_CELLS - 2], None, items[-1]]


def _print_loads(plan: SavePlan) -> None:
    sizes = plan.bytes_per_device
    largest = max(sizes.values(), default=0)
    rows = [
        (device, len(plan.regions(device)), format_bytes(size), "#" * round(_BAR_WIDTH * size / (largest or 1)))
        for device, size in list(sizes.items())[:_MAX_DEVICE_ROWS]
    ]
    print_table(["device", "slices", "size", ""], rows, right=(0, 1, 2))
    if len(sizes) > _MAX_DEVICE_ROWS:
        print_line(f"and {len(sizes) - _MAX_DEVICE_ROWS:,} more, which --json lists")
    has_ragged = any(not outline.dtype.itemsize for outline in plan._outlines.values())
    total = format_bytes(sum(sizes.values())) + (" without strings and variants" if has_ragged else "")
    print_line(f"{total}, saved by {len(sizes):,} of {counted(plan.device_count, 'device')}")
