"""Stages that run SavedModels."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from tftypes._extras import require
from tftypes._files.paths import StrPath
from tftypes._frameworks.tensorflow import import_tensorflow
from tftypes._objects.calls.parameters import keyword_for
from tftypes._runtime.signatures import DEFAULT_SIGNATURE, chosen_signature
from tftypes._specs.spec_of import spec_of
from tftypes._stages.names import given_names
from tftypes._types.errors import BadValueError, FormatError, MismatchError
from tftypes.pipeline import GraphRunner
from tftypes.runners._download import DEFAULT_TIMEOUT, SourceError
from tftypes.runners._graphs import load_failures, pruned
from tftypes.runners._model_stage import ModelStage, Names, Part, Shapes, key_for, keys_for
from tftypes.runners._sources import SAVED_MODEL, Source, located


class _TensorNames(NamedTuple):
    """For each key of a signature, its tensor in the graph."""

    inputs: dict[str, str]
    outputs: dict[str, str]

    @property
    def is_dense(self) -> bool:
        """Whether each key stands for one tensor. One that does not stands for itself."""
        return all(tensor != key or ":" in key for side in self for key, tensor in side.items())

    def has(self, feeds: Sequence[str] | None, fetches: Sequence[str] | None) -> bool:
        sides = ((feeds, self.inputs), (fetches, self.outputs))
        return all(key_for(name, keys) is not None for names, keys in sides for name in names or ())


def from_saved_model(
    source: Source,
    *,
    feeds: Names = None,
    fetches: Names = None,
    shapes: Shapes = None,
    signature: str | None = None,
    tags: str | Iterable[str] | None = None,
    name: str | None = None,
    autobind: bool = True,
    keep_unused: bool = False,
    sha256: str | None = None,
    cache_dir: StrPath | None = None,
    timeout: float = DEFAULT_TIMEOUT,
) -> GraphRunner:
    """A stage that runs a TF1 or TF2 SavedModel, on TensorFlow's tensors.

    A SavedModel is a program that can read and write files: load only models that you trust.

    The module describes the arguments that are not listed here.

    Args:
        source: A path, URI or bytes. In an archive, the folder `#member` or else the first with a `saved_model.pb`.
        feeds: Signature keys or tensor names. A TF1 model can be fed at any tensor. By default, all the inputs.
        fetches: Signature keys or tensor names. A TF1 model gives any tensor. By default, the signature's outputs.
        signature: The signature's key. By default `serving_default`, the only one, or the one that has the names.
        tags: Which graph to load, as `["serve", "gpu"]` or `"serve,gpu"`. Needed only if there are several.

    Raises:
        SourceError: The model cannot be found or downloaded.
        FormatError: It is damaged, or is not a SavedModel.
        MismatchError: It lacks the tags, the signature or one of the names.
    """
    require("tensorflow", "from_saved_model")
    require("files", "from_saved_model")
    from tftypes._tf_graphs.meta_graph import read_model

    feeds, fetches = given_names(feeds, "feeds"), given_names(fetches, "fetches")
    with located(source, SAVED_MODEL, sha256, cache_dir, timeout) as folder:
        assert isinstance(folder.content, Path)
        try:
            described = read_model(folder.content, tags)
        except (FormatError, FileNotFoundError, BadValueError) as error:
            is_missing, is_tags = isinstance(error, FileNotFoundError), isinstance(error, BadValueError)
            kind = SourceError if is_missing else MismatchError if is_tags else FormatError
            # A short path may also be a part of the message's words.
            raise kind(str(error).replace(str(folder.content), folder.label, 1)) from None
        signatures = {key: _tensor_names(described.definitions[key]) for key in described.signatures}
        is_tf1 = described.object_graph is None
        key = _choose(signatures, signature, feeds, fetches, folder.label, needed=not (is_tf1 and fetches))
        tf = import_tensorflow("from_saved_model")
        try:
            loaded = tf.saved_model.load(str(described.path), tags=list(described.tags))
        except load_failures(tf) as error:
            raise FormatError(f"TensorFlow cannot load {folder.label}: {error}") from None
        names = signatures.get(key, _TensorNames({}, {}))
        # A TF1 signature is a part of the graph like any other, unless it has sparse or ragged tensors.
        if is_tf1 and (names.is_dense or not names.has(feeds, fetches)):
            if feeds is None and fetches is None:
                feeds = list(names.inputs)
            part = pruned(loaded, feeds, list(names.outputs) if fetches is None else fetches, folder.label, *names)
        else:
            part = _signature_part(loaded.signatures[key], names, feeds, fetches, folder.label)
        # The model may read its assets at any time, so what was unpacked stays until the stage is closed.
        remove_unpacked = folder.scratch.pop_all().close
    name = name or folder.name or "saved_model"
    return ModelStage(name, part, "tensorflow", shapes, autobind, keep_unused, model=loaded, on_close=remove_unpacked)


def _tensor_names(definition: Any) -> _TensorNames:
    from tftypes._tf_graphs.structures import flat_inputs

    # A sparse or ragged input is fed as its dense parts. Neither those nor such an output is one named tensor.
    inputs = {key: definition.inputs[key].name if key in definition.inputs else key for key in flat_inputs(definition)}
    return _TensorNames(inputs, {key: definition.outputs[key].name or key for key in sorted(definition.outputs)})


def _choose(
    signatures: Mapping[str, _TensorNames],
    wanted: str | None,
    feeds: Sequence[str] | None,
    fetches: Sequence[str] | None,
    label: str,
    needed: bool,
) -> str:
    """The signature's key. It is empty if none is evident and none is needed."""
    fitting = [key for key, names in signatures.items() if wanted is None and names.has(feeds, fetches)] or signatures
    if not needed and wanted is None and DEFAULT_SIGNATURE not in fitting and len(fitting) != 1:
        return ""
    key = chosen_signature(fitting, wanted, label)
    if key is None:
        raise MismatchError(f"{label} has no signature: save it with one, or for a TF1 model list the fetches")
    return key


def _signature_part(
    function: Any, names: _TensorNames, feeds: Sequence[str] | None, fetches: Sequence[str] | None, label: str
) -> Part:
    inputs, outputs = keys_for(feeds, names.inputs, "input", label), keys_for(fetches, names.outputs, "output", label)
    parameters = function.structured_input_signature[1]
    inputs = {name: key if key in parameters else keyword_for(key) for name, key in inputs.items()}
    input_keys, output_keys = list(inputs.values()), list(outputs.values())

    def run(*tensors: Any) -> tuple[Any, ...]:
        results = function(**dict(zip(input_keys, tensors, strict=True)))
        return tuple([results[key] for key in output_keys])

    def specs(keys: Mapping[str, str], natives: Mapping[str, Any]) -> dict[str, Any]:
        return {name: spec_of(natives[key]) for name, key in keys.items()}

    return Part(specs(inputs, parameters), specs(outputs, function.structured_outputs), run)
