"""Every exception that tftypes raises on purpose."""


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


# Users catch the rest as `Error`, or as the built-in class.
class BadValueError(Error, ValueError):
    """A request that cannot be met as it stands."""


class AccessError(Error, OSError):
    """A file or an address cannot be used."""


class NotFoundError(Error, FileNotFoundError):
    """Nothing is at a path."""


class ExistsError(Error, FileExistsError):
    """Something is at a path already, and would be lost."""


class RunError(Error, RuntimeError):
    """A model cannot be run."""


# tf.function re-raises an error in its own class only if the class has Exception's own constructor.
for _error in (MismatchError, AnnotationError, ConversionError, FormatError, BadValueError):
    _error.__init__ = Exception.__init__  # type: ignore[method-assign]
