"""`torch.nn`."""

from collections.abc import Callable

from tftypes._analysis.models.reading import integer, sequence
from tftypes._analysis.models.table import Names, add_homes
from tftypes._analysis.models.torch.nn import containers, functional, init  # noqa: F401
from tftypes._analysis.models.torch.nn.layers import convolutions, linear, norms, plain  # noqa: F401
from tftypes._analysis.models.torch.nn.module import NN
from tftypes._analysis.models.torch.nn.operands import repeated
from tftypes._analysis.values import Native, Value

_SPATIAL = ("Conv", "ConvTranspose", "BatchNorm", "InstanceNorm")
_LOSSES = """L1 MSE SmoothL1 Huber NLL CrossEntropy LinearCrossEntropy BCE BCEWithLogits KLDiv PoissonNLL GaussianNLL
    CTC SoftMargin MultiMargin MultiLabelMargin MultiLabelSoftMargin HingeEmbedding CosineEmbedding
    MarginRanking TripletMargin TripletMarginWithDistance AdaptiveLogSoftmaxWith _ _Weighted"""
# What few models use is imported when it is named.
_LATER = {
    "layers.lazy": "LazyModuleMixin LazyLinear " + " ".join(f"Lazy{name}{n}d" for name in _SPATIAL for n in "123"),
    "layers.losses": "NLLLoss2d " + " ".join(f"{name}Loss" for name in _LOSSES.split()),
    "layers.recurrent": "RNNBase RNN LSTM GRU RNNCellBase RNNCell LSTMCell GRUCell",
    "layers.transformers": """MultiheadAttention Transformer TransformerEncoder TransformerDecoder _get_clones
        TransformerEncoderLayer TransformerDecoderLayer _get_activation_fn _generate_square_subsequent_mask""",
    "packing": "utils.rnn",
    "utils": "utils",
    "wrappers": "DataParallel parallel quantized",
}
add_homes(_LATER, "torch.nn.", "torch.nn.")

_PARTS = """activation adaptive batchnorm channelshuffle container conv distance dropout flatten fold instancenorm lazy
    linear loss module normalization padding pixelshuffle pooling rnn sparse transformer upsampling"""
NN.alias("modules parameter", "torch.nn")
Names("torch.nn", "torch.nn.modules").alias(_PARTS, "torch.nn")
NN.alias("modules.utils", "torch.nn.utils")


def _repeater(count: Value) -> Callable[[Value], Value]:
    return lambda x: repeated(x, count)


_HELPERS = Names("torch.nn.utils", "torch.nn.functional", "torch.nn")
for _count, _name in enumerate(("_single", "_pair", "_triple", "_quadruple"), 1):
    _HELPERS.set(_name, _repeater(_count))
_HELPERS.set("_ntuple", lambda n, name="parse": Native(_repeater(integer(n)), "_ntuple"))
_HELPERS.set("_reverse_repeat_tuple", lambda t, n: tuple(one for one in sequence(t)[::-1] for _ in range(integer(n))))
