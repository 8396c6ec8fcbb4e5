"""`tf.data`. A dataset is the type of its elements, and their number."""

import itertools
from collections.abc import Iterator
from functools import reduce

from tftypes._analysis.host import host
from tftypes._analysis.models.reading import flag, size
from tftypes._analysis.models.table import Names, lookup
from tftypes._analysis.models.tensorflow import loops, nests
from tftypes._analysis.models.tensorflow.creation import range_length
from tftypes._analysis.models.tensorflow.datatypes import asked, read_dtype
from tftypes._analysis.models.tensorflow.dynamic import shape_given
from tftypes._analysis.models.tensorflow.elements import (
    ENDLESS,
    Batch,
    Batches,
    batch_axis,
    each_tensor,
    eagerly,
    reshaped,
    structured,
    unordered,
)
from tftypes._analysis.models.tensorflow.members import to_numpy
from tftypes._analysis.models.tensorflow.operands import new, number
from tftypes._analysis.models.tensorflow.specs import described, spec_of
from tftypes._analysis.shapes import UNKNOWN, Clash, Run, Shape, Unsure, has_rank, tidy, with_rank
from tftypes._analysis.values import (
    MISSING,
    Bound,
    Function,
    Gap,
    Instance,
    Stream,
    Tensor,
    Unknown,
    Value,
    has_gap,
    size_value,
)
from tftypes._analysis.values.describing import describe
from tftypes._analysis.values.unknown import UNTRACED
from tftypes._sizes import (
    Dim,
    add,
    ceil_divide,
    extreme,
    floor_divide,
    lone_atom,
    multiply,
    names_in,
    shape_text,
    subtract,
)

data = Names("tensorflow.data")
Names("tensorflow.data", "tensorflow.data.experimental").set("AUTOTUNE", -1)


