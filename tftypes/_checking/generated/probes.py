"""The generated function for one value: one that is given to `check`, yielded, or taken from an iterator."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

from tftypes._checking.general.clash import Clash, Path
from tftypes._checking.general.matcher import Matcher
from tftypes._checking.generated.equations import UNSETTLED
from tftypes._checking.generated.evidence import SharedSizes
from tftypes._checking.generated.readers import LearningReader
from tftypes._checking.generated.source import TooComplexError, indented
from tftypes._checking.generated.structures import Writer
from tftypes._checking.generated.traits import free_keys
from tftypes._frameworks import torch_internals
from tftypes._specs.forms import Form

Take = Callable[[Any, int], Any]  # Checks a stream's value, given its position, and gives it back.

_PASSES = """\
def passes(value, sizes, place):
    try:
{checks}
        return True
    except Exception:
        return False
"""
_TAKER = """\
def taker(settled, otherwise):
{loads}
    def take(value, position):
        {nonlocals}
        try:
{checks}
            return value
        except Exception:
            pass
        otherwise(value, position)
{reloads}
        return value
    return take
"""
_USES_BEFORE_GENERATING = 2  # Writing the code costs as much as thirty checks, and many a value comes only once.


def as_given(path: Path) -> Path:
    """For a probe whose place is the path itself."""
    return path


def _never(value: Any, sizes: Any, place: Any) -> bool:
    return False


class Probe:
    """Checks values against one form. Ask `passes`, and where that says no or torch is compiling, `judge`.

    Both take the value, the call's sizes, and a place from which `path_at` makes its path. A probe that is alone takes
    None for the sizes.
    """

    def __init__(
        self, form: Form, path_at: Callable[[Any], Path], is_alone: bool = False, reader: LearningReader | None = None
    ) -> None:
        self.passes: Callable[[Any, SharedSizes | None, Any], bool] = _never
        self._form = form
        self._path_at = path_at
        self._is_alone = is_alone
        self._reader = reader or LearningReader()
        self._uses = 0
        self._taker: Callable[[dict[str, Any], Take], Take] | None = None

    def judge(self, value: Any, sizes: SharedSizes | None, place: Any) -> Clash | None:
        """The general checker's verdict."""
        if torch_internals.must_leave_graph():
            return torch_internals.outside_graph(self.judge, value, sizes, place)
        accepted: list[Any] | None = None if torch_internals.is_compiling() else []
        sizes = SharedSizes(None, (), None, Matcher()) if sizes is None else sizes
        clash = sizes.match(self._form, value, self._path_at(place), accepted)
        if accepted is not None and clash is None:
            self._reader.learn(accepted)
            self.note_use()
        return clash

    def note_use(self) -> None:
        """Note that the general checker has accepted a value, and taught the reader its tensors."""
        self._uses = uses = self._uses + 1  # Another thread may count too.
        if uses == _USES_BEFORE_GENERATING:
            with suppress(TooComplexError):
                self.passes = self._generate()

    def taker(self, sizes: SharedSizes, otherwise: Take) -> Take:
        """For a whole stream. A variable keeps the size that it first has, and so need not be looked up again."""
        if sizes.settled is None or self.passes is _never:
            return otherwise
        if self._taker is None:
            self._taker = self._generate_taker()
        return self._taker(sizes.settled, otherwise)

    def _generate_taker(self) -> Callable[[dict[str, Any], Take], Take]:
        writer = Writer(self._reader)
        writer.keeps_evidence = False
        names = {key: writer.local() for key in sorted(free_keys(self._form))}
        writer.variables, writer.sure = dict(names), set(names)
        writer.write_value(self._form, "value", "None", may_wait=False)
        checks, unsettled = writer.take(3), writer.constant(UNSETTLED)
        loads = [f"if ({name} := settled.get({key!r})) is None: {name} = {unsettled}" for key, name in names.items()]
        source = _TAKER.format(
            loads=indented(loads, 1),
            nonlocals=f"nonlocal {', '.join(names.values())}" if names else "",
            checks=checks,
            reloads=indented(loads, 2),
        )
        taker = writer.function(source, "check")
        torch_internals.never_compile_alone(taker({}, None))
        return taker

    def _generate(self) -> Callable[..., bool]:
        writer = Writer(self._reader)
        if self._is_alone:
            writer.keeps_evidence = False
            writer.write_value(self._form, "value", "None", may_wait=True)
        else:
            self._write_with_sizes(writer)
        return writer.function(_PASSES.format(checks=writer.take(2)), "check")

    def _write_with_sizes(self, writer: Writer) -> None:
        settled = writer.local("sizes.settled")
        earlier = {key: writer.local() for key in sorted(free_keys(self._form))}
        for key, size in earlier.items():
            writer.variables[key] = writer.local(f"{size} = {settled}.get({key!r})")
        evidence = writer.write_value(self._form, "value", f"{writer.constant(self._path_at)}(place)", may_wait=False)
        if not earlier:
            return
        is_guess = writer.trusted is not None
        changes = [
            f"{old} is None" if is_guess else f"{old} is not {writer.variables[key]}" for key, old in earlier.items()
        ]
        with writer.block(f"if {' or '.join(changes)}:"):
            writer.emit(f"sizes.evidence += {evidence}")
            for key, old in earlier.items():
                size = writer.constant(UNSETTLED) if is_guess else writer.variables[key]
                writer.emit(f"if {old} is None: {settled}[{key!r}] = {size}")


torch_internals.never_compile_alone(Probe.judge)
