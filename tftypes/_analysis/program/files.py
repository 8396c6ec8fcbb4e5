"""The sources that a session has read, and those that differ from what is on disk."""

import os
from collections.abc import Mapping

from tftypes._analysis.program.sources import Source

# Syntax trees are some 40 times as large as their source, so only this much source is kept between files.
_KEPT_BYTES = 4 << 20


class Files:
    def __init__(self, overlay: Mapping[str, bytes]) -> None:
        self.overlay = {path: Source(path, text) for path, text in overlay.items()}
        self._kept: dict[str, Source] = {}
        self._total = 0

    def get(self, path: str) -> Source:
        """Raises OSError."""
        source = self.get_once(path)
        if path not in self.overlay:
            self._total += 0 if self._kept.pop(path, None) else len(source.data)
            self._kept[path] = source
        return source

    def get_once(self, path: str) -> Source:
        """For a file that most likely nothing else imports. Raises OSError."""
        if known := self.overlay.get(path) or self._kept.get(path):
            return known
        with open(path, "rb") as file:
            return Source(path, file.read())

    def peek(self, path: str) -> Source:
        """A file that is only searched. It is empty if it cannot be read."""
        try:
            return self.get_once(path) if path in self.overlay or os.path.isfile(path) else Source(path, b"")
        except OSError:
            return Source(path, b"")

    def update(self, path: str, text: bytes | None) -> bool:
        """The file now has this text, or with None whatever is on disk. Gives whether it is still the same source.

        A SyntaxError changes nothing.
        """
        from tftypes._analysis.program.drafts import Draft

        if text is None:
            self.overlay.pop(path, None)
        elif isinstance(draft := self.overlay.get(path), Draft):
            draft.edit(text)
            return True
        else:
            self.overlay[path] = Draft(path, text)
        if stale := self._kept.pop(path, None):
            self._total -= len(stale.data)
        return False

    def trim(self) -> None:
        """Let go of what was used longest ago."""
        while self._total > _KEPT_BYTES:
            self._total -= len(self._kept.pop(next(iter(self._kept))).data)
