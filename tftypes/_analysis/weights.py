"""`--weights`: what torch's `load_state_dict` would refuse, given a model and the shapes in a file.

As in torch, each module answers for the names that start with its path. What cannot be decided is said, as a note among
the unfinished, and is never a finding.
"""

from collections import defaultdict
from collections.abc import Mapping

from tftypes._analysis.findings import Finding, Note, Place
from tftypes._analysis.interpreter import Interpreter
from tftypes._analysis.interpreter.frames import Origin
from tftypes._analysis.models.torch.nn import members
from tftypes._analysis.models.torch.nn.module import ADAPTS_STATE, COMPILED, Module
from tftypes._analysis.models.torch.nn.parameters import UNINITIALIZED
from tftypes._analysis.shapes import has_rank
from tftypes._analysis.values import Either, Gap, Instance, Tensor, Unknown, Value
from tftypes._analysis.values.describing import describe
from tftypes._renames import changed_prefixes, transpose_hint
from tftypes._sizes import shape_text
from tftypes._text import counted, listed
from tftypes._types.errors import Error

Shapes = Mapping[str, tuple[int, ...]]

_CODE = "tensor-shape"
_MAX_DEPTH = 100
_EXTRA_STATE = "_extra_state"
_WRAPPED = "_orig_mod."
# A batch or instance norm makes up this buffer when a file lacks it.
_COUNTER = "num_batches_tracked"
# What the layers of torch note of their sizes. Code that ties or resizes weights assigns these, and never a module.
_SIZES = ("in_features", "out_features", "in_channels", "out_channels", "num_embeddings", "embedding_dim")


def check_weights(machine: Interpreter, model: Value, stored: Shapes, call: Place) -> None:
    """Report into the machine. `call` is the place of whatever has no line of its own."""
    if isinstance(model, Module):
        _Loading(machine, stored, call).run(model)
    elif isinstance(model, Unknown):
        where = model.cause.place or call
        machine.unfinished[Note(where, f"the weights were not checked: the model is {model.cause.what}")] = None
    else:
        raise Error(f"--weights needs --call to make a torch module, such as 'Net(10)', and not {describe(model)}")


