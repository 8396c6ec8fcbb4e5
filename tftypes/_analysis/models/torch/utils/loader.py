"""`DataLoader`, and how it makes a batch of samples."""

from collections.abc import Iterator

from tftypes._analysis.host import host
from tftypes._analysis.models.reading import size
from tftypes._analysis.models.torch.utils import datasets
from tftypes._analysis.models.torch.utils.datasets import DATA, any_index, as_length, length_of
from tftypes._analysis.models.torch.utils.trees import mapped
from tftypes._analysis.rules import count_of, dtypes
from tftypes._analysis.shapes import Unsure, same_shape
from tftypes._analysis.values import Dict, Gap, Instance, List, Native, Record, Tensor, Unknown, Value, has_gap, record
from tftypes._analysis.values.containers import any_item
from tftypes._sizes import Atom, Dim, symbol

# The most samples that a `collate_fn` is given one by one.
_MAX_LISTED = 256
_SCALARS = {"bool": "bool", "int": "int64", "float": "float64"}


def _stacked(samples: list[Value], count: Dim) -> Value:
    """`samples` stand for `count` of their kind."""
    first = samples[0]
    if all(isinstance(one, Tensor) for one in samples):
        shape, dtype = first.shape, first.dtype
        for one in samples[1:]:
            shape = same_shape(shape, one.shape, f"the samples {first} and {one} of a batch must have one shape")
            dtype = dtype if dtype == one.dtype else None
        made = Tensor((count, *shape), dtype, "torch")
        made.cause = first.cause
        return made
    if kind := dtypes.scalar_kind(first):
        return Tensor((count,), _SCALARS.get(kind), "torch")
    if isinstance(first, (str, bytes)) or (isinstance(first, Unknown) and first.kind == "str"):
        return Gap(any_item(samples, host().join), count)
    if all(isinstance(one, Dict) and one.keys() == first.keys() for one in samples):
        columns = {key: _column([one[key] for one in samples], count, List) for key in first}
        return Dict(columns, first._lost_)
    if all(isinstance(one, (tuple, list)) and len(one) == len(first) and not has_gap(one) for one in samples):
        fields = [_column(list(column), count, tuple) for column in zip(*samples, strict=True)]
        return record(first._cls_, fields) if isinstance(first, Record) else List(fields)
    doubt = next((one for one in samples if isinstance(one, Unknown)), None)
    return doubt.derived(doubt.kind) if doubt else host().unknown("a batch of samples that are not known")


def _column(samples: list[Value], count: Dim, holder: type) -> Value:
    """Strings stay as they are, in a list or a tuple."""
    made = _stacked(samples, count)
    return holder([made]) if type(made) is Gap else made


@DATA()
def default_collate(batch: Value) -> Value:
    items = list(host().iterate(batch))
    if not items:
        raise Unsure
    count = count_of(items)
    return _column([item.item if type(item) is Gap else item for item in items], count, List)


def _as_tensor(value: Value) -> Value:
    return Tensor(value.shape, value.dtype, "torch") if isinstance(value, Tensor) else value


@DATA()
def default_convert(data: Value) -> Value:
    converted = mapped(_as_tensor, data)
    return List(converted) if type(converted) is tuple else converted


def _fresh(value: Value) -> Value:
    """Another like it, since a `collate_fn` may change each sample."""
    if not isinstance(value, Tensor):
        return value
    made = Tensor(value.shape, value.dtype, value.framework, kind=value.kind)
    made.origin, made.cause = value.origin, value.cause
    return made


def _sample(loader: "DataLoader") -> Value:
    if isinstance(loader.dataset, datasets.IterableDataset):
        return datasets.first_item(loader.dataset)
    if loader.batch_sampler is None and not isinstance(loader.sampler, datasets.Indexer):
        return host().item(loader.dataset, datasets.first_item(loader.sampler))
    return host().item(loader.dataset, any_index())


def _collates_by_default(loader: "DataLoader") -> bool:
    return isinstance(loader.collate_fn, Native) and loader.collate_fn.function is default_collate


