"""An immutable, typed view of one protocol buffer message: the base of every class of flags."""

import operator
import struct
from collections.abc import Iterable, Mapping
from typing import Any, ClassVar, Generic, NoReturn, Self, TypeVar, dataclass_transform, overload

from tftypes._files.paths import StrPath, local_path
from tftypes._schema import load
from tftypes._text import quoted, shortened, suggestion
from tftypes._types.errors import FormatError
from tftypes.lite._errors import FlagsError
from tftypes.lite._flags import formats
from tftypes.lite._flags.enums import AMBIGUOUS_INT8, FileFormat, IODataType

Read = TypeVar("Read")
Given = TypeVar("Given")

_ENUMS: dict[str, type[FileFormat | IODataType]] = {"FileFormat": FileFormat, "IODataType": IODataType}
_CLASSES: dict[str, type["Message"]] = {}


class Field(Generic[Read, Given]):
    """A field that reads as `Read`, and is given to the constructor as `Given`, or as None to leave it unset."""

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    @overload
    def __get__(self, flags: None, owner: type) -> Self: ...
    @overload
    def __get__(self, flags: "Message", owner: type) -> Read: ...
    def __get__(self, flags: "Message | None", owner: type) -> object:
        return self if flags is None else _read(flags._proto, self._name)

    # Type checkers take the constructor's parameter types from this method.
    def __set__(self, flags: "Message", value: Given | None) -> None:
        raise AttributeError("flags cannot be changed: use replace()")


Plain = Field[Read, Read]
Repeated = Field[tuple[Read, ...], Iterable[Read]]
DataType = Field[IODataType, IODataType | str]


@dataclass_transform(kw_only_default=True, frozen_default=True, eq_default=False)
class Message:
    """What every class of flags can do. A field that is unset reads as its default; `has` tells the two apart."""

    __slots__ = ("_proto",)
    _kind: ClassVar[Any]
    _proto: Any

    def __init_subclass__(cls, proto: str) -> None:
        cls._kind = operator.attrgetter(proto)(load("lite_flags"))
        _CLASSES[cls._kind.DESCRIPTOR.name] = cls

    def __init__(self, **fields: Any) -> None:
        object.__setattr__(self, "_proto", _filled(self._kind(), fields))

    @classmethod
    def _of(cls, proto: Any) -> Self:
        flags = object.__new__(cls)
        object.__setattr__(flags, "_proto", proto)
        return flags

    @classmethod
    def from_bytes(cls, content: bytes) -> Self:
        """Read the binary form, keeping fields that this version does not know. Raises `FormatError`."""
        return cls._of(formats.parse_bytes(cls._kind, content))

    @classmethod
    def from_text(cls, text: str | bytes) -> Self:
        """Read protobuf's text form. Raises `FormatError`, with the line."""
        return cls._of(formats.parse_text(cls._kind, text))

    @classmethod
    def from_file(cls, path: StrPath) -> Self:
        """Read a file in either form. Raises `FormatError`."""
        with open(local_path(path, "a file of flags"), "rb") as file:
            content = file.read(formats.MAX_FLAGS_BYTES + 1)
        try:
            return cls._of(formats.parse_either(cls._kind, content))
        except FormatError as error:
            raise FormatError(f"{path}: {error}") from None

    def to_bytes(self) -> bytes:
        """The binary form, which TensorFlow's own message reads."""
        content: bytes = self._proto.SerializeToString(deterministic=True)
        return content

    def to_text(self) -> str:
        """The text form, which TensorFlow's own message reads."""
        return formats.to_text(self._proto)

    def has(self, field: str) -> bool:
        """Whether the field was set, even to its default. A repeated field is set when it is not empty."""
        _descriptor(self._proto, field)
        value = getattr(self._proto, field)
        return bool(value if hasattr(value, "extend") else self._proto.HasField(field))

    def replace(self, **fields: Any) -> Self:
        """A copy with these fields changed; None unsets one. Takes TensorFlow's newer fields too."""
        proto = self._kind()
        proto.CopyFrom(self._proto)
        return self._of(_filled(proto, fields))

    def __setattr__(self, name: str, value: object) -> NoReturn:
        raise AttributeError("flags cannot be changed: use replace()")

    def __delattr__(self, name: str) -> NoReturn:
        raise AttributeError("flags cannot be changed: use replace()")

    def __eq__(self, other: object) -> bool:
        return self.to_bytes() == other.to_bytes() if isinstance(other, type(self)) else NotImplemented

    def __hash__(self) -> int:
        return hash(self.to_bytes())

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self).from_bytes, (self.to_bytes(),)

    def __repr__(self) -> str:
        fields = (f"{field.name}={_shown(_read(self._proto, field.name))}" for field, _ in self._proto.ListFields())
        return f"{type(self).__qualname__}({', '.join(fields)})"


