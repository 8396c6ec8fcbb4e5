"""torch's tensors and dtypes, and what code needs to run under `torch.compile`."""

import sys
from collections.abc import Callable
from operator import attrgetter
from typing import Any
from weakref import WeakSet

from tftypes._frameworks.base import Framework, ShapeReader, Sizes, known_sizes, loaded
from tftypes._types.compilers import run_while_compiling
from tftypes._types.dtype_table import ConcreteDType, concrete

# Every checked call asks this, so it is torch's own function once torch is loaded, and until then one that gives False.
is_compiling: Callable[[], bool] = bool
_not_compiled_alone: WeakSet[Callable[..., Any]] = WeakSet()


@run_while_compiling
def watch_compiler() -> None:
    """Connect `is_compiling` and apply `never_compile_alone`, if torch has been imported by now."""
    global is_compiling
    is_compiling = loaded("torch.compiler", "is_dynamo_compiling") or bool
    while _not_compiled_alone and (frames := loaded("torch._C._dynamo", "eval_frame")):
        skip = frames._FrameAction.SKIP
        frames.set_code_exec_strategy(_not_compiled_alone.pop().__code__, frames._FrameExecStrategy(skip, skip))


def never_compile_alone(*functions: Callable[..., Any]) -> None:
    """After a graph break, torch compiles each function that it meets. It should just run these, and their callees."""
    _not_compiled_alone.update(functions)
    watch_compiler()


def traced_sizes(shape: Any) -> Sizes:
    """Sizes under `torch.compile`. Comparing a symbol adds a guard; one that depends on data is unknown."""
    from torch.fx.experimental.symbolic_shapes import guard_or_false

    return tuple([size if guard_or_false(size != 1) or guard_or_false(size == 1) else None for size in shape])


def traced_caller(outside: str) -> tuple[str, int]:
    """The file and line that `torch.compile` is tracing, leaving out the files in one folder."""
    frames = sys.modules["torch._guards"].TracingContext.extract_stack()
    return next(((one.filename, one.lineno) for one in frames[::-1] if not one.filename.startswith(outside)), ("", 0))


class Torch(Framework):
    name = "torch"

    def owns(self, cls: type) -> bool:
        return issubclass(cls, loaded("torch", "Tensor"))

    def dtype(self, candidate: Any) -> ConcreteDType | None:
        if not isinstance(candidate, loaded("torch", "dtype")):
            return None
        return concrete(str(candidate).removeprefix("torch."), candidate.itemsize)

    def shape(self, tensor: Any) -> Sizes | None:
        try:
            return known_sizes(tensor.shape)
        except RuntimeError:  # A lazy module's parameter, or a nested tensor, has no shape to give.
            return None

    def shape_reader(self, cls: type) -> ShapeReader | None:
        # Subclasses include the fake tensors of torch.export, where comparing a size would fix it.
        is_plain = cls in (sys.modules["torch"].Tensor, loaded("torch.nn", "Parameter"))
        return attrgetter("shape") if is_plain else None


TORCH = Torch()
watch_compiler()
