"""Planning the move from jaxtyping: what to write in the place of each of its expressions.

A function moves as a whole or not at all, since its axes are tied only within one library.
"""

import ast
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import partial
from typing import NamedTuple, TypeAlias

from tftypes._annotate.checkers import array_likes_for_jax
from tftypes._annotate.classes import int_field
from tftypes._annotate.hints import OF_INSTANCE, Group, axis, hint_text, run
from tftypes._annotate.names import LABEL, REMARK, names_read
from tftypes._annotate.neighbours import Label, Neighbours
from tftypes._annotate.reading import parameters_of, path_of, unquoted
from tftypes._annotate.shape_strings import NoEquivalent, Translator, argument_in
from tftypes._sizes.terms import Named, Term, Variadic, variables_in

# These are defined in each file that uses them, under their old names.
ALIASES = {
    "PRNGKeyArray": "jax.Array[Key, Shape[()]] | jax.Array[UInt32, Shape[Literal[2, 4]]]",
    "Scalar": "jax.Array[Any, Shape[()]]",
    "ScalarLike": "TensorLike[Any, Shape[()]]",
}
_PLAIN = {
    **{name: name for name in (*ALIASES, "ArrayLike", "DTypeLike", "PyTreeDef", "AnnotationError")},
    **{"Array": "Array", "PyTree": "Any", "TypeCheckError": "MismatchError", "jaxtyped": "checked"},
}
_ANNOTATED = ("annotation", "returns")
_CHECKERS = ("jaxtyped", "beartype", "typechecked")

_Function: TypeAlias = ast.FunctionDef | ast.AsyncFunctionDef
_Parts: TypeAlias = tuple[str, ...]  # The user's code and our templates, by turns.


class Edit(NamedTuple):
    line: int
    column: int
    end_line: int
    end_column: int
    parts: _Parts
    is_quoted: bool = False


class _Scope(NamedTuple):
    """The names that are type variables here, those that are labels, and the parameters that size an axis."""

    variables: frozenset[str]
    labels: frozenset[str]
    sizes: dict[str, str]
    function: _Function | None = None
    is_loose: bool = False
    is_opaque: bool = False
    lone: frozenset[str] = frozenset()  # As type variables, pyright would report these.
    owner: ast.ClassDef | None = None  # The class whose body or method this is.


