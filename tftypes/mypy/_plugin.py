"""Routing: which of mypy's hooks leads where. The machinery is imported on first use, so a warm run pays little."""

import gc
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING

from mypy import nodes
from mypy.checker import TypeChecker
from mypy.checker_state import checker_state
from mypy.errors import Errors
from mypy.nodes import MypyFile, TypeInfo
from mypy.options import Options
from mypy.plugin import (
    AnalyzeTypeContext,
    AttributeContext,
    ClassDefContext,
    FunctionContext,
    MethodContext,
    MethodSigContext,
    Plugin,
)
from mypy.server.subexpr import get_subexpressions
from mypy.types import CallableType, FunctionLike, Type

from tftypes.mypy import _codes, _names  # noqa: F401
from tftypes.mypy._declaring import analyze_with_literals, record_value
from tftypes.mypy._signatures import called_method, is_sized_class, mentions_ours, signature_of

if TYPE_CHECKING:
    from tftypes.mypy._daemon import Daemon

# Nothing in these is annotated with our types.
_LIBRARIES = ("builtins.", "typing.", "collections.", "numpy.", "torch.", "jax.", "tensorflow.")


class ShapePlugin(Plugin):
    def __init__(self, options: Options) -> None:
        super().__init__(options)
        self._checkers: dict[str, TypeChecker] = {}
        self._latest: object = None
        self._errors: Errors | None = None
        self._is_converting = False
        self._daemon: Daemon | None = None

    # Declarations

    def get_type_analyze_hook(self, fullname: str) -> Callable[[AnalyzeTypeContext], Type] | None:
        if self._is_converting:
            self._is_converting = False
            return None
        node = self._find(fullname)
        if isinstance(node, nodes.TypeAlias):
            takes_axes = bool(node.alias_tvars or node.no_args) and mentions_ours(node.target)
        else:
            takes_axes = isinstance(node, TypeInfo) and (fullname.startswith(_names.PREFIX) or is_sized_class(node))
        return self._analyze if takes_axes else None

    def get_base_class_hook(self, fullname: str) -> Callable[[ClassDefContext], None] | None:
        node = self._find(fullname)
        return record_value if isinstance(node, TypeInfo) and node.has_base(_names.DIMENSION) else None

    def _analyze(self, context: AnalyzeTypeContext) -> Type:
        self._is_converting = True  # mypy's own analysis asks for a hook again.
        try:
            return analyze_with_literals(context)
        finally:
            self._is_converting = False

    def _find(self, fullname: str) -> nodes.SymbolNode | None:
        if fullname.startswith(_LIBRARIES) or "tftypes" not in (self._modules or ()) or "." not in fullname:
            return None
        symbol = self.lookup_fully_qualified(fullname)
        return symbol.node if symbol else None

    # The types of calls

    def get_function_hook(self, fullname: str) -> Callable[[FunctionContext], Type] | None:
        self._notice()
        node = self._find(fullname)
        owner = node if isinstance(node, TypeInfo) else None
        constructor = owner.get("__init__") if owner else None
        signature = signature_of(constructor.node if constructor else node)
        is_local = "." not in fullname and "tftypes" in (self._modules or ())
        if not (is_local or (signature and mentions_ours(signature))):
            return None
        from tftypes.mypy._typing import result_type

        is_own = owner is None or "__init__" in owner.names
        return lambda context: result_type(context, signature if is_own else None, owner, made=owner is not None)

    def get_method_hook(self, fullname: str) -> Callable[[MethodContext], Type] | None:
        self._notice()
        found = self._method(fullname)
        if found is None:
            return None
        from tftypes.mypy._typing import result_type

        return lambda context: result_type(context, found[1], found[0], made=False)

    def get_method_signature_hook(self, fullname: str) -> Callable[[MethodSigContext], FunctionLike] | None:
        found = self._method(fullname) if fullname.endswith(".__call__") else None
        if found is None or found[2] == "__call__":
            return None
        from tftypes.mypy._typing import forwarded

        return lambda context: forwarded(context, *found)

    def _method(self, fullname: str) -> tuple[TypeInfo, CallableType, str] | None:
        """The class, signature and name of a method whose annotations are ours."""
        path, _, name = fullname.rpartition(".")
        info = None if path.startswith(_names.PREFIX) else self._find(path)
        if not isinstance(info, TypeInfo):
            return None
        name = called_method(info) if name == "__call__" else name
        owner = info.get_containing_type_info(name)
        signature = signature_of(owner.names[name].node) if owner else None
        return (owner, signature, name) if owner and signature and mentions_ours(signature) else None

    # Following a file

    def get_attribute_hook(self, fullname: str) -> Callable[[AttributeContext], Type] | None:
        checker = self._notice()
        if self._daemon and checker and self._daemon.is_due(checker):
            self._follow(checker, self._daemon.types[checker.tree.fullname])
        return None

    def get_additional_indirect_deps(self, file: MypyFile) -> set[str]:
        """mypy asks this when it has checked a file, and before it prints the file's errors."""
        checker, self._latest = self._checkers.pop(file.fullname, None), None
        is_ignored = self._errors is not None and file.path in self._errors.ignored_files
        if file.is_stub or is_ignored:
            return set()
        uses_tensors = any(_packages(statement) & _names.PACKAGES for statement in file.imports)
        if checker is None or checker.tree is not file:
            checker = _search_for_checker(file) if uses_tensors else None
        if checker is None or checker.can_skip_diagnostics:
            return set()
        types = checker._type_maps[0]
        if not uses_tensors and not ("tftypes" in checker.modules and any(map(mentions_ours, set(types.values())))):
            return set()
        consulted = self._follow(checker, types)
        if self.options.fine_grained_incremental:
            from tftypes.mypy._daemon import Daemon

            self._daemon = self._daemon or Daemon()
            self._daemon.watch(file, types)
        return consulted

    def _notice(self) -> TypeChecker | None:
        """Note which checker is at work, since the hook at the end of a file is not told."""
        checker = checker_state.type_checker
        if not isinstance(checker, TypeChecker):
            return None
        if checker is not self._latest:
            self._latest = self._checkers[checker.tree.fullname] = checker
            self._errors = checker.errors
        return checker

    def _follow(self, checker: TypeChecker, types: Mapping[nodes.Expression, Type]) -> set[str]:
        """Report a file's findings, and give the modules that they rest on."""
        from tftypes.mypy._flow.files import follow
        from tftypes.mypy._reporting import report

        tree = checker.tree
        file = follow(tree, types, checks_untyped=checker.options.check_untyped_defs)
        report(file.findings, checker.errors, tree, checker.path, checker.options)
        for _, member in file.reader.consulted:
            tree.plugin_deps.setdefault(f"<{member}>", set()).add(tree.fullname)
        return {module for module, _ in file.reader.consulted}


def _search_for_checker(file: MypyFile) -> TypeChecker | None:
    """For the rare file that calls nothing that mypy has a type for, so that no hook ran in it."""
    if not any(isinstance(part, (nodes.CallExpr, nodes.IndexExpr, nodes.OpExpr)) for part in get_subexpressions(file)):
        return None
    return next((one for one in gc.get_referrers(file) if isinstance(one, TypeChecker)), None)


def _packages(statement: nodes.ImportBase) -> set[str]:
    if isinstance(statement, nodes.Import):
        return {path.partition(".")[0] for path, _ in statement.ids}
    return {getattr(statement, "id", "").partition(".")[0]}
