"""Hooks that run while mypy reads declarations."""

from mypy.constant_fold import constant_fold_expr
from mypy.nodes import MDEF, AssignmentStmt, NameExpr, SymbolTableNode, TempNode, Var
from mypy.plugin import AnalyzeTypeContext, ClassDefContext
from mypy.typeanal import TypeAnalyser
from mypy.types import LiteralType, RawExpressionType, Type

from tftypes.mypy import _names


def analyze_with_literals(context: AnalyzeTypeContext) -> Type:
    """Read `Shape[2, 3]` as `Shape[Literal[2], Literal[3]]`."""
    written = context.type
    assert isinstance(context.api, TypeAnalyser)

    def convert(argument: Type) -> Type:
        if isinstance(argument, RawExpressionType) and type(argument.literal_value) is int:
            integer = context.api.named_type("builtins.int", [])
            return LiteralType(argument.literal_value, integer, argument.line, argument.column)
        return argument

    written.args = tuple(map(convert, written.args))
    return context.api.visit_unbound_type_nonoptional(written, False)


def record_value(context: ClassDefContext) -> None:
    """Keep a Dimension's `value` as the type of a member: a literal, or int where it is computed."""
    info, integer = context.cls.info, context.api.named_type("builtins.int")
    for statement in context.cls.defs.body:
        if not isinstance(statement, AssignmentStmt) or isinstance(statement.rvalue, TempNode):
            continue
        sets_value = any(isinstance(target, NameExpr) and target.name == "value" for target in statement.lvalues)
        if sets_value and getattr(statement.rvalue, "name", None) != "None":
            value = constant_fold_expr(statement.rvalue, context.api.cur_mod_id)
            marker = Var(_names.VALUE, LiteralType(value, integer) if type(value) is int else integer)
            marker.info, marker._fullname = info, f"{info.fullname}.{_names.VALUE}"
            info.names[_names.VALUE] = SymbolTableNode(MDEF, marker, plugin_generated=True)
