"""Losses as layers."""

from collections.abc import Callable

from tftypes._analysis.host import host
from tftypes._analysis.models.python.records import tuple_class
from tftypes._analysis.models.reading import integer, sequence, size, sizes
from tftypes._analysis.models.table import lookup
from tftypes._analysis.models.torch.common import tensor
from tftypes._analysis.models.torch.nn.containers import ModuleList, Sequential
from tftypes._analysis.models.torch.nn.functional import linear, losses
from tftypes._analysis.models.torch.nn.functional.criteria import reduction_of
from tftypes._analysis.models.torch.nn.layers.defining import function, keep, layer, nothing
from tftypes._analysis.models.torch.nn.layers.linear import Linear
from tftypes._analysis.models.torch.nn.module import NN, Module
from tftypes._analysis.models.torch.nn.operands import int_value, made, must_have_rank, must_have_shape
from tftypes._analysis.shapes import Clash, Unsure, element_count, has_rank, last
from tftypes._analysis.values import List, Tensor, Value, record


def _set_up(arguments: dict[str, Value]) -> None:
    arguments = dict(arguments)
    old = arguments.pop("size_average", None), arguments.pop("reduce", None)
    keep(arguments, reduction=reduction_of(*old, arguments["reduction"]))
    for name in ("weight", "pos_weight"):
        if name in arguments:
            arguments["self"].register_buffer(name, arguments[name])


_LOSS = layer("_Loss", lambda self, size_average=None, reduce=None, reduction="mean": _set_up(locals()))
_WEIGHTED = layer(
    "_WeightedLoss",
    lambda self, weight=None, size_average=None, reduce=None, reduction="mean": _set_up(locals()),
    None,
    _LOSS,
)


def _loss(
    name: str, row: str, init: Callable[..., None] | None = None, *settings: str, base: type[Module] = _LOSS
) -> type[Module]:
    """`settings` are the attributes that bear on shapes, besides the reduction."""
    apply = function(row)

    def forward(self: Module, *inputs: Value, **named: Value) -> Tensor:
        given = {setting: getattr(self, setting) for setting in ("reduction", *settings)}
        return apply(*inputs, **named, **given)  # type: ignore[no-any-return]

    return layer(name, init, forward, base)


def _cross_entropy(
    self: Module,
    weight: Value = None,
    size_average: Value = None,
    ignore_index: Value = -100,
    reduce: Value = None,
    reduction: Value = "mean",
    label_smoothing: Value = 0.0,
) -> None:
    _set_up(locals())


def _triplet(
    self: Module,
    margin: Value = 1.0,
    p: Value = 2.0,
    eps: Value = 1e-6,
    swap: Value = False,
    size_average: Value = None,
    reduce: Value = None,
    reduction: Value = "mean",
) -> None:
    _set_up(locals())


def _distance_triplet(
    self: Module,
    *,
    distance_function: Value = None,
    margin: Value = 1.0,
    swap: Value = False,
    reduction: Value = "mean",
) -> None:
    if distance_function is None:
        distance_function = lookup("torch.nn.PairwiseDistance")()
    _set_up(locals())


def _margin(default: float) -> Callable[..., None]:
    return lambda self, margin=default, size_average=None, reduce=None, reduction="mean": _set_up(locals())


_loss("L1Loss", "l1_loss")
_loss("MSELoss", "mse_loss")
_loss("SoftMarginLoss", "soft_margin_loss")
_loss("MultiLabelMarginLoss", "multilabel_margin_loss")
_loss("BCELoss", "binary_cross_entropy", None, "weight", base=_WEIGHTED)
_loss("MultiLabelSoftMarginLoss", "multilabel_soft_margin_loss", None, "weight", base=_WEIGHTED)
_loss("CrossEntropyLoss", "cross_entropy", _cross_entropy, "weight", "ignore_index", base=_WEIGHTED)
_loss("HingeEmbeddingLoss", "hinge_embedding_loss", _margin(1.0))
_loss("CosineEmbeddingLoss", "cosine_embedding_loss", _margin(0.0))
_loss("MarginRankingLoss", "margin_ranking_loss", _margin(0.0))
_loss("TripletMarginLoss", "triplet_margin_loss", _triplet, "swap")
_loss("HuberLoss", "huber_loss", lambda self, reduction="mean", delta=1.0: _set_up(locals()))
_loss("CTCLoss", "ctc_loss", lambda self, blank=0, reduction="mean", zero_infinity=False: _set_up(locals()))
_loss("GaussianNLLLoss", "gaussian_nll_loss", lambda self, *, full=False, eps=1e-6, reduction="mean": _set_up(locals()))
_loss(
    "SmoothL1Loss",
    "smooth_l1_loss",
    lambda self, size_average=None, reduce=None, reduction="mean", beta=1.0: _set_up(locals()),
)
_loss(
    "KLDivLoss",
    "kl_div",
    lambda self, size_average=None, reduce=None, reduction="mean", log_target=False: _set_up(locals()),
)
_loss(
    "PoissonNLLLoss",
    "poisson_nll_loss",
    lambda self, log_input=True, full=False, size_average=None, eps=1e-8, reduce=None, reduction="mean": _set_up(
        locals()
    ),
)
_loss(
    "BCEWithLogitsLoss",
    "binary_cross_entropy_with_logits",
    lambda self, weight=None, size_average=None, reduce=None, reduction="mean", pos_weight=None: _set_up(locals()),
    "weight",
    "pos_weight",
)
_loss(
    "MultiMarginLoss",
    "multi_margin_loss",
    lambda self, p=1, margin=1.0, weight=None, size_average=None, reduce=None, reduction="mean": _set_up(locals()),
    "weight",
    base=_WEIGHTED,
)
_loss(
    "TripletMarginWithDistanceLoss",
    "triplet_margin_with_distance_loss",
    _distance_triplet,
    "distance_function",
    "swap",
)
_NLL = _loss(
    "NLLLoss",
    "nll_loss",
    lambda self, weight=None, size_average=None, ignore_index=-100, reduce=None, reduction="mean": _set_up(locals()),
    "weight",
    "ignore_index",
    base=_WEIGHTED,
)
layer("NLLLoss2d", None, None, _NLL)


