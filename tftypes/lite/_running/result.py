"""What a conversion gives."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from tftypes._files.atomic import write_file
from tftypes._files.paths import StrPath
from tftypes._runtime.litert import LiteModel
from tftypes._specs.signature import Signature
from tftypes.lite._flags.enums import QUANTIZED_TYPES
from tftypes.lite._flags.quantization import Quantization
from tftypes.lite._planning.plan import Plan


@dataclass(frozen=True)
class Conversion:
    """A converted model, already checked against the request.

    Attributes:
        content: The file: a .tflite model, unless `output_format` asked for a drawing or a GraphDef.
        signature: The converted model's inputs and outputs, by name and in order.
        max_error: The largest absolute difference from the original on the samples, or None without samples.
        input_quantization: The scale and zero point of each quantised input.
        output_quantization: The same for the outputs.
        plan: The resolved flags, the mode and the engine.
        notes: What the user should know, the plan's notes included.
    """

    content: bytes = field(repr=False)
    signature: Signature
    max_error: float | None
    input_quantization: Mapping[str, Quantization]
    output_quantization: Mapping[str, Quantization]
    plan: Plan
    notes: tuple[str, ...]

    def write(self, path: StrPath, *, overwrite: bool = False) -> None:
        """Write the file, all of it or none of it."""
        write_file(path, self.content, overwrite=overwrite)


def described(
    content: bytes, model: LiteModel, plan: Plan, notes: Iterable[str], max_error: float | None
) -> Conversion:
    inputs = [array.name for array in plan.model_flags.input_arrays] or model.inputs
    outputs = plan.model_flags.output_arrays or model.outputs
    signature = Signature({key: model.inputs[key] for key in inputs}, {key: model.outputs[key] for key in outputs})
    scales = _quantization(model.input_details), _quantization(model.output_details)
    return Conversion(content, signature, max_error, *scales, plan, tuple(notes))


def _quantization(details: Mapping[str, Any]) -> dict[str, Quantization]:
    found = {}
    for key, tensor in details.items():
        scale, zero_point = tensor["quantization"]
        if scale and (data_type := QUANTIZED_TYPES.get(tensor["dtype"].__name__)):
            found[key] = Quantization.from_scale(scale, zero_point, data_type)
    return found
