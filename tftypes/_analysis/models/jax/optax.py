"""optax's optimisers and schedules. An optimiser's state is unknown, and its updates have the gradients' shapes."""

from collections.abc import Callable

from tftypes._analysis.host import host
from tftypes._analysis.models.jax import optax_losses as optax_losses
from tftypes._analysis.models.jax import trees
from tftypes._analysis.models.jax.dialect import JAX
from tftypes._analysis.models.jax.mapping import abstract, derived, is_array, transformed
from tftypes._analysis.models.jax.nn import inexact
from tftypes._analysis.models.jax.promotion import strong
from tftypes._analysis.models.python.records import tuple_class
from tftypes._analysis.models.reading import sequence
from tftypes._analysis.models.table import Names
from tftypes._analysis.rules import dtypes
from tftypes._analysis.shapes import broadcast
from tftypes._analysis.values import Instance, Native, Tensor, Value, record

optax = Names("optax")
schedules = Names("optax", "optax.schedules")

_OPTIMISERS = """
    adabelief adadelta adafactor adagrad adam adamax adamaxw adamw adan amsgrad fromage lamb lars lbfgs lion nadam
    nadamw noisy_sgd novograd optimistic_adam optimistic_gradient_descent polyak_sgd radam rmsprop rprop sgd sign_sgd
    signum sm3 yogi adaptive_grad_clip add_decayed_weights add_noise apply_every centralize clip clip_by_block_rms
    clip_by_global_norm ema identity keep_params_nonnegative scale scale_by_adadelta scale_by_adam scale_by_adamax
    scale_by_adan scale_by_amsgrad scale_by_belief scale_by_factored_rms scale_by_learning_rate scale_by_lion
    scale_by_novograd scale_by_param_block_norm scale_by_param_block_rms scale_by_radam scale_by_rms scale_by_rprop
    scale_by_rss scale_by_schedule scale_by_sign scale_by_sm3 scale_by_stddev scale_by_trust_ratio scale_by_yogi
    set_to_zero trace zero_nans
"""
_SCHEDULES = """
    cosine_decay_schedule cosine_onecycle_schedule exponential_decay join_schedules linear_onecycle_schedule
    linear_schedule piecewise_constant_schedule piecewise_interpolate_schedule polynomial_schedule sgdr_schedule
    warmup_constant_schedule warmup_cosine_decay_schedule warmup_exponential_decay_schedule
"""

TRANSFORMATION = tuple_class("GradientTransformation", ("init", "update"))
TRANSFORMATION._stamp_ = 0
optax.set("GradientTransformation GradientTransformationExtraArgs", TRANSFORMATION)


def _init(params: Value) -> Value:
    return host().unknown("the state of an optimiser")


def _update(updates: Value, state: Value, params: Value = None, **extra: Value) -> Value:
    def step(leaf: Value) -> Value:
        # A narrow float is widened by some optimisers.
        is_narrow = type(leaf) is Tensor and str(leaf.dtype) not in ("float32", "float64", "complex64")
        return JAX.new(leaf.shape, None) if is_narrow else leaf

    return trees.map_tree(step, abstract(updates)), _init(params)


_UPDATE = Native(_update, "optax.update")


@optax(_OPTIMISERS)
@Names("optax.contrib")("muon prodigy dadapt_adamw schedule_free_adamw ademamix")
def optimiser(*settings: Value, **named: Value) -> Value:
    return record(TRANSFORMATION, (Native(_init, "optax.init"), _UPDATE))


def _made_of(parts: list[Value]) -> Value:
    """One that is not ours may give updates of any shape."""
    if all(host().attribute(part, "update", None) is _UPDATE for part in parts):
        return optimiser()
    return host().unknown("an optimiser with a step of its own")


optax.set("chain", lambda *args: _made_of(list(args)))
optax.set("masked apply_if_finite flatten with_extra_args_support", lambda inner, *rest, **named: _made_of([inner]))


@optax()
class MultiSteps(Instance):
    def __init__(self, opt: Value, *settings: Value, **named: Value) -> None:
        self._whole_ = _made_of([opt])
        self.init, self.update = (host().attribute(self._whole_, name) for name in ("init", "update"))
        self._lost_ = host().unknown("a part of MultiSteps")

    def gradient_transformation(self) -> Value:
        return self._whole_


@optax("partition multi_transform")
def partition(transforms: Value, param_labels: Value, **options: Value) -> Value:
    return _made_of(sequence(host().call_method(transforms, "values")))


schedules.set("inject_hyperparams", lambda inner_factory, *rest, **named: inner_factory)


@schedules(_SCHEDULES)
def schedule(*settings: Value, **named: Value) -> Value:
    def rate(count: Value) -> Value:
        x = JAX.array(count)
        # It may be a Python number, or have the dtype of one.
        return JAX.new(x.shape, None) if x.is_known else host().unknown("a learning rate")

    return transformed(rate, None)


schedules.set("constant_schedule", lambda value: transformed(lambda count: value, None))


@optax()
def apply_updates(params: Value, updates: Value) -> Value:
    def updated(path: trees.Path, parameter: Value, update: Value) -> Value:
        if not is_array(parameter):
            return trees.blank_for(parameter)
        x = JAX.array(parameter)
        if not isinstance(update, Tensor) or not update.is_known:
            return derived(x, x.shape, strong(x.dtype))
        name = f"the parameter {trees.path_text(path)}".strip()
        shape = broadcast(x.shape, update.shape, lambda: f"{name} is {x!r}, but its update is {update!r}")
        return derived(x, shape, strong(x.dtype))

    return trees.map_with_path(updated, params, updates, what="the parameters and the updates")


@optax()
def incremental_update(new_tensors: Value, old_tensors: Value, step_size: Value) -> Value:
    return trees.map_tree(lambda new, old: inexact(new, old, step_size), new_tensors, old_tensors)


@optax("global_norm")
@Names("optax.tree_utils")("tree_l2_norm tree_norm")
@Names("optax.tree")("norm")
def global_norm(updates: Value, *settings: Value, **named: Value) -> Tensor:
    kinds = [leaf.dtype if type(leaf) is Tensor else None for leaf in trees.leaves_of(updates)]
    return JAX.new((), strong(dtypes.real_part(JAX.floating(JAX.common(*kinds)))) if kinds else None)


optax.set("safe_increment safe_int32_increment", lambda count: abstract(count))
optax.set("scale_gradient", lambda inputs, scale: abstract(inputs))


def _add_tree_function(names: str, row: Callable[..., Value]) -> None:
    Names("optax.tree").set(names, row)
    Names("optax.tree_utils").set(" ".join(f"tree_{name}" for name in names.split()), row)


def _leafwise(symbol: str) -> Callable[..., Value]:
    return lambda tree, other: trees.map_tree(lambda a, b: host().operate(symbol, a, b), tree, other)


def _scaled(scalar: Value, tree: Value) -> Value:
    return trees.map_tree(lambda leaf: host().operate("*", scalar, leaf), tree)


for _name, _symbol in {"add": "+", "sub": "-", "mul": "*", "div": "/"}.items():
    _add_tree_function(_name, _leafwise(_symbol))
_add_tree_function("scale scalar_mul", _scaled)
_add_tree_function("zeros_like ones_like", lambda tree: abstract(tree))
_add_tree_function("sum vdot max min", lambda *given: JAX.new((), None))
