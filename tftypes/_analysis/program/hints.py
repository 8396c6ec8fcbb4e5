"""What the names in annotations refer to, found without evaluating anything.

Most annotations say nothing of shapes, and telling so must be cheap. `declared` reads the rest.
"""

import ast
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, TypeAlias

from tftypes._analysis.program.index import DEFINITIONS, statements_in, targets_of
from tftypes._analysis.program.sources import Source
from tftypes._sizes import Atom, Dim, add, as_written, floor_divide, multiply, subtract, symbol
from tftypes._types.dtype_table import BY_NAME, kind_of

# Their names are known by their dotted paths, and never looked up in their source.
_KNOWN_PACKAGES = frozenset(
    {"tftypes", "jaxtyping", "torch", "numpy", "jax", "tensorflow", "keras", "typing", "typing_extensions", "beartype"}
)
# The frameworks' own classes, each as the type of ours that takes the same values.
PLAIN_TENSORS = {
    **{f"torch.{kind}Tensor": "tftypes.torch.Tensor" for kind in ("", "Float", "Double", "Long", "Int", "Bool")},
    **dict.fromkeys(("torch.nn.Parameter", "torch.nn.parameter.Parameter"), "tftypes.torch.Tensor"),
    **dict.fromkeys(("numpy.ndarray", "numpy.typing.NDArray"), "tftypes.numpy.Array"),
    **dict.fromkeys(("jax.Array", "jax.numpy.ndarray", "jaxtyping.Array"), "tftypes.jax.Array"),
    **dict.fromkeys(("tensorflow.Tensor", "tensorflow.Variable"), "tftypes.tensorflow.Tensor"),
    **dict.fromkeys(("jaxtyping.ArrayLike", "jax.typing.ArrayLike", "numpy.typing.ArrayLike"), "tftypes.TensorLike"),
}
_OPERATIONS = {ast.Add: add, ast.Sub: subtract, ast.Mult: multiply, ast.FloorDiv: floor_divide}
_OURS = ("tftypes.", "jaxtyping.")
_MAX_HOPS = 16


class Site(NamedTuple):
    """Where something is written: a module, and the functions and classes around it, the outermost first."""

    module: Any
    scopes: tuple[Any, ...] = ()

    def inside(self, definition: ast.AST) -> "Site":
        return Site(self.module, (*self.scopes, definition))


class Definition(NamedTuple):
    """An assignment, a `type` statement, a class, or a type parameter in brackets."""

    node: Any
    site: Site


# A dotted path such as `torch.Tensor`, a definition, a module as the site of its top level, or None.
Meaning: TypeAlias = str | Definition | Site | None