@data()
class Dataset(Instance):
    _frozen_ = True
    _element_: Value
    _count_: Dim
    _batches_: Batches

    def __init__(self, *arguments: Value, **options: Value) -> None:
        _fill(self, host().unknown("the elements of a dataset"), None, {})

    @staticmethod
    def from_tensors(tensors: Value, name: Value = None) -> Value:
        return dataset_of(structured(tensors), 1)

    @staticmethod
    def from_tensor_slices(tensors: Value, name: Value = None) -> Value:
        whole = structured(tensors)
        return dataset_of(each_tensor(whole, _row), loops.leading_size(whole))

    @staticmethod
    def from_generator(
        generator: Value,
        output_types: Value = None,
        output_shapes: Value = None,
        args: Value = None,
        output_signature: Value = None,
        name: Value = None,
    ) -> Value:
        return dataset_of(_generated(output_types, output_shapes, output_signature))

    @staticmethod
    def range(*args: Value, output_type: Value = None, name: Value = None) -> Value:
        if has_gap(args) or not 0 < len(args) < 4:
            raise Unsure
        bounds = (0, *args, 1) if len(args) == 1 else (*args, 1)[:3]
        return dataset_of(new((), asked(output_type, "int64")), range_length(*map(number, bounds)))

    @staticmethod
    def counter(start: Value = 0, step: Value = 1, dtype: Value = None, name: Value = None) -> Value:
        return dataset_of(new((), asked(dtype, "int64")), ENDLESS)

    @staticmethod
    def random(*arguments: Value, **options: Value) -> Value:
        return dataset_of(new((), "int64"), ENDLESS)

    @staticmethod
    def list_files(*arguments: Value, **options: Value) -> Value:
        return dataset_of(new((), "string"))

    @staticmethod
    def load(path: Value, *arguments: Value, **options: Value) -> Value:
        return Dataset()

    @staticmethod
    def zip(*args: Value, datasets: Value = None, name: Value = None) -> Value:
        given = datasets if datasets is not None else args[0] if len(args) == 1 else args
        parts = [_read(one) for one in nests.leaves(given)]
        if not parts or has_gap(nests.leaves(given)):
            return Dataset()
        counts = {part._count_ for part in parts}
        count = reduce(_fewer, counts)
        batches = {atom: sizes for part in parts for atom, sizes in part._batches_.items()}
        element = nests.mapped(lambda one: _read(one)._element_, tuple(given) if isinstance(given, list) else given)
        return dataset_of(element, count, batches if len(counts) == 1 else _cut_short(batches))

    @staticmethod
    def sample_from_datasets(datasets: Value, *arguments: Value, **options: Value) -> Value:
        parts = [_read(one)._element_ for one in nests.leaves(datasets)]
        return dataset_of(reduce(_either, parts)) if parts else Dataset()

    choose_from_datasets = sample_from_datasets

    @property
    def element_spec(self) -> Value:
        return nests.mapped(lambda x: spec_of(x) if isinstance(x, Tensor) else host().unknown("a spec"), self._element_)

    def __len__(self) -> Value:
        return size_value(
            None if self._count_ == ENDLESS else self._count_, host().unknown("the length of a dataset").cause
        )

    def __bool__(self) -> Value:
        return True

    def cardinality(self) -> Tensor:
        # It gives a code for "unknown" after some steps whose length we do know.
        return new((), "int64")

    def __iter__(self) -> Value:
        return DatasetIterator(_items(self))

    def as_numpy_iterator(self) -> Value:
        return DatasetIterator(nests.mapped(_as_numpy, item) for item in _items(self))

    def get_single_element(self, name: Value = None) -> Value:
        return eagerly(self._element_, self._batches_, "first")

    def prefetch(self, *arguments: Value, **options: Value) -> Value:
        return self

    cache = with_options = snapshot = prefetch

    def shuffle(self, *arguments: Value, **options: Value) -> Value:
        return dataset_of(self._element_, self._count_, unordered(self._batches_))

    def repeat(self, count: Value = None, name: Value = None) -> Value:
        times = ENDLESS if count is None or size(count) == -1 else size(count)
        batches = {atom: sizes._replace(between=None) for atom, sizes in self._batches_.items()}
        total = ENDLESS if times == ENDLESS and self._count_ != 0 else multiply(self._count_, times)
        return dataset_of(self._element_, total, batches | unordered(self._batches_))

    def take(self, count: Value, name: Value = None) -> Value:
        wanted = size(count)
        if wanted == -1 or (isinstance(wanted, int) and isinstance(self._count_, int) and wanted >= self._count_):
            return self
        # Data is taken to have a first element.
        taken = 1 if wanted == 1 else _fewer(wanted, self._count_)
        return dataset_of(self._element_, taken, _cut_short(self._batches_, is_sure=isinstance(taken, int)))

    def skip(self, count: Value, name: Value = None) -> Value:
        left = subtract(self._count_, size(count)) if size(count) != -1 else 0
        left = max(left, 0) if isinstance(left, int) else left if self._count_ == ENDLESS else None
        return dataset_of(self._element_, left, unordered(self._batches_))

    def shard(self, *arguments: Value, **options: Value) -> Value:
        return dataset_of(self._element_, None, unordered(self._batches_))

    unique = ignore_errors = shard

    def filter(self, predicate: Value, name: Value = None) -> Value:
        verdict = _applied(predicate, self._element_)
        if isinstance(verdict, Tensor):
            with_rank(verdict.shape, 0, "the result of the predicate")
        return self.shard()

    take_while = filter

    def enumerate(self, start: Value = 0, name: Value = None) -> Value:
        return dataset_of((new((), "int64"), self._element_), self._count_, self._batches_)

    def concatenate(self, dataset: Value, name: Value = None) -> Value:
        other = _read(dataset)
        return dataset_of(_either(self._element_, other._element_), add(self._count_, other._count_))

    def map(self, map_func: Value, *settings: Value, **options: Value) -> Value:
        result = _applied(map_func, self._element_)
        return dataset_of(
            structured(tuple(result) if isinstance(result, list) else result), self._count_, self._batches_
        )

    def flat_map(self, map_func: Value, *settings: Value, **options: Value) -> Value:
        inner = _read(_applied(map_func, self._element_))
        return dataset_of(inner._element_, multiply(self._count_, inner._count_), unordered(inner._batches_))

    interleave = flat_map

    def batch(self, batch_size: Value, drop_remainder: Value = False, *settings: Value, **options: Value) -> Value:
        return batched(self, batch_size, drop_remainder)

    def padded_batch(
        self,
        batch_size: Value,
        padded_shapes: Value = None,
        padding_values: Value = None,
        drop_remainder: Value = False,
        name: Value = None,
    ) -> Value:
        element = self._element_ if padded_shapes is None else _padded(self._element_, padded_shapes)
        return batched(dataset_of(element, self._count_), batch_size, drop_remainder)

    def bucket_by_sequence_length(self, *arguments: Value, **options: Value) -> Value:
        element = each_tensor(self._element_, lambda shape: (None,) * len(shape) if has_rank(shape) else UNKNOWN)
        return batched(dataset_of(element), Unknown())

    def unbatch(self, name: Value = None) -> Value:
        rows = loops.leading_size(self._element_)
        total = multiply(self._count_, rows) if isinstance(rows, int) else None
        return dataset_of(each_tensor(self._element_, _row), total)

    def rebatch(self, batch_size: Value, drop_remainder: Value = False, name: Value = None) -> Value:
        return batched(self.unbatch(), batch_size, drop_remainder)

    def window(
        self, size: Value, shift: Value = None, stride: Value = 1, drop_remainder: Value = False, name: Value = None
    ) -> Value:
        return _windows(self, size, size if shift is None else shift, stride, flag(drop_remainder))

    def reduce(self, initial_state: Value, reduce_func: Value, name: Value = None) -> Value:
        return loops.settled(lambda state: host().call(reduce_func, state, self._element_), structured(initial_state))

    def apply(self, transformation_func: Value) -> Value:
        return _read(host().call(transformation_func, self))


