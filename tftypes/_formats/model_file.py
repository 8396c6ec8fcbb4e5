"""`ModelFile`: what every format offers to `show`, `verify`, `diff` and `checkpoint.open`."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import Any, ClassVar, NamedTuple

from tftypes._formats.locations import Location
from tftypes._sizes.terms import Named
from tftypes._specs.printing import annotation_text
from tftypes._specs.tensor_spec import TensorSpec
from tftypes._text import shortened
from tftypes._types.errors import Error, FormatError
from tftypes._weights.base import Weights
from tftypes._weights.coverage import Coverage
from tftypes._weights.keys import labeller
from tftypes._weights.work import Progress

# The key of the one interface in a format that gives it no name.
ONLY = ""

_PARSING_ERRORS: tuple[type[Exception], ...]
_PARSING_ERRORS = (ValueError, TypeError, LookupError, AttributeError, OverflowError, RecursionError)


class Quantization(NamedTuple):
    """A real number is `(code - zero_point) * scale`. With several scales, there is one for each place on `axis`."""

    scales: tuple[float, ...]
    zero_points: tuple[int, ...]
    axis: int = 0

    def __str__(self) -> str:
        if len(self.scales) == len(self.zero_points) == 1:
            return f"scale {self.scales[0]:.9g}, zero point {self.zero_points[0]}"
        return f"{len(self.scales):,} scales along axis {self.axis}"


class Port(NamedTuple):
    """An input or an output. `spec` is a spec, or the type in words if it is no tensor."""

    spec: Any
    quantization: Quantization | None = None
    is_optional: bool = False


# For an output of which the file says nothing.
UNRECORDED = Port(TensorSpec(None, None))


class Interface(NamedTuple):
    """One way to call a model. Where the inputs or the outputs go by position, its callers use no names for them."""

    inputs: Mapping[str, Port]
    outputs: Mapping[str, Port]
    takes_by_position: bool = False
    gives_by_position: bool = False


class Step(NamedTuple):
    """A layer or an operation. `sources` are the positions of the steps that feed it; `name` is only a label."""

    name: str
    operation: str
    sources: tuple[int, ...]
    settings: Mapping[str, str]


class Change(NamedTuple):
    is_breaking: bool
    place: str
    message: str


class ModelFile(ABC):
    """One file, with those that belong to it. Each part is read when it is first used.

    Attributes:
        kind: The format, in JSON. Files of one kind name their weights alike.
        noun: The format, in a sentence.
        suffixes: The endings that its name may have, with the usual one first. None for TensorFlow's formats.
        has_public_weights: Whether its users know the tensors by name, as opposed to their being a compiler's.
        refuses_extra_weights: Whether its usual loader fails on a tensor that the model lacks.
        has_file_checksums: Whether damage shows only in `damage`, and not in the read of a tensor.
    """

    kind: ClassVar[str]
    noun: ClassVar[str]
    suffixes: ClassVar[tuple[str, ...]] = ()
    has_public_weights: ClassVar[bool] = True
    refuses_extra_weights: ClassVar[bool] = False
    has_file_checksums: ClassVar[bool] = False

    def __init__(self, location: Location) -> None:
        self.location = location

    @property
    def path(self) -> str:
        """What a report calls it."""
        return str(self.location)

    @property
    def address(self) -> str:
        """What opens it again."""
        return self.location.address

    @property
    @abstractmethod
    def weights(self) -> Weights: ...

    @abstractmethod
    def check_structure(self, progress: Progress | None = None) -> Coverage:
        """All but the values of its tensors. Damage that stops the reading may be raised as a FormatError."""

    def check_values(self, progress: Progress | None = None, skip: Collection[str] = ()) -> Coverage:
        """Read the tensors, but for those that are known to be sound."""
        from tftypes._weights.soundness import checked_values

        return checked_values(self.weights, self.label, progress=progress, skip=skip)

    def verify(self, progress: Progress | None = None) -> Coverage:
        """Read all of it."""
        found = self.check_structure(progress)
        values = Coverage() if found.problems else self.check_values(progress)
        if found.problems or values.problems:
            found.notes.clear()  # They say what was found sound.
        return found + values

    @property
    def has_weights(self) -> bool:
        return True

    @property
    def names(self) -> Mapping[str, str]:
        """By a tensor's key, what Keras calls it, such as `head/kernel`. Two tensors may have one name."""
        return {}

    @cached_property
    def label(self) -> Callable[[str], str]:
        """Gives what a report calls the tensor with a key."""
        return labeller(self.names)

    @property
    def is_program(self) -> bool:
        """Whether it says what to compute, and is not only weights."""
        return False

    @property
    def interfaces(self) -> Mapping[str, Interface]:
        return {}

    @property
    def steps(self) -> Sequence[Step]:
        """What it computes, for the formats that have no comparison of their own."""
        return ()

    @property
    def asset_sums(self) -> Mapping[str, int]:
        """The CRC-32 of each file, such as a vocabulary, that those steps use."""
        return {}

    def damage(self, progress: Progress | None = None) -> list[str]:
        """The problems of its structure that would hurt its users."""
        return self.check_structure(progress).problems

    def own_changes(self, new: "ModelFile", *, interfaces_only: bool) -> list[Change] | None:
        """How another file differs, if the format can tell more of that than its interfaces, steps and weights do."""
        return None

    def describe(self) -> dict[str, Any]:
        """What it holds, as plain data. No values are read. `unlisted` says why some tensors are left out."""
        weights, unlisted = self._listable()
        tensors: dict[str, dict[str, Any]] = {
            key: {"dtype": dtype.name, "shape": shape, "bytes": weights.stored_bytes(key)}
            for key, (shape, dtype) in weights.outlines.items()
        }
        signatures = {
            name: {"inputs": _ports(one.inputs), "outputs": _ports(one.outputs)}
            for name, one in self.interfaces.items()
        }
        return {
            "kind": self.kind,
            "path": self.path,
            "metadata": dict(weights.metadata),
            "signatures": signatures,
            "bytes": sum(tensor["bytes"] for tensor in tensors.values()),
            "tensors": self._with_names(tensors),
        } | ({"unlisted": unlisted} if unlisted else {})

    def _listable(self) -> tuple[Weights, list[str]]:
        return self.weights, []

    def _with_names(self, tensors: dict[str, dict[str, Any]]) -> dict[str, dict[str, Any]]:
        names = self.names
        return {key: one | {"name": names[key]} if key in names else one for key, one in tensors.items()}


def named_axes(ports: Mapping[str, Port]) -> list[str]:
    terms = (term for port in ports.values() if isinstance(port.spec, TensorSpec) for term in port.spec._terms)
    return list(dict.fromkeys(term.name for term in terms if isinstance(term, Named)))


@contextmanager
def parsing(what: object, *errors: type[Exception]) -> Iterator[None]:
    """A library fails on a damaged file in many ways. Each becomes one line."""
    try:
        yield
    except Error:
        raise
    except _PARSING_ERRORS + errors as error:
        raise FormatError(f"{what} is truncated or damaged: {shortened(str(error) or type(error).__name__)}") from None


def _ports(ports: Mapping[str, Port]) -> dict[str, Any]:
    return {name: _port(port) for name, port in ports.items()}


def _port(port: Port) -> dict[str, Any]:
    spec, is_tensor = port.spec, isinstance(port.spec, TensorSpec)
    return {
        "annotation": annotation_text(spec) if is_tensor else str(spec),
        "dtype": spec.dtype.name if is_tensor and spec.dtype is not None else None,
        "shape": spec.shape.as_list() if is_tensor and spec.shape.rank is not None else None,
        "quantization": port.quantization and port.quantization._asdict(),
        "optional": port.is_optional,
    }
