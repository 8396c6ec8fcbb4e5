"""The names of a checkpoint's files, and the way from what people pass to its prefix."""

import glob
import itertools
import os
import re
from contextlib import suppress
from pathlib import Path, PureWindowsPath
from typing import Any

from google.protobuf import text_format

from tftypes._bundle.table import has_footer
from tftypes._files.markers import LFS_POINTER, MODEL_FILES, is_lfs_pointer
from tftypes._files.paths import StrPath, local_path
from tftypes._schema import load
from tftypes._text import listed, shortened
from tftypes._types.errors import BadValueError, FormatError, NotFoundError
from tftypes._weights.errors import UnsupportedError

MAX_STATE_BYTES = 2**22

STATE_FILE = "checkpoint"
DATA_SUFFIX = r"\.data-[0-9]{5,}-of-[0-9]{5,}"
_FILE_SUFFIX = re.compile(rf"(\.index|\.meta|{DATA_SUFFIX})$")
_STAGING_SUFFIX = ".unmerged"
_NAMES_SEARCHED = 100


def index_path(prefix: str) -> str:
    return f"{prefix}.index"


def data_path(prefix: str, shard: int, shard_count: int) -> str:
    return f"{prefix}.data-{shard:05}-of-{shard_count:05}"


def data_files(prefix: str) -> list[str]:
    """Those that are there, of any shard count."""
    folder, stem = os.path.split(prefix)
    names = os.listdir(folder) if os.path.isdir(folder) else []
    return [os.path.join(folder, name) for name in filter(re.compile(re.escape(stem) + DATA_SUFFIX).fullmatch, names)]


def staging_path(prefix: str) -> str:
    """Where the shards of a save from several processes wait for their merge."""
    return prefix + _STAGING_SUFFIX


def target_prefix(path: StrPath) -> str:
    """The absolute prefix that a write to this path means."""
    given = local_path(path, "a checkpoint").removesuffix(".index")
    if not os.path.basename(given) or (os.path.isdir(given) and not os.path.exists(index_path(given))):
        example = os.path.join(given, "ckpt")
        raise BadValueError(f"{given or '.'} is a folder; give a prefix for the files' names, such as {example}")
    return _absolute(given)


def find_prefix(path: StrPath) -> str:
    """The absolute prefix of the checkpoint that a prefix, one of its files, a state file or a folder stands for."""
    given = local_path(path, "a checkpoint")
    stem = _FILE_SUFFIX.sub("", given)
    for prefix in (given, stem):
        if os.path.isfile(index_path(prefix)):
            return _absolute(prefix)
    if os.path.isdir(given):
        return _absolute(_in_folder(given))
    if os.path.isfile(given) and os.path.basename(given) == STATE_FILE:
        return _absolute(_from_state(given))
    if os.path.isfile(given) and os.path.basename(given) in MODEL_FILES:
        return _absolute(_in_folder(os.path.dirname(given) or "."))
    _refuse_single_file(given)
    if stem == given and os.path.exists(given):
        raise UnsupportedError(f"{given} is not part of a checkpoint: there is no {index_path(given)}")
    hint = _nearby(os.path.dirname(stem), os.path.basename(stem))
    raise NotFoundError(f"there is no checkpoint at {given}: {index_path(stem)} is missing{hint}")


def _absolute(prefix: str) -> str:
    return str(Path(prefix).absolute())  # Unlike abspath, this keeps the meaning of `link/..`.


def _in_folder(folder: str) -> str:
    variables = os.path.join(folder, "variables", "variables")
    if os.path.isfile(index_path(variables)):
        return variables
    if os.path.isfile(os.path.join(folder, STATE_FILE)):
        return _from_state(os.path.join(folder, STATE_FILE))
    names = sorted(name for name in os.listdir(folder) if name.endswith(".index") and not name.startswith("."))
    if len(names) > 1:
        raise BadValueError(f"{folder} holds {len(names)} checkpoints ({listed(names)}); name one")
    if not names or not os.path.isfile(os.path.join(folder, names[0])):
        for name in sorted(os.listdir(folder))[:_NAMES_SEARCHED]:
            with suppress(OSError):
                _refuse_single_file(os.path.join(folder, name))
        raise NotFoundError(f"there is no checkpoint in the folder {folder}{_nearby(folder, '')}")
    return os.path.join(folder, names[0].removesuffix(".index"))


def _nearby(folder: str, start: str) -> str:
    """For the end of an error, what may have been meant: in a folder, by a name that starts so."""

    def matching(pattern: str) -> list[str]:
        found = glob.iglob(glob.escape(os.path.join(folder, start)) + pattern)
        return sorted(itertools.islice(found, _NAMES_SEARCHED))

    if waiting := matching(_STAGING_SUFFIX if start else f"*{_STAGING_SUFFIX}"):
        return f"; the shards in {waiting[0]} have not been merged"
    found = matching("*.index") or matching("*/*.index") or matching("*/variables/variables.index")
    return f"; did you mean {listed([path.removesuffix('.index') for path in found])}?" if found else ""


def read_state(path: str) -> Any:
    """The CheckpointState in a `checkpoint` file, which names a checkpoint."""
    if os.path.getsize(path) > MAX_STATE_BYTES:
        raise FormatError(f"{path} is past the limit of {MAX_STATE_BYTES:,} bytes for a state file")
    try:
        state = text_format.Parse(Path(path).read_text(encoding="utf-8-sig"), load("bundle").CheckpointState())
    except (text_format.ParseError, ValueError) as error:
        _refuse_single_file(path)
        cause = f"it is {LFS_POINTER}" if is_lfs_pointer(path) else shortened(str(error))
        raise FormatError(f"{path} is not a checkpoint state file: {cause}") from None
    if not state.model_checkpoint_path:
        raise FormatError(f"{path} names no checkpoint")
    return state


def _from_state(path: str) -> str:
    folder, named = os.path.dirname(path), read_state(path).model_checkpoint_path
    # An absolute path still points to the original after the folder is copied, so the files beside it come first.
    candidates = [os.path.join(folder, named), os.path.join(folder, PureWindowsPath(named).name)]
    for prefix in reversed(candidates) if os.path.isabs(named) else candidates:
        if os.path.isfile(index_path(prefix)):
            return str(prefix)
        _refuse_single_file(prefix)
    raise NotFoundError(f"{path} names the checkpoint {named}, but {index_path(candidates[0])} is missing")


def _refuse_single_file(path: str) -> None:
    if os.path.isfile(path):
        with open(path, "rb") as file:
            if has_footer(file):
                raise UnsupportedError(
                    f"{path} is in TensorFlow's older single-file checkpoint format (V1), which is not supported, "
                    "or is an index that has lost its name; restore it in TensorFlow and save it again"
                )
