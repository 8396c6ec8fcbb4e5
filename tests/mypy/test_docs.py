from importlib.metadata import version

import tftypes.mypy
from tests.support import ROOT


def test_the_page_names_the_mypy_that_the_tests_run():
    assert f"mypy {version('mypy').rpartition('.')[0]}" in (ROOT / "docs/guides/code/static-checking.md").read_text()


def test_only_the_entry_point_is_public():
    # pytest adds `@` names to every module of a package that has a pytest plugin.
    assert (
        [name for name in vars(tftypes.mypy) if not name.startswith(("_", "@"))] == tftypes.mypy.__all__ == ["plugin"]
    )
