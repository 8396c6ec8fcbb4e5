"""The general checker: walks values beside their forms, and has the last word on whether they fit."""

from collections import ChainMap, abc, deque
from typing import Any

from tftypes._checking.general import observe
from tftypes._checking.general.clash import Clash, Path, Site, root
from tftypes._checking.general.sizes import Known, Sizes
from tftypes._frameworks import dtype_of, is_tensor, torch_internals
from tftypes._frameworks.base import known_sizes
from tftypes._sizes.terms import EitherShape, Terms
from tftypes._specs import forms
from tftypes._specs.nests import pytree_children_of
from tftypes._specs.records import kept_size

# The form is None for the marker that ends a record's scope; the value then holds that scope's keys.
# A field in its place is a size that a constructor kept; the value is then the instance.
Task = tuple[forms.Form | forms.Field | None, Any, Path]


class _Absent:
    """In the place of a field that a record lacks."""


_ABSENT = _Absent()
_WALKABLE = (list, tuple, set, frozenset, deque, abc.ValuesView, abc.Sequence, abc.Set, abc.Mapping)


class Matcher:
    """The sizes of one call. A union can leave several readings of them open, and a value fits if any survives."""

    def __init__(self, known: dict[str, Known] | None = None) -> None:
        self.readings = [Sizes(known or {})]
        self.tensors: list[tuple[forms.TensorForm, Any]] | None = None  # If a list, it collects those that fit.
        self.instance: Any = None  # What a constructor is building, to be checked when it returns.
        self._is_asking_attributes = False  # Whether it only learns what an instance shows, to judge a kept size.
        self._visited: abc.MutableMapping[tuple[int, int], Any] = {}

    def fork(self) -> "Matcher":
        """A matcher that starts from what this one knows, and changes nothing in it."""
        twin = Matcher()
        twin.readings = [reading.copy() for reading in self.readings]
        twin.tensors, twin._is_asking_attributes = self.tensors, self._is_asking_attributes
        return twin

    def match(self, form: forms.Form, value: Any, path: Path) -> Clash | None:
        """None if the value fits, and otherwise the first thing in it that does not."""
        clash = self._walk(form, value, path)
        self._visited = {}
        return clash

    def _walk(self, form: forms.Form, value: Any, path: Path) -> Clash | None:
        # A stack in place of recursion, so that depth is no limit.
        tasks: list[Task] = [(form, value, path)]
        while tasks:
            current, value, path = tasks.pop()
            if current is None:
                for reading in self.readings:
                    reading.close_scope(value)
                continue
            if isinstance(current, forms.Form):
                outcome = self._step(current, value, path)
            else:
                outcome = self._kept_size(current, value, path)
            if isinstance(outcome, Clash):
                return outcome
            if outcome is not None:
                tasks.extend(outcome[::-1])
        return None

    def _step(self, form: forms.Form, value: Any, path: Path) -> Clash | list[Task] | None:
        """Check the outside of a value, and give what remains to check inside it."""
        if isinstance(form, forms.UnionForm):
            return self._union(form, form.options, value, path)
        if isinstance(form, forms.SpecForm) and not torch_internals.is_placeholder(value):
            return _composite(form, value, path)
        if not observe.admits(form, value):
            if torch_internals.is_placeholder(value):
                return None
            return Clash(observe.any_site(path, value), "type", form, observe.owner_name(type(value)))
        if isinstance(form, forms.TensorForm):
            return self._tensor(form, value, path)
        if isinstance(form, forms.SizeForm):
            site = observe.size_site(path, value)
            if site.shape is not None and site.shape < 0:
                return Clash(site, "negative", form)
            return self._keep([reading.fit_size(form.axis, site) for reading in self.readings])
        if isinstance(form, forms.ShapeForm):
            return self._shape(form.shape, observe.shape_site(path, value))
        if isinstance(form, forms.DTypeForm):
            site = observe.dtype_site(path, value)
            return self._keep([reading.fit_dtype(form.dtype, site) for reading in self.readings])
        return None if self._is_repeat(form, value) else self._inside(form, value, path)

    def _inside(self, form: forms.Form, value: Any, path: Path) -> Clash | list[Task] | None:
        if isinstance(form, forms.TupleForm):
            if len(value) != len(form.items):
                return Clash(Site(path, f"a tuple of {len(value)}"), "type", form)
            return [(item, value[i], (path, i, False)) for i, item in enumerate(form.items) if item is not None]
        if isinstance(form, forms.MappingForm):
            return [(form.item, child, (path, key, False)) for key, child in value.items()]
        if isinstance(form, forms.EachForm):
            return _elements(form, value, path)
        if isinstance(form, forms.StreamForm) and form.yields is not None and _has_spec(value):
            return _by_element_spec(form.yields, value, path)
        if isinstance(form, forms.RecordForm):
            return self._record(form, value, path)
        if isinstance(form, forms.NestForm):
            return self._nest(form, value, path)
        if isinstance(form, forms.OptionalForm):
            return _content(form, value, path)
        return None

    def _is_repeat(self, form: forms.Form, value: Any) -> bool:
        """Whether this container has been met before, as one that holds itself or is widely shared will be."""
        if torch_internals.is_compiling() or not isinstance(form, (forms.RecordForm, forms.NestForm, forms.EachForm)):
            return False
        key = (id(form), id(value))
        if key in self._visited:
            return True
        self._visited[key] = value  # Kept, so that its id is not used again.
        return False

    def _keep(self, clashes: list[Clash | None]) -> Clash | None:
        """Keep the readings that had no clash. If there are none, give the first one's."""
        survivors = [reading for reading, clash in zip(self.readings, clashes, strict=True) if clash is None]
        if not survivors:
            return clashes[0]
        self.readings = survivors
        return None

    def _tensor(self, form: forms.TensorForm, value: Any, path: Path) -> Clash | None:
        if form.converts and not isinstance(value, observe.Described):
            from tftypes._checking.general.tensor_like import describe_conversion

            value = describe_conversion(form, value, path)
            if isinstance(value, Clash):
                return value
        site = observe.tensor_site(path, value)
        variable = form.dtype.variable
        if form.converts and variable is not None and hasattr(value, "converts_to"):
            clash = self._keep([reading.fit_convertible(variable, value, site) for reading in self.readings])
        else:
            clash = self._keep([reading.fit_dtype(form.dtype, site) for reading in self.readings])
        clash = clash or self._shape(form.shape, site)
        if clash is None and self.tensors is not None:
            self.tensors.append((form, value))
        return clash

    def _shape(self, terms: Terms, site: Site) -> Clash | None:
        if not terms or not isinstance(terms[0], EitherShape):
            return self._keep([reading.fit_shape(terms, site) for reading in self.readings])
        branches = [self.fork() for _ in terms[0].options]
        clashes = [branch._shape(option, site) for branch, option in zip(branches, terms[0].options, strict=True)]
        return self._join(branches, clashes, site, terms[0])

    def _union(self, form: forms.Form, options: list[forms.Form], value: Any, path: Path) -> Clash | list[Task] | None:
        fitting = [option for option in options if observe.admits(option, value)]
        if any(isinstance(option, forms.ClassForm) for option in fitting):
            return None
        if any(isinstance(option, forms.OtherForm) for option in fitting):
            fitting = [option for option in fitting if not isinstance(option, forms.OtherForm)]
            if not fitting or not is_tensor(value):
                return None
        if not fitting and torch_internals.is_placeholder(value):
            return None
        if len(fitting) <= 1:
            return [(fitting[0], value, path)] if fitting else Clash(observe.any_site(path, value), "type", form)
        branches = [self._branch() for _ in fitting]
        clashes = [branch._walk(option, value, path) for branch, option in zip(branches, fitting, strict=True)]
        return self._join(branches, clashes, observe.any_site(path, value), form.text)

    def _branch(self) -> "Matcher":
        branch = self.fork()
        if not torch_internals.is_compiling():
            branch._visited = ChainMap({}, self._visited)
        return branch

    def _join(self, branches: list["Matcher"], clashes: list[Clash | None], site: Site, union: Any) -> Clash | None:
        """Go on with the distinct readings of the branches that fit. One that fails binds nothing."""
        readings: list[Sizes] = []
        for branch, clash in zip(branches, clashes, strict=True):
            for reading in branch.readings if clash is None else []:
                if not any(reading.says_the_same(other) for other in readings):
                    readings.append(reading)
        if not readings:
            return Clash(site, "union", union, clashes)
        self.readings = readings
        return None

    def _record(self, form: forms.RecordForm, value: Any, path: Path) -> Clash | list[Task]:
        tasks: list[Task] = []
        for field in form.fields:
            child = value.get(field.name, _ABSENT) if form.by_key else getattr(value, field.name, _ABSENT)
            is_absent = isinstance(child, _Absent)
            if is_absent and field.required:
                return Clash(observe.any_site(path, value), "missing", form, field.name)
            if not is_absent and (child is not None or field.required or form.by_key):
                if field.label:
                    tasks.append((field, value, root(field.label)))
                else:
                    tasks.append((field.form, child, (path, field.name, not form.by_key)))
        if form.local_keys:
            for reading in self.readings:
                reading.open_scope(form.local_keys)
            tasks.append((None, form.local_keys, path))
        return tasks

    def _kept_size(self, field: forms.Field, instance: Any, path: Path) -> Clash | None:
        """A size from the constructor holds until an attribute shows another, as when an embedding is resized."""
        size = kept_size(instance, field.giver, field.name)
        if size is None:
            return None
        trial = self.fork()
        clash = trial._walk(field.form, size, path)
        if clash is None:
            self.readings = trial.readings
        if clash is None or self._is_asking_attributes:
            return None
        for attributes, keys in field.yields_to:
            own = Matcher()
            own._is_asking_attributes = True
            if keys and own._walk(attributes, instance, path) is None and all(k in own.readings[0].known for k in keys):
                return None
        return clash

    def _nest(self, form: forms.NestForm, value: Any, path: Path) -> Clash | list[Task] | None:
        if value is None:  # As in jax, an empty nest.
            return None
        children = None if is_tensor(value) else pytree_children_of(value)
        if children is None:
            return [(form.item, value, path)]
        if observe.admits(form.item, value):  # A container can be a leaf too, as in Nest[tuple[Tensor, Tensor]].
            branch = self._branch()
            clash = branch._walk(form.item, value, path)
            if clash is None:
                self.readings = branch.readings
            if clash is None or (clash.reason != "type" and not isinstance(form.item, forms.UnionForm)):
                return clash
        return [(form, child, (path, key, is_attribute)) for key, is_attribute, child in children]


