"""`drive.py LIBRARY` runs its models once. With a report's path it also tries other sizes, and wrong inputs.

The wrong inputs go to the first call of every layer of the library that the models reach. Each has one change to one
tensor: an axis dropped or added at either end, one size changed, or floats and integers swapped.
"""

import functools
import json
import sys
import traceback
from pathlib import Path

import numpy as np

from tests.annotate.proof.models import LIBRARIES
from tftypes import MismatchError, is_tensor

SEEN, OTHERS = (2, 6, 16), [(1, 4, 24), (5, 8, 32)]
FORWARDS = {
    "vit_pytorch": "forward",
    "torchvision": "forward",
    "keras_hub": "call",
    "pdequinox": "__call__",
    "esm2quinox": "__call__",
}


def watch(folder, forward, reached, layers, frame, event, _):
    code = frame.f_code
    if event == "call" and code.co_filename.startswith(folder) and not code.co_name.startswith("<"):
        given = {name: frame.f_locals[name] for name in code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]}
        tensors = [name for name, value in given.items() if is_tensor(value)]
        reached.update((code.co_filename, code.co_qualname, name) for name in tensors)
        if code.co_name == forward and tensors:
            layers.setdefault(f"{Path(code.co_filename).stem}.{code.co_qualname}", given)


def ones(like, shape, dtype):
    convert = sys.modules["jax"].device_put if "jax" in type(like).__module__ else sys.modules["torch"].from_numpy
    return convert(np.ones(shape, dtype))


def changes(tensor):
    shape, is_float = tuple(tensor.shape), "float" in str(tensor.dtype)
    shapes = [shape[1:], shape[:-1], (2, *shape), (*shape, 2)]
    shapes += [(*shape[:at], size + 3, *shape[at + 1 :]) for at, size in enumerate(shape)]
    yield from (ones(tensor, one, str(tensor.dtype).removeprefix("torch.")) for one in shapes)
    yield ones(tensor, shape, "int32" if is_float else "float32")


def outcome(call, folder):
    try:
        call()
    except Exception as error:
        is_inside = any(frame.filename.startswith(folder) for frame in traceback.extract_tb(error.__traceback__))
        if isinstance(error, MismatchError):
            return "refused later" if is_inside or "(): argument" not in str(error) else "stopped"
        return "raises inside" if is_inside else "raises outside"
    return "works"


def wrong_inputs(layers, folder):
    for title, given in layers.items():
        layer, first, *_ = given.values()
        names = list(given)[1:]
        for name in (name for name in names if is_tensor(given[name])):
            for wrong in changes(given[name]):
                changed = given | {name: wrong}
                call = functools.partial(layer, changed[names[0]], **{one: changed[one] for one in names[1:]})
                if "jax" in type(first).__module__:  # Tracing raises just the same, and compiles nothing.
                    call = functools.partial(sys.modules["jax"].eval_shape, call)
                yield f"{title}({name}={wrong.dtype}{list(wrong.shape)})", outcome(call, folder)


def main(name, report=None):
    library = name.partition(".")[0]
    models, folder = LIBRARIES[name][0], str(Path(library).resolve())
    reached, layers = set(), {}
    for model, x in list(models(*SEEN)):
        sys.setprofile(report and functools.partial(watch, folder, FORWARDS[library], reached, layers))
        model(x)
        sys.setprofile(None)
    if report:
        for sizes in OTHERS:
            for model, x in models(*sizes):
                model(x)
        Path(report).write_text(json.dumps({"reached": sorted(reached), "inputs": dict(wrong_inputs(layers, folder))}))


if __name__ == "__main__":
    main(*sys.argv[1:])
