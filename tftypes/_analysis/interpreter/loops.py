"""Loops: run as they stand while that is cheap or tells something new, and otherwise to a fixed point."""

import ast
from collections.abc import Callable, Iterator
from itertools import islice

from tftypes._analysis.interpreter.frames import BREAK, CONTINUE, DEAD, FINISH, Signal
from tftypes._analysis.interpreter.machine import Steps
from tftypes._analysis.interpreter.statements import Statements
from tftypes._analysis.rules import count_of
from tftypes._analysis.values import Gap, List, Raised, Tensor, Unknown, Value, has_gap, touch
from tftypes._analysis.values.containers import any_item, same_items
from tftypes._analysis.values.heap import Moment
from tftypes._analysis.values.joining import kind_of
from tftypes._sizes import Dim, Expr, multiply, subtract

# The steps after which a loop is no longer run item by item: one that repeats the same layers, and any other.
MAX_REPEATED_STEPS = 1500
MAX_LOOP_STEPS = 40_000
_MAX_PARKED = 6
_FEW = 64
_MAX_SPELT_OUT = 4096


class _Pace:
    """Watches a loop for the time to stop running it item by item."""

    def __init__(self, machine: "Loops") -> None:
        self.machine, self.start, self.parked = machine, machine.steps, len(machine.frame.exits)
        self.frame = machine.frame
        self.count = self.repeats = 0
        self.is_long, self.abridgements = False, machine.abridgements
        self.trail, self.outer_trail, self.tensor_calls = None, machine.trail, machine.tensor_calls
        machine.trail = 0

    def is_enough(self) -> bool:
        """Call it between iterations."""
        machine = self.machine
        is_same = machine.trail == self.trail and machine.tensor_calls > self.tensor_calls
        # A loop around one that repeats itself, as epochs around steps, is taken to repeat too.
        self.repeats = (
            self.repeats + 1 if is_same or (machine.abridgements > self.abridgements and machine.trail) else 0
        )
        self.trail, self.tensor_calls = machine.trail, machine.tensor_calls  # type: ignore[assignment]
        self.outer_trail, machine.trail = hash((self.outer_trail, 0 if is_same else machine.trail)), 0
        self.count += 1
        spent = machine.steps - self.start
        self.is_long = spent > MAX_LOOP_STEPS and self.count > _FEW
        if len(self.frame.exits) - self.parked > _MAX_PARKED:
            return True
        return (self.repeats > 0 and spent > MAX_REPEATED_STEPS) or self.is_long

    def end(self) -> None:
        self.machine.trail = self.outer_trail


