"""Every exception that tftypes raises on purpose."""

__all__ = ["AnnotationError", "ConversionError", "Error", "FormatError", "MismatchError"]


class Error(Exception):
    """The base of every tftypes error."""

    __module__ = "tftypes"


class MismatchError(Error, TypeError):
    """A value does not fit its annotation or spec."""

    __module__ = "tftypes"


class AnnotationError(Error, TypeError):
    """An annotation mentions tftypes' types but cannot be understood."""

    __module__ = "tftypes"


class ConversionError(Error, TypeError, ValueError):
    """A value cannot become a tensor, or not without loss."""

    __module__ = "tftypes"


class FormatError(Error, ValueError):
    """A file or a text is damaged, or is not in the expected format."""

    __module__ = "tftypes"


# tf.function re-raises an error in its own class only if the class has Exception's own constructor.
for _error in (MismatchError, AnnotationError, ConversionError, FormatError):
    _error.__init__ = Exception.__init__  # type: ignore[method-assign]
