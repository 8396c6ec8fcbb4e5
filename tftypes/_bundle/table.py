"""The sorted table that an index file is: checksummed blocks of records, a block that lists them, and a footer."""

import io
import math
import operator
import os
import struct
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import BinaryIO

from tftypes._bundle.encoding import extend_crc, masked
from tftypes._schema.varints import read_varint, varint
from tftypes._types.errors import FormatError

MAX_INDEX_BYTES = 2**30
# How much larger than the file its keys and values may be, once decompressed and with shared prefixes written out.
MAX_EXPANSION = 256

_MAGIC = bytes.fromhex("57fb808b247547db")
_FOOTER_BYTES = 48
_TRAILER_BYTES = 5
_AFTER_RECORDS = b"\xff" * 3  # Like the start of a long record, so that only those need ask where the end is.
_PLAIN, _SNAPPY = 0, 1
_MAX_SNAPPY_RATIO = 22  # Its best is 64 bytes from 3.
# TensorFlow's settings, so that we write the bytes that it would.
_BLOCK_BYTES = 262_144
_RESTART_INTERVAL = 16

_number = int.from_bytes


def has_footer(file: BinaryIO) -> bool:
    """Whether the file ends as a table does."""
    size = file.seek(0, os.SEEK_END)
    file.seek(max(size - len(_MAGIC), 0))
    return size >= _FOOTER_BYTES and file.read() == _MAGIC


def read_table(file: BinaryIO) -> tuple[list[bytes], list[bytes]]:
    """The keys in order, and their values."""
    if not has_footer(file):
        raise FormatError("it does not end as a checkpoint's index does, so it is cut short or is another kind of file")
    if file.tell() > MAX_INDEX_BYTES:
        raise FormatError(f"it is past the limit of {MAX_INDEX_BYTES:,} bytes for an index")
    file.seek(0)
    content = file.read()
    footer = content[-_FOOTER_BYTES:]
    _, _, at = _handle(footer, 0)
    offset, size, _ = _handle(footer, at)
    allowance = MAX_EXPANSION * len(content)
    handles: list[bytes] = []
    _read_block(_block(content, offset, size), [], handles, allowance)

    keys: list[bytes] = []
    values: list[bytes] = []
    end = 0
    for handle in handles:
        offset, size, _ = _handle(handle, 0)
        if offset < end:
            raise FormatError("its blocks overlap")
        end = offset + size + _TRAILER_BYTES
        allowance = _read_block(_block(content, offset, size), keys, values, allowance)
    if not all(map(operator.lt, keys, keys[1:])):
        raise FormatError("its keys are out of order or repeated")
    return keys, values


def _handle(content: bytes, at: int) -> tuple[int, int, int]:
    offset, at = read_varint(content, at)
    return offset, *read_varint(content, at)


def _block(content: bytes, offset: int, size: int) -> bytes:
    end = offset + size
    if end + _TRAILER_BYTES > len(content) - _FOOTER_BYTES:
        raise FormatError(f"the block at byte {offset} runs past the end of the file")
    block = content[offset:end]
    compression, checksum = struct.unpack_from("<BI", content, end)
    if _block_checksum(block, compression) != checksum:
        raise FormatError(f"the block at byte {offset} does not match its checksum")
    if compression == _PLAIN:
        return block
    if compression != _SNAPPY:
        raise FormatError(f"the block at byte {offset} has the unknown compression {compression}")
    import cramjam

    if read_varint(block, 0)[0] > _MAX_SNAPPY_RATIO * size:
        raise FormatError(f"the block at byte {offset} claims more bytes than it can hold")
    try:
        return bytes(cramjam.snappy.decompress_raw(block))
    except cramjam.DecompressionError:
        raise FormatError(f"the block at byte {offset} cannot be decompressed") from None


def _block_checksum(block: bytes, compression: int) -> int:
    return masked(extend_crc(extend_crc(0, block), bytes([compression])))


