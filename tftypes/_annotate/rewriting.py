"""Putting annotations into a file's text. Comments, layout and line endings stay as they are."""

import ast
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial

import libcst as cst
from libcst.metadata import MetadataWrapper, PositionProvider

from tftypes._annotate.hints import OF_INSTANCE, Hint, Signature, hint_text, tensors_in
from tftypes._annotate.imports import Header
from tftypes._annotate.names import Names, names_read
from tftypes._annotate.neighbours import Neighbours, is_own
from tftypes._annotate.reading import imports_of, parsed
from tftypes._sizes.terms import variables_in
from tftypes._types.errors import Error

_BOM = "\ufeff"


class Editor(cst.CSTTransformer):
    METADATA_DEPENDENCIES = (PositionProvider,)

    def __init__(self, names: Names) -> None:
        super().__init__()
        self.names = names

    def line_of(self, node: cst.CSTNode) -> int:
        return self.span_of(node)[0]

    def span_of(self, node: cst.CSTNode) -> tuple[int, int, int, int]:
        """Columns count characters."""
        span = self.get_metadata(PositionProvider, node)
        return span.start.line, span.start.column, span.end.line, span.end.column

    def with_annotations(self, function: cst.FunctionDef, templates: Mapping[str, str]) -> cst.FunctionDef:
        """`templates` are by parameter."""

        def changed(parameter: cst.Param) -> cst.Param:
            if parameter.name.value not in templates:
                return parameter
            is_tight = isinstance(parameter.equal, cst.AssignEqual) and parameter.equal.whitespace_after.empty
            equal = cst.AssignEqual() if is_tight and not parameter.annotation else parameter.equal
            return parameter.with_changes(annotation=self.annotation(templates[parameter.name.value]), equal=equal)

        kinds = ("posonly_params", "params", "kwonly_params")
        groups = {kind: list(map(changed, getattr(function.params, kind))) for kind in kinds}
        return function.with_changes(params=function.params.with_changes(**groups))

    def made_generic(self, cls: cst.ClassDef, variables: Iterable[str]) -> cst.ClassDef:
        generic = cst.Arg(cst.parse_expression(self.names.spelt(f"Generic[{', '.join(variables)}]")))
        return cls.with_changes(bases=[*cls.bases, generic])

    def annotation(self, template: str) -> cst.Annotation:
        return cst.Annotation(cst.parse_expression(self.names.spelt(template)))


def rewritten(text: str, editor: Callable[[Names], Editor], first_line: int, path: str, neighbours: Neighbours) -> str:
    """The edited text, with the imports that it needs, and without those that only the edits have made unused."""
    source = text.removeprefix(_BOM)
    tree, module = parsed(source), _module(source)
    first_line = min(
        [first_line, *(one.lineno for one in tree.body if isinstance(one, (ast.FunctionDef, ast.ClassDef)))]
    )
    # A first pass shows which names fall free, by writing all new ones as something else.
    blind = module.visit(editor(_Blind(tree, first_line))).code
    freed = (_used(tree) - _used(parsed(blind))) & (imports_of(tree).keys() - neighbours.exported(path))
    names = Names(tree, first_line, freed)
    header = Header(_with_endings_of(source, module.visit(editor(names)).code), partial(is_own, path))
    header.remove(freed)
    header.add(names.imports, names.definitions, _line_after_removal(parsed(header.text), tree, first_line))
    return text[: len(text) - len(source)] + header.text


def annotated(text: str, signatures: Mapping[int, Signature], path: str, neighbours: Neighbours) -> str:
    """`signatures` are by the line of each `def`, and say only what is to be written."""
    return (
        rewritten(text, lambda names: _Writer(names, signatures), min(signatures), path, neighbours)
        if signatures
        else text
    )


class _Blind(Names):
    def spelt(self, template: str) -> str:
        return "_"

    def alias(self, name: str, template: str) -> str:
        return "_"


