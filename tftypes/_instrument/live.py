"""Source that stands for the variables of a running shell, so that the analyser can start from them.

It reads shapes, dtypes and attributes, and no tensor's elements. What it cannot spell is unknown.
"""

import ast
import inspect
import linecache
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from enum import Enum
from types import FunctionType, ModuleType
from typing import Any

from tftypes._frameworks import dtype_of, framework_of, is_tensor, recognise_dtype, shape_of
from tftypes._frameworks.torch_internals import BUFFERS, CHILDREN, PARAMETERS, has_hooks
from tftypes._types.dtype_table import CLASSES

_UNKNOWN = "_a_live_value_"
_MAX_OBJECTS = 20_000
_MAX_NESTING = 40
_MAX_ITEMS = 1000
# Arguments of torch's layers whose effect shows in their weights and inner layers.
_NOT_KEPT = ("device", "dtype", "modules", "parameters", "values")
# Those that show only in whether the layer has a weight.
_SWITCHED_WEIGHTS = {"bias": ("bias", "in_proj_bias"), "add_bias_kv": ("bias_k",)}
_TENSOR_CLASSES = {
    "torch": "torch.Tensor",
    "numpy": "numpy.Array",
    "jax": "jax.Array",
    "tensorflow": "tensorflow.Tensor",
}
# The analyser has models of these frameworks' classes, which keep other attributes than the real ones.
_MODELLED = frozenset({"torch", "numpy", "jax", "jaxlib", "flax", "equinox", "keras", "tensorflow", "torchvision"})


