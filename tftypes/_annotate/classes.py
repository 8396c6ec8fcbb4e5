"""What a method's class adds: axes that its constructor sizes for the instance, and subclasses that may differ."""

import ast
from collections.abc import Collection, Sequence

from tftypes._analysis.sketches import Call, Other
from tftypes._annotate.reading import parameters_of, rebinds


def constructor_of(cls: ast.ClassDef | None) -> ast.FunctionDef | None:
    methods = [one for one in cls.body if isinstance(one, ast.FunctionDef)] if cls else []
    return next((one for one in reversed(methods) if one.name == "__init__"), None)


def int_field(cls: ast.ClassDef | None, name: str) -> ast.expr | None:
    """The annotation in `name: int`, if that can become a `Size` of the class."""
    for statement in cls.body if cls and can_be_generic(cls) else ():
        match statement:
            case ast.AnnAssign(ast.Name(field), ast.Name("int")) if field == name:
                return statement.annotation
    return None


def can_be_generic(cls: ast.ClassDef) -> bool:
    is_plain = all(isinstance(base, (ast.Name, ast.Attribute)) for base in cls.bases)
    is_closed = any(ast.unparse(base).endswith(("Protocol", "object")) for base in cls.bases)
    return is_plain and not any([is_closed, cls.keywords, getattr(cls, "type_params", ())])


def lasting_settings(cls: ast.ClassDef | None, constructions: Sequence[Call]) -> set[str]:
    """The parameters that can be annotated as a `Size` of the class: bare ones that were only ever given ints."""
    constructor = constructor_of(cls)
    if cls is None or constructor is None or constructor.decorator_list or not can_be_generic(cls):
        return set()
    if not all("register_keras_serializable" in ast.unparse(one) for one in cls.decorator_list):
        return set()
    others = {
        name
        for call in constructions
        for name, given in call.arguments
        if not (isinstance(given, int) or given is Other.UNKNOWN)
    }
    return {
        parameter.arg
        for parameter, default in parameters_of(constructor).items()
        if parameter.annotation is None and (default is None or type(getattr(default, "value", None)) is int)
    } - others


def overridden(cls: ast.ClassDef, classes: Collection[ast.ClassDef]) -> set[str]:
    """What its subclasses among these define in their bodies."""
    heirs, names = [], [cls.name]
    for name in names:
        heirs += (new := [one for one in classes if name in map(_last_name, one.bases) and one not in heirs])
        names += [one.name for one in new]
    statements = [one for heir in heirs for one in heir.body]
    return {name for one in statements for name in ([one.name] if hasattr(one, "name") else rebinds(one))}


def _last_name(base: ast.expr) -> str:
    return ast.unparse(base).partition("[")[0].rpartition(".")[2]
