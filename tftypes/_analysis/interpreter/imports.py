"""Imports. A module that is imported is evaluated name by name, as its names are asked for."""

import ast
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from operator import attrgetter

from tftypes._analysis.findings import Cause
from tftypes._analysis.interpreter.attributes import present
from tftypes._analysis.interpreter.budgets import MAX_PLAIN_STEPS
from tftypes._analysis.interpreter.failures import is_layer
from tftypes._analysis.interpreter.frames import END, Frame, Module, Scope
from tftypes._analysis.interpreter.generators import Generators
from tftypes._analysis.interpreter.machine import OutOfSteps
from tftypes._analysis.models.classes import library, library_member, row_of
from tftypes._analysis.models.table import FOLLOWED, FRAMEWORKS, HOMES
from tftypes._analysis.program.finder import Finder, Found
from tftypes._analysis.program.index import names_bound, statements_in
from tftypes._analysis.program.sources import Source
from tftypes._analysis.values import MISSING, Either, Instance, Library, Raised, Tensor, Unknown, Value
from tftypes._analysis.values.heap import HEAP, Mutable

_BYTES_A_STEP = 200
# A module with one of these may have names that no statement of its own binds.
_OPENINGS = (b"globals()", b"sys.modules", b"import *")
# What one statement at the top of a module may take.
MAX_IMPORT_STEPS = 300_000
# What such a statement leaves as it was.
_ASIDE = (
    "attempts", "doubt", "escapes", "forks", "forks_allowed", "frame", "handling", "hurry", "lent",
    "sees_whole_program", "tests_before", "trail", "undecided",
)  # fmt: skip
_read_aside = attrgetter(*_ASIDE)


