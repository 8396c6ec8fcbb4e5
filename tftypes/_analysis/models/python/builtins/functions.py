"""The built-in functions on iterables, and those that reach outside the program."""

from collections.abc import Callable, Iterator, Sequence

from tftypes._analysis.host import host
from tftypes._analysis.models.python.builtins.basics import rows, vague
from tftypes._analysis.models.python.builtins.sequences import items_of, sort
from tftypes._analysis.models.table import Names
from tftypes._analysis.rules import count_of
from tftypes._analysis.values import MISSING, Either, Gap, Instance, List, Stream, Tensor, Unknown, Value, has_gap
from tftypes._analysis.values.containers import any_item
from tftypes._analysis.values.joining import kind_of
from tftypes._sizes import Dim, Expr, extreme

streams = Names("builtins.generator")
rows.set("len", lambda sized: host().length(sized))
rows.set("print breakpoint", lambda *arguments, **keywords: None)
rows.set("hash", lambda value: host().unknown("an object's hash", kind="int"))
rows.set("id", lambda value: id(value) if isinstance(value, (Instance, list, dict)) else vague((value,), "int"))
rows.set("input", lambda prompt="": host().unknown("what the user types", kind="str", free=True))
rows.set("open", lambda *arguments, **keywords: host().unknown("what a file holds", free=True))
rows.set("exit quit", lambda code=None: host().throw(SystemExit, code))
streams.set("__iter__", lambda self: self)
streams.set("close", lambda self: None)


@rows("iter")
def iterator_of(iterable: Value) -> Value:
    if isinstance(iterable, Stream):
        return iterable
    if isinstance(iterable, Instance) and host().has_attribute(iterable, "__iter__"):
        iterable = host().call_method(iterable, "__iter__")
        if isinstance(iterable, Instance):
            return iterable
    return Stream(host().iterate(iterable))


@rows("next")
def next_of(iterator: Value, default: Value = MISSING) -> Value:
    if isinstance(iterator, Unknown):
        host().forget(iterator)
        return iterator.derived()
    if not isinstance(iterator, Stream):
        item = next(host().iterate(_Once(iterator)), MISSING) if default is not MISSING else None
        item = host().call_method(iterator, "__next__") if default is MISSING else item
    else:
        item = next(iterator._rest_(), MISSING)
    if type(item) is Gap:
        # It may stand for none of its items, or for many: from here on, any of those that are left may come.
        rest = [item, *iterator._rest_()] if isinstance(iterator, Stream) else [item]
        item = any_item(rest, host().join)
        if isinstance(iterator, Stream):
            iterator._position_ = Gap(item)
        return item if default is MISSING else host().join(item, default)
    if item is MISSING and default is MISSING:
        host().throw(StopIteration)
    return default if item is MISSING else item


class _Once(Instance):
    def __init__(self, iterator: Value) -> None:
        self.iterator = iterator

    def __iter__(self) -> Value:
        return self.iterator


streams.set("__next__", lambda self: next_of(self))
streams.set("send", lambda self, value: next_of(self))


@rows("enumerate")
def numbered(iterable: Value, start: Value = 0) -> Stream:
    def pairs(items: Iterator[Value], number: Value) -> Iterator[Value]:
        for item in items:
            if type(item) is Gap:
                blank = Unknown(item.cause, "int", free=True, harmless=True)
                yield Gap((blank, item.item), item.length, item.cause)
                number = blank if item.length is None else host().operate("+", number, item.length)
            else:
                yield number, item
                number = host().operate("+", number, 1)

    return Stream(pairs(host().iterate(iterable), start))


@rows("zip")
def zipped(*iterables: Value, strict: Value = False) -> Stream:
    def rows_of(columns: list[Iterator[Value]]) -> Iterator[Value]:
        while columns:
            row = []
            for column in columns:
                row.append(next(column, MISSING))
                if row[-1] is MISSING:
                    others = (row[:-1] or [next(one, MISSING) for one in columns[1:]]) if strict is True else []
                    if not has_gap(others) and any(one is not MISSING for one in others):
                        host().throw(ValueError, "the iterables differ in length")
                    return
            if has_gap(row):
                yield _open_rows([[first, *column] for first, column in zip(row, columns, strict=True)])
                return
            yield tuple(row)

    if has_gap(iterables):
        columns = [one.item if type(one) is Gap else one for one in iterables]
        if len(columns) == 1 and isinstance(columns[0], (tuple, list)) and not has_gap(columns[0]):
            return Stream([(Gap(item, iterables[0].length, iterables[0].cause),) for item in columns[0]])
        return Stream([Gap(vague(iterables))])
    return Stream(rows_of([host().iterate(one) for one in iterables]))


