"""Stages that run Keras's own files."""

import importlib
import itertools
import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from tftypes._extras import require
from tftypes._files.paths import StrPath
from tftypes._files.scratch import temporary_folder
from tftypes._specs.tensor_spec import TensorSpec
from tftypes._stages.contracts.results import DEFAULT_FETCH, unpacked
from tftypes._stages.names import given_names
from tftypes._text import shortened
from tftypes._types.errors import FormatError
from tftypes.pipeline import GraphRunner
from tftypes.runners._download import DEFAULT_TIMEOUT
from tftypes.runners._model_stage import ModelStage, Names, Part, Shapes, keys_for
from tftypes.runners._sources import KERAS, Located, Source, located, what_it_is

_SUFFIXES = {b"PK\x03\x04": ".keras", b"\x89HDF": ".h5"}
_HEAD_BYTES = 1024
_ANY_TENSOR = TensorSpec(None, None)


def from_keras(
    source: Source,
    *,
    feeds: Names = None,
    fetches: Names = None,
    shapes: Shapes = None,
    custom_objects: Mapping[str, Any] | None = None,
    name: str | None = None,
    autobind: bool = True,
    keep_unused: bool = False,
    sha256: str | None = None,
    cache_dir: StrPath | None = None,
    timeout: float = DEFAULT_TIMEOUT,
) -> GraphRunner:
    """A stage that runs a `.keras` file or folder, or a whole model in an `.h5` file, on numpy arrays.

    Keras loads it in its safe mode, on whichever backend it is set to.

    The module describes the arguments that are not listed here.

    Args:
        source: A path, URI or bytes. In an archive, `#member` or else the first `.keras` or `.h5` file.
        feeds: All the inputs, by their keys or their layers' names. A subclassed model has one, `inputs`.
        fetches: The outputs to give, named in the same way. By default all, or for a subclassed model `output`.
        custom_objects: The classes and functions of your own that the model names, unless they are registered.

    Raises:
        SourceError: The model cannot be found or downloaded.
        FormatError: It is damaged, or is not a model that Keras can load.
        MismatchError: It lacks one of the names.
    """
    require("tensorflow", "from_keras", "keras")
    feeds, fetches = given_names(feeds, "feeds"), given_names(fetches, "fetches")
    with located(source, KERAS, sha256, cache_dir, timeout) as file:
        model = _loaded(file, custom_objects)
    name = name or file.name or "keras"
    if getattr(model, "inputs", None):
        part = _wired_part(model, feeds, fetches, file.label)
    else:
        part = _subclassed_part(model, feeds, fetches or (DEFAULT_FETCH,), name)
    return ModelStage(name, part, "numpy", shapes, autobind, keep_unused)


def _loaded(file: Located, custom_objects: Mapping[str, Any] | None) -> Any:
    path = _loadable_path(file)
    keras = importlib.import_module("keras")
    try:
        return keras.saving.load_model(str(path.absolute()), dict(custom_objects or {}), compile=False)
    except Exception as error:  # Its errors have no common base.
        raise FormatError(f"Keras cannot load {file.label}: {_cause(error)}") from None


def _loadable_path(file: Located) -> Path:
    """Keras takes only a path, and tells a file's format by its ending."""
    if isinstance(file.content, Path) and file.content.is_dir():
        return file.content
    content = file.scratch.enter_context(file.content.open("rb")) if isinstance(file.content, Path) else file.content
    content.seek(0)
    head = content.read(_HEAD_BYTES)
    suffix = _SUFFIXES.get(head[:4])
    if suffix is None:
        raise FormatError(f"{file.label} is not a Keras model{what_it_is(head)}")
    if file.origin is not None and file.origin.suffix == suffix:
        return file.origin
    path = file.scratch.enter_context(temporary_folder("keras")) / f"model{suffix}"
    content.seek(0)
    with path.open("wb") as copy:
        shutil.copyfileobj(content, copy)
    return path


def _cause(error: BaseException) -> str:
    """Each enclosing layer wraps the error in one that quotes its whole config."""
    while isinstance(error, TypeError) and isinstance(error.__context__, TypeError):
        error = error.__context__
    return shortened(" ".join(str(error).split()))


def _wired_part(model: Any, feeds: Sequence[str] | None, fetches: Sequence[str] | None, label: str) -> Part:
    """A functional or sequential model, which knows its inputs and outputs."""
    keras = importlib.import_module("keras")
    if isinstance(model, keras.Sequential):
        given = model.inputs[0] if len(model.inputs) == 1 else model.inputs
        results, layers = model.outputs, [model.layers[-1].name] * len(model.outputs)
    else:
        given, results, layers = model.input, model.output, model.output_names
    taken = _named(keras.tree.flatten_with_path(given), [one.name for one in keras.tree.flatten(given)])
    made = _named(keras.tree.flatten_with_path(results), layers)
    inputs = keys_for(feeds, _as_written(keras.tree.pack_sequence_as(given, list(taken))), "input", label)
    outputs = keys_for(fetches, _as_written(keras.tree.pack_sequence_as(results, list(made))), "output", label)
    order = [list(inputs.values()).index(key) for key in taken]

    def run(*arrays: Any) -> tuple[Any, ...]:
        tensors = keras.tree.pack_sequence_as(given, [arrays[position] for position in order])
        values = dict(zip(made, keras.tree.flatten(model(tensors, training=False)), strict=True))
        return tuple([keras.ops.convert_to_numpy(values[key]) for key in outputs.values()])

    return Part(
        {feed: _spec(taken[key]) for feed, key in inputs.items()},
        {fetch: _spec(made[key]) for fetch, key in outputs.items()},
        run,
    )


def _subclassed_part(model: Any, feeds: Sequence[str] | None, fetches: Sequence[str], name: str) -> Part:
    """Its file says nothing of what it takes or gives. Several feeds reach it as a dict."""
    keras = importlib.import_module("keras")
    names = feeds or ("inputs",)

    def run(*arrays: Any) -> tuple[Any, ...]:
        result = model(arrays[0] if len(names) == 1 else dict(zip(names, arrays, strict=True)), training=False)
        return tuple(map(keras.ops.convert_to_numpy, unpacked(result, tuple(fetches), name).values()))

    return Part(dict.fromkeys(names, _ANY_TENSOR), dict.fromkeys(fetches, _ANY_TENSOR), run)


def _named(tensors: Sequence[tuple[Any, Any]], layers: Sequence[str]) -> dict[str, Any]:
    """Each tensor under the keys that lead to it, or else under its layer's name, which is numbered if it repeats."""
    named: dict[str, Any] = {}
    for at, ((path, tensor), layer) in enumerate(zip(tensors, layers, strict=True)):
        keys = "/".join(map(str, itertools.dropwhile(lambda step: isinstance(step, int), path)))
        named[keys or (f"{layer}:{layers[:at].count(layer)}" if layer in named else layer)] = tensor
    return named


def _as_written(names: Any) -> dict[str, str]:
    """A nest's names in the order of its dicts, whose keys Keras would sort. Each stands for itself."""
    if isinstance(names, str):
        return {names: names}
    parts = names.values() if isinstance(names, Mapping) else names
    return {name: name for part in parts for name in _as_written(part)}


def _spec(tensor: Any) -> TensorSpec | None:
    return None if tensor.sparse or getattr(tensor, "ragged", False) else TensorSpec(tensor.shape, tensor.dtype)
