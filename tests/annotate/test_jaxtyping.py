"""`--from jaxtyping`. The old annotation and the new one must take the same arrays."""

import itertools
import runpy
import sys
from pathlib import Path

import pytest

from tests.support import need, run_python

np = need("numpy")
need("jaxtyping")
need("beartype")

HEAD = """\
import numpy as np
from beartype import beartype
from jaxtyping import Bool, Float, Float32, Int, Shaped, jaxtyped

Row = Float[np.ndarray, "w"]
"""
SHAPES = [(), (1,), (2,), (3,), (1, 2), (2, 2), (2, 3), (3, 2), (2, 2, 3)]


def takes(function, *arguments):
    try:
        function(*arguments)
    except TypeError:
        return False
    return True


@pytest.mark.parametrize(
    ("a", "b"),
    [
        ('Float[np.ndarray, "n"]', 'Float32[np.ndarray, " N"]'),
        ('Int[np.ndarray, "n k"]', 'Shaped[np.ndarray, "k rows=2"]'),
        ('Float[np.ndarray, "*batch n"]', 'Bool[np.ndarray, "*batch"] | None'),
        ('Float[np.ndarray, "... n"]', 'Float[np.ndarray, "n+1"]'),
        ('Float[np.ndarray, "n _"]', 'Float[np.ndarray, "#n"]'),
        ('Float[np.ndarray, "h w"]', 'Float[np.ndarray, "min(h,w)"]'),
        ('Float[np.ndarray, ""]', "\"Float[np.ndarray, '3']\""),
        ("Row", 'Float[Row, "b"]'),
        ("Row", 'Float[np.ndarray, "w 2"]'),
    ],
)
def test_a_translation_takes_the_same_arrays(a, b, annotate):
    old = f"{HEAD}\n\n@jaxtyped(typechecker=beartype)\ndef f(a: {a}, b: {b}): ...\n"
    assert annotate("new.py", "--from", "jaxtyping", "--write", old=old, new=old)[2] == "1 of 1 file changed.\n"
    before, after = (runpy.run_path(name)["f"] for name in ("old.py", "new.py"))
    assert "@checked\ndef f" in Path("new.py").read_text()
    arrays = [*(np.zeros(shape, "f4") for shape in SHAPES), np.zeros((2, 2), "i4"), np.zeros(2, "?"), np.zeros(2)]
    verdicts = [(takes(before, *pair), takes(after, *pair)) for pair in itertools.product(arrays, repeat=2)]
    assert set(verdicts) == {(True, True), (False, False)}
    assert annotate("new.py", "--from", "jaxtyping")[1] == b""


def test_a_project_moves_with_its_imports_hook_and_settings(annotate):
    kinds = """\
    import numpy as np
    from jaxtyping import Float

    Image = Float[np.ndarray, "h w"]  # noqa: F722
    """
    model = """\
    import jaxtyping as jt
    import numpy as np

    from kinds import Image


    def stack(count: int, image: Image) -> jt.Float[Image, "{count}"]:  # Of copies.
        return np.stack([image] * eval(repr(count + 1)))
    """
    script = """\
    import numpy as np
    from jaxtyping import install_import_hook

    with install_import_hook(["model"], "beartype.beartype"):
        import model

    model.stack(2, np.ones((3, 4)))
    """
    Path("pytest.ini").write_bytes(b"[pytest]\r\naddopts = --jaxtyping-packages=a,b,beartype.beartype -q\r\n")
    assert annotate(".", "--from", "jaxtyping", "--write", kinds=kinds, model=model, script=script)[0] == 0
    assert not any("jaxtyping" in path.read_text() for path in Path().iterdir())
    assert Path("pytest.ini").read_bytes() == b"[pytest]\r\naddopts = --tftypes=a,b -q\r\n"
    assert "# Of copies." in Path("model.py").read_text()
    assert "stack(): the result is float64[3, 3, 4]" in run_python("script.py").stderr
    need("ruff")
    assert run_python("-m", "ruff", "check", "--isolated").returncode == 0


