"""Calling what is modelled, and what is not known at all."""

from collections.abc import Iterator
from types import GeneratorType

from tftypes._analysis.findings import Cause, Note
from tftypes._analysis.interpreter.explaining import operation_name
from tftypes._analysis.interpreter.frames import MORE, Origin
from tftypes._analysis.interpreter.machine import Blind, OutOfSteps
from tftypes._analysis.interpreter.sightings import may_be_tensor
from tftypes._analysis.interpreter.stores import Stores
from tftypes._analysis.models.classes import as_value
from tftypes._analysis.models.table import ARRAY_LIBRARIES, FRAMEWORKS
from tftypes._analysis.program.changes import reach_of
from tftypes._analysis.shapes import UNKNOWN, Clash, Run, Unsure
from tftypes._analysis.values import (
    Dict,
    Either,
    Function,
    Gap,
    Instance,
    Library,
    List,
    Measured,
    Native,
    Raised,
    Set,
    Stream,
    Tensor,
    Unknown,
    Value,
    has_gap,
    touch,
)
from tftypes._analysis.values.heap import HEAP
from tftypes._sizes import Atom, Dim, Expr, substitute, symbol

_UNCERTAIN = frozenset({Gap, Either})
_MAX_OPTIONS_TRIED = 4
_new_tuple = tuple.__new__  # Twice as quick as a named tuple's own constructor.