def _open_rows(columns: Sequence[list[Value]]) -> Gap:
    counts: set[Dim] = {count_of(column) for column in columns}
    cause = next(item.cause for column in columns for item in column if type(item) is Gap)
    return Gap(
        tuple(any_item(column, host().join) for column in columns), counts.pop() if len(counts) == 1 else None, cause
    )


@rows("map")
def mapped(function: Value, *iterables: Value) -> Stream:
    def results(given: Iterator[Value]) -> Iterator[Value]:
        for row in given:
            if type(row) is not Gap:
                yield host().call(function, *row)
            else:
                item = host().call(function, *(row.item if isinstance(row.item, tuple) else [row]))
                yield Gap(item, row.length, row.cause)

    return Stream(results(zipped(*iterables)._rest_()))


@rows("filter")
def filtered(function: Value, iterable: Value) -> Stream:
    def kept(items: Iterator[Value]) -> Iterator[Value]:
        for one in items:
            item = one.item if type(one) is Gap else one
            truth = host().truth(item if function is None else host().call(function, item))
            if truth is not False:
                yield one if truth else Gap(item)

    return Stream(kept(host().iterate(iterable)))


@rows("reversed")
def backwards(sequence: Value) -> Value:
    if not isinstance(sequence, (tuple, list, str, Unknown)) and host().has_attribute(sequence, "__reversed__"):
        return host().call_method(sequence, "__reversed__")
    return Stream(items_of(sequence)[::-1])


@rows("sorted")
def in_order(iterable: Value, /, *, key: Value = None, reverse: Value = False) -> List:
    items = List(items_of(iterable))
    sort(items, key=key, reverse=reverse)
    return items


def _quantifier(decisive: bool) -> Callable[[Value], Value]:
    def row(iterable: Value) -> Value:
        blanks = []
        for item in host().iterate(iterable):
            truth = host().truth(item.item if type(item) is Gap else item)
            if truth is decisive and type(item) is not Gap:
                return decisive
            if truth is not (not decisive):
                blanks.append(item)
        return vague(blanks, "bool") if blanks else not decisive

    return row


rows.set("any", _quantifier(True))
rows.set("all", _quantifier(False))


@rows("sum")
def total(iterable: Value, /, start: Value = 0) -> Value:
    for item in items_of(iterable):
        if type(item) is not Gap:
            start = host().operate("+", start, item)
        elif item.length is not None and isinstance(item.item, (int, Expr)):
            start = host().operate("+", start, host().operate("*", item.item, item.length))
        else:
            more = host().operate("+", start, item.item)
            start = more if item.length is not None else host().join(start, more)
            if not isinstance(start, (Tensor, Either)):
                start = vague((item,), kind_of(start))
    return start


def _extreme(symbol: str) -> Callable[..., Value]:
    def row(*values: Value, key: Value = None, default: Value = MISSING) -> Value:
        items = items_of(values[0]) if len(values) == 1 and type(values[0]) is not Gap else list(values)
        if not items:
            return host().throw(ValueError, "the sequence is empty") if default is MISSING else default
        if has_gap(items):
            found = any_item(items, host().join)
            return found if default is MISSING else host().join(found, default)
        keys = [item if key is None else host().call(key, item) for item in items]
        best, best_key = items[0], keys[0]
        for item, item_key in zip(items[1:], keys[1:], strict=True):
            truth = host().truth(host().operate(symbol, item_key, best_key))
            if truth:
                best, best_key = item, item_key
            elif truth is None:
                best, best_key = _either_extreme(symbol, best, item, key), host().join(best_key, item_key)
                best_key = best if key is None else best_key
        return best

    return row


def _either_extreme(symbol: str, a: Value, b: Value, key: Value) -> Value:
    if key is None and isinstance(a, (int, Expr)) and isinstance(b, (int, Expr)):
        size = extreme(
            "Min" if symbol == "<" else "Max", *[int(one) if isinstance(one, int) else one for one in (a, b)]
        )
        if size is not None:
            return size
    return host().join(a, b)


rows.set("min", _extreme("<"))
rows.set("max", _extreme(">"))
