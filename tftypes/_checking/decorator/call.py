"""What a checked function does on the way in and on the way out."""

import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from inspect import Parameter
from types import FunctionType
from typing import Any

from tftypes._checking.decorator import lazy, streams
from tftypes._checking.decorator.copies import why_sizes_are_lost
from tftypes._checking.decorator.excuses import is_other_operand, is_rebuilding
from tftypes._checking.general.clash import RESULT, Clash, Path
from tftypes._checking.general.iterables import element_form, is_lazy
from tftypes._checking.general.matcher import Matcher
from tftypes._checking.general.plan import NO_SENTINEL, Plan, lazy_part, make_plan
from tftypes._checking.general.wording import mismatch
from tftypes._checking.generated.callers import Body, body_of
from tftypes._checking.generated.calls import CallWriter, Enter, Leave, can_run_in_one_go
from tftypes._checking.generated.evidence import SharedSizes, replayed
from tftypes._checking.generated.probes import Probe, as_given
from tftypes._checking.generated.readers import LearningReader, Reader, TracingReader
from tftypes._checking.generated.source import TooComplexError
from tftypes._frameworks import torch_internals
from tftypes._specs import forms
from tftypes._specs.functions import AnnotatedFunction, FunctionForms
from tftypes._specs.records import keep_size
from tftypes._types.compilers import hidden_from_autograph, run_while_compiling

__tracebackhide__ = True


