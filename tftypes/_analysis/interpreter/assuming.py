"""The arguments of an entry point: annotations give the shapes, and defaults give values."""

import ast
from collections.abc import Callable
from typing import TYPE_CHECKING, TypeAlias

from tftypes._analysis.findings import Cause
from tftypes._analysis.interpreter.attributes import member
from tftypes._analysis.interpreter.declaring import Declaring
from tftypes._analysis.interpreter.failures import is_layer
from tftypes._analysis.interpreter.frames import END, MORE
from tftypes._analysis.program.changes import Changes
from tftypes._analysis.program.index import statements_in, targets_of
from tftypes._analysis.shapes import Clash
from tftypes._analysis.values import (
    MISSING,
    Class,
    Dict,
    Either,
    Function,
    Gap,
    Instance,
    List,
    Native,
    Property,
    Record,
    Set,
    Tensor,
    Unknown,
    Value,
    touch,
)
from tftypes._sizes import Atom, Dim, symbol

if TYPE_CHECKING:
    from tftypes._analysis.declared.bindings import Known
    from tftypes._analysis.declared.examples import Examples
    from tftypes._analysis.declared.syntax import InstanceForm
    from tftypes._sizes.terms import Named

_Arguments: TypeAlias = tuple[tuple[Value, ...], dict[str, Value]]
_Naming: TypeAlias = Callable[["Named"], Dim]
_REMEDY = "call it from the file's top level or with --call, or annotate the parameter"
_INTEGERS = ("int", "int | None", "Optional[int]")
_MAX_NESTED_INSTANCES = 3