class Prelude:
    """Attributes:
    pieces: Source to run in order. A definition that the user wrote comes with its name.
    """

    def __init__(self, variables: Mapping[str, Any], history: Sequence[str]) -> None:
        self._variables, self._history = variables, history
        self.pieces: list[tuple[str | None, str]] = []
        self._bound: set[str] = set()
        self._later: list[str] = []
        self._names: dict[int, tuple[object, str]] = {}  # It keeps each object, so that no id is used again.

    def add_names_in(self, code: ast.AST) -> None:
        self._later += _names_in([code])
        while self._later:
            self._bind(self._later.pop())

    def _bind(self, name: str) -> None:
        if name in self._bound or name not in self._variables:
            return
        self._bound.add(name)
        if found := self._definition(name, self._variables[name]):
            text, node = found
            for needed in _names_needed_to_define(node):
                self._bind(needed)
            self._later += _names_in([node])
            self.pieces.append((name, text))
        else:
            self._emit(f"{name} = {self._spelt(self._variables[name], 0)}")

    def _definition(self, name: str, value: Any) -> tuple[str, ast.stmt] | None:
        """The `def` or `class` of an earlier cell that made the value."""
        value = inspect.unwrap(value) if isinstance(value, FunctionType) else value
        if not self._is_from_a_cell(value) or value.__qualname__ != name:
            return None
        members = vars(value).values() if isinstance(value, type) else [value]
        functions = [inspect.unwrap(one) for one in members if isinstance(one, FunctionType)]
        cells = [
            "".join(linecache.getlines(one.__code__.co_filename)) for one in functions if self._is_from_a_cell(one)
        ]
        for cell in (*cells, *reversed(self._history)):
            try:
                statements = ast.parse(cell).body if name in cell else []
            except SyntaxError:
                continue
            for node in reversed(statements):
                if isinstance(node, (ast.FunctionDef, ast.ClassDef)) and node.name == name:
                    first = min(one.lineno for one in (node, *node.decorator_list))
                    return "\n".join(cell.split("\n")[first - 1 : node.end_lineno]), node
        return None

    def _is_from_a_cell(self, value: Any) -> bool:
        return isinstance(value, (type, FunctionType)) and value.__module__ == self._variables.get("__name__")

    def _spelt(self, value: Any, depth: int) -> str:
        """An expression, after any statements that it needs."""
        if value is None or type(value) in (bool, int, float, str, range, slice):
            return _literal(value)
        if id(value) not in self._names:
            self._names[id(value)] = (value, _UNKNOWN)
            if depth < _MAX_NESTING and len(self._names) < _MAX_OBJECTS:
                name = f"_live_{len(self._names)}"
                try:
                    self._names[id(value)] = (value, self._made(value, name, depth + 1))
                except Exception:  # Any object may be there, and may refuse to be looked at.
                    self._names[id(value)] = (value, _UNKNOWN)
        return self._names[id(value)][1]

    def _made(self, value: Any, name: str, depth: int) -> str:
        if isinstance(value, ModuleType):
            return self._imported(value.__name__, name)
        if isinstance(value, type) or inspect.isroutine(value):
            return self._callable(value, name)
        if is_tensor(value):
            return self._tensor(value, name)
        if isinstance(value, Enum):
            return f"{self._spelt(type(value), depth)}[{value.name!r}]"
        package = type(value).__module__.partition(".")[0]
        if package in ("torch", "numpy") and (dtype := recognise_dtype(value)):
            return f"{self._imported(package, name)}.{dtype.name}"
        if type(value) in (list, tuple, dict) or (package == "torch" and isinstance(value, tuple)):
            return self._container(value, name, depth)
        torch = sys.modules.get("torch")
        if torch and isinstance(value, torch.nn.Module):
            return self._layer(value, name, depth)
        roots = {cls.__module__.partition(".")[0] for cls in type(value).__mro__[:-1]} - {"abc", "typing"}
        if not roots or roots & (_MODELLED | sys.stdlib_module_names):
            return _UNKNOWN
        return self._instance(value, name, vars(value), depth)

    def _imported(self, module: str, name: str) -> str:
        if not all(part.isidentifier() for part in module.split(".")):
            return _UNKNOWN
        self._emit(f"import {module} as {name}")
        return name

    def _callable(self, value: Any, name: str) -> str:
        own: str = value.__name__
        parts = value.__module__.split(".")
        if self._is_from_a_cell(value):
            if self._variables.get(own) is not value or not self._definition(own, value):
                return _UNKNOWN
            self._bind(own)
            return own
        # The shortest path to it is the public one.
        for end in range(1, len(parts) + 1):
            if vars(sys.modules[module := ".".join(parts[:end])]).get(own) is value:
                return f"{self._imported(module, name)}.{own}"
        return _UNKNOWN

    def _tensor(self, value: Any, name: str) -> str:
        sizes, dtype = shape_of(value), CLASSES.get(dtype_of(value).name)
        if sizes is None or (not sizes and framework_of(type(value)).name == "numpy"):
            return _UNKNOWN  # A numpy scalar may well be used as a size.
        axes = ", ".join("tftypes.Dynamic" if size is None else str(size) for size in sizes) or "()"
        cls = _TENSOR_CLASSES.get(framework_of(type(value)).name, "Tensor")
        self._emit("import tftypes")
        annotation = f"tftypes.{cls}[tftypes.{dtype.__name__ if dtype else 'DType'}, tftypes.Shape[{axes}]]"
        self._emit(f"{name}: {annotation} = {_UNKNOWN}")
        return name

    def _container(self, value: Any, name: str, depth: int) -> str:
        if len(value) > _MAX_ITEMS:
            return _UNKNOWN
        if isinstance(value, dict):
            items = ", ".join(f"{self._spelt(key, depth)}: {self._spelt(one, depth)}" for key, one in value.items())
            text = f"{{{items}}}"
        else:
            items = "".join(f"{self._spelt(item, depth)}, " for item in value)
            text = f"[{items}]" if isinstance(value, list) else f"({items})"
        self._emit(f"{name} = {text}")
        return name

    def _layer(self, layer: Any, name: str, depth: int) -> str:
        """torch's own constructor is given the layer's settings, and the rest is put in place as it is now."""
        if has_hooks(layer) or "forward" in vars(layer):
            return _UNKNOWN
        base = next(cls for cls in type(layer).__mro__ if cls.__module__.startswith("torch."))
        settings = ", ".join(f"{key}={self._spelt(one, depth)}" for key, one in _settings_of(layer, base))
        torch_own = vars(sys.modules["torch"].nn.Module())
        attributes = {key: one for key, one in vars(layer).items() if key not in torch_own or key == "training"}
        self._instance(layer, name, {}, depth)
        self._emit(f"{self._spelt(base, depth)}.__init__({name}, {settings})")
        torch = self._spelt(sys.modules["torch"], depth)
        for key, one in vars(layer)[CHILDREN].items():
            self._emit(f"{name}.add_module({key!r}, {self._spelt(one, depth)})")
        for key, one in vars(layer)[PARAMETERS].items():
            weight = "None" if one is None else f"{torch}.nn.Parameter({self._spelt(one, depth)}, False)"
            self._emit(f"setattr({name}, {key!r}, {weight})")
        for key, one in vars(layer)[BUFFERS].items():
            self._emit(f"{name}.register_buffer({key!r}, {self._spelt(one, depth)})")
        if base is type(layer):
            attributes = {"training": attributes["training"]}
        self._set(name, attributes, depth)
        return name

    def _instance(self, value: Any, name: str, attributes: Mapping[str, Any], depth: int) -> str:
        cls = self._spelt(type(value), depth)
        self._emit(f"{name} = {cls}.__new__({cls})")
        self._names[id(value)] = (value, name)
        self._set(name, attributes, depth)
        return name

    def _set(self, name: str, attributes: Mapping[str, Any], depth: int) -> None:
        for key, one in list(attributes.items()):
            self._emit(f"object.__setattr__({name}, {key!r}, {self._spelt(one, depth)})")

    def _emit(self, statement: str) -> None:
        self.pieces.append((None, statement))


