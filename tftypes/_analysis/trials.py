"""Trying one function on arguments of our choice.

All else is left open: the other parameters, and those of a method's constructor. So a trial that fails would fail for
any caller, and a size in its result holds for any.
"""

import ast
from collections.abc import Collection, Mapping
from typing import Any, NamedTuple, TypeAlias

from tftypes._analysis.interpreter import Interpreter
from tftypes._analysis.interpreter.attributes import member
from tftypes._analysis.interpreter.entries import MAX_ENTRY_STEPS
from tftypes._analysis.interpreter.frames import Frame, Origin
from tftypes._analysis.program.sources import Source
from tftypes._analysis.shapes import Clash
from tftypes._analysis.sketches import Call, Items, Other, Sketch, sketch, value_of
from tftypes._analysis.values import (
    Class,
    ClassMethod,
    Either,
    Function,
    Instance,
    Measured,
    Raised,
    StaticMethod,
    Tensor,
    Unknown,
    Value,
)
from tftypes._analysis.values.heap import HEAP
from tftypes._analysis.values.unknown import UNTRACED
from tftypes._sizes import Dim

# What all the trials of one function may take. Later ones tell nothing.
_MAX_STEPS = 10 * MAX_ENTRY_STEPS
_RAISED = object()
_UNORDERED = ({type(None)}, {type(None), int}, {type(None), Measured})

Settings: TypeAlias = tuple[tuple[str, Sketch], ...]  # Some arguments of a constructor, or of a plain function.


class Trial(NamedTuple):
    fails: bool
    result: Sketch
    conflicts: tuple[tuple[Dim, ...], ...] = ()  # Sizes that an operation wanted to be equal.
    is_built: bool = True  # For a method: the settings gave an instance.