def _set_up_linear(
    self: Module,
    in_features: Value,
    num_classes: Value,
    *,
    out_features: Value = (),
    bias: Value = False,
    device: Value = None,
    dtype: Value = None,
    reduction: Value = "mean",
    weight: Value = None,
    ignore_index: Value = None,
    label_smoothing: Value = 0.0,
    options: Value = None,
) -> None:
    _set_up({name: one for name, one in locals().items() if name not in ("in_features", "bias", "device", "dtype")})
    must_have_shape("LinearCrossEntropyLoss", "a weight", weight, (size(num_classes),))
    outputs = element_count((size(num_classes), *sizes(out_features)))
    self.linear = Linear(in_features, int_value(outputs, num_classes, out_features), bias, device, dtype)


def _linear_loss(self: Module, input: Value, target: Value) -> Tensor:
    matrix = tensor(host().attribute(self.linear, "weight"))
    weight = matrix.like((size(self.num_classes), *sizes(self.out_features), *last(matrix.shape, 1)[1]))
    settings = {name: getattr(self, name) for name in ("weight", "reduction", "ignore_index")}
    return losses.linear_cross_entropy(input, weight, target, **settings)


layer("LinearCrossEntropyLoss", _set_up_linear, _linear_loss, _WEIGHTED)


@NN()
class AdaptiveLogSoftmaxWithLoss(Module):
    reset_parameters = nothing

    def __init__(
        self,
        in_features: Value,
        n_classes: Value,
        cutoffs: Value,
        div_value: Value = 4.0,
        head_bias: Value = False,
        device: Value = None,
        dtype: Value = None,
    ) -> None:
        keep({"self": self}, in_features=in_features, n_classes=n_classes, div_value=div_value, head_bias=head_bias)
        ends = [integer(end) for end in (*sequence(cutoffs), n_classes)]
        if len(ends) < 2 or ends != sorted(set(ends)) or ends[0] < 1:
            raise Clash(f"the cutoffs {ends[:-1]} must rise from 1 to less than {ends[-1]} classes")
        if not isinstance(div_value, (int, float)):
            raise Unsure
        self.cutoffs, self.shortlist_size, self.n_clusters = List(ends), ends[0], len(ends) - 1
        self.head_size = ends[0] + len(ends) - 1
        self.head, self.tail = Linear(in_features, self.head_size, head_bias, device, dtype), ModuleList()
        for place in range(1, len(ends)):
            width = int(integer(in_features) // div_value**place)
            steps = (in_features, width), (width, ends[place] - ends[place - 1])
            self.tail.append(Sequential(*[Linear(a, b, False, device, dtype) for a, b in steps]))

    def forward(self, input_: Value, target_: Value) -> Value:
        name, x = "AdaptiveLogSoftmaxWithLoss", tensor(input_)
        shape = must_have_rank(name, x, 1, 2)
        rest = must_have_shape(name, "a target", target_, shape[:-1]) if has_rank(shape) else tensor(target_).shape
        dtype = linear.dense(name, x, host().attribute(self.head, "weight"), None).dtype
        return record(tuple_class("_ASMoutput", ("output", "loss")), [made(rest, dtype), made((), dtype)])

    def log_prob(self, input: Value) -> Tensor:
        scores = linear.dense("AdaptiveLogSoftmaxWithLoss", input, host().attribute(self.head, "weight"), None)
        return scores.like((must_have_rank("log_prob", scores, 2)[0], size(self.n_classes)))

    def predict(self, input: Value) -> Tensor:
        return made(self.log_prob(input).shape[:1], "int64")
