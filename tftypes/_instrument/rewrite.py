"""Adds `@checked` to a module's syntax tree, and takes it off again where it turns out to have nothing to check."""

import ast
from collections.abc import Iterator
from contextlib import suppress
from types import CodeType, ModuleType
from typing import Any

from tftypes._checking.decorator.targets import decorate, has_nothing_to_check, warn_if_annotated, warn_if_unreachable
from tftypes._checking.decorator.wrapper import is_wrapper
from tftypes._checking.switch import checks_are_on
from tftypes._instrument.readers import COMPILED, guard, is_compiler, mark_as_hooked, without_wrapper
from tftypes._specs.checker_only import HOOKED, CheckerOnlyImports
from tftypes._specs.functions import has_code
from tftypes._specs.records import is_typed_dict


def apply(definition: Any) -> Any:
    """What rewritten code uses as its decorator."""
    if not checks_are_on() or is_typed_dict(definition) or not callable(definition):
        return definition
    if isinstance(definition, type):
        return definition if is_compiler(type(definition)) else decorate(definition)
    checked = decorate(definition) if has_code(definition) else definition
    if checked is not definition and is_wrapper(checked):
        mark_as_hooked(checked)
    return checked


class AddChecks(ast.NodeTransformer):
    """A function gets the decorator innermost, where its annotations are true. A class gets it outermost."""

    def __init__(self) -> None:
        self._defined: set[str] = set()  # Functions at the top level.
        self._depth = 0  # Of functions around the node.

    def visit_FunctionDef(self, node: ast.FunctionDef | ast.AsyncFunctionDef) -> ast.AST:
        is_exempt = any(ast.unparse(decorator).endswith("no_type_check") for decorator in node.decorator_list)
        self._depth += 1
        self.generic_visit(node)
        self._depth -= 1
        if any(map(_is_annotated, ast.walk(node))):
            node.decorator_list = [_guarded(decorator) for decorator in node.decorator_list]
            self._defined |= set() if self._depth else {node.name}
        if _is_annotated(node) and not is_exempt:
            node.decorator_list.append(_ours(__name__, "apply", node))
        return node

    def visit_AnnAssign(self, node: ast.AnnAssign) -> ast.AST:
        node.value = node.value and self.visit(node.value)  # An annotation may be kept as text.
        return node

    def visit_Call(self, node: ast.Call) -> ast.AST:
        """A decorator may also be called, as in `fast = numba.njit(slow)`."""
        self.generic_visit(node)
        if not self._depth and node.args and isinstance(node.args[0], ast.Name) and node.args[0].id in self._defined:
            node.func = _guarded(node.func)
        return node

    visit_AsyncFunctionDef = visit_FunctionDef

    def visit_ClassDef(self, node: ast.ClassDef) -> ast.AST:
        if not any(ast.unparse(decorator).endswith("no_type_check") for decorator in node.decorator_list):
            self.generic_visit(node)
            node.decorator_list.insert(
                0, _ours(__name__, "apply", node.decorator_list[0] if node.decorator_list else node)
            )
        return node


def _is_annotated(node: ast.AST) -> bool:
    if not isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
        return False
    return bool(node.returns) or any(isinstance(part, ast.arg) and part.annotation for part in ast.walk(node.args))


def _guarded(decorator: ast.expr) -> ast.expr:
    return ast.copy_location(ast.Call(_ours(guard.__module__, "guard", decorator), [decorator], []), decorator)


def _ours(module: str, name: str, beside: ast.expr | ast.stmt) -> ast.expr:
    # An expression that imports for itself adds no name and no line to the module.
    expression = ast.parse(f"__import__({module!r}, fromlist=[{name!r}]).{name}", mode="eval").body
    for node in ast.walk(expression):
        if isinstance(node, ast.expr | ast.keyword):
            node.lineno = node.end_lineno = beside.lineno
            node.col_offset = node.end_col_offset = beside.col_offset
    return expression


def compile_with_checks(source: str | bytes, filename: str, module: str, package: str) -> CodeType:
    """A module's code with the decorators added."""
    tree = ast.parse(source, filename)
    HOOKED[module] = CheckerOnlyImports(tree, package)
    return compile(AddChecks().visit(tree), filename, "exec", dont_inherit=True)


def unwrap_needless(module: ModuleType) -> None:
    """Restore the functions that were wrapped only because a name was not defined yet."""

    def unwrapped(member: Any) -> Any:
        if type(member) in (staticmethod, classmethod):
            return (
                member if unwrapped(member.__func__) is member.__func__ else type(member)(member.__func__.__wrapped__)
            )
        if type(member) is property and member.fget is not None:
            return member if unwrapped(member.fget) is member.fget else member.getter(unwrapped(member.fget))
        if not is_wrapper(member) or not has_nothing_to_check(member):
            return member
        return without_wrapper(member)

    for holder in (module, *_classes_in(module, module.__name__)):
        for name, member in list(vars(holder).items()):
            if (replacement := unwrapped(member)) is not member:
                with suppress(AttributeError, TypeError):  # A metaclass may forbid it. The wrapper then does no harm.
                    setattr(holder, name, replacement)


def check_loaded(module: ModuleType) -> dict[int, tuple[Any, Any]]:
    """Add checks to a module that has already run. Gives the replaced functions: `id: (old, new)`."""
    replaced: dict[int, tuple[Any, Any]] = {}
    if not checks_are_on():
        return replaced
    for name, member in list(vars(module).items()):
        if callable(member) and not isinstance(member, type) and getattr(member, "__module__", "") == module.__name__:
            if is_compiler(member):
                warn_if_annotated(getattr(member, "__wrapped__", None), None, COMPILED)
            elif not hasattr(member, "__code__"):
                warn_if_unreachable(member, None)
            elif (replacement := apply(member)) is not member:
                replaced[id(member)] = (member, replacement)
                vars(module)[name] = replacement
    for cls in _classes_in(module, module.__name__):
        apply(cls)
    return replaced


def _classes_in(holder: Any, module_name: str) -> Iterator[type]:
    prefix = f"{holder.__qualname__}." if isinstance(holder, type) else ""
    for name, member in list(vars(holder).items()):
        if isinstance(member, type) and (member.__module__, member.__qualname__) == (module_name, prefix + name):
            yield member
            yield from _classes_in(member, module_name)
