"""Adding and removing imports, in the places and the form that isort and ruff would choose."""

import ast
import re
import sys
from collections.abc import Callable, Collection, Mapping, Sequence
from itertools import takewhile

from tftypes._annotate.reading import parsed

_WIDTH = 88
_FUTURE, _STANDARD, _INSTALLED, _OWN, _RELATIVE = range(5)

_Import = ast.Import | ast.ImportFrom
IsOwn = Callable[[str], bool]  # Whether a top-level module belongs to the project.


def split_lines(text: str) -> list[str]:
    """As Python counts them, with their endings."""
    return re.findall(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+", text)


class Header:
    """A file's text, whose imports are edited. New ones go above the first function or class."""

    def __init__(self, text: str, is_own: IsOwn) -> None:
        self._lines, self._is_own = split_lines(text), is_own
        self._newline = found[0] if (found := re.search(r"\r\n?|\n", text)) else "\n"
        self._indent = "\t" if re.search(r"(?m)^\t", text) and not re.search(r"(?m)^    ", text) else "    "

    @property
    def text(self) -> str:
        return "".join(self._lines)

    def remove(self, names: Collection[str]) -> None:
        """The imports that bind these names."""
        nodes = list(ast.walk(parsed(self.text)))
        blocks = [block for node in nodes for _, block in ast.iter_fields(node) if isinstance(block, list)]
        found = [(one, block) for block in blocks for one in block if isinstance(one, _Import)]
        for statement, block in sorted(found, key=lambda pair: (pair[0].lineno, pair[0].col_offset), reverse=True):
            kept = [one for one in statement.names if (one.asname or one.name.partition(".")[0]) not in names]
            if len(kept) == len(statement.names):
                continue
            if kept or not self._is_alone(statement) or (len(block) == 1 and statement.col_offset):
                self._replace(statement, list(map(ast.unparse, kept)))
            else:
                block.remove(statement)
                self._delete(statement)

    def add(self, imports: Mapping[str, Sequence[str]], definitions: Sequence[str], first_line: int) -> None:
        """Nothing that needs them stands above `first_line`."""
        length = len(self._lines)
        for module, members in sorted(imports.items()):
            aliased = [[one] for one in members if " as " in one]
            for group in filter(None, [[one for one in members if " as " not in one], *aliased]):
                self._add_import(module, group, first_line + len(self._lines) - length)
        if definitions:
            self._define(definitions, first_line + len(self._lines) - length)

    def _add_import(self, module: str, members: list[str], first_line: int) -> None:
        tree = parsed(self.text)
        block = self._first_block(tree, first_line)
        new = ast.parse(f"from {module} import {', '.join(sorted(members, key=_member_order))}").body[0]
        assert isinstance(new, ast.ImportFrom)
        for one in block if " as " not in members[0] else ():
            is_plain = not any(alias.asname or alias.name == "*" for alias in one.names)
            if isinstance(one, ast.ImportFrom) and (one.module, one.level) == (new.module, new.level) and is_plain:
                return self._replace(one, sorted([*members, *(alias.name for alias in one.names)], key=_member_order))
        lines, order = self._written(new, sorted(members, key=_member_order), ""), self._order(new)
        section = [one for one in block if self._order(one)[0] == order[0]]
        earlier = [one for one in section or block if self._order(one) < order]
        if not block:
            at = self._start_of_code(tree)
            lines = [*[""] * bool(at and self._lines[at - 1].strip()), *lines, *self._gap_before(at)]
        elif earlier:
            at = self._end_of_line(earlier[-1], tree)
            lines = lines if section else ["", *lines]
        else:
            at = (section or block)[0].lineno - 1
            at -= len(self._comments_above(at)) if (section or block)[0] is not block[0] else 0
            lines = lines if section else [*lines, ""]
        return self._insert(at, lines)

    def _define(self, definitions: Sequence[str], first_line: int) -> None:
        tree = parsed(self.text)
        above = [one for one in tree.body if (one.end_lineno or 0) < first_line]
        last = [one for one in above if isinstance(one, _Import) or _is_type_variable(one)][-1]
        lines: list[str] = []
        ordered = sorted(definitions, key=lambda one: one.startswith("class "))
        for one in ordered:
            lines += [*[""] * (2 if one.startswith("class ") else not lines and isinstance(last, _Import)), one]
        at = self._end_of_line(last, tree)
        self._insert(at, [*lines, *self._gap_before(at, is_wide=lines[-1].startswith("class "))])

    def _first_block(self, tree: ast.Module, first_line: int) -> list[_Import]:
        """The first run of imports."""
        above = [one for one in tree.body if (one.end_lineno or 0) < first_line]
        start = next((at for at, one in enumerate(above) if isinstance(one, _Import)), len(above))
        block = takewhile(lambda one: isinstance(one, _Import), above[start:])
        return [one for one in block if isinstance(one, _Import)]

    def _order(self, statement: _Import) -> tuple[object, ...]:
        is_from = isinstance(statement, ast.ImportFrom)
        module = (statement.module or "") if isinstance(statement, ast.ImportFrom) else statement.names[0].name
        top = module.partition(".")[0]
        section = _STANDARD if top in sys.stdlib_module_names else _OWN if self._is_own(top) else _INSTALLED
        section = _RELATIVE if getattr(statement, "level", 0) else _FUTURE if top == "__future__" else section
        return section, is_from, module.lower(), _member_order(ast.unparse(statement.names[0]))

    def _written(self, statement: _Import, members: Sequence[str], indent: str, *, is_split: bool = False) -> list[str]:
        if isinstance(statement, ast.Import):
            return [f"import {', '.join(members)}"]
        head = f"from {'.' * statement.level}{statement.module or ''} import "
        if len(indent + (line := head + ", ".join(members))) <= _WIDTH and not is_split:
            return [line]
        return [f"{head}(", *[f"{indent}{self._indent}{one}," for one in members], f"{indent})"]

    def _replace(self, statement: _Import, members: Sequence[str]) -> None:
        """Comments inside it stay with their names, or else go above the others."""
        first, last = statement.lineno - 1, (statement.end_lineno or 0) - 1
        before = self._lines[first].encode()[: statement.col_offset].decode()
        after = self._lines[last].encode()[statement.end_col_offset :].decode()
        indent = before if before.isspace() else ""
        inside = [line.rstrip("\r\n").partition("#") for line in self._lines[first:last]]
        is_split = bool(re.search(r",\s*$", inside[-1][0])) or any(mark for _, mark, _ in inside) if inside else False
        lines = self._written(statement, members, indent, is_split=is_split) if members else ["pass"]
        for code, mark, comment in inside:
            if mark:
                at = next((at for at, line in enumerate(lines) if line.strip() == code.strip()), 0)
                lines[at] += f"  #{comment}"
        self._lines[first : last + 1] = split_lines(before + self._newline.join(lines) + after)

    def _delete(self, statement: _Import) -> None:
        """Its comments stay. A group of imports that it leaves empty goes with it."""
        first, end = statement.lineno - 1, statement.end_lineno or 0
        indent = self._lines[first][: statement.col_offset]
        comments = [line[line.index("#") :] for line in self._lines[first:end] if "#" in line]
        self._lines[first:end] = [indent + one for one in comments if not re.match(r"#\s*(noqa|type:|pyright:)", one)]
        if (
            first < len(self._lines)
            and self._lines[first].isspace()
            and (not first or self._lines[first - 1].isspace())
        ):
            del self._lines[max(first - 1, 0)]

    def _is_alone(self, statement: _Import) -> bool:
        before = self._lines[statement.lineno - 1].encode()[: statement.col_offset]
        after = self._lines[(statement.end_lineno or 0) - 1].encode()[statement.end_col_offset :]
        return not before.strip() and not after.partition(b"#")[0].strip()

    def _end_of_line(self, statement: ast.stmt, tree: ast.Module) -> int:
        """Other statements may follow it, after semicolons."""
        end = statement.end_lineno or 0
        for one in tree.body:
            end = max(end, one.end_lineno or 0) if one.lineno <= end else end
        return end

    def _start_of_code(self, tree: ast.Module) -> int:
        """After the docstring, or else after the comments that open the file and belong to no statement."""
        if ast.get_docstring(tree) is not None:
            return self._end_of_line(tree.body[0], tree)
        at = min(one.lineno for one in (tree.body[0], *getattr(tree.body[0], "decorator_list", ()))) - 1
        marks = [row + 1 for row, line in enumerate(self._lines[: min(at, 2)]) if re.match(r"#!|#.*coding[:=]", line)]
        return max([at - len(self._comments_above(at)), *marks])

    def _comments_above(self, at: int) -> list[str]:
        return list(takewhile(lambda line: line.startswith("#"), reversed(self._lines[:at])))

    def _gap_before(self, at: int, *, is_wide: bool = False) -> list[str]:
        """The blank lines that are missing between new lines and what follows them."""
        blank = len(list(takewhile(str.isspace, self._lines[at:])))
        code = next((line for line in self._lines[at:] if line.strip() and not line.startswith("#")), "")
        return [""] * ((2 if is_wide or re.match(r"@|(def|class|async)\b", code) else 1) - blank)

    def _insert(self, at: int, lines: Sequence[str]) -> None:
        self._lines[at:at] = [line + self._newline for line in lines]


def _member_order(member: str) -> tuple[object, ...]:
    """Constants, classes and the rest, each with its numbers in order."""
    name = member.partition(" ")[0]
    parts = [part.zfill(9) if part.isdecimal() else part for part in re.split(r"(\d+)", name.lower())]
    return not (len(name) > 1 and name.isupper()), not name[0].isupper(), "".join(parts), member


def _is_type_variable(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.Assign) and bool(re.match(r"TypeVar(Tuple)?\(", ast.unparse(statement.value)))
