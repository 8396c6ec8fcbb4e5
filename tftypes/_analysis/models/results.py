"""The named tuples that operations with several results give."""

from functools import cache

from tftypes._analysis.values import Class, Record, Value, record


def named(name: str = "return_types", /, **fields: Value) -> Record:
    """The default is for torch, whose classes we do not tell apart."""
    return record(_result_class(name, tuple(fields)), fields.values())


@cache
def _result_class(name: str, fields: tuple[str, ...]) -> Class:
    # Named tuples need the rows of Python's own types, which few operations do.
    from tftypes._analysis.models.python.records import tuple_class

    return tuple_class(name, fields)
