"""`Weights`: the one way to the tensors of a file."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from functools import cached_property
from pathlib import Path
from types import MappingProxyType
from typing import TypeAlias

from tftypes._slices.boxes import Box, whole
from tftypes._slices.outlines import Outline
from tftypes._specs.tensor_spec import TensorSpec
from tftypes._text import suggestion
from tftypes._types.errors import FormatError
from tftypes._weights.arrays import Array, bytes_of
from tftypes._weights.errors import UnknownTensorError, UnsupportedError
from tftypes._weights.work import Progress, run_batches

# Small enough to stay in the processor's cache between a copy and its checksum.
CHUNK_BYTES = 2**22
_NAMES_COMPARED = 2000

# Gives a tensor as the `runs` of CHUNK_BYTES, each with its box and as raw items. It can be sent to another process.
Feed: TypeAlias = Callable[[], Iterator[tuple[Box, Array]]]
# Is shown a tensor's name, its dtype's, and some of its elements, from any thread.
Look: TypeAlias = Callable[[str, str, memoryview], object]


class Weights(ABC):
    """Named tensors, read on demand and from any thread.

    Attributes:
        prefix: What opens them again.
        metadata: The text that the file keeps beside them.
    """

    prefix: str
    metadata: Mapping[str, str] = MappingProxyType({})

    @property
    @abstractmethod
    def files(self) -> list[Path]:
        """The local files that hold them, with any index first."""

    @property
    @abstractmethod
    def outlines(self) -> Mapping[str, Outline]:
        """The shape and dtype of each."""

    def outline(self, name: str) -> Outline:
        if name not in self.outlines:
            raise unknown_tensor(self.prefix, name, self.outlines)
        return self.outlines[name]

    @abstractmethod
    def stored_bytes(self, name: str) -> int: ...

    @abstractmethod
    def read(self, name: str, box: Box | None = None) -> Array:
        """A new array, of all of a tensor or of a box inside it."""

    @abstractmethod
    def feed(self, name: str) -> Feed:
        """For a tensor whose elements have a fixed size. What it gave may be used only once it has ended."""

    def require_present(self, names: Iterable[str]) -> None:  # noqa: B027
        """Raise unless the files really hold all the bytes of these tensors. In most formats, opening has shown it."""

    @cached_property
    def specs(self) -> Mapping[str, TensorSpec]:
        return MappingProxyType({name: TensorSpec(*outline) for name, outline in self.outlines.items()})

    def slices(self, name: str) -> list[Box]:
        return [whole(self.outline(name).shape)]

    def verify(
        self, progress: Progress | None = None, *, skip: Collection[str] = (), look: Look | None = None
    ) -> list[str]:
        """Read every tensor but those to `skip`, and give a line for each cause of a failure."""

        def failures_in(names: list[str]) -> list[str]:
            problems = []
            for name in names:
                try:
                    for _, chunk in self.feed(name)():
                        if look:
                            look(name, self.outline(name).dtype.name, bytes_of(chunk).data)
                except UnsupportedError:
                    continue  # Its bytes are there, and nothing more could be said of them.
                except FormatError as error:
                    problems.append(str(error))
            return problems

        names = [name for name, (_, dtype) in self.outlines.items() if dtype.itemsize and name not in skip]
        jobs = [(name, self.stored_bytes(name)) for name in names]
        return list(dict.fromkeys(run_batches(failures_in, jobs, progress=progress)))

    def agrees_with(self, other: "Weights", name: str) -> bool:
        """Whether a tensor has the same bits in both."""
        if self.outline(name) != other.outline(name):
            return False
        if not self.outline(name).dtype.itemsize:
            return bool(self.read(name).tolist() == other.read(name).tolist())
        pairs = zip(self.feed(name)(), other.feed(name)(), strict=True)
        return all(ours.tobytes() == theirs.tobytes() for (_, ours), (_, theirs) in pairs)


def unknown_tensor(owner: str, name: object, names: Iterable[str]) -> UnknownTensorError:
    hint = ""
    if isinstance(name, str):  # Comparing it with every name could take minutes.
        names = list(names)
        hint = suggestion(name, ([known for known in names if name in known] or names)[:_NAMES_COMPARED])
    return UnknownTensorError(f"{owner} has no tensor named {name!r}{hint}")
