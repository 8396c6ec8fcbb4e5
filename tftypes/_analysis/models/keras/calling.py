"""What happens when a layer is called: its input is checked and cast, it is built, and masks are passed on."""

from typing import NamedTuple

from tftypes._analysis.host import host
from tftypes._analysis.models.keras import graphs
from tftypes._analysis.models.keras.members import children, is_layer, own_method, parameter_names, run
from tftypes._analysis.models.keras.settings import open_size, policy_dtype
from tftypes._analysis.models.keras.specs import must_fit
from tftypes._analysis.models.keras.tensors import eager, is_symbolic, symbolic, uses_tensorflow
from tftypes._analysis.models.keras.trees import flat, is_shape, rebuilt, tensors_in, with_tensors
from tftypes._analysis.models.tensorflow.dynamic import BATCH, TRACED, StaticShape, shape_given, static_shape
from tftypes._analysis.models.tensorflow.nests import is_nest
from tftypes._analysis.rules import dtypes
from tftypes._analysis.shapes import UNKNOWN, Shape, Unsure
from tftypes._analysis.values import DType, Raised, Tensor, Unknown, Value

MASK = "_keras_mask"


class Context(NamedTuple):
    """What a call passes down to the calls within it."""

    training: Value = None
    in_graph: bool = False


CONTEXTS = [Context()]


def call_layer(layer: Value, arguments: tuple[Value, ...], keywords: dict[str, Value]) -> Value:
    names = parameter_names(layer, "call")
    given = {**dict(zip(names, arguments, strict=False)), **keywords}
    inputs = arguments[0] if arguments else next((given[name] for name in names if name in given), None)
    in_graph = is_symbolic(*tensors_in((*arguments, *keywords.values())))
    must_fit(layer, inputs)
    outer, training = CONTEXTS[-1], given.get("training")
    CONTEXTS.append(Context(outer.training if training is None else training, in_graph or outer.in_graph))
    try:
        if vars(layer).get("built") is not True:
            _build(layer, names, given, inputs)
        if own_method(layer, "call") is None or (in_graph and _inherits_shape(layer, arguments, keywords)):
            result = _call_model(layer, arguments, keywords)
        elif in_graph and own_method(layer, "compute_output_spec") is not None:
            passed = {name: value for name, value in keywords.items() if name != "training" or name in names}
            result = host().call_method(layer, "compute_output_spec", *arguments, **passed)
        elif in_graph and own_method(layer, "compute_output_shape") is not None:
            _build_children(layer, names, given, arguments, keywords)
            result = _declared_result(layer, names, given, inputs)
        elif in_graph and outer is CONTEXTS[0] and uses_tensorflow():
            TRACED.append(layer)
            try:
                result = _call_own(layer, names, given, arguments, keywords)
            finally:
                TRACED.pop()
        else:
            result = _call_own(layer, names, given, arguments, keywords)
        result = _with_masks(layer, inputs, given.get("mask"), result)
    finally:
        CONTEXTS.pop()
    return graphs.record_call(layer, arguments, keywords, result) if in_graph else result


def _inherits_shape(layer: Value, arguments: tuple[Value, ...], keywords: dict[str, Value]) -> bool:
    """In a graph, a subclass of Dense or its kin has its parent's shape, whatever its own `call` does."""
    is_plain = len(arguments) == 1 and not keywords and type(layer).call.__annotations__.get("return") is Tensor
    return is_plain and not own_method(layer, "compute_output_shape") and not own_method(layer, "compute_output_spec")


def _call_model(layer: Value, arguments: tuple[Value, ...], keywords: dict[str, Value]) -> Value:
    call = type(layer).call
    try:
        if not all(map(str.isidentifier, keywords)):  # There may be others.
            raise Unsure
        return call(layer, *arguments, **keywords)
    except Unsure:
        if call.__annotations__.get("return") is not Tensor:
            raise
        return eager(UNKNOWN, None)


def _call_own(
    layer: Value, names: list[str], given: dict[str, Value], arguments: tuple[Value, ...], keywords: dict[str, Value]
) -> Value:
    def cast(nest: Value) -> Value:
        return with_tensors(lambda x: _as_input(layer, x), nest)

    passed = {name: cast(value) for name, value in keywords.items() if name != "training" or name in names}
    positional = names[: len(arguments)]
    if "training" in names and "training" not in positional and CONTEXTS[-1].training is not None:
        passed["training"] = CONTEXTS[-1].training
    holders = [name for name in names if name in given and _is_tensors(given[name])]
    for holder in holders:
        name = "mask" if len(holders) == 1 else f"{holder}_mask"
        if name in names and name not in positional and given.get(name) is None:
            passed[name] = rebuilt(mask_of, given[holder])
    return host().call_method(layer, "call", *map(cast, arguments), **passed)


def _as_input(layer: Value, x: Tensor) -> Tensor:
    """The tensor as `call` gets it: one of the backend, with floats in the layer's dtype."""
    kind, dtype = dtypes.kind(x.dtype), x.dtype
    if vars(layer).get("autocast") is not False and vars(layer).get("_convert_input_args") is not False:
        dtype = policy_dtype(layer) if kind == "float" else dtype if kind else None
    if dtype == x.dtype and x.framework != "numpy" and not is_symbolic(x):
        return x
    return passed_on(x, x.shape, dtype)