class Rows(Stores):
    def call_native(self, native: Native, arguments: tuple[Value, ...], keywords: dict[str, Value]) -> Value:
        self.steps += 1
        function, frame = native.function, self.frame
        try:
            if not _UNCERTAIN.isdisjoint(map(type, arguments)):
                if (at := _option_to_try(native, arguments)) is not None:
                    head, tail = arguments[:at], arguments[at + 1 :]
                    return self.each_option(
                        arguments[at], lambda one: self.invoke(native, (*head, one, *tail), keywords)
                    )
                if Gap in map(type, arguments[: getattr(getattr(function, "__code__", None), "co_argcount", 0)]):
                    raise Unsure
            if MORE in keywords and not _passes_keywords_on(native):
                raise Unsure
            if self.attempts and any(map(_is_in_doubt, arguments)):
                self.may_raise()
            if self.facts and not native.name.endswith("_"):
                arguments = tuple(map(self.narrowed, arguments))
            result = function(*arguments, **keywords)
        except Clash as clash:
            self.frame = frame
            self._lose_if_unbuilt(native, arguments, self.after_error())
            return self.clash(clash, self._origin(native, arguments, keywords))
        except Unsure as unsure:
            self.frame = frame
            return self._unsure(native, arguments, keywords, str(unsure))
        except (Raised, OutOfSteps, Blind, RecursionError):
            raise
        except Exception as error:
            self.frame = frame
            # As in `list.clear(x)`, where a row takes its receiver on trust.
            has_no_receiver = bool(arguments) and isinstance(arguments[0], Unknown) and _is_method(native)
            if not has_no_receiver and not (isinstance(error, TypeError) and _is_misfit(error)):
                self.note_fault(error, native.name)
            return self._unsure(native, arguments, keywords, "")
        kind = type(result)
        if kind is Tensor:
            if result.origin is None:
                shown = frame if frame.module.is_checked else frame.shown  # As `_origin`, which costs a call more.
                parts = (shown.node, shown.module.source, native.name, arguments, keywords, self.steps)
                self._adopt(result, _new_tuple(Origin, parts))
        elif result is None:
            if native.name.endswith(".__init__") and arguments and isinstance(arguments[0], Instance):
                self.births[id(arguments[0])] = self._origin(native, arguments, keywords)
        elif kind is int:
            if arguments and type(arguments[0]) is Tensor and native.name.endswith(("dim", "numel", "__len__", "size")):
                return Measured(result)
        elif isinstance(result, (tuple, list)):
            if any(type(one) is Tensor and one.origin is None for one in result):
                origin = self._origin(native, arguments, keywords)
                for one in result:
                    if type(one) is Tensor and one.origin is None:
                        self._adopt(one, origin)
            return List(result) if kind is list else result
        elif kind is dict:
            return Dict(result)
        elif kind is GeneratorType:
            return Stream(self._until_unsure(result, native))
        elif kind is type:
            return as_value(result)
        return result

    def _until_unsure(self, items: Iterator[Value], native: Native) -> Iterator[Value]:
        try:
            yield from items
        except Unsure:
            yield Gap(self.unknown(f"the items of {native.name}"))

    def note_fault(self, error: BaseException, where: str) -> None:
        trace = error.__traceback__
        while trace and trace.tb_next:
            trace = trace.tb_next
        spot = f"{trace.tb_frame.f_code.co_filename.rpartition('_analysis/')[2]}:{trace.tb_lineno}" if trace else ""
        note = Note(self.place, f"a fault in tftypes, in {where}: {type(error).__name__}: {error} ({spot})")
        self.unfinished[note] = None

    def _origin(self, native: Native, arguments: tuple[Value, ...], keywords: dict[str, Value]) -> Origin:
        shown = self.frame if self.frame.module.is_checked else self.frame.shown
        return _new_tuple(Origin, (shown.node, shown.module.source, native.name, arguments, keywords, self.steps))

    def _adopt(self, tensor: Tensor, origin: Origin) -> None:
        self.tensor_calls += 1
        if tensor._stamp_ < HEAP.now:
            touch(tensor)
        tensor.origin = origin
        if self.forks and tensor.shape != UNKNOWN and tensor.shape.count(None) < len(tensor.shape):
            self.note_progress()
        if tensor.framework is None and origin.name.startswith("ein") and self.frame.module.source.has(b"torch"):
            tensor.framework, tensor.kind = "torch", "torch.Tensor"  # einops was given something unknown.
        if (None in tensor.shape or Run in map(type, tensor.shape)) and tensor.cause is None and not tensor.is_known:
            inherited = _inherited((*origin.arguments, *origin.keywords.values()))
            name = operation_name(origin.name, origin.arguments)
            tensor.cause = inherited.cause if inherited else Cause(f"a size that {name} gives", self.place)

    def _unsure(self, native: Native, arguments: tuple[Value, ...], keywords: dict[str, Value], why: str) -> Value:
        inherited = _inherited((*arguments, *keywords.values()))
        what = f"{native.name}: {why}" if why else f"{native.name} is not modelled for these arguments"
        cause = inherited.cause if inherited else Cause(what, self.place)
        package = native.name.partition(".")[0]
        self.may_raise()
        if getattr(native.function, "__annotations__", {}).get("return") is Tensor:
            given = next((one.framework for one in arguments if isinstance(one, Tensor)), None)
            framework = package if package in ARRAY_LIBRARIES else given
            if framework or native.name.endswith(".forward"):
                result = Tensor(UNKNOWN, None, framework or "torch")
                result.cause, result.origin = cause, self._origin(native, arguments, keywords)
                return result
        gives_tensor = package in FRAMEWORKS or native.name.endswith((".forward", ".__call__"))
        blank = Unknown(cause, "tensor" if gives_tensor else None, harmless=True)
        blank.free = inherited is not None and inherited.free
        self._lose_if_unbuilt(native, arguments, blank)
        return blank

    def _lose_if_unbuilt(self, native: Native, arguments: tuple[Value, ...], blank: Unknown) -> None:
        if native.name.endswith(".__init__") and arguments and isinstance(arguments[0], (Instance, Dict)):
            arguments[0]._lost_ = Unknown(blank.cause, harmless=True)

    def call_unknown(self, callee: Unknown, arguments: tuple[Value, ...], keywords: dict[str, Value]) -> Unknown:
        self.may_raise()
        given = (*arguments, *keywords.values())
        cause = callee.cause if callee.cause.place else callee.cause._replace(place=self.place)
        result = Unknown(cause, free=callee.free, harmless=callee.harmless)
        package = callee.path.partition(".")[0] if isinstance(callee, Library) else None
        has_tensor = any(map(_holds_tensor, given))
        if callee.kind == "tensor" or (has_tensor and (package is None or package in FRAMEWORKS)):
            result.kind = "tensor"
        if package is not None and package not in FRAMEWORKS:
            result.free = not has_tensor and all(one.free for one in given if isinstance(one, Unknown))
        for value in given:
            if isinstance(value, Tensor):
                value.overwrite()
            elif isinstance(value, Function):
                self._forget_reach(
                    value, Unknown(Cause("what a function may change when a stranger calls it", self.place))
                )
            elif not callee.harmless:
                self.forget_as(
                    value, Unknown(Cause(f"an object handed to an unknown callee ({cause.what})", self.place))
                )
        return result

    def _forget_reach(self, function: Function, blank: Unknown) -> None:
        code = function._code_
        rebound, changed = code.reach = code.reach or reach_of(code.node)
        for name in sorted(rebound | changed):
            scope = function._scope_
            while scope is not None and name not in scope.names:
                scope = scope.parent
            scope = scope or code.module
            if name in rebound:
                touch(scope)
                scope.names[name] = blank
            elif name in scope.names:
                self.forget_as(scope.names[name], blank)

    def narrowed(self, value: Value) -> Value:
        """The value with what tests have shown of its sizes."""
        if isinstance(value, Expr):
            size = substitute(value, self._fact)
            return value if size is None else size
        if isinstance(value, Tensor) and any(isinstance(size, Expr) for size in value.shape):
            shape = tuple(self.narrowed(size) for size in value.shape)
            if shape != value.shape:
                copy = Tensor(shape, value.dtype, value.framework, kind=value.kind, view_of=value)
                copy.origin, copy.cause, copy.attributes = value.origin, value.cause, value.attributes
                return copy
        return value

    def _fact(self, atom: Atom) -> Dim:
        known = self.facts.get(atom)
        return known if isinstance(known, (int, Expr)) else symbol(atom)


