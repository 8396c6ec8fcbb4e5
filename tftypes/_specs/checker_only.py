"""What a hooked module imports under `TYPE_CHECKING`. Its author never asked for checks, and must not be nagged."""

import ast
import sys
from collections.abc import Iterator, Mapping
from functools import cache
from importlib.util import resolve_name
from pathlib import Path
from typing import Any

from tftypes._specs.trees import Unresolved


class CheckerOnlyImports(Mapping[str, Any]):
    """Those names, taken from their modules once something else has imported them."""

    def __init__(self, module: ast.Module, package: str) -> None:
        self._top = package.partition(".")[0]
        self._uses_us = False
        self._sources: dict[str, tuple[str, str | None]] = {}  # name: (module, attribute)
        for guard in module.body:
            is_guard = isinstance(guard, ast.If) and ast.unparse(guard.test).endswith("TYPE_CHECKING")
            for node in ast.walk(guard) if isinstance(guard, ast.If | ast.Import | ast.ImportFrom) else ():
                for name, source in _imports(node, package):
                    self._sources |= {name: source} if is_guard else {}
                    self._uses_us |= source[0].partition(".")[0] == "tftypes"

    def may_be_ours(self, name: str) -> bool:
        """Whether a name that cannot be resolved might stand for one of our types."""
        # One that is not imported at all may be an alias that the module defines only for checkers.
        top = self._sources[name][0].partition(".")[0] if name in self._sources else self._top
        if top != self._top or not name.isidentifier():
            return top == "tftypes"
        return self._uses_us or _mention_us(*getattr(sys.modules.get(top), "__path__", ()))

    def __getitem__(self, name: str) -> Any:
        module, attribute = self._sources[name]
        if module.partition(".")[0] == "tftypes":
            __import__(module)
        found = sys.modules.get(module)
        if attribute is not None:
            if module == "tftypes":
                found = getattr(found, attribute, None)
            else:
                found = getattr(found, "__dict__", {}).get(attribute)
        return Unresolved(name, (), {}) if found is None else found

    def __iter__(self) -> Iterator[str]:
        return iter(self._sources)

    def __len__(self) -> int:
        return len(self._sources)


@cache
def _mention_us(*folders: str) -> bool:
    """The only module of a package that uses our types may be one that nothing has imported yet."""
    files = (file for folder in folders for file in Path(folder).rglob("*.py") if file.is_file())
    return any(b"tftypes" in file.read_bytes() for file in files)


def _imports(node: ast.AST, package: str) -> Iterator[tuple[str, tuple[str, str | None]]]:
    if isinstance(node, ast.Import):
        for alias in node.names:
            top = alias.name.partition(".")[0]
            yield alias.asname or top, (alias.name if alias.asname else top, None)
    elif isinstance(node, ast.ImportFrom) and node.level <= package.count(".") + bool(package):
        module = resolve_name("." * node.level + (node.module or ""), package)
        for alias in node.names:
            yield alias.asname or alias.name, (module, alias.name)


# By the name of each module that the import hook loaded.
HOOKED: dict[str, CheckerOnlyImports] = {}


def worth_reporting(module: str, unresolved: list[str]) -> list[str]:
    """The unresolved names that a warning should give."""
    imports = HOOKED.get(module)
    return [name for name in dict.fromkeys(unresolved) if imports is None or imports.may_be_ours(name)]