class Hints:
    """Args:
    load: Gives the module that an import statement in another names, or None if its source is not followed.
    is_installed: Whether a path is a library's.
    """

    def __init__(self, load: Callable[[ast.ImportFrom, Any], Any], is_installed: Callable[[str], bool]) -> None:
        self._load, self._is_installed = load, is_installed
        self._binders: dict[ast.AST, dict[str, list[Any]]] = {}
        self._homes: dict[ast.AST, dict[ast.AST, ast.stmt]] = {}
        self._verdicts: dict[ast.AST, bool] = {}

    def mentions_us(self, module: Any) -> bool:
        return bool(module.source.has(b"tftypes") or module.source.has(b"jaxtyping"))

    def may_declare(self, module: Any) -> bool:
        """A project's file may have its aliases from another, but a library's that names neither package has none."""
        return self.mentions_us(module) or not self._is_installed(module.source.path)

    def may_matter(self, annotations: list[ast.expr], module: Any) -> bool:
        """A quick test, which spares finding their sites: a file that never names us can only import what declares."""
        if self.mentions_us(module) or not self.may_declare(module):
            return self.mentions_us(module)
        return any(self.declares(one, Site(module)) for one in annotations)

    def home_of(self, node: ast.AST, module: Any) -> tuple[ast.stmt, Site] | None:
        """The statement and the site of a definition, or of the annotation or a target of an assignment."""
        scope, site, line = module.source.tree, Site(module), getattr(node, "lineno", 0)
        while True:
            if scope not in self._homes:
                self._homes[scope] = dict(_homes(scope.body))
            if node in (homes := self._homes[scope]):
                return homes[node], site
            inner = (one for one in homes if isinstance(one, DEFINITIONS))
            scope = next((one for one in inner if one.lineno <= line <= (one.end_lineno or 0)), None)
            if scope is None:
                return None
            site = site.inside(scope)

    def declares(self, annotation: ast.expr | None, site: Site) -> bool:
        """Whether it leads to a type of ours or of jaxtyping's."""
        pending: list[ast.AST] = [annotation] if annotation else []
        for node in pending:
            if isinstance(node, (ast.Name, ast.Attribute)):
                meaning = self.resolve(node, site)
                if isinstance(meaning, Definition) and self.definition_declares(meaning):
                    return True
                if isinstance(meaning, str) and meaning.startswith(_OURS) and meaning != "jaxtyping.Array":
                    return True
            elif isinstance(node, ast.Constant):
                pending += filter(None, [quoted(node)])
            else:
                pending += [part for part in ast.iter_child_nodes(node) if isinstance(part, (ast.expr, ast.keyword))]
        return False

    def definition_declares(self, definition: Definition) -> bool:
        node, site = definition
        if node not in self._verdicts:
            self._verdicts[node] = False  # It may refer to itself.
            if isinstance(node, ast.ClassDef):
                parts, site = [*node.bases, *_annotations_in(node)], site.inside(node)
            else:
                parts = [getattr(node, "value", None) or getattr(node, "bound", None)]
            self._verdicts[node] = self.may_declare(site.module) and any(self.declares(one, site) for one in parts)
        return self._verdicts[node]

    def resolve(self, node: ast.expr, site: Site, hops: int = 0) -> Meaning:
        if isinstance(node, ast.Attribute):
            return self._member(self.resolve(node.value, site, hops), node.attr, site, hops)
        if not isinstance(node, ast.Name):
            return None
        for depth in range(len(site.scopes), 0, -1):
            scope = site.scopes[depth - 1]
            is_in_view = depth == len(site.scopes) or not isinstance(scope, ast.ClassDef)
            if is_in_view and (binders := self._bound_in(scope).get(node.id)):
                return self._meaning(binders, Site(site.module, site.scopes[:depth]), hops)
            for parameter in getattr(scope, "type_params", ()):
                if parameter.name == node.id:
                    return Definition(parameter, Site(site.module, site.scopes[: depth - 1]))
        return self._global(site.module, node.id, hops) or f"builtins.{node.id}"

    def _global(self, module: Any, name: str, hops: int) -> Meaning:
        try:
            binders = module.source.ask(_top_binders, name)
        except SyntaxError:
            return None
        if binders:
            return self._meaning(binders, Site(module), hops) or "?"
        for statement, _ in module.source.ask(_top_binders, "*")[::-1]:
            source = self._module(statement, module)
            if isinstance(source, str) and _exports(source, name):
                return f"{source}.{name}"
            if isinstance(source, Site) and (found := self._member(source, name, Site(module), hops + 2)):
                return found
        return None

    def _member(self, owner: Meaning, name: str, asker: Site, hops: int) -> Meaning:
        if isinstance(owner, str):
            return f"{owner}.{name}"
        if not isinstance(owner, Site) or hops > _MAX_HOPS:
            return None
        if not (self.may_declare(owner.module) or self.mentions_us(asker.module)):
            return None  # Parsing a library takes long.
        found = self._global(owner.module, name, hops + 1)
        if found in (None, "?") and owner.module.folders:
            return self._module(ast.ImportFrom(name, [], 1), owner.module)
        return found

    def _meaning(self, binders: list[Any], site: Site, hops: int) -> Meaning:
        """Of several statements the last counts, but an import before its fallback."""
        statement, alias = next((one for one in binders if one[1]), binders[-1])
        if hops > _MAX_HOPS:
            return None
        if isinstance(statement, ast.Import):
            path = alias.name if alias.asname else alias.name.partition(".")[0]
            return self._module(ast.ImportFrom(path, [], 0), site.module)
        if isinstance(statement, ast.ImportFrom):
            source = self._module(statement, site.module)
            if source == Site(site.module):  # `from . import part`, in a package's own file.
                return self._module(ast.ImportFrom(alias.name, [], 1), site.module)
            return self._member(source, alias.name, site, hops + 1)
        if isinstance(statement, (ast.Assign, ast.AnnAssign)) and isinstance(
            statement.value, (ast.Name, ast.Attribute)
        ):
            return self.resolve(statement.value, site, hops + 1)
        return statement and Definition(statement, site)

    def _module(self, statement: ast.ImportFrom, importer: Any) -> Meaning:
        path = statement.module or ""
        is_known = not statement.level and path.partition(".")[0] in _KNOWN_PACKAGES
        module = None if is_known else self._load(statement, importer)
        return Site(module) if module else None if statement.level else path

    def _bound_in(self, scope: Any) -> dict[str, list[Any]]:
        if scope not in self._binders:
            self._binders[scope] = _binders_by_name(scope)
        return self._binders[scope]


def _top_binders(source: Source, name: str) -> list[Any]:
    return source.ask(_all_top_binders).get(name, [])