def test_what_has_no_equivalent_is_listed_and_still_works(annotate, monkeypatch):
    kinds = 'import numpy as np\nfrom jaxtyping import Float\n\nRow = Float[np.ndarray, "w"]\n'
    model = """\
    import numpy as np
    from beartype import beartype
    from jaxtyping import jaxtyped

    from rows import Float, Row


    @jaxtyped(typechecker=beartype)
    def half(x: Float[Row, "n"], y: Float[np.ndarray, "n//2"]): ...


    @jaxtyped(typechecker=beartype)
    def same(x: Float[np.ndarray, "n"], y: Float[np.ndarray, "n"]): ...
    """
    status, _, said = annotate(".", "--from", "jaxtyping", "--write", rows=kinds, model=model)
    lines = Path("model.py").read_text().splitlines()
    number = 1 + next(at for at, line in enumerate(lines) if "def half" in line)
    assert status == 0
    assert said.splitlines()[:2] == [
        f"model.py:{number}: there is no equivalent of `//` in a shape, since Div is exact; half stays as it is",
        "rows.py:4: Row is used by an annotation that stays",
    ]
    monkeypatch.syspath_prepend(".")
    names = runpy.run_path("model.py")
    del sys.modules["rows"]
    assert "@checked" in lines
    assert takes(names["half"], np.ones((5, 1)), np.ones(2))
    assert not takes(names["half"], np.ones((5, 1)), np.ones(3))
    assert not takes(names["same"], np.ones(2), np.ones(3))


def test_a_loose_string_that_nothing_enforced_is_left_open(annotate):
    model = """\
    import torch
    from jaxtyping import Float


    def pool(x: Float[torch.Tensor, "c h w"]) -> Float[torch.Tensor, "c h w"]:
        return torch.max_pool2d(x, 2)
    """
    said = annotate(".", "--from", "jaxtyping", "--write", model=model)[2]
    assert "the code of pool breaks its shape strings, so the axes of its result are left open" in said
    assert "Shape[C, H, W]]) -> Tensor[Floating, Shape[Dynamic, Dynamic, Dynamic]]:" in Path("model.py").read_text()


def test_a_field_that_sizes_an_axis_makes_its_class_generic(annotate):
    model = f"""{HEAD}from dataclasses import dataclass


@dataclass
class Layer:
    width: int
    depth: int = 1

    @jaxtyped(typechecker=beartype)
    def f(self, x: Float[np.ndarray, "n {{self.width}}"]): ...

    @jaxtyped(typechecker=beartype)
    def g(self, x: Float[np.ndarray, "{{self.depth}} n//2"]): ...
"""
    assert "g stays as it is" in annotate(".", "--from", "jaxtyping", "--write", model=model)[2]
    assert "class Layer(Generic[Width]):\n    width: Size[Width]\n    depth: int = 1" in Path("model.py").read_text()
    layer = runpy.run_path("model.py")["Layer"](3)
    assert takes(layer.f, np.ones((2, 3)))
    assert not takes(layer.f, np.ones((3, 2)))


def test_an_array_like_that_jax_is_given_is_hidden_from_checkers(annotate):
    model = """\
    import jax.numpy as jnp
    from jaxtyping import ArrayLike, Float


    def given(x: Float[ArrayLike, "n"]):
        return jnp.sin(x)


    def converted(x: Float[ArrayLike, "n"]):
        return jnp.asarray(x)
    """
    annotate(".", "--from", "jaxtyping", "--write", model=model)
    assert "def given(x: Opaque[TensorLike[" in Path("model.py").read_text()
    assert "def converted(x: TensorLike[" in Path("model.py").read_text()


def test_keys_and_trees(annotate):
    jax = need("jax")
    model = """\
    from jaxtyping import Array, Float, PRNGKeyArray, PyTree, jaxtyped


    @jaxtyped(typechecker=None)
    def f(key: PRNGKeyArray, tree: PyTree[Float[Array, "n"]], plain: Array): ...
    """
    annotate(".", "--from", "jaxtyping", "--write", model=model)
    f, two, three = runpy.run_path("model.py")["f"], jax.device_put(np.ones(2)), jax.device_put(np.ones(3))
    assert takes(f, jax.random.key(0), {"a": [two, two]}, two)
    assert takes(f, jax.random.PRNGKey(0), two, two)
    assert not takes(f, two, two, two)
    assert not takes(f, jax.random.key(0), [two, three], two)