def _varies(sample: Value) -> bool:
    """Whether a shape in it depends on which sample it is."""
    if isinstance(sample, (tuple, list, dict)):
        return any(map(_varies, sample.values() if isinstance(sample, dict) else sample))
    if not isinstance(sample, Tensor) or sample.is_known or sample.cause is None:
        return False
    return sample.cause.what == datasets.ANY_INDEX


def _must_stack(loader: "DataLoader", sample: Value) -> None:
    """The first two samples must have one shape, where they are sure to share a batch."""
    if loader._is_in_order_ is True and _collates_by_default(loader) and _varies(sample):
        counts = size(loader.batch_size), length_of(loader.dataset)
        if all(isinstance(count, int) and count > 1 for count in counts):
            _stacked([host().item(loader.dataset, index) for index in range(2)], 2)


def _batch(loader: "DataLoader", sample: Value, count: Dim) -> Value:
    collate = loader.collate_fn
    if _collates_by_default(loader):
        return _column([sample], count, List)
    if isinstance(count, int) and count <= _MAX_LISTED and not isinstance(sample, Instance):
        return host().call(collate, List(mapped(_fresh, sample) for _ in range(count)))
    return host().call(collate, List([Gap(mapped(_fresh, sample), count)]))


def _batches(loader: "DataLoader", sample: Value) -> Iterator[Value]:
    batcher = loader.batch_sampler
    if batcher is None:
        yield Gap(host().call(loader.collate_fn, sample), size(loader.__len__()))
        return
    any_size = symbol(Atom("opaque", "batch"))
    if type(batcher) is not datasets.BatchSampler or (batcher._cls_ is not None and batcher._cls_.path is None):
        yield Gap(_batch(loader, sample, any_size), length_of(batcher))
        return
    samples, each, drops = length_of(batcher.sampler), size(batcher.batch_size), host().truth(batcher.drop_last)
    if not isinstance(samples, int) or not isinstance(each, int) or each < 1 or drops is None:
        is_full = each is not None and (drops or each == 1)
        yield Gap(_batch(loader, sample, each if is_full else any_size), size(loader.__len__()))
        return
    full, rest = divmod(samples, each)
    if full:
        yield _batch(loader, sample, each)
    if full > 1:
        other = _batch(loader, sample, each)
        yield other if full == 2 else Gap(other, full - 1)
    if rest and not drops:
        yield _batch(loader, sample, rest)


@DATA()
class DataLoader(Instance):
    __class_getitem__ = datasets.GENERIC
    _frozen_ = True

    def __init__(
        self,
        dataset: Value,
        batch_size: Value = 1,
        shuffle: Value = None,
        sampler: Value = None,
        batch_sampler: Value = None,
        num_workers: Value = 0,
        collate_fn: Value = None,
        pin_memory: Value = False,
        drop_last: Value = False,
        timeout: Value = 0,
        worker_init_fn: Value = None,
        multiprocessing_context: Value = None,
        generator: Value = None,
        *,
        prefetch_factor: Value = None,
        persistent_workers: Value = False,
        pin_memory_device: Value = "",
        in_order: Value = True,
    ) -> None:
        for name, value in list(locals().items()):
            if name not in ("self", "shuffle"):
                setattr(self, name, value)
        self._is_in_order_ = sampler is None and (shuffle is None or shuffle is False)
        self.dataset: Value = dataset
        self.sampler: Value = datasets.SequentialSampler(dataset) if sampler is None else sampler
        if isinstance(dataset, datasets.IterableDataset):
            self.sampler = datasets.SequentialSampler(Unknown())  # Its length, if it has one, promises nothing.
        self.batch_sampler: Value = batch_sampler
        if batch_sampler is not None:
            self.batch_size = None
        elif batch_size is not None:
            self.batch_sampler = datasets.BatchSampler(self.sampler, batch_size, drop_last)
        usual = default_convert if self.batch_sampler is None else default_collate
        self.collate_fn: Value = Native(usual) if collate_fn is None else collate_fn

    def __iter__(self) -> Value:
        sample = _sample(self)
        _must_stack(self, sample)
        return _batches(self, sample)

    def __len__(self) -> Value:
        return as_length(length_of(self.sampler if self.batch_sampler is None else self.batch_sampler))
