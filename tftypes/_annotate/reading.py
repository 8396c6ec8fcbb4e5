"""What a function's own text says of its parameters and its result."""

import ast
import re
import warnings
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from typing import TypeAlias

# A bare tensor class, and ours that stands for it.
BARE_TENSORS = {
    **dict.fromkeys(["torch.Tensor", "tftypes.torch.Tensor"], "torch.Tensor"),
    **dict.fromkeys(["numpy.ndarray", "tftypes.numpy.Array"], "numpy.Array"),
    **dict.fromkeys(["jax.Array", "jax.numpy.ndarray", "jaxtyping.Array", "tftypes.jax.Array"], "jax.Array"),
    **dict.fromkeys(["tensorflow.Tensor", "tftypes.tensorflow.Tensor"], "tensorflow.Tensor"),
    "tftypes.Tensor": "Tensor",
}
# These act on a function's annotations, and know only their own.
_READERS = re.compile(r"overload|register|dispatch|triton|custom_op|validate|no_type_check|script|fixture")
_LOOPS = re.compile(r"jax\.lax\.(scan|map|fori_loop|while_loop|cond)")
_EINOPS = ("rearrange", "repeat", "reduce")
_SIMPLE = (ast.Assign, ast.AnnAssign, ast.Expr, ast.Assert)

Argument: TypeAlias = tuple[str, int | str | None]  # The name of a callee, and a position or a keyword.


def parsed(text: str) -> ast.Module:
    with warnings.catch_warnings(action="ignore"):
        return ast.parse(text.removeprefix("\ufeff"))


def unquoted(node: ast.AST) -> ast.expr | None:
    if isinstance(node, ast.Constant) and isinstance(node.value, str):
        with suppress(SyntaxError, ValueError):
            match parsed(node.value.strip()).body:
                case [ast.Expr(value)]:
                    return value
    return None


def functions_in(tree: ast.Module) -> list[ast.FunctionDef]:
    """A function's place in this list is the same after the file is annotated, though its line is not."""
    return sorted((node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef)), key=lambda node: node.lineno)


def imports_of(tree: ast.Module) -> dict[str, str]:
    """The dotted path that each imported name stands for."""
    found: dict[str, str] = {}
    for node in ast.walk(tree):
        if isinstance(node, ast.ImportFrom):
            module = "." * node.level + (node.module or "")
            found |= {one.asname or one.name: f"{module}.{one.name}" for one in node.names}
        elif isinstance(node, ast.Import):
            tops = {one: one.name.partition(".")[0] for one in node.names}
            found |= {one.asname or top: one.name if one.asname else top for one, top in tops.items()}
    return found


def path_of(node: ast.AST | None, imports: Mapping[str, str]) -> str:
    """Empty if it is not an imported name, or an attribute of one. A name that ends in a dot is its own path."""
    if isinstance(node, ast.Attribute):
        return (outer := path_of(node.value, imports)) and f"{outer}.{node.attr}"
    if not isinstance(node, ast.Name):
        return ""
    return node.id.removesuffix(".") if node.id.endswith(".") else imports.get(node.id, "")


def bare_class(annotation: ast.expr | None, imports: Mapping[str, str]) -> tuple[str | None, bool]:
    """Our class for a bare tensor annotation, and whether it allows None."""
    match annotation:
        case ast.BinOp(inner, ast.BitOr(), ast.Constant(None)) | ast.BinOp(ast.Constant(None), ast.BitOr(), inner):
            return bare_class(inner, imports)[0], True
        case ast.Subscript(head, inner) if path_of(head, imports) == "typing.Optional":
            return bare_class(inner, imports)[0], True
    return BARE_TENSORS.get(path_of(annotation, imports)), False


