"""Functions and classes that the file's top level did not reach, each run on its own.

Annotations give the shapes, defaults give values, and any other parameter is a size of its name if it is used as one.
What fails only because of a default is a warning: such an entry is run again without them, to tell.
"""

import ast
from collections import Counter
from collections.abc import Callable
from functools import partial
from typing import Any

from tftypes._analysis.findings import Cause, Finding
from tftypes._analysis.interpreter.assuming import Assuming, constructor_of
from tftypes._analysis.interpreter.attributes import member
from tftypes._analysis.interpreter.failures import is_layer
from tftypes._analysis.interpreter.frames import Module
from tftypes._analysis.interpreter.machine import on_a_roomy_stack
from tftypes._analysis.program.changes import Changes
from tftypes._analysis.program.hints import annotations_of
from tftypes._analysis.program.index import names_bound, statements_in
from tftypes._analysis.program.sources import Source
from tftypes._analysis.values import (
    Class,
    ClassMethod,
    Dict,
    Function,
    Instance,
    List,
    Set,
    StaticMethod,
    Unknown,
    Value,
)
from tftypes._analysis.values.heap import HEAP
from tftypes._sizes import Atom

# What one function, or one class's constructor, may take.
MAX_ENTRY_STEPS = 60_000
# What all of a file's entry points may take before their calls into other files are kept short.
MAX_UNHURRIED_STEPS = 50_000
_NOT_MEANT_TO_RUN = ("xfail", "skip", "expectedFailure", "raises", "overload", "abstractmethod", "no_type_check")
_IMPORTS = (ast.Import, ast.ImportFrom)
_FORWARDS = ("forward", "call", "__call__")


