"""Simple statements, `if`, and definitions."""

import ast

from tftypes._analysis.interpreter.assignments import Assignments
from tftypes._analysis.interpreter.expressions import HANDLERS
from tftypes._analysis.interpreter.failures import OTHER
from tftypes._analysis.interpreter.frames import BREAK, CONTINUE, END, MORE, RETURN, Frame, Scope, Signal
from tftypes._analysis.interpreter.machine import OutOfSteps, Steps
from tftypes._analysis.models.classes import as_value
from tftypes._analysis.program.index import names_bound, statements_in
from tftypes._analysis.values import MISSING, Class, Dict, Function, Native, Raised, Unknown, Value

MAX_DECORATOR_STEPS = 3000
_UNCHANGED = Native(lambda target: target, "a decorator")


class Statements(Assignments):
    def run_block(self, block: list[ast.stmt]) -> Signal:
        frame = self.frame
        self.steps += len(block)
        if self.steps > self.limit:
            raise OutOfSteps
        for statement in block:
            frame.node = statement
            signal: Signal = HANDLERS[type(statement)](self, statement)
            if signal is not None:
                return signal
        return None

    def steps_of(self, block: list[ast.stmt]) -> Steps:
        """Run a block, pausing where a generator has yielded."""
        raise NotImplementedError

    def _Pass(self, node: ast.stmt) -> None:
        pass

    _TypeAlias = _AsyncFor = _AsyncWith = _Pass

    def _Expr(self, node: ast.Expr) -> None:
        self.tests_before = (self.shape_tests, self.size_tests)
        self.evaluate(node.value)
        self.tests_before = (END, END)

    def _Return(self, node: ast.Return) -> Signal:
        frame = self.frame
        frame.result = value = None if node.value is None else self.evaluate(node.value)
        if frame.contract is not None:
            frame.result = value = self.returned(node, value)
        if frame.module.is_checked:
            self.sightings.bind(node, frame.module.source, "return", value)
        return RETURN

    def _Break(self, node: ast.Break) -> Signal:
        return BREAK

    def _Continue(self, node: ast.Continue) -> Signal:
        return CONTINUE

    def decide(self, condition: ast.expr) -> bool | None:
        """Test it, and note in the frame whether sizes decided it."""
        frame, before = self.frame, (self.shape_tests, self.size_tests)
        truth = self.test(condition)
        frame.guard = OTHER if truth is None else self.decided_since(before)
        if frame.verdicts and truth is not None:
            names = [frame.verdicts.get(node.id, OTHER) for node in ast.walk(condition) if isinstance(node, ast.Name)]
            frame.guard = max([frame.guard, *names])
        return truth

    def _If(self, node: ast.If) -> Signal:
        truth = self.decide(node.test)
        if truth is None:
            return self.both_ways(node)
        return self.run_block(node.body if truth else node.orelse)

    def both_ways(self, node: ast.If) -> Signal:
        def way(truth: bool) -> Signal:
            self.frame.guard = OTHER
            self.assume(node.test, truth)
            return self.run_block(node.body if truth else node.orelse)

        reason = self.placed(self.undecided, node.test)
        signal = self.branch([lambda: way(True), lambda: way(False)], reason)
        self.undecided, self.frame.guard = reason, OTHER
        return signal

    def _Assert(self, node: ast.Assert) -> None:
        truth = self.decide(node.test)
        guard, self.frame.guard = self.frame.guard, OTHER
        if truth is None:
            self.may_raise()
            self.assume(node.test, True)
        elif not truth:
            message = () if node.msg is None else (self.evaluate(node.msg),)
            self.frame.node = node
            if isinstance(node.test, ast.Constant):  # `assert False` stands for a `raise`.
                self.raise_decided(self.exception(AssertionError, *message), OTHER)
            self.raise_decided(self.exception(AssertionError, *message), guard, node.test)

    def _Raise(self, node: ast.Raise) -> None:
        if node.exc is None:
            raise self.handling[-1] if self.handling else Raised(self.stranger("an exception"))
        guard = self.frame.guard
        # Nothing will read its message, which can take long to work out.
        is_unread = guard == OTHER and not self.attempts and self.doubt and isinstance(node.exc, ast.Call)
        error = as_value(self.evaluate(node.exc.func)) if is_unread else None  # type: ignore[attr-defined]
        error = self.allocate(error) if isinstance(error, Class) else as_value(self.evaluate(node.exc))
        self.frame.node = node
        for raised in self.handling:
            if raised.value is error:
                raise raised
        error = self.invoke(error, (), {}) if isinstance(error, Class) else error
        self.raise_decided(error, OTHER if self.handling else guard)

    def _FunctionDef(self, node: ast.FunctionDef | ast.AsyncFunctionDef) -> None:
        if self._documents(node.name) and self.frame.module.is_lazy and _gives_its_argument_back(node):
            self.store_name(node.name, _UNCHANGED)
            return
        decorators = self._decorators(node) if node.decorator_list else []
        function = self.make_function(node)
        self.define(node, function, decorators)

    _AsyncFunctionDef = _FunctionDef

    def _decorators(self, node: ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef) -> list[Value]:
        return [_UNCHANGED if self._documents(_called_name(one)) else self.evaluate(one) for one in node.decorator_list]

    def _documents(self, decorator: str) -> bool:
        """Libraries spend more on writing docstrings than on building a model, and nothing that we follow reads one."""
        return "docstring" in decorator and self.finder.is_installed(self.frame.module.source.path)

    def define(
        self, node: ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef, value: Value, decorators: list[Value]
    ) -> None:
        if self.frame.module.is_checked and self.frame.code is None:
            self.definitions[node] = value
        for decorator, source in zip(decorators[::-1], node.decorator_list[::-1], strict=True):
            self.frame.node = source
            value = self._decorated(decorator, source, value)
        self.store_name(node.name, value)

    def _decorated(self, decorator: Value, spelt: ast.expr, target: Value) -> Value:
        """Wrapping is quick. A library's decorator that goes on and on is documenting or registering its target."""
        code = decorator._code_ if isinstance(decorator, Function) else None
        if type(decorator) is Unknown and _is_layer_class(target) and "configur" not in ast.unparse(spelt):
            return target  # It is registered or documented. One that configures it would pass arguments of its own.
        if code is None or not code.module.is_lazy or code.module.is_plain:
            return self.invoke(decorator, (target,), {})

        def apply() -> Value:
            given_up = sum(self.blind_calls.values())
            try:
                return self.invoke(decorator, (target,), {})
            finally:
                if sum(self.blind_calls.values()) > given_up:
                    raise OutOfSteps

        result = MISSING if code in self.long_decorators else self.within(MAX_DECORATOR_STEPS, apply)
        if result is MISSING:
            self.long_decorators[code] = None
        return target if result is MISSING else result

    def _ClassDef(self, node: ast.ClassDef) -> None:
        decorators = self._decorators(node)
        bases, keywords = self.spread(node.bases), self.keywords(node.keywords)
        keywords.pop(MORE, None)
        outer = self.frame
        cell = Scope({"__class_name__": node.name}, outer.scope.closure)
        own = {"__module__": outer.module.name, "__qualname__": node.name, "__annotations__": Dict()}
        is_in_step = outer.limit != END and outer.scope.closure is None
        body = Scope(own, Scope(outer.scope.names, cell) if is_in_step else cell)
        body.is_function = False
        if is_in_step and body.parent:
            body.parent.is_function = False
        self.frame = frame = Frame(body, outer.module, outer)
        frame.limit = outer.limit
        try:
            self.run_block(node.body)
            members = {self.mangled(name): value for name, value in body.names.items()}
        finally:
            self.frame = outer
            body.names.pop("__annotations__", None)  # They point back here, and a circle would outlive the run.
        outer.node = node
        made = self.define_class(node.name, bases, {**members, "__classcell__": cell}, keywords)
        if isinstance(made, (Class, Unknown)):
            cell.names.setdefault("__class__", made)
        self.define(node, made, decorators)


def _is_layer_class(value: Value) -> bool:
    return isinstance(value, Class) and getattr(value.model, "_forward_", None) is not None


def _called_name(decorator: ast.expr) -> str:
    called = decorator.func if isinstance(decorator, ast.Call) else decorator
    return getattr(called, "id", None) or getattr(called, "attr", "")


def _gives_its_argument_back(node: ast.FunctionDef | ast.AsyncFunctionDef) -> bool:
    last, parameters = node.body[-1], [one.arg for one in node.args.args]
    is_rebound = any(parameters[0] in names_bound(one) for one in statements_in(node.body)) if parameters else True
    return not is_rebound and isinstance(last, ast.Return) and [getattr(last.value, "id", None)] == parameters
