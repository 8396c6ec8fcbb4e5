"""The interpreter for an editor. It also records calls, and another thread can stop it."""

import ast
from collections.abc import Callable
from typing import NamedTuple

from tftypes._analysis.findings import Binding, Finding, Note, Place
from tftypes._analysis.interpreter import Interpreter
from tftypes._analysis.interpreter.explaining import holds_size
from tftypes._analysis.interpreter.frames import Frame, Origin, Signal
from tftypes._analysis.program.sources import Source
from tftypes._analysis.shapes import Clash
from tftypes._analysis.sketches import Call, sketch
from tftypes._analysis.values import Instance, Value

_MAX_CALLS_KEPT = 64


class Cancelled(BaseException):
    """Not an `Exception`, which the interpreter would take for a fault of its own."""


class Misfit(NamedTuple):
    """The layer that is made at `place` was built for one size, and is given another."""

    place: Place
    built_for: int
    given: int


class Inspection(NamedTuple):
    """What an editor needs of one run of a file. Some fields are as in a `Report`."""

    path: str
    findings: list[Finding]
    bindings: list[Binding]
    unfinished: list[Note]
    files: frozenset[str]
    calls: dict[Place, list[Call]]  # By the place of the function.
    misfits: dict[Place, Misfit]  # By the place of the error.


class Watching(Interpreter):
    is_cancelled: Callable[[], bool]
    keeps_expressions = False

    def run(self, script: Source, is_cancelled: Callable[[], bool]) -> None:
        self.is_cancelled, self.sightings.keeps_expressions = is_cancelled, self.keeps_expressions
        self._calls: dict[tuple[ast.AST, Call], Source] = {}
        self._misfits: dict[Place, Misfit] = {}
        self.run_file(script)

    def inspection(self, path: str) -> Inspection:
        calls: dict[Place, list[Call]] = {}
        for (node, call), source in self._calls.items():
            if len(kept := calls.setdefault(source.place(node), [])) < _MAX_CALLS_KEPT:
                kept.append(call)
        return Inspection(
            path,
            sorted(self.findings.values(), key=lambda finding: finding.place),
            self.sightings.bindings(),
            list(self.unfinished),
            self.files_read(),
            calls,
            self._misfits,
        )

    def run_block(self, block: list[ast.stmt]) -> Signal:
        if self.is_cancelled():
            raise Cancelled
        return super().run_block(block)

    def run_frame(self, frame: Frame) -> Value:
        node = frame.code.node if frame.code else None
        if not (frame.module.is_checked and isinstance(node, ast.FunctionDef)):
            return super().run_frame(frame)
        given, source, arguments = frame.scope.names, frame.module.source, []
        for parameter in (*node.args.posonlyargs, *node.args.args, *node.args.kwonlyargs):
            if (name := parameter.arg) not in given:
                continue
            is_bare = not isinstance(parameter.annotation, (ast.Subscript, ast.Constant))  # Those may say the shape.
            if is_bare and not isinstance(given[name], Instance):
                self.sightings.bind(parameter, source, name, given[name])
            arguments.append((name, sketch(given[name])))
        result = super().run_frame(frame)
        self._calls[node, Call(tuple(arguments), sketch(result))] = source
        return result

    def clash(self, clash: Clash, call: Origin) -> Value:
        birth = self.births.get(id(call.arguments[0])) if call.arguments else None
        sizes = [int(size) for size in clash.sizes if isinstance(size, int)]
        if birth and len(sizes) == len(clash.sizes) == 2:
            settings = (*birth.arguments, *birth.keywords.values())
            for built_for, given in (sizes, sizes[::-1]):
                if any(holds_size(setting, built_for) for setting in settings):
                    self._misfits.setdefault(self.place, Misfit(birth.source.place(birth.node), built_for, given))
        return super().clash(clash, call)
