"""A stage whose contract comes from a model, not from annotations."""

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any, NamedTuple

from tftypes._specs.spec_forms import form_from_spec
from tftypes._stages.contracts.contract import Contract, Feed, tensor_options
from tftypes._stages.names import find
from tftypes._text import listed, suggestion
from tftypes._types.errors import Error, MismatchError
from tftypes.pipeline import GraphRunner

Names = str | Sequence[str] | None
Shapes = Mapping[str, Any] | None


class Part(NamedTuple):
    """What a stage runs of a model. `function` takes the feeds in order, and gives a tuple of the fetches."""

    inputs: Mapping[str, Any]  # Specs.
    outputs: Mapping[str, Any]
    function: Callable[..., tuple[Any, ...]]


class ModelStage(GraphRunner):
    """Runs a part on the tensors of one framework. Its results are not checked: the runtime is the authority."""

    def __init__(
        self,
        name: str,
        part: Part,
        framework: str,
        shapes: Shapes,
        autobind: bool,
        keep_unused: bool,
        *,
        quantized: Collection[str] = (),
        model: Any = None,
        on_close: Callable[[], object] | None = None,
    ) -> None:
        forms = {feed: form_from_spec(spec) for feed, spec in part.inputs.items()}
        feeds = [
            Feed(feed, form, framework if tensor_options(form) else "", takes_reals=feed in quantized)
            for feed, form in forms.items()
        ]
        contract = Contract(feeds, {fetch: form_from_spec(spec) for fetch, spec in part.outputs.items()})
        self._set_up(name, contract, part.function, shapes, autobind, keep_unused, on_close)
        self._model = model

    def __reduce__(self) -> tuple[Any, ...]:
        raise Error(f"{self._title} holds a loaded model, which cannot be pickled: load it in each process")


def check_threads(num_threads: int | None) -> None:
    if num_threads is not None and not (isinstance(num_threads, int) and num_threads >= 1):
        raise Error(f"num_threads must be a positive integer, not {num_threads!r}")


def key_for(name: str, tensor_names: Mapping[str, str]) -> str | None:
    """The key in a signature for one of its keys or for a tensor's name. A key that is spelt the same wins."""
    if name in tensor_names:
        return name
    keys = {tensor: key for key, tensor in tensor_names.items()}
    tensor = find(name, keys)
    return find(name, tensor_names) if tensor is None else keys[tensor]


def keys_for(names: Sequence[str] | None, tensor_names: Mapping[str, str], role: str, label: str) -> dict[str, str]:
    """Each of a stage's names with its key in the signature. `role` is `input` or `output`."""
    keys = {}
    for name in tensor_names if names is None else names:
        key = key_for(name, tensor_names)
        if key is None:
            near = suggestion(name, [*tensor_names, *tensor_names.values()])
            raise MismatchError(f"{label} has no {role} {name!r}; it has {listed(tensor_names)}{near}")
        keys[name] = key
    if role == "input" and sorted(keys.values()) != sorted(tensor_names):
        raise MismatchError(f"{label} needs one feed for each of {listed(tensor_names)}, not {listed(keys)}")
    return keys
