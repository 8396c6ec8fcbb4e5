"""Holding a model's files against its fingerprint and its manifest, and telling which have no checksum at all."""

import os
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

from tftypes._files.markers import LFS_POINTER, MODEL_FILES, is_lfs_pointer
from tftypes._files.paths import refuse_outside
from tftypes._schema import fingerprints, load
from tftypes._tf_graphs import manifest
from tftypes._tf_graphs.checks.graph_hashes import PARTIAL, WHOLE_FILE, graph_hashes
from tftypes._tf_graphs.files import model_file_in
from tftypes._tf_graphs.folder import PARTS
from tftypes._tf_graphs.meta_graph import MetaGraph
from tftypes._tf_graphs.variables import prefix_in
from tftypes._types.errors import FormatError
from tftypes._weights.coverage import Coverage

# The fingerprint's versions whose hashes we know. In any other, a hash that differs proves nothing.
_KNOWN_VERSIONS = range(1, 5)


def coverage_of(model: MetaGraph) -> Coverage:
    """The checkpoint counts as checked, though reading it is left to the caller."""
    found = Coverage()
    _check_fingerprint(model, found)
    sums = present_sums(model)
    found.problems += manifest_problems(model, sums)
    checked = {*found.checked, *(_path_of(model, name).relative_to(model.path).as_posix() for name in sums)}
    files = dict.fromkeys([model.file.name, *_files_in_parts(model.path), *sorted(checked)])
    checked.update(filter(manifest.CHECKPOINT_FILE.fullmatch, files))
    found.checked = [name for name in files if name in checked]
    found.unchecked = [name for name in files if name not in checked and name != manifest.FILE]
    if not manifest.read_manifest(model.path)[1]:
        found.problems.append(_unreadable(model.path / manifest.FILE))
    return found


def present_sums(model: MetaGraph) -> dict[str, str]:
    """The manifest's sums, unless they are another model's: TensorFlow saves over a model and leaves the rest."""
    sums = manifest.read_manifest(model.path)[0] if _owns_folder(model) else {}
    listed = sums.get(_usual_name(model))
    if listed and (model.path / fingerprints.FILE).is_file() and listed != manifest.sha256_of(model.file):
        fingerprint = fingerprints.read(model.path / fingerprints.FILE)
        if fingerprint is not None and _graph_verdicts(model, fingerprint).get(WHOLE_FILE):
            return {}
    return sums


def manifest_problems(model: MetaGraph, sums: dict[str, str], only: Collection[Path] | None = None) -> Iterator[str]:
    for name, digest in sums.items():
        path = _path_of(model, name)
        if only is not None and path not in only:
            continue
        try:
            refuse_outside(path, model.file)
            if not path.is_file():
                yield f"{path} is missing, though {manifest.FILE} lists it"
            elif manifest.sha256_of(path) != digest:
                cause = f"is {LFS_POINTER}" if is_lfs_pointer(path) else f"does not match its sum in {manifest.FILE}"
                yield f"{path} {cause}"
        except (FormatError, OSError) as error:
            yield str(error)


def write_fingerprint(folder: Path) -> None:
    """For a new model, the hashes that TensorFlow would give it."""
    if hash_of := fingerprints.hasher():
        hashes = graph_hashes((folder / MODEL_FILES[0]).read_bytes(), hash_of)
        hashes["checkpoint_hash"] = hash_of(Path(f"{prefix_in(folder)}.index").read_bytes())
        fingerprint = load("fingerprint").FingerprintDef(**hashes, version={"producer": _KNOWN_VERSIONS[0]})
        (folder / fingerprints.FILE).write_bytes(fingerprint.SerializeToString())


def _check_fingerprint(model: MetaGraph, found: Coverage) -> None:
    file, index = model.path / fingerprints.FILE, Path(f"{model.store.prefix}.index")
    if not file.is_file() or not _owns_folder(model):
        return
    fingerprint, hash_of = fingerprints.read(file), fingerprints.hasher()
    if fingerprint is None or is_lfs_pointer(file):
        found.problems.append(_unreadable(file))
        return
    if hash_of is None:
        found.notes.append(f"to check the hashes in {file.name}, install cityhash or pyfarmhash")
        return
    advice = f"does not match its hash in {file.name}: it is damaged, or was changed after the model was saved"
    verdicts = _graph_verdicts(model, fingerprint)
    if WHOLE_FILE in verdicts:
        found.checked += [model.file.name, file.name]
        if not verdicts[WHOLE_FILE]:
            found.problems.append(f"{model.file} {advice}")
        elif wrong := [name for name, holds in verdicts.items() if not holds]:
            found.problems.append(f"{file} is damaged: its {wrong[0]} is wrong; the model can be loaded without it")
    elif fingerprint.saved_model_checksum:
        found.notes.append(f"the graph's hash in {file.name} could not be recomputed for this version or form")
    has_index = index.is_file() and not is_lfs_pointer(index)
    if has_index and fingerprint.checkpoint_hash and hash_of(index.read_bytes()) != fingerprint.checkpoint_hash:
        found.problems.append(f"{index} {advice}")


def _graph_verdicts(model: MetaGraph, fingerprint: Any) -> dict[str, bool]:
    """Whether each of the graph's hashes holds, for those that can be judged."""
    hash_of, version = fingerprints.hasher(), fingerprint.version.producer
    if hash_of is None or model.parsed.is_text or not fingerprint.saved_model_checksum:
        return {}
    content = model.file.read_bytes()
    model.refuse_stale()
    hashes = graph_hashes(content, hash_of)
    verdicts = {name: value == getattr(fingerprint, name) for name, value in hashes.items()}
    if hash_of(content) == fingerprint.saved_model_checksum:  # Some builds write the very bytes that they hash.
        verdicts[WHOLE_FILE] = True
    if version not in _KNOWN_VERSIONS:
        return {name: True for name, holds in verdicts.items() if holds}
    if version == 1:  # TensorFlow 2.12 hashed signatures in another way, under the same version.
        verdicts.pop(PARTIAL[1], None)
    return verdicts


def _unreadable(file: Path) -> str:
    cause = LFS_POINTER if is_lfs_pointer(file) else "truncated or damaged; the model can be loaded without it"
    return f"{file} is {cause}"


def _owns_folder(model: MetaGraph) -> bool:
    """Whether the files beside it describe it, as opposed to another model's file there."""
    usual = model_file_in(model.path)
    return usual is None or usual.name == model.file.name


def _usual_name(model: MetaGraph) -> str:
    return MODEL_FILES[model.parsed.is_text]


def _path_of(model: MetaGraph, name: str) -> Path:
    return model.file if name == _usual_name(model) else model.path / name


def _files_in_parts(folder: Path) -> Iterator[str]:
    for part in PARTS:
        if (folder / part).is_file():
            yield part
        for inner, _, names in sorted(os.walk(folder / part)):
            paths = (Path(inner, name) for name in sorted(names) if name not in manifest.LITTER)
            yield from (path.relative_to(folder).as_posix() for path in paths)
