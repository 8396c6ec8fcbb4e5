"""The stored forms of strings and variants, whose elements vary in size and whose checksums follow their own rules."""

import itertools
import struct
from collections.abc import Sequence

from tftypes._bundle.encoding import extend_crc, masked
from tftypes._bundle.index import Piece
from tftypes._bundle.streams import mismatch
from tftypes._schema.varints import read_varint, varint
from tftypes._slices.boxes import volume
from tftypes._types.errors import FormatError

_CHECKSUM = struct.Struct("<I")


def encode_strings(strings: Sequence[bytes]) -> tuple[bytes, int]:
    """The stored bytes, and the checksum for their entry."""
    lengths = list(map(len, strings))
    crc = _lengths_crc(lengths)
    rest = b"".join([_CHECKSUM.pack(masked(crc)), *strings])
    return b"".join(map(varint, lengths)) + rest, masked(extend_crc(crc, rest))


def decode_strings(piece: Piece, content: bytes) -> list[bytes]:
    count = at = volume(piece.box)
    lengths = list(content[:count])
    if not content[:count].isascii():  # Some length takes more than one byte.
        at = 0
        for element in range(count):
            lengths[element], at = _length(piece, content, at)
    if at + _CHECKSUM.size + sum(lengths) != len(content):
        raise piece.damage("the lengths of its strings do not add up to its size")
    crc = _lengths_crc(lengths)
    if _CHECKSUM.unpack_from(content, at) != (masked(crc),):
        raise mismatch(piece)
    if masked(extend_crc(crc, memoryview(content)[at:])) != piece.checksum:
        raise mismatch(piece)
    edges = itertools.accumulate(lengths, initial=at + _CHECKSUM.size)
    return [content[start:stop] for start, stop in itertools.pairwise(edges)]


def check_variants(piece: Piece, content: bytes) -> None:
    crc = at = 0
    for _ in range(volume(piece.box)):
        length, start = _length(piece, content, at)
        at = start + length + _CHECKSUM.size
        if at > len(content):
            raise piece.damage("an element runs past the end of its data")
        crc = extend_crc(extend_crc(crc, struct.pack("<Q", length)), content[start : start + length])
        stored = content[start + length : at]
        if stored != _CHECKSUM.pack(masked(crc)):
            raise mismatch(piece)
        crc = extend_crc(crc, stored)
    if at != len(content) or masked(crc) != piece.checksum:
        raise mismatch(piece)


def _length(piece: Piece, content: bytes, at: int) -> tuple[int, int]:
    try:
        return read_varint(content, at)
    except FormatError as error:
        raise piece.damage(str(error)) from None


def _lengths_crc(lengths: list[int]) -> int:
    """Lengths count as 4 bytes each, or as 8 where they need more."""
    if max(lengths, default=0) < 2**32:
        return extend_crc(0, struct.pack(f"<{len(lengths)}I", *lengths))
    return extend_crc(0, b"".join(length.to_bytes(4 if length < 2**32 else 8, "little") for length in lengths))
