"""LiteRT's classes for the parts of a .tflite file, and how to read their fields. Slow to load."""

import importlib
from typing import Any

from tftypes._extras import require

require("lite", "reading a .tflite model")
schema: Any = importlib.import_module("ai_edge_litert.schema_py_generated")

DTYPES: dict[int, str] = {code: name.lower() for name, code in vars(schema.TensorType).items() if name.isupper()}
OPERATORS: dict[int, str] = {code: name for name, code in vars(schema.BuiltinOperator).items() if name.isupper()}


def operator_name(model: Any, operator: Any) -> str:
    code = model.operatorCodes[operator.opcodeIndex]
    number = max(code.builtinCode, code.deprecatedBuiltinCode)
    return text(code.customCode) or OPERATORS.get(number, f"operator {number}")


def integers(vector: Any) -> list[int]:
    return [] if vector is None else list(map(int, vector))


def indices(vector: Any) -> list[int]:
    """An operator's or a graph's tensors. An optional one that is absent has the index -1."""
    return [at for at in integers(vector) if at != -1]


def text(name: bytes | str | None) -> str:
    return name.decode(errors="replace") if isinstance(name, bytes) else name or ""
