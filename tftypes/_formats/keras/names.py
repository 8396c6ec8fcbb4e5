"""What Keras calls the weights of its own layers. Its files name the layers, but only number the weights in each."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from tftypes._slices.outlines import Outline

# By the class, as files spell it. In the order in which they are stored.
_WEIGHTS = {
    r"(einsum_)?dense|(depthwise_)?conv_?[123]_?d(_transpose)?": ("kernel", "bias"),
    r"separable_conv_?[12]_?d": ("depthwise_kernel", "pointwise_kernel", "bias"),
    r"(lstm|gru|simple_rnn|conv_lstm)_cell": ("kernel", "recurrent_kernel", "bias"),
    r"embedding": ("embeddings",),
    r"batch_normalization": ("gamma", "beta", "moving_mean", "moving_variance"),
    r"(layer|group)_normalization": ("gamma", "beta"),
    r"rms_normalization": ("scale",),
    r"normalization": ("mean", "variance", "count"),
    r"p_re_lu": ("alpha",),
}
_SWITCHES = {"gamma": "scale", "beta": "center"}
_PART_OF_ATTENTION = re.compile(r"(?:.*/)?(?:multi_head|grouped_query)_attention(?:_\d+)?/_?\w+_dense")


def weight_names(folder: str, layer: str, settings: Mapping[str, Any], outlines: Sequence[Outline]) -> list[str]:
    """A name for each weight in a layer's folder. They stay numbers if the class is unknown or has stored others."""
    kind = _class_of(folder, layer)
    usual = next((names for pattern, names in _WEIGHTS.items() if re.fullmatch(pattern, kind)), ())
    names = [name for name in usual if settings.get(_SWITCHES.get(name, ""), True)]
    if names[-1:] == ["bias"] and len(names) == len(outlines) + 1:
        names.pop()
    # A quantised layer has an integer kernel, and scales among the rest.
    if len(names) == len(outlines) and outlines[0].dtype.kind == "float":
        return names
    return list(map(str, range(len(outlines))))


def _class_of(folder: str, layer: str) -> str:
    """A layer in a list has a folder named for its class. One in an attribute has only its default name to tell."""
    if _PART_OF_ATTENTION.fullmatch(folder):
        return "einsum_dense"
    *above, last = folder.split("/")
    return re.sub(r"_\d+$", "", last if above[-1:] in (["layers"], ["_layers"]) else layer)
