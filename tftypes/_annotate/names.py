"""The names that new annotations use: those that a file has already, and imports and variables that shadow nothing."""

import ast
import builtins
import keyword
import re
from collections import Counter
from collections.abc import Collection
from itertools import count

import tftypes
from tftypes import axes
from tftypes._annotate.hints import OF_INSTANCE

LABEL = "label."  # How the name of an axis begins that is to be a `Dimension`.
REMARK = "remark."  # How that of an axis begins which is tied to no other, and is kept only for the reader.

_HOMES = {
    **dict.fromkeys(["Annotated", "Any", "Generic", "Literal", "TypeAlias", "TypeVar", "TypeVarTuple"], "typing"),
    **dict.fromkeys(["ArrayLike", "DTypeLike"], "jax.typing"),
    "Array": "jax",
    "Mapping": "collections.abc",
    "PyTreeDef": "jax.tree_util",
}
_WORD = re.compile(r"(\*?)\{(.*?)\}|[A-Za-z][\w.]*")


def camel_case(wish: str) -> str:
    """`NumClasses` for `num_classes`."""
    name = "".join(word[:1].upper() + word[1:] for word in re.split(r"[\W_]+", wish))
    return name if name.isidentifier() else f"Axis{name}"


class Names:
    """Only what is bound above `first_line` can be used. The imports of the names in `freed` are about to go.

    Attributes:
        imports: What is to be imported from each module, as `name` or `name as alias`.
        labels: What the class of each label is called.
        lent: The labels that are to be imported, with their modules and their names there.
        definitions: The statements that are to follow the imports.
    """

    def __init__(self, tree: ast.Module, first_line: int, freed: Collection[str] = ()) -> None:
        bindings = Counter(name for node in ast.walk(tree) for name in _bound_by(node))
        self._outer = _bound_outside_functions(tree)
        self._locals = {name for name, times in bindings.items() if times > self._outer[name]}
        self._taken = {*self._outer, *dir(builtins), *keyword.kwlist} | (names_read(tree) - bindings.keys())
        self._taken -= set(freed)
        self._generic = {name for node in ast.walk(tree) if isinstance(node, ast.ClassDef) for name in _in_bases(node)}
        self._known: dict[tuple[str, str], str] = {}
        for statement in tree.body:
            if (statement.end_lineno or 0) < first_line:
                self._learn(statement, freed)
        self._variables: dict[tuple[str, bool], str] = {}
        self.imports: dict[str, list[str]] = {}
        self.definitions: list[str] = []
        self.labels: dict[str, str] = {}
        self.lent: dict[str, tuple[str, str]] = {}

    def spelt(self, template: str) -> str:
        """As this file must write it. `{dim}` is an axis, and `torch.Tensor` is `tftypes.torch.Tensor`."""

        def spell(word: re.Match[str]) -> str:
            if word[2] is not None:
                return word[1] + self._variable(word[2], is_run=bool(word[1]))
            return word[0] if hasattr(builtins, word[0]) else self._imported(word[0])

        return _WORD.sub(spell, template)

    def alias(self, name: str, template: str) -> str:
        """The name of a type alias that is defined once."""
        if ("alias", name) not in self._known:
            chosen = self._known["alias", name] = self._fresh(name, f"{name}Type")
            self.definitions.append(f"{chosen}: {self._imported('TypeAlias')} = {self.spelt(template)}")
        return self._known["alias", name]

    def _imported(self, word: str) -> str:
        package, _, name = word.rpartition(".")
        module = _HOMES.get(word) or ".".join(filter(None, [tftypes.__name__, package]))
        if (module, name) not in self._known:
            is_hidden = name in self._locals  # In a function, whose inner functions may be annotated too.
            second = (package.title() or ("Typed" if module == tftypes.__name__ else "Standard")) + name
            alias = self._known[module, name] = self._fresh(second if is_hidden else name, second)
            self.imports.setdefault(module, []).append(name if alias == name else f"{name} as {alias}")
        return self._known[module, name]

    def _variable(self, wish: str, *, is_run: bool) -> str:
        """Two wishes never get one name. A class's variable holds for its instances, so it serves no other wish."""
        if wish.startswith(REMARK):
            return f'{self._imported("Annotated")}[{self._imported("Dynamic")}, "{wish.removeprefix(REMARK)}"]'
        if (wish, is_run) not in self._variables:
            name = camel_case(wish.removeprefix(OF_INSTANCE).removeprefix(LABEL))
            self._variables[wish, is_run] = (
                self._label(wish.removeprefix(LABEL), name)
                if wish.startswith(LABEL)
                else self._type_variable(name, wish, is_run=is_run)
            )
        return self._variables[wish, is_run]

    def _label(self, axis: str, name: str) -> str:
        module, name = self.lent.get(axis, ("", name))
        chosen = self._fresh(f"{name}Axis" if name in self._locals or name in tftypes.__all__ else name, f"{name}Axis")
        if module:
            self.imports.setdefault(module, []).append(name if chosen == name else f"{name} as {chosen}")
        else:
            self.definitions.append(f"class {chosen}({self._imported('Dimension')}): ...")
        self.labels[axis] = chosen
        return chosen

    def _type_variable(self, name: str, wish: str, *, is_run: bool) -> str:
        maker, second = ("TypeVarTuple", f"{name}Axes") if is_run else ("TypeVar", f"{name}Axis")
        is_ready_made = name in axes.__all__ and (name == "Lead") == is_run
        for key in [(axes.__name__, name)] * is_ready_made + [(maker, name), (maker, second)]:
            known = self._known.get(key)
            is_same_kind = (known in self._generic) == wish.startswith(OF_INSTANCE)
            if known and is_same_kind and known not in {*self._variables.values(), *self._locals}:
                return known
        if is_ready_made and name not in self._taken | self._locals:
            return self._imported(f"axes.{name}")
        is_free = name not in {*self._locals, *tftypes.__all__, *_HOMES}
        chosen = self._fresh(name if is_free else second, second)
        self.definitions.append(f'{chosen} = {self._imported(maker)}("{chosen}")')
        return chosen

    def _fresh(self, wish: str, second: str) -> str:
        numbered = (f"{second}{number}" for number in count(2))
        name = next(one for group in ((wish, second), numbered) for one in group if one not in self._taken)
        self._taken.add(name)
        return name

    def _learn(self, statement: ast.stmt, freed: Collection[str]) -> None:
        match statement:
            case ast.ImportFrom(str(module), aliases, 0):
                bound = {(module, one.name): one.asname or one.name for one in aliases}
            case ast.Assign([ast.Name(name)], ast.Call(maker, [ast.Constant()], [])):
                bound = {(ast.unparse(maker).rpartition(".")[2], name): name}
            case _:
                return
        self._known |= {key: name for key, name in bound.items() if self._outer[name] == 1 and name not in freed}


def names_read(tree: ast.AST) -> set[str]:
    return {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}


def _bound_outside_functions(tree: ast.Module) -> Counter[str]:
    """A method's annotations see the names of its class too."""
    found = Counter(name for node in ast.walk(tree) if isinstance(node, ast.Global) for name in node.names)
    pending: list[ast.AST] = [tree]
    while pending:
        node = pending.pop()
        found.update(_bound_by(node))
        if not isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda)):
            pending += ast.iter_child_nodes(node)
    return found


def _bound_by(node: ast.AST) -> list[str]:
    if isinstance(node, ast.Name):
        return [] if isinstance(node.ctx, ast.Load) else [node.id]
    if isinstance(node, ast.alias):
        return [(node.asname or node.name).partition(".")[0]]
    name = node.arg if isinstance(node, ast.arg) else getattr(node, "name", None)
    return [name] if isinstance(name, str) else []


def _in_bases(cls: ast.ClassDef) -> set[str]:
    return {name for base in cls.bases if isinstance(base, ast.Subscript) for name in names_read(base.slice)}
