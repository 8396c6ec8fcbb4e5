"""The file that `tftypes shapes --weights` names, as the analyser takes it."""

from tftypes._extras import require
from tftypes._types.errors import Error


def stored_shapes(path: str) -> dict[str, tuple[int, ...]]:
    """The shape of each tensor that a state dict could hold, from the file's header."""
    require("files", "--weights")
    from tftypes._formats import open_weights

    file = open_weights(path)
    if file.kind.startswith("keras"):
        raise Error(f"--weights takes the state dict of a torch module, but {file.path} is a {file.noun}")
    return {name: shape for name, (shape, dtype) in file.weights.outlines.items() if dtype.itemsize}
