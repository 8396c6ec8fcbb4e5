from importlib.metadata import version

import tftypes.mypy
from tests.plugin import operations_page
from tests.support import ROOT


def test_the_table_of_operations_is_current():
    assert operations_page.PAGE.read_text() == operations_page.render(), "run python -m tests.plugin.operations_page"


def test_the_page_names_the_mypy_that_the_tests_run():
    assert f"mypy {version('mypy').rpartition('.')[0]}" in (ROOT / "docs" / "mypy-plugin.md").read_text()


def test_only_the_entry_point_is_public():
    # pytest adds `@` names to every module of a package that has a pytest plugin.
    assert (
        [name for name in vars(tftypes.mypy) if not name.startswith(("_", "@"))] == tftypes.mypy.__all__ == ["plugin"]
    )
