"""Holding one value to one annotation, and what a breach amounts to."""

import ast
import enum
from collections.abc import Callable, Collection, Iterable, Iterator
from itertools import combinations

from tftypes._analysis.declared.bindings import Bindings, Known, NameClash
from tftypes._analysis.declared.examples import Examples
from tftypes._analysis.declared.syntax import InstanceForm
from tftypes._analysis.declared.terms import LABEL, own_size
from tftypes._analysis.findings import Cause
from tftypes._analysis.interpreter.attributes import member
from tftypes._analysis.interpreter.explaining import operation_name, size_notes
from tftypes._analysis.interpreter.frames import Module, Origin
from tftypes._analysis.interpreter.instances import Instances
from tftypes._analysis.interpreter.judging import Judging, as_remark
from tftypes._analysis.shapes import Clash, Run
from tftypes._analysis.values import MISSING, Either, Instance, Tensor, Unknown, Value
from tftypes._sizes import Dim, Expr, names_in
from tftypes._sizes.terms import Named
from tftypes._specs.forms import Form, forms_in
from tftypes._specs.shape_strings import ARGUMENT, NAME, SpeltForm

_MAX_INGREDIENTS = 500
_WITH_VALUES = (ast.Return, ast.Assign, ast.AnnAssign)
_RESIZING = ("conv", "pool", "sampl", "interpolate", "resize", "shuffle")
_ENFORCING = frozenset({"jaxtyped", "beartype", "typechecked"})


class Force(enum.Enum):
    """How far an annotation binds. Where nothing enforces jaxtyping's, people often write them as mere remarks."""

    FIRM = "a breach is an error"
    STATED = "so it is, unless a name is merely used again for an axis that has been resized"
    REMARK = "in an installed library, which is known to run: a breach is a warning"


class Holding:
    def __init__(self, machine: Judging) -> None:
        self.machine = machine
        self.instances = Instances(machine)

    def force_of(self, forms: Iterable[Form], module: Module, decorators: Collection[str]) -> Force:
        is_spelt = any(isinstance(part, SpeltForm) for form in forms for part in forms_in(form))
        if not is_spelt or not _ENFORCING.isdisjoint(decorators):
            return Force.FIRM
        return Force.REMARK if self.machine.finder.is_installed(module.source.path) else Force.STATED

    def held(self, bindings: Bindings, form: Form, value: Value, where: str, statement: ast.AST) -> tuple[Value, bool]:
        """The value with what its annotation adds, and whether it may fit. An error is placed at the value."""
        machine, before = self.machine, bindings.copy()
        frame = machine.frame
        bindings.known = {key: (machine.narrowed(one), source) for key, (one, source) in bindings.known.items()}
        bindings.in_doubt = False
        frame.node = (statement.value or statement) if isinstance(statement, _WITH_VALUES) else statement
        try:
            bindings.fit(form, machine.narrowed(value), where)
            bindings.finish()
        except Clash as clash:
            force = self.force_of([form], frame.module, frame.contract.signature.decorators if frame.contract else ())
            is_remark = force is Force.REMARK or (force is Force.STATED and _is_resized(clash, value))
            values = list(value) if isinstance(value, tuple) else [value]
            if frame.module.is_checked and self.object_to(clash, "", values, statement, is_remark=is_remark):
                return machine.after_error(), False
            if is_remark or not frame.module.is_checked or not any(isinstance(size, Expr) for size in clash.sizes):
                return value, False
            return self.restored(before, form, Unknown(self._cause(value))), True  # The names may be equal.
        self.note_fit(bindings, statement)
        is_variable = isinstance(statement, ast.AnnAssign) and isinstance(statement.target, ast.Name)
        if isinstance(form, InstanceForm) and not isinstance(value, Unknown):
            declared = Examples(bindings, self._cause(value)).arguments_of(form)
            self.instances.keep(form.cls, value, declared | self.instances.variables_of(form.cls, value))
        return self.restored(bindings, form, value, self.naming(frozenset()) if is_variable else None), True

    def object_to(
        self, clash: Clash, title: str, values: list[Value], statement: ast.AST | None, *, is_remark: bool
    ) -> bool:
        """Report it unless something may excuse it, and give whether that is an error. It is never raised."""
        machine = self.machine
        tensors = [one for one in values if isinstance(one, Tensor)]
        verdict = machine.judge(clash, tensors)
        names = {name for size in clash.sizes for name in names_in(size)}
        if verdict is None:
            age = min([one.origin.age if one.origin else 0 for one in tensors], default=0)
            is_guess = any(name.kind not in ("variable", "label") for name in names) and len(names) > 1
            verdict = machine.is_certain(age) and not is_guess
        if not verdict or any(attempt.expects for attempt in machine.attempts):
            if names and verdict is False:
                machine.fitting.add(machine.frame.module.source.place(statement))
            return False
        shown = machine.frame.shown
        here = Origin(shown.node, shown.module.source, "", tuple(tensors), {}, machine.steps)
        notes = size_notes(clash.sizes, here, machine.births)
        finding = machine.finding("tensor-dtype" if clash.about_dtype else "tensor-shape", f"{title}{clash}", notes)
        machine.report(as_remark(finding) if is_remark else finding)
        return not is_remark

    def braced(self, forms: list[Form], names: dict[str, Value]) -> Known:
        """The values of `{size}` and `{self.width}` in shape strings."""
        known: Known = {}
        for key in {key for form in forms for key in form.own_keys() if key.startswith(ARGUMENT)}:
            first, *path = key.removeprefix(ARGUMENT).removesuffix("}").strip().split(".")
            value = names.get(first)
            for name in path:
                value = vars(value).get(name) if isinstance(value, Instance) else None
            size = value.size if isinstance(value, Unknown) else value
            if isinstance(size, (int, Expr)) and not isinstance(size, bool):
                known[key] = (size, f"from {first}")
        return known

    def naming(self, lent: frozenset[str]) -> Callable[[Named], Dim]:
        """Gives each name a size that may be any other, but for labels and those shape strings' names."""

        def size(name: Named) -> Dim:
            is_rigid = name.key.startswith(LABEL) or (name.key.startswith(NAME) and name.name in lent)
            return own_size(name) if is_rigid else self.machine.fresh_size(name.name, "opaque")

        return size

    def examples(
        self,
        known: Known,
        cause: Cause,
        name: Callable[[Named], Dim] | None,
        instance: Callable[[InstanceForm, Known], Value],
    ) -> Examples:
        """By default each name stands for itself."""
        return Examples(self.instances.bindings(known), cause, name or own_size, instance)

    def restore_fields(self, instance: Instance) -> None:
        """Whatever has been stored in an annotated attribute, it fits the annotation."""
        cls = self.machine.class_of(instance)
        for definition, outline in self.instances.outlines_of(cls):
            bindings = self.instances.bindings(self.instances.variables_of(definition, instance))
            stored = self.instances.fields_of(instance, outline.fields)
            for name, form in outline.fields.items():
                if isinstance(form, SpeltForm) and isinstance(stored.get(name), Tensor):
                    continue  # It may be a batch.
                if name in vars(instance) or (name not in stored and cls and member(cls, name) is MISSING):
                    value = vars(instance).get(name, self.machine.unknown(f"the attribute {name}, which is set later"))
                    vars(instance)[name] = self.restored(bindings, form, value, self.naming(frozenset()))

    def note_neighbours(self, value: Value) -> None:
        for one in value.options if isinstance(value, Either) else value if isinstance(value, tuple) else (value,):
            if isinstance(one, Tensor):
                axes = {name for size in one.shape for name in names_in(size)}
                self.machine.neighbours.update(map(frozenset, combinations(axes, 2)))

    def restored(
        self, bindings: Bindings, form: Form | None, value: Value, name: Callable[[Named], Dim] | None = None
    ) -> Value:
        try:
            return Examples(bindings, self._cause(value), name).restored(form, value)
        except Clash:
            return value

    def note_fit(self, bindings: Bindings, node: ast.AST | None) -> None:
        module = self.machine.frame.module
        if module.is_checked and not bindings.in_doubt:
            self.machine.fitting.add(module.source.place(node))

    def _cause(self, value: Value) -> Cause:
        cause = value.cause if isinstance(value, (Tensor, Unknown)) else None
        return cause or Cause("a size that an annotation leaves open", self.machine.place)


