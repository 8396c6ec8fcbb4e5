"""`model_checks`: bounds on how many operators and arrays the converted model holds."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator

from tftypes._text import quoted, suggestion
from tftypes.lite._flags.model import ModelCheck

# The original engine's names, where they are not just a .tflite operator's in another case.
_ORIGINAL_NAMES = {
    "Conv": "CONV_2D",
    "DepthwiseConv": "DEPTHWISE_CONV_2D",
    "AveragePool": "AVERAGE_POOL_2D",
    "MaxPool": "MAX_POOL_2D",
    "L2Pool": "L2_POOL_2D",
    "LstmCell": "LSTM",
    "Relu1": "RELU_N1_TO_1",
}


def problems_of(checks: Iterable[ModelCheck], custom_ops: Iterable[str]) -> Iterator[str]:
    """`custom_ops` are the graph's own ops, if the converted model may keep them."""
    for check in checks:
        subject = f"the model check of {quoted(check.count_type)}"
        has_bound = max(check.count_min, check.count_max) >= 0
        if check.count_type == "None":
            yield from ["a model check has a count but no count_type"] * has_bound
            continue
        if not has_bound:
            yield f"{subject} has neither count_min nor count_max"
        if check.count_type not in ("Total", "Arrays"):
            from tftypes._formats.tflite_schema import OPERATORS

            known = [*_ORIGINAL_NAMES, *OPERATORS.values(), *custom_ops]
            if _plain(check.count_type) not in map(_plain, known):
                yield f"{subject}: there is no such operator{suggestion(check.count_type, [*known, 'Total', 'Arrays'])}"


def failures(checks: Iterable[ModelCheck], operators: list[str], arrays: int) -> Iterator[str]:
    counts = Counter(map(_plain, operators))
    for check in checks:
        name, low, high = check.count_type, check.count_min, check.count_max
        totals = {"Total": len(operators), "Arrays": arrays}
        count = totals.get(name, counts[_plain(_ORIGINAL_NAMES.get(name, name))])
        high = max(low, high)
        if name != "None" and not low <= count <= high:
            wanted = f"exactly {low}" if low == high else f"at most {high}" if low < 0 else f"{low} to {high}"
            yield f"the model check of {quoted(name)} wants {wanted}, but the count is {count}"


def _plain(name: str) -> str:
    """`FullyConnected`, `FULLY_CONNECTED` and `FlexFullyConnected` are one name."""
    return re.sub(r"^Flex|^TensorFlow|_", "", name).lower()
