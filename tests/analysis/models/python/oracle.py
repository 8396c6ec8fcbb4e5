"""Running one program in CPython and in the analyser, to compare what each reveals."""

import ast
import sys
import types

import pytest

from tftypes._analysis.session import Session

PATH = "/nowhere/program.py"


def really(source, **names):
    """By line, the repr of what CPython passes to `reveal_shape`."""
    seen = {}

    def reveal_shape(value):
        seen[sys._getframe(1).f_lineno] = repr(value)

    module = types.ModuleType("__main__")
    vars(module).update(names, reveal_shape=reveal_shape)
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(sys.modules, "__main__", module)
        patch.setattr(sys, "argv", ["program.py"])
        exec(compile(source, PATH, "exec"), vars(module))
    return seen


def analysed(source):
    """By line, what the analyser reveals. The program must have no error, and be followed to its end."""
    report = Session().check(PATH, source.encode(), entries=False)
    assert not report.unfinished, source
    assert not [one for one in report.findings if one.code], source
    return {one.place.line: one.message.partition('"')[2].removesuffix('"') for one in report.findings}


def is_known(text):
    """Whether it spells out a whole value."""
    try:
        return "..." not in text and (text == "set()" or ast.literal_eval(text) is not NotImplemented)
    except (SyntaxError, ValueError):
        return False


def spelled_out(program):
    """A line `? x` reveals x, and `! x` reveals the class of the exception that x raises."""
    lines = []
    for line in program.splitlines():
        code = line.lstrip()
        indent = line.removesuffix(code)
        if code.startswith("? "):
            lines.append(f"{indent}reveal_shape(({code[2:]}))")
        elif code.startswith("! "):
            lines.append(f"{indent}try: {code[2:]}")
            lines.append(f"{indent}except BaseException as error: reveal_shape(type(error).__name__)")
        else:
            lines.append(line)
    return "\n".join(lines) + "\n"


def by_source(source, revealed):
    lines = source.splitlines()
    return {f"{line}: {lines[line - 1].strip()}": text for line, text in revealed.items()}
