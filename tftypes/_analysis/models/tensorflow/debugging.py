"""`tf.debugging`, and tables to look things up in."""

from tftypes._analysis.host import host
from tftypes._analysis.models.reading import integer, sequence, size
from tftypes._analysis.models.table import Names
from tftypes._analysis.models.tensorflow.datatypes import read_dtype
from tftypes._analysis.models.tensorflow.operands import new, shape_of, tensor
from tftypes._analysis.models.tensorflow.operations import under
from tftypes._analysis.rules import dtypes
from tftypes._analysis.shapes import Clash, Unsure, agree, has_rank, last, with_rank
from tftypes._analysis.values import Instance, Tensor, Value
from tftypes._sizes import Dim, shape_text

debugging = under("debugging")


@under("", "debugging")()
def assert_rank(x: Value, rank: Value, message: Value = None) -> None:
    with_rank(shape_of(x), _small(rank), "{input}")


@debugging()
def assert_rank_at_least(x: Value, rank: Value, message: Value = None) -> None:
    last(shape_of(x), _small(rank), "{input}")


def _small(rank: Value) -> int:
    if not 0 <= integer(rank) < 64:
        raise Unsure
    return integer(rank)


@debugging()
def assert_type(tensor: Value, tf_type: Value, message: Value = None) -> None:
    if isinstance(tensor, Tensor) and dtypes.differ(tensor.dtype, wanted := read_dtype(tf_type)):
        raise Clash(f"{{input}} is {tensor!r}, but it is said to be {wanted}", about_dtype=True)


@debugging()
def assert_shapes(shapes: Value, data: Value = None, summarize: Value = None, message: Value = None) -> None:
    named: dict[str, Dim] = {}
    for pair in sequence(shapes):
        x, pattern = tensor(host().item(pair, 0)), host().item(pair, 1)
        # A scalar also passes for a vector of one.
        if not isinstance(pattern, (tuple, list, str)) or not pattern or not x.shape or not has_rank(x.shape):
            continue
        wanted = sequence(pattern)
        is_open = wanted[0] is ... or wanted[0] == "*"
        wanted = wanted[is_open:]
        found = last(x.shape, len(wanted))[1] if is_open else with_rank(x.shape, len(wanted), "a tensor")
        for given, axis in zip(found, wanted, strict=True):
            complaint = f"{x!r} is not {shape_text(wanted)}"
            if isinstance(axis, str) and axis != "." and not axis.isdecimal():
                named[axis] = agree(given, named.get(axis), complaint)
            else:
                agree(given, int(axis) if isinstance(axis, str) and axis != "." else size(axis), complaint)


@Names("tensorflow.lookup")()
class StaticHashTable(Instance):
    _frozen_ = True

    def __init__(self, initializer: Value, default_value: Value, *settings: Value, **options: Value) -> None:
        self._lost_ = host().unknown("an attribute of a table")

    def lookup(self, keys: Value, name: Value = None) -> Value:
        if not isinstance(keys, (Tensor, tuple, list)):
            raise Unsure  # They may be ragged.
        return new(shape_of(keys), None)

    __getitem__ = lookup