def parameters_of(function: ast.FunctionDef | ast.AsyncFunctionDef) -> dict[ast.arg, ast.expr | None]:
    """With their defaults."""
    spec = function.args
    positional = [*spec.posonlyargs, *spec.args]
    defaults = [*[None] * (len(positional) - len(spec.defaults)), *spec.defaults, *spec.kw_defaults]
    return dict(zip([*positional, *spec.kwonlyargs], defaults, strict=True))


def may_be_annotated(function: ast.FunctionDef) -> bool:
    return not function.type_comment and not any(_READERS.search(ast.unparse(one)) for one in function.decorator_list)


def names_in_annotations(function: ast.FunctionDef) -> set[str]:
    annotations = [*(one.annotation for one in parameters_of(function)), function.returns]
    return {word for one in annotations if one for word in re.findall(r"\w+", ast.unparse(one))}


def own_nodes(function: ast.AST) -> Iterator[ast.AST]:
    """Those of its body, but not of the functions inside it."""
    for child in ast.iter_child_nodes(function):
        yield child
        if not isinstance(child, (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda)):
            yield from own_nodes(child)


def returned(function: ast.FunctionDef) -> list[ast.expr | None]:
    """Nothing for a generator."""
    nodes = list(own_nodes(function))
    is_generator = any(isinstance(node, (ast.Yield, ast.YieldFrom)) for node in nodes)
    return [] if is_generator else [node.value for node in nodes if isinstance(node, ast.Return)]


def rebinds(statement: ast.AST) -> set[str]:
    return {one.id for one in ast.walk(statement) if isinstance(one, ast.Name) and type(one.ctx) is ast.Store}


def axis_names(function: ast.FunctionDef, parameter: str, rank: int) -> dict[int, str]:
    """What the code calls the axes while the parameter is still the argument, as in `b, t, c = x.shape`."""
    found: dict[int, str] = {}
    for statement in function.body:
        for node in ast.walk(statement):
            named = {at % rank: name.strip("_") for at, name in _named_by(node, parameter, rank) if -rank <= at < rank}
            found = {at: name for at, name in named.items() if name.isidentifier()} | found
        if parameter in rebinds(statement):
            break
    return found


def unpacks(function: ast.FunctionDef, parameter: str) -> bool:
    """Whether every call takes its shape apart, which shows that it is a tensor."""
    for statement in function.body:
        match statement:
            case ast.Assign([ast.Tuple()], value) if _is_shape(value, parameter):
                return True
        if not isinstance(statement, _SIMPLE) or parameter in rebinds(statement):
            break
    return False


def _named_by(node: ast.AST, parameter: str, rank: int) -> list[tuple[int, str]]:
    match node:
        case ast.Assign([ast.Tuple(targets)], value) if _is_shape(value, parameter) and len(targets) == rank:
            return list(enumerate(map(ast.unparse, targets)))
        case ast.Assign([ast.Name(name)], ast.Subscript(value, index)) if _is_shape(value, parameter):
            return [(int(text), name)] if re.fullmatch(r"-?\d", text := ast.unparse(index)) else []
        case ast.Assign([ast.Name(name)], ast.Call(ast.Attribute(ast.Name(owner), "size"), [index])):
            return (
                [(int(text), name)] if re.fullmatch(r"-?\d", text := ast.unparse(index)) and owner == parameter else []
            )
        case ast.Call(callee, [ast.Name(name), ast.Constant(str(pattern)), *_]) if name == parameter:
            words = re.findall(r"\(.*?\)|\S+", pattern.partition("->")[0])
            return list(enumerate(words)) if ast.unparse(callee).endswith(_EINOPS) and len(words) == rank else []
    return []


def _is_shape(node: ast.expr, parameter: str) -> bool:
    return bool(re.fullmatch(rf"{parameter}\.(shape|size\(\))|[\w.]+\.shape\({parameter}\)", ast.unparse(node)))


def numbers_in(function: ast.FunctionDef) -> set[int]:
    return {node.value for node in ast.walk(function) if isinstance(node, ast.Constant) and type(node.value) is int}


