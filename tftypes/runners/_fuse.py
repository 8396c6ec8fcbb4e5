"""A chain of TensorFlow stages as one `tf.function`."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from tftypes._extras import require
from tftypes._files.paths import StrPath, local_path
from tftypes._frameworks import as_dtype
from tftypes._frameworks.tensorflow import import_tensorflow
from tftypes._frameworks.tensorflow_internals import is_trackable
from tftypes._specs.spec_forms import form_from_spec
from tftypes._specs.spec_of import spec_of
from tftypes._specs.tensor_spec import TensorSpec
from tftypes._stages.contracts.contract import tensor_options
from tftypes._stages.flow import Flow
from tftypes._stages.named_tensors import NamedTensors
from tftypes._stages.names import canonical, checked_names, find
from tftypes._stages.stage import Memories, StageLike
from tftypes._text import instance_text, listed
from tftypes._types.errors import Error, MismatchError
from tftypes.pipeline import GraphRunner, Pipeline, Stage
from tftypes.runners._graphs import REFERENCE_VARIABLES, specs_of
from tftypes.runners._model_stage import ModelStage, Part


class FusedRunner(ModelStage):
    """What `fuse` gives: a `GraphRunner` that runs one `tf.function`, and can save it. Only `fuse` makes one."""

    __module__ = "tftypes.runners"

    def __init__(
        self, pipeline: Pipeline, inputs: Mapping[str, TensorSpec], name: str, autobind: bool, keep_unused: bool
    ) -> None:
        tf = import_tensorflow("fuse")
        function = _traceable(tf, pipeline, inputs)
        concrete = function.get_concrete_function()
        traced = specs_of(concrete.structured_outputs)
        declared = pipeline.signature.outputs or {}
        outputs = {fetch: _merged(declared.get(fetch), spec) for fetch, spec in traced.items()}
        fetches = list(outputs)

        def run(*tensors: Any) -> tuple[Any, ...]:
            results = concrete(*tensors)
            return tuple([results[fetch] for fetch in fetches])

        # A SavedModel keeps only the variables, tables and assets that its root can reach.
        root = tf.Module()
        models = [getattr(stage, "_model", None) for stage in pipeline.stages]
        owners = [getattr(model, "__self__", model) for model in models]
        root.models = [owner for owner in owners if is_trackable(owner)]
        root.captured = list(concrete.variables)
        root.serve = function
        part = Part(inputs, outputs, run)
        super().__init__(name, part, "tensorflow", None, autobind, keep_unused, model=root, on_close=pipeline.close)

    @property
    def function(self) -> Any:
        """The `tf.function`. It takes the feeds in order, and gives a dict of the fetches."""
        return self._root().serve

    def save(self, path: StrPath, *, overwrite: bool = False) -> None:
        """Write one SavedModel, whole or not at all, whose `serving_default` signature has the feeds and fetches.

        Args:
            path: The folder to make.
            overwrite: Whether to replace a SavedModel that is there. A folder with other files is never replaced.
        """
        require("files", "saving a fused stage")
        from tftypes._tf_graphs.folder import new_model_folder

        root = self._root()
        library = root.serve.get_concrete_function().graph.as_graph_def().library
        unsaved = [name for function in library.function for name in _reference_variables(function)]
        if unsaved:
            raise Error(
                f"cannot save {self._title}: TensorFlow would lose the TF1 reference variables {listed(unsaved)}"
            )
        with new_model_folder(Path(local_path(path, "a model")), overwrite) as folder:
            import_tensorflow("fuse").saved_model.save(root, str(folder), signatures=root.serve.get_concrete_function())

    def _root(self) -> Any:
        root = self._model
        if root is None:
            raise self._closed_error()
        return root


def fuse(
    first: StageLike,
    /,
    *rest: StageLike,
    inputs: Mapping[str, TensorSpec] | None = None,
    name: str = "fused",
    autobind: bool = True,
    keep_unused: bool = False,
) -> FusedRunner:
    """Trace a pipeline, or stages in order, into one stage that runs one `tf.function`.

    Its Python functions run once, now, and must use TensorFlow's operations only. Its memories serve its own `recall`s
    and show nothing afterwards. Closing the fused stage closes the stages that it was made of.

    Args:
        first: A pipeline, or the first stage.
        rest: More stages.
        inputs: Specs for the feeds whose annotations do not give one dtype, or to fix sizes.
        name: What messages call the stage.
        autobind: Whether a single entry binds to a single feed whatever its name.
        keep_unused: Whether to pass on the entries that are not feeds.

    Raises:
        MismatchError: A stage needs another framework's tensors, or the dtype of a feed is not known.
    """
    if inputs is not None and not isinstance(inputs, Mapping):
        raise Error(f"inputs must map the feeds' names to specs, and cannot be {instance_text(type(inputs))}")
    pipeline = Pipeline(first, *rest)
    for stage in pipeline.stages:
        for feed in stage._contract.feeds if isinstance(stage, GraphRunner) else ():
            if feed.framework not in ("", "tensorflow"):
                raise MismatchError(f"cannot fuse {stage._title}: it takes {feed.name!r} as a {feed.framework} tensor")
    if inputs:
        pipeline = Pipeline(_declaring(inputs, pipeline), pipeline)
    specs = _required_inputs(pipeline)
    for key, spec in specs.items():
        options = tensor_options(form_from_spec(spec))
        if not options or options[0].dtype.only_name is None:
            raise MismatchError(f"cannot fuse without one dtype for {key!r}: annotate it, or give its spec in inputs")
    if not specs and not isinstance(pipeline.stages[0], GraphRunner):
        raise MismatchError(f"cannot fuse without knowing what {pipeline.stages[0]._title} takes: give inputs")
    return FusedRunner(pipeline, specs, name, autobind, keep_unused)


def _required_inputs(pipeline: Pipeline) -> dict[str, Any]:
    """A feed with a default is traced with that default."""
    optional = pipeline._flow().optional_inputs
    return {name: spec for name, spec in pipeline.signature.inputs.items() if name not in optional}


def _declaring(inputs: Mapping[str, TensorSpec], pipeline: Pipeline) -> Stage:
    """A stage that passes the pipeline's inputs on and has these specs, so that composing checks and carries them."""
    checked_names(list(inputs), "the inputs")
    own = _required_inputs(pipeline)
    rest = {} if len(own) == len(inputs) == 1 else {name: spec for name, spec in own.items() if not find(name, inputs)}
    return _Inputs({**{name: spec_of(spec) for name, spec in inputs.items()}, **rest})