class Call:
    """The checks of one function.

    `enter` takes every argument by position and gives the call's sizes; `leave` takes those and the result. These two
    are the general checker. The rest do the same work, and become generated code when the second call needs them:

    - `run` is the whole call, body included, and takes over from the `wrapper`. It is None while steps are needed.
    - `fast_enter` and `fast_leave` are the two steps, with sizes that are of use to nothing else.
    - `share` and `finish` are the two steps, with sizes that `check`, yields and iterators can use in between.
    """

    def __init__(
        self,
        function: AnnotatedFunction,
        parsed: FunctionForms | None,
        input_signature: Sequence[Any] | None = None,
        uses_check: bool = False,
    ) -> None:
        self.function = function
        self.name = function.name
        self.body: Body | None = body_of(function.inner.__code__) if uses_check else None
        self.plan: Plan | None = None
        self.run: Callable[..., Any] | None = None
        self.wrapper: FunctionType | None = None
        self.fast_enter: Enter = self.enter
        self.fast_leave: Leave = self.leave
        self.share: Enter = self.general_share
        self.parsed = parsed  # None where some names were still undefined at decoration.
        self.input_signature = input_signature
        self._reader = LearningReader()
        self._has_passed = False
        self._excused_for_jax: set[str] = set()
        self._is_method = function.may_be_method or function.owner is not None
        self._parameters = list(function.signature.parameters.values())
        self._traced: tuple[Enter, Leave] | None = None
        self._last_probe: Probe | None = None  # For the result, or for the instance that a constructor has built.
        self._stream_probes: streams.StreamProbes | None = None
        self._element_probes: dict[forms.Form, Probe] = {}
        torch_internals.watch_compiler()

    def __reduce__(self) -> tuple[Any, ...]:
        # The state comes second because it can lead back here, through a method's class.
        return object.__new__, (Call,), (self.function, None, self.input_signature, self.body is not None)

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        Call.__init__(self, *state)

    @run_while_compiling
    def _prepare(self, first_class: type | None, for_tracing: bool, is_traced: bool) -> None:
        if is_traced:
            self.wrapper = None  # Were its code to change, torch would compile the whole model again.
        if self.plan is None:
            if first_class is not None:
                self.function.find_owner(first_class)
            parsed = self.parsed or self.function.parse_finally()
            self.plan = make_plan(self.function, parsed, self.signature_forms(parsed))
        if for_tracing and self._traced is None:
            self._traced = self.enter, self.leave
            with suppress(TooComplexError):
                self._traced = self._writer(TracingReader()).halves(self.enter, self.leave)

    def signature_forms(self, parsed: FunctionForms) -> dict[str, forms.Form]:
        """What `input_signature` asks of each parameter. Raises if that contradicts the annotations."""
        if self.input_signature is None:
            return {}
        from tftypes._checking.general.input_signature import signature_forms

        return signature_forms(self.function, parsed, self.input_signature)

    def _planned(self, values: tuple[Any, ...], for_tracing: bool = False) -> Plan:
        first = values[0] if self._is_method and values else None
        first_class = None if first is None else first if isinstance(first, type) else type(first)
        self._prepare(first_class, for_tracing, torch_internals.is_compiling())
        assert self.plan is not None
        return self.plan

    def traced_enter(self, *values: Any) -> Any:
        """`fast_enter` under torch.compile."""
        if torch_internals.must_leave_graph():
            return torch_internals.outside_graph(self.enter if self.may_take_iterators else self.fast_enter, *values)
        self._planned(values, for_tracing=True)
        return (self._traced or (self.enter,))[0](*values)

    def traced_leave(self, sizes: Any, result: Any) -> Any:
        """`fast_leave` under torch.compile."""
        if torch_internals.must_leave_graph():
            return torch_internals.outside_graph(self.fast_leave, sizes, result)
        leave = self._traced[1] if self._traced and isinstance(sizes, tuple) else self.leave
        return leave(sizes, result)

    @hidden_from_autograph
    def enter(self, *values: Any) -> Matcher | None:
        """Check the arguments. Gives None for a call that is excused from checks."""
        if torch_internals.must_leave_graph():
            return torch_internals.outside_graph(self.enter, *values)
        plan = self._planned(values)
        matcher = self._learning(Matcher())
        for position, form, path, sentinel in plan.arguments:
            is_exempt = sentinel is not NO_SENTINEL and values[position] is sentinel
            clash = None if is_exempt else matcher.match(form, values[position], path)
            if clash is not None:
                self._fail(clash, values[0], [values[check.position] for check in plan.arguments])
                return None
        self._learn_from(matcher)
        if plan.stored:
            self._store_sizes(plan, matcher, values[0])
        if plan.attributes is not None or not all(hasattr(values[0], one.name) for one in plan.built.values()):
            matcher.instance = values[0]
        if not torch_internals.is_compiling() and not self._has_passed:
            self._await_second_call(plan)
        return matcher

    @hidden_from_autograph
    def general_share(self, *values: Any) -> SharedSizes | None:
        """`share`, by the general checker."""
        matcher = self.enter(*values)
        return None if matcher is None else SharedSizes.of(matcher)

    @hidden_from_autograph
    def finish(self, sizes: SharedSizes | None, result: Any) -> Any:
        """`leave`, for what `share` gave."""
        plan = self.plan
        if (
            torch_internals.is_compiling()
            or plan is None
            or sizes is None
            or (plan.built and sizes.instance is not None)
        ):
            return self.leave(sizes, result)
        if plan.result_may_flow and (type(result) in streams.NATIVE_STREAMS or hasattr(type(result), "__next__")):
            return self.leave(sizes, result)
        probe = self._last_probe
        if probe is None or probe.passes(sizes.instance if plan.attributes else result, sizes, RESULT):
            return result
        result = self.leave(sizes, result)
        probe.note_use()
        return result

    @hidden_from_autograph
    def leave(self, sizes: Any, result: Any) -> Any:
        """Check the result, and give what the caller should get: a generator comes back with its yields checked."""
        if torch_internals.must_leave_graph():
            return torch_internals.outside_graph(self.leave, sizes, result)
        plan = self.plan
        if plan is None or sizes is None:
            return result
        if plan.attributes is None and plan.result is not None and streams.is_stream(plan.result, result):
            return streams.checked_stream(result, self.flow(_as_shared(sizes)))
        matcher = self._learning(_as_matcher(sizes))
        clash = None
        if plan.attributes is not None:
            clash = matcher.match(plan.attributes.form, matcher.instance, plan.attributes.path)
        elif plan.result is not None and result is not NotImplemented and not self._is_hidden(plan.result):
            clash = matcher.match(plan.result, result, RESULT)
            if clash is None and hasattr(type(result), "__next__"):
                shared = sizes.refreshed() if isinstance(sizes, SharedSizes) else SharedSizes.of(matcher)
                result = self._watched(plan.result, result, shared, RESULT)
        if clash is not None:
            names = [one.name for one in getattr(plan.attributes and plan.attributes.form, "fields", ())]
            self._fail(clash, matcher.instance, [getattr(matcher.instance, name, None) for name in names])
        if plan.built and not torch_internals.is_compiling() and getattr(matcher.instance, "built", False):
            _keep_built_sizes(plan, matcher)
        self._learn_from(matcher)
        return result

    def _is_hidden(self, result: forms.Form) -> bool:
        """Whether the annotation describes a generator that another decorator keeps from the caller."""
        return self.function.hides_a_generator and isinstance(result, streams.STREAM_FORMS)

    @property
    def may_take_iterators(self) -> bool:
        """Whether the wrapper must be able to replace an argument."""
        return self.parsed is None or any(lazy_part(one.whole_form) for one in self.parsed.parameters)

    @hidden_from_autograph
    def watch(self, sizes: SharedSizes | Matcher | None, *values: Any) -> Sequence[Any]:
        """The arguments for the body, with a stand-in for each whose elements `enter` could not see."""
        if torch_internals.must_leave_graph():
            return torch_internals.outside_graph(self.watch, sizes, *values)
        if self.plan is None or sizes is None:
            return values
        given, shared = list(values), _as_shared(sizes)
        for position, form, path, _ in self.plan.lazy:
            value, kind = values[position], self._parameters[position].kind
            if kind is Parameter.VAR_POSITIONAL:
                each = enumerate(value)
                value = tuple([self._watched(form.parts()[0], one, shared, (path, key, False)) for key, one in each])
            elif kind is Parameter.VAR_KEYWORD:
                each = value.items()
                value = {key: self._watched(form.parts()[0], one, shared, (path, key, False)) for key, one in each}
            given[position] = self._watched(form, value, shared, path)
        return given

    def _watched(self, form: forms.Form, value: Any, sizes: SharedSizes, path: Path) -> Any:
        item = element_form(form) if is_lazy(form, value) else None
        if item is None:
            return value
        if torch_internals.is_compiling():
            probe = Probe(item, as_given)
        else:
            probe = self._element_probes.get(form) or self._element_probes.setdefault(form, Probe(item, as_given))
        return lazy.watched(value, lazy.Watch(self.name, sizes, probe, path))

    def flow(self, sizes: SharedSizes | None) -> streams.Flow:
        """What checks the values that pass through this call's generator or coroutine."""
        probes = None if torch_internals.is_compiling() else self._stream_probes
        if probes is None:
            probes = streams.StreamProbes(self.plan.result if self.plan else None)
        return streams.Flow(self.name, sizes or SharedSizes.of(Matcher()), probes, self.body)

    def _fail(self, clash: Clash, first: Any, fields: list[Any]) -> None:
        """Raise, unless the call is excused. For a constructor, `first` is the instance or its class."""
        if torch_internals.is_compiling():
            raise mismatch(self.name, clash)
        if self.function.is_constructor:
            is_excused = is_rebuilding(first, fields, clash, self._excused_for_jax)
        else:
            is_excused = is_other_operand(self.name.rpartition(".")[2], clash)
        if not is_excused:
            raise mismatch(self.name, clash)

    def _store_sizes(self, plan: Plan, matcher: Matcher, instance: Any) -> None:
        if reason := why_sizes_are_lost(instance):
            lost = ", ".join(key.rpartition(".")[2] for _, key in plan.stored if key not in plan.shown)
            plan.stored = []
            if lost:
                self.function.warn(f"{reason}, so its methods cannot know {lost}: annotate an attribute that shows it")
        known = matcher.readings[0].known
        for name, key in plan.stored:
            if key in known and len(matcher.readings) == 1:
                keep_size(instance, plan.keeper, name, known[key][0])

    def _learning(self, matcher: Matcher) -> Matcher:
        if not torch_internals.is_compiling():
            torch_internals.watch_compiler()
            matcher.tensors = []
        return matcher

    def _learn_from(self, matcher: Matcher) -> None:
        if matcher.tensors is not None:
            self._reader.learn(matcher.tensors)
            matcher.tensors = None

    def _await_second_call(self, plan: Plan) -> None:
        """Many a function is called only once, and none needs every sort of generated code."""
        self._has_passed = True
        last = plan.attributes.form if plan.attributes else plan.result
        self._last_probe = None if last is None else Probe(last, as_given, reader=self._reader)
        self._stream_probes = streams.StreamProbes(plan.result)
        self.fast_enter, self.share = self._generate_halves, self._generate_share
        if can_run_in_one_go(plan, self._parameters, self.body):
            self.run = self._generate_run

    def _generate_run(self, /, *args: Any, **kwargs: Any) -> Any:
        self.run = run = self._writer(self._reader).run(self.function.function, self, self.body, self.wrapper)
        return run(*args, **kwargs)

    @hidden_from_autograph
    def _generate_halves(self, *values: Any) -> Any:
        self.fast_enter = self.enter
        with suppress(TooComplexError):
            self.fast_enter, self.fast_leave = self._writer(self._reader).halves(self.enter, self.leave)
        return self.fast_enter(*values)

    @hidden_from_autograph
    def _generate_share(self, *values: Any) -> Any:
        self.share = self.general_share
        with suppress(TooComplexError):
            self.share = self._writer(self._reader).share(self.general_share)
        return self.share(*values)

    def _writer(self, reader: Reader) -> CallWriter:
        assert self.plan is not None
        return CallWriter(self.name, self._parameters, self.plan, reader)


