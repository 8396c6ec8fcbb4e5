"""What a stage takes and gives, and the checks of each call. They are those of a `@checked` function."""

import importlib
import inspect
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from types import NoneType
from typing import Any

from tftypes._checking.decorator.call import Call
from tftypes._checking.general.clash import root
from tftypes._checking.general.observe import admits
from tftypes._checking.general.plan import NO_SENTINEL, Check, Plan
from tftypes._checking.switch import checks_are_on
from tftypes._frameworks import dtype_of, framework_of, is_tensor
from tftypes._specs import forms
from tftypes._specs.functions import AnnotatedFunction
from tftypes._stages.contracts.instances import SELF, Instance, InstanceChecks
from tftypes._text import escaped
from tftypes._types.errors import ConversionError, MismatchError

REQUIRED = inspect.Parameter.empty

_MAX_NATIVE_CLASSES = 64
_PLAIN_CLASSES = {NoneType, bool, int, float, complex, str, bytes}
# For Python numbers whose own dtype a feed does not take, where it names a family.
_USUAL_DTYPES = ("int32", "uint32", "float32", "complex64")


def tensor_options(form: forms.Form | None) -> list[forms.TensorForm]:
    """The forms of which a tensor must fit one. Empty unless only tensors and plain Python values are offered."""
    options = form.options if isinstance(form, forms.UnionForm) else [form]
    rest = [one for one in options if not (isinstance(one, forms.ClassForm) and set(one.classes) <= _PLAIN_CLASSES)]
    tensors = [one for one in rest if isinstance(one, forms.TensorForm)]
    return tensors if len(tensors) == len(rest) else []


def _holds_int(value: Any) -> bool:
    """Whether a value that makes a tensor of integers has one of Python's, and not only arrays."""
    return isinstance(value, int) or (isinstance(value, Sequence) and any(map(_holds_int, value)))


@dataclass
class Feed:
    """One input of a stage."""

    name: str
    form: forms.Form | None = None
    framework: str = ""  # Whose tensors the stage needs, if it needs one framework's.
    default: Any = REQUIRED
    leaves_others: bool = False  # Whether what is not a tensor is passed on as it is.
    declared: tuple[forms.Form, ...] = ()  # What input signatures ask of it, besides `form`.
    instance: Instance | None = None  # The stage's, which may settle the feed's dtype variable.
    takes_reals: bool = False  # Whether its integers are codes, which Python's numbers never are.
    native: set[type] = field(default_factory=set)  # Classes that have been seen to need no conversion.

    def __post_init__(self) -> None:
        self._options = tensor_options(self.form)
        self.all_forms = (self.form, *self.declared) if self.form else ()
        self._demands = [options for form in self.all_forms if (options := tensor_options(form))]

    @property
    def is_tensor_like(self) -> bool:
        """Whether the function converts the value itself, which may change its dtype."""
        return any(one.converts for one in self._options)

    @property
    def converts(self) -> bool:
        return bool(self.framework) or (bool(self._options) and not self.is_tensor_like)

    def converted(self, value: Any) -> Any:
        """The value as a tensor that the stage can take. A tensor keeps its dtype; Python numbers get the feed's."""
        if value is self.default or value is None:
            return value
        if not is_tensor(value):
            is_kept = self.leaves_others or (self.form is not None and admits(self.form, value))
            return value if is_kept else self._from_python(value)
        if self.framework not in ("", framework_of(type(value)).name):
            return self._from_other_framework(value)
        if len(self.native) < _MAX_NATIVE_CLASSES:
            self.native.add(type(value))
        return value

    def _convert(self, value: Any, dtype: str | None = None) -> Any:
        module = importlib.import_module(f"tftypes.{self.framework}" if self.framework else "tftypes")
        return module.convert_to_tensor(value, dtype)

    def _takes(self, dtype: str) -> bool:
        return all(any(one.dtype.accepts(dtype) for one in options) for options in self._demands)

    def _only_dtype(self) -> str | None:
        for rule in [options[0].dtype for options in self._demands if len(options) == 1]:
            if rule.only_name:
                return rule.only_name
            if rule.variable and self.instance and (known := self.instance.known().get(rule.variable.key)):
                return str(known[0])
        return None

    def _from_python(self, value: Any) -> Any:
        tensor = self._convert(value, self._only_dtype())
        if self.takes_reals and dtype_of(tensor).kind in ("signed", "unsigned") and _holds_int(value):
            return self._convert(value, "float32")
        if self._takes(dtype_of(tensor).name):
            return tensor
        named = sorted({name for options in self._demands for one in options for name in one.dtype.names})
        for dtype in filter(self._takes, (*_USUAL_DTYPES, *named)):
            with suppress(ConversionError):
                return self._convert(value, dtype)
        return tensor

    def _from_other_framework(self, value: Any) -> Any:
        if framework_of(type(value)).name == "torch" and framework_of(type(value)).tracks_gradient(value):
            advice = "call the pipeline under torch.no_grad(), or detach the tensor"
            raise ConversionError(f"its gradient would be lost outside torch: {advice}")
        tensor = self._convert(value)
        # jax narrows 64 bits to 32, which would hide a wrong dtype from the check.
        if self._options and (dtype := dtype_of(value).name) != dtype_of(tensor).name and not self._takes(dtype):
            unmet = next(options for options in self._demands if not any(one.dtype.accepts(dtype) for one in options))
            wanted = " or ".join(dict.fromkeys(str(one.dtype) for one in unmet))
            raise MismatchError(f"it is {dtype}, but its dtype must be {wanted}")
        return tensor


