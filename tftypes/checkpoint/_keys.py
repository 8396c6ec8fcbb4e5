"""From the name that `show` gives a Keras weight, such as `head/kernel`, to the key under which it is stored."""

from collections import defaultdict
from collections.abc import Callable
from functools import cached_property
from typing import Any, TypeVar

from tftypes._formats import ModelFile
from tftypes._text import listed
from tftypes._types.errors import BadValueError
from tftypes._weights.errors import UnknownTensorError

_Answer = TypeVar("_Answer")


class Keys:
    def __init__(self, file: ModelFile) -> None:
        self._file = file

    def of(self, name: str) -> str:
        """A key stands for itself, and so does what names nothing, for the reader to refuse."""
        return name if name in self._file.weights.outlines else self._named(name)

    def ask(self, question: Callable[..., _Answer], name: str, *arguments: Any) -> _Answer:
        """`question(self.of(name), *arguments)`, but a key costs no look at the whole index."""
        try:
            return question(name, *arguments)
        except UnknownTensorError:
            if not isinstance(name, str) or name not in self._by_name:
                raise
        return question(self._named(name), *arguments)

    def _named(self, name: str) -> str:
        keys = self._by_name.get(name, [name])
        if len(keys) > 1:
            raise BadValueError(f"{name!r} names {len(keys)} tensors: give one of their keys, {listed(keys)}")
        return keys[0]

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        keys = defaultdict(list)
        for key, name in self._file.names.items():
            keys[name].append(key)
        return keys