class _Writer(Editor):
    def __init__(self, names: Names, signatures: Mapping[int, Signature]) -> None:
        super().__init__(names)
        self._signatures = signatures
        for signature in signatures.values():  # These choose first, and so get the plainest names.
            names.spelt(", ".join(_instance_axes(list(signature.parameters.values())).values()))

    def leave_FunctionDef(self, original_node: cst.FunctionDef, updated_node: cst.FunctionDef) -> cst.FunctionDef:
        if (signature := self._signatures.get(self.line_of(original_node))) is None:
            return updated_node
        function = self.with_annotations(
            updated_node, {name: hint_text(one) for name, one in signature.parameters.items()}
        )
        return (
            function.with_changes(returns=self.annotation(hint_text(signature.result)))
            if signature.result
            else function
        )

    def leave_ClassDef(self, original_node: cst.ClassDef, updated_node: cst.ClassDef) -> cst.ClassDef:
        """A class whose methods have axes of the instance becomes generic in them, and its constructor sizes them."""
        lines = [self.line_of(one) for one in original_node.body.body if isinstance(one, cst.FunctionDef)]
        hints = [
            hint for line in lines if line in self._signatures for hint in self._signatures[line].parameters.values()
        ]
        if not (axes := _instance_axes(hints)):
            return updated_node
        sizes = {setting: f"Size[{axis}]" for setting, axis in axes.items()}
        body = [
            self.with_annotations(one, sizes)
            if isinstance(one, cst.FunctionDef) and one.name.value == "__init__"
            else one
            for one in updated_node.body.body
        ]
        return self.made_generic(
            updated_node.with_changes(body=updated_node.body.with_changes(body=body)), axes.values()
        )


def _instance_axes(hints: Sequence[Hint]) -> dict[str, str]:
    """The template of each, by the constructor's parameter that sizes it, if one does."""
    axes = {str(one.key): one for hint in hints for tensor in tensors_in(hint) for one in variables_in(tensor.shape)}
    return {key.removeprefix(OF_INSTANCE): str(one) for key, one in axes.items() if key.startswith(OF_INSTANCE)}


def _module(source: str) -> MetadataWrapper:
    try:
        module = cst.parse_module(source)
    except cst.ParserSyntaxError as error:
        raise Error(f"line {error.raw_line} cannot be rewritten: {error.message}") from None
    if module.code.rstrip("\r\n") != source.rstrip("\r\n"):
        raise Error("it cannot be rewritten without changing its layout")
    return MetadataWrapper(module, unsafe_skip_copy=True)


def _with_endings_of(source: str, code: str) -> str:
    """libcst drops the last line ending of a file whose lines end in a bare carriage return."""
    return code.rstrip("\r\n") + source[len(source.rstrip("\r\n")) :]


def _used(tree: ast.Module) -> set[str]:
    """With the words of strings that may be annotations, or entries of `__all__`."""
    texts = [node.value for node in ast.walk(tree) if isinstance(node, ast.Constant) and isinstance(node.value, str)]
    quoted = [text for text in texts if re.fullmatch(r"[\w.]+(\[.*\])?( *\| *[\w.]+(\[.*\])?)*", text)]
    exported = {one.name for one in ast.walk(tree) if isinstance(one, ast.alias) and one.asname == one.name}
    return names_read(tree) | {word for text in quoted for word in re.findall(r"\w+", text)} | exported


def _line_after_removal(new: ast.Module, old: ast.Module, line: int) -> int:
    """Where the statement on that line has gone. Only imports were removed above it."""

    def others(tree: ast.Module) -> list[ast.stmt]:
        return [one for one in tree.body if not isinstance(one, (ast.Import, ast.ImportFrom, ast.Pass))]

    at = sum((one.end_lineno or 0) < line for one in others(old))
    return others(new)[at].lineno if at < len(others(new)) else len(new.body) and (new.body[-1].end_lineno or 0) + 1
