"""What tests in several folders share."""

import importlib
import os
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
PUBLIC_DATA = ROOT.parent / "shared" / "data" / "public"


def unavailable(reason):
    """Fail in CI, where everything must be installed; elsewhere skip, with the reason shown."""
    if os.environ.get("CI"):
        pytest.fail(reason, pytrace=False)
    pytest.skip(reason, allow_module_level=True)


def need(module):
    """Import a framework or a checker that a test needs."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        unavailable(f"{error.name} is not installed")


def run_python(*arguments, cwd=None, env=None, python=sys.executable, timeout=300):
    """Run a fresh interpreter that finds this checkout, and capture what it prints."""
    environment = {**os.environ, "PYTHONPATH": str(ROOT), **(env or {})}
    command = [python, *map(str, arguments)]
    return subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True, timeout=timeout)
