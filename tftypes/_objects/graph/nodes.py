"""The records that an object graph is made of: one class for each kind of node, and their parts."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal, NamedTuple

from tftypes._specs.shape import TensorShape
from tftypes._types.dtype_table import ConcreteDType

Synchronization = Literal["auto", "none", "on_write", "on_read"]
Aggregation = Literal["none", "sum", "mean", "only_first_replica"]

# The identifiers that TensorFlow gives to user objects of these sorts.
PLAIN = "_generic_user_object"
LIST = "trackable_list_wrapper"
TUPLE = "trackable_tuple_wrapper"
DICT = "trackable_dict_wrapper"
SIGNATURES = "signature_map"


class Slot(NamedTuple):
    """State that an optimizer keeps for one variable, such as its momentum."""

    variable: int
    """The id of the variable that is being optimized."""
    name: str
    slot_variable: int
    """The id of the variable that holds the state."""


class SaveableObject(NamedTuple):
    """The ids of the two functions that turn part of an object's state into tensors, and back."""

    save_function: int
    restore_function: int


class UserState(NamedTuple):
    """What a registered class stored about one of its objects."""

    type_url: str
    """The type of the protobuf message in `value`, if it is one."""
    value: bytes | None
    """None if a text file spells out a message whose type this process does not know."""


class Version(NamedTuple):
    """Which version of a class wrote an object, and which versions may read it."""

    producer: int = 1
    min_consumer: int = 1
    bad_consumers: tuple[int, ...] = ()


@dataclass(frozen=True, kw_only=True)
class FunctionSpec:
    """A function's Python parameters. The first seven fields are those of `inspect.getfullargspec`."""

    args: tuple[str, ...] = ()
    varargs: str | None = None
    varkw: str | None = None
    defaults: tuple[Any, ...] = ()
    kwonlyargs: tuple[str, ...] = ()
    kwonlydefaults: Mapping[str, Any] = field(default_factory=dict)
    annotations: Mapping[str, Any] = field(default_factory=dict)
    is_method: bool = False
    input_signature: Any = None
    """The specs that the function was declared with, if any."""
    jit_compile: bool | None = None
    """Whether XLA compiles it; None leaves that to TensorFlow."""


@dataclass(frozen=True, kw_only=True)
class ConcreteFunction:
    """One trace of a function. Its structures hold specs where tensors go, and Python values that are fixed."""

    args: tuple[Any, ...] = ()
    kwargs: Mapping[str, Any] = field(default_factory=dict)
    outputs: Any = None
    bound_inputs: tuple[int, ...] = ()
    """The ids of the variables, constants, assets and resources that it uses."""


@dataclass(kw_only=True, slots=True)
class Node:
    """What all nodes have. A node of this very class is of a kind that this version does not know."""

    kind: ClassVar[str] = "unknown"

    children: dict[str, int] = field(default_factory=dict)
    """The ids of its attributes or items, by name. These may form cycles."""
    dependencies: dict[str, int] = field(default_factory=dict)
    """The ids of the nodes that must exist before it can be created, by name."""
    slot_variables: tuple[Slot, ...] = ()
    saveable_objects: dict[str, SaveableObject] = field(default_factory=dict)
    registered_name: str = ""
    """The name that its class was registered under, if any."""
    user_state: UserState | None = None
    registered_saver: str = ""
    """The name of the saver that stores its tensors, if any."""


@dataclass(kw_only=True, slots=True)
class UserObjectNode(Node):
    """A module, a list, a dict or any other object that is just its children."""

    kind: ClassVar[str] = "user_object"

    identifier: str = PLAIN
    """Which sort of object to load it as."""
    version: Version = field(default_factory=Version)
    metadata: str = ""
    """Text that old versions of Keras stored here."""


@dataclass(kw_only=True, slots=True)
class AssetNode(Node):
    """A file that goes with the model, such as a vocabulary."""

    kind: ClassVar[str] = "asset"

    index: int = 0
    """Its position in `ObjectGraph.assets`."""


@dataclass(kw_only=True, slots=True)
class FunctionNode(Node):
    """A function with any number of traces."""

    kind: ClassVar[str] = "function"

    concrete_functions: tuple[str, ...] = ()
    """Keys of `ObjectGraph.concrete_functions`, in the order in which a call tries them."""
    function_spec: FunctionSpec | None = None


@dataclass(kw_only=True, slots=True)
class BareConcreteFunctionNode(Node):
    """A single trace that is an object of its own, as a signature is."""

    kind: ClassVar[str] = "bare_concrete_function"

    concrete_function: str
    argument_keywords: tuple[str, ...] = ()
    """A name for each tensor that it takes, for calls that pass them flat."""
    allowed_positional_arguments: int = 0
    """How many of those may be passed by position."""
    function_spec: FunctionSpec | None = None
    """Without this, only flat calls are possible."""


@dataclass(kw_only=True, slots=True)
class VariableNode(Node):
    """A variable. Its value is not part of the node."""

    kind: ClassVar[str] = "variable"

    dtype: ConcreteDType
    shape: TensorShape
    """It may be partly or wholly unknown, for a variable whose shape can change."""
    trainable: bool = True
    synchronization: Synchronization = "auto"
    aggregation: Aggregation = "none"
    name: str = ""
    """A label, which need not be unique."""
    device: str = ""
    components: tuple["VariableNode", ...] = ()
    """For a distributed variable, its copy on each device."""


@dataclass(kw_only=True, slots=True)
class ConstantNode(Node):
    """A tensor that never changes."""

    kind: ClassVar[str] = "constant"

    operation: str = ""
    """The operation of the model's graph that holds the value."""


@dataclass(kw_only=True, slots=True)
class ResourceNode(Node):
    """State that lives in TensorFlow's runtime, such as a lookup table. Its children create and fill it."""

    kind: ClassVar[str] = "resource"

    device: str = ""


@dataclass(kw_only=True, slots=True)
class CapturedTensorNode(Node):
    """A tensor inside one trace that another uses, as a custom gradient does."""

    kind: ClassVar[str] = "captured_tensor"

    name: str
    concrete_function: str


CallableNode = FunctionNode | BareConcreteFunctionNode


def trace_names(node: Node) -> tuple[str, ...]:
    """The names of the traces that a call of this node may run, each once."""
    if isinstance(node, FunctionNode):
        return tuple(dict.fromkeys(node.concrete_functions))
    return (node.concrete_function,) if isinstance(node, BareConcreteFunctionNode) else ()


def visible_children(node: Node) -> dict[str, int]:
    """The children that users mean. A function's are only its traces and their captures, once more."""
    return {} if isinstance(node, CallableNode) else node.children


def identifier_of(node: Node) -> str:
    """Empty for a node that is not a user object."""
    return node.identifier if isinstance(node, UserObjectNode) else ""


def position_of(name: str) -> int | None:
    """The index that a child of a list or tuple stands for. None for the field of a named tuple."""
    return int(name) if name.isascii() and name.isdigit() and len(name) < 19 else None
