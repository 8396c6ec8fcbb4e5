"""What Keras calls the variables of a SavedModel or a checkpoint, which stores them by their positions."""

from tftypes._types.errors import FormatError
from tftypes._weights.base import Weights
from tftypes._weights.errors import UnknownTensorError
from tftypes._weights.keys import GRAPH_KEY, is_layer_path


def keras_names(checkpoint: Weights) -> dict[str, str]:
    """By key. There are none if the checkpoint's object graph is absent or damaged, which `verify` reports."""
    try:
        shape, dtype = checkpoint.outline(GRAPH_KEY)
        if shape or dtype.name != "string":
            return {}
        content = checkpoint.read(GRAPH_KEY).item()
    except (UnknownTensorError, FormatError):
        return {}
    # Listing a checkpoint that has no graph should not wait for protobuf.
    from google.protobuf.message import DecodeError

    from tftypes._schema import load

    try:
        nodes = load("object_graph").TrackableObjectGraph.FromString(content).nodes
    except (DecodeError, UnicodeDecodeError):
        return {}
    stored = (attribute for node in nodes for attribute in node.attributes)
    return {one.checkpoint_key: one.full_name for one in stored if is_layer_path(one.full_name)}
