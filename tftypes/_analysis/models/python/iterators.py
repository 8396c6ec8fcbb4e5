"""`itertools`. Each iterator is lazy, and ends with a gap where its input can no longer be followed."""

import itertools
from collections.abc import Callable, Iterable, Iterator

from tftypes._analysis.host import host
from tftypes._analysis.models.python.builtins.basics import run, vague
from tftypes._analysis.models.python.builtins.sequences import any_of
from tftypes._analysis.models.python.plain import builtin, known_items, library_class, stream
from tftypes._analysis.models.reading import flag, integer, size
from tftypes._analysis.models.table import Names
from tftypes._analysis.shapes import Unsure
from tftypes._analysis.values import MAX_ITEMS, MISSING, Gap, Native, StaticMethod, Stream, Value, has_gap

rows = Names("itertools")


def _lazy(generator: Callable[..., Iterable[Value]]) -> Callable[..., Stream]:
    def row(*arguments: Value, **keywords: Value) -> Stream:
        return stream(run(generator, *arguments, **keywords))

    rows.set(generator.__name__, row)
    return row


def _chained(iterables: Value) -> Iterator[Value]:
    for iterable in host().iterate(iterables):
        if type(iterable) is Gap:
            yield Gap(any_of(host().iterate(iterable.item)))
        else:
            yield from host().iterate(iterable)


library_class("itertools.chain").make = lambda *iterables: stream(_chained(iterables))
rows.set("chain.from_iterable", StaticMethod(Native(lambda iterables: stream(_chained(iterables)), "from_iterable")))


@_lazy
def count(start: Value = 0, step: Value = 1) -> Iterator[Value]:
    while True:
        yield start
        start = host().operate("+", start, step)


@_lazy
def cycle(iterable: Value, /) -> Iterator[Value]:
    seen = []
    items = host().iterate(iterable)
    for item in items:
        seen.append(item)
        if type(item) is Gap:
            yield Gap(any_of([*seen, *items]))
            return
        yield item
    yield from itertools.cycle(seen)


@_lazy
def repeat(object: Value, times: Value = MISSING) -> Iterable[Value]:
    if times is MISSING:
        return itertools.repeat(object)
    if isinstance(times, int) and times <= MAX_ITEMS:
        return itertools.repeat(object, times)
    return [Gap(object, size(times), vague((times,)).cause)]


@_lazy
def accumulate(iterable: Value, func: Value = None, *, initial: Value = None) -> Iterator[Value]:
    total = MISSING if initial is None else initial
    if total is not MISSING:
        yield total
    for item in known_items(iterable):
        if total is MISSING:
            total = item
        else:
            total = host().operate("+", total, item) if func is None else host().call(func, total, item)
        yield total


@_lazy
def islice(iterable: Value, /, *bounds: Value) -> Iterator[Value]:
    part = slice(*[None if bound is None else integer(bound) for bound in bounds])
    start, step = part.start or 0, part.step or 1
    if start < 0 or step < 1 or (part.stop or 0) < 0:
        host().throw(ValueError, "islice takes no negative index")
    items = host().iterate(iterable)
    for index, item in enumerate(items if part.stop is None else itertools.islice(items, max(start, part.stop))):
        if type(item) is Gap:
            rest = Gap(any_of([item, *items]))
            if isinstance(iterable, Stream):
                iterable._position_ = rest
            yield rest
            return
        if index >= start and (index - start) % step == 0:
            yield item


@_lazy
def starmap(function: Value, iterable: Value, /) -> Iterator[Value]:
    for arguments in known_items(iterable):
        yield host().call(function, *host().iterate(arguments))


def _test(predicate: Value) -> Callable[[Value], bool]:
    return flag if predicate is None else lambda item: flag(host().call(predicate, item))


@_lazy
def takewhile(predicate: Value, iterable: Value, /) -> Iterator[Value]:
    return itertools.takewhile(_test(predicate), known_items(iterable))


@_lazy
def dropwhile(predicate: Value, iterable: Value, /) -> Iterator[Value]:
    return itertools.dropwhile(_test(predicate), known_items(iterable))


@_lazy
def filterfalse(predicate: Value, iterable: Value, /) -> Iterator[Value]:
    return itertools.filterfalse(_test(predicate), known_items(iterable))


@_lazy
def compress(data: Value, selectors: Value) -> Iterator[Value]:
    return itertools.compress(known_items(data), map(flag, known_items(selectors)))


@_lazy
def pairwise(iterable: Value, /) -> Iterator[Value]:
    return itertools.pairwise(known_items(iterable))


@_lazy
def zip_longest(*iterables: Value, fillvalue: Value = None) -> Iterator[Value]:
    yield from itertools.zip_longest(*map(known_items, known_items(iterables)), fillvalue=fillvalue)


@_lazy
def batched(iterable: Value, n: Value, *, strict: Value = False) -> Iterator[Value]:
    items = known_items(iterable)
    while batch := tuple(itertools.islice(items, max(integer(n), 0))):
        yield batch


@_lazy
def groupby(iterable: Value, key: Value = None) -> Iterator[Value]:
    group: list[Value] = []
    current = None
    for item in known_items(iterable):
        label = item if key is None else host().call(key, item)
        if group and not flag(host().operate("==", current, label)):
            yield current, Stream(group)
            group = []
        current = current if group else label
        group.append(item)
    if group:
        yield current, Stream(group)


@rows()
def tee(iterable: Value, n: Value = 2, /) -> Value:
    if not 0 <= integer(n) <= MAX_ITEMS:
        raise Unsure
    return tuple(map(stream, itertools.tee(host().iterate(builtin("iter", iterable)), integer(n))))


@rows()
def product(*iterables: Value, repeat: Value = 1) -> Stream:
    if has_gap(iterables) or not 0 <= integer(repeat) * len(iterables) <= MAX_ITEMS:
        raise Unsure
    pools = [list(host().iterate(iterable)) for iterable in iterables] * integer(repeat)
    if all(pools) and any(map(has_gap, pools)):
        return Stream([Gap(tuple(map(any_of, pools)))])
    return Stream(itertools.product(*pools))


def _choosing(real: Callable[..., Iterable[Value]]) -> Callable[..., Stream]:
    def row(iterable: Value, r: Value = None) -> Stream:
        pool = list(known_items(iterable))
        if r is not None and integer(r) > MAX_ITEMS:
            raise Unsure
        return Stream(run(real, pool, None if r is None else integer(r)))

    return row


for _name in ("combinations", "combinations_with_replacement", "permutations"):
    rows.set(_name, _choosing(getattr(itertools, _name)))
