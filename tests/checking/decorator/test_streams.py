"""Generators and coroutines, and that threads, tasks and recursion never see each other's sizes."""

import asyncio
import copy
import functools
import inspect
import pickle
import threading
from collections.abc import AsyncGenerator, AsyncIterator, Awaitable, Generator, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor

import pytest

import tftypes
from tests.checking.helpers import F32, refuses, zeros
from tftypes import check, checked
from tftypes.axes import N


@checked
def repeat(x: F32[N], sizes: list[int]) -> Iterator[F32[N]]:
    for size in sizes:
        yield zeros(size)


@checked
async def later(x: F32[N], size: int) -> F32[N]:
    await asyncio.sleep(0)
    return zeros(size)


@checked
async def stream(x: F32[N], sizes: list[int]) -> AsyncIterator[F32[N]]:
    for size in sizes:
        await asyncio.sleep(0)
        yield zeros(size)


async def collect(values):
    return [value async for value in values]


def test_the_wrapper_is_the_same_kind_of_function():
    assert inspect.isgeneratorfunction(repeat)
    assert inspect.iscoroutinefunction(later)
    assert inspect.isasyncgenfunction(stream)


def test_each_yield_is_checked_with_its_own_calls_sizes():
    short, long = repeat(zeros(1), [1, 1]), repeat(zeros(2), [2, 1])
    assert [next(short).size, next(long).size, next(short).size] == [1, 2, 1]
    with refuses("repeat(): yielded value 1 is float32[1], but its axis 0 is N, and N is 2 (axis 0 of x)"):
        next(long)


def test_send_throw_close_and_return_pass_through():
    events = []

    @checked
    def echo(x: F32[N]) -> Generator[F32[N], F32[N], F32[N]]:
        try:
            try:
                x = yield x
            except KeyError:
                return zeros(9)
            yield x
        finally:
            events.append("closed")

    def started():
        generator = echo(zeros(2))
        next(generator)
        return generator

    generator, sent = started(), zeros(2)
    assert generator.send(sent) is sent
    generator.close()
    with refuses("the value sent is float32[3]"):
        started().send(zeros(3))
    with refuses("the result is float32[9]"):
        started().throw(KeyError())
    assert events == ["closed"] * 3


def test_a_plain_function_that_returns_a_stream():
    @checked
    def lazy(x: F32[N], size: int) -> Iterable[F32[N]]:
        return (zeros(size) for _ in range(2))

    @checked
    def deferred(x: F32[N], size: int) -> Awaitable[F32[N]]:
        return later(zeros(size), size)

    @checked
    def forwarded(x: F32[N], size: int) -> AsyncIterator[F32[N]]:
        return stream(zeros(size), [size])

    for run in (lambda n: list(lazy(zeros(2), n)), lambda n: asyncio.run(deferred(zeros(2), n))):
        assert len(run(2)) == 2
        with refuses("is float32[3]"):
            run(3)
    with refuses("forwarded(): yielded value 0"):
        asyncio.run(collect(forwarded(zeros(2), 3)))


def test_awaited_results_and_async_yields():
    for _ in range(2):
        assert asyncio.run(later(zeros(2), 2)).shape == (2,)
        with refuses("later(): the result is float32[3]"):
            asyncio.run(later(zeros(2), 3))
    assert len(asyncio.run(collect(stream(zeros(2), [2, 2])))) == 2
    with refuses("stream(): yielded value 1 is float32[3]"):
        asyncio.run(collect(stream(zeros(2), [2, 3])))


def test_an_async_generator_takes_asend_and_athrow_and_is_closed_once(caplog):
    events = []

    @checked
    async def echo(x: F32[N]) -> AsyncGenerator[F32[N], F32[N]]:
        try:
            while True:
                try:
                    x = yield x
                except KeyError:
                    events.append("caught")
        finally:
            await asyncio.sleep(0)
            events.append("closed")

    async def use():
        generator, sent = echo(zeros(2)), zeros(2)
        await anext(generator)
        assert await generator.asend(sent) is sent
        assert await generator.athrow(KeyError()) is sent
        return generator  # Left open, for the loop's shutdown to close.

    asyncio.run(use())
    assert events == ["caught", "closed"]
    assert not caplog.records


def test_tasks_and_generators_keep_their_own_sizes_for_check():
    @checked
    async def task(x: F32[N], size: int):
        for _ in range(3):
            await asyncio.sleep(0)
            check(zeros(size), F32[N])

    @checked
    def steps(x: F32[N], size: int):
        for _ in range(3):
            yield check(zeros(size), F32[N])

    async def together(*sizes):
        await asyncio.gather(*[task(zeros(n), size) for n, size in enumerate(sizes)])

    asyncio.run(together(0, 1, 2))
    assert len(list(zip(steps(zeros(1), 1), steps(zeros(2), 2), strict=True))) == 3
    with refuses("N is 1"):
        asyncio.run(together(0, 0))
    with refuses("N is 1"):
        next(steps(zeros(1), 2))


