"""Typed flags for TensorFlow Lite's converter, and a conversion that does what they ask or says why not."""

from tftypes._extras import require as _require

_require("files", "tftypes.lite")

from tftypes.lite._convert import convert, validate  # noqa: E402
from tftypes.lite._errors import ConverterError, FlagsError  # noqa: E402
from tftypes.lite._flags.enums import FileFormat, IODataType  # noqa: E402
from tftypes.lite._flags.model import ArraysExtraInfo, InputArray, ModelCheck, ModelFlags, RnnState  # noqa: E402
from tftypes.lite._flags.quantization import Quantization  # noqa: E402
from tftypes.lite._flags.toco import TocoFlags  # noqa: E402
from tftypes.lite._planning.plan import Plan  # noqa: E402
from tftypes.lite._running.result import Conversion  # noqa: E402

__all__ = [
    "ArraysExtraInfo",
    "Conversion",
    "ConverterError",
    "FileFormat",
    "FlagsError",
    "IODataType",
    "InputArray",
    "ModelCheck",
    "ModelFlags",
    "Plan",
    "Quantization",
    "RnnState",
    "TocoFlags",
    "convert",
    "validate",
]


# A pickle must name no private module.
for _exported in *map(globals().get, __all__), ArraysExtraInfo.Entry:
    if isinstance(_exported, type):
        _exported.__module__ = __name__
