"""What the files of a project take from each other. A module is known by the last part of its name."""

import ast
import copy
import os
from collections import Counter
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import NamedTuple

from tftypes._annotate.reading import arguments_that_may_be_none, functions_in, imports_of


class Label(NamedTuple):
    name: str
    home: str  # A path.


class Neighbours:
    """`trees` are by path. Those in `fixed` are only read, so their aliases stay.

    Attributes:
        kept: The aliases that stay jaxtyping's, since an annotation that stays uses them.
        labels: For each file that is translated, the `Dimension` of each axis.
        rivals: For each file and each alias that it imports, the axes for which it has another `Dimension` already.
        given_none: The arguments that some caller may leave None.
    """

    def __init__(self, trees: Mapping[str, ast.Module], fixed: Collection[str] = ()) -> None:
        self._trees = trees
        self._imports = {path: imports_of(tree) for path, tree in trees.items()}
        self._homes: dict[str, list[str]] = {}
        for path in trees:
            for name in _module_names(path):
                self._homes.setdefault(name, []).append(path)
        self._taken = {_source(one) for imports in self._imports.values() for one in imports.values()}
        self.kept = {name for path in fixed for name in _assigned(trees[path])}
        self.labels: dict[str, dict[str, Label]] = {}
        self.rivals: dict[str, dict[str, set[str]]] = {}
        self.classes = [one for tree in trees.values() for one in ast.walk(tree) if isinstance(one, ast.ClassDef)]
        functions = (function for tree in trees.values() for function in functions_in(tree))
        self.given_none = {one for function in functions for one in arguments_that_may_be_none(function)}

    def exported(self, path: str) -> set[str]:
        """The names that other files import from this one."""
        return {name for module, name in self._taken if module in _module_names(path)}

    def imports(self, path: str, tree: ast.Module) -> dict[str, str]:
        """Those of a version of the file. What another file only passes on from jaxtyping counts as jaxtyping's."""
        found = imports_of(tree)
        for local, (module, name) in ((local, _source(one)) for local, one in found.items()):
            origins = {self._imports[home].get(name, "") for home in self._homes.get(module, ()) if home != path}
            if len(origins) == 1 and (origin := origins.pop()).startswith("jaxtyping."):
                found[local] = origin
        return found

    def definitions(self, path: str, tree: ast.Module) -> dict[str, ast.expr]:
        """What the file's aliases stand for, and those that it imports. In these, names are dotted paths."""
        found = {}
        for local, (module, name) in ((local, _source(one)) for local, one in imports_of(tree).items()):
            if home := self._home_of(module, name):
                own = _assigned(self._trees[home])
                found[local] = _Expander(self._imports[home], own).visit(copy.deepcopy(own.pop(name)))
        return found | _assigned(tree)

    def lenders(self, path: str) -> dict[str, tuple[str, str]]:
        """For each alias that the top level imports: the module as it is spelt there, and its file."""
        statements = [one for one in self._trees[path].body if isinstance(one, ast.ImportFrom)]
        imported = imports_of(ast.Module([*statements], []))
        homes = {local: self._home_of(*_source(one)) for local, one in imported.items()}
        return {local: (imported[local].rpartition(".")[0], home) for local, home in homes.items() if home}

    def _home_of(self, module: str, name: str) -> str | None:
        homes = [home for home in self._homes.get(module, ()) if name in _assigned(self._trees[home])]
        return homes[0] if len(homes) == 1 else None


def is_own(path: str, module: str) -> bool:
    """As ruff decides it: the file's own package, or what lies in the current folder or in `src`."""
    folder, package = os.path.dirname(path), None
    while os.path.isfile(os.path.join(folder, "__init__.py")) and os.path.basename(folder):
        folder, package = os.path.split(folder)
    places = [os.path.join(root, module) for root in (os.curdir, "src")]
    return module == package or any(os.path.isdir(one) or os.path.isfile(f"{one}.py") for one in places)


class _Expander(ast.NodeTransformer):
    def __init__(self, imports: Mapping[str, str], definitions: dict[str, ast.expr]) -> None:
        self._imports, self._definitions = imports, definitions

    def visit_Name(self, node: ast.Name) -> ast.AST:
        if node.id not in self._definitions:
            return ast.Name(f"{self._imports[node.id]}.") if node.id in self._imports else node
        others = {name: one for name, one in self._definitions.items() if name != node.id}
        expanded: ast.AST = _Expander(self._imports, others).visit(copy.deepcopy(self._definitions[node.id]))
        return expanded


def _assigned(tree: ast.Module) -> dict[str, ast.expr]:
    """What the top level assigns once, if it may be a type or a shape string."""
    pairs = []
    for statement in tree.body:
        match statement:
            case ast.Assign([ast.Name(name)], value) | ast.AnnAssign(ast.Name(name), _, ast.expr() as value):
                pairs.append((name, value))
    counts = Counter(name for name, _ in pairs)
    kinds = (ast.Subscript, ast.BinOp, ast.Name, ast.Attribute, ast.Constant)
    return {name: value for name, value in pairs if counts[name] == 1 and isinstance(value, kinds)}


def _source(imported: str) -> tuple[str, str]:
    module, _, name = imported.rpartition(".")
    return module.rpartition(".")[2], name


def _module_names(path: str) -> tuple[str, ...]:
    """`from . import name` does not name its package."""
    file = Path(path)
    return (file.parent.name, "") if file.stem == "__init__" else (file.stem,)