def _settings_of(layer: Any, base: Any) -> Iterator[tuple[str, object]]:
    """torch's layers keep most arguments under their own names. A recurrent one passes them on to its base."""
    for cls in base.__mro__[:-2]:
        parameters = list(inspect.signature(cls.__init__).parameters.values())[1:]
        if not any(one.kind is one.VAR_KEYWORD for one in parameters):
            break
    else:
        return
    for parameter in parameters:
        name = parameter.name
        is_given_by_subclass = name == "mode" and cls is not base
        if parameter.kind is parameter.VAR_POSITIONAL or name[0] == "_" or name in _NOT_KEPT or is_given_by_subclass:
            continue
        weight = next((one for one in _SWITCHED_WEIGHTS.get(name, ()) if hasattr(layer, one)), None)
        value = getattr(layer, weight or name, object())  # Which is spelt as unknown.
        yield name, value is not None if weight and not isinstance(value, bool) else value


def _literal(value: object) -> str:
    if isinstance(value, float):
        return f"float({str(value)!r})"
    if isinstance(value, slice):
        return repr(value) if {type(value.start), type(value.stop), type(value.step)} <= {int, type(None)} else _UNKNOWN
    is_huge = len(value) > _MAX_ITEMS if isinstance(value, str) else isinstance(value, int) and value.bit_length() > 64
    return _UNKNOWN if is_huge else ascii(value)


def _names_in(nodes: Iterable[ast.AST]) -> list[str]:
    return [one.id for node in nodes for one in ast.walk(node) if isinstance(one, ast.Name)]


def _names_needed_to_define(node: ast.AST) -> list[str]:
    """All but those in the bodies of functions, which are looked up later."""
    if isinstance(node, ast.FunctionDef):
        return _names_in([node.args, *node.decorator_list])
    if isinstance(node, ast.ClassDef):
        inner = [name for statement in node.body for name in _names_needed_to_define(statement)]
        return _names_in([*node.bases, *node.keywords, *node.decorator_list]) + inner
    return _names_in([node])
