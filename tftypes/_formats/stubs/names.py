"""The names in a generated module, chosen so that none of the model's attributes can hide one."""

import keyword
import re
import unicodedata
from collections.abc import Iterable

FIRST_LINE = "# Written by `tftypes stubs`."
_MAX_STEM = 32


def is_usable(name: str) -> bool:
    """Whether source code can spell the name, in a class, and have it mean exactly that."""
    is_name = name.isidentifier() and name.isprintable() and not keyword.iskeyword(name)
    return is_name and not name.startswith("__") and unicodedata.normalize("NFKC", name) == name


def quoted(text: str) -> str:
    """A string literal, in ASCII."""
    literal = ascii(text)
    return literal if '"' in text or "'" in text else f'"{literal[1:-1]}"'


def _capitalised(text: str, fallback: str) -> str:
    stem = "".join(word[0].upper() + word[1:] for word in re.findall("[A-Za-z0-9]+", text[:_MAX_STEM]))
    return stem if stem[:1].isalpha() else fallback + stem


class Names:
    def __init__(self, attributes: Iterable[str]) -> None:
        self._taken = {*attributes, "load", "annotations", "self"}
        self._imported: dict[tuple[str, str], str] = {}
        self._counts: dict[str, int] = {}
        self.generic_tensors: set[str] = set()

    def fresh(self, stem: str) -> str:
        name = stem
        while name in self._taken:
            self._counts[stem] = self._counts.get(stem, 1) + 1
            name = f"{stem}_{self._counts[stem]}"
        self._taken.add(name)
        return name

    def for_class(self, attribute: str, fallback: str) -> str:
        """A private class, named after the attribute that holds it."""
        return self.fresh(f"_{_capitalised(attribute, fallback)}")

    def for_dict(self, keys: Iterable[str]) -> str:
        """A public class, such as `ImageMetaInputs`. Its keys name it, so other changes to the model do not."""
        return self.fresh(f"{_capitalised(' '.join(sorted(keys)), 'Dict')}Inputs")

    def imported(self, module: str, name: str) -> str:
        """What the module calls `from module import name`."""
        if (module, name) not in self._imported:
            self._imported[module, name] = self.fresh(name)
        return self._imported[module, name]

    def builtin(self, name: str) -> str:
        return self.imported("builtins", name)

    def typing(self, name: str) -> str:
        return self.imported("typing", name)

    def import_lines(self) -> dict[str, str]:
        """One statement for each module that is used."""
        found: dict[str, list[str]] = {}
        for (module, name), local in sorted(self._imported.items()):
            if local != name or module != "builtins":
                found.setdefault(module, []).append(name if local == name else f"{name} as {local}")
        return {module: f"from {module} import {', '.join(names)}" for module, names in found.items()}

    def tensor_class(self, kind: str) -> str:
        """`TensorLike`, numpy's `Array`, or TensorFlow's own `Tensor` or `Variable`."""
        name = self.imported({"TensorLike": "tftypes", "Array": "tftypes.numpy"}.get(kind, "tftypes.tensorflow"), kind)
        self.generic_tensors.add(name)
        return name
