"""How the general checker takes over in the middle of a call: it is shown again what the generated code saw.

The body may have changed the values by then, so what is kept is the dtype and shape of each that taught something.
"""

from typing import Any, TypeAlias

from tftypes._checking.general.clash import Clash, Path, root
from tftypes._checking.general.matcher import Matcher
from tftypes._checking.general.observe import Described
from tftypes._checking.generated.equations import UNSETTLED
from tftypes._checking.generated.traits import keys_of_terms
from tftypes._frameworks import torch_internals
from tftypes._frameworks.base import known_sizes
from tftypes._specs.forms import Form

# A value's form, the keys of the records around it, its path, dtype and shape, and the sighting before it.
# A size, a shape or a dtype has no dtype, and stands itself in the place of the shape.
Sighting: TypeAlias = "tuple[Form, tuple[str, ...], Path, str | None, Any, Sighting | None]"
Evidence: TypeAlias = "tuple[Sighting | None, ...]"

VALUE = root("the value")
_EARLIER_VALUE = root("a value checked earlier")


def replayed(evidence: Evidence, matcher: Matcher) -> Matcher:
    """The matcher, once it has seen the evidence."""
    for latest in evidence:
        sightings = []
        while latest is not None:
            sightings.append(latest)
            latest = latest[-1]
        for form, local_keys, path, dtype, seen, _ in sightings[::-1]:
            if dtype is not None:
                seen = Described(dtype, seen if torch_internals.is_compiling() else known_sizes(seen))
            for reading in matcher.readings:
                reading.open_scope(local_keys)
            matcher.match(form, seen, path)
            for reading in matcher.readings:
                reading.close_scope(local_keys)
    return matcher


class SharedSizes:
    """A call's sizes, for the values that come while its body runs: those that it checks, yields or iterates over."""

    __slots__ = ("_matcher", "evidence", "instance", "settled")

    def __init__(
        self, settled: dict[str, Any] | None, evidence: Evidence, instance: Any, matcher: Matcher | None = None
    ) -> None:
        self.settled = settled  # For generated code. None once torch.compile has had a hand in the call.
        self.evidence = evidence  # What the matcher has yet to see.
        self.instance = instance  # What a constructor is building.
        self._matcher = matcher

    @staticmethod
    def of(matcher: Matcher) -> "SharedSizes":
        """The sizes that the general checker has found."""
        return SharedSizes(None if torch_internals.is_compiling() else _settled(matcher), (), matcher.instance, matcher)

    def matcher(self) -> Matcher:
        """The same sizes, as the general checker holds them."""
        if self._matcher is None:
            self._matcher = Matcher()
            self._matcher.instance = self.instance
        if self.evidence:
            _date_back(replayed(self.evidence, self._matcher))
            self.evidence = ()
        return self._matcher

    def match(self, form: Form, value: Any, path: Path, tensors: list[Any] | None = None) -> Clash | None:
        """Ask the general checker. A value that does not fit changes nothing; `tensors` collects those that do."""
        matcher = self.matcher()
        trial = matcher.fork()
        trial.tensors = tensors
        clash = trial.match(form, value, path)
        if clash is None:
            _date_back(trial)
            torch_internals.set_attribute(matcher, "readings", trial.readings)
            self.refreshed()
        return clash

    def refreshed(self) -> "SharedSizes":
        """Itself, with what its matcher has learnt made known to the generated code."""
        if self.settled is not None and torch_internals.is_compiling():
            self.settled = None
        elif self.settled is not None:
            self.settled.update(_settled(self.matcher()))  # In place, for the streams that hold it.
        return self


def _date_back(matcher: Matcher) -> None:
    """From now on, "the value" in a message is another one."""
    for reading in matcher.readings:
        for key, (size, path, axis) in list(reading.known.items()):
            if path[0] is None and path[1] == VALUE[1]:
                reading.known[key] = (size, _EARLIER_VALUE, axis)


def _settled(matcher: Matcher) -> dict[str, Any]:
    """Each variable's size, unless the readings disagree on it or a term waits for it."""
    settled: dict[str, Any] = {}
    for reading in matcher.readings:
        for key, (size, _, _) in reading.known.items():
            is_agreed = all(key in other.known and other.known[key][0] == size for other in matcher.readings)
            settled[key] = UNSETTLED if not is_agreed else list(size) if isinstance(size, tuple) else size
    for reading in matcher.readings:
        awaited = keys_of_terms(tuple([one[0] for one in reading.waiting]))
        settled |= dict.fromkeys(awaited - reading.known.keys(), UNSETTLED)
    return settled