def changed(flags: Message) -> dict[str, Any]:
    """The fields that are set to something other than their default, the newer ones included."""
    return {
        field.name: _read(flags._proto, field.name)
        for field, value in flags._proto.ListFields()
        if field.message_type or hasattr(value, "extend") or value != field.default_value
    }


def unknown_numbers(flags: Message) -> list[str]:
    return formats.unknown_numbers(flags._proto)


def _shown(value: object) -> str:
    return f"{type(value).__name__}.{value.name}" if isinstance(value, FileFormat | IODataType) else repr(value)


def _descriptor(proto: Any, name: str) -> Any:
    fields = proto.DESCRIPTOR.fields_by_name
    if name not in fields:
        raise FlagsError(f"{proto.DESCRIPTOR.name} has no field {quoted(name)}{suggestion(name, list(fields))}")
    return fields[name]


def _read(proto: Any, name: str) -> Any:
    field, value = _descriptor(proto, name), getattr(proto, name)
    if name == "shape":
        return tuple(value.dims) if proto.HasField(name) and not value.unknown_rank else None
    if hasattr(value, "extend"):
        return tuple(_typed(field, item) for item in value)
    return _typed(field, value)


def _typed(field: Any, value: Any) -> Any:
    if field.message_type:
        kind = _CLASSES.get(field.message_type.name)
        return kind._of(value) if kind else formats.to_text(value)
    if field.enum_type:
        return _ENUMS.get(field.enum_type.name, int)(value)
    return _shortest(value) if field.type == field.TYPE_FLOAT else value


def _shortest(single: float) -> float:
    """The shortest decimal that is the same float32, so that 0.1 reads back as 0.1."""
    for digits in range(1, 10):
        decimal = float(f"{single:.{digits}g}")
        if abs(decimal) < 3.4e38 and struct.unpack("f", struct.pack("f", decimal))[0] == single:
            return decimal
    return single


def _filled(proto: Any, fields: Mapping[str, Any]) -> Any:
    for name, value in fields.items():
        field = _descriptor(proto, name)
        proto.ClearField(name)
        if value is not None:
            try:
                _write(proto, field, value)
            except (TypeError, ValueError, OverflowError) as error:
                given = shortened(repr(value))
                raise FlagsError(f"{proto.DESCRIPTOR.name}.{name} cannot be {given}: {error}") from None
    return proto


def _write(proto: Any, field: Any, value: Any) -> None:
    target = getattr(proto, field.name)
    if field.name == "shape":
        target.SetInParent()
        if getattr(value, "rank", 0) is None:
            target.unknown_rank = True
        else:
            target.dims.extend([-1 if size is None else operator.index(size) for size in value])
    elif hasattr(target, "extend"):
        if isinstance(value, str | Message):
            raise TypeError("it takes a list")
        target.extend([_raw(field, item) for item in value])
    elif field.message_type:
        target.SetInParent()
        target.CopyFrom(_raw(field, value))
    else:
        setattr(proto, field.name, _raw(field, value))


def _raw(field: Any, value: Any) -> Any:
    if field.message_type:
        if not isinstance(value, Message) or value._kind.DESCRIPTOR is not field.message_type:
            raise TypeError(f"it takes {field.message_type.name}")
        return value._proto
    if field.enum_type and isinstance(value, str):
        names = field.enum_type.values_by_name
        if value not in names:
            raise ValueError(AMBIGUOUS_INT8 if value == "INT8" else f"no such value{suggestion(value, list(names))}")
        return names[value].number
    if field.enum_type and isinstance(value, FileFormat | IODataType) and type(value).__name__ != field.enum_type.name:
        raise TypeError(f"it takes {field.enum_type.name}")
    return value
