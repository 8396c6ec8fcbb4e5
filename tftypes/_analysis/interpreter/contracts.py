"""Holding calls, results and stores to their annotations. The interpreter hands all such work to one `Contracts`."""

import ast
from collections.abc import Callable, Iterable, Iterator
from typing import TypeAlias

from tftypes._analysis.declared.bindings import Bindings, Known
from tftypes._analysis.declared.syntax import InstanceForm, Signature, names_in_decorators
from tftypes._analysis.interpreter.attributes import member
from tftypes._analysis.interpreter.frames import Code, Frame, Scope
from tftypes._analysis.interpreter.holding import Force, Holding, is_batched, may_be_forced
from tftypes._analysis.interpreter.judging import Judging, as_remark
from tftypes._analysis.program.hints import Definition, Site, parameters_of
from tftypes._analysis.shapes import ANY_AXES, Clash, has_rank, tidy
from tftypes._analysis.values import MISSING, Class, Dict, Either, Function, Gap, Instance, Tensor, Unknown, Value
from tftypes._sizes import Dim, lone_atom
from tftypes._sizes.terms import ANY_SHAPE
from tftypes._specs.forms import Form, SizeForm, TensorForm, forms_in
from tftypes._specs.parse_tensor import variable_key
from tftypes._specs.shape_strings import NAME, SpeltForm

_Definition: TypeAlias = ast.FunctionDef | ast.AsyncFunctionDef


class Contract:
    """One call of a function that declares shapes.

    Attributes:
        restored: The parameters of which the annotation says more than the argument did.
        is_kept: The arguments were not seen to break their annotations.
        is_trusted: Nothing has been seen to break the annotations, so the declared result may stand for the real one.
    """

    def __init__(self, contracts: "Contracts", signature: Signature, bindings: Bindings, is_own: bool) -> None:
        self.contracts, self.signature, self.bindings, self.is_own = contracts, signature, bindings, is_own
        self.restored: dict[str, Value] = {}
        self.optional: list[Value] = []
        self.is_kept = self.is_trusted = True

    def open(self, frame: Frame) -> None:
        frame.contract = self.contracts.by_scope[frame.scope] = self
        frame.scope.names.update(self.restored)

    def was_given(self, value: Value) -> bool:
        """Whether it is the tensor of an optional parameter."""
        return any(value is one for one in self.optional)