class DatasetIterator(Stream):
    def next(self) -> Value:
        return host().call(lookup("builtins.next"), self)

    get_next = next


@data("TFRecordDataset TextLineDataset FixedLengthRecordDataset")
class Records(Dataset):
    _frozen_ = True

    def __init__(self, *arguments: Value, **options: Value) -> None:
        _fill(self, new((), "string"), None, {})


def _fill(dataset: Dataset, element: Value, count: Dim, batches: Batches) -> None:
    dataset._element_, dataset._count_, dataset._batches_ = element, count, batches
    dataset._lost_ = host().unknown("an attribute of a dataset that is not modelled")


def dataset_of(element: Value, count: Dim = None, batches: Batches | None = None) -> Dataset:
    made: Dataset = Instance.__new__(Dataset)
    count = ENDLESS if lone_atom(ENDLESS) in names_in(count) else count
    _fill(made, each_tensor(element, lambda shape: shape), count, batches or {})
    return made


def element_of(value: Value) -> Value:
    """The element as a graph sees it, or MISSING if the value is no dataset."""
    return each_tensor(value._element_, lambda shape: shape) if isinstance(value, Dataset) else MISSING


def _read(value: Value) -> Dataset:
    if isinstance(value, Dataset):
        return value
    return dataset_of(value.derived()) if isinstance(value, Unknown) else Dataset()


def batched(dataset: Dataset, batch_size: Value, drop_remainder: Value = False) -> Dataset:
    each, drops = size(batch_size), host().truth(drop_remainder)
    axis: Dim = each
    batches: Batches = {}
    if not drops:
        axis, batches = batch_axis(dataset._count_, each)
    if drops is None:
        axis, batches = None, {}
    count = None if drops is None else (floor_divide if drops else ceil_divide)(dataset._count_, each)
    element = each_tensor(dataset._element_, lambda shape: tidy((axis, *shape)))
    return dataset_of(element, count, unordered(dataset._batches_) | batches)


def _fewer(a: Dim, b: Dim) -> Dim:
    return b if a == ENDLESS else a if b == ENDLESS else extreme("Min", a, b)


def _row(shape: Shape) -> Shape:
    if not shape:
        raise Clash("cannot take slices of a scalar")
    return UNKNOWN if isinstance(shape[0], Run) else shape[1:]


