"""The losses, under their own parameters."""

from collections.abc import Callable

from tftypes._analysis.models.torch.common import operand, tensor
from tftypes._analysis.models.torch.nn.functional.criteria import (
    binary,
    by_class,
    connectionist,
    cosine,
    entropy,
    gaussian,
    label_margin,
    margin_by_class,
    pointwise,
    ranking,
    reduction_of,
    soft_margin,
    triplet,
)
from tftypes._analysis.models.torch.nn.functional.linear import dense
from tftypes._analysis.models.torch.nn.operands import FUNCTIONAL, must_have_rank, must_have_shape
from tftypes._analysis.shapes import last, ranked
from tftypes._analysis.values import Tensor, Value


@FUNCTIONAL()
def linear_cross_entropy(
    input: Value,
    linear_weight: Value,
    target: Value,
    *,
    linear_bias: Value = None,
    weight: Value = None,
    reduction: Value = "mean",
    ignore_index: Value = None,
    label_smoothing: Value = 0.0,
    options: Value = None,
) -> Tensor:
    name, x, matrix = "linear_cross_entropy", operand(input), tensor(linear_weight)
    *outputs, inputs = ranked(matrix.shape) or (None,)
    must_have_rank(name, x, *((2,) if len(outputs) > 1 else (1, 2)))
    last(matrix.shape, 2, "the weight")
    must_have_shape(name, "a bias", linear_bias, tuple(outputs))
    logits = dense(name, x, matrix.like((None, inputs)), None)
    logits.shape = (*logits.shape[:-1], *outputs)
    return entropy(name, logits, target, weight, -100 if ignore_index is None else ignore_index, reduction)


@FUNCTIONAL()
def cross_entropy(
    input: Value,
    target: Value,
    weight: Value = None,
    size_average: Value = None,
    ignore_index: Value = -100,
    reduce: Value = None,
    reduction: Value = "mean",
    label_smoothing: Value = 0.0,
) -> Tensor:
    return entropy("cross_entropy", input, target, weight, ignore_index, reduction_of(size_average, reduce, reduction))


@FUNCTIONAL()
def triplet_margin_loss(
    anchor: Value,
    positive: Value,
    negative: Value,
    margin: Value = 1.0,
    p: Value = 2,
    eps: Value = 1e-6,
    swap: Value = False,
    size_average: Value = None,
    reduce: Value = None,
    reduction: Value = "mean",
) -> Tensor:
    return triplet(anchor, positive, negative, None, swap, reduction_of(size_average, reduce, reduction))


def _add(name: str, row: Callable[..., Tensor]) -> None:
    row.__annotations__["return"] = Tensor
    FUNCTIONAL.set(name, row)


_add(
    "mse_loss",
    lambda input, target, size_average=None, reduce=None, reduction="mean", weight=None: pointwise(
        "mse_loss", input, target, reduction_of(size_average, reduce, reduction), weight
    ),
)
_add(
    "l1_loss",
    lambda input, target, size_average=None, reduce=None, reduction="mean", weight=None: pointwise(
        "l1_loss", input, target, reduction_of(size_average, reduce, reduction), weight
    ),
)
_add(
    "smooth_l1_loss",
    lambda input, target, size_average=None, reduce=None, reduction="mean", beta=1.0: pointwise(
        "smooth_l1_loss", input, target, reduction_of(size_average, reduce, reduction)
    ),
)
_add(
    "huber_loss",
    lambda input, target, reduction="mean", delta=1.0, weight=None: pointwise(
        "huber_loss", input, target, reduction, weight
    ),
)
_add(
    "kl_div",
    lambda input, target, size_average=None, reduce=None, reduction="mean", log_target=False: pointwise(
        "kl_div", input, target, reduction_of(size_average, reduce, reduction)
    ),
)
_add(
    "poisson_nll_loss",
    lambda input, target, log_input=True, full=False, size_average=None, eps=1e-8, reduce=None, reduction="mean": (
        pointwise("poisson_nll_loss", input, target, reduction_of(size_average, reduce, reduction))
    ),
)
_add(
    "hinge_embedding_loss",
    lambda input, target, margin=1.0, size_average=None, reduce=None, reduction="mean": pointwise(
        "hinge_embedding_loss", input, target, reduction_of(size_average, reduce, reduction)
    ),
)
_add(
    "soft_margin_loss",
    lambda input, target, size_average=None, reduce=None, reduction="mean": soft_margin(
        input, target, reduction_of(size_average, reduce, reduction)
    ),
)
_add(
    "nll_loss",
    lambda input, target, weight=None, size_average=None, ignore_index=-100, reduce=None, reduction="mean": by_class(
        "nll_loss", input, target, weight, ignore_index, reduction_of(size_average, reduce, reduction)
    ),
)
_add(
    "binary_cross_entropy",
    lambda input, target, weight=None, size_average=None, reduce=None, reduction="mean": binary(
        "binary_cross_entropy", input, target, reduction_of(size_average, reduce, reduction), weight, logits=False
    ),
)
_add(
    "binary_cross_entropy_with_logits",
    lambda input, target, weight=None, size_average=None, reduce=None, reduction="mean", pos_weight=None: binary(
        "binary_cross_entropy_with_logits",
        input,
        target,
        reduction_of(size_average, reduce, reduction),
        weight,
        pos_weight,
        logits=True,
    ),
)
_add(
    "multi_margin_loss",
    lambda input, target, p=1, margin=1.0, weight=None, size_average=None, reduce=None, reduction="mean": (
        margin_by_class(
            "multi_margin_loss", input, target, reduction_of(size_average, reduce, reduction), weight, each=False
        )
    ),
)
_add(
    "multilabel_margin_loss",
    lambda input, target, size_average=None, reduce=None, reduction="mean": margin_by_class(
        "multilabel_margin_loss", input, target, reduction_of(size_average, reduce, reduction), each=True
    ),
)
_add(
    "multilabel_soft_margin_loss",
    lambda input, target, weight=None, size_average=None, reduce=None, reduction="mean": label_margin(
        input, target, weight, reduction_of(size_average, reduce, reduction)
    ),
)
_add(
    "margin_ranking_loss",
    lambda input1, input2, target, margin=0, size_average=None, reduce=None, reduction="mean": ranking(
        input1, input2, target, reduction_of(size_average, reduce, reduction)
    ),
)
_add(
    "cosine_embedding_loss",
    lambda input1, input2, target, margin=0, size_average=None, reduce=None, reduction="mean": cosine(
        input1, input2, target, reduction_of(size_average, reduce, reduction)
    ),
)
_add(
    "triplet_margin_with_distance_loss",
    lambda anchor, positive, negative, *, distance_function=None, margin=1.0, swap=False, reduction="mean": triplet(
        anchor, positive, negative, distance_function, swap, reduction
    ),
)
_add(
    "gaussian_nll_loss",
    lambda input, target, var, full=False, eps=1e-6, reduction="mean": gaussian(input, target, var, reduction),
)
_add(
    "ctc_loss",
    lambda log_probs, targets, input_lengths, target_lengths, blank=0, reduction="mean", zero_infinity=False: (
        connectionist(log_probs, targets, input_lengths, target_lengths, reduction=reduction)
    ),
)
