"""The slow tests here install what is committed: a change in the work tree does not reach them until it is."""

import shutil
import sys

import pytest

from tests.installs.environments import Environment, succeed
from tests.support import ROOT, unavailable


@pytest.fixture(scope="session")
def clone(tmp_path_factory):
    if not (ROOT / ".git").exists():
        unavailable("this is not a git checkout")
    folder = tmp_path_factory.mktemp("clone")
    succeed("git", "clone", "--quiet", ROOT, folder)
    return folder


@pytest.fixture(scope="session")
def dist(clone, tmp_path_factory):
    """The sdist, built amid what work leaves in a checkout, and the wheel built from that."""
    for litter in (".venv/lib/a.py", ".venv-demo/a.py", ".mypy_cache/a", "tftypes/__pycache__/a.pyc", "notes.txt"):
        (clone / litter).parent.mkdir(parents=True, exist_ok=True)
        (clone / litter).touch()
    folder = tmp_path_factory.mktemp("dist")
    succeed(sys.executable, "-m", "build", "--no-isolation", "--outdir", folder, clone, cwd=folder)
    return folder


@pytest.fixture(scope="session")
def wheel(dist):
    return next(dist.glob("*.whl"))


@pytest.fixture(scope="session")
def sdist(dist):
    return next(dist.glob("*.tar.gz"))


@pytest.fixture(scope="session")
def pip(tmp_path_factory):
    """One copy of pip for all environments, new enough for the newest Python."""
    folder = tmp_path_factory.mktemp("pip")
    succeed(sys.executable, "-m", "pip", "install", "--target", folder, "pip")
    return folder / "pip"


@pytest.fixture
def scratch(tmp_path):
    """A folder that is deleted at once: pytest would keep gigabytes of environments."""
    yield tmp_path
    shutil.rmtree(tmp_path)


@pytest.fixture
def environment(scratch, pip):
    return Environment(scratch, pip)
