"""`pytest --tftypes=package`."""

from collections.abc import Generator
from importlib.util import find_spec
from typing import Any

import pytest

from tftypes._types.errors import Error


def pytest_addoption(parser: Any) -> None:
    parser.getgroup("tftypes").addoption(
        "--tftypes",
        action="append",
        default=[],
        metavar="PACKAGE[,PACKAGE...]",
        help="check the tensor annotations of every function in these packages",
    )


def _packages(options: Any) -> list[str]:
    return [name.strip() for names in options.tftypes for name in names.split(",")]


@pytest.hookimpl(wrapper=True)
def pytest_load_initial_conftests(early_config: Any) -> Generator[None, None, None]:
    """This comes before any conftest.py, which may import the package."""
    packages = _packages(early_config.known_args_namespace)
    if packages:
        from tftypes._instrument.import_hook import install_import_hook  # Every pytest run loads this module.

        try:
            early_config.add_cleanup(install_import_hook(*packages).uninstall)
        except Error as error:
            raise pytest.UsageError(f"--tftypes: {error}") from None
    return (yield)


def pytest_collection_finish(session: Any) -> None:
    """A misspelt name would check nothing, in silence. Only by now has pytest put the project on `sys.path`."""
    for package in _packages(session.config.option):
        try:
            is_found = find_spec(package) is not None
        except ModuleNotFoundError:
            is_found = False
        if not is_found:
            raise pytest.UsageError(f"--tftypes: no package is named {package!r}")
