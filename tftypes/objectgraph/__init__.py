"""A model's objects as a typed graph: check it, capture it from live objects, and bring them back.

This needs only the standard library. `tftypes.savedmodel` reads these graphs from TensorFlow's files.
"""

from tftypes._objects.calls.functions import RestoredFunction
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
from tftypes._objects.live.modules import CallableModule, Module, Optimizer, Record, Resource, Unfilled
from tftypes._objects.live.registry import register_class, register_saver, unregister
from tftypes._objects.values import Asset, Constant, Variable
from tftypes.objectgraph._graph import ObjectGraph, capture
from tftypes.objectgraph._restore_into import RestoreReport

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

# A pickle must name no private module, even for the classes of restored objects that are not public.
for _exported in *map(globals().get, __all__), CallableModule, Record, Resource, Unfilled:
    if isinstance(_exported, type):
        _exported.__module__ = __name__