def _keep_built_sizes(plan: Plan, matcher: Matcher) -> None:
    """Of a run of axes only the length. Keras tries a layer on made-up sizes, so one counts only if `build` had it."""
    shapes = sys.modules["keras"].tree.flatten(matcher.instance.get_build_config())
    known = matcher.readings[0].known if len(matcher.readings) == 1 else {}
    for key, field in plan.built.items():
        size = known.get(key, (None,))[0]
        is_built_for = type(size) is int and any(type(one) is int and one == size for one in shapes)
        kept = (None,) * len(size) if isinstance(size, (tuple, list)) else size if is_built_for else None
        vars(matcher.instance)[field.name] = kept


def _as_matcher(sizes: Any) -> Matcher:
    """A call's sizes as the general checker holds them."""
    if isinstance(sizes, SharedSizes):
        return sizes.matcher()
    if isinstance(sizes, Matcher):
        return sizes
    matcher = Matcher()
    matcher.instance = sizes[1]
    return replayed(sizes[0], matcher)


def _as_shared(sizes: Any) -> SharedSizes:
    return sizes if isinstance(sizes, SharedSizes) else SharedSizes.of(_as_matcher(sizes))


torch_internals.never_compile_alone(Call.enter, Call.leave, Call.general_share, Call.finish, Call.watch, Call.flow)
torch_internals.never_compile_alone(Call._generate_halves, Call._generate_share)
torch_internals.never_compile_alone(Call._generate_run, nor_callees=False)
