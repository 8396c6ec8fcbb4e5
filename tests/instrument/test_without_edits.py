"""The import hook, `tftypes run`, the pytest plugin and the IPython extension."""

import importlib
import sys
import textwrap

import pytest

import tftypes
from tests.checking.helpers import refuses, zeros
from tests.support import need, run_python

HEADER = """\
from __future__ import annotations
import dataclasses, functools, typing
import numpy as np
from tftypes import Float32, Shape, Tensor
from tftypes.axes import N
if typing.TYPE_CHECKING:
    from decimal import Decimal
V = Tensor[Float32, Shape[N]]
z = lambda size: np.zeros(size, "f4")
def dot(x: V, y: V): return 0
"""
MORE = """
def plain(x: int, price: Decimal) -> Node: ...
def forward(pair: Pair): ...
def outer():
    def inner(x: V, y: V): ...
    return inner
@functools.lru_cache
def cached(size: int) -> Tensor[Float32, Shape[2]]: return z(size)
@typing.no_type_check
def exempt(x: V, y: V): ...
class Node:
    def __init__(self, parent: Node | None = None): ...
    def method(self, x: V, y: V): ...
class Options(typing.TypedDict):
    x: V
@dataclasses.dataclass
class Pair:
    x: V
    y: V
def fails():
    raise KeyError
"""


@pytest.fixture
def project(tmp_path, monkeypatch):
    (tmp_path / "shop").mkdir()
    for name, text in {"__init__": "", "left": HEADER + MORE, "right": HEADER, "leftover": HEADER}.items():
        (tmp_path / "shop" / f"{name}.py").write_text(text)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", False)
    yield tmp_path
    for name in [name for name in sys.modules if name.partition(".")[0] == "shop"]:
        del sys.modules[name]


@pytest.mark.filterwarnings("error")
def test_the_hook_checks_all_that_has_our_types_and_wraps_nothing_else(project):
    with tftypes.install_import_hook("shop"):
        left = importlib.import_module("shop.left")
    for function in (left.dot, left.outer(), left.Node().method, left.Pair):
        function(zeros(2), zeros(2))
        with refuses("argument y is float32[3]"):
            function(zeros(2), zeros(3))
    with refuses("the result"):
        left.cached(3)
    with refuses("argument pair is an int"):
        left.forward(1)
    assert not any(hasattr(one, "__wrapped__") for one in (left.plain, left.exempt, left.Node.__init__, left.outer))
    with pytest.raises(KeyError) as caught:
        left.fails()
    assert "raise KeyError" in str(caught.traceback[-1].statement)


def test_a_hook_on_one_module_leaves_its_neighbours_and_no_bytecode_behind(project):
    assert run_python("-c", "import shop.left", cwd=project).returncode == 0  # Leaves a plain .pyc to be ignored.
    with tftypes.install_import_hook("shop.left"):
        left, right, leftover = (importlib.import_module(f"shop.{name}") for name in ("left", "right", "leftover"))
    with refuses("N is 2"):
        left.dot(zeros(2), zeros(3))
    assert right.dot(zeros(2), zeros(3)) == leftover.dot(zeros(2), zeros(3)) == 0
    assert run_python("-c", "from shop.left import *; print(dot(z(2), z(3)))", cwd=project).stdout == "0\n"


def test_modules_that_were_imported_before_the_hook_are_checked_too(project):
    (project / "shop" / "user.py").write_text("from shop.left import dot")
    user, left = importlib.import_module("shop.user"), importlib.import_module("shop.left")
    with pytest.warns(RuntimeWarning, match=r"cached\(\): it is not checked"):
        tftypes.install_import_hook("shop.left").uninstall()
    for function in (user.dot, left.dot, left.Node().method, left.Pair):
        with refuses("N is 2"):
            function(zeros(2), zeros(3))


@pytest.mark.parametrize("names", [(), ("my-package",), (["a"],)])
def test_the_hook_refuses_what_is_not_a_name(names):
    with pytest.raises(tftypes.Error, match="is not the name of a package"):
        tftypes.install_import_hook(*names)


def test_run_checks_the_script_and_its_folder_and_passes_arguments_and_status(project):
    script = HEADER + "import sys, shop.right\nprint(sys.argv[1:], __name__)\n"
    script += "{'own': dot, 'imported': shop.right.dot}.get(sys.argv[1], lambda *_: sys.exit(7))(z(2), z(3))"
    (project / "main.py").write_bytes(b"\xef\xbb\xbf" + script.replace("\n", "\r\n").encode())
    for which in ("own", "imported"):
        done = run_python("-m", "tftypes", "run", project / "main.py", which, "--help")
        assert (done.returncode, done.stdout) == (1, f"['{which}', '--help'] __main__\n")
        assert done.stderr.splitlines()[-1].startswith("tftypes.MismatchError: dot(): argument y")
    assert run_python("-m", "tftypes", "run", project / "main.py", "neither").returncode == 7


