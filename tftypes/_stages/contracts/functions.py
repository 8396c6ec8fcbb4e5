"""Reading a stage's contract from a Python function."""

import functools
import inspect
from collections.abc import Callable, Sequence
from types import FunctionType, NoneType
from typing import Any, NamedTuple, Union

from tftypes._checking.general.plan import instance_record
from tftypes._checking.signature_of import annotated_function
from tftypes._checking.switch import checks_are_on
from tftypes._frameworks.base import loaded
from tftypes._specs import forms
from tftypes._specs.functions import AnnotatedFunction, has_code
from tftypes._specs.sources import function_scopes, signature_without_evaluating
from tftypes._specs.trees import Context, expanded
from tftypes._stages.contracts.contract import REQUIRED, Contract, Feed, framework_for, tensor_options
from tftypes._stages.contracts.instances import Instance, instance_behind, layers_of, method_of, without_partials
from tftypes._stages.contracts.interfaces import declared_forms, input_signature_forms, interface_of
from tftypes._stages.contracts.loosen import forget_shape, loosened
from tftypes._stages.contracts.results import default_fetches, fetch_forms
from tftypes._stages.contracts.transforms import changes_the_result, checked_beneath, is_mapping, with_wrapped
from tftypes._stages.names import canonical, find
from tftypes._text import listed
from tftypes._types.errors import Error

_Parameter = inspect.Parameter
_POSITIONAL = (_Parameter.POSITIONAL_ONLY, _Parameter.POSITIONAL_OR_KEYWORD)
_STARRED = (_Parameter.VAR_POSITIONAL, _Parameter.VAR_KEYWORD)
_ANY_POSITIONALS = _Parameter("values", _Parameter.VAR_POSITIONAL)


class _Input(NamedTuple):
    """A model's input in the place of a parameter. Its name need not be Python's."""

    name: str
    kind: Any = _Parameter.POSITIONAL_ONLY
    default: Any = REQUIRED
    annotation: Any = _Parameter.empty


def name_of(function: Any) -> str:
    """What to call a stage that is given no name."""
    function = without_partials(function)
    return str(getattr(function, "__name__", type(function).__name__)).strip("<>")


