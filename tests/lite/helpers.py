import numpy as np
import pytest

from tests.support import need
from tftypes.lite import FlagsError, validate
from tftypes.lite._running.flatbuffer import Flatbuffer


def problems(*arguments, **options):
    with pytest.raises(FlagsError) as caught:
        validate(*arguments, **options)
    return "\n".join(caught.value.problems)


def operators(result):
    return Flatbuffer(result.content).operator_names()


def run(content, **feeds):
    """Real numbers in and out, through LiteRT's own interface."""
    runner = need("ai_edge_litert.interpreter").Interpreter(model_content=content).get_signature_runner()
    for name, details in runner.get_input_details().items():
        scale, zero_point = details["quantization"]
        if scale:
            limits = np.iinfo(details["dtype"])
            feeds[name] = (np.rint(feeds[name] / scale) + zero_point).clip(limits.min, limits.max)
        feeds[name] = np.asarray(feeds[name], details["dtype"])
    results = runner(**feeds)
    for name, details in runner.get_output_details().items():
        scale, zero_point = details["quantization"]
        results[name] = (results[name].astype(np.float64) - zero_point) * scale if scale else results[name]
    return results
