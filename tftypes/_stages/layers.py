"""Which layer of a torch or Keras model an error came from. It is read off the traceback, so no call pays for it."""

import itertools
import traceback
from collections.abc import Iterator
from types import FrameType
from typing import Any

from tftypes._frameworks.base import loaded
from tftypes._frameworks.torch_internals import CHILDREN, COMPILED_CHILD, uncompiled
from tftypes._text import escaped

_DEEPEST_CONTAINER = 3


def note_the_layer(error: BaseException) -> None:
    """Add a note such as `in layer 'blocks.1.attn' (Attention) of Encoder`, where the error has just been caught."""
    assert error.__traceback__ is not None
    catcher = error.__traceback__.tb_frame
    running = _running_layers(error, catcher)
    # Keras cuts its own frames out of a traceback, but the error that it rewords still has them.
    earlier, seen = error, {id(error)}
    while running and earlier.__suppress_context__ and earlier.__context__ and id(earlier.__context__) not in seen:
        earlier = earlier.__context__
        seen.add(id(earlier))
        deeper = _running_layers(earlier, catcher)
        if list(deeper)[: len(running)] == list(running):
            running = deeper
    # A wrapper that `torch.compile` or a Keras `Sequential` puts around its layers is no part of their names.
    layers = [layer for layer in running.values() if not _is_wrapper(layer, running)]
    if len(layers) < 2:
        return
    path = ".".join(_name_in(outer, inner) for outer, inner in itertools.pairwise(layers))
    note = escaped(f"in layer {path!r} ({type(layers[-1]).__name__}) of {type(layers[0]).__name__}")
    if note not in getattr(error, "__notes__", ()):
        error.add_note(note)


def _running_layers(error: BaseException, catcher: FrameType) -> dict[int, Any]:
    """By id, the layers whose methods were running, the outermost first."""
    kinds = loaded("keras", "Layer"), loaded("torch.nn", "Module")
    owners = map(_owner, _frames(error, catcher))
    return {id(owner): owner for owner in owners if issubclass(type(owner), kinds)}


def _frames(error: BaseException, catcher: FrameType) -> Iterator[FrameType]:
    """The traceback's frames in order, with any callers that were cut out of it."""
    seen = {catcher}
    for listed, _ in traceback.walk_tb(error.__traceback__):
        callers = []
        frame: FrameType | None = listed
        while frame is not None and frame not in seen:
            callers.append(frame)
            frame = frame.f_back
        seen.update(callers)
        yield from reversed(callers)


def _owner(frame: FrameType) -> Any:
    """The instance that a method was called on. Its decorator has that first among its `*args`."""
    if frame.f_code.co_varnames[:1] == ("self",):
        return frame.f_locals.get("self")
    arguments = frame.f_locals.get("args") if frame.f_code.co_varnames[:1] == ("args",) else None
    return arguments[0] if type(arguments) is tuple and arguments else None


def _is_wrapper(layer: Any, running: dict[int, Any]) -> bool:
    is_compiled = uncompiled(layer) is not layer
    return is_compiled or any(getattr(other, "_functional", None) is layer for other in running.values())


def _name_in(outer: Any, inner: Any) -> str:
    """As `named_modules` has it. In Keras, the attribute that holds the layer, or failing that the layer's name."""
    if isinstance(outer, loaded("keras", "Layer")):
        public = {name: value for name, value in vars(outer).items() if not name.startswith("_")}
        places = _places({**vars(outer).get(CHILDREN, {}), **public}, _DEEPEST_CONTAINER)
    else:
        places = outer.named_modules() if CHILDREN in vars(outer) else iter(())  # Its constructor may have failed.
    found = next((path for path, layer in places if layer is inner and not path.startswith("_torch_")), None)
    if found is None:
        return str(vars(inner).get("name") or f"<{type(inner).__name__}>")
    return str(found).replace(f".{COMPILED_CHILD}", "")


def _places(container: Any, depth: int) -> Iterator[tuple[str, Any]]:
    for key, value in container.items() if isinstance(container, dict) else enumerate(container):
        yield str(key), value
        if depth and isinstance(value, dict | list | tuple):
            yield from ((f"{key}.{path}", inner) for path, inner in _places(value, depth - 1))
