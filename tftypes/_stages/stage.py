"""What every stage can do, and the pipeline that stages compose into."""

import threading
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from types import FunctionType
from typing import Any, Self, TypeAlias

from tftypes._frameworks.base import loaded
from tftypes._specs.signature import Signature
from tftypes._stages.contracts.functions import StageFunction, name_of
from tftypes._stages.contracts.instances import instance_behind
from tftypes._stages.flow import Flow
from tftypes._stages.layers import note_the_layer
from tftypes._stages.named_tensors import NamedTensors, introduce_to_jax, named_tensors
from tftypes._stages.names import checked_entries
from tftypes._stages.signatures import signature_of_flow
from tftypes._stages.typos import CallersNames
from tftypes._text import escaped
from tftypes._types.errors import Error, MismatchError

# What one call has remembered, for each memory.
Memories: TypeAlias = Mapping["Stage", dict[str, Any]]
StageLike: TypeAlias = "Stage | Callable[[dict[str, Any]], Mapping[str, Any]]"

_NO_MEMORIES: Memories = {}
_MAKERS_OF_STAGES = ("tftypes.pipeline", "tftypes.runners")
_closing = threading.Lock()


class Stage:
    """Maps named tensors to named tensors. The base of `GraphRunner`, `Memory` and `Pipeline`, for annotations.

    Call it with a mapping, compose it with `|`, and close it, or use it in a `with` block. It is not for subclassing:
    a stage of your own is a function, or a `GraphRunner` of one.
    """

    __module__ = "tftypes.pipeline"
    autograph_info__ = None  # Inside a tf.function, AutoGraph calls a stage as it is, and does not rewrite it.

    name: str
    """What messages call the stage."""
    _callers_names: CallersNames | None = None  # Set if some feed is optional.

    def __init__(self, name: str) -> None:
        self.name = name
        self._closed = False
        introduce_to_jax()

    @property
    def signature(self) -> Signature:
        """What the stage needs of its caller and what it gives, by name, as far as that is known.

        `outputs` is None where a function without a contract may give anything.
        """
        return signature_of_flow(self._flow())

    @property
    def closed(self) -> bool:
        """Whether `close` has been called."""
        return self._closed

    def __call__(self, feeds: Mapping[str, Any], /) -> dict[str, Any]:
        """Run the stage. In the dict that it gives, `y` and `y:0` find the same entry.

        Raises:
            MismatchError: A name is missing, or a dtype or shape does not fit.
        """
        if type(feeds) is not dict or len(feeds) != 1:
            feeds = checked_entries(feeds, "the caller")
        if self._callers_names is not None:
            self._callers_names.check(feeds)
        return named_tensors(self._run_alone(feeds))

    def and_then(self, following: StageLike, /) -> "Pipeline":
        """The pipeline that runs this stage and then another, or a plain function from a mapping to a mapping.

        Raises:
            MismatchError: The other stage needs a name, dtype or shape that it cannot get.
        """
        return Pipeline(self, following)

    def __or__(self, following: StageLike, /) -> "Pipeline":
        return Pipeline(self, following)

    def __ror__(self, preceding: StageLike, /) -> "Pipeline":
        return Pipeline(preceding, self)

    def close(self) -> None:
        """Release models and remembered tensors. Only the first call does anything."""
        with _closing:
            was_closed, self._closed = self._closed, True
        if not was_closed:
            self._release()

    def __enter__(self) -> Self:
        if self._closed:
            raise self._closed_error()
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return escaped(self.name)

    @property
    def _title(self) -> str:
        return f"stage {self.name!r}"

    def _closed_error(self) -> Error:
        return Error(f"{self._title} is closed")

    def _flow(self) -> Flow:
        """What is known after this stage, when it comes first. The caller may change it."""
        flow = Flow()
        self._connect(flow)
        return flow

    def _run_alone(self, entries: dict[str, Any]) -> dict[str, Any]:
        try:
            return self._run(entries, _NO_MEMORIES)
        except Exception as error:
            note_the_layer(error)
            if not (isinstance(error, Error) and str(error).startswith(self._title)):
                error.add_note(f"in {self._title}")
            raise

    def _connect(self, flow: Flow) -> None:
        """Do to the types what `_run` does to the tensors."""
        raise Error(
            f"{type(self).__name__} cannot subclass Stage: make it a plain callable, or wrap it in a GraphRunner"
        )

    def _run(self, entries: dict[str, Any], memories: Memories) -> dict[str, Any]:
        """The entries after this stage. Those given are never changed."""
        raise NotImplementedError

    def _begin_call(self) -> dict[str, Any]:
        """For a memory: where the call that is starting will remember."""
        raise NotImplementedError

    def _release(self) -> None:
        """Let go of what the stage holds."""


