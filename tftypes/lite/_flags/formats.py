"""Reads and writes a flag message's binary and text forms."""

import re
from collections.abc import Iterator
from typing import Any

from google.protobuf import text_format, unknown_fields
from google.protobuf.message import DecodeError

from tftypes._text import quoted, shortened, suggestion
from tftypes._types.errors import FormatError
from tftypes.lite._flags.enums import AMBIGUOUS_INT8
from tftypes.lite._wording import code_points

MAX_FLAGS_BYTES = 2 * 1024 * 1024

_CONTROL_BYTE = re.compile(rb"[\x00-\x08\x0e-\x1f]")


def parse_bytes(kind: Any, content: bytes) -> Any:
    _refuse_large(content)
    try:
        message = kind.FromString(content)
    except (DecodeError, UnicodeDecodeError):
        raise FormatError(f"not a binary {kind.DESCRIPTOR.name} message") from None
    for part in _parts(message):
        for field, value in part.ListFields():
            # proto2 does not check its strings, and hands over a bad one as bytes.
            if field.type == field.TYPE_STRING and any(isinstance(item, bytes) for item in _items(value)):
                raise FormatError(f"{field.name} is not valid UTF-8")
    return message


def parse_text(kind: Any, text: str | bytes) -> Any:
    _refuse_large(text)
    if isinstance(text, bytes):
        try:
            text = text.decode()
        except UnicodeDecodeError as error:
            line = error.object.count(b"\n", 0, error.start) + 1
            raise FormatError(f"line {line}: not UTF-8 text") from None
    lines = re.split(r"\r\n|\r|\n", text.removeprefix("\ufeff"))
    last_read = 0

    def read() -> Iterator[str]:
        nonlocal last_read
        for line in lines:
            last_read += 1
            yield line

    try:
        return text_format.ParseLines(read(), kind())  # type: ignore[attr-defined, unused-ignore]
    except (text_format.ParseError, ValueError, TypeError, OverflowError) as error:
        number = min(getattr(error, "GetLine", lambda: None)() or last_read, len(lines))
        raise FormatError(f"line {number}: {_cause(kind, str(error), lines[number - 1])}") from None


def parse_either(kind: Any, content: bytes) -> Any:
    """The old command took either form in a file of any name."""
    try:
        return parse_text(kind, content)
    except FormatError as text_error:
        _refuse_large(content)
        looks_binary = _CONTROL_BYTE.search(content)
        try:
            message = parse_bytes(kind, content)
        except FormatError as binary_error:
            raise (FormatError(f"not UTF-8 text, and {binary_error}") if looks_binary else text_error) from None
        # A mistyped text can happen to be a valid run of unknown binary fields.
        if not looks_binary and unknown_numbers(message):
            raise
        return message


def to_text(message: Any) -> str:
    text = text_format.MessageToString(message, as_utf8=True)
    text = re.sub(r"(?m)^( *\w+): PLAIN_INT8$", r"\1: 18", text)
    return text + "".join(f"# {name} is kept in the binary form only\n" for name in unknown_numbers(message))


def unknown_numbers(message: Any) -> list[str]:
    """The fields, and the enum values, that are newer than our schema."""
    found = (
        f"field {field.field_number} of {part.DESCRIPTOR.name}"
        for part in _parts(message)
        for field in unknown_fields.UnknownFieldSet(part)  # type: ignore[attr-defined, unused-ignore]
    )
    return list(dict.fromkeys(found))


def _refuse_large(content: str | bytes) -> None:
    if len(content) > MAX_FLAGS_BYTES:
        raise FormatError(f"flags are limited to {MAX_FLAGS_BYTES} bytes")


def _parts(message: Any) -> Iterator[Any]:
    yield message
    for field, value in message.ListFields():
        if field.message_type:
            for item in _items(value):
                yield from _parts(item)


def _items(value: Any) -> list[Any]:
    return list(value) if hasattr(value, "extend") else [value]


def _cause(kind: Any, reported: str, line: str) -> str:
    cause = re.sub(r"^\d+(:\d+)? : ", "", reported).removeprefix(f"'{line}': ")
    if cause.endswith("has no value named INT8."):
        return AMBIGUOUS_INT8
    pool = kind.DESCRIPTOR.file.pool
    if found := re.fullmatch(r'Message type "([\w.]+)" has no field named "(.*)"\.', cause):
        owner = pool.FindMessageTypeByName(found[1])
        return f"{owner.name} has no field {quoted(found[2])}{suggestion(found[2], list(owner.fields_by_name))}"
    if found := re.fullmatch(r'Enum type "([\w.]+)" has no value named (.*)\.', cause):
        owner = pool.FindEnumTypeByName(found[1])
        return f"{owner.name} has no value {quoted(found[2])}{suggestion(found[2], list(owner.values_by_name))}"
    strange = [character for character in line if not character.isascii()]
    return shortened(cause) + (f" (the line holds {code_points(strange)})" if strange else "")