def _composite(form: forms.SpecForm, value: Any, path: Path) -> Clash | list[Task] | None:
    from tftypes._checking.general.composites import describe_composite

    outcome = describe_composite(form, value, path)
    return [(form.dense, outcome, path)] if isinstance(outcome, observe.Described) else outcome


def shows_its_elements(value: Any) -> bool:
    """Whether the elements of an iterable can be checked at once, with none taken from it."""
    return is_tensor(value) or is_walkable(value) or _has_spec(value) or _has_spec(value, "element_shape")


def is_walkable(value: Any) -> bool:
    """Whether a loop over the value consumes nothing and runs no data pipeline."""
    is_a = torch_internals.traced_isinstance if torch_internals.is_compiling() else isinstance
    return is_a(value, _WALKABLE) or torch_internals.is_container(value, abc.Sequence)


def _has_spec(value: Any, name: str = "element_spec") -> bool:
    """These are TensorFlow's, and torch.compile cannot ask every iterator for an attribute."""
    return not torch_internals.is_compiling() and hasattr(value, name)


def _elements(form: forms.EachForm, value: Any, path: Path) -> list[Task] | None:
    if is_walkable(value):
        return [(form.item, child, (path, position, False)) for position, child in enumerate(value)]
    if is_tensor(value):
        whole = observe.tensor_site(path, value)
        return [(form.item, observe.Described(whole.dtype, whole.shape and whole.shape[1:]), (path, 0, False))]
    if _has_spec(value, "element_shape"):  # A tf.TensorArray.
        return [
            (form.item, observe.Described(dtype_of(value).name, known_sizes(value.element_shape)), (path, 0, False))
        ]
    return _by_element_spec(form.item, value, path) if _has_spec(value) else None


def _content(form: forms.OptionalForm, value: Any, path: Path) -> list[Task] | None:
    is_present = value.has_value()
    if is_tensor(is_present) or not is_present:  # TensorFlow's answer is a tensor, which may be traced.
        by_spec = _by_element_spec(form.item, value, path)
        if by_spec is not None or not is_present:
            return by_spec
    return [(form.item, value.get_value(), (path, "get_value()", True))]


def _by_element_spec(item: forms.Form, value: Any, path: Path) -> list[Task] | None:
    """Datasets, their iterators and optionals say what they hold, so nothing need be taken from them."""
    from tftypes._checking.general.elements import stand_ins

    element = stand_ins(value.element_spec) if hasattr(value, "element_spec") else None
    return None if element is None else [(item, element, (path, "element_spec", True))]
