"""How one model file differs from another, in any two formats, and whether that would break the old one's users."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from tftypes._bundle.streams import once_per_file
from tftypes._formats.diff.interfaces import Gap, interface_changes
from tftypes._formats.diff.weights import weight_changes
from tftypes._formats.model_file import Change, ModelFile, Step
from tftypes._renames import paired_by_name
from tftypes._text import counted, listed, quoted, shortened
from tftypes._types.errors import BadValueError, FormatError
from tftypes._weights.coverage import Coverage
from tftypes._weights.work import Progress

if TYPE_CHECKING:
    from tftypes._formats.diff.values import ValueChange, Values

_MAX_STEPS_LISTED = 10
_MAX_VALUES_NAMED = 3


@dataclass
class Comparison:
    """`notes` say what might explain the changes, and what was left out without leaving the verdict open."""

    changes: list[Change] = field(default_factory=list)
    values: "list[ValueChange]" = field(default_factory=list)
    gaps: list[Gap] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    is_damaged: bool = False
    is_across_formats: bool = False
    may_change_outputs: bool = False


def compare(old: ModelFile, new: ModelFile, *, interfaces_only: bool, progress: Progress | None = None) -> Comparison:
    """With `interfaces_only`, no values are read, and `new` is not verified."""
    found, values = Comparison(), None
    damage = [] if interfaces_only else new.damage(progress)
    if not (interfaces_only or damage):
        values, damage = _read_values(old, new, found.notes, progress)
    # With damage, the contents mean nothing.
    changes = old.own_changes(new, interfaces_only=interfaces_only or bool(damage))
    if damage:
        return Comparison(_damage(damage) + [one for one in changes or () if one.is_breaking], is_damaged=True)
    for one in _changes(old, new, interfaces_only, found.notes) if changes is None else changes:
        if isinstance(one, Gap):
            found.gaps.append(one)
        else:
            found.changes.append(one)
    if values and values.changed:
        names = [repr(one.tensor) for one in values.changed]
        some = ", ".join(names[:_MAX_VALUES_NAMED]) + ", ..." * (len(names) > _MAX_VALUES_NAMED)
        found.changes.append(Change(False, "values", f"{len(names):,} of {values.count:,} changed: {some}"))
        found.values = values.changed
        if values.transposed:
            found.notes.append(f"the new values are the transpose of the old in {listed(values.transposed)}")
    if old.is_program and new.is_program and not interfaces_only:
        found.is_across_formats = old.kind != new.kind
        found.may_change_outputs = found.is_across_formats or bool(found.changes)
    if found.is_across_formats:
        weights = f" and {counted(values.count, 'Keras weight')}" if values and values.count else ""
        found.notes.append(f"of the files, only the interfaces{weights} were compared, since their formats differ")
    return found


def damage_alone(new: ModelFile, progress: Progress | None = None) -> Comparison:
    """Verify it as `compare` does, and compare nothing."""
    found = Coverage(problems=new.damage(progress))
    found = found if found.problems else new.check_values(progress)
    return Comparison(_damage(found.problems), notes=_about_new(found), is_damaged=bool(found.problems))


def _damage(problems: list[str]) -> list[Change]:
    return [Change(True, "damage", line) for line in once_per_file(problems)]


def _about_new(checked: Coverage) -> list[str]:
    return [f"in the new file, {note}" for note in checked.notes]


def _have_common_weights(old: ModelFile, new: ModelFile) -> bool:
    """Each format of programs stores weights in its own way, but Keras's have their names in all of its own."""
    if not (old.has_weights and new.has_weights):
        return False
    return old.kind == new.kind or not (old.is_program and new.is_program) or bool(old.names and new.names)


def _read_values(
    old: ModelFile, new: ModelFile, notes: list[str], progress: Progress | None
) -> "tuple[Values | None, list[str]]":
    """How they changed, and the damage in the new ones. A sound tensor is read once for both."""
    from tftypes._formats.diff.values import compared_values  # Imports numpy, which `--interfaces` can do without.

    values = None
    if _have_common_weights(old, new):
        try:
            values = compared_values(old, new, progress)
        except FormatError:
            if problems := new.check_values(progress).problems:
                return None, problems
            raise  # It is the old file's.
    checked = new.check_values(progress, values.sound if values else ())
    notes += _about_new(checked)
    return values, checked.problems


def _changes(old: ModelFile, new: ModelFile, interfaces_only: bool, notes: list[str]) -> Iterator[Change | Gap]:
    if not (old.is_program and new.is_program):
        if old.is_program or new.is_program:
            notes.append(f"only the weights were compared, since {(new if old.is_program else old).path} has no model")
        yield from weight_changes(old, new, notes)
        return
    is_one_format = old.kind == new.kind
    # What is computed alike is called alike, even where the files do not record how.
    steps = list(_step_changes(old.steps, _aligned(old, new))) if is_one_format else []
    is_alike = is_one_format and not steps
    if old.interfaces and new.interfaces:
        changes = interface_changes(
            old.interfaces, new.interfaces, [] if is_alike else notes, is_one_format=is_one_format
        )
        yield from (one for one in changes if not (is_alike and isinstance(one, Gap)))
    else:
        lack = f"{(new if old.interfaces else old).path} does not record how it is called"
        if interfaces_only or not is_one_format:
            raise BadValueError(f"{lack}, so there is no interface to compare")
        if is_alike:
            notes.append(f"the code of the model is not in the files, and {lack}")
        else:
            yield Gap(f"the interfaces were not compared, since {lack}", do_samples_tell=False)
    if is_one_format and not interfaces_only:
        yield from steps
        if assets := sorted({name for name, _ in old.asset_sums.items() ^ new.asset_sums.items()}):
            yield Change(False, "assets", f"changed: {listed(assets)}")
        yield from weight_changes(old, new, notes)


def _aligned(old: ModelFile, new: ModelFile) -> Sequence[Step]:
    """The new steps, in the order of the old. Keras's layers are paired by name, as their weights are."""
    if not old.kind.startswith("keras") or len(old.steps) != len(new.steps):
        return new.steps
    before, after = ({str(at): f"{step.name}/" for at, step in enumerate(file.steps)} for file in (old, new))
    pairs = paired_by_name(before, after, before, after)
    free = iter(sorted(after.keys() - pairs.values(), key=int))
    order = [int(pairs.get(key) or next(free)) for key in before]
    places = {at: place for place, at in enumerate(order)}
    return [new.steps[at]._replace(sources=tuple(places[one] for one in new.steps[at].sources)) for at in order]


def _step_changes(old: Sequence[Step], new: Sequence[Step]) -> Iterator[Change]:
    if [(step.operation, step.sources) for step in old] != [(step.operation, step.sources) for step in new]:
        after = next((ours for ours, theirs in zip(new, old, strict=False) if ours[1:3] != theirs[1:3]), new[-1])
        yield Change(False, "graph", f"its operations or their wiring changed, as at {quoted(after.name)}")
        return
    changed = [
        Change(
            False,
            f"{after.operation} {quoted(after.name)}",
            f"{key} changed from {shortened(_setting(before, key))} to {shortened(_setting(after, key))}",
        )
        for before, after in zip(old, new, strict=True)
        for key in sorted({*before.settings, *after.settings})
        if _setting(before, key) != _setting(after, key)
    ]
    yield from changed[:_MAX_STEPS_LISTED]
    if len(changed) > _MAX_STEPS_LISTED:
        yield Change(False, "graph", f"{len(changed) - _MAX_STEPS_LISTED:,} more settings changed")


def _setting(step: Step, key: str) -> str:
    return step.settings.get(key, "null")