class Pipeline(Stage):
    """Stages that run one after another. `a | b | c` and `Pipeline(a, b, c)` are the same.

    Closing a pipeline closes its stages.

    Raises:
        MismatchError: A stage needs a name, dtype or shape that it cannot get.
    """

    __module__ = "tftypes.pipeline"

    stages: tuple[Stage, ...]
    """The stages in order. A pipeline among them has been replaced by its own."""

    def __init__(self, first: StageLike, /, *rest: StageLike) -> None:
        head, *tail = parts = [one if isinstance(one, Stage) else PlainFunction(one) for one in (first, *rest)]
        self.stages = tuple(stage for part in parts for stage in _stages_in(part))
        super().__init__(" | ".join([part.name for part in parts]))
        for stage in (*parts, *self.stages):
            if stage._closed:
                raise stage._closed_error()
        self._known = head._flow()
        for part in tail:
            part._connect(self._known)
        self._memories = tuple(stage for stage in dict.fromkeys(self.stages) if stage in self._known.memories)
        self._unremembered = self._known.unremembered
        self._callers_names = self._known.callers_names()

    @property
    def closed(self) -> bool:
        """Whether the pipeline, or any stage of it, has been closed."""
        return self._closed or any(stage.closed for stage in self.stages)

    def __reduce__(self) -> tuple[Any, ...]:
        if self.closed:
            raise self._closed_error()
        return Pipeline, tuple(one._function if isinstance(one, PlainFunction) else one for one in self.stages)

    def __repr__(self) -> str:
        return f"<Pipeline {escaped(self.name)}>"

    def __str__(self) -> str:
        return "  " + "\n| ".join(map(repr, self.stages))

    @property
    def _title(self) -> str:
        return f"pipeline {self.name!r}"

    def _flow(self) -> Flow:
        if self._closed:
            raise self._closed_error()
        return self._known.copy() if self._known.is_current else super()._flow()

    def _connect(self, flow: Flow) -> None:
        for stage in self.stages:
            stage._connect(flow)

    def _run_alone(self, entries: dict[str, Any]) -> dict[str, Any]:
        if self._memories:
            return self._run(entries, {memory: memory._begin_call() for memory in self._memories})
        return self._run(entries, _NO_MEMORIES)

    def _run(self, entries: dict[str, Any], memories: Memories) -> dict[str, Any]:
        if self._closed:
            raise self._closed_error()
        if self._unremembered:
            raise MismatchError(f"{self._unremembered[0]} comes before its memory, or that is not in the pipeline")
        position = 0
        try:
            for stage in self.stages:
                position += 1
                entries = stage._run(entries, memories)
        except Exception as error:
            note_the_layer(error)
            error.add_note(f"in {stage._title}, number {position} of {len(self.stages)} in the pipeline")
            raise
        return entries

    def _release(self) -> None:
        self._known = Flow()  # It holds the constants of `enrich`.
        with ExitStack() as stack:  # One that fails does not keep the others open.
            for stage in self.stages:
                stack.callback(stage.close)


def _stages_in(stage: Stage) -> tuple[Stage, ...]:
    return stage.stages if isinstance(stage, Pipeline) else (stage,)


class PlainFunction(Stage):
    """A function from a mapping to a mapping, of which nothing more is known."""

    def __init__(self, function: Callable[[dict[str, Any]], Mapping[str, Any]]) -> None:
        if not callable(function):
            raise Error(f"a pipeline is made of stages and functions, not of {type(function).__name__}")
        super().__init__(name_of(function))
        if isinstance(function, type | FunctionType) and str(function.__module__).startswith(_MAKERS_OF_STAGES):
            raise Error(f"{self.name} makes a stage, and is not one: call it, as in {self.name}(...)")
        if not StageFunction(function, self.name).takes_one_mapping():
            raise MismatchError(f"{escaped(self.name)} does not take one mapping of tensors: wrap it in a GraphRunner")
        self._function: Any = function
        # Keras does not look into a subclass of dict.
        self._mapping: Any = dict if isinstance(function, loaded("keras", "Layer")) else named_tensors

    def __repr__(self) -> str:
        return f"{escaped(self.name)}(...) -> ..."

    def _connect(self, flow: Flow) -> None:
        flow.run_unknown(self._title, instance_behind(self._function))

    def _run(self, entries: dict[str, Any], memories: Memories) -> dict[str, Any]:
        function = self._function
        if function is None:
            raise self._closed_error()
        try:
            result = function(self._mapping(entries))
        except (TypeError, AttributeError, ValueError) as error:
            if NamedTensors.__name__ in str(error):
                error.add_note(
                    "a plain function is given the whole mapping: wrap a function of tensors in a GraphRunner"
                )
            raise
        return checked_entries(result, self._title)

    def _release(self) -> None:
        self._function = None
