"""Layers without weights: activations, dropout, padding, pooling and reshaping."""

from collections.abc import Callable

from tftypes._analysis.models.reading import integer, sizes
from tftypes._analysis.models.table import lookup
from tftypes._analysis.models.torch import batches
from tftypes._analysis.models.torch.common import tensor
from tftypes._analysis.models.torch.nn.functional import activations, convolutions, linear, norms, resizing
from tftypes._analysis.models.torch.nn.functional.activations import keeping, of_floats, softmax, to_floats
from tftypes._analysis.models.torch.nn.layers.defining import applying, function, keep, layer
from tftypes._analysis.models.torch.nn.module import Module
from tftypes._analysis.models.torch.nn.operands import must_have_rank, repeated
from tftypes._analysis.rules import layout
from tftypes._analysis.values import Tensor, Value


def _any_dtype(self: Module, input: Value) -> Tensor:
    return keeping(input, self.__dict__.get("inplace"))


def _floats(self: Module, input: Value) -> Tensor:
    return of_floats(type(self).__name__, input, self.__dict__.get("inplace"))


def _in_place(self: Module, inplace: Value = False) -> None:
    keep(locals())


def _hardtanh(
    self: Module,
    min_val: Value = -1.0,
    max_val: Value = 1.0,
    inplace: Value = False,
    min_value: Value = None,
    max_value: Value = None,
) -> None:
    keep({"self": self}, min_val=min_value or min_val, max_val=max_value or max_val, inplace=inplace)


layer("Identity", None, lambda self, input: input, gives_tensor=False)
layer("ReLU", _in_place, _any_dtype)
layer("Threshold", lambda self, threshold, value, inplace=False: keep(locals()), _any_dtype)
_HARDTANH = layer("Hardtanh", _hardtanh, _any_dtype)
layer("ReLU6", lambda self, inplace=False: _hardtanh(self, 0.0, 6.0, inplace), None, _HARDTANH)
layer("GELU", lambda self, approximate="none": keep(locals()), _floats)
layer("LeakyReLU", lambda self, negative_slope=0.01, inplace=False: keep(locals()), _floats)
layer("RReLU", lambda self, lower=1 / 8, upper=1 / 3, inplace=False: keep(locals()), _floats)
layer(
    "Softplus", lambda self, beta=1.0, threshold=20.0: keep(locals()), lambda self, input: of_floats("softplus", input)
)
layer("LogSigmoid", None, _floats)
layer("GLU", lambda self, dim=-1: keep(locals()), applying(activations.glu, "dim"))
for _name in ("SiLU", "Mish", "SELU", "Hardswish", "Hardsigmoid"):
    layer(_name, _in_place, _floats)
for _name in ("ELU", "CELU"):
    layer(_name, lambda self, alpha=1.0, inplace=False: keep(locals()), _floats)
for _name in ("Hardshrink", "Softshrink"):
    layer(_name, lambda self, lambd=0.5: keep(locals()), _floats)
for _name in ("Sigmoid", "Tanh", "Softsign", "Tanhshrink"):
    layer(_name, None, lambda self, input: to_floats(input))
for _name in ("Softmax", "LogSoftmax", "Softmin"):
    layer(_name, lambda self, dim=None: keep(locals()), applying(softmax, "dim"))


def _softmax_2d(self: Module, input: Value) -> Tensor:
    must_have_rank("Softmax2d", tensor(input), 3, 4)
    return softmax(input, -3)


layer("Softmax2d", None, _softmax_2d)

_DROPOUT = layer("_DropoutNd", lambda self, p=0.5, inplace=False: keep(locals()))
layer("Dropout1d", None, lambda self, input: activations.dropout1d(input), _DROPOUT)
for _name in ("Dropout", "Dropout2d", "Dropout3d", "AlphaDropout", "FeatureAlphaDropout"):
    layer(_name, None, _any_dtype, _DROPOUT)


def _flatten(self: Module, input: Value) -> Tensor:
    x = tensor(input)
    start, end = integer(self.start_dim), integer(self.end_dim)
    x = batches.flattened(x, start, end)
    activations.must_have_axis(x, start)
    activations.must_have_axis(x, end)
    return x.like(layout.flatten(x.shape, start, end))


