"""What a hooked module imports under `TYPE_CHECKING`. Its author never asked for checks, and must not be nagged."""

import ast
import sys
from collections.abc import Iterator, Mapping
from importlib.util import resolve_name
from typing import Any

from tftypes._specs.trees import Unresolved

_packages_using_us: set[str] = set()


class CheckerOnlyImports(Mapping[str, Any]):
    """Those names, taken from their modules once something else has imported them."""

    def __init__(self, module: ast.Module, package: str) -> None:
        self._top = package.partition(".")[0]
        self._sources: dict[str, tuple[str, str | None]] = {}  # name: (module, attribute)
        for guard in module.body:
            is_guard = isinstance(guard, ast.If) and ast.unparse(guard.test).endswith("TYPE_CHECKING")
            for node in ast.walk(guard) if isinstance(guard, ast.If | ast.Import | ast.ImportFrom) else ():
                for name, source in _imports(node, package):
                    self._sources |= {name: source} if is_guard else {}
                    if source[0].partition(".")[0] == "tftypes":
                        _packages_using_us.add(self._top)

    def may_be_ours(self, name: str) -> bool:
        """Whether a name that cannot be resolved might stand for one of our types."""
        top = self._sources.get(name, ("",))[0].partition(".")[0]
        return top == "tftypes" or (top == self._top and top in _packages_using_us)

    def __getitem__(self, name: str) -> Any:
        module, attribute = self._sources[name]
        if module.partition(".")[0] == "tftypes":
            __import__(module)
        found = sys.modules.get(module)
        if attribute is not None:
            found = (
                getattr(found, attribute, None)
                if module == "tftypes"
                else getattr(found, "__dict__", {}).get(attribute)
            )
        return Unresolved(name, (), {}) if found is None else found

    def __iter__(self) -> Iterator[str]:
        return iter(self._sources)

    def __len__(self) -> int:
        return len(self._sources)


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
