"""What annotations say of values. Those that declare shapes are read by `declared`, which is loaded when one is met."""

import ast
from functools import cached_property
from typing import TYPE_CHECKING

from tftypes._analysis.interpreter.frames import Code, Module
from tftypes._analysis.interpreter.registries import Registries
from tftypes._analysis.program.hints import PLAIN_TENSORS, Definition, Hints, Site, annotations_of, quoted, subscripts
from tftypes._analysis.shapes import UNKNOWN
from tftypes._analysis.values import MISSING, Class, Tensor, Unknown, Value

if TYPE_CHECKING:
    from tftypes._analysis.declared.syntax import Signature, Syntax

_MAX_ALIASES = 8
# Under these, a shape string may be meant for one sample or for the whole batch.
_ADDING_AXES = frozenset({"vmap", "filter_vmap", "pmap", "filter_pmap", "vectorize", "shard_map"})


class Annotations(Registries):
    @cached_property
    def hints(self) -> Hints:
        return Hints(self._followed_source, self.finder.is_installed)

    @cached_property
    def syntax(self) -> "Syntax":
        from tftypes._analysis.declared.syntax import Syntax

        return Syntax(self.hints)

    @cached_property
    def _class_definitions(self) -> dict[Class, Definition | None]:
        return {}

    def signature_of(self, code: Code) -> "Signature | None":
        if code.signature is MISSING:
            code.signature = self._read_signature(code) if self.hints.may_declare(code.module) else None
        return code.signature  # type: ignore[no-any-return]

    def declaring(self, cls: Class) -> Definition | None:
        """The statement that made the class, if it is at the top of its module and declares shapes."""
        if cls not in self._class_definitions:
            name = cls.members.get("__module__")
            module = (
                next((one for one in self.modules.values() if one.name == name), None) if cls.path is None else None
            )
            found = module and self.hints.may_declare(module) and self.hints.resolve(ast.Name(cls.name), Site(module))
            is_class = isinstance(found, Definition) and isinstance(found.node, ast.ClassDef)
            self._class_definitions[cls] = found if is_class and self.hints.definition_declares(found) else None  # type: ignore[arg-type, assignment]
        return self._class_definitions[cls]

    def hinted(self, annotation: ast.expr | None, module: Module, aliases: int = 0) -> Value:
        """For an annotation without shapes: a tensor, an unknown of some kind, a tuple of these, or None."""
        if annotation is None or aliases > _MAX_ALIASES:
            return None
        head, given = subscripts(quoted(annotation) or annotation)
        meaning = self.hints.resolve(head, Site(module))
        if isinstance(meaning, Definition):
            return self.hinted(getattr(meaning.node, "value", None), meaning.site.module, aliases + 1)
        path = meaning if isinstance(meaning, str) else ""
        name, ours = path.rpartition(".")[2], PLAIN_TENSORS.get(path, "")
        if ours.count(".") == 2:
            return Tensor(UNKNOWN, None, ours.split(".")[1])
        if name == "Annotated" and given:
            return self.hinted(given[0], module, aliases + 1)
        if (
            name in ("tuple", "Tuple")
            and given
            and len(given) > 1  # `tuple[int]` is mostly meant for any length.
            and not any(isinstance(one, (ast.Starred, ast.Constant)) for one in given)
        ):
            items = [self.hinted(one, module, aliases + 1) for one in given]
            return tuple(Unknown() if item is None else item for item in items)
        return Unknown(kind=name) if path in ("builtins.int", "builtins.bool", "builtins.str") else None  # type: ignore[arg-type]

    def _followed_source(self, statement: ast.ImportFrom, importer: Module) -> Module | None:
        source = self._source_of(statement, importer)
        return source if isinstance(source, Module) else None

    def _read_signature(self, code: Code) -> "Signature | None":
        node, home = code.node, self.hints.home_of(code.node, code.module)
        if home is None or isinstance(node, ast.Lambda):
            return None
        site = home[1]
        owner = site.scopes[-1] if site.scopes and isinstance(site.scopes[-1], ast.ClassDef) else None
        if not any(self.hints.declares(one, site) for one in annotations_of(node)) and not (
            owner and self._has_fields(Definition(owner, Site(site.module, site.scopes[:-1])))
        ):
            return None
        signature = self.syntax.signature(node, site)
        is_mapped = not signature.decorators.isdisjoint(_ADDING_AXES) and code.module.source.has(b"jaxtyping")
        return None if is_mapped or "no_type_check" in signature.decorators else signature

    def _has_fields(self, cls: Definition) -> bool:
        return self.hints.definition_declares(cls) and bool(self.syntax.outline(cls).fields)
