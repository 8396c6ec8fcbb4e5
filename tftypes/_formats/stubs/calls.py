"""A function's overloads: one for each trace, and a few more so that no correct call is refused."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from tftypes._formats.stubs.annotations import Annotations, Role
from tftypes._formats.stubs.names import is_usable
from tftypes._objects.calls.parameters import Call, Parameter, keyword_for, with_markers
from tftypes._objects.calls.structures import parts_of, unbounded
from tftypes._specs.tensor_spec import TensorSpec

# Traces that differ only in flags also get overloads that take any bool. Their number triples with each flag.
MAX_JOINED_FLAGS = 4

_Text = tuple[str, ...]  # The source of each parameter.


def overloads_of(calls: Sequence[Call], annotations: Annotations) -> list[tuple[_Text, str]]:
    """The parameters and the result of each overload, as source text."""
    calls = [*calls, *_with_any_flag(calls, annotations)]
    found: dict[_Text, str] = {}
    differ = len({annotations.of(call.outputs, "output") for call in calls}) > 1
    # A checker takes the first overload that fits, and a tensor without annotations fits them all. It must not be
    # given the first trace's result, which would be a false error wherever that result went next.
    for parameters, alike in _grouped(calls, annotations, "unannotated").items() if differ else ():
        if len({annotations.of(call.outputs, "output") for call in alike}) > 1:
            found[parameters] = annotations.of(_common([call.outputs for call in alike]), "output")
    # A TypedDict refuses any variable of type dict, so those get overloads of their own.
    for role in ("input", "any keys"):
        for parameters, alike in _grouped(calls, annotations, role).items():
            found.setdefault(parameters, annotations.of(_common([call.outputs for call in alike]), "output"))
    return list(found.items())


def _grouped(calls: Iterable[Call], annotations: Annotations, role: Role) -> dict[_Text, list[Call]]:
    groups: dict[_Text, list[Call]] = {}
    for call in calls:
        groups.setdefault(_parameters_text(call.parameters, annotations, role), []).append(call)
    return groups


def _with_any_flag(calls: Sequence[Call], annotations: Annotations) -> Iterator[Call]:
    """For traces with `training=True` and `training=False`, one that takes `training: bool`."""
    flags = dict.fromkeys(one.name for call in calls for one in call.parameters if isinstance(one.value, bool))
    known = list(calls)
    for flag in list(flags)[:MAX_JOINED_FLAGS]:
        groups: dict[_Text, dict[bool, Call]] = {}
        for call in known:
            for at, one in enumerate(call.parameters):
                if one.name == flag and isinstance(one.value, bool):
                    parameters = [*call.parameters[:at], one._replace(value=bool), *call.parameters[at + 1 :]]
                    required = [each._replace(is_optional=False) if each.name == flag else each for each in parameters]
                    key = _parameters_text(required, annotations, "input")
                    groups.setdefault(key, {}).setdefault(one.value, Call(required, call.outputs))
        for pair in groups.values():
            if len(pair) == 2:
                known.append(Call(pair[True].parameters, _common([call.outputs for call in pair.values()])))
                yield known[-1]


def _common(structures: Sequence[Any]) -> Any:
    """A structure that says only what all of these do."""
    first, *others = map(unbounded, structures)
    if not others:
        return first
    if all(isinstance(one, TensorSpec) for one in (first, *others)):
        dtype = first.dtype if all(one.dtype == first.dtype for one in others) else None
        return TensorSpec(first.shape.most_specific_common_supertype([one.shape for one in others]), dtype)
    if all(type(one) is type(first) and one == first for one in others):
        return first
    container, twins = parts_of(first), [parts_of(one) for one in others]
    if container and all(twin and twin[0] is container[0] and twin[1].keys() == container[1].keys() for twin in twins):
        sort, parts = container
        joined = {key: _common([part, *(twin[1][key] for twin in twins if twin)]) for key, part in parts.items()}
        return joined if sort is dict else sort(joined.values()) if sort in (list, tuple) else sort(first.name, joined)
    return Any


def _parameters_text(parameters: Sequence[Parameter], annotations: Annotations, role: Role) -> _Text:
    """A parameter whose name source code cannot spell, such as `lambda`, is passed by position or through `**`."""
    names = [_keyword(one.name) for one in parameters]
    counts = Counter(names)

    def unused(stem: str) -> str:
        while stem in counts:
            stem += "_"
        return stem

    unspellable = {at for at, name in enumerate(names) if not is_usable(name) or counts[name] > 1}
    has_others = any(parameters[at].passing != "position" for at in unspellable)
    positional = [at for at, one in enumerate(parameters) if one.passing != "keyword"]
    last_unnamed = max(
        (at for at in positional if at in unspellable or parameters[at].passing == "position"), default=-1
    )
    last_required = max((at for at in positional if not parameters[at].is_optional), default=-1)

    kept, texts = [Parameter("self", "position" if last_unnamed >= 0 else "either", None)], [unused("self")]
    for at, one in enumerate(parameters):
        if one.passing != "keyword":
            may_go_to_others = has_others and last_unnamed >= 0
            is_optional = may_go_to_others or at > last_required  # Python wants defaults last.
        elif at in unspellable:
            continue
        else:
            is_optional = one.is_optional
        name = unused(f"argument_{at}") if at in unspellable else names[at]
        annotation = annotations.names.builtin("bool") if one.value is bool else annotations.of(one.value, role)
        kept.append(one._replace(passing="position") if at <= last_unnamed else one)
        texts.append(f"{name}: {annotation}{' = ...' * is_optional}")
    return (*with_markers(kept, texts), *([f"**{unused('others')}: {annotations.any}"] if has_others else []))


def _keyword(name: str) -> str:
    return name if name.isidentifier() else keyword_for(name)
