"""A model's objects as a typed graph: check it, capture it from live objects, and bring them back.

This needs only the standard library. `tftypes.savedmodel` reads these graphs from TensorFlow's files.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from tftypes._objects.calls.structures import BoundedTensorSpec, NamedTupleValue, OpaqueSpec
from tftypes._objects.graph.nodes import (
    AssetNode,
    BareConcreteFunctionNode,
    CapturedTensorNode,
    ConcreteFunction,
    ConstantNode,
    FunctionNode,
    FunctionSpec,
    Node,
    ResourceNode,
    SaveableObject,
    Slot,
    UserObjectNode,
    UserState,
    VariableNode,
    Version,
)
from tftypes._objects.graph.rules import Problem
from tftypes._objects.values import Asset, Constant, Variable
from tftypes.objectgraph._graph import ObjectGraph

# Looking at a file's graph should not pay for live objects, so these load on first use.
if TYPE_CHECKING:
    from tftypes._objects.calls.functions import RestoredFunction
    from tftypes._objects.live.modules import Module, Optimizer
    from tftypes._objects.live.registry import register_class, register_saver, unregister
    from tftypes.objectgraph._capture import capture
    from tftypes.objectgraph._restore_into import RestoreReport
else:
    _LAZY = {
        "capture": "objectgraph._capture",
        "RestoredFunction": "_objects.calls.functions",
        "RestoreReport": "objectgraph._restore_into",
        **dict.fromkeys(["Module", "Optimizer"], "_objects.live.modules"),
        **dict.fromkeys(["register_class", "register_saver", "unregister"], "_objects.live.registry"),
        # Not public. Restored objects are of these classes, and their pickles must not name a private module.
        **dict.fromkeys(["CallableModule", "Record", "Resource", "Unfilled"], "_objects.live.modules"),
    }

    def __getattr__(name: str) -> object:
        if name not in _LAZY:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"tftypes.{_LAZY[name]}"), name)

    def __dir__() -> list[str]:
        return sorted(__all__)


__all__ = [
    "Asset",
    "AssetNode",
    "BareConcreteFunctionNode",
    "BoundedTensorSpec",
    "CapturedTensorNode",
    "ConcreteFunction",
    "Constant",
    "ConstantNode",
    "FunctionNode",
    "FunctionSpec",
    "Module",
    "NamedTupleValue",
    "Node",
    "ObjectGraph",
    "OpaqueSpec",
    "Optimizer",
    "Problem",
    "ResourceNode",
    "RestoreReport",
    "RestoredFunction",
    "SaveableObject",
    "Slot",
    "UserObjectNode",
    "UserState",
    "Variable",
    "VariableNode",
    "Version",
    "capture",
    "register_class",
    "register_saver",
    "unregister",
]
