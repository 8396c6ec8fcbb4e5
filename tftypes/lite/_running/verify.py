"""Compares a converted model with the request. The engines often succeed with something else."""

import math
from collections.abc import Iterator, Mapping, Sequence

from tftypes._formats.tflite_schema import indices, text
from tftypes._text import listed, quoted
from tftypes.lite._flags.enums import EIGHT_BIT, IODataType, dtype_name
from tftypes.lite._flags.model import InputArray
from tftypes.lite._flags.ports import Port, fits
from tftypes.lite._flags.quantization import Quantization
from tftypes.lite._planning import counts
from tftypes.lite._planning.plan import Plan
from tftypes.lite._planning.ranges import HOW_TO_GIVE_RANGES, has_statistics
from tftypes.lite._running.flatbuffer import Flatbuffer, scale_of, shape_of, type_name
from tftypes.lite._wording import shape_text

# These make floats in a quantised model too: at its edges, or for a custom operator.
_BOUNDARY = ("DEQUANTIZE", "CAST")


def input_quantization(array: InputArray, plan: Plan) -> Quantization | None:
    if not has_statistics(array):
        return None
    return Quantization.from_mean_std(array.mean_value, array.std_value, plan.toco_flags.inference_input_type)


def has_float_interface(plan: Plan) -> bool:
    return plan.toco_flags.inference_input_type is IODataType.FLOAT


def differences(
    model: Flatbuffer,
    plan: Plan,
    inputs: Sequence[Port],
    outputs: Sequence[Port],
    ranges: Mapping[str, tuple[float, float]],
) -> Iterator[str]:
    """`ranges` are those that were given to single arrays by name."""
    yield from _inputs(model, plan, inputs)
    stayed_float = list(float_layers(model)) if plan.toco_flags.inference_type in EIGHT_BIT else []
    if stayed_float and not has_float_interface(plan):
        why = f"a range or a quantised operator: {HOW_TO_GIVE_RANGES}"
        if plan.mode == "calibrated_int8":
            why = "a quantised operator: inference_input_type FLOAT allows that"
        yield f"{listed(stayed_float)} stayed float, for want of {why}"
    else:
        yield from _outputs(model, plan, outputs)
        yield from _weights(model, plan)
        scales = [found[0] for found in map(scale_of, model.tensors()) if found]
        for name, (low, high) in ranges.items():
            # 254 steps are a narrow range's, and 65535 a 16-bit array's.
            if not any(_close(scale, (high - low) / steps) for scale in scales for steps in (255, 254, 65535)):
                yield f"the range of {quoted(name)} was lost: the array is fused away, or its operator fixes its range"
    if any(not state.discardable for state in plan.model_flags.rnn_states) and "LSTM" not in model.operator_names():
        yield "rnn_states would be lost: TensorFlow Lite carries state only inside a fused LSTM cell, and there is none"
    yield from counts.failures(plan.model_flags.model_checks, model.operator_names(), len(model.tensors()))


def float_layers(model: Flatbuffer) -> Iterator[str]:
    """The float32 tensors that built-in operators compute."""
    skipped = (*_BOUNDARY, *model.custom_names())
    for graph in model.model.subgraphs:
        for operator in graph.operators:
            made = [graph.tensors[index] for index in indices(operator.outputs)]
            if model.name_of(operator) not in skipped:
                # A fused operator's tensor carries the names of all its parts, the last one first.
                yield from (text(t.name).partition(";")[0] for t in made if type_name(t) == "float32")


def _inputs(model: Flatbuffer, plan: Plan, inputs: Sequence[Port]) -> Iterator[str]:
    for tensor, array, port in zip(model.inputs, plan.model_flags.input_arrays, inputs, strict=True):
        subject = f"input {quoted(port.key)}"
        real = dtype_name(plan.toco_flags.inference_input_type)
        wanted = real if port.dtype == "float32" else port.stored_dtype
        if type_name(tensor) != wanted:
            yield f"{subject} is {type_name(tensor)}, not {wanted}"
        elif quantization := input_quantization(array, plan):
            scale, zero_point = scale_of(tensor) or (0.0, 0)
            # The engines round a mean that ends in .5 either way.
            if not _close(scale, quantization.scale) or abs(zero_point - quantization.mean) > 0.51:
                yield (
                    f"{subject} has scale {scale:g} and zero point {zero_point}, "
                    f"not {quantization.scale:g} and {quantization.zero_point}"
                )
        if port.shape is not None and shape_of(tensor) != port.shape:
            yield f"{subject} has shape {shape_text(shape_of(tensor))}, not {shape_text(port.shape)}"


def _outputs(model: Flatbuffer, plan: Plan, outputs: Sequence[Port]) -> Iterator[str]:
    real = "float32" if has_float_interface(plan) else dtype_name(plan.toco_flags.inference_type)
    custom = model.custom_names()
    operators = [operator for operator in model.graph.operators if model.name_of(operator) in custom]
    from_custom = {index for operator in operators for index in indices(operator.outputs)}
    for index, tensor, port in zip(model.graph.outputs, model.outputs, outputs, strict=True):
        subject, found = f"output {quoted(port.key)}", type_name(tensor)
        is_real = port.dtype == "float32" or (port.dtype is None and (found == "float32" or scale_of(tensor)))
        wanted = real if is_real else port.stored_dtype
        if is_real and found == "int16" and _may_widen(plan):
            wanted = found
        if wanted and found != wanted and index not in from_custom:
            yield f"{subject} is {found}, not {wanted}"
        shape = shape_of(tensor)
        # The file shows an unknown rank as a scalar's.
        if shape and port.shape is not None and not fits(shape, port.shape, int(plan.model_flags.variable_batch)):
            yield f"{subject} has shape {shape_text(shape)}, not {shape_text(port.shape)}"


def _may_widen(plan: Plan) -> bool:
    widened = (entry.data_type is IODataType.QUANTIZED_INT16 for entry in plan.model_flags.arrays_extra_info.entries)
    return plan.toco_flags.propagate_fake_quant_num_bits or any(widened)


def _weights(model: Flatbuffer, plan: Plan) -> Iterator[str]:
    stored = {type_name(tensor) for tensor in model.tensors() if model.is_constant(tensor)}
    if plan.mode == "float16" and "float16" not in stored:
        yield "no weight became float16: the model has none that the converter can store so"
    if plan.mode == "dynamic_range" and stored.isdisjoint(("int8", "uint8")):
        yield "no weight was quantised: post_training_quantize only takes the layers that have over 1024 weights"


def _close(first: float, second: float) -> bool:
    return math.isclose(first, second, rel_tol=1e-3)