def _either(a: Value, b: Value) -> Value:
    return b.derived() if isinstance(b, Unknown) else nests.mapped(host().join, a, b)


def _cut_short(batches: Batches, *, is_sure: bool = False) -> Batches:
    """What holds when the last batches may be gone, or surely are."""
    usual = {atom: sizes.between if is_sure or sizes.between == sizes.last else None for atom, sizes in batches.items()}
    return {atom: Batch(batches[atom].first, size, size) for atom, size in usual.items()}


def _applied(function: Value, element: Value) -> Value:
    """A tuple is spread over the parameters."""
    given = each_tensor(element, lambda shape: shape)
    if isinstance(given, Unknown) or (isinstance(given, Tensor) and (given.shape, given.dtype) == (UNKNOWN, None)):
        return host().call(function, Gap(Unknown(given.cause or UNTRACED)))  # It may be a tuple.
    arguments = given if type(given) is tuple else (given,)
    parameters = host().parameters(function) if isinstance(function, (Function, Bound)) else None
    if parameters is not None and not has_gap(arguments) and not any("VAR" in one.kind for one in parameters):
        needed = sum(one.default is MISSING for one in parameters)
        if not needed <= len(arguments) <= len(parameters):
            parts = f"{len(arguments)} part{'s' * (len(arguments) != 1)}"
            raise Clash(f"an element has {parts}, {describe(given)}, but the function takes {needed}")
    return host().call(function, *arguments)


def _generated(types: Value, shapes: Value, signature: Value) -> Value:
    numbers = itertools.count()
    if signature is not None:
        return nests.mapped(lambda spec: described(spec, f"element{next(numbers)}"), signature)

    def typed(dtype: Value, shape: Value = None) -> Value:
        if isinstance(dtype, Unknown):
            return dtype.derived()
        sizes = UNKNOWN if shape is None else shape_given(shape, f"element{next(numbers)}", surely_open=True)
        return new(sizes, read_dtype(dtype))

    return nests.mapped(typed, types) if shapes is None else nests.mapped(typed, types, shapes)


def _padded(element: Value, shapes: Value) -> Value:
    def pad(leaf: Value, shape: Value) -> Value:
        if not isinstance(leaf, Tensor):
            return leaf
        wanted = shape_given(shape)
        if not has_rank(wanted):
            return reshaped(leaf, UNKNOWN)
        have = with_rank(leaf.shape, len(wanted), f"what is padded to {shape_text(wanted)}")
        return reshaped(
            leaf, tuple(old if size in (None, -1) else size for old, size in zip(have, wanted, strict=True))
        )

    return nests.mapped(pad, element, shapes)


def _windows(dataset: Dataset, length: Value, shift: Value, stride: Value, drops: bool) -> Dataset:
    """Each part of an element becomes a dataset."""
    reach = add(multiply(subtract(size(length), 1), size(stride)), 1)
    count = ceil_divide(subtract(dataset._count_, subtract(reach, 1)) if drops else dataset._count_, size(shift))
    element = dataset._element_
    if not isinstance(element, Unknown):
        element = nests.mapped(lambda leaf: dataset_of(leaf, size(length) if drops else None), element)
    return dataset_of(element, max(count, 0) if isinstance(count, int) else count)


def _items(dataset: Dataset) -> Iterator[Value]:
    element, count, batches = dataset._element_, dataset._count_, dataset._batches_
    if count == 0:
        return
    if not isinstance(count, int):
        if any(sizes.first != sizes.between for sizes in batches.values()):
            yield eagerly(element, batches, "first")
        yield Gap(eagerly(element, unordered(batches), "first"))
        return
    yield eagerly(element, batches, "first")
    if count > 2:
        yield Gap(eagerly(element, batches, "between"), count - 2)
    if count > 1:
        yield eagerly(element, batches, "last")


def _as_numpy(leaf: Value) -> Value:
    if not isinstance(leaf, Tensor) or (leaf.dtype is None and not has_rank(leaf.shape)):
        return leaf.derived() if isinstance(leaf, Unknown) else host().unknown("a part of an element")
    return to_numpy(leaf)
