"""An open TensorBundle."""

from collections.abc import Collection, Iterable, Mapping
from functools import cached_property, lru_cache, partial
from pathlib import Path
from types import MappingProxyType
from typing import NamedTuple

from tftypes._bundle.index import Index, Piece
from tftypes._bundle.paths import data_path
from tftypes._bundle.ragged import check_variants, decode_strings
from tftypes._bundle.streams import OpenFiles, Source, check_sizes, read_bytes
from tftypes._schema.dtypes import OPAQUE_DTYPES
from tftypes._slices.boxes import Box, BoxTree, tiling_fault, whole
from tftypes._slices.outlines import Outline, outlines_of
from tftypes._specs.tensor_spec import TensorSpec
from tftypes._types.errors import BadValueError, FormatError
from tftypes._weights.arrays import Array
from tftypes._weights.base import Feed, Look, Weights
from tftypes._weights.work import Progress, run_batches

_TENSORS_KEPT_PARSED = 16


class _Stored(NamedTuple):
    outline: Outline
    pieces: list[Piece]
    tree: BoxTree


class Bundle(Weights):
    """Opening one reads only its index. Every read checks its checksums."""

    def __init__(self, prefix: str) -> None:
        self.prefix = prefix
        self.index = index = Index(prefix)

        @lru_cache(_TENSORS_KEPT_PARSED)
        def stored(name: str) -> _Stored:
            outline, pieces = index.tensor(name)
            return _Stored(outline, pieces, BoxTree([piece.box for piece in pieces]))

        self._stored = stored

    @property
    def files(self) -> list[Path]:
        count = self.index.shard_count
        return [Path(self.index.path), *(Path(data_path(self.prefix, shard, count)) for shard in range(count))]

    @cached_property
    def specs(self) -> Mapping[str, TensorSpec]:
        return MappingProxyType(self.index.specs())

    @cached_property
    def outlines(self) -> Mapping[str, Outline]:
        return outlines_of(self.specs)

    def outline(self, name: str) -> Outline:
        return self._stored(name).outline

    def slices(self, name: str) -> list[Box]:
        return [piece.box for piece in self._stored(name).pieces]

    def stored_bytes(self, name: str) -> int:
        return sum(piece.size for piece in self._stored(name).pieces)

    def pieces_to_read(self, name: str, box: Box | None = None) -> list[Piece]:
        """Those that touch the box, which they cover exactly once."""
        outline, pieces, tree = self._stored(name)
        touched = pieces if box is None else [pieces[at] for at, _ in tree.touching(box)]
        if fault := tiling_fault(whole(outline.shape) if box is None else box, [piece.box for piece in touched]):
            raise self.index.damage(name, fault)
        check_sizes(touched)
        return touched

    def read(self, name: str, box: Box | None = None) -> Array:
        from tftypes._bundle.arrays import assemble

        shape, dtype = self.outline(name)
        if dtype.name in OPAQUE_DTYPES:
            raise BadValueError(f"tensor {name!r} is a {dtype}, which only TensorFlow can give a value")
        return assemble(name, dtype, whole(shape) if box is None else box, self.pieces_to_read(name, box))

    def feed(self, name: str) -> Feed:
        from tftypes._bundle.arrays import chunks_of

        return partial(chunks_of, name, self.outline(name), self.pieces_to_read(name))

    def require_present(self, names: Iterable[str]) -> None:
        check_sizes(piece for name in names for piece in self.index.tensor(name)[1])

    def agrees_with(self, other: Weights, name: str) -> bool:
        """The checksums tell, unless it is sliced differently."""
        if not isinstance(other, Bundle) or self.outline(name) != other.outline(name):
            return super().agrees_with(other, name)
        ours, theirs = ({piece.box: piece.checksum for piece in one._stored(name).pieces} for one in (self, other))
        return ours == theirs if ours.keys() == theirs.keys() else super().agrees_with(other, name)

    def verify(
        self, progress: Progress | None = None, *, skip: Collection[str] = (), look: Look | None = None
    ) -> list[str]:
        """Read all but the bytes of the tensors in `skip`, and give one line for each problem.

        `look` is shown each chunk of fixed-size elements, from any thread, and may not keep it.
        """
        problems = []
        present: list[tuple[str, Piece]] = []
        for name in self.index.names():
            try:
                outline, pieces = self.index.tensor(name)
            except FormatError as error:
                problems.append(str(error))
                continue
            if fault := tiling_fault(whole(outline.shape), [piece.box for piece in pieces]):
                problems.append(str(self.index.damage(name, fault)))
            for piece in pieces:
                try:
                    check_sizes([piece])
                    present.append((outline.dtype.name, piece))
                except FormatError as error:
                    problems.append(str(error))
        try:
            check_sizes(piece for _, piece in present)
        except FormatError as error:
            return [*problems, str(error)]
        present.sort(key=lambda job: (job[1].shard, job[1].offset))
        jobs = [(job, job[1].size) for job in present if job[1].name not in skip]
        return problems + run_batches(partial(damage_in, look=look), jobs, progress=progress)


def damage_in(pieces: list[tuple[str, Piece]], look: Look | None = None) -> list[str]:
    """What is wrong with the bytes of these pieces, each given with the name of its dtype."""
    problems = []
    with OpenFiles() as files:
        for dtype, piece in pieces:
            try:
                if dtype == "string":
                    decode_strings(piece, read_bytes(piece, files))
                elif dtype in OPAQUE_DTYPES:
                    check_variants(piece, read_bytes(piece, files))
                else:
                    source = Source(piece, files)
                    for chunk in source.chunks():
                        if look is not None:
                            look(piece.name, dtype, chunk)
                    source.finish()
            except FormatError as error:
                problems.append(str(error))
    return problems
