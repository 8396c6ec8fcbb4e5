"""Runs mypy with or without the plugin, and reads what it reports."""

import ast
import json
import os
from dataclasses import dataclass
from pathlib import Path

from tests.support import ROOT, run_python

CASES = Path(__file__).parent / "cases"
CACHE = Path(os.environ.get("TFTYPES_TEST_CACHE", ROOT / ".mypy_cache" / "cases")) / "plugin"

_SETTINGS = f"""
[mypy]
mypy_path = {ROOT}
check_untyped_defs = True
warn_return_any = True
follow_imports = silent
ignore_missing_imports = True
show_traceback = True
disable_error_code = empty-body, func-returns-value
"""


@dataclass(frozen=True)
class Report:
    file: str
    line: int
    message: str
    code: str
    is_error: bool

    @property
    def revealed(self):
        return self.message.split('"')[1] if self.message.startswith("Revealed") else None


def configure(folder, *, plugin=True):
    (folder / "mypy.ini").write_text(_SETTINGS + ("plugins = tftypes.mypy\n" if plugin else ""))


def mypy(folder, *arguments, plugin=True, cache=None, env=None):
    configure(folder, plugin=plugin)
    cache = cache or CACHE / ("on" if plugin else "off")
    flags = ["--output=json", f"--cache-dir={cache}"]
    done = run_python("-m", "mypy", *flags, *arguments, cwd=folder, env=env, timeout=1800)
    assert done.returncode in (0, 1) and not done.stderr, done.stdout[-3000:] + done.stderr
    found = [json.loads(line) for line in done.stdout.splitlines() if line]
    return [Report(r["file"], r["line"], r["message"], r["code"] or "", r["severity"] == "error") for r in found]


def of_file(reports, name):
    return [report for report in reports if report.file == name]


def errors_of(reports, name):
    return [report for report in reports if report.file == name and report.is_error]


def static_cases():
    """The files that every checker is judged on, but for those that need another checker or a newer syntax."""
    paths = sorted((ROOT / "tests" / "static" / "cases").glob("*.py"))
    return [path for path in paths if "pytype" not in path.name and "pep695" not in path.name]


def revealing_returns(source):
    """The source with `reveal_shape` around what each function that has a shape in its result returns."""
    tree = ast.parse(source)
    for function in ast.walk(tree):
        if isinstance(function, ast.FunctionDef) and function.returns and ast.unparse(function.returns)[:4] == "F32[":
            for node in ast.walk(function):
                if isinstance(node, ast.Return):
                    node.value = ast.Call(ast.Name("reveal_shape"), [node.value], [])
    return "from tftypes import reveal_shape\n" + ast.unparse(tree)
