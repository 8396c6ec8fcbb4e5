"""Changes in how a model is called, between two formats or within one."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from tftypes._formats.diff.structures import Role, compare
from tftypes._formats.model_file import ONLY, UNRECORDED, Change, Interface, Port
from tftypes._renames import numbered
from tftypes._sizes.terms import Named
from tftypes._specs.tensor_spec import TensorSpec
from tftypes._text import listed
from tftypes._types.errors import BadValueError

_DEFAULT = "serving_default"


class Gap(NamedTuple):
    """Something that could break a caller, and was not compared."""

    message: str
    do_samples_tell: bool = True


def interface_changes(
    old: Mapping[str, Interface], new: Mapping[str, Interface], notes: list[str], *, is_one_format: bool
) -> Iterator[Change | Gap]:
    if ONLY in old or ONLY in new:
        before, after = old[usual_signature(old)], new[usual_signature(new)]
        yield from _changes(before, after, "", notes, is_one_format)
        if others := [name for name, one in old.items() if one != before]:
            yield Gap(f"the new format has one signature, so these were not compared: {listed(others)}", False)
        return
    for name, interface in old.items():
        if name in new:
            yield from _changes(interface, new[name], f"signature {name!r}, ", notes, is_one_format)
        elif not is_one_format and any(old[kept] == interface for kept in old.keys() & new.keys()):
            yield Change(False, f"signature {name!r}", "removed, but one just like it is kept")
        else:
            yield Change(True, f"signature {name!r}", "removed")
    yield from (Change(False, f"signature {name!r}", "added") for name in new if name not in old)


def usual_signature(interfaces: Mapping[str, Interface]) -> str:
    if len(interfaces) > 1 and _DEFAULT not in interfaces:
        raise BadValueError(f"there is no telling which of the signatures {listed(interfaces)} to compare")
    return _DEFAULT if _DEFAULT in interfaces else next(iter(interfaces))


def _changes(
    old: Interface, new: Interface, start: str, notes: list[str], is_one_format: bool
) -> Iterator[Change | Gap]:
    sides: dict[Role, tuple[Mapping[str, Port], Mapping[str, Port], bool, bool]] = {
        "input": (old.inputs, new.inputs, old.takes_by_position, new.takes_by_position),
        "output": (old.outputs, new.outputs, old.gives_by_position, new.gives_by_position),
    }
    for role, (before, after, was_positional, is_positional) in sides.items():
        # In another format, the names that no caller of one of them ever sees cannot have been kept.
        ignores_names = was_positional or (is_positional and not is_one_format)
        # Keras takes a dict in place of a list of inputs, and a lone input bare.
        is_forgiven = role == "input" and (is_positional or len(before) == 1)
        if is_one_format and was_positional != is_positional and not is_forgiven:
            ways = "name", "position"
            yield Change(True, f"{start}{role}s", f"go by {ways[is_positional]}, and went by {ways[was_positional]}")
        pairs = paired_ports(before, after, by_position=was_positional and is_positional and is_one_format)
        for name, port in before.items():
            place = f"{start}{role} {name!r}"
            if name not in pairs:
                yield Change(True, place, "removed")
                continue
            if pairs[name] != name and is_one_format and pairs[name] in before:
                yield Change(True, place, f"its position is now that of {pairs[name]!r}")
            elif pairs[name] != name and ignores_names:
                notes.append(f"{place} is now called {pairs[name]!r}")
            elif pairs[name] != name:
                yield Change(True, place, f"renamed to {pairs[name]!r}")
            if UNRECORDED in (port, after[pairs[name]]):
                yield Gap(f"{place}: its dtype and shape were not compared, since a file does not record them")
            else:
                yield from _port_changes(port, after[pairs[name]], role, place)
        for name in (name for name in after if name not in pairs.values()):
            # A positional caller unpacks the outputs.
            breaks = not after[name].is_optional if role == "input" else was_positional and is_one_format
            yield Change(breaks, f"{start}{role} {name!r}", "added")
        if role == "input":
            yield from _new_ties(before, {name: after[other] for name, other in pairs.items()}, start)


def paired_ports(old: Mapping[str, Port], new: Mapping[str, Port], *, by_position: bool) -> dict[str, str]:
    """By name. If as many are left on each side they were renamed: those of one type first, and the rest in order."""
    if by_position and len(old) == len(new):
        return dict(zip(old, new, strict=True))
    pairs = {name: name for name in old if name in new}
    left, free = (_in_order(name for name in side if name not in pairs) for side in (old, new))
    if len(left) == len(free):
        for is_alike in (
            lambda ours, theirs: _unnamed(ours.spec) == _unnamed(theirs.spec),
            lambda ours, theirs: _inner_sizes(ours) == _inner_sizes(theirs),
            lambda *ports: True,
        ):
            for name in (name for name in left if name not in pairs):
                if (other := next((one for one in free if is_alike(old[name], new[one])), None)) is not None:
                    pairs[name] = other
                    free.remove(other)
    return pairs


def _in_order(names: Iterable[str]) -> list[str]:
    """Signatures sort their keys, which puts `output_10` before `output_2`."""
    names = list(names)
    return sorted(names, key=numbered) if all(name.startswith("output_") for name in names) else names


def _inner_sizes(port: Port) -> object:
    """Converting may fix the batch size and change the dtype."""
    spec = port.spec
    return spec.shape.as_list()[1:] if isinstance(spec, TensorSpec) and spec.shape.rank is not None else None


def _port_changes(old: Port, new: Port, role: Role, place: str) -> Iterator[Change]:
    yield from compare(_unnamed(old.spec), _unnamed(new.spec), role, place, shown=(old.spec, new.spec))
    if old.quantization != new.quantization:
        yield Change(
            True, place, f"quantisation changed from {old.quantization or 'none'} to {new.quantization or 'none'}"
        )
    if role == "input" and old.is_optional and not new.is_optional:
        yield Change(True, place, "is no longer optional")


def _unnamed(spec: Any) -> Any:
    """Only ONNX names axes, and no caller uses the names."""
    if not isinstance(spec, TensorSpec):
        return spec
    return TensorSpec(None if spec.shape.rank is None else spec.shape.as_list(), spec.dtype)


def _new_ties(old: Mapping[str, Port], new: Mapping[str, Port], start: str) -> Iterator[Change]:
    """Axes that now share a name must be one size. Where the old axes had no names, that may always have held."""
    formerly: dict[str, set[str]] = defaultdict(set)
    for name, port in new.items():
        for before, after in zip(_axes(old[name]), _axes(port), strict=False):
            if isinstance(before, Named) and isinstance(after, Named):
                formerly[after.name].add(before.name)
    for name, names in formerly.items():
        if len(names) > 1:
            yield Change(True, f"{start}inputs", f"the axes {listed(sorted(names))} are now one size, {name!r}")


def _axes(port: Port) -> tuple[object, ...]:
    return port.spec._terms if isinstance(port.spec, TensorSpec) else ()