def _read_block(block: bytes, keys: list[bytes], values: list[bytes], allowance: int) -> int:
    """Append the block's records. Gives what is left of the allowance of bytes."""
    end = len(block) - 4 - 4 * int.from_bytes(block[-4:], "little")
    stream, key = io.BytesIO(block[: max(end, 0)] + _AFTER_RECORDS), b""
    read = stream.read  # This loop is most of the time that opening takes, and reading is quicker than slicing.
    with suppress(ValueError):  # After a record that runs past the end, three bytes are not left.
        while True:
            kept, fresh, size = read(3)
            if kept > 0x7F or fresh > 0x7F or size > 0x7F:
                if (at := stream.tell() - 3) == end:
                    return allowance - len(block)
                kept, at = read_varint(block, at)
                fresh, at = read_varint(block, at)
                size, at = read_varint(block, at)
                if stream.seek(at) + fresh + size > end:
                    break
            allowance -= kept
            if kept > len(key) or allowance < 0:
                break
            key = key[:kept] + read(fresh)
            keys.append(key)
            values.append(read(size))
    if allowance < 0:
        raise FormatError(f"its keys are past the limit of {MAX_EXPANSION} times the size of the file")
    raise FormatError("a record does not fit in its block")


def encode_table(records: Sequence[tuple[bytes, bytes]]) -> bytes:
    """The file for records that are sorted by key."""
    file = bytearray()

    def append(content: bytes) -> bytes:
        handle = varint(len(file)) + varint(len(content))
        file.extend(content + struct.pack("<BI", _PLAIN, _block_checksum(content, _PLAIN)))
        return handle

    listing, done = [], 0
    while done < len(records):
        block, count = _encode_block(
            map(records.__getitem__, range(done, len(records))), _RESTART_INTERVAL, _BLOCK_BYTES
        )
        done += count
        last = records[done - 1][0]
        listing.append(
            (_successor(last) if done == len(records) else _separator(last, records[done][0]), append(block))
        )
    handles = append(_encode_block([], 1)[0]) + append(_encode_block(listing, 1)[0])
    return bytes(file) + handles.ljust(_FOOTER_BYTES - len(_MAGIC), b"\0") + _MAGIC


def _encode_block(
    records: Iterable[tuple[bytes, bytes]], restart_interval: int, limit: float = math.inf
) -> tuple[bytes, int]:
    """A block of the records, up to the one with which it reaches the limit of bytes, and how many those are."""
    content, restarts = bytearray(), [0]
    count, previous, room = 0, b"", limit - 8
    for key, value in records:
        kept = 0
        if count % restart_interval:
            kept = _shared_length(previous, key)
        elif count:
            restarts.append(len(content))
            room -= 4
        fresh, size = len(key) - kept, len(value)
        if kept < 0x80 and fresh < 0x80 and size < 0x80:
            content.extend((kept, fresh, size))
        else:
            content += varint(kept) + varint(fresh) + varint(size)
        content += key[kept:] + value
        count, previous = count + 1, key
        if len(content) >= room:
            break
    return bytes(content) + struct.pack(f"<{len(restarts) + 1}I", *restarts, len(restarts)), count


def _shared_length(first: bytes, second: bytes) -> int:
    if len(first) != len(second):
        first, second = first[: len(second)], second[: len(first)]
    return len(first) - ((_number(first) ^ _number(second)).bit_length() + 7 >> 3)


def _separator(last: bytes, following: bytes) -> bytes:
    """A short key from `last` up to, but not including, `following`."""
    at = _shared_length(last, following)
    return last[:at] + bytes([last[at] + 1]) if at < len(last) and last[at] + 1 < following[at] else last


def _successor(key: bytes) -> bytes:
    """A short key that is not below this one."""
    at = len(key) - len(key.lstrip(b"\xff"))
    return key[:at] + bytes([key[at] + 1]) if at < len(key) else key