class Contracts(Holding):
    def __init__(self, machine: Judging) -> None:
        super().__init__(machine)
        self.by_scope: dict[Scope, Contract] = {}
        self.assumed: tuple[Function, Known] | None = None  # The entry point about to be called, and its own names.
        self.settings: set[Dim] = set()  # The parameters of the latest constructor that shape strings have as axes.
        self._broken: set[ast.AST] = set()  # Functions whose result has an error. Their callers need not repeat it.

    def bindings_for(self, function: Function, signature: Signature, receiver: Value) -> Bindings:
        """What the names are before any argument is seen: those of the instance, and of the functions around."""
        known: Known = {}
        scope = function._scope_
        while scope is not None:
            outer = self.by_scope[scope].bindings.known if scope in self.by_scope else {}
            known = {key: one for key, one in outer.items() if NAME not in key} | known
            scope = scope.parent
        if signature.owner is not None:
            known |= self.instances.variables_of(signature.owner, receiver)
        return self.instances.bindings(known)

    def call(self, function: Function, names: dict[str, Value], run: Callable[[Contract], Value]) -> Value:
        machine, code = self.machine, function._code_
        signature: Signature = code.signature
        receiver = names.get(code.positional[0]) if signature.owner and code.positional else None
        bindings, is_own = self.bindings_for(function, signature, receiver), False
        if self.assumed and self.assumed[0] is function:
            bindings.known, self.assumed, is_own = bindings.known | self.assumed[1], None, True
        contract = Contract(self, signature, bindings, is_own)
        bindings.known |= self.braced(_forms_of(signature), names)
        is_constructor = code.node.name == "__init__"
        if signature.owner is not None and not is_constructor:  # A type checker may know more of the instance.
            variables = machine.syntax.outline(signature.owner).variables
            bindings.in_doubt = any(variable_key(one) not in bindings.known for one in variables)
        if not self._admits(contract, code, names, _title(machine, code.node.name, receiver)):
            if is_constructor and isinstance(receiver, Instance):
                receiver._lost_ = machine.after_error()
            return machine.after_error()
        if signature.owner is not None and is_constructor:
            self.instances.keep(signature.owner, receiver, bindings.known)
        contract.optional = [one for value in names.values() if type(value) is Either for one in value.options if one]
        if _is_stub(code.node) and signature.result is not None:
            machine.reached[code.node] = True
            result: Value = machine.unknown(f"the result of {code.node.name}, which has no body")
        else:
            result = run(contract)
        if code.node in self._broken:
            return machine.after_error()
        is_later = code.is_generator or isinstance(code.node, ast.AsyncFunctionDef)
        return self.restored(bindings, signature.result, result) if contract.is_trusted and not is_later else result

    def returned(self, node: ast.Return, value: Value) -> Value:
        frame = self.machine.frame
        contract: Contract = frame.contract
        if frame.code is None or frame.code.is_generator or contract.signature.result is None or not contract.is_kept:
            return value
        bindings = contract.bindings.copy()
        if contract.is_own and not self.machine.doubt:
            bindings.is_loose = lambda name, wanted, size: may_be_forced(name, wanted, size, value)
        result, fits = self.held(bindings, contract.signature.result, value, "the result", node)
        contract.is_trusted &= fits
        if contract.is_own and fits and not self.machine.doubt:
            self._warn_of_settings(bindings.unproven[len(contract.bindings.unproven) :])
        if contract.is_own and not fits and result is not value:
            self._broken.add(frame.code.node)
        return result

    def stored(self, target: ast.Attribute, owner: Value, value: Value) -> Value:
        frame = self.machine.frame
        cls = frame.contract.signature.owner
        form = self.instances.field_forms(self.machine.class_of(owner)).get(target.attr) if cls else None
        if form is None or not frame.code or owner is not frame.scope.names.get(frame.code.positional[0]):
            return value
        home = self.machine.hints.home_of(target, frame.module)
        bindings = self.instances.bindings(self.instances.variables_of(cls, owner))
        result, _ = self.held(bindings, form, value, ast.unparse(target), home[0] if home else target)
        frame.node = target
        return result

    def annotated(self, annotation: ast.expr, site: Site, value: Value, where: str, statement: ast.AST | None) -> Value:
        """A variable's annotation, or an argument that is one. With no statement to report at, it is trusted."""
        frame, form = self.machine.frame, self.machine.syntax.form(annotation, site)
        if form is None:
            return value
        known = frame.contract.bindings.known if frame.contract else {}
        if "." in where:  # A shape string of an attribute has nothing to do with the names of one call.
            known = {key: one for key, one in known.items() if NAME not in key}
        bindings = self.instances.bindings(known | self.braced(list(forms_in(form)), frame.scope.names))
        return (
            self.held(bindings, form, value, where, statement)[0] if statement else self.restored(bindings, form, value)
        )

    def constructed(self, made: Value) -> Value:
        """A dataclass or a named tuple, whose constructor has the annotations of its fields."""
        machine, call = self.machine, self.machine.frame.node
        for cls, outline in self.instances.outlines_of(machine.class_of(made)):
            if any(getattr(one, "name", "") in ("__init__", "__post_init__", "__new__") for one in cls.node.body):
                break
            bindings, values = self.instances.bindings({}), self.instances.fields_of(made, outline.fields)
            try:
                for name, value in values.items():
                    bindings.fit(outline.fields[name], value, name)
                bindings.finish()
            except Clash as clash:
                force = self.force_of(outline.fields.values(), cls.site.module, names_in_decorators(cls.node))
                has_batch = any(is_batched(outline.fields[name], value) for name, value in values.items())
                is_remark = force is Force.REMARK or (force is Force.STATED and (has_batch or clash.about_dtype))
                if self.object_to(clash, f'"{cls.node.name}": ', [*values.values()], call, is_remark=is_remark):
                    return machine.after_error()
            else:
                self.note_fit(bindings, call)
        return made

    def maybe_batched(self, cls: Class, form: Form | None, value: Value) -> Value:
        """A record of jax's arrays is often a whole batch of what its shape strings describe. A layer is not."""
        if not (isinstance(form, SpeltForm) and isinstance(value, Tensor) and value.framework == "jax"):
            return value
        if member(cls, "__call__") is MISSING:
            value.shape = tidy((ANY_AXES, *value.shape))
        return value

    def is_remark(self, code: Code) -> bool:
        return self.force_of(_forms_of(code.signature), code.module, code.signature.decorators) is Force.REMARK

    def scopes_of(self, function: Function) -> list[Scope]:
        """Those of its calls so far."""
        return [scope for scope, contract in self.by_scope.items() if contract.signature is function._code_.signature]

    def is_shaped(self, signature: Signature) -> bool:
        """Whether it says anything of axes."""
        return any(
            isinstance(form, (SizeForm, InstanceForm)) or (isinstance(form, TensorForm) and form.shape != ANY_SHAPE)
            for form in _forms_of(signature)
        )

    def spelt_in(self, signature: Signature | None) -> frozenset[str]:
        """The names in its shape strings."""
        return _spelt(_forms_of(signature) if signature else ())

    def spelt_names(self, classes: list[Definition]) -> frozenset[str]:
        """The names in the shape strings of their methods."""
        methods = [
            (one, site.inside(node)) for node, site in classes for one in node.body if isinstance(one, ast.FunctionDef)
        ]
        return frozenset[str]().union(*[self.spelt_in(self.machine.syntax.signature(*method)) for method in methods])

    def _warn_of_settings(self, unproven: Iterable[tuple[str, Dim, Dim]]) -> None:
        """A result has one of the constructor's parameters as its size, where its annotation names another."""
        for where, size, wanted in unproven:
            name = lone_atom(size)
            is_parameter = name and name.kind == "inferred" and name.name.isidentifier()
            if is_parameter and wanted in self.settings and name not in self.machine.compared:
                self.machine.report(
                    as_remark(self.machine.finding("tensor-shape", f"{where} is {size}, but it must be {wanted}"))
                )

    def _admits(self, contract: Contract, code: Code, names: dict[str, Value], title: str) -> bool:
        """False if the arguments are an error."""
        machine, is_remark = self.machine, self.is_remark(code)
        assert not isinstance(code.node, ast.Lambda)
        try:
            self._fit_arguments(contract, code.node, names)
        except Clash as clash:
            contract.is_trusted = contract.is_kept = False
            contract.bindings.known = {}
            # What a library does within itself is its own affair, and so are its remarks.
            is_library = not code.module.is_checked and machine.finder.is_installed(code.module.source.path)
            if contract.is_own or (is_library and (is_remark or not machine.frame.module.is_checked)):
                return True
            return not self.object_to(clash, f'"{title}": ', [*names.values()], machine.frame.node, is_remark=is_remark)
        self.note_fit(contract.bindings, machine.frame.node)
        contract.restored = {} if is_remark else self._restored_parameters(contract, code.node, names)
        return True

    def _fit_arguments(self, contract: Contract, node: _Definition, names: dict[str, Value]) -> None:
        bindings, signature = contract.bindings, contract.signature
        for name, value, where in _arguments(node, names):
            if name in signature.parameters:
                # Keras casts what a layer is given.
                is_cast = node.name == "call" and isinstance(value, Tensor)
                value = Tensor(value.shape, None, value.framework) if is_cast else value
                bindings.fit(signature.parameters[name], self.machine.narrowed(value), where)
        bindings.finish()
        for form in forms_in(signature.result) if signature.result else ():
            if isinstance(form, TensorForm):
                bindings.shape(form.shape, bindings.bound)

    def _restored_parameters(self, contract: Contract, node: _Definition, names: dict[str, Value]) -> dict[str, Value]:
        """A parameter with a default may be None whatever its annotation says."""
        spec = node.args
        required = [*spec.posonlyargs, *spec.args][: -len(spec.defaults) or None]
        required += [one for one, default in zip(spec.kwonlyargs, spec.kw_defaults, strict=True) if default is None]
        restored = {}
        for parameter in required:
            form, value = contract.signature.parameters.get(parameter.arg), names[parameter.arg]
            is_lost = type(value) is Unknown or (
                isinstance(value, Tensor) and not has_rank(value.shape) and not value.is_known
            )
            if is_lost and isinstance(form, TensorForm):
                restored[parameter.arg] = self.restored(contract.bindings, form, value)
        return restored