def _unflatten(self: Module, input: Value) -> Tensor:
    x = tensor(input)
    return x.like(layout.unflatten(x.shape, integer(self.dim), sizes(self.unflattened_size)))


layer("Flatten", lambda self, start_dim=1, end_dim=-1: keep(locals()), _flatten)
layer("Unflatten", lambda self, dim, unflattened_size: keep(locals()), _unflatten)
layer(
    "Unfold",
    lambda self, kernel_size, dilation=1, padding=0, stride=1: keep(locals()),
    applying(convolutions.unfold, "kernel_size dilation padding stride"),
)
layer(
    "Fold",
    lambda self, output_size, kernel_size, dilation=1, padding=0, stride=1: keep(locals()),
    applying(convolutions.fold, "output_size kernel_size dilation padding stride"),
)
layer("PixelShuffle", lambda self, upscale_factor: keep(locals()), applying(resizing.pixel_shuffle, "upscale_factor"))
layer(
    "PixelUnshuffle",
    lambda self, downscale_factor: keep(locals()),
    applying(resizing.pixel_unshuffle, "downscale_factor"),
)
layer("ChannelShuffle", lambda self, groups: keep(locals()), applying(resizing.channel_shuffle, "groups"))
layer(
    "CosineSimilarity",
    lambda self, dim=1, eps=1e-8: keep(locals()),
    lambda self, x1, x2: linear.cosine_similarity(x1, x2, self.dim),
)
layer(
    "PairwiseDistance",
    lambda self, p=2.0, eps=1e-6, keepdim=False: keep({"self": self}, norm=p, eps=eps, keepdim=keepdim),
    lambda self, x1, x2: linear.pairwise_distance(x1, x2, keepdim=self.keepdim),
)
layer(
    "LocalResponseNorm",
    lambda self, size, alpha=1e-4, beta=0.75, k=1.0: keep(locals()),
    applying(norms.local_response_norm, "size"),
)
layer(
    "CrossMapLRN2d",
    lambda self, size, alpha=1e-4, beta=0.75, k=1: keep(locals()),
    lambda self, input: tensor(input).like(must_have_rank("CrossMapLRN2d", tensor(input), 4)),
)


def _upsample(
    self: Module,
    size: Value = None,
    scale_factor: Value = None,
    mode: Value = "nearest",
    align_corners: Value = None,
    recompute_scale_factor: Value = None,
) -> None:
    keep(locals(), name=type(self).__name__)
    if isinstance(scale_factor, tuple):
        self.scale_factor = tuple(float(one) if isinstance(one, int) else one for one in scale_factor)
    elif isinstance(scale_factor, int):
        self.scale_factor = float(scale_factor) or None


_UPSAMPLE = layer("Upsample", _upsample, applying(resizing.interpolate, "size scale_factor mode"))
layer(
    "UpsamplingNearest2d",
    lambda self, size=None, scale_factor=None: _upsample(self, size, scale_factor),
    None,
    _UPSAMPLE,
)
layer(
    "UpsamplingBilinear2d",
    lambda self, size=None, scale_factor=None: _upsample(self, size, scale_factor, "bilinear", True),
    None,
    _UPSAMPLE,
)


def _padder(name: str, mode: str) -> type[Module]:
    return layer(name, None, lambda self, input: resizing.pad(input, self.padding, mode))


_CONSTANT_PAD = _padder("_ConstantPadNd", "constant")
_PADS = {
    name: _padder(f"_{name}Nd", mode)
    for name, mode in (("ReflectionPad", "reflect"), ("ReplicationPad", "replicate"), ("CircularPad", "circular"))
}


def _add_pads(rank: int) -> None:
    def widths(self: Module, padding: Value, /, **more: Value) -> None:
        keep({"self": self}, padding=repeated(padding, 2 * rank), **more)

    constant = layer(
        f"ConstantPad{rank}d", lambda self, padding, value: widths(self, padding, value=value), None, _CONSTANT_PAD
    )
    layer(f"ZeroPad{rank}d", lambda self, padding: widths(self, padding, value=0.0), None, constant)
    for name, base in _PADS.items():
        layer(f"{name}{rank}d", lambda self, padding: widths(self, padding), None, base)


