"""The object whose method a stage runs, and the sizes that its class's type variables have in it."""

import functools
import inspect
from types import SimpleNamespace
from typing import Any, NamedTuple

from tftypes._checking.decorator.call import Call
from tftypes._checking.general.clash import root
from tftypes._checking.general.matcher import Matcher
from tftypes._checking.general.sizes import Known
from tftypes._frameworks.base import loaded
from tftypes._frameworks.tensorflow_internals import internal
from tftypes._frameworks.torch_internals import uncompiled
from tftypes._specs import forms
from tftypes._specs.functions import called_method, has_code
from tftypes._stages.contracts.loosen import forget_dtype, loosened

SELF = root("self")


def layers_of(function: Any) -> list[Any]:
    """The function, and what each of its decorators wraps."""
    outer: list[Any] = []
    innermost = inspect.unwrap(function, stop=outer.append)
    return [*outer, innermost]


def without_partials(function: Any) -> Any:
    """The callable that a partial, or a partial of one, calls."""
    while isinstance(function, functools.partial):
        function = function.func
    return function


def method_of(function: Any) -> Any:
    """What a call reaches: `called_method`, also for an object that was compiled as a whole."""
    function = uncompiled(function)
    # Not any wrapper: one such as `jax.vmap` takes other shapes than the object does.
    compiled = (loaded("jax.stages", "Wrapped"), internal("PolymorphicFunction"))
    if isinstance(function, compiled) and not has_code(function):
        method = called_method(getattr(function, "__wrapped__", None))
        if inspect.ismethod(method):
            return method
    return called_method(function)


def instance_behind(function: Any) -> Any:
    """The object that a callable's method is bound to, through partials and decorators. None if there is none."""
    method = next(filter(inspect.ismethod, layers_of(method_of(without_partials(function)))), None)
    instance = None if method is None else method.__self__
    # A tf.function holds its instance weakly.
    if isinstance(instance, internal("TfMethodTarget")):
        return instance.target
    return None if isinstance(instance, type) else instance


class Instance:
    """An object, with the attributes that give its class's variables. They are read anew each time."""

    def __init__(self, value: Any, form: forms.RecordForm | None) -> None:
        self.value = value
        # A Keras layer casts its inputs and weights on the way in, so from outside only their sizes can be compared.
        self.form = loosened(form, forget_dtype) if form and isinstance(value, loaded("keras", "Layer")) else form
        fields = form.fields if form else []
        self._stored = [one.name for one in fields if one.label]
        shown = {key for one in fields if not one.label for key in forms.keys_in(one.form)}
        self._lasting = [one.name for one in fields if one.label and not forms.keys_in(one.form) & shown]

    @property
    def awaits_building(self) -> bool:
        """Whether the framework will make the weights when the object is next called."""
        if isinstance(self.value, loaded("torch.nn.modules.lazy", "LazyModuleMixin")):
            return bool(self.value.has_uninitialized_params())
        return isinstance(self.value, loaded("keras", "Layer")) and not self.value.built

    def as_constructed(self, may_change: bool = False) -> Any:
        """A stand-in that has only the constructor's sizes: if attributes may change, those that none overrules."""
        names = self._lasting if may_change else self._stored
        return SimpleNamespace(**{name: getattr(self.value, name, None) for name in names})

    def known(self, may_change: bool = False) -> dict[str, Known]:
        """The variables that are settled now. Attributes that clash settle none: that is for a call to report."""
        matcher = Matcher()
        value = self.as_constructed(may_change) if may_change or self.awaits_building else self.value
        if self.form is None or matcher.match(self.form, value, SELF) is not None:
            return {}
        first, *others = [reading.known for reading in matcher.readings]
        return {key: one for key, one in first.items() if all(other.get(key, (None,))[0] == one[0] for other in others)}


class _Postponed(NamedTuple):
    feeds: tuple[Any, ...]


class InstanceChecks:
    """Checks that take the instance after the feeds, made to look like those that take only the feeds."""

    def __init__(self, call: Call, instance: Instance) -> None:
        self._call = call
        self._instance = instance
        self._is_built = False

    def fast_enter(self, *feeds: Any) -> Any:
        if not self._is_built:
            if self._instance.awaits_building:
                self._call.fast_enter(*feeds, self._instance.as_constructed())
                return _Postponed(feeds)
            self._is_built = True
        return self._call.fast_enter(*feeds, self._instance.value)

    def fast_leave(self, sizes: Any, result: Any) -> Any:
        if type(sizes) is _Postponed:  # The call has made the weights, which `@checked` on the method would have seen.
            instance = self._instance
            value = instance.as_constructed() if instance.awaits_building else instance.value
            sizes = self._call.fast_enter(*sizes.feeds, value)
        return self._call.fast_leave(sizes, result)
