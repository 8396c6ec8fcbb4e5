"""What the functions of a file can change, judged by their syntax."""

import ast

from tftypes._analysis.program.index import root_name, statements_in, targets_of

_CHANGING = frozenset(
    {"append", "extend", "insert", "pop", "update", "add", "remove", "clear", "setdefault", "resize_"}
)


def reach_of(function: ast.AST) -> tuple[set[str], set[str]]:
    """The outer variables that a call of it may rebind, and the variables whose objects it may change."""
    rebound: set[str] = set()
    changed: set[str | None] = set()
    for node in ast.walk(function):
        if isinstance(node, (ast.Global, ast.Nonlocal)):
            rebound.update(node.names)
        elif (isinstance(node, (ast.Attribute, ast.Subscript)) and not isinstance(node.ctx, ast.Load)) or (
            isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute) and node.func.attr in _CHANGING
        ):
            changed.add(root_name(node))
    own = {node.arg for node in ast.walk(function) if isinstance(node, ast.arg)}
    return rebound, {name for name in changed - own if name}


class Changes:
    """What a file's functions change: globals by name, containers by name, and attributes outside `__init__`."""

    def __init__(self, tree: ast.Module) -> None:
        self.globals: set[str] = set()
        self.containers: set[str] = set()
        self.attributes: set[str] = set()
        pending: list[tuple[list[ast.stmt], bool]] = [(tree.body, False)]
        while pending:
            block, is_constructor = pending.pop()
            for statement in statements_in(block):
                if isinstance(statement, (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)):
                    pending.append((statement.body, statement.name in ("__init__", "__post_init__", "setUp")))
                elif isinstance(statement, ast.Global):
                    self.globals.update(statement.names)
                elif block is not tree.body:
                    self._note(statement, is_constructor)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Changes) and vars(self) == vars(other)

    def _note(self, statement: ast.stmt, is_constructor: bool) -> None:
        changed = [one for one in targets_of(statement) if not isinstance(one, ast.Name)]
        call = getattr(statement, "value", None)
        if isinstance(call, ast.Call) and isinstance(call.func, ast.Attribute):
            if call.func.attr in _CHANGING:
                changed.append(call.func.value)
            elif call.func.attr.startswith("register_") and call.args and not is_constructor:
                self.attributes.add(str(getattr(call.args[0], "value", "")))
        for target in changed:
            while isinstance(target, ast.Subscript) or (
                isinstance(target, ast.Attribute) and not isinstance(target.value, ast.Name)
            ):
                target = target.value
            if isinstance(target, ast.Name):
                self.containers.add(target.id)
            elif isinstance(target, ast.Attribute) and not is_constructor:
                self.attributes.add(target.attr)