class _Inputs(Stage):
    def __init__(self, specs: Mapping[str, Any]) -> None:
        super().__init__("inputs")
        self._specs = specs

    def _connect(self, flow: Flow) -> None:
        flow.declare({name: form_from_spec(spec) for name, spec in self._specs.items()}, "the inputs given to fuse")

    def _run(self, entries: dict[str, Any], memories: Memories) -> dict[str, Any]:
        return entries


def _traceable(tf: Any, pipeline: Pipeline, inputs: Mapping[str, TensorSpec]) -> Any:
    """The pipeline as a `tf.function` of its inputs, in order."""
    # A SavedModel's signature takes its keys from the specs' names, which must be fit to name a placeholder.
    keys = [re.sub(r"[^A-Za-z0-9_./-]", "_", canonical(name)) for name in inputs]
    if len(set(keys)) < len(keys):
        raise MismatchError(f"cannot fuse: TensorFlow would spell two of {listed(inputs)} alike; rename one")
    specs = [
        tf.TensorSpec(None if spec.shape.rank is None else spec.shape.as_list(), as_dtype(spec.dtype).name, key)
        for key, spec in zip(keys, inputs.values(), strict=True)
    ]

    def fused(*tensors: Any) -> dict[str, Any]:
        # Memories of the trace's own, so that symbolic tensors are not left where users look.
        memories: Memories = {memory: NamedTensors() for memory in pipeline._memories}
        results = pipeline._run(dict(zip(inputs, tensors, strict=True)), memories)
        return {name: tf.convert_to_tensor(value) for name, value in results.items()}

    return tf.function(fused, input_signature=specs, autograph=False)


def _merged(declared: Any, traced: TensorSpec) -> Any:
    """Annotations know the axes' names, and the trace may know more sizes."""
    return declared.merge_with(traced) if isinstance(declared, TensorSpec) else traced


def _reference_variables(function: Any) -> list[str]:
    """The TF1 reference variables that a FunctionDef's results depend on. Pruning leaves unused ones behind."""
    unreached = {node.name: node for node in function.node_def}
    tensors, found = [*function.ret.values(), *function.control_ret.values()], []
    while tensors:
        node = unreached.pop(tensors.pop().removeprefix("^").partition(":")[0], None)
        if node is not None:
            tensors += node.input
            found += [node.name] if node.op in REFERENCE_VARIABLES else []
    return found
