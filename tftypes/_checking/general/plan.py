"""What each call of a checked function must check, in order."""

from dataclasses import dataclass, field
from inspect import Parameter as _Kinds
from typing import Any, NamedTuple

from tftypes._checking.general.clash import Path, root
from tftypes._checking.general.iterables import element_form
from tftypes._checking.general.observe import admits
from tftypes._frameworks.base import loaded
from tftypes._specs import forms
from tftypes._specs.checker_only import worth_reporting
from tftypes._specs.functions import FINISHERS, AnnotatedFunction, FunctionForms, Parameter
from tftypes._specs.parse_tensor import local_prefix, variable_key
from tftypes._specs.parser import Parser
from tftypes._specs.records import (
    FORWARDS,
    attributes_of,
    built_sizes,
    converted_names,
    is_computed,
    is_record,
    own_variables,
    parameters_of,
    stored_name,
)
from tftypes._types.errors import AnnotationError

NO_SENTINEL = object()


class Check(NamedTuple):
    """One argument against one form."""

    position: int
    form: forms.Form
    path: Path
    sentinel: Any = NO_SENTINEL  # A default of another type, as in `mask: Tensor = None`, which passes.


@dataclass
class Plan:
    """The checks of one function."""

    arguments: list[Check]
    result: forms.Form | None
    attributes: Check | None = None  # For a constructor: the instance, once it has run.
    stored: list[tuple[str, str]] = field(default_factory=list)  # For a constructor: (attribute, key) to remember.
    keeper: type = object  # The class whose constructor remembers them.
    shown: frozenset[str] = frozenset()  # For a constructor: the keys that the instance's attributes can show.
    built: dict[str, forms.Field] = field(default_factory=dict)  # For a Keras layer's `call`: what to keep, by key.
    lazy: list[Check] = field(init=False)  # The arguments that may be iterators.
    result_may_flow: bool = field(init=False)  # Whether it may be an iterator, a generator or a coroutine.

    def __post_init__(self) -> None:
        self.lazy = [check for check in self.arguments if lazy_part(check.form) is not None]
        options = self.result.options if isinstance(self.result, forms.UnionForm) else [self.result]
        self.result_may_flow = any(
            isinstance(one, forms.StreamForm) or element_form(one) is not None for one in options
        )


def lazy_part(form: forms.Form | None) -> forms.Form | None:
    """The form of an iterator's elements, where the argument may be one, or may be a tuple or dict of them."""
    is_holder = isinstance(form, (forms.EachForm, forms.MappingForm)) and form.container in (tuple, dict)
    return element_form(form.parts()[0] if form and is_holder else form)


def make_plan(function: AnnotatedFunction, parsed: FunctionForms, extra: dict[str, forms.Form]) -> Plan:
    """Plan the checks. `extra` holds a second form for what some parameters receive."""
    checks = []
    for position, parameter in enumerate(parsed.parameters):
        for form in (parameter.whole_form, extra.get(parameter.name)):
            if form is not None:
                checks.append(_argument_check(position, parameter, form))
    plan = Plan(checks, parsed.result)
    owner = function.owner
    if owner is not None and parsed.parameters and _takes_instance(function, owner):
        _add_instance(plan, function, owner, root(parsed.parameters[0].name))
    return plan


def _argument_check(position: int, parameter: Parameter, form: forms.Form) -> Check:
    path = root(parameter.name, is_argument=True)
    is_negative = isinstance(form, forms.SizeForm) and type(parameter.default) is int and parameter.default < 0
    is_sentinel = parameter.default is not _Kinds.empty and (is_negative or not admits(form, parameter.default))
    return Check(position, form, path, parameter.default if is_sentinel else NO_SENTINEL)


def _takes_instance(function: AnnotatedFunction, owner: type) -> bool:
    return not isinstance(vars(owner).get(function.inner.__name__), (staticmethod, classmethod))


def _add_instance(plan: Plan, function: AnnotatedFunction, owner: type, path: Path) -> None:
    if function.is_constructor:
        name = function.inner.__name__
        fields = _instance_fields(function, owner, name in FINISHERS or hasattr(function.inner, FORWARDS))
        if name != "__check_init__":
            fields = [one for one in fields if one.name not in converted_names(owner)]
        plan.attributes = Check(0, _record(owner, fields), path) if fields else None
        if name == "__init__":
            plan.shown = frozenset(key for one in fields if not one.label for key in forms.keys_in(one.form))
            plan.stored, plan.keeper = _sizes_to_store(plan, owner, fields), owner
    elif (record := instance_record(function)) is not None:
        plan.arguments.insert(0, Check(0, record, path))
        plan.built = {key: one for one in record.fields if one.is_from_a_call for key in forms.keys_in(one.form)}


def instance_record(function: AnnotatedFunction, warns: bool = True) -> forms.RecordForm | None:
    """For a generic class's method: the attributes that give the class's variables, and so are checked first."""
    owner = function.owner
    if owner is None or not parameters_of(owner):
        return None
    own_keys = {variable_key(parameter) for parameter in parameters_of(owner)}
    binding = [one for one in _instance_fields(function, owner) if forms.keys_in(one.form) & own_keys]
    if warns and not hasattr(vars(owner).get("__init__"), "__wrapped__"):
        shown = {key for one in binding if not one.label for key in forms.keys_in(one.form)}
        stored = {one.name for one in binding}
        for parameter in parameters_of(owner):
            if stored_name(owner, parameter) in stored and variable_key(parameter) not in shown:
                function.warn(f"{parameter.__name__} is given only to a constructor that is not checked")
    if function.inner.__name__ == "call" and issubclass(owner, loaded("keras", "Layer")):
        given = {key for one in binding for key in forms.keys_in(one.form)}
        others = Parser().fields(owner, built_sizes(owner, function.inner))
        binding += [one for one in others if not forms.keys_in(one.form) & given]
    return _record(owner, binding) if binding else None


def _instance_fields(function: AnnotatedFunction, owner: type, is_built: bool = False) -> list[forms.Field]:
    """The class's attributes that hold our types. Any may be unset while an instance is being built."""
    parser = Parser()
    try:
        fields = parser.fields(owner, attributes_of(owner, own_variables(owner)))
    except AnnotationError as error:
        raise AnnotationError(f"in the annotation of {error}") from None
    names = ", ".join(worth_reporting(owner.__module__, parser.unresolved))
    if names and function.inner.__name__ == "__init__" and not function.is_generated:
        function.warn(f"{names} in its class's annotations is not defined at run time, so that part is not checked")
    return [one._replace(required=one.required and is_built) for one in fields if not is_computed(owner, one.name)]


def _record(owner: type, fields: list[forms.Field]) -> forms.RecordForm:
    record = forms.RecordForm(owner.__name__, object, fields=fields)
    record.local_keys = tuple(sorted(key for key in forms.keys_in(record) if key.startswith(local_prefix(owner))))
    return record


def _sizes_to_store(plan: Plan, owner: type, fields: list[forms.Field]) -> list[tuple[str, str]]:
    """The class's axes that the constructor is told as a `Size`, or that no attribute will show later."""
    # A dataclass's fields are all set by now, and its instances should hold nothing else.
    asked = [] if is_record(owner) else [inner for one in plan.arguments for inner in forms.forms_in(one.form)]
    told = {key for form in asked if isinstance(form, forms.SizeForm) for key in form.own_keys()}
    storable = {one.name for one in fields if one.label}
    candidates = [(stored_name(owner, parameter), variable_key(parameter)) for parameter in parameters_of(owner)]
    return [(name, key) for name, key in candidates if name in storable and (key in told or key not in plan.shown)]
