"""One vocabulary of tensor types, understood by type checkers, by running code and by model files."""

from typing import TYPE_CHECKING

from tftypes._checking import check, checked, reveal_shape
from tftypes._types import hooks as _hooks
from tftypes._types.containers import Nest, Optional
from tftypes._types.dtypes import (
    BFloat16,
    Bool,
    Complex,
    Complex64,
    Complex128,
    DType,
    DTypeLike,
    Float8E4M3B11FNUZ,
    Float8E4M3FN,
    Float8E4M3FNUZ,
    Float8E5M2,
    Float8E5M2FNUZ,
    Float16,
    Float32,
    Float64,
    Floating,
    Inexact,
    Int2,
    Int4,
    Int8,
    Int16,
    Int32,
    Int64,
    Integer,
    Key,
    Number,
    QInt8,
    QInt16,
    QInt32,
    QUInt8,
    QUInt16,
    Real,
    Resource,
    SignedInteger,
    String,
    UInt2,
    UInt4,
    UInt8,
    UInt16,
    UInt32,
    UInt64,
    UnsignedInteger,
    Variant,
)
from tftypes._types.errors import AnnotationError, ConversionError, Error, FormatError, MismatchError
from tftypes._types.shapes import (
    Add,
    AnyAxes,
    Broadcast,
    BroadcastsTo,
    Dimension,
    Div,
    Dynamic,
    EndsWith,
    Max,
    Min,
    Mul,
    Shape,
    Shape1D,
    Shape2D,
    Shape3D,
    Shape4D,
    Shape5D,
    Size,
    Sub,
)
from tftypes._types.tensors import SupportsTensor, Tensor, TensorLike, Variable

_hooks.connect(
    fits="tftypes._checking.values:fits",
    is_bound_tensor="tftypes._frameworks:is_bound_tensor",
    is_bound_tensor_class="tftypes._frameworks:is_bound_tensor_class",
    is_shape="tftypes._frameworks:is_shape",
    is_tensor="tftypes._frameworks.tensors:judge_tensor",
    is_tensor_like="tftypes._conversion.routes:is_tensor_like",
    is_tensor_like_class="tftypes._conversion.routes:is_tensor_like_class",
    is_tensor_class="tftypes._frameworks:is_tensor_class",
    recognise_dtype="tftypes._frameworks:recognise_dtype",
)

# Annotating a function should not pay for the rest, so these load on first use.
if TYPE_CHECKING:
    from tftypes._conversion.convert import convert_to_tensor
    from tftypes._conversion.registry import register_conversion, unregister_conversion
    from tftypes._frameworks import as_dtype, is_tensor
    from tftypes._specs.shape import TensorShape
    from tftypes._specs.tensor_spec import TensorSpec
else:
    _LAZY = {
        "as_dtype": "_frameworks",
        "convert_to_tensor": "_conversion.convert",
        "is_tensor": "_frameworks",
        "register_conversion": "_conversion.registry",
        "unregister_conversion": "_conversion.registry",
        "TensorShape": "_specs.shape",
        "TensorSpec": "_specs.tensor_spec",
    }

    def __getattr__(name: str) -> object:
        if name not in _LAZY:
            raise AttributeError(f"module 'tftypes' has no attribute {name!r}")
        value = globals()[name] = getattr(__import__(f"tftypes.{_LAZY[name]}", fromlist=[name]), name)
        return value

    def __dir__() -> list[str]:
        return sorted(__all__)


__all__ = [
    "Add",
    "AnnotationError",
    "AnyAxes",
    "BFloat16",
    "Bool",
    "Broadcast",
    "BroadcastsTo",
    "Complex",
    "Complex64",
    "Complex128",
    "ConversionError",
    "DType",
    "DTypeLike",
    "Dimension",
    "Div",
    "Dynamic",
    "EndsWith",
    "Error",
    "Float8E4M3B11FNUZ",
    "Float8E4M3FN",
    "Float8E4M3FNUZ",
    "Float8E5M2",
    "Float8E5M2FNUZ",
    "Float16",
    "Float32",
    "Float64",
    "Floating",
    "FormatError",
    "Inexact",
    "Int2",
    "Int4",
    "Int8",
    "Int16",
    "Int32",
    "Int64",
    "Integer",
    "Key",
    "Max",
    "Min",
    "MismatchError",
    "Mul",
    "Nest",
    "Number",
    "Optional",
    "QInt8",
    "QInt16",
    "QInt32",
    "QUInt8",
    "QUInt16",
    "Real",
    "Resource",
    "Shape",
    "Shape1D",
    "Shape2D",
    "Shape3D",
    "Shape4D",
    "Shape5D",
    "SignedInteger",
    "Size",
    "String",
    "Sub",
    "SupportsTensor",
    "Tensor",
    "TensorLike",
    "TensorShape",
    "TensorSpec",
    "UInt2",
    "UInt4",
    "UInt8",
    "UInt16",
    "UInt32",
    "UInt64",
    "UnsignedInteger",
    "Variable",
    "Variant",
    "as_dtype",
    "check",
    "checked",
    "convert_to_tensor",
    "is_tensor",
    "register_conversion",
    "reveal_shape",
    "unregister_conversion",
]