def _arguments(node: _Definition, names: dict[str, Value]) -> Iterator[tuple[str, Value, str]]:
    """Each argument with its parameter, and what to call it."""
    for parameter in parameters_of(node):
        name, value = parameter.arg, names.get(parameter.arg)
        if parameter is node.args.vararg and isinstance(value, tuple):
            yield from ((name, one.item if type(one) is Gap else one, f"{name}[{at}]") for at, one in enumerate(value))
        elif parameter is node.args.kwarg and isinstance(value, Dict):
            yield from ((name, one, keyword) for keyword, one in value.items())
        elif value is not None:
            yield name, value, name


def _forms_of(signature: Signature) -> list[Form]:
    return [part for form in (*signature.parameters.values(), signature.result) if form for part in forms_in(form)]


def _spelt(forms: Iterable[Form]) -> frozenset[str]:
    return frozenset(key.removeprefix(NAME) for form in forms for key in form.own_keys() if key.startswith(NAME))


def _title(machine: Judging, name: str, receiver: Value) -> str:
    cls = None if receiver is None else machine.class_of(receiver)
    return name if cls is None else cls.name if name == "__init__" else f"{cls.name}.{name}"


def _is_stub(function: _Definition) -> bool:
    return all(
        isinstance(one, ast.Pass)
        or (isinstance(one, ast.Expr) and isinstance(one.value, ast.Constant))
        or (isinstance(one, ast.Raise) and "NotImplemented" in ast.unparse(one))
        for one in function.body
    )
