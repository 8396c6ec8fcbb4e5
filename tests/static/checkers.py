"""Runs a type checker over case files, and compares what it reports with what their lines expect.

A judged line ends in `# ok NAME` or `# err NAME`. Any other line must not be reported.
"""

import json
import os
import re
import subprocess
import sys
from collections import defaultdict
from importlib.util import find_spec
from pathlib import Path

from tests.support import ROOT, unavailable

CASES = Path(__file__).parent / "cases"
CACHE = Path(os.environ.get("TFTYPES_TEST_CACHE", ROOT / ".mypy_cache" / "cases"))

_VERDICT = re.compile(r"# (ok|err) (.+)$")
# One run reads every file, and one of them has the syntax of this version.
_PYTHON = "3.12"


def need_frameworks():
    """The checkers only read them, so there is no call to import them."""
    for name in ("numpy", "jax", "torch", "tensorflow", "tensorflow-stubs", "keras"):
        if find_spec(name) is None:
            unavailable(f"{name} is not installed")


def run_module(*arguments, cwd=ROOT):
    command = [sys.executable, "-m", *map(str, arguments)]
    return subprocess.run(command, cwd=cwd, capture_output=True, text=True, timeout=900)


def mypy(files):
    # Strict, as the most demanding users run it. The cases are only ever read, so they may leave bodies out.
    lenient = ["empty-body", "no-untyped-def", "no-untyped-call", "func-returns-value"]
    done = run_module(
        *("mypy", "--config-file=", "--strict", "--native-parser", "--follow-imports=silent", "--output=json"),
        *(
            "--ignore-missing-imports",
            "--no-warn-return-any",
            f"--python-version={_PYTHON}",
            f"--cache-dir={CACHE / 'mypy'}",
        ),
        *(f"--disable-error-code={code}" for code in lenient),
        *files,
    )
    assert done.returncode == 1 and done.stdout, done.stdout + done.stderr
    reports = map(json.loads, done.stdout.splitlines())
    return [(r["file"], r["line"], r["message"]) for r in reports if r["severity"] == "error"]


def basedpyright(files):
    project = CASES.parent / "pyrightconfig.json"
    done = run_module("basedpyright", "--outputjson", "--project", project, "--pythonpath", sys.executable, *files)
    reports = json.loads(done.stdout)["generalDiagnostics"]
    return [(r["file"], r["range"]["start"]["line"] + 1, r["message"]) for r in reports if r["severity"] == "error"]


def ty(files):
    done = run_module(
        "ty", "check", "--output-format=concise", f"--python={sys.executable}", f"--python-version={_PYTHON}", *files
    )
    assert done.returncode == 1 and done.stdout, done.stdout + done.stderr
    return re.findall(r"^(.+?):(\d+):\d+: error(.*)", done.stdout, re.MULTILINE)


def pyrefly(files):
    done = run_module(
        *("pyrefly", "check", "--output-format=json", "--preset=default", f"--search-path={ROOT}"),
        *(f"--python-interpreter-path={sys.executable}", f"--python-version={_PYTHON}", *files),
    )
    assert done.returncode == 1 and done.stdout, done.stdout + done.stderr
    return [(r["path"], r["line"], r["description"]) for r in json.loads(done.stdout)["errors"]]


def pytype(files):
    flags = ["--checker=pytype", "--json", "--config=typecheck.ini", f"--output={CACHE / 'pytype'}"]
    done = run_module("tftypes", "check", *files, *flags)
    assert done.returncode == 1 and done.stdout, done.stdout + done.stderr
    return [(r["file"], r["line"], r["message"]) for r in map(json.loads, done.stdout.splitlines())]


def verdicts(path):
    """{line number: ("ok" or "err", name)} for a file's judged lines."""
    lines = enumerate(path.read_text().splitlines(), 1)
    return {number: found.groups() for number, line in lines if (found := _VERDICT.search(line))}


def deviations(path, reports):
    """{"false: NAME" or "miss: NAME": the checker's words} for each line of the file that it judged wrongly."""
    reported = defaultdict(str)
    for file, line, message in reports:
        if Path(file).name == path.name:
            reported[int(line)] += message + "\n"
    expected = verdicts(path)
    found = {}
    for line in sorted(expected.keys() | reported.keys()):
        verdict, name = expected.get(line, ("ok", f"line {line}"))
        if verdict == "ok" and line in reported:
            found[f"false: {name}"] = reported[line]
        elif verdict == "err" and line not in reported:
            found[f"miss: {name}"] = ""
    return found
