"""The files near a checkpoint that refer to it, and that a new checkpoint would otherwise leave out of date."""

from pathlib import Path

from google.protobuf import text_format

from tftypes._bundle.paths import STATE_FILE, read_state
from tftypes._schema import fingerprints
from tftypes._types.errors import BadValueError, FormatError


def updated_references(prefix: Path, index: Path, *, is_newest: bool) -> dict[Path, bytes]:
    """The new content of each, for a checkpoint at the prefix with this index. A file that is absent stays so."""
    state, fingerprint = prefix.with_name(STATE_FILE), prefix.parent.parent / fingerprints.FILE
    updated = {}
    if is_newest and state.is_file():
        updated[state] = _naming(state, prefix.name)
    if prefix.parts[-2:] == ("variables", "variables") and fingerprint.is_file():
        updated[fingerprint] = fingerprints.with_index(fingerprint, index)
    return {path: content for path, content in updated.items() if content is not None}


def _naming(file: Path, name: str) -> bytes | None:
    try:
        state = read_state(str(file))
    except FormatError:  # It may be anything. It gives no stale answer, since opening the folder fails on it too.
        return None
    if state.model_checkpoint_path == name:
        return None
    try:
        # The list of all paths is left alone: a CheckpointManager would delete whatever is added to it.
        state.model_checkpoint_path = name
    except ValueError:
        raise BadValueError(f"{file} could not name the checkpoint {name!r}, which has no form in UTF-8") from None
    return text_format.MessageToString(state).encode()
