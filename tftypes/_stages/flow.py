"""A pipeline run on types in place of tensors. This is where `|` finds what cannot fit."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any, Literal, NamedTuple

from tftypes._checking.general.clash import root
from tftypes._checking.general.matcher import Matcher
from tftypes._checking.general.observe import Described
from tftypes._checking.general.sizes import Known
from tftypes._checking.general.wording import describe_clash
from tftypes._frameworks import dtype_of, is_tensor, shape_of
from tftypes._sizes.terms import ANY_SHAPE, EitherShape, Terms
from tftypes._specs import forms
from tftypes._specs.dtype_rule import ANY_DTYPE, DTypeRule, either_dtype
from tftypes._stages.contracts.containers import cannot_be, parts_of
from tftypes._stages.contracts.contract import REQUIRED, Contract, Feed, tensor_options
from tftypes._stages.contracts.instances import Instance
from tftypes._stages.names import canonical, find, merged
from tftypes._stages.typos import CallersNames, is_slip_for, slip_among
from tftypes._stages.unify import ConflictError, TensorType, Unifier, sizes_of
from tftypes._text import escaped, listed, suggestion
from tftypes._types.errors import ConversionError, MismatchError

ANY_TENSOR = TensorType(ANY_DTYPE, ANY_SHAPE)
NO_VALUE = object()


def type_of(form: forms.Form | None) -> TensorType | None:
    """What the form says of a tensor. None if it asks for something else, or for nothing."""
    options = tensor_options(form)
    if len(options) <= 1:
        return TensorType(options[0].dtype, options[0].shape) if options else None
    rules, shapes = {one.dtype for one in options}, tuple(dict.fromkeys(one.shape for one in options))
    shape: Terms = shapes[0] if len(shapes) == 1 else (EitherShape(shapes),)
    return TensorType(rules.pop() if len(rules) == 1 else either_dtype(list(rules)), shape)


def type_of_value(value: Any) -> TensorType | None:
    """A tensor's own dtype and sizes."""
    if not is_tensor(value):
        return None
    sizes = shape_of(value)
    return TensorType(DTypeRule(frozenset({dtype_of(value).name})), ANY_SHAPE if sizes is None else sizes)


class Entry(NamedTuple):
    """One named value on its way."""

    label: str  # Its first name and who gave it, for messages.
    type: TensorType
    form: forms.Form | None = None  # Its annotation, where that is not a tensor's.
    value: Any = NO_VALUE  # Known already, for a constant.
    is_tensor: bool = False  # Whether it is sure to be no container.
    parts: Mapping[str, "Entry"] = {}  # Of a tuple or a record, under `[0]`, `["key"]` or `.name`.


@dataclass(frozen=True)
class Entries:
    """What passes one point of a pipeline."""

    known: Mapping[str, Entry] = field(default_factory=dict)
    giver: str = "the caller"
    # Who may have given entries besides the known ones: nobody, the caller, or a function with no contract.
    others: Literal["none", "caller", "unknown"] = "caller"
    gone: frozenset[str] = frozenset()  # Names that cannot be among those others: they were renamed, or used up.
    expects_others: bool = False  # Whether a stage was asked to pass those others on.

    def through(self, stage: str) -> "Entries":
        """The same entries, with the last stage that changed them named beside the one that made them."""
        return replace(self, giver=f"{self.giver.partition(', through ')[0].rstrip(',')}, through {stage},")


def bound_name(feed: Feed, names: Mapping[str, Any], is_sole: bool) -> str | None:
    """The entry that a feed gets: the one of its name, or else the only one. The same at `|` and in a call."""
    return find(feed.name, names) or (next(iter(names)) if is_sole and len(names) == 1 else None)


def lack(taker: str, name: str, offer: str, names: Any) -> MismatchError:
    """The error for a name that is needed and not given."""
    return MismatchError(f"{taker} needs {name!r}, but {offer} {listed(names)}{suggestion(name, names)}")