def _all_top_binders(source: Source) -> dict[str, list[Any]]:
    return _binders_by_name(source.tree)


def _binders_by_name(scope: Any) -> dict[str, list[Any]]:
    """For each name, the statements that bind it (None where it is no type), each with its alias if it imports."""
    bound: dict[str, list[Any]] = {}
    for name, binder in _binders(scope):
        bound.setdefault(name, []).append(binder)
    return bound


def _binders(scope: Any) -> Iterator[tuple[str, tuple[ast.stmt | None, ast.alias | None]]]:
    for statement in statements_in(scope.body):
        if isinstance(statement, (ast.Import, ast.ImportFrom)):
            yield from ((one.asname or one.name.partition(".")[0], (statement, one)) for one in statement.names)
        elif isinstance(statement, ast.ClassDef):
            yield statement.name, (statement, None)
        elif type(statement).__name__ == "TypeAlias":
            yield vars(statement)["name"].id, (statement, None)
        elif isinstance(statement, (ast.Assign, ast.AnnAssign)):
            for target in targets_of(statement):
                if isinstance(target, ast.Name):
                    yield from _assigned(statement, target)


def _assigned(statement: Any, target: ast.Name) -> Iterator[tuple[str, tuple[ast.stmt | None, None]]]:
    """`In, Out = TypeVar("In"), TypeVar("Out")` counts as two assignments."""
    whole = getattr(statement, "target", None) or statement.targets[0]
    if not isinstance(whole, ast.Tuple):
        yield target.id, (statement, None)
    elif (
        isinstance(statement.value, ast.Tuple) and len(statement.value.elts) == len(whole.elts) and target in whole.elts
    ):
        yield target.id, (ast.Assign([target], statement.value.elts[whole.elts.index(target)]), None)
    else:
        yield target.id, (None, None)


def _homes(block: list[ast.stmt]) -> Iterator[tuple[ast.AST, ast.stmt]]:
    for statement in statements_in(block):
        if isinstance(statement, DEFINITIONS):
            yield statement, statement
        elif isinstance(statement, (ast.Assign, ast.AnnAssign)):
            parts = [getattr(statement, "annotation", statement), *targets_of(statement)]
            yield from ((part, statement) for part in parts)


def _annotations_in(cls: ast.ClassDef) -> Iterator[ast.expr | None]:
    for statement in cls.body:
        if isinstance(statement, ast.AnnAssign):
            yield statement.annotation
        elif isinstance(statement, ast.FunctionDef):
            yield from annotations_of(statement)


def _exports(path: str, name: str) -> bool:
    if path == "tftypes.axes":
        return name == "Lead" or (len(name) == 1 and name.isupper())
    if path in ("tftypes", "typing"):
        return name in __import__(path).__all__
    return path == "jaxtyping" and name[0].isupper() and name not in ("Tensor", "Any", "Optional", "Union", "Tuple")


def parameters_of(function: ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda) -> list[ast.arg]:
    spec = function.args
    return [*spec.posonlyargs, *spec.args, *filter(None, [spec.vararg]), *spec.kwonlyargs, *filter(None, [spec.kwarg])]


def annotations_of(function: ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda) -> list[ast.expr]:
    written = [*[one.annotation for one in parameters_of(function)], getattr(function, "returns", None)]
    return [one for one in written if one is not None]


def quoted(node: ast.expr) -> ast.expr | None:
    """The annotation in a string."""
    if not (isinstance(node, ast.Constant) and isinstance(node.value, str)):
        return None
    try:
        items = ast.parse(f"[{node.value}\n]", mode="eval").body  # In brackets it may have a star, and several lines.
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None
    return items.elts[0] if isinstance(items, ast.List) and len(items.elts) == 1 else None


def subscripts(node: ast.expr) -> tuple[ast.expr, list[ast.expr] | None]:
    """What is subscripted, and with what."""
    if not isinstance(node, ast.Subscript):
        return node, None
    return node.value, list(node.slice.elts) if isinstance(node.slice, ast.Tuple) else [node.slice]


def dtype_named(name: str) -> str | None:
    """A dtype of numbers or truths."""
    return name.lower() if name.lower() in BY_NAME and kind_of(name.lower()) != "other" else None


def spelt_size(node: ast.expr | None) -> Dim:
    """Ordinary arithmetic on numbers and names, such as `2 * d - 1`."""
    if isinstance(node, ast.Constant):
        return node.value if type(node.value) is int else None
    if isinstance(node, ast.Name):
        return symbol(Atom("variable", node.id))
    if isinstance(node, ast.BinOp) and type(node.op) in _OPERATIONS:
        return as_written(_OPERATIONS[type(node.op)](spelt_size(node.left), spelt_size(node.right)))
    return None
