"""The bare package, from a wheel, an sdist and a git URL."""

import json
import sys
import tarfile
import zipfile
from pathlib import Path

import pytest

from tests.installs.environments import run, succeed

pytestmark = pytest.mark.slow

CHECKED = """
import tftypes
from tftypes import Float32, MismatchError, Shape, TensorLike, checked
from tftypes.axes import N

@checked
def dot(x: TensorLike[Float32, Shape[N]], y: TensorLike[Float32, Shape[N]]) -> float:
    return sum(a * b for a, b in zip(x, y))

print(dot([1, 2], [3, 4]))
try:
    dot([1, 2], [3])
except MismatchError as error:
    print(error)
assert "site-packages" in tftypes.__file__
for name in tftypes.__all__:
    getattr(tftypes, name)
import tftypes.jax, tftypes.numpy, tftypes.objectgraph, tftypes.pipeline, tftypes.sharding, tftypes.torch
"""
NEEDS_AN_EXTRA = {
    "tftypes.convert_to_tensor([1])": "numpy",
    "import tftypes.strategies": "hypothesis",
    "import tftypes.checkpoint": "files",
    "import tftypes.savedmodel": "files",
    "import tftypes.lite": "files",
    "import tftypes.tensorflow as front; front.function(print)": "tensorflow",
    "import tftypes.tensorflow as front; front.to_tf(tftypes.TensorSpec([1]))": "tensorflow",
    "import tftypes.tensorflow as front; front.share_conversions()": "tensorflow",
    "import tftypes.runners as runners; runners.from_saved_model('.')": "tensorflow",
    "import tftypes.runners as runners; runners.from_tflite(b'')": "lite",
}
COMMANDS = {
    "check .": "check",
    "check --checker=pytype .": "pytype",
    **dict.fromkeys(["show", "verify", "diff", "stubs", "plan", "reshard", "convert"], "files"),
}


def committed(clone, *folders):
    return set(succeed("git", "ls-files", "-z", *folders, cwd=clone).split("\0")) - {""}


def test_the_sdist_holds_what_is_committed_and_nothing_else(sdist, clone):
    with tarfile.open(sdist) as archive:
        held = {name.partition("/")[2] for name in archive.getnames()}
    assert held == committed(clone) | {"PKG-INFO"}


def test_the_wheel_holds_the_package_and_pytypes_stubs(wheel, clone):
    with zipfile.ZipFile(wheel) as archive:
        held = {name for name in archive.namelist() if ".dist-info/" not in name}
    stubs = {name.replace("stubs", "tftypes-pytype", 1) for name in committed(clone, "stubs")}
    assert held == committed(clone, "tftypes") | stubs


@pytest.mark.parametrize("source", ["wheel", "sdist", "git"])
def test_the_bare_package_brings_nothing_and_checks_calls(source, environment, wheel, sdist, clone):
    environment.install({"wheel": wheel, "sdist": sdist, "git": f"git+{clone.as_uri()}"}[source])
    assert list(environment.packages()) == ["tftypes"]
    result, error = environment.execute(CHECKED).splitlines()
    assert result == "11" and "argument y" in error and "N is 2" in error
    assert environment.run("tftypes", "--help").returncode == 0
    assert environment.run("tftypes", "run", "script.py").stdout.splitlines() == [result, error]


def test_a_missing_extra_is_named_in_one_line(environment, wheel):
    environment.install(wheel)
    errors = {code: environment.run("python", "-c", f"import tftypes; {code}").stderr for code in NEEDS_AN_EXTRA}
    assert {code: text for code, text in errors.items() if not text.endswith(f"[{NEEDS_AN_EXTRA[code]}]\n")} == {}
    for command, extra in COMMANDS.items():
        done = environment.run("tftypes", *command.split())
        assert (done.returncode, done.stderr.count("\n")) == (2, 1), done.stderr
        too_new = extra == "pytype" and sys.version_info >= (3, 13)
        assert ("Python 3.12" if too_new else f"tftypes[{extra}]") in done.stderr


def incomplete(folder):
    """The public names of the package in this folder whose types pyright does not fully know, and its score."""
    # --verifytypes ignores --pythonpath, and asks the first Python on PATH. This one has the frameworks.
    search = ("env", f"PATH={Path(sys.executable).parent}", f"PYTHONPATH={folder}")
    checker = (sys.executable, "-m", "basedpyright", "--verifytypes", "tftypes", "--ignoreexternal", "--outputjson")
    found = json.loads(run(*search, *checker, cwd=folder).stdout)["typeCompleteness"]
    assert found["packageRootDirectory"] == str(folder / "tftypes")
    names = {one["name"] for one in found["symbols"] if one["isExported"] and not one["isTypeKnown"]}
    return names, found["completenessScore"]


def test_pyright_finds_the_public_api_complete_but_for_one_base_class(wheel, scratch):
    """`Tensor` derives from Any, so that pyright lets it into a framework's functions. It counts that as unknown."""
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(scratch)
    assert incomplete(scratch)[0] == {
        f"tftypes.{name}" for name in ("Tensor", "Variable", "Value", "Symbol", "convert_to_tensor")
    }
    header = scratch / "tftypes/_types/workarounds/core.pyi"
    header.write_text(header.read_text().replace("class _Anywhere(Any)", "class _Anywhere"))
    assert incomplete(scratch) == (set(), 1)
