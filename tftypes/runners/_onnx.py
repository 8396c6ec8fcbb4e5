"""Stages that run ONNX models."""

import importlib
import io
from collections.abc import Collection
from pathlib import Path
from typing import Any

from tftypes._extras import require
from tftypes._files.paths import StrPath
from tftypes._formats.locations import Local
from tftypes._formats.model_file import ONLY, Interface, Port, named_axes
from tftypes._frameworks.numpy import TEXT_KINDS, in_native_order, text_as_bytes
from tftypes._sizes.terms import Named
from tftypes._specs.tensor_spec import TensorSpec
from tftypes._stages.names import given_names
from tftypes._text import listed
from tftypes._types.errors import Error, FormatError
from tftypes.pipeline import GraphRunner
from tftypes.runners._download import DEFAULT_TIMEOUT, SourceError
from tftypes.runners._model_stage import ModelStage, Names, Part, Shapes, check_threads, keys_for
from tftypes.runners._sources import ONNX, Located, Source, located, what_it_is

_FATAL = 4


def from_onnx(
    source: Source,
    *,
    feeds: Names = None,
    fetches: Names = None,
    shapes: Shapes = None,
    name: str | None = None,
    autobind: bool = True,
    keep_unused: bool = False,
    num_threads: int | None = None,
    providers: Collection[Any] = ("CPUExecutionProvider",),
    sha256: str | None = None,
    cache_dir: StrPath | None = None,
    timeout: float = DEFAULT_TIMEOUT,
) -> GraphRunner:
    """A stage that runs an ONNX model with onnxruntime, on numpy arrays. Axes that share a name must be one size.

    The module describes the arguments that are not listed here.

    Args:
        source: A path, URI or bytes. In an archive, `#member` or else the first `.onnx` file. A model with external
            data must be a path, or be in an archive with that data.
        feeds: All the inputs, in the order in which the stage lists them.
        fetches: The outputs to compute. By default all.
        num_threads: How many threads one call may use.
        providers: onnxruntime's execution providers, such as `["CUDAExecutionProvider"]`.

    Raises:
        SourceError: The model cannot be found or downloaded.
        FormatError: It is damaged, or is not a model that onnxruntime can load.
        MismatchError: It lacks one of the names.
    """
    require("onnx", "from_onnx")
    feeds, fetches = given_names(feeds, "feeds"), given_names(fetches, "fetches")
    check_threads(num_threads)
    runtime = importlib.import_module("onnxruntime")
    options = runtime.SessionOptions()
    options.intra_op_num_threads = num_threads or 0
    chosen = _checked_providers(runtime, providers)
    quietly = runtime.RunOptions()
    quietly.log_severity_level = _FATAL  # It would log each error that it also raises.
    with located(source, ONNX, sha256, cache_dir, timeout) as file:
        interface, model = _opened(file)
        try:
            session = runtime.InferenceSession(model, options, chosen)
        except Exception as error:  # Its errors have no common base.
            raise FormatError(f"onnxruntime cannot load {file.label}: {' '.join(str(error).split())}") from None
    needed = {key: key for key, port in interface.inputs.items() if not port.is_optional or key in (feeds or ())}
    inputs = keys_for(feeds, needed, "input", file.label)
    outputs = keys_for(fetches, {key: key for key in interface.outputs}, "output", file.label)
    input_keys, output_keys, axes = list(inputs.values()), list(outputs.values()), named_axes(interface.inputs)

    def run(*values: Any) -> tuple[Any, ...]:
        results = session.run(output_keys, dict(zip(input_keys, map(_for_runtime, values), strict=True)), quietly)
        return tuple([text_as_bytes(one) if _is_text(one) else one for one in results])

    taken = {feed: _spec(interface.inputs[key], axes) for feed, key in inputs.items()}
    made = {fetch: _spec(interface.outputs[key], axes) for fetch, key in outputs.items()}
    return ModelStage(name or file.name or "onnx", Part(taken, made, run), "numpy", shapes, autobind, keep_unused)


def _checked_providers(runtime: Any, providers: Collection[Any]) -> list[Any]:
    """onnxruntime would fall back to the CPU unasked. One that is absent may still be listed before another."""
    chosen = [providers] if isinstance(providers, str) else [*providers]
    names, available = [one[0] if isinstance(one, tuple) else one for one in chosen], runtime.get_available_providers()
    absent = [name for name in names if name not in available]
    unknown = [name for name in absent if name not in runtime.get_all_providers()]
    if unknown or (absent and absent == names):
        raise Error(f"this onnxruntime has no provider {listed(unknown or absent)}; it has {listed(available)}")
    return chosen


def _opened(file: Located) -> tuple[Interface, bytes | str]:
    """The model's interface, and what to give onnxruntime."""
    from tftypes._formats.onnx.file import OnnxFile, has_external_data, interface_of, read_model

    content = file.read()
    try:
        model, _ = read_model(io.BytesIO(content), file.label)
    except FormatError:
        if what := what_it_is(content):
            raise FormatError(f"{file.label} is not an ONNX model{what}") from None
        raise
    if not has_external_data(model):
        return interface_of(model, file.label), content
    path = file.content if isinstance(file.content, Path) else file.origin
    if path is None:
        raise SourceError(f"{file.label} keeps its weights in other files: give its path, or an archive of them all")
    checked = OnnxFile(Local(str(path)))
    _ = checked.weights  # This refuses data that is missing, cut short or outside the model's folder.
    return checked.interfaces[ONLY], str(path)


def _spec(port: Port, axes: Collection[str]) -> TensorSpec | None:
    """None for what is no tensor. A name that no input has tells nothing of a size."""
    spec = port.spec
    if not isinstance(spec, TensorSpec):
        return None
    if spec.shape.rank is None:
        return spec
    return TensorSpec(
        [None if isinstance(one, Named) and one.name not in axes else one for one in spec._terms], spec.dtype
    )


def _is_text(value: Any) -> bool:
    return hasattr(value, "dtype") and value.dtype.kind in TEXT_KINDS


def _for_runtime(value: Any) -> Any:
    """onnxruntime would take the `repr` of bytes, and read the other byte order as if it were this machine's."""
    import numpy as np

    if _is_text(value):
        return np.array([item.decode() for item in text_as_bytes(value).flat], object).reshape(value.shape)
    return in_native_order(np.asarray(value)) if hasattr(value, "dtype") else value
