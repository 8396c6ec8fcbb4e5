"""What each kind of loss demands of its input and its target, and the shape that it gives."""

from tftypes._analysis.host import host
from tftypes._analysis.models.torch.common import operand, tensor
from tftypes._analysis.models.torch.nn.functional.linear import must_index, pairwise_distance
from tftypes._analysis.models.torch.nn.operands import (
    floating,
    is_autocasting,
    made,
    must_be,
    must_have_rank,
    must_have_shape,
    promoted,
    shared_dtype,
    takes,
    truth,
)
from tftypes._analysis.rules import dtypes, suspicions
from tftypes._analysis.shapes import (
    UNKNOWN,
    Clash,
    Shape,
    broadcast,
    element_count,
    has_rank,
    last,
    must_broadcast_to,
    size_at,
    split,
    with_rank,
)
from tftypes._analysis.values import DType, Either, Tensor, Unknown, Value
from tftypes._sizes import Dim, shape_text

_FLOATS = ("float32", "float64", "float16", "bfloat16")


def reduction_of(size_average: Value, reduce: Value, reduction: Value) -> Value:
    """The two old flags win over the name."""
    if size_average is None and reduce is None:
        return reduction
    reduces, averages = (True if one is None else truth(one) for one in (reduce, size_average))
    if reduces is False:
        return "none"
    if reduces is None:
        return Unknown(reduce.cause if isinstance(reduce, Unknown) else Unknown().cause, "str")
    return "sum" if averages is False else "mean"


def _reduced(shape: Shape, dtype: DType, reduction: Value) -> Tensor:
    names = reduction.options if isinstance(reduction, Either) else (reduction,)
    if all(isinstance(name, str) and name != "none" for name in names):
        return made((), dtype)
    return made(shape if reduction == "none" or not shape else UNKNOWN, dtype)


def _paired(name: str, input: Value, target: Value) -> Shape:
    x, y = operand(input), operand(target)
    shape = broadcast(x.shape, y.shape, f"{name} cannot broadcast {x} with the target {y}")
    suspicions.loss(x, y, name)
    return shape


def pointwise(name: str, input: Value, target: Value, reduction: Value, weight: Value = None) -> Tensor:
    shape = _paired(name, input, target)
    if name not in ("kl_div", "hinge_embedding_loss"):
        suspicions.regression(operand(input), operand(target), name)
    must_have_shape(name, "a weight", weight, operand(input).shape)
    has_float = any(isinstance(one, Tensor) and dtypes.kind(one.dtype) == "float" for one in (input, target))
    dtype = promoted(input, target, weight) if has_float else None
    if name == "kl_div":
        floating(name, operand(input))
        must_be(name, "probabilities as its target", target, _FLOATS)
    if name in ("huber_loss", "hinge_embedding_loss") and dtype != operand(input).dtype:
        dtype = None  # Some kernels keep the input's.
    return _reduced(shape, dtype, reduction)


def _same_rank(name: str, *operands: Value) -> None:
    ranks = {len(one.shape) for one in operands if isinstance(one, Tensor) and has_rank(one.shape)}
    if len(ranks) > 1:
        raise Clash(f"{name} takes tensors of one rank, but got {', '.join(map(str, operands))}")


def _class_weights(name: str, x: Tensor, classes: Dim, weight: Value) -> None:
    if isinstance(weight, Tensor):
        takes(name, element_count(weight.shape), "classes, one for each weight", x, classes)


