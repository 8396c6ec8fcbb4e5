"""Pipelines of named tensors, checked when they are composed.

A stage maps named tensors to named tensors. `a | b` raises `MismatchError` at once if `b` needs a name, dtype or
shape that `a` cannot give. `tftypes.runners` makes stages of model files.
"""

from tftypes._stages.named_tensors import NamedTensors  # noqa: F401 - where a pickled result looks for its class
from tftypes._stages.stage import Pipeline, Stage
from tftypes.pipeline._adapters import enrich, rename
from tftypes.pipeline._memory import Memory, recall
from tftypes.pipeline._runner import GraphRunner

__all__ = ["GraphRunner", "Memory", "Pipeline", "Stage", "enrich", "recall", "rename"]
