"""What `Optional.of` and `Optional.empty` give."""

from typing import Any, NoReturn

from tftypes._types.containers import Optional
from tftypes._types.errors import BadValueError, ConversionError

Optional.of.__module__ = Optional.empty.__module__ = "tftypes"  # What pickles name.


class Present:
    """An optional that holds a value."""

    __slots__ = ("_value",)

    def __init__(self, value: Any) -> None:
        if value is None:
            raise ConversionError("an Optional never holds None: use Optional.empty(spec)")
        self._value = value

    def has_value(self) -> bool:
        return True

    def get_value(self) -> Any:
        return self._value

    def __reduce__(self) -> tuple[Any, ...]:
        return Optional.of, (self._value,)

    def __repr__(self) -> str:
        return f"Optional.of({self._value!r})"


class Absent:
    """An optional that holds nothing, and has the spec of what it would hold."""

    __slots__ = ("element_spec",)

    def __init__(self, spec: Any) -> None:
        from tftypes._specs.spec_of import spec_of

        if spec is None:
            raise ConversionError("Optional.empty needs the spec of the value that is absent, not None")
        self.element_spec = spec_of(spec)

    def has_value(self) -> bool:
        return False

    def get_value(self) -> NoReturn:
        raise BadValueError("the Optional is empty: ask has_value() first")

    def __reduce__(self) -> tuple[Any, ...]:
        return Optional.empty, (self.element_spec,)

    def __repr__(self) -> str:
        return f"Optional.empty({self.element_spec!r})"
