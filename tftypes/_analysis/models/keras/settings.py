"""Keras's global settings: the data format, dtype policies, and the counters behind names."""

from tftypes._analysis.host import host
from tftypes._analysis.models.keras.tensors import backend_name, floatx
from tftypes._analysis.models.python.plain import lasting
from tftypes._analysis.models.reading import text
from tftypes._analysis.models.table import Names
from tftypes._analysis.models.tensorflow.datatypes import read_dtype
from tftypes._analysis.models.tensorflow.dynamic import dynamic_size
from tftypes._analysis.rules import dtypes
from tftypes._analysis.values import Dict, DType, Instance, Unknown, Value, touch
from tftypes._sizes import Dim

config = Names("keras.config", "keras.backend")
policies = Names("keras.dtype_policies", "keras.mixed_precision")

_POLICY, _COUNTER = "keras.policy", "keras.uid."
# It is kept apart from the host's settings, since it holds for the functions that are run on their own too.
_IMAGES: Value = lasting(Instance())
_IMAGES.__dict__["data_format"] = "channels_last"


def _set(key: str, value: Value) -> None:
    settings = host().settings
    touch(settings)
    settings[key] = value


def setting(key: str, default: Value) -> Value:
    """One that only some paths have set is unknown."""
    settings = host().settings
    lost = settings._lost_
    if key not in settings and lost is not None and key in getattr(lost, "entries", (key,)):
        return host().unknown("a setting of Keras that depends on a branch")
    return settings.get(key, default)


def dtype_name(dtype: DType) -> Value:
    return dtype if isinstance(dtype, str) else host().unknown("a dtype that is set elsewhere", kind="str")


config.set("floatx", lambda: dtype_name(floatx()))
config.set("set_floatx", lambda value: _set("keras.floatx", value))
config.set("epsilon", lambda: 1e-7)
config.set("backend", lambda: backend_name() or host().unknown("the backend of Keras", kind="str"))
config.set("set_image_data_format", lambda data_format: setattr(_IMAGES, "data_format", data_format))
config.set("is_flash_attention_enabled", lambda: None)


@config()
def image_data_format() -> Value:
    return _IMAGES.data_format


@config()
def standardize_data_format(data_format: Value) -> Value:
    if data_format is None:
        return image_data_format()
    return data_format.lower() if isinstance(data_format, str) else data_format


def is_channels_first(data_format: Value) -> bool:
    return text(standardize_data_format(data_format)) == "channels_first"


@Names("keras", *policies.prefixes)("DTypePolicy FloatDTypePolicy Policy")
class DTypePolicy(Instance):
    _frozen_ = True
    quantization_mode = None

    def __init__(self, name: Value = None) -> None:
        self.name = name = dtype_name(floatx()) if name is None else name
        is_mixed = isinstance(name, str) and name.startswith("mixed_")
        self.compute_dtype = name.removeprefix("mixed_") if is_mixed else name
        self.variable_dtype = "float32" if is_mixed else name

    def get_config(self) -> Value:
        return Dict({"name": self.name})


@Names("keras.config", *policies.prefixes)("dtype_policy global_policy")
def global_policy() -> Value:
    chosen = setting(_POLICY, None)
    if chosen is not None:
        return chosen
    return DTypePolicy(None if host().sees_whole_program else dtype_name(None))


@Names("keras.config", *policies.prefixes)("set_dtype_policy set_global_policy")
def set_global_policy(policy: Value) -> None:
    _set(_POLICY, policy_of(policy))


@policies("get deserialize")
def policy_of(identifier: Value) -> Value:
    if identifier is None:
        return global_policy()
    if isinstance(identifier, DTypePolicy):
        return identifier
    if isinstance(identifier, str):
        return DTypePolicy(dtype_name(None) if "_from_" in identifier else identifier)
    return DTypePolicy(dtype_name(None if isinstance(identifier, (Unknown, Dict)) else read_dtype(identifier)))


def policy_dtype(owner: Instance, which: str = "compute_dtype") -> DType:
    """The dtype that a layer computes in, or keeps its weights in."""
    policy = vars(owner).get("_dtype_policy")
    name = vars(policy).get(which) if isinstance(policy, DTypePolicy) else None
    return name if isinstance(name, str) else dtypes.USUAL_FLOAT


@config("get_uid")
def next_number(prefix: Value = "") -> Value:
    count = setting(_COUNTER + text(prefix), 0)
    count = count + 1 if isinstance(count, int) else host().unknown("a count of layers", kind="int")
    _set(_COUNTER + prefix, count)
    return count


@Names("keras.backend", "keras.utils")()
def clear_session(free_memory: Value = True) -> None:
    settings = host().settings
    touch(settings)
    for key in [key for key in settings if key == _POLICY or str(key).startswith(_COUNTER)]:
        del settings[key]


def automatic_name(class_name: str) -> Value:
    """`max_pooling2d`, then `max_pooling2d_1`."""
    letters = []
    for at, letter in enumerate(class_name):
        starts_word = class_name[at - 1].islower() or class_name[at + 1 : at + 2].islower()
        letters.append(f"_{letter}" if at and letter.isupper() and starts_word else letter)
    stem = "".join(letters).lower()
    number = next_number(f"name of {stem}")
    if not isinstance(number, int) or not host().sees_whole_program:
        return host().unknown("the name that Keras gives a layer", kind="str")
    return stem if number == 1 else f"{stem}_{number - 1}"


def open_size() -> Dim:
    """A new symbol, for a size that the checked code leaves as None."""
    number = next_number("open size")
    return dynamic_size(f"dim{number}" if isinstance(number, int) else "dim")