@pytest.mark.parametrize(
    ("words", "message"),
    [(["none.py"], "none.py is not a file"), (["--package", "shoop", "shop/left.py"], "no package is named 'shoop'")],
)
def test_run_names_a_wrong_call(project, words, message):
    done = run_python("-m", "tftypes", "run", *words, cwd=project)
    assert (done.returncode, done.stderr) == (2, f"tftypes run: {message}\n")


@pytest.mark.parametrize("method", ["spawn", "forkserver"])
def test_run_checks_worker_processes(project, method):
    script = HEADER + "import multiprocessing\nif __name__ == '__main__':\n"
    script += f"    with multiprocessing.get_context({method!r}).Pool(1) as pool: pool.apply(dot, (z(2), z(3)))"
    (project / "my-script.py").write_text(script)
    done = run_python("-m", "tftypes", "run", project / "my-script.py")
    assert done.stderr.splitlines()[-1].startswith("tftypes.MismatchError: dot(): argument y")


@pytest.mark.filterwarnings("error")
def test_the_hook_resolves_imports_under_type_checking(project):
    lines = [
        "from __future__ import annotations",
        "import typing",
        "if typing.TYPE_CHECKING:",
        "    from collections.abc import Sequence",
        "    from tftypes import Tensor",
        "    from .right import V",
        "def stack(rows: Sequence[V], other: Tensor): ...",
    ]
    (project / "shop" / "guarded.py").write_text("\n".join(lines))
    with tftypes.install_import_hook("shop"):
        guarded, _ = importlib.import_module("shop.guarded"), importlib.import_module("shop.right")
    with refuses("rows[1] is float32[3]"):
        guarded.stack([zeros(2), zeros(3)], zeros())


@pytest.mark.parametrize("package", ["rich.console", "pydantic.main"])
def test_the_hook_leaves_a_package_without_our_types_as_it_is(package):
    need(package.partition(".")[0])
    script = f"""
        import sys, tftypes
        tftypes.install_import_hook({package.partition(".")[0]!r})
        import {package} as module
        classes = [one for one in vars(module).values() if isinstance(one, type)]
        members = [member for holder in (module, *classes) for member in vars(holder).values()]
        print([one for one in members if "<tftypes" in repr(getattr(one, "__code__", ""))], len(members) > 100)
    """
    done = run_python("-W", "error::RuntimeWarning", "-c", textwrap.dedent(script))
    assert (done.stdout, done.stderr) == ("[] True\n", "")


def test_the_pytest_plugin_checks_a_package_that_conftest_imports(project):
    (project / "conftest.py").write_text("import shop.right")
    (project / "test_it.py").write_text("from shop.right import dot, z\ndef test_it():\n    dot(z(2), z(3))")

    def run(*flags):
        words = ["-m", "pytest", "-q", "-p", "tftypes._instrument.pytest_plugin", *flags]
        return run_python(*words, cwd=project, env={"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"})

    assert run().returncode == 0
    assert "MismatchError: dot(): argument y" in run("--tftypes=shop.left,shop.right").stdout
    assert "no package is named 'shoop'" in run("--tftypes=shoop").stderr


def test_the_ipython_extension(tmp_path):
    need("IPython")
    script = f"""
        from IPython.core.interactiveshell import InteractiveShell
        shell = InteractiveShell.instance()
        for magic in ("%load_ext tftypes", "%unload_ext tftypes"):
            for cell in (magic, {HEADER!r}):
                shell.run_cell(cell).raise_error()
            print("RESULT", repr(shell.run_cell("dot(z(2), z(3));").error_in_exec)[:33])
    """
    done = run_python("-c", textwrap.dedent(script), cwd=tmp_path, env={"IPYTHONDIR": str(tmp_path)})
    results = [line for line in done.stdout.splitlines() if line.startswith("RESULT")]
    assert results == ["RESULT MismatchError('dot(): argument y ", "RESULT None"], done.stderr