def by_class(name: str, input: Value, target: Value, weight: Value, ignore_index: Value, reduction: Value) -> Tensor:
    """A loss whose target holds the index of a class for each sample and place."""
    x, labels = operand(input), operand(target)
    dtype, shape = floating(name, x), x.shape
    if not has_rank(shape) and has_rank(labels.shape) and labels.shape not in ((), (1,)):
        shape = with_rank(shape, len(labels.shape) + 1, "{input}")
    if not shape:
        raise Clash(f"{name} takes at least 1 axis, but {{input}} is {x}")
    before = split(shape)[0]
    rest, classes = labels.shape if has_rank(shape) or labels.shape != (1,) else UNKNOWN, None
    if has_rank(shape) and len(shape) == 1:
        classes = before[0]
        rest = () if labels.shape in ((1,), (None,)) else must_have_shape(name, "a target", labels, (), x)
    elif len(before) > 1:
        classes, rest = before[1], must_have_shape(name, "a target", labels, (shape[0], *shape[2:]), x)
    must_be(name, "class indices", labels, ("int64", "uint8"))
    must_index(name, labels, classes, "classes", ignore_index)
    _class_weights(name, x, classes, weight)
    shared_dtype(name, x, weight)
    return _reduced(rest, dtype, reduction)


def entropy(name: str, input: Value, target: Value, weight: Value, ignore_index: Value, reduction: Value) -> Tensor:
    """The target holds indices, or probabilities in the input's shape."""
    x, labels = operand(input), operand(target)
    kind = dtypes.kind(labels.dtype)
    if has_rank(x.shape) and has_rank(labels.shape):
        is_soft = len(x.shape) == len(labels.shape) and (kind == "float" or x.shape == labels.shape)
        if len(x.shape) == len(labels.shape) and kind is None:
            is_soft = len(x.shape) > 1 or labels.shape != (1,)
    elif kind is None:
        return _reduced(UNKNOWN, floating(name, x), reduction)
    else:
        is_soft = kind == "float"
    if not is_soft:
        result = by_class(name, x, labels, weight, ignore_index, reduction)
        suspicions.one_class(x, name)
        return result
    floating(name, x)
    shape = must_have_shape(name, "class indices, or probabilities", labels, x.shape)
    if kind in ("int", "bool"):
        raise Clash(f"a target in the shape of {x} must hold probabilities, but is {labels}", about_dtype=True)
    shape = shape if has_rank(shape) else labels.shape
    if not has_rank(shape) or not shape:
        return _reduced(UNKNOWN, promoted(x, labels, weight), reduction)
    suspicions.one_class(x, name)
    _class_weights(name, x, size_at(shape, min(1, len(shape) - 1)), weight)
    return _reduced((shape[0], *shape[2:]) if len(shape) > 1 else (), promoted(x, labels, weight), reduction)


def binary(name: str, input: Value, target: Value, reduction: Value, *weights: Value, logits: bool) -> Tensor:
    x, labels = operand(input), operand(target)
    shape = must_have_shape(name, "a target", labels, x.shape)
    shape = shape if has_rank(shape) else labels.shape
    for weight in weights:
        if isinstance(weight, Tensor):
            must_broadcast_to(weight.shape, shape, f"the weight {weight} does not fit {shape_text(shape)}")
    floating(name, x)
    if dtypes.kind(labels.dtype) in ("int", "bool"):
        raise Clash(f"{name} takes a target of floats, but got {labels}", about_dtype=True)
    if not logits:
        return _reduced(shape, shared_dtype(name, x, labels, what="as its target"), reduction)
    return _reduced(shape, None if is_autocasting() else labels.dtype, reduction)


def margin_by_class(
    name: str, input: Value, target: Value, reduction: Value, weight: Value = None, *, each: bool
) -> Tensor:
    """With `each`, the target lists any number of classes for a sample."""
    x, labels = operand(input), operand(target)
    shape = must_have_rank(name, x, 0, 1, 2)
    must_be(name, "class indices", labels, ("int64",))
    if each and shape and labels.shape:
        must_have_shape(name, "a target", labels, shape)
    elif has_rank(shape) and not each:
        must_have_rank(name, labels, 0, 1, called="the target")
        takes(name, size_at(shape, 0) if len(shape) == 2 else 1, "targets", labels, element_count(labels.shape), "that")
        _class_weights(name, x, size_at(shape or (1,), -1), weight)
    rest = shape[:-1] if has_rank(shape) else UNKNOWN
    return _reduced(rest if each else labels.shape, floating(name, x), reduction)


