"""How long a call may take, and what is left of one that is given up."""

from collections.abc import Callable, Hashable

from tftypes._analysis.interpreter.frames import END, Code, Frame
from tftypes._analysis.interpreter.machine import MAX_BLIND_FORKS, Blind, OutOfSteps
from tftypes._analysis.interpreter.rows import Rows
from tftypes._analysis.values import (
    MISSING,
    Dict,
    Function,
    Instance,
    Tensor,
    Unknown,
    Value,
    touch,
)
from tftypes._analysis.values.containers import same_items
from tftypes._analysis.values.describing import ATOMIC
from tftypes._analysis.values.heap import HEAP
from tftypes._sizes import Expr

# What one call into a package that has nothing to do with tensors may take.
MAX_PLAIN_STEPS = 5000
_HURRIED_STEPS = 150
_HURRIED = "a call into another file, after this file's functions had used up their budget"
# How much longer a function without parameters is not hurried: it is a test or a `main`, and no factory.
SCRIPT_LIKE_STEPS = 250_000
_WORTH_REMEMBERING = 60


class Budgets(Rows):
    def run_frame(self, frame: Frame) -> Value:
        raise NotImplementedError

    def run_if_worthwhile(self, function: Function, frame: Frame, keywords: dict[str, Value]) -> Value:
        code: Code = function._code_
        caller, names = self.frame, frame.scope.names
        if code.module.is_plain and not caller.module.is_plain:
            package = code.module.name.partition(".")[0]
            return self._call_on_a_budget(function, frame, keywords, MAX_PLAIN_STEPS, f"a long call into {package}")
        if self.lent and not code.module.is_plain:
            return self._called_back(lambda: self._call_while_it_sees(function, frame, keywords))
        if caller.code is None and not caller.module.is_lazy:
            self.is_script_like = not names
        if self.steps > self.hurry + SCRIPT_LIKE_STEPS * self.is_script_like and _leaves_file(caller, code):
            return self._call_on_a_budget(function, frame, keywords, _HURRIED_STEPS, _HURRIED)
        start = self.steps
        if code.may_be_futile and (known := self.futile_calls.get((code, _likeness(function, names)))):
            self.may_raise()
            return known.derived(known.kind)
        if not frame.module.is_lazy and self.sees_whole_program and self.forks_allowed == END:
            return self.run_frame(frame)
        given = names.copy()
        result = self._call_while_it_sees(function, frame, keywords)
        if type(result) is Unknown and self.steps - start > _WORTH_REMEMBERING:
            self._note_futile(function, given, result)
        return result

    def _call_while_it_sees(self, function: Function, frame: Frame, keywords: dict[str, Value]) -> Value:
        """A call may be given up, unless it is the script's own, an entry point, or has a known tensor."""
        assert frame.code is not None
        allowed, progress, code = self.forks_allowed, self.progress, frame.code
        is_own = not frame.module.is_lazy and (self.sees_whole_program or self.frame.code is None)
        if is_own or any(map(_tells_a_shape, (*frame.arguments, *keywords.values()))):
            self.forks_allowed = END
        elif self.blind_calls.get(code, 0) > 1:
            return self._given_up(function, frame, keywords)
        else:
            self.forks_allowed = self.forks + MAX_BLIND_FORKS
        attempts, handling = len(self.attempts), len(self.handling)
        try:
            return self.run_frame(frame)
        except Blind:
            del self.attempts[attempts:], self.handling[handling:], HEAP.moments[frame.moments :]
            self.blind_calls[code] = self.blind_calls.get(code, 0) + 1
            self.reached[code.node] = False
            allowed += MAX_BLIND_FORKS * 3 // 4  # Its caller may yet make something of the rest.
            return self._given_up(function, frame, keywords)
        finally:
            self.forks_allowed = allowed if progress == self.progress else max(allowed, self.forks + MAX_BLIND_FORKS)

    def _given_up(self, function: Function, frame: Frame, keywords: dict[str, Value]) -> Value:
        given = (*frame.arguments, *keywords.values())
        blank = next((one for one in given if isinstance(one, Unknown)), None)
        name = getattr(function._code_.node, "name", "a lambda")
        callee = Unknown(blank.cause) if blank else self.stranger(f"{name} depends too much on what is unknown")
        return self._cut_short(callee, function, frame.arguments, keywords)

    def _cut_short(
        self, callee: Unknown, function: Function, arguments: tuple[Value, ...], keywords: dict[str, Value]
    ) -> Value:
        """As an unknown call. But of a method's own object, only what its file ever changes is lost."""
        code: Code = function._code_
        for package, shared in self.imported_objects:
            if code.module.name.startswith(package):
                self.forget_as(shared, callee)
        if code.module.is_checked:
            self.sightings.skip(code.node)
        receiver = arguments[0] if arguments and code.positional[:1] == ["self"] else None
        if isinstance(receiver, Instance) and getattr(code.node, "name", "") != "__init__":
            blank, arguments = Unknown(callee.cause), arguments[1:]
            touch(receiver)
            for name, value in list(receiver.__dict__.items()):
                if name in code.module.source.changes.attributes:
                    self.forget_as(value, blank)
                    receiver.__dict__[name] = blank
                elif isinstance(value, Tensor):
                    value.overwrite()
            receiver._lost_ = receiver._lost_ or Unknown(callee.cause, harmless=True)
            return self.call_unknown(callee, arguments, keywords)
        return self.call_unknown(callee, (function, *arguments), keywords)

    def _note_futile(self, function: Function, given: dict[str, Value], result: Unknown) -> None:
        """A long call that made nothing of unknown arguments will make nothing of the next ones."""
        is_blind = any(isinstance(one, Unknown) or (type(one) is Tensor and not one.is_known) for one in given.values())
        likeness = _likeness(function, given)
        if is_blind and likeness is not None and not function._code_.module.source.has(b"global "):
            function._code_.may_be_futile, self.futile_calls[function._code_, likeness] = True, result

    def _call_on_a_budget(
        self, function: Function, frame: Frame, keywords: dict[str, Value], steps: int, what: str
    ) -> Value:
        if id(function) not in self.long_calls:
            result = self.within(steps, lambda: self.run_frame(frame), lends=frame.module.is_plain)
            if result is not MISSING:
                return result
            if frame.module.is_plain:
                self.long_calls[id(function)] = function
        remedy = "call it from the file's top level or with --call" * (not frame.module.is_plain)
        return self._cut_short(self.stranger(what, remedy), function, frame.arguments, keywords)

    def _called_back(self, action: Callable[[], Value]) -> Value:
        """What a package without tensors calls in the code that has them is not charged to that package."""
        lent, self.lent, start = self.lent, 0, self.steps
        self.limit += lent
        try:
            return action()
        finally:
            self.lent = max(0, lent - (self.steps - start))
            self.limit -= self.lent

    def within(self, steps: int, action: Callable[[], Value], *, lends: bool = False) -> Value:
        """Its result, or MISSING with all that it did taken back, if it takes more steps than that."""
        frame, attempts, handling, before = self.frame, len(self.attempts), len(self.handling), HEAP.mark()
        reached, allowed, self.forks_allowed = self.reached.copy(), self.forks_allowed, END
        held_back = max(0, self.limit - self.steps - steps)
        self.limit -= held_back
        lent, self.lent = self.lent, held_back * lends
        try:
            return action()
        except OutOfSteps:
            if not (self.lent if lends else held_back):
                raise
            del self.attempts[attempts:], self.handling[handling:], HEAP.moments[HEAP.moments.index(before) + 1 :]
            HEAP.restore(before)
            self.frame, self.reached = frame, reached
            return MISSING
        finally:
            self.limit += self.lent if lends else held_back
            self.lent, self.forks_allowed = lent, allowed
            HEAP.drop(before)

    def recurs_blindly(self, function: Function, arguments: tuple[Value, ...]) -> bool:
        """Whether the function has already called itself twice, each time past an undecided condition."""
        frame: Frame | None = self.frame
        count, moments, is_method = 0, len(HEAP.moments), function._code_.positional[:1] == ["self"]
        while frame is not None:
            # A chain of wrappers that one decorator made is no recursion.
            if frame.code is function._code_ and frame.moments < moments and frame.scope.parent is function._scope_:
                # A method of another object is more likely on its way down a tree.
                is_other = is_method and not same_items(frame.arguments[:1], arguments[:1])
                count, moments = count + (1 if is_other else 2), frame.moments
            frame = frame.caller
        return count >= 4


def _leaves_file(caller: Frame, code: Code) -> bool:
    return code.module.is_lazy and not caller.module.is_lazy


def _tells_a_shape(value: Value) -> bool:
    return any(
        isinstance(one, Tensor) and one.is_known for one in (value if isinstance(value, (tuple, list)) else (value,))
    )


def _likeness(function: Function, names: dict[str, Value]) -> Hashable:
    """What tells a call from others, or None if it has a closure or an argument that it could change."""
    parts = [_part(value) for value in names.values()]
    return None if function._scope_ is not None or None in parts else tuple(parts)


def _part(value: Value) -> Hashable:
    if type(value) is Tensor:
        return value.dtype, value.shape
    if type(value) is Unknown:
        return value.kind, value.size
    if type(value) is tuple or (type(value) is Dict and value._lost_ is None):
        parts = [_part(item) for item in ((*value, *value.values()) if isinstance(value, Dict) else value)]
        return None if None in parts else tuple(parts)
    return (type(value).__name__, value) if type(value) in ATOMIC or type(value) is Expr else None