class Trying(Interpreter):
    """Attributes:
    unseen: Parameters that are None or such a tensor, where a trial does not give them.
    """

    _function: Value = None
    _owner: Value = None
    _inner: ast.FunctionDef | None = None
    _inner_calls: list[tuple[ast.AST | None, Call]]
    _settings: Settings = ()
    _floats: Collection[str] = ()
    _overridden: Collection[str] = ()

    def load(self, source: Source) -> None:
        self._conflicts: list[tuple[Dim, ...]] = []
        self._instances: dict[tuple[int, Settings], Value] = {}
        self.source, module = source, self.open_script(source, as_main=False)
        self.run_script(module)
        self.sees_whole_program = self.uses_defaults = False
        self.settings.clear()
        self.settings["keras.any_backend"] = True  # An import of TensorFlow does not bind a caller to it.
        self._forget_changing_globals(module, source.changes)

    def select(self, line: int, overridden: Collection[str] = ()) -> None:
        """Take the function or method whose `def` is on that line. Trials of a nested one tell nothing.

        `overridden` are the members of its class that a subclass may have replaced.
        """
        self._overridden = {name for name in overridden if not name.startswith("__")}
        self._function, self._owner, self._last_step = None, None, self.steps + _MAX_STEPS
        self._tried_before: dict[object, Trial] = {}
        self.unseen: dict[str, Sketch] = {}
        for outer in self.source.tree.body:
            for node in outer.body if isinstance(outer, ast.ClassDef) else [outer]:
                if isinstance(node, ast.FunctionDef) and node.lineno == line:
                    self._function, self._owner = self.definitions.get(node), self.definitions.get(outer)

    @property
    def layer(self) -> Instance | None:
        """The layer whose forward pass it is."""
        owner = next((one for one in self._receiver(()) if isinstance(one, Instance)), None)
        return owner if owner is not None and owner._forward_ == self._function._code_.node.name else None

    def trial(self, arguments: Mapping[str, Sketch], settings: Settings = (), earlier: Settings = ()) -> Trial:
        """Call it with these arguments, and take back all that it changes. A call with `earlier` may come first."""
        key = (frozenset(arguments.items()), settings, earlier, *self.unseen)
        if key in self._tried_before:
            return self._tried_before[key]
        if not isinstance(self._function, Function) or self.steps > self._last_step:
            return Trial(False, Other.UNKNOWN)
        receiver = self._receiver(settings)
        self.findings, self._conflicts, self.compared = {}, [], set()
        self.futile_calls.clear()
        before, self.limit = HEAP.mark(), self.steps + MAX_ENTRY_STEPS
        self._settings = () if receiver else settings
        outcome = self.attempt(lambda: self._raised_or_given(receiver, arguments, earlier), "a trial")
        result = Other.UNKNOWN if outcome is _RAISED else sketch(outcome)
        if any(isinstance(one, Items) for _, one in settings) and self._is_ill_built(receiver):
            outcome = _RAISED
        HEAP.restore(before)
        HEAP.drop(before)
        self._settings = ()
        fails = outcome is _RAISED or any(finding.severity == "error" for finding in self.findings.values())
        is_built = not any(isinstance(one, Unknown) for one in receiver)
        return self._tried_before.setdefault(key, Trial(fails, result, tuple(self._conflicts), is_built))

    def calls_within(self, outer: int, inner: ast.FunctionDef) -> list[tuple[ast.AST | None, Call]]:
        """Where and how a nested function is called, for any arguments that the function on that line allows."""
        self.select(outer)
        self._inner, self._inner_calls, unfinished = inner, [], len(self.unfinished)
        is_followed = not self.trial({}).fails and len(self.unfinished) == unfinished
        self._inner = None
        return self._inner_calls if is_followed else []

    def run_frame(self, frame: Frame) -> Value:
        if frame.code and frame.code.node is self._inner:
            arguments = tuple((name, sketch(one)) for name, one in frame.scope.names.items())
            self._inner_calls.append((self.frame.node, Call(arguments, Other.UNKNOWN)))
        return super().run_frame(frame)

    def clash(self, clash: Clash, call: Origin) -> Value:
        self._conflicts.append(clash.sizes)
        return super().clash(clash, call)

    def arithmetic(self, symbol: str, left: Value, right: Value) -> Value:
        """`width // heads` shows that the width cannot be a tuple."""
        if type(left) is tuple and type(right) in (int, float) and symbol not in ("+", "*"):
            self.throw(TypeError, f"a tuple has no {symbol}")
        return super().arithmetic(symbol, left, right)

    def comparison(self, symbol: str, left: Value, right: Value) -> Value:
        if {type(left), type(right)} in _UNORDERED and symbol not in ("==", "!="):
            self.throw(TypeError, f"None has no {symbol}")
        return super().comparison(symbol, left, right)

    def find_attribute(self, owner: Value, name: str, *, plainly: bool = False) -> Value:
        if name == "shape" and type(owner) in (int, tuple) and isinstance(self.frame.node, ast.Attribute):
            self.throw(AttributeError, name)
        if name in self._overridden and isinstance(self.frame.node, ast.Attribute) and self._is_own_instance(owner):
            return self.unknown("what a subclass overrides")
        return super().find_attribute(owner, name, plainly=plainly)

    def _is_own_instance(self, value: Value) -> bool:
        return isinstance(value, Instance) and self.class_of(value) is self._owner

    def _is_ill_built(self, receiver: tuple[Value, ...]) -> bool:
        """Given a tuple for a size, a framework's layer raises, but its model only leaves that size unknown."""

        def has_unsized_weight() -> bool:
            weights = (weight for one in receiver for weight in (*one._weights_(), *vars(one).values()))
            return any(isinstance(weight, Tensor) and None in weight.shape for weight in weights)

        is_built = all(isinstance(one, Instance) for one in receiver)
        return not is_built or self.attempt(has_unsized_weight, "its weights") is True

    def _assumed(self, function: Function, *rest: Any, **options: Any) -> tuple[tuple[Value, ...], dict[str, Value]]:
        self._floats = {name for name, default in function._defaults_.items() if type(default) is float}
        return super()._assumed(function, *rest, **options)

    def _parameter_named(self, name: str, hint: Value) -> Value:
        """One such as `eps=1e-5` may be any number, but is not taken to be a tensor, which would hide every shape."""
        is_float = name in self._floats or name.rpartition("_")[2] in ("eps", "epsilon")
        given, hint = dict(self._settings), Unknown(kind="float") if is_float else hint
        return value_of(given[name]) if name in given else super()._parameter_named(name, hint)

    def _receiver(self, settings: Settings) -> tuple[Value, ...]:
        cls = self._owner
        if not (isinstance(cls, Class) and isinstance(self._function, Function)):
            return ()
        stored = cls.members.get(self._function._code_.node.name)
        if isinstance(stored, (StaticMethod, ClassMethod)):
            return (cls,) if isinstance(stored, ClassMethod) else ()
        if (id(cls), settings) not in self._instances:
            self.limit, self._settings = self.steps + MAX_ENTRY_STEPS, settings
            instance = self._instances[id(cls), settings] = self.attempt(lambda: self._built(cls), cls.name)
            self._settings = ()
            if isinstance(instance, Instance):
                if instance._framework_ == "torch":  # It may be training, or not.
                    self.attempt(lambda: self.call_method(instance, "train", Unknown(kind="bool")), cls.name)
                self._forget_changing_attributes(instance, self.source.changes)
        return (self._instances[id(cls), settings],)

    def _raised_or_given(self, receiver: tuple[Value, ...], sketches: Mapping[str, Sketch], earlier: Settings) -> Value:
        try:
            if earlier:
                self._call_with(receiver, dict(earlier))
            return self._call_with(receiver, sketches)
        except Raised:
            return _RAISED

    def _call_with(self, receiver: tuple[Value, ...], sketches: Mapping[str, Sketch]) -> Value:
        given = {name: Either((value_of(one), None), UNTRACED) for name, one in self.unseen.items()}
        given |= {name: value_of(one) for name, one in sketches.items()}
        arguments, keywords = self._assumed(self._function, receiver)
        names = self._function._code_.positional[len(receiver) :]
        positional = [given.pop(name, assumed) for name, assumed in zip(names, arguments, strict=False)]
        arguments, keywords = (*positional, *arguments[len(names) :]), keywords | given
        if any(isinstance(one, Instance) and one._framework_ == "keras" for one in receiver):
            if self.layer is not None:  # It must be built on its input first.
                return self.invoke(receiver[0], arguments, keywords)
            self._add_what_build_adds(receiver[0])
        return self.invoke(self._function, (*receiver, *arguments), keywords)

    def _add_what_build_adds(self, layer: Instance) -> None:
        """What it only changes stays, since the method may also run before it."""
        build, before = member(self._owner, "build"), dict(vars(layer))
        if isinstance(build, Function) and build is not self._function:
            shapes, keywords = self._assumed(build, (layer,))
            self.invoke(build, (layer, *shapes), keywords)
            vars(layer).update(before)
