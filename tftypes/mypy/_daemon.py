"""Keeping the findings current under dmypy.

The daemon rechecks single functions, and tells no plugin when it has done. So each function gets a statement that
makes mypy consult the plugin, which then queues `Daemon.marker`, an empty function. When mypy comes to check that,
the rest is done, and the file can be followed again.
"""

from mypy import nodes
from mypy.checker import DeferredNode, TypeChecker
from mypy.types import CallableType, NoneType, Type

from tftypes.mypy._flow.survey import scopes


class Daemon:
    def __init__(self) -> None:
        # A recheck keeps only the types of what it rechecks.
        self.types: dict[str, dict[nodes.Expression, Type]] = {}
        self.marker: nodes.FuncDef | None = None

    def watch(self, tree: nodes.MypyFile, types: dict[nodes.Expression, Type]) -> None:
        self.types[tree.fullname] = dict(types)
        for body in [tree.defs, *[body for function, body in scopes(tree.defs) if function]]:
            place = next((index for index, statement in enumerate(body) if not _does_nothing(statement)), None)
            if place is not None:
                body.insert(place, _knock(body[place].line))

    def is_due(self, checker: TypeChecker) -> bool:
        """Whether a recheck of a watched file has just ended."""
        # Only a recheck turns this off.
        if checker.allow_constructor_cache or checker.tree.fullname not in self.types:
            return False
        if self.marker is None:
            signature = CallableType([], [], [], NoneType(), checker.named_type("builtins.function"))
            self.marker = nodes.FuncDef("_tftypes", [], nodes.Block([_knock(1)]), signature)
            self.marker._fullname = "_tftypes"
        if checker.scope.top_level_function() is self.marker:
            self.types[checker.tree.fullname].update(checker._type_maps[0])
            return True
        if not any(deferred.node is self.marker for deferred in checker.deferred_nodes):
            checker.deferred_nodes.append(DeferredNode(self.marker, None))
        return False


def _knock(line: int) -> nodes.Statement:
    """`(0).real`."""
    number = nodes.IntExpr(0)
    member = nodes.MemberExpr(number, "real")
    statement = nodes.ExpressionStmt(member)
    number.line = member.line = statement.line = line
    return statement


def _does_nothing(statement: nodes.Statement) -> bool:
    """A body of only these is a stub to mypy, and must stay one."""
    if isinstance(statement, nodes.ExpressionStmt):
        return isinstance(statement.expr, (nodes.StrExpr, nodes.EllipsisExpr))
    return isinstance(statement, (nodes.PassStmt, nodes.RaiseStmt))
