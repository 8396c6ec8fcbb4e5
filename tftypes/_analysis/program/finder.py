"""Finding modules as the project's interpreter would, and judging which packages are worth following."""

import os
from collections.abc import Collection, Iterator, Sequence
from itertools import islice
from typing import Literal, NamedTuple, TypeAlias

from tftypes._analysis.program.files import Files
from tftypes._analysis.program.sources import Source

# tensors: followed freely. plain: followed on a small budget, since it has no shapes to give. compiled: not followed.
Nature: TypeAlias = Literal["tensors", "plain", "compiled"]

_PROJECT_MARKS = ("pyproject.toml", "setup.py", "setup.cfg", ".git")
_EXTENSIONS = (".so", ".pyd")
_TENSOR_LIBRARIES = (b"torch", b"numpy", b"einops", b"jax", b"flax", b"equinox", b"keras", b"tensorflow")
_FILES_SAMPLED = 60
_SHARE_WITH_TENSORS = 0.08
_SHARE_BESIDE_EXTENSIONS = 0.2


class Found(NamedTuple):
    """A module's source, if it has any, and a package's folders."""

    file: str | None
    folders: tuple[str, ...] = ()


class Finder:
    def __init__(self, files: Files, search_path: Sequence[str], checked: Collection[str]) -> None:
        self.files = files
        self.installed = [entry for entry in search_path if os.path.isabs(entry) or "=" not in entry]
        self.mapped = dict(entry.split("=", 1) for entry in search_path if entry not in self.installed)
        self.checked = frozenset(checked)
        self._listings: dict[str, frozenset[str]] = {}
        self._natures: dict[str, Nature] = {}
        self._mentions: dict[tuple[str, frozenset[bytes]], dict[str, bool]] = {}

    def is_checked(self, path: str) -> bool:
        while path not in self.checked:
            path, name = os.path.split(path)
            if not name:
                return False
        return True

    def is_installed(self, path: str) -> bool:
        return "site-packages" in path or "dist-packages" in path

    def roots(self, path: str, text: bytes) -> list[str]:
        """Where a file's absolute imports are looked for."""
        folder = os.path.dirname(path)
        base = self.package_of(folder)[0]
        if self.is_installed(path):
            return [base, *self.installed]
        above = [base]
        while not self._has(above[-1], *_PROJECT_MARKS) and os.path.dirname(above[-1]) != above[-1]:
            above.append(os.path.dirname(above[-1]))
        project = above[-1] if self._has(above[-1], *_PROJECT_MARKS) else base
        guesses = [project, os.path.join(project, "src"), os.getcwd(), folder, *_added_to_path(folder, text)]
        return list(dict.fromkeys([base, *self.installed, *guesses]))

    def package_of(self, folder: str) -> tuple[str, str]:
        """The folder that holds the outermost package, and the dotted name of this one."""
        parts: list[str] = []
        while self._has(folder, "__init__.py") and os.path.basename(folder):
            folder, name = os.path.split(folder)
            parts.insert(0, name)
        return folder, ".".join(parts)

    def find_top(self, name: str, roots: Sequence[str]) -> Found | None:
        found = self.find(name, roots)
        if name in self.mapped and not (found and found.file):
            folder, last = os.path.split(self.mapped[name])
            return self.find(last.removesuffix(".py"), [folder]) or found
        return found

    def find(self, name: str, folders: Sequence[str]) -> Found | None:
        namespace = []
        for folder in folders:
            listing = self.listing(folder)
            inner = os.path.join(folder, name)
            if name in listing and self._has(inner, "__init__.py"):
                return Found(os.path.join(inner, "__init__.py"), (inner,))
            if f"{name}.py" in listing:
                return Found(f"{inner}.py")
            if name in listing and os.path.isdir(inner):
                namespace.append(inner)
            elif any(one.startswith(f"{name}.") for one in listing if one.endswith(_EXTENSIONS)):
                return Found(None)
        return Found(None, tuple(namespace)) if namespace else None

    def version_of(self, distribution: str) -> str | None:
        prefix = distribution.lower().replace("-", "_").replace(".", "_") + "-"
        names = (name.lower() for folder in self.installed for name in self.listing(folder))
        return next(
            (name[len(prefix) : -10] for name in names if name.startswith(prefix) and name.endswith(".dist-info")), None
        )

    def folder_package(self, folder: str) -> Found:
        return Found(os.path.join(folder, "__init__.py") if self._has(folder, "__init__.py") else None, (folder,))

    def nature(self, top: Found) -> Nature:
        """Of a top-level module or package."""
        path = top.folders[0] if top.folders else top.file
        if path is None:
            return "compiled"
        if not self.is_installed(path) or self.is_checked(top.file or path):
            return "tensors"
        if path not in self._natures:
            self._natures[path] = self._judged(path, top)
        return self._natures[path]

    def _judged(self, path: str, top: Found) -> Nature:
        if top.file and _uses_tensors(self.files.peek(top.file).data, b"torch", b"jax", b"keras"):
            return "tensors"
        nearby = [path, *[os.path.join(path, name) for name in self.listing(path) if "." not in name]]
        texts = [self.files.peek(file).data for file in islice(self.files_in(path), _FILES_SAMPLED)]
        if any(name.endswith(_EXTENSIONS) for folder in nearby for name in self.listing(folder)):
            users = sum(_uses_tensors(text, b"torch", b"jax", b"keras") for text in texts)
            return "tensors" if users > _SHARE_BESIDE_EXTENSIONS * len(texts) else "compiled"
        users = sum(_uses_tensors(text, *_TENSOR_LIBRARIES) for text in texts)
        return "tensors" if users >= _SHARE_WITH_TENSORS * len(texts) else "plain"

    def files_in(self, path: str) -> Iterator[str]:
        """A module itself, or the files of a package, the shallow ones first."""
        if path.endswith(".py"):
            yield path
            return
        folders = [path]
        for folder in folders:
            for name in sorted(self.listing(folder)):
                inner = os.path.join(folder, name)
                if name.endswith(".py"):
                    yield inner
                elif name.isidentifier() and name != "__pycache__" and not os.path.islink(inner):
                    folders.append(inner)

    def files_that_start_a_line_with(self, path: str, names: frozenset[bytes]) -> list[str]:
        """Those of a package where an unindented decorator or call, or a call in a loop, has one of these names."""
        if (path, names) not in self._mentions:
            files = self.files_in(path)
            self._mentions[path, names] = {one: self.files.peek(one).ask(_starts_a_line_with, names) for one in files}
        known, overlay = self._mentions[path, names], self.files.overlay
        edited = {file: overlay[file].ask(_starts_a_line_with, names) for file in overlay if file in known}
        return [file for file, does in (known | edited).items() if does]

    def is_current(self, checked: Collection[str]) -> bool:
        """Whether a new one would find the same."""
        listings, self._listings = self._listings, {}
        return frozenset(checked) == self.checked and all(self.listing(one) == listings[one] for one in listings)

    def forget_texts(self, file: str) -> None:
        """It has changed."""
        self._mentions = {key: known for key, known in self._mentions.items() if file not in known}

    def listing(self, folder: str) -> frozenset[str]:
        if folder not in self._listings:
            try:
                self._listings[folder] = frozenset(os.listdir(folder))
            except OSError:
                self._listings[folder] = frozenset()
        return self._listings[folder]

    def _has(self, folder: str, *names: str) -> bool:
        return not self.listing(folder).isdisjoint(names)


def _starts_a_line_with(source: Source, names: frozenset[bytes]) -> bool:
    import re

    text, line = source.data, rb"\n(?:@?|(?:for|if) .*:\r?\n\s+)(?:\w+\.)*(?:%s)\b"
    return any(name in text for name in names) and bool(re.search(line % b"|".join(map(re.escape, names)), text))


def _added_to_path(folder: str, text: bytes) -> Iterator[str]:
    """Where a line that changes `sys.path` may point: a folder above, with the strings that the line has."""
    for line in (line for line in text.splitlines() if b"sys.path" in line) if b"sys.path" in text else ():
        parts = line.decode(errors="replace").replace("'", '"').split('"')[1::2]
        for above in (".", "..", "../.."):
            yield os.path.normpath(os.path.join(folder, above, *parts))


def _uses_tensors(text: bytes, *frameworks: bytes) -> bool:
    return any(b"import " + name in text or b"from " + name in text for name in frameworks)