class _Loading:
    def __init__(self, machine: Interpreter, stored: Shapes, call: Place) -> None:
        self.machine, self.stored, self.call = machine, stored, call
        self.missing: dict[str, tuple[Place, Value]] = {}
        self.unexpected: dict[str, Place] = {}
        self.loaded_as: dict[int, str] = {}
        self.fitting = 0

    def run(self, model: Module) -> None:
        faults, doubts = len(self.machine.findings), len(self.machine.unfinished)
        if members.overrides(model, "load_state_dict"):
            self.doubt(self.place_of(model), "the model has its own load_state_dict")
        else:
            self.visit(model, "", list(self.stored), 0)
        for name, (place, weight) in self.missing.items():
            twin = self.loaded_as.get(id(weight))
            what = f", which is {shape_text(weight.shape)}" if isinstance(weight, Tensor) else ""
            tie = f"; it is tied to {twin!r}, so from_pretrained and safetensors' load_model need no copy"
            self.fault(place, f"the file lacks {name!r}{what}{tie if twin else ''}")
        for name, place in self.unexpected.items():
            self.fault(place, f"the file has {name!r}, {list(self.stored[name])}, which the model does not expect")
        for rename in changed_prefixes(self.unexpected, self.missing):
            self.remark(f"{rename} in the file would match {counted(len(rename.pairs), 'missing tensor')}")
        if (faults, doubts) == (len(self.machine.findings), len(self.machine.unfinished)):
            self.remark(f"The weights fit: load_state_dict takes all {counted(self.fitting, 'tensor')}")

    def visit(self, module: Instance, prefix: str, names: list[str], depth: int) -> None:
        """`names` are those in the file that start with the prefix."""
        place, title = self.place_of(module), repr(prefix[:-1]) if prefix else "the model"
        if depth > _MAX_DEPTH or ADAPTS_STATE in vars(module) or members.overrides(module, "_load_from_state_dict"):
            why = "is nested too deeply" if depth > _MAX_DEPTH else "has its own way of loading, which is not followed"
            self.doubt(place, f"{title} {why}")
            return
        if COMPILED in vars(module):
            if not any(name.startswith(prefix + _WRAPPED) for name in names):
                self.doubt(place, f"if {title} is what torch.compile gave, its names start with {_WRAPPED!r}")
            else:
                self.unexpected |= {name: place for name in names if not name.startswith(prefix + _WRAPPED)}
                prefix += _WRAPPED
                names = [name for name in names if name.startswith(prefix)]
        if "parametrizations" in vars(module) and f"{prefix}weight_g" in names:
            self.doubt(place, f"{title} may take the names of the older weight_norm")
            return
        own = [*members.parameters(module), *members.buffers(module, persistent_only=True)]
        children = members.children(module)
        below: defaultdict[str, list[str]] = defaultdict(list)
        here = set()
        for name in names:
            head, dot, _ = name[len(prefix) :].partition(".")
            below[head].append(name) if dot else here.add(head)
        if members.overrides(module, "set_extra_state"):
            own.append((_EXTRA_STATE, _EXTRA_STATE))
        unknown = [entry for entry in (*own, *children) if not _is_known(entry)]
        for key, weight in filter(_is_known, own):
            if weight is not None:
                here.discard(key)
                self.load(module, key, prefix + key, weight)
        for key, child in filter(_is_known, children):
            inside = below.pop(key, [])
            if isinstance(child, Module):
                self.visit(child, f"{prefix}{key}.", inside, depth + 1)
        left = {key: [prefix + key] for key in sorted(here)} | {f"{key}.": found for key, found in below.items()}
        vague = [key for key, value in vars(module).items() if not _is_ours(key) and _may_hold_weights(value)]
        is_open = bool(unknown) and (not vague or module._lost_ is not None or _has_unnamed_children(module))
        vague = [key for key in vague if key not in _SIZES]
        for key, found in left.items():
            if not is_open and key.removesuffix(".") not in vague:
                self.unexpected |= dict.fromkeys(found, place)
        if unknown and (is_open or vague):
            what = "which members it has" if is_open else f"what is in {listed(vague)}"
            self.doubt(place, f"of {title}, it is not known {what}{_because(unknown)}")

    def load(self, module: Instance, key: str, name: str, weight: Value) -> None:
        is_own = module._cls_ is not None and module._cls_.path is None
        place = _place(weight.origin) if is_own and isinstance(weight, Tensor) else None
        place = place or self.place_of(module)
        if name not in self.stored:
            if not (key == _COUNTER and self.is_norm(module)):
                self.missing[name] = place, weight
            return
        self.loaded_as[id(weight)] = name
        self.fitting += 1
        found = self.stored[name]
        if not isinstance(weight, Tensor) or weight.kind == UNINITIALIZED or (weight.shape, found) == ((), (1,)):
            return
        shape = weight.shape
        pairs = zip(shape, found, strict=False)
        if has_rank(shape) and (len(shape) != len(found) or any(isinstance(a, int) and a != b for a, b in pairs)):
            sizes = f"{name!r} is {list(found)} in the file, but {shape_text(shape)} in the model"
            self.fault(place, sizes + transpose_hint(found, shape))
        elif not all(isinstance(size, int) for size in shape):
            why = f", because of {weight.cause.what}" if weight.cause else ""
            self.doubt(place, f"{name!r} is {list(found)} in the file, and known only as {shape_text(shape)} here{why}")

    def is_norm(self, module: Instance) -> bool:
        cls = self.machine.class_of(module)
        return cls is not None and any(one.path and one.path.endswith("._NormBase") for one in cls.mro)

    def place_of(self, module: Instance) -> Place:
        return _place(self.machine.births.get(id(module))) or self.call

    def fault(self, place: Place, message: str) -> None:
        # `report` would keep one finding for each place, and one line often builds many tensors.
        self.machine.findings[place, _CODE, message] = Finding(place, "error", _CODE, message)

    def remark(self, message: str) -> None:
        self.machine.report(Finding(self.call, "note", None, message))

    def doubt(self, place: Place, why: str) -> None:
        self.machine.unfinished[Note(place, f"not all the weights were checked: {why}")] = None


def _place(origin: Origin | None) -> Place | None:
    return origin.source.place(origin.node) if origin and origin.node else None


def _is_known(entry: Value) -> bool:
    if type(entry) is Gap or not isinstance(entry[0], str):
        return False
    return not isinstance(entry[1], Unknown) and not _may_hold_weights(entry[1])


def _is_ours(key: str) -> bool:
    """Whether it is the analyser's own mark, and no attribute of the checked code."""
    return key.startswith("_") and key.endswith("_")


def _may_hold_weights(value: Value) -> bool:
    if isinstance(value, Either):
        return any(isinstance(one, (Tensor, Module)) or _may_hold_weights(one) for one in value.options)
    if isinstance(value, Unknown):
        return value.kind in (None, "tensor")
    is_stranger = isinstance(value, Instance) and not isinstance(value, Module)
    return is_stranger and value._cls_ is not None and value._cls_.lost is not None


def _has_unnamed_children(module: Instance) -> bool:
    registered = [*members.children(module, registered_only=True), *members.buffers(module)]
    return any(type(entry) is Gap or not isinstance(entry[0], str) for entry in registered)


def _because(entries: list[Value]) -> str:
    parts = (part for entry in entries for part in (entry if isinstance(entry, tuple) else [entry]))
    return next((f" ({part.cause.what})" for part in parts if isinstance(part, Unknown)), "")
