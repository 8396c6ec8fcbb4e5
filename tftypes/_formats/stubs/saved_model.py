"""The whole module: a Protocol for each object and function, and `load`."""

from collections.abc import Callable, Iterator, Mapping
from functools import cached_property
from typing import Any

from tftypes._formats.stubs.annotations import Annotations
from tftypes._formats.stubs.calls import overloads_of
from tftypes._formats.stubs.names import FIRST_LINE, Names, is_usable, quoted
from tftypes._objects.calls.parameters import calls_of
from tftypes._objects.calls.structures import NamedTupleValue, parts_of
from tftypes._objects.graph.contents import Contents
from tftypes._objects.graph.nodes import (
    DICT,
    LIST,
    SIGNATURES,
    TUPLE,
    AssetNode,
    CallableNode,
    ConstantNode,
    FunctionNode,
    Node,
    ResourceNode,
    UserObjectNode,
    VariableNode,
    identifier_of,
    position_of,
)
from tftypes._specs.tensor_spec import TensorSpec, VariableSpec
from tftypes._tf_graphs.meta_graph import MetaGraph
from tftypes._types.errors import FormatError

_HEAD = f'''{FIRST_LINE} Run that again rather than edit this file.
# Traces may overlap, and TensorFlow takes the first that fits, as checkers do. An overload for
# `[Never, Never]` takes only tensors whose dtype and shape the checker does not know, which could run any trace.
# mypy: disable-error-code="overload-overlap, overload-cannot-match, override, import-untyped"
# pyright: reportOverlappingOverload=false, reportIncompatibleMethodOverride=false
"""The types of a SavedModel. `load` gives TensorFlow's own object; the classes here only describe it."""

from __future__ import annotations
'''

# What TensorFlow's loaded objects have besides their saved children.
_ROOT_MEMBERS = ("graph_debug_info", "function_aliases", "tensorflow_git_version", "tensorflow_version")
_TF1_MEMBERS = ("asset_paths", "graph", "initializer", "prune", "restore", "variables")
_FUNCTION_MEMBERS = (
    "concrete_functions experimental_get_compiler_ir experimental_get_tracing_count function_spec function_type "
    "get_concrete_function input_signature name pretty_printed_concrete_signatures python_function"
)
_CONCRETE_MEMBERS = (
    "add_to_graph captured_inputs function_def function_type graph inputs name output_dtypes output_shapes outputs "
    "pretty_printed_signature structured_input_signature structured_outputs trainable_variables variables"
)
# A Protocol's own machinery has these.
_RESERVED = ("_is_protocol", "_is_runtime_protocol", "_abc_impl")
_CONTAINERS = {LIST: "list", TUPLE: "list", DICT: "dict", SIGNATURES: "Mapping"}  # A tuple is loaded as a list.


def stub_module(model: MetaGraph) -> str:
    graph = model.object_graph or _tf1_graph(model)
    if problems := graph.validate():
        raise FormatError(f"{model.path}: the object graph is broken: {problems[0]}")
    members = (*_ROOT_MEMBERS, *_TF1_MEMBERS * (model.object_graph is None))
    constants = {at: TensorSpec(value.shape, value.dtype) for at, value in model.constants().items()}
    return _Module(graph, constants, members).source(sorted(model.tags))


def _tf1_graph(model: MetaGraph) -> Contents:
    functions = model.signatures_as_functions()
    listed = UserObjectNode(identifier=SIGNATURES, children={name: at for at, name in enumerate(functions, 2)})
    nodes = [UserObjectNode(children={"signatures": 1}), listed, *(node for node, _ in functions.values())]
    return Contents(nodes, {name: trace for name, (_, trace) in functions.items()}, {}, (), {}, {})


