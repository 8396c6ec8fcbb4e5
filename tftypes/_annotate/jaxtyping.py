"""Moving a file from jaxtyping. What has no equivalent stays as it is, and gets a remark."""

import ast
import re
from collections.abc import Mapping
from typing import NamedTuple

import libcst as cst

from tftypes._annotate.names import LABEL, Names
from tftypes._annotate.neighbours import Label, Neighbours
from tftypes._annotate.reading import imports_of, parsed, path_of
from tftypes._annotate.rewriting import Editor, rewritten
from tftypes._annotate.translating import ALIASES, Edit, Plan

_PYTEST_OPTION = re.compile(r"--jaxtyping-packages([= ]|\", *\")([\w.,]+),[\w.]+(?![\w.,(])")
_SILENCER = re.compile(r"#\s*noqa:\s*((F722|F821|UP037)[,\s]*)+")


class Remark(NamedTuple):
    line: int
    text: str


def translated(path: str, text: str, loosened: Mapping[int, int], neighbours: Neighbours) -> tuple[str, list[Remark]]:
    """The new text, and remarks on its lines. `loosened` says how far to weaken the function on each line."""
    plan = Plan(path, parsed(text), neighbours, loosened)
    if not plan.edits:
        return text, [Remark(*one) for one in sorted(plan.remarks)]
    used: list[Names] = []

    def editor(names: Names) -> Editor:
        names.lent = {axis: (module, label.name) for axis, (module, label) in plan.borrowed.items()}
        used.append(names)
        return _Translator(names, plan, text)

    new = rewritten(text, editor, min(edit.line for edit in plan.edits), path, neighbours)
    homes = {axis: label.home for axis, (_, label) in plan.borrowed.items()}
    neighbours.labels[path] = {axis: Label(name, homes.get(axis, path)) for axis, name in used[-1].labels.items()}
    # What is left is found again, at its new line. A function keeps its place among the others.
    tree = parsed(new)
    old_lines, new_lines = (sorted(_function_lines(one)) for one in (parsed(text), tree))
    moved = dict(zip(old_lines, new_lines, strict=True))
    remarks = {
        *Plan(path, tree, neighbours, {}).remarks,
        *((moved[line], text) for line, text in plan.weakened.items()),
    }
    remarks |= {(line, "the hook no longer checks what is left of jaxtyping's") for line in _hooks(tree) if remarks}
    return new, [Remark(*one) for one in sorted(remarks)]


def translated_options(text: str) -> str:
    """pytest's settings, where `--jaxtyping-packages` names the packages and then a type checker."""
    return _PYTEST_OPTION.sub(r"--tftypes\1\2", text)


def _function_lines(tree: ast.Module) -> list[int]:
    return [node.lineno for node in ast.walk(tree) if isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef))]


def _hooks(tree: ast.Module) -> list[int]:
    imports = imports_of(tree)
    calls = [node for node in ast.walk(tree) if isinstance(node, ast.Call)]
    return [one.lineno for one in calls if path_of(one.func, imports) == "tftypes.install_import_hook"]


class _Translator(Editor):
    def __init__(self, names: Names, plan: Plan, text: str) -> None:
        super().__init__(names)
        self._plan = plan
        if any("Array" in one.parts[1::2] for one in plan.edits):  # jax's own keeps its name.
            names.spelt("Array")
        # Labels choose first, so that weakening a function never renames one that another file imports.
        templates = " ".join(part for one in plan.edits for part in one.parts[1::2])
        names.spelt(" ".join(re.findall(rf"\{{{re.escape(LABEL)}.*?\}}", templates)))
        lines = re.split(r"\r\n?|\n", text.removeprefix("\ufeff"))

        def column(line: int, offset: int) -> int:
            return len(lines[line - 1].encode()[:offset].decode())

        self._edits = {
            (one.line, column(one.line, one.column), one.end_line, column(one.end_line, one.end_column)): one
            for one in plan.edits
        }

    def on_leave(self, original_node: cst.CSTNodeT, updated_node: cst.CSTNodeT) -> cst.CSTNodeT:
        if isinstance(updated_node, cst.FunctionDef):
            sizes = self._plan.sizes.get(self.line_of(original_node), {})
            return self.with_annotations(updated_node, sizes)  # type: ignore[return-value]
        if isinstance(updated_node, cst.ClassDef):
            variables = self._plan.variables_of(self.line_of(original_node))
            return self.made_generic(updated_node, variables) if variables else updated_node  # type: ignore[return-value]
        if isinstance(updated_node, cst.TrailingWhitespace) and self._is_needless(original_node, updated_node.comment):
            return updated_node.with_changes(whitespace=cst.SimpleWhitespace(""), comment=None)
        if not isinstance(original_node, cst.BaseExpression) or not isinstance(updated_node, cst.BaseExpression):
            return updated_node
        edit = self._edits.get(self.span_of(original_node))
        if edit is None:
            return updated_node
        new = cst.parse_expression(self._spelt(edit))
        return new.with_changes(lpar=updated_node.lpar, rpar=updated_node.rpar)  # type: ignore[return-value]

    def _is_needless(self, node: cst.CSTNode, comment: cst.Comment | None) -> bool:
        """Whether it only silenced a linter that took a shape string for code. The linter would now report it."""
        is_silencer = comment is not None and _SILENCER.fullmatch(comment.value) is not None
        return is_silencer and any(one.line <= self.line_of(node) <= one.end_line for one in self._plan.edits)

    def _spelt(self, edit: Edit) -> str:
        """Only the templates are ours to spell. What stands between them is the user's own code."""
        parts = [
            part
            if at % 2 == 0
            else self.names.alias(part, ALIASES[part])
            if part in ALIASES
            else self.names.spelt(part)
            for at, part in enumerate(edit.parts)
        ]
        code = "".join(parts)
        return '"' + code.replace('"', "'") + '"' if edit.is_quoted else code
