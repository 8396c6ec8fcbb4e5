"""The two errors that readers of weights tell from damage."""

from tftypes._types.errors import Error, FormatError


class UnsupportedError(FormatError):
    """A file may be sound, but is in a format that we do not read."""


class UnknownTensorError(Error, KeyError):
    """A checkpoint has no tensor of that name."""

    __str__ = Exception.__str__  # KeyError's puts the message in quotes.
