"""What the JSON of a Keras model says: its layers, how they are wired, and its inputs. No class in it is looked up."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

from tftypes._formats.model_file import UNRECORDED, Interface, Port, Step
from tftypes._specs.tensor_spec import RaggedTensorSpec, SparseTensorSpec, TensorSpec
from tftypes._types.dtype_table import BY_NAME

# These differ between two builds of one model.
_INCIDENTAL = ("name", "shared_object_id")
_NOT_FOLLOWED = -1
_KEEP_SHAPE = (
    "Activation", "Softmax", "Dropout", "ReLU", "LeakyReLU", "PReLU", "ELU", "Rescaling", "BatchNormalization",
    "LayerNormalization", "UnitNormalization",
)  # fmt: skip


class Layer(NamedTuple):
    """`folder` is where Keras 3 keeps its weights, relative to its model's. An operation has none."""

    name: str
    kind: str
    folder: str | None
    entry: dict[str, Any]

    @property
    def settings(self) -> dict[str, Any]:
        return dict(self.entry.get("config") or {})

    @property
    def layers(self) -> list["Layer"]:
        """Those of a functional or sequential model."""
        entries = self.entry.get("config")
        entries = entries.get("layers") if isinstance(entries, dict) else entries  # Before Keras 2.2, a bare list.
        if not isinstance(entries, list) or not all(isinstance(one, dict) and "class_name" in one for one in entries):
            return []
        found = []
        counts: Counter[str] = Counter()
        for entry in entries:
            kind, stem = str(entry["class_name"]), _snake_case(entry["class_name"])
            folder = None
            if ".ops." not in f"{entry.get('module')}.":
                folder = f"layers/{stem}_{counts[stem]}" if counts[stem] else f"layers/{stem}"
                counts[stem] += 1
            found.append(Layer(str(entry.get("name") or entry["config"].get("name") or stem), kind, folder, entry))
        return found


def model_in(text: str | bytes) -> Layer:
    entry = json.loads(text)
    return Layer("", str(entry["class_name"]), "", entry)


def interface_of(model: Layer) -> Interface | None:
    """None for a subclassed model, whose `call` may take anything."""
    layers = model.layers
    by_name = {layer.name: layer for layer in layers}
    wiring = model.entry["config"] if isinstance(model.entry.get("config"), dict) else {}
    if layers and "input_layers" in wiring:
        inputs, outputs = (list(_ends(wiring[key])) for key in ("input_layers", "output_layers"))
        return Interface(
            {key: _input(by_name[name]) for key, name in inputs},
            {key: _output(by_name[name]) for key, name in outputs},
            *(not _is_dict(wiring[key]) for key in ("input_layers", "output_layers")),
        )
    if model.kind != "Sequential" or not layers or (first := _input(layers[0])) is UNRECORDED:
        return None
    return Interface({layers[0].name: first}, {layers[-1].name: _last_output(layers, first)}, True, True)


def steps_of(model: Layer) -> list[Step]:
    """Each layer comes after those inside it, and the model itself last."""
    steps: list[Step] = []

    def add(layer: Layer, path: str, sources: tuple[int, ...], extra: dict[str, Any]) -> int:
        places: dict[str, int] = {}
        for inner in layer.layers:
            calls = inner.entry.get("inbound_nodes")
            fed = (
                list(places.values())[-1:] if calls is None else [places[one] for one in _texts(calls) if one in places]
            )
            arguments = {} if calls is None else {"call": _plain(calls, places)}
            places[inner.name] = add(inner, f"{path}/{inner.name}".lstrip("/"), tuple(fed), arguments)
        settings = layer.entry["config"] if isinstance(layer.entry.get("config"), dict) else {}
        ends = tuple(places[name] for _, name in _ends(settings.get("output_layers", [])) if name in places)
        texts = {key: json.dumps(value, sort_keys=True) for key, value in (_plain(settings, {}) | extra).items()}
        steps.append(Step(path or "the model", layer.kind, sources + (ends or tuple(places.values())[-1:]), texts))
        return len(steps) - 1

    add(model, "", (), {})
    return steps


def _snake_case(name: str) -> str:
    """As Keras spells a class in its files: `Conv2DTranspose` is `conv2d_transpose`."""
    return re.sub(r"(?<=.)(?=[A-Z][a-z])|(?<=[a-z])(?=[A-Z])", "_", re.sub(r"\W", "", name)).lower()


def _is_dict(nest: Any) -> bool:
    return isinstance(nest, dict) and nest.get("class_name") != "__tuple__"


