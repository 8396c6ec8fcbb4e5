"""Checking the values that pass through generators, coroutines and async generators."""

import sys
import types
from collections import abc
from collections.abc import AsyncGenerator, Awaitable, Generator
from typing import Any

from tftypes._checking.general.clash import RESULT, Path, root
from tftypes._checking.general.wording import mismatch
from tftypes._checking.generated import callers
from tftypes._checking.generated.evidence import SharedSizes
from tftypes._checking.generated.probes import Probe
from tftypes._specs import forms

__tracebackhide__ = True

STREAM_FORMS = (forms.StreamForm, forms.EachForm)
NATIVE_STREAMS = (types.GeneratorType, types.AsyncGeneratorType, types.CoroutineType)


def _stream_form(form: forms.Form | None) -> forms.StreamForm | None:
    if isinstance(form, forms.EachForm) and issubclass(types.GeneratorType, form.container):
        return forms.StreamForm(form.text, form.container, form.item)
    if isinstance(form, forms.UnionForm):
        options = [stream for stream in map(_stream_form, form.options) if stream is not None]
        return options[0] if len(options) == 1 else None
    return form if isinstance(form, forms.StreamForm) else None


def is_stream(form: forms.Form, result: Any) -> bool:
    """Whether a result is a generator or coroutine whose later values the form describes."""
    stream = _stream_form(form) if type(result) in NATIVE_STREAMS else None
    return stream is not None and isinstance(result, stream.container)


class StreamProbes:
    """What a function's stream must yield, receive and return. Each is None where that is not ours to check."""

    def __init__(self, result: forms.Form | None) -> None:
        form = _stream_form(result) or forms.StreamForm("", object)
        self.yields = None if form.yields is None else Probe(form.yields, _yielded_path)
        self.receives = None if form.receives is None else Probe(form.receives, _sent_path)
        self.returns = None if form.returns is None else Probe(form.returns, _result_path)


def _yielded_path(position: int) -> Path:
    return root(f"yielded value {position}")


def _sent_path(position: int) -> Path:
    return root("the value sent")


def _result_path(position: int) -> Path:
    return RESULT


class Flow:
    """Checks what one call's stream yields, receives and returns, all with that call's sizes."""

    def __init__(self, name: str, sizes: SharedSizes, probes: StreamProbes, body: callers.Body | None) -> None:
        self._sizes = sizes
        self._name = name
        self._probes = probes
        self._body = body
        self._count = 0

    def yielded(self, value: Any) -> Any:
        self._count += 1
        return self._yielded_at(value, self._count - 1)

    def _yielded_at(self, value: Any, position: int) -> Any:
        return self._checked(self._probes.yields, value, position)

    def received(self, value: Any) -> Any:
        return value if value is None else self._checked(self._probes.receives, value, 0)

    def returned(self, value: Any) -> Any:
        return self._checked(self._probes.returns, value, 0)

    def _checked(self, probe: Probe | None, value: Any, position: int) -> Any:
        if probe is not None and not probe.passes(value, self._sizes, position):
            clash = probe.judge(value, self._sizes, position)
            if clash is not None:
                raise mismatch(self._name, clash)
        return value

    def _resume(self, body: callers.Body, method: Any, argument: Any) -> Any:
        """Run the body up to its next pause. `check` sees the call's sizes for just that long."""
        callers.push(self._name, body, self._sizes)
        try:
            return method(argument)
        finally:
            callers.pop()

    def relay(self, inner: Any, is_generator: bool = True) -> Generator[Any, Any, Any]:
        """As `yield from inner`. What a coroutine yields is for its event loop, and is not checked."""
        probe, body = self._probes.yields if is_generator else None, self._body
        take = None if probe is None else probe.taker(self._sizes, self._yielded_at)
        method = send = inner.send
        argument, position = None, 0
        try:
            while True:
                try:
                    value = method(argument) if body is None else self._resume(body, method, argument)
                except StopIteration as stop:
                    return self.returned(stop.value) if is_generator else stop.value
                if take is not None:
                    take(value, position)
                    position += 1
                try:
                    argument = yield value
                except GeneratorExit:
                    raise
                except BaseException as error:
                    method, argument = inner.throw, error
                else:
                    method = send
                    if argument is not None and is_generator:
                        self.received(argument)
        finally:
            inner.close()

    def awaited(self, inner: Any) -> Any:
        """An awaitable that runs `inner` as this call's body."""
        return inner if self._body is None else _Awaitable(self.relay(inner, is_generator=False))


class _Awaitable:
    def __init__(self, steps: Generator[Any, Any, Any]) -> None:
        self._steps = steps

    def __await__(self) -> Generator[Any, Any, Any]:
        return self._steps


class CheckedAsyncGenerator(abc.AsyncGenerator[Any, Any]):
    """An async generator whose values are checked as they pass."""

    def __init__(self, inner: AsyncGenerator[Any, Any], flow: Flow) -> None:
        self._inner = inner
        self._flow = flow

    async def asend(self, value: Any, /) -> Any:
        return await self._step(self._inner.asend(self._flow.received(value)))

    async def athrow(self, *error: Any) -> Any:
        return await self._step(self._inner.athrow(*error))

    async def aclose(self) -> None:
        await self._flow.awaited(self._inner.aclose())

    async def start_as_inner(self) -> Any:
        """The first step, for a generator that another one will close. The event loop must not close both at once."""
        hooks = sys.get_asyncgen_hooks()
        sys.set_asyncgen_hooks(firstiter=None, finalizer=lambda generator: None)
        try:
            step = self._inner.asend(None)
        finally:
            sys.set_asyncgen_hooks(*hooks)
        return await self._step(step)

    async def _step(self, step: Awaitable[Any]) -> Any:
        return self._flow.yielded(await self._flow.awaited(step))


async def _checked_coroutine(inner: Any, flow: Flow) -> Any:
    return flow.returned(await inner)


def checked_stream(inner: Any, flow: Flow) -> Any:
    """The same stream, with its values checked."""
    if isinstance(inner, types.GeneratorType):
        return flow.relay(inner)
    if isinstance(inner, types.CoroutineType):
        return _checked_coroutine(inner, flow)
    return CheckedAsyncGenerator(inner, flow)