class Assuming(Declaring):
    """Attributes:
    class_names: The names in the shape strings of the class that is being run. Its constructor has them too.
    """

    uses_defaults = has_used_default = False
    class_names: frozenset[str] = frozenset()
    _building: tuple[Class, ...] = ()

    def _built(self, cls: Class, known: "Known | None" = None, *, for_itself: bool = False) -> Value:
        """An instance. `known` has its variables, if it is for a parameter. Otherwise they stand for themselves.

        The constructor's other names end with its call, so they are any sizes unless it is checked `for_itself`.
        """
        definitions = [one for one in map(self.declaring, cls.mro) if one]
        naming = None
        if definitions and known is None:
            self.class_names, self.contracts.settings = self.contracts.spelt_names(definitions), set()
            known = self.contracts.instances.own_variables(definitions[0])
            naming = None if for_itself else self.contracts.naming(self.class_names)
        elif definitions:
            naming = self.contracts.naming(frozenset())
        setup = constructor_of(cls)
        if isinstance(setup, Function):
            arguments, keywords = self._assumed(setup, (cls,), known, naming)
        else:
            parameters = self.parameters(cls) if isinstance(setup, Native) else None
            names = [one.name for one in parameters or () if "VAR" not in one.kind]
            names = list(member(cls, "_fields")) if cls.model is Record and definitions else names
            fields = self.contracts.instances.field_forms(cls) if definitions else {}
            examples = self._examples(known or {}, "a field", naming) if fields else None
            arguments, keywords = (), {one: self._declared(examples, fields.get(one), one) for one in names}
            for one in fields.keys() & keywords.keys():
                keywords[one] = self.contracts.maybe_batched(cls, fields[one], keywords[one])
        instance = self.invoke(cls, arguments, keywords)
        if definitions and known and not isinstance(instance, Unknown):
            self.contracts.instances.keep(definitions[0], instance, known)
        if isinstance(member(cls, "setUp"), Function):  # A test case.
            self.call_method(instance, "setUp")
        if isinstance(instance, Instance) and not is_layer(instance):
            instance._lost_ = instance._lost_ or self.unknown("an attribute that is set elsewhere")
        return instance

    def _forget_changing_attributes(self, instance: Instance, changed: Changes) -> None:
        """Any other method may have run before this one."""
        touch(instance)
        cls = self.class_of(instance)
        sources = {
            one._code_.module.source
            for base in (cls.mro if cls else ())
            for one in base.members.values()
            if isinstance(one, Function)
        }
        names = changed.attributes.union(*[source.changes.attributes for source in sources])
        names |= self._set_by_subclasses(cls)
        for value in instance.__dict__.values():
            if isinstance(value, (List, Dict, Set)) and not value and not is_layer(instance):
                self.forget_as(value, self.unknown("a container that is filled later", _REMEDY))
        for name in names:
            found = instance.__dict__.get(name, MISSING if cls is None else member(cls, name))
            if found is not MISSING and not isinstance(found, (Function, Native, Property)):
                kind = "tensor" if isinstance(found, Tensor) else None
                instance.__dict__[name] = self.unknown(f"the attribute {name}, which methods change", _REMEDY, kind)  # type: ignore[arg-type]
        if cls and any(map(self.declaring, cls.mro)):
            self.contracts.restore_fields(instance)

    def _set_by_subclasses(self, cls: Class | None) -> set[str]:
        """A base's method may be meant only for what a subclass's constructor stores."""
        heirs = [one for one in self.definitions.values() if isinstance(one, Class) and cls in one.mro[1:]]
        setups = [setup for one in heirs if isinstance(setup := one.members.get("__init__"), Function)]
        targets = [
            one for setup in setups for part in statements_in(setup._code_.node.body) for one in targets_of(part)
        ]
        return {target.attr for target in targets if isinstance(target, ast.Attribute)}

    def _assumed(
        self, function: Function, given: tuple[Value, ...], known: "Known | None" = None, naming: _Naming | None = None
    ) -> _Arguments:
        code, defaults = function._code_, function._defaults_
        spec, values = code.node.args, {}
        inputs = function.__dict__.get("_inputs_", ())  # From a decorator, as a `tf.function`'s input signature.
        is_forward = bool(given) and is_layer(given[0]) and code.node.name == given[0]._forward_
        signature, self.frame.node = self.signature_of(code), code.node
        forms, examples = signature.parameters if signature else {}, None
        if signature:
            outer = self.contracts.bindings_for(function, signature, given[0] if given else None).known
            examples = self._examples(outer | (known or {}), "a parameter", naming)
        # A body that declares its shapes must work whichever way its flags are set.
        is_shaped = signature is not None and self.contracts.is_shaped(signature)
        for at, parameter in enumerate((*spec.posonlyargs, *spec.args, *spec.kwonlyargs)):
            name, default = parameter.arg, defaults.get(parameter.arg, MISSING)
            if at < len(given):
                continue
            if at - len(given) < len(inputs):
                values[name] = inputs[at - len(given)]
            elif name in forms and (is_shaped or default is MISSING):
                value = self._declared(examples, forms[name], name)
                may_be_none = default is None and not isinstance(value, Unknown)
                values[name] = Either((value, None), self._no_caller(name)) if may_be_none else value
            elif code.node.name == "__init__" and self._is_an_axis(parameter):
                values[name] = symbol(Atom("variable", name))
                self.contracts.settings.add(values[name])
            elif default is not MISSING and self.uses_defaults and not (is_shaped and _is_flag(default)):
                values[name], self.has_used_default = default, True
            else:
                hint = None if default is None else self.hinted(parameter.annotation, code.module)
                values[name] = self._parameter_named(name, hint)
            if is_forward and at == 1 and type(values[name]) is Unknown and values[name].kind is None:
                values[name].kind, values[name].size = "tensor", None
        arguments = tuple(values.pop(name) for name in code.positional[len(given) :])
        if spec.vararg:
            item = self._declared(examples, forms.get(spec.vararg.arg), spec.vararg.arg)
            arguments += (Gap(item.derived() if isinstance(item, Unknown) else item),)
        if spec.kwarg and not self.uses_defaults:
            values[MORE] = self._parameter_named(spec.kwarg.arg, None).derived()
        self.has_used_default |= spec.kwarg is not None
        self.frame.node = None
        if examples:
            self.contracts.assumed = (function, examples.bindings.known)
        return arguments, values

    def _is_an_axis(self, parameter: ast.arg) -> bool:
        """Whether a constructor's parameter is the size that the class's shape strings call by its name."""
        if parameter.arg not in self.class_names or self._building:
            return False
        return parameter.annotation is None or ast.unparse(parameter.annotation).strip("'") in _INTEGERS

    def _examples(self, known: "Known", what: str, naming: _Naming | None) -> "Examples":
        cause = Cause(f"an axis that the annotation of {what} leaves open", self.place, "give the axis a name")
        return self.contracts.examples(known, cause, naming, self._instance_for)

    def _declared(self, examples: "Examples | None", form: Value, name: str) -> Value:
        try:
            value = Unknown() if examples is None else examples.value(form)
        except Clash:
            value = Unknown()
        if type(value) is Unknown and value.kind is None:
            return self._parameter_named(name, None)
        self.contracts.note_neighbours(value)
        return value

    def _instance_for(self, form: "InstanceForm", known: "Known") -> Value:
        """For a parameter that names a class: what its constructor makes of any arguments."""
        node, site = form.cls
        cls = None if site.scopes else self.global_name(site.module, node.name, END)
        if not isinstance(cls, Class) or cls in self._building or len(self._building) >= _MAX_NESTED_INSTANCES:
            return Unknown()
        if any("abstract" in ast.unparse(one) for part in node.body for one in getattr(part, "decorator_list", ())):
            return Unknown()
        saved = self.findings, self.uses_defaults, self.has_used_default, self._building, self.frame.node
        self.findings, self.uses_defaults, self._building = {}, False, (*self._building, cls)
        try:
            instance = self.attempt(lambda: self._built(cls, known), cls.name)
        finally:
            self.findings, self.uses_defaults, self.has_used_default, self._building, self.frame.node = saved
        if isinstance(instance, Instance):
            self._forget_changing_attributes(instance, self.frame.module.source.changes)
        return Unknown() if isinstance(instance, Unknown) else instance

    def _no_caller(self, name: str) -> Cause:
        return Cause(f"the parameter {name}, which no caller gives", self.place, _REMEDY)

    def _parameter_named(self, name: str, hint: Value) -> Value:
        if isinstance(hint, tuple):
            return tuple(self._parameter_named(f"{name}[{at}]", one) for at, one in enumerate(hint))
        if isinstance(hint, Tensor):
            hint.cause = self._no_caller(name)
            return hint
        kind = None if hint is None else hint.kind
        size = symbol(Atom("inferred", name)) if kind in (None, "int") else None
        return Unknown(self._no_caller(name), kind, size=size)


def constructor_of(cls: Class) -> Value:
    setup = member(cls, "__init__")
    while isinstance(setup, Function) and isinstance(inner := setup.__dict__.get("__wrapped__"), Function):
        setup = inner
    return setup


def _is_flag(default: Value) -> bool:
    return default is None or isinstance(default, bool)
