"""The stage with a contract."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

from tftypes._specs.signature import Signature
from tftypes._stages.contracts.contract import REQUIRED, Contract
from tftypes._stages.contracts.functions import StageFunction, name_of
from tftypes._stages.contracts.results import unpacked
from tftypes._stages.flow import Flow, bound_name
from tftypes._stages.names import find, given_names, merged
from tftypes._stages.signatures import contract_text, narrowed, signature_of_contract
from tftypes._stages.stage import Memories, Stage
from tftypes._stages.typos import CallersNames
from tftypes._text import escaped, listed, suggestion
from tftypes._types.errors import ConversionError, Error, MismatchError
from tftypes._types.machinery import TENSOR_VERDICTS
from tftypes.pipeline._shapes import with_shapes


class GraphRunner(Stage):
    """A stage that runs a function, whose annotations are its contract.

    Each call converts the feeds to the framework that their annotations name, and checks them and the result.

    Args:
        function: Any callable. Its parameters are the feeds; one with a default need not be fed. An input
            signature, of `@checked` or of a `tf.function`, counts as annotations. A method sees its instance's sizes,
            and a Keras model with several inputs has a feed for each.
        fetches: The names of its results. A tuple maps to them in order, and a dict by key. By default they are the
            fields of an annotated TypedDict, named tuple or dataclass, and otherwise `output`.
        feeds: The parameters to feed, or other names for them in order.
        shapes: What more is known of the feeds, such as `{"ids": [B, T], "mask": [B, T]}`.
        name: What messages call the stage. By default, the function's name.
        autobind: Whether a single entry binds to a single feed whatever its name.
        keep_unused: Whether to pass on the entries that are not feeds, but for any with the name of a fetch.
        on_close: Called once when the stage is closed, to release what the function uses.

    Raises:
        AnnotationError: An annotation cannot be understood, or contradicts the fetches.
    """

    __module__ = "tftypes.pipeline"

    feeds: tuple[str, ...]
    """The names that the stage takes."""
    fetches: tuple[str, ...]
    """The names that the stage gives."""

    def __init__(
        self,
        function: Callable[..., Any],
        fetches: str | Sequence[str] | None = None,
        *,
        feeds: str | Sequence[str] | None = None,
        shapes: Mapping[str, Any] | None = None,
        name: str | None = None,
        autobind: bool = True,
        keep_unused: bool = False,
        on_close: Callable[[], object] | None = None,
    ) -> None:
        if not callable(function):
            raise Error(f"a GraphRunner needs a function first, not {type(function).__name__}")
        if isinstance(function, Stage):
            raise Error(f"{function._title} is a stage already: to change its names, join it with rename")
        if on_close is not None and not callable(on_close):
            raise Error(f"on_close must be a function, not {type(on_close).__name__}")
        name = name or name_of(function)
        feeds, fetches = given_names(feeds, "feeds"), given_names(fetches, "fetches")
        contract, in_order = StageFunction(function, name).contract(feeds, fetches)
        self._set_up(name, contract, in_order, shapes, autobind, keep_unused, on_close)
        self._model: Any = function
        self._options: dict[str, Any] = {"fetches": fetches, "feeds": feeds, "name": name, "autobind": autobind}
        self._options |= {"shapes": shapes and dict(shapes), "keep_unused": keep_unused}

    def _set_up(
        self,
        name: str,
        contract: Contract,
        function: Callable[..., Any],
        shapes: Mapping[str, Any] | None,
        autobind: bool,
        keep_unused: bool,
        on_close: Callable[[], object] | None,
    ) -> None:
        """`function` takes the feeds in order."""
        super().__init__(name)
        if shapes is not None:
            contract = with_shapes(contract, shapes, self._title)
        self._keeps_unused = keep_unused
        self.feeds = tuple(feed.name for feed in contract.feeds)
        self.fetches = tuple(contract.fetches)
        self._contract = contract
        self._function: Callable[..., Any] | None = function
        self._on_close = on_close
        self._checks = contract.checks()
        self._converted = [(position, feed) for position, feed in enumerate(contract.feeds) if feed.converts]
        candidates = [feed for feed in contract.feeds if feed.default is REQUIRED] or contract.feeds
        self._sole_feed = candidates[0] if autobind and len(candidates) == 1 else None
        self._is_unary = self._sole_feed is not None and len(contract.feeds) == 1
        self._only_fetch = self.fetches[0] if len(self.fetches) == 1 and not keep_unused else None
        if optional := [feed.name for feed in contract.feeds if feed.default is not REQUIRED]:
            self._callers_names = CallersNames(self.feeds, optional)
        if shapes:
            self._flow()  # Shapes that contradict each other are refused now, and not in every call.

    @property
    def signature(self) -> Signature:
        """The specs of the feeds and the fetches, by name, with the sizes that its instance has now."""
        contract, written = self._contract, signature_of_contract(self._contract)
        if (contract.instance and contract.instance.form) or any(feed.declared for feed in contract.feeds):
            return narrowed(written, self._flow())
        return written

    def __reduce__(self) -> tuple[Any, ...]:
        if self._closed:
            raise self._closed_error()
        return partial(GraphRunner, on_close=self._on_close, **self._options), (self._model,)

    def __repr__(self) -> str:
        return escaped(self.name) + contract_text(self._contract)

    def _connect(self, flow: Flow) -> None:
        sole_feed = self._sole_feed if self._may_autobind(flow.entries.known) else None
        flow.run(self._title, self._contract, sole_feed, self._keeps_unused)

    def _may_autobind(self, names: Any) -> bool:
        """An entry that has the name of one feed is not for another."""
        return not any(find(name, names) for name in self.feeds)

    def _run(self, entries: dict[str, Any], memories: Memories) -> dict[str, Any]:
        function, checks = self._function, self._checks
        if function is None:
            raise self._closed_error()
        values = [*entries.values()] if self._is_unary and len(entries) == 1 else self._bind(entries)
        for position, feed in self._converted:
            if type(values[position]) not in feed.native:
                try:
                    values[position] = feed.converted(values[position])
                except (ConversionError, MismatchError) as error:
                    raise type(error)(f"{self._title}: feed {escaped(feed.name)}: {error}") from None
        if checks is None:
            result = function(*values)
        else:
            try:
                sizes = checks.fast_enter(*values)
            except MismatchError as error:
                raise self._reworded(error) from None
            result = function(*values)
            try:
                checks.fast_leave(sizes, result)
            except MismatchError as error:
                raise self._reworded(error) from None
        if self._only_fetch is not None and TENSOR_VERDICTS.get(type(result)):
            return {self._only_fetch: result}
        if self._keeps_unused:
            return merged(self._unused(entries), unpacked(result, self.fetches, self.name))
        if type(result) is tuple and len(result) == len(self.fetches):
            return dict(zip(self.fetches, result))  # noqa: B905 - a keyword doubles the cost
        return unpacked(result, self.fetches, self.name)

    def _bind(self, entries: dict[str, Any]) -> list[Any]:
        values = []
        for feed in self._contract.feeds:
            if feed.name in entries:
                values.append(entries[feed.name])
                continue
            name = bound_name(feed, entries, feed is self._sole_feed and self._may_autobind(entries))
            if name is None and feed.default is REQUIRED:
                raise self._lack(entries)
            values.append(feed.default if name is None else entries[name])
        return values

    def _lack(self, entries: dict[str, Any]) -> MismatchError:
        missing = [one.name for one in self._contract.feeds if one.default is REQUIRED and not find(one.name, entries)]
        near = suggestion(missing[0], [name for name in entries if not find(name, self.feeds)])
        return MismatchError(f"{self._title} needs {listed(missing)}, but it is given {listed(entries)}{near}")

    def _unused(self, entries: dict[str, Any]) -> dict[str, Any]:
        if self._sole_feed is not None and len(entries) == 1:
            return {}
        return {name: value for name, value in entries.items() if not find(name, self.feeds)}

    def _reworded(self, error: MismatchError) -> MismatchError:
        return MismatchError(f"{self._title}: {str(error).partition('(): ')[2]}")

    def _release(self) -> None:
        on_close, self._on_close, self._function, self._model = self._on_close, None, None, None
        if self._contract.instance is not None:
            self._contract.instance.value = None
        if on_close is not None:
            on_close()
