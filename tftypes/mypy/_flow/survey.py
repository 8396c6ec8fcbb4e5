"""What the syntax alone says: which names are bound where, and what may change in place."""

from collections import Counter
from collections.abc import Iterable, Iterator

from mypy import nodes
from mypy.nodes import CallExpr, Expression, IndexExpr, MemberExpr, NameExpr, Statement
from mypy.server.subexpr import get_subexpressions

RESHAPING_METHODS = frozenset(
    {
        "resize",
        "resize_",
        "resize_as_",
        "squeeze_",
        "unsqueeze_",
        "t_",
        "transpose_",
        "swapaxes_",
        "set_",
        "as_strided_",
    }
)
RESHAPING_ATTRIBUTES = frozenset({"shape", "data", "dtype"})
ALTERING_METHODS = frozenset(
    {"append", "extend", "insert", "pop", "remove", "clear", "sort", "reverse", "add", "add_module", "update"}
)
# Storing to these leaves the shape of a layer's result alone.
_HARMLESS_SETTINGS = frozenset({"bias", "training", "trainable", "requires_grad", "inplace"})

Definition = nodes.FuncDef | nodes.Decorator | nodes.OverloadedFuncDef | nodes.ClassDef


def statements(body: Iterable[Statement]) -> Iterator[Statement]:
    """The statements of one scope, at any depth."""
    for statement in body:
        yield statement
        blocks: list[nodes.Block | None] = []
        if isinstance(statement, nodes.IfStmt):
            blocks = [*statement.body, statement.else_body]
        elif isinstance(statement, (nodes.ForStmt, nodes.WhileStmt)):
            blocks = [statement.body, statement.else_body]
        elif isinstance(statement, nodes.WithStmt):
            blocks = [statement.body]
        elif isinstance(statement, nodes.TryStmt):
            blocks = [statement.body, *statement.handlers, statement.else_body, statement.finally_body]
        elif isinstance(statement, nodes.MatchStmt):
            blocks = list(statement.bodies)
        for block in blocks:
            if block:
                yield from statements(block.body)


def functions_of(statement: Statement) -> list[nodes.FuncDef]:
    if isinstance(statement, nodes.OverloadedFuncDef):
        parts = [*statement.items, *([statement.impl] if statement.impl else [])]
        return [function for part in parts for function in functions_of(part)]
    if isinstance(statement, nodes.Decorator):
        return [statement.func]
    return [statement] if isinstance(statement, nodes.FuncDef) else []


def scopes(body: list[Statement]) -> Iterator[tuple[nodes.FuncDef | None, list[Statement]]]:
    """The functions and class bodies inside a scope, at any depth."""
    for statement in statements(body):
        for function in functions_of(statement):
            yield function, function.body.body
            yield from scopes(function.body.body)
        if isinstance(statement, nodes.ClassDef):
            yield None, statement.defs.body
            yield from scopes(statement.defs.body)


def targets(statement: Statement) -> list[Expression]:
    """The names, attributes and items that a statement itself stores to."""
    found: Iterable[Expression | None] = ()
    if isinstance(statement, nodes.AssignmentStmt):
        found = statement.lvalues
    elif isinstance(statement, nodes.OperatorAssignmentStmt):
        found = [statement.lvalue]
    elif isinstance(statement, nodes.ForStmt):
        found = [statement.index]
    elif isinstance(statement, nodes.WithStmt):
        found = statement.target
    elif isinstance(statement, nodes.DelStmt):
        found = [statement.expr]
    elif isinstance(statement, nodes.TryStmt):
        found = statement.vars
    elif isinstance(statement, nodes.MatchStmt):
        found = [part for pattern in statement.patterns for part in get_subexpressions(pattern) if _is_local(part)]
    return [leaf for target in found for leaf in leaves(target)]


def leaves(target: Expression | None) -> list[Expression]:
    if isinstance(target, (nodes.TupleExpr, nodes.ListExpr)):
        return [leaf for item in target.items for leaf in leaves(item)]
    return leaves(target.expr) if isinstance(target, nodes.StarExpr) else [target] if target else []


def key_of(target: Expression) -> str:
    """`x` or `self.x`, or else the empty string."""
    if isinstance(target, MemberExpr) and isinstance(target.expr, NameExpr):
        return f"{target.expr.name}.{target.name}"
    return target.name if isinstance(target, NameExpr) else ""


def bindings(body: Iterable[Statement]) -> Counter[str]:
    """How often one scope's statements store to each key."""
    keys: list[str] = []
    for statement in statements(body):
        keys += [statement.name] if isinstance(statement, Definition) else map(key_of, targets(statement))
    return Counter(filter(None, keys))


