"""The plugin and pyrefly on the torch example and its planted bugs, as the docs show them side by side."""

import json
import re
import sys
from collections import Counter
from pathlib import Path

import pytest

from tests.examples.planted_bugs import BUGS, plant, source_of
from tests.mypy import running
from tests.support import ROOT, need, run_python

# pyrefly follows shapes only with these. They would hide torch's own types from mypy, so they go in a folder apart.
STUBS = ["pyrefly-torch-stubs==1.4.0", "pyrefly-shape-extensions==1.4.0"]


def in_pyreflys_notation(source):
    """The same program with the same shapes, written as `Tensor[[B, H * D]]` with type parameters."""
    body = source[source.index("@checked") :].replace("@checked\n", "")
    for pattern, replacement in [
        (r"Literal\[(\d+)\]", r"\1"),
        (r"Add\[(\w+), (\w+)\]", r"\1 + \2"),
        (r"Mul\[(\w+), (\w+)\]", r"\1 * \2"),
        (r"F32\[(?:\(\))?(.*?)\]", r"Tensor[[\1]]"),
        (r"Size\[", "Int["),
        (r"class (\w+)\((.*), Generic\[(\w+), (\w+)\]\)", r"class \1[\3: IntVar, \4: IntVar](\2)"),
    ]:
        body = re.sub(pattern, replacement, body)

    def with_parameters(found):
        indent, name, rest = found.groups()
        names = set(re.findall(r"\b(?:[BTE]|Lead)\b" if indent else r"\b[BTEHD]\b", rest))
        listed = ", ".join(f"{one}: {'IntTuple' if one == 'Lead' else 'IntVar'}" for one in sorted(names))
        return f"{indent}def {name}{f'[{listed}]' if names else ''}{rest}"

    imports = "import torch\nfrom shape_extensions import Int, IntTuple, IntVar\nfrom torch import Tensor\n"
    return "from __future__ import annotations\n" + imports + re.sub(r"(?m)^( *)def (\w+)(.*)", with_parameters, body)


def pyrefly(folder, sources, *flags):
    folder.mkdir()
    for name, text in sources.items():
        (folder / name).write_text(text)
    common = ["--output-format=json", "--preset=default", "--python-version=3.12"]
    interpreter = f"--python-interpreter-path={sys.executable}"
    done = run_python("-m", "pyrefly", "check", *common, interpreter, *flags, *sources, cwd=folder)
    return Counter(Path(error["path"]).name for error in json.loads(done.stdout)["errors"])


@pytest.mark.slow
def test_the_docs_give_what_each_checker_finds(tmp_path):
    need("pyrefly")
    installed = run_python("-m", "pip", "install", "--no-deps", f"--target={tmp_path / 'stubs'}", *STUBS)
    assert installed.returncode == 0, installed.stderr
    texts = {"none": source_of("torch")} | {bug.kind: plant("torch", bug) for bug in BUGS["torch"]}
    sources = {f"model_{number}.py": text for number, text in enumerate(texts.values())}
    translated = {name: in_pyreflys_notation(text) for name, text in sources.items()}
    as_written = pyrefly(tmp_path / "ours", sources, f"--search-path={ROOT}")
    its_own = pyrefly(tmp_path / "theirs", translated, f"--search-path={tmp_path / 'stubs'}")
    ours = Counter(report.file for report in running.mypy(tmp_path / "ours", *sources) if report.is_error)
    correct, *planted = sources
    counts = ours, as_written, its_own
    rows = {
        "On the correct model": [count[correct] for count in counts],
        "Bugs that add one": [sum(count[name] > count[correct] for name in planted) for count in counts],
    }
    table = "".join(f"| {title} | {' | '.join(map(str, row))} |\n" for title, row in rows.items())
    assert table in (ROOT / "docs/reference/comparison.md").read_text(), table
