"""The run-time tests against the oldest and the newest release of each framework, and each torch that differs.

torch comes from conda-forge, whose CPU builds are a twentieth of the size of PyPI's.
"""

import pytest

from tests.installs.environments import Environment, conda_python, oldest, passed
from tests.support import ROOT

pytestmark = pytest.mark.slow

RUN_TIME = [
    "types",
    "checking",
    "conversion",
    "specs",
    "pipeline",
    "strategies",
    "tf_function",
    "instrument/test_without_edits.py",
]
NEIGHBOURS = ["array-api-strict", "attrs", "beartype", "cloudpickle", "pydantic"]
OLDEST = {"numpy": "1.26", "torch": "2.0", "jax": "0.5.0", "TensorFlow": "2.18.1", "Keras": "3.9.0"}


def with_torch(version, python, scratch, pip):
    numpy = f"numpy={OLDEST['numpy']}" if version in ("2.0", "2.1") else "numpy"
    torch = f"pytorch={version}.*=cpu*" if version else "pytorch=*=cpu*"
    return Environment(scratch, pip, conda_python(scratch / "conda", f"python={python}", torch, numpy), inherits=True)


def test_the_manual_and_the_extras_state_the_releases_that_are_tested():
    page = (ROOT / "docs/reference/versions.md").read_text()
    assert all(
        f"| {name} | {version.removesuffix('.0') if name != 'torch' else version} |" in page
        for name, version in OLDEST.items()
    )
    assert {f"numpy=={OLDEST['numpy']}", f"tensorflow=={OLDEST['TensorFlow']}"} <= set(oldest("numpy", "tensorflow"))


def test_the_oldest_frameworks(scratch, pip, wheel, clone):
    """With torch 2.1, since many of these tests compile, and 2.0 cannot on our Pythons."""
    environment = with_torch("2.1", "3.11", scratch, pip)
    pins = [f"{name}=={OLDEST[name]}" for name in ("jax", "TensorFlow", "Keras")]
    environment.install(f"{wheel}[hypothesis]", "pytest", "numpy<2", "ml-dtypes==0.5.0", *pins, *NEIGHBOURS)
    assert passed(environment, clone, RUN_TIME) > 1000


def test_the_newest_frameworks(scratch, pip, wheel, clone):
    """Without flax, which can lag behind jax."""
    environment = with_torch("", "3.13", scratch, pip)
    libraries = ["chex", "equinox", "msgspec", "numba", "pandas", "pillow", "scipy"]
    environment.install(f"{wheel}[hypothesis]", "pytest", "jax", "tensorflow", *libraries, *NEIGHBOURS)
    assert passed(environment, clone, RUN_TIME) > 1200


@pytest.mark.parametrize(
    ("version", "python"),
    [(OLDEST["torch"], "3.11"), ("2.6", "3.11"), ("2.7", "3.11"), ("2.8", "3.11"), ("2.10", "3.14")],
)
def test_one_torch(version, python, scratch, pip, wheel, clone):
    environment = with_torch(version, python, scratch, pip)
    environment.install(wheel, "pytest", "hypothesis")
    tests = ["checking/test_torch_eager.py", "checking/test_torch_compile.py", "conversion/test_memory.py"]
    assert passed(environment, clone, tests) >= 5  # Those that need no compiler, which 2.0 lacks on our Pythons.
