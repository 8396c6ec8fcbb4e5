"""Files of sample inputs. numpy is imported only to read one."""

import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from tftypes._files.paths import local_path
from tftypes._types.errors import FormatError, NotFoundError

_LONE_ARRAY = "arr_0"  # As np.savez calls one without a name.


def read_samples(path: str) -> Any:
    """One array, or a mapping of them by name."""
    import numpy as np

    local_path(path, "a file of samples")
    with _reading(path):
        loaded = np.load(path, mmap_mode="r", allow_pickle=False)
    if isinstance(loaded, np.ndarray):
        return loaded
    with loaded:
        arrays = _Arrays(path, loaded.files)
    return arrays[_LONE_ARRAY] if list(arrays) == [_LONE_ARRAY] else arrays


def cast(array: Any, dtype: Any, subject: str) -> Any:
    """Samples in an input's dtype. Raises ValueError if that would change what they mean."""
    import numpy as np

    is_integer = array.dtype.kind in "iu" and dtype.kind in "iu"
    if not is_integer and not np.can_cast(array.dtype, dtype, "same_kind"):
        raise ValueError(f"{subject} is {array.dtype}, not {dtype}")
    with np.errstate(over="ignore"):
        result = array.astype(dtype, order="C", copy=False)
    if not np.isfinite(result).all() or (is_integer and (result != array).any()):
        raise ValueError(f"{subject} holds values that are not finite {dtype} numbers")
    return result


class _Arrays(Mapping[str, Any]):
    """Each is read when it is first used, so those that no input takes may be anything, even pickled."""

    def __init__(self, path: str, names: list[str]) -> None:
        self._path = path
        self._arrays: dict[str, Any] = dict.fromkeys(names)

    def __getitem__(self, name: str) -> Any:
        import numpy as np

        if self._arrays[name] is None:
            with _reading(self._path), np.load(self._path, allow_pickle=False) as archive:
                self._arrays[name] = np.asarray(archive[name])
        return self._arrays[name]

    def __contains__(self, name: object) -> bool:
        return name in self._arrays

    def __iter__(self) -> Iterator[str]:
        return iter(self._arrays)

    def __len__(self) -> int:
        return len(self._arrays)


@contextmanager
def _reading(path: str) -> Iterator[None]:
    try:
        yield
    except FileNotFoundError:
        raise NotFoundError(f"the file of samples {path} does not exist") from None
    except (ValueError, EOFError, MemoryError, zipfile.BadZipFile, zlib.error):
        raise FormatError(f"{path} is not a whole .npy or .npz file of plain arrays") from None