class StageFunction:
    """Any callable, seen as parameters and annotations."""

    def __init__(self, function: Callable[..., Any], name: str) -> None:
        self._function = self._given = function = with_wrapped(function)
        self._name = name
        self._forms: dict[str, forms.Form | None] = {}
        self.result: forms.Form | None = None
        self.parameters: list[Any] = [_ANY_POSITIONALS]
        self._frameworks: dict[str, str] = {}  # Where they are known without an annotation.
        self._positions: list[str] = []  # The parameters that a call's positional arguments go to.
        self._declared: dict[str, list[forms.Form]] = {}  # What input signatures ask, besides the annotations.
        self._annotated: AnnotatedFunction | None = None
        self._starred_given = 0  # How many of `*args` a partial has filled.
        self.instance = instance_behind(function)
        inner, leading, given = _beneath(function)
        tests = inspect.iscoroutinefunction, inspect.isgeneratorfunction, inspect.isasyncgenfunction
        if any(test(inner) for test in tests):
            raise Error(f"stage {name!r} must return its result: it cannot be a coroutine or a generator")
        self._inner = inspect.unwrap(inner)
        try:
            parameters = list(signature_without_evaluating(inner).parameters.values())
        except ValueError:  # Written in C.
            return
        taken = [one for one in parameters[: len(leading)] if one.kind in _POSITIONAL]
        self._starred_given = len(leading) - len(taken)
        self.parameters = [one for one in parameters[len(taken) :] if one.name not in given]
        self._positions = [one.name for one in parameters[len(taken) :] if one.kind in _POSITIONAL]
        if target := _python_function(inner):
            annotated = self._annotated = annotated_function(target, inner if isinstance(inner, type) else None)
            if self.instance is None and taken and taken[0].name == "self" and not isinstance(inner, type):
                self.instance = leading[0]  # As in `partial(Dense.apply, layer)`.
            if self.instance is not None:
                annotated.find_owner(self.instance)
            parsed, self._inner = annotated.parse_finally(), annotated.inner
            outer = without_partials(function)
            layers = layers_of(target) if outer is target else [outer, *layers_of(target)]
            self._declared = declared_forms(layers, annotated, parsed)
            self._forms = {parameter.name: parameter.form for parameter in parsed.parameters}
            self.result = None if isinstance(inner, type) else parsed.result
            self._allow_for_transforms(layers_of(target))
        declared = {key: form for key, form in input_signature_forms(inner).items() if not self._forms.get(key)}
        self._forms |= declared
        self._frameworks = dict.fromkeys(declared, "tensorflow")

    def _allow_for_transforms(self, layers: list[Any]) -> None:
        """Keep what the annotations say of the outermost function. The rest is checked beneath the wrappers."""
        if any(map(changes_the_result, layers)):
            self.result = None
        if any(map(is_mapping, layers)):
            self._forms = {name: loosened(form, forget_shape) for name, form in self._forms.items()}
            self.result, self._declared, self._annotated = loosened(self.result, forget_shape), {}, None

    def _use_interface(self) -> None:
        """Take a model's own inputs for the parameters, if it has such."""
        interface = interface_of(self._given)
        if interface is not None:
            self._forms, self.result, self._function, framework = interface
            self._declared, self._annotated = {}, None
            self.parameters = [_Input(name) for name in interface.inputs]
            self._frameworks = {name: framework for name, form in interface.inputs.items() if tensor_options(form)}

    def framework_of(self, parameter: _Parameter) -> str:
        """The framework that the annotation names, with our types or with the framework's own."""
        form = self._forms.get(parameter.name)
        if parameter.name in self._frameworks:
            return self._frameworks[parameter.name]
        if form is not None:
            return framework_for([option.kind for option in tensor_options(form)])
        if parameter.annotation is _Parameter.empty:
            return ""
        tree = expanded(Context(function_scopes(self._inner)).tree(parameter.annotation))
        options = map(expanded, tree.arguments or ()) if tree.origin is Union else [tree]
        return framework_for([option.origin for option in options if option.origin is not NoneType])

    def takes_one_mapping(self) -> bool:
        """Whether the function can be called with one argument, and that is not annotated as a tensor."""
        if not self.parameters or len(self._required()) > 1:
            return False
        if isinstance(self._given, loaded("numpy", "ufunc")):
            return False
        first = self.parameters[0]
        return not (any(map(tensor_options, self._forms_of(first, 0))) or self.framework_of(first))

    def contract(self, feeds: Sequence[str] | None, fetches: Sequence[str] | None) -> tuple[Contract, Any]:
        """The contract, and a function that takes the feeds in order."""
        self._function = checked_beneath(self._given, self._name)
        self._use_interface()
        if feeds is None:
            pairs = [(one.name, one) for one in self.parameters if one.kind not in _STARRED]
            if not pairs and self.parameters:
                raise Error(f"stage {self._name!r} has no named parameters: list its feeds")
        else:
            pairs = self._by_name(feeds) or self._by_position(feeds)
        defaults = [one.default if feeds is None else REQUIRED for _, one in pairs]
        inputs = []
        for position, (name, one) in enumerate(pairs):
            repeats = sum(earlier is one for _, earlier in pairs[:position])
            inputs.append(self._feed(name, one, defaults[position], self._forms_of(one, repeats)))
        names = default_fetches(self.result, self._name) if fetches is None else fetches
        outputs = dict(zip(names, fetch_forms(self.result, names, self._name), strict=True))
        instance = self._instance(inputs)
        for feed in inputs:
            feed.instance = instance
        return Contract(inputs, outputs, self.result, instance), self._in_order(pairs, defaults)

    def _instance(self, feeds: list[Feed]) -> Instance | None:
        if self.instance is None:
            return None
        if self._annotated is None or not (self.result or any(feed.form for feed in feeds)):
            return Instance(self.instance, None)
        # With checks off, no constructor is checked, and that deserves no warning.
        return Instance(self.instance, instance_record(self._annotated, warns=checks_are_on()))

    def _forms_of(self, parameter: _Parameter, index: int) -> list[forms.Form]:
        """All that is asked of a parameter, its annotation first. `index` tells the values of `*args` apart."""
        found: list[forms.Form | None] = [self._forms.get(parameter.name)]
        for form in self._declared.get(parameter.name, ()):
            if parameter.kind is _Parameter.VAR_POSITIONAL and isinstance(form, forms.TupleForm):
                found += form.items[self._starred_given + index :][:1]
            else:
                found.append(form)
        return [form for form in found if form is not None]

    def _feed(self, name: str, parameter: _Parameter, default: Any, asked: list[forms.Form]) -> Feed:
        form, declared = next(iter(asked), None), tuple(asked[1:])
        module = without_partials(self._given)
        if parameter.annotation is _Parameter.empty and isinstance(module, loaded("torch.nn", "Module")):
            return Feed(name, form, "torch", default, leaves_others=not tensor_options(form), declared=declared)
        return Feed(name, form, self.framework_of(parameter), default, declared=declared)

    def _required(self) -> list[_Parameter]:
        return [one for one in self.parameters if one.default is REQUIRED and one.kind not in _STARRED]

    def _by_name(self, feeds: Sequence[str]) -> list[tuple[str, _Parameter]] | None:
        named = {one.name: one for one in self.parameters if one.kind not in _STARRED}
        starred = [one for one in self.parameters if one.kind in _STARRED]
        rest = starred[0] if starred and starred[0].kind is _Parameter.VAR_KEYWORD else None
        pairs = [(name, found) for name in feeds if (found := named.get(canonical(name), rest))]
        if len(pairs) < len(feeds) or not all(find(one.name, feeds) for one in self._required()):
            return None
        order = [one.name for one in self.parameters]
        return sorted(pairs, key=lambda pair: order.index(pair[1].name))

    def _by_position(self, feeds: Sequence[str]) -> list[tuple[str, _Parameter]]:
        places = [one for one in self.parameters if one.kind is not _Parameter.VAR_KEYWORD]
        if any(one.kind is _Parameter.VAR_POSITIONAL for one in places):
            places = [one for one in places if one.kind is not _Parameter.KEYWORD_ONLY]
            places += places[-1:] * len(feeds)
        pairs = list(zip(feeds, places, strict=False))
        names = [one.name for one in self.parameters if one.kind not in _STARRED]
        if len(pairs) < len(feeds) or {one.name for one in self._required()} - {one.name for _, one in pairs}:
            raise Error(f"stage {self._name!r} has the parameters {listed(names)}, which {listed(feeds)} cannot feed")
        for name, parameter in pairs:
            if canonical(name) in names and canonical(name) != parameter.name:
                raise Error(f"stage {self._name!r}: the feed {name!r} is in the place of parameter {parameter.name!r}")
        return pairs

    def _in_order(self, pairs: list[tuple[str, _Parameter]], defaults: list[Any]) -> Callable[..., Any]:
        function = self._function
        # Only a plain function is sure to take its own defaults as arguments: a Keras layer does not.
        is_plain = isinstance(function, FunctionType) and not hasattr(function, "__wrapped__")
        count = 0
        for position, (_, one) in enumerate(pairs):
            is_next = position == count and one.name in self._positions[position : position + 1]
            may_be_positional = is_next and (is_plain or one.default is REQUIRED)
            if may_be_positional or one.kind in (_Parameter.POSITIONAL_ONLY, _Parameter.VAR_POSITIONAL):
                count = position + 1
        if count == len(pairs):
            return function
        keywords = [canonical(name) if one.kind in _STARRED else one.name for name, one in pairs[count:]]

        def with_keywords(*values: Any) -> Any:
            rest = zip(keywords, values[count:], defaults[count:], strict=True)
            return function(*values[:count], **{key: value for key, value, default in rest if value is not default})

        return with_keywords


def _beneath(function: Any) -> tuple[Any, tuple[Any, ...], set[str]]:
    """What has the parameters, with the leading arguments and the keywords that are already given."""
    if isinstance(function, functools.partial):
        inner, leading, given = _beneath(function.func)
        return inner, leading + function.args, given | set(function.keywords)
    return method_of(function), (), set()


def _python_function(function: Any) -> Any:
    """What has the annotations: the function, or a class's constructor. None if it is not written in Python."""
    owner: Any = function if isinstance(function, type) else None
    return next(filter(has_code, (owner.__init__, owner.__new__) if owner else (function,)), None)