def _option_to_try(native: Native, arguments: tuple[Value, ...]) -> int | None:
    """Where an argument is one of a few, and the row would make nothing of that."""
    name = native.name
    if (name.partition(".")[0] in FRAMEWORKS and not name.endswith("__init__")) or name.endswith(".forward"):
        places = [at for at, one in enumerate(arguments) if type(one) is Either]
        if len(places) == 1 and len(arguments[places[0]].options) <= _MAX_OPTIONS_TRIED:
            return places[0]
    return None


def _passes_keywords_on(native: Native) -> bool:
    return native.name.startswith(("builtins.", "functools.")) or native.name.endswith(".__call__")


def _is_in_doubt(value: Value) -> bool:
    """Whether an operation on it may raise for all that we know."""
    if isinstance(value, (tuple, list)):
        return has_gap(value) or any(isinstance(item, Unknown) for item in value[:64])
    return isinstance(value, Unknown) or (isinstance(value, (Dict, Set)) and value._lost_ is not None)


def _is_method(native: Native) -> bool:
    return getattr(native.function, "__code__", None) is not None and native.function.__code__.co_varnames[:1] == (
        "self",
    )


def _is_misfit(error: TypeError) -> bool:
    """Whether a row's parameters refused the arguments, perhaps behind a wrapper."""
    message = str(error)
    return "() " in message and ("argument" in message or "got multiple values" in message)


def _holds_tensor(value: Value) -> bool:
    return may_be_tensor(value) or (isinstance(value, (tuple, list)) and any(map(may_be_tensor, value[:4])))


def _inherited(values: tuple[Value, ...], depth: int = 0) -> Unknown | None:
    """The first thing among the arguments that is not known."""
    for value in values:
        if isinstance(value, Tensor):
            if value.cause is not None and not value.is_known:
                return Unknown(value.cause)
        elif isinstance(value, Unknown) and value.kind not in ("float", "bool") and not isinstance(value, Library):
            return value
    for value in values if depth < 2 else ():
        inner = None
        if isinstance(value, (tuple, list)):
            inner = _inherited(tuple(value[:32]), depth + 1)
        elif isinstance(value, slice):
            inner = _inherited((value.start, value.stop), depth + 1)
        elif isinstance(value, Instance) and depth == 0:
            inner = value._lost_ or _inherited(tuple(value.__dict__.values()), 2)
        if inner is not None:
            return inner
    return None
