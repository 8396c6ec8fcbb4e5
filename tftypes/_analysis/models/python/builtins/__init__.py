"""Python's built-in functions and types. Those that look into the interpreter are in `interpreter.reflection`."""

from tftypes._analysis.models.python.builtins import basics, functions, mappings, numbers, sequences, sets, strings  # noqa: F401
