"""What a job asks of TensorFlow: to run, freeze, convert and calibrate a model. Imported only in the child process."""

import contextlib
import importlib
import re
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from tftypes._files.paths import StrPath
from tftypes._frameworks.tensorflow_internals import freeze_session, lite_calibrated, lite_engine, lite_quantized
from tftypes._text import quoted
from tftypes._types.errors import FormatError
from tftypes.lite._errors import ConverterError
from tftypes.lite._flags.message import changed
from tftypes.lite._flags.model import ModelFlags
from tftypes.lite._flags.ports import Port
from tftypes.lite._flags.quantization import Quantization
from tftypes.lite._flags.toco import TocoFlags
from tftypes.lite._planning.engines import Engine
from tftypes.lite._planning.samples import Sample
from tftypes.lite._planning.sources import SavedSignature
from tftypes.lite._running.flatbuffer import Flatbuffer
from tftypes.lite._wording import gist

tf = importlib.import_module("tensorflow")

_MISSING_OPS = re.compile(r"^(TF Select|Custom) ops: (.+)$", re.MULTILINE)
_REMEDIES = {"TF Select": "enable_select_tf_ops runs TensorFlow's", "Custom": "allow_custom_ops leaves it to your own"}
_SINGLE_BATCH = "default_to_single_batch_in_tensor_list_ops"
_OPEN_LOOP = (
    "a loop, such as a recurrent layer's, collects tensors of unknown size: give the inputs a batch size of 1 "
    "(--batch_size 1), export with an input_signature that fixes every size, or set enable_select_tf_ops"
)


def parse_graph(content: bytes) -> Any:
    return tf.compat.v1.GraphDef.FromString(content)


@contextlib.contextmanager
def session(original: bytes | SavedSignature) -> Iterator[Any]:
    """The original model, ready to run."""
    with tf.Graph().as_default(), tf.compat.v1.Session() as opened:
        if isinstance(original, bytes):
            tf.import_graph_def(parse_graph(original), name="")
        else:
            tf.compat.v1.saved_model.load(opened, original.tags, original.folder)
        yield opened


def run_original(
    original: bytes | SavedSignature, inputs: Sequence[Port], outputs: Sequence[Port], samples: Sequence[Sample]
) -> list[list[Any]]:
    with session(original) as opened:
        fed, fetched = _tensors(opened, inputs), _tensors(opened, outputs)
        return [opened.run(fetched, dict(zip(fed, sample, strict=True))) for sample in samples]


def freeze(saved: SavedSignature, inputs: Sequence[Port], outputs: Sequence[Port]) -> Any:
    with session(saved) as opened:
        return freeze_session(opened, _tensors(opened, inputs), _tensors(opened, outputs))


def inferred(graph_def: Any, inputs: Sequence[Port]) -> list[Port]:
    """The inputs, with TensorFlow's word on those in the middle of the graph, whose types it does not record."""
    with session(graph_def.SerializeToString()) as opened:
        completed = []
        for port, tensor in zip(inputs, _tensors(opened, inputs), strict=True):
            if port.shape is None and tensor.shape.rank is None:
                raise ConverterError(f"input {quoted(port.key)} has no shape in the model: give one")
            shape = tuple(-1 if size is None else size for size in tensor.shape) if port.shape is None else port.shape
            completed.append(port._replace(dtype=port.dtype or tensor.dtype.base_dtype.name, shape=shape))
        return completed


def run_engine(engine: Engine, model: ModelFlags, toco: TocoFlags, graph: bytes | None) -> bytes:
    try:
        convert = lite_engine(engine)
    except (ImportError, AttributeError):
        raise ConverterError(f"TensorFlow {tf.__version__} no longer has the {engine} engine") from None
    try:
        return bytes(convert(model.to_bytes(), toco.to_bytes(), graph))
    except Exception as error:
        print(error, flush=True)  # For the log.
        # TensorFlow's own front end retries so when a function that is called twice was not inlined.
        if "StatefulPartitionedCall' op" in str(error) and "guarantee_all_funcs_one_use" not in changed(toco):
            return run_engine(engine, model, toco.replace(guarantee_all_funcs_one_use=True), graph)
        if "requires element_shape to be static" in str(error):
            # The batch size that an input was given does not reach the lists inside a loop.
            is_single = model.input_arrays and all(array.shape[0] == 1 for array in model.input_arrays if array.shape)
            if is_single and not toco.has(_SINGLE_BATCH):
                return run_engine(engine, model, toco.replace(**{_SINGLE_BATCH: True}), graph)
            raise ConverterError(_OPEN_LOOP) from None
        missing = [
            f"TensorFlow Lite has no kernel for {ops.strip()} as the model uses it: {_REMEDIES[kind]}"
            for kind, ops in dict(_MISSING_OPS.findall(str(error))).items()
        ]
        raise ConverterError("; ".join(missing) or f"the {engine} engine failed: {gist(error)}") from None


def calibrate(
    content: bytes, samples: Sequence[Sample], ranges: Mapping[int, Quantization], toco: TocoFlags, interface: str
) -> bytes:
    """A float model as int8. `ranges` replace what the samples show, for the inputs at those positions."""
    measured = lite_calibrated(content, lambda: map(list, samples))
    if ranges:
        model = Flatbuffer(measured)
        for position, quantization in ranges.items():
            found = model.inputs[position].quantization
            found.min, found.max = [quantization.min], [quantization.max]
        measured = model.to_bytes()
    newer = changed(toco)
    return lite_quantized(
        measured,
        disable_per_channel=newer.get("disable_per_channel_quantization", False),
        disable_per_channel_for_dense_layers=newer.get("disable_per_channel_quantization_for_dense_layers", False),
        enable_variable_quantization=newer.get("enable_mlir_variable_quantization", False),
        input_data_type=tf.as_dtype(interface),
        output_data_type=tf.as_dtype(interface),
    )


def export_keras(path: StrPath, folder: str) -> list[str]:
    """Write a Keras file as a SavedModel. Gives the names of its inputs in order, which a signature does not record."""
    keras = importlib.import_module("keras")
    if str(path).endswith(".keras") and not zipfile.is_zipfile(path):  # Keras would say that the file is not found.
        raise FormatError(f"{path} is not a whole Keras file: it is no zip archive")
    try:
        model = keras.models.load_model(path, compile=False)
    except (ValueError, TypeError, KeyError, OSError) as error:
        fix = "load it in Python, call its `export`, and convert that folder"
        raise FormatError(f"{path} does not load as a Keras model by itself ({gist(error)}): {fix}") from None
    model.export(folder, format="tf_saved_model")
    return [tensor.name for tensor in getattr(model, "inputs", None) or ()]


def _tensors(opened: Any, ports: Sequence[Port]) -> list[Any]:
    return [opened.graph.get_tensor_by_name(p.tensor if ":" in p.tensor else f"{p.tensor}:0") for p in ports]
