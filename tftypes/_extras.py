"""One line that names the extra to install, in place of a bare import failure."""

from importlib.util import find_spec

_MODULES = {
    "numpy": ("numpy",),
    "check": ("mypy",),
    "pytype": ("pytype",),
    "hypothesis": ("hypothesis", "numpy"),
    "files": ("numpy", "ml_dtypes", "google.protobuf", "google_crc32c", "cramjam", "safetensors"),
    "onnx": ("onnx", "onnxruntime"),
    "remote": ("fsspec", "aiohttp"),
    "tensorflow": ("tensorflow",),
    "lite": ("ai_edge_litert",),
    "lsp": ("pygls", "libcst"),
    "annotate": ("libcst",),
}


class MissingExtraError(ModuleNotFoundError):
    """A feature needs a package that only one of the extras installs."""


def require(extra: str, feature: str, *only: str) -> None:
    """Raise unless the extra's packages, or `only` these of them, are installed. Imports none of them."""
    for module in only or _MODULES[extra]:
        if not _is_installed(module):
            raise MissingExtraError(f"{feature} needs {module}: install the extra tftypes[{extra}]", name=module)


def _is_installed(module: str) -> bool:
    try:
        return find_spec(module) is not None
    except ModuleNotFoundError:  # The parent package of a dotted name is missing.
        return False