def arguments_that_may_be_none(function: ast.FunctionDef) -> Iterator[Argument]:
    """Where it hands on a parameter that is None by default, and that no test around the call has mentioned."""

    def within(node: ast.AST, names: set[str]) -> Iterator[Argument]:
        if isinstance(node, (ast.If, ast.IfExp)):
            names = names - _tested_for_none(node.test)
        if isinstance(node, ast.Call):
            callee = ast.unparse(node.func).removeprefix("self.")
            given = [*enumerate(node.args), *((one.arg, one.value) for one in node.keywords)]
            yield from ((callee, at) for at, one in given if isinstance(one, ast.Name) and one.id in names)
        if isinstance(node, ast.BinOp) and isinstance(node.right, ast.Name) and node.right.id in names:
            yield ast.unparse(node.left), None
        for child in ast.iter_child_nodes(node):
            yield from within(child, names)
            match child:
                case ast.Assert(test) | ast.If(test, [*_, ast.Return() | ast.Raise()]):
                    names = names - _tested_for_none(test)

    optional = {one.arg for one, default in parameters_of(function).items() if getattr(default, "value", 0) is None}
    return within(function, optional - rebinds(function)) if optional else iter(())


def parameters_given(function: ast.FunctionDef, arguments: Collection[Argument]) -> set[str]:
    names = enumerate(one.arg for one in parameters_of(function) if one.arg not in ("self", "cls"))
    return {name for at, name in names if (function.name, at) in arguments or (function.name, name) in arguments}


def _tested_for_none(test: ast.expr) -> set[str]:
    pairs = re.findall(r"(\w+) is (?:not )?None|isinstance\((\w+),", ast.unparse(test))
    return {name for pair in pairs for name in pair}


def is_only_passed_on(function: ast.FunctionDef, parameter: str, imports: Mapping[str, str]) -> bool:
    """Whether the argument goes only into imported functions and operators, so that a list may do as well."""
    for statement in function.body:
        nodes = list(ast.walk(statement))
        passed = {
            id(one) for node in nodes if isinstance(node, ast.Call) and path_of(node.func, imports) for one in node.args
        }
        passed |= {id(one) for node in nodes if isinstance(node, ast.Compare) for one in (node.left, *node.comparators)}
        passed |= {id(one) for node in nodes if isinstance(node, ast.BinOp) for one in (node.left, node.right)}
        reads = [
            one for one in nodes if isinstance(one, ast.Name) and one.id == parameter and type(one.ctx) is ast.Load
        ]
        if not all(id(one) in passed for one in reads):
            return False
        if isinstance(statement, ast.Assign) and parameter in rebinds(statement):
            break
    return True


def calls_of_nested(outer: ast.FunctionDef, inner: ast.FunctionDef, imports: Mapping[str, str]) -> set[ast.Call]:
    """Nothing, unless each use of its name calls it then and there."""
    uses = {node for node in ast.walk(outer) if isinstance(node, ast.Name) and node.id == inner.name}
    callers = {
        callee: call
        for call in own_nodes(outer)
        if isinstance(call, ast.Call)
        for callee in ([call.func, *call.args] if _LOOPS.fullmatch(path_of(call.func, imports)) else [call.func])
    }
    return {callers[one] for one in uses} if uses <= callers.keys() and not inner.decorator_list else set()


def is_only_read(function: ast.FunctionDef, parameter: str) -> bool:
    """Whether a dict is only looked into, as any `Mapping` can be."""
    uses = [node for node in ast.walk(function) if isinstance(node, ast.Name) and node.id == parameter]
    lookups = [
        node.value
        for node in ast.walk(function)
        if (isinstance(node, ast.Subscript) and type(node.ctx) is ast.Load)
        or (isinstance(node, ast.Attribute) and node.attr in ("get", "items", "keys", "values"))
    ]
    return all(use in lookups for use in uses)