def test_a_cancelled_task_is_cancelled():
    @checked
    async def forever(x: F32[N]):
        await asyncio.sleep(check(x, F32[N]).size)

    with pytest.raises(TimeoutError):
        asyncio.run(asyncio.wait_for(forever(zeros(100)), 0.01))


def test_threads_keep_their_own_sizes():
    barrier = threading.Barrier(8, timeout=60)

    @checked
    def function(x: F32[N]) -> F32[N]:
        barrier.wait()
        check(x, F32[N])
        barrier.wait()
        return x

    with ThreadPoolExecutor(8) as pool:
        assert [x.size for x in pool.map(function, map(zeros, range(32)))] == list(range(32))


def test_recursion_keeps_each_levels_sizes():
    @checked
    def shrink(x: F32[N]) -> F32[N]:
        if x.size:
            shrink(x[1:])
        return check(x, F32[N])

    assert shrink(zeros(5)).size == 5


class Loader:
    """Can be run again, as a data loader can."""

    def __init__(self, *elements):
        self.elements, self.taken = elements, 0

    def __len__(self):
        return len(self.elements)

    def __iter__(self):
        for element in self.elements:
            self.taken += 1
            yield element


@pytest.mark.parametrize("outer", [lambda function: function, lambda f: functools.wraps(f)(lambda *a, **k: f(*a, **k))])
@pytest.mark.parametrize(
    "annotation", [Iterator[F32[N]], Iterable[F32[N]], tftypes.Iterator[F32[N]], Generator[F32[N], None, None] | None]
)
def test_an_iterators_elements_are_checked_as_the_body_takes_them(annotation, outer):
    @checked
    @outer
    def first(rows: annotation, size=2) -> F32[N]:
        assert inspect.isgenerator(rows)
        next(rows)
        return zeros(size)

    loader = Loader(zeros(2), zeros(2), zeros(2), zeros(2, 2))
    rows = iter(loader)
    first(rows)
    first(rows=rows)
    assert loader.taken == 2
    with refuses("the result is float32[3], but its axis 0 is N, and N is 2 (axis 0 of rows[0])"):
        first(rows, 3)
    with refuses("first(): argument rows[0] is float32[2, 2], but it must have 1 axis"):
        first(rows)


def test_a_loader_stays_a_loader():
    @checked
    def epochs(loader: Iterable[F32[N]], x: F32[N]):
        assert isinstance(loader, Loader) and len(loader) == 2 and not isinstance(loader, Iterator)
        loader.mark = True
        assert type(pickle.loads(pickle.dumps(loader))) is type(copy.copy(loader)) is Loader
        return [row for _ in range(2) for row in loader]

    loader = Loader(zeros(2), zeros(2))
    assert len(epochs(loader, zeros(2))) == loader.taken == 4 and loader.mark
    with refuses("argument loader[1] is float32[3]"):
        epochs(Loader(zeros(2), zeros(3)), zeros(2))


def test_iterators_in_every_kind_of_parameter_and_function():
    @checked
    def starred(*streams: Iterator[F32[N]], **named: "Later"):
        return [list(one) for one in (*streams, *named.values())]

    @checked
    def passing(rows: Iterator[F32[N]]):
        yield from rows

    @checked
    def sharing(rows: Iterator[F32[N]]):
        return [check(row, F32[N]) for row in rows]

    @checked
    async def gathering(rows: AsyncIterator[F32[N]]):
        return await collect(rows)

    @checked
    def mapping(sizes) -> Iterator[F32[N]]:
        return map(zeros, sizes)

    Later = Iterator[F32[N]]
    for run in (
        lambda sizes: starred(map(zeros, sizes)),
        lambda sizes: starred(map(zeros, sizes[:1]), other=map(zeros, sizes[1:])),
        lambda sizes: list(passing(map(zeros, sizes))),
        lambda sizes: sharing(map(zeros, sizes)),
        lambda sizes: asyncio.run(gathering(stream.__wrapped__(None, sizes))),
        lambda sizes: list(mapping(sizes)),
    ):
        run([2, 2])
        with refuses("is float32[3], but its axis 0 is N, and N is 2"):
            run([2, 3])


def test_an_iterator_that_is_handed_on_and_on_grows_no_deeper():
    @checked
    def skip(rows: Iterator[F32[N]]) -> Iterator[F32[N]]:
        next(rows)
        return rows

    rows = (zeros(2) for _ in range(2001))
    for _ in range(2000):
        rows = skip(rows)
    assert len(list(rows)) == 1