@dataclass
class Contract:
    """A stage's feeds, and its fetches with what is known of each."""

    feeds: list[Feed]
    fetches: dict[str, forms.Form | None]
    result: forms.Form | None = None  # What to check the function's result against, before it is taken apart.
    instance: Instance | None = None  # The object whose method the function is.

    def checks(self) -> Call | InstanceChecks | None:
        """The checks, which take the feeds in order. None if there is nothing to check."""
        planned = [_check(position, feed, form) for position, feed in enumerate(self.feeds) for form in feed.all_forms]
        if not (planned or self.result) or not checks_are_on():
            return None
        count = len(self.feeds)
        if self.instance is None or self.instance.form is None:
            return _call(count, Plan(planned, self.result))
        plan = Plan([Check(count, self.instance.form, SELF), *planned], self.result)
        return InstanceChecks(_call(count + 1, plan), self.instance)


def _call(count: int, plan: Plan) -> Call:
    call = Call(AnnotatedFunction(_taking(count)), None)
    call.plan = plan
    return call


def _check(position: int, feed: Feed, form: forms.Form) -> Check:
    is_sentinel = feed.default is not REQUIRED and not admits(form, feed.default)
    return Check(position, form, root(f"feed {escaped(feed.name)}"), feed.default if is_sentinel else NO_SENTINEL)


def _taking(count: int) -> Callable[..., Any]:
    """A function with that many parameters, for the checker to count. Feeds' names need not be Python's."""

    def stage(*values: Any) -> None: ...

    positions = [inspect.Parameter(f"feed{number}", inspect.Parameter.POSITIONAL_ONLY) for number in range(count)]
    stage.__signature__ = inspect.Signature(positions)  # type: ignore[attr-defined]
    stage.__annotations__ = {}
    return stage


def framework_for(classes: Sequence[Any]) -> str:
    """The one framework that all these tensor classes, ours or its own, belong to."""
    names = {_framework_name(cls) for cls in classes}
    return names.pop() if len(names) == 1 else ""


def _framework_name(cls: Any) -> str:
    if not isinstance(cls, type):
        return ""
    bound = next((base for base in cls.__mro__ if "_tftypes_module" in vars(base)), None)
    name: str = "" if bound is None else vars(bound)["_tftypes_module"].partition(".")[2]
    return name or framework_of(cls).name
