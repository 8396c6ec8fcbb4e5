"""The calls with which torch tests its own operations, as lines of source."""

import itertools

from tests.support import need
from tftypes._analysis.models.table import lookup
from tftypes._analysis.values import Native

torch = need("torch")


class Unspeakable(Exception):
    pass


def spelt(value):
    if isinstance(value, torch.Tensor):
        if value.layout != torch.strided or value.numel() > 3000 or value.device.type != "cpu":
            raise Unspeakable
        return f"vague(torch.tensor({value.flatten().tolist()}, dtype={value.dtype}).reshape({list(value.shape)}))"
    if isinstance(value, (tuple, list)):
        items = "".join(f"{spelt(item)}, " for item in value)
        return f"[{items}]" if isinstance(value, list) else f"({items})"
    if isinstance(value, slice):
        return f"slice{spelt((value.start, value.stop, value.step))}"
    if value is None or value is ... or type(value) in (bool, int, float, complex, str, torch.dtype):
        return repr(value)
    if isinstance(value, (torch.memory_format, torch.layout)):
        return repr(value)
    raise Unspeakable


def _path(operation):
    paths = (f"torch.{operation.name}", f"torch.Tensor.{operation.name}")
    if operation.name.startswith(("nn.", "__r", "sparse.", "to_sparse")):
        return None
    return next((path for path in paths if isinstance(lookup(path), Native)), None)


def operations(dtypes, most):
    """For each one that is modelled: its path, the calls that work, and those that are meant to fail."""
    need("expecttest")
    for operation in need("torch.testing._internal.common_methods_invocations").op_db:
        if (path := _path(operation)) is None:
            continue
        torch.manual_seed(0)
        supported = [dtype for dtype in dtypes if dtype in operation.supported_dtypes("cpu")]
        good = [one for dtype in supported for one in itertools.islice(operation.sample_inputs("cpu", dtype), most)]
        bad = [one.sample_input for one in operation.error_inputs("cpu")] if operation.error_inputs_func else []
        yield path, list(_lines(path, good)), list(_lines(path, bad))


def _lines(path, samples):
    for sample in samples:
        try:
            given = [spelt(one) for one in (sample.input, *sample.args)]
            given += [f"{name}={spelt(one)}" for name, one in sample.kwargs.items()]
        except Unspeakable:
            continue
        yield f"{path}({', '.join(given)})"