HELD = """
class Sealed(type):
    def __setattr__(cls, name, value): raise TypeError("sealed")
class Box(metaclass=Sealed):
    def plain(self, other: Later): return 1
    def method(self, x: V, y: Alias): ...
class Cache:
    @staticmethod
    @functools.cache
    def static(size: int) -> tuple[V, Later]: return z(size).astype("f8"), None
@functools.cache
def cached(size: int) -> Alias: return z(size).astype("f8")
@functools.cache
def plain(size: int) -> Later: return 1
class Later: ...
Alias = V
"""


@pytest.mark.filterwarnings("error")
def test_wrappers_that_a_decorator_or_a_metaclass_holds_still_check(project):
    (project / "shop" / "held.py").write_text(HEADER + HELD)
    with tftypes.install_import_hook("shop"):
        held = importlib.import_module("shop.held")
    assert held.plain(1) == held.Box().plain(None) == 1
    with refuses("N is 2"):
        held.Box().method(zeros(2), zeros(3))
    for function in (held.cached, held.Cache.static):
        with refuses("its dtype must be float32"):
            function(2)


def test_what_a_late_hook_cannot_reach_is_named(project):
    (project / "shop" / "held.py").write_text(HEADER + HELD)
    importlib.import_module("shop.held")
    with pytest.warns(RuntimeWarning, match="is not checked") as caught:
        tftypes.install_import_hook("shop").uninstall()
    assert [str(one.message).split()[0] for one in caught] == ["cached():", "Box.method", "Cache.static():"]


def test_an_alias_that_only_checkers_see_is_not_skipped_in_silence(project):
    lines = [
        "from __future__ import annotations",
        "import typing",
        "if typing.TYPE_CHECKING:",
        "    from .right import V",
        "    Rows = list[V]",
        "def dot(x: V, y: V): ...",
        "def stack(rows: Rows): ...",
    ]
    (project / "shop" / "guarded.py").write_text("\n".join(lines))
    with tftypes.install_import_hook("shop"):
        guarded = importlib.import_module("shop.guarded")
    importlib.import_module("shop.right")
    with refuses("N is 2"):
        guarded.dot(zeros(2), zeros(3))
    with pytest.warns(RuntimeWarning, match="Rows in its annotations is not defined"):
        guarded.stack([])


COMPILED = """
import inspect, numba, textwrap
SCALE = 2
@numba.njit
def double(x: V) -> V:
    def times(value: float) -> float: return value * SCALE
    return x * times(1.0)
@numba.njit(cache=True)
def quadruple(x: V) -> V: return double(double(x))
def slow(x: V) -> V: return x + 1
fast = numba.njit(cache=True)(slow)
def on_demand(): return numba.njit(slow)
def rebuilt(function):
    names = dict(function.__globals__)
    exec(inspect.getsource(function).partition("\\n")[2], names)
    return names[function.__name__]
@rebuilt
def scaled(x: V, y: V): return x * SCALE
"""


@pytest.mark.parametrize("is_late", [False, True])
def test_the_hook_gives_a_compiler_the_function_as_it_was_written(project, is_late):
    need("numba")
    (project / "shop" / "compiled.py").write_text(HEADER + COMPILED)
    if is_late:
        importlib.import_module("shop.compiled")
    with pytest.warns(RuntimeWarning, match="reads or compiles it") as caught, tftypes.install_import_hook("shop"):
        compiled = importlib.import_module("shop.compiled")
    assert [str(one.message).split("(")[0] for one in caught] == ["double", "quadruple", "slow"]
    ones = zeros(2) + 1
    assert compiled.quadruple(ones).tolist() == [4, 4]
    assert compiled.fast(ones).tolist() == [2, 2]
    with pytest.warns(RuntimeWarning, match=r"slow\(\).*reads or compiles it"):
        assert compiled.on_demand()(ones).tolist() == [2, 2]
    assert compiled.scaled(ones, ones).tolist() == [2, 2]
    for wrong in (lambda: compiled.scaled(ones, zeros(3)), lambda: compiled.slow(zeros(2, 2))):
        with refuses("is float32["):
            wrong()


@pytest.mark.parametrize("is_late", [False, True])
def test_the_hook_checks_a_class_whose_constructor_is_inherited(project, is_late):
    source = "import argparse\nclass Options(argparse.Namespace):\n    x: V\n    y: V"
    (project / "shop" / "options.py").write_text(HEADER + source)
    if is_late:
        importlib.import_module("shop.options")
    with tftypes.install_import_hook("shop"):
        options = importlib.import_module("shop.options")
    with refuses("self.y is float32[3]"):
        options.Options(x=zeros(2), y=zeros(3))
