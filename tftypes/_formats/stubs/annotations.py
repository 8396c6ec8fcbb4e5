"""The annotation for each part of a trace: loose enough for every correct call, and no looser."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal

from tftypes._formats.stubs.names import Names, is_usable, quoted
from tftypes._objects.calls.structures import NamedTupleValue, parts_of, unbounded
from tftypes._sizes.terms import Named
from tftypes._specs.shape import TensorShape
from tftypes._specs.tensor_spec import ArraySpec, RaggedTensorSpec, SparseTensorSpec, TensorSpec, VariableSpec
from tftypes._types.dtype_table import CLASSES, ConcreteDType

# "unannotated" is for an argument whose dtype and shape the checker does not know. "any keys" is for an input in which
# each dict is a variable of such tensors, whose keys the checker does not know either.
Role = Literal["input", "unannotated", "any keys", "output"]

_COMPOSITES = {RaggedTensorSpec: "RaggedTensor", SparseTensorSpec: "SparseTensor"}
_TUPLE_MEMBERS = ("count", "index", "mro")
# Checkers slow down badly on more overloads than this. The other items still have the type common to all.
MAX_LISTED_ITEMS = 512
_LINE_LENGTH = 120


class Annotations:
    """Gives annotations, and collects the classes that they need."""

    def __init__(self, names: Names) -> None:
        self.names = names
        self.classes: list[str] = []
        self.dict_arguments: list[str] = []  # The names of their TypedDicts.
        self._made: dict[tuple[str, ...], str] = {}

    @property
    def any(self) -> str:
        return self.names.typing("Any")

    def of(self, structure: Any, role: Role) -> str:
        structure = unbounded(structure)
        container = parts_of(structure)
        if container is None:
            return self._leaf(structure, role)
        if container[0] is dict and role == "any keys":
            role = "unannotated"
        sort, items = container[0], {key: self.of(part, role) for key, part in container[1].items()}
        if sort is NamedTupleValue and role == "output":
            return self._named_tuple(structure.name, items)
        if sort is tuple or sort is NamedTupleValue:
            return f"{self.names.builtin('tuple')}[{', '.join(items.values()) or '()'}]"
        if role == "output":
            return self.keyed("dict" if sort is dict else "list", items, "_Outputs")
        if sort is dict and role == "input" and items:
            return self._typed_dict(items)
        # A union would refuse what checkers infer for a variable.
        item = self.common(items.values())
        if sort is dict:
            return f"{self.names.imported('collections.abc', 'Mapping')}[{self.names.builtin('str')}, {item}]"
        return f"{self.names.imported('collections.abc', 'Sequence')}[{item}]"

    def common(self, annotations: Iterable[str]) -> str:
        """One annotation for values of any of these. Not a union, whose every member would have to fit each use."""
        distinct = set(annotations)
        heads = {annotation.partition("[")[0] for annotation in distinct}
        if len(distinct) == 1:
            return distinct.pop()
        return heads.pop() if len(heads) == 1 and heads <= self.names.generic_tensors else self.any

    def tensor(self, spec: ArraySpec, kind: str, variables: Mapping[str, str] = {}) -> str:
        """`variables` has the type variable that stands for a named axis."""
        name = self.names.tensor_class(kind)
        dtype = spec.dtype.name if isinstance(spec.dtype, ConcreteDType) else ""
        dtype_name = self.names.imported("tftypes", CLASSES[dtype].__name__) if dtype in CLASSES else self.any
        if spec.shape.rank is None:
            return f"{name}[{dtype_name}]"
        axes = ", ".join(self._axis(term, variables) for term in spec._terms)
        return f"{name}[{dtype_name}, {self.names.imported('tftypes', 'Shape')}[{axes or '()'}]]"

    def keyed(self, sort: str, items: Mapping[Any, str], stem: str) -> str:
        """A list, dict or Mapping, whose known keys or positions each have a type of their own."""
        item = self.common(items.values())
        if len(set(items.values())) <= 1:
            return self._container(sort, item)
        identity = (sort, *(f"{key!r}: {annotation}" for key, annotation in items.items()))
        if identity not in self._made:
            self._made[identity] = self.names.fresh(stem)
            self.define_keyed(self._made[identity], sort, items)
        return self._made[identity]

    def define_keyed(self, name: str, sort: str, items: Mapping[Any, str]) -> None:
        item = self.common(items.values())
        # A base is evaluated when the module is imported, so it can name only what is defined before it.
        base = self._container(sort, item if item == self.any else quoted(item))
        if len(set(items.values())) <= 1:
            self.classes.append(f"class {name}({base}): ...")
            return
        literal = self.names.typing("Literal")
        listed = list(items.items())[:MAX_LISTED_ITEMS]
        cases = [(f"{literal}[{key if sort == 'list' else quoted(key)}]", annotation) for key, annotation in listed]
        if sort == "list":
            cases += [
                (self.names.typing("SupportsIndex"), item),
                (self.names.builtin("slice"), self._container(sort, item)),
            ]
        else:
            cases.append((self.names.builtin("str"), item))
        overloads = self.overloads("__getitem__", [(("self", f"key: {key}", "/"), result) for key, result in cases])
        body = f"    def __getitem__(self, key: {self.any}, /) -> {self.any}: ..."
        self.classes.append("\n".join([f"class {name}({base}):", *overloads, body]))

    def overloads(self, method: str, calls: Sequence[tuple[Sequence[str], str]]) -> list[str]:
        """The lines of a method, given the parameters and the result of each way to call it."""
        lines = []
        for parameters, result in calls:
            lines += [f"    @{self.names.typing('overload')}"] if len(calls) > 1 else []
            line = f"    def {method}({', '.join(parameters)}) -> {result}: ..."
            apart = [f"    def {method}(", *(f"        {one}," for one in parameters), f"    ) -> {result}: ..."]
            lines += [line] if len(line) <= _LINE_LENGTH else apart
        return lines

    def _container(self, sort: str, item: str) -> str:
        name = self.names.imported("collections.abc" if sort == "Mapping" else "builtins", sort)
        return f"{name}[{item}]" if sort == "list" else f"{name}[{self.names.builtin('str')}, {item}]"

    def _typed_dict(self, items: Mapping[str, str]) -> str:
        """As a call, since a key need not be a name."""
        fields = [f"    {quoted(key)}: {quoted(annotation)}," for key, annotation in items.items()]
        identity = ("TypedDict", *fields)
        if identity not in self._made:
            self._made[identity] = name = self.names.for_dict(items)
            self.dict_arguments.append(name)
            head = f"{name} = {self.names.typing('TypedDict')}({quoted(name)}, {{"
            self.classes.append("\n".join([head, *fields, "})"]))
        return self._made[identity]

    def _named_tuple(self, name: str, fields: Mapping[str, str]) -> str:
        if not fields or not all(is_usable(one) and one[0] != "_" and one not in _TUPLE_MEMBERS for one in fields):
            return self.any
        lines = [f"    {field}: {annotation}" for field, annotation in fields.items()]
        identity = ("tuple", name, *lines)
        if identity not in self._made:
            self._made[identity] = own = self.names.for_class(name, "Tuple")
            self.classes.append("\n".join([f"class {own}({self.names.typing('NamedTuple')}):", *lines]))
        return self._made[identity]

    def _leaf(self, value: Any, role: Role) -> str:
        if isinstance(value, TensorSpec | VariableSpec):
            kind = "Variable" if isinstance(value, VariableSpec) else "Tensor" if role == "output" else "TensorLike"
            if role == "unannotated":
                never = self.names.typing("Never")
                return f"{self.names.tensor_class(kind)}[{never}, {never}]"
            return self.tensor(value, kind)
        if type(value) in _COMPOSITES:
            return self.names.imported("tensorflow", _COMPOSITES[type(value)])
        if value is None:
            return "None"
        if isinstance(value, float):
            return self.names.builtin("float")
        if isinstance(value, int | str):
            return f"{self.names.typing('Literal')}[{quoted(value) if isinstance(value, str) else value}]"
        if isinstance(value, TensorShape | ConcreteDType):
            return self.names.imported("tensorflow", "TensorShape" if isinstance(value, TensorShape) else "DType")
        return self.any

    def _axis(self, term: object, variables: Mapping[str, str]) -> str:
        if isinstance(term, int):
            return f"{self.names.typing('Literal')}[{term}]"
        return (isinstance(term, Named) and variables.get(term.name)) or self.names.imported("tftypes", "Dynamic")
