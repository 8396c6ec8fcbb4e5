"""What `tftypes convert` prints: problems, a plan or a result."""

import sys
from collections.abc import Mapping
from typing import Any

from tftypes._sizes import tensor_text
from tftypes._text import escaped
from tftypes.cli._output import format_bytes, json_number, print_json, print_line, print_table
from tftypes.lite import (
    Conversion,
    Plan,
    Quantization,
)


def print_problems(problems: tuple[str, ...], as_json: bool) -> None:
    if as_json:
        print_json({"problems": problems})
    for problem in () if as_json else problems:
        print(f"tftypes convert: {escaped(problem)}", file=sys.stderr)


def _plan_report(plan: Plan) -> dict[str, Any]:
    flags = {"model_flags": plan.model_flags.to_text(), "toco_flags": plan.toco_flags.to_text()}
    return {"mode": plan.mode, "engine": plan.engine, "notes": plan.notes, **flags}


def print_plan(plan: Plan, as_json: bool) -> None:
    if as_json:
        print_json(_plan_report(plan))
        return
    print_line(f"# mode {plan.mode}, engine {plan.engine}", "bold")
    for note in plan.notes:
        print_line(f"# note: {note}", "yellow")
    for flags in (plan.model_flags, plan.toco_flags):
        print_line(f"# {type(flags).__name__}", "bold")
        for line in flags.to_text().splitlines():
            print_line(line)


def print_result(result: Conversion, path: str, as_json: bool) -> None:
    inputs = _arrays(result.signature.inputs, result.input_quantization)
    outputs = _arrays(result.signature.outputs, result.output_quantization)
    if as_json:
        error = json_number(result.max_error)
        found = {"file": path, "bytes": len(result.content), "inputs": inputs, "outputs": outputs, "max_error": error}
        print_json(_plan_report(result.plan) | found | {"notes": result.notes})
        return
    print_line(f"wrote {path}: {format_bytes(len(result.content))}, {result.plan.mode}, {result.plan.engine} engine")
    rows = [_row(role, array) for role, arrays in (("input", inputs), ("output", outputs)) for array in arrays]
    print_table((), rows, indent=2)
    if result.max_error is not None:
        print_line(f"largest error on the samples: {result.max_error:.3g}")
    for note in result.notes:
        print_line(f"note: {note}", "yellow")


def _arrays(specs: Mapping[str, Any], quantization: Mapping[str, Quantization]) -> list[dict[str, Any]]:
    return [
        {
            "name": name,
            "dtype": getattr(spec.dtype, "name", None),
            "shape": None if spec.shape.rank is None else spec.shape.as_list(),
            "scale": quantization[name].scale if name in quantization else None,
            "zero_point": quantization[name].zero_point if name in quantization else None,
        }
        for name, spec in specs.items()
    ]


def _row(role: str, array: Mapping[str, Any]) -> list[str]:
    scale = f"scale {array['scale']:.6g}, zero point {array['zero_point']}" if array["scale"] else ""
    return [role, array["name"], tensor_text(array["dtype"], array["shape"]), scale]
