"""`validate` and `convert`."""

import contextlib
import math
from collections.abc import Callable, Iterator
from numbers import Real
from typing import Any

from tftypes._extras import require
from tftypes._files.paths import StrPath
from tftypes._files.scratch import temporary_folder
from tftypes._runtime.litert import LiteModel
from tftypes.lite._errors import ConverterError, FlagsError
from tftypes.lite._flags.enums import FileFormat
from tftypes.lite._flags.model import ModelFlags
from tftypes.lite._flags.toco import TocoFlags
from tftypes.lite._planning import sources
from tftypes.lite._planning.engines import Engine
from tftypes.lite._planning.plan import Plan, Route, drawing_plan, route_of
from tftypes.lite._running.result import Conversion, described

MAX_TIMEOUT = 1_000_000

ModelSource = StrPath | bytes | Callable[..., Any]


def validate(
    source: ModelSource,
    model_flags: ModelFlags | None = None,
    toco_flags: TocoFlags | None = None,
    *,
    samples: Any = None,
    engine: Engine | None = None,
    timeout: float = 600,
    max_error: float | None = None,
) -> Plan:
    """Check the flags against each other and against the model, and fill in what they leave open.

    Takes the arguments of `convert`. TensorFlow is not needed, unless the source is a function or a Keras file.

    Raises:
        FlagsError: With every problem that was found.
        FormatError: The source cannot be read.
    """
    model, toco = _checked(model_flags, toco_flags, samples, timeout, max_error)
    with _opened(source, model, timeout) as opened:
        if isinstance(opened, bytes):
            return drawing_plan(model, toco, samples is not None, engine)
        route = route_of(opened, model, toco, samples is not None, engine)
        _read_samples(samples, route)
        return route.plan


def convert(
    source: ModelSource,
    model_flags: ModelFlags | None = None,
    toco_flags: TocoFlags | None = None,
    *,
    samples: Any = None,
    engine: Engine | None = None,
    timeout: float = 600,
    max_error: float | None = None,
) -> Conversion:
    """Convert a model with TensorFlow's converter, in a child process, and check the result against the request.

    Args:
        source: A frozen graph (a path, or its bytes), a SavedModel's folder, a Keras file, an annotated function or a
            `tf.function`; or a .tflite model to draw.
        model_flags: What the converter must know about the model. Names, shapes and types are found when left out.
        toco_flags: What to do with it. By default, a float model.
        samples: Real inputs, to measure the error on and to calibrate `QUANTIZED_INT8` from. An iterable of samples,
            each an array, a list of them or a mapping by input name; or a mapping from input name to its samples.
            The batch axis may be left out, and a mapping may hold other arrays.
        engine: `mlir`, or `toco` for the original converter. By default `mlir`, unless only `toco` honours a flag.
        timeout: Seconds after which the child process is killed.
        max_error: The most by which an output may differ from the original's on a sample. By default, a quarter of the
            range of that output; `math.inf` allows any error, and NaN in a weight.

    Raises:
        FlagsError: The flags contradict each other or the model. Lists every problem.
        ConverterError: The converter failed, crashed or ran out of time, or its result is not what was asked for, or is
            too far off; or a weight is NaN.
        FormatError: The source cannot be read.
    """
    from tftypes.lite._running import process, worker  # A dry run is faster without.

    model, toco = _checked(model_flags, toco_flags, samples, timeout, max_error)
    with _opened(source, model, timeout) as opened:
        if isinstance(opened, bytes):
            return _drawing(opened, drawing_plan(model, toco, samples is not None, engine))
        route = route_of(opened, model, toco, samples is not None, engine)
        arrays = _read_samples(samples, route)
        require("tensorflow", "converting a model")
        require("lite", "checking a converted model")
        if max_error != math.inf and (damage := sources.damaged_weights(opened)):
            raise ConverterError(f"the model is damaged, which converting could hide: {damage[0]}")
        graph = None if opened.saved_model else opened.graph.message.SerializeToString()
        try:
            return process.call(worker.convert, route, graph, arrays, max_error, timeout=timeout)
        except ConverterError as error:
            if engine is None and route.for_toco:
                error.args = (f"{error} (the toco engine was used, for {', '.join(route.for_toco)})",)
            raise


def _checked(
    model: object, toco: object, samples: object, timeout: object, max_error: object
) -> tuple[ModelFlags, TocoFlags]:
    model, toco = ModelFlags() if model is None else model, TocoFlags() if toco is None else toco
    if not isinstance(model, ModelFlags) or not isinstance(toco, TocoFlags):
        given = f"{type(model).__name__} and {type(toco).__name__}"
        raise FlagsError(f"after the source come tftypes' ModelFlags and then its TocoFlags, not {given}")
    if not isinstance(timeout, Real) or not 0 < float(timeout) <= MAX_TIMEOUT:
        raise FlagsError(f"timeout must be above 0 and at most {MAX_TIMEOUT} seconds, not {timeout!r}")
    if max_error is not None:
        if not isinstance(max_error, Real) or not float(max_error) >= 0:
            raise FlagsError(f"max_error must be a number from 0 up, not {max_error!r}")
        if samples is None:
            raise FlagsError("max_error needs samples to measure the error on")
        if toco.output_format is FileFormat.TENSORFLOW_GRAPHDEF:
            raise FlagsError("max_error is for a .tflite model: a GraphDef is not run")
    return model, toco


@contextlib.contextmanager
def _opened(source: ModelSource, flags: ModelFlags, timeout: float) -> Iterator[sources.Source | bytes]:
    if not sources.is_keras_file(source):
        yield sources.open_source(source, flags)
        return
    from tftypes.lite._running import process, worker

    require("tensorflow", "reading a Keras file")
    with temporary_folder("keras") as folder:
        order = process.call(worker.export_keras, source, str(folder), timeout=timeout)
        yield sources.open_keras_export(folder, flags, order)


def _read_samples(samples: Any, route: Route) -> list[list[Any]] | None:
    if samples is None:
        return None
    from tftypes.lite._planning.samples import sample_arrays  # Imports numpy, which a dry run is faster without.

    return sample_arrays(samples, route.inputs)


def _drawing(content: bytes, plan: Plan) -> Conversion:
    model = LiteModel(content)  # LiteRT verifies the file before we walk it.
    from tftypes.lite._running.dot import draw
    from tftypes.lite._running.flatbuffer import Flatbuffer

    return described(draw(Flatbuffer(content)), model, plan, (), None)
