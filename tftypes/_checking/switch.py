"""Turning run-time checks off."""

import os

from tftypes._types.compilers import run_while_compiling
from tftypes._types.errors import Error

_SWITCH = {"on": True, "1": True, "true": True, "": True, "off": False, "0": False, "false": False}


@run_while_compiling
def checks_are_on() -> bool:
    """What the environment variable `TFTYPES_CHECKS` says."""
    setting = os.environ.get("TFTYPES_CHECKS", "").strip().lower()
    if setting not in _SWITCH:
        raise Error(f"TFTYPES_CHECKS must be 'on' or 'off', not {setting!r}")
    return _SWITCH[setting]
