"""Copies of installed libraries are annotated from one run, and then used in other ways. -s shows the figures."""

import ast
import json
import shutil
import sys
from collections import Counter
from importlib.util import find_spec
from pathlib import Path

import pytest

from tests.annotate.proof.models import LIBRARIES
from tests.support import ROOT, need, run_python, unavailable

pytestmark = pytest.mark.slow

# library: the least shares of parameters with a shape, and of wrong inputs stopped. The aims are 0.9 and 0.8.
BOUNDS = {
    "vit_pytorch": (0.9, 0.84),
    "vit_pytorch.more": (0.88, 0.63),
    "torchvision": (0.88, 0.64),
    "esm2quinox": (0.9, 0.8),
    "keras_hub": (0.88, 0.73),
    "keras_hub.more": (0.8, 0.7),
    "pdequinox": (0.73, 0.06),
}


def python(folder, *arguments, codes=(0,)):
    done = run_python(*arguments, cwd=folder)
    assert done.returncode in codes, done.stdout[-3000:] + done.stderr[-3000:]
    return done.stdout


def complaints(folder, paths):
    """Of tftypes, ruff and pyright, by file and rule."""
    shapes = json.loads(python(folder, "-m", "tftypes", "shapes", "--json", "--jobs=1", *paths, codes=(0, 1)))
    ruff = json.loads(python(folder, "-m", "ruff", "check", "--isolated", "--output-format=json", *paths, codes=(0, 1)))
    options = ["--outputjson", "--pythonpath", sys.executable, *paths]
    pyrights = [json.loads(python(folder, "-m", one, *options, codes=(0, 1))) for one in ("pyright", "basedpyright")]
    return Counter(
        [(one["file"], one["code"]) for one in shapes["findings"]]
        + [(one["filename"], one["code"]) for one in ruff]
        + [(one["file"], one.get("rule")) for pyright in pyrights for one in pyright["generalDiagnostics"]]
    )


def annotation_of(path, qualified_name, parameter):
    node = ast.parse(Path(path).read_bytes())
    for name in qualified_name.replace("<locals>.", "").split("."):
        node = [one for one in ast.walk(node) if getattr(one, "name", None) == name and one is not node][-1]
    return next(ast.unparse(one) for one in ast.walk(node.args) if getattr(one, "arg", None) == parameter)


@pytest.mark.parametrize("library", LIBRARIES)
def test_a_library_is_annotated(library, tmp_path):
    for tool in "libcst", "ruff", "pyright", "basedpyright":
        need(tool)
    package = library.partition(".")[0]
    if (spec := find_spec(package)) is None:
        unavailable(f"{package} is not installed")
    shutil.copytree(Path(spec.origin).parent, tmp_path / package, ignore=shutil.ignore_patterns("__pycache__"))
    shutil.copy(Path(__file__).with_name("drive.py"), tmp_path)
    (tmp_path / "pyrightconfig.json").write_text(
        json.dumps({"typeCheckingMode": "standard", "extraPaths": [str(ROOT)]})
    )
    paths = [tmp_path / package / part for part in LIBRARIES[library][1]]
    before = complaints(tmp_path, paths)
    python(tmp_path, "drive.py", library, "before.json")

    old = json.loads((tmp_path / "before.json").read_text())
    reached = [one for one in old["reached"] if any(Path(one[0]).is_relative_to(path) for path in paths)]
    titles = {f"{Path(path).stem}.{name}({parameter}=": (path, name, parameter) for path, name, parameter in reached}
    declared = tuple(title for title, place in titles.items() if "[" in annotation_of(*place))

    annotate = ["-m", "tftypes", "annotate", *paths]
    python(tmp_path, *annotate, "--from", "jaxtyping", "--write")
    python(tmp_path, *annotate, "--write", "--run", "drive.py", library)
    python(tmp_path, "-m", "tftypes", "run", "drive.py", library, "after.json")

    new = json.loads((tmp_path / "after.json").read_text())
    shaped = [one for one in reached if "Shape[" in annotation_of(*one)]
    inputs = {call: (was, new["inputs"][call]) for call, was in old["inputs"].items() if call.startswith(tuple(titles))}
    wrong = [now for was, now in inputs.values() if was == "raises inside"]
    # What the library's own shape strings forbid is rightly refused.
    working = {call: now for call, (was, now) in inputs.items() if was == "works" and not call.startswith(declared)}
    refused = [call for call, now in working.items() if now != "works"]
    reports = complaints(tmp_path, paths) - before
    print(
        f"\n{library}: {len(shaped)} of {len(reached)} tensor parameters have a shape;",
        f"{wrong.count('stopped')} of {len(wrong)} wrong inputs are stopped at the call;",
        f"{len(refused)} of {len(working)} odd inputs that worked are refused; new reports: {dict(reports)}",
    )
    least_shaped, least_stopped = BOUNDS[library]
    assert refused == []
    assert not reports
    assert len(shaped) >= least_shaped * len(reached)
    assert wrong.count("stopped") >= least_stopped * len(wrong)
    assert python(tmp_path, *annotate) == ""
