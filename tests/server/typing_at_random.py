"""Random edits, such as a person makes: most of them near the one before, and some taken back."""

import ast
import re

NUMBER, NAME = re.compile(r"(?<![\w.])\d+\b"), re.compile(r"\b[a-z_][a-z_0-9]*\b")
KINDS = ["number", "number", "name", "insert", "insert", "delete", "double", "swap", "space"]
STATEMENTS = [
    "x = x.transpose(0, 1)",
    "x = x.view(-1, 7)",
    "self.extra = torch.zeros(3, 5)",
    "extra = torch.ones(2, 3) @ torch.ones(4, 5)",
    "size = len(str(x))",
    "assert x.shape[-1] == 12",
    "return None",
    "raise ValueError",
    "yield x",
    "global counter",
    "import itertools, collections",
    "f = lambda y: y.sum(0)",
    "reveal_shape(x)",
    "'A docstring.'",
    "# a comment",
    "",
]


def edits_of(text, chance):
    """Endless texts, each of them Python."""
    history, row = [text], 0
    while True:
        lines = history[-1].split("\n")
        row = min(row + chance.randint(-2, 2), len(lines) - 1) if row > 1 and chance.random() < 0.6 else None
        row = chance.randrange(len(lines)) if row is None else row
        _edit(lines, row, chance)
        edited = chance.choice([history[0], *history[-3:]]) if chance.random() < 0.2 else "\n".join(lines)
        try:
            ast.parse(edited)
        except SyntaxError:
            continue
        if edited != history[-1]:
            history.append(edited)
            yield edited


def _edit(lines, row, chance):
    line, kind = lines[row], chance.choice(KINDS)
    words = list((NUMBER if kind == "number" else NAME).finditer(line))
    if kind in ("number", "name") and words:
        word, nearby = chance.choice(words), NAME.findall("\n".join(lines[max(row - 5, 0) : row + 5]))
        other = str(chance.randint(0, 9)) if kind == "number" else chance.choice([*nearby, word[0] + "x"])
        lines[row] = line[: word.start()] + other + line[word.end() :]
    elif kind == "insert":
        lines.insert(row, line[: len(line) - len(line.lstrip())] + chance.choice(STATEMENTS))
    elif kind in ("delete", "double"):
        lines[row : row + 1] = [line] * (2 if kind == "double" else 0)
    elif kind == "swap":
        lines[row : row + 2] = lines[row : row + 2][::-1]
    else:
        lines[row] = line.replace(", ", ",  ", 1)
