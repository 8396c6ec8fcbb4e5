"""The table of everything that is modelled, by dotted path.

A row is a plain function with the library's own parameters, which takes and gives the values of `values`:

    both = Names("torch", "torch.Tensor")

    @both("unsqueeze")
    def unsqueeze(input: Value, dim: Value) -> Tensor:
        x = tensor(input)
        return x.like(layout.expand_dims(x.shape, (integer(dim),)))

Any argument may be unknown. A row raises `Clash` where the real call must fail on shapes or dtypes, and `Unsure` where
it knows too little. The result is then unknown, as for a call that its parameters do not fit: a tensor of unknown
shape if the row returns `Tensor`. A `Gap` among the arguments reaches only a `*` parameter.
"""

from collections.abc import Callable
from importlib import import_module
from typing import TypeVar

from tftypes._analysis.values import MISSING, Class, Instance, Native, Property, Value

_T = TypeVar("_T")

ROWS: dict[str, Value] = {}
ALIASES: dict[str, str] = {}
MODEL_PATHS: dict[type, str] = {}

# The modules of this package that hold the rows under each path. They are imported when first needed, for speed.
# A home may add those of the paths beneath its own.
HOMES: dict[str, str] = {}


def add_homes(homes: dict[str, str], package: str = "", prefix: str = "") -> None:
    """For each module of a package here, the paths that it holds, without their prefix and with spaces between."""
    HOMES.update({prefix + path: package + home for home, paths in homes.items() for path in paths.split()})


_LIBRARIES = {
    "einops": "einops",
    "einops.einx": "einx",
    "einops.layers": "einops.layers.torch",
    "equinox": "equinox",
    "flax": "flax",
    "jax": "jax",
    "jax.chex": "chex",
    "jax.optax": "optax",
    "keras": "keras",
    "keras.ops": "keras.ops",
    "neutral": "tftypes",
    "numpy": "numpy",
    "numpy.fft": "numpy.fft",
    "numpy.linalg": "numpy.linalg",
    "numpy.random": "numpy.random",
    "numpy.testing": "numpy.testing",
    "tensorflow": "tensorflow",
    "tensorflow.functions": "tftypes.tensorflow.function",
    "torch": "torch",
    "vision.datasets": "torchvision.datasets",
    "vision.transforms": "torchvision.transforms",
}
_STANDARD_LIBRARY = {
    "abstract": "abc numbers",
    "arguments": "argparse",
    "builtins": "builtins",
    "chance": "random time",
    "checkers": "beartype jaxtyping typeguard tftypes.check tftypes.checked",
    "containers": "collections typing.Counter typing.DefaultDict typing.Deque typing.OrderedDict "
    "typing_extensions.Counter typing_extensions.DefaultDict typing_extensions.Deque typing_extensions.OrderedDict",
    "contexts": "contextlib unittest",
    "copying": "copy",
    "data_classes": "dataclasses",
    "enums": "enum",
    "functions": "functools",
    "harmless": "logging warnings",
    "hints": "inspect.get_annotations types.GenericAlias types.UnionType typing typing_extensions",
    "iterators": "itertools",
    "maths": "math",
    "mixins": "collections.abc",
    "objects": "contextvars threading types weakref",
    "operators": "operator",
    "ordering": "bisect heapq",
    "patterns": "fnmatch re",
    "ratios": "fractions",
    "signatures": "inspect",
    "system": "importlib os posixpath sys",
    "texts": "ast json keyword string textwrap urllib.parse",
    "wrappers": "collections.ChainMap collections.UserDict collections.UserList",
}
# What stands around torch's tensors.
_TORCH = {
    "nn": "nn conv1d conv2d conv3d conv_transpose1d conv_transpose2d conv_transpose3d conv_tbc avg_pool1d max_pool1d "
    "max_pool2d max_pool3d max_pool1d_with_indices adaptive_avg_pool1d adaptive_max_pool1d batch_norm instance_norm "
    "group_norm layer_norm rms_norm bilinear cosine_similarity pairwise_distance pdist pixel_shuffle pixel_unshuffle "
    "channel_shuffle native_channel_shuffle constant_pad_nd dropout alpha_dropout feature_dropout "
    "feature_alpha_dropout threshold threshold_ celu celu_ selu selu_ rrelu rrelu_",
    "nn.hooks": "utils.hooks",
    "nn.wrappers": "jit.ScriptModule jit.RecursiveScriptModule ao.nn.quantized",
    "utils.autograd": "autograd func vmap nn.utils.stateless",
    "utils.compiling": "compile compiler jit fx onnx overrides utils.checkpoint _C _dynamo _disable_dynamo "
    "_jit_internal _utils cuda.is_current_stream_capturing xpu.is_current_stream_capturing",
    "utils.loader": "utils.data",
    "utils.modes": "no_grad enable_grad inference_mode set_grad_enabled is_grad_enabled is_inference_mode_enabled "
    "autocast amp cpu.amp cuda.amp GradScaler is_autocast_enabled is_autocast_cpu_enabled backends.cuda "
    "backends.cudnn.flags nn.attention nn.utils.parametrize profiler random.fork_rng utils._contextlib",
    "utils.optimizers": "optim",
    "utils.pytree": "utils._pytree",
}
add_homes(_LIBRARIES)
add_homes(_STANDARD_LIBRARY, "python.")
add_homes(_TORCH, "torch.", "torch.")

