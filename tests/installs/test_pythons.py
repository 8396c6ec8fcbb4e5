"""The core's tests on every Python that we support, with numpy and without the deep-learning frameworks."""

import pytest

from tests.installs.environments import Environment, find_python, oldest, passed

pytestmark = pytest.mark.slow

CORE = [
    "types",
    "checking",
    "specs",
    "conversion",
    "sharding",
    "objectgraph",
    "pipeline",
    "strategies",
    "instrument/test_without_edits.py",
]
NEIGHBOURS = ["array-api-strict", "beartype", "cloudpickle", "pydantic"]


@pytest.mark.parametrize("version", ["3.11", "3.12", "3.13", "3.14", "3.15"])
def test_the_core_with_the_newest_packages(version, scratch, pip, wheel, clone):
    environment = Environment(scratch, pip, find_python(version, scratch / "python"))
    environment.install(f"{wheel}[files,hypothesis]", "pytest", *NEIGHBOURS)
    deferred = ["installs/py314_annotations.py"] * (version >= "3.14")
    assert passed(environment, clone, [*CORE, *deferred, "schema"]) > 500


def test_the_core_and_the_files_with_the_oldest_packages(scratch, pip, wheel, clone):
    environment = Environment(scratch, pip, find_python("3.11", scratch / "python"))
    environment.install(wheel, "pytest", *oldest("numpy", "files", "hypothesis"))
    files = ["schema", "checkpoint", "savedmodel", "lite/test_flags.py"]
    assert passed(environment, clone, [*CORE, *files]) > 600
