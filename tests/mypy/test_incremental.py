"""The same result cold, from the cache and under the daemon, as the modules that a file rests on change."""

import os
import re

from tests.mypy import running
from tests.support import need, run_python

HEAD = "from tftypes import *\nfrom tftypes.axes import *\n"
FILES = {
    "sizes.py": "from tftypes import Dimension\nclass Width(Dimension):\n    value = 4\n",
    "layers.py": HEAD + "import sizes\ndef load() -> Tensor[Float32, Shape[2, sizes.Width]]: ...\n"
    "import helpers\ndef halved(x):\n    return helpers.front(x)\n",
    "main.py": HEAD
    + """import layers
def use(w: Tensor[Float32, Shape[4, 5]]) -> Tensor[Float32, Shape[2, 5]]:
    x = layers.load()
    x = x @ w
    return x
class Holder:
    def __init__(self) -> None:
        self.x = layers.load().T
    def read(self, v: Tensor[Float32, Shape[2]]) -> None:
        self.x @ v
def untyped(v: Tensor[Float32, Shape[3]]) -> None:
    layers.halved(v) + v
    v + v[1:]  # type: ignore[tensor-shape]
""",
    "helpers.py": "def front(x):\n    return x[:3]\n",
}
# Each edit, with the lines of main.py that are wrong after it.
EDITS = [
    ("sizes.py", "", "", []),
    ("sizes.py", "= 4", "= 3 + 3", [6]),
    ("main.py", "import layers", "import layers as layers", [6]),
    ("layers.py", "[2,", "[(7),", [6, 12]),
    ("sizes.py", "= 3 + 3", "= 4", [7, 12]),
    ("sizes.py", "", "", [7, 12]),
    ("layers.py", "[(7),", "[2,", []),
    # Only a body changes, in a module that main.py does not import itself.
    ("helpers.py", ":3", ":2", [14]),
    ("helpers.py", "", "", [14]),
    ("helpers.py", ":2", ":1", []),
]


def edits(folder):
    """Make each edit in turn, and give the lines that must then be reported."""
    need("mypy")
    for name, text in FILES.items():
        (folder / name).write_text(text)
    for number, (name, old, new, lines) in enumerate(EDITS):
        (folder / name).write_text((folder / name).read_text().replace(old, new))
        os.utime(folder / name, (number * 10, number * 10))
        yield lines


def test_from_the_cache(tmp_path):
    for lines in edits(tmp_path):
        reports = running.mypy(tmp_path, ".", "--warn-unused-ignores")
        assert [(report.line, report.code) for report in reports] == [(line, "tensor-shape") for line in lines]


def test_under_the_daemon(tmp_path):
    running.configure(tmp_path)
    command = ["run", "--timeout=300", "--", "--follow-imports=normal", "--warn-unused-ignores", "."]
    try:
        for lines in edits(tmp_path):
            done = run_python("-m", "mypy.dmypy", *command, cwd=tmp_path, timeout=900)
            found = re.findall(r"^main.py:(\d+): error: .*\[([\w-]+)\]$", done.stdout, re.MULTILINE)
            assert sorted(found) == sorted((str(line), "tensor-shape") for line in lines), done.stdout + done.stderr
            assert done.returncode < 2 and not done.stderr, done.stdout + done.stderr
    finally:
        run_python("-m", "mypy.dmypy", "stop", cwd=tmp_path)


def test_the_code_can_be_turned_off_and_nothing_is_imported(tmp_path):
    need("mypy")
    running.configure(tmp_path)
    (tmp_path / "main.py").write_text("import numpy as np\nopen('ran', 'w')\nnp.zeros(2) + np.zeros(3)\n")
    script = """
import sys
from mypy import api
for flags in ([], ["--disable-error-code=tensor-shape"]):
    print(api.run(["main.py", "--cache-dir=.cache", *flags])[2])
print([name for name in ("main", "numpy", "torch", "jax", "tensorflow", "keras") if name in sys.modules])
"""
    done = run_python("-c", script, cwd=tmp_path, timeout=900)
    assert done.stdout.split() == ["1", "0", "[]"], done.stderr
    assert not (tmp_path / "ran").exists()


def test_a_mypy_without_its_private_state_is_named_once_and_still_gets_the_shape_errors(tmp_path):
    need("mypy")
    running.configure(tmp_path)
    for name in ("first", "second"):
        (tmp_path / f"{name}.py").write_text(
            HEAD + "def f(x: Tensor[Float32, Shape[N]]) -> None:\n    print(x + x[1:])\n"
        )
    script = f"""
import sys
from mypy import api, checker
sys.modules["mypy.checker_state"] = None
print(*api.run([".", "--cache-dir={running.CACHE / "public"}"])[::2])
"""
    done = run_python("-c", script, cwd=tmp_path, timeout=900)
    found = re.findall(r"^(\w+).py:4: error: .*\[tensor-shape\]$", done.stdout, re.MULTILINE)
    assert (sorted(found), done.stdout.split()[-1]) == (["first", "second"], "1"), done.stdout + done.stderr
    assert done.stderr.count("\n") == 1 and "still reported" in done.stderr