def _max_pool(
    self: Module,
    kernel_size: Value,
    stride: Value = None,
    padding: Value = 0,
    dilation: Value = 1,
    return_indices: Value = False,
    ceil_mode: Value = False,
) -> None:
    keep(locals(), stride=kernel_size if stride is None else stride)


def _avg_pool(
    self: Module,
    kernel_size: Value,
    stride: Value = None,
    padding: Value = 0,
    ceil_mode: Value = False,
    count_include_pad: Value = True,
    divisor_override: Value = None,
) -> None:
    keep(locals(), stride=kernel_size if stride is None else stride)
    if isinstance(self, lookup("torch.nn.AvgPool1d")):  # It alone keeps these as tuples.
        keep({"self": self}, **_each(1, kernel_size=kernel_size, stride=self.stride, padding=padding))


def _each(rank: int, **settings: Value) -> dict[str, Value]:
    return {name: None if value is None else repeated(value, rank) for name, value in settings.items()}


_MAX_POOL, _AVG_POOL, _UNPOOL = layer("_MaxPoolNd", _max_pool), layer("_AvgPoolNd"), layer("_MaxUnpoolNd")
_LP_POOL = layer("_LPPoolNd", lambda self, norm_type, kernel_size, stride=None, ceil_mode=False: keep(locals()))
_ADAPTIVE_AVG = layer("_AdaptiveAvgPoolNd", lambda self, output_size: keep(locals()))
_ADAPTIVE_MAX = layer("_AdaptiveMaxPoolNd", lambda self, output_size, return_indices=False: keep(locals()))


def _add_pools(rank: int) -> None:
    def pooling(name: str, settings: str) -> Callable[..., Value]:
        return applying(function(f"{name}_pool{rank}d"), settings)

    def set_up_unpool(self: Module, kernel_size: Value, stride: Value = None, padding: Value = 0) -> None:
        stride = kernel_size if stride is None else stride
        keep({"self": self}, **_each(rank, kernel_size=kernel_size, stride=stride, padding=padding))

    def unpool(self: Module, input: Value, indices: Value, output_size: Value = None) -> Value:
        return function(f"max_unpool{rank}d")(input, indices, self.kernel_size, self.stride, self.padding, output_size)

    def set_up_fractional(
        self: Module,
        kernel_size: Value,
        output_size: Value = None,
        output_ratio: Value = None,
        return_indices: Value = False,
        _random_samples: Value = None,
    ) -> None:
        settings = _each(rank, kernel_size=kernel_size, output_size=output_size, output_ratio=output_ratio)
        keep({"self": self}, return_indices=return_indices, **settings)
        self.register_buffer("_random_samples", _random_samples)

    maximum = pooling("max", "kernel_size stride padding dilation ceil_mode return_indices")
    average = pooling("avg", "kernel_size stride padding ceil_mode")
    adaptive_maximum = pooling("adaptive_max", "output_size return_indices")
    layer(f"MaxPool{rank}d", None, maximum, _MAX_POOL, gives_tensor=False)
    layer(f"AvgPool{rank}d", _avg_pool, average, _AVG_POOL)
    layer(f"LPPool{rank}d", None, pooling("lp", "norm_type kernel_size stride ceil_mode"), _LP_POOL)
    layer(f"AdaptiveMaxPool{rank}d", None, adaptive_maximum, _ADAPTIVE_MAX, gives_tensor=False)
    layer(f"AdaptiveAvgPool{rank}d", None, pooling("adaptive_avg", "output_size"), _ADAPTIVE_AVG)
    layer(f"MaxUnpool{rank}d", set_up_unpool, unpool, _UNPOOL)
    if rank > 1:
        fractional = pooling("fractional_max", "kernel_size output_size output_ratio return_indices")
        layer(f"FractionalMaxPool{rank}d", set_up_fractional, fractional, gives_tensor=False)


for _rank in (1, 2, 3):
    _add_pads(_rank)
    _add_pools(_rank)