IMAGES = "import numpy as np\nfrom jaxtyping import Float\n\n{} = Float[np.ndarray, '{}']\n"
USER = """\
import numpy as np
from jaxtyping import Float, jaxtyped

from images import Image
from masks import Mask


@jaxtyped(typechecker=None)
def scale(x: Image, by: Float[np.ndarray, "c"]) -> Float[np.ndarray, "c"]:
    return x.sum((1, 2)) * by
"""


def test_an_axis_of_an_imported_alias_stays_one_axis(annotate):
    files = {"a_user": USER, "images": "C = 3\n" + IMAGES.format("Image", "c h w"), "masks": IMAGES.format("Mask", "n")}
    assert annotate(".", "--from", "jaxtyping", "--write", **files)[::2] == (0, "3 of 3 files changed.\n")
    assert "from images import CAxis, Image\n" in Path("a_user.py").read_text()
    call = "import numpy as np, a_user; a_user.scale(np.ones((3, 4, 5)), np.ones({}))"
    assert run_python("-c", call.format(3), cwd=".").returncode == 0
    assert "MismatchError" in run_python("-c", call.format(1), cwd=".").stderr
    assert run_python("-m", "tftypes", "shapes", ".", cwd=".").returncode == 0


def test_an_axis_that_aliases_of_two_modules_have_stays_on_jaxtyping(annotate):
    user = USER + "\n\n@jaxtyped(typechecker=None)\ndef cover(x: Image, mask: Mask): ...\n"
    files = {"user": user, "images": IMAGES.format("Image", "c h w"), "masks": IMAGES.format("Mask", "h w")}
    told = annotate(".", "--from", "jaxtyping", "--write", **files)[2]
    assert "aliases of two modules" in told
    assert "no equivalent of Image, which stays jaxtyping's; scale stays as it is" in told
    assert Path("user.py").read_text() == user


@pytest.mark.parametrize("quote", ["", "'"])
def test_a_name_that_only_the_result_has_stays_for_the_reader(annotate, quote):
    signature = f'x: Float[np.ndarray, "n d"]) -> {quote}Float[np.ndarray, "n flat"]{quote}'
    model = f"{HEAD}\n\n@jaxtyped(typechecker=beartype)\ndef f({signature}:\n    return x[:, ::2]\n"
    annotate(".", "--from", "jaxtyping", "--write", model=model)
    assert 'Shape[N, Annotated[Dynamic, "flat"]]' in Path("model.py").read_text().replace("'", '"')
    assert takes(runpy.run_path("model.py")["f"], np.ones((2, 6)))
    assert run_python("-m", "tftypes", "shapes", ".", cwd=".").returncode == 0


def test_a_function_stays_whose_alias_is_in_a_file_that_was_not_given(annotate):
    files = {"user": USER, "images": IMAGES.format("Image", "c h w"), "masks": IMAGES.format("Mask", "n")}
    told = annotate("user.py", "--from", "jaxtyping", "--write", **files)[2]
    assert "no equivalent of Image, which stays jaxtyping's; scale stays as it is" in told
    assert {name: Path(f"{name}.py").read_text() for name in files} == files


def test_a_label_is_named_before_the_variables_of_its_file(annotate):
    images = IMAGES.replace("\n\n", "\n\n\ndef f(x: Float[np.ndarray, 'c']): ...\n\n\n").format("Image", "c h w")
    annotate(".", "--from", "jaxtyping", "--write", user=USER, images=images, masks=IMAGES.format("Mask", "n"))
    assert "from images import C, Image\n" in Path("user.py").read_text()
    assert run_python("-c", "import user", cwd=".").returncode == 0
