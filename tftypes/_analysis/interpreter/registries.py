"""Registries: containers that a module leaves for decorators and calls in other modules to fill.

Those modules are not evaluated until something in them is asked for. So when a registry lacks a key, the statements
that could add it are found by their text, and run.
"""

import ast
import os

from tftypes._analysis.interpreter.frames import Module
from tftypes._analysis.interpreter.imports import Imports
from tftypes._analysis.program.finder import Found
from tftypes._analysis.program.index import DEFINITIONS
from tftypes._analysis.program.sources import Source
from tftypes._analysis.values import MISSING, Class, Dict, Function, Instance, List, Set, Unknown, Value
from tftypes._analysis.values.joining import forget

# The most modules that are run to list a whole registry, or to find a key that no text spells out.
_MAX_FILLERS = 12
_MAX_NESTING = 3


class Registries(Imports):
    _filling = 0  # A registrar often asks whether its key is there already.

    def note_registries(self, module: Module, bound: dict[str, Value]) -> None:
        for name, value in bound.items():
            layer = [value]
            for _ in range(_MAX_NESTING):
                inner: list[Value] = []
                for one in layer:
                    if isinstance(one, (Dict, Set, List)) and (not one or (one is value and isinstance(one, Dict))):
                        self.registries.setdefault(id(one), (one, module, name, not one))
                    elif isinstance(one, Class) and one.path is None:
                        inner += [member for key, member in one.members.items() if not key.startswith("__")]
                    elif isinstance(one, Instance) and not isinstance(one, Function):
                        inner += one.__dict__.values()
                layer = inner

    def fill_registry(self, container: Value, key: Value) -> None:
        entry = self.registries.get(id(container))
        if entry is None or not (key is MISSING or isinstance(key, str)) or self._filling:
            return
        _, owner, name, began_empty = entry
        if not began_empty and name not in owner.source.changes.containers:
            del self.registries[id(container)]
            return
        registrars = self._registrars(owner, name)
        files = self._fillers(owner, registrars)
        if key is not MISSING:
            word = key.encode().lower()
            for question in (_defines, _mentions):
                for file in files:
                    if self.finder.files.peek(file).ask(question, key):
                        self._run_fillers(file, registrars, word, container, key)
                        if key in container:
                            return
        if len(files) <= _MAX_FILLERS:
            del self.registries[id(container)]
            for file in files:
                self._run_fillers(file, registrars, b"", container, MISSING)
        elif key is MISSING:
            del self.registries[id(container)]
            blank = self.unknown(f"all the entries of {name}, which {len(files)} modules fill")
            if isinstance(container, List):
                forget(container, blank)
            else:
                container._lost_ = Unknown(blank.cause)

    def files_read(self) -> frozenset[str]:
        """Those that the run rests on: its modules, and the user's files in which a registry's entries were sought."""
        own = [place for place in self.searched if not self.finder.is_installed(place)]
        return frozenset([*self.modules, *[file for place in own for file in self.finder.files_in(place)]])

    def _registrars(self, owner: Module, name: str) -> frozenset[bytes]:
        """The registry's own name, and those of the definitions beside it that use it."""
        source, names = owner.source, {name}
        steps = [step for step in source.index.steps if isinstance(step, DEFINITIONS)]
        for _ in range(2):
            names |= {one.name for one in steps if any(known.encode() in source.text_of(one) for known in names)}
        return frozenset(one.encode() for one in names)

    def _fillers(self, owner: Module, registrars: frozenset[bytes]) -> list[str]:
        own = [module for module in self.modules.values() if not self.finder.is_installed(module.source.path)]
        places = dict.fromkeys(self._top_of(module) for module in (owner, *own))
        self.searched.update(places)
        found = [file for place in places for file in self._fillers_in(place, registrars)]
        return list(dict.fromkeys([owner.source.path, *found]))

    def _fillers_in(self, place: str, registrars: frozenset[bytes]) -> list[str]:
        top = self.modules.get(os.path.join(place, "__init__.py"))
        if top is None or not top.source.has(b"sys.modules[__name__] ="):
            return self.finder.files_that_start_a_line_with(place, registrars)
        # It imports its modules on demand, so those that nobody has asked for have added nothing.
        files = [path for path, one in self.modules.items() if one.results and path.startswith(place + os.sep)]
        return [file for path in files for file in self.finder.files_that_start_a_line_with(path, registrars)]

    def _top_of(self, module: Module) -> str:
        path = module.source.path
        base, name = self.finder.package_of(os.path.dirname(path))
        return os.path.join(base, name.partition(".")[0]) if name else path

    def _run_fillers(self, file: str, registrars: frozenset[bytes], word: bytes, container: Value, key: Value) -> None:
        folder, stem = os.path.split(file.removesuffix(".py"))
        name = ".".join(part for part in (self.finder.package_of(folder)[1], stem) if part and part != "__init__")
        module = self.module_at(Found(file, (folder,) if stem == "__init__" else ()), name, is_plain=False)
        if not isinstance(module, Module) or not module.is_lazy:
            return
        try:
            index = module.source.index
        except SyntaxError:
            return
        steps = sorted(index.effects, key=lambda number: getattr(index.steps[number], "name", None) != key)
        self._filling += 1
        try:
            for number in steps:
                text = module.source.text_of(index.steps[number])
                if word in text.lower() and _is_filler(index.steps[number], text, registrars):
                    self.run_step(module, number)
                    if key is not MISSING and key in container:
                        return
        finally:
            self._filling -= 1


def _defines(source: Source, key: str) -> bool:
    word, text = key.encode(), source.data
    return word in text and any(form % word in text for form in (b"def %s(", b"class %s(", b"class %s:"))


def _mentions(source: Source, key: str) -> bool:
    return key.encode().lower() in source.data.lower()


def _is_filler(step: ast.stmt, text: bytes, registrars: frozenset[bytes]) -> bool:
    if isinstance(step, DEFINITIONS):
        text = b"\n".join(text.split(b"\n")[: step.lineno - step.decorator_list[0].lineno])
    return any(name in text for name in registrars)