def label_margin(input: Value, target: Value, weight: Value, reduction: Value) -> Tensor:
    shape = _paired("multilabel_soft_margin_loss", input, target)
    shape = broadcast(shape, weight.shape) if isinstance(weight, Tensor) else shape
    x = operand(input)
    floating("multilabel_soft_margin_loss", x)
    is_last = has_rank(shape) and has_rank(x.shape) and len(shape) == len(x.shape) > 0
    return _reduced(shape[:-1] if is_last else UNKNOWN, promoted(input, target, weight), reduction)


def soft_margin(input: Value, target: Value, reduction: Value) -> Tensor:
    x, labels = operand(input), operand(target)
    shape = _paired("soft_margin_loss", x, labels)
    must_broadcast_to(labels.shape, x.shape, f"the target {labels} does not fit {x}")
    return _reduced(shape, floating("soft_margin_loss", x), reduction)


def ranking(input1: Value, input2: Value, target: Value, reduction: Value) -> Tensor:
    _same_rank("margin_ranking_loss", input1, input2, target)
    shape = broadcast(_paired("margin_ranking_loss", input1, input2), operand(target).shape)
    return _reduced(shape, promoted(input1, input2, target), reduction)


def cosine(input1: Value, input2: Value, target: Value, reduction: Value) -> Tensor:
    name, x, y, labels = "cosine_embedding_loss", tensor(input1), tensor(input2), operand(target)
    signs = must_have_rank(name, labels, 0, 1, called="the target")
    if has_rank(signs):
        must_have_rank(f"{name} with the target {labels}", x, len(signs) + 1)
        must_have_rank(f"{name} with the target {labels}", y, len(signs) + 1, called="the second input")
    return _reduced(broadcast(last(broadcast(x.shape, y.shape), 1)[0], signs), promoted(x, y), reduction)


def triplet(anchor: Value, positive: Value, negative: Value, distance: Value, swap: Value, reduction: Value) -> Tensor:
    _same_rank("a triplet loss", anchor, positive, negative)
    pairs = [(anchor, positive), (anchor, negative), *([(positive, negative)] if swap is True else [])]
    distances = [
        pairwise_distance(*pair) if distance is None else tensor(host().call(distance, *pair)) for pair in pairs
    ]
    return _reduced(broadcast(distances[0].shape, distances[1].shape), promoted(*distances), reduction)


def gaussian(input: Value, target: Value, var: Value, reduction: Value) -> Tensor:
    x, shape = operand(input), _paired("gaussian_nll_loss", input, target)
    if isinstance(var, Tensor) and has_rank(var.shape) and has_rank(x.shape):
        if len(var.shape) == len(x.shape):
            must_broadcast_to(var.shape, x.shape, f"the variance {var} does not fit {x}")
        else:
            must_have_shape("gaussian_nll_loss", "a variance", var, x.shape[:-1])
    return _reduced(shape, promoted(input, target, None if isinstance(var, float) else var), reduction)


def connectionist(log_probs: Value, targets: Value, *lengths: Value, reduction: Value) -> Tensor:
    x, labels = tensor(log_probs), tensor(targets)
    shape = must_have_rank("ctc_loss", x, 2, 3)
    listed = must_have_rank("ctc_loss", labels, 1, 2, called="the target")
    batch = shape[1:-1] if has_rank(shape) else UNKNOWN
    if has_rank(shape):
        count = element_count(batch)
        if batch and has_rank(listed) and len(listed) == 2:
            takes("ctc_loss", count, "samples", labels, size_at(listed, 0), "the target")
        for one in lengths:
            if isinstance(one, Tensor):
                takes("ctc_loss", count, "lengths", one, element_count(one.shape), "one list")
    for one in lengths:
        if isinstance(one, Tensor) and dtypes.kind(one.dtype) == "float":
            must_be("ctc_loss", "lengths", one, ("int64",))
    return _reduced(batch, floating("ctc_loss", x), reduction)
