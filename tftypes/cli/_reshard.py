"""`tftypes reshard`: copy weights into other shards, as a TensorFlow checkpoint or as safetensors."""

import argparse
import os
import re

from tftypes import checkpoint
from tftypes._bundle.storage import kept_whole
from tftypes._formats import open_weights
from tftypes._formats.safetensors.writer import is_target
from tftypes._progress import progress
from tftypes._slices.outlines import outlines_of
from tftypes._text import counted, quoted
from tftypes._types.errors import Error
from tftypes.cli._layouts import UNJOINABLE, add_layout_options, chosen_layouts, print_kept_whole
from tftypes.cli._output import format_bytes, print_json, print_line

_SIZE = re.compile(r"([0-9]{1,18}(?:\.[0-9]+)?) ?(?:([KMGT])(I)?)?B?")


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "Without --mesh or --max-shard-size, everything is joined into one shard."
    parser.add_argument(
        "source", metavar="SOURCE", help="a checkpoint (prefix, file or folder), or another file of weights"
    )
    parser.add_argument(
        "target", metavar="TARGET", help="a checkpoint's prefix, such as out/ckpt; or out/model.safetensors"
    )
    add_layout_options(parser)
    parser.add_argument("--max-shard-size", type=_size, metavar="2GB", help="for safetensors, the most in one file")
    parser.add_argument("--overwrite", action="store_true", help="replace a checkpoint that is already at the target")


def run(arguments: argparse.Namespace) -> int:
    if arguments.mesh is not None and not arguments.layout and not arguments.balance:
        raise Error("--mesh alone changes nothing: add --layout or --balance, or leave it out to join all in one shard")
    is_safetensors = is_target(arguments.target)
    file = open_weights(arguments.source)
    source, names = file.weights, file.names
    layouts = chosen_layouts(arguments, source.specs, names)
    if is_safetensors:
        whole = [name for name, layout in layouts.items() if not layout.is_replicated]
    else:
        whole = kept_whole(outlines_of(source.specs), layouts, arguments.slice_all)
    with progress("Resharding") as update:
        options = {name: getattr(arguments, name) for name in ("overwrite", "balance", "uneven", "slice_all")}
        options |= {"progress": update, "max_shard_bytes": arguments.max_shard_size}
        checkpoint.reshard(arguments.source, arguments.target, layouts, **options)
    with checkpoint.open(arguments.target) as target:
        shards = target.files[1:] or target.files
    count, size = len(source.specs), sum(path.stat().st_size for path in shards)
    folder, name = os.path.split(target.prefix)
    prefix = os.path.join(os.path.realpath(folder), name)
    if arguments.json:
        print_json({"prefix": prefix, "tensors": count, "shards": len(shards), "bytes": size, "kept_whole": whole})
        return 0
    print_line(f"{counted(count, 'tensor')}, {format_bytes(size)} in {counted(len(shards), 'shard')}: {prefix}")
    print_kept_whole(
        [names.get(key, key) for key in whole], "safetensors holds no slices" if is_safetensors else UNJOINABLE
    )
    return 0


def _size(text: str) -> int:
    found = _SIZE.fullmatch(text.upper())
    size = found and int(float(found[1]) * (1024 if found[3] else 1000) ** " KMGT".index(found[2] or " "))
    if not size:
        raise argparse.ArgumentTypeError(f"{quoted(text)} is not a size such as 500MB or 2GiB")
    return size
