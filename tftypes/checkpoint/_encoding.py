"""The small encodings that a checkpoint's files share: varints, masked checksums and the keys of slices."""

from collections.abc import Callable, Iterable
from typing import Any

import google_crc32c

from tftypes._types.errors import FormatError

extend_crc: Callable[[int, Any], int] = google_crc32c.extend

_MASK_DELTA = 0xA282EAD8
_MAX_VARINT_BYTES = 10


def masked(crc: int) -> int:
    """A checksum as it is stored. Plain CRCs are weak on data that holds CRCs."""
    return ((crc >> 15 | crc << 17) + _MASK_DELTA) & 0xFFFFFFFF


def varint(number: int) -> bytes:
    encoded = bytearray()
    while number > 0x7F:
        encoded.append(number & 0x7F | 0x80)
        number >>= 7
    encoded.append(number)
    return bytes(encoded)


def read_varint(content: bytes, at: int) -> tuple[int, int]:
    """The number that starts at a position, and the position after it."""
    number = 0
    for count, byte in enumerate(content[at : at + _MAX_VARINT_BYTES]):
        number |= (byte & 0x7F) << 7 * count
        if byte < 0x80:
            return number, at + count + 1
    raise FormatError("a number is cut short or too long")


def name_key(name: str) -> bytes:
    return name.encode("utf-8", "surrogateescape")


def slice_key(name: str, extents: Iterable[tuple[int, int]]) -> bytes:
    """The key of one slice's entry. It sorts before every name."""
    numbers = [_ordered(number) for extent in extents for number in extent]
    escaped = b"\x00\xff".join(part.replace(b"\xff", b"\xff\x00") for part in name_key(name).split(b"\x00"))
    rank = bytes([1, len(numbers) // 2]) if numbers else b"\x00"
    return b"".join([b"\x00", escaped, b"\x00\x01", rank, *numbers])


def _ordered(number: int) -> bytes:
    """A signed number, in bytes that sort as the numbers do."""
    size = (~number if number < 0 else number).bit_length() // 7 + 1
    complement, marker = number & (1 << 8 * size) - 1, (1 << size) - 1 << 7 * size
    return (complement ^ marker).to_bytes(size)