def is_batched(form: Form | None, value: Value) -> bool:
    """Whether it has more axes than a shape string says, as the fields of a record have outside `vmap` or `scan`."""
    return isinstance(form, SpeltForm) and isinstance(value, Tensor) and len(value.shape) > len(form.shape)


def may_be_forced(name: Named, wanted: Dim, size: int, result: Value) -> bool:
    """Whether an operation may have required the name to be that number, as a layer of that width does.

    If none has, the function gives a fixed size for an axis that its caller chooses.
    """
    if size == 0 or (name.key.startswith(NAME) and size != 1):
        return True
    for _, given in _ingredients(result):
        tensors = [one for one in given if isinstance(one, Tensor)]
        has_number = any(size in one.shape and wanted not in one.shape for one in tensors)
        has_number |= any(isinstance(one, Instance) or (isinstance(one, int) and one == size) for one in given)
        has_name = any(wanted in one.shape or Run in map(type, one.shape) for one in tensors)
        if size != 1 and has_number and has_name:
            return True
    return False


def _is_resized(clash: Clash, result: Value) -> bool:
    """As in `"channels height width"` for both the input and the result of a convolution."""
    if not isinstance(clash, NameClash):
        return False
    size, wanted = clash.sizes
    if not isinstance(wanted, Expr):  # The body is also run on its own, where a slip shows in its names.
        return True
    names = [operation_name(origin.name, origin.arguments).lower() for origin, _ in _ingredients(result)]
    return names_in(wanted) <= names_in(size) and any(word in name for name in names for word in _RESIZING)


def _ingredients(result: Value) -> Iterator[tuple[Origin, list[Value]]]:
    """Each operation that led to it, with its arguments."""
    pending = [one for one in (result if isinstance(result, tuple) else (result,)) if isinstance(one, Tensor)]
    seen = set(map(id, pending))
    for origin in filter(None, (tensor.origin for tensor in pending)):
        given = [*origin.arguments, *origin.keywords.values()]
        given = [one for value in given for one in (value if isinstance(value, (tuple, list)) else (value,))]
        yield origin, given
        pending += [
            one for one in given if isinstance(one, Tensor) and id(one) not in seen and len(seen) < _MAX_INGREDIENTS
        ]
        seen.update(id(one) for one in given)
