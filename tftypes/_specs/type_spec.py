"""`TypeSpec`: the base of all specs, which compares two of one class argument by argument."""

import dataclasses
from collections.abc import Callable, Iterable
from typing import Any, Self

from tftypes._specs.dtype_algebra import common_rule, is_subrule, merge_rules
from tftypes._specs.dtype_rule import DTypeRule
from tftypes._specs.shape import TensorShape
from tftypes._specs.structure import Leaf, Path, frozen, map_nest
from tftypes._types.errors import ConversionError, MismatchError
from tftypes._types.hooks import hook


class TypeSpec(Leaf):
    """Describes a value without holding it.

    To add a spec of your own, subclass this as a frozen dataclass, or define `arguments`. Shapes and specs among the
    arguments, nested or not, are compared and merged as such; the other arguments must be equal. A value names its
    spec through a `__type_spec__()` method.
    """

    __module__ = "tftypes"
    __slots__ = ()

    def arguments(self) -> tuple[Any, ...]:
        """The positional arguments from which the class makes this spec again."""
        if not dataclasses.is_dataclass(self):
            raise NotImplementedError(f"{type(self).__name__} must be a dataclass, or define arguments()")
        return tuple(getattr(self, field.name) for field in dataclasses.fields(self) if field.init)

    def is_compatible_with(self, other: object) -> bool:
        """Whether some value could fit both this spec and the other. A value or an annotation stands for its spec."""
        try:
            self.merge_with(other)
        except (MismatchError, ConversionError):
            return False
        return True

    def is_subtype_of(self, other: object) -> bool:
        """Whether this spec says all that the other does. An annotation or a framework's spec stands for ours."""
        spec = _as_our_spec(other)
        return isinstance(spec, TypeSpec) and self._is_subtype(spec)

    def merge_with(self, other: object) -> Self:
        """The spec that says all that both do. A value or an annotation stands for its spec.

        Raises:
            MismatchError: The two are not compatible.
        """
        spec = as_spec(other)
        merged: Any = self._merge(spec) if isinstance(spec, TypeSpec) else None
        if merged is None and isinstance(spec, TypeSpec):
            merged = spec._absorb(self)
        if merged is None:
            raise MismatchError(f"{self!r} is not compatible with {spec!r}")
        return merged  # type: ignore[no-any-return]

    def most_specific_common_supertype(self, others: Iterable[object]) -> Self | None:
        """The spec that says only what this one and all the others do, or None if they are too unlike."""
        if isinstance(_as_our_spec(others), TypeSpec):
            raise ConversionError("most_specific_common_supertype takes a list of specs: put one spec in brackets")
        specs = [_as_our_spec(other) for other in others]
        return self._supertype(specs) if all(isinstance(spec, TypeSpec) for spec in specs) else None

    def _is_subtype(self, other: "TypeSpec") -> bool:
        return self._combine(_require_subtype, [other]) is not None

    def _supertype(self, others: "list[TypeSpec]") -> Self | None:
        return self._combine(_common, others)

    def _merge(self, other: "TypeSpec") -> "TypeSpec | None":
        return self._combine(_merged, [other])

    def _absorb(self, other: "TypeSpec") -> "TypeSpec | None":
        """The merge with a spec of another class, which did not know this one."""
        return None

    def _parts(self) -> tuple[Any, ...]:
        """`arguments`, in the form that is compared."""
        return self.arguments()

    def _combine(self, combine: Callable[..., Any], others: "list[TypeSpec]") -> Self | None:
        if any(type(other) is not type(self) for other in others):
            return None
        try:
            parts = map_nest(combine, self._parts(), *[other._parts() for other in others], is_leaf=_is_rule)
        except MismatchError:
            return None
        return type(self)(*parts)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, TypeSpec):
            return NotImplemented
        return type(other) is type(self) and frozen(self._parts()) == frozen(other._parts())

    def __hash__(self) -> int:
        return hash((type(self), frozen(self._parts())))

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(map(repr, self.arguments()))})"


def as_spec(thing: object) -> Any:
    """`spec_of`, which knows every subclass, and so lies above this module."""
    return thing if isinstance(thing, TypeSpec) else hook("spec_of")(thing)


def _as_our_spec(thing: object) -> Any:
    """The spec of an annotation or of a framework's spec. Anything else stays as it is."""
    is_described = not isinstance(thing, TypeSpec | list) and hook("describes_values")(thing)
    return as_spec(thing) if is_described else thing


def _is_rule(part: object) -> bool:
    return isinstance(part, DTypeRule)


def _or_mismatch(result: Any) -> Any:
    if result is None or result is False:
        raise MismatchError
    return result


def _require_subtype(path: Path, part: Any, other: Any) -> Any:
    if isinstance(part, TypeSpec | TensorShape):
        _or_mismatch(isinstance(other, TypeSpec | TensorShape) and part.is_subtype_of(other))  # type: ignore[arg-type]
    else:
        _or_mismatch(is_subrule(part, other) if isinstance(part, DTypeRule) else bool(part == other))
    return part


def _merged(path: Path, part: Any, other: Any) -> Any:
    if isinstance(part, TypeSpec | TensorShape):
        return part.merge_with(other)
    if isinstance(part, DTypeRule):
        return _or_mismatch(merge_rules(part, other))
    _or_mismatch(bool(part == other))
    return part


def _common(path: Path, part: Any, *others: Any) -> Any:
    if isinstance(part, TypeSpec | TensorShape):
        return _or_mismatch(part.most_specific_common_supertype(others))
    if isinstance(part, DTypeRule):
        return _or_mismatch(common_rule([part, *others]))
    _or_mismatch(all(part == other for other in others))
    return part