class Survey:
    """Facts about a whole file. They go by bare name, so they err towards "may change"."""

    def __init__(self, tree: nodes.MypyFile) -> None:
        self.imports = _imports(tree)
        self.walruses: set[str] = set()  # Names that `:=` binds.
        self.reshaped: set[str] = set()  # Names and attributes whose tensor changes shape in place.
        self.altered: set[str] = set()  # Names and attributes whose list changes.
        self.reassigned: set[str] = set()  # Attributes that are stored to outside a constructor, or by a subclass's.
        self.overwritten: set[str] = set()  # Attributes that are stored to through another name than `self`.
        self.restored: set[str] = set()  # Attributes that one constructor stores to more than once.
        self.rewired: set[str] = set()  # Names and attributes whose layer gets another weight or setting.
        self.reshapers: set[str] = set()  # Functions that reshape something in place.
        self._shared: dict[str, list[Statement]] = {}
        self._changes: list[tuple[int, list[str]]] = []
        self._captured: dict[tuple[str, nodes.FuncDef | None], bool] = {}
        inner = list(scopes(tree.defs))
        self.functions = [function for function, _ in inner if function]
        for expression in get_subexpressions(tree):
            if isinstance(expression, CallExpr):
                self._note_call(expression)
            elif isinstance(expression, nodes.AssignmentExpr):
                self.walruses.add(expression.target.name)
        constructed: dict[nodes.TypeInfo, set[str]] = {}
        for function, body in [(None, tree.defs), *inner]:
            own = function.arg_names[0] if function and function.name == "__init__" and function.arg_names else None
            for statement in statements(body):
                self._note_statement(statement, own)
            if own and function and function.info:
                stores = {key.partition(".")[2]: count for key, count in bindings(body).items() if "." in key}
                self.restored.update(name for name, count in stores.items() if count > 1)
                constructed[function.info] = set(stores)
                for base in function.info.mro[1:]:
                    self.reassigned.update(constructed.get(base, set()).intersection(stores))

    def is_shared(self, name: str, scope: nodes.FuncDef | None) -> bool:
        """Whether `global` or `nonlocal` lets another function rebind the scope's variable."""
        return any(
            _spans(scope, statement.line) if scope else isinstance(statement, nodes.GlobalDecl)
            for statement in self._shared.get(name, ())
        )

    def changes_from_within(self, name: str, scope: nodes.FuncDef | None) -> bool:
        """Whether a function inside the scope changes the scope's tensor or list of that name in place."""
        if (name, scope) not in self._captured:
            lines = [line for line, names in self._changes if name in names and (not scope or _spans(scope, line))]
            self._captured[name, scope] = any(
                _spans(function, line) and name not in function.arg_names and name not in bindings(function.body.body)
                for line in lines
                for function in self.functions
                if scope is None or function.line > scope.line
            )
        return self._captured[name, scope]

    def _note_change(self, names: set[str], target: Expression) -> None:
        names.update(_path(target))
        self._changes.append((target.line, _path(target)))
        if names is self.reshaped:
            self.reshapers.update(function.name for function in self.functions if _spans(function, target.line))

    def _note_call(self, call: CallExpr) -> None:
        callee = call.callee
        if isinstance(callee, NameExpr) and callee.name == "setattr" and len(call.args) == 3:
            self.reassigned.add(getattr(call.args[1], "value", ""))
        elif isinstance(callee, MemberExpr) and callee.name in ALTERING_METHODS:
            self._note_change(self.altered, callee.expr)
        elif isinstance(callee, MemberExpr) and callee.name in RESHAPING_METHODS:
            is_copy = isinstance(getattr(callee.expr, "node", None), nodes.MypyFile)  # np.resize
            if not is_copy:
                self._note_change(self.reshaped, callee.expr)

    def _note_statement(self, statement: Statement, own: str | None) -> None:
        if isinstance(statement, (nodes.GlobalDecl, nodes.NonlocalDecl)):
            for name in statement.names:
                self._shared.setdefault(name, []).append(statement)
        for target in targets(statement):
            if isinstance(target, IndexExpr):
                self._note_change(self.altered, target.base)
            elif isinstance(target, MemberExpr) and key_of(target) != f"{own}.{target.name}":
                self.reassigned.add(target.name)
                if key_of(target) != f"self.{target.name}":
                    self.overwritten.add(target.name)
                is_tied = target.name == "weight" == getattr(getattr(statement, "rvalue", None), "name", "")
                if not is_tied and target.name not in _HARMLESS_SETTINGS:
                    self.rewired.update(_path(target.expr))
                if target.name in RESHAPING_ATTRIBUTES and key_of(target) != f"self.{target.name}":
                    self._note_change(self.reshaped, target.expr)


def _spans(function: nodes.FuncDef, line: int) -> bool:
    return function.line <= line <= (function.end_line or line)


def _is_local(expression: Expression) -> bool:
    return isinstance(expression, NameExpr) and isinstance(expression.node, nodes.Var)


def _path(expression: Expression) -> list[str]:
    """The names in `self.a[0].b`."""
    found = []
    while isinstance(expression, (MemberExpr, IndexExpr)):
        if isinstance(expression, MemberExpr):
            found.append(expression.name)
        expression = expression.expr if isinstance(expression, MemberExpr) else expression.base
    return [*found, expression.name] if isinstance(expression, NameExpr) and expression.name != "self" else found


def _imports(tree: nodes.MypyFile) -> dict[str, str]:
    """The dotted path behind each imported name, or the empty string where two imports disagree."""
    pairs: set[tuple[str, str]] = set()
    for statement in tree.imports:
        if isinstance(statement, nodes.Import):
            for path, alias in statement.ids:
                package = path.partition(".")[0]
                pairs.add((alias, path) if alias else (package, package))
        elif isinstance(statement, nodes.ImportFrom):
            module = "." * statement.relative + statement.id
            pairs.update((alias or name, f"{module}.{name}") for name, alias in statement.names)
    counts = Counter(name for name, _ in pairs)
    return {name: path if counts[name] == 1 else "" for name, path in pairs}
