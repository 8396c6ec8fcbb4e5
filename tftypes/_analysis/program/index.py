"""Which of a module's top-level statements bear on each name, so that one name can be evaluated alone."""

import ast
from collections.abc import Iterator

DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)


class Index:
    """Statements are known by their number in `steps`, where an import of several names is one for each.

    Attributes:
        binders: For each name, the steps that may bind it. Star imports are under `*`.
        changers: For each name, the steps that may change the object that it holds.
        effects: The steps that run for what they do: calls, loops and decorated definitions.
        promised: Imports under `if TYPE_CHECKING`, which is how a lazy module says what it will load.
    """

    def __init__(self, tree: ast.Module) -> None:
        self.steps: list[ast.stmt] = []
        self.binders: dict[str, list[int]] = {}
        self.changers: dict[str, list[int]] = {}
        self.effects: list[int] = []
        self.promised: dict[str, ast.ImportFrom] = {}
        self.promised_stars: list[ast.ImportFrom] = []
        self._statements = list(tree.body)
        self._add_all(tree.body)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Index) and self._statements == other._statements

    def _add_all(self, block: list[ast.stmt]) -> None:
        for statement in block:
            if isinstance(statement, (ast.Import, ast.ImportFrom)):
                for alias in statement.names:
                    self._add(_one_import(statement, alias))
            else:
                self._add(statement)

    def _add(self, step: ast.stmt) -> None:
        if isinstance(step, ast.If) and _mentions(step.test, "TYPE_CHECKING"):
            for inner in statements_in(step.body):
                if isinstance(inner, ast.ImportFrom):
                    self.promised.update({one.asname or one.name: _one_import(inner, one) for one in inner.names})
                    self.promised_stars += [inner] * (inner.names[0].name == "*")
            if isinstance(step.test, (ast.Name, ast.Attribute)):
                self._add_all(step.orelse)
                return
        if is_main_block(step):
            return
        number = len(self.steps)
        self.steps.append(step)
        inside = list(statements_in([step]))
        for name in {name for one in inside for name in names_bound(one)}:
            self.binders.setdefault(name, []).append(number)
        changed = {name for one in inside for name in _names_changed(one)}
        for name in changed:
            self.changers.setdefault(name, []).append(number)
        if changed:
            self.effects.append(number)


def is_main_block(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.If) and _mentions(statement.test, "__name__") and not statement.orelse


def statements_in(block: list[ast.stmt]) -> Iterator[ast.stmt]:
    """Every statement that runs in the block's own scope."""
    for statement in block:
        yield statement
        if not isinstance(statement, DEFINITIONS) and (hasattr(statement, "body") or hasattr(statement, "cases")):
            parts = [statement, *getattr(statement, "handlers", ()), *getattr(statement, "cases", ())]
            for part in parts:
                for field in ("body", "orelse", "finalbody"):
                    yield from statements_in(getattr(part, field, []))


def names_bound(statement: ast.stmt) -> list[str]:
    """By the statement itself, without those inside it."""
    if isinstance(statement, DEFINITIONS):
        return [statement.name]
    if isinstance(statement, (ast.Import, ast.ImportFrom)):
        return [alias.asname or alias.name.partition(".")[0] for alias in statement.names]
    return [target.id for target in targets_of(statement) if isinstance(target, ast.Name)]


def targets_of(statement: ast.stmt) -> list[ast.expr]:
    """What it stores to, with tuples taken apart."""
    pending: list[ast.expr] = []
    if isinstance(statement, ast.Assign):
        pending = list(statement.targets)
    elif isinstance(statement, (ast.AugAssign, ast.For)) or (isinstance(statement, ast.AnnAssign) and statement.value):
        pending = [statement.target]
    elif isinstance(statement, ast.With):
        pending = [item.optional_vars for item in statement.items if item.optional_vars]
    found = []
    while pending:
        target = pending.pop()
        if isinstance(target, (ast.Tuple, ast.List)):
            pending += target.elts
        elif isinstance(target, ast.Starred):
            pending.append(target.value)
        else:
            found.append(target)
    return found


def root_name(expression: ast.expr) -> str | None:
    """`a` in `a.b[0].c()`."""
    while isinstance(expression, (ast.Attribute, ast.Subscript, ast.Call)):
        expression = expression.func if isinstance(expression, ast.Call) else expression.value
    return expression.id if isinstance(expression, ast.Name) else None


def _names_changed(statement: ast.stmt) -> list[str]:
    parts = [target for target in targets_of(statement) if not isinstance(target, ast.Name)]
    if isinstance(statement, DEFINITIONS):
        parts += statement.decorator_list
    elif isinstance(statement, ast.Delete):
        parts += [target for target in statement.targets if not isinstance(target, ast.Name)]
    elif isinstance(statement, ast.Expr) and isinstance(call := statement.value, ast.Call):
        parts += [call.func, *[argument for argument in call.args if isinstance(argument, ast.Name)]]
    return [name for part in parts if (name := root_name(part))]


def _mentions(expression: ast.expr, name: str) -> bool:
    return any(
        getattr(node, "id", None) == name or getattr(node, "attr", None) == name for node in ast.walk(expression)
    )


def _one_import(statement: ast.Import | ast.ImportFrom, alias: ast.alias) -> ast.ImportFrom:
    fields = {field: getattr(statement, field) for field in statement._fields}
    return ast.copy_location(type(statement)(**{**fields, "names": [alias]}), statement)  # type: ignore[return-value]
