"""`torch.nn.utils.rnn`: sequences of different lengths, padded or packed."""

from tftypes._analysis.host import host
from tftypes._analysis.models.python.records import tuple_class
from tftypes._analysis.models.reading import flag, size
from tftypes._analysis.models.table import Names
from tftypes._analysis.models.torch.common import tensor
from tftypes._analysis.models.torch.nn.operands import int_value, made, takes, truth
from tftypes._analysis.models.torch.nn.views import count
from tftypes._analysis.models.torch.numbers import of_data
from tftypes._analysis.rules import total
from tftypes._analysis.shapes import UNKNOWN, Clash, Shape, Unsure, has_rank, last, ranked, same_shape, with_rank
from tftypes._analysis.values import Gap, List, Native, Record, Tensor, Unknown, Value, has_gap, record
from tftypes._sizes import Dim

_RNN = Names("torch.nn.utils.rnn")
_FIELDS = ("data", "batch_sizes", "sorted_indices", "unsorted_indices")
# On `batch_sizes`. With a space in it, it is no attribute that the checked code could name.
_SEQUENCES = "number of sequences"

PACKED = tuple_class("PackedSequence", _FIELDS, dict.fromkeys(_FIELDS[1:]))
PACKED.members.update(dict.fromkeys(("cuda", "cpu", "pin_memory"), Native(lambda self, *more, **named: self, "cpu")))
PACKED.members["to"] = Native(
    lambda self, *more, **named: record(PACKED, (host().call_method(self[0], "to", *more, **named), *self[1:])), "to"
)
PACKED._stamp_ = 0
_RNN.set("PackedSequence", PACKED)


def is_packed(value: Value) -> bool:
    return isinstance(value, Record) and PACKED in value._cls_.mro


def batch_of(packed: Value) -> Dim:
    marks = packed[1].attributes if isinstance(packed[1], Tensor) else None
    return size(marks[_SEQUENCES]) if marks and _SEQUENCES in marks else None


def _by_data(result: Tensor, remedy: str = "annotate the result") -> Tensor:
    return of_data(result, "the lengths of sequences in the data", remedy)


def _longest(lengths: list[Dim]) -> Dim:
    if lengths and all(isinstance(length, int) for length in lengths):
        return max(lengths)  # type: ignore[type-var]
    return lengths[0] if len(set(lengths)) == 1 else None


def _packed(lengths: list[Dim] | None, batch: Dim, rest: Shape, like: Tensor, enforce_sorted: Value) -> Value:
    steps = _by_data(made((_longest(lengths) if lengths else None,), "int64"))
    steps.store(_SEQUENCES, int_value(batch))
    orders = [None if truth(enforce_sorted) else made((batch,), "int64") for _ in range(2)]
    return record(PACKED, [_by_data(like.like((total(lengths) if lengths else None, *rest))), steps, *orders])


@_RNN()
def pack_padded_sequence(
    input: Value, lengths: Value, batch_first: Value = False, enforce_sorted: Value = True
) -> Value:
    x = tensor(input)
    listed = lengths.values if isinstance(lengths, Tensor) else lengths
    known = [size(one) for one in listed] if isinstance(listed, (tuple, list)) and not has_gap(listed) else None
    number = with_rank(lengths.shape, 1, "the lengths")[0] if isinstance(lengths, Tensor) else known and len(known)
    if not has_rank(x.shape):
        return _packed(known, number or None, UNKNOWN if len(x.shape) < 4 else x.shape[-1:], x, enforce_sorted)
    last(x.shape, 2, "{input}")
    batch = ranked(x.shape)[0 if flag(batch_first) else 1]
    if truth(enforce_sorted):
        batch = takes("pack_padded_sequence", number or None, "sequences, one for each length", x, batch)
    return _packed(known, number or batch, x.shape[2:], x, enforce_sorted)


def _sequences(sequences: Value) -> tuple[list[Dim] | None, Dim, Shape, Tensor]:
    """Their lengths, their number, the shape of a step, and the first."""
    items = list(host().iterate(sequences))
    parts = [tensor(item.item if type(item) is Gap else item) for item in items]
    if not parts or not all(part.shape and has_rank(part.shape[:1]) for part in parts):
        raise Unsure
    rest = parts[0].shape[1:]
    for part in parts[1:]:
        if 1 not in part.shape[1:] and len(part.shape) == len(parts[0].shape):  # A 1 would broadcast.
            rest = same_shape(rest, part.shape[1:], f"the steps of {parts[0]} and {part} must have one shape")
    return [ranked(part.shape[:1])[0] for part in parts], size(count(items)), rest, parts[0]


@_RNN()
def pack_sequence(sequences: Value, enforce_sorted: Value = True) -> Value:
    lengths, batch, rest, first = _sequences(sequences)
    return _packed(lengths if lengths and len(lengths) == batch else None, batch, rest, first, enforce_sorted)


@_RNN()
def pad_sequence(
    sequences: Value, batch_first: Value = False, padding_value: Value = 0.0, padding_side: Value = "right"
) -> Tensor:
    lengths, batch, rest, first = _sequences(sequences)
    longest = _longest(lengths or [])
    return _by_data(first.like((batch, longest, *rest) if flag(batch_first) else (longest, batch, *rest)))


@_RNN()
def pad_packed_sequence(
    sequence: Value, batch_first: Value = False, padding_value: Value = 0.0, total_length: Value = None
) -> Value:
    if not is_packed(sequence):
        return made(UNKNOWN, None), made((None,), "int64")
    data, batch = tensor(sequence[0]), batch_of(sequence)
    longest = with_rank(tensor(sequence[1]).shape, 1)[0]
    if isinstance(total_length, int) and isinstance(longest, int) and total_length < longest:
        raise Clash(f"total_length is {total_length}, but a sequence has {longest} steps", total_length, longest)
    steps = longest if total_length is None else size(total_length)
    rest = data.shape[1:] if has_rank(data.shape[:1]) else data.shape
    padded = data.like((batch, steps, *rest) if flag(batch_first) else (steps, batch, *rest))
    return _by_data(padded, "pass total_length to pad_packed_sequence"), made((batch,), "int64")


@_RNN()
def unpad_sequence(padded_sequences: Value, lengths: Value, batch_first: Value = False) -> Value:
    x = tensor(padded_sequences)
    sizes = ranked(x.shape)
    return List([Gap(_by_data(x.like((None, *sizes[2:]))), sizes[0 if flag(batch_first) else 1])])


@_RNN()
def unpack_sequence(packed_sequences: Value) -> Value:
    return unpad_sequence(pad_packed_sequence(packed_sequences)[0], Unknown())
