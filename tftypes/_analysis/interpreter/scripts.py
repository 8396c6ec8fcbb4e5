"""Running a file from its top, as `python file.py` would."""

import ast
import os
from collections.abc import Callable
from functools import partial

from tftypes._analysis.findings import Cause, Note
from tftypes._analysis.interpreter.annotations import Annotations
from tftypes._analysis.interpreter.frames import DEAD, END, Frame, Module
from tftypes._analysis.interpreter.machine import Machine, OutOfSteps
from tftypes._analysis.program.index import is_main_block, names_bound, statements_in
from tftypes._analysis.program.sources import Source
from tftypes._analysis.values import Class, Raised, Unknown, Value
from tftypes._analysis.values.heap import HEAP
from tftypes._text import shortened

# What a file's top level may take, and what each statement gets once that is used up.
MAX_SCRIPT_STEPS = 600_000
_SPARE_STEPS = 20_000
_TOP = "the top level"


class Scripts(Annotations):
    def open_script(self, source: Source, *, as_main: bool) -> Module:
        folder, file = os.path.split(source.path)
        package, stem = self.finder.package_of(folder)[1], file.removesuffix(".py")
        name = ".".join(part for part in (package, stem) if part and part != "__init__")
        folders = (folder,) if stem == "__init__" else ()
        module = self.new_module("__main__" if as_main else name, source, folders, is_checked=True, is_plain=False)
        module.is_lazy = False
        self.modules[source.path] = self.tops["__main__"] = module
        self.frame = Frame(module, module, None)
        return module

    def run_script(self, module: Module) -> None:
        """After a statement that raises or takes too long, the rest is still looked at."""
        self.sees_whole_program, self.limit = True, self.steps + MAX_SCRIPT_STEPS
        pending = module.source.tree.body[::-1]
        while pending:
            statement = pending.pop()
            self.limit = max(self.limit, self.steps + _SPARE_STEPS)
            test = statement.test if isinstance(statement, ast.If) and is_main_block(statement) else None
            if test and self.piece("statement", test, partial(self.attempt, partial(self.test, test), _TOP)) is True:
                pending += statement.body[::-1]  # type: ignore[attr-defined]
            else:
                self.piece("statement", statement, partial(self._run_statement, statement, module))

    def _run_statement(self, statement: ast.stmt, module: Module) -> None:
        value = statement.value if isinstance(statement, (ast.Assign, ast.Expr)) else None
        self.first_callee = value.func if isinstance(value, ast.Call) else None
        outcome = self.attempt(partial(self.run_block, [statement]), _TOP)
        if isinstance(outcome, Unknown):
            self._give_up_on(statement, module, outcome)

    def dismantle(self) -> None:
        """Break the circles, so that what the run made is freed at once and its memory is used again while warm."""
        for value in self.definitions.values():
            if isinstance(value, Class):
                value.members.clear()
        for module in self.modules.values():
            module.names.clear()
        self.__dict__.clear()
        for name in Machine.__slots__:
            setattr(self, name, None)

    def attempt(self, action: Callable[[], Value], entry: str) -> Value:
        """The action's result, or an unknown that says why it did not end."""
        frame, moments = self.frame, len(HEAP.moments)
        self.undecided, self.tests_before = Unknown(), (END, END)
        try:
            result = action()
            return self.unknown("a loop that never ends") if result is DEAD else result
        except Raised as raised:
            cls = self.class_of(raised.value)
            what = f"a statement that raises {cls.name if cls else 'an exception'}"
            said = getattr(raised.value, "__dict__", {}).get("args")
            what += f": {shortened(said[0])}" if isinstance(said, tuple) and said and isinstance(said[0], str) else ""
            return Unknown(Cause(what, raised.args[0] if raised.args else self.place, "mend it"), "tensor")
        except (OutOfSteps, RecursionError) as error:
            self.frame = frame
            why = "takes more steps than its budget" if isinstance(error, OutOfSteps) else "is nested too deeply"
            self.unfinished[Note(self.place, f"{entry} was not followed to its end: it {why}")] = None
            return self.unknown(f"code that {why}", kind="tensor")
        except Exception as error:
            self.note_fault(error, entry)
            return self.unknown("a fault in tftypes", kind="tensor")
        finally:
            self.frame, frame.scope, self.doubt = frame, frame.module if frame.code is None else frame.scope, 0
            del self.attempts[:], self.handling[:], frame.exits[:], HEAP.moments[moments:]

    def _give_up_on(self, statement: ast.stmt, module: Module, why: Unknown) -> None:
        """It may have done any part of its work."""
        if not why.cause.what.startswith("a statement that raises"):
            for node in ast.walk(statement):
                if isinstance(node, ast.Name) and node.id in module.names:
                    self.forget_as(module.names[node.id], why)
        for name in {name for inner in statements_in([statement]) for name in names_bound(inner)}:
            self.store_name(name, why)