def _ends(nest: Any, key: str | None = None) -> Iterator[tuple[str, str]]:
    """For each input or output: what to call it, and its layer. An end is `[layer, call, position]`."""
    if isinstance(nest, dict) and nest.get("class_name") == "__tuple__":
        yield from _ends(nest["config"]["value"], key)
    elif isinstance(nest, dict):
        for name, inner in nest.items():
            yield from _ends(inner, name if key is None else f"{key}/{name}")
    elif nest and isinstance(nest[0], str):
        yield key or nest[0] + "".join(f":{number}" for number in nest[1:3] if any(nest[1:3])), nest[0]
    else:
        for at, inner in enumerate(nest):
            yield from _ends(inner, key and f"{key}/{at}")


def _input(layer: Layer) -> Port:
    settings = layer.settings
    shape = _sizes(settings.get("batch_shape", settings.get("batch_input_shape")))
    if shape is None:
        return UNRECORDED
    kind = SparseTensorSpec if settings.get("sparse") else RaggedTensorSpec if settings.get("ragged") else TensorSpec
    return Port(kind(shape, _dtype(settings.get("dtype") or "float32")), None, bool(settings.get("optional")))


def _last_output(layers: list[Layer], first: Port) -> Port:
    """A legacy file has no layer's input but the first, so the shape is followed through the usual end of a stack."""
    shape = first.spec.shape.as_list()
    batch = shape[:1]
    for layer in layers[:-1]:
        if layer.kind == "Flatten" or (layer.kind.startswith("Global") and not layer.settings.get("keepdims")):
            shape = [*batch, _NOT_FOLLOWED]
        elif layer.kind == "Dense" and shape:
            shape = [*shape[:-1], layer.settings["units"]]
        elif layer.kind not in ("InputLayer", *_KEEP_SHAPE):
            shape = []
    if layers[-1].kind == "Dense" and shape:
        shape[-1] = None  # It is replaced.
    return _output(layers[-1], _sizes(shape))


def _output(layer: Layer, followed: list[int | None] | None = None) -> Port:
    """The file has no outputs. For the usual last layers they follow from the input, which it does have."""
    calls = layer.entry.get("inbound_nodes")
    shape = _sizes((layer.entry.get("build_config") or {}).get("input_shape")) or followed
    if calls:
        given = calls[0].get("args", [None])[:1] if len(calls) == 1 and isinstance(calls[0], dict) else []
        shape = _sizes(given[0]["config"].get("shape")) if given and isinstance(given[0], dict) else None
    if not shape or layer.entry.get("registered_name") or layer.kind not in ("Dense", *_KEEP_SHAPE):
        return UNRECORDED
    last = layer.settings["units"] if layer.kind == "Dense" else shape[-1]
    return Port(TensorSpec([*shape[:-1], last], _dtype(layer.settings.get("dtype"))))


def _sizes(shape: Any) -> list[int | None] | None:
    if isinstance(shape, dict):  # Keras 2 marks a tuple.
        shape = shape.get("items")
    is_shape = isinstance(shape, list) and all(size is None or (type(size) is int and size >= 0) for size in shape)
    return shape if is_shape else None


def _dtype(policy: Any) -> Any:
    """The one that a policy computes in, or None."""
    name = policy["config"].get("name") if isinstance(policy, dict) else policy
    return BY_NAME.get(str(name).rpartition("_from_")[2].removeprefix("mixed_"))


def _texts(nest: Any) -> Iterator[str]:
    if isinstance(nest, str):
        yield nest
    elif isinstance(nest, dict | list):
        for inner in nest.get("keras_history", nest.values()) if isinstance(nest, dict) else nest:
            yield from _texts(inner)


def _plain(nest: Any, places: dict[str, int]) -> Any:
    """Without what is incidental, or the names of the layers that it refers to, which a step has as sources."""
    if isinstance(nest, list):
        is_reference = len(nest) >= 3 and isinstance(nest[0], str) and nest[0] in places
        return ["layer" if is_reference and not at else _plain(one, places) for at, one in enumerate(nest)]
    if not isinstance(nest, dict):
        return nest
    if "keras_history" in nest:  # A tensor's shape and dtype follow from the layers before it.
        return _plain(nest["keras_history"], places)
    if "Policy" in str(nest.get("class_name")):
        return nest["config"].get("name") or nest["config"]
    return {
        key: _plain(value, places)
        for key, value in nest.items()
        if key not in _INCIDENTAL and not _is_wiring(key, value)
    }


def _is_wiring(key: str, value: Any) -> bool:
    """Steps hold it in their own way."""
    return key in ("layers", "input_layers", "output_layers") and isinstance(value, list | dict)
