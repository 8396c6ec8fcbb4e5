"""`tftypes convert`: make a .tflite model. Takes the command lines of `toco` and `tflite_convert` too."""

import argparse
import os
import re
import sys
from typing import Any

from tftypes._files.markers import MODEL_FILES
from tftypes._files.paths import local_path
from tftypes._progress import progress
from tftypes._text import escaped, quoted
from tftypes._trials.samples import read_samples
from tftypes.cli._convert.flags import add_flags, add_switch, model_flags, toco_flags
from tftypes.cli._convert.reports import print_plan, print_problems, print_result
from tftypes.cli._targets import error_bound
from tftypes.lite import (
    ConverterError,
    FlagsError,
    InputArray,
    ModelFlags,
    Plan,
    convert,
    validate,
)

_SOURCE_FLAGS = (
    "--input_file",
    "--graph_def_file",
    "--saved_model_dir",
    "--savedmodel_directory",
    "--keras_model_file",
)
_FOUND = 1
_WRONG_CALL = 2


class _StoreOnce(argparse.Action):
    """argparse would keep the last of two values, and drop the other in silence."""

    def __call__(self, parser: Any, namespace: argparse.Namespace, values: Any, option: str | None = None) -> None:
        values = self.const if self.nargs == 0 else values
        given = vars(namespace).setdefault("given", {})
        if given.setdefault(self.dest, values) != values:
            raise argparse.ArgumentError(self, f"given twice, as {given[self.dest]!r} and {values!r}")
        setattr(namespace, self.dest, values)


def configure(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s MODEL (--output_file FILE | --dry-run) [flags]"
    # Or argparse would take the `-1,1` of `--input_range -1,1` for a flag.
    parser._negative_number_matcher = re.compile(r"-\.?\d")
    parser.register("action", None, _StoreOnce)
    add = parser.add_argument
    add("model", nargs="?", metavar="MODEL", help="a frozen graph, a SavedModel, a Keras file, or a .tflite to draw")
    add(*_SOURCE_FLAGS, dest="sources", action="append", metavar="MODEL", help="the old ways to name the model")
    add("--output_file", "-o", metavar="FILE", help="the file to write, or to replace")
    add("--dry-run", "--dry_run", action="store_true", help="validate, and print the resolved flags")
    add("--samples", metavar="FILE", help="real inputs, to measure and to calibrate on: a .npy file, or a .npz by name")
    add("--max-error", "--max_error", type=error_bound, metavar="E", help="write nothing if an output is further off")
    add("--engine", choices=["mlir", "toco"], help="by default mlir, unless only toco honours a flag")
    add("--timeout", type=float, default=600, metavar="SECONDS", help="the converter's time limit (600)")
    add("--verbose", action="store_true", help="after a failure, print TensorFlow's own output")
    add("--json", action="store_true", help="print the report as JSON")
    add_switch(add, "--experimental_new_converter", help="false is --engine toco, and true --engine mlir")
    add_switch(add, "--experimental_new_quantizer", help="only true, the default, is possible")
    add_switch(add, "--enable_v1_converter", help="TF1's flags are always understood")
    add_switch(add, "--logtostderr", "--alsologtostderr", help="the same as --verbose")
    add("--v", "--verbosity", type=int, default=0, metavar="LEVEL", help="above 0, the same as --verbose")
    add_flags(parser)


def run(arguments: argparse.Namespace) -> int:
    try:
        toco = toco_flags(arguments)
        model = model_flags(arguments, toco)
        source, engine = _source(arguments, model), _engine(arguments)
        if arguments.max_error is not None and arguments.samples is None:
            raise FlagsError("--max-error needs --samples")
    except FlagsError as error:
        print_problems(error.problems, arguments.json)
        return _WRONG_CALL
    samples = None if arguments.samples is None else read_samples(arguments.samples)
    options = {"samples": samples, "max_error": arguments.max_error, "engine": engine, "timeout": arguments.timeout}
    try:
        if arguments.batch_size is not None:
            model = _with_batch(model, validate(source, model, toco, **options), arguments.batch_size)
        if arguments.dry_run:
            print_plan(validate(source, model, toco, **options), arguments.json)
            return 0
        with progress("Converting"):
            result = convert(source, model, toco, **options)
    except FlagsError as error:
        print_problems(error.problems, arguments.json)
        return _FOUND if arguments.dry_run else _WRONG_CALL
    except ConverterError as error:
        is_verbose = arguments.verbose or arguments.logtostderr or arguments.v > 0
        for line in error.log.splitlines() if is_verbose else ():
            print(escaped(line), file=sys.stderr)
        print_problems((str(error),), arguments.json)
        return _FOUND
    # Both old commands replace their output, and scripts rely on it.
    result.write(arguments.output_file, overwrite=True)
    print_result(result, arguments.output_file, arguments.json)
    return 0


def _source(arguments: argparse.Namespace, model: ModelFlags) -> str:
    given = [path for path in (arguments.model, *(arguments.sources or ())) if path]
    given = given or list(filter(None, [model.saved_model_dir]))
    if len(given) != 1:
        raise FlagsError(f"give one model to convert, not {len(given) or 'none'}")
    source: str = given[0]
    target = arguments.output_file
    if not target and not arguments.dry_run:
        raise FlagsError("give --output_file, or --dry-run")
    if target and os.path.exists(local_path(target, "a model")):
        if not os.path.isfile(target):
            raise FlagsError(f"--output_file {target} is not a regular file")
        read = [source, *(os.path.join(source, name) for name in MODEL_FILES), arguments.samples]
        read += [arguments.model_flags_file, arguments.toco_flags_file, arguments.arrays_extra_info_file]
        if any(path and os.path.exists(path) and os.path.samefile(path, target) for path in read):
            raise FlagsError(f"--output_file {target} is one of the files to be read")
    return source


def _engine(arguments: argparse.Namespace) -> Any:
    if arguments.experimental_new_quantizer is False:
        raise FlagsError("--experimental_new_quantizer cannot be false: calibration always uses the new quantiser")
    implied = {True: "mlir", False: "toco", None: None}[arguments.experimental_new_converter]
    if implied and arguments.engine not in (None, implied):
        raise FlagsError(f"--experimental_new_converter asks for the {implied} engine, and --engine for the other")
    return arguments.engine or implied


def _with_batch(model: ModelFlags, plan: Plan, size: int) -> ModelFlags:
    """Takes only names and shapes from the plan, so that validating again has the same things to note."""
    if model.variable_batch or size < 1:
        raise FlagsError("--batch_size must be above 0, and excludes --variable_batch")
    shapes = {array.name: array.shape for array in plan.model_flags.input_arrays}
    arrays = []
    for array in model.input_arrays or [InputArray(name=name) for name in shapes]:
        name = array.name or next(iter(shapes))
        if array.shape and array.shape[0] not in (-1, size):
            raise FlagsError(f"--batch_size is {size}, but input {quoted(name)} has a batch of {array.shape[0]}")
        shape = shapes.get(name)
        arrays.append(array.replace(shape=(size, *shape[1:])) if shape else array)
    if not any(array.shape for array in arrays):
        raise FlagsError("--batch_size needs an input that is known to have an axis")
    return model.replace(input_arrays=arrays)
