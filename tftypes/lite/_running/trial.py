"""Runs a converted model in LiteRT: to see that it runs at all, and to measure it against the original."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from tftypes._runtime.litert import LiteModel
from tftypes._text import quoted
from tftypes._trials.errors import OutputError
from tftypes.lite._errors import ConverterError
from tftypes.lite._flags.ports import Port
from tftypes.lite._planning.samples import Sample
from tftypes.lite._wording import gist, shape_text

_OTHER_BATCH = 3


def has_every_kernel(model: LiteModel, inputs: Sequence[Port]) -> bool:
    """LiteRT has a few custom operators of its own, such as the one that ends detection models."""
    try:
        return not try_out(model, inputs, variable_batch=False)
    except ConverterError:
        return False


def try_out(model: LiteModel, inputs: Sequence[Port], variable_batch: bool) -> list[str]:
    """Run on zeros. Gives notes, or raises `ConverterError`."""
    shapes = {port.key: port.shape or () for port in inputs}
    # Made-up sizes, indices or strings may be wrong for a model that is right.
    is_fair = all(port.dtype == "float32" for port in inputs)
    is_fair = is_fair and not any(-1 in shape[variable_batch:] for shape in shapes.values())

    def run(batch: int) -> dict[str, Any]:
        feeds = {}
        for key, shape in shapes.items():
            sizes = [size if size >= 0 else 1 if axis else batch for axis, size in enumerate(shape)]
            feeds[key] = np.zeros(sizes, model.input_details[key]["dtype"])
        return model.run(feeds)

    try:
        first = run(1)
    except (RuntimeError, ValueError) as error:
        if is_fair:
            raise ConverterError(f"the converted model does not run in LiteRT: {gist(error)}") from None
        return [f"the model did not run on made-up inputs, so give samples to try it: {gist(error)}"]
    if variable_batch:
        fixed = "variable_batch cannot be honoured, since the graph fixes the batch size"
        try:
            second = run(_OTHER_BATCH)
        except (RuntimeError, ValueError) as error:
            raise ConverterError(f"{fixed}: {gist(error)}") from None
        for key, value in first.items():
            if value.shape[:1] == second[key].shape[:1] == (1,) and value.shape != second[key].shape:
                raise ConverterError(f"{fixed}: a batch of 3 gives {quoted(key)} {shape_text(second[key].shape)}")
    return []


def measured(
    model: LiteModel,
    inputs: Sequence[Port],
    outputs: Sequence[Port],
    samples: Sequence[Sample],
    expected: Iterable[Sequence[Any]],
) -> tuple[list[OutputError], list[str]]:
    """How far each output is from the original's, in real units, and notes."""
    errors, clipped = {port.key: OutputError(port.key) for port in outputs}, set()
    for number, (sample, wanted) in enumerate(zip(samples, expected, strict=True)):
        feeds = {}
        for port, value in zip(inputs, sample, strict=True):
            details = model.input_details[port.key]
            scale, zero_point = details["quantization"]
            if scale and value.dtype.kind == "f":
                steps, limits = np.rint(value / scale) + zero_point, np.iinfo(details["dtype"])
                if steps.size and (steps.min() < limits.min - 1 or steps.max() > limits.max + 1):
                    clipped.add(port.key)
                value = np.asarray(steps.clip(limits.min, limits.max), details["dtype"])
            feeds[port.key] = value
        try:
            results = model.run(feeds)
        except (RuntimeError, ValueError) as error:
            raise ConverterError(f"the converted model fails on sample {number} in LiteRT: {gist(error)}") from None
        for port, original in zip(outputs, wanted, strict=True):
            found, original = results[port.key], np.asarray(original)
            if found.shape != original.shape:
                shapes = f"{shape_text(found.shape)}, and the original's is {shape_text(original.shape)}"
                raise ConverterError(f"on sample {number}, output {quoted(port.key)} has shape {shapes}")
            scale, zero_point = model.output_details[port.key]["quantization"]
            if scale and original.dtype.kind == "f":
                found = (found.astype(np.float64) - zero_point) * scale
            for whose, values in ("original", original), ("converted", found):
                if (values != values).any():
                    raise ConverterError(
                        f"on sample {number}, output {quoted(port.key)} of the {whose} model holds NaN, "
                        "so the error cannot be measured"
                    )
            errors[port.key].add(original, found)
    notes = [f"the samples go outside the range of input {quoted(key)}" for key in sorted(clipped)]
    return list(errors.values()), notes


def judge(errors: Sequence[OutputError], max_error: float | None, notes: Sequence[str]) -> None:
    """Raise `ConverterError` if an output is past the bound, or with no bound is useless. The notes may say why."""
    faults = {one.name: one.uselessness() if max_error is None else one.excess(max_error) for one in errors}
    if not (lines := [f"output {quoted(name)}: {fault}" for name, fault in faults.items() if fault]):
        return
    if max_error is None:
        lines = [*lines, *notes, "to keep it all the same, give a --max-error that allows this"]
        raise ConverterError(f"the converted model is useless on the samples: {'; '.join(lines)}")
    raise ConverterError(f"the converted model is too far off on the samples: {'; '.join([*lines, *notes])}")