class Flow:
    """What is known after some stages: their entries, what they need of the caller, and what they remember."""

    def __init__(self) -> None:
        self.entries = Entries()
        self.inputs: dict[str, Entry] = {}
        self.optional_inputs: frozenset[str] = frozenset()
        self.memories: dict[object, tuple[Entries, ...]] = {}
        self.unremembered: tuple[str, ...] = ()  # Stages that recall from a memory which nothing before them fills.
        self.unifier = Unifier()
        self._dropped: tuple[tuple[str, Entries], ...] = ()  # Stages, with the entries that each did not pass on.
        self._used: frozenset[str] = frozenset()  # The names that some stage takes.
        self._unfed: tuple[tuple[str, Entries], ...] = ()  # Optional feeds that lack an entry, with those on offer.
        self._called: frozenset[int] = frozenset()  # The ids of the objects whose methods the stages run.
        self._assumed: tuple[tuple[Instance, bool, dict[str, Known]], ...] = ()

    @property
    def is_current(self) -> bool:
        """Whether the stages' instances still have the sizes that this flow took from them."""
        return all(instance.known(may_change) == known for instance, may_change, known in self._assumed)

    def copy(self) -> "Flow":
        twin = Flow()
        twin.entries, twin.inputs, twin.memories = self.entries, dict(self.inputs), dict(self.memories)
        twin.unremembered, twin.unifier = self.unremembered, self.unifier.copy()
        twin.optional_inputs, twin._called, twin._assumed = self.optional_inputs, self._called, self._assumed
        twin._used, twin._unfed, twin._dropped = self._used, self._unfed, self._dropped
        return twin

    def callers_names(self) -> CallersNames | None:
        """What refuses a call in which an entry that no stage uses was meant for an optional feed, if there are any."""
        slips = []
        for feed, entries in self._unfed:
            unused = [name for name in entries.known if canonical(name) not in self._used]
            if message := slip_among(entries.giver, unused, [feed]):
                slips.append((feed if entries.others == "caller" else None, message))
        return CallersNames(self.inputs, self.optional_inputs, self._used, slips) if self._unfed else None

    def run(self, stage: str, contract: Contract, sole_feed: Feed | None, keep_unused: bool) -> None:
        """Go through a stage with a contract."""
        self.entries = replace(self.entries, expects_others=self.entries.expects_others or keep_unused)
        taken = {canonical(feed.name) for feed in contract.feeds}
        scope: dict[str, str] = {}
        matcher = Matcher(self._assume(contract.instance, scope))
        optional = [feed.name for feed in contract.feeds if feed is not sole_feed]
        if self.entries.others == "caller" and any(is_slip_for(a, b) for a in self.entries.known for b in optional):
            sole_feed = None  # That entry is meant for another feed, so the caller is taken to give this one.
        with self._feeding(stage):
            for feed in contract.feeds:
                wanted = self._annotated(escaped(feed.name), "the caller", feed.form, scope)
                entry = self._entry_for(stage, feed, feed is sole_feed, wanted, contract)
                if feed is sole_feed and len(self.entries.known) == 1:
                    taken |= {canonical(name) for name, one in self.entries.known.items() if one is entry}
                if entry is None:
                    continue
                # A feed that may be left out must not narrow the axes that it shares with the others.
                is_fed = feed.default is REQUIRED or any(entry is one for one in self.entries.known.values())
                entry, value = self._converted(stage, entry, feed)
                self._feed(stage, entry, value, feed, feed.form, wanted, matcher)
                for declared in feed.declared if is_fed and value is not feed.default else ():
                    wanted = self._annotated(escaped(feed.name), "the caller", declared, scope)
                    self._feed(stage, entry, value, feed, declared, wanted, matcher)
            known = {}
            for name, form in contract.fetches.items():
                known[name] = self._annotated(escaped(name), stage, form, scope)
                self.unifier.require_sizes(known[name].type, (stage, known[name], ""))
        rest = {name: one for name, one in self.entries.known.items() if canonical(name) not in taken}
        unused = replace(self.entries, known=rest, gone=self.entries.gone | taken)
        if keep_unused:
            self.entries = replace(unused, known=merged(rest, known), giver=stage)
        else:
            self.entries, self._dropped = Entries(known, stage, "none"), (*self._dropped, (stage, unused))

    def _assume(self, instance: Instance | None, scope: dict[str, str]) -> dict[str, Known]:
        """Fix the variables that the stage's instance has settled, and give them for the checker."""
        if instance is None:
            return {}
        may_change = id(instance.value) in self._called  # An earlier stage may replace its attributes, as `fit` does.
        self._called |= {id(instance.value)}
        known = instance.known(may_change)
        if instance.form is not None:
            self._assumed += ((instance, may_change, known),)
        for key, (value, _, _) in known.items():
            self.unifier.fix(key, value, scope)
        return dict(known)

    def _annotated(
        self, name: str, giver: str, form: forms.Form | None, scope: dict[str, str], enclosing: tuple[Any, ...] = ()
    ) -> Entry:
        """The entry that an annotation describes, with the tensors inside it."""
        written, options = type_of(form), tensor_options(form)
        local = getattr(form, "local_keys", ())
        outer = {key: scope.pop(key) for key in local if key in scope}
        inner = {} if form in enclosing else parts_of(form)
        parts = {key: self._annotated(name + key, giver, one, scope, (*enclosing, form)) for key, one in inner.items()}
        for key in local:
            scope.pop(key, None)
        scope |= outer
        own = self.unifier.adopt(written or ANY_TENSOR, scope)
        is_one = bool(options) and not any(one.converts for one in options)
        return Entry(f"{name} from {giver}", own, None if written else form, is_tensor=is_one, parts=parts)

    def _equate_parts(self, stage: str, given: Entry, wanted: Entry, name: str, form: forms.Form | None) -> None:
        """Hold a tuple or a record against what takes it, part by part."""
        if form is not None and cannot_be(given.form, given.is_tensor, form):
            found = given.form.text if given.form else self.unifier.resolved(given.type)
            raise MismatchError(f"cannot feed {stage}: {given.label} is {found}, but it must be {form.text}")
        for key, inner in parts_of(form).items():
            if key in given.parts and key in wanted.parts:
                part, place = given.parts[key], wanted.parts[key]
                if part.is_tensor and place.is_tensor:
                    self.unifier.equate(part.type, place.type, (stage, part, f"{name}{key}: {type_of(inner)}"))
                self._equate_parts(stage, part, place, name + key, inner)

    def declare(self, inputs: Mapping[str, forms.Form | None], giver: str) -> None:
        """Begin with just these entries from the caller."""
        scope: dict[str, str] = {}
        for name, form in inputs.items():
            self.inputs[name] = Entry(
                f"{escaped(name)} from {giver}", self.unifier.adopt(type_of(form) or ANY_TENSOR, scope)
            )
        self.entries = Entries(dict(self.inputs), "the caller", "none")

    def run_unknown(self, stage: str, instance: Any) -> None:
        """Go through a stage that may give anything, and may be a method of that instance."""
        if instance is not None:
            self._called |= {id(instance)}
        self._used |= set(map(canonical, self.entries.known))
        self.entries, self._dropped = Entries({}, stage, "unknown"), ()

    def add(self, new: Mapping[str, Entry], stage: str) -> None:
        """Put entries beside those that are there."""
        self.entries = replace(self.entries, known=merged(self.entries.known, new)).through(stage)

    def constant(self, name: str, value: Any, stage: str) -> Entry:
        """The entry for a value that is known already."""
        own = self.unifier.adopt(type_of_value(value) or ANY_TENSOR, {})
        return Entry(f"{escaped(name)} from {stage}", own, value=value)

    def unknown(self, name: str, giver: str) -> Entry:
        """An entry of which nothing is known."""
        return Entry(f"{escaped(name)} from {giver}", self.unifier.adopt(ANY_TENSOR, {}))

    def look_up(self, name: str, entries: Entries, first_use: Entry | None = None) -> Entry | None:
        """The entry of that name, or None if there cannot be one. If the caller must give it, it becomes an input."""
        found = find(name, entries.known)
        if found is not None:
            self._used |= {canonical(found)}
            return entries.known[found]
        if entries.others == "none" or canonical(name) in entries.gone:
            return None
        if entries.others == "unknown":
            return self.unknown(name, entries.giver)
        key = find(name, self.inputs) or name
        self.optional_inputs -= {key}
        if key not in self.inputs:
            self.inputs[key] = first_use or self.unknown(name, "the caller")
        return self.inputs[key]

    def _entry_for(self, stage: str, feed: Feed, is_sole: bool, wanted: Entry, contract: Contract) -> Entry | None:
        entries = self.entries
        # After a leading `rename`, the one entry that the caller is known to give is taken for the only one.
        is_complete = entries.others == "none" or (
            len(self.inputs) == 1 and bool(entries.gone) and not (self.memories or entries.expects_others)
        )
        name = bound_name(feed, entries.known, is_sole and is_complete and entries.others != "unknown")
        self._used |= {canonical(name or feed.name), canonical(feed.name)}
        if name is not None:
            return entries.known[name]
        if feed.default is not REQUIRED:
            self._unfed += ((feed.name, entries),)
        entry = self.look_up(feed.name, entries, wanted)
        if entry is wanted and feed.default is not REQUIRED:
            self.optional_inputs |= {feed.name}
        may_bind_later = is_sole and entries.others != "none" and len(entries.known) == 1
        if entry is None and feed.default is REQUIRED and not may_bind_later:
            offer = f"{entries.giver} gives {listed(entries.known)}"
            raise MismatchError(f"{stage} needs {feed.name!r}, but {offer}{self._advice(feed.name, contract)}")
        return entry

    def _advice(self, name: str, contract: Contract) -> str:
        """How a feed could get its entry: by a new name for a spare one, or past the stages that drop it."""
        known, feeds = self.entries.known, [feed.name for feed in contract.feeds]
        spare = [one for one in known if not find(one, feeds)]
        missing = [feed for feed in contract.feeds if feed.default is REQUIRED and not find(feed.name, known)]
        renaming = suggestion(name, spare) or "; connect them with rename"
        droppers: list[str] = []
        for stage, unused in reversed(self._dropped):
            droppers.insert(0, stage)
            keeping = f"give keep_unused=True to {' and '.join(droppers)}"
            if find(name, unused.known):
                return f"; to pass {name!r} on, {keeping}"
            if canonical(name) in unused.gone:
                return renaming if spare else f"; {name!r} goes no further than {stage}: recall it from a Memory"
            if unused.others != "none" and len(spare) < len(missing):
                return f"{renaming if spare else ''}; to pass on the caller's other entries, {keeping}"
        return renaming if spare else ""

    def _converted(self, stage: str, entry: Entry, feed: Feed) -> tuple[Entry, Any]:
        """The entry and its value, if it is a constant, as the stage will get them."""
        if entry.value is NO_VALUE or not feed.converts:
            return entry, entry.value
        try:
            value = feed.converted(entry.value)
        except (ConversionError, MismatchError) as error:
            raise MismatchError(f"cannot feed {stage}: {entry.label}: {error}") from None
        return entry._replace(type=self.unifier.adopt(type_of_value(value) or ANY_TENSOR, {})), value

    def _feed(
        self, stage: str, entry: Entry, value: Any, feed: Feed, form: forms.Form | None, wanted: Entry, matcher: Matcher
    ) -> None:
        """Hold an entry against one of a feed's forms, of which `wanted` was made."""
        options, name = tensor_options(form), escaped(feed.name)
        is_tensor_like = any(one.converts for one in options)
        if value is NO_VALUE and options and not is_tensor_like:
            dtype, shape = self.unifier.resolved(entry.type)
            value = NO_VALUE if dtype.only_name is None else Described(dtype.only_name, sizes_of(shape))
        # The checker judges what is already a number, as it will in a call.
        if form is not None and value is not NO_VALUE and value is not feed.default:
            clash = matcher.match(form, value, root(entry.label))
            if clash is not None:
                raise MismatchError(f"cannot feed {stage}: {describe_clash(clash)}")
        given = entry.type._replace(dtype=wanted.type.dtype) if is_tensor_like else entry.type
        self.unifier.equate(given, wanted.type, (stage, entry, f"{name}: {type_of(form)}"))
        self._equate_parts(stage, entry, wanted, name, form)

    @contextmanager
    def _feeding(self, stage: str) -> Iterator[None]:
        try:
            yield
        except ConflictError as conflict:
            reason, (taker, entry, feed) = conflict.args
            subject = f"{entry.label} is {self.unifier.resolved(entry.type)}"
            if taker != stage:
                start = f"cannot feed {stage} what {self.entries.giver} gives, for then {subject}"
                feed = feed and f"{taker} takes {feed}"
            else:
                start = f"cannot feed {stage}{'' if feed else f' what {self.entries.giver} gives'}: {subject}"
                feed = feed and f"the stage takes {feed}"
            raise MismatchError(f"{start}{feed and f' where {feed}'}, and {reason}") from None
