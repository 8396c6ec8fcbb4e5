"""Model files of every format, behind one interface. No framework is imported, and no code from a file is run.

`model_file` is the interface, and `detection` chooses a format's module, which only then is imported. `locations`
and `remote` reach the bytes, `tensors` reads values, and `objects` lists a graph's. `diff` and `stubs` stand on all.
"""

from tftypes._formats.detection import open_model, open_weights
from tftypes._formats.model_file import ModelFile

__all__ = ["ModelFile", "open_model", "open_weights"]