def passed_on(x: Tensor, shape: Shape, dtype: DType, *, in_graph: bool = False) -> Tensor:
    """What Keras makes of a tensor on its way in. It keeps its mask, and can say where its sizes came from."""
    made = (symbolic if in_graph else eager)(shape, dtype)
    made.origin, made.cause = x.origin, x.cause
    made.attributes = None if mask_of(x) is None else {MASK: mask_of(x)}
    return made


def _is_tensors(value: Value) -> bool:
    if isinstance(value, Unknown):
        return value.kind in (None, "tensor")
    return isinstance(value, Tensor) or (is_nest(value) and any(map(_is_tensors, flat(value))))


def seen_shape(x: Value) -> Value:
    """The shape that `build` is given for a tensor."""
    if isinstance(x, Tensor):
        probe = symbolic(x.shape, x.dtype)
        probe.cause = x.cause
        return static_shape(probe)
    return Unknown(x.cause, harmless=True) if isinstance(x, Unknown) else None


def _shape_arguments(layer: Value, method: str, names: list[str], given: dict[str, Value], inputs: Value) -> Value:
    """The shapes that `build` or `compute_output_shape` takes: one, or each under its tensor's name."""
    wanted = parameter_names(layer, method)
    holders = [name for name in names if name != "mask" and name in given and _is_tensors(given[name])]
    if len(wanted) <= 1:
        return (rebuilt(seen_shape, given[holders[0]] if holders else inputs),), {}
    return (), {f"{name}_shape": rebuilt(seen_shape, given[name]) for name in holders if f"{name}_shape" in wanted}


def _build(layer: Value, names: list[str], given: dict[str, Value], inputs: Value) -> None:
    arguments, keywords = _shape_arguments(layer, "build", names, given, inputs)
    try:
        run(layer, "build", *arguments, **keywords)
    except Unsure:
        layer._lost_ = layer._lost_ or host().unknown("a layer that was built for an unknown input")
    layer.built = True
    must_fit(layer, inputs)


def _build_children(
    layer: Value, names: list[str], given: dict[str, Value], arguments: tuple[Value, ...], keywords: dict[str, Value]
) -> None:
    """Keras builds what a layer without `build` holds by tracing its `call`, and ignores what that raises."""
    has_unbuilt = any(is_layer(one) and vars(one).get("built") is False for one in children(layer))
    if has_unbuilt and own_method(layer, "build") is None:
        try:  # noqa: SIM105 (contextlib is slow to load)
            _call_own(layer, names, given, arguments, keywords)
        except Raised:
            pass


def _declared_result(layer: Value, names: list[str], given: dict[str, Value], inputs: Value) -> Value:
    arguments, keywords = _shape_arguments(layer, "compute_output_shape", names, given, inputs)
    return tensors_of_shapes(layer, host().call_method(layer, "compute_output_shape", *arguments, **keywords))


def graph_shape(shape: Value) -> Shape:
    """The shape that the checked code spells out, with a symbol for each None."""
    if not isinstance(shape, (tuple, list)) or (isinstance(shape, StaticShape) and shape.symbolic is not None):
        return shape_given(shape)
    return shape_given([(open_size() if at else BATCH) if one is None else one for at, one in enumerate(shape)])


def tensors_of_shapes(layer: Value, shapes: Value) -> Value:
    """A symbolic tensor for each shape in a nest."""

    def made(shape: Value) -> Value:
        is_blank = isinstance(shape, (tuple, list)) and not isinstance(shape, StaticShape) and _may_be_shapes(shape)
        if not isinstance(shape, (tuple, list)) or is_blank:
            cause = next((one.cause for one in flat(shape) if isinstance(one, Unknown)), None)
            return Unknown(cause, "tensor", harmless=True) if cause else None
        return symbolic(graph_shape(shape), policy_dtype(layer))

    return rebuilt(made, shapes, is_shape)


def _may_be_shapes(items: Value) -> bool:
    return bool(items) and all(isinstance(one, Unknown) and one.kind is None for one in items)


def mask_of(x: Value) -> Value:
    if isinstance(x, Unknown):
        return Unknown(x.cause, harmless=True)
    return (x.attributes or {}).get(MASK) if isinstance(x, Tensor) else None


def _with_masks(layer: Value, inputs: Value, mask: Value, result: Value) -> Value:
    mask = rebuilt(mask_of, inputs) if mask is None else mask
    if own_method(layer, "compute_mask") is not None:
        inputs = with_tensors(lambda x: _as_input(layer, x), inputs)
    elif not vars(layer).get("supports_masking", type(layer).supports_masking):
        return result
    try:
        masks = flat(run(layer, "compute_mask", inputs, mask))
    except (Unsure, Raised):
        masks = [host().unknown("a mask that is not followed")]
    for x, one in zip(flat(result), masks, strict=False):
        if isinstance(x, Tensor) and one is not None and mask_of(x) is None:
            x.store(MASK, one)
    return result
