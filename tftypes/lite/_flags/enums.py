"""The converter's two enums, and how its data types relate to our dtypes."""

from enum import IntEnum


class FileFormat(IntEnum):
    """The format of a converter's input or output."""

    FILE_FORMAT_UNKNOWN = 0
    TENSORFLOW_GRAPHDEF = 1
    TFLITE = 2
    GRAPHVIZ_DOT = 3


class IODataType(IntEnum):
    """The type of an array's elements.

    There is no `INT8`. That was the name of 9, here `QUANTIZED_INT8`, and is now TensorFlow's name for 18, here
    `PLAIN_INT8`.
    """

    IO_DATA_TYPE_UNKNOWN = 0
    FLOAT = 1
    QUANTIZED_UINT8 = 2
    INT32 = 3
    INT64 = 4
    STRING = 5
    QUANTIZED_INT16 = 6
    BOOL = 7
    COMPLEX64 = 8
    QUANTIZED_INT8 = 9
    FLOAT16 = 10
    FLOAT64 = 11
    COMPLEX128 = 12
    UINT64 = 13
    RESOURCE = 14
    VARIANT = 15
    UINT32 = 16
    UINT8 = 17
    PLAIN_INT8 = 18
    INT16 = 19
    UINT16 = 20


AMBIGUOUS_INT8 = (
    "INT8 is ambiguous: it once meant 9 and now means 18; "
    "write QUANTIZED_INT8 for quantised values, or 18 for plain integers"
)

_IRREGULAR = {"FLOAT": "float32", "PLAIN_INT8": "int8"}


def dtype_name(data_type: IODataType) -> str:
    """The name of the dtype in which the elements are stored."""
    return _IRREGULAR.get(data_type.name, data_type.name.removeprefix("QUANTIZED_").lower())


# The plain integer types have the higher numbers, so they win over the quantised types of the same width.
DATA_TYPES = {dtype_name(data_type): data_type for data_type in IODataType if data_type} | {
    "quint8": IODataType.QUANTIZED_UINT8,
    "qint8": IODataType.QUANTIZED_INT8,
    "qint16": IODataType.QUANTIZED_INT16,
}
EIGHT_BIT = (IODataType.QUANTIZED_UINT8, IODataType.QUANTIZED_INT8)
QUANTIZED_TYPES = {dtype_name(data_type): data_type for data_type in (*EIGHT_BIT, IODataType.QUANTIZED_INT16)}
