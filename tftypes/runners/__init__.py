"""Pipeline stages that run model files: frozen graphs, SavedModels, and Keras, `.tflite` and ONNX files.

A model comes from a path, bytes, or a `file://`, `http://`, `https://` or `package://` URI. It may be in a tar or zip
archive, where `#member` chooses it. Importing this module imports no framework.

Every `from_` function also takes:

- `shapes`: what more is known of the feeds, such as `{"ids": [B, T], "mask": [B, T]}`.
- `name`: what messages call the stage. By default, the name of the file or folder.
- `autobind`: whether a single entry binds to a single feed whatever its name.
- `keep_unused`: whether to pass on the entries that are not feeds.
- `sha256`: what the file, or the archive that holds it, must hash to.
- `cache_dir`: where downloads are kept.
- `timeout`: seconds that a download may go without data.
"""

from tftypes.runners._download import SourceError
from tftypes.runners._fuse import FusedRunner, fuse
from tftypes.runners._graphs import from_graph_def
from tftypes.runners._keras import from_keras
from tftypes.runners._onnx import from_onnx
from tftypes.runners._saved_model import from_saved_model
from tftypes.runners._tflite import LiteRunner, from_tflite

__all__ = [
    "FusedRunner",
    "LiteRunner",
    "SourceError",
    "from_graph_def",
    "from_keras",
    "from_onnx",
    "from_saved_model",
    "from_tflite",
    "fuse",
]