class _Module:
    def __init__(self, graph: Contents, constants: Mapping[int, TensorSpec], root_members: tuple[str, ...]) -> None:
        self._graph = graph
        self._constants = constants
        self._root_members = root_members
        attributes = [name for node in graph.nodes if identifier_of(node) not in _CONTAINERS for name in node.children]
        attributes += [name for trace in graph.concrete_functions.values() for name in _field_names(trace.outputs)]
        self._names = Names(attributes)
        self._types = Annotations(self._names)
        self._annotations: dict[int, str] = {}
        self._pending: list[int] = []
        self._bases: dict[object, str] = {}  # Classes that others derive from, and that must so come first.
        self._base_sources: list[str] = []
        self._sources: list[str] = []

    def source(self, tags: list[str]) -> str:
        root = self._names.fresh("Model")
        if self._needs_class(self._graph.nodes[0]):
            self._annotations[0] = root
            self._pending.append(0)
        else:
            self._sources.append(f"{root} = {self._annotation(0, '')}")
        for node_id in self._pending:
            self._define(node_id)
        if root != "Model":
            self._sources.append(f"Model = {root}")
        load = self._load(root, tags)
        classes = [*self._base_sources, *self._sources, *self._types.classes]
        exported = ", ".join(map(quoted, [*self._types.dict_arguments, "Model", "load"]))
        head = "\n".join([_HEAD, *self._imports(), "", f"__all__ = [{exported}]"])
        return "\n\n\n".join([head, *classes, load]) + "\n"

    def _imports(self) -> list[str]:
        needs_tensorflow = "tensorflow" in self._names.import_lines()
        checking = self._names.typing("TYPE_CHECKING") if needs_tensorflow else ""
        lines = self._names.import_lines()
        groups = [
            [line for module, line in lines.items() if not module.startswith(("tftypes", "tensorflow"))],
            [line for module, line in lines.items() if module.startswith("tftypes")],
            [f"if {checking}:", f"    {lines['tensorflow']}"] if needs_tensorflow else [],
        ]
        return "\n\n".join("\n".join(group) for group in groups if group).splitlines()

    def _load(self, root: str, tags: list[str]) -> str:
        text, path_like = self._names.builtin("str"), self._names.imported("os", "PathLike")
        any_, fspath = self._types.any, self._names.imported("os", "fspath")
        return (
            f"def load(path: {text} | {path_like}[{text}], options: {any_} = None) -> {root}:\n"
            '    """`tf.saved_model.load`, for the folder of the model that these types were made from."""\n'
            "    import tensorflow as tf\n\n"
            f"    loaded: {any_} = tf.saved_model.load({fspath}(path), [{', '.join(map(quoted, tags))}], options)\n"
            f"    return {self._names.typing('cast')}({quoted(root)}, loaded)"
        )

    @staticmethod
    def _needs_class(node: Node) -> bool:
        return isinstance(node, UserObjectNode | ResourceNode | CallableNode)

    def _annotation(self, node_id: int, attribute: str) -> str:
        if node_id not in self._annotations:
            node, annotation = self._graph.nodes[node_id], self._types.any
            if isinstance(node, VariableNode):
                annotation = self._types.tensor(VariableSpec(node.shape, node.dtype), "Variable")
            elif isinstance(node, ConstantNode):
                annotation = self._types.tensor(self._constants.get(node_id, TensorSpec(None, None)), "Tensor")
            elif isinstance(node, AssetNode):
                path = self._types.tensor(TensorSpec((), "string"), "Tensor")
                annotation = self._base("_Asset", lambda: [f"    asset_path: {path}"])
            elif self._needs_class(node):
                annotation = self._names.for_class(attribute, "Item")
                self._pending.append(node_id)
            self._annotations[node_id] = annotation
        return self._annotations[node_id]

    def _define(self, node_id: int) -> None:
        node, name = self._graph.nodes[node_id], self._annotations[node_id]
        if isinstance(node, CallableNode):
            is_function = isinstance(node, FunctionNode)
            members = (_FUNCTION_MEMBERS if is_function else _CONCRETE_MEMBERS).split()
            base = self._base("_Function" if is_function else "_ConcreteFunction", lambda: self._untyped(members))
            if node_id in self._called:
                self._sources.append(self._protocol(name, [self._callable(node_id), base], []))
            else:
                self._sources.append(self._protocol(name, [base], self._call_lines(node)))
        elif sort := _CONTAINERS.get(identifier_of(node)):
            keys = {key: position_of(key) if sort == "list" else key for key in node.children}
            items = {at: self._annotation(node.children[key], key) for key, at in keys.items() if at is not None}
            self._types.define_keyed(name, sort, items)
        else:
            self._define_object(node_id, node, name)

    def _define_object(self, node_id: int, node: Node, name: str) -> None:
        bases, lines = [], []
        for key, child in node.children.items():
            if key == "__call__" and isinstance(self._graph.nodes[child], CallableNode):
                bases.append(self._callable(child))
            elif key == "__call__":
                any_ = self._types.any
                lines.append(f"    def __call__(self, /, *args: {any_}, **kwargs: {any_}) -> {any_}: ...")
            elif is_usable(key) and key not in _RESERVED:
                lines.append(f"    {key}: {self._annotation(child, key)}")
            else:
                lines.append(f"    # Only getattr reaches {quoted(key[:200])}.")
        if node_id == 0:
            lines += self._untyped([member for member in self._root_members if member not in node.children])
        if isinstance(node, ResourceNode) or node.registered_name or "optimizer" in identifier_of(node):
            # TensorFlow may load this as a class of its own, whose members the file does not list.
            lines.append(f"    def __getattr__(self, name: {self._names.builtin('str')}, /) -> {self._types.any}: ...")
        self._sources.append(self._protocol(name, bases, lines))

    @cached_property
    def _called(self) -> set[int]:
        return {node.children["__call__"] for node in self._graph.nodes if "__call__" in node.children}

    def _callable(self, node_id: int) -> str:
        """Just a function's `__call__`, for the objects that are called through it."""
        return self._base("_Callable", lambda: self._call_lines(self._graph.nodes[node_id]), node_id)

    def _call_lines(self, node: Node) -> list[str]:
        calls = calls_of(node, self._graph.concrete_functions)
        if not calls:
            return ['    """It was saved without any trace, so it cannot be called."""']
        return self._types.overloads("__call__", overloads_of(calls, self._types))

    def _base(self, stem: str, lines: Callable[[], list[str]], identity: object = None) -> str:
        key = stem if identity is None else identity
        if key not in self._bases:
            self._bases[key] = self._names.fresh(stem)
            self._base_sources.append(self._protocol(self._bases[key], [], lines()))
        return self._bases[key]

    def _untyped(self, members: list[str]) -> list[str]:
        return [f"    {member}: {self._types.any}" for member in members]

    def _protocol(self, name: str, bases: list[str], lines: list[str]) -> str:
        head = f"class {name}({', '.join([*bases, self._names.typing('Protocol')])}):"
        is_empty = all(line.startswith("    #") for line in lines)
        return "\n".join([head, *lines, *["    pass"] * is_empty]) if lines else f"{head} ..."


def _field_names(structure: Any) -> Iterator[str]:
    sort, parts = parts_of(structure) or (list, {})
    if sort is NamedTupleValue:
        yield from parts
    for part in parts.values():
        yield from _field_names(part)