class Plan:
    """Attributes:
    sizes: New annotations for parameters, by the line of each `def`.
    weakened: Why a function says less than it did, by the same lines.
    borrowed: The labels that come with an alias from another file, each with the module to import it from.
    """

    def __init__(self, path: str, tree: ast.Module, neighbours: Neighbours, loosened: Mapping[int, int]) -> None:
        self._imports, self._loosened = neighbours.imports(path, tree), loosened
        self.edits: list[Edit] = []
        self.remarks: list[tuple[int, str]] = []
        self.sizes: dict[int, dict[str, str]] = {}
        self.weakened: dict[int, str] = {}
        self._fields: dict[Edit, tuple[int, str]] = {}  # Those that become a `Size`: the class's line, and the axis.
        self._definitions = neighbours.definitions(path, tree)
        self._translator = Translator(self._imports, self._definitions)
        self._kept = neighbours.kept  # jaxtyping can subscript only its own aliases.
        self.borrowed: dict[str, tuple[str, Label]] = {}
        self._rivals = neighbours.rivals.setdefault(path, {})
        for alias, (module, home) in neighbours.lenders(path).items():
            lent = neighbours.labels.get(home, {})
            for name in self._names_in(self._definitions[alias]) & lent.keys() if alias in self._definitions else ():
                if self.borrowed.setdefault(name, (module, lent[name]))[1].home != lent[name].home:
                    self._rivals.setdefault(alias, set()).add(name)
        self._block(tree.body, _Scope(frozenset(), frozenset(self._names_in(tree)), {}))
        stars = [one for one in ast.walk(tree) if isinstance(one, ast.ImportFrom) and one.module == "jaxtyping"]
        self.remarks += [
            (one.lineno, "`import *` hides which names are jaxtyping's") for one in stars if one.names[0].name == "*"
        ]

    def variables_of(self, line: int) -> list[str]:
        """Those in which the class on that line becomes generic."""
        return [name for edit, (at, name) in self._fields.items() if at == line and edit in self.edits]

    def _block(self, statements: list[ast.stmt], scope: _Scope) -> None:
        for statement in statements:
            if isinstance(statement, _Function) or (
                isinstance(statement, ast.ClassDef) and self._is_enforced(statement)
            ):
                self._unit(statement, partial(self._definition, statement, scope))
            else:
                self._statement(statement, scope)

    def _statement(self, statement: ast.AST, scope: _Scope) -> None:
        scope = scope._replace(owner=statement) if isinstance(statement, ast.ClassDef) else scope
        value = getattr(statement, "value", None)
        for name in self._kept & self._definitions.keys():
            if value is self._definitions[name] and self._has_tensor(value):
                self.remarks.append((value.lineno, f"{name} is used by an annotation that stays"))
                return
        for field, child in ast.iter_fields(statement):
            children = child if isinstance(child, list) else [child]
            if children and isinstance(children[0], ast.stmt):
                self._block(children, scope)
                continue
            for one in children:
                if isinstance(one, ast.expr):
                    action = partial(self._expression, one, scope, is_annotation=field == "annotation")
                    if scope.function:
                        action()
                    else:
                        self._unit(one, action)
                elif isinstance(one, ast.AST):
                    self._statement(one, scope)

    def _unit(self, node: ast.stmt | ast.expr, action: "partial[None]") -> None:
        """Translate all of it, or nothing."""
        count, sizes = len(self.edits), dict(self.sizes)
        try:
            action()
        except NoEquivalent as error:
            del self.edits[count:]
            self.sizes = sizes
            used = names_read(node) & self._definitions.keys()
            self._kept |= used | {self._imports[name].rpartition(".")[2] for name in used & self._imports.keys()}
            whole = f"; {node.name} stays as it is" if isinstance(node, _Function | ast.ClassDef) else ""
            self.remarks.append((error.args[1], f"there is no equivalent of {error.args[0]}{whole}"))

    def _definition(self, node: _Function | ast.ClassDef, outer: _Scope) -> None:
        for decorator in node.decorator_list:
            self._expression(decorator, outer)
        if isinstance(node, ast.ClassDef):
            return self._block(node.body, outer._replace(owner=node))
        every = [one for one in ast.walk(node.args) if isinstance(one, ast.arg)]
        annotations = [one.annotation for one in every if one.annotation]
        names = {name for one in (*annotations, node.returns) if one for name in self._names_in(one)}
        # An alias has labels, so a name that is to be tied to one of its axes is a label too.
        aliases = {
            name for one in (*annotations, node.returns) if one for name in names_read(one)
        } & self._definitions.keys()
        labels = {name for alias in aliases for name in self._names_in(self._definitions[alias])}
        owner = outer.owner if outer.owner and node in outer.owner.body else None
        scope = _Scope(frozenset(names) | outer.variables, frozenset(labels), {}, node, owner=owner)
        # Shape strings that nothing enforces are often loose. Ours are held to, so what is not true cannot stay.
        steps = 0 if self._is_enforced(node) else self._loosened.get(node.lineno, 0)
        count, opaque = len(self.edits), array_likes_for_jax(node, self._imports)
        for one in annotations:
            self._expression(one, scope._replace(is_loose=steps > 1, is_opaque=one in opaque), is_annotation=True)
        if node.returns:
            lone = self._lone_names(node, node.returns) - outer.variables - labels
            self._expression(node.returns, scope._replace(is_loose=steps > 0, lone=lone), is_annotation=True)
        if steps and len(self.edits) > count:
            what = "its axes" if steps > 1 else "the axes of its result"
            self.weakened[node.lineno] = f"the code of {node.name} breaks its shape strings, so {what} are left open"
        self._block(node.body, scope._replace(is_loose=steps > 1))
        self._refuse_aliases(aliases, names, node.lineno)
        self.sizes[node.lineno] = scope.sizes
        return None

    def _refuse_aliases(self, aliases: set[str], names: set[str], line: int) -> None:
        """Those of a signature that also spells these names, if our checks would not hold it to them."""
        for alias in aliases & self._rivals.keys():
            others = names.union(*[self._names_in(self._definitions[one]) for one in aliases - {alias}])
            if shared := self._rivals[alias] & others:
                raise NoEquivalent(f"the axis {min(shared)}, which aliases of two modules have", line)
        for alias in sorted(aliases):
            names_of_alias = {alias, self._imports.get(alias, "").rpartition(".")[2]}
            if names_of_alias & self._kept and self._has_tensor(self._definitions[alias]):
                raise NoEquivalent(f"{alias}, which stays jaxtyping's", line)

    def _expression(self, node: ast.expr, scope: _Scope, *, is_annotation: bool = False) -> None:
        quoted = unquoted(node) if is_annotation else None
        try:
            if quoted:
                parts = self._spliced(quoted, scope)
                changes = [(node, parts)] if len(parts) > 1 and '"' not in "".join(parts) else []
            else:
                changes = list(self._changes(node, scope))
        except NoEquivalent as error:
            raise NoEquivalent(error.args[0], node.lineno) from None
        self.edits += [_edit(one, parts)._replace(is_quoted=bool(quoted)) for one, parts in changes]

    def _changes(self, node: ast.AST, scope: _Scope) -> Iterator[tuple[ast.expr, _Parts]]:
        """The outermost parts of an expression that are jaxtyping's."""
        head = node.value if isinstance(node, ast.Subscript) else node.func if isinstance(node, ast.Call) else node
        module, _, name = path_of(head, self._imports).partition(".")
        if module == "jaxtyping" and isinstance(node, ast.expr):
            yield node, self._replacement(node, name, scope)
        else:
            for child in ast.iter_child_nodes(node):
                yield from self._changes(child, scope)

    def _replacement(self, node: ast.expr, name: str, scope: _Scope) -> _Parts:
        match node:
            case ast.Subscript() if self._translator.is_tensor(node):
                hint = self._translator.hint(node, partial(self._renamed, scope))
                return "", hint_text(Group("Opaque", (hint,)) if scope.is_opaque else hint), ""
            case ast.Subscript(slice=leaf) if name == "PyTree":
                if isinstance(leaf, ast.Tuple):
                    raise NoEquivalent("the name of a PyTree's structure")
                first, *rest = self._spliced(leaf, scope)
                inner = [f"[{first}", *rest]
                return "", "Nest", *inner[:-1], f"{inner[-1]}]"
            case ast.Call(args=[]) if name == "jaxtyped":
                return "", "checked", ""
            case ast.Call(args=[packages, *_]) if name == "install_import_hook":
                listed = packages.elts if isinstance(packages, (ast.List, ast.Tuple)) else [packages]
                if isinstance(packages, (ast.List, ast.Tuple, ast.Constant)) or ast.unparse(packages).startswith("__"):
                    return "", name, f"({', '.join(map(_double_quoted, listed))})"
            case ast.Name() | ast.Attribute() if name in _PLAIN:
                return "", _PLAIN[name], ""
        raise NoEquivalent(f"this use of {name or 'jaxtyping'}")

    def _spliced(self, node: ast.expr, scope: _Scope) -> _Parts:
        """The whole expression, with its changes."""
        code = ast.unparse(node).encode()
        parts, at = [""], 0
        for one, (before, *rest) in sorted(
            self._changes(ast.parse(code, mode="eval"), scope), key=lambda pair: pair[0].col_offset
        ):
            parts[-1] += code[at : one.col_offset].decode() + before
            parts, at = [*parts, *rest], one.end_col_offset or 0
        return *parts[:-1], parts[-1] + code[at:].decode()

    def _renamed(self, scope: _Scope, name: Named | Variadic) -> Named | Variadic | None:
        """Outside a signature a type variable means nothing, so there a name becomes a label."""
        if scope.is_loose:
            return None
        if (argument := argument_in(name)) is not None:
            field = int_field(scope.owner, argument.removeprefix("self.")) if argument.startswith("self.") else None
            if field and scope.owner:
                named = axis(OF_INSTANCE + argument.removeprefix("self."))
                self.edits.append(edit := _edit(field, ("", f"Size[{named.name}]", "")))
                self._fields[edit] = scope.owner.lineno, named.name
                return named
            parameters = {one.arg: one for one in parameters_of(scope.function)} if scope.function else {}
            hint = parameters[argument].annotation if argument in parameters else ast.Constant(None)
            if hint is not None and ast.unparse(hint) != "int":
                raise NoEquivalent(f"the axis {name.name}")
            scope.sizes[argument] = f"Size[{{{argument}()}}]"
            return axis(f"{argument}()")
        if name.name in scope.lone:
            return axis(REMARK + name.name)
        is_scoped = name.name in scope.variables
        if isinstance(name, Variadic):
            return run(name.name) if is_scoped else None
        return axis(LABEL + name.name) if name.name in scope.labels else axis(name.name) if is_scoped else None

    def _has_tensor(self, node: ast.AST) -> bool:
        return any(map(self._translator.is_tensor, ast.walk(node)))

    def _terms_in(self, node: ast.AST) -> Iterator[Term]:
        for one in ast.walk(unquoted(node) or node):
            if isinstance(one, ast.Subscript) and self._translator.is_tensor(one):
                with suppress(NoEquivalent):
                    yield from self._translator.parts(one)[2]

    def _names_in(self, node: ast.AST) -> set[str]:
        return {name.name for term in self._terms_in(node) for name in variables_in((term,))}

    def _lone_names(self, function: _Function, result: ast.expr) -> frozenset[str]:
        """The axes of the result that stand nowhere else in the function."""
        parts = [one for node in ast.walk(function) for field in _ANNOTATED if (one := getattr(node, field, None))]
        counts = Counter(name.name for one in parts for term in self._terms_in(one) for name in variables_in((term,)))
        return frozenset(one.name for one in self._terms_in(result) if isinstance(one, Named) and counts[one.name] == 1)

    def _is_enforced(self, node: _Function | ast.ClassDef) -> bool:
        heads = [one.func if isinstance(one, ast.Call) else one for one in node.decorator_list]
        return any(path_of(one, self._imports).endswith(_CHECKERS) for one in heads)


def _edit(node: ast.expr, parts: _Parts) -> Edit:
    return Edit(node.lineno, node.col_offset, node.end_lineno or 0, node.end_col_offset or 0, parts)


def _double_quoted(node: ast.expr) -> str:
    return ast.unparse(node).replace("'", '"') if isinstance(node, ast.Constant) else ast.unparse(node)
