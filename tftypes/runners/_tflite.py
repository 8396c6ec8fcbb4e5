"""Stages that run `.tflite` files."""

from collections.abc import Mapping
from types import MappingProxyType
from typing import Any

from tftypes._extras import require
from tftypes._files.paths import StrPath
from tftypes._formats.model_file import Quantization
from tftypes._runtime.litert import LiteModel, is_tflite
from tftypes._specs.tensor_spec import TensorSpec
from tftypes._stages.names import given_names
from tftypes._types.dtype_table import CLASSES
from tftypes._types.dtypes import Float32, Floating
from tftypes._types.errors import FormatError
from tftypes.runners._download import DEFAULT_TIMEOUT
from tftypes.runners._model_stage import ModelStage, Names, Part, Shapes, check_threads, keys_for
from tftypes.runners._quantized import quantizations, to_codes, to_reals
from tftypes.runners._sources import TFLITE, Source, located, what_it_is


class LiteRunner(ModelStage):
    """What `from_tflite` gives: a `GraphRunner` that knows how its model is quantised. Only `from_tflite` makes one."""

    __module__ = "tftypes.runners"

    input_quantization: Mapping[str, Quantization]
    """The `scales` and `zero_points` of each quantised feed. A real number is `(code - zero_point) * scale`."""
    output_quantization: Mapping[str, Quantization]
    """The same for each quantised fetch."""

    def __init__(
        self,
        name: str,
        model: LiteModel,
        inputs: Mapping[str, str],
        outputs: Mapping[str, str],
        dequantize: bool,
        **options: Any,
    ) -> None:
        """`inputs` and `outputs` map the stage's names to the model's keys."""
        self.input_quantization = MappingProxyType(quantizations(model.input_details, inputs))
        self.output_quantization = MappingProxyType(quantizations(model.output_details, outputs))
        feeds = {feed: model.inputs[key] for feed, key in inputs.items()}
        fetches = {fetch: model.outputs[key] for fetch, key in outputs.items()}
        coded = [(inputs[feed], one, feeds[feed].dtype.name, feed) for feed, one in self.input_quantization.items()]
        for _, _, dtype, feed in coded:
            feeds[feed] = TensorSpec(feeds[feed].shape, CLASSES[dtype] | Floating, feeds[feed].name)
        decoded = {outputs[fetch]: one for fetch, one in self.output_quantization.items() if dequantize}
        for fetch in self.output_quantization if dequantize else ():
            fetches[fetch] = TensorSpec(fetches[fetch].shape, Float32, fetches[fetch].name)
        input_keys, output_keys = list(inputs.values()), list(outputs.values())

        def run(*arrays: Any) -> tuple[Any, ...]:
            given = dict(zip(input_keys, arrays, strict=True))
            for key, quantization, dtype, feed in coded:
                given[key] = to_codes(given[key], quantization, dtype, feed)
            results = model.run(given)
            for key, quantization in decoded.items():
                results[key] = to_reals(results[key], quantization)
            return tuple([results[key] for key in output_keys])

        super().__init__(name, Part(feeds, fetches, run), "numpy", quantized=self.input_quantization, **options)


def from_tflite(
    source: Source,
    *,
    feeds: Names = None,
    fetches: Names = None,
    shapes: Shapes = None,
    signature: str | None = None,
    dequantize: bool = False,
    name: str | None = None,
    autobind: bool = True,
    keep_unused: bool = False,
    num_threads: int | None = None,
    sha256: str | None = None,
    cache_dir: StrPath | None = None,
    timeout: float = DEFAULT_TIMEOUT,
) -> LiteRunner:
    """A stage that runs a `.tflite` model with LiteRT, on numpy arrays. TensorFlow is not imported.

    Calls from several threads take turns. A quantised input takes floats and Python's numbers, which it quantises, or
    an array of its own integer dtype, whose codes pass as they are.

    The module describes the arguments that are not listed here.

    Args:
        source: A path, URI or bytes. In an archive, `#member` or else the first `.tflite` file.
        feeds: All the inputs, by signature key or tensor name. By default the keys, or without a signature the names.
        fetches: The outputs to give, named in the same way. By default all.
        signature: The signature's key. By default the only one, or `serving_default`.
        dequantize: Whether a quantised output is given as float32, and not as its codes.
        num_threads: How many threads one call may use.

    Raises:
        SourceError: The model cannot be found or downloaded.
        FormatError: It is damaged, or is not a `.tflite` model.
        MismatchError: It lacks the signature or one of the names.
    """
    require("lite", "from_tflite")
    feeds, fetches = given_names(feeds, "feeds"), given_names(fetches, "fetches")
    check_threads(num_threads)
    with located(source, TFLITE, sha256, cache_dir, timeout) as file:
        content = file.read()
        if not is_tflite(content):
            raise FormatError(f"{file.label} is not a .tflite model{what_it_is(content)}")
        model = LiteModel(content, signature, label=file.label, num_threads=num_threads)
    inputs = keys_for(feeds, {key: spec.name or key for key, spec in model.inputs.items()}, "input", file.label)
    outputs = keys_for(fetches, {key: spec.name or key for key, spec in model.outputs.items()}, "output", file.label)
    name = name or file.name or "tflite"
    return LiteRunner(
        name, model, inputs, outputs, dequantize, autobind=autobind, keep_unused=keep_unused, shapes=shapes
    )