class Imports(Generators):
    def __init__(self, finder: Finder, roots: list[str]) -> None:
        super().__init__(finder, roots)
        self.modules: dict[str, Module] = {}
        self.tops: dict[str, Value] = {}
        self._mentioned = b"", 0, False
        self._searching: set[tuple[int, str]] = set()

    def module_at(self, found: Found, name: str, is_plain: bool) -> Value:
        key = found.file or (found.folders[0] if found.folders else None)
        if key is None:
            return Unknown(Cause(f"{name} is compiled, so it is not followed", self.place))
        if key not in self.modules:
            try:
                source = self.finder.files.get(found.file) if found.file else Source(key, b"")
            except OSError:
                return self.stranger(f"{name} cannot be read")
            self.modules[key] = self.new_module(name, source, found.folders, self.finder.is_checked(key), is_plain)
        return self.modules[key]

    def new_module(
        self, name: str, source: Source, folders: tuple[str, ...], is_checked: bool, is_plain: bool
    ) -> Module:
        return Module(name, source, folders, is_checked, is_plain)

    def import_module(self, name: str) -> Value:
        top, *inner = name.split(".")
        if top not in self.tops:
            self.tops[top] = self._top(top)
        module = self.tops[top]
        for part in inner:
            if module is None:
                break
            module = self._submodule(module, part)
        return module

    def has_imported(self, name: str) -> bool | None:
        top = name.partition(".")[0]
        if top in self.tops or any(module.name.partition(".")[0] == top for module in self.modules.values()):
            return self.import_module(name) is not None
        # A library may import it in a statement that we have not needed, but hardly one that has no tensors.
        module = self._top(top)
        return False if module is None or (isinstance(module, Module) and module.is_plain) else None

    def mentions(self, word: bytes) -> bool:
        if self._mentioned[:2] != (word, len(self.modules)):
            own = [one.source for one in self.modules.values() if one.is_lazy]
            is_there = any(one.has(word) for one in own if not self.finder.is_installed(one.path))
            self._mentioned = word, len(self.modules), is_there
        return self._mentioned[2]

    def installed_version(self, distribution: str) -> str | None:
        return self.finder.version_of(distribution)

    def _top(self, name: str) -> Value:
        if name in HOMES or name in sys.builtin_module_names:
            return library(name)
        found = self.finder.find_top(name, self.roots[:1] if name in sys.stdlib_module_names else self.roots)
        if name in sys.stdlib_module_names and not (found and found.file):
            return library(name)
        if found is None:
            return library(name) if any(home.startswith(f"{name}.") for home in HOMES) else None
        nature = self.finder.nature(found)
        return self.module_at(Found(None) if nature == "compiled" else found, name, nature == "plain")

    def _submodule(self, parent: Value, name: str) -> Value:
        if isinstance(parent, Library):
            part = library(f"{parent.path}.{name}")
            return self.followed(part) if part.path in FOLLOWED else part
        if not isinstance(parent, Module):
            return parent
        if f"{parent.name}.{name}" in HOMES:  # A modelled part of a package that is otherwise followed.
            return library(f"{parent.name}.{name}")
        found = self.finder.find(name, parent.folders)
        return found and self.module_at(found, f"{parent.name}.{name}", parent.is_plain)

    def followed(self, part: Library) -> Value:
        top, *inner = part.path.split(".")
        found = self.finder.find_top(top, self.roots)
        for name in inner:
            found = found and self.finder.find(name, found.folders)
        if found is None:
            remedy = "install it, or name its environment with --python"
            return Unknown(Cause(f"{top} is not installed, so {part.path} is not followed", self.place, remedy))
        return self.module_at(found, part.path, False)

    def _required(self, module: Value, name: str) -> Value:
        if module is not None:
            return module
        if self.attempts:
            self.throw(ModuleNotFoundError, name)
        return self.stranger(f"{name} is not installed", "install it, or name its environment with --python")

    def _Import(self, node: ast.Import) -> None:
        for alias in node.names:
            module, top = self._required(self.import_module(alias.name), alias.name), alias.name.partition(".")[0]
            self.store_name(alias.asname or top, module if alias.asname else self.import_module(top) or module)

    def _source_of(self, node: ast.ImportFrom, importer: Module) -> Value:
        if not node.level:
            return self.import_module(node.module or "")
        folder = os.path.dirname(importer.source.path)
        for _ in range(node.level - 1):
            folder = os.path.dirname(folder)
        name = self.finder.package_of(folder)[1]
        if name.partition(".")[0] in FRAMEWORKS:
            module = self.import_module(name)
        else:
            module = self.module_at(
                self.finder.folder_package(folder), name or os.path.basename(folder), importer.is_plain
            )
        for part in node.module.split(".") if node.module else ():
            module = module and self._submodule(module, part)
        return module

    def _ImportFrom(self, node: ast.ImportFrom) -> None:
        importer, path = self.frame.module, "." * node.level + (node.module or "")
        source = self._required(self._source_of(node, importer), path)
        for alias in node.names:
            if alias.name != "*":
                self.store_name(alias.asname or alias.name, value := self._imported(source, alias.name, path))
                if (
                    not importer.is_lazy
                    and isinstance(source, Module)
                    and isinstance(value, Instance)
                    and not is_layer(value)
                ):
                    self.imported_objects[source.name.partition(".")[0], value] = None
            elif importer.is_lazy:
                self.store_name(f"*{node.lineno}", source)
            else:
                importer.stars[len(importer.stars)] = source
                for name, old in [pair for pair in importer.names.items() if not pair[0].startswith("_")]:
                    if type(source) is Unknown and isinstance(old, Tensor):
                        self.store_name(name, Unknown(source.cause, "tensor"))
                    elif (value := self._exported(source, name)) is not MISSING:
                        self.store_name(name, value)

    def _imported(self, source: Value, name: str, path: str) -> Value:
        value = self.find_attribute(source, name)
        if value is MISSING:
            if self.attempts:
                self.throw(ImportError, name)
            return self.stranger(f"{name} is not found in {path}")
        return present(value) if type(value) is Either else value

    def global_name(self, module: Module, name: str, limit: int) -> Value:
        value = self.own_name(module, name, limit)
        if value is MISSING:
            value = row_of("builtins", name)
            if not module.is_lazy and self.sees_whole_program and value is not MISSING:
                module.settled[name] = value
            if value is MISSING and hasattr(sys.modules["builtins"], name):
                return library_member("builtins", name)
        return value

    def own_name(self, module: Module, name: str, limit: int = END) -> Value:
        value = module.names.get(name, MISSING)
        if value is not MISSING:
            return value
        if name in module.settled and (limit == END or (name.startswith("__") and name != "__all__")):
            return module.settled[name]
        if not module.is_lazy:
            values = (self._exported(source, name) for source in reversed(module.stars.values()))
            return next((value for value in values if value is not MISSING), MISSING)
        value = self._resolved(module, name, limit)
        if (
            limit == END
            and (not module.running or self._is_final(module, name))
            and not (value is MISSING and self._searching)
        ):
            module.settled[name] = value
        return value

    def _is_final(self, module: Module, name: str) -> bool:
        index = module.source.index
        steps = (*index.binders.get(name, ()), *index.changers.get(name, ()), *index.binders.get("*", ()))
        return module.running.isdisjoint(steps)

    def _resolved(self, module: Module, name: str, limit: int) -> Value:
        if not module.results:
            self.spend(module.source.ask(_steps_to_read))
        try:
            index = module.source.index
        except SyntaxError:
            return self.stranger(f"{module.name} has a syntax error")
        module.results.setdefault(-1, {})
        value, binder = MISSING, -1
        for binder in sorted({*index.binders.get(name, ()), *index.binders.get("*", ())}, reverse=True):
            if binder >= limit:
                continue
            found = self._bound_by(module, binder, name)
            if found is not MISSING:
                value = found if value is MISSING else self.join(present(value), found)
                if type(found) is not Either or MISSING not in found.options:
                    break
        if isinstance(value, Mutable) and not isinstance(value, Module):
            for changer in index.changers.get(name, ()):
                if binder < changer < limit:
                    self.run_step(module, changer)
        if module.source.has(b"global ") and limit == END:
            return self._after_initialisers(module, name, value)
        return value

    def _bound_by(self, module: Module, number: int, name: str) -> Value:
        step = module.source.index.steps[number]
        if isinstance(step, ast.ImportFrom) and step.names[0].name == "*":
            return self._exported(self._source_of(step, module), name)
        bound = self.run_step(module, number)
        stars = [present(one) if type(one) is Either else one for key, one in bound.items() if key[0] == "*"]
        values = (self._exported(source, name) for source in stars[::-1])
        return bound[name] if name in bound else next((value for value in values if value is not MISSING), MISSING)

    def _after_initialisers(self, module: Module, name: str, value: Value) -> Value:
        """Run the module's own calls of functions that declare the name global."""
        index = module.source.index
        for function in (step for step in index.steps if isinstance(step, ast.FunctionDef)):
            if function.name in index.changers and any(
                isinstance(one, ast.Global) and name in one.names for one in statements_in(function.body)
            ):
                module.settled[name] = value
                for changer in index.changers[function.name]:
                    self.run_step(module, changer)
        return module.names.get(name, value)

    def _exported(self, source: Value, name: str) -> Value:
        """What `from source import *` gives for the name."""
        if isinstance(source, Library):
            return MISSING if name.startswith("_") else row_of(source.path, name)
        key = (id(source), name)  # Star imports may go in a circle.
        if not isinstance(source, Module) or key in self._searching or not source.source.ask(_may_bind, name):
            return MISSING
        self._searching.add(key)
        try:
            return self._public(source, name)
        finally:
            self._searching.discard(key)

    def _public(self, source: Module, name: str) -> Value:
        listed = self.own_name(source, "__all__") if source.source.has(b"__all__") else MISSING
        is_listed = isinstance(listed, (tuple, list)) and name in listed
        if not is_listed and (
            name.startswith("_") or (listed is not MISSING and not source.source.ask(_defines, name))
        ):
            return MISSING
        value = self.own_name(source, name)
        return self._promised(source, name) if value is MISSING else value

    def _promised(self, module: Module, name: str) -> Value:
        """What a module that loads its names on demand tells type checkers that it has."""
        if not module.is_lazy or -1 not in module.results:
            return MISSING
        index = module.source.index
        if name in index.promised:
            source = self._source_of(index.promised[name], module)
            return MISSING if source is None else self.find_attribute(source, index.promised[name].names[0].name)
        # There may be hundreds, so those that are named like it come first.
        for step in sorted(index.promised_stars, key=lambda step: -_likeness(step.module or "", name)):
            if (value := self._exported(self._source_of(step, module), name)) is not MISSING:
                return value
        return MISSING

    def run_step(self, module: Module, number: int) -> dict[str, Value]:
        """What one top-level statement binds. It runs once, as if before all else."""
        if number in module.results:
            return module.results[number]
        with self._long_ago(module):
            bound = self.piece("step", (module, number), lambda: self._bound_by_running(module, number))
        self.note_registries(module, bound)
        return bound

    def _bound_by_running(self, module: Module, number: int) -> dict[str, Value]:
        step, scope = module.source.index.steps[number], Scope({}, None)
        scope.is_function, self.doubt = False, 0
        module.results[number] = scope.names
        module.running.add(number)
        self.frame = frame = Frame(scope, module, self.frame)
        frame.limit = number
        try:
            self.run_block([step])
        except (Raised, OutOfSteps) as error:
            self.frame = frame
            why = "raises" if isinstance(error, Raised) else "takes too long"
            blank = Unknown(Cause(f"a statement of {module.name} that {why}", module.source.place(step)))
            scope.names.update({name: blank for one in statements_in([step]) for name in names_bound(one)})
        finally:
            module.running.discard(number)
        return scope.names

    def note_registries(self, module: Module, bound: dict[str, Value]) -> None:
        raise NotImplementedError

    @contextmanager
    def _long_ago(self, module: Module) -> Iterator[None]:
        """Outside every branch, `try` and entry point that is open. What is made belongs to all of them."""
        saved, limit, settings = _read_aside(self), self.limit, dict(self.settings)
        self.attempts, self.handling, self.sees_whole_program, self.lent = [], [], True, 0
        self.forks_allowed, self.hurry, self.tests_before, self.undecided = END, END, (END, END), Unknown()
        start, is_aside = self.steps, not self.frame.module.is_plain
        self.limit = self.steps + (MAX_PLAIN_STEPS if module.is_plain else MAX_IMPORT_STEPS)
        if self.frame.module.is_plain and self.frame.module.name.partition(".")[0] != module.name.partition(".")[0]:
            self.limit = min(self.limit, limit)
        self.settings.clear()
        try:
            with HEAP.long_ago():
                yield
        finally:
            for name, value in zip(_ASIDE, saved, strict=True):
                setattr(self, name, value)
            # It is done once for all, so whoever happens to ask first does not pay.
            self.limit = limit + (self.steps - start) * is_aside
            self.settings.update(settings)

    def module_attribute(self, module: Module, name: str) -> Value:
        value = self.evident_attribute(module, name)
        is_open = value is MISSING and any(map(module.source.has, _OPENINGS))
        return self.stranger(f"{name} is not found in {module.name}") if is_open and name[:2] != "__" else value

    def evident_attribute(self, module: Module, name: str) -> Value:
        value = self.own_name(module, name)
        if value is MISSING and module.folders:
            value = self._submodule(module, name) or MISSING
        if value is not MISSING:
            return value
        if name == "__dict__":
            return self.invoke(row_of("builtins", "vars"), (module,), {})
        if name.startswith("__"):
            return MISSING
        if (value := self._promised(module, name)) is not MISSING:
            return value
        fallback = self.own_name(module, "__getattr__")
        return MISSING if fallback is MISSING else self.invoke(fallback, (name,), {})


def _likeness(module: str, name: str) -> int:
    stem = module.replace("_", "")
    return len(stem) if stem in name.lower() else 0


def _steps_to_read(source: Source) -> int:
    return len(source.data) // _BYTES_A_STEP


def _may_bind(source: Source, name: str) -> bool:
    """A search of the text, which spares parsing most modules that are imported with `*`."""
    if source.has(b"import *"):
        return True
    return _defines(source, name) if hasattr(sys.modules["builtins"], name) else name.encode() in source.data


def _defines(source: Source, name: str) -> bool:
    word, text = name.encode(), b"\n" + source.data
    return any(form % word in text for form in (b"\ndef %s(", b"\nclass %s(", b"\nclass %s:", b"\n%s =", b"\n%s:"))