ARRAY_LIBRARIES = frozenset({"jax", "keras", "numpy", "tensorflow", "torch"})
FRAMEWORKS = ARRAY_LIBRARIES | {"einops", "einx", "equinox", "flax", "optax"}
# Parts of a modelled package that are models in their own right, so that their installed source is followed.
FOLLOWED = {"keras.applications", "keras.src.applications"}
_loaded: set[str] = set()


class Names:
    """Adds rows under one or more paths. Several names are given in one string, with spaces between."""

    def __init__(self, *prefixes: str) -> None:
        self.prefixes = prefixes

    def __call__(self, names: str = "") -> Callable[[_T], _T]:
        """Decorate a function or a subclass of `Instance`. The name is its own by default."""

        def add(model: _T) -> _T:
            self.set(names or model.__name__, model)  # type: ignore[attr-defined]
            return model

        return add

    def set(self, names: str, value: Value) -> None:
        """Add a function, a model class, or any constant."""
        for path in self._paths(names):
            if isinstance(value, type) and issubclass(value, Instance):
                MODEL_PATHS.setdefault(value, path)
            is_function = callable(value) and not isinstance(value, (type, Instance))
            ROWS[path] = Native(value, path) if is_function else value

    def attribute(self, names: str, setter: Callable[[Value, Value], None] | None = None) -> Callable[[_T], _T]:
        """Decorate the getter of an attribute, where the prefix is a class."""

        def add(getter: _T) -> _T:
            for path in self._paths(names):
                ROWS[path] = Property(Native(getter, path), setter and Native(setter, path))  # type: ignore[arg-type]
            return getter

        return add

    def declare(self, name: str, make: Callable[..., Value] | None = None, *bases: Class) -> Class:
        """Add a class whose instances are no `Instance`, such as `torch.Tensor`. Its members are rows under it."""
        paths = self._paths(name)
        made = Class(paths[0].rpartition(".")[2], bases or (OBJECT,), {}, path=paths[0], make=make)
        made._stamp_ = 0
        ROWS.update(dict.fromkeys(paths, made))
        return made

    def alias(self, names: str, target: str) -> None:
        """Make these modules other names for the target."""
        ALIASES.update(dict.fromkeys(self._paths(names), target))

    def _paths(self, names: str) -> list[str]:
        return [f"{prefix}.{name}" for prefix in self.prefixes for name in names.split()]


OBJECT = Class("object", (), {}, path="builtins.object", model=Instance)


def lookup(path: str) -> Value:
    """The row, or MISSING. A model class comes as its Python class."""
    found = ROWS.get(path, MISSING)
    if found is MISSING and _load(path):
        return ROWS.get(path, MISSING)
    return found


def _load(path: str) -> bool:
    """Import the homes of every prefix of the path. Gives whether any was new."""
    before, prefix = len(_loaded), ""
    for part in path.split("."):
        prefix = f"{prefix}.{part}" if prefix else part
        home = HOMES.get(prefix)
        if home is not None and home not in _loaded:
            _loaded.add(home)
            import_module(f"{__package__}.{home}")
    return len(_loaded) > before