class Entries(Assuming):
    @on_a_roomy_stack
    def run_file(self, script: Source, *, entries: bool = True) -> None:
        module = self.open_script(script, as_main=True)
        self.run_script(module)
        self.sightings.turn_page()
        if entries:
            self.attempt(lambda: self.run_entries(module), "its functions")

    def run_entries(self, module: Module) -> None:
        definitions = [(node, value) for node, value in self.definitions.items() if self._is_in(value, module)]
        methods = {id(one) for node, _ in definitions if isinstance(node, ast.ClassDef) for one in node.body}
        reached = {node for node, was in self.reached.items() if was and not self._declares_shapes(node)}
        waiting = [(node, one) for node, one in definitions if id(node) not in methods and _lacks(node, reached)]
        if not waiting:
            return
        self.sees_whole_program = False
        self.settings.clear()
        changed = module.source.changes
        self.piece("statement", module, lambda: self._forget_changing_globals(module, changed))
        self.hurry = self.steps + MAX_UNHURRIED_STEPS
        # Models come first, while there is time to follow them into other files.
        for node, value in sorted(waiting, key=lambda pair: not _is_model(pair[1])):
            if isinstance(node, ast.ClassDef) and isinstance(value, Class):
                wanted = [one for one in node.body if self._is_entry(one) and _lacks(one, reached)]
                self._entry(node, partial(self._run_class, value, wanted, changed))
            elif self._is_entry(node):
                run = partial(self.attempt, partial(self._run_function, value, ()), getattr(node, "name", ""))
                self._entry(node, partial(self.piece, "entry", node, run))
        self._withdraw_guesses()
        self.drop_repeats()

    def _is_entry(self, node: ast.AST) -> bool:
        return isinstance(node, ast.FunctionDef) or self._declares_shapes(node)

    def _withdraw_guesses(self) -> None:
        """Two names that must be equal are no slip, where a caller in the file gives them one value."""
        guesses = [key for key, finding in self.findings.items() if finding.code == "tensor-names"]
        worked = self.sightings.worked() if guesses else ()
        for key in guesses:
            if key[0] in worked:
                del self.findings[key]

    def _declares_shapes(self, node: ast.AST) -> bool:
        """Its body must work for all the sizes that its annotations allow, whatever it was called with."""
        function = self.definitions.get(node)
        if not isinstance(function, Function):
            return False
        if "_inputs_" in function.__dict__:
            return True
        signature = self.signature_of(function._code_)
        return signature is not None and self.contracts.is_shaped(signature)

    def _is_in(self, value: Value, module: Module) -> bool:
        if isinstance(value, Function):
            return value._code_.module is module
        return isinstance(value, Class) and value.members.get("__module__") == module.name

    def _forget_changing_globals(self, module: Module, changed: Changes) -> None:
        """A function may be called at any time, so it cannot count on what they were at the end."""
        binders = [one for one in statements_in(module.source.tree.body) if not isinstance(one, _IMPORTS)]
        counts = Counter(name for one in binders for name in names_bound(one))
        for name, value in list(module.names.items()):
            blank = Unknown(Cause(f"the global {name}, which changes"))
            if name in changed.globals or (
                counts[name] > 1 and not isinstance(value, (Class, Function, Module, Unknown))
            ):
                self.store_name(name, blank)
            elif name in changed.containers and isinstance(value, (List, Dict, Set)):
                self.forget_as(value, blank)

    def _entry(self, node: ast.AST, run: Callable[[], object]) -> None:
        earlier, self.has_used_default = dict(self.findings), False
        self._apart(node, run, with_defaults=True)
        self.sightings.turn_page()
        errors = {key: one for key, one in self.findings.items() if key not in earlier and one.severity == "error"}
        if not errors or not self.has_used_default:
            return
        found, self.findings = self.findings, dict(earlier)
        self.futile_calls.clear()  # It must meet the same faults again.
        self.hurry += MAX_ENTRY_STEPS
        self._apart(node, run, with_defaults=False)
        self.sightings.turn_page(keep=False)
        confirmed, self.findings = self.findings, found
        for key, error in errors.items():
            if key not in confirmed:
                del found[key]
                if error.message.startswith(("the assertion ", "this raises ")) or error.place in self.by_names:
                    continue  # The code itself asks for other arguments.
                message = f"{error.message}, when parameters keep their defaults"
                self.report(Finding(error.place, "warning", "tensor-defaults", message, error.notes))

    def _apart(self, node: ast.AST, run: Callable[[], object], *, with_defaults: bool) -> None:
        """Run it, and take back all that it changes."""
        self.uses_defaults, self.frame.node = with_defaults, node
        self.compared, self.related, self.neighbours, self.class_names = set(), set(), set(), frozenset()
        self._taken_back(lambda: self.attempt(run, getattr(node, "name", "")))

    def _taken_back(self, action: Callable[[], object]) -> None:
        before, symbols, self.limit = HEAP.mark(), self.symbols, self.steps + MAX_ENTRY_STEPS
        action()
        HEAP.restore(before)
        HEAP.drop(before)
        self.symbols = symbols

    def _run_function(self, function: Function, given: tuple[Value, ...]) -> None:
        node = function._code_.node
        if not any(word in ast.unparse(one) for one in node.decorator_list for word in _NOT_MEANT_TO_RUN):
            self.frame.node = None
            arguments, keywords = self._assumed(function, given)
            signature = self.signature_of(function._code_)
            # A name in a shape string holds for one call, so the constructor's need not be this method's.
            apart = self.class_names - self.contracts.spelt_in(signature) if self.class_names else ()
            self.related |= {frozenset({Atom("variable", name)}) for name in apart}
            is_typed = bool(annotations_of(node)) and self.hints.mentions_us(function._code_.module)
            outer, self.own = self.own, function._code_ if signature or is_typed else None
            try:
                result = self.invoke(function, (*given, *arguments), keywords)
                for _ in self.abridged(self.iterate(result)) if function._code_.is_generator else ():
                    pass
                self._run_inner(function, result)
            finally:
                self.own = outer

    def _run_inner(self, outer: Function, result: Value) -> None:
        """The functions that it has defined and that declare shapes, whether it called them or not."""
        scopes = self.contracts.scopes_of(outer) if outer._code_.signature else []
        for one in [result, *[value for scope in scopes[-1:] for value in scope.names.values()]]:
            is_inner = isinstance(one, Function) and one._code_.node in outer._code_.node.body
            if is_inner and (signature := self.signature_of(one._code_)) and self.contracts.is_shaped(signature):
                self._run_function(one, ())

    def _run_class(self, cls: Class, wanted: list[Any], changed: Changes) -> None:
        setup = constructor_of(cls)
        if isinstance(setup, Function) and self._declares_shapes(setup._code_.node):
            self.own = setup._code_
            self._tried(setup._code_.node, None, lambda: self._built(cls, for_itself=True), cls.name)
            self.own = None
        instance, build = self.piece("constructor", cls, lambda: (self._instance(cls, changed), object()))
        for node in sorted(wanted, key=lambda one: one.name not in _FORWARDS):
            function = self.definitions.get(node)
            if not isinstance(function, Function) or node.name in ("__init__", "__new__", "__post_init__", "setUp"):
                continue
            is_private = node.name.startswith("_") and not node.name.endswith("__")
            if self.reached.get(node) and is_private and not self._declares_shapes(node):
                continue
            stored = cls.members.get(node.name)
            given = (
                () if isinstance(stored, StaticMethod) else (cls,) if isinstance(stored, ClassMethod) else (instance,)
            )
            self._tried(node, build, partial(self._run_method, function, given), f"{cls.name}.{node.name}")

    def _instance(self, cls: Class, changed: Changes) -> Value:
        instance = self.attempt(lambda: self._built(cls), cls.name)
        if isinstance(instance, Instance):
            self._forget_changing_attributes(instance, changed)
        return instance

    def _run_method(self, function: Function, given: tuple[Value, ...]) -> None:
        """A Keras layer makes its weights in `build`."""
        layer = given[0] if given and is_layer(given[0]) and given[0]._forward_ == "call" else None
        build = member(layer._cls_, "build") if layer and function._code_.node.name == "call" else None
        if isinstance(build, Function):
            self._run_function(build, given)
        self._run_function(function, given)

    def _tried(self, node: ast.AST, build: object, run: Callable[[], Value], name: str) -> None:
        """Run one method, and take back all that it changes. `build` stands for one run of the constructor."""
        self.frame.node = node
        related, self.related, self.compared = self.related, set(self.related), set(self.compared)
        self._taken_back(lambda: self.piece("entry", (node, build), lambda: self.attempt(run, name)))
        self.related = related


def _is_model(value: Value) -> bool:
    return isinstance(value, Class) and any(name in value.members for name in _FORWARDS)


def _lacks(node: ast.AST, reached: set[ast.AST]) -> bool:
    """Whether it, or a method of it, has not run."""
    if isinstance(node, ast.ClassDef):
        return any(isinstance(one, ast.FunctionDef) and one not in reached for one in node.body)
    return node not in reached