class Loops(Statements):
    abridgements = 0

    def drive(self, steps: Steps) -> Signal:
        """Run without pausing."""
        while True:
            try:
                next(steps)
            except StopIteration as stop:
                return stop.value  # type: ignore[no-any-return]

    def abridged(self, items: Iterator[Value]) -> Iterator[Value]:
        """The items, with one gap for all that are left once the loop has shown what it does."""
        pace = _Pace(self)
        for item in items:
            yield item
            if pace.is_enough() and type(item) is not Gap:
                rest = list(islice(items, _MAX_SPELT_OUT))
                is_endless = len(rest) == _MAX_SPELT_OUT
                # A few layers, or a few numbers that pick them, are worth taking in turn.
                is_dull = all(map(_is_data, rest[:_FEW])) and (pace.trail != 0 or len(rest) > _FEW)
                if is_endless or (len(rest) > 1 and is_dull) or (len(rest) > _FEW and pace.is_long):
                    self.abridgements += pace.trail != 0
                    yield self._as_gap(rest, is_endless)
                    break
                yield from rest
        pace.end()

    def _as_gap(self, items: list[Value], is_endless: bool) -> Gap:
        blank = self.unknown("a variable of a long loop", kind="int", free=True)
        if all(type(item) is int or (type(item) is Gap and kind_of(item.item) == "int") for item in items):
            item = blank
        else:
            item = self.stranger("an item of a long loop") if is_endless else any_item(items, self.join)
        return Gap(item, None if is_endless else count_of(items), blank.cause)

    def _For(self, node: ast.For) -> Signal:
        return self.drive(self.for_steps(node))

    def for_steps(self, node: ast.For) -> Steps:
        frame, doubt, first = self.frame, self.doubt, len(self.frame.exits)
        iterable = self.evaluate(node.iter)
        frame.node, has_run = node.iter, False
        signal: Signal = None
        for item in self.abridged(self.iterate(iterable)):
            if type(item) is Gap:
                signal = self._for_any_number(node, item, has_run)
                yield
            else:
                self._take(node, item)
                signal = yield from self._iteration(node.body)
            if signal is not None:
                break
            frame.node, has_run = node.iter, type(item) is not Gap
        return (yield from self._after_loop(node, signal, first, doubt))

    def _take(self, node: ast.For, item: Value) -> None:
        if self.frame.module.is_checked:
            self.show_binding(node.target, node.target, item)
        self.assign(node.target, item)

    def _after_loop(self, node: ast.For | ast.While, signal: Signal, first: int, doubt: int) -> Steps:
        # A `break` in the `else` is meant for the loop around, so ours get another name.
        exits = self.frame.exits
        exits[first:] = [one._replace(signal=FINISH) if one.signal is BREAK else one for one in exits[first:]]
        if signal is None and node.orelse:
            signal = yield from self._guarded(node.orelse, first)
        elif signal is BREAK:
            signal = FINISH
        signal = self.rejoin(FINISH, signal, first)
        if len(exits) == first:
            self.doubt = doubt
        return signal

    def _guarded(self, block: list[ast.stmt], first: int) -> Steps:
        """An exception ends only the present path, if others have been put aside since `first`."""
        frame, attempts = self.frame, len(self.attempts)
        try:
            if frame.yielded is None:
                return self.run_block(block)
            return (yield from self.steps_of(block))
        except Raised:
            if len(frame.exits) <= first:
                raise
            self.frame = frame
            del self.attempts[attempts:]
            self.may_raise()
            return DEAD

    def _iteration(self, body: list[ast.stmt]) -> Steps:
        exits, doubt = self.frame.exits, self.doubt
        first = len(exits)
        signal = yield from self._guarded(body, 0)
        if signal is None and len(exits) == first:
            return None
        signal = self.rejoin(CONTINUE, signal, first)
        if len(exits) == first:
            self.doubt = doubt
        return signal

    def _for_any_number(self, node: ast.For, gap: Gap, has_run: bool) -> Signal:
        def iteration() -> Signal:
            self._take(node, gap.item)
            return self.drive(self._iteration(node.body))

        count = gap.length
        if count == 0:
            return None
        reason = self.placed(gap, node.iter)
        if not isinstance(count, Expr) and not (isinstance(count, int) and count > 0):
            self.settle(iteration, reason, None)
            return None
        if has_run and count != 1:  # The state is already that after an iteration.
            self.assign(node.target, gap.item)
            self._settle_counted(iteration, reason, count)
            return None
        signal = iteration()
        if signal is None and count != 1:
            self._settle_counted(iteration, reason, subtract(count, 1))
        return signal

    def _settle_counted(self, iteration: Callable[[], Signal], reason: Unknown, count: Dim) -> None:
        """A list that gains as many items in each iteration ends up with a known length."""
        rounds: list[dict[int, tuple[List, tuple[Value, ...], list[Value] | None]]] = []

        def watch(before: Moment) -> None:
            lists = [(one, old) for one, old in before.saved.values() if isinstance(one, List)]
            rounds.append({id(one): (one, old, _appended(one, old)) for one, old in lists})

        parked = len(self.frame.exits)
        self.settle(iteration, reason, watch)
        for key, (grown, start, added) in rounds[0].items() if rounds and len(self.frame.exits) == parked else ():
            each = [one[key][2] if key in one else None for one in rounds]
            if added and all(items is not None and len(items) == len(added) for items in each):
                item = any_item([item for items in each for item in items or ()], self.join)
                total = multiply(count, len(added))
                is_spelt = isinstance(total, int) and total <= _MAX_SPELT_OUT and isinstance(item, (Tensor, Unknown))
                touch(grown)
                grown[:] = [*start, *([item] * total if is_spelt else [Gap(item, total, reason.cause)])]  # type: ignore[operator]

    def _While(self, node: ast.While) -> Signal:
        return self.drive(self.while_steps(node))

    def while_steps(self, node: ast.While) -> Steps:
        doubt, first, pace = self.doubt, len(self.frame.exits), _Pace(self)
        signal: Signal = None
        while (truth := self.test(node.test)) is not False:
            if truth is None or len(self.frame.exits) > first + 1 or pace.is_enough():
                signal = self._while_undecided(node, truth)
                yield
                break
            signal = yield from self._iteration(node.body)
            if signal is not None:
                break
        pace.end()
        return (yield from self._after_loop(node, signal, first, doubt))

    def _while_undecided(self, node: ast.While, truth: bool | None) -> Signal:
        first, outcomes = len(self.frame.exits), [truth]
        self.frame.node = node.test
        reason = self.placed(self.undecided, node.test) if truth is None else self.unknown("a long loop", free=True)

        def body() -> Signal:
            self.assume(node.test, True)
            return self.drive(self._iteration(node.body))

        def iteration() -> Signal:
            outcome = outcomes.pop() if outcomes else self.test(node.test)
            if outcome is None:
                return self.branch([body, lambda: FINISH], self.undecided)
            return body() if outcome else FINISH

        # The first round begins after its test, so it is no part of the fixed point.
        signal = iteration()
        if signal is None:
            self.settle(iteration, reason, None)
            signal = DEAD
        self.undecided = reason
        return self.rejoin(FINISH, signal, first)


def _is_data(item: Value) -> bool:
    if isinstance(item, (tuple, list)):
        return all(map(_is_data, item))
    return isinstance(item, (int, float, Tensor, Unknown))


def _appended(now: List, before: tuple[Value, ...]) -> list[Value] | None:
    added = now[len(before) :]
    return added if same_items(now[: len(before)], before) and not has_gap(added) else None
